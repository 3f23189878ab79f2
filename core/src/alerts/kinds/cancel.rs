//! `cancel-zero-gpu-jobs`: running jobs whose GPUs telemetry shows at rest when the export was taken.

use super::Finder;
use super::by_job::{ByJob, Seen, finder};
use crate::alerts::run::has_gpus;
use crate::alerts::running;
use crate::contract::Unit;
use crate::engine::waits::idle::{Rest, rests};
use crate::model::{Flags, Job, State};
use crate::query::JobColumn::{Elapsed, Gpus};
use crate::query::Need;

pub const FINDER: Finder = finder!(AT_REST, [Need::GpuHours, Need::States]);

/// A parameter in minutes, and whether it counts from the job's start.
type Clock = (&'static str, bool);

const CANCEL: [Clock; 2] = [("cancel_minutes", true), ("sliding_cancel_minutes", false)];
const WARN: [Clock; 2] = [("first_warning_minutes", true), ("sliding_warning_minutes", false)];

fn of_gpus(seen: &Seen) -> Vec<Rest> {
    // A mean that Jobstats would print as the threshold is within it.
    rests(seen.run.scope.workspace, seen.place, (seen.run.rule.number("util_thres") + 0.05) / 100.0)
}

/// The rests of its idle GPUs, by the first of some clocks under which it uses too few.
fn idle(seen: &Seen, clocks: &[Clock]) -> Option<Vec<Rest>> {
    let (all, gpus, least) = (of_gpus(seen), seen.job.gpus.real()?, seen.limit("gpu_frac_threshold")?);
    let ends_sooner =
        seen.job.time_limit.real().zip(seen.limit("cancel_minutes")).is_some_and(|(own, cancel)| own < cancel * 60.0);
    let is_spared = ends_sooner && !seen.run.rule.is_on("unlimited");
    clocks.iter().filter(|(_, is_from_start)| !(*is_from_start && is_spared)).find_map(|&(key, is_from_start)| {
        let seconds = (seen.limit(key)? * 60.0).max(1.0);
        let is_idle = |own: &&Rest| own.seconds >= seconds && (own.is_all_seen || !is_from_start);
        let idle: Vec<Rest> = all.iter().filter(is_idle).copied().collect();
        (!idle.is_empty() && (gpus - idle.len() as f64) / gpus < least).then_some(idle)
    })
}

fn idle_by_any(seen: &Seen) -> Option<Vec<Rest>> {
    idle(seen, &[CANCEL, WARN].concat())
}

fn is_to_cancel(seen: &Seen) -> bool {
    idle(seen, &CANCEL).is_some()
}

fn is_spared_session(seen @ Seen { run, job, .. }: &Seen) -> bool {
    let is_within =
        |own: Option<f64>, key: &str, unit: f64| own.zip(seen.limit(key)).is_some_and(|(own, most)| own <= most * unit);
    ["interactive", "sys/dashboard"].iter().any(|start| run.scope.text(job.name).starts_with(start))
        && is_within(job.gpus.real(), "max_interactive_gpus", 1.0)
        && is_within(job.time_limit.real(), "max_interactive_hours", 3600.0)
}

const AT_REST: ByJob = ByJob {
    requires: &[&["cancel_minutes", "sliding_cancel_minutes"]],
    // A record that was capped at its limit is a stale one, whose job is long gone.
    concerns: |seen @ Seen { job, .. }| {
        job.state == State::Running && !job.flags.has(Flags::CAPPED) && has_gpus(job) && !is_spared_session(seen)
    },
    verdict: |seen| (!of_gpus(seen).is_empty()).then(|| idle_by_any(seen).is_some()),
    evidence: "Telemetry up to the end of the export",
    hours: ("gpu_hours", "GPU-hours so far", Job::gpu_hours),
    is_enough: |_, _| true,
    columns: &[Gpus, Elapsed],
    figures: &[
        ("idle_gpus", "GPUs idle", Unit::Count, |seen| idle_by_any(seen).map(|own| own.len() as f64).into()),
        ("idle_seconds", "Idle for", Unit::Seconds, |seen| {
            idle_by_any(seen).and_then(|own| own.iter().map(|rest| rest.seconds).reduce(f64::min)).into()
        }),
        ("stage", "Stage", Unit::Text, |seen| if is_to_cancel(seen) { "past the limit" } else { "warning" }.into()),
    ],
    finish: |run, case, _| {
        let past: Vec<_> = case.jobs.iter().copied().filter(|&place| is_to_cancel(&Seen::of(run, place))).collect();
        case.has_no_copies = past.is_empty() && !run.rule.is_on("warnings_to_admin");
        case.to_cancel = if run.rule.is_on("do_not_cancel") { Vec::new() } else { past };
        let lines = running::scancel(&run.scope, &case.jobs);
        case.tags.push(("SCANCEL", lines.lines().map(|line| format!("    $ {line}\n")).collect()));
    },
    advice: |_, _| None,
};
