//! What each column of a file holds, whether or not it is used.

use serde::{Deserialize, Serialize};

use super::{FileReport, ReadOptions, cell};
use crate::format::shorten;
use crate::model::Set;

/// What one column of a file holds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ColumnProfile {
    /// As in the header.
    pub name: String,
    /// Cells that are not blank.
    pub filled: u64,
    /// Counting stops at [`ColumnProfile::MOST_DISTINCT`].
    pub distinct: usize,
    /// A few of its values.
    pub examples: Vec<String>,
}

impl ColumnProfile {
    /// Bounds the memory that counting takes.
    pub const MOST_DISTINCT: usize = 100_000;
}

/// Rows profiled while merely loading a file.
const QUICK_ROWS: u64 = 2000;
const MOST_LABELS: usize = 500;

pub struct Profiler {
    columns: Vec<(ColumnProfile, Set<u64>)>,
    rows_left: u64,
    is_partial: bool,
}

impl Profiler {
    pub fn new(names: &[String], options: &ReadOptions) -> Profiler {
        let mut profiler = Profiler {
            columns: Vec::new(),
            rows_left: if options.inspect { u64::MAX } else { QUICK_ROWS },
            is_partial: false,
        };
        names.iter().for_each(|name| profiler.add_column(name));
        profiler
    }

    /// Whether the next row is to be profiled.
    #[inline]
    pub fn takes_row(&mut self) -> bool {
        self.is_partial = self.rows_left == 0;
        self.rows_left = self.rows_left.saturating_sub(1);
        !self.is_partial
    }

    pub fn see(&mut self, column: usize, value: &[u8]) {
        use std::hash::BuildHasher;
        let (profile, seen) = &mut self.columns[column];
        if value.is_empty() {
            return;
        }
        profile.filled += 1;
        let is_new = seen.len() < ColumnProfile::MOST_DISTINCT
            && seen.insert(foldhash::quality::FixedState::default().hash_one(value));
        if is_new && profile.examples.len() < 3 {
            profile.examples.push(shorten(&cell::decode(value), 48));
        }
    }

    /// For series, whose labels take the place of columns.
    pub fn see_label(&mut self, name: &str, value: &str) {
        let column = self.columns.iter().position(|column| column.0.name == name).unwrap_or(self.columns.len());
        if column == self.columns.len() && column < MOST_LABELS {
            self.add_column(name);
        }
        if column < self.columns.len() {
            self.see(column, value.as_bytes());
        }
    }

    pub fn finish(self, report: &mut FileReport) {
        report.is_profile_partial = self.is_partial;
        let columns = self.columns.into_iter().map(|(profile, seen)| ColumnProfile { distinct: seen.len(), ..profile });
        report.columns = columns.filter(|column| !column.name.is_empty() || column.filled > 0).collect();
    }

    fn add_column(&mut self, name: &str) {
        self.columns.push((ColumnProfile { name: name.to_owned(), ..ColumnProfile::default() }, Set::default()));
    }
}
