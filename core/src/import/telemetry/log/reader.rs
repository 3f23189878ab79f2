//! Gives each sample of a log its GPU and its time.

use super::super::collector::{Collector, Slot, value};
use super::super::labels::Labels;
use super::clock::{LogClock, Prefix, When};
use super::survey::{Plan, Seen};
use super::{Dialect, Label, Parsed, Sample, bare};
use crate::diagnostic::{Code, Refusal};
use crate::import::profile::Profiler;
use crate::import::stream::Line;
use crate::import::{FileReport, Format, ReadOptions, Sink, cell};
use crate::limits;
use crate::model::{Clock, Map};

struct Gpu {
    slot: Slot,
    samples: i64,
    /// The line of `date` that its last sample stood under.
    dated_by: u64,
}

pub struct Reader<'a> {
    dialect: Box<dyn Dialect>,
    plan: Plan,
    /// Whether a logger's time stands before the lines.
    is_prefixed: bool,
    collector: Collector<'a>,
    profiler: Profiler,
    clock: LogClock,
    /// The time of the last line of `date`, and its number.
    dated: Option<((Clock, i64), u64)>,
    /// The last time that a row had, as written and as read.
    last_time: (String, Option<(Clock, i64)>),
    /// Whether samples have times, as the first one shows.
    is_timed: Option<bool>,
    /// For each host, the rows since its last header or line of `date`.
    rows: Map<String, usize>,
    gpus: Map<String, Gpu>,
    pub seen: Option<Vec<Seen>>,
}

impl<'a> Reader<'a> {
    pub fn new(head: &str, plan: Plan, options: &ReadOptions, sink: Sink<'a>) -> Option<Self> {
        let (dialect, is_prefixed) = super::dialect(head)?;
        let (collector, profiler) = (Collector::new(options, sink), Profiler::new(&[], options));
        let (clock, (dated, last_time, is_timed, rows, gpus, seen)) =
            (LogClock::new(plan.date_order), Default::default());
        Some(Reader {
            dialect,
            plan,
            is_prefixed,
            collector,
            profiler,
            clock,
            dated,
            last_time,
            is_timed,
            rows,
            gpus,
            seen,
        })
    }

    pub fn format(&self) -> Format {
        self.dialect.format()
    }

    pub fn line(&mut self, line: Line, report: &mut FileReport) -> Result<(), Refusal> {
        let Line { text, number, is_unended, follows_damage } = line;
        if follows_damage {
            self.dated = None;
        }
        let decoded = cell::decode(text);
        let whole = bare(&decoded);
        // Most commands pad a value, so a space shows that the last one is whole.
        let is_cut = is_unended && !text.ends_with(b" ");
        let Prefix { host, time, rest } = Prefix::of(whole, self.is_prefixed || !self.dialect.has_times());
        let parsed = if rest.is_empty() { Parsed::Foreign } else { self.dialect.parse(rest, number, is_cut)? };
        match parsed {
            Parsed::Header => drop(self.rows.remove(host)),
            Parsed::Sample(sample) => return self.add(sample, (host, time), (number, whole), report),
            Parsed::Furniture => {}
            _ if whole.is_empty() || rest.is_empty() && time.is_empty() || whole.starts_with("sep=") => {}
            _ if let Some(date) = date_in(if rest.is_empty() { time } else { whole }).filter(|_| !is_cut) => {
                if self.plan.has_dated_rounds && !self.dialect.has_times() {
                    self.dated = self.clock.read(date, number)?.map(|time| (time, number));
                    self.rows.remove(host);
                } else if When::of(date) == Some(When::Day) {
                    self.clock.read(date, number)?;
                }
            }
            Parsed::Broken if is_unended => report.skip_cut_line(number, whole.as_bytes()),
            Parsed::Broken => self.skip("it is not a sample of a GPU or a GPU instance", host, (number, whole), report),
            Parsed::Foreign => report.diagnostics.note(Code::LinesIgnored, "other text in the log", number, whole),
        }
        Ok(())
    }

    /// A row that is left out still has its turn among the GPUs.
    fn skip(&mut self, why: &str, host: &str, (number, text): (u64, &str), report: &mut FileReport) {
        self.rows.get_mut(host).into_iter().for_each(|rows| *rows += 1);
        report.skip_row(why, number, text.as_bytes());
    }

    fn add(
        &mut self,
        mut sample: Sample,
        (host, prefix_time): (&str, &str),
        (number, text): (u64, &str),
        report: &mut FileReport,
    ) -> Result<(), Refusal> {
        let rows = self.rows.entry(host.to_owned()).or_default();
        let row = std::mem::replace(rows, *rows + 1);
        if !sample.labels.iter().any(|label| matches!(label.0, Label::Index | Label::Uuid)) {
            sample.labels.push((Label::Index, (row % self.plan.cycle).to_string()));
            let reading = match self.plan.cycle {
                1 => "those of one GPU".to_owned(),
                count => format!("those of {count} GPUs in turn"),
            };
            report.diagnostics.state(Code::GpusNotNamed, &reading);
        }
        let written = sample.time.as_deref().unwrap_or(prefix_time);
        if written != self.last_time.0 {
            self.last_time = (written.to_owned(), self.clock.read(written, number)?);
        }
        let has_own_time = sample.time.is_some() || !written.is_empty();
        let key = sample.labels.iter().fold(host.to_owned(), |key, label| key + "\0" + &label.1);
        if self.gpus.len() >= limits::GPUS_IN_A_LOG && !self.gpus.contains_key(&key) {
            return Err(Code::LimitExceeded.refuse_at(number, &format!("a log of over {} GPUs", limits::GPUS_IN_A_LOG)));
        }
        let gpu = self.gpus.entry(key).or_insert_with(|| {
            let mut labels = Labels::default();
            sample.labels.iter().for_each(|(label, text)| labels.set(*label, text));
            labels.set(Label::Hostname, host);
            labels.name_after(&report.name);
            Gpu { slot: self.collector.open(&labels, sample.cells[0].0), samples: 0, dated_by: 0 }
        });
        let dated = self.dated.filter(|dated| std::mem::replace(&mut gpu.dated_by, dated.1) != dated.1);
        let time = if has_own_time { self.last_time.1 } else { dated.map(|dated| dated.0) };
        if let Some(seen) = &mut self.seen {
            let millis = time.filter(|_| sample.time.is_some()).map(|time| time.1);
            seen.push(Seen { is_undated: dated.is_none(), is_first_of_round: row == 0, millis });
            return Ok(());
        }
        let (clock, millis) = match (*self.is_timed.get_or_insert(has_own_time || self.plan.has_dated_rounds), time) {
            (true, Some(time)) => time,
            (true, None) => {
                report.skip_row("its time is missing or cannot be read", number, text.as_bytes());
                return Ok(());
            }
            (false, _) => (Clock::Ticks, gpu.samples),
        };
        gpu.samples += 1;
        if sample.is_cut {
            report.doubt_last_line("its last value counts as unknown", number, text.as_bytes());
        }
        if self.profiler.takes_row() {
            sample.labels.iter().for_each(|(label, text)| self.profiler.see_label(label.column(), text));
            sample.cells.iter().for_each(|(measure, text)| self.profiler.see_label(measure.metric.column(), text));
        }
        let values = sample.cells.iter().map(|(measure, cell)| {
            (*measure, value(cell.as_bytes(), *measure, sample.has_decimal_comma, number, &mut report.diagnostics))
        });
        self.collector.push(gpu.slot, clock, millis, values);
        self.collector.count_rows(1, report);
        Ok(())
    }

    pub fn finish(self, report: &mut FileReport) -> Result<(), Refusal> {
        if self.clock.lacks_date && self.is_timed == Some(true) {
            report.diagnostics.state(Code::DateMissing, "");
        }
        self.profiler.finish(report);
        self.collector.finish(report)
    }
}

/// The line's text if it is a date or a time, perhaps between rules such as `=====`.
fn date_in(line: &str) -> Option<&str> {
    Some(line.trim_matches([' ', '=', '-', '#', '*', '[', ']', ',', ';'])).filter(|text| When::of(text).is_some())
}
