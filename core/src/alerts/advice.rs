//! What to change: a corrected `#SBATCH` line where the data supports one, and otherwise words without a figure.

use super::run::Run;
use crate::format::{count, duration, memory, plural, printable, shorten, slurm_duration};
use crate::model::{Evidence, Flags, Job, JobRef, State};
use crate::query::sizing::{HEADROOM, smaller_than};

/// A notice shows only the worst jobs, and advice should be about one of those.
const JOBS_TRIED: usize = 10;
const TIME_STEP_SECONDS: f64 = 900.0;

/// What one job shows of how much such jobs need.
enum Demand {
    Took(f64),
    /// It was cut short or is still running.
    AtLeast(f64),
    /// It ran out, or finished unmeasured, and so may have needed any amount.
    Unknown,
}

impl Demand {
    fn of(job: &Job, used: Option<f64>) -> Demand {
        match used {
            // A running job is often measured only when it ends.
            _ if !job.state.is_finished() => Demand::AtLeast(used.unwrap_or(0.0)),
            Some(used) => Demand::Took(used),
            None => Demand::Unknown,
        }
    }
}

/// One user's jobs of one name, whatever they asked for and whenever they ran.
struct Group {
    /// `Your 5 finished “eval” jobs on record`
    subject: String,
    /// The most that any of them used.
    used: f64,
}

/// The worst jobs, each with its group, where nothing in the group leaves the need in doubt.
fn groups<'a>(run: &'a Run, jobs: &'a [JobRef], demand: fn(&Job) -> Demand) -> impl Iterator<Item = (Job, Group)> + 'a {
    let worst: Vec<Job> = jobs.iter().take(JOBS_TRIED).map(|&place| run.job(place)).collect();
    let mut alike = Vec::new();
    // Not the rule's pool: a job outside the window or the filter would die of a wrong limit all the same.
    run.scope.jobs().each(|place, job| {
        if worst.first().is_some_and(|own| own.user == job.user) && job.has_started() && job.elapsed.get() != Some(0) {
            alike.push(place);
        }
    });
    worst.into_iter().filter_map(move |job| {
        let (mut used, mut at_least, mut size) = (0.0_f64, 0.0_f64, 0);
        for other in alike.iter().map(|&place| run.job(place)).filter(|other| other.name == job.name) {
            size += usize::from(other.state.is_finished() && !other.flags.has(Flags::CONTINUED));
            match demand(&other) {
                Demand::Took(amount) => used = used.max(amount),
                Demand::AtLeast(amount) => at_least = at_least.max(amount),
                Demand::Unknown => return None,
            }
        }
        let subject = subject(run.scope.text(job.name), size);
        (used > 0.0 && at_least <= used).then_some((job, Group { subject, used }))
    })
}

fn subject(name: &str, size: usize) -> String {
    let name = if name.is_empty() { String::new() } else { format!("“{}” ", shorten(&printable(name), 40)) };
    match size {
        1 => format!("Your only finished {name}job on record"),
        _ => format!("Your {} finished {name}jobs on record", count(size as f64)),
    }
}

/// The first group that a smaller request would have served, with that request.
fn fit(
    run: &Run,
    jobs: &[JobRef],
    given: fn(&Job) -> Option<f64>,
    demand: fn(&Job) -> Demand,
    round_up: fn(f64) -> f64,
) -> Option<(Group, f64)> {
    groups(run, jobs, demand).find_map(|(job, group)| {
        let request = round_up(group.used);
        (request < given(&job)?).then_some((group, request))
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
    let demand = |job: &Job| match (job.state, job.elapsed.real()) {
        (State::Timeout | State::Deadline, _) => Demand::Unknown,
        // A piece of a record is shorter than its job was.
        _ if job.flags.has(Flags::CONTINUED) => Demand::Unknown,
        (state, Some(elapsed)) if state != State::Completed => Demand::AtLeast(elapsed),
        (_, elapsed) => Demand::of(job, elapsed),
    };
    let round_up = |seconds: f64| (seconds * HEADROOM / TIME_STEP_SECONDS).ceil() * TIME_STEP_SECONDS;
    let (Group { subject, used }, request) = fit(run, jobs, |job| job.time_limit.real(), demand, round_up)?;
    let line = format!("#SBATCH --time={}", slurm_duration(request as u64));
    // A duration shows two units and drops the rest, which would make "at most" untrue.
    let unit = [(86_400.0, 3600.0), (3600.0, 60.0)].iter().find(|size| used >= size.0).map_or(1.0, |size| size.1);
    let longest = duration((used / unit).ceil() * unit);
    Some(format!("{subject} ran for {longest} at most.\n{}:\n\n    {line}", with_headroom()))
}

pub fn cpu_memory(run: &Run, jobs: &[JobRef]) -> Option<String> {
    let demand = |job: &Job| Demand::of(job, job.peak_memory.real().filter(|_| job.state != State::OutOfMemory));
    let round_up = |mib: f64| (mib * HEADROOM / 1024.0).ceil() * 1024.0;
    let (Group { subject, used }, request) =
        fit(run, jobs, |job| on_one_node(job, job.memory.real()), demand, round_up)?;
    let line = format!("#SBATCH --mem={:.0}G", request / 1024.0);
    Some(format!("{subject} used {} at most.\n{}:\n\n    {line}", memory(used), with_headroom()))
}

pub fn cores(run: &Run, jobs: &[JobRef]) -> Option<String> {
    let demand = |job: &Job| {
        let busy = job.cpu_efficiency().zip(job.cpus.real()).map(|(share, cpus)| share * cpus);
        Demand::of(job, busy.filter(|_| job.flags.has(Flags::CPU_MEASURED)))
    };
    let (Group { subject, used }, request) =
        fit(run, jobs, |job| on_one_node(job, job.cpus.real()), demand, |cores| (cores * HEADROOM).ceil())?;
    let line = format!("#SBATCH --cpus-per-task={request:.0}");
    Some(format!(
        "{subject} kept no more than {} busy on average.\n{}, for a job that runs as one task:\n\n    {line}",
        plural(used, "core"),
        with_headroom()
    ))
}

pub fn gpus(run: &Run, jobs: &[JobRef]) -> Option<String> {
    let demand = |job: &Job| {
        // A GPU that was not measured may have worked.
        let measured = if job.evidence == Evidence::Unmeasured { 0 } else { job.measured_gpus.into() };
        let gpus = job.gpus.real().filter(|_| job.gpus.get() == Some(measured));
        Demand::of(job, gpus.map(|gpus| gpus - f64::from(job.zero_gpus)))
    };
    let (Group { subject, .. }, request) =
        fit(run, jobs, |job| on_one_node(job, job.gpus.real()), demand, |gpus| gpus)?;
    Some(format!(
        "{subject} used no more than {}. This would do:\n\n    #SBATCH --gres=gpu:{request:.0}",
        plural(request, "GPU")
    ))
}

/// Where [`gpus`] has no figure. It speaks of one job only, which no other can contradict.
pub fn unused_gpus(run: &Run, place: JobRef) -> Option<String> {
    let (job, id) = (run.job(place), printable(&run.scope.job_id(place)));
    let (held, unused) = (job.gpus.get()?, u32::from(job.zero_gpus));
    Some(if unused < held {
        format!(
            "Job {id} left {unused} of its {held} GPUs unused. If it should use them all, check how it is\n\
             launched. If not, ask only for those it uses, with --gres or --gpus."
        )
    } else {
        format!(
            "Job {id} showed no GPU use. If it should have, check that the program finds a GPU from\n\
             inside the job. If not, leave --gres and --gpus out of its request."
        )
    })
}

/// What a site calls its slices is not in the data, so there is no line to copy.
pub fn smaller_gpu(run: &Run, jobs: &[JobRef]) -> Option<String> {
    let demand =
        |job: &Job| Demand::of(job, if job.gpus.get() == Some(0) { Some(0.0) } else { job.gpu_peak_memory.real() });
    groups(run, jobs, demand).find_map(|(job, Group { subject, used })| {
        let smaller = smaller_than(run.scope.text(job.gpu_model), used)?;
        Some(format!("{subject} held {} of GPU memory at most,\nwhich fits {smaller}.", memory(used)))
    })
}
