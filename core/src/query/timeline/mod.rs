//! The selected GPU time as bars in lanes. It is laid out once, and each look at it reads only the bars in sight.

mod gather;
mod packing;
mod queue;
mod sight;

use std::ops::Range;
use std::sync::Arc;

pub use queue::Queue;
pub use sight::Millis;

use super::selection::Selection;
use super::{Scope, Value};
use crate::engine::ledger::{Class, Holder};
use crate::time::Period;

/// So many owners have a colour of their own.
pub const OWNERS: usize = 8;
/// The height of a lane, in which a bar's `top` and `bottom` are given.
pub const FULL: u8 = u8::MAX;

/// Why a bar is in its lane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Basis {
    /// Telemetry saw the holder on this GPU.
    Seen,
    /// It saw one of the jobs on the node, which may be this one.
    InDoubt,
    /// Only the node is known.
    Arranged,
    /// A sample of time that is in no entry of the ledger.
    Unheld,
}

/// One holder's time on one GPU, in one class.
#[derive(Clone, Copy, Debug)]
pub struct Bar {
    /// Milliseconds.
    pub from: i64,
    pub to: i64,
    pub holder: Holder,
    /// Less than one for a slice, a shard or a shared card.
    pub cards: f32,
    /// Until it is in a lane, it stands for so many bars that are alike.
    pub copies: u16,
    pub class: Class,
    /// Indexes [`Timeline::owners`]; [`OWNERS`] for anybody else.
    pub owner: u8,
    pub basis: Basis,
    /// Those who share a GPU are stacked.
    pub top: u8,
    pub bottom: u8,
}

/// A GPU that telemetry knows, or room for one that it does not.
pub struct Lane {
    pub device: Option<u32>,
    /// In order of time. Any two are apart, or else stacked with the same start and end.
    pub bars: Vec<Bar>,
}

/// The lanes of a node, or of the jobs of a partition that name none.
pub struct Group {
    /// A node, a partition, or blank.
    pub value: Value,
    pub is_node: bool,
    pub lanes: Range<usize>,
}

/// All that the Timeline can show of a selection.
#[derive(Default)]
pub struct Timeline {
    pub groups: Vec<Group>,
    pub lanes: Vec<Lane>,
    /// Those who held most, in that order.
    pub owners: Vec<Value>,
    /// `None` if the data does not say what waited.
    pub queue: Option<Queue>,
    /// From the first bar to the last.
    pub extent: Option<Period>,
    /// The allocated GPU-hours in the lanes, and those that have no place in time.
    pub hours: f64,
    pub undated_hours: f64,
    pub has_arranged: bool,
    /// Then it has no lanes, since they would not fit in memory.
    pub is_too_large: bool,
    /// The highest that any GPU drew or held, which fix the scales of the two.
    pub most_watts: f32,
    pub most_memory_mib: f32,
}

struct Kept {
    selection: Arc<Selection>,
    timeline: Arc<Timeline>,
}

impl Timeline {
    /// The latest is kept, so only the first look at a selection walks the ledger.
    pub fn of(scope: &Scope) -> Arc<Timeline> {
        let is_same = |Kept { selection, .. }: &Kept| {
            (&selection.filter, &selection.conditions, &selection.periods)
                == (&scope.filter, &scope.conditions, &scope.periods)
        };
        let make = || Kept { selection: scope.selection.clone(), timeline: Arc::new(gather::timeline(scope)) };
        scope.workspace.memo.get_large(is_same, make).timeline.clone()
    }

    pub fn group_of(&self, lane: usize) -> &Group {
        &self.groups[self.groups.partition_point(|group| group.lanes.end <= lane)]
    }

    pub fn node_count(&self) -> usize {
        self.groups.iter().filter(|group| group.is_node).count()
    }
}

/// Whether a job has GPU time with a start and an end, and so a bar.
pub fn has_bar(scope: &Scope, place: crate::JobRef) -> bool {
    let ledger = scope.ledger();
    ledger.entries[ledger.range_of(Holder::of_job(place))].iter().any(|entry| entry.to > entry.from)
}
