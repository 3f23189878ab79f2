//! One holder's value in one column, over all time.

use std::collections::BTreeMap;

use super::{DISPUTED, UNDATED, UNLISTED, ValueId};
use crate::sorting::Order;
use crate::time::Period;

/// From each instant on, its value. Before the first it is not listed.
pub struct Timeline(Vec<(i64, ValueId)>);

impl Timeline {
    pub(super) fn of(stints: impl Iterator<Item = (Period, ValueId)>) -> Timeline {
        let ends = |(period, value): (Period, ValueId)| {
            let end = (period.to < Period::ALL.to).then_some((period.to, value, -1));
            [(period.from, value, 1)].into_iter().chain(end)
        };
        let mut events: Vec<(i64, ValueId, i32)> = stints.flat_map(ends).collect();
        events.order();
        let (mut open, mut changes) = (BTreeMap::<ValueId, i32>::new(), Vec::new());
        for at_once in events.chunk_by(|a, b| a.0 == b.0) {
            at_once.iter().for_each(|&(_, value, step)| *open.entry(value).or_default() += step);
            open.retain(|_, rows| *rows > 0);
            let value = if open.len() > 1 { DISPUTED } else { open.keys().next().copied().unwrap_or(UNLISTED) };
            if changes.last().map_or(UNLISTED, |&(_, last)| last) != value {
                changes.push((at_once[0].0, value));
            }
        }
        Timeline(changes)
    }

    #[inline]
    pub fn at(&self, instant: Option<i64>) -> ValueId {
        match (&self.0[..], instant) {
            ([], _) => UNLISTED,
            (&[(from, always)], _) if from == Period::ALL.from => always,
            (_, None) => UNDATED,
            (all, Some(at)) => all[..all.partition_point(|own| own.0 <= at)].last().map_or(UNLISTED, |own| own.1),
        }
    }

    pub fn has(&self, value: ValueId) -> bool {
        self.0.iter().any(|own| own.1 == value)
    }

    /// The instants at which it changes.
    pub fn moves(&self) -> impl Iterator<Item = i64> {
        self.0.iter().map(|own| own.0).filter(|&at| at > Period::ALL.from)
    }
}
