//! One entry of the ledger.

use crate::engine::{NodeId, SpellingId};
use crate::fleet::{self, Span, Standing};
use crate::model::{Evidence, JobRef, Name};

/// What a GPU did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Class {
    Productive,
    /// It did something, and the evidence cannot say how much.
    Active,
    Low,
    /// Ghost, parked or idle, in a run too short to be waste.
    Brief,
    Ghost,
    Parked,
    Idle,
    Unmeasured,
    /// Samples can show these two. Nobody was allocated that time, so it is in no entry.
    Unattributed,
    Unallocated,
}

impl Class {
    pub const ALL: [Class; 10] = {
        use Class::*;
        [Productive, Active, Low, Brief, Ghost, Parked, Idle, Unmeasured, Unattributed, Unallocated]
    };
    pub const WASTEFUL: [Class; 3] = [Class::Ghost, Class::Parked, Class::Idle];

    pub fn key(self) -> &'static str {
        ["productive", "active", "low", "brief", "ghost", "parked", "idle", "unmeasured", "unattributed", "unallocated"]
            [self as usize]
    }

    /// The one definition of waste.
    #[inline]
    pub fn is_waste(self) -> bool {
        matches!(self, Class::Ghost | Class::Parked | Class::Idle)
    }

    pub fn is_work(self) -> bool {
        self <= Class::Low
    }

    /// With `is_whole_job`, a quiet span is waste however short its run.
    pub fn of_span(span: &Span, is_whole_job: bool) -> Class {
        if span.standing == Standing::Brief && !is_whole_job { Class::Brief } else { span.class.into() }
    }
}

impl From<fleet::Class> for Class {
    fn from(class: fleet::Class) -> Class {
        match class {
            fleet::Class::Productive => Class::Productive,
            fleet::Class::Low => Class::Low,
            fleet::Class::Unknown => Class::Active,
            fleet::Class::Ghost => Class::Ghost,
            fleet::Class::Parked => Class::Parked,
            fleet::Class::Idle => Class::Idle,
            fleet::Class::Unattributed => Class::Unattributed,
            fleet::Class::Unallocated => Class::Unallocated,
            fleet::Class::NoData => Class::Unmeasured,
        }
    }
}

const OTHER: u32 = 1 << 31;

/// A job record, or an index into [`Ledger::others`](super::Ledger::others). Jobs sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Holder(pub u32);

impl Holder {
    #[inline]
    pub fn of_job(place: JobRef) -> Holder {
        Holder(place)
    }

    #[inline]
    pub fn of_other(index: usize) -> Holder {
        Holder(OTHER | index as u32)
    }

    #[inline]
    pub fn job(self) -> Option<JobRef> {
        (self.0 < OTHER).then_some(self.0)
    }

    /// Meaningful only if it is no job.
    #[inline]
    pub fn other(self) -> usize {
        (self.0 & !OTHER) as usize
    }
}

/// One node, or a host list whose nodes have even parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place(u32);

impl Place {
    #[inline]
    pub fn of_list(list: Name) -> Place {
        Place(list.0)
    }

    #[inline]
    pub fn of_node(node: NodeId) -> Place {
        Place(OTHER | node)
    }

    /// The node, or else the list.
    #[inline]
    pub fn node(self) -> Result<NodeId, Name> {
        if self.0 < OTHER { Err(Name(self.0)) } else { Ok(self.0 & !OTHER) }
    }
}

/// How far the evidence of an entry might be another job's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    None,
    /// It is of one of the jobs on a shared node.
    Job,
    /// And those jobs are in different partitions.
    Pool,
}

/// The start and the end of a record that has no times.
pub const UNDATED: i64 = i64::MIN;
/// Stands for the span of an entry that does not come from telemetry.
pub const NO_SPAN: u32 = u32::MAX;

/// GPU time of one holder in one place and class, spread evenly over a stretch of time.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// Milliseconds.
    pub from: i64,
    pub to: i64,
    /// Card-hours.
    pub hours: f64,
    pub holder: Holder,
    pub place: Place,
    pub spelling: SpellingId,
    /// Indexes the fleet's spans.
    pub span: u32,
    /// From 0 to 1; NaN where the evidence gives no mean.
    pub activity: f32,
    pub class: Class,
    pub evidence: Evidence,
    pub doubt: Doubt,
}

impl Entry {
    /// How many cards it holds at any moment.
    pub fn cards(&self) -> f64 {
        self.hours * 3.6e6 / (self.to - self.from) as f64
    }

    /// The same holder and place over another time, with so many cards.
    pub fn during(self, from: i64, to: i64, cards: f64) -> Entry {
        Entry { from, to, hours: cards * (to - from) as f64 / 3.6e6, ..self }
    }

    /// The same GPU time as a span of telemetry shows it.
    pub fn seen_in(self, index: u32, span: &Span, is_whole_job: bool) -> Entry {
        let class = Class::of_span(span, is_whole_job);
        let evidence = if class == Class::Unmeasured { Evidence::Unmeasured } else { Evidence::Telemetry };
        Entry { span: index, activity: span.activity, class, evidence, ..self }
    }
}
