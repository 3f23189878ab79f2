//! Prometheus as text: a scrape, `promtool query` and `promtool tsdb dump`.

use super::collector::{Collector, Slot, value};
use super::labels::{Labels, parse_series};
use super::metrics::Measure;
use crate::diagnostic::Refusal;
use crate::import::profile::Profiler;
use crate::import::stream::{Line, Stream};
use crate::import::{FileReport, Format, ReadOptions, Sink, cell};
use crate::model::{Clock, Map};

/// Where a series goes, and how many samples it has had.
type Route = (Option<(Slot, Measure)>, i64);

pub fn is_prometheus_text(head: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "_:".contains(c));
    let first = head.lines().find(|line| !line.starts_with('#') && !line.trim().is_empty()).unwrap_or_default();
    let starts_with_series =
        first.split_once('{').is_some_and(|(name, _)| is_name(name)) && parse_series(first).is_some();
    head.starts_with("# HELP ") || head.starts_with("# TYPE ") || starts_with_series
}

/// A sample is whole if its time is: in brackets, or as 13 digits of milliseconds after the value.
fn shows_its_end(line: &[u8]) -> bool {
    let after_labels = memchr::memrchr(b'}', line).map(|brace| line[brace + 1..].trim_ascii());
    let words: Vec<_> = after_labels.unwrap_or_default().split(|&byte| byte == b' ').collect();
    let has_millis = matches!(words[..], [_, time] if time.len() == 13 && time.iter().all(u8::is_ascii_digit));
    has_millis || (line.ends_with(b"]") && line.contains(&b'@'))
}

pub fn read(stream: &mut Stream, options: &ReadOptions, report: &mut FileReport, sink: Sink) -> Result<(), Refusal> {
    report.format = Format::PrometheusText;
    let mut collector = Collector::new(options, sink);
    let mut profiler = Profiler::new(&[], options);
    let mut known: Map<Vec<u8>, Route> = Map::default();
    let mut current = Vec::new();
    let mut is_series_lost = false;
    stream.each_line(report, |Line { text, number, is_unended, follows_damage }, report| {
        let line = text.trim_ascii();
        is_series_lost |= follows_damage;
        if line.is_empty() || line.starts_with(b"#") {
            return Ok(());
        }
        if is_unended && !shows_its_end(line) {
            report.skip_cut_line(number, line);
            return Ok(());
        }
        let name_length =
            if line[0].is_ascii_alphabetic() && !line.contains(&b'@') { memchr::memchr(b' ', line) } else { None };
        let (series, sample) =
            line.split_at(memchr::memrchr(b'}', line).map(|brace| brace + 1).or(name_length).unwrap_or(0));
        if !series.is_empty() {
            series.clone_into(&mut current);
            is_series_lost = false;
        }
        // `promtool query` names a series once, above its samples.
        if is_series_lost {
            report.skip_row("the name of its series may be among the lost rows", number, line);
            return Ok(());
        }
        if !known.contains_key(&current) {
            let text = cell::decode(&current);
            let pairs =
                parse_series(&text).map_or_else(|| vec![("__name__".to_owned(), text.to_string())], |series| series.0);
            if profiler.takes_row() {
                pairs.iter().for_each(|(name, value)| profiler.see_label(name, value));
            }
            let labels = Labels::from_pairs(&pairs, &collector.unnamed);
            known.insert(current.clone(), (collector.open_named(&labels), 0));
        }
        let Some((Some((slot, measure)), samples)) = known.get_mut(&current) else { return Ok(()) };
        let mut words = sample.split(|byte| b" \t@[]".contains(byte)).filter(|word| !matches!(*word, b"" | b"=>"));
        let Some(cell) = words.next() else { return Ok(()) };
        let (clock, millis) = match words.next().map(|time| cell::timestamp(time, None)) {
            Some(Some(stamp)) => (Clock::Absolute, stamp.millis),
            Some(None) => {
                report.skip_row("its time cannot be read", number, line);
                return Ok(());
            }
            None => (Clock::Ticks, *samples),
        };
        *samples += 1;
        let read = || value(cell, *measure, false, number, &mut report.diagnostics);
        collector.push_named((*slot, *measure), (clock, millis), read, || cell::number(cell, false));
        collector.count_rows(1, report);
        Ok(())
    })?;
    profiler.finish(report);
    collector.finish(report)
}
