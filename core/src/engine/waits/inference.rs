//! Finds the limits that no inventory gives, from users whose jobs take turns while the pool has room.
//!
//! Each user's highest level is a candidate, so a limit of zero never is. A candidate is tested wherever a job of that
//! user waited, with no other cause, until one of the user's own ended. Under a limit, it then starts at once.

use super::cause::Cause;
use super::limits::{Gauge, Limits, Resource};
use super::queue::{Fate, Numbered, Owner, Queue};
use crate::model::inventory::Limited;
use crate::model::{Map, Name};

/// Slurm's main loop runs each minute.
const LONGEST_HANDOVER: u32 = 120;

/// A moment at which a candidate would have stopped holding a job back.
#[derive(Clone, Copy)]
pub struct Probe {
    pub instant: u32,
    pub ask: u32,
    gauge: u32,
    /// Since when it would have.
    since: u32,
}

pub struct Candidates {
    limits: Limits,
    /// In order of time.
    pub probes: Vec<Probe>,
}

impl Candidates {
    pub fn of(queue: &Queue) -> Candidates {
        let mut gauges = Numbered::default();
        let of_owner = |owner: &Owner| {
            let gauge =
                |resource| Gauge { of: Limited::User, who: owner.user, resource, most: 0, peak: 0, is_inferred: true };
            // A count of jobs that includes those without GPUs is not known, so it is only tried by partition.
            let ways =
                [(Resource::Gpus, Name::NONE), (Resource::Gpus, owner.partition), (Resource::Jobs, owner.partition)];
            let ways = ways.into_iter().skip(usize::from(owner.partition.is_none())).filter(|_| owner.user.is_some());
            ways.map(|(resource, partition)| gauges.number((gauge(resource), owner.cluster, owner.qos, partition)))
                .collect()
        };
        let of_owners = queue.owners.iter().map(of_owner).collect();
        let mut limits = Limits { gauges: gauges.list.into_iter().map(|(gauge, ..)| gauge).collect(), of_owners };
        limits.find_peaks(queue);
        limits.gauges.iter_mut().for_each(|gauge| gauge.most = gauge.peak);
        Candidates { probes: probes(queue, &limits), limits }
    }

    /// `causes` has, for each probe, why its job waited just before.
    pub fn judge(mut self, queue: &Queue, causes: &[Option<Cause>]) -> Limits {
        #[derive(Clone, Copy, Default)]
        struct Tally {
            tests: u32,
            handovers: u32,
            /// Whether another's job started meanwhile, or Reason names the user's limit.
            is_backed: bool,
        }
        let mut tallies = vec![Tally::default(); self.limits.gauges.len()];
        for (probe, cause) in self.probes.iter().zip(causes) {
            let (ask, tally) = (&queue.asks[probe.ask as usize], &mut tallies[probe.gauge as usize]);
            let is_named = ask.reason == Some(Limited::User) && *cause == Some(Cause::OwnerLimit);
            let is_stated = || {
                queue.limits.of(ask.owner).iter().any(|&own| {
                    let gauge = &queue.limits.gauges[own as usize];
                    !gauge.admits(gauge.peak, queue.shape(ask))
                })
            };
            if *cause != Some(Cause::Unexplained) && (!is_named || is_stated()) {
                continue;
            }
            tally.tests += 1;
            if ask.until - probe.instant <= LONGEST_HANDOVER.min((probe.instant - probe.since) / 2 + 1) {
                tally.handovers += 1;
                tally.is_backed = tally.is_backed || is_named || others_started(queue, probe);
            }
        }
        let holds = |tally: &Tally| {
            (tally.handovers >= 2 || tally.handovers == 1 && tally.is_backed) && 3 * tally.handovers >= 2 * tally.tests
        };
        // Of an owner's candidates, the one that explains most. On a tie the first, which is the widest.
        let mut is_kept = vec![false; tallies.len()];
        for own in &self.limits.of_owners {
            let holding = own.iter().rev().map(|&gauge| gauge as usize).filter(|&gauge| holds(&tallies[gauge]));
            holding.max_by_key(|&gauge| tallies[gauge].handovers).into_iter().for_each(|gauge| is_kept[gauge] = true);
        }
        self.limits.retain(|index, _| is_kept[index]);
        self.limits
    }
}

fn others_started(queue: &Queue, probe: &Probe) -> bool {
    const MOST_LOOKED_AT: usize = 256;
    let ask = |index: &u32| &queue.asks[*index as usize];
    let (own, first) = (ask(&probe.ask), queue.by_until.partition_point(|index| ask(index).until <= probe.since));
    let neighbours = queue.shape(own).pool.map_or(&[][..], |pool| &queue.site.pools[pool as usize].neighbours);
    let started = queue.by_until[first..].iter().map(ask).take_while(|other| other.until < probe.instant);
    started.take(MOST_LOOKED_AT).any(|other| {
        other.fate == Fate::Started
            && queue.owners[other.owner as usize].user != queue.owners[own.owner as usize].user
            && queue.shape(other).pool.is_some_and(|pool| neighbours.contains(&pool))
    })
}

fn probes(queue: &Queue, limits: &Limits) -> Vec<Probe> {
    const STEPS_KEPT: usize = 8;
    // Each gauge's latest levels, with the instant from which each held.
    let (mut steps, mut probes) = (vec![Vec::<(u32, i64)>::new(); limits.gauges.len()], Map::default());
    queue.each_change(|index, ask, sign| {
        let (shape, instant) = (queue.shape(ask), if sign > 0 { ask.until } else { ask.end });
        for &gauge in limits.of(ask.owner) {
            let (own, steps) = (&limits.gauges[gauge as usize], &mut steps[gauge as usize]);
            if sign > 0 && ask.fate == Fate::Started && ask.until > ask.eligible {
                let mut held = steps.windows(2).rev().take_while(|pair| pair[1].0 > ask.eligible);
                if let Some(pair) = held.find(|pair| !own.admits(pair[0].1, shape)) {
                    let probe = Probe { instant: pair[1].0, ask: index, gauge, since: pair[0].0.max(ask.eligible) };
                    // Jobs that one ending lets in together are one test.
                    probes.entry((probe.instant, gauge)).or_insert(probe);
                }
            }
            let level = steps.last().map_or(0, |step| step.1) + sign * own.charge(shape);
            // The starts of an instant are kept apart from its ends, or a handover would leave no trace.
            match steps.last_mut() {
                Some(last) if last.0 == instant && sign < 0 => last.1 = level,
                _ => steps.push((instant, level)),
            }
            if steps.len() > 2 * STEPS_KEPT {
                steps.drain(..STEPS_KEPT);
            }
        }
    });
    let mut probes: Vec<Probe> = probes.into_values().filter(|probe| probe.since < probe.instant).collect();
    radsort::sort_by_key(&mut probes, |probe| (probe.instant, probe.gauge));
    probes
}
