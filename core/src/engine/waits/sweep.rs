//! Goes through the recorded history, and gives each second of waiting its cause.

use super::cause::{Cause, Seconds};
use super::floor::{Floor, Share};
use super::inference::Probe;
use super::limits::Limits;
use super::line::{Line, NOBODY};
use super::queue::{Ask, Fate, Queue};
use super::task::Pace;
use crate::model::Map;

/// A part of one ask's wait, from Eligible, that has no cut within it.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub ask: u32,
    pub from: u32,
    pub to: u32,
    pub seconds: Seconds,
}

/// The causes of all waits.
pub struct Causes {
    /// By ask and time.
    stretches: Vec<Stretch>,
    /// Where each ask's begin, and one more.
    firsts: Vec<u32>,
    /// For each probe, why its job waited just before.
    pub probed: Vec<Option<Cause>>,
}

impl Causes {
    pub fn of(&self, ask: u32) -> &[Stretch] {
        self.firsts
            .get(ask as usize..ask as usize + 2)
            .map_or(&[], |ends| &self.stretches[ends[0] as usize..ends[1] as usize])
    }

    pub fn seconds(&self, ask: u32, cause: Cause) -> u32 {
        self.of(ask).iter().map(|stretch| stretch.seconds[cause]).sum()
    }
}

struct Waiter {
    line: u32,
    place: usize,
    since: u32,
    reading: Seconds,
}

#[derive(Clone, Default)]
struct PoolState {
    /// Those that have members.
    lines: Vec<u32>,
    /// Its own earliest job that waits for more than is free.
    blocker: Option<u32>,
    is_stale: bool,
}

struct Sweep<'a> {
    queue: &'a Queue,
    limits: &'a Limits,
    floor: Floor<'a>,
    levels: Vec<i64>,
    /// For each gauge, the pools in which it has held jobs back.
    watching: Vec<Vec<u32>>,
    lines: Vec<Line>,
    line_numbers: Map<(u32, Vec<u32>, bool), u32>,
    waiters: Map<u32, Waiter>,
    pools: Vec<PoolState>,
    stale: Vec<u32>,
    /// How many runs have started, and how many have ended.
    runs: [u32; 2],
    /// For each shape, those counts when it was last tried on the floor, and what stood in its way.
    tried: Vec<([u32; 2], Option<Cause>)>,
    /// Of running jobs whose nodes are not known, in pools of several cells.
    loose: Map<u32, Vec<Share>>,
    shares: Vec<Share>,
    stretches: Vec<Stretch>,
}

/// `cuts` and `probes` are in order of time.
pub async fn sweep(queue: &Queue, limits: &Limits, cuts: &[u32], probes: &[Probe], pace: &mut Pace) -> Causes {
    let (lines, line_numbers, waiters, stale, loose, shares, stretches) = Default::default();
    let mut sweep = Sweep {
        queue,
        limits,
        floor: Floor::new(&queue.site, true),
        levels: vec![0; limits.gauges.len()],
        watching: vec![Vec::new(); limits.gauges.len()],
        pools: vec![PoolState::default(); queue.site.pools.len()],
        runs: [0; 2],
        tried: vec![([u32::MAX; 2], None); queue.shapes.len()],
        lines,
        line_numbers,
        waiters,
        stale,
        loose,
        shares,
        stretches,
    };
    let (asks, mut probed) = (&queue.asks, Vec::with_capacity(probes.len()));
    let (mut arrived, mut untils, mut ends, mut cuts) = (0, &queue.by_until[..], &queue.by_end[..], cuts);
    while let Some(&next) = untils.first() {
        let arrival = asks.get(arrived).map_or(u32::MAX, |ask| ask.eligible);
        let ending = ends.first().map_or(u32::MAX, |&index| asks[index as usize].end);
        let now = asks[next as usize].until.min(arrival).min(ending).min(cuts.first().copied().unwrap_or(u32::MAX));
        while let Some(probe) = probes.get(probed.len()).filter(|probe| probe.instant <= now) {
            probed.push(sweep.waiters.get(&probe.ask).map(|own| sweep.lines[own.line as usize].cause_of(probe.ask)));
        }
        let mut steps = 1;
        if cuts.first() == Some(&now) {
            cuts = &cuts[1..];
            steps += sweep.waiters.len();
            sweep.cut(now);
        }
        while let Some((&index, rest)) = ends.split_first().filter(|(index, _)| asks[**index as usize].end == now) {
            sweep.run(index, -1);
            ends = rest;
        }
        while let Some((&index, rest)) = untils.split_first().filter(|(index, _)| asks[**index as usize].until == now) {
            sweep.leave(now, index);
            sweep.run(index, 1);
            untils = rest;
        }
        while let Some(ask) = asks.get(arrived).filter(|ask| ask.eligible == now) {
            sweep.join(now, arrived as u32, ask);
            arrived += 1;
        }
        if pace.is_due(steps + sweep.judge(now) / 8) {
            pace.pause(asks.len() - untils.len(), asks.len()).await;
        }
    }
    let (mut stretches, mut firsts) = (sweep.stretches, vec![0; asks.len() + 1]);
    radsort::sort_by_key(&mut stretches, |stretch| stretch.ask);
    stretches.shrink_to_fit();
    stretches.iter().for_each(|stretch| firsts[stretch.ask as usize + 1] += 1);
    (1..firsts.len()).for_each(|index| firsts[index] += firsts[index - 1]);
    Causes { stretches, firsts, probed }
}

impl Waiter {
    fn stretch_until(&mut self, now: u32, ask: u32, line: &mut Line) -> Option<Stretch> {
        let (reading, from) = (line.read(now, self.place), std::mem::replace(&mut self.since, now));
        let before = std::mem::replace(&mut self.reading, reading);
        let seconds = Seconds(std::array::from_fn(|cause| reading.0[cause] - before.0[cause]));
        (from < now).then_some(Stretch { ask, from, to: now, seconds })
    }
}

impl Sweep<'_> {
    fn touch(pools: &mut [PoolState], stale: &mut Vec<u32>, touched: &[u32]) {
        for &pool in touched {
            let own = &mut pools[pool as usize];
            if !own.lines.is_empty() && !std::mem::replace(&mut own.is_stale, true) {
                stale.push(pool);
            }
        }
    }

    fn cut(&mut self, now: u32) {
        for (&ask, waiter) in &mut self.waiters {
            self.stretches.extend(waiter.stretch_until(now, ask, &mut self.lines[waiter.line as usize]));
        }
    }

    /// Starts or ends a run.
    fn run(&mut self, index: u32, sign: i64) {
        let ask = &self.queue.asks[index as usize];
        if ask.end == ask.until {
            return;
        }
        let (shape, site) = (self.queue.shape(ask), &self.queue.site);
        self.floor.as_recorded(shape, &self.queue.seats[ask.seats as usize], &mut self.shares);
        if ask.seats == 0 && shape.pool.is_some_and(|pool| site.pools[pool as usize].cells.len() > 1) {
            match sign > 0 {
                true => _ = self.loose.insert(index, self.shares.clone()),
                false => self.shares = self.loose.remove(&index).unwrap_or_default(),
            }
        }
        self.floor.take(&self.shares, sign);
        self.runs[usize::from(sign < 0)] += 1;
        for share in &self.shares {
            Sweep::touch(&mut self.pools, &mut self.stale, self.floor.affected_by(share));
        }
        for &gauge in self.limits.of(ask.owner) {
            self.levels[gauge as usize] += sign * self.limits.gauges[gauge as usize].charge(shape);
            Sweep::touch(&mut self.pools, &mut self.stale, &self.watching[gauge as usize]);
        }
    }

    fn join(&mut self, now: u32, index: u32, ask: &Ask) {
        let shape = self.queue.shape(ask);
        let Some(pool) = shape.pool.filter(|_| ask.fate != Fate::Fixed && ask.until > now) else { return };
        let can_hold = |gauge: &u32| {
            let own = &self.limits.gauges[*gauge as usize];
            !own.admits(own.peak, shape)
        };
        let key =
            (ask.shape, self.limits.of(ask.owner).iter().copied().filter(can_hold).collect(), ask.reason.is_some());
        let line = *self.line_numbers.entry(key).or_insert_with_key(|(shape, gauges, has_reason)| {
            for &gauge in gauges {
                let watching = &mut self.watching[gauge as usize];
                watching.extend((!watching.contains(&pool)).then_some(pool));
            }
            self.lines.push(Line::new(*shape, pool, gauges.clone(), *has_reason));
            self.lines.len() as u32 - 1
        });
        let (own, lines) = (&mut self.lines[line as usize], &mut self.pools[pool as usize].lines);
        if !std::mem::replace(&mut own.is_listed, true) {
            lines.push(line);
        }
        let place = own.join(now, index);
        self.waiters.insert(index, Waiter { line, place, since: now, reading: own.read(now, place) });
        Sweep::touch(&mut self.pools, &mut self.stale, &[pool]);
    }

    fn leave(&mut self, now: u32, index: u32) {
        let Some(mut waiter) = self.waiters.remove(&index) else { return };
        let line = &mut self.lines[waiter.line as usize];
        self.stretches.extend(waiter.stretch_until(now, index, line));
        line.leave(waiter.place);
        Sweep::touch(&mut self.pools, &mut self.stale, &[line.pool]);
    }

    /// Many lines have one shape, and differ only in their owner's limits.
    fn obstacle(&mut self, shape: u32, pool: u32) -> Option<Cause> {
        let (tried, shape) = (&mut self.tried[shape as usize], &self.queue.shapes[shape as usize]);
        if tried.0 != self.runs {
            let obstacle = match () {
                // Nothing is known of GPUs on which nothing ever ran.
                _ if self.queue.site.pools[pool as usize].cells.is_empty() => Some(Cause::Unexplained),
                _ if self.floor.free(pool) < shape.asked => Some(Cause::PoolFull),
                // Only an end makes room.
                _ if tried.1 == Some(Cause::Stranded) && tried.0[1] == self.runs[1] => tried.1,
                _ => (!self.floor.find(shape, &mut self.shares)).then_some(Cause::Stranded),
            };
            *tried = (self.runs, obstacle);
        }
        tried.1
    }

    /// As far as the line's own jobs decide it.
    fn cause(&mut self, line: u32) -> Cause {
        let Line { shape, pool, has_reason, ref gauges, .. } = self.lines[line as usize];
        let mut is_held = [false; 2];
        for &gauge in gauges {
            let own = &self.limits.gauges[gauge as usize];
            is_held[usize::from(own.is_inferred)] |=
                !own.admits(self.levels[gauge as usize], &self.queue.shapes[shape as usize]);
        }
        let with_room = match is_held {
            [true, _] => return Cause::OwnerLimit,
            _ if has_reason => Cause::OwnerLimit,
            [_, true] => Cause::InferredLimit,
            _ => Cause::Unexplained,
        };
        self.obstacle(shape, pool).unwrap_or(with_room)
    }

    /// Brings the lines of the pools that an instant touched up to date, and gives how many those are.
    fn judge(&mut self, now: u32) -> usize {
        let (site, mut steps) = (&self.queue.site, 0);
        for index in 0..self.stale.len() {
            let pool = self.stale[index] as usize;
            let (mut lines, mut blocker) = (std::mem::take(&mut self.pools[pool].lines), None);
            steps += lines.len();
            lines.retain(|&number| {
                let cause = self.cause(number);
                let line = &mut self.lines[number as usize];
                line.is_listed = line.oldest() != NOBODY;
                line.set(now, cause, line.blocker);
                // Nobody keeps room for a job that is larger than its pool.
                let can_run = self.queue.shapes[line.shape as usize].gpus <= site.pools[pool].gpus;
                if matches!(cause, Cause::PoolFull | Cause::Stranded) && line.is_listed && can_run {
                    blocker = Some(line.oldest().min(blocker.unwrap_or(NOBODY)));
                }
                line.is_listed
            });
            self.pools[pool].lines = lines;
            if std::mem::replace(&mut self.pools[pool].blocker, blocker) != blocker {
                Sweep::touch(&mut self.pools, &mut self.stale, &site.pools[pool].neighbours);
            }
        }
        for pool in self.stale.drain(..).map(|pool| pool as usize) {
            let blockers = site.pools[pool].neighbours.iter().filter_map(|&own| self.pools[own as usize].blocker);
            let blocker = blockers.min().unwrap_or(NOBODY);
            for &line in &self.pools[pool].lines {
                let line = &mut self.lines[line as usize];
                line.set(now, line.cause, blocker);
            }
            self.pools[pool].is_stale = false;
        }
        steps
    }
}
