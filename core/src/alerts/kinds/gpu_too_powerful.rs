//! `gpu-model-too-powerful`: jobs that a smaller card or a MIG slice would have served.

use super::Finder;
use crate::alerts::advice;
use crate::alerts::outcome::{Case, Details, Found, ID_COLUMN, summed};
use crate::alerts::run::{Run, coverage, has_gpus};
use crate::contract::{Table, Unit};
use crate::format::{MISSING, amount};
use crate::model::{Job, State, hardware};
use crate::query::JobColumn;
use crate::query::Need;
use crate::query::rank_by;

pub const FINDER: Finder = Finder { needs: &[Need::GpuHours, Need::GpuMemory], find, details };

/// A parameter, its placeholder, and the job's figure that it caps.
type Cap = (&'static str, &'static str, fn(&Job) -> Option<f64>);

const CAPS: [Cap; 6] = [
    ("gpu_util_threshold", "GPU-UTIL", |job| Some(job.gpu_utilization()? * 100.0)),
    ("gpu_mem_usage_max", "GPU-MEM", |job| Some(job.gpu_peak_memory.real()? / 1024.0)),
    ("num_gpus", "NUM-GPUS", |job| job.gpus.real()),
    ("num_cores_per_gpu", "CORES-PER-GPU", |job| Some(job.cpus.real()? / job.gpus.real()?)),
    ("cpu_mem_usage_per_gpu", "CPU-MEM", |job| Some(job.peak_memory.real()? / 1024.0 / job.gpus.real()?)),
    ("cpu_util_threshold", "CPU-UTIL", |job| Some(job.cpu_efficiency()? * 100.0)),
];

fn find(run: &Run) -> Found {
    let limits = CAPS.map(|cap| run.rule.limit(cap.0));
    let is_measured = |job: &Job| job.gpu_utilization().is_some() && job.gpus.get() == Some(job.measured_gpus.into());
    // The margin is for readings kept in single precision.
    let is_light = |job: &Job| {
        CAPS.iter()
            .zip(limits)
            .all(|(cap, limit)| limit.is_none_or(|limit| cap.2(job).is_some_and(|value| value <= limit + 1e-4)))
    };
    let is_whole_card = |job: &Job| hardware::mig_slices(run.scope.text(job.gpu_model)).is_none();
    let jobs = run.jobs(|job| {
        is_measured(job)
            && job.gpu_utilization_sum > 0.0
            && job.cpu_efficiency().is_none_or(|share| share >= 0.0005)
            && job.state != State::OutOfMemory
            && is_light(job)
            && is_whole_card(job)
    });
    let mut users: Vec<_> =
        run.by_user(&jobs).into_iter().map(|case| (run.sum(&case.jobs, Job::gpu_hours), case)).collect();
    rank_by(&mut users, |user| user.0);
    for (hours, case) in &mut users {
        case.is_over = *hours > run.rule.number("gpu_hours_threshold");
        case.is_reported = case.is_over;
        case.unused_gpu_hours =
            Some(run.sum(&case.jobs, |job| Some(job.gpu_hours()? * (1.0 - job.gpu_utilization()?))));
        case.tags =
            CAPS.iter().zip(limits).map(|(cap, limit)| (cap.1, limit.map_or(MISSING.to_owned(), amount))).collect();
        case.tags.extend([("TARGET", amount(run.rule.number("gpu_util_target"))), ("GPU-HOURS", amount(*hours))]);
    }
    let measured = run.jobs(is_measured).len();
    let table = Table::of("", "", &users)
        .column("user", "User", Unit::Text, |user| user.1.who.as_str())
        .column("gpu_hours", "GPU-hours", Unit::Amount, |user| user.0)
        .column("jobs", "Jobs", Unit::Count, |user| run.job_count(&user.1))
        .column(ID_COLUMN, "Job IDs", Unit::Text, |user| run.first_ids(&user.1.jobs))
        .note(coverage(measured, run.jobs(has_gpus).len(), "The utilization of every GPU"))
        .done();
    Found {
        table,
        cases: users.into_iter().map(|user| user.1).collect(),
        has_evidence: measured > 0,
        loss: Some(Job::gpu_hours),
        sums: vec![summed("gpu_hours", Job::gpu_hours)],
        ..Found::default()
    }
}

fn details(run: &Run, case: &Case) -> Details {
    let jobs = run.worst_first(case, Job::gpu_hours);
    let table = run.job_table(
        &jobs,
        &[JobColumn::Id, JobColumn::Gpus, JobColumn::GpuHours, JobColumn::GpuUtilization, JobColumn::GpuPeakMemory],
    );
    Details { table, advice: advice::smaller_gpu(run, &jobs), jobs }
}
