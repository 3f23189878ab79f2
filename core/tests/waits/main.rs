//! Why jobs waited, and what would have changed it.

mod brute_force;
mod causes;
mod command;
#[path = "../common/mod.rs"]
mod common;
mod idle;
mod page;
mod real_slurm;
mod whatif;

use std::collections::BTreeMap;

use idletally::query::whatif::{PoolAnswer, Scenario, WhatIf};
use idletally::query::{self, By, Measure, Query};
use idletally::report::Cell;
use idletally::{Filter, Workspace};

/// Monday 2 March 2026, 00:00 UTC.
const MONDAY: i64 = 1_772_409_600;
const HOUR: i64 = 3600;

/// Times are seconds from [`MONDAY`].
#[derive(Clone, Debug)]
struct Job {
    user: &'static str,
    account: &'static str,
    partition: &'static str,
    gpus: i64,
    /// The type that it asks for, and the one that it gets.
    types: [&'static str; 2],
    cpus: i64,
    gib: i64,
    nodes: Vec<String>,
    submit: i64,
    eligible: i64,
    /// `None` if it was cancelled at its end.
    start: Option<i64>,
    end: i64,
    reason: &'static str,
}

/// With its Submit, Start and End in hours.
fn job(user: &'static str, gpus: i64, node: &str, [submit, start, end]: [i64; 3]) -> Job {
    Job {
        user,
        account: "lab",
        partition: "gpu",
        gpus,
        types: ["", ""],
        cpus: 1,
        gib: 1,
        nodes: node.split_terminator(',').map(str::to_owned).collect(),
        submit: submit * HOUR,
        eligible: submit * HOUR,
        start: Some(start * HOUR),
        end: end * HOUR,
        reason: "None",
    }
}

/// IDs count from 1.
fn sacct(jobs: &[Job]) -> String {
    let line = |(job, id): (&Job, u32)| {
        let Job { user, account, partition, gpus, cpus, gib, reason, .. } = job;
        let [asked, got] = job.types.map(|kind| {
            let typed = if kind.is_empty() { String::new() } else { format!("gres/gpu:{kind}={gpus},") };
            let untyped = if *gpus == 0 { String::new() } else { format!("gres/gpu={gpus},") };
            format!("cpu={cpus},{typed}{untyped}mem={gib}G,node={}", job.nodes.len().max(1))
        });
        let [submit, eligible, end] = [job.submit, job.eligible, job.end].map(|time| MONDAY + time);
        let run = match job.start {
            Some(start) => format!("{}|{end}|{got}|{}|COMPLETED", MONDAY + start, job.nodes.join(",")),
            None => format!("None|{end}||None assigned|CANCELLED"),
        };
        format!("{id}|{user}|{account}|{partition}|normal|{submit}|{eligible}|{asked}|{reason}|{run}\n")
    };
    "JobID|User|Account|Partition|QOS|Submit|Eligible|ReqTRES|Reason|Start|End|AllocTRES|NodeList|State\n".to_owned()
        + &jobs.iter().zip(1..).map(line).collect::<String>()
}

/// Nodes of `gpu` with 16 cores and 64 GiB.
fn sinfo(gpus: &[i64]) -> String {
    let line = |(gpus, node): (&i64, u32)| format!("n{node}|gpu|16|65536|gpu:{gpus}\n");
    "NODELIST|PARTITION|CPUS|MEMORY|GRES\n".to_owned() + &gpus.iter().zip(1..).map(line).collect::<String>()
}

fn qos(column: &str, limit: &str) -> String {
    format!("Name|Priority|{column}|MaxWall\nnormal|0|{limit}|\n")
}

/// GPU-hours waited for, by the values of some dimensions between spaces.
fn waiting(workspace: &mut Workspace, filter: &Filter, by: &[By]) -> BTreeMap<String, f64> {
    let answer = query::run(&workspace.scope(filter), &Query::new(&[Measure::WaitingGpuHours], by)).unwrap();
    let entry = |row: &idletally::report::Row| {
        let (hours, values) = row.cells.split_last().unwrap();
        (values.iter().map(Cell::raw).collect::<Vec<_>>().join(" "), hours.number().unwrap())
    };
    answer.table.rows.iter().map(entry).filter(|(_, hours)| *hours > 0.0).collect()
}

#[track_caller]
fn assert_same(actual: &BTreeMap<String, f64>, expected: &BTreeMap<String, f64>, context: &str) {
    let both = actual.keys().chain(expected.keys()).map(|key| (key, actual.get(key), expected.get(key)));
    let unlike: Vec<_> = both.filter(|(_, a, b)| a.zip(*b).is_none_or(|(a, b)| (a - b).abs() >= 1e-6)).collect();
    assert!(unlike.is_empty(), "{context}: actual and expected differ in {unlike:?}");
}

fn scenario(gpus: &[(&str, i64)]) -> Scenario {
    let mut scenario = Scenario::default();
    scenario.added_gpus = gpus.iter().map(|&(pool, count)| (pool.to_owned(), count)).collect();
    scenario
}

fn lifted() -> Scenario {
    let mut scenario = Scenario::default();
    scenario.lifts_user_limit = true;
    scenario
}

fn what_if(workspace: &mut Workspace, scenario: &Scenario) -> WhatIf {
    query::whatif::run(&workspace.scope(&Filter::default()), scenario).unwrap()
}

#[track_caller]
fn pool<'a>(answer: &'a WhatIf, name: &str) -> &'a PoolAnswer {
    answer.pools.iter().find(|own| own.pool == name).expect(name)
}

/// The least and the most GPU-hours of waiting.
#[track_caller]
fn range(answer: &WhatIf, name: &str) -> [f64; 2] {
    let hours = pool(answer, name).scenario.unwrap_or_else(|| panic!("{:?}", answer.notes)).waiting_gpu_hours;
    [hours.low, hours.high].map(|own| (own * 1e6).round() / 1e6)
}

fn sample() -> Workspace {
    let mut workspace = Workspace::default();
    idletally::sample::files(1).iter().for_each(|(name, bytes)| workspace.load(name, bytes));
    workspace
}
