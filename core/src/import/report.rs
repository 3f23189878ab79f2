//! What became of one file.

use serde::{Deserialize, Serialize};

use super::sacct::{Field, FieldSet};
use super::{ColumnProfile, NodeCapacity, ReportedCapacity};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Refusal};
use crate::export::bundle::{KeyFile, Manifest};
use crate::report::Table;
use crate::settings::Change;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    #[default]
    Unknown,
    Sacct,
    SacctFixedWidth,
    SacctJson,
    Utilization,
    Allocation,
    Grafana,
    Prometheus,
    PrometheusText,
    Dmon,
    NvidiaSmi,
    Sinfo,
    Sreport,
    Pricing,
    Settings,
    AlertConfig,
    Manifest,
    Aggregates,
    Key,
}

impl Format {
    pub fn label(self) -> &'static str {
        match self {
            Format::Unknown => "not recognised",
            Format::Sacct => "sacct, delimited",
            Format::SacctFixedWidth => "sacct, fixed width",
            Format::SacctJson => "sacct --json",
            Format::Utilization => "GPU samples, CSV",
            Format::Allocation => "GPU requests, CSV",
            Format::Grafana => "Grafana CSV",
            Format::Prometheus => "Prometheus reply",
            Format::PrometheusText => "Prometheus text",
            Format::Dmon => "dcgmi dmon log",
            Format::NvidiaSmi => "nvidia-smi log",
            Format::Sinfo => "sinfo",
            Format::Sreport => "sreport cluster utilization",
            Format::Pricing => "prices",
            Format::Settings => "settings",
            Format::AlertConfig => "alert configuration",
            Format::Manifest => "bundle manifest",
            Format::Aggregates => "bundle aggregates",
            Format::Key => "bundle key",
        }
    }

    pub fn is_jobs(self) -> bool {
        matches!(self, Format::Sacct | Format::SacctFixedWidth | Format::SacctJson)
    }
}

/// The content of a small file that holds neither jobs nor samples.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Document {
    Settings(Vec<Change>),
    Nodes(Vec<NodeCapacity>),
    Reported(Vec<ReportedCapacity>),
    Manifest(Manifest),
    Aggregates(Table),
    Key(KeyFile),
}

/// The first rows of a table, for a person to assign its columns.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Preview {
    pub rows: Vec<Vec<String>>,
    /// One for each column; `-` where there is no guess.
    pub guesses: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FileReport {
    pub name: String,
    pub format: Format,
    /// Data rows (or JSON jobs and steps, or samples) that were used, merged ones included.
    pub rows_read: u64,
    /// Steps folded into their jobs.
    pub rows_merged: u64,
    pub rows_skipped: u64,
    pub columns: Vec<ColumnProfile>,
    /// Whether the profile of the columns stops short of the last row.
    pub is_profile_partial: bool,
    pub diagnostics: Diagnostics,
    /// Why nothing of the file was used.
    pub refusal: Option<Diagnostic>,
    pub preview: Option<Preview>,
    pub document: Option<Document>,
    pub(crate) fields: FieldSet,
    pub(crate) lines: u64,
}

impl FileReport {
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
