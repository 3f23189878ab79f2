//! What became of one file.

use serde::{Deserialize, Serialize};

use super::bundle::{Context, KeyFile, Manifest};
use super::sacct::{Field, FieldSet};
use super::{ColumnProfile, Format, NodeCapacity, ReportedCapacity};
use crate::contract::Table;
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Refusal};
use crate::settings::Change;

/// The content of a small file that holds neither jobs nor samples.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Document {
    /// From a file of settings, prices or alerts.
    Settings(Vec<Change>),
    /// From `sinfo`.
    Nodes(Vec<NodeCapacity>),
    /// From `sreport`.
    Reported(Vec<ReportedCapacity>),
    /// What a bundle says of itself.
    Manifest(Manifest),
    /// The totals of a bundle that holds no records.
    Aggregates(Table),
    /// What turns a bundle's aliases back into names.
    Key(KeyFile),
}

/// The first rows of a table, for a person to assign its columns.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Preview {
    /// The cells of each, as written.
    pub rows: Vec<Vec<String>>,
    /// One for each column; `-` where there is no guess, and `?` for a unit that nothing tells.
    pub guesses: Vec<String>,
}

/// What came of reading one file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FileReport {
    /// As it was given.
    pub name: String,
    /// As told by its content.
    pub format: Format,
    /// Data rows (or JSON jobs and steps, or samples) that were used, merged ones included.
    pub rows_read: u64,
    /// Steps folded into their jobs.
    pub rows_merged: u64,
    /// Rows that could not be used. `diagnostics` says why.
    pub rows_skipped: u64,
    /// What each column holds.
    pub columns: Vec<ColumnProfile>,
    /// Whether the profile of the columns stops short of the last row.
    pub is_profile_partial: bool,
    /// Problems that did not stop the reading.
    pub diagnostics: Diagnostics,
    /// Why nothing of the file was used.
    pub refusal: Option<Diagnostic>,
    /// Present if the columns have to be assigned.
    pub preview: Option<Preview>,
    /// Its content, unless that came in batches.
    pub document: Option<Document>,
    /// The rest of a manifest.
    pub(crate) context: Context,
    pub(crate) shared_cards: Vec<super::capacity::SharedCards>,
    pub(crate) inventory: crate::model::inventory::Inventory,
    /// What an organization file says.
    pub(crate) roster: Option<crate::settings::roster::Roster>,
    /// The columns that it was read with, by name if it has a header.
    pub(crate) assignment: Vec<String>,
    /// Only with a preview.
    pub(crate) trial: super::mapping::Trial,
    pub(crate) fields: FieldSet,
    pub(crate) lines: u64,
}

impl FileReport {
    /// Of a file of which nothing was used.
    pub fn refused(name: &str, refusal: Diagnostic) -> FileReport {
        FileReport { name: name.to_owned(), refusal: Some(refusal), ..FileReport::default() }
    }

    pub(crate) fn has(&self, field: Field) -> bool {
        self.fields.has(field)
    }

    pub(crate) fn skip_row(&mut self, why: &str, line: u64, text: &[u8]) {
        self.rows_skipped += 1;
        self.diagnostics.note(Code::RowSkipped, why, line, text);
    }

    pub(crate) fn end(mut self, outcome: Result<(), Refusal>) -> super::Event {
        self.refusal = outcome.err().map(|refusal| *refusal);
        super::Event::End(Box::new(self))
    }

    /// Adds the report of the next byte range of the same file.
    pub(crate) fn append(&mut self, mut next: FileReport) {
        if let Some(refusal) = &mut next.refusal {
            refusal.line = refusal.line.map(|line| line + self.lines);
        }
        self.refusal = self.refusal.take().or(next.refusal);
        self.diagnostics.append(next.diagnostics, self.lines);
        self.rows_read += next.rows_read;
        self.rows_merged += next.rows_merged;
        self.rows_skipped += next.rows_skipped;
        self.lines += next.lines;
        self.is_profile_partial = true;
    }
}
