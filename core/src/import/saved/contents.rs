//! The chunks that are JSON: names, the start of a file, and the settings.

use serde_json::Value;

use super::members::{Member, Members, object, objects};
use super::{Chunk, Fault};
use crate::import::FileReport;
use crate::settings::{Change, Settings};

/// The chunks of jobs and samples that follow are this file's.
pub struct File {
    pub report: FileReport,
    pub is_sample: bool,
}

/// What belongs to no one file.
#[derive(Default)]
pub struct Shared {
    pub written_by: String,
    /// In order, each with the number of the file that made it.
    pub changes: Vec<(Option<usize>, Change)>,
}

objects! {
    File { report "report", is_sample "sample" }
    Shared { written_by "written_by", changes "changes" }
}

pub fn write(content: &impl Member) -> Vec<u8> {
    content.write().to_string().into_bytes()
}

pub fn read<T: Member>(chunk: &Chunk) -> Result<T, Fault> {
    T::read(parse(&chunk.content.0)?)
}

fn parse(content: &[u8]) -> Result<Value, Fault> {
    let text = std::str::from_utf8(content).ok().map(|text| text.trim_end_matches('\0'));
    text.and_then(|text| serde_json::from_str(text).ok()).ok_or_else(|| Fault::damaged("a part is not JSON"))
}

impl Shared {
    /// The workspace would give other figures without a setting that it was saved with.
    pub fn check(&self, files: usize) -> Result<(), Fault> {
        let mut trial = Settings::default();
        self.changes.iter().try_for_each(|(file, change)| match trial.apply(change) {
            _ if file.is_some_and(|file| file >= files) => Err(Fault::damaged("a setting is of no file")),
            outcome => outcome.map_err(|_| Fault::unknown("setting", format!("{}: {}", change.key, change.value))),
        })
    }
}
