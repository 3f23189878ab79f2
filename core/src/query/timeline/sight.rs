//! Questions about the bars in some lanes during some time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::{Bar, Basis, Lane, Timeline};
use crate::engine::ledger::Holder;
use crate::model::Set;

/// A time, in milliseconds.
pub type Millis = Range<i64>;

impl Bar {
    /// Its allocated GPU-hours within a time that it touches.
    #[inline(always)]
    pub fn hours_in(&self, time: &Millis) -> f64 {
        (self.to.min(time.end) - self.from.max(time.start)) as f64 * f64::from(self.cards) * (1.0 / 3.6e6)
    }
}

impl Lane {
    #[inline]
    pub fn during(&self, time: &Millis) -> &[Bar] {
        let later = &self.bars[self.bars.partition_point(|bar| bar.to <= time.start)..];
        &later[..later.partition_point(|bar| bar.from < time.end)]
    }
}

/// What some bars come to.
#[derive(Default)]
pub struct Held {
    pub holders: usize,
    pub hours_by_kind: Vec<f64>,
}

impl Timeline {
    fn bars<'a>(&'a self, lanes: Range<usize>, time: &'a Millis) -> impl Iterator<Item = (usize, &'a Bar)> {
        lanes.flat_map(|lane| self.lanes[lane].during(time).iter().map(move |bar| (lane, bar)))
    }

    /// `kind` gives each bar a small number.
    pub fn held(&self, lanes: Range<usize>, time: &Millis, kind: &dyn Fn(&Bar) -> u8) -> Held {
        let (mut held, mut holders) = (Held::default(), Set::default());
        for (_, bar) in self.bars(lanes, time).filter(|(_, bar)| bar.basis != Basis::Unheld) {
            let kind = usize::from(kind(bar));
            holders.insert(bar.holder.0);
            held.hours_by_kind.resize(held.hours_by_kind.len().max(kind + 1), 0.0);
            held.hours_by_kind[kind] += bar.hours_in(time);
        }
        Held { holders: holders.len(), ..held }
    }

    /// Each lane in which a holder is, with the time that it has there without a break.
    pub fn stays(&self, holder: Holder, lanes: Range<usize>, time: &Millis) -> Vec<(usize, Millis)> {
        let mut stays: Vec<(usize, Millis)> = Vec::new();
        for lane in lanes {
            for bar in self.lanes[lane].during(time).iter().filter(|bar| bar.holder == holder) {
                match stays.last_mut() {
                    Some((last, stay)) if *last == lane && stay.end >= bar.from => stay.end = bar.to,
                    _ => stays.push((lane, bar.from..bar.to)),
                }
            }
        }
        stays
    }

    /// The longest bars with their lanes, from the top down; how many more there are; and the hours of those.
    pub fn longest(&self, lanes: Range<usize>, time: &Millis, most: usize) -> (Vec<(usize, Bar)>, usize, f64) {
        let (mut longest, mut count) = (BinaryHeap::<Reverse<(i64, usize)>>::new(), 0);
        for (number, (_, bar)) in self.bars(lanes.clone(), time).enumerate() {
            let key = Reverse((bar.to.min(time.end) - bar.from.max(time.start), usize::MAX - number));
            if longest.len() < most {
                longest.push(key);
            } else if longest.peek().is_some_and(|shortest| key < *shortest) {
                longest.pop();
                longest.push(key);
            }
            count += 1;
        }
        let mut is_kept = vec![false; count];
        longest.iter().for_each(|Reverse((_, number))| is_kept[usize::MAX - number] = true);
        let (mut kept, mut other_hours) = (Vec::new(), 0.0);
        for ((lane, bar), is_kept) in self.bars(lanes, time).zip(is_kept) {
            if is_kept { kept.push((lane, *bar)) } else { other_hours += bar.hours_in(time) }
        }
        (kept, count - longest.len(), other_hours)
    }
}
