//! The rows of a table of samples.

use super::collector::{Collector, Slot, value};
use super::columns::{Role, SampleColumns, legend_labels};
use super::exporters::Exporter;
use super::labels::{Label, Labels, parse_series};
use super::metrics::Measure;
use super::routes::Routes;
use crate::bytes::same;
use crate::diagnostic::{Code, Refusal};
use crate::import::cell::{self, Notation, Stamp};
use crate::import::table::{Row, RowSink};
use crate::import::{FileReport, Format, ReadOptions, Sink};
use crate::model::Clock;

/// Where the rows with one set of labels go.
struct Route {
    /// For the metrics of the GPU, and for those of the pod.
    wide: [Option<Slot>; 2],
    long: Option<(Slot, Measure)>,
    rows: i64,
}

/// What the columns are for.
#[derive(Default)]
struct Plan {
    time: Option<usize>,
    time_of_day: Option<usize>,
    labels: Vec<(usize, Label)>,
    names: Vec<String>,
    exporter: Option<&'static Exporter>,
    wide: [Vec<(usize, Measure)>; 2],
    long: Option<usize>,
    whole_series: Vec<(usize, Slot, Measure)>,
}

pub struct SampleReader<'a> {
    collector: Collector<'a>,
    notation: Notation,
    plan: Plan,
    routes: Routes<Route>,
    /// Rows of one moment stand together, so most times need not be parsed.
    last_time: (Vec<u8>, Option<Stamp>),
}

impl<'a> SampleReader<'a> {
    pub fn new(columns: &SampleColumns, notation: Notation, options: &ReadOptions, sink: Sink<'a>) -> Self {
        let (mut collector, mut plan) = (Collector::new(options, sink), Plan::default());
        (plan.names, plan.exporter) = (columns.names.clone(), columns.exporter);
        for (column, role) in columns.roles.iter().enumerate() {
            match role {
                Role::Time => plan.time = Some(column),
                Role::TimeOfDay => plan.time_of_day = Some(column),
                Role::Label(label) => plan.labels.push((column, *label)),
                Role::Measure(measure) => {
                    plan.wide[usize::from(!measure.metric.is_of_device())].push((column, *measure))
                }
                Role::Value => plan.long = Some(column),
                Role::Series(labels) => plan
                    .whole_series
                    .extend(collector.open_named(labels).map(|(slot, measure)| (column, slot, measure))),
                Role::Unused => {}
            }
        }
        let routes = Routes::new(&plan.labels.iter().map(|label| label.0).collect::<Vec<_>>());
        SampleReader { collector, notation, plan, routes, last_time: Default::default() }
    }

    pub fn finish(self, report: &mut FileReport) -> Result<(), Refusal> {
        self.collector.finish(report)
    }
}

impl Plan {
    #[cold]
    fn open_route(&self, row: Row, file: &str, format: Format, collector: &mut Collector) -> Route {
        let mut labels = Labels::default();
        // In a long table, only the row's metric tells what its labels mean.
        let named = self.labels.iter().find(|label| label.1 == Label::MetricName);
        let metric = named.map_or(collector.unnamed.clone(), |label| cell::decode(row.cell(label.0)).into_owned());
        let exporter = self.exporter.or_else(|| Some(Exporter::of(&metric)?.0));
        for &(column, _) in &self.labels {
            let name = &self.names[column];
            let Some(label) = exporter.map_or_else(|| Label::named(name), |own| own.label(name)) else { continue };
            let text = cell::decode(row.cell(column));
            match (label, parse_series(&text)) {
                (Label::MetricName, Some((pairs, _))) => labels = Labels::from_pairs(&pairs, &collector.unnamed),
                // The old Grafana export has the legend where other long tables have the metric.
                (Label::MetricName, None) if format == Format::Grafana && Measure::named(&text).is_none() => {
                    labels = legend_labels(&text, None)
                }
                (Label::Model, _) if self.long.is_some() && Measure::named(&text).is_some() => {
                    labels.set(Label::MetricName, &text)
                }
                _ => labels.set(label, &text),
            }
        }
        exporter.into_iter().for_each(|exporter| labels.complete_uuid(exporter));
        // With an exported_pod column, `pod` is the exporter in every row.
        if self.labels.iter().any(|label| label.1 == Label::ExportedPod) && !labels.is_relabelled() {
            [Label::Namespace, Label::Pod, Label::Container].into_iter().for_each(|label| labels.clear(label));
        }
        if format != Format::Grafana {
            labels.name_after(file);
        }
        // A row about another resource, such as cores or memory, counts no GPUs.
        let is_meant = |first: &&(usize, Measure)| labels.measured(first.1.metric) == Some(first.1.metric);
        let wide =
            [0, 1].map(|kind| self.wide[kind].first().filter(is_meant).map(|first| collector.open(&labels, first.1)));
        Route { wide, long: self.long.and_then(|_| collector.open_named(&labels)), rows: 0 }
    }
}

impl RowSink for SampleReader<'_> {
    fn row(&mut self, row: Row, report: &mut FileReport) -> Result<(), Refusal> {
        let mut time = None;
        if let Some(cell) = self.plan.time.map(|column| row.cell(column)) {
            let joined = self.plan.time_of_day.map(|column| [cell, row.cell(column)].join(&b' '));
            let cell = joined.as_deref().unwrap_or(cell);
            if !same(cell, &self.last_time.0) {
                cell.clone_into(&mut self.last_time.0);
                self.last_time.1 = self.notation.timestamp(cell, row.line)?;
            }
            let Some(stamp) = self.last_time.1 else {
                report.skip_row("its time cannot be read", row.line, row.text());
                return Ok(());
            };
            time = Some((if stamp.is_wall_clock { Clock::Wall } else { Clock::Absolute }, stamp.millis));
        }
        self.collector.count_rows(1, report);
        let (format, decimal_comma) = (report.format, self.notation.decimal_comma);
        if format == Format::Grafana && time.is_some_and(|time| time.0 == Clock::Wall) {
            report.diagnostics.state(Code::RoundedValues, "");
        }
        let mut read = |column: usize, measure: Measure| {
            (measure, value(row.cell(column), measure, decimal_comma, row.line, &mut report.diagnostics))
        };

        if let (Some((clock, millis)), false) = (time, self.plan.whole_series.is_empty()) {
            for &(column, slot, measure) in &self.plan.whole_series {
                // A gap in a joined frame means that the series did not exist then.
                if !matches!(row.cell(column), b"" | b"undefined" | b"null" | b"NA") {
                    let job = || cell::number(row.cell(column), decimal_comma);
                    self.collector.push_named((slot, measure), (clock, millis), || read(column, measure).1, job);
                }
            }
            return Ok(());
        }
        let route = self.routes.of(row, || self.plan.open_route(row, &report.name, format, &mut self.collector));
        let (clock, millis) = time.unwrap_or((Clock::Ticks, route.rows));
        route.rows += 1;
        for (slot, measures) in route.wide.iter().zip(&self.plan.wide) {
            if let Some(slot) = *slot {
                self.collector.push(
                    slot,
                    clock,
                    millis,
                    measures.iter().map(|&(column, measure)| read(column, measure)),
                );
            }
        }
        if let Some(((slot, measure), column)) = route.long.zip(self.plan.long) {
            let job = || cell::number(row.cell(column), decimal_comma);
            self.collector.push_named((slot, measure), (clock, millis), || read(column, measure).1, job);
        }
        Ok(())
    }
}
