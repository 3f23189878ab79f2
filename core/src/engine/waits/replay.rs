//! Runs the recorded jobs again, with the recorded order of starts as their priority.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use super::floor::{Floor, Share};
use super::limits::Limits;
use super::queue::{Ask, Fate, Queue, Shape};
use super::site::Site;
use super::task::Pace;
use crate::model::Map;

/// How many waiting jobs are tried for the room that the first cannot use.
const BACKFILL_DEPTH: usize = 16;

/// Slurm's main loop runs each minute.
const LONGEST_LAG: u32 = 120;

/// One ask as a replay takes it.
#[derive(Clone, Copy)]
pub struct Entrant {
    pub ask: u32,
    /// How long it runs.
    pub seconds: u32,
    /// How long it is held up when it could first start.
    pub hold: u32,
}

pub struct Rules<'a> {
    pub site: &'a Site,
    pub limits: &'a Limits,
    pub heeds_nodes: bool,
    /// Whether a job may pass one of higher priority that it does not delay.
    pub backfills: bool,
    /// Whether a hold is over at the recorded start, at the latest.
    pub holds_end: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Timer {
    Ready,
    /// A fixed job starts, or one that never started leaves.
    Recorded,
}

/// Entrants go by their index, which is their priority.
struct Replay<'a> {
    queue: &'a Queue,
    rules: &'a Rules<'a>,
    entrants: Vec<Entrant>,
    floor: Floor<'a>,
    /// For each shape, whether any nodes could hold it. If not, its GPUs are only counted.
    fits_nodes: Vec<Option<bool>>,
    empty: Floor<'a>,
    levels: Vec<i64>,
    waiting: Vec<BTreeSet<u32>>,
    /// For each gauge, the jobs that it holds back, by what they would add.
    parked: Vec<BTreeMap<i64, BTreeSet<u32>>>,
    timers: BinaryHeap<Reverse<(u32, Timer, u32)>>,
    running: BTreeMap<(u32, u32), Vec<Share>>,
    shares: Vec<Share>,
    untils: Vec<u32>,
    /// The pools in which a job may now be able to start.
    stale: BTreeSet<u32>,
    /// The gauge from which each waiting job was last let go.
    unparked: Map<u32, u32>,
}

const NOT_YET: u32 = u32::MAX;

/// When each entrant starts or leaves. They come in order of priority, and each that starts must fit its pool.
pub async fn replay(queue: &Queue, rules: &Rules<'_>, entrants: Vec<Entrant>, pace: &mut Pace) -> Vec<u32> {
    let mut arrivals: Vec<u32> = (0..entrants.len() as u32).collect();
    radsort::sort_by_key(&mut arrivals, |&rank| entrants[rank as usize].ask);
    let (timers, running, shares, stale, unparked) = Default::default();
    let mut replay = Replay {
        queue,
        rules,
        floor: Floor::new(rules.site, rules.heeds_nodes),
        empty: Floor::new(rules.site, rules.heeds_nodes),
        fits_nodes: vec![None; queue.shapes.len()],
        levels: vec![0; rules.limits.gauges.len()],
        waiting: vec![BTreeSet::new(); rules.site.pools.len()],
        parked: vec![BTreeMap::new(); rules.limits.gauges.len()],
        untils: vec![NOT_YET; entrants.len()],
        entrants,
        timers,
        running,
        shares,
        stale,
        unparked,
    };
    let mut arrived = 0;
    loop {
        let arrival = arrivals.get(arrived).map(|&rank| replay.ask(rank).eligible);
        let ending = replay.running.first_key_value().map(|((end, _), _)| *end);
        let timer = replay.timers.peek().map(|timer| timer.0.0);
        let Some(now) = [arrival, ending, timer].into_iter().flatten().min() else { break };
        while let Some(entry) = replay.running.first_entry().filter(|entry| entry.key().0 <= now) {
            let ((_, rank), shares) = entry.remove_entry();
            replay.release(rank, &shares);
        }
        while let Some(&rank) = arrivals.get(arrived).filter(|&&rank| replay.ask(rank).eligible <= now) {
            replay.arrive(now, rank);
            arrived += 1;
        }
        while let Some(&Reverse((_, timer, rank))) = replay.timers.peek().filter(|timer| timer.0.0 <= now) {
            replay.timers.pop();
            replay.ring(now, timer, rank);
        }
        if pace.is_due(1 + replay.schedule(now)) {
            pace.pause(arrived, arrivals.len()).await;
        }
    }
    debug_assert!(!replay.untils.contains(&NOT_YET));
    replay.untils
}

impl<'a> Replay<'a> {
    fn ask(&self, rank: u32) -> &'a Ask {
        &self.queue.asks[self.entrants[rank as usize].ask as usize]
    }

    fn shape(&self, rank: u32) -> &'a Shape {
        self.queue.shape(self.ask(rank))
    }

    fn enqueue(&mut self, rank: u32) {
        if let Some(pool) = self.shape(rank).pool.filter(|_| self.untils[rank as usize] == NOT_YET) {
            self.waiting[pool as usize].insert(rank);
            self.stale.insert(pool);
        }
    }

    fn arrive(&mut self, now: u32, rank: u32) {
        let (ask, shape) = (self.ask(rank), self.shape(rank));
        if ask.fate != Fate::Started {
            self.timers.push(Reverse((ask.until.max(now), Timer::Recorded, rank)));
        }
        let is_possible = shape.pool.is_some_and(|pool| shape.gpus <= self.rules.site.pools[pool as usize].gpus);
        if ask.fate != Fate::Fixed && is_possible {
            self.enqueue(rank);
        }
    }

    fn ring(&mut self, now: u32, timer: Timer, rank: u32) {
        let (ask, shape) = (self.ask(rank), self.shape(rank));
        match (timer, ask.fate) {
            (Timer::Ready, _) => self.enqueue(rank),
            (_, Fate::Fixed) => {
                self.floor.as_recorded(shape, &self.queue.seats[ask.seats as usize], &mut self.shares);
                self.start(now, rank);
            }
            _ if self.untils[rank as usize] == NOT_YET => {
                self.untils[rank as usize] = now;
                self.dequeue(rank);
            }
            _ => {}
        }
    }

    /// Its place goes to the next that the same limit holds back.
    fn dequeue(&mut self, rank: u32) {
        let Some(pool) = self.shape(rank).pool else { return };
        if self.waiting[pool as usize].remove(&rank) {
            self.stale.extend(&self.rules.site.pools[pool as usize].neighbours);
        }
        self.unparked.remove(&rank).into_iter().for_each(|gauge| self.unpark(gauge));
    }

    fn unpark(&mut self, gauge: u32) {
        let room = self.rules.limits.gauges[gauge as usize].most - self.levels[gauge as usize];
        let is_gone = |rank: &u32| self.untils[*rank as usize] != NOT_YET;
        let of_each_size = self.parked[gauge as usize].range_mut(..=room).map(|(_, ranks)| ranks);
        let firsts =
            of_each_size.filter_map(|ranks| std::iter::from_fn(|| ranks.pop_first()).find(|rank| !is_gone(rank)));
        for rank in firsts.collect::<Vec<u32>>() {
            self.unparked.insert(rank, gauge);
            self.enqueue(rank);
        }
    }

    fn start(&mut self, now: u32, rank: u32) {
        self.untils[rank as usize] = now;
        let end = now.saturating_add(self.entrants[rank as usize].seconds).min(NOT_YET - 1);
        if end > now {
            self.floor.take(&self.shares, 1);
            self.running.insert((end, rank), self.shares.clone());
            for &gauge in self.rules.limits.of(self.ask(rank).owner) {
                self.levels[gauge as usize] += self.rules.limits.gauges[gauge as usize].charge(self.shape(rank));
            }
        }
    }

    fn release(&mut self, rank: u32, shares: &[Share]) {
        self.floor.take(shares, -1);
        let affected = shares.iter().flat_map(|share| self.floor.affected_by(share));
        self.stale.extend(affected.filter(|&&pool| !self.waiting[pool as usize].is_empty()));
        for &gauge in self.rules.limits.of(self.ask(rank).owner) {
            self.levels[gauge as usize] -= self.rules.limits.gauges[gauge as usize].charge(self.shape(rank));
            self.unpark(gauge);
        }
    }

    fn holding_back(&self, rank: u32) -> Option<u32> {
        let limits = self.rules.limits;
        let holds =
            |gauge: &u32| !limits.gauges[*gauge as usize].admits(self.levels[*gauge as usize], self.shape(rank));
        limits.of(self.ask(rank).owner).iter().copied().find(holds)
    }

    /// Leaves in `shares` where it would run.
    fn fits(&mut self, rank: u32) -> bool {
        let (ask, shape) = (self.ask(rank), self.shape(rank));
        if self.floor.find_near(shape, &self.queue.seats[ask.seats as usize], &mut self.shares) {
            return true;
        }
        let fits_nodes =
            *self.fits_nodes[ask.shape as usize].get_or_insert_with(|| self.empty.find(shape, &mut self.shares));
        self.floor.anywhere(shape, &mut self.shares);
        !fits_nodes && shape.pool.is_some_and(|pool| self.floor.free(pool) >= shape.gpus)
    }

    /// Starts a job that fits, unless it has yet to be held.
    fn admit(&mut self, now: u32, rank: u32) {
        let (hold, recorded) = (std::mem::take(&mut self.entrants[rank as usize].hold), self.ask(rank).until);
        let ends = self.rules.holds_end || self.ask(rank).fate == Fate::Left;
        let ready = now.saturating_add(hold).min(if ends { recorded } else { NOT_YET - 1 });
        // Through the moments that a scheduler takes, the GPUs are already the job's.
        match ready.saturating_sub(now) {
            lag if lag <= LONGEST_LAG.min(2 + self.entrants[rank as usize].seconds / 20) => self.start(now + lag, rank),
            _ => self.timers.push(Reverse((ready, Timer::Ready, rank))),
        }
        self.dequeue(rank);
    }

    /// A job that does not fit stops those after it in every pool that shares GPUs with its own. Gives the jobs tried.
    fn schedule(&mut self, now: u32) -> usize {
        let (pools, mut steps) = (&self.rules.site.pools, 0);
        let first = |replay: &Self, pool: u32| replay.waiting[pool as usize].first().copied();
        let mut stopped = Vec::new();
        loop {
            self.stale.retain(|&pool| !self.waiting[pool as usize].is_empty());
            let heads = self.stale.iter().filter_map(|&pool| Some((first(self, pool)?, pool)));
            let Some((rank, pool)) = heads.min() else { break };
            steps += 1;
            let is_ahead = |other: &u32| first(self, *other).is_some_and(|own| own < rank);
            if let Some(gauge) = self.holding_back(rank) {
                let charge = self.rules.limits.gauges[gauge as usize].charge(self.shape(rank));
                self.parked[gauge as usize].entry(charge).or_default().insert(rank);
                self.dequeue(rank);
            } else if !pools[pool as usize].neighbours.iter().any(is_ahead) && self.fits(rank) {
                self.admit(now, rank);
            } else {
                self.stale.remove(&pool);
                stopped.extend((!stopped.contains(&pool)).then_some(pool));
            }
            if self.rules.backfills && self.stale.is_empty() {
                stopped.drain(..).for_each(|pool| steps += self.backfill(now, pool));
            }
        }
        steps
    }

    /// Starts later jobs that end before the first in their way has room.
    fn backfill(&mut self, now: u32, pool: u32) -> usize {
        let neighbours = &self.rules.site.pools[pool as usize].neighbours;
        let firsts = neighbours.iter().filter_map(|&own| Some((*self.waiting[own as usize].first()?, own)));
        let Some((head, its_pool)) = firsts.min().filter(|_| self.floor.free(pool) > 0) else { return 0 };
        let mut lacking = self.shape(head).gpus - self.floor.free(its_pool);
        let mut ends = self
            .running
            .iter()
            .filter(|(_, shares)| shares.iter().any(|own| self.floor.affected_by(own).contains(&its_pool)));
        let has_room = ends.find(|((_, rank), _)| {
            lacking -= self.shape(*rank).gpus;
            lacking <= 0
        });
        let seconds = has_room.map_or(0, |((end, _), _)| end - now);
        let candidates: Vec<u32> = self.waiting[pool as usize].iter().copied().take(BACKFILL_DEPTH).collect();
        for &rank in &candidates {
            let is_short = self.entrants[rank as usize].seconds <= seconds && self.ask(rank).fate == Fate::Started;
            if rank != head && is_short && self.holding_back(rank).is_none() && self.fits(rank) {
                self.admit(now, rank);
            }
        }
        candidates.len()
    }
}
