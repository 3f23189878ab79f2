//! What pods asked for, from allocation.csv or kube-state-metrics.

use super::parties::NOBODY;
use super::units::Units;
use super::{AllSeries, Class, Device, Parties, Party, Point};
use crate::diagnostic::{Code, Diagnostics};
use crate::model::{Clock, Map, Metric, Name, Names, Owner, Series, hostlist};
use crate::sorting::Order;
use crate::time::{HOUR, Period};

/// A stretch in which one container's request did not change. Times are milliseconds, and NaN is unknown.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub owner: Owner,
    pub node: Name,
    pub start: i64,
    pub end: i64,
    /// In cards.
    pub requested: f32,
    pub limit: f32,
    /// The GPUs or slices asked for, and the share of each if it is not all.
    pub count: f32,
    pub fraction: f32,
    /// The lifetime counter, and how much it rose at `start`.
    pub restarts: f32,
    pub new_restarts: f32,
    pub is_finished: bool,
    pub is_unscheduled: bool,
}

#[derive(Default)]
pub struct Requests {
    /// Ordered by container and time.
    pub list: Vec<Request>,
}

/// A stretch of one series with the same values, as (start, end, series, index of its first sample).
type Stretch<'a> = (i64, i64, &'a Series, usize);

fn stretches<'a>(series: &'a Series, all: &mut Vec<Stretch<'a>>) {
    let varying: Vec<Metric> = series.metrics().filter(|&metric| series.values.of(metric).len() > 1).collect();
    let first = all.len();
    series.times.iter().enumerate().for_each(|(index, time)| match all[first..].last_mut() {
        Some(last)
            if (last.1 - time).abs() <= series.step / 10
                && varying
                    .iter()
                    .all(|&metric| series.value(metric, index).to_bits() == series.value(metric, last.3).to_bits()) =>
        {
            last.1 = time + series.step;
        }
        _ => all.push((time, time + series.step, series, index)),
    });
}

impl Requests {
    pub fn of(all: &AllSeries, units: &Units) -> Requests {
        let of_pods = || all.iter().map(|series| &series.1).filter(|series| !series.is_of_device() && series.step > 0);
        let names_nodes = of_pods().any(|series| series.device.node.is_some());
        let (mut containers, mut phases) =
            (Map::<Owner, Vec<&Series>>::default(), Map::<(Name, Name), Vec<&Series>>::default());
        for series in of_pods() {
            match series.metrics().next() {
                Some(Metric::Finished) => {
                    phases.entry((series.owner.namespace, series.owner.pod)).or_default().push(series)
                }
                _ => containers.entry(series.owner).or_default().push(series),
            }
        }
        let mut containers: Vec<_> = containers.into_iter().collect();
        containers.order_by_key(|container| container.0);
        let mut list = Vec::new();
        for (owner, own) in containers {
            let mut parts = Vec::new();
            let phases = phases.get(&(owner.namespace, owner.pod)).into_iter().flatten();
            own.iter().chain(phases).for_each(|series| stretches(series, &mut parts));
            overlay(owner, parts, names_nodes, units, &mut list);
        }
        Requests { list }
    }

    /// The time that the requests cover, unless it does not go with that of the samples.
    pub fn window_fitting(&self, sampled: Period, all: &AllSeries, notes: &mut Diagnostics) -> Option<Period> {
        let asking = self.list.iter().filter(|request| !request.requested.is_nan());
        let window = asking
            .map(|request| Period { from: request.start / 1000, to: (request.end + 999) / 1000 })
            .reduce(Period::union)?;
        let is_wall = |of_device: bool| {
            all.iter().any(|series| series.1.is_of_device() == of_device && series.1.clock == Clock::Wall)
        };
        let shift = window.from - sampled.from;
        let is_shifted =
            is_wall(true) != is_wall(false) && shift != 0 && shift % (HOUR / 2) == 0 && shift == window.to - sampled.to;
        match () {
            _ if is_shifted => notes.state(
                Code::AllocationMismatch,
                &format!("they are {} apart", crate::format::duration(shift.abs() as f64)),
            ),
            _ if window.intersect(sampled).seconds() == 0 => {
                notes.state(Code::AllocationMismatch, "their periods do not overlap")
            }
            _ => return Some(window),
        }
        None
    }

    /// For each namespace and pod that asked for GPUs, the most that its containers can hold together.
    pub fn counts_by_pod(&self) -> Map<(Name, Name), usize> {
        let mut pods: Map<(Name, Name), usize> = Map::default();
        for own in self.list.chunk_by(|a, b| a.owner == b.owner) {
            let most = own.iter().map(|request| request.count).fold(0.0, f32::max);
            let pod = pods.entry((own[0].owner.namespace, own[0].owner.pod)).or_default();
            *pod = pod.saturating_add(most as usize);
        }
        pods.retain(|(_, pod), count| pod.is_some() && *count > 0);
        pods
    }

    /// For each namespace and pod that asked for a part of each of its GPUs, the largest such part.
    pub fn fractions_by_pod(&self) -> Map<(Name, Name), f64> {
        let mut pods: Map<(Name, Name), f64> = Map::default();
        for request in self.list.iter().filter(|request| request.fraction < 1.0) {
            let pod = pods.entry((request.owner.namespace, request.owner.pod)).or_default();
            *pod = pod.max(request.fraction.into());
        }
        pods
    }

    /// For each node, the GPUs requested on it from each moment on.
    pub fn by_node(&self, names: &Names) -> Map<String, Vec<(i64, f64)>> {
        let mut nodes: Map<String, Vec<(i64, f64)>> = Map::default();
        for request in
            self.list.iter().filter(|request| request.node.is_some() && request.requested > 0.0 && !request.is_finished)
        {
            let gpus = f64::from(request.requested);
            nodes
                .entry(hostlist::short_name(names.text(request.node)))
                .or_default()
                .extend([(request.start, gpus), (request.end, -gpus)]);
        }
        for changes in nodes.values_mut() {
            changes.order_by_key(|change| change.0);
            (1..changes.len()).for_each(|index| changes[index].1 += changes[index - 1].1);
        }
        nodes
    }
}

/// So many GPUs or slices, which are so many cards.
#[derive(Clone, Copy)]
struct Amount {
    count: f32,
    cards: f32,
}

/// Copies of a series count once, and the slices of different profiles add up.
fn amount(active: &[Stretch], metric: Metric, units: &Units) -> Amount {
    let mut profiles: Vec<(Name, Amount)> = Vec::new();
    for &(_, _, series, index) in active.iter().filter(|part| !part.2.value(metric, part.3).is_nan()) {
        let (profile, count) = (series.device.mig_profile, series.value(metric, index));
        // Kubernetes counts whole units, so a fraction is in cards already.
        let own = match count.fract() == 0.0 {
            true => Amount { count, cards: (f64::from(count) * units.cards(series)) as f32 },
            false => Amount { count: f32::INFINITY, cards: count },
        };
        match profiles.iter_mut().find(|(known, _)| *known == profile) {
            Some((_, known)) => {
                *known = Amount { count: known.count.max(own.count), cards: known.cards.max(own.cards) }
            }
            None => profiles.push((profile, own)),
        }
    }
    let sum = |a: Amount, b: Amount| Amount { count: a.count + b.count, cards: a.cards + b.cards };
    profiles.into_iter().map(|(_, own)| own).reduce(sum).unwrap_or(Amount { count: f32::NAN, cards: f32::NAN })
}

/// Lays the series of one container over each other. Copies of a series count once.
fn overlay(owner: Owner, mut parts: Vec<Stretch>, names_nodes: bool, units: &Units, list: &mut Vec<Request>) {
    parts.order_by_key(|part| part.0);
    let mut edges: Vec<i64> = parts.iter().flat_map(|part| [part.0, part.1]).collect();
    edges.sort_unstable();
    edges.dedup();
    let (mut waiting, mut active, mut counter) = (parts.into_iter().peekable(), Vec::<Stretch>::new(), f32::NAN);
    for pair in edges.windows(2) {
        active.extend(std::iter::from_fn(|| waiting.next_if(|part| part.0 <= pair[0])));
        active.retain(|part| part.1 > pair[0]);
        let value = |metric: Metric| active.iter().map(|part| part.2.value(metric, part.3)).fold(f32::NAN, f32::max);
        let (asked, allowed) = (amount(&active, Metric::Requested, units), amount(&active, Metric::Limit, units));
        let fraction = Some(value(Metric::Percent) / 100.0).filter(|&share| share > 0.0).unwrap_or(f32::NAN);
        let [requested, limit] = [asked, allowed].map(|own| own.cards * fraction.min(1.0));
        let restarts = value(Metric::Restarts);
        if requested.is_nan() && limit.is_nan() && restarts.is_nan() {
            continue;
        }
        // A counter that drops was reset, and has risen from zero.
        let new_restarts = if restarts < counter { restarts } else { (restarts - counter).max(0.0) };
        counter = if restarts.is_nan() { counter } else { restarts };
        let asking = active.iter().filter(|part| part.2.has(Metric::Requested) || part.2.has(Metric::Limit));
        let node = asking.map(|part| part.2.device.node).max().unwrap_or_default();
        list.push(Request {
            owner,
            node,
            start: pair[0],
            end: pair[1],
            // Kubernetes takes a GPU limit as the request where none is given.
            requested: if requested.is_nan() { limit } else { requested },
            limit,
            count: asked.count.max(allowed.count),
            fraction,
            restarts,
            new_restarts,
            is_finished: value(Metric::Finished) > 0.0,
            is_unscheduled: names_nodes && node.is_none(),
        });
    }
}

/// Without pod labels, a node's requests hold its busiest GPUs.
pub fn hold_busiest(
    requested: &[(i64, f64)],
    unsampled: usize,
    devices: &[&Device],
    tracks: &mut [Vec<Point>],
    parties: &mut Parties,
) {
    let holder = parties.holder([Party::Node(devices[0].labels.node)]);
    let free = |(device, points): (usize, &Vec<Point>)| {
        let free = points.iter().enumerate().filter(|point| point.1.holder == NOBODY);
        free.map(|(index, point)| (point.start, device, index)).collect::<Vec<_>>()
    };
    let mut samples: Vec<_> = tracks.iter().enumerate().flat_map(free).collect();
    samples.sort_unstable();
    let mut rest = &mut samples[..];
    while let Some(&(time, ..)) = rest.first() {
        let moment;
        (moment, rest) = rest.split_at_mut(rest.partition_point(|sample| sample.0 <= time + devices[0].step / 2));
        // Quiet GPUs keep their order, so that noise does not move the blame between them.
        moment.order_by_key(|&(_, device, index)| {
            let reading = tracks[device][index].reading;
            let activity = if reading.is_quiet() { 0 } else { reading.activity.max(0.0).to_bits() };
            (
                reading.is_quiet(),
                reading.class == Class::NoData,
                std::cmp::Reverse((activity, reading.is_loaded)),
                device,
            )
        });
        // A GPU without a sample may be the busy one, so it takes up a request.
        let is_silent = |(index, device): &(usize, &&Device)| {
            // Unless the card has been replaced, or split into instances.
            let is_present = device.sampled.is_some_and(|own| own.contains(time / 1000));
            let is_replaced = |&(_, other, _): &(i64, usize, usize)| {
                !is_present
                    && device.labels.index.is_some()
                    && devices[other].labels.index == device.labels.index
                    && (device.labels.mig_instance.is_none() || devices[other].card != device.card)
            };
            moment.iter().all(|sample| sample.1 != *index && !is_replaced(sample))
        };
        let silent: f64 = devices.iter().enumerate().filter(is_silent).map(|device| device.1.weight).sum();
        let silent = silent + unsampled as f64;
        let mut left =
            requested[..requested.partition_point(|change| change.0 <= time)].last().map_or(0.0, |change| change.1);
        for &(_, device, index) in &*moment {
            let point = &mut tracks[device][index];
            if left - if point.reading.is_quiet() { silent } else { 0.0 } > devices[device].weight / 2.0 {
                point.holder = holder;
                left -= devices[device].weight;
            }
        }
    }
}
