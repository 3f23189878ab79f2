//! Bytes to model. Files are recognised by content and streamed; the results leave as [`Event`]s.

pub(crate) mod bundle;
mod capacity;
pub(crate) mod cell;
mod contacts;
mod container;
mod damage;
mod detect;
pub(crate) mod inventory;
mod job_writer;
mod json;
pub(crate) mod mapping;
pub(crate) mod organization;
pub(crate) mod pbs;
mod profile;
mod ranges;
mod report;
pub(crate) mod sacct;
pub(crate) mod saved;
mod steps;
mod stream;
mod swf;
mod table;
pub(crate) mod telemetry;
mod unread;
mod workbook;

use std::io::{Read, Seek};

use serde::{Deserialize, Serialize};

pub use crate::contract::{Format, ReadOptions};
pub use capacity::{NodeCapacity, ReportedCapacity};
pub use cell::DateOrder;
pub use profile::ColumnProfile;
pub use ranges::{plan_ranges, read_range, read_range_in_steps};
pub use report::{Document, FileReport, Preview};
pub use sacct::JobBatch;
pub use saved::is_workspace;
pub use stream::{STEP_BYTES, WINDOW_BYTES};
pub use telemetry::SeriesBatch;

/// What reading yields: for each file, or each member of an archive, batches and then one `End`.
#[derive(Serialize, Deserialize)]
pub enum Event {
    /// Some job records.
    Jobs(JobBatch),
    /// Some GPU samples.
    Series(SeriesBatch),
    /// The file is finished, or refused.
    End(Box<FileReport>),
}

impl Event {
    /// Input rows that the event accounts for, to show progress.
    pub fn rows(&self) -> u64 {
        match self {
            Event::Jobs(batch) => batch.rows(),
            Event::Series(batch) => batch.rows,
            Event::End(_) => 0,
        }
    }
}

/// Takes each [`Event`] as it comes.
pub type Sink<'a> = &'a mut dyn FnMut(Event);

/// A file that can be read from any place, as an archive needs.
pub trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

/// Reads a file of any supported kind. A file that cannot be used ends with an error in its report.
pub fn read(name: &str, input: &mut dyn Seekable, options: &ReadOptions, sink: Sink) {
    container::open_seekable(name, input, 0, options, sink);
}

/// Like [`read`], for a pipe. A zip or workbook is then held in memory.
pub fn read_stream(name: &str, input: &mut dyn Read, options: &ReadOptions, sink: Sink) {
    container::open_stream(name, input, 0, options, sink);
}

/// Whether a path is something that an operating system leaves in folders and archives.
pub fn is_clutter(path: &str) -> bool {
    let is_hidden = |part: &str| part.starts_with('.') && part != "." && part != "..";
    path.split(['/', '\\']).any(|part| is_hidden(part) || matches!(part, "__MACOSX" | "Thumbs.db" | "desktop.ini"))
}

/// The names that [`ReadOptions::columns`] takes: those of job tables, then those of telemetry tables.
pub fn assignable_columns() -> (Vec<&'static str>, Vec<&'static str>) {
    let of_sacct = sacct::Field::ALL.iter().map(|field| field.name());
    (of_sacct.chain(mapping::Target::BEYOND_SACCT.map(mapping::Target::name)).collect(), telemetry::column_names())
}
