//! What a reader could still learn from a bundle.

use super::Policy;
use crate::format::plural;
use crate::model::{Job, Map, Maybe, Name, Set, hostlist};
use crate::{Dimension, Scope};

/// For each value, its one user, or `None` if it has several.
fn sole_users<K: Eq + std::hash::Hash>(scope: &Scope, key: impl Fn(&Job) -> Option<K>) -> Map<K, Option<Name>> {
    let mut users = Map::default();
    scope.each_job(|_, job| {
        if let Some(key) = key(job).filter(|_| job.user.is_some()) {
            let sole = users.entry(key).or_insert(Some(job.user));
            *sole = sole.filter(|&user| user == job.user);
        }
    });
    users
}

fn one_person_groups(scope: &Scope) -> Option<String> {
    let counts = [Dimension::Account, Dimension::Partition].into_iter().filter_map(|dimension| {
        let users = sole_users(scope, |job| Some(dimension.of(job)).filter(|name| name.is_some()));
        let count = users.values().flatten().count();
        (count > 0).then(|| format!("{count} of {}", plural(users.len() as f64, dimension.key())))
    });
    let counts = counts.collect::<Vec<_>>().join(" and ");
    (!counts.is_empty())
        .then(|| format!("One-person groups: {counts}. Whoever recognises such a group knows its user."))
}

fn unique_large_jobs(scope: &Scope) -> Option<String> {
    let above = |size: fn(&Job) -> Maybe<u32>, noun: &str| {
        let users = sole_users(scope, |job| size(job).get().filter(|&size| size > 1));
        let largest = users.iter().max_by_key(|entry| entry.0).filter(|entry| entry.1.is_some())?;
        Some(format!(
            "Unique large jobs: only one user ran jobs of the largest size, {}.",
            plural((*largest.0).into(), noun)
        ))
    };
    above(|job| job.gpus, "GPU").or_else(|| above(|job| job.cpus, "CPU"))
}

fn cluster_size(scope: &Scope) -> String {
    let (mut lists, mut hosts, mut cards) = (Set::default(), Set::default(), Set::default());
    scope.each_job(|_, job| _ = lists.insert(job.node_list));
    for device in super::samples::sampled_devices(scope).into_iter().map(|device| &scope.fleet().devices[device]) {
        cards.insert(device.card);
        lists.insert(device.labels.node);
    }
    for list in lists {
        hosts.extend(hostlist::expand(scope.text(list)).iter().flatten().map(|host| hostlist::short_name(host)));
    }
    let counts = [(hosts.len(), "node"), (cards.len(), "sampled GPU")].into_iter().filter(|count| count.0 > 0);
    let counts: String = counts.map(|(count, noun)| plural(count as f64, noun) + ", ").collect();
    format!("The cluster's size is visible: {counts}its hardware and its load.")
}

pub fn remaining(scope: &Scope, policy: &Policy) -> Vec<String> {
    let mut risks = Vec::new();
    if !policy.kept.is_empty() {
        let labels: Vec<_> = policy.kept.iter().map(|category| category.label()).collect();
        risks.push(format!("Real names leave, by choice: {}.", labels.join(", ")));
    }
    if policy.is_aggregates_only {
        risks.push(
            "The totals show the cluster's size and load, and are written however few people they cover.".to_owned(),
        );
        risks.push(
            "Differences between two groupings, or between two bundles, may still isolate a small group.".to_owned(),
        );
    } else {
        risks.extend(one_person_groups(scope).into_iter().chain(unique_large_jobs(scope)).chain([cluster_size(scope)]));
        let has_inventory = scope.workspace.sources().iter().any(|source| source.report.format.is_inventory());
        if has_inventory && super::inventory::travels(scope, policy) {
            risks.push("The loaded lists of nodes, partitions and limits go whole, unused ones too.".to_owned());
        }
        if !scope.org_dimensions().is_empty() {
            risks.push("The organization shows who shares a group, and the size of each.".to_owned());
        }
        if scope.org_dimensions().into_iter().any(|by| scope.has_moves(by)) {
            risks.push(
                "The times at which people changed group are in it. They may identify those people, and show your time \
                 zone's offset or a shift of the times."
                    .to_owned(),
            );
        }
        risks.push(match policy.shifts_times {
            true => "Weekdays and hours are real, and the shift can be guessed from holidays and outages.".to_owned(),
            false => "Times are real, and can be matched with outages, deadlines and people's own records.".to_owned(),
        });
        if !scope.filter.terms.is_empty() {
            risks.push("The manifest states the filter, with its names treated like the others.".to_owned());
        }
        if scope.filter.period.is_some() {
            risks.push("Jobs that overlap the period go whole, and samples reach past it to cover them.".to_owned());
        }
    }
    if scope.filter.period.is_some() && !scope.zone().is_utc() {
        risks.push(
            "The manifest states the period in UTC. If it starts or ends at your midnight, that shows your time \
             zone's offset, even with shifted times."
                .to_owned(),
        );
    }
    if policy.reuses_key {
        risks.push("The key is reused, so this bundle can be linked with the earlier ones.".to_owned());
    }
    risks
}
