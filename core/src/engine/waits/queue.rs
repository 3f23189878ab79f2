//! What was asked of the GPUs, and what there was: all that the causes and the replays rest on.

use std::hash::Hash;

use super::limits::Limits;
use super::site::{Seat, Site};
use crate::engine::ledger::Holder;
use crate::model::inventory::Limited;
use crate::model::{Flags, Job, Map, Name, State};
use crate::time::Period;

/// GPUs are counted in thousandths, for shards and for pods that ask for a part of one.
pub const GPU: i64 = 1000;

/// The GPUs that a job asked for, and its wait from Submit. A pending job waits until `now`.
#[inline(always)]
pub fn wait_of(job: &Job, now: impl FnOnce() -> Option<i64>) -> Option<(f64, Period)> {
    let gpus = job.requested_gpus.real().filter(|&gpus| gpus > 0.0).or(job.gpu_count()).filter(|&gpus| gpus > 0.0)?;
    let left = || job.end.instant().or_else(|| now().filter(|_| job.state == State::Pending));
    let to = if job.has_started() { job.start.instant() } else { left() }?;
    let from = job.submit.or(job.eligible).instant().filter(|_| !job.flags.has(Flags::CONTINUED))?;
    Some((gpus, Period { from: from.min(to), to }))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Started,
    /// It was cancelled while it waited, or still waits.
    Left,
    /// It took room or counted against a limit, and has no wait for a GPU. A replay leaves it where it was.
    Fixed,
}

/// One job, or one stay of a pod. Times are epoch seconds, in the order given here.
#[derive(Clone, Copy, Debug)]
pub struct Ask {
    pub holder: Holder,
    pub submit: u32,
    pub eligible: u32,
    /// When it started or left.
    pub until: u32,
    pub end: u32,
    /// The GPUs that each second of its wait counts for.
    pub weight: f32,
    /// These three index the lists of the [`Queue`].
    pub shape: u32,
    pub seats: u32,
    pub owner: u32,
    pub fate: Fate,
    /// Whose limit sacct's Reason names.
    pub reason: Option<Limited>,
}

/// What an ask needs before it can start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    /// `None` if it takes no GPU.
    pub pool: Option<u32>,
    pub asked: i64,
    /// More than it asked for, if it took a node for itself.
    pub gpus: i64,
    pub nodes: u32,
    /// Of all its nodes together, and zero where nothing is known that they could be held against.
    pub cpus: u32,
    pub memory_mib: u32,
}

/// Whose limits an ask counts against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Owner {
    pub cluster: Name,
    pub user: Name,
    pub account: Name,
    pub qos: Name,
    pub partition: Name,
    /// The GRES type that it had.
    pub kind: Name,
}

pub struct Queue {
    /// In order of arrival, which is by Eligible.
    pub asks: Vec<Ask>,
    /// Indexes of all asks by `until`, and of those that ran for a time by `end`.
    pub by_until: Vec<u32>,
    pub by_end: Vec<u32>,
    pub shapes: Vec<Shape>,
    /// The first is empty: the nodes are not known.
    pub seats: Vec<Vec<Seat>>,
    pub owners: Vec<Owner>,
    pub site: Site,
    /// The limits that the inventory gives and the records keep to.
    pub limits: Limits,
    /// How many limits were left out, as some jobs exceeded them.
    pub broken_limits: usize,
    /// The ask of each job record and of each request of a pod, or [`NO_ASK`].
    pub of_jobs: Vec<u32>,
    pub of_requests: Vec<u32>,
}

pub const NO_ASK: u32 = u32::MAX;

impl Queue {
    pub fn shape(&self, ask: &Ask) -> &Shape {
        &self.shapes[ask.shape as usize]
    }

    /// Visits each start with 1 and each end with -1, in order. An instant's ends come first.
    pub fn each_change(&self, mut visit: impl FnMut(u32, &Ask, i64)) {
        let mut ends = self.by_end.iter().map(|&index| (index, &self.asks[index as usize])).peekable();
        crate::model::in_stretches(&self.by_until, |starts| {
            for &index in starts {
                let ask = &self.asks[index as usize];
                while let Some((index, ended)) = ends.next_if(|(_, own)| own.end <= ask.until) {
                    visit(index, ended, -1);
                }
                if ask.end > ask.until {
                    visit(index, ask, 1);
                }
            }
        });
        ends.for_each(|(index, ended)| visit(index, ended, -1));
    }
}

/// Gives equal values one number.
pub struct Numbered<T> {
    pub list: Vec<T>,
    numbers: Map<T, u32>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Numbered { list: Vec::new(), numbers: Map::default() }
    }
}

impl<T: Clone + Eq + Hash> Numbered<T> {
    pub fn number(&mut self, value: T) -> u32 {
        *self.numbers.entry(value).or_insert_with_key(|value| {
            self.list.push(value.clone());
            self.list.len() as u32 - 1
        })
    }
}
