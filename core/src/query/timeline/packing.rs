//! Puts the bars of one node into lanes, so that none hides another.

use std::cmp::Ordering;

use super::{Bar, FULL, Lane};
use crate::fleet::Device;
use crate::model::in_stretches;
use crate::query::Scope;

/// A GPU that telemetry knows.
pub struct Real {
    pub device: u32,
    pub held: Vec<Bar>,
    /// In order of time.
    pub unheld: Vec<Bar>,
    cards: f32,
    /// Milliseconds.
    sampled: (i64, i64),
    step: i64,
}

impl Real {
    pub fn new(index: u32, device: &Device) -> Real {
        let sampled = device.sampled.map_or((0, 0), |own| (own.from * 1000, own.to * 1000));
        let (held, unheld) = Default::default();
        Real { device: index, held, unheld, cards: device.weight as f32, sampled, step: device.step }
    }

    /// Whether no sample speaks against the bar's having been on this GPU.
    fn could_have_had(&self, bar: &Bar) -> bool {
        let is_unseen = bar.to <= self.sampled.0 || bar.from >= self.sampled.1 || bar.to - bar.from < self.step;
        is_unseen && bar.cards <= self.cards + 1e-4
    }
}

/// The real GPUs first, then as few more lanes as hold the rest.
pub fn lanes(scope: &Scope, mut real: Vec<Real>, mut loose: Vec<Bar>) -> Vec<Lane> {
    sort(scope, &mut loose);
    for own in &mut real {
        sort(scope, &mut own.held);
        own.held = stacked(&own.held, own.cards);
    }
    if let Some(first_sample) = real.iter().map(|own| own.sampled.0).min() {
        loose = one_by_one(loose).collect();
        // A job keeps its lane through the minutes before its first sample, and through gaps.
        settle(scope, &mut real, &mut loose, &|_, _, carries_on| carries_on);
        // Working away from the samples leaves no gap too short to use.
        let mut earlier: Vec<Bar> = loose.extract_if(.., |bar| bar.to <= first_sample).collect();
        settle(scope, &mut real, &mut loose, &|own, bar, _| own.could_have_had(bar));
        mirror(scope, &mut real, &mut earlier);
        settle(scope, &mut real, &mut earlier, &|own, bar, _| own.could_have_had(bar));
        mirror(scope, &mut real, &mut earlier);
        loose.append(&mut earlier);
        sort(scope, &mut loose);
    }
    let real = real.into_iter().map(|own| Lane { device: Some(own.device), bars: with_gaps_filled(own) });
    real.chain(packed(loose).into_iter().map(|bars| Lane { device: None, bars })).collect()
}

fn one_by_one(bars: Vec<Bar>) -> impl Iterator<Item = Bar> {
    bars.into_iter().flat_map(|bar| std::iter::repeat_n(Bar { copies: 1, ..bar }, bar.copies.into()))
}

/// By time. IDs break a tie, so that the order of the files does not.
fn sort(scope: &Scope, bars: &mut Vec<Bar>) {
    let id = |bar: &Bar| bar.holder.job().map(|place| scope.jobs().get(place)).map(|job| (job.id_number, job.id_part));
    let order = order_of(bars, |bar| bar.from, &|a, b| {
        a.to.cmp(&b.to).then_with(|| match a.holder == b.holder {
            true => (a.class, a.top).cmp(&(b.class, b.top)),
            false => (a.top, id(a), a.holder).cmp(&(b.top, id(b), b.holder)),
        })
    });
    *bars = order.into_iter().map(|index| bars[index]).collect();
}

/// The indexes of the bars by one of their times. Plain numbers sort much faster than bars, so each is first put with
/// the others of its second.
#[inline(never)]
fn order_of(bars: &[Bar], time: fn(&Bar) -> i64, tie: &dyn Fn(&Bar, &Bar) -> Ordering) -> Vec<usize> {
    let first = bars.iter().map(time).min().unwrap_or(0);
    let second = |bar: &Bar| ((time(bar) - first) as u64 / 1000).min(u32::MAX.into());
    let mut keys: Vec<u64> = bars.iter().zip(0..).map(|(bar, index)| second(bar) << 32 | index).collect();
    keys.sort_unstable();
    let bar = |key: &u64| &bars[*key as u32 as usize];
    for alike in keys.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|alike| alike.len() > 1) {
        alike.sort_unstable_by(|a, b| time(bar(a)).cmp(&time(bar(b))).then_with(|| tie(bar(a), bar(b))));
    }
    keys.into_iter().map(|key| key as u32 as usize).collect()
}

/// Turns time round.
fn mirror(scope: &Scope, real: &mut [Real], loose: &mut Vec<Bar>) {
    real.iter_mut().for_each(|own| own.sampled = (-own.sampled.1, -own.sampled.0));
    for bars in real.iter_mut().map(|own| &mut own.held).chain([loose]) {
        bars.iter_mut().for_each(|bar| (bar.from, bar.to) = (-bar.to, -bar.from));
        bars.reverse();
        sort(scope, bars);
    }
}

/// Moves each loose bar to the first GPU that is free for it and that `suits`, which is also told whether the bar's
/// holder has that GPU just before or after.
fn settle(scope: &Scope, real: &mut [Real], loose: &mut Vec<Bar>, suits: &dyn Fn(&Real, &Bar, bool) -> bool) {
    let mut added: Vec<Vec<Bar>> = vec![Vec::new(); real.len()];
    loose.retain(|bar| {
        let fits = |(own, added): &(&Real, &mut Vec<Bar>)| {
            let (before, after) = own.held.split_at(own.held.partition_point(|other| other.to <= bar.from));
            let is_free = after.first().is_none_or(|next| next.from >= bar.to)
                && added.last().is_none_or(|last| last.to <= bar.from);
            let touches = |other: &Bar| other.holder == bar.holder && (other.to == bar.from || other.from == bar.to);
            is_free && suits(own, bar, [before.last(), after.first(), added.last()].into_iter().flatten().any(touches))
        };
        real.iter().zip(&mut added).find(fits).map(|(_, added)| added.push(*bar)).is_none()
    });
    for (own, mut added) in real.iter_mut().zip(added).filter(|(_, added)| !added.is_empty()) {
        own.held.append(&mut added);
        sort(scope, &mut own.held);
    }
}

/// Cuts bars wherever another begins or ends, and gives each a height by its share of the GPU.
fn stacked(bars: &[Bar], cards: f32) -> Vec<Bar> {
    let (mut stacked, mut active, mut waiting) = (Vec::with_capacity(bars.len()), Vec::<Bar>::new(), bars);
    let mut from = i64::MIN;
    while let Some(first) = active.first().or(waiting.first()) {
        from = from.max(first.from);
        let starting;
        (starting, waiting) = waiting.split_at(waiting.iter().take_while(|bar| bar.from <= from).count());
        active.extend(starting);
        let to = active.iter().map(|bar| bar.to).chain(waiting.first().map(|next| next.from)).min().unwrap_or(from);
        let (whole, mut reached) = (active.iter().map(|bar| bar.cards).sum::<f32>().max(cards), 0.0);
        let level = |cards: f32| FULL - (cards / whole * f32::from(FULL)).round() as u8;
        for bar in &active {
            stacked.push(Bar { from, to, bottom: level(reached), top: level(reached + bar.cards), ..*bar });
            reached += bar.cards;
        }
        active.retain(|bar| bar.to > to);
        from = to;
    }
    stacked
}

/// The held bars, and between them what the samples show of the rest of the time.
fn with_gaps_filled(Real { held, unheld, .. }: Real) -> Vec<Bar> {
    let (mut bars, mut held, mut reached) = (Vec::new(), held.into_iter().peekable(), i64::MIN);
    for filler in unheld {
        while reached < filler.to {
            let next = held.next_if(|bar| bar.from < filler.to);
            let (from, to) = (reached.max(filler.from), next.map_or(filler.to, |bar| bar.from));
            bars.extend((from < to).then_some(Bar { from, to, ..filler }));
            bars.extend(next);
            reached = next.map_or(filler.to, |bar| bar.to);
        }
        // The rest of a stack.
        bars.extend(std::iter::from_fn(|| held.next_if(|bar| bar.from < reached)));
    }
    bars.extend(held);
    bars
}

/// The lanes that are not in use, a bit for each. Those that nothing has used yet are free too.
#[derive(Default)]
struct FreeLanes {
    words: Vec<u64>,
    /// No word before this has a free lane.
    first: usize,
}

impl FreeLanes {
    fn take_topmost(&mut self) -> usize {
        self.first += self.words[self.first..].iter().take_while(|&&word| word == 0).count();
        if self.first == self.words.len() {
            self.words.push(u64::MAX);
        }
        let word = &mut self.words[self.first];
        let bit = word.trailing_zeros();
        *word ^= 1 << bit;
        self.first * 64 + bit as usize
    }

    fn give_back(&mut self, lane: usize) {
        self.words[lane / 64] |= 1 << (lane % 64);
        self.first = self.first.min(lane / 64);
    }
}

/// Each bar takes the topmost free lane, which needs no more lanes than there are bars at any one time.
/// The bars are in order of their starts, and none is empty.
fn packed(bars: Vec<Bar>) -> Vec<Vec<Bar>> {
    let (mut free, mut lane_of_copy, mut lengths) = (FreeLanes::default(), Vec::<u32>::new(), Vec::<usize>::new());
    let ends = order_of(&bars, |bar| bar.to, &|_, _| Ordering::Equal);
    let (mut ends, mut first_copies) = (ends.into_iter().peekable(), Vec::with_capacity(bars.len()));
    in_stretches(&bars, |stretch| {
        for bar in stretch {
            while let Some(ended) = ends.next_if(|&index| bars[index].to <= bar.from) {
                let lanes = &lane_of_copy[first_copies[ended]..][..bars[ended].copies.into()];
                lanes.iter().for_each(|&lane| free.give_back(lane as usize));
            }
            first_copies.push(lane_of_copy.len());
            for _ in 0..bar.copies {
                let lane = free.take_topmost();
                lengths.resize(lengths.len().max(lane + 1), 0);
                lengths[lane] += 1;
                lane_of_copy.push(lane as u32);
            }
        }
    });
    drop((ends, first_copies));
    let mut lanes: Vec<Vec<Bar>> = lengths.into_iter().map(Vec::with_capacity).collect();
    let mut lane_of_copy = lane_of_copy.into_iter();
    in_stretches(&bars, |stretch| {
        for bar in stretch {
            let own = lane_of_copy.by_ref().take(bar.copies.into());
            own.for_each(|lane| lanes[lane as usize].push(Bar { copies: 1, ..*bar }));
        }
    });
    lanes
}
