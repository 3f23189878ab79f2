//! Why jobs waited, and when they would have started had something been different.
//!
//! [`records`] and [`survey`] make the [`Queue`], [`sweep`] gives each second its cause, and [`replay`] runs the jobs
//! again. Nothing is worked out before it is asked for.

mod cause;
mod floor;
pub mod idle;
mod inference;
mod limits;
mod line;
mod queue;
mod records;
mod replay;
mod scenario;
mod site;
mod survey;
mod sweep;
mod task;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub use cause::Cause;
use inference::Candidates;
use limits::Limits;
pub use limits::{Gauge, Resource};
use queue::Queue;
pub use queue::{Ask, Fate, GPU, wait_of};
pub use records::PODS;
use scenario::Groups;
pub use scenario::{Change, Mode, Outcome};
pub use site::{Basis, Cell, PoolName};
pub use sweep::Causes;
use task::Task;
pub use task::{Effort, Unfinished};

use super::Workspace;

/// Replays are forgotten once they come to so many starts.
const MOST_STARTS_KEPT: usize = 20_000_000;

/// What the record shows.
pub struct Findings {
    pub queue: Queue,
    /// Stated and inferred.
    pub limits: Limits,
    /// Of each wait as a whole.
    pub causes: Arc<Causes>,
    pub groups: Groups,
}

type Kept<Key, Result> = Mutex<Vec<(Key, Arc<Task<Result>>)>>;
type ReplayKey = (u32, Change, Mode);

/// The work on a workspace's waits, done or under way.
#[derive(Default)]
pub struct Waits {
    findings: OnceLock<Task<Findings>>,
    /// With the instants at which the waits are cut.
    cut: Kept<Vec<u32>, Causes>,
    replays: Kept<ReplayKey, Outcome>,
}

async fn find(queue: Queue, mut pace: task::Pace) -> Findings {
    pace.pause(0, 1).await;
    let (candidates, mut limits) = (Candidates::of(&queue), queue.limits.clone());
    let mut causes = sweep::sweep(&queue, &limits, &[], &candidates.probes, &mut pace).await;
    limits.extend(candidates.judge(&queue, &causes.probed));
    if limits.gauges.len() > queue.limits.gauges.len() {
        causes = sweep::sweep(&queue, &limits, &[], &[], &mut pace).await;
    }
    Findings { groups: Groups::of(&queue, &limits, &causes), queue, limits, causes: Arc::new(causes) }
}

impl Workspace {
    pub(crate) fn knows_causes(&self) -> bool {
        self.waits.findings.get().is_some_and(Task::is_done)
    }

    pub(crate) fn findings(&self, effort: &mut Effort) -> Result<Arc<Findings>, Unfinished> {
        self.waits.findings.get_or_init(|| Task::new(|pace| find(Queue::of(self), pace))).advance(effort)
    }

    /// The causes, with no stretch across any of these instants.
    pub(crate) fn causes_cut(&self, instants: &[i64], effort: &mut Effort) -> Result<Arc<Causes>, Unfinished> {
        let findings = self.findings(effort).map_err(|own| own.within(0.0, 0.5))?;
        let asks = &findings.queue.asks;
        let first = asks.first().map_or(0, |ask| ask.eligible);
        let last = findings.queue.by_until.last().map_or(0, |&ask| asks[ask as usize].until);
        let inner =
            instants.iter().filter_map(|&instant| u32::try_from(instant).ok()).filter(|&at| first < at && at < last);
        let mut cuts: Vec<u32> = inner.collect();
        cuts.sort_unstable();
        cuts.dedup();
        if cuts.is_empty() {
            return Ok(findings.causes.clone());
        }
        let mut kept = self.waits.cut.lock().unwrap_or_else(PoisonError::into_inner);
        let serves = |(own, _): &&(Vec<u32>, _)| cuts.iter().all(|cut| own.binary_search(cut).is_ok());
        let task = kept.iter().find(serves).map(|(_, task)| task.clone()).unwrap_or_else(|| {
            let own = cuts.clone();
            let work =
                |mut pace| async move { sweep::sweep(&findings.queue, &findings.limits, &own, &[], &mut pace).await };
            kept.insert(0, (cuts.clone(), Arc::new(Task::new(work))));
            kept.truncate(2);
            kept[0].1.clone()
        });
        task.advance(effort).map_err(|own| own.within(0.5, 1.0))
    }

    /// One group's replay.
    pub(crate) fn replayed(&self, key: ReplayKey, effort: &mut Effort) -> Result<Arc<Outcome>, Unfinished> {
        let findings = self.findings(effort)?;
        let mut kept = self.waits.replays.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept.extract_if(.., |(own, _)| *own == key).next();
        let (key, task) = known.unwrap_or_else(|| {
            let (group, change, mode) = key.clone();
            let cancelled = change.idle_after.into_iter().flat_map(|after| idle::cancellings(self, after));
            let cancelled = cancelled.map(|own| (own.job, own.instant as u32)).collect();
            (key, Arc::new(Task::new(|pace| scenario::run(findings.clone(), group, (change, mode), cancelled, pace))))
        });
        let size = |((group, ..), _): &(ReplayKey, _)| findings.groups.list[*group as usize].asks.len();
        while kept.iter().map(size).sum::<usize>() > MOST_STARTS_KEPT {
            kept.remove(0);
        }
        kept.push((key, task.clone()));
        task.advance(effort)
    }
}
