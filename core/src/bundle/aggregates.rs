//! Sums by group in place of records, with small groups merged.

use std::io::{self, Write};

use super::aliases::Aliases;
use super::writer::quoted;
use super::{Category, Policy};
pub use crate::import::bundle::aggregates::{LABELS, SUMS, Sums};
use crate::model::{Map, Set};
use crate::query::Measure::{self, *};
use crate::query::{By, Row, Value};
use crate::sorting::Order;
use crate::{Dimension, Scope};

pub const TOTAL: &str = "total";
pub const OTHER: &str = "other";

const OF_JOBS: [Measure; 7] =
    [Jobs, CpuHours, CpuHoursMeasured, CpuHoursUsed, RecordedGpuHours, RecordedMeasured, ZeroGpuHours];
const OF_SAMPLES: [Measure; 3] = [SampledHours, HeldHours, SampledWaste];

fn of_jobs(row: &Row) -> Sums {
    let [records, cpu_hours, given, used, gpu_hours, measured, zero] = OF_JOBS.map(|measure| row.get(measure));
    // Not cut off at zero, so that the groups add up.
    let unused = given.filter(|&hours| hours > 0.0).zip(used).map(|(given, used)| given - used);
    [records, cpu_hours, unused, gpu_hours, measured, zero, None, None, None]
}

fn of_samples(row: &Row) -> Sums {
    [None, None, None, None, None, None, Some(row.or_zero(SampledHours)), row.get(HeldHours), row.get(SampledWaste)]
}

fn add(a: Sums, b: Sums) -> Sums {
    std::array::from_fn(|index| a[index].into_iter().chain(b[index]).reduce(|a, b| a + b))
}

pub fn total(scope: &Scope) -> Sums {
    let jobs = scope.has_jobs().then(|| of_jobs(&scope.total(&OF_JOBS)));
    let samples = scope.has_samples().then(|| of_samples(&scope.total(&OF_SAMPLES)));
    add(jobs.unwrap_or_default(), samples.unwrap_or_default())
}

#[derive(Default)]
struct Group {
    /// Empty for what has none, and for the merged groups.
    name: String,
    /// Users, or workloads.
    members: Set<String>,
    sums: Sums,
}

fn groups(scope: &Scope, dimension: Dimension) -> Vec<Group> {
    let (member, measures, sums): (By, &[Measure], fn(&Row) -> Sums) = match dimension {
        Dimension::Namespace => (By::Workload, &OF_SAMPLES, of_samples),
        _ => (By::User, &OF_JOBS, of_jobs),
    };
    let mut members = Map::<Value, Set<String>>::default();
    for row in scope.by(dimension).and(member).rows(&measures[..1]) {
        // Time outside any namespace is nobody's.
        if member == By::User || *row.value() != Value::Blank {
            members.entry(row.value().clone()).or_default().insert(row.value_in(1).label(scope));
        }
    }
    let group = |row: &Row| Group {
        name: row.value().label(scope),
        members: members.remove(row.value()).unwrap_or_default(),
        sums: sums(row),
    };
    scope.by(dimension).ranked(&measures[..1]).rows(measures).iter().map(group).collect()
}

/// Leaves the large groups, and last the rest as one without a name.
fn merge_small(mut groups: Vec<Group>, smallest: usize) -> Vec<Group> {
    groups.order_by_key(|group| std::cmp::Reverse((!group.name.is_empty(), group.members.len())));
    let mut other: Option<Group> = None;
    // The rest must be large too, or the total less the others would give a small group away.
    let is_small = |group: &Group| (1..smallest).contains(&group.members.len());
    while let Some(group) =
        groups.pop_if(|last| last.name.is_empty() || is_small(last) || other.as_ref().is_some_and(is_small))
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
    for dimension in
        [Dimension::Cluster, Dimension::Partition, Dimension::Account, Dimension::GpuModel, Dimension::Namespace]
    {
        let groups = merge_small(groups(scope, dimension), policy.smallest_group as usize);
        // One nameless group would only repeat the total.
        let Some(category) = Category::of(dimension).filter(|_| groups.iter().any(|group| !group.name.is_empty()))
        else {
            continue;
        };
        for Group { name, sums, .. } in groups {
            let name = if name.is_empty() { OTHER.to_owned() } else { aliases.text(category, &name) };
            write_row(dimension.key(), &name, sums)?;
        }
    }
    Ok(())
}
