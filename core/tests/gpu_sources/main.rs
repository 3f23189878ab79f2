//! Exporters other than dcgm-exporter, and logs that people make by hand.

#[path = "../common/mod.rs"]
mod common;
mod exporters;
mod hosts;
mod logs;
mod parts;

use idletally::Workspace;
use serde_json::Value;

/// The codes of a report's warnings and errors.
fn warnings(report: &Value) -> Vec<&str> {
    let all = report["diagnostics"].as_array().unwrap().iter().filter(|own| own["severity"] != "info");
    all.map(|own| own["code"].as_str().unwrap()).collect()
}

fn reopened(workspace: &Workspace) -> Workspace {
    let mut saved = Vec::new();
    workspace.save(&mut saved).unwrap();
    common::load(&[saved])
}
