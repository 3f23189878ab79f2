//! Every GPU over time.

use super::Builder;
use super::charts;
use crate::Scope;
use crate::chart::{Body, Chart, Heat, Ink};
use crate::contract::{Action, Button, Page, Table, Unit};
use crate::format::{amount, percent, plural};
use crate::model::Metric;
use crate::query::usage::Usage;
use crate::time::{Buckets, Period};

/// More GPUs share a row, and more samples a column, so that drawing costs the same for any cluster.
const MOST_ROWS: usize = 160;
const MOST_COLUMNS: i64 = 288;
const LEVELS: usize = 6;
const BLANK: u8 = u8::MAX;

pub fn view(page: &mut Builder) {
    let (scope, fleet) = (page.scope, page.scope.fleet());
    let Some(sampled) = fleet.sampled() else { return };
    let mut usages = Usage::grouped(scope, |share| share.span.device);
    let Some(quietest) =
        usages.iter().filter_map(|usage| usage.1.mean_activity()).reduce(f64::min).or(usages.first().map(|_| f64::NAN))
    else {
        return page.answer("No GPU time matches this filter.");
    };
    let gpus = plural(
        fleet.cards(|index| usages.binary_search_by_key(&(index as u32), |usage| usage.0).is_ok()) as f64,
        "GPU",
    );
    page.answer(match scope.usage().mean_activity() {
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
        .filter(|metric| fleet.devices.iter().any(|device| device.has(metric.0)))
        .map(|(metric, label)| (Some(metric), metric.column(), label));
    let metric = page
        .choose("gpus.colour", "Colour by", &[(None, "class", "Class")].into_iter().chain(metrics).collect::<Vec<_>>())
        .flatten();

    let (mut period, mut range) = (sampled.intersect(scope.period()), 0..usages.len());
    let zoom: Vec<i64> =
        page.option("gpus.zoom").unwrap_or_default().split(',').filter_map(|number| number.parse().ok()).collect();
    if let [from, to, first, last] = zoom[..]
        && period.intersect(Period { from, to }).seconds() > 0
        && (0..last.min(usages.len() as i64)).contains(&first)
    {
        (period, range) = (period.intersect(Period { from, to }), first as usize..usages.len().min(last as usize));
        page.buttons([
            Button::new("Zoom out", Action::Choose(vec![("gpus.zoom".to_owned(), String::new())])),
            Button::new("Use as the period", Action::Period(period)),
        ]);
    }
    let devices: Vec<u32> = usages[range.clone()].iter().map(|usage| usage.0).collect();
    page.chart(|| Some(heat_map(&scope.within(Some(period)), &devices, range.start, metric)));
    if page.purpose == super::Purpose::Screen {
        page.text("Drag across the map to zoom in; click a row to open that GPU.");
    }
    crate::query::rank_by(&mut usages, |usage| usage.1.waste_hours());
    let device = |index: u32| &fleet.devices[index as usize];
    let table = Table::of("gpus", "GPUs", &usages)
        .column("gpu", "GPU", Unit::Text, |usage| device(usage.0).name(scope.names()))
        .column("model", "Model", Unit::Text, |usage| scope.text(device(usage.0).labels.model))
        .column("held_gpu_hours", "Held GPU-hours", Unit::Amount, |usage| scope.if_allocated(usage.1.held_hours))
        .column("waste_gpu_hours", "Wasted GPU-hours", Unit::Amount, |usage| scope.if_allocated(usage.1.waste_hours()))
        .column("activity", "Mean activity", Unit::Ratio, |usage| usage.1.mean_activity())
        .column("tensor_activity", "Tensor use", Unit::Ratio, |usage| usage.1.tensor_activity())
        .column("peak_memory_mib", "Peak memory", Unit::Mib, |usage| usage.1.peak_memory)
        .column("energy_kwh", "kWh", Unit::Amount, |usage| usage.1.energy_kwh())
        .column("coverage", "Measured", Unit::Ratio, |usage| usage.1.coverage())
        .link(|usage| Some(Action::Open(Page::Gpu { device: usage.0, period: None })))
        .done();
    page.table(table);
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
    let shades = charts::shades();
    let mut hours = vec![0.0_f32; devices.len().div_ceil(per_row) * buckets.count() * shades.len()];
    scope.each_share(&mut |share| {
        if let Ok(index) = devices.binary_search(&share.span.device) {
            let (first, shade) = (index / per_row * buckets.count(), charts::shade(share.span));
            buckets.spread(share.from, share.to, |bucket, part| {
                hours[(first + bucket) * shades.len() + shade] += (part * share.hours) as f32
            });
        }
    });
    let most = |cell: &[f32]| {
        cell.iter().zip(0..).filter(|own| *own.0 > 0.0).max_by(|a, b| a.0.total_cmp(b.0)).map_or(BLANK, |own| own.1)
    };
    (
        hours.chunks(shades.len()).map(most).collect(),
        shades.into_iter().map(|shade| (shade.0.to_owned(), shade.1)).collect(),
    )
}

/// Each cell takes the mean of its samples, or of about eight of them where there are more.
fn metric_cells(scope: &Scope, rows: &[&[u32]], metric: Metric, buckets: &Buckets) -> (Vec<u8>, Vec<(String, Ink)>) {
    let (period, mut sums) = (scope.period(), vec![(0.0_f32, 0.0_f32); rows.len() * buckets.count()]);
    for (devices, sums) in rows.iter().zip(sums.chunks_mut(buckets.count())) {
        let all = devices
            .iter()
            .flat_map(|&device| &scope.fleet().devices[device as usize].series)
            .map(|&index| &scope.workspace.series[index].1);
        for series in all.filter(|series| series.has(metric)) {
            let stride = (buckets.period(0).seconds() * 1000 * devices.len() as i64 / series.step.max(1) / 8)
                .clamp(1, 1.max(buckets.period(0).seconds() * 1000 / series.step.max(1)))
                as usize;
            for (index, time) in series
                .times
                .iter()
                .enumerate()
                .step_by(stride)
                .filter(|sample| sample.1 + series.step > period.from * 1000 && sample.1 < period.to * 1000)
            {
                let (value, from) = (series.value(metric, index), (time as f64 / 1e3).max(period.from as f64));
                if !value.is_nan() {
                    buckets.spread(from, (time + series.step) as f64 / 1e3, |bucket, part| {
                        sums[bucket] = (sums[bucket].0 + value * part as f32, sums[bucket].1 + part as f32)
                    });
                }
            }
        }
    }
    let (scale, unit) = if metric.is_ratio() {
        (100.0, "%")
    } else if metric == Metric::Power {
        (1.0, " W")
    } else {
        (1.0 / 1024.0, " GiB")
    };
    let means = || sums.iter().map(|sum| f64::from(sum.0 / sum.1) * scale);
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
