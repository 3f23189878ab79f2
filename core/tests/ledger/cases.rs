//! Small inputs whose right figures can be worked out by hand.

use idletally::query::{By, Measure::*};
use idletally::report::{Options, View, ViewOption};
use idletally::{Dimension, Filter};
use serde_json::Value;

use crate::common::*;
use crate::{HOUR, MARCH, ask, assert_says, fault, only, sample, total, words};

const SAMPLES: &str = "timestamp,gpu_uuid,node,gpu_model,namespace,pod,sm_active,gr_engine_active,fb_used_mib\n";

fn column(rows: &[Value], key: &str) -> f64 {
    rows.iter().filter_map(|row| row[key].as_f64()).sum()
}

#[test]
fn each_gpu_of_a_job_takes_its_own_best_evidence() {
    let mut workspace = load(&[fault("two-wastes/sacct.txt"), fault("two-wastes/utilization.csv")]);
    let report = report(&mut workspace);
    assert_close(&report["waste"]["gpu_hours"], 8.0);
    assert_close(&report["waste"]["allocated_gpu_hours"], 20.0);
    assert_eq!(rows(&report, "top_users_by_waste")[0]["user"], "ann");
    assert_close(&rows(&report, "top_users_by_waste")[0]["waste_gpu_hours"], 8.0);
    assert_close(&rows(&report, "reclaim_by_partition")[0]["wasted_gpu_hours"], 8.0);
    assert_close(&jobs(&mut workspace, "waste_gpu_hours")[0]["waste_gpu_hours"], 8.0);
    let scope = workspace.scope(&Filter::default());
    for evidence in ["evidence=telemetry", "evidence=jobstats"] {
        assert_eq!(total(&scope, AllocatedGpuHours, evidence), Some(10.0));
    }
}

#[test]
fn seven_slices_are_one_card_in_hours_and_in_price() {
    let report = analyze(&["sacct.txt", "dcgm.json", "pricing.yaml"].map(|name| fault(&format!("mig-slurm/{name}"))));
    assert_close(&report["waste"]["gpu_hours"], 10.0);
    assert_close(&report["waste"]["cost"], 20.0);
    assert_close(&report["jobs"]["gpu_cost"], 20.0);
    assert_close(&report["jobs"]["gpu_hours"], 70.0);
}

#[test]
fn the_finer_samples_hold_in_either_order() {
    let waste = |names: &[&str]| {
        let mut workspace = load(&names.iter().map(|name| fault(&format!("two-steps/{name}.csv"))).collect::<Vec<_>>());
        set(&mut workspace, "labels_as_allocation", "true");
        let report = report(&mut workspace);
        (report["telemetry"]["step_seconds"].as_f64().unwrap(), report["waste"].clone())
    };
    let fine = waste(&["fine"]);
    // The pod holds the GPU for the first 20 minutes of each hour, which are too brief to be waste.
    assert_eq!(fine.0, 60.0);
    assert_close(&fine.1["allocated_gpu_hours"], 8.0);
    assert_close(&waste(&["coarse"]).1["allocated_gpu_hours"], 24.0);
    assert_eq!([waste(&["coarse", "fine"]), waste(&["fine", "coarse"])], [fine.clone(), fine]);
}

#[test]
fn waste_that_no_one_job_can_be_blamed_for_has_a_row_of_its_own() {
    let [jobs, samples] = ["sacct.txt", "util.csv"].map(|name| fault(&format!("shared-nodes/{name}")));
    let mut workspace = load(&[&jobs, &samples]);
    let options = Options::from([ViewOption::TopCount.set("25")]);
    let report = idletally::export::json::analysis(&workspace.scope(&Filter::default()), &options);
    let waste = report["waste"]["gpu_hours"].as_f64().unwrap();
    assert_close(&column(rows(&report, "top_users_by_waste"), "waste_gpu_hours").into(), waste);
    let ambiguous = rows(&report, "top_users_by_waste").iter().find(|row| row["user"] == "(ambiguous: shared node)");
    assert!(ambiguous.unwrap()["waste_gpu_hours"].as_f64() > Some(0.0));
    let scope = workspace.scope(&Filter::default());
    for by in [By::User, By::Job, By::Node, By::Partition, By::Day] {
        let answer = ask(&scope, &[WasteGpuHours, AllocatedGpuHours], &[by], "");
        let rows = answer["rows"].as_array().unwrap();
        assert_close(&column(rows, "waste_gpu_hours").into(), waste);
        assert_close(&report["jobs"]["gpu_hours"], column(rows, "allocated_gpu_hours"));
    }
    // The UUIDs in the opposite order.
    let reversed = |line: &str| {
        let flip = |digit: char| digit.to_digit(16).and_then(|value| char::from_digit(15 - value, 16)).unwrap_or(digit);
        let cell = |cell: &str| {
            cell.strip_prefix("GPU-")
                .map_or(cell.to_owned(), |id| format!("GPU-{}", String::from_iter(id.chars().map(flip))))
        };
        line.split(',').map(cell).collect::<Vec<_>>().join(",") + "\n"
    };
    let renamed: String = std::str::from_utf8(&samples).unwrap().lines().map(reversed).collect();
    assert_ne!(renamed.as_bytes(), samples);
    assert_close(&analyze(&[renamed.as_bytes(), &jobs])["waste"]["gpu_hours"], waste);
}

#[test]
fn a_job_on_several_nodes_gives_each_its_part() {
    let (from, to) = (MARCH, MARCH + 10 * HOUR);
    let mut workspace = load(&[format!(
        "JobID|State|Start|End|NodeList|AllocTRES\n1|COMPLETED|{from}|{to}|n[1-2]|gres/gpu=8,node=2\n"
    )]);
    let report = filtered(&mut workspace, &only(Dimension::Node, "n2"));
    assert_eq!(total(&workspace.scope(&only(Dimension::Node, "n2")), AllocatedGpuHours, ""), Some(40.0));
    assert_eq!(rows(&report, "cluster_by_partition")[0]["peak_in_use"], 4);

    let report = filtered(&mut sample(), &only(Dimension::Node, "h100-02"));
    assert!(report["waste"]["allocated_gpu_hours"].as_f64().unwrap() <= 4.0 * 31.0 * 24.0);
    assert_eq!(rows(&report, "cluster_by_partition")[0]["peak_in_use"], 4);
}

#[test]
fn a_partition_is_not_measured_against_the_gpus_of_the_whole_cluster() {
    let mut workspace = sample();
    let mut occupied = |dimension| {
        rows(&filtered(&mut workspace, &only(dimension, "h100")), "cluster_by_partition")[0]["occupied_rate"].clone()
    };
    assert_eq!(occupied(Dimension::Partition), Value::Null);
    assert_within(&occupied(Dimension::GpuModel), 0.92, 0.01);
}

#[test]
fn a_model_has_one_price_however_it_is_spelt() {
    let mut workspace = sample();
    for key in ["H100", "A100", "L40S"] {
        set(&mut workspace, &format!("pricing.gpu_hour.{key}"), "");
    }
    set(&mut workspace, "pricing.gpu_hour.default", "1");
    set(&mut workspace, "pricing.gpu_hour.NVIDIA H100 80GB HBM3", "10");
    // This user runs on the H100s alone, which sacct calls h100.
    let report = filtered(&mut workspace, &only(Dimension::User, "u20461"));
    let tenfold = |hours: &Value| 10.0 * hours.as_f64().unwrap();
    assert_close(&report["waste"]["cost"], tenfold(&report["waste"]["gpu_hours"]));
    assert_close(&report["jobs"]["zero_gpu_cost"], tenfold(&report["jobs"]["zero_gpu_hours"]));
    assert_close(&report["jobs"]["gpu_cost"], tenfold(&report["jobs"]["gpu_hours"]));
    assert_close(&report["telemetry"]["waste_cost"], tenfold(&report["telemetry"]["waste_gpu_hours"]));

    let page = idletally::report::Page::Settings;
    let scope = workspace.scope(&Filter::default());
    let sections = idletally::report::build(&scope, &page, &Options::default(), idletally::report::Purpose::Screen);
    let controls = sections.into_iter().flat_map(|section| section.blocks).flat_map(|block| match block {
        idletally::report::Block::Controls(controls) => controls,
        _ => Vec::new(),
    });
    let prices = controls.filter(|own| own.key.starts_with("pricing") && own.key.to_lowercase().contains("h100"));
    assert_eq!(prices.map(|own| own.value).collect::<Vec<_>>(), ["10"]);
}

#[test]
fn a_gpu_without_a_reading_is_not_measured() {
    let line = |step: i64| {
        let time = MARCH + step * 600;
        format!("{time},GPU-1,n1,H100,ns,a,0,0,0\n{time},GPU-2,n2,H100,ns,b,NaN,NaN,NaN\n")
    };
    let mut workspace = load(&[SAMPLES.to_owned() + &(0..12).map(line).collect::<String>()]);
    set(&mut workspace, "labels_as_allocation", "true");
    let report = report(&mut workspace);
    let waste: Vec<_> = rows(&report, "gpus").iter().map(|row| row["waste_gpu_hours"].as_f64()).collect();
    assert_eq!(waste, [Some(2.0), None]);
}

#[test]
fn an_empty_ranking_says_why() {
    let options = Options::from([ViewOption::TopSubject.set("users"), ViewOption::TopBy.set("waste")]);
    let text = words(&sample().scope(&only(Dimension::Namespace, "inference")), View::Top, &options);
    assert_says(&text, "pods");
}
