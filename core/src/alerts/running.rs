//! Jobs that were still running on unused GPUs when the export was taken. Nothing here cancels them.

use crate::format::shell_word;
use crate::model::{Flags, IdKind, JobRef, Name, State};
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

/// A line for each cluster. An ID that may have been cut short could name another job, and is left out.
pub fn scancel(scope: &Scope, jobs: &[JobRef]) -> String {
    let mut clusters = crate::analysis::tally::Groups::<Name, Vec<String>>::default();
    for job in jobs.iter().map(|&place| scope.jobs().get(place)) {
        if matches!(job.id_kind, IdKind::Plain | IdKind::Task | IdKind::Component) && !job.flags.has(Flags::LOOSE_ID) {
            clusters.entry(job.cluster).push(job.id().text(scope.names()));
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
