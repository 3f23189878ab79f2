//! The columns that a table of jobs can have.

use crate::Scope;
use crate::contract::{Action, Cell, Page, Table, Unit};
use crate::model::{Evidence, Job, JobRef, Name};
use crate::query::tally::Tally;

/// (sort key, job). Keys order like the values, and 0 is "unknown".
pub type Entry = (u32, JobRef);

pub enum Source {
    Id,
    Name(fn(&Job) -> Name, fn(&Scope, &mut [Entry])),
    Text(fn(&Job) -> String, fn(&Scope, &mut [Entry])),
    Number(fn(&Job) -> Option<f64>, fn(&Scope, &mut [Entry])),
}

pub struct JobColumn {
    pub key: &'static str,
    pub title: &'static str,
    pub unit: Unit,
    pub source: Source,
    /// Its value for all tasks of an array together.
    pub of_array: Option<fn(&Tally) -> Option<f64>>,
}

#[inline]
pub fn number_key(value: Option<f64>, unit: Unit) -> u32 {
    match value.filter(|value| *value >= 0.0) {
        Some(value) if matches!(unit, Unit::Time | Unit::Seconds | Unit::Count) => (value as u32).saturating_add(1),
        Some(value) => (value as f32 + 0.0).to_bits() + 1,
        None => 0,
    }
}

/// The value behind a [`number_key`]; NaN if it is unknown.
#[inline]
pub fn key_number(key: u32, unit: Unit) -> f32 {
    let value = |key: u32| {
        if matches!(unit, Unit::Time | Unit::Seconds | Unit::Count) { key as f32 } else { f32::from_bits(key) }
    };
    key.checked_sub(1).map_or(f32::NAN, value)
}

/// Each column gets its own loop, which reads only the fields that it needs.
macro_rules! keys {
    (|$job:ident, $scope:ident| $key:expr) => {
        |$scope, entries| {
            for entry in entries {
                let $job = &$scope.jobs().get(entry.1);
                entry.0 = $key;
            }
        }
    };
}

macro_rules! name {
    ($key:literal, $title:literal, $field:ident) => {
        JobColumn {
            key: $key,
            title: $title,
            unit: Unit::Text,
            source: Source::Name(|job| job.$field, keys!(|job, scope| job.$field.0)),
            of_array: None,
        }
    };
}

macro_rules! text {
    ($key:literal, $title:literal, |$job:ident| $text:expr, $order:expr) => {
        JobColumn {
            key: $key,
            title: $title,
            unit: Unit::Text,
            source: Source::Text(|$job| $text, keys!(|$job, scope| $order)),
            of_array: None,
        }
    };
}

macro_rules! number {
    ($key:literal, $title:literal, $unit:ident, |$job:ident| $value:expr) => {
        JobColumn {
            key: $key,
            title: $title,
            unit: Unit::$unit,
            source: Source::Number(|$job| $value, keys!(|$job, scope| number_key($value, Unit::$unit))),
            of_array: None,
        }
    };
    ($key:literal, $title:literal, $unit:ident, |$job:ident| $value:expr, $of_array:path) => {
        JobColumn { of_array: Some($of_array), ..number!($key, $title, $unit, |$job| $value) }
    };
}

pub const JOB_COLUMNS: &[JobColumn] = &[
    JobColumn { key: "job_id", title: "Job", unit: Unit::Text, source: Source::Id, of_array: None },
    name!("name", "Name", name),
    name!("user", "User", user),
    name!("account", "Account", account),
    name!("partition", "Partition", partition),
    name!("cluster", "Cluster", cluster),
    name!("qos", "QOS", qos),
    text!(
        "state",
        "State",
        |job| job.state.name().to_owned(),
        job.state.name().bytes().chain([0; 4]).take(4).fold(0, |key, byte| key << 8 | u32::from(byte))
    ),
    text!("exit_code", "Exit code", |job| job.exit_text(), job.exit.get().map_or(0, |exit| u32::from(exit) + 1)),
    number!("submit", "Submitted", Time, |job| job.submit.real()),
    number!("start", "Started", Time, |job| job.start.real()),
    number!("end", "Ended", Time, |job| job.end.real()),
    number!("wait_seconds", "Wait", Seconds, |job| job.wait().map(f64::from)),
    number!("elapsed_seconds", "Elapsed", Seconds, |job| job.elapsed.real()),
    number!("time_limit_seconds", "Time limit", Seconds, |job| job.time_limit.real()),
    number!("nodes", "Nodes", Count, |job| job.nodes.real()),
    number!("cpus", "CPUs", Count, |job| job.cpus.real()),
    number!("gpus", "GPUs", Count, |job| job.gpus.real()),
    name!("gpu_model", "GPU model", gpu_model),
    number!("memory_mib", "Memory", Mib, |job| job.memory.real()),
    number!("peak_memory_mib", "Peak memory", Mib, |job| job.peak_memory.real()),
    number!("cpu_hours", "CPU-hours", Amount, |job| job.cpu_hours(), Tally::cpu_hours),
    number!("gpu_hours", "GPU-hours", Amount, |job| job.gpu_hours(), Tally::gpu_hours),
    number!("zero_gpus", "GPUs at 0%", Count, |job| job.zero_gpu_hours().and(Some(f64::from(job.zero_gpus)))),
    number!("zero_gpu_hours", "GPU-hours at 0%", Amount, |job| job.zero_gpu_hours(), Tally::zero_gpu_hours),
    number!("gpu_utilization", "GPU use", Ratio, |job| job.gpu_utilization(), Tally::gpu_utilization),
    number!("gpu_peak", "GPU peak (not a mean)", Ratio, |job| crate::query::ratio(
        job.gpu_peak.real().unwrap_or(f64::NAN) / 100.0,
        job.gpus.real().unwrap_or(0.0)
    )),
    number!("gpu_peak_memory_mib", "GPU memory", Mib, |job| job.gpu_peak_memory.real()),
    text!(
        "gpu_evidence",
        "GPU evidence",
        |job| evidence(job).to_owned(),
        if evidence(job).is_empty() { 0 } else { job.evidence as u32 + 1 }
    ),
    number!("cpu_efficiency", "CPU eff.", Ratio, |job| job.cpu_efficiency(), Tally::cpu_efficiency),
    number!("memory_efficiency", "Memory eff.", Ratio, |job| job.memory_efficiency(), Tally::memory_efficiency),
    number!("time_efficiency", "Time eff.", Ratio, |job| job.time_efficiency(), Tally::time_efficiency),
    name!("node_list", "Node list", node_list),
    name!("submit_line", "Submit line", submit_line),
];

fn evidence(job: &Job) -> &'static str {
    if job.evidence == Evidence::Unmeasured && job.gpus.get().is_none_or(|gpus| gpus == 0) {
        ""
    } else {
        job.evidence.label()
    }
}

impl JobColumn {
    pub fn named(key: &str) -> Option<&'static JobColumn> {
        JOB_COLUMNS.iter().find(|column| column.key == key)
    }

    pub fn cell(&self, scope: &Scope, place: JobRef) -> Cell {
        let job = scope.jobs().get(place);
        match self.source {
            Source::Id if job.id_kind == crate::model::IdKind::Absent => {
                format!("line {}", scope.jobs().line(place)).into()
            }
            Source::Id => job.id().text(scope.names()).into(),
            Source::Name(name, _) => scope.text(name(&job)).into(),
            Source::Text(text, _) => text(&job).into(),
            Source::Number(number, _) if self.unit == Unit::Time => {
                Cell::time(number(&job).map(|instant| instant as i64), scope.zone())
            }
            Source::Number(number, _) => number(&job).into(),
        }
    }
}

/// A row for each job, whole and not clipped to the period. A click opens the job.
pub fn job_table<'a>(
    scope: &Scope,
    name: &str,
    title: &str,
    places: &'a [JobRef],
    keys: &[&str],
) -> crate::contract::TableBuilder<'a, JobRef> {
    let mut table = Table::of(name, title, places);
    for column in keys.iter().filter_map(|key| JobColumn::named(key)) {
        table.column(column.key, column.title, column.unit, |&place| column.cell(scope, place));
    }
    table.link(|&place| Some(Action::Open(Page::Job(place))));
    table
}
