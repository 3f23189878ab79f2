//! Sums by group in place of records, with small groups merged.

use std::io::{self, Write};

use super::aliases::Aliases;
use super::writer::quoted;
use super::{Category, Policy};
use crate::fleet::{Party, workload};
pub use crate::import::bundle::aggregates::{LABELS, SUMS, Sums};
use crate::model::{Map, Name, Set};
use crate::query::tally::{Grouping, Sum, Tally};
use crate::query::usage::Usage;
use crate::sorting::Order;
use crate::{Dimension, Scope};

pub const TOTAL: &str = "total";
pub const OTHER: &str = "other";

fn of_jobs(tally: &Tally) -> Sums {
    let measured = tally.gpu_hours().map(|_| tally.measured_gpu_hours());
    let unused =
        Some(tally[Sum::CpuHoursMeasured]).filter(|&hours| hours > 0.0).map(|hours| hours - tally[Sum::CpuHoursUsed]);
    [
        Some(tally[Sum::Records]),
        tally.cpu_hours(),
        unused,
        tally.gpu_hours(),
        measured,
        tally.zero_gpu_hours(),
        None,
        None,
        None,
    ]
}

fn of_samples(scope: &Scope, usage: &Usage) -> Sums {
    let (held, waste) = (scope.if_allocated(usage.held_hours), scope.if_allocated(usage.known_waste_hours()));
    [None, None, None, None, None, None, Some(usage.total_hours()), held, waste]
}

fn add(a: Sums, b: Sums) -> Sums {
    std::array::from_fn(|index| a[index].into_iter().chain(b[index]).reduce(|a, b| a + b))
}

pub fn total(scope: &Scope) -> Sums {
    let jobs = scope.has_jobs().then(|| of_jobs(&scope.total()));
    let samples = scope.has_samples().then(|| of_samples(scope, scope.usage()));
    add(jobs.unwrap_or_default(), samples.unwrap_or_default())
}

#[derive(Default)]
struct Group<'a> {
    name: Name,
    /// Users, or workloads.
    members: Set<&'a str>,
    sums: Sums,
}

fn job_groups<'a>(scope: &Scope<'a>, dimension: Dimension) -> Vec<Group<'a>> {
    let mut users = Map::<Name, Set<&str>>::default();
    scope.each_job(|_, job, _| _ = users.entry(dimension.of(job)).or_default().insert(scope.text(job.user)));
    let group = |(key, tally): (u64, Tally)| {
        let name = Name(key as u32);
        Group { name, members: users.remove(&name).unwrap_or_default(), sums: of_jobs(&tally) }
    };
    Tally::grouped(scope, Grouping::By(dimension)).into_iter().map(group).collect()
}

fn sample_groups<'a>(scope: &Scope<'a>) -> Vec<Group<'a>> {
    let mut workloads = Map::<Name, Set<&str>>::default();
    let usages = Usage::grouped(scope, |share| match scope.party(share.party) {
        Party::Labelled(owner) if owner.namespace.is_some() => {
            workloads.entry(owner.namespace).or_default().insert(workload(scope.text(owner.pod)));
            owner.namespace
        }
        _ => Name::NONE,
    });
    let group = |(name, usage): (Name, Usage)| Group {
        name,
        members: workloads.remove(&name).unwrap_or_default(),
        sums: of_samples(scope, &usage),
    };
    usages.into_iter().map(group).collect()
}

/// Leaves the large groups, and last the rest as one without a name.
fn merge_small(mut groups: Vec<Group>, smallest: usize) -> Vec<Group> {
    groups.order_by_key(|group| std::cmp::Reverse((group.name.is_some(), group.members.len())));
    let mut other: Option<Group> = None;
    // The rest must be large too, or the total less the others would give a small group away.
    let is_small = |group: &Group| (1..smallest).contains(&group.members.len());
    while let Some(group) =
        groups.pop_if(|last| last.name.is_none() || is_small(last) || other.as_ref().is_some_and(is_small))
    {
        let other = other.get_or_insert_default();
        other.sums = add(other.sums, group.sums);
        other.members.extend(group.members);
    }
    groups.extend(other);
    groups
}

pub fn write(scope: &Scope, policy: &Policy, aliases: &mut Aliases, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{},{}", LABELS.join(","), SUMS.map(|sum| sum.0).join(","))?;
    let mut write_row = |grouping: &str, group: &str, sums: Sums| {
        let cells = sums.map(|sum| sum.map(|sum| (sum + 0.0).to_string()).unwrap_or_default());
        writeln!(out, "{grouping},{},{}", quoted(group), cells.join(","))
    };
    write_row(TOTAL, TOTAL, total(scope))?;
    let of_jobs = [Dimension::Cluster, Dimension::Partition, Dimension::Account, Dimension::GpuModel];
    let groupings = of_jobs.map(|dimension| (dimension, job_groups(scope, dimension)));
    for (dimension, groups) in groupings.into_iter().chain([(Dimension::Namespace, sample_groups(scope))]) {
        let groups = merge_small(groups, policy.smallest_group as usize);
        // One nameless group would only repeat the total.
        let Some(category) = Category::of(dimension).filter(|_| groups.iter().any(|group| group.name.is_some())) else {
            continue;
        };
        for Group { name, sums, .. } in groups {
            let name = if name.is_some() { aliases.name(category, name) } else { OTHER.into() };
            write_row(dimension.key(), &name, sums)?;
        }
    }
    Ok(())
}
