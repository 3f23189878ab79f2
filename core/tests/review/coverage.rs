//! What was not measured is never reported as no waste, or as less waste.

use idletally::report::View;
use idletally::{Filter, Workspace};

use crate::common::*;
use crate::planted::{WEEK, fortnight};
use crate::{Job, MONDAY, assert_cells, assert_says, cluster, export, job, row, words};

/// One pod on one GPU, with a sample every half hour.
fn pod(columns: &str, samples: &[&str]) -> Workspace {
    let line = |(values, step): (&&str, i64)| format!("{},GPU-1,n1,A100,lab,train,{values}\n", MONDAY + step * 1800);
    let lines: String = samples.iter().zip(0..).map(line).collect();
    let mut workspace = load(&[format!("timestamp,gpu_uuid,node,gpu_model,namespace,pod,{columns}\n{lines}")]);
    set(&mut workspace, "labels_as_allocation", "true");
    set(&mut workspace, "pricing.gpu_hour.default", "2");
    workspace
}

fn overview(workspace: &mut Workspace) -> String {
    words(workspace, &Filter::default(), View::Overview)
}

fn unmeasured(job: Job) -> Job {
    Job { is_measured: false, ..job }
}

#[test]
fn blank_samples_leave_waste_unknown() {
    let mut workspace = pod("sm_active,power_watts", &[",60"; 20]);
    let report = report(&mut workspace);
    for figure in ["waste_gpu_hours", "waste_cost", "waste_energy_kwh", "brief_gpu_hours"] {
        assert!(report["telemetry"][figure].is_null(), "{figure}");
    }
    assert!(row(&report, "telemetry_by_namespace", "lab")["waste_gpu_hours"].is_null());
    assert!(row(&report, "top_pods_by_use", "lab/train")["waste_cost"].is_null());
    for view in [View::Overview, View::Waste] {
        assert_says(&words(&mut workspace, &Filter::default(), view), "unmeasured for all 10 allocated GPU-hours");
    }
    set(&mut workspace, "labels_as_allocation", "false");
    assert_says(&overview(&mut workspace), "unmeasured for all 10 GPU-hours");
}

#[test]
fn the_telemetry_headline_is_of_the_measured_hours() {
    let samples = [&["0,60"; 3][..], &["0.9,300"; 9], &[",60"; 8]].concat();
    assert_says(
        &overview(&mut pod("sm_active,power_watts", &samples)),
        "1.5 of 6 measured GPU-hours (25%) did no work, about $3; 4 more are unmeasured.",
    );
}

#[test]
fn the_job_headline_is_of_the_measured_hours() {
    let with_failure = |hours: i64| {
        let failed = Job { state: "FAILED", ..unmeasured(job("bo", 0, hours, &[0])) };
        overview(&mut cluster(&[job("ann", 0, 10, &[0, 90]), failed]))
    };
    assert!(with_failure(1).starts_with("10 of 21 allocated GPU-hours (48%) did no work."));
    let of_measured = "10 of 20 measured GPU-hours (50%) did no work;";
    assert!(with_failure(10).starts_with(&format!("{of_measured} 10 more are unmeasured.")));
    let failed = "80 of 100 allocated GPU-hours (80%) went to jobs that failed or timed out.";
    assert!(with_failure(80).starts_with(&format!("{failed} {of_measured} 80 more")));
}

#[test]
fn a_class_that_the_metrics_cannot_show_is_unknown() {
    for (columns, values, unknown) in [
        ("gpu_util", "100", &["productive", "low", "ghost", "parked"][..]),
        ("gr_engine_active", "0.9", &["ghost", "parked"]),
        ("sm_active,gr_engine_active", "0.9,0.9", &["parked"]),
        ("sm_active,fb_used_mib,fb_total_mib", "0.9,100,81920", &["ghost"]),
    ] {
        let report = report(&mut pod(columns, &[values; 4]));
        let (telemetry, owner) = (&report["telemetry"], row(&report, "telemetry_by_namespace", "lab"));
        for class in ["productive", "low", "ghost", "parked", "idle"] {
            for by_class in [&telemetry["gpu_hours"], &telemetry["cost"], owner] {
                assert_eq!(by_class[class].is_null(), unknown.contains(&class), "{class} with {columns}");
            }
        }
    }
}

#[test]
fn unmeasured_hours_do_not_dilute_the_wasted_share() {
    // Half of what is measured is wasted in both weeks, but 80 of 200 hours go unmeasured in the second.
    let report = report(&mut fortnight(&[
        job("ann", 0, 100, &[90, 0]),
        job("ann", WEEK, WEEK + 60, &[90, 0]),
        unmeasured(job("ann", WEEK, WEEK + 40, &[90, 0])),
    ]));
    let ann = row(&report, "change_by_owner", "ann");
    assert_cells(ann, &[("ran_less", 0.0), ("ran_better", 0.0), ("measured_less", -40.0), ("waste_share_later", 0.5)]);
    assert_eq!(ann["verdict"], "repeats");
}

#[test]
fn a_collapse_in_coverage_gets_no_verdict() {
    let mut workspace = cluster(&[
        job("ann", 0, WEEK, &[90, 0]),
        job("ann", WEEK, WEEK + 1, &[90, 90]),
        unmeasured(job("ann", WEEK + 1, 2 * WEEK, &[90, 0])),
    ]);
    let report = report(&mut workspace);
    assert_eq!(row(&report, "change_by_owner", "ann")["verdict"], "unmeasured");
    assert!(row(&report, "change", "waste")["ran_better"].is_null());
    let said = words(&mut workspace, &Filter::default(), View::Change);
    assert_says(&said, "Waste cannot be compared");
    assert_says(&said, "Measurement covers 100% of the earlier period and 1% of the later");
}

#[test]
fn retries_are_unknown_in_an_export_without_duplicates() {
    let report = analyze(&[export("full_P.txt")]);
    let overall = row(&report, "outcomes_by_partition", "Overall");
    assert!(overall["retried"].is_null() && overall["retried_rate"].is_null(), "{overall}");
}

#[test]
fn a_blank_user_is_not_counted() {
    let report = report(&mut cluster(&[job("", 0, 1, &[90]), job("bo", 0, 1, &[90])]));
    assert_eq!(report["jobs"]["users"], 1);
    assert_cells(row(&report, "outcomes_by_partition", "Overall"), &[("users", 1.0), ("active_users", 1.0)]);
}
