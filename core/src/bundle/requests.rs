//! The selected GPU requests, as allocation.csv.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::Category;
use super::aliases::Aliases;
use super::samples::with_margin;
use super::writer::{number, quoted};
use crate::Scope;
use crate::contract::Dimension;
use crate::model::{Map, Metric, Name, Owner, Series};

pub const LABELS: [&str; 6] = ["timestamp", "node", "namespace", "pod", "container", "mig_profile"];

/// Series of one container and one profile that have the same times, and so share their rows.
pub struct Rows<'a> {
    owner: Owner,
    node: Name,
    series: Vec<&'a Series>,
}

fn asking_node(series: &Series) -> Name {
    if series.has(Metric::Requested) || series.has(Metric::Limit) { series.device.node } else { Name::NONE }
}

/// By step in milliseconds, as the samples are.
pub fn by_step<'a>(scope: &Scope<'a>) -> BTreeMap<i64, Vec<Rows<'a>>> {
    let (mut containers, mut phases) =
        (BTreeMap::<Owner, Vec<&Series>>::new(), Map::<(Name, Name), Vec<&Series>>::default());
    for series in
        scope.workspace.series.iter().map(|series| &series.1).filter(|series| !series.is_of_device() && series.step > 0)
    {
        match series.metrics().next() {
            Some(Metric::Finished) => {
                phases.entry((series.owner.namespace, series.owner.pod)).or_default().push(series)
            }
            _ => containers.entry(series.owner).or_default().push(series),
        }
    }
    let mut groups = BTreeMap::<i64, Vec<Rows>>::new();
    for (owner, own) in containers {
        let usual_node = own.iter().map(|series| asking_node(series)).max().unwrap_or_default();
        let mut all: Vec<Rows> = Vec::new();
        for &series in own.iter().chain(phases.get(&(owner.namespace, owner.pod)).into_iter().flatten()) {
            let (node, window) = (asking_node(series), with_margin(scope, series.step));
            if !selects_request(scope, owner, node.or(usual_node))
                || !series.times.iter().any(|time| window.contains(time / 1000))
            {
                continue;
            }
            let is_alike = |own: &Series| {
                (own.step, own.device.mig_profile) == (series.step, series.device.mig_profile)
                    && own.times == series.times
            };
            match all.iter_mut().find(|rows| is_alike(rows.series[0])) {
                Some(rows) => {
                    rows.node = rows.node.max(node);
                    rows.series.push(series);
                }
                None => all.push(Rows { owner, node, series: vec![series] }),
            }
        }
        all.into_iter().for_each(|rows| groups.entry(rows.series[0].step).or_default().push(rows));
    }
    groups
}

pub fn write(scope: &Scope, aliases: &mut Aliases, step: i64, all: &[Rows], out: &mut dyn Write) -> io::Result<()> {
    let is_written = |metric: &Metric| {
        *metric == Metric::Requested || all.iter().flat_map(|rows| &rows.series).any(|series| series.has(*metric))
    };
    let metrics: Vec<Metric> = Metric::ALL.into_iter().filter(is_written).collect();
    let has_profiles = all.iter().any(|rows| rows.series[0].device.mig_profile.is_some());
    let columns = LABELS.len() - usize::from(!has_profiles);
    let header: Vec<_> = LABELS.into_iter().take(columns).chain(metrics.iter().map(|metric| metric.column())).collect();
    writeln!(out, "{}", header.join(","))?;
    let (window, mut values) = (with_margin(scope, step), String::new());
    for Rows { owner, node, series } in all {
        let labels = [
            (Category::Node, *node),
            (Category::Namespace, owner.namespace),
            (Category::Pod, owner.pod),
            (Category::Container, owner.container),
            (Category::Model, series[0].device.mig_profile),
        ];
        let labels = labels.map(|(category, name)| quoted(&aliases.name(category, name)))[..columns - 1].join(",");
        for (index, time) in series[0].times.iter().enumerate().filter(|sample| window.contains(sample.1 / 1000)) {
            values.clear();
            for &metric in &metrics {
                number(series.iter().map(|series| series.value(metric, index)).fold(f32::NAN, f32::max), &mut values);
            }
            writeln!(out, "{},{labels}{values}", aliases.time(time))?;
        }
    }
    Ok(())
}

/// Requests have no user and no GPU model of their own.
fn selects_request(scope: &Scope, owner: Owner, node: Name) -> bool {
    let mut devices = scope.fleet().devices.iter().zip(scope.selected_devices());
    scope.is_only_by(&[Dimension::GpuModel, Dimension::Namespace, Dimension::Node])
        && scope.filter.admits(Dimension::Namespace, scope.text(owner.namespace))
        && scope.filter.admits(Dimension::Node, scope.text(node))
        && (!scope.filter.uses(Dimension::GpuModel)
            || devices.any(|(device, &is_selected)| is_selected && device.labels.node == node))
}
