//! Keeps the assignment of a table's columns with the settings, for the next table with that header.

use super::{Source, Workspace};
use crate::diagnostic::Code;
use crate::import::mapping::{OR, by_name, is_by_name};
use crate::import::{FileReport, ReadOptions};
use crate::settings::{Change, MAPPING_PREFIX};
use crate::sorting::Order;

/// The names of the columns that an assignment is for, in one order.
fn header<'a>(entries: impl Iterator<Item = &'a str>) -> Vec<String> {
    let name = |entry: &str| crate::import::cell::normalize(entry.split_once('=').map_or(entry, |own| own.0));
    let mut names: Vec<String> = entries.map(name).collect();
    names.order();
    names
}

impl Workspace {
    /// The name of the saved assignment for the same columns.
    fn mapping_like(&self, entries: &[String]) -> Option<&String> {
        let own = header(entries.iter().map(String::as_str));
        self.settings.mappings.iter().find(|(_, saved)| header(saved.split(',')) == own).map(|(name, _)| name)
    }

    /// It outlasts its file. A table without a header has nothing to be known by.
    pub(super) fn keep_mapping(&mut self, report: &FileReport) {
        if !is_by_name(&report.assignment) {
            return;
        }
        let columns = header(report.assignment.iter().map(String::as_str)).join(",");
        let fresh = || format!("table-{}", &crate::bytes::hex(&crc(&columns))[..6]);
        let (name, value) =
            (self.mapping_like(&report.assignment).cloned().unwrap_or_else(fresh), report.assignment.join(","));
        let change = Change::new(format!("{MAPPING_PREFIX}{name}"), &value);
        if self.settings.mappings.get(&name) != Some(&value) && self.settings.apply(&change).is_ok() {
            self.changes.push((None, change));
        }
    }

    /// The options with which to read a file again, if its columns were not known and the settings have an assignment
    /// for its header. Whoever still has the file removes this source and reads it with them.
    pub fn saved_answer(&self, source: &Source) -> Option<ReadOptions> {
        let FileReport { refusal, preview, assignment, .. } = &source.report;
        let names = preview.as_ref()?.rows.first().filter(|_| assignment.is_empty())?;
        let name = self
            .mapping_like(&by_name(names, names))
            .filter(|_| refusal.as_ref().is_some_and(|own| own.code == Code::NeedsColumns))?;
        // An archive may hold tables of several kinds.
        let others = self.settings.mappings.iter().filter(|own| own.0 != name).map(|own| own.1);
        let all = [&self.settings.mappings[name]]
            .into_iter()
            .chain(others)
            .flat_map(|own| [OR].into_iter().chain(own.split(',')));
        Some(ReadOptions { columns: Some(all.skip(1).map(str::to_owned).collect()), ..ReadOptions::default() })
    }
}

/// The same on every machine.
fn crc(text: &str) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    crc.update(text.as_bytes());
    crc.sum().to_be_bytes()
}
