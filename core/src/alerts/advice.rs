//! A corrected `#SBATCH` line, where the data supports one.

use super::run::Run;
use crate::analysis::sizing::HEADROOM;
use crate::format::{duration, memory, plural, slurm_duration};
use crate::model::{Flags, Job, JobRef, State};

/// A notice shows only the worst jobs, and advice should be about one of those.
const JOBS_TRIED: usize = 10;
const TIME_STEP_SECONDS: f64 = 900.0;

struct Fit {
    id: String,
    /// The most that any such job used.
    used: f64,
    request: f64,
}

/// The worst job for which a smaller request would have served it and its like: the user's jobs with the same name
/// and request. `used` is infinite for a job that ran out, which rules out asking for less.
fn fit(
    run: &Run,
    jobs: &[JobRef],
    given: fn(&Job) -> Option<f64>,
    used: fn(&Job) -> Option<f64>,
    round_up: fn(f64) -> f64,
) -> Option<Fit> {
    let user = run.job(*jobs.first()?).user;
    let own: Vec<Job> = run.pool.iter().map(|&place| run.job(place)).filter(|job| job.user == user).collect();
    jobs.iter().take(JOBS_TRIED).find_map(|&place| {
        let job = run.job(place);
        let alike = own.iter().filter(|other| other.name == job.name && given(other) == given(&job));
        let most = alike.filter_map(used).fold(used(&job)?, f64::max);
        let request = round_up(most);
        (most > 0.0 && request < given(&job)?).then(|| Fit { id: run.id(place), used: most, request })
    })
}

/// These options are per node, and a total says nothing about the busiest node.
fn on_one_node(job: &Job, amount: Option<f64>) -> Option<f64> {
    amount.filter(|_| job.nodes.get() == Some(1))
}

fn with_headroom() -> String {
    format!("This leaves at least {:.0}% to spare", (HEADROOM - 1.0) * 100.0)
}

pub fn time(run: &Run, jobs: &[JobRef]) -> Option<String> {
    let used = |job: &Job| if job.state == State::Timeout { Some(f64::INFINITY) } else { job.elapsed.real() };
    let round_up = |seconds: f64| (seconds * HEADROOM / TIME_STEP_SECONDS).ceil() * TIME_STEP_SECONDS;
    let Fit { id, used, request } = fit(run, jobs, |job| job.time_limit.real(), used, round_up)?;
    let line = format!("#SBATCH --time={}", slurm_duration(request as u64));
    Some(format!("Jobs like {id} ran for {} at most.\n{}:\n\n    {line}", duration(used), with_headroom()))
}

pub fn cpu_memory(run: &Run, jobs: &[JobRef]) -> Option<String> {
    let used = |job: &Job| if job.state == State::OutOfMemory { Some(f64::INFINITY) } else { job.peak_memory.real() };
    let round_up = |mib: f64| (mib * HEADROOM / 1024.0).ceil() * 1024.0;
    let Fit { id, used, request } = fit(run, jobs, |job| on_one_node(job, job.memory.real()), used, round_up)?;
    let line = format!("#SBATCH --mem={:.0}G", request / 1024.0);
    Some(format!("Jobs like {id} used {} at most.\n{}:\n\n    {line}", memory(used), with_headroom()))
}

pub fn cores(run: &Run, jobs: &[JobRef]) -> Option<String> {
    let used =
        |job: &Job| Some(job.cpu_efficiency()? * job.cpus.real()?).filter(|_| job.flags.has(Flags::CPU_MEASURED));
    let Fit { id, used, request } =
        fit(run, jobs, |job| on_one_node(job, job.cpus.real()), used, |cores| (cores * HEADROOM).ceil())?;
    let line = format!("#SBATCH --cpus-per-task={request:.0}");
    Some(format!(
        "Jobs like {id} kept no more than {} busy on average.\n{}, if they run as one task:\n\n    {line}",
        plural(used, "core"),
        with_headroom()
    ))
}

pub fn gpus(run: &Run, jobs: &[JobRef]) -> Option<String> {
    // A GPU that was not measured may have worked.
    let used = |job: &Job| job.gpu_utilization().and(Some(job.gpus.real()? - f64::from(job.zero_gpus)));
    let Fit { id, request, .. } = fit(run, jobs, |job| on_one_node(job, job.gpus.real()), used, |gpus| gpus)?;
    Some(format!(
        "Jobs like {id} used only {} of those they held. This would do:\n\n    #SBATCH --gres=gpu:{request:.0}",
        plural(request, "GPU")
    ))
}
