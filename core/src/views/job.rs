//! One job, with its steps and how each figure was computed; and one array.

use super::Builder;
use super::charts::figure;
use crate::Scope;
use crate::contract::{Block, Button, Cell, Table, Unit, View};
use crate::format::{self, amount, duration, memory, percent, plural};
use crate::model::{Evidence, Flags, IdKind, Job, JobRef};
use crate::query::findings::mix;
use crate::query::job_columns::JobColumn;
use crate::query::job_table;
use crate::query::stats::quantile;
use crate::query::waste::{self, Sampled};

const GONE: &str = "This job is no longer loaded.";

pub fn panel(page: &mut Builder, place: JobRef) {
    let scope = page.scope;
    let Some(job) = scope.jobs().try_get(place) else { return page.text(GONE) };
    page.section("job", format!("Job {} {}", job.id().text(scope.names()), scope.text(job.name)).trim());
    let facts = [
        "user",
        "account",
        "partition",
        "cluster",
        "state",
        "exit_code",
        "submit",
        "start",
        "end",
        "wait_seconds",
        "elapsed_seconds",
        "time_limit_seconds",
        "cpus",
        "gpus",
        "gpu_model",
        "memory_mib",
        "node_list",
    ];
    let facts = facts
        .into_iter()
        .filter_map(JobColumn::named)
        .map(|column| (column, column.cell(scope, place)))
        .filter(|fact| fact.1 != Cell::Missing);
    page.add(Block::Figures(facts.map(|(column, cell)| figure(column.title, cell.show(column.unit), "")).collect()));
    if job.submit_line.is_some() {
        page.add(Block::Code(scope.text(job.submit_line).to_owned()));
    }
    let file = scope.workspace.source(scope.jobs().page(place).source).map_or("", |source| &source.report.name);
    let line = Some(scope.jobs().line(place)).filter(|&line| line > 0).map(|line| format!(", line {line}"));
    let sampled = waste::sampled(scope, place);
    let mut rows = formulas(scope, place, &job);
    rows.extend(sampled.as_ref().map(|sampled| wasted(scope, place, sampled)));
    let table = Table::of("job_figures", "How it was computed", &rows)
        .column("figure", "Figure", Unit::Text, |row| row.0)
        .column("value", "Value", Unit::Text, |row| row.1.as_ref().map(|known| &*known.0))
        .column("how", "How", Unit::Prose, |row| row.1.as_ref().map_or(row.2, |known| &known.1))
        .note(if job.flags.has(Flags::CAPPED) {
            "It was RUNNING far past its limit, and Elapsed is capped at the limit."
        } else {
            ""
        })
        .note(format!("From {file}{}.", line.unwrap_or_default()))
        .done();
    page.table(table);
    let steps = Table::of("job_steps", "Steps", scope.jobs().steps(place))
        .column("step", "Step", Unit::Text, |step| scope.text(step.id))
        .column("name", "Name", Unit::Text, |step| scope.text(step.name))
        .column("state", "State", Unit::Text, |step| step.state.name())
        .column("elapsed_seconds", "Elapsed", Unit::Seconds, |step| step.elapsed.real())
        .column("tasks", "Tasks", Unit::Count, |step| step.tasks.real())
        .column("cpu_seconds", "CPU time", Unit::Seconds, |step| step.cpu_seconds_used.real())
        .column("peak_memory_mib", "Peak memory", Unit::Mib, |step| step.peak_memory.real())
        .column("gpu_peak", "GPU peak, all GPUs added", Unit::Ratio, |step| {
            step.gpu_peak.real().map(|peak| peak / 100.0)
        })
        .done();
    page.table(steps);
    let readings = Table::of("job_gpus", "GPUs, by Jobstats", scope.jobs().readings(place))
        .column("node", "Node", Unit::Text, |gpu| scope.text(gpu.node))
        .column("gpu", "GPU", Unit::Ordinal, |gpu| f64::from(gpu.index))
        .column("utilization", "Time with a kernel", Unit::Ratio, |gpu| gpu.utilization.real().map(|percent| percent / 100.0))
        .column("peak_memory_mib", "Peak memory", Unit::Mib, |gpu| gpu.peak_memory.real())
        .column("total_memory_mib", "Of", Unit::Mib, |gpu| gpu.total_memory.real())
        .note(if sampled.is_some_and(|sampled| sampled.has_sm) {
            "Jobstats counts the time in which a kernel was resident. Telemetry's figure is SM activity, the work that the kernel did. A hung job is high by the first and low by the second."
        } else {
            ""
        })
        .done();
    page.table(readings);
    page.chart(|| super::gpu::job_timeline(scope, place));
}

/// A figure's name; its value and formula if it is known; and why it may not be.
type Formula = (&'static str, Option<(String, String)>, &'static str);

fn wasted(scope: &Scope, place: JobRef, sampled: &Sampled) -> Formula {
    let hours: f64 = sampled.wasted.iter().sum();
    let runs =
        format!("{} minutes or more without work, by telemetry", amount(scope.settings().thresholds.min_run_minutes));
    let mut how = if hours > 0.0 {
        format!("{}, in runs of {runs}.", mix(&sampled.wasted))
    } else {
        format!("No run of {runs}.")
    };
    if waste::is_judged_by_record(scope, place) {
        how += " Telemetry saw only part of this job, so rankings use its GPU-hours at 0%.";
    }
    ("Wasted GPU-hours", Some((amount(hours), how)), "")
}

fn formulas(scope: &Scope, place: JobRef, job: &Job) -> Vec<Formula> {
    let real = |value: Option<f64>| value.unwrap_or(f64::NAN);
    let (elapsed, cpus, gpus) = (duration(real(job.elapsed.real())), real(job.cpus.real()), real(job.gpus.real()));
    let unless = |flag: Flags| if job.flags.has(flag) { "" } else { " Impossible, so left out of averages." };
    let cpu_source = if job.flags.has(Flags::CPU_FROM_JOBSTATS) { "Jobstats CPU time" } else { "TotalCPU" };
    let largest = scope.jobs().steps(place).iter().find(|step| step.peak_memory.get() == job.peak_memory.get());
    let memory_source = match largest {
        _ if job.flags.has(Flags::MEMORY_FROM_JOBSTATS) => "Jobstats peak".to_owned(),
        Some(step) if step.memory_is_total => format!("TRESUsageInTot of step {}", scope.text(step.id)),
        Some(step) => format!("MaxRSS × NTasks of step {}", scope.text(step.id)),
        None => "Peak".to_owned(),
    };
    let lacking = |columns: &'static str| {
        if job.state.is_finished() && job.has_started() { columns } else { "Only for jobs that ran and finished." }
    };
    let mut rows = vec![
        (
            "CPU-hours",
            job.cpu_hours().map(|hours| (amount(hours), format!("{elapsed} × {}.", plural(cpus, "CPU")))),
            "Needs Elapsed and AllocCPUS.",
        ),
        (
            "CPU efficiency",
            job.cpu_efficiency().map(|ratio| {
                (
                    percent(ratio),
                    format!(
                        "{cpu_source} {} ÷ ({elapsed} × {}).{}",
                        duration(real(job.cpu_seconds_used.real())),
                        plural(cpus, "CPU"),
                        unless(Flags::CPU_MEASURED)
                    ),
                )
            }),
            lacking("Unmeasured: needs TotalCPU, exported without -X."),
        ),
        (
            "Memory efficiency",
            job.memory_efficiency().map(|ratio| {
                (
                    percent(ratio),
                    format!(
                        "{memory_source}, {} ÷ {} allocated.{}",
                        memory(real(job.peak_memory.real())),
                        memory(real(job.memory.real())),
                        unless(Flags::MEMORY_MEASURED)
                    ),
                )
            }),
            lacking("Unmeasured: needs MaxRSS and ReqMem, exported without -X."),
        ),
        (
            "Time-limit use",
            job.time_efficiency().map(|ratio| {
                (
                    percent(ratio),
                    format!(
                        "{elapsed} ÷ a limit of {}.{}",
                        duration(real(job.time_limit.real())),
                        unless(Flags::TIME_MEASURED)
                    ),
                )
            }),
            lacking("Needs a numeric Timelimit."),
        ),
    ];
    if gpus > 0.0 {
        const NO_EVIDENCE: &str = "Unmeasured: no telemetry, Jobstats summary or usable peak.";
        let source = job.evidence.label();
        let zero = job.zero_gpu_hours().filter(|_| job.measured_gpus > 0);
        rows.push((
            "GPU-hours",
            job.gpu_hours().map(|hours| (amount(hours), format!("{elapsed} × {}.", plural(gpus, "GPU")))),
            "Needs Elapsed.",
        ));
        rows.push(match job.gpu_peak.real().filter(|_| job.evidence == Evidence::Peak) {
            Some(peak) => (
                "GPU peak",
                Some((
                    percent(peak / 100.0 / gpus),
                    format!("gres/gpuutil {peak} ÷ {}. The highest sample, not a mean.", plural(gpus, "GPU")),
                )),
                "",
            ),
            None => (
                "GPU use",
                job.gpu_utilization().map(|mean| {
                    (
                        percent(mean),
                        format!("The mean of {} of {}, by {source}.", job.measured_gpus, plural(gpus, "GPU")),
                    )
                }),
                NO_EVIDENCE,
            ),
        });
        rows.push((
            "GPU-hours at 0%",
            zero.map(|hours| {
                (
                    amount(hours),
                    format!(
                        "{} at 0% for the whole run × {elapsed}, by {source}.",
                        plural(job.zero_gpus.into(), "GPU")
                    ),
                )
            }),
            "Unmeasured.",
        ));
    }
    rows
}

pub fn array_panel(page: &mut Builder, place: JobRef) {
    let scope = page.scope;
    let Some(first) = scope.jobs().try_get(place) else { return page.text(GONE) };
    let is_task = |job: Job| {
        matches!(job.id_kind, IdKind::Task | IdKind::Range)
            && (job.id_number, job.cluster) == (first.id_number, first.cluster)
    };
    let tasks: Vec<JobRef> = scope.selected.iter().copied().filter(|&task| is_task(scope.jobs().get(task))).collect();
    page.section("array", format!("Array {} {}", first.id_number, scope.text(first.name)).trim());
    let mut states = std::collections::BTreeMap::new();
    tasks
        .iter()
        .map(|&task| scope.jobs().get(task))
        .for_each(|job| *states.entry(job.state).or_insert(0) += job.id().tasks(scope.names()).0);
    page.add(Block::Figures(
        states
            .into_iter()
            .map(|(state, count)| {
                figure(
                    super::or_unnamed(state.name()),
                    format::count(count as f64),
                    if count == 1 { "task" } else { "tasks" },
                )
            })
            .collect(),
    ));
    let spread = |column: &'static JobColumn| {
        let mut values: Vec<f64> = tasks
            .iter()
            .filter(|&&task| scope.jobs().get(task).has_started())
            .filter_map(|&task| column.cell(scope, task).number())
            .collect();
        (!values.is_empty()).then(|| {
            (column.title, [0.0, 0.5, 0.9, 1.0].map(|share| Cell::from(quantile(&mut values, share)).show(column.unit)))
        })
    };
    let keys = [
        "wait_seconds",
        "elapsed_seconds",
        "peak_memory_mib",
        "cpu_efficiency",
        "memory_efficiency",
        "gpu_utilization",
    ];
    let rows: Vec<_> = keys.into_iter().filter_map(JobColumn::named).filter_map(spread).collect();
    let mut table = Table::of("array_spread", "Across the tasks", &rows);
    table.column("figure", "Figure", Unit::Text, |row| row.0);
    for (index, title) in ["Least", "Median", "90th percentile", "Most"].into_iter().enumerate() {
        table.column(title, title, Unit::Text, |row| &*row.1[index]);
    }
    page.table(table.done());
    let columns = ["job_id", "state", "elapsed_seconds", "cpu_efficiency", "memory_efficiency", "gpu_utilization"];
    page.table(job_table(scope, "array_tasks", "First tasks", &tasks[..tasks.len().min(10)], &columns).done());
    page.buttons([Button::new(
        "List all tasks",
        super::show(View::Jobs, None, &[("jobs.search", &format!("{}_", first.id_number)), ("jobs.collapse", "false")]),
    )]);
}
