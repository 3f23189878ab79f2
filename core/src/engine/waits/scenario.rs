//! Sets up a replay: which jobs it concerns, and what is changed.

use std::sync::Arc;

use super::Findings;
use super::cause::Cause;
use super::queue::{Fate, GPU, Queue};
use super::replay::{Entrant, Rules, replay};
use super::task::Pace;
use crate::model::inventory::Limited;
use crate::model::{JobRef, Map};

/// What a replay does differently from the record.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Change {
    /// Thousandths of GPUs to add to some cells, or to take from them.
    pub added: Vec<(Vec<u32>, i64)>,
    pub lifts_user_limits: bool,
    /// Seconds after which a quiet job is cancelled.
    pub idle_after: Option<u32>,
    /// Whether any free GPUs can serve any job.
    pub packs: bool,
}

impl Change {
    pub const NONE: Change = Change { added: Vec::new(), lifts_user_limits: false, idle_after: None, packs: false };
}

/// The two readings of waiting that has no known cause.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// It stays as a hold on its job.
    Held,
    Free,
}

/// Pools that share GPUs or limits, and so must be replayed together.
#[derive(Default)]
pub struct Group {
    /// In the order in which they started or left.
    pub asks: Vec<u32>,
    /// Whether jobs ever waited for a node while GPUs were free.
    pub has_stranded: bool,
    /// Whether a job ever started before one that had come earlier.
    has_overtaking: bool,
}

pub struct Groups {
    pub list: Vec<Group>,
    pub of_cells: Vec<u32>,
}

fn root(parents: &mut [u32], mut own: u32) -> u32 {
    while parents[own as usize] != own {
        parents[own as usize] = parents[parents[own as usize] as usize];
        own = parents[own as usize];
    }
    own
}

impl Groups {
    pub fn of(queue: &Queue, limits: &super::limits::Limits, causes: &super::sweep::Causes) -> Groups {
        let site = &queue.site;
        let (first_cell, first_gauge) = (site.pools.len() as u32, (site.pools.len() + site.cells.len()) as u32);
        let mut parents: Vec<u32> = (0..first_gauge + limits.gauges.len() as u32).collect();
        let mut join = |members: &mut dyn Iterator<Item = u32>| {
            let first = root(&mut parents, members.next()?);
            members.for_each(|member| {
                let own = root(&mut parents, member);
                parents[own as usize] = first;
            });
            Some(first)
        };
        for (pools, cell) in site.pools_beside.iter().zip(first_cell..) {
            join(&mut pools.iter().copied().chain([cell]));
        }
        let member = |&index: &u32| {
            let ask = &queue.asks[index as usize];
            let cells =
                queue.seats[ask.seats as usize].iter().map(|seat| first_cell + site.slots[seat.slot as usize].cell);
            let gauges = limits.of(ask.owner).iter().map(|gauge| first_gauge + gauge);
            join(&mut queue.shape(ask).pool.into_iter().chain(cells).chain(gauges))
        };
        let members: Vec<Option<u32>> = queue.by_until.iter().map(member).collect();
        let mut numbers = super::queue::Numbered::default();
        let groups: Vec<u32> = (0..parents.len() as u32).map(|own| numbers.number(root(&mut parents, own))).collect();
        let mut list: Vec<Group> = numbers.list.iter().map(|_| Group::default()).collect();
        // For each pool, the latest arrival that has started.
        let mut latest = vec![0; site.pools.len()];
        for (&index, member) in queue.by_until.iter().zip(members) {
            let (ask, Some(member)) = (&queue.asks[index as usize], member) else { continue };
            let group = &mut list[groups[member as usize] as usize];
            group.asks.push(index);
            group.has_stranded |= causes.seconds(index, Cause::Stranded) > 0;
            if let Some(pool) = queue.shape(ask).pool.filter(|_| ask.fate == Fate::Started) {
                group.has_overtaking |= latest[pool as usize] > index;
                latest[pool as usize] = index.max(latest[pool as usize]);
            }
        }
        Groups { list, of_cells: groups[first_cell as usize..first_gauge as usize].to_vec() }
    }
}

/// When each ask of a group would have started or left, or else the pool that is too small for one of its jobs.
pub type Outcome = Result<Vec<u32>, u32>;

/// `cancelled` has the instant at which the idle policy ends a job.
pub async fn run(
    findings: Arc<Findings>,
    group: u32,
    (change, mode): (Change, Mode),
    cancelled: Map<JobRef, u32>,
    mut pace: Pace,
) -> Outcome {
    let Findings { queue, causes, groups, .. } = &*findings;
    let (group, mut site, mut limits) = (&groups.list[group as usize], queue.site.clone(), findings.limits.clone());
    change.added.iter().for_each(|(cells, gpus)| site.resize(cells, *gpus));
    limits.retain(|_, gauge| !change.lifts_user_limits || gauge.of != Limited::User);
    // Nobody knows how long a job that never started would have run.
    let started =
        || group.asks.iter().map(|&index| &queue.asks[index as usize]).filter(|ask| ask.fate == Fate::Started);
    let usual_run =
        (started().map(|ask| u64::from(ask.end - ask.until)).sum::<u64>() / started().count().max(1) as u64) as u32;
    let mut entrants = Vec::with_capacity(group.asks.len());
    for &index in &group.asks {
        let ask = &queue.asks[index as usize];
        let shape = queue.shape(ask);
        if let Some(pool) =
            shape.pool.filter(|&pool| ask.fate == Fate::Started && shape.gpus > site.pools[pool as usize].gpus)
        {
            return Err(pool);
        }
        // Reason names a limit, and nothing says what it is.
        let is_unknown = |limited: Limited| {
            let mut own = findings.limits.of(ask.owner).iter().map(|&gauge| &findings.limits.gauges[gauge as usize]);
            !(change.lifts_user_limits && limited == Limited::User) && own.all(|gauge| gauge.admits(gauge.peak, shape))
        };
        let named = if ask.reason.is_some_and(is_unknown) { causes.seconds(index, Cause::OwnerLimit) } else { 0 };
        let hold = match (mode, ask.fate) {
            // The tasks of a pending array would not all have started with the first.
            (Mode::Held, Fate::Left) if (f64::from(ask.weight) * GPU as f64).round() as i64 > shape.gpus => u32::MAX,
            (Mode::Held, _) => named + causes.seconds(index, Cause::Unexplained),
            (Mode::Free, _) => named,
        };
        let end =
            ask.holder.job().and_then(|job| cancelled.get(&job)).map_or(ask.end, |&at| at.clamp(ask.until, ask.end));
        let seconds = if (mode, ask.fate) == (Mode::Held, Fate::Left) { usual_run } else { end - ask.until };
        entrants.push(Entrant { ask: index, seconds, hold });
    }
    // Once jobs overtake each other, another history may pack them quite differently, so Free packs them perfectly.
    let is_loose = group.has_overtaking && mode == Mode::Free;
    // Where nodes never mattered they are left out, unless a policy frees GPUs here and there.
    let nodes_matter = group.has_stranded || mode == Mode::Held && change.idle_after.is_some();
    let rules = Rules {
        site: &site,
        limits: &limits,
        heeds_nodes: nodes_matter && !change.packs && !is_loose,
        backfills: is_loose,
        holds_end: change.added.iter().all(|(_, gpus)| *gpus >= 0),
    };
    Ok(replay(queue, &rules, entrants, &mut pace).await)
}
