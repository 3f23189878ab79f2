//! Logs that people make by running a vendor's command in a loop. A dialect reads the lines; this places them in time.

mod clock;
mod columns;
mod query;
mod reader;
mod screen;
mod survey;

use super::labels::Label;
use super::metrics::Measure;
use crate::diagnostic::Refusal;
use crate::import::stream::Stream;
use crate::import::{FileReport, Format, ReadOptions, Sink, cell};

/// Prompts, warnings and titles that may stand above the first header.
const MOST_PREAMBLE: usize = 60;

/// One GPU at one moment.
#[derive(Default)]
struct Sample {
    labels: Vec<(Label, String)>,
    /// The same measures in every sample of a log.
    cells: Vec<(Measure, String)>,
    /// As the row itself has it.
    time: Option<String>,
    has_decimal_comma: bool,
    /// Its last value may have lost digits, and was left out.
    is_cut: bool,
}

/// What a line is.
enum Parsed {
    /// A round of the GPUs may start here.
    Header,
    Sample(Sample),
    /// It looks like a sample and is none.
    Broken,
    /// Units, a frame, or another part of the command's output that holds no reading.
    Furniture,
    /// Not the command's.
    Foreign,
}

trait Dialect {
    fn format(&self) -> Format;

    /// Whether its rows say when they were taken.
    fn has_times(&self) -> bool;

    /// `is_cut` if the line may lack its end.
    fn parse(&mut self, line: &str, number: u64, is_cut: bool) -> Result<Parsed, Refusal>;
}

/// The dialect whose header is among the first lines, and whether a logger put something before it.
fn dialect(head: &str) -> Option<(Box<dyn Dialect>, bool)> {
    let of_header = |line: &str| -> Option<Box<dyn Dialect>> {
        let columns = || Some(Box::new(columns::Columns::of(line)?) as Box<dyn Dialect>);
        let screen = || Some(Box::new(screen::Screen::of(line)?) as Box<dyn Dialect>);
        columns().or_else(screen).or_else(|| Some(Box::new(query::Query::of(line)?)))
    };
    // Most files are no log, and these tests cost little.
    let may_be_header = |line: &&str| {
        let line = line.get(..2000).unwrap_or(line).to_ascii_lowercase();
        ["gpu", "entity", "nvidia-smi", "memory.", "power.draw", "device"].iter().any(|word| line.contains(word))
    };
    let lines = head.lines().map(bare).filter(|line| !line.is_empty()).take(MOST_PREAMBLE);
    lines.filter(may_be_header).find_map(|line| {
        let rest = clock::Prefix::of(line, true).rest;
        Some((of_header(rest)?, rest.len() < line.len()))
    })
}

/// A line without what a spreadsheet puts around one that it took for a single cell.
fn bare(line: &str) -> &str {
    let padded = line.trim();
    let line = padded.trim_end_matches([',', ';', '\t', ' ']);
    let quoted = line.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|inner| !inner.contains('"'));
    quoted.map_or(if line.is_empty() { line } else { padded }, str::trim)
}

/// A query of nvidia-smi that says when and of which GPU is an ordinary table, and is left to that reader.
pub fn is_log(head: &str) -> bool {
    dialect(head).is_some_and(|(_, is_prefixed)| is_prefixed || !query::is_plain_table(head))
}

pub fn read(stream: &mut Stream, options: &ReadOptions, report: &mut FileReport, sink: Sink) -> Result<(), Refusal> {
    let head = cell::decode(stream.window()).into_owned();
    let plan = survey::plan(&head, options);
    let Some(mut reader) = reader::Reader::new(&head, plan, options, sink) else { return Ok(()) };
    report.format = reader.format();
    stream.each_line(report, |line, report| reader.line(line, report))?;
    reader.finish(report)
}
