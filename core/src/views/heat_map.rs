//! Every GPU over time.

use super::charts::{self, Shade};
use super::{Builder, Choice};
use crate::Scope;
use crate::contract::{Action, Body, Button, Chart, Heat, Ink, Page, Purpose, Table, Unit, ViewOption};
use crate::engine::ledger::Class;
use crate::format::{amount, percent, plural};
use crate::model::Metric;
use crate::query::Measure::*;
use crate::query::{By, Row, curves, inventory};
use crate::time::{Buckets, Period};

/// More GPUs share a row, and more samples a column, so that drawing costs the same for any cluster.
const MOST_ROWS: usize = 160;
const MOST_COLUMNS: i64 = 288;
const LEVELS: usize = 6;
const BLANK: u8 = u8::MAX;

pub fn view(page: &mut Builder) {
    let (scope, fleet) = (page.scope, page.scope.fleet());
    let Some(sampled) = fleet.sampled() else { return };
    let measures = [
        SampledHours,
        AllocatedGpuHours,
        WasteGpuHours,
        HeldHours,
        SampledActivity,
        TensorActivity,
        PeakMemory,
        EnergyKwh,
        SampledCoverage,
    ];
    let (mut rows, unseen): (Vec<Row>, Vec<Row>) =
        scope.by(By::Gpu).rows(&measures).into_iter().partition(|row| row.value().index().is_some());
    if rows.is_empty() {
        return page.answer("No sampled GPU time matches this filter.");
    }
    let total = scope.total(&[Cards, SampledActivity]);
    let (gpus, quietest) = (
        plural(total.or_zero(Cards), "GPU"),
        rows.iter().filter_map(|row| row.get(SampledActivity)).fold(f64::NAN, f64::min),
    );
    page.answer(match total.get(SampledActivity) {
        Some(mean) => {
            format!("{gpus} averaged {} activity; the quietest averaged {}.", percent(mean), percent(quietest))
        }
        None => format!("{gpus}, with no activity metric."),
    });
    let metrics = [
        (Metric::Sm, "SM"),
        (Metric::Graphics, "Graphics"),
        (Metric::Tensor, "Tensor"),
        (Metric::GpuUtil, "GPU_UTIL"),
        (Metric::MemoryUsed, "Memory"),
        (Metric::Power, "Power"),
    ];
    let metrics = metrics
        .into_iter()
        .filter(|&(metric, _)| inventory::has_metric(scope, metric))
        .map(|(metric, label)| Choice::new(Some(metric), metric.column(), label));
    let choices: Vec<_> = [Choice::new(None, "class", "Class")].into_iter().chain(metrics).collect();
    let metric = page.choose(ViewOption::GpuColour, "Colour by", &choices).flatten();

    let (mut period, mut range) = (sampled.intersect(scope.period()), 0..rows.len());
    let zoom: Vec<i64> = page
        .option(ViewOption::GpuZoom)
        .unwrap_or_default()
        .split(',')
        .filter_map(|number| number.parse().ok())
        .collect();
    if let [from, to, first, last] = zoom[..]
        && period.intersect(Period { from, to }).seconds() > 0
        && (0..last.min(rows.len() as i64)).contains(&first)
    {
        (period, range) = (period.intersect(Period { from, to }), first as usize..rows.len().min(last as usize));
        page.buttons([
            Button::new("Zoom out", Action::Choose(vec![ViewOption::GpuZoom.set("")])),
            Button::new("Use as the period", Action::Period(period)),
        ]);
    }
    let devices: Vec<u32> = rows[range.clone()].iter().filter_map(|row| Some(row.value().index()? as u32)).collect();
    page.chart(|| Some(heat_map(&scope.within(Some(period)), &devices, range.start, metric)));
    if page.purpose == Purpose::Screen {
        page.text("Drag across the map to zoom in; click a row to open that GPU.");
    }
    crate::query::rank_by(&mut rows, |row| row.get(WasteGpuHours).unwrap_or(f64::NAN));
    let mut table = Table::of("gpus", "GPUs", &rows);
    table
        .named(scope, "gpu", "GPU")
        .column("model", "Model", Unit::Text, |row| Some(scope.text(fleet.devices[row.value().index()?].labels.model)));
    if page.purpose == Purpose::Data {
        table.figure("held_gpu_hours", "Held in the samples", Unit::Amount, HeldHours);
    }
    table
        .measure(scope, AllocatedGpuHours)
        .measure(scope, WasteGpuHours)
        .figure("activity", "Mean activity", Unit::Ratio, SampledActivity)
        .figure("tensor_activity", "Tensor use", Unit::Ratio, TensorActivity)
        .figure("peak_memory_mib", "Peak memory", Unit::Mib, PeakMemory)
        .measure(scope, EnergyKwh)
        .figure("coverage", "Measured", Unit::Ratio, SampledCoverage)
        .note(if rows.iter().any(|row| row.has(AllocatedGpuHours) && row.get(WasteGpuHours).is_none()) {
            "A dash under waste is a GPU that was held and not measured."
        } else {
            ""
        });
    for row in unseen.iter().filter(|row| row.has(AllocatedGpuHours)) {
        let waste = row
            .get(WasteGpuHours)
            .filter(|&hours| hours > 0.0)
            .map(|hours| format!(", {} of them wasted,", amount(hours)));
        table.note(format!(
            "Another {} allocated GPU-hours{} have no samples that name their GPU.",
            amount(row.or_zero(AllocatedGpuHours)),
            waste.unwrap_or_default()
        ));
    }
    page.table(table.done());
}

fn heat_map(scope: &Scope, devices: &[u32], first: usize, metric: Option<Metric>) -> Chart {
    let (fleet, period) = (scope.fleet(), scope.period());
    let device = |index: u32| &fleet.devices[index as usize];
    let buckets = Buckets::even(
        period,
        (period.seconds() * 1000 / device(devices[0]).step.max(1)).clamp(1, MOST_COLUMNS) as usize,
    );
    let per_row = devices.len().div_ceil(MOST_ROWS);
    let rows: Vec<&[u32]> = devices.chunks(per_row).collect();
    let (cells, levels) = match metric {
        None => class_cells(scope, devices, per_row, &buckets),
        Some(metric) => metric_cells(scope, &rows, metric, &buckets),
    };
    let row = |own: &&[u32]| {
        let more = if own.len() > 1 { format!(" and {} more", own.len() - 1) } else { String::new() };
        (
            device(own[0]).name(scope.names()) + &more,
            Some(Action::Open(Page::Gpu { device: own[0], period: Some(period) })),
        )
    };
    let node = |row: usize| device(rows[row][0]).labels.node;
    let groups = match rows.len() {
        ..=24 => rows.iter().map(row).map(|row| row.0).enumerate().collect(),
        _ => (0..rows.len())
            .filter(|&row| row == 0 || node(row) != node(row - 1))
            .map(|row| (row, scope.text(node(row)).to_owned()))
            .collect(),
    };
    let heat = Heat {
        rows: rows.iter().map(row).collect(),
        groups,
        cells,
        levels,
        values: Vec::new(),
        zoom: Some((period, first, per_row)),
    };
    Chart { body: Body::Heat(heat), ..charts::timeline(scope, "gpu_map", "", "GPU", Unit::Ratio, &buckets) }
}

/// Each cell takes the class that has most of its time.
fn class_cells(scope: &Scope, devices: &[u32], per_row: usize, buckets: &Buckets) -> (Vec<u8>, Vec<(String, Ink)>) {
    let cells = curves::class_map(scope, devices, per_row, buckets)
        .into_iter()
        .map(|class| class.map_or(BLANK, |class| class as u8));
    (cells.collect(), Class::ALL.map(Shade::of).map(|shade| (shade.label.to_owned(), shade.ink)).into())
}

/// Each cell takes the level of its mean.
fn metric_cells(scope: &Scope, rows: &[&[u32]], metric: Metric, buckets: &Buckets) -> (Vec<u8>, Vec<(String, Ink)>) {
    let all = curves::metric_map(scope, rows, metric, buckets);
    let (scale, unit) = if metric.is_ratio() {
        (100.0, "%")
    } else if metric == Metric::Power {
        (1.0, " W")
    } else {
        (1.0 / 1024.0, " GiB")
    };
    let means = || all.iter().map(|mean| mean * scale);
    let width = if metric.is_ratio() { 20.0 } else { (means().fold(1.0, f64::max) / 50.0).ceil() * 10.0 };
    let level = |mean: f64| if mean.is_nan() { LEVELS } else if mean < width / 20.0 { 0 } else { (1 + (mean / width) as usize).min(LEVELS - 1) } as u8;
    let label = |level: usize| {
        if level == 0 {
            format!("under {}{unit}", amount(width / 20.0))
        } else {
            format!("to {}{unit}", amount(width * level as f64))
        }
    };
    let levels = (0..LEVELS).map(|level| (label(level), Ink::Ramp((level * 100 / (LEVELS - 1)) as u8)));
    (means().map(level).collect(), levels.chain([("No data".to_owned(), Ink::Unmeasured)]).collect())
}
