//! How each figure of a job was computed, in arithmetic that a reader can repeat.

use crate::Scope;
use crate::contract::{Table, Unit};
use crate::format::{amount, decimal, duration, percent, plural};
use crate::model::{Evidence, Flags, Job, JobRef, Scheduler};
use crate::query::findings::Mix;
use crate::query::{By, Measure, Need};
use crate::views::charts::about;
use crate::views::evidence_name;

fn no_evidence(scheduler: Scheduler) -> &'static str {
    scheduler.pick(
        "Unmeasured: no telemetry, Jobstats summary or usable peak.",
        "Unmeasured: no telemetry, and no means from the DCGM hook.",
        "Unmeasured: no telemetry.",
    )
}

pub fn table(scope: &Scope, place: JobRef, job: &Job) -> Table {
    let file = scope.workspace.source(scope.jobs().page(place).source).map_or("", |source| &source.report.name);
    let line = Some(scope.jobs().line(place)).filter(|&line| line > 0).map(|line| format!(", line {line}"));
    let mut rows = formulas(scope, place, job);
    rows.extend(wasted(scope, place));
    Table::of("job_figures", "How it was computed", &rows)
        .column("figure", "Figure", Unit::Text, |row| row.figure)
        .column("value", "Value", Unit::Text, |row| row.value.clone())
        .column("how", "How", Unit::Prose, |row| &*row.how)
        .note(if job.flags.has(Flags::CAPPED) {
            scope.workspace.scheduler_of(place).slurm_or(
                "It was RUNNING far past its limit, and Elapsed is capped at the limit.",
                "Its end is not on record, so it may have run for longer.",
            )
        } else {
            ""
        })
        .note(format!("From {file}{}.", line.unwrap_or_default()))
        .done()
}

/// To the second. Elsewhere a duration keeps its two largest units, which would not multiply out.
fn exact(seconds: f64) -> String {
    if seconds < 60.0 || !seconds.is_finite() {
        return duration(seconds);
    }
    let whole = seconds.round() as u64;
    let parts = [(whole / 86_400, "d"), (whole / 3600 % 24, "h"), (whole / 60 % 60, "min"), (whole % 60, "s")];
    let parts: Vec<_> = parts.iter().filter(|part| part.0 > 0).map(|(count, unit)| format!("{count} {unit}")).collect();
    parts.join(" ")
}

/// With the hours beside it, unless it is whole hours already.
fn in_hours(seconds: f64) -> String {
    let hours = seconds / 3600.0;
    match exact(seconds) {
        text if text == format!("{hours} h") || seconds < 60.0 => text,
        text => format!("{text} ({} h)", decimal(hours, 4).trim_end_matches('0').trim_end_matches('.')),
    }
}

fn mib(mib: f64) -> String {
    format!("{} MiB", amount(mib))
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
        .map(|row| format!("{} {}", evidence_name(scope, row.value_in(1)), amount(row.or_zero(AllocatedGpuHours))))
        .collect();
    let (job, hours) = (scope.jobs().get(place), amount(total.or_zero(AllocatedGpuHours)));
    let held = match job.elapsed.real().zip(job.gpu_count()).filter(|_| total.has(RecordedGpuHours)) {
        Some((elapsed, gpus)) if amount(total.or_zero(RecordedGpuHours)) == hours => {
            format!("{} × {}.", in_hours(elapsed), plural(gpus, "GPU"))
        }
        Some((elapsed, gpus)) => {
            format!("{} × {}, each by its share of the card.", in_hours(elapsed), plural(gpus, "MIG slice"))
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
        no_evidence(scope.workspace.scheduler_of(place))
    };
    vec![Formula::new("GPU-hours", Some((hours, held)), ""), Formula::new("Wasted GPU-hours", waste, why_not)]
}

fn formulas(scope: &Scope, place: JobRef, job: &Job) -> Vec<Formula> {
    let real = |value: Option<f64>| value.unwrap_or(f64::NAN);
    let (elapsed, cpus, gpus) = (exact(real(job.elapsed.real())), real(job.cpus.real()), real(job.gpus.real()));
    let unless = |flag: Flags| if job.flags.has(flag) { "" } else { " Impossible, so left out of averages." };
    let scheduler = scope.workspace.scheduler_of(place);
    let cpu_source = if job.flags.has(Flags::CPU_FROM_JOBSTATS) {
        "Jobstats CPU time"
    } else {
        scheduler.slurm_or("TotalCPU", "CPU time")
    };
    let largest = scope.jobs().steps(place).iter().find(|step| step.peak_memory.get() == job.peak_memory.get());
    let memory_source = match largest {
        _ if job.flags.has(Flags::MEMORY_FROM_JOBSTATS) => "Jobstats peak".to_owned(),
        Some(step) if step.marks.memory_is_total() => format!("TRESUsageInTot of step {}", scope.text(step.id)),
        Some(step) => format!("MaxRSS × NTasks of step {}", scope.text(step.id)),
        None => "Peak".to_owned(),
    };
    let lacking = |why: String| {
        if job.state.is_finished() && job.has_started() {
            why
        } else {
            "Only for jobs that ran and finished.".to_owned()
        }
    };
    let file = scope.workspace.source(scope.jobs().page(place).source).map(|source| &source.report);
    let unmeasured = |need: Need| match file {
        Some(file) if file.rows_merged > 0 && job.step_count == 0 => "Unmeasured: the job has no step.".to_owned(),
        Some(file) => format!("Unmeasured: needs {}.", need.missing_in(file, scheduler)),
        None => "Unmeasured.".to_owned(),
    };
    let mut rows = vec![
        Formula::new(
            "CPU-hours",
            job.cpu_hours().map(|hours| {
                (amount(hours), format!("{} × {}.", in_hours(real(job.elapsed.real())), plural(cpus, "CPU")))
            }),
            scheduler.slurm_or("Needs Elapsed and AllocCPUS.", "Needs a run time and a count of CPUs."),
        ),
        Formula::new(
            "CPU efficiency",
            job.cpu_efficiency().map(|ratio| {
                (
                    percent(ratio),
                    format!(
                        "{cpu_source} {} ÷ ({elapsed} × {}).{}",
                        exact(real(job.cpu_seconds_used.real())),
                        plural(cpus, "CPU"),
                        unless(Flags::CPU_MEASURED)
                    ),
                )
            }),
            &lacking(unmeasured(Need::CpuUse)),
        ),
        Formula::new(
            "Memory efficiency",
            job.memory_efficiency().map(|ratio| {
                (
                    percent(ratio),
                    format!(
                        "{memory_source}, {} ÷ {} allocated.{}",
                        mib(real(job.peak_memory.real())),
                        mib(real(job.memory.real())),
                        unless(Flags::MEMORY_MEASURED)
                    ),
                )
            }),
            &lacking(unmeasured(Need::MemoryUse)),
        ),
        Formula::new(
            "Time-limit use",
            job.time_efficiency().map(|ratio| {
                (
                    percent(ratio),
                    format!(
                        "{elapsed} ÷ a limit of {}.{}",
                        exact(real(job.time_limit.real())),
                        unless(Flags::TIME_MEASURED)
                    ),
                )
            }),
            &lacking(scheduler.slurm_or("Needs a numeric Timelimit.", "Needs a time limit.").to_owned()),
        ),
    ];
    if gpus > 0.0 {
        let source = job.evidence.label(scheduler);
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
                no_evidence(scheduler),
            ),
        });
    }
    rows
}
