//! The cluster review, buy or reclaim, did it help, and handing them over.

mod agreement;
#[cfg(feature = "cli")]
mod command;
#[path = "../common/mod.rs"]
mod common;
mod coverage;
mod handover;
mod planted;
mod properties;
mod reference;

use base64::Engine;
use idletally::report::{self, Block, Page, Purpose, View};
use idletally::time::Period;
use idletally::{Filter, Workspace};
use serde_json::{Value, json};

/// 2 March 2026.
const MONDAY: i64 = 1_772_409_600;
const HOUR: i64 = 3600;

/// A planted job. Times are seconds after [`MONDAY`].
#[derive(Clone, Debug)]
struct Job {
    user: &'static str,
    partition: &'static str,
    state: &'static str,
    submit: i64,
    eligible: i64,
    start: i64,
    end: i64,
    /// Percent used and peak GiB of each 80 GiB card.
    gpus: Vec<(u32, u64)>,
    is_measured: bool,
}

/// Runs from one hour to another without waiting, on four cores of which one works.
fn job(user: &'static str, from: i64, to: i64, percents: &[u32]) -> Job {
    let (start, end, gpus) = (from * HOUR, to * HOUR, percents.iter().map(|&percent| (percent, 60)).collect());
    Job {
        user,
        partition: "gpu",
        state: "COMPLETED",
        submit: start,
        eligible: start,
        start,
        end,
        gpus,
        is_measured: true,
    }
}

impl Job {
    fn waiting_from(self, hour: i64) -> Job {
        Job { submit: hour * HOUR, eligible: hour * HOUR, ..self }
    }

    fn summary(&self) -> String {
        let by_gpu = |value: fn(&(u32, u64)) -> u64| {
            Value::from_iter(self.gpus.iter().enumerate().map(|(index, gpu)| (index.to_string(), value(gpu))))
        };
        let node = json!({
            "total_memory": 8_u64 << 30, "used_memory": 1 << 30, "total_time": self.end - self.start, "cpus": 4,
            "gpu_utilization": by_gpu(|gpu| gpu.0.into()), "gpu_used_memory": by_gpu(|gpu| gpu.1 << 30),
            "gpu_total_memory": by_gpu(|_| 80 << 30),
        });
        let summary = json!({ "gpus": self.gpus.len(), "nodes": { "n1": node }, "total_time": self.end - self.start });
        format!(
            "JS1:{}",
            base64::engine::general_purpose::STANDARD.encode(common::gzip(summary.to_string().as_bytes()))
        )
    }
}

fn sacct(jobs: &[Job]) -> String {
    let line = |(job, id): (&Job, u32)| {
        let Job { user, partition, state, .. } = job;
        let [submit, eligible, start, end] = [job.submit, job.eligible, job.start, job.end].map(|time| MONDAY + time);
        let tres = format!("cpu=4,mem=8G,node=1,gres/gpu={0},gres/gpu:a100={0}", job.gpus.len());
        let summary = if job.is_measured { job.summary() } else { String::new() };
        format!(
            "{id}|{user}|{partition}|{state}|{submit}|{eligible}|{start}|{end}|{}|{tres}|{tres}|{summary}\n",
            end - start
        )
    };
    "JobID|User|Partition|State|Submit|Eligible|Start|End|ElapsedRaw|ReqTRES|AllocTRES|AdminComment\n".to_owned()
        + &jobs.iter().zip(1..).map(line).collect::<String>()
}

fn cluster(jobs: &[Job]) -> Workspace {
    common::load(&[sacct(jobs)])
}

/// In seconds after [`MONDAY`].
fn between(from: i64, to: i64) -> Filter {
    Filter { period: Some(Period { from: MONDAY + from, to: MONDAY + to }), terms: Vec::new() }
}

fn export(name: &str) -> String {
    common::fixture_text(&format!("slurm-22.05/{name}"))
}

/// The row whose first cell is `name`.
#[track_caller]
fn row<'a>(report: &'a Value, table: &str, name: &str) -> &'a Value {
    let rows = common::rows(report, table);
    let is_named = |row: &&Value| row.as_object().unwrap().values().next().unwrap() == name;
    rows.iter().find(is_named).unwrap_or_else(|| panic!("no {name} in {table}: {rows:#?}"))
}

#[track_caller]
fn assert_cells(row: &Value, expected: &[(&str, f64)]) {
    for &(column, value) in expected {
        assert!(common::is_close(&row[column], value), "{column} is not {value} in {row:#}");
    }
}

fn sum(rows: &[Value], column: &str) -> f64 {
    rows.iter().filter_map(|row| row[column].as_f64()).sum()
}

/// A view's answers, notices and commands, a line each.
fn words(workspace: &mut Workspace, filter: &Filter, view: View) -> String {
    let sections = report::build(&workspace.scope(filter), &Page::View(view), &Default::default(), Purpose::Report);
    let text = |block: Block| match block {
        Block::Answer(text) | Block::Text(text) | Block::Code(text) => Some(text + "\n"),
        Block::Notice(notice) => Some(notice.text + "\n"),
        _ => None,
    };
    sections.into_iter().flat_map(|section| section.blocks).filter_map(text).collect()
}

#[track_caller]
fn assert_says(text: &str, phrase: &str) {
    assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
}
