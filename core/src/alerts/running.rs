//! Jobs that were still running on unused GPUs when the export was taken. Nothing here cancels them.

use crate::engine::bundles::has_renumbered_jobs;
use crate::format::shell_word;
use crate::model::{Flags, IdKind, Job, JobRef, Name, State};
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
pub fn command_id(scope: &Scope, job: &Job) -> Option<String> {
    let is_whole =
        matches!(job.id_kind, IdKind::Plain | IdKind::Task | IdKind::Component) && !job.flags.has(Flags::LOOSE_ID);
    (is_whole && !has_renumbered_jobs(scope.workspace)).then(|| job.id().text(scope.names()))
}

/// A line for each cluster.
pub fn scancel(scope: &Scope, jobs: &[JobRef]) -> String {
    let mut clusters = crate::groups::Groups::<Name, Vec<String>>::default();
    for job in jobs.iter().map(|&place| scope.jobs().get(place)) {
        if let Some(id) = command_id(scope, &job) {
            clusters.entry(job.cluster).push(id);
        }
    }
    let has_several =
        scope.facets().job_names[Dimension::Cluster as usize].iter().filter(|name| name.is_some()).count() > 1;
    let lines = clusters.list.iter().map(|(cluster, ids)| {
        let option = if has_several && cluster.is_some() {
            format!("--clusters={} ", shell_word(scope.text(*cluster)))
        } else {
            String::new()
        };
        format!("scancel {option}{}", ids.join(" "))
    });
    lines.collect::<Vec<_>>().join("\n")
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
