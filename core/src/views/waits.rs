//! How long jobs waited.

use super::{Builder, charts};
use crate::Scope;
use crate::contract::{Body, Chart, Heat, Ink, Mark, Series, Table, Unit};
use crate::format::{amount, duration};
use crate::model::Map;
use crate::query::Measure::*;
use crate::query::{By, Need, Row, Split, WEEKDAYS, ratio};

const MOST_BARS: usize = 40;
const HOURS_IN_A_WEEK: usize = 7 * 24;

/// One bin of waits.
struct Bin {
    label: String,
    ink: Ink,
}

fn bins(scope: &Scope) -> Vec<Bin> {
    let bounds = &scope.settings().queue_bins_minutes;
    let labels = bounds.iter().map(|&minutes| {
        if minutes % 60.0 == 0.0 { format!("<{}h", amount(minutes / 60.0)) } else { format!("<{}min", amount(minutes)) }
    });
    let bin = |(index, label)| Bin { label, ink: Ink::Ramp((15 + 85 * index / bounds.len()) as u8) };
    labels.chain(["Longer".to_owned()]).enumerate().map(bin).collect()
}

fn bin_of(scope: &Scope, seconds: f64) -> u32 {
    scope.settings().queue_bins_minutes.iter().filter(|&&minutes| seconds >= minutes * 60.0).count() as u32
}

/// `None` if no job has a wait.
pub fn answer(scope: &Scope) -> Option<String> {
    let total = scope.total(&[WaitMedianSeconds, WaitP90Seconds]);
    let (median, ninetieth) = (duration(total.get(WaitMedianSeconds)?), duration(total.get(WaitP90Seconds)?));
    Some(format!("Half of the jobs started within {median}, and nine in ten within {ninetieth}."))
}

/// The partitions in which a job started.
pub fn queues(scope: &Scope) -> Vec<Row> {
    let mut queues = scope.by(By::Partition).rows(&[Waited, WaitMedianSeconds, WaitP90Seconds]);
    queues.retain(|queue| queue.has(Waited));
    queues
}

pub fn percentiles(scope: &Scope, title: &str, queues: &[Row]) -> Table {
    Table::of("queue_percentiles", title, queues)
        .named(scope, "partition", "Partition")
        .figure("jobs", "Jobs started", Unit::Count, Waited)
        .figure("median_seconds", "Median", Unit::Seconds, WaitMedianSeconds)
        .figure("p90_seconds", "90th percentile", Unit::Seconds, WaitP90Seconds)
        .done()
}

pub fn part(page: &mut Builder) {
    let scope = page.scope;
    page.section("waits", "Waiting times");
    if page.lacks(Need::Waits) {
        return;
    }
    let Some(answer) = answer(scope) else { return page.answer("None of the selected jobs has started.") };
    let is_mixed = scope.facets().has_gpu_jobs && scope.facets().gpu_records < scope.facets().counted.len();
    page.answer(answer);
    if is_mixed {
        page.text("This counts the selected jobs with and without GPUs alike.");
    }
    page.setting("queue_bins_minutes");
    let bins = bins(scope);
    let queues = queues(scope);
    let bin = |place| Some(bin_of(scope, scope.jobs().get(place).wait()?.into()));
    let by_bin = scope.by(By::Partition).and(Split::Band(&bin)).rows(&[Waited]);
    let counts: Map<_, _> =
        by_bin.iter().map(|row| ((row.value(), row.value_in(1).index()), row.or_zero(Waited))).collect();
    let share = |queue: &Row, bin: usize| {
        ratio(counts.get(&(queue.value(), Some(bin))).copied().unwrap_or(0.0), queue.or_zero(Waited))
    };
    let first = &queues[..queues.len().min(MOST_BARS)];
    let bar = |(index, bin): (usize, &Bin)| {
        Series::new(&bin.label, bin.ink, Mark::Bar, first.iter().filter_map(|queue| share(queue, index)))
    };
    page.chart(|| {
        let series = bins.iter().enumerate().map(bar).collect();
        Some(Chart {
            unit: Unit::Ratio,
            ..charts::ranking(scope, "queue_distribution", "Partition", "Share of jobs", first, series)?
        })
    });

    page.half_section("distribution", "");
    let mut table = Table::of("queue_distribution", "Distribution", &queues);
    table.named(scope, "Partition", "Partition");
    for (index, Bin { label, .. }) in bins.iter().enumerate() {
        table.column(label, label, Unit::Ratio, |queue| share(queue, index));
    }
    page.table(
        table.note("Each job is in one bin. A wait is Start minus Submit; jobs that never started have none.").done(),
    );
    page.half_section("percentiles", "");
    page.table(percentiles(scope, "Percentiles", &queues));
    page.section("week", "");
    page.chart(|| Some(week_map(scope, bins)));
}

fn week_map(scope: &Scope, bins: Vec<Bin>) -> Chart {
    let hour = |place| Some(scope.zone().hour_of_week(scope.jobs().get(place).submit.instant()?));
    let mut values = vec![None; HOURS_IN_A_WEEK];
    for row in scope.by(Split::Band(&hour)).rows(&[WaitMedianSeconds]) {
        row.value().index().into_iter().for_each(|hour| values[hour] = row.get(WaitMedianSeconds));
    }
    let days = WEEKDAYS.map(str::to_owned);
    let heat = Heat {
        rows: days.clone().map(|day| (day, None)).into(),
        groups: days.into_iter().enumerate().collect(),
        cells: values.iter().map(|median| median.map_or(u8::MAX, |median| bin_of(scope, median) as u8)).collect(),
        levels: bins.into_iter().map(|bin| (bin.label, bin.ink)).collect(),
        values,
        zoom: None,
    };
    let hours = format!("Hour ({})", scope.zone().name());
    let chart = Chart::new("wait_map", "Median wait by when the job was submitted", &hours, "Day", Unit::Seconds);
    Chart { slots: (0..24).map(|hour| (format!("{hour:02}:00"), None)).collect(), body: Body::Heat(heat), ..chart }
}
