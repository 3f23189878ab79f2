//! Rates and comparisons use only the time in which the data is complete.

use idletally::report::{Options, View, ViewOption};
use idletally::{Dimension, Filter};
use serde_json::{Value, json};

use crate::common::*;
use crate::{DAY, MARCH, assert_says, days, fault, only, sample, total, words};

fn steady(name: &str) -> idletally::Workspace {
    load(&[fault(&format!("steady/{name}.txt"))])
}

fn daily_waste(report: &Value) -> [f64; 2] {
    ["earlier_per_day", "later_per_day"].map(|key| rows(report, "change")[0][key].as_f64().unwrap())
}

fn custom(periods: [[&str; 2]; 2]) -> Options {
    let days = ["earlier", "later"].into_iter().zip(periods).flat_map(|(name, [from, through])| {
        [ViewOption::ChangeFrom(name).set(from), ViewOption::ChangeThrough(name).set(through)]
    });
    days.chain([ViewOption::ChangePeriods.set("custom")]).collect()
}

#[test]
fn steady_waste_has_no_trend_wherever_the_export_begins_and_ends() {
    for name in ["long-job-before", "march-cut-short"] {
        let mut workspace = steady(name);
        let report = report(&mut workspace);
        let [earlier, later] = daily_waste(&report);
        assert_close(&earlier.into(), later);
        assert_within(&rows(&report, "change")[0]["ran_less"], 0.0, 1e-6);
        assert_within(&rows(&report, "change")[0]["ran_better"], 0.0, 1e-6);
        let scope = workspace.scope(&Filter::default());
        for (view, phrase) in [(View::Overview, "No change"), (View::Change, "did not change")] {
            let text = words(&scope, view, &Options::default());
            let text = text.lines().filter(|line| line.starts_with("Waste")).collect::<String>();
            assert_says(&text, phrase);
            assert!(!["rose", "fell", "▲", "▼", "600%"].iter().any(|word| text.contains(word)), "{name}: {text}");
        }
    }
}

#[test]
fn a_month_is_compared_with_the_month_before() {
    let mut workspace = steady("two-months");
    for filter in [Filter::default(), days(1, 31)] {
        let [february, march] = daily_waste(&filtered(&mut workspace, &filter));
        assert_close(&february.into(), 10.0);
        assert_close(&march.into(), 300.0 / 31.0);
        let text = words(&workspace.scope(&filter), View::Change, &Options::default());
        ["fell", "1–28 Feb", "1–31 Mar"].iter().for_each(|phrase| assert_says(&text, phrase));
    }
}

#[test]
fn periods_of_unequal_length_show_their_real_totals_in_order() {
    let mut workspace = sample();
    let week = total(&workspace.scope(&days(1, 7)), idletally::query::Measure::WasteGpuHours, "").unwrap();
    let scope = workspace.scope(&Filter::default());
    let (first, rest) = (["2026-03-01", "2026-03-07"], ["2026-03-08", "2026-03-31"]);
    let answer = |periods| {
        words(&scope, View::Change, &custom(periods)).lines().find(|line| line.contains("1–7 Mar")).unwrap().to_owned()
    };
    assert_says(&answer([first, rest]), &idletally::format::amount(week));
    assert_says(&answer([first, rest]), "a day");
    assert_eq!(answer([rest, first]), answer([first, rest]));
}

#[test]
fn the_end_of_the_samples_is_not_running_less() {
    let jobs = fixture("jobstats-week/sacct.txt");
    let samples = ["utilization", "allocation"].map(|name| fixture(&format!("prometheus-day/clean/{name}.csv")));
    let (alone, together) = (analyze(&[&jobs]), analyze(&[&jobs, &samples[0], &samples[1]]));
    for key in ["earlier", "later", "ran_less", "ran_better"] {
        assert_close(&rows(&together, "change")[0][key], rows(&alone, "change")[0][key].as_f64().unwrap());
    }
}

#[test]
fn jobs_without_gpus_are_compared_in_core_hours() {
    let text = words(&sample().scope(&only(Dimension::Partition, "cpu")), View::Change, &Options::default());
    assert_says(&text, "core-hours");
    assert!(!text.contains("GPU-hours"), "{text}");
}

#[test]
fn a_stray_record_moves_nothing_and_is_named() {
    let week = fixture("jobstats-week/sacct.txt");
    let alone = analyze(&[&week]);
    assert!(diagnostic(&alone, "stray_record").is_none());
    for name in ["ends-in-2036", "pending-for-a-year", "running-since-2023"] {
        let report = analyze(&[&week, &fault(&format!("stray/{name}.txt"))]);
        assert_eq!(report["window"], alone["window"], "{name}");
        for table in ["reclaim_by_partition", "alert_zero_util_gpu_hours"] {
            assert_eq!(rows(&report, table), rows(&alone, table), "{name}");
        }
        assert_eq!(rows(&report, "change")[0], rows(&alone, "change")[0], "{name}");
        assert_says(&noted(&report, "stray_record").to_string(), "job 999999");
    }
}

#[test]
fn a_few_records_have_their_period_as_window() {
    let report = analyze(&[format!("JobID|State|Start|End\n1|COMPLETED|{MARCH}|{}\n", MARCH + 3 * DAY)]);
    assert_eq!(report["window"], json!({ "from": MARCH, "to": MARCH + 3 * DAY }));
}

#[test]
fn the_settings_can_give_the_window_and_totals_stay_whole() {
    let mut workspace = steady("two-months");
    set(&mut workspace, "window.from", "2026-02-02");
    set(&mut workspace, "window.to", "2026-02-16");
    let saved = idletally::settings::write_yaml(workspace.settings());
    let again = analyze(&[fault("steady/two-months.txt"), saved.into_bytes()]);
    for report in [report(&mut workspace), again] {
        assert_eq!(report["window"], json!({ "from": MARCH - 27 * DAY, "to": MARCH - 13 * DAY }));
        assert_close(&rows(&report, "change")[0]["later"], 70.0);
        assert_close(&report["waste"]["gpu_hours"], 580.0);
    }
}

#[test]
fn a_window_beside_the_data_is_named_and_not_used() {
    let mut workspace = steady("two-months");
    let found = report(&mut workspace)["window"].clone();
    set(&mut workspace, "window.from", "2027-01-01");
    let report = report(&mut workspace);
    noted(&report, "empty_window");
    assert_eq!(report["window"], found);
}

#[test]
fn sparse_records_do_not_complete_a_week_that_has_barely_begun() {
    // A job every ten days, the last on Monday 9 March.
    let line = |index: i64| {
        format!(
            "{index}|COMPLETED|{0}|{1}\n",
            MARCH + (8 - 10 * index) * DAY + 3600,
            MARCH + (8 - 10 * index) * DAY + 7200
        )
    };
    let mut workspace = load(&["JobID|State|Start|End\n".to_owned() + &(0..12).map(line).collect::<String>()]);
    let text = words(
        &workspace.scope(&Filter::default()),
        View::Change,
        &Options::from([ViewOption::ChangePeriods.set("week")]),
    );
    assert_says(&text, "no hours to compare between 23 Feb – 1 Mar 2026 and 2–8 Mar 2026");
    assert!(!text.contains("15 Mar"), "{text}");
}

#[test]
fn a_period_that_the_window_cuts_short_says_from_when() {
    let mut workspace = steady("two-months");
    set(&mut workspace, "window.from", "2026-02-01 12:00");
    let options = custom([["2026-02-01", "2026-02-07"], ["2026-02-08", "2026-02-14"]]);
    // The first day's job ran from 01:00 to 11:00.
    let text = words(&workspace.scope(&Filter::default()), View::Change, &options);
    assert_says(&text, "1 Feb 2026 12:00 – 8 Feb 00:00 (60 in all)");
}
