//! Jobs from PBS and Torque logs, from tables and workloads, and from sacct output that other tools have been at.

#[path = "../common/mod.rs"]
mod common;

mod days;
mod guesses;
mod logs;
mod pbs;
mod sacct;
mod swf;
mod tables;
mod wording;

use serde_json::Value;

/// 2026-03-02T00:00:00Z, a Monday.
const MONDAY: i64 = 1_772_409_600;
const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

/// The codes of a report's warnings and errors.
fn complaints(report: &Value) -> Vec<&str> {
    let all = report["diagnostics"].as_array().unwrap().iter();
    all.filter(|own| own["severity"] != "info").map(|own| own["code"].as_str().unwrap()).collect()
}

/// One column of the job table.
fn column(workspace: &mut idletally::Workspace, key: &str) -> Vec<Value> {
    common::jobs(workspace, key).into_iter().map(|job| job[key].clone()).collect()
}

/// What a workspace gives once it is saved and opened again.
fn reopened(workspace: &idletally::Workspace) -> idletally::Workspace {
    let mut saved = Vec::new();
    workspace.save(&mut saved).unwrap();
    common::load(&[saved])
}

/// What the recipient of a bundle with real job IDs has. It must pass its checks.
fn bundled(workspace: &mut idletally::Workspace) -> idletally::Workspace {
    use idletally::export::bundle::{self, Category, Policy};
    let (mut zip, policy) = (Vec::new(), Policy { kept: [Category::JobId].into(), ..Policy::default() });
    let written = bundle::write(&workspace.scope(&Default::default()), &policy, [1; 32], &mut zip).unwrap();
    let receipt = bundle::verify(&mut std::io::Cursor::new(&zip), &written.claim);
    assert!(receipt.is_passed, "{:?}", receipt.failures().collect::<Vec<_>>());
    common::load(&[zip])
}
