//! A zero needs proof, and advice must leave a job able to run.

mod advice;
#[path = "../common/mod.rs"]
mod common;
mod degraded;
mod labels;
mod parts;
mod records;

use idletally::query::{self, By, Measure, Query};
use idletally::{Filter, Workspace};
use serde_json::{Value, json};

/// 2 March 2026.
const MONDAY: i64 = 1_772_409_600;
const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

fn fault(path: &str) -> String {
    common::fixture_text(&format!("faults/{path}"))
}

fn faults(folder: &str, names: &[&str]) -> Workspace {
    common::load(&names.iter().map(|name| fault(&format!("{folder}/{name}"))).collect::<Vec<_>>())
}

/// A measure for the row that has a name; `null` without such a row.
fn of_row(workspace: &mut Workspace, measure: Measure, by: By, name: &str) -> Value {
    let (scope, query) = (workspace.scope(&Filter::default()), Query::new(&[measure], &[by]));
    let answer = idletally::export::query::json(&scope, &query, &query::run(&scope, &query).unwrap());
    let row = answer["rows"].as_array().unwrap().iter().find(|row| row[by.key()] == name);
    row.map_or(Value::Null, |row| row[measure.key()].clone())
}

fn waste(workspace: &mut Workspace) -> f64 {
    common::report(workspace)["waste"]["gpu_hours"].as_f64().unwrap_or(0.0)
}

/// One series of a Prometheus reply, sampled every five minutes from Monday on. `labels` are `a=b,c=d`.
fn series(name: &str, labels: &str, values: impl IntoIterator<Item = f64>) -> Value {
    let pairs = labels.split(',').filter_map(|pair| pair.split_once('=')).chain([("__name__", name)]);
    let values = values.into_iter().zip(0..).filter(|(value, _)| !value.is_nan());
    let values: Vec<Value> = values.map(|(value, tick)| json!([MONDAY + 300 * tick, value.to_string()])).collect();
    json!({ "metric": Value::from_iter(pairs), "values": values })
}

/// Two hours of one SM activity.
fn activity(labels: &str, value: f64) -> Value {
    series("DCGM_FI_PROF_SM_ACTIVE", labels, [value; 24])
}

/// Two hours of one request.
fn request(labels: &str, value: f64) -> Value {
    series("kube_pod_container_resource_requests", labels, [value; 24])
}

fn reply(series: &[Value]) -> String {
    json!({ "status": "success", "data": { "resultType": "matrix", "result": series } }).to_string()
}

/// Jobs of those two hours, numbered from 1, each as `user|TRES|nodes`.
fn jobs_of(jobs: &[&str]) -> String {
    let rows =
        jobs.iter().zip(1..).map(|(job, id)| format!("{id}|{id}|COMPLETED|{MONDAY}|{}|{job}\n", MONDAY + 2 * HOUR));
    "JobID|JobIDRaw|State|Start|End|User|AllocTRES|NodeList\n".to_owned() + &rows.collect::<String>()
}

/// The bundle's own check compares its figures with the sender's.
#[track_caller]
fn assert_bundle_agrees(workspace: &mut Workspace, case: &str) {
    use idletally::export::bundle::{self, Policy};
    let policy = Policy { shifts_times: true, ..Policy::default() };
    let mut zip = std::io::Cursor::new(Vec::new());
    let written = bundle::write(&workspace.scope(&Filter::default()), &policy, [7; 32], &mut zip).unwrap();
    assert_eq!(Vec::from_iter(bundle::verify(&mut zip, &written.claim).failures()), [""; 0], "{case}");
}

#[test]
fn a_bundle_of_each_case_has_the_senders_figures() {
    let cases: [(&str, &[&str]); 12] = [
        ("window-steps", &["april.txt"]),
        ("window-steps", &["march.txt", "april.txt"]),
        ("mig-untyped", &["sacct.txt"]),
        ("totalcpu-zero", &["sacct.txt"]),
        ("json-requeued", &["sacct.json"]),
        ("hostname-localhost", &["dcgm.json", "sacct.txt"]),
        ("mig-label-on-all", &["dcgm.json", "sacct.txt"]),
        ("card-fraction", &["dcgm.json"]),
        ("hardware", &["mig-single.json"]),
        ("hardware", &["rtxpro.json"]),
        ("shards", &["sacct.txt", "dcgm.json"]),
        ("shards", &["mixed.txt", "mixed.json"]),
    ];
    for (folder, names) in cases {
        assert_bundle_agrees(&mut faults(folder, names), &format!("{folder} {names:?}"));
    }
}
