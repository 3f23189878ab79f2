//! GPU time is classed and traced to its owner as planned, on Kubernetes and on Slurm.

#[path = "../common/mod.rs"]
mod common;
mod degraded;
mod kubernetes;
mod properties;
mod slurm;

use serde_json::Value;

const CLASSES: [&str; 9] =
    ["productive", "low", "unknown", "ghost", "parked", "idle", "unattributed", "unallocated", "no_data"];
/// 2026-03-02T00:00:00Z, where every planned day begins.
const MIDNIGHT: i64 = 1_772_409_600;

fn day(file: &str) -> String {
    common::fixture_text(&format!("prometheus-day/{file}"))
}

fn truth() -> Value {
    common::fixture_json("prometheus-day/truth.json")
}

/// At the prices of the day's plan.
fn priced(inputs: &[String]) -> idletally::Workspace {
    let mut workspace = common::load(inputs);
    common::set(&mut workspace, "pricing.gpu_hour.A100", "2");
    common::set(&mut workspace, "pricing.gpu_hour.H100", "4");
    workspace
}

#[track_caller]
fn row<'a>(report: &'a Value, table: &str, name: &str) -> &'a Value {
    let rows = common::rows(report, table);
    rows.iter().find(|row| row["name"] == name).unwrap_or_else(|| panic!("no {name} in {rows:#?}"))
}

/// A class that the plan leaves out has no hours, and one that it gives as null is unknown.
#[track_caller]
fn assert_classes(actual: &Value, plan: &Value) {
    for class in CLASSES {
        if plan.get(class).is_some_and(Value::is_null) {
            assert!(actual[class].is_null(), "{class}: {actual} is not {plan}");
            continue;
        }
        let hours = plan[class].as_f64().unwrap_or(0.0);
        assert!(common::is_close(&actual[class], hours), "{class}: {actual} is not {plan}");
    }
}
