//! One job, with its steps and how each figure was computed.

use super::Builder;
use super::charts::{about, figure};
use crate::Scope;
use crate::contract::{Block, Cell, Table, Unit};
use crate::format::{amount, duration, memory, percent, plural};
use crate::model::{Evidence, Flags, Job, JobRef};
use crate::query::curves::JobCurves;
use crate::query::findings::Mix;
use crate::query::{By, JobColumn, Measure};

const NO_EVIDENCE: &str = "Unmeasured: no telemetry, Jobstats summary or usable peak.";
const MOST_CURVES: usize = 8;
pub const GONE: &str = "This job is no longer loaded.";

pub fn panel(page: &mut Builder, place: JobRef) {
    let scope = page.scope;
    let Some(job) = scope.jobs().try_get(place) else { return page.text(GONE) };
    page.section("job", format!("Job {} {}", job.id().text(scope.names()), scope.text(job.name)).trim());
    let facts = {
        use JobColumn::*;
        [
            User, Account, Partition, Cluster, State, ExitCode, Submit, Start, End, Wait, Elapsed, TimeLimit, Cpus,
            Gpus, GpuModel, Memory, NodeList,
        ]
    };
    let facts =
        facts.into_iter().map(|column| (column, column.cell(scope, place))).filter(|(_, cell)| *cell != Cell::Missing);
    page.add(Block::Figures(
        facts.map(|(column, cell)| figure(column.title(), cell.show(column.unit()), "")).collect(),
    ));
    if job.submit_line.is_some() {
        page.add(Block::Code(scope.text(job.submit_line).to_owned()));
    }
    let file = scope.workspace.source(scope.jobs().page(place).source).map_or("", |source| &source.report.name);
    let line = Some(scope.jobs().line(place)).filter(|&line| line > 0).map(|line| format!(", line {line}"));
    let curves = JobCurves::of(scope, place, MOST_CURVES);
    let mut rows = formulas(scope, place, &job);
    rows.extend(wasted(scope, place));
    let table = Table::of("job_figures", "How it was computed", &rows)
        .column("figure", "Figure", Unit::Text, |row| row.figure)
        .column("value", "Value", Unit::Text, |row| row.value.clone())
        .column("how", "How", Unit::Prose, |row| &*row.how)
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
        .note(if curves.as_ref().is_some_and(|curves| curves.has_sm) {
            "Jobstats counts the time in which a kernel was resident. Telemetry's figure is SM activity, the work that the kernel did. A hung job is high by the first and low by the second."
        } else {
            ""
        })
        .done();
    page.table(readings);
    page.chart(|| super::gpu::job_timeline(scope, curves?));
}

/// One figure of a job.
struct Formula {
    figure: &'static str,
    value: Option<String>,
    /// How it was worked out, or why it is unknown.
    how: String,
}

impl Formula {
    /// `known` is the value and how it was worked out.
    fn new(figure: &'static str, known: Option<(String, String)>, why_not: &str) -> Formula {
        let (value, how) = known.unzip();
        Formula { figure, value, how: how.unwrap_or(why_not.to_owned()) }
    }
}

/// Of the whole job, whatever the filter.
fn wasted(scope: &Scope, place: JobRef) -> Vec<Formula> {
    use Measure::*;
    let (whole, places) = (Scope::everything(scope.workspace), [place]);
    let own = whole.by(By::Job).among(&places);
    let measures =
        [AllocatedGpuHours, RecordedGpuHours, WasteGpuHours, WasteCost, GhostGpuHours, ParkedGpuHours, IdleGpuHours];
    let (rows, by_evidence) = (own.clone().rows(&measures), own.and(By::Evidence).rows(&[AllocatedGpuHours]));
    let Some(total) = rows.first().filter(|row| row.has(AllocatedGpuHours)) else { return Vec::new() };
    let evidence = by_evidence.iter().filter(|row| row.value() == total.value());
    let evidence: Vec<_> = evidence
        .map(|row| format!("{} {}", super::evidence_name(row.value_in(1)), amount(row.or_zero(AllocatedGpuHours))))
        .collect();
    let (job, hours) = (scope.jobs().get(place), amount(total.or_zero(AllocatedGpuHours)));
    let held = match job.elapsed.real().zip(job.gpus.real()).filter(|_| total.has(RecordedGpuHours)) {
        Some((elapsed, gpus)) if amount(total.or_zero(RecordedGpuHours)) == hours => {
            format!("{} × {}.", duration(elapsed), plural(gpus, "GPU"))
        }
        Some((elapsed, gpus)) => {
            format!("{} × {}, each by its share of the card.", duration(elapsed), plural(gpus, "MIG slice"))
        }
        None => "The time of the samples that name it.".to_owned(),
    };
    let mix = Mix([GhostGpuHours, ParkedGpuHours, IdleGpuHours].map(|measure| total.or_zero(measure)));
    let found = if total.has(WasteGpuHours) {
        mix.text() + &about(scope, total.get(WasteCost))
    } else {
        "None found".to_owned()
    };
    let waste = total
        .get(WasteGpuHours)
        .map(|hours| (amount(hours), format!("{found}. GPU-hours by evidence: {}.", evidence.join(", "))));
    let why_not = if rows.len() > 1 {
        "Its node was shared, and the samples do not say which GPUs were its own."
    } else {
        NO_EVIDENCE
    };
    vec![Formula::new("GPU-hours", Some((hours, held)), ""), Formula::new("Wasted GPU-hours", waste, why_not)]
}

fn formulas(scope: &Scope, place: JobRef, job: &Job) -> Vec<Formula> {
    let real = |value: Option<f64>| value.unwrap_or(f64::NAN);
    let (elapsed, cpus, gpus) = (duration(real(job.elapsed.real())), real(job.cpus.real()), real(job.gpus.real()));
    let unless = |flag: Flags| if job.flags.has(flag) { "" } else { " Impossible, so left out of averages." };
    let cpu_source = if job.flags.has(Flags::CPU_FROM_JOBSTATS) { "Jobstats CPU time" } else { "TotalCPU" };
    let largest = scope.jobs().steps(place).iter().find(|step| step.peak_memory.get() == job.peak_memory.get());
    let memory_source = match largest {
        _ if job.flags.has(Flags::MEMORY_FROM_JOBSTATS) => "Jobstats peak".to_owned(),
        Some(step) if step.marks.memory_is_total() => format!("TRESUsageInTot of step {}", scope.text(step.id)),
        Some(step) => format!("MaxRSS × NTasks of step {}", scope.text(step.id)),
        None => "Peak".to_owned(),
    };
    let lacking = |columns: &'static str| {
        if job.state.is_finished() && job.has_started() { columns } else { "Only for jobs that ran and finished." }
    };
    let mut rows = vec![
        Formula::new(
            "CPU-hours",
            job.cpu_hours().map(|hours| (amount(hours), format!("{elapsed} × {}.", plural(cpus, "CPU")))),
            "Needs Elapsed and AllocCPUS.",
        ),
        Formula::new(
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
        Formula::new(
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
        Formula::new(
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
        let source = job.evidence.label();
        rows.push(match job.gpu_peak.real().filter(|_| job.evidence == Evidence::Peak) {
            Some(peak) => Formula::new(
                "GPU peak",
                Some((
                    percent(peak / 100.0 / gpus),
                    format!("gres/gpuutil {peak} ÷ {}. The highest sample, not a mean.", plural(gpus, "GPU")),
                )),
                "",
            ),
            None => Formula::new(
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
    }
    rows
}
