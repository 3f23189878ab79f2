//! A corrected request, as the job's own scheduler takes it.

use crate::format::slurm_duration;
use crate::model::{Job, Scheduler};

/// How a request starts under each scheduler.
const OPENINGS: [&str; 3] = ["#SBATCH ", "#PBS -l ", "Ask for: "];

/// What a job should ask for.
#[derive(Clone, Copy)]
pub enum Request<'a> {
    Seconds(u64),
    Gib(f64),
    Cores(f64),
    /// With their type, if the job named one.
    Gpus(f64, &'a str),
    Nodes(f64),
}

/// Whether some advice has a request in it.
pub fn is_in(advice: &str) -> bool {
    OPENINGS.iter().any(|opening| advice.contains(opening))
}

/// MiB as a whole number, with the letter of its unit.
pub fn size(mib: f64) -> (f64, char) {
    if mib % 1024.0 == 0.0 { (mib / 1024.0, 'G') } else { (mib.ceil(), 'M') }
}

impl Request<'_> {
    /// An indented line to copy. `job` is the one to correct.
    pub fn line(self, scheduler: Scheduler, job: &Job) -> String {
        let [slurm, pbs, other] = OPENINGS;
        let text = match scheduler {
            Scheduler::Slurm => self.of_slurm(),
            Scheduler::Pbs | Scheduler::Torque => self.of_pbs(scheduler, job),
            Scheduler::Other => self.in_words(),
        };
        format!("    {}{text}", scheduler.pick(slurm, pbs, other))
    }

    fn of_slurm(self) -> String {
        match self {
            Request::Seconds(seconds) => format!("--time={}", slurm_duration(seconds)),
            Request::Gib(gib) => format!("--mem={gib:.0}G"),
            Request::Cores(cores) => format!("--cpus-per-task={cores:.0}"),
            Request::Gpus(gpus, "") => format!("--gres=gpu:{gpus:.0}"),
            Request::Gpus(gpus, model) => format!("--gres=gpu:{model}:{gpus:.0}"),
            Request::Nodes(nodes) => format!("--nodes={nodes}"),
        }
    }

    /// One statement asks for all of a node's resources, so it repeats those that stay as they are.
    fn of_pbs(self, scheduler: Scheduler, job: &Job) -> String {
        let (mut nodes, mut cores, mut mib, mut gpus) = (1.0, job.cpus.real(), job.memory.real(), job.gpus.real());
        match self {
            Request::Seconds(all) => return format!("walltime={:02}:{:02}:{:02}", all / 3600, all / 60 % 60, all % 60),
            Request::Gib(gib) if scheduler == Scheduler::Torque => return format!("mem={gib:.0}gb"),
            Request::Gib(gib) => mib = Some(gib * 1024.0),
            Request::Cores(own) => cores = Some(own),
            Request::Gpus(own, _) => gpus = Some(own),
            // What it was given may not fit on fewer nodes, though what it used does.
            Request::Nodes(own) => (nodes, cores, mib) = (own, cores.map(|all| (all / own).ceil()), None),
        }
        let part = |name: &str, count: Option<f64>| {
            count.filter(|&count| count > 0.0).map(|count| format!(":{name}={count:.0}")).unwrap_or_default()
        };
        if scheduler == Scheduler::Torque {
            return format!("nodes={nodes}{}{}", part("ppn", cores), part("gpus", gpus));
        }
        let memory = mib.map(size).map(|(count, unit)| format!(":mem={count:.0}{}b", unit.to_ascii_lowercase()));
        format!(
            "select={nodes}{}{}{}\n\nKeep any other resources that its select statement names.",
            part("ncpus", cores),
            memory.unwrap_or_default(),
            part("ngpus", gpus)
        )
    }

    fn in_words(self) -> String {
        use crate::format::{duration, plural};
        match self {
            Request::Seconds(seconds) if seconds < 86_400 => format!("a time limit of {}", duration(seconds as f64)),
            Request::Seconds(seconds) => format!("a time limit of {} hours", seconds.div_ceil(3600)),
            Request::Gib(gib) => format!("{gib:.0} GiB of memory"),
            Request::Cores(cores) => plural(cores, "core"),
            Request::Gpus(gpus, _) => plural(gpus, "GPU"),
            Request::Nodes(nodes) => plural(nodes, "node"),
        }
    }
}
