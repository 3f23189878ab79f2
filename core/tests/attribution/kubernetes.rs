//! A planned day, as a real Prometheus answered it.

use idletally::time::Period;
use idletally::{Dimension, Filter};
use serde_json::{Value, json};

use crate::common::{assert_close, assert_within, diagnostic, filtered, report, rows, set};
use crate::{MIDNIGHT, assert_classes, day, priced, row, truth};

const REPLIES: [&str; 9] = [
    "DCGM_FI_DEV_FB_FREE",
    "DCGM_FI_DEV_FB_USED",
    "DCGM_FI_DEV_POWER_USAGE",
    "DCGM_FI_PROF_GR_ENGINE_ACTIVE",
    "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE",
    "DCGM_FI_PROF_SM_ACTIVE",
    "kube_pod_container_resource_limits",
    "kube_pod_container_resource_requests",
    "kube_pod_container_status_restarts_total",
];

fn tables(folder: &str) -> [String; 2] {
    ["utilization", "allocation"].map(|name| day(&format!("{folder}/{name}.csv")))
}

fn replies(folder: &str) -> [String; 9] {
    REPLIES.map(|name| day(&format!("{folder}/{name}.json")))
}

fn assert_is_the_plan(report: &Value) {
    let (truth, telemetry) = (truth(), &report["telemetry"]);
    assert_classes(&telemetry["gpu_hours"], &truth["gpu_hours"]);
    assert_classes(&telemetry["cost"], &truth["usd"]);
    for (table, part) in [("telemetry_by_pod", "by_pod"), ("telemetry_by_model", "by_model")] {
        for (name, plan) in truth[part].as_object().unwrap() {
            assert_classes(row(report, table, name), plan);
        }
    }
    assert_classes(row(report, "telemetry_by_pod", "(no owner)"), &json!({ "unallocated": 46 }));
    for (pod, restarts) in truth["restarts_in_window"].as_object().unwrap() {
        assert_eq!(&row(report, "requests", pod)["restarts"], restarts, "{pod}");
    }
    for figure in ["energy_kwh", "sm_weighted_gpu_hours", "capacity_gpu_hours", "gpus"] {
        assert_within(&telemetry[figure], truth[figure].as_f64().unwrap(), 0.001);
    }
    assert_close(&telemetry["waste_gpu_hours"], 46.0);
    assert_close(&telemetry["waste_cost"], 104.0);
    assert_close(&telemetry["requested_gpu_hours"], 238.0);
    assert_close(&telemetry["held_gpu_hours"], 146.0);
    assert_close(&row(report, "requests", "ml-train/big-pending-0")["unmatched_gpu_hours"], 72.0);
    assert_close(&row(report, "requests", "batch/etl-done-0")["unmatched_gpu_hours"], 20.0);
    let warnings = report["diagnostics"].as_array().unwrap().iter().filter(|note| note["severity"] != "info");
    assert_eq!(warnings.collect::<Vec<_>>(), [] as [&Value; 0]);
}

#[test]
fn the_tables_give_the_plan() {
    assert_is_the_plan(&report(&mut priced(&tables("clean"))));
}

#[test]
fn the_raw_replies_give_the_plan_in_either_order() {
    let mut replies = replies("clean");
    assert_is_the_plan(&report(&mut priced(&replies)));
    replies.reverse();
    assert_is_the_plan(&report(&mut priced(&replies)));
}

#[test]
fn series_repeated_by_the_lookback_count_once() {
    for inputs in [&tables("lookback-overlap")[..], &replies("lookback-overlap")] {
        let report = report(&mut priced(inputs));
        // One repeated point falls into the hour without telemetry.
        let mut plan = truth()["gpu_hours"].clone();
        (plan["productive"], plan["no_data"]) = (json!(87.0 + 1.0 / 12.0), json!(11.0 / 12.0));
        assert_classes(&report["telemetry"]["gpu_hours"], &plan);
    }
}

#[test]
fn each_run_of_waste_is_a_finding_with_advice() {
    let report = report(&mut priced(&tables("clean")));
    let plan = [
        ("research/notebook-alice-0", "parked", "T10:00", 14.0, 28.0, "Release the notebook"),
        ("research/spin-wait-0", "ghost", "T12:00", 12.0, 24.0, "hung collective"),
        ("serving/llm-api-0", "parked", "T00:00", 6.0, 24.0, "Unload the model"),
        ("research/notebook-alice-0", "idle", "T00:00", 8.0, 16.0, "Release the notebook"),
        ("ml-train/llm-pretrain-0", "idle", "T18:00", 6.0, 12.0, "Request fewer GPUs"),
    ];
    let findings = rows(&report, "findings");
    assert_eq!(findings.len(), plan.len());
    assert!(findings.is_sorted_by(|a, b| a["cost"].as_f64() >= b["cost"].as_f64()));
    for (owner, class, start, hours, cost, advice) in plan {
        let finding = findings.iter().find(|row| row["owner"] == owner && row["class"] == class).expect(owner);
        assert_close(&finding["gpu_hours"], hours);
        assert_close(&finding["cost"], cost);
        assert!(finding["start"].as_str().unwrap().contains(start), "{finding}");
        assert!(finding["advice"].as_str().unwrap().contains(advice), "{finding}");
    }
}

#[test]
fn a_longer_shortest_run_turns_waste_into_brief_time() {
    let mut workspace = priced(&tables("clean"));
    set(&mut workspace, "thresholds.min_run_minutes", "480");
    let report = report(&mut workspace);
    assert_close(&report["telemetry"]["waste_gpu_hours"], 14.0 + 12.0 + 8.0);
    assert_close(&report["telemetry"]["brief_gpu_hours"], 6.0 + 6.0);
}

#[test]
fn a_filter_clips_runs_without_making_them_brief() {
    let period = Period { from: MIDNIGHT + 12 * 3600, to: MIDNIGHT + 12 * 3600 + 450 };
    let filter = Filter { period: Some(period), terms: vec![(Dimension::Namespace, "research".into())] };
    let report = filtered(&mut priced(&tables("clean")), &filter);
    assert_classes(&report["telemetry"]["gpu_hours"], &json!({ "parked": 0.125, "ghost": 0.125 }));
    assert_close(&report["telemetry"]["waste_gpu_hours"], 0.25);
    assert!(diagnostic(&report, "no_allocation").is_none());
}
