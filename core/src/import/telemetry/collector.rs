//! Gathers samples into series, and sends them on in batches.

use super::SeriesBatch;
use super::labels::{Label, Labels};
use super::metrics::Measure;
use crate::diagnostic::{Code, Diagnostics, Refusal};
use crate::import::{Event, FileReport, ReadOptions, Sink, cell};
use crate::model::{Clock, DeviceLabels, Map, Metric, Name, Names, Owner, Series, Times};

/// Bounds what a reader holds, to about 10 MB.
const VALUES_PER_BATCH: usize = 1_200_000;
const SERIES_PER_BATCH: usize = 20_000;

/// An open series.
#[derive(Clone, Copy)]
pub struct Slot(usize);

/// The samples of a series since the last batch.
#[derive(Default)]
struct Gathered {
    device: DeviceLabels,
    owner: Owner,
    target: Name,
    clock: Clock,
    times: Times,
    metrics: Vec<Metric>,
    /// Sample by sample, so that one sample is one write, however many series take turns.
    values: Vec<f32>,
}

impl Gathered {
    fn move_to(&mut self, batch: &mut SeriesBatch) {
        let Gathered { device, owner, target, clock, .. } = *self;
        let series =
            Series { device, owner, target, clock, times: std::mem::take(&mut self.times), ..Series::default() };
        batch.push(series, &self.metrics, &std::mem::take(&mut self.values));
    }
}

pub struct Collector<'a> {
    sink: Sink<'a>,
    /// The metric of series that name none.
    pub unnamed: String,
    names: Names,
    open: Vec<Gathered>,
    /// For a series whose values are jobs, that of each job.
    of_jobs: Map<(usize, u64), usize>,
    batch: SeriesBatch,
    exporters: Vec<(String, String)>,
    /// Held since the last batch.
    values: usize,
    has_nameless: bool,
    has_closed: bool,
    ignored: Vec<String>,
}

impl<'a> Collector<'a> {
    pub fn new(options: &ReadOptions, sink: Sink<'a>) -> Self {
        let unnamed = options.metric.clone().unwrap_or_default();
        let (names, open, of_jobs, batch, exporters, ignored) = Default::default();
        let (values, has_nameless, has_closed) = (0, false, false);
        Collector { sink, unnamed, names, open, of_jobs, batch, exporters, values, has_nameless, has_closed, ignored }
    }

    /// Opens a series of one metric, named by its labels. `None` if no analysis uses it.
    pub fn open_named(&mut self, labels: &Labels) -> Option<(Slot, Measure)> {
        let name = labels.get(Label::MetricName);
        let by_resource = || Measure::named("gpu_requested").filter(|_| !labels.get(Label::Resource).is_empty());
        let measure =
            if name.is_empty() { Measure::named(&self.unnamed).or_else(by_resource) } else { Measure::named(name) };
        let Some(measure) = measure else {
            self.has_nameless |= name.is_empty();
            if !name.is_empty() && self.ignored.len() < 3 && !self.ignored.iter().any(|known| known == name) {
                self.ignored.push(crate::format::shorten(name, 60));
            }
            return None;
        };
        let measure = Measure { metric: labels.measured(measure.metric)?, ..measure };
        Some((self.open(labels, measure), measure))
    }

    /// `first` is any of the series' metrics.
    pub fn open(&mut self, labels: &Labels, first: Measure) -> Slot {
        let exporter = [Label::Namespace, Label::Container].map(|label| labels.get(label).to_owned()).into();
        if labels.is_relabelled() && self.exporters.len() < 100 && !self.exporters.contains(&exporter) {
            self.exporters.push(exporter);
        }
        let (device, owner) =
            (labels.device(first.metric, &mut self.names), labels.owner(first.metric, &mut self.names));
        let target = labels.target(first.metric, &mut self.names);
        self.open.push(Gathered { device, owner, target, ..Gathered::default() });
        Slot(self.open.len() - 1)
    }

    /// Adds one sample. Every sample of a series must give the same metrics.
    #[inline(always)]
    pub fn push(&mut self, slot: Slot, clock: Clock, millis: i64, values: impl Iterator<Item = (Measure, f32)>) {
        let series = &mut self.open[slot.0];
        // Times with a zone among times without become a series of their own.
        if series.clock != clock && series.times.count() > 0 {
            series.move_to(&mut self.batch);
        }
        let is_first = series.metrics.is_empty();
        series.clock = clock;
        series.times.push(millis);
        for (measure, value) in values {
            if is_first {
                series.metrics.push(measure.metric);
            }
            series.values.push(value);
        }
        self.values += series.metrics.len();
        if self.values >= VALUES_PER_BATCH {
            self.flush();
        }
    }

    /// Adds a sample of a series from [`Collector::open_named`]. `value` reads it, and `job` reads it exactly.
    #[inline(always)]
    pub fn push_named(
        &mut self,
        (slot, measure): (Slot, Measure),
        (clock, millis): (Clock, i64),
        value: impl FnOnce() -> f32,
        job: impl FnOnce() -> Option<f64>,
    ) {
        let (slot, value) = if measure.is_job_id { (self.of_job(slot, job()), 1.0) } else { (slot, value()) };
        self.push(slot, clock, millis, [(measure, value)].into_iter());
    }

    /// The series of a GPU while one job has it. Zero is no job.
    fn of_job(&mut self, slot: Slot, job: Option<f64>) -> Slot {
        let Some(job) = job.filter(|job| *job >= 1.0 && job.fract() == 0.0) else { return slot };
        Slot(*self.of_jobs.entry((slot.0, job as u64)).or_insert_with(|| {
            let Gathered { device, owner, target, .. } = self.open[slot.0];
            let owner = Owner { hpc_job: self.names.intern(&(job as u64).to_string()), ..owner };
            self.open.push(Gathered { device, owner, target, ..Gathered::default() });
            self.open.len() - 1
        }))
    }

    /// Lets go of every open series, for a format that has each one whole before the next. Their slots end.
    pub fn close_all(&mut self) {
        self.has_closed |= !self.open.is_empty();
        self.open.drain(..).filter(|own| own.times.count() > 0).for_each(|mut own| own.move_to(&mut self.batch));
        self.of_jobs.clear();
        if self.batch.len() >= SERIES_PER_BATCH {
            self.flush();
        }
    }

    #[inline]
    pub fn count_rows(&mut self, rows: u64, report: &mut FileReport) {
        self.batch.rows += rows;
        report.rows_read += rows;
    }

    pub fn finish(mut self, report: &mut FileReport) -> Result<(), Refusal> {
        if self.has_nameless {
            return Err(Code::NeedsMetric.refuse(""));
        }
        if !self.ignored.is_empty() {
            let names = self.ignored.join(", ");
            if self.open.is_empty() && !self.has_closed {
                return Err(Code::NoGpuMetric.refuse(&names));
            }
            report.diagnostics.note(Code::MetricIgnored, "", 0, names);
        }
        self.flush();
        Ok(())
    }

    #[inline(never)]
    fn flush(&mut self) {
        let mut batch = std::mem::take(&mut self.batch);
        batch.reserve(std::mem::take(&mut self.values));
        self.open.iter_mut().filter(|series| series.times.count() > 0).for_each(|series| series.move_to(&mut batch));
        for (namespace, container) in &self.exporters {
            batch.exporters.push((self.names.intern(namespace), self.names.intern(container)));
        }
        batch.names = self.names.take_unsent();
        (self.sink)(Event::Series(batch));
    }
}

/// A cell in the model's unit; NaN if it is blank, unreadable or out of range.
#[inline(always)]
pub fn value(cell: &[u8], measure: Measure, decimal_comma: bool, line: u64, diagnostics: &mut Diagnostics) -> f32 {
    match cell::number(cell, decimal_comma) {
        Some(number) => in_range(number * measure.factor, measure, line, diagnostics),
        None => value_with_unit(cell, measure, decimal_comma, line, diagnostics),
    }
}

#[inline(never)]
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

#[inline(always)]
pub fn in_range(value: f64, measure: Measure, line: u64, diagnostics: &mut Diagnostics) -> f32 {
    if (measure.least..=measure.ceiling()).contains(&value) {
        value as f32
    } else {
        out_of_range(value, measure, line, diagnostics)
    }
}

#[cold]
fn out_of_range(value: f64, measure: Measure, line: u64, diagnostics: &mut Diagnostics) -> f32 {
    if !value.is_nan() && value != 0.0 {
        diagnostics.note(Code::OutOfRange, measure.metric.column(), line, (value / measure.factor).to_string());
    }
    f32::NAN
}
