//! How long jobs waited.

use super::Builder;
use super::{charts, filter_by, or_unnamed};
use crate::chart::{Body, Chart, Heat, Ink, Mark, Series};
use crate::contract::{Table, Unit};
use crate::format::{amount, duration};
use crate::model::Name;
use crate::query::Need;
use crate::query::stats::quantile;
use crate::query::tally::Groups;
use crate::sorting::Order;
use crate::time::{HOUR, WEEK};
use crate::{Dimension, Scope};

pub fn median_wait(scope: &Scope) -> Option<f64> {
    let mut waits = Vec::new();
    scope.each_job(|_, job, _| waits.extend(job.wait().map(f64::from)));
    quantile(&mut waits, 0.5)
}

struct Queue<'a> {
    name: &'a str,
    jobs: f64,
    shares: Vec<f64>,
    median: Option<f64>,
    ninetieth: Option<f64>,
}

pub fn part(page: &mut Builder) {
    let scope = page.scope;
    page.section("waits", "Waiting times");
    if page.lacks(Need::Waits) {
        return;
    }
    let (mut partitions, mut hours, mut all) =
        (Groups::<Name, Vec<f64>>::default(), vec![Vec::new(); 7 * 24], Vec::new());
    scope.each_job(|_, job, _| {
        if let Some((wait, submit)) = job.wait().map(f64::from).zip(job.submit.instant()) {
            // The epoch was a Thursday.
            hours[((scope.zone().wall(submit) + 72 * HOUR).rem_euclid(WEEK) / HOUR) as usize].push(wait);
            partitions.entry(job.partition).push(wait);
            all.push(wait);
        }
    });
    let Some((median, ninetieth)) = quantile(&mut all, 0.5).zip(quantile(&mut all, 0.9)) else {
        return page.answer("None of the selected jobs has started.");
    };
    page.answer(format!(
        "Half of the jobs started within {}, and nine in ten within {}.",
        duration(median),
        duration(ninetieth)
    ));
    page.setting("queue_bins_minutes");
    let bins = &scope.settings().queue_bins_minutes;
    let labels = bins.iter().map(|&minutes| {
        if minutes % 60.0 == 0.0 { format!("<{}h", amount(minutes / 60.0)) } else { format!("<{}min", amount(minutes)) }
    });
    let labels: Vec<String> = labels.chain(["Longer".to_owned()]).collect();
    partitions.list.order_by_key(|partition| scope.text(partition.0));
    let queue = |(name, waits): &mut (Name, Vec<f64>)| {
        let mut counts = vec![0.0; labels.len()];
        waits.iter().for_each(|&wait| counts[bins.iter().filter(|&&minutes| wait >= minutes * 60.0).count()] += 1.0);
        let jobs = waits.len() as f64;
        Queue {
            name: or_unnamed(scope.text(*name)),
            jobs,
            shares: counts.iter().map(|count| count / jobs).collect(),
            median: quantile(waits, 0.5),
            ninetieth: quantile(waits, 0.9),
        }
    };
    let queues: Vec<Queue> = partitions.list.iter_mut().map(queue).collect();
    let link = |queue: &Queue| filter_by(Dimension::Partition, queue.name);
    let bar = |(bin, label): (usize, &String)| {
        Series::new(
            label,
            Ink::Ramp((15 + 85 * bin / bins.len()) as u8),
            Mark::Bar,
            queues.iter().take(40).map(|queue| queue.shares[bin]),
        )
    };
    let slots = queues.iter().take(40).map(|queue| (queue.name.to_owned(), link(queue))).collect();
    page.chart(|| {
        Some(Chart {
            unit: Unit::Ratio,
            ..charts::ranking(
                "queue_distribution",
                "Partition",
                "Share of jobs",
                slots,
                labels.iter().enumerate().map(bar).collect(),
            )?
        })
    });

    page.half_section("distribution", "");
    let mut table = Table::of("queue_distribution", "Distribution", &queues);
    table.column("Partition", "Partition", Unit::Text, |queue| queue.name).link(link);
    for (bin, label) in labels.iter().enumerate() {
        table.column(label, label, Unit::Ratio, |queue| queue.shares[bin]);
    }
    page.table(
        table.note("Each job is in one bin. A wait is Start minus Submit; jobs that never started have none.").done(),
    );
    page.half_section("percentiles", "");
    let table = Table::of("queue_percentiles", "Percentiles", &queues)
        .column("partition", "Partition", Unit::Text, |queue| queue.name)
        .column("jobs", "Jobs started", Unit::Count, |queue| queue.jobs)
        .column("median_seconds", "Median", Unit::Seconds, |queue| queue.median)
        .column("p90_seconds", "90th percentile", Unit::Seconds, |queue| queue.ninetieth)
        .link(link)
        .done();
    page.table(table);
    page.section("week", "");
    page.chart(|| {
        let values: Vec<_> = hours.iter_mut().map(|waits| quantile(waits, 0.5)).collect();
        let cells = values
            .iter()
            .map(|median| {
                median.map_or(u8::MAX, |median| bins.iter().filter(|&&minutes| median >= minutes * 60.0).count() as u8)
            })
            .collect();
        let levels = labels
            .iter()
            .enumerate()
            .map(|(bin, label)| (label.clone(), Ink::Ramp((15 + 85 * bin / bins.len()) as u8)))
            .collect();
        let days = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"].map(str::to_owned);
        let heat = Heat {
            rows: days.clone().map(|day| (day, None)).into(),
            groups: days.into_iter().enumerate().collect(),
            cells,
            levels,
            values,
            zoom: None,
        };
        let chart = Chart::new(
            "wait_map",
            "Median wait by when the job was submitted",
            &format!("Hour ({})", scope.zone().name()),
            "Day",
            Unit::Seconds,
        );
        Some(Chart {
            slots: (0..24).map(|hour| (format!("{hour:02}:00"), None)).collect(),
            body: Body::Heat(heat),
            ..chart
        })
    });
}
