//! Finds a table's header and delimiter among its first lines.

use std::ops::Range;

use super::fixed;
use super::split::{Row, split_either, unquoted_line};
use crate::import::{cell, sacct, telemetry};

/// Title lines that may stand above a header.
const MOST_PREAMBLE: usize = 60;
pub const USUAL_DELIMITERS: [&[u8]; 4] = [b"|", b",", b"\t", b";"];

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a [u8],
    /// Where the next line starts.
    pub end: usize,
    pub number: u64,
}

/// The complete lines of the head that are not blank.
pub fn lines(head: &[u8]) -> impl Iterator<Item = Line<'_>> {
    let mut end = 0;
    let lines = memchr::memchr_iter(b'\n', head).zip(1..).map(move |(feed, number)| {
        let text = &head[std::mem::replace(&mut end, feed + 1)..feed];
        Line { text: text.strip_suffix(b"\r").unwrap_or(text), end, number }
    });
    lines.filter(|line| !line.text.trim_ascii().is_empty())
}

pub struct Header {
    pub names: Vec<String>,
    pub delimiter: Vec<u8>,
    pub fixed_columns: Option<Vec<Range<usize>>>,
    pub is_quoted: bool,
    pub data_offset: usize,
    pub lines_before_data: u64,
}

impl Header {
    pub fn delimited(line: Line, delimiter: &[u8]) -> Header {
        Header {
            names: split_either(line.text, delimiter).strings(),
            delimiter: delimiter.to_vec(),
            fixed_columns: None,
            is_quoted: line.text.contains(&b'"') && unquoted_line(line.text, delimiter).is_none(),
            data_offset: line.end,
            lines_before_data: line.number,
        }
    }

    fn known_names(&self) -> usize {
        self.names.iter().filter(|name| is_known(name)).count()
    }

    /// `|` also splits `A^|^B` into names that look known, but leaves punctuation on them.
    fn clean_names(&self) -> usize {
        self.names.iter().filter(|name| name.chars().all(|c| c.is_alphanumeric() || c == '_') && is_known(name)).count()
    }

    fn is_convincing(&self) -> bool {
        let filled = self.names.iter().filter(|name| !name.is_empty()).count();
        let is_time_series = filled > 1 && self.names.iter().take(2).any(|name| cell::normalize(name) == "time");
        // Part of an unusual delimiter also splits the names apart, but leaves its rest as cells between them.
        let is_delimiter_whole =
            USUAL_DELIMITERS.contains(&&self.delimiter[..]) || self.known_names() + 1 >= self.names.len();
        (self.known_names() >= filled.clamp(1, 2) || is_time_series) && is_delimiter_whole
    }
}

fn is_known(name: &str) -> bool {
    // Most cells of a data row are blank or start with a digit, which spares them the search.
    let may_be_name = name.starts_with(|c: char| !c.is_ascii_digit());
    may_be_name && (sacct::is_column(name) || telemetry::is_column(name))
}

pub fn find(head: &[u8]) -> Option<Header> {
    let lines: Vec<Line> = lines(head).take(MOST_PREAMBLE).collect();
    let mut lone_name = None;
    for (index, &line) in lines.iter().enumerate().filter(|(_, line)| !is_command(line.text)) {
        if let Some(header) = lines.get(index + 1).and_then(|&below| fixed_header(line, below)) {
            return Some(header);
        }
        if let Some(header) = aligned_header(line) {
            return Some(header);
        }
        let custom = custom_delimiters(line.text);
        let candidates = USUAL_DELIMITERS.into_iter().chain(custom).map(|delimiter| Header::delimited(line, delimiter));
        // The first of the best, so that a usual delimiter wins a tie.
        let best = candidates.min_by_key(|header| {
            std::cmp::Reverse((header.known_names(), header.clean_names(), header.is_convincing()))
        })?;
        if best.is_convincing() {
            if best.names.iter().filter(|name| !name.is_empty()).count() > 1 {
                return Some(best);
            }
            // A one-word title above the real header looks just like this.
            lone_name = lone_name.or((index == 0).then_some(best));
        }
    }
    lone_name
}

/// Text copied from a terminal starts with the command, whose list of columns looks like a header.
fn is_command(line: &[u8]) -> bool {
    ["sacct -", "nvidia-smi -"].iter().any(|command| memchr::memmem::find(line, command.as_bytes()).is_some())
}

fn fixed_header(line: Line, below: Line) -> Option<Header> {
    let columns = fixed::columns(below.text)?;
    // Pasting tends to lose the padding before the first name.
    let words: Vec<String> = cell::decode(line.text).split_whitespace().map(str::to_owned).collect();
    let names = if words.len() == columns.len() { words } else { fixed::slice(line.text, &columns)?.strings() };
    let complete = |(name, column): (String, &Range<usize>)| match sacct::completion(&name) {
        Some(whole) if name.len() == column.len() => whole.to_owned(),
        _ => name,
    };
    let names = names.into_iter().zip(&columns).map(complete).collect();
    let header = Header { names, fixed_columns: Some(columns), is_quoted: false, ..Header::delimited(below, b"|") };
    header.is_convincing().then_some(header)
}

fn aligned_header(line: Line) -> Option<Header> {
    let columns = fixed::aligned_columns(line.text.trim_ascii_end())?;
    let names = fixed::slice(line.text, &columns)?.strings();
    let is_sacct = names.iter().all(|name| sacct::is_column(name));
    is_sacct.then(|| Header { names, fixed_columns: Some(columns), ..Header::delimited(line, b"|") })
}

/// What may stand between the first two names of a `sacct --delimiter` header.
fn custom_delimiters(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    const LONGEST: usize = 12;
    let first_name = (2..line.len().min(24))
        .rev()
        .find(|&end| line[..end].iter().all(u8::is_ascii_alphabetic) && sacct::is_column(&cell::decode(&line[..end])));
    let delimiters = first_name
        .into_iter()
        .flat_map(move |start| (1..=LONGEST).filter_map(move |length| line.get(start..start + length)));
    delimiters.filter(|delimiter| !USUAL_DELIMITERS.contains(delimiter))
}

/// Whether a row in the middle of a table consists of column names.
pub fn is_other_header(row: Row) -> bool {
    let is_name = |cell: &[u8]| cell[0].is_ascii_alphabetic() && is_known(&cell::decode(cell));
    let filled = || row.cells().filter(|cell| !cell.is_empty());
    filled().all(is_name) && filled().count() >= 3
}
