//! What was allocated against what there was, over the time in which the data is complete.

use super::demand::peaks;
use super::{By, Measure, Row, Scope, Split, Value, ratio, sum};
use crate::contract::{Dimension, Origin};
use crate::engine::window::{clipped, hull};
use crate::import::{Document, NodeCapacity, ReportedCapacity};
use crate::model::{Map, Set, hardware};
use crate::sorting::Order;
use crate::time::Period;

/// What a sample says of its GPU.
pub const HARDWARE: &[Dimension] = &[Dimension::GpuModel, Dimension::Node];
/// What narrows the hardware, so that a figure for the whole cluster would be the wrong base.
const PLACES: [Dimension; 4] = [Dimension::Cluster, Dimension::Partition, Dimension::GpuModel, Dimension::Node];
/// Samples and records disagree a little at the ends of jobs. Beyond this, the samples miss some of the GPUs.
const FULLEST: f64 = 1.02;

/// What there was.
pub struct Capacity {
    /// Less the time that GPUs were down or silent.
    pub provided_hours: f64,
    pub hours: f64,
    pub mean_cards: f64,
    pub most_cards: Option<f64>,
    pub source: &'static str,
    pub period: Period,
    /// What was allocated of it.
    pub used_hours: f64,
    /// The question behind its hours, where they are sums of samples.
    pub origin: Option<Origin>,
}

impl Capacity {
    pub fn rate(&self) -> Option<f64> {
        ratio(self.used_hours, self.provided_hours)
    }

    /// `None` if more was allocated than there was.
    pub fn unallocated_hours(&self) -> Option<f64> {
        Some(self.provided_hours - self.used_hours).filter(|&hours| hours >= 0.0)
    }
}

/// One pool, or all of them.
pub struct Occupancy {
    /// `None` for all.
    pub pool: Option<Value>,
    pub used_hours: f64,
    pub capacity: Option<Capacity>,
    pub peak_in_use: Option<f64>,
    pub utilization: Option<f64>,
    /// With the GPU-hours allocated while the data is complete. A capacity may count those of other GPUs or times.
    pub row: Option<Row>,
}

/// A pool by its dimension and name; `None` is the whole selection.
type Named<'a> = Option<(Dimension, &'a str)>;

/// A condition may leave out any of the hardware or of the time, and so leaves no base to compare with.
pub fn is_known_for(scope: &Scope) -> bool {
    scope.added_conditions().is_empty()
}

/// The whole selection's capacity, where the settings or sinfo give it.
pub fn entered(scope: &Scope) -> Option<Capacity> {
    from_settings(scope, None)
        .or_else(|| from_sinfo(scope, None))
        .filter(|_| is_known_for(scope))?
        .over_window(scope, None)
}

/// The capacity of one pool, where it is known.
pub fn of_pool(scope: &Scope, dimension: Dimension, pool: &Value) -> Option<Capacity> {
    // Without jobs, the pods have every GPU to themselves.
    if scope.has_jobs() {
        return stated(scope, Some((dimension, &pool.label(scope))));
    }
    stated(scope, None).or_else(|| from_telemetry(scope, false).pop().map(|(_, capacity)| capacity))
}

fn stated(scope: &Scope, pool: Named) -> Option<Capacity> {
    if !is_known_for(scope) {
        return None;
    }
    let counted = |cards: Option<Cards>| cards?.over_window(scope, pool);
    counted(from_settings(scope, pool))
        .or_else(|| from_sreport(scope, pool))
        .or_else(|| counted(from_sinfo(scope, pool)))
}

/// Overall, and then for each partition, account or GPU model.
pub fn occupancy(scope: &Scope, dimension: Dimension) -> Vec<Occupancy> {
    occupancy_by(scope, &[None, Some(dimension)])
}

/// `None` if no GPU was allocated while the data is complete.
pub fn overall(scope: &Scope) -> Option<Occupancy> {
    occupancy_by(scope, &[None]).pop()
}

fn occupancy_by(scope: &Scope, dimensions: &[Option<Dimension>]) -> Vec<Occupancy> {
    use Measure::{AllocatedGpuHours, GpuUtilization};
    let complete = scope.within_spans(&scope.complete());
    let mut all = Vec::new();
    for &dimension in dimensions {
        let is_sampled = scope.fleet().has_allocation
            && (!scope.facets().has_gpu_jobs || !scope.fleet().joined.is_empty())
            && dimension.is_none_or(|dimension| dimension == Dimension::GpuModel);
        let split = dimension.map(|own| if is_sampled { Split::By(own.into()) } else { Split::Pool(own.into()) });
        let mut sampled: Map<Value, Capacity> =
            is_sampled.then(|| from_telemetry(scope, split.is_some())).into_iter().flatten().collect();
        let measures = [AllocatedGpuHours, GpuUtilization];
        let rows = split.map_or_else(
            || vec![complete.total(&measures)],
            |split| complete.by(split).ranked(&measures[..1]).rows(&measures),
        );
        let peaks = peaks(&complete, split);
        for row in rows.iter().filter(|row| row.has(AllocatedGpuHours)) {
            let (name, by_samples) = (row.value().label(scope), sampled.remove(row.value()));
            let capacity = stated(scope, dimension.map(|dimension| (dimension, name.as_str()))).or(by_samples);
            all.push(Occupancy {
                pool: split.map(|_| row.value().clone()),
                used_hours: capacity.as_ref().map_or(row.or_zero(AllocatedGpuHours), |own| own.used_hours),
                capacity,
                peak_in_use: peaks.get(row.value()).copied(),
                utilization: row.get(GpuUtilization),
                row: Some(row.clone()),
            });
        }
        let mut unused = Vec::from_iter(sampled.into_iter().filter(|(_, capacity)| capacity.used_hours == 0.0));
        unused.order_by(|(a, _), (b, _)| a.cmp(b));
        all.extend(unused.into_iter().map(|(pool, capacity)| Occupancy {
            pool: split.map(|_| pool),
            used_hours: 0.0,
            capacity: Some(capacity),
            peak_in_use: Some(0.0),
            utilization: None,
            row: None,
        }));
    }
    all
}

/// A count of GPUs that holds at all times.
struct Cards {
    count: f64,
    source: &'static str,
}

/// One pool's figure of a measure.
fn of_named(scope: &Scope, pool: Named, measure: Measure) -> f64 {
    let Some((dimension, name)) = pool else { return scope.figure(measure).unwrap_or(0.0) };
    let rows = scope.by(dimension).rows(&[measure]);
    sum(rows.iter().filter(|row| row.value().label(scope) == name), measure).unwrap_or(0.0)
}

impl Cards {
    fn over_window(self, scope: &Scope, pool: Named) -> Option<Capacity> {
        let (spans, Cards { count, source }) = (scope.complete(), self);
        let hours = count * spans.iter().map(|span| span.seconds() as f64).sum::<f64>() / 3600.0;
        let (period, used_hours) =
            (hull(&spans)?, of_named(&scope.within_spans(&spans), pool, Measure::AllocatedGpuHours));
        Some(Capacity {
            provided_hours: hours,
            hours,
            mean_cards: count,
            most_cards: Some(count),
            source,
            period,
            used_hours,
            origin: None,
        })
    }
}

fn narrows_hardware(scope: &Scope, pool: Named) -> bool {
    PLACES.into_iter().any(|dimension| pool.is_none_or(|(own, _)| own != dimension) && scope.filter.uses(dimension))
}

fn from_settings(scope: &Scope, pool: Named) -> Option<Cards> {
    // A filter on one pool makes that pool the whole.
    let mut places = scope.filter.terms.iter().filter(|(dimension, _)| PLACES.contains(dimension));
    let filtered =
        places.next().filter(|_| places.next().is_none()).map(|(dimension, name)| (*dimension, name.as_str()));
    let pool = pool.or(filtered);
    let is_meant = |key: &str| match pool {
        None => key.eq_ignore_ascii_case("total"),
        Some((Dimension::GpuModel, name)) => {
            let others = scope.models().known().filter(|model| model.name == name).flat_map(|model| &model.names);
            others.map(String::as_str).chain([name]).any(|name| hardware::contains_words(name, key))
        }
        Some((_, name)) => key == name,
    };
    let (_, count) =
        scope.settings().capacity.iter().filter(|(key, _)| is_meant(key)).max_by_key(|(key, _)| key.len())?;
    (!narrows_hardware(scope, pool)).then_some(Cards { count: *count, source: "settings" })
}

fn from_sinfo(scope: &Scope, pool: Named) -> Option<Cards> {
    let nodes = scope
        .workspace
        .documents()
        .flat_map(|document| if let Document::Nodes(nodes) = document { &nodes[..] } else { &[] });
    let admits = |by: Dimension, name: &str| {
        scope.filter.admits(by, name) && pool.is_none_or(|(dimension, own)| dimension != by || by.is_meant(own, name))
    };
    let cards = |node: &NodeCapacity| {
        let admitted = node.gpus.iter().filter(|(model, _)| admits(Dimension::GpuModel, model));
        admitted.map(|(model, count)| f64::from(*count) * hardware::card_share(model)).sum::<f64>()
    };
    // A node in two partitions is listed twice.
    let nodes: Map<&str, f64> = nodes
        .filter(|node| admits(Dimension::Partition, &node.partition) && admits(Dimension::Node, &node.node))
        .map(|node| (&*node.node, cards(node)))
        .collect();
    let count = nodes.values().sum::<f64>();
    (count > 0.0 && !matches!(pool, Some((Dimension::Account, _)))).then_some(Cards { count, source: "sinfo" })
}

/// sreport speaks of its own window and counts a slice as a GPU, so use is measured likewise.
fn from_sreport(scope: &Scope, pool: Named) -> Option<Capacity> {
    let model = match pool {
        _ if narrows_hardware(scope, pool) => return None,
        None => "",
        Some((Dimension::GpuModel, model)) if !model.is_empty() => model,
        Some(_) => return None,
    };
    let window = |report: &ReportedCapacity| Period {
        from: scope.zone().instants(report.period.from)[0],
        to: scope.zone().instants(report.period.to)[0],
    };
    let reports = || {
        let documents = scope.workspace.documents();
        let all = documents.flat_map(|document| if let Document::Reported(rows) = document { &rows[..] } else { &[] });
        all.filter(|report| report.gpu_model.eq_ignore_ascii_case(model))
    };
    let overlap = |window: Period| scope.covered().map_or(0, |covered| window.intersect(covered).seconds());
    let chosen =
        reports().map(window).filter(|&own| overlap(own) > 0).max_by_key(|&own| (overlap(own), -own.seconds()))?;
    let clusters: Map<&str, &ReportedCapacity> =
        reports().filter(|report| window(report) == chosen).map(|report| (&*report.cluster, report)).collect();
    let period = chosen.intersect(scope.period());
    let hours = |seconds: fn(&ReportedCapacity) -> f64| {
        clusters.values().map(|report| seconds(report)).sum::<f64>() / 3600.0 * period.seconds() as f64
            / chosen.seconds() as f64
    };
    let (hours, down) = (hours(|report| report.gpu_seconds), hours(|report| report.down_gpu_seconds));
    Some(Capacity {
        provided_hours: hours - down,
        hours,
        mean_cards: (hours - down) * 3600.0 / period.seconds() as f64,
        most_cards: None,
        source: if period == chosen { "sreport" } else { "sreport, pro rata" },
        period,
        used_hours: of_named(&scope.within(Some(period)), pool, Measure::RecordedGpuHours),
        origin: None,
    })
}

/// Of the sampled nodes, while they were sampled. Samples do not say which partition or cluster a GPU is in.
fn from_telemetry(scope: &Scope, by_model: bool) -> Vec<(Value, Capacity)> {
    use Measure::*;
    let spans: Vec<Period> =
        scope.complete().iter().flat_map(|&span| clipped(&Vec::from_iter(scope.fleet().sampled()), span)).collect();
    let is_of_pools = scope.filter.uses(Dimension::Partition) || scope.filter.uses(Dimension::Cluster);
    let shows_free = scope.fleet().devices.iter().all(|device| !device.is_seen_only_held);
    let Some(period) = hull(&spans).filter(|_| shows_free && !is_of_pools && is_known_for(scope)) else {
        return Vec::new();
    };
    let (own, seconds) = (scope.within_spans(&spans), spans.iter().map(|span| span.seconds() as f64).sum::<f64>());
    let (hardware, measures) = (own.only(HARDWARE), [SampledHours, ProvidedHours, Cards]);
    let nodes: Set<Value> = hardware.by(By::Node).rows(&[SampledHours]).iter().map(|row| row.value().clone()).collect();
    let used = own.by(By::Node).and(By::GpuModel).rows(&[AllocatedGpuHours]);
    let capacity = |row: &Row| {
        let used =
            used.iter().filter(|own| nodes.contains(own.value()) && (!by_model || own.value_in(1) == row.value()));
        let capacity = Capacity {
            provided_hours: row.get(ProvidedHours)?,
            hours: row.get(SampledHours)?,
            mean_cards: row.get(ProvidedHours)? * 3600.0 / seconds,
            most_cards: row.get(Cards),
            source: "telemetry",
            period,
            used_hours: sum(used, AllocatedGpuHours).unwrap_or(0.0),
            origin: row.origin(),
        };
        (capacity.used_hours <= FULLEST * capacity.provided_hours).then(|| (row.value().clone(), capacity))
    };
    let rows = if by_model { hardware.by(By::GpuModel).rows(&measures) } else { vec![hardware.total(&measures)] };
    rows.iter().filter_map(capacity).collect()
}
