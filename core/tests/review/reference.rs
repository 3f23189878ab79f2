//! The review tables of a real cluster against CSC's scripts, sreport and Slurm's database.

use std::collections::{BTreeMap, BTreeSet};

use idletally::Filter;
use idletally::time::Period;
use serde_json::Value;

use crate::common::*;
use crate::{assert_cells, export, row};

/// The resized job's Start minus Submit, which CSC keeps as a wait.
const NEGATIVE_WAIT: f64 = -1993.0;

fn csc(name: &str) -> Vec<BTreeMap<String, String>> {
    let text = export(&format!("csc_started_{name}.csv"));
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[test]
fn statistics_equal_cscs() {
    let report = analyze(&[export("csc_started.txt")]);
    for table in ["stats_per_user", "stats_per_month"] {
        let (ours, theirs) = (rows(&report, table), csc(table));
        assert_eq!(ours.len(), theirs.len());
        let columns: Vec<_> = ours[0].as_object().unwrap().keys().map(|key| format!("\"{key}\"")).collect();
        assert!(export(&format!("csc_started_{table}.csv")).starts_with(&format!("\"\",{}\n", columns.join(","))));
        for (ours, theirs) in ours.iter().zip(theirs) {
            let number = |column: &str| theirs[column].parse::<f64>().unwrap_or(f64::NAN);
            let has_negative_wait = number("QueueTime_min") == NEGATIVE_WAIT;
            for column in theirs.keys().map(String::as_str).filter(|column| !column.is_empty()) {
                match column {
                    "User" => assert_eq!(ours[column], theirs[column]),
                    "QueueTime_min" | "QueueTime_mean" | "QueueTime_stddev" if has_negative_wait => {}
                    // CSC reads UNLIMITED as no time at all.
                    _ if !number(column).is_finite() => assert!(ours[column].as_f64().unwrap() < 2.0),
                    _ => assert_cells(ours, &[(column, number(column))]),
                }
            }
            if has_negative_wait {
                let [count, mean, stddev] = ["count", "QueueTime_mean", "QueueTime_stddev"].map(number);
                let squares = stddev.powi(2) * (count - 1.0) + count * mean.powi(2) - NEGATIVE_WAIT.powi(2);
                let mean = (mean * count - NEGATIVE_WAIT) / (count - 1.0);
                let stddev = ((squares - (count - 1.0) * mean.powi(2)) / (count - 2.0)).sqrt();
                assert_cells(ours, &[("QueueTime_mean", mean), ("QueueTime_stddev", stddev)]);
                assert!(ours["QueueTime_min"].as_f64().unwrap() >= 0.0);
            }
        }
    }
}

#[test]
fn the_queue_distribution_equals_cscs_even_from_four_columns() {
    // Jobs in each partition, and those that CSC puts in a bin wrongly: the negative wait, and 900 s and 3600 s twice.
    let corrections = [(48.0, [1, 0, 0, 0, 0]), (4.0, [0, 1, 1, 0, 0]), (30.0, [0; 5])];
    let full = export("csc_started.txt");
    let four_columns = |line: &str| [3, 5, 14, 15].map(|column| line.split('|').nth(column).unwrap()).join("|") + "\n";
    for text in [&full, &full.lines().map(four_columns).collect()] {
        let report = analyze(&[text]);
        for (theirs, (jobs, wrong)) in csc("out").iter().zip(corrections) {
            let bins = ["<1min", "<15min", "<1h", "<5h", "Longer"];
            let counts =
                [0, 1, 2, 3, 4].map(|bin| theirs[bins[bin]].parse::<f64>().unwrap() * jobs - f64::from(wrong[bin]));
            let shares: Vec<_> = bins.into_iter().zip(counts.map(|count| count / counts.iter().sum::<f64>())).collect();
            assert_cells(row(&report, "queue_distribution", &theirs["Partition"]), &shares);
        }
    }
}

#[test]
fn the_occupied_rate_equals_sreports() {
    for name in ["sreport_cluster_utilization_all.txt", "sreport_cluster_utilization_window.txt"] {
        let (text, mut checked) = (export(name), 0);
        let report = analyze(&[&export("full_P_D.txt"), &text]);
        for line in text.lines().filter(|line| line.contains("|gres/gpu")) {
            let cells: Vec<_> = line.split('|').collect();
            let [used, reported] = [cells[2], cells[7]].map(|seconds| seconds.parse::<f64>().unwrap() / 86_400.0);
            assert_cells(
                row(&report, "cluster_by_gpu_model", cells[1].strip_prefix("gres/gpu:").unwrap_or("Overall")),
                &[("gpu_days_used", used), ("gpu_days_provided", reported), ("occupied_rate", used / reported)],
            );
            checked += 1;
        }
        assert_eq!(checked, 4);
    }
}

#[test]
fn sinfo_and_settings_give_sreports_october_in_cards() {
    let october = Filter { period: Some(Period { from: 1_790_812_800, to: 1_793_491_200 }), terms: Vec::new() };
    let overall = |workspace: &mut _| row(&filtered(workspace, &october), "cluster_by_partition", "Overall").clone();
    // sreport has 40,176,000 seconds on 15 GPUs. Seven of those are the slices of one card.
    let expected = [("occupied_rate", 1_133_382.0 / (40_176_000.0 * 9.0 / 15.0)), ("max_cards", 9.0)];
    assert_cells(&overall(&mut load(&[export("full_P_D.txt"), export("sinfo.txt")])), &expected);

    let mut workspace = load(&[export("full_P_D.txt")]);
    let unknown = overall(&mut workspace);
    assert!(unknown["occupied_rate"].is_null() && unknown["capacity_source"].to_string().contains("lower bound"));
    set(&mut workspace, "capacity.total", "9");
    assert_cells(&overall(&mut workspace), &expected);
}

/// Slurm's own records, overall and for each partition.
fn truth_by_partition() -> [(&'static str, Vec<Value>); 4] {
    let truth = fixture_json("slurm-22.05/truth.json");
    ["Overall", "cpu", "debug", "gpu"].map(|name| {
        let records = truth["jobs"].as_array().unwrap().iter();
        (name, records.filter(|record| name == "Overall" || record["partition"] == name).cloned().collect())
    })
}

#[test]
fn outcomes_equal_the_database() {
    let report = analyze(&[export("full_P_D_by_id.txt")]);
    for (name, records) in truth_by_partition() {
        let distinct = |key: &str, test: &dyn Fn(&Value) -> bool| {
            let values = records.iter().filter(|record| test(record)).map(|record| record[key].to_string());
            values.collect::<BTreeSet<_>>().len() as f64
        };
        let ended = |states: &[&str]| {
            distinct("id_raw", &|record| {
                record["latest"] == true && states.iter().any(|&state| record["state"] == state)
            })
        };
        let [succeeded, failed, stopped] =
            [&["COMPLETED"][..], &["FAILED", "TIMEOUT", "NODE_FAIL"], &["CANCELLED", "PREEMPTED", "DEADLINE"]]
                .map(ended);
        let retried = distinct("id_raw", &|record| record["latest"] == false && record["state"] != "RESIZING");
        let finished = succeeded + failed + stopped;
        let expected = [
            ("users", distinct("user", &|_| true)),
            ("active_users", distinct("user", &|record| record["ran"] == true)),
            ("submitted", distinct("id_raw", &|_| true)),
            ("run", distinct("id_raw", &|record| record["ran"] == true)),
            ("retried", retried),
            ("succeeded", succeeded),
            ("failed", failed),
            ("stopped", stopped),
            ("retried_rate", retried / finished),
            ("succeeded_rate", succeeded / finished),
            ("failed_rate", failed / finished),
            ("stopped_rate", stopped / finished),
        ];
        assert_cells(row(&report, "outcomes_by_partition", name), &expected);
    }
}

#[test]
fn waits_and_runs_equal_the_database() {
    let report = analyze(&[export("full_P_D_by_id.txt")]);
    for (name, records) in truth_by_partition() {
        let sorted = |key: &str| {
            let values =
                records.iter().filter(|record| record["ran"] == true).filter_map(|record| record[key].as_f64());
            let mut values: Vec<_> = values.filter(|&value| value >= 0.0).collect();
            values.sort_by(f64::total_cmp);
            values
        };
        let (waits, runs) = (sorted("wait_from_submit_s"), sorted("elapsed_s"));
        let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        let share = |test: fn(f64) -> bool| runs.iter().filter(|&&run| test(run)).count() as f64 / runs.len() as f64;
        let quantile = |fraction: f64| {
            let place = (waits.len() - 1) as f64 * fraction;
            waits[place as usize] * (1.0 - place.fract()) + waits[place.ceil() as usize] * place.fract()
        };
        let expected = [
            ("mean_wait_seconds", mean(&waits)),
            ("max_wait_seconds", quantile(1.0)),
            ("mean_run_seconds", mean(&runs)),
            ("max_run_seconds", runs[runs.len() - 1]),
            ("long_rate", share(|run| run > 172_800.0)),
            ("short_rate", share(|run| run < 1800.0)),
        ];
        assert_cells(row(&report, "times_by_partition", name), &expected);
        if name != "Overall" {
            assert_cells(
                row(&report, "queue_percentiles", name),
                &[("jobs", waits.len() as f64), ("median_seconds", quantile(0.5)), ("p90_seconds", quantile(0.9))],
            );
        }
    }
}
