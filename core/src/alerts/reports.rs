//! Job Defense Shield's six reports. As in its alerts, a job that overlaps the window counts whole.

use super::run::has_gpus;
use super::window;
use crate::Scope;
use crate::contract::{Action, Column, Table, Unit};
use crate::model::{IdKind, Job, JobRef, Map, Set, State};
use crate::query::JobColumn::{self, *};
use crate::query::{AlertFigure, By, Key, Measure, Quantity, Row, Value, job_table, rank_by, ratio};
use crate::time::DAY;

/// As Job Defense Shield's flags have them.
pub const NAMES: [&str; 6] =
    ["usage-overview", "usage-by-slurm-account", "longest-queued", "most-cores", "most-gpus", "jobs-overview"];

const HOURS: [Measure; 2] = [Measure::CpuHours, Measure::RecordedGpuHours];
const FIRST_ROWS: usize = 10;
/// What the names of the tables start with.
pub(super) const PREFIX: &str = "report_";

/// The tables that are sums, each with its dimensions.
const GROUPINGS: [(&str, &[By]); 5] = [
    ("report_clusters", &[By::Cluster]),
    ("report_partitions", &[By::Cluster, By::Partition]),
    ("report_accounts", &[By::Cluster, By::Partition, By::Account]),
    ("report_members", &[By::Cluster, By::Partition, By::Account, By::User]),
    ("report_most_jobs", &[By::User, By::Cluster]),
];

type Test = fn(&Job) -> bool;
const COUNTS: [(&str, &str, Test); 8] = [
    ("cpu_jobs", "CPU", Job::has_no_gpu),
    ("gpu_jobs", "GPU", |job| has_gpus(job) || job.shards > 0),
    ("completed", "Completed", |job| job.state == State::Completed),
    ("cancelled", "Cancelled", |job| job.state == State::Cancelled),
    ("failed", "Failed", |job| job.state == State::Failed),
    ("running", "Running", |job| job.state == State::Running),
    ("out_of_memory", "Out of memory", |job| job.state == State::OutOfMemory),
    ("timed_out", "Timed out", |job| job.state == State::Timeout),
];

/// The tables of one of the [`NAMES`]; none for any other name.
pub fn tables(scope: &Scope, name: &str) -> Vec<Table> {
    let (jobs, whole) = (&jobs_of_window(scope), &scope.within(None));
    let usage = |(name, by), title| usage(scope, jobs, name, title, by);
    let [clusters, partitions, accounts, members, _] = GROUPINGS;
    match name {
        "usage-overview" => vec![usage(clusters, "Usage by cluster"), usage(partitions, "Usage by partition")],
        "usage-by-slurm-account" => {
            vec![usage(accounts, "Usage by account"), usage(members, "Usage by account and user")]
        }
        "longest-queued" => vec![longest_queued(whole)],
        "most-cores" => {
            let jobs = one_for_each_user(whole, jobs, |job| job.cpus.real());
            vec![largest(whole, &jobs, "report_most_cores", "Most cores", [Cpus, Gpus, CpuEfficiency])]
        }
        "most-gpus" => {
            let jobs = one_for_each_user(whole, jobs, |job| job.gpus.real().filter(|&gpus| gpus > 0.0));
            vec![largest(whole, &jobs, "report_most_gpus", "Most GPUs", [Gpus, Cpus, GpuUtilization])]
        }
        "jobs-overview" => vec![jobs_overview(scope, jobs)],
        _ => Vec::new(),
    }
}

fn jobs_of_window(scope: &Scope) -> Vec<JobRef> {
    scope
        .within(window(scope).or(scope.filter.period))
        .jobs_where(|job| job.has_started() && job.elapsed.get() > Some(0))
}

/// Opens the jobs of one cell.
fn link(scope: &Scope, table: &str, by: &[By], row: &Row, column: &Column) -> Option<Action> {
    let group = values(row, by.len());
    let figure = AlertFigure { alert: table.to_owned(), who: format!("{group:?}"), column: column.key.clone() };
    let pins = Vec::from_iter(by.iter().map(|&by| Key::By(by)).zip(group));
    Some(scope.origin(&pins).open(&column.title, column.unit, Quantity::Alert(figure)))
}

/// What each job adds to such a cell.
pub(super) fn parts_of(scope: &Scope, figure: &AlertFigure) -> Option<Vec<(JobRef, f64)>> {
    let (_, by) = GROUPINGS.iter().find(|own| own.0 == figure.alert)?;
    let mut jobs = jobs_of_window(scope);
    if let Some((.., test)) = COUNTS.iter().find(|count| count.0 == figure.column) {
        jobs.retain(|&place| test(&scope.jobs().get(place)));
    }
    let measure = match figure.column.as_str() {
        "cpu_hours" => HOURS[0],
        "gpu_hours" => HOURS[1],
        _ => Measure::Jobs,
    };
    let part = |row: &Row| match *row.value_in(by.len()) {
        Value::Job(place) if format!("{:?}", values(row, by.len())) == figure.who => Some((place, row.get(measure)?)),
        _ => None,
    };
    Some(rows(scope, &jobs, &[by, &[By::Job][..]].concat(), &[measure]).iter().filter_map(part).collect())
}

fn rows(scope: &Scope, jobs: &[JobRef], by: &[By], measures: &[Measure]) -> Vec<Row> {
    let whole = scope.within(None);
    by.iter().fold(whole.ask(), |question, &by| question.and(by)).among(jobs).ranked(&measures[..1]).rows(measures)
}

fn values(row: &Row, count: usize) -> Vec<Value> {
    (0..count).map(|split| row.value_in(split).clone()).collect()
}

/// Shares are within all the dimensions but the last.
fn usage(scope: &Scope, jobs: &[JobRef], name: &str, title: &str, by: &[By]) -> Table {
    let outer = &by[..by.len() - 1];
    let mut all = rows(scope, jobs, by, &[HOURS[0], HOURS[1], Measure::Users]);
    crate::sorting::Order::order_by_key(&mut all[..], |row| {
        Vec::from_iter(values(row, outer.len()).iter().map(|own| own.label(scope)))
    });
    let wholes: Map<Vec<Value>, Row> =
        rows(scope, jobs, outer, &HOURS).into_iter().map(|row| (values(&row, outer.len()), row)).collect();
    let mut table = Table::of(name, title, &all);
    for (split, by) in by.iter().enumerate() {
        table
            .column(by.key(), by.title(), Unit::Text, |row| row.value_in(split).name(scope))
            .leading(|row, _| row.link_in(split));
    }
    if !by.contains(&By::User) {
        table.column("users", "Users", Unit::Count, |row| row.get(Measure::Users));
    }
    for (measure, key, title) in [(HOURS[0], "cpu", "CPU-hours"), (HOURS[1], "gpu", "GPU-hours")] {
        let share = |row: &Row| ratio(row.get(measure)?, wholes.get(&values(row, outer.len()))?.get(measure)?);
        table.column(&format!("{key}_hours"), title, Unit::Amount, |row| row.get(measure));
        table.leading(|row, column| link(scope, name, by, row, column));
        table.column(&format!("{key}_share"), "Share", Unit::Ratio, share);
    }
    table.note(outer.last().map(|by| format!("Shares are of the {}.", by.key())).unwrap_or_default()).done()
}

/// Each user's largest, the first of the export if they tie, with the largest first.
fn one_for_each_user(scope: &Scope, jobs: &[JobRef], size: fn(&Job) -> Option<f64>) -> Vec<JobRef> {
    let (job, mut seen) = (|place| scope.jobs().get(place), Set::default());
    let mut jobs = Vec::from_iter(jobs.iter().copied().filter(|&place| size(&job(place)).is_some()));
    rank_by(&mut jobs, |&place| size(&job(place)).unwrap_or(f64::NAN));
    jobs.retain(|&place| seen.insert(job(place).user));
    jobs
}

fn largest(scope: &Scope, jobs: &[JobRef], name: &str, title: &str, [size, other, use_]: [JobColumn; 3]) -> Table {
    let columns = [Id, User, Cluster, size, Nodes, other, JobColumn::State, Partition, Elapsed, use_];
    job_table(scope, name, title, jobs, &columns).note("Each user's largest job.").first_rows(FIRST_ROWS).done()
}

fn longest_queued(scope: &Scope) -> Table {
    let days = |since: Option<i64>| Some(((scope.usual()?.to - since?) as f64 / DAY as f64).round_ties_even());
    let pending = scope.jobs_where(|job| {
        job.state == State::Pending
            && !matches!(job.id_kind, IdKind::Task | IdKind::Range)
            && days(job.submit.instant()) >= Some(3.0)
    });
    let (jobs, job) =
        (one_for_each_user(scope, &pending, |job| job.submit.real().map(|at| -at)), |place| scope.jobs().get(place));
    job_table(scope, "report_longest_queued", "Longest queued", &jobs, &[Id, User, Cluster, Nodes, Qos, Partition])
        .column("submitted_days", "Days since submitted", Unit::Ordinal, |&place| days(job(place).submit.instant()))
        .column("eligible_days", "Days eligible", Unit::Ordinal, |&place| {
            days(job(place).eligible.instant()).filter(|&days| days >= 0.0)
        })
        .note("Each user's oldest job that was pending at the end of the data, from three days on and without arrays.")
        .first_rows(FIRST_ROWS)
        .done()
}

fn jobs_overview(scope: &Scope, jobs: &[JobRef]) -> Table {
    let [.., (name, by)] = GROUPINGS;
    let all = rows(scope, jobs, by, &[Measure::Jobs, HOURS[0], HOURS[1]]);
    let mut table = Table::of(name, "Most jobs", &all);
    table.column("user", "User", Unit::Text, |row| row.value().name(scope)).link(Row::link);
    table.column("cluster", "Cluster", Unit::Text, |row| row.value_in(1).label(scope));
    let link = |row: &Row, column: &Column| link(scope, name, by, row, column);
    table.column("jobs", "Jobs", Unit::Count, |row| row.get(Measure::Jobs)).leading(link);
    let [knows_gpus, knows_states] =
        [crate::query::Need::GpuHours, crate::query::Need::States].map(|need| need.is_met(scope));
    for (key, title, test) in COUNTS {
        let some = Vec::from_iter(jobs.iter().copied().filter(|&place| test(&scope.jobs().get(place))));
        let counts: Map<Vec<Value>, f64> = rows(scope, &some, by, &[Measure::Jobs])
            .iter()
            .map(|row| (values(row, 2), row.or_zero(Measure::Jobs)))
            .collect();
        let is_known = if key.ends_with("_jobs") { knows_gpus } else { knows_states };
        table
            .column(key, title, Unit::Count, |row| {
                is_known.then(|| counts.get(&values(row, 2)).copied().unwrap_or(0.0))
            })
            .leading(link);
    }
    for (measure, key, title) in [(HOURS[0], "cpu_hours", "CPU-hours"), (HOURS[1], "gpu_hours", "GPU-hours")] {
        table.column(key, title, Unit::Amount, |row| row.get(measure)).leading(link);
    }
    let mut partitions = Map::<Vec<Value>, std::collections::BTreeSet<String>>::default();
    for row in rows(scope, jobs, &[By::User, By::Cluster, By::Partition], &[Measure::Jobs]) {
        partitions.entry(values(&row, 2)).or_default().insert(row.value_in(2).label(scope));
    }
    let listed =
        |row: &Row| partitions.get(&values(row, 2)).map(|own| Vec::from_iter(own.iter().map(String::as_str)).join(","));
    table.column("partitions", "Partitions", Unit::Text, listed).first_rows(FIRST_ROWS).done()
}
