//! Saved workspaces, the monthly routine, and what exports say of themselves.

#[cfg(all(unix, feature = "cli"))]
mod command;
#[path = "../common/mod.rs"]
mod common;
mod damage;
mod exports;
mod format;
mod months;
mod same;

use idletally::Workspace;
use serde_json::Value;

fn saved(workspace: &Workspace) -> Vec<u8> {
    let mut bytes = Vec::new();
    workspace.save(&mut bytes).unwrap();
    bytes
}

fn reopened(workspace: &Workspace) -> Workspace {
    common::load(&[saved(workspace)])
}

/// Each under its path.
fn from_fixtures(paths: &[&str]) -> Workspace {
    let mut workspace = Workspace::default();
    paths.iter().for_each(|path| workspace.load(path, &common::fixture(path)));
    workspace
}

fn names(workspace: &Workspace) -> Vec<&str> {
    workspace.sources().iter().map(|source| &*source.report.name).collect()
}

fn remove(workspace: &mut Workspace, name: &str) {
    workspace.remove(workspace.sources().iter().find(|source| source.report.name == name).expect(name).id);
}

/// In every figure, table and diagnostic, beyond the rounding of sums.
#[track_caller]
fn assert_same(a: &Value, b: &Value, case: &str) {
    fn difference(path: String, a: &Value, b: &Value) -> Option<String> {
        match (a, b) {
            (Value::Object(a), Value::Object(b)) if a.keys().eq(b.keys()) => {
                a.iter().find_map(|(key, own)| difference(format!("{path}.{key}"), own, &b[key]))
            }
            (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
                a.iter().zip(b).enumerate().find_map(|(index, (a, b))| difference(format!("{path}[{index}]"), a, b))
            }
            _ if a == b || a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= 1e-12 * a.abs()) => None,
            _ => Some(format!("{path}: {:.300} and {:.300}", a.to_string(), b.to_string())),
        }
    }
    assert_eq!(difference(String::new(), a, b), None, "{case}");
}
