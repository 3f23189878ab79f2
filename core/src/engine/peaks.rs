//! When a `gres/gpuutil` of 0 proves that a job left its GPUs unused. Slurm also writes 0 where it could not look.

use crate::model::{Flags, Job, JobTable, Map, Name, Names, Set, Steps, hardware, hostlist};

/// Ten of Slurm's default sampling intervals.
const SHORTEST_SAMPLED_SECONDS: u32 = 300;
/// A node on which so many jobs read 0, and none more, is taken to be unable to report, whatever its model does elsewhere.
const SILENT_JOBS: u32 = 3;

/// Why a zero is no proof.
#[derive(Clone, Copy)]
pub struct Doubt {
    pub cause: &'static str,
    /// What would settle it.
    pub remedy: &'static str,
}

const OTHER_EVIDENCE: &str = "Add DCGM telemetry or Jobstats summaries.";
const WIDER_EXPORT: &str =
    "Add the exports of the periods before and after, or export with an earlier -S and a later -E.";

/// GPUs of one cluster and one GRES type; without a type, of one partition.
type Kind = (Name, Name);

fn model(job: &Job) -> Name {
    if job.flags.has(Flags::MODEL_FROM_TELEMETRY) { Name::NONE } else { job.gpu_model }
}

fn kind(job: &Job) -> Kind {
    (job.cluster, model(job).or(job.partition))
}

/// What the jobs on some hardware have read.
#[derive(Clone, Copy, Default)]
struct Readings {
    is_active: bool,
    zeros: u32,
}

/// The hardware that has shown that it can report.
#[derive(Default)]
pub struct Witnesses {
    kinds: Set<Kind>,
    /// By cluster, GRES type and node list: whether every node has shown activity, and whether any seems unable to.
    lists: Map<(Name, Name, Name), Nodes>,
}

#[derive(Clone, Copy, Default)]
struct Nodes {
    are_all_active: bool,
    is_any_silent: bool,
}

impl Witnesses {
    pub fn of(jobs: &JobTable, names: &Names) -> Witnesses {
        let (mut witnesses, mut lists) = (Witnesses::default(), Map::<(Name, Name, Name), Readings>::default());
        jobs.each(|_, job| {
            let Some(peak) = job.gpu_peak.get().filter(|_| job.gpus.get() != Some(0) || job.shards > 0) else { return };
            let readings = lists.entry((job.cluster, model(job), job.node_list)).or_default();
            readings.zeros += u32::from(peak == 0.0 && job.elapsed.get() >= Some(SHORTEST_SAMPLED_SECONDS));
            if peak > 0.0 {
                readings.is_active = true;
                witnesses.kinds.insert(kind(job));
            }
        });
        let hosts = |(cluster, model, list): (Name, Name, Name)| {
            let hosts = hostlist::expand(names.text(list)).unwrap_or_default();
            hosts.into_iter().map(move |host| (cluster, model, hostlist::short_name(&host)))
        };
        let mut nodes = Map::<_, Readings>::default();
        for (&list, readings) in &lists {
            for host in hosts(list) {
                let node = nodes.entry(host).or_default();
                *node =
                    Readings { is_active: node.is_active || readings.is_active, zeros: node.zeros + readings.zeros };
            }
        }
        for (&list, _) in lists.iter().filter(|(_, readings)| readings.zeros > 0) {
            let own = || hosts(list).map(|host| nodes[&host]);
            let are_all_active = own().next().is_some() && own().all(|node| node.is_active);
            let is_any_silent = own().any(|node| !node.is_active && node.zeros >= SILENT_JOBS);
            witnesses.lists.insert(list, Nodes { are_all_active, is_any_silent });
        }
        witnesses
    }

    /// `None` if the zero peak of this job proves that its GPUs were unused.
    pub fn doubt(&self, job: &Job, steps: Steps) -> Option<Doubt> {
        let (cause, remedy) = match () {
            _ if job.flags.has(Flags::VOUCHED) => return None,
            _ if !job.state.is_finished() => ("it is still running", "Export again once it has ended."),
            _ if job.elapsed.get().is_none_or(|elapsed| elapsed < SHORTEST_SAMPLED_SECONDS) => {
                ("it ran under five minutes", OTHER_EVIDENCE)
            }
            _ if hardware::mig_slices(steps.names.text(job.gpu_model)).is_some() => {
                ("Slurm does not sample MIG instances", OTHER_EVIDENCE)
            }
            _ => return doubt_of_steps(job, steps).or_else(|| self.doubt_of_hardware(job, steps)),
        };
        Some(Doubt { cause, remedy })
    }

    fn doubt_of_hardware(&self, job: &Job, steps: Steps) -> Option<Doubt> {
        let nodes = self.lists.get(&(job.cluster, model(job), job.node_list)).copied().unwrap_or_default();
        // Under a plain gres/gpu, a partition can hold whole cards beside MIG instances, which read 0 for memory too.
        let is_like_others = job.node_list.is_none()
            || steps.all.iter().any(|step| step.marks.held_gpu_memory())
            || model(job).is_some();
        let cause = match () {
            _ if nodes.are_all_active => return None,
            _ if !self.kinds.contains(&kind(job)) => "no job on such GPUs shows any activity",
            _ if is_like_others && !nodes.is_any_silent => return None,
            _ => "no job on its node shows any activity, as with MIG or a GPU that Slurm cannot query",
        };
        Some(Doubt { cause, remedy: OTHER_EVIDENCE })
    }
}

/// A table that has each job's usage in the job's own row has no steps to doubt.
fn doubt_of_steps(job: &Job, steps: Steps) -> Option<Doubt> {
    let (cause, remedy) = match () {
        _ if steps.all.is_empty() => return None,
        _ if steps.skip_a_number() || steps.lack_cpu_time(job) => ("some of its steps are missing", WIDER_EXPORT),
        _ if job.is_at_edge() && !steps.launched_cover(job) => {
            ("it ran across an end of the export, where sacct drops steps", WIDER_EXPORT)
        }
        _ if !steps.cover(job) => ("its steps do not cover its run", "Export whole jobs, or add other evidence."),
        _ if steps.lack(|step| step.gpu_peak) => ("one of its steps has no usage", OTHER_EVIDENCE),
        _ if steps.are_brief(job) => ("its steps were too brief to be sampled", OTHER_EVIDENCE),
        _ => return None,
    };
    Some(Doubt { cause, remedy })
}
