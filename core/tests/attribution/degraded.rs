//! The planned day with something taken away. The report must say what, and claim no more than is left.

use serde_json::{Value, json};

use crate::common::{assert_close, noted, report, set};
use crate::{assert_classes, day, priced, row, truth};

const SM: usize = 7;
const GRAPHICS: usize = 8;
const MEMORY_USED: usize = 10;
const MEMORY_TOTAL: usize = 11;
const POWER: usize = 12;

fn samples() -> Vec<Vec<String>> {
    day("clean/utilization.csv").lines().map(|line| line.split(',').map(str::to_owned).collect()).collect()
}

fn without(samples: &[Vec<String>], columns: &[&str]) -> String {
    let line = |cells: &Vec<String>| {
        let kept = cells.iter().zip(&samples[0]).filter(|cell| !columns.contains(&cell.1.as_str()));
        kept.map(|cell| cell.0.as_str()).collect::<Vec<_>>().join(",") + "\n"
    };
    samples.iter().map(line).collect()
}

fn with_allocation(utilization: String) -> Value {
    report(&mut priced(&[utilization, day("clean/allocation.csv")]))
}

/// The hours of the samples that have a pod and pass a test of their numbers.
fn owned_hours(test: impl Fn(&dyn Fn(usize) -> f64) -> bool) -> f64 {
    let passes = |cells: &&Vec<String>| !cells[5].is_empty() && test(&|column| cells[column].parse().unwrap());
    samples()[1..].iter().filter(passes).count() as f64 / 12.0
}

fn plan_without_prof(idle: f64) -> Value {
    json!({
        "productive": null, "low": null, "ghost": null, "parked": null,
        "idle": idle, "unknown": 145.0 - idle, "unallocated": 46, "no_data": 1,
    })
}

#[test]
fn without_prof_metrics_only_empty_memory_is_idle() {
    let report = with_allocation(without(&samples(), &["sm_active", "gr_engine_active", "tensor_active"]));
    noted(&report, "no_prof_metrics");
    let idle = owned_hours(|value| value(MEMORY_USED) < 0.01 * value(MEMORY_TOTAL));
    let plan = plan_without_prof(idle);
    assert_classes(&report["telemetry"]["gpu_hours"], &plan);
}

#[test]
fn gpu_util_shows_idleness_and_never_work() {
    let mut samples = samples();
    samples[0][GRAPHICS] = "gpu_util".into();
    for cells in &mut samples[1..] {
        cells[GRAPHICS] = (cells[GRAPHICS].parse::<f64>().unwrap() * 100.0).round().to_string();
    }
    let report = with_allocation(without(&samples, &["sm_active", "tensor_active"]));
    noted(&report, "no_prof_metrics");
    let idle = owned_hours(|value| value(GRAPHICS) < 0.005);
    let plan = plan_without_prof(idle);
    assert_classes(&report["telemetry"]["gpu_hours"], &plan);
}

#[test]
fn without_sm_active_ghost_work_is_suppressed() {
    let report = with_allocation(without(&samples(), &["sm_active"]));
    noted(&report, "no_sm_active");
    let low = owned_hours(|value| (0.05..0.2).contains(&value(GRAPHICS)));
    let plan = json!({
        "productive": 108.0 - low, "low": low, "ghost": null, "parked": 20, "idle": 17, "unallocated": 46, "no_data": 1,
    });
    assert_classes(&report["telemetry"]["gpu_hours"], &plan);
    assert!(report["telemetry"]["sm_weighted_gpu_hours"].is_null());
}

#[test]
fn without_pod_labels_a_node_holds_its_busiest_gpus() {
    let unlabelled = without(&samples(), &["namespace", "pod", "container"]);
    let by_requests = with_allocation(unlabelled.clone());
    noted(&by_requests, "no_pod_labels");
    assert!(by_requests["tables"]["telemetry_by_pod"].is_null());
    assert_classes(row(&by_requests, "telemetry_by_node", "gpu-node-a"), &truth()["by_model"]["NVIDIA A100-SXM4-80GB"]);
    // A finished pod goes on requesting for 20 hours, and only its phase tells.
    let mut plan = truth()["gpu_hours"].clone();
    (plan["idle"], plan["unallocated"]) = (json!(17 + 20), json!(46 - 20));
    assert_classes(&by_requests["telemetry"]["gpu_hours"], &plan);

    let inputs = [unlabelled, day("clean/allocation.csv"), day("extra/kube_pod_status_phase.json")];
    assert_classes(&report(&mut priced(&inputs))["telemetry"]["gpu_hours"], &truth()["gpu_hours"]);
}

#[test]
fn without_allocation_there_is_no_waste_until_labels_stand_for_it() {
    let mut workspace = priced(&[day("clean/utilization.csv")]);
    let before = report(&mut workspace);
    noted(&before, "no_allocation");
    for figure in ["waste_gpu_hours", "waste_cost", "cost", "held_gpu_hours", "unallocated_cost"] {
        assert!(before["telemetry"][figure].is_null(), "{figure}");
    }
    assert!(before["telemetry"]["gpu_hours"]["unallocated"].is_null());
    assert_close(&before["telemetry"]["gpu_hours"]["idle"], 17.0 + 46.0);

    set(&mut workspace, "labels_as_allocation", "true");
    let after = report(&mut workspace);
    assert_classes(&after["telemetry"]["gpu_hours"], &truth()["gpu_hours"]);
    assert_close(&after["telemetry"]["waste_cost"], 104.0);
}

#[test]
fn an_uneven_step_is_never_stretched() {
    let mut samples = samples();
    // From 18:00 only the samples at 5, 15, 25... minutes are left.
    samples.retain(|cells| cells[0].get(11..16).is_none_or(|time| time < "18:00" || time.ends_with('5')));
    let report = with_allocation(without(&samples, &[]));
    assert_eq!(noted(&report, "uneven_step")["severity"], "warning");
    let telemetry = &report["telemetry"];
    assert_close(&telemetry["step_seconds"], 300.0);
    assert_close(&telemetry["capacity_gpu_hours"], 192.0);
    assert_close(&telemetry["gpu_hours"]["no_data"], 1.0 + 8.0 * 3.0);
    // Of the 46 hours, 18 lay after 18:00. Half of those are gone, and gaps break up the rest.
    assert_close(&telemetry["waste_gpu_hours"], 28.0);
    assert_close(&telemetry["brief_gpu_hours"], 9.0);
}

#[test]
fn prof_metrics_stuck_at_zero_accuse_nobody() {
    let mut samples = samples();
    samples[0].push("gpu_util".into());
    for cells in &mut samples[1..] {
        let is_stuck = cells[5] == "finetune-0";
        cells.push(if is_stuck { "97" } else { "0" }.into());
        if is_stuck {
            (cells[SM], cells[GRAPHICS]) = ("0".into(), "0".into());
        }
    }
    let report = with_allocation(without(&samples, &[]));
    noted(&report, "contradictory_readings");
    assert_classes(row(&report, "telemetry_by_pod", "batch/finetune-0"), &json!({ "unknown": 14 }));
    assert_close(&report["telemetry"]["waste_gpu_hours"], 46.0);
}

#[test]
fn readings_that_repeat_to_the_last_digit_are_called_frozen() {
    let mut samples = samples();
    for cells in samples.iter_mut().filter(|cells| cells[5] == "finetune-0") {
        (cells[SM], cells[POWER]) = ("0.731482".into(), "512.337".into());
    }
    noted(&with_allocation(without(&samples, &[])), "frozen_readings");
}
