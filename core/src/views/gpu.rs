//! The curves of one GPU: alone, behind a finding, or under a job.

use super::Builder;
use super::charts::{self, about, figure, known};
use crate::Scope;
use crate::chart::{Chart, Ink, Mark, Series};
use crate::contract::{Action, Block, Button, Cell, Page, Table, Unit};
use crate::fleet::{Device, Parties, Party, Point, Span, reading, track};
use crate::format;
use crate::model::{JobRef, Metric};
use crate::query::findings::{Work, findings};
use crate::query::holdings::party_name;
use crate::time::{Buckets, Period};

const MOST_POINTS: i64 = 400;

/// Its name, its metric and the number of its colour.
type Curve = (&'static str, Metric, u8);

fn points(scope: &Scope, device: &Device, period: Period) -> Vec<Point> {
    track(device, &scope.workspace.series, period, &mut Parties::default(), &mut Default::default())
}

fn buckets(device: &Device, period: Period) -> Buckets {
    Buckets::even(period, (period.seconds() * 1000 / device.step.max(1)).clamp(1, MOST_POINTS) as usize)
}

/// The mean in each bucket; NaN where there is no sample.
fn means(points: &[Point], buckets: &Buckets, value: impl Fn(&Point) -> f32) -> Vec<f64> {
    let mut sums = vec![(0.0, 0.0); buckets.count()];
    for (point, value) in points.iter().map(|point| (point, f64::from(value(point)))).filter(|point| !point.1.is_nan())
    {
        buckets.spread(point.start as f64 / 1e3, point.end as f64 / 1e3, |bucket, part| {
            sums[bucket] = (sums[bucket].0 + part * value, sums[bucket].1 + part)
        });
    }
    sums.into_iter().map(|(sum, weight)| sum / weight).collect()
}

/// Each owner's time on a device, with its spans.
fn stays<'a>(scope: &Scope<'a>, device: u32, period: Period) -> Vec<(Period, &'a [Span])> {
    let spans = &scope.fleet().spans;
    let own =
        &spans[spans.partition_point(|span| span.device < device)..spans.partition_point(|span| span.device <= device)];
    let stays = own.chunk_by(|a, b| a.holder == b.holder).map(|spans| {
        (Period { from: spans[0].start / 1000, to: spans[spans.len() - 1].end / 1000 }.intersect(period), spans)
    });
    stays
        .filter(|stay| {
            stay.0.seconds() > 0 && scope.fleet().parties.of(stay.1[0].holder).all(|party| party != Party::Nobody)
        })
        .collect()
}

fn holder_name(scope: &Scope, span: &Span) -> String {
    scope.fleet().parties.of(span.holder).map(|party| party_name(scope, party)).collect::<Vec<_>>().join(" + ")
}

fn curves(page: &mut Builder, device: &Device, period: Period, marks: Vec<(Period, String)>) {
    let scope = page.scope;
    let (points, buckets) = (points(scope, device, period), buckets(device, period));
    let share = |instant: i64| (instant - period.from) as f64 / period.seconds().max(1) as f64;
    let bands: Vec<_> = marks.into_iter().map(|(own, label)| (share(own.from), share(own.to), label)).collect();
    let activity = [
        ("Graphics engine", Metric::Graphics, 1),
        ("SM", Metric::Sm, 0),
        ("Tensor", Metric::Tensor, 2),
        ("GPU_UTIL", Metric::GpuUtil, 3),
    ];
    let all: [(&str, Unit, f32, &[Curve]); 3] = [
        ("Activity", Unit::Ratio, 1.0, &activity),
        ("Memory (GiB)", Unit::Amount, 1024.0, &[("Memory used", Metric::MemoryUsed, 6)]),
        ("Power (W)", Unit::Amount, 1.0, &[("Power", Metric::Power, 7)]),
    ];
    for (title, unit, divisor, lines) in all {
        let line = |&(name, metric, ink): &Curve| {
            Series::new(
                name,
                Ink::Nth(ink),
                Mark::Line,
                means(&points, &buckets, |point| point.value(metric) / divisor),
            )
        };
        let chart = charts::timeline(scope, &format!("gpu_{}", lines[0].1.column()), "", title, unit, &buckets);
        page.chart(|| Chart { series: lines.iter().map(line).collect(), bands: bands.clone(), ..chart }.unless_blank());
    }
}

pub fn panel(page: &mut Builder, index: u32, period: Option<Period>) {
    let scope = page.scope;
    let Some((device, sampled)) =
        scope.fleet().devices.get(index as usize).and_then(|device| Some((device, device.sampled?)))
    else {
        return page.text("This GPU has no samples over time.");
    };
    let period = sampled.intersect(period.unwrap_or(scope.period()));
    page.section("gpu", &device.name(scope.names()));
    page.text(
        [device.labels.model, device.labels.mig_profile, device.labels.uuid]
            .map(|name| scope.text(name))
            .into_iter()
            .filter(|text| !text.is_empty())
            .collect::<Vec<_>>()
            .join(" · "),
    );
    let stays = stays(scope, index, period);
    curves(page, device, period, stays.iter().map(|stay| (stay.0, holder_name(scope, &stay.1[0]))).collect());
    let table = Table::of("gpu_owners", "Owners, as marked above the curves", &stays)
        .column("owner", "Owner", Unit::Text, |stay| holder_name(scope, &stay.1[0]))
        .column("start", "From", Unit::Time, |stay| Cell::time(stay.0.from, scope.zone()))
        .column("seconds", "For", Unit::Seconds, |stay| stay.0.seconds() as f64)
        .link(|stay| {
            scope
                .fleet()
                .parties
                .of(stay.1[0].holder)
                .find_map(super::waste::job_of)
                .map(|place| Action::Open(Page::Job(place)))
        })
        .done();
    page.table(table);
}

pub fn finding_panel(page: &mut Builder, party: u32, device: u32, period: Period) {
    let scope = page.scope;
    let finding = findings(scope)
        .into_iter()
        .find(|finding| (finding.party, finding.period) == (party, period) && finding.devices.contains(&device));
    let Some(finding) = finding else {
        return page.text("This finding no longer exists under the current filter and settings.");
    };
    let owner = party_name(scope, scope.party(party));
    page.section("finding", &format!("{}: {owner}", finding.class.label()));
    let gpus = format::plural(finding.devices.len() as f64, "GPU");
    page.answer(format!(
        "{owner} held {gpus} for {} without work: {}{}{}.",
        format::duration(period.seconds() as f64),
        format::plural(finding.hours, "GPU-hour"),
        about(scope, finding.cost),
        finding.mix().map(|mix| format!(" ({mix})")).unwrap_or_default()
    ));
    page.text(format!("{}. {}", super::waste::meaning(finding.class), finding.advice(scope, &Work::of(scope))));
    let (shown, time) =
        (&scope.fleet().devices[device as usize], |instant: i64| Cell::time(instant, scope.zone()).show(Unit::Time));
    let facts = [
        figure("From", time(period.from), scope.zone().name()),
        figure("To", time(period.to), ""),
        figure("GPU shown", shown.name(scope.names()), scope.text(shown.labels.model)),
    ];
    page.add(Block::Figures(
        facts.into_iter().chain(known("Peak memory", f64::from(finding.peak_memory), format::memory, "")).collect(),
    ));
    let others = finding.devices.iter().filter(|&&other| other != device).take(16);
    let others = others.map(|&other| {
        Button::new(
            &scope.fleet().devices[other as usize].name(scope.names()),
            Action::Open(Page::Finding { party, device: other, period }),
        )
    });
    let job = super::waste::job_of(scope.party(party))
        .map(|place| Button::new("Open the job", Action::Open(Page::Job(place))));
    page.buttons(job.into_iter().chain(others));
    let margin = (period.seconds() / 4).max(1800);
    let around =
        Period { from: period.from - margin, to: period.to + margin }.intersect(shown.sampled.unwrap_or(period));
    curves(page, shown, around, vec![(period, "this finding".to_owned())]);
}

/// The activity of each GPU that telemetry ties to a job.
pub fn job_timeline(scope: &Scope, place: JobRef) -> Option<Chart> {
    const MOST_LINES: usize = 8;
    let fleet = scope.fleet();
    let spans: Vec<&Span> = fleet
        .spans
        .iter()
        .filter(|span| fleet.parties.of(span.holder).any(|party| party == Party::Job(place)))
        .collect();
    let period =
        spans.iter().map(|span| Period { from: span.start / 1000, to: span.end / 1000 }).reduce(Period::union)?;
    let devices: Vec<&[&Span]> = spans.chunk_by(|a, b| a.device == b.device).collect();
    let buckets = buckets(&fleet.devices[spans[0].device as usize], period);
    let line = |(index, own): (usize, &&[&Span])| {
        let device = &fleet.devices[own[0].device as usize];
        let is_own = |point: &Point| {
            own.get(own.partition_point(|span| span.end <= point.start)).is_some_and(|span| span.start <= point.start)
        };
        let activity =
            |point: &Point| if is_own(point) { reading(device, point, scope.settings()).activity } else { f32::NAN };
        Series::new(
            &device.name(scope.names()),
            Ink::Nth(index as u8),
            Mark::Line,
            means(&points(scope, device, period), &buckets, activity),
        )
    };
    let title = if devices.len() > MOST_LINES {
        format!("The first {MOST_LINES} of its {} GPUs, by telemetry", devices.len())
    } else {
        "Its GPUs, by telemetry".to_owned()
    };
    Chart {
        series: devices.iter().take(MOST_LINES).enumerate().map(line).collect(),
        ..charts::timeline(scope, "job_gpus", &title, "Activity", Unit::Ratio, &buckets)
    }
    .unless_blank()
}
