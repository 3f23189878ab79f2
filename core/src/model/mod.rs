//! Jobs and GPU samples, in columns, with interned names.

pub mod cards;
mod column;
mod fields;
pub mod hardware;
pub mod hostlist;
pub mod inventory;
mod job;
mod job_id;
mod job_table;
mod maybe;
mod names;
mod packed;
mod records;
mod scheduler;
mod series;
mod state;
mod step;
mod values;

pub use column::Column;
pub use fields::{Columns, Job};
pub use job::{Evidence, Flags, GpuReading};
pub use job_id::{IdKind, JobId};
pub use job_table::{JobPage, JobRef, JobTable, PAGE_ROWS, PageSteps, apart, in_stretches};
pub use maybe::{Maybe, Sentinel};
pub use names::{Name, Names, NewNames};
pub use packed::Packed;
pub use scheduler::Scheduler;
pub use series::{Clock, DeviceLabels, Metric, Owner, Series, Times};
pub use state::State;
pub use step::{Step, StepMarks, Steps};
pub use values::Values;

pub(crate) type Map<K, V> = foldhash::HashMap<K, V>;
pub(crate) type Set<K> = foldhash::HashSet<K>;

/// Identifies a loaded file for as long as it stays loaded.
pub type SourceId = u32;
