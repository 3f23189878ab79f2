//! Jobs that were still running on unused GPUs when the export was taken. Nothing here cancels them.

use crate::engine::bundles::has_renumbered_jobs;
use crate::format::shell_word;
use crate::model::{Flags, IdKind, JobRef, Name, Scheduler, State};
use crate::{Dimension, Scope};

/// Only those with every GPU at 0%: a job that uses one of four is still doing its work.
pub fn at_zero(scope: &Scope, jobs: &[JobRef]) -> Vec<JobRef> {
    let is_unused = |place: &JobRef| {
        let job = scope.jobs().get(*place);
        // A record that was capped at its limit is a stale one, whose job is long gone.
        job.state == State::Running
            && !job.flags.has(Flags::CAPPED)
            && job.zero_gpus > 0
            && job.gpus.get() == Some(job.zero_gpus.into())
    };
    jobs.iter().copied().filter(is_unused).collect()
}

/// Why the job IDs cannot be used on the cluster.
pub fn caveat(scope: &Scope) -> Option<&'static str> {
    has_renumbered_jobs(scope.workspace)
        .then_some("The job IDs are the bundle's, not the cluster's. Its alias table has the real ones.")
}

/// The ID for a command. One that was renumbered or may have been cut short could name another job.
fn command_id(scope: &Scope, place: JobRef) -> Option<String> {
    let (job, scheduler) = (scope.jobs().get(place), scope.workspace.scheduler_of(place));
    let is_whole =
        matches!(job.id_kind, IdKind::Plain | IdKind::Task | IdKind::Component) && !job.flags.has(Flags::LOOSE_ID);
    if !is_whole || has_renumbered_jobs(scope.workspace) || scheduler == Scheduler::Other {
        return None;
    }
    if scheduler == Scheduler::Slurm {
        return Some(job.id().text(scope.names()));
    }
    let task = if job.id_kind == IdKind::Task { format!("[{}]", job.id_part) } else { String::new() };
    let server = named_cluster(scope, job.cluster).map(|server| format!(".{server}")).unwrap_or_default();
    Some(shell_word(&format!("{}{task}{server}", job.id_number)))
}

/// A command must name the cluster where the data has several.
fn named_cluster<'a>(scope: &Scope<'a>, cluster: Name) -> Option<&'a str> {
    let all = scope.facets().job_names[Dimension::Cluster as usize].iter().filter(|name| name.is_some());
    (all.count() > 1 && cluster.is_some()).then(|| scope.text(cluster))
}

/// The command that shows a job's use to its owner.
pub fn look_at(scope: &Scope, place: JobRef) -> Option<String> {
    let command = match scope.workspace.scheduler_of(place) {
        Scheduler::Pbs => "qstat -xf",
        Scheduler::Torque => "qstat -f",
        _ => "jobstats",
    };
    Some(format!("    $ {command} {}", command_id(scope, place)?))
}

/// A line of `scancel` or `qdel` for each cluster.
pub fn scancel(scope: &Scope, jobs: &[JobRef]) -> String {
    let mut clusters = crate::groups::Groups::<Name, Vec<String>>::default();
    let mut of_pbs = Vec::new();
    for (place, id) in jobs.iter().filter_map(|&place| Some((place, command_id(scope, place)?))) {
        match scope.workspace.scheduler_of(place) {
            Scheduler::Slurm => clusters.entry(scope.jobs().get(place).cluster).push(id),
            _ => of_pbs.push(id),
        }
    }
    let lines = clusters.list.iter().map(|(cluster, ids)| {
        let option = named_cluster(scope, *cluster).map(|name| format!("--clusters={} ", shell_word(name)));
        format!("scancel {}{}", option.unwrap_or_default(), ids.join(" "))
    });
    lines.chain((!of_pbs.is_empty()).then(|| format!("qdel {}", of_pbs.join(" ")))).collect::<Vec<_>>().join("\n")
}

/// For a message about some jobs. Empty if none of them was still running unused.
pub fn offer_to_cancel(scope: &Scope, jobs: &[JobRef]) -> String {
    match scancel(scope, &at_zero(scope, jobs)) {
        lines if lines.is_empty() => lines,
        lines => {
            format!("To end the jobs that were still running with no GPU in use:\n\n{}", super::draft::indented(&lines))
        }
    }
}
