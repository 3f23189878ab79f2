//! Gathers samples into series, and sends them on in batches.

use serde::{Deserialize, Serialize};

use super::labels::{Label, Labels};
use super::metrics::Measure;
use crate::diagnostic::{Code, Diagnostics, Refusal};
use crate::import::{Event, FileReport, ReadOptions, Sink, cell};
use crate::model::{Clock, Name, Names, Series};

/// Bounds what a reader holds, to about 10 MB.
const VALUES_PER_BATCH: usize = 1_500_000;

#[derive(Default, Serialize, Deserialize)]
pub struct SeriesBatch {
    pub(crate) names: Names,
    pub(crate) series: Vec<Series>,
    /// The namespace and container of exporters that other series of the file may be labelled with.
    pub(crate) exporters: Vec<(Name, Name)>,
    pub(crate) rows: u64,
}

/// An open series.
#[derive(Clone, Copy)]
pub struct Slot(usize);

pub struct Collector<'a> {
    sink: Sink<'a>,
    chosen: Option<Measure>,
    names: Names,
    open: Vec<Series>,
    /// Parts of open series that were on another clock: times with a zone among times without.
    closed: Vec<Series>,
    exporters: Vec<(String, String)>,
    /// Held since the last batch.
    values: usize,
    rows: u64,
    has_nameless: bool,
    ignored: Vec<String>,
}

impl<'a> Collector<'a> {
    pub fn new(options: &ReadOptions, sink: Sink<'a>) -> Self {
        let chosen = options.metric.as_deref().and_then(Measure::named);
        let (names, open, closed, exporters, ignored) = Default::default();
        Collector { sink, chosen, names, open, closed, exporters, values: 0, rows: 0, has_nameless: false, ignored }
    }

    /// Opens a series of one metric, named by its labels. `None` if no analysis uses it.
    pub fn open_named(&mut self, labels: &Labels) -> Option<(Slot, Measure)> {
        let name = labels.get(Label::MetricName);
        let by_resource = || Measure::named("gpu_requested").filter(|_| !labels.get(Label::Resource).is_empty());
        let measure = if name.is_empty() { self.chosen.or_else(by_resource) } else { Measure::named(name) };
        let Some(measure) = measure else {
            self.has_nameless |= name.is_empty();
            if !name.is_empty() && self.ignored.len() < 3 && !self.ignored.iter().any(|known| known == name) {
                self.ignored.push(crate::format::shorten(name, 60));
            }
            return None;
        };
        let measure = Measure { factor: measure.factor * labels.worth(measure.metric)?, ..measure };
        Some((self.open(labels, measure), measure))
    }

    /// `first` is any of the series' metrics.
    pub fn open(&mut self, labels: &Labels, first: Measure) -> Slot {
        let exporter = [Label::Namespace, Label::Container].map(|label| labels.get(label).to_owned()).into();
        if labels.is_relabelled() && self.exporters.len() < 100 && !self.exporters.contains(&exporter) {
            self.exporters.push(exporter);
        }
        let (device, owner) = (labels.device(first.metric, &mut self.names), labels.owner(&mut self.names));
        self.open.push(Series { device, owner, ..Series::default() });
        Slot(self.open.len() - 1)
    }

    /// Adds one sample. Every sample of a series must give the same metrics.
    #[inline]
    pub fn push(&mut self, slot: Slot, clock: Clock, millis: i64, values: impl Iterator<Item = (Measure, f32)>) {
        let series = &mut self.open[slot.0];
        if series.clock != clock && series.times.count() > 0 {
            self.closed.push(take_samples(series));
        }
        series.clock = clock;
        series.times.push(millis);
        for (measure, value) in values {
            series.values[measure.metric as usize].push(value);
            self.values += 1;
        }
        if self.values >= VALUES_PER_BATCH {
            self.flush();
        }
    }

    #[inline]
    pub fn count_rows(&mut self, rows: u64, report: &mut FileReport) {
        self.rows += rows;
        report.rows_read += rows;
    }

    pub fn finish(mut self, report: &mut FileReport) -> Result<(), Refusal> {
        if self.has_nameless {
            return Err(Code::NeedsMetric.refuse(""));
        }
        if !self.ignored.is_empty() {
            let names = self.ignored.join(", ");
            if self.open.is_empty() {
                return Err(Code::NoGpuMetric.refuse(&names));
            }
            report.diagnostics.note(Code::MetricIgnored, "", 0, names);
        }
        self.flush();
        Ok(())
    }

    fn flush(&mut self) {
        let mut batch = SeriesBatch { rows: std::mem::take(&mut self.rows), ..SeriesBatch::default() };
        let names = std::cell::RefCell::new(&mut batch.names);
        let open = self.open.iter_mut().filter(|series| series.times.count() > 0).map(take_samples);
        for mut series in self.closed.drain(..).chain(open) {
            series.compact();
            series.rename(|name| names.borrow_mut().intern(self.names.text(name)));
            batch.series.push(series);
        }
        for (namespace, container) in &self.exporters {
            batch.exporters.push((batch.names.intern(namespace), batch.names.intern(container)));
        }
        self.values = 0;
        (self.sink)(Event::Series(batch));
    }
}

fn take_samples(open: &mut Series) -> Series {
    let emptied = Series { device: open.device, owner: open.owner, ..Series::default() };
    std::mem::replace(open, emptied)
}

/// A cell in the model's unit; NaN if it is blank, unreadable or out of range.
#[inline]
pub fn value(cell: &[u8], measure: Measure, decimal_comma: bool, line: u64, diagnostics: &mut Diagnostics) -> f32 {
    match cell::number(cell, decimal_comma) {
        Some(number) => in_range(number * measure.factor, measure, line, diagnostics),
        None => value_with_unit(cell, measure, decimal_comma, line, diagnostics),
    }
}

fn value_with_unit(
    cell: &[u8],
    measure: Measure,
    decimal_comma: bool,
    line: u64,
    diagnostics: &mut Diagnostics,
) -> f32 {
    let quantity =
        cell::quantity(cell, decimal_comma).and_then(|(number, unit)| Some((number, measure.unit_factor(&unit)?)));
    match quantity {
        Some((number, factor)) if measure.metric.is_ratio() => {
            in_range(number * factor, Measure { factor, ..measure }, line, diagnostics)
        }
        Some((number, factor)) => in_range(number * factor, measure, line, diagnostics),
        None => {
            if !cell::is_blank(cell) {
                diagnostics.note(Code::InvalidValue, measure.metric.column(), line, cell);
            }
            f32::NAN
        }
    }
}

#[inline]
pub fn in_range(value: f64, measure: Measure, line: u64, diagnostics: &mut Diagnostics) -> f32 {
    if (0.0..=measure.ceiling()).contains(&value) {
        return value as f32;
    }
    if !value.is_nan() {
        diagnostics.note(Code::OutOfRange, measure.metric.column(), line, (value / measure.factor).to_string());
    }
    f32::NAN
}
