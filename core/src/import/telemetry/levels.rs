//! Omnistat's export: a column for each series, under a row of metrics and a row for each label, as pandas writes it.

use super::collector::{Collector, Slot, value};
use super::labels::Labels;
use super::metrics::Measure;
use crate::diagnostic::Refusal;
use crate::import::cell::{self, Notation};
use crate::import::profile::Profiler;
use crate::import::stream::{Line, Stream};
use crate::import::table::{USUAL_DELIMITERS, split_either};
use crate::import::{FileReport, Format, ReadOptions, Sink};
use crate::model::Clock;

/// That of the row of metrics, if the row of instances is below it.
fn delimiter(head: &str) -> Option<&'static [u8]> {
    let lines: Vec<&str> = head.lines().filter(|line| line.contains(char::is_alphanumeric)).take(10).collect();
    let starts_with = |line: &str, name: &str, delimiter: &[u8]| {
        let start = &line.as_bytes()[..line.len().min(20)];
        let first = start.split(|byte| *byte == delimiter[0]).next().filter(|first| first.len() < start.len());
        first.is_some_and(|first| cell::normalize(&cell::decode(first)) == name)
    };
    let is_header = |own: &&[u8]| {
        lines.windows(2).any(|pair| starts_with(pair[0], "metric", own) && starts_with(pair[1], "instance", own))
    };
    USUAL_DELIMITERS.into_iter().find(is_header)
}

pub fn has_levels(head: &str) -> bool {
    delimiter(head).is_some()
}

pub fn read(stream: &mut Stream, options: &ReadOptions, report: &mut FileReport, sink: Sink) -> Result<(), Refusal> {
    report.format = Format::Utilization;
    let delimiter = delimiter(&cell::decode(stream.window())).unwrap_or(b",");
    let mut notation =
        Notation { date_order: options.date_order, decimal_comma: delimiter == b";", ..Notation::default() };
    let (mut collector, mut profiler) = (Collector::new(options, sink), Profiler::new(&[], options));
    let mut columns: Vec<Vec<(String, String)>> = Vec::new();
    let mut series: Option<Vec<Option<(Slot, Measure)>>> = None;
    stream.each_line(report, |Line { text, number, is_unended, .. }, report| {
        let mut cells = split_either(text.trim_ascii(), delimiter).strings();
        let first = cells.remove(0);
        let is_level = series.is_none() && first.starts_with(char::is_alphabetic) && !first.contains(':');
        match () {
            _ if first.is_empty() && cells.iter().all(String::is_empty) => {}
            _ if is_level && first.eq_ignore_ascii_case("metric") => {
                columns = cells.into_iter().map(|name| vec![("__name__".to_owned(), name)]).collect()
            }
            _ if is_level => columns.iter_mut().zip(cells).for_each(|(own, cell)| own.push((first.clone(), cell))),
            _ if is_unended => report.skip_cut_line(number, text),
            _ if cells.len() != columns.len() => report.skip_row("its cells do not fit the columns", number, text),
            _ => {
                notation.date_order = notation.date_order.or(cell::day_and_month(first.as_bytes()));
                let Some(stamp) = notation.timestamp(first.as_bytes(), number)? else {
                    report.skip_row("its time cannot be read", number, text);
                    return Ok(());
                };
                let mut open = |pairs: &Vec<(String, String)>| {
                    pairs.iter().for_each(|(name, value)| profiler.see_label(name, value));
                    collector.open_named(&Labels::from_pairs(pairs, ""))
                };
                let series = series.get_or_insert_with(|| columns.iter().map(&mut open).collect());
                let time = (if stamp.is_wall_clock { Clock::Wall } else { Clock::Absolute }, stamp.millis);
                for (own, cell) in series.iter().zip(&cells).filter_map(|(own, cell)| Some(((*own)?, cell.as_bytes())))
                {
                    let read = || value(cell, own.1, notation.decimal_comma, number, &mut report.diagnostics);
                    if !cell.is_empty() {
                        collector.push_named(own, time, read, || cell::number(cell, false));
                    }
                }
                collector.count_rows(1, report);
            }
        }
        Ok(())
    })?;
    profiler.finish(report);
    collector.finish(report)
}
