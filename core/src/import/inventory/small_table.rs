//! A short table as Slurm's commands print it, or as a spreadsheet saves it again.

use crate::diagnostic::Code;
use crate::import::damage::{Ending, decimals};
use crate::import::table::{USUAL_DELIMITERS, is_familiar, split_either};
use crate::import::{FileReport, cell};

/// Lines that may stand above the header.
const MOST_TITLES: usize = 10;

pub struct Header {
    pub names: Vec<String>,
    /// `None` for spaces.
    delimiter: Option<&'static [u8]>,
    pub line: u64,
}

fn split(line: &str, delimiter: Option<&[u8]>) -> Vec<String> {
    match delimiter {
        Some(delimiter) => split_either(line.as_bytes(), delimiter).strings(),
        None => line.split_whitespace().map(str::to_owned).collect(),
    }
}

/// With their numbers, and without the empty rows of a spreadsheet.
fn filled_lines(text: &str) -> impl Iterator<Item = (&str, u64)> {
    text.lines().zip(1..).filter(|line| line.0.contains(|c: char| !c.is_whitespace() && !"|,;\"".contains(c)))
}

/// A title, or the command as a terminal shows it. A row of some other table is neither.
fn is_title(line: &str) -> bool {
    let filled = |delimiter| split(line, Some(delimiter)).iter().filter(|cell| !cell.is_empty()).count();
    line.contains("sinfo ") || line.contains("sacctmgr ") || USUAL_DELIMITERS.into_iter().all(|own| filled(own) < 3)
}

impl Header {
    pub fn find(text: &str, is_header: fn(&[String]) -> bool) -> Option<Header> {
        for (text, line) in filled_lines(text).take(MOST_TITLES + 1) {
            let delimiters = USUAL_DELIMITERS.into_iter().map(Some).chain([None]);
            let mut headers = delimiters.map(|delimiter| Header { names: split(text, delimiter), delimiter, line });
            let header = headers.find(|header| is_header(&header.names));
            if header.is_some() || !is_title(text) {
                return header;
            }
        }
        None
    }

    pub fn is_padded(&self) -> bool {
        self.delimiter.is_none()
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|own| is_named(own, name))
    }

    /// Visits each row that has the header's cells, and reports the other lines.
    pub fn each_row(
        &self,
        text: &str,
        report: &mut FileReport,
        mut visit: impl FnMut(&[String], u64, &mut FileReport) -> Result<(), &'static str>,
    ) {
        for (text, line) in filled_lines(text).filter(|own| own.1 != self.line) {
            let cells = split(text, self.delimiter);
            if line < self.line || cells == self.names {
                let what = if line < self.line { "text above the table" } else { "a repeated header" };
                report.diagnostics.note(Code::LinesIgnored, what, line, text);
                continue;
            }
            let is_whole = cells.len() == self.names.len();
            match if is_whole { visit(&cells, line, report) } else { Err("its cells do not match the header") } {
                Ok(()) => report.rows_read += 1,
                Err(why) => report.skip_listed_row(why, line, text),
            }
        }
    }

    /// Rows come in kinds, so a last cell is likely whole if one above is the same and none goes on from it.
    pub fn ending(&self, row: &str, above: &str, is_whole: impl Fn(&str) -> bool) -> Ending {
        let last_cells: Vec<String> = above.lines().filter_map(|line| split(line, self.delimiter).pop()).collect();
        let cells = split(row, self.delimiter);
        match cells.last().filter(|_| cells.len() == self.names.len()) {
            Some(last) if is_whole(last) => Ending::Whole,
            Some(last) if is_familiar(last.as_bytes(), &last_cells) => Ending::Likely,
            _ => Ending::Doubtful,
        }
    }
}

/// Slurm prints whole numbers, so `64.000` has a spreadsheet's mark for thousands, or else its decimals.
pub fn count(text: &str) -> Option<u64> {
    cell::count(text.as_bytes(), false).filter(|_| decimals(text.as_bytes()) != 3)
}

pub fn is_named(written: &str, name: &str) -> bool {
    // The first cell of a wide table may be long, and this is asked of every file.
    written.len() < 40 && cell::normalize(written) == cell::normalize(name)
}

impl FileReport {
    /// Like `skip_row`, whose remedy is for sacct.
    pub(super) fn skip_listed_row(&mut self, why: &str, line: u64, text: &str) {
        self.skip_row(why, line, text.as_bytes());
        self.diagnostics.set_remedy(Code::RowSkipped, why, "Export again with the command under “Get the data”.");
    }
}
