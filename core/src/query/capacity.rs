//! What was used against what there was.

use super::demand::{Demand, Pool};
use super::tally::{Grouping, Sum, Tally};
use super::usage::Usage;
use super::{Dimension, Filter, Scope};
use crate::fleet::{Class, Party};
use crate::import::{Document, NodeCapacity, ReportedCapacity};
use crate::model::{Map, hardware::contains_words};
use crate::time::Period;

#[derive(Default)]
pub struct Occupancy {
    pub name: String,
    pub used_hours: f64,
    /// Capacity less the time that GPUs were down or silent.
    pub provided_hours: Option<f64>,
    pub capacity_hours: Option<f64>,
    pub mean_cards: Option<f64>,
    pub most_cards: Option<f64>,
    pub peak_in_use: Option<f64>,
    pub utilization: Option<f64>,
    pub basis: String,
    /// Whether use is counted from the samples, and not from the job records.
    pub is_sampled: bool,
}

impl Occupancy {
    pub fn rate(&self) -> Option<f64> {
        super::ratio(self.used_hours, self.provided_hours?)
    }
}

/// The whole cluster's capacity over the covered period, from the settings or sinfo.
pub fn entered(scope: &Scope) -> Option<Occupancy> {
    let mut row = Occupancy::default();
    (from_settings(scope, None, &mut row) || from_sinfo(scope, None, &mut row)).then_some(row)
}

/// The capacity of one pool, where it is known.
pub fn of_pool(scope: &Scope, dimension: Dimension, pool: Pool, demand: &Demand) -> Option<Occupancy> {
    let mut row = Occupancy { name: pool.name(scope), used_hours: demand.priced.0, ..Occupancy::default() };
    // Without jobs, the pods have every GPU to themselves.
    let dimension = scope.has_jobs().then_some(dimension);
    if from_statements(scope, dimension, &mut row) {
        return Some(row);
    }
    dimension.is_none().then(|| from_telemetry(scope, false).pop()).flatten()
}

fn from_statements(scope: &Scope, dimension: Option<Dimension>, row: &mut Occupancy) -> bool {
    from_settings(scope, dimension, row) || from_sreport(scope, dimension, row) || from_sinfo(scope, dimension, row)
}

/// Overall, and then for each partition, account or GPU model.
pub fn occupancy(scope: &Scope, dimension: Dimension) -> Vec<Occupancy> {
    let is_telemetry_whole =
        scope.fleet().has_allocation && (!scope.facets().has_gpu_jobs || !scope.fleet().joined.is_empty());
    let mut rows = Vec::new();
    for dimension in [None, Some(dimension)] {
        let tallies = dimension.map_or_else(|| vec![(0, scope.total())], |dimension| scope.by(dimension).to_vec());
        let measured = if is_telemetry_whole && dimension.is_none_or(|dimension| dimension == Dimension::GpuModel) {
            from_telemetry(scope, dimension.is_some())
        } else {
            Vec::new()
        };
        let pools = Demand::by_pool(scope, dimension);
        let mut has_stated = false;
        let mut own: Vec<Occupancy> = Vec::new();
        for (pool, demand) in pools.iter().filter(|pool| pool.1.priced.0 > 0.0) {
            let key = if let Pool::Named(name) = pool { u64::from(name.0) } else { 0 };
            let tally = tallies.iter().find(|tally| tally.0 == key && *pool != Pool::Kubernetes);
            let mut row = Occupancy {
                name: pool.name(scope),
                used_hours: demand.priced.0,
                peak_in_use: Some(demand.peak_in_use()),
                utilization: tally.map_or_else(|| utilization_outside_jobs(scope), |tally| tally.1.gpu_utilization()),
                basis: "unknown; peak use is a lower bound".to_owned(),
                ..Occupancy::default()
            };
            has_stated |= from_statements(scope, dimension, &mut row);
            own.push(row);
        }
        if has_stated || measured.is_empty() {
            rows.append(&mut own);
        } else {
            let peak = |name: &str| own.iter().find(|row| row.name == name).and_then(|row| row.peak_in_use);
            rows.extend(measured.into_iter().map(|row| Occupancy { peak_in_use: peak(&row.name), ..row }));
        }
    }
    rows
}

fn utilization_outside_jobs(scope: &Scope) -> Option<f64> {
    let usages = Usage::grouped(scope, |share| matches!(scope.party(share.party), Party::Labelled(_) | Party::Node(_)));
    usages.iter().find(|usage| usage.0)?.1.utilization()
}

/// Whether the filter leaves out hardware, so that a figure for the whole cluster would be the wrong base.
fn narrows_hardware(scope: &Scope, except: Option<Dimension>) -> bool {
    [Dimension::Cluster, Dimension::Partition, Dimension::GpuModel, Dimension::Node]
        .into_iter()
        .any(|dimension| Some(dimension) != except && scope.filter.uses(dimension))
}

fn set_cards(row: &mut Occupancy, scope: &Scope, cards: f64, basis: &str) -> bool {
    let hours = scope.covered().map(|covered| cards * covered.seconds() as f64 / 3600.0);
    (row.provided_hours, row.capacity_hours, row.mean_cards, row.most_cards) = (hours, hours, Some(cards), Some(cards));
    row.basis = basis.to_owned();
    true
}

fn from_settings(scope: &Scope, dimension: Option<Dimension>, row: &mut Occupancy) -> bool {
    let is_meant = |key: &str| match dimension {
        None => key.eq_ignore_ascii_case("total"),
        Some(Dimension::GpuModel) => contains_words(&row.name, key),
        Some(_) => key == row.name,
    };
    let entry = scope.settings().capacity.iter().filter(|entry| is_meant(&entry.0)).max_by_key(|entry| entry.0.len());
    entry
        .filter(|_| !narrows_hardware(scope, dimension))
        .is_some_and(|entry| set_cards(row, scope, entry.1, "settings"))
}

fn from_sinfo(scope: &Scope, dimension: Option<Dimension>, row: &mut Occupancy) -> bool {
    let nodes = scope
        .workspace
        .documents()
        .flat_map(|document| if let Document::Nodes(nodes) = document { &nodes[..] } else { &[] });
    let admits = |by: Dimension, name: &str| {
        scope.filter.admits(by, name)
            && (dimension != Some(by) || Filter { period: None, terms: vec![(by, row.name.clone())] }.admits(by, name))
    };
    let gpus = |node: &NodeCapacity| {
        node.gpus.iter().filter(|gpus| admits(Dimension::GpuModel, &gpus.0)).map(|gpus| f64::from(gpus.1)).sum::<f64>()
    };
    // A node in two partitions is listed twice.
    let nodes: Map<&str, f64> = nodes
        .filter(|node| admits(Dimension::Partition, &node.partition) && admits(Dimension::Node, &node.node))
        .map(|node| (&*node.node, gpus(node)))
        .collect();
    let (cards, is_mix) = (nodes.values().sum::<f64>(), row.name.contains(" + "));
    cards > 0.0 && dimension != Some(Dimension::Account) && !is_mix && set_cards(row, scope, cards, "sinfo")
}

/// sreport speaks of its own window, so use is measured over that window too.
fn from_sreport(scope: &Scope, dimension: Option<Dimension>, row: &mut Occupancy) -> bool {
    if !matches!(dimension, None | Some(Dimension::GpuModel)) || narrows_hardware(scope, dimension) {
        return false;
    }
    let model = if dimension.is_some() { row.name.as_str() } else { "" };
    let window = |report: &ReportedCapacity| Period {
        from: scope.zone().instants(report.period.from)[0],
        to: scope.zone().instants(report.period.to)[0],
    };
    let reports = || {
        scope
            .workspace
            .documents()
            .flat_map(|document| if let Document::Reported(rows) = document { &rows[..] } else { &[] })
    };
    let reports = || reports().filter(|report| report.gpu_model.eq_ignore_ascii_case(model));
    let fit = |window: Period| scope.covered().map(|covered| (window.intersect(covered).seconds(), -window.seconds()));
    let Some(chosen) = reports()
        .map(window)
        .filter(|&window| fit(window).is_some_and(|fit| fit.0 > 0))
        .max_by_key(|&window| fit(window))
    else {
        return false;
    };
    let clusters: Map<&str, &ReportedCapacity> =
        reports().filter(|report| window(report) == chosen).map(|report| (&*report.cluster, report)).collect();
    let period = chosen.intersect(scope.period());
    let hours = |seconds: fn(&ReportedCapacity) -> f64| {
        clusters.values().map(|report| seconds(report)).sum::<f64>() / 3600.0 * period.seconds() as f64
            / chosen.seconds() as f64
    };
    let (capacity, down) = (hours(|report| report.gpu_seconds), hours(|report| report.down_gpu_seconds));

    let parts = |key: u64| crate::model::hardware::mix_parts(scope.text(crate::model::Name(key as u32)));
    let share = |key: u64| {
        let count = |only_ours: bool| {
            parts(key)
                .iter()
                .filter(|part| !only_ours || model.is_empty() || part.0 == model)
                .map(|part| f64::from(part.1))
                .sum::<f64>()
        };
        count(true) / count(false)
    };
    let tallies = Tally::grouped(&scope.within(Some(period)), Grouping::By(Dimension::GpuModel));
    row.used_hours = tallies.iter().map(|(key, tally)| tally[Sum::GpuHours] * share(*key)).sum();
    (row.capacity_hours, row.provided_hours) = (Some(capacity), Some(capacity - down));
    row.mean_cards = Some((capacity - down) * 3600.0 / period.seconds() as f64);
    row.basis = format!("sreport, {}{}", period.label(scope.zone()), if period == chosen { "" } else { ", pro rata" });
    true
}

fn from_telemetry(scope: &Scope, by_model: bool) -> Vec<Occupancy> {
    let key = |share: &super::Share| if by_model { share.device.labels.model } else { Default::default() };
    let hardware_terms = scope
        .filter
        .terms
        .iter()
        .filter(|term| matches!(term.0, Dimension::GpuModel | Dimension::Node))
        .cloned()
        .collect();
    let hardware = Scope::new(scope.workspace, Filter { period: scope.filter.period, terms: hardware_terms });
    let (selected, fleet) = (Usage::grouped(scope, key), scope.fleet());
    let Some(period) = fleet.sampled().map(|sampled| sampled.intersect(scope.period())) else { return Vec::new() };
    let row = |(model, all): (crate::model::Name, Usage)| {
        let own = selected.iter().find(|own| own.0 == model).map(|own| &own.1);
        let provided = all.total_hours() - all.hours[Class::NoData as usize] + all.held_unmeasured_hours;
        Occupancy {
            name: if by_model { Pool::Named(model) } else { Pool::All }.name(scope),
            used_hours: own.map_or(0.0, |own| own.held_hours),
            provided_hours: Some(provided),
            capacity_hours: Some(all.total_hours()),
            mean_cards: Some(provided * 3600.0 / period.seconds() as f64),
            most_cards: Some(
                fleet
                    .cards(|index| scope.has_device[index] && (!by_model || fleet.devices[index].labels.model == model))
                    as f64,
            ),
            peak_in_use: None,
            utilization: own.and_then(Usage::utilization),
            basis: format!("telemetry, {}", period.label(scope.zone())),
            is_sampled: true,
        }
    };
    Usage::grouped(&hardware, key).into_iter().map(row).collect()
}
