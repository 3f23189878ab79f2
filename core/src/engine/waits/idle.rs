//! When all the GPUs of a job were quiet together.

use crate::engine::Workspace;
use crate::engine::ledger::{Class, Doubt, Entry, Holder, UNDATED};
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

/// How long one GPU of a job had been quiet when the job's record ends.
#[derive(Clone, Copy, Debug)]
pub struct Rest {
    pub seconds: f64,
    /// Whether telemetry has nothing else of this GPU under the job.
    pub is_all_seen: bool,
}

/// One for each GPU whose telemetry reaches the end of the job's record. Only time with a mean below `activity` counts.
pub fn rests(workspace: &Workspace, job: JobRef, activity: f64) -> Vec<Rest> {
    /// A job may have taken up its work again since an older sample.
    const STALE_MILLIS: i64 = 10 * 60_000;
    let Some(run) = workspace.jobs.get(job).run() else { return Vec::new() };
    let entries = workspace.ledger.entries[workspace.ledger.range_of(Holder::of_job(job))].iter();
    let mut seen: Vec<(u32, &Entry)> = entries
        .filter(|entry| entry.evidence == Evidence::Telemetry)
        .filter_map(|entry| Some((workspace.fleet.spans.get(entry.span as usize)?.device, entry)))
        .collect();
    seen.order_by_key(|(device, entry)| (*device, -entry.to));
    let rest = |latest_first: &[(u32, &Entry)]| {
        let end = latest_first[0].1.to;
        let (mut from, mut quiet) = (end, 0);
        for (_, entry) in latest_first {
            if entry.to < from || !is_quiet(workspace, entry) || !(0.0..activity).contains(&entry.activity.into()) {
                break;
            }
            (from, quiet) = (entry.from, quiet + 1);
        }
        let rest = Rest { seconds: (end - from) as f64 / 1000.0, is_all_seen: quiet == latest_first.len() };
        (end + STALE_MILLIS >= run.to * 1000).then_some(rest)
    };
    seen.chunk_by(|a, b| a.0 == b.0).filter_map(rest).collect()
}
