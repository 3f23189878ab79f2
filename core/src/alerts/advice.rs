//! What to change: a corrected request where the data supports one, and otherwise words without a figure.

use super::request::{self, Request};
use super::run::Run;
use crate::Scope;
use crate::engine::ledger::Holder;
use crate::fleet::Class;
use crate::format::{count, duration, memory, plural, printable, shorten};
use crate::model::{
    Evidence, Flags, GpuReading, Job, JobRef, Maybe, Name, Scheduler, Sentinel, Set, State, Step, Steps,
};
use crate::query::ratio;
use crate::query::sizing::{HEADROOM, Smaller, smaller_than};

/// A notice shows only the worst jobs, and advice should be about one of those.
const JOBS_TRIED: usize = 10;
const TIME_STEP_SECONDS: f64 = 900.0;
const KEEP_MEMORY: &str = "\n\nIf it gets its memory by the core, keep what it has";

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

/// One of the jobs that a request is for.
struct Member<'a> {
    place: JobRef,
    job: Job,
    steps: Steps<'a>,
}

impl Member<'_> {
    /// Whether its steps may hide some of its use of what a reading measures.
    fn hides(&self, reading: fn(&Step) -> Maybe<f32>) -> bool {
        let Member { job, steps, .. } = *self;
        job.state.is_finished()
            && !steps.all.is_empty()
            && (steps.skip_a_number() || steps.lack_cpu_time(&job) || !steps.cover(&job) || steps.lack(reading))
    }

    /// Whether it ends within its limit if it takes so long.
    fn has_time(&self, seconds: f64) -> bool {
        self.job.time_limit.real().is_none_or(|limit| seconds <= limit)
    }
}

/// One user's jobs of one name, whatever they asked for and whenever they ran.
struct Group<'a> {
    /// The one to correct.
    worst: Job,
    scheduler: Scheduler,
    members: Vec<Member<'a>>,
    /// `Your 5 finished “eval” jobs on record`
    subject: String,
    /// The most that any of them used.
    used: f64,
}

impl Group<'_> {
    /// Whether one of them crosses an end of its export, which may have dropped steps such as the others have.
    fn may_lack_steps(&self) -> bool {
        let is_open = |own: &Member| own.job.is_at_edge() && !own.steps.launched_cover(&own.job);
        self.members.iter().any(is_open) && self.members.iter().any(|own| own.steps.launched().next().is_some())
    }
}

/// The groups of the worst jobs, where nothing in the group leaves the need in doubt.
fn groups<'a>(run: &'a Run, jobs: &[JobRef], demand: impl Fn(&Member) -> Demand) -> impl Iterator<Item = Group<'a>> {
    let jobs = &jobs[..jobs.len().min(JOBS_TRIED)];
    let worst: Vec<Job> = jobs.iter().map(|&place| run.job(place)).collect();
    let mut alike = Vec::new();
    // Not the rule's pool: a job outside the window or the filter would die of a wrong limit all the same.
    run.scope.jobs().each(|place, job| {
        if worst.first().is_some_and(|own| own.user == job.user) && job.has_started() && job.elapsed.get() != Some(0) {
            alike.push((place, job.name));
        }
    });
    worst.into_iter().zip(jobs.to_vec()).filter_map(move |(worst, place)| {
        let scheduler = run.scope.workspace.scheduler_of(place);
        let member =
            |&(place, _): &(JobRef, Name)| Member { place, job: run.with_joint_memory(place), steps: run.steps(place) };
        let members: Vec<Member> = alike.iter().filter(|(_, name)| *name == worst.name).map(member).collect();
        let (mut used, mut at_least, mut size) = (0.0_f64, 0.0_f64, 0);
        for member in &members {
            size += usize::from(member.job.state.is_finished() && !member.job.flags.has(Flags::CONTINUED));
            match demand(member) {
                Demand::Took(amount) => used = used.max(amount),
                Demand::AtLeast(amount) => at_least = at_least.max(amount),
                Demand::Unknown => return None,
            }
        }
        let subject = subject(run.scope.text(worst.name), size);
        (used > 0.0 && at_least <= used).then_some(Group { worst, scheduler, members, subject, used })
    })
}

fn subject(name: &str, size: usize) -> String {
    let name = if name.is_empty() { String::new() } else { format!("“{}” ", shorten(&printable(name), 40)) };
    match size {
        1 => format!("Your only finished {name}job on record"),
        _ => format!("Your {} finished {name}jobs on record", count(size as f64)),
    }
}

/// These options are per node, and a total says nothing about the busiest node.
fn on_one_node(job: &Job, amount: Maybe<impl Sentinel>) -> Option<f64> {
    amount.real().filter(|_| job.nodes.get() == Some(1))
}

fn with_headroom() -> String {
    format!("This leaves at least {:.0}% to spare", (HEADROOM - 1.0) * 100.0)
}

/// The requests that one job's page corrects: those of which it used under half, where its like bear that out.
pub fn of_job(scope: &Scope, place: JobRef) -> Vec<String> {
    type Adviser = fn(&Run, &[JobRef]) -> Option<String>;
    let (job, rules) = (scope.jobs().get(place), super::default_rules());
    let is_low = |share: Option<f64>| share.is_some_and(|share| share < 0.5);
    let advisers: [(bool, Adviser); 4] = [
        (job.zero_gpus > 0, gpus),
        (is_low(job.cpu_efficiency()), cores),
        (is_low(job.memory_efficiency()), cpu_memory),
        (is_low(job.time_efficiency()) && job.state == State::Completed, time),
    ];
    // Without users, the jobs of one name may be anybody's.
    let fitting = advisers.into_iter().filter(|(fits, _)| *fits && job.user.is_some());
    let run = Run::without_pool(scope, &rules[0]);
    let mut all: Vec<String> = fitting.filter_map(|(_, advise)| advise(&run, &[place])).collect();
    // To keep its memory and to ask for less would contradict each other.
    if all.iter().any(|advice| ["#SBATCH --mem=", "-l mem=", "GiB of memory"].iter().any(|own| advice.contains(own))) {
        all.iter_mut().for_each(|advice| advice.truncate(advice.find(KEEP_MEMORY).unwrap_or(advice.len())));
    }
    all.iter().map(|advice| advice.replacen("Your", "This user's", 1)).collect()
}

pub fn time(run: &Run, jobs: &[JobRef]) -> Option<String> {
    let demand = |Member { job, .. }: &Member| match (job.state, job.elapsed.real()) {
        (State::Timeout | State::Deadline, _) => Demand::Unknown,
        // A piece of a record is shorter than its job was.
        _ if job.flags.has(Flags::CONTINUED) => Demand::Unknown,
        (state, Some(elapsed)) if state != State::Completed => Demand::AtLeast(elapsed),
        (_, elapsed) => Demand::of(job, elapsed),
    };
    groups(run, jobs, demand).find_map(|Group { worst, scheduler, subject, used, .. }| {
        let request = (used * HEADROOM / TIME_STEP_SECONDS).ceil() * TIME_STEP_SECONDS;
        let line = Request::Seconds(request as u64).line(scheduler, &worst);
        // A duration shows two units and drops the rest, which would make "at most" untrue.
        let unit = [(86_400.0, 3600.0), (3600.0, 60.0)].iter().find(|size| used >= size.0).map_or(1.0, |size| size.1);
        let longest = duration((used / unit).ceil() * unit);
        (request < worst.time_limit.real()?)
            .then(|| format!("{subject} ran for {longest} at most.\n{}:\n\n{line}", with_headroom()))
    })
}

pub fn cpu_memory(run: &Run, jobs: &[JobRef]) -> Option<String> {
    let demand = |own: &Member| {
        let ran_out =
            own.steps.all.iter().map(|step| step.state).chain([own.job.state]).any(|own| own == State::OutOfMemory);
        let is_hidden = !own.job.flags.has(Flags::MEMORY_FROM_JOBSTATS) && own.hides(|step| step.peak_memory);
        Demand::of(&own.job, own.job.peak_memory.real().filter(|&peak| peak > 0.0 && !ran_out && !is_hidden))
    };
    groups(run, jobs, demand).filter(|group| !group.may_lack_steps()).find_map(
        |Group { worst, scheduler, subject, used, .. }| {
            let gib = (used * HEADROOM / 1024.0).ceil();
            let line = Request::Gib(gib).line(scheduler, &worst);
            (gib * 1024.0 < on_one_node(&worst, worst.memory)?)
                .then(|| format!("{subject} used {} at most.\n{}:\n\n{line}", memory(used), with_headroom()))
        },
    )
}

pub fn cores(run: &Run, jobs: &[JobRef]) -> Option<String> {
    let demand = |own: &Member| {
        let Member { job, steps, .. } = own;
        // The option is for each task, and steps side by side each need cores of their own.
        let launched = |step: &Step| if step.delay.is_known() { 1.0 } else { 0.0 };
        let are_timed = steps.launched().all(|step| step.delay.is_known());
        let take_turns = steps.launched().count() <= 1 || are_timed && steps.most_at_once(launched) <= 1.0;
        let is_one_task = take_turns && steps.all.iter().all(|step| step.tasks.get() <= Some(1));
        let is_hidden = !job.flags.has(Flags::CPU_FROM_JOBSTATS) && own.hides(|step| step.cpu_seconds_used);
        let busy = job.cpu_efficiency().zip(job.cpus.real()).map(|(share, cpus)| share * cpus);
        match Demand::of(job, busy.filter(|_| job.flags.has(Flags::CPU_MEASURED) && is_one_task && !is_hidden)) {
            // A step that is killed can lose the CPU time of its children.
            Demand::Took(busy) if !matches!(job.state, State::Completed | State::Unknown) => Demand::AtLeast(busy),
            demand => demand,
        }
    };
    groups(run, jobs, demand).filter(|group| !group.may_lack_steps()).find_map(
        |Group { worst, scheduler, members, subject, used }| {
            let request = (used * HEADROOM).ceil();
            // A mean hides bursts. At worst all the work was done on all the cores at once, and now takes longer.
            let has_time = |own: &Member| {
                let delay = own
                    .job
                    .cpu_seconds_used
                    .real()
                    .zip(own.job.cpus.real())
                    .map(|(work, cpus)| work / request - work / cpus);
                delay
                    .zip(own.job.elapsed.real())
                    .is_none_or(|(delay, elapsed)| delay <= 0.0 || own.has_time(elapsed + delay))
            };
            let mut lines = Request::Cores(request).line(scheduler, &worst);
            // Memory often comes with the cores.
            if let Some(mib) = members.iter().filter_map(|own| own.job.memory.real()).reduce(f64::max) {
                let (size, unit) = request::size(mib);
                lines += &match scheduler {
                    Scheduler::Slurm => format!("{KEEP_MEMORY} with --mem={size:.0}{unit} in place of --mem-per-cpu."),
                    Scheduler::Pbs => String::new(),
                    _ => format!("{KEEP_MEMORY}: {size:.0} {unit}iB in all."),
                };
            }
            let busy = plural(used, "core");
            (request < on_one_node(&worst, worst.cpus)? && members.iter().all(has_time)).then(|| {
            format!(
                "{subject} kept no more than {busy} busy on average.\n{}, for a job that runs as one task:\n\n{lines}",
                with_headroom()
            )
        })
        },
    )
}

pub fn gpus(run: &Run, jobs: &[JobRef]) -> Option<String> {
    let demand = |&Member { place, ref job, .. }: &Member| {
        // A GPU that was not measured may have worked.
        let measured = if job.evidence == Evidence::Unmeasured { 0 } else { job.measured_gpus.into() };
        let gpus = job.gpus.real().filter(|_| job.gpus.get() == Some(measured));
        Demand::of(job, gpus.map(|gpus| gpus - f64::from(job.zero_gpus.saturating_sub(loaded_unused_gpus(run, place)))))
    };
    groups(run, jobs, demand).find_map(|Group { worst, scheduler, subject, used, .. }| {
        // Without its type, the job could land on a card that is too small.
        let model = if worst.flags.has(Flags::MODEL_FROM_TELEMETRY) { "" } else { run.scope.text(worst.gpu_model) };
        let is_one_type = model.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        let line = Request::Gpus(used, model).line(scheduler, &worst);
        (is_one_type && used < on_one_node(&worst, worst.gpus)?)
            .then(|| format!("{subject} used no more than {}. This would do:\n\n{line}", plural(used, "GPU")))
    })
}

/// How many of a job's GPUs at 0% held data, for which the others may have had no room.
fn loaded_unused_gpus(run: &Run, place: JobRef) -> u16 {
    let (scope, loaded) = (&run.scope, run.scope.settings().thresholds.loaded_memory);
    let share = |gpu: &GpuReading| ratio(gpu.peak_memory.real()?, gpu.total_memory.real()?);
    let of_summary = scope
        .jobs()
        .readings(place)
        .iter()
        .filter(|gpu| gpu.utilization.get() == Some(0.0) && share(gpu) >= Some(loaded));
    let entries = &scope.ledger().entries[scope.ledger().range_of(Holder::of_job(place))];
    let devices = |test: fn(Class) -> bool| -> Set<u32> {
        let spans = entries.iter().filter_map(|entry| scope.fleet().spans.get(entry.span as usize));
        spans.filter(|span| test(span.class)).map(|span| span.device).collect()
    };
    let working = devices(|class| matches!(class, Class::Productive | Class::Low | Class::Unknown | Class::Ghost));
    of_summary.count().max(devices(|class| class == Class::Parked).difference(&working).count()) as u16
}

/// Where [`gpus`] has no figure. It speaks of one job only, which no other can contradict.
pub fn unused_gpus(run: &Run, place: JobRef) -> Option<String> {
    let (job, id) = (run.job(place), printable(&run.scope.job_id(place)));
    let (held, unused) = (job.gpus.get()?, u32::from(job.zero_gpus));
    let (with, options) = match run.scope.workspace.scheduler_of(place) {
        Scheduler::Slurm => (", with --gres or --gpus", "--gres and --gpus"),
        Scheduler::Pbs => (", with ngpus in its #PBS -l select line", "ngpus"),
        Scheduler::Torque => (", with gpus in its #PBS -l nodes line", "gpus"),
        Scheduler::Other => ("", "GPUs"),
    };
    Some(if unused < held {
        format!(
            "Job {id} left {unused} of its {held} GPUs unused. If it should use them all, check how it is\n\
             launched. If not, ask only for those it uses{with}."
        )
    } else {
        format!(
            "Job {id} showed no GPU use. If it should have, check that the program finds a GPU from\n\
             inside the job. If not, leave {options} out of its request."
        )
    })
}

/// What a site calls its slices is not in the data, so there is no line to copy.
pub fn smaller_gpu(run: &Run, jobs: &[JobRef]) -> Option<String> {
    let demand = |Member { job, .. }: &Member| match job.gpus.get() {
        Some(0) => Demand::of(job, Some(0.0)),
        gpus => Demand::of(job, job.gpu_peak_memory.real().filter(|_| gpus == Some(job.measured_gpus.into()))),
    };
    groups(run, jobs, demand).find_map(|Group { worst, members, subject, used, .. }| {
        let readings = members.iter().flat_map(|own| run.scope.jobs().readings(own.place));
        let card_mib = readings.filter_map(|gpu| gpu.total_memory.real()).reduce(f64::min);
        let model = run.scope.models().model(run.scope.models().of_job(&worst)).names.join(" ");
        let activity = members.iter().filter_map(|own| own.job.gpu_utilization()).fold(0.0, f64::max);
        // At worst its work on the GPU slows in proportion. Slices cannot be joined as cards can.
        let serves = |smaller: &Smaller, own: &Member| {
            let slowing = own.job.gpu_utilization().map_or(1.0, |busy| 1.0 - busy + busy / smaller.compute);
            own.job.elapsed.real().is_none_or(|elapsed| slowing == 1.0 || own.has_time(elapsed * slowing))
                && !(smaller.is_slice && own.job.gpus.get() > Some(1))
        };
        let mut all = smaller_than(&model, card_mib, used, activity).into_iter();
        let smaller = all.find(|smaller| members.iter().all(|own| serves(smaller, own)))?;
        Some(format!("{subject} held {} of GPU memory at most,\nwhich fits {}.", memory(used), smaller.name))
    })
}
