//! Whom to write to, what they are told, and what the log remembers.

#[path = "../common/mod.rs"]
mod common;
mod digests;
mod logs;
mod page;
mod weekly;

use std::process::Command;

use base64::Engine;
use idletally::time::Period;
use idletally::{Filter, Workspace};
use serde_json::{Value, json};

/// 2026-03-02 00:00 UTC, which begins week 10.
const MONDAY: i64 = 1_772_409_600;
const DAY: i64 = 86_400;
const ZERO: &str = "zero-util-gpu-hours";
const SETTINGS: &str = "version: 1\nmail: { domain: example.org }\nwindow: { from: 2026-03-02, to: 2026-03-30 }\n\
    alerts:\n  zero-util-gpu-hours: { gpu_hours_threshold_user: 24 }\n";

/// It starts at 01:00, on 10 cores of which one works, with 200 GiB of which 8 are used.
#[derive(Clone)]
struct Job {
    user: String,
    name: String,
    day: i64,
    hours: i64,
    percents: Vec<f64>,
}

fn job(user: &str, day: i64, hours: i64, percents: &[f64]) -> Job {
    Job { user: user.to_owned(), name: format!("work-of-{user}"), day, hours, percents: percents.to_vec() }
}

/// IDs count from 700001.
fn sacct(jobs: &[Job]) -> String {
    let row = |(Job { user, name, day, hours, percents }, id): (&Job, u32)| {
        let (gpus, seconds, start) = (percents.len(), hours * 3600, MONDAY + day * DAY + 3600);
        let percents = Value::from_iter(percents.iter().enumerate().map(|(gpu, &own)| (gpu.to_string(), own)));
        let node = json!({
            "total_memory": 200_u64 << 30, "used_memory": 8_u64 << 30, "total_time": seconds, "cpus": 10, "gpu_utilization": percents,
        });
        let summary = json!({ "gpus": gpus, "nodes": { "n1": node }, "total_time": seconds }).to_string();
        let summary = base64::engine::general_purpose::STANDARD.encode(common::gzip(summary.as_bytes()));
        format!(
            "{id}|{user}|tiny|gpu|{name}|COMPLETED|{start}|{seconds}|4320|1|cpu=10,mem=200G,gres/gpu={gpus}|JS1:{summary}\n"
        )
    };
    "JobID|User|Cluster|Partition|JobName|State|Start|ElapsedRaw|TimelimitRaw|NNodes|AllocTRES|AdminComment\n"
        .to_owned()
        + &jobs.iter().zip(700_001..).map(row).collect::<String>()
}

/// A job a day each. After the first week ann mends hers, bob stops and cy carries on. dee wastes too little to be told.
fn planted(weeks: i64) -> Vec<Job> {
    let of_day = |day: i64| {
        let is_first = day < 7;
        [
            Some(job("ann", day, 12, if is_first { &[0.0, 0.0] } else { &[80.0, 80.0] })),
            is_first.then(|| job("bob", day, 10, &[0.0, 0.0])),
            Some(job("cy", day, 8, &[0.0, 90.0])),
            Some(job("dee", day, if is_first { 2 } else { 1 }, &[0.0, 90.0])),
        ]
    };
    (0..7 * weeks).flat_map(of_day).flatten().collect()
}

fn site(more: &[&str]) -> Workspace {
    common::load(&[&[&*sacct(&planted(4)), SETTINGS], more].concat())
}

/// From 0.
fn week(number: i64) -> Filter {
    Filter {
        period: Some(Period { from: MONDAY + 7 * number * DAY, to: MONDAY + 7 * (number + 1) * DAY }),
        terms: Vec::new(),
    }
}

fn alerts(workspace: &mut Workspace, filter: &Filter) -> Value {
    idletally::alerts::summary::json(&workspace.scope(filter))
}

/// Some fields of each row, between spaces.
fn fields(rows: &Value, keys: &str) -> Vec<String> {
    let text = |value: &Value| match value.as_f64() {
        Some(number) => ((number * 1e6).round() / 1e6 + 0.0).to_string(),
        None => value.as_str().map_or_else(|| value.to_string(), str::to_owned),
    };
    let row = |row: &Value| Vec::from_iter(keys.split(' ').map(|key| text(&row[key]))).join(" ");
    rows.as_array().unwrap().iter().map(row).collect()
}

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("sacct.txt", &sacct(&planted(4)));
        folder.write("settings.yaml", SETTINGS);
        folder
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn notices(&self, name: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path().join(name)).into_iter().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.retain(|name| name.starts_with("notice"));
        names.sort();
        names
    }

    /// The JSON of `idletally alerts`, or else its exit code and its complaint.
    fn alerts(&self, flags: &str) -> Result<Value, (i32, String)> {
        let line = format!("alerts sacct.txt --settings settings.yaml --format json {flags}");
        let output =
            Command::new(env!("CARGO_BIN_EXE_idletally")).args(line.split(' ')).current_dir(&self.0).output().unwrap();
        match output.status.code().unwrap() {
            0 => Ok(serde_json::from_slice(&output.stdout).unwrap()),
            code => Err((code, String::from_utf8(output.stderr).unwrap())),
        }
    }
}
