//! Joins the series of one GPU on time, into one point for each moment.

use super::claims::{self, LOOKBACK_MILLIS};
use super::classify::Reading;
use super::parties::{Holder, NOBODY};
use super::shadow::{Metrics, Shadows, bit, metrics_of};
use super::{AllSeries, Device, Parties, Party};
use crate::diagnostic::{Code, Diagnostics};
use crate::model::{Map, Metric, Owner, Series};
use crate::time::Period;

const DEVICE_METRICS: usize = Metric::Power as usize + 1;
/// Where the share of memory stands, after the readings, until the total is known.
const SHARE: usize = DEVICE_METRICS;

#[derive(Clone, Copy)]
pub struct Point {
    /// Milliseconds; `end` is at most one step later.
    pub start: i64,
    pub end: i64,
    values: [f32; DEVICE_METRICS],
    pub holder: Holder,
    pub reading: Reading,
}

impl Point {
    /// Time without a sample.
    pub fn blank(start: i64, end: i64, holder: Holder) -> Point {
        let reading = Reading { activity: f32::NAN, ..Reading::default() };
        Point { start, end, values: [f32::NAN; DEVICE_METRICS], holder, reading }
    }

    /// NaN if there is none.
    #[inline]
    pub fn value(&self, metric: Metric) -> f32 {
        self.values[metric as usize]
    }

    #[inline]
    pub fn memory_total(&self) -> f32 {
        let total = self.value(Metric::MemoryTotal);
        if total > 0.0 { total } else { self.value(Metric::MemoryUsed) + self.value(Metric::MemoryFree) }
    }

    #[inline]
    pub fn memory_share(&self) -> f32 {
        self.value(Metric::MemoryUsed) / self.memory_total()
    }

    #[inline]
    pub fn millis(&self) -> i64 {
        self.end - self.start
    }
}

/// Orders the tracks of GPUs by nothing but their times and values.
pub fn compare(a: &[Point], b: &[Point]) -> std::cmp::Ordering {
    let key =
        |point: &Point| (point.start, point.values.map(|value| if value.is_nan() { 0 } else { !value.to_bits() }));
    a.iter().map(key).cmp(b.iter().map(key))
}

/// One sample of one of the device's series.
#[derive(Clone, Copy)]
struct Event {
    time: i64,
    series: u32,
    index: u32,
    /// Those that count.
    metrics: Metrics,
}

struct Input<'a> {
    series: &'a Series,
    /// Each with the place of its reading, and its values.
    metrics: Vec<(Metric, usize, &'a [f32])>,
    holder: Holder,
}

pub fn track(
    device: &Device,
    all: &AllSeries,
    period: Period,
    parties: &mut Parties,
    notes: &mut Diagnostics,
) -> Vec<Point> {
    let window = period.from * 1000 - device.step + 1..period.to * 1000;
    let is_split = |time: i64| device.split.is_some_and(|split| split.contains(time.div_euclid(1000)));
    let (mut inputs, mut events) = (Vec::new(), Vec::new());
    let own = device.series.iter().map(|&index| &all[index].1);
    let shadows = Shadows::of(own.clone());
    for series in own {
        let times = series.times.iter().zip(0..).filter(|(time, _)| window.contains(time) && !is_split(*time));
        let metrics = metrics_of(series);
        times.for_each(|(time, index)| {
            let metrics = shadows.visible(metrics, series.step, time);
            events.extend((metrics != 0).then_some(Event { time, series: inputs.len() as u32, index, metrics }));
        });
        let holder = parties.holder(series.owner.is_some().then_some(Party::Labelled(series.owner)));
        let slot = |metric| if metric == Metric::MemoryShare { SHARE } else { device.reading_of(metric) as usize };
        let metrics = series.metrics().filter(|&metric| device.reading_of(metric).is_reading());
        inputs.push(Input {
            series,
            metrics: metrics.map(|metric| (metric, slot(metric), series.values.of(metric))).collect(),
            holder,
        });
    }
    events.sort_by_key(|event| event.time);
    drop_stale_owners(&mut events, &inputs, device, notes);

    let mut points: Vec<Point> = Vec::with_capacity(events.len() / inputs.len().max(1));
    // Each value, and the holder, stands until its own step ends, in case another metric is sampled more often.
    let mut standing = [(f32::NAN, i64::MIN); SHARE + 1];
    let mut holding = (NOBODY, i64::MIN);
    for moment in events.chunk_by(|a, b| a.time == b.time) {
        let start = moment[0].time;
        let mut step = 0;
        let mut is_set = [None; SHARE + 1];
        for event in moment {
            let input = &inputs[event.series as usize];
            let until = start + input.series.step - input.series.step / 10;
            step = step.max(input.series.step);
            for &(metric, slot, values) in input.metrics.iter().filter(|own| event.metrics & bit(own.0) != 0) {
                let value = *values.get(event.index as usize).unwrap_or(&values[0]);
                let value = match is_set[slot] {
                    None => value,
                    Some(holder) => choose(metric, (standing[slot].0, holder), (value, input.holder), device, notes),
                };
                standing[slot] = (value, until);
                is_set[slot] = Some(is_set[slot].map_or(input.holder, |holder: Holder| holder.min(input.holder)));
            }
            if input.holder != NOBODY {
                let is_shared = holding.1 == until && holding.0 != input.holder;
                let together = |parties: &mut Parties| {
                    let members: Vec<_> = parties.of(holding.0).chain(parties.of(input.holder)).collect();
                    parties.holder(members)
                };
                holding = (if is_shared { together(parties) } else { input.holder }, until);
            }
        }
        // A gap within a tenth of the step is jitter, and is covered.
        if let Some(last) = points.last_mut().filter(|last| start <= last.end + last.millis() / 10) {
            last.end = start;
        }
        let value = |slot: usize| if standing[slot].1 > start { standing[slot].0 } else { f32::NAN };
        let mut values: [f32; DEVICE_METRICS] = std::array::from_fn(value);
        if values[Metric::MemoryUsed as usize].is_nan() {
            values[Metric::MemoryUsed as usize] = value(SHARE) * value(Metric::MemoryTotal as usize);
        }
        if device.is_silent && values[Metric::GpuUtil as usize] == 0.0 {
            values[Metric::GpuUtil as usize] = f32::NAN;
        }
        let holder = if holding.1 > start { holding.0 } else { NOBODY };
        points.push(Point { start, end: start + step, values, holder, reading: Reading::default() });
    }
    if !device.claims.is_empty() {
        hold(&mut points, &claims::stays(device.claims.iter().map(|&index| &all[index].1)), parties);
    }
    points
}

/// Gives each point without a label of its own to those who claim its first moment.
fn hold(points: &mut [Point], stays: &[claims::Stay], parties: &mut Parties) {
    let (mut waiting, mut current, mut holder) = (stays.iter().peekable(), Vec::<&claims::Stay>::new(), NOBODY);
    for point in points {
        // Two exporters are not scraped at quite the same instant.
        let (moment, before) = (point.start + point.millis() / 10, current.len());
        current.extend(std::iter::from_fn(|| waiting.next_if(|stay| stay.from <= moment)));
        let most = current.len();
        current.retain(|stay| stay.to > moment);
        if [before, most] != [current.len(); 2] {
            holder = parties.holder(current.iter().map(|stay| Party::Labelled(stay.owner)));
        }
        point.holder = if point.holder == NOBODY { holder } else { point.holder };
    }
}

/// Two values for one metric at one time. Under time-slicing the row without an owner is the device's own.
#[cold]
fn choose(
    metric: Metric,
    first: (f32, Holder),
    second: (f32, Holder),
    device: &Device,
    notes: &mut Diagnostics,
) -> f32 {
    // A card has several sensors of power, under names that all count.
    if first.1 == second.1 && metric != Metric::Power {
        let differ = (first.0 - second.0).abs() > 0.01 * first.0.max(second.0) + 0.001;
        if differ || metric <= Metric::Sm {
            notes.note(if differ { Code::ConflictingSamples } else { Code::DuplicateSample }, "", 0, &device.label);
        }
    }
    match (first, second) {
        ((own, NOBODY), (_, 1..)) | ((_, 1..), (own, NOBODY)) if !own.is_nan() => own,
        _ => first.0.max(second.0),
    }
}

/// Where one owner's series ends within the lookback of another's beginning, the overlap is the old one repeated.
fn drop_stale_owners(events: &mut Vec<Event>, inputs: &[Input], device: &Device, notes: &mut Diagnostics) {
    let owner = |event: &Event| inputs[event.series as usize].series.owner;
    if !events.windows(2).any(|pair| pair[0].time == pair[1].time && owner(&pair[0]) != owner(&pair[1])) {
        return;
    }
    // For each event, its owner's unbroken stay on the device as (first, last).
    let (mut stays, mut current) = (Vec::<(i64, i64)>::new(), Map::<Owner, usize>::default());
    let stay_of = |event: &Event| {
        let step = inputs[event.series as usize].series.step;
        let ongoing = current.get(&owner(event)).copied().filter(|&stay| event.time - stays[stay].1 <= step + step / 2);
        let stay = ongoing.unwrap_or_else(|| {
            stays.push((event.time, event.time));
            current.insert(owner(event), stays.len() - 1);
            stays.len() - 1
        });
        stays[stay].1 = event.time;
        (*event, stay)
    };
    let with_stays: Vec<_> = events.iter().map(stay_of).collect();
    events.clear();
    for moment in with_stays.chunk_by(|a, b| a.0.time == b.0.time) {
        let newest = moment.iter().map(|event| stays[event.1]).max().unwrap_or_default();
        let is_stale =
            |(first, last): (i64, i64)| first < newest.0 && last < newest.1 && last - newest.0 <= LOOKBACK_MILLIS;
        let before = events.len();
        events.extend(moment.iter().filter(|event| !is_stale(stays[event.1])).map(|event| event.0));
        if events.len() - before < moment.len() {
            notes.note(Code::DuplicateSample, "", 0, &device.label);
        }
    }
}
