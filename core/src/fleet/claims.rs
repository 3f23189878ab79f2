//! Series that say who held a GPU, or what it is, and measure nothing: they are joined to the samples here.

use super::{AllSeries, Device};
use crate::diagnostic::{Code, Diagnostics};
use crate::model::{DeviceLabels, JobTable, Map, Metric, Name, Names, Owner, Series, Set, hostlist};
use crate::sorting::Order;

/// Prometheus repeats a vanished series for this long.
pub const LOOKBACK_MILLIS: i64 = 300_000;

/// Gives each claim to the devices that it names, and them its model and index where they have none.
pub fn attach(devices: &mut [Device], all: &AllSeries, jobs: &JobTable, names: &Names, notes: &mut Diagnostics) {
    let claims = || all.iter().map(|series| &series.1).enumerate().filter(|own| own.1.has(Metric::Held));
    if claims().next().is_none() {
        return;
    }
    let host = |labels: &DeviceLabels| hostlist::short_name(names.text(labels.node));
    let (mut by_uuid, mut by_host) = (Map::<Name, Vec<usize>>::default(), Map::<String, Vec<usize>>::default());
    for (place, device) in devices.iter().enumerate() {
        by_uuid.entry(device.labels.uuid).or_default().push(place);
        by_host.entry(host(&device.labels)).or_default().push(place);
    }
    let is_of_node = |labels: &DeviceLabels| labels.uuid.is_none() && labels.index.is_none();
    let placed = if claims().any(|claim| is_of_node(&claim.1.device)) { hosts_of(jobs, names) } else { Set::default() };
    for (index, claim) in claims() {
        let labels = claim.device;
        let (mut own, is_named) = match by_uuid.get(&labels.uuid).filter(|_| labels.uuid.is_some()) {
            Some(own) => (own.clone(), true),
            None => (by_host.get(&host(&labels)).cloned().unwrap_or_default(), false),
        };
        own.retain(|&place| {
            let device = &devices[place];
            // CEEMS has other IDs than AMD's exporters, so only two of NVIDIA's tell cards apart.
            let is_other = [labels.uuid, device.labels.uuid].iter().all(|&uuid| names.text(uuid).starts_with("GPU-"));
            let is_part = device.labels.mig_instance == labels.mig_instance || device.is_partition && !is_named;
            is_of_node(&labels) || is_part && (is_named || device.labels.index == labels.index && !is_other)
        });
        if own.is_empty() && claim.owner.is_some() {
            let gpu = names.text(labels.uuid.or(labels.index));
            notes.note(Code::HolderWithoutSamples, "", 0, format!("{} {gpu}", names.text(labels.node)).trim());
        }
        // Where the job records have the node, they tell more: every job on it, and how many GPUs each had.
        if is_of_node(&labels) && (claim.owner == Owner::default() || placed.contains(&host(&labels))) {
            continue;
        }
        for place in own {
            let device = &mut devices[place];
            device.claims.extend((claim.owner.is_some() && claim.step > 0).then_some(index));
            if is_of_node(&labels) {
                notes.state(Code::HolderOfNode, "");
            } else if claim.owner == Owner::default() {
                let DeviceLabels { model, index, .. } = &mut device.labels;
                (*model, *index) = (model.or(labels.model), index.or(labels.index));
            }
        }
    }
}

fn hosts_of(jobs: &JobTable, names: &Names) -> Set<String> {
    let lists: Set<Name> = jobs.pages.iter().flat_map(|page| page.jobs()).map(|job| job.node_list).collect();
    let hosts = lists.into_iter().flat_map(|list| hostlist::expand(names.text(list)).unwrap_or_default());
    hosts.map(|host| hostlist::short_name(&host)).collect()
}

/// The time for which a claim stood without a break, in milliseconds.
#[derive(Clone, Copy)]
pub struct Stay {
    pub from: i64,
    pub to: i64,
    pub owner: Owner,
}

/// Those of one device's claims, in order of their start.
pub fn stays<'a>(claims: impl Iterator<Item = &'a Series>) -> Vec<Stay> {
    let mut all: Vec<Stay> = Vec::new();
    for claim in claims {
        let times = claim.times.iter().enumerate().filter(|&(index, _)| claim.value(Metric::Held, index) > 0.0);
        for (_, time) in times {
            let joins = |last: &&mut Stay| (last.from..=last.to + claim.step / 10).contains(&time);
            match all.last_mut().filter(|last| last.owner == claim.owner).filter(joins) {
                Some(last) => last.to = last.to.max(time + claim.step),
                None => all.push(Stay { from: time, to: time + claim.step, owner: claim.owner }),
            }
        }
    }
    all.order_by_key(|stay| (stay.from, stay.to));
    // Where one ends within the lookback of another's beginning, the overlap is the old one repeated.
    for index in 1..all.len() {
        let (old, new) = (all[index - 1], all[index]);
        if old.from < new.from && old.to < new.to && old.to - new.from <= LOOKBACK_MILLIS {
            all[index - 1].to = old.to.min(new.from);
        }
    }
    all
}
