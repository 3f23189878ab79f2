//! When all the GPUs of a job were quiet together.

use crate::engine::Workspace;
use crate::engine::ledger::{Class, Doubt, Entry, UNDATED};
use crate::fleet;
use crate::model::{Evidence, JobRef};
use crate::sorting::Order;

/// What an idle policy would have done to one job.
#[derive(Clone, Copy, Debug)]
pub struct Cancelling {
    pub job: JobRef,
    /// Epoch seconds.
    pub instant: i64,
    /// The card-hours that it held afterwards, and those of them in which it worked or was not measured.
    pub freed_hours: f64,
    pub worked_hours: f64,
    pub unmeasured_hours: f64,
}

/// A ghost has a kernel resident, so a policy that goes by utilization does not see it.
fn is_quiet(workspace: &Workspace, entry: &Entry) -> bool {
    let is_ghost =
        || workspace.fleet.spans.get(entry.span as usize).is_some_and(|span| span.class == fleet::Class::Ghost);
    entry.doubt == Doubt::None
        && match entry.class {
            Class::Idle | Class::Parked => true,
            Class::Brief => !is_ghost(),
            _ => false,
        }
}

/// The jobs whose GPUs were all quiet for so many seconds while they went on, in the order of the export.
pub fn cancellings(workspace: &Workspace, after: u32) -> Vec<Cancelling> {
    let (mut all, mut others) = (Vec::new(), Vec::new());
    let of_jobs = workspace.ledger.entries.chunk_by(|a, b| a.holder == b.holder);
    for entries in of_jobs.filter(|own| own[0].from != UNDATED && own.iter().any(|entry| is_quiet(workspace, entry))) {
        let Some((job, run)) = entries[0].holder.job().and_then(|job| Some((job, workspace.jobs.get(job).run()?)))
        else {
            continue;
        };
        others.clear();
        others.extend(entries.iter().filter(|entry| !is_quiet(workspace, entry)).map(|entry| (entry.from, entry.to)));
        others.order();
        let (mut quiet_from, after) = (run.from * 1000, i64::from(after) * 1000);
        for &(from, to) in &others {
            if from > quiet_from + after {
                break;
            }
            quiet_from = quiet_from.max(to);
        }
        let instant = quiet_from + after;
        let hours = |test: fn(&Entry) -> bool| -> f64 {
            let later = entries.iter().filter(|entry| entry.to > instant && test(entry));
            later.map(|entry| entry.during(entry.from.max(instant), entry.to, entry.cards()).hours).sum::<f64>() + 0.0
        };
        if instant < run.to * 1000 {
            all.push(Cancelling {
                job,
                instant: instant / 1000,
                freed_hours: hours(|_| true),
                worked_hours: hours(|entry| entry.class.is_work()),
                unmeasured_hours: hours(|entry| entry.evidence == Evidence::Unmeasured),
            });
        }
    }
    all
}
