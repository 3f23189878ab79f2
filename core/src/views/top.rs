//! The largest users, accounts, jobs, namespaces or pods, by use or by waste.

use std::cell::LazyCell;

use super::Builder;
use super::{charts, dimensions, filter_by, or_unnamed};
use crate::chart::{Ink, Mark, Series};
use crate::contract::{Action, Input, Page, Table, Unit};
use crate::format::{amount, percent};
use crate::model::{JobRef, Map};
use crate::query::Need;
use crate::query::holdings::{Rollup, holdings};
use crate::query::job_table;
use crate::query::outcomes::Outcomes;
use crate::query::tally::{Grouping, Groups, Sum, Tally, key_text};
use crate::query::{rank_by, waste};
use crate::{Dimension, Scope};

const MOST_BARS: usize = 40;

#[derive(Clone, Copy)]
enum Subject {
    Group(Dimension),
    Jobs,
    Holders(Rollup),
}

/// The best measure of use or of waste that the data has.
#[derive(Clone, Copy, PartialEq)]
enum Measure {
    GpuHours,
    CpuHours,
    Jobs,
    ZeroGpuHours,
    UnusedCores,
    EndedBadly,
}

/// Each job's wasted hours and their cost, as the Overview counts them.
type Wasted = [(JobRef, (f64, f64))];

#[derive(Clone, Copy)]
enum Rank<'a> {
    By(Measure),
    Waste(&'a Wasted),
}

const WASTED_NOTE: &str = "Waste is telemetry's runs of ghost, parked and idle time. For a job that is judged by its own record, it is the GPUs at 0%.";

pub fn view(page: &mut Builder) {
    let scope = page.scope;
    let mut subjects = Vec::new();
    if scope.has_jobs() {
        let groups = dimensions(scope, &[Dimension::User, Dimension::Account]).into_iter();
        subjects.extend(groups.map(|(dimension, ..)| {
            if dimension == Dimension::User {
                (Subject::Group(dimension), "users", "Users")
            } else {
                (Subject::Group(dimension), "accounts", "Accounts")
            }
        }));
        subjects.push((Subject::Jobs, "jobs", "Jobs"));
    }
    let holders = [
        (Rollup::Namespace, "namespaces", "Namespaces"),
        (Rollup::Pod, "pods", "Pods"),
        (Rollup::Node, "nodes", "Nodes"),
    ];
    subjects.extend(
        holders
            .into_iter()
            .filter(|holder| scope.has_samples() && Rollup::available(scope).contains(&holder.0))
            .map(|(rollup, key, label)| (Subject::Holders(rollup), key, label)),
    );
    let named: Vec<_> = subjects.iter().map(|&(subject, key, label)| ((subject, key), key, label)).collect();
    let subjects = if page.purpose == super::Purpose::Screen {
        page.groupings("top.subject", "Top", &named)
    } else {
        named.iter().map(|named| named.0).collect()
    };
    let ranks = page.groupings("top.by", "By", &[(false, "use", "Use"), (true, "waste", "Waste")]);
    let count = page.input("top.count", "How many", "10", Input::Number).parse().unwrap_or(10).clamp(1, 100_000);
    // Telemetry shows waste that a job's mean hides. Without it, the tallies hold all there is.
    let wasted = LazyCell::new(|| {
        if scope.has_samples() && scope.fleet().has_allocation { waste::by_job(scope) } else { Vec::new() }
    });
    for (subject, plural) in subjects {
        for &by_waste in &ranks {
            let by = if by_waste { "waste" } else { "use" };
            let name = format!("top_{plural}_by_{by}");
            page.section(&name, &format!("Top {plural} by {by}"));
            match subject {
                Subject::Holders(rollup) => holders_top(page, &name, rollup, by_waste, count),
                Subject::Group(dimension) if by_waste && !wasted.is_empty() => {
                    groups_top(page, &name, dimension, Rank::Waste(&wasted), count)
                }
                Subject::Jobs if by_waste && !wasted.is_empty() => jobs_top(page, &name, Rank::Waste(&wasted), count),
                _ => match (measure(page, by_waste), subject) {
                    (Some(measure), Subject::Group(dimension)) => {
                        groups_top(page, &name, dimension, Rank::By(measure), count)
                    }
                    (Some(measure), _) => jobs_top(page, &name, Rank::By(measure), count),
                    (None, _) => _ = page.lacks(Need::GpuUse),
                },
            }
        }
    }
}

fn measure(page: &Builder, by_waste: bool) -> Option<Measure> {
    let total = page.scope.total();
    let candidates = match by_waste {
        false => {
            [(Measure::GpuHours, total[Sum::GpuHours]), (Measure::CpuHours, total[Sum::CpuHours]), (Measure::Jobs, 1.0)]
        }
        true => [
            (Measure::ZeroGpuHours, total.measured_gpu_hours()),
            (Measure::UnusedCores, total[Sum::CpuHoursMeasured]),
            (Measure::EndedBadly, total[Sum::FailedGpuHours] + total[Sum::TimeoutGpuHours]),
        ],
    };
    candidates.into_iter().find(|candidate| candidate.1 > 0.0).map(|candidate| candidate.0)
}

impl Measure {
    fn noun(self) -> &'static str {
        [
            "GPU-hours",
            "CPU-hours",
            "jobs",
            "GPU-hours at 0%",
            "unused core-hours",
            "GPU-hours in failed and timed-out jobs",
        ][self as usize]
    }

    fn of(self, tally: &Tally) -> f64 {
        match self {
            Measure::GpuHours => tally[Sum::GpuHours],
            Measure::CpuHours => tally[Sum::CpuHours],
            Measure::Jobs => tally[Sum::Records],
            Measure::ZeroGpuHours => tally[Sum::ZeroGpuHours],
            Measure::UnusedCores => tally.unused_cpu_hours().unwrap_or(0.0),
            Measure::EndedBadly => tally[Sum::FailedGpuHours] + tally[Sum::TimeoutGpuHours],
        }
    }

    /// Of the waste that it measures, where the tally can price that.
    fn cost(self, scope: &Scope, tally: &Tally) -> Option<f64> {
        match self {
            Measure::ZeroGpuHours => tally.zero_gpu_cost(scope),
            Measure::UnusedCores => Some(tally.unused_cpu_hours()? * scope.settings().pricing.cpu_hour?),
            _ => None,
        }
    }

    fn is_waste(self) -> bool {
        self as u8 > Measure::Jobs as u8
    }
}

impl Rank<'_> {
    fn lead(self, page: &mut Builder, name: &str, bars: Vec<(String, Option<Action>, f64)>) {
        match self {
            Rank::By(measure) => {
                lead(page, name, measure.noun(), measure.is_waste(), measure.of(&page.scope.total()), bars)
            }
            Rank::Waste(jobs) => {
                lead(page, name, "GPU-hours that jobs wasted", true, jobs.iter().map(|job| job.1.0).sum(), bars)
            }
        }
    }

    fn is_waste(self) -> bool {
        !matches!(self, Rank::By(measure) if !measure.is_waste())
    }
}

fn lead(
    page: &mut Builder,
    name: &str,
    noun: &str,
    is_waste: bool,
    total: f64,
    bars: Vec<(String, Option<Action>, f64)>,
) {
    let Some(first) = bars.first().filter(|first| first.2 > 0.0) else {
        return page.answer(format!("There are no {noun} in this selection."));
    };
    let all = if bars.len() > 1 {
        format!("; these {} have {}", bars.len(), percent(bars.iter().map(|bar| bar.2).sum::<f64>() / total))
    } else {
        String::new()
    };
    page.answer(format!("{} has {} of the {} {noun}{all}.", first.0, percent(first.2 / total), amount(total)));
    let bars = &bars[..bars.len().min(MOST_BARS)];
    let noun = crate::format::capitalize(noun);
    let series =
        Series::new(&noun, if is_waste { Ink::Idle } else { Ink::Unknown }, Mark::Bar, bars.iter().map(|bar| bar.2));
    page.chart(|| {
        charts::ranking(
            name,
            "Name",
            &noun,
            bars.iter().map(|bar| (bar.0.clone(), bar.1.clone())).collect(),
            vec![series],
        )
    });
}

fn groups_top(page: &mut Builder, name: &str, dimension: Dimension, rank: Rank, count: usize) {
    let scope = page.scope;
    let mut groups = if dimension == Dimension::User {
        scope.by_user().to_vec()
    } else {
        Tally::grouped(scope, Grouping::By(dimension))
    };
    let mut wasted = Groups::<u64, (f64, f64)>::default();
    if let Rank::Waste(jobs) = rank {
        for &(place, (hours, cost)) in jobs {
            let sum = wasted.entry(Grouping::By(dimension).key(scope, place));
            *sum = (sum.0 + hours, sum.1 + cost);
        }
    }
    let wasted: Map<u64, (f64, f64)> = wasted.list.into_iter().collect();
    let value = |group: &(u64, Tally)| match rank {
        Rank::By(measure) => measure.of(&group.1),
        Rank::Waste(_) => wasted.get(&group.0).map_or(0.0, |sum| sum.0),
    };
    groups.retain(|group| !rank.is_waste() || value(group) > 0.0);
    rank_by(&mut groups, value);
    groups.truncate(count);
    let text = |key: u64| key_text(scope, dimension, key);
    let bars = groups
        .iter()
        .map(|group| (or_unnamed(text(group.0)).to_owned(), filter_by(dimension, text(group.0)), value(group)))
        .collect();
    rank.lead(page, name, bars);
    let counts: Map<u64, (f64, f64)> =
        Outcomes::counts(scope, dimension, groups.iter().map(|group| group.0)).into_iter().collect();
    let cost_title = scope.settings().pricing.title("Cost of waste");
    let mut table = Table::of(name, "", &groups);
    table.column(dimension.key(), dimension.label(), Unit::Text, |group| or_unnamed(text(group.0)));
    match rank {
        Rank::Waste(_) => table
            .column("waste_gpu_hours", "Wasted GPU-hours", Unit::Amount, value)
            .column("waste_cost", &cost_title, Unit::Money, |group| scope.if_priced(wasted[&group.0].1))
            .note(WASTED_NOTE),
        Rank::By(measure) if measure.is_waste() => {
            table.column("waste_cost", &cost_title, Unit::Money, |group| measure.cost(scope, &group.1))
        }
        Rank::By(_) => &mut table,
    };
    let table = table
        .column("gpu_hours", "GPU-hours", Unit::Amount, |group| group.1.gpu_hours())
        .column("gpu_utilization", "GPU use", Unit::Ratio, |group| group.1.gpu_utilization())
        .column("zero_gpu_hours", "GPU-hours at 0%", Unit::Amount, |group| group.1.zero_gpu_hours())
        .column("gpu_cost", &scope.settings().pricing.title("Cost of all GPU-hours"), Unit::Money, |group| {
            group.1.gpu_cost(scope)
        })
        .column("cpu_hours", "CPU-hours", Unit::Amount, |group| group.1.cpu_hours())
        .column("unused_cpu_hours", "Unused core-hours", Unit::Amount, |group| group.1.unused_cpu_hours())
        .column("jobs_submitted", "Jobs submitted", Unit::Count, |group| counts.get(&group.0).map(|counts| counts.0))
        .column("jobs_run", "Jobs run", Unit::Count, |group| counts.get(&group.0).map(|counts| counts.1))
        .link(|group| filter_by(dimension, text(group.0)))
        .first_rows(count)
        .done();
    page.table(table);
}

/// The largest jobs among a few others, in no order.
fn candidates(scope: &Scope, measure: Measure, count: usize) -> Vec<(f64, JobRef)> {
    let (mut best, mut floor): (Vec<(f64, JobRef)>, f64) = (Vec::new(), 0.0);
    scope.each_job(|place, job, share| {
        let whole = match measure {
            Measure::GpuHours => job.gpu_hours(),
            Measure::CpuHours | Measure::Jobs => job.cpu_hours(),
            Measure::ZeroGpuHours => job.zero_gpu_hours(),
            Measure::UnusedCores => job.cpu_hours().zip(job.cpu_efficiency()).map(|(hours, used)| hours * (1.0 - used)),
            Measure::EndedBadly => {
                job.gpu_hours().filter(|_| job.state.is_failure() || job.state == crate::model::State::Timeout)
            }
        };
        best.extend(whole.map(|whole| (whole * share, place)).filter(|entry| entry.0 > floor));
        if best.len() > 2 * count + 100 {
            rank_by(&mut best, |entry| entry.0);
            best.truncate(count);
            floor = best[count - 1].0;
        }
    });
    best
}

fn jobs_top(page: &mut Builder, name: &str, rank: Rank, count: usize) {
    let scope = page.scope;
    let mut best = match rank {
        Rank::By(Measure::Jobs) if page.lacks(Need::CpuHours) => return,
        Rank::By(measure) => candidates(scope, measure, count),
        Rank::Waste(jobs) => jobs.iter().map(|job| (job.1.0, job.0)).collect(),
    };
    rank_by(&mut best, |entry| entry.0);
    best.truncate(count);
    let label = |place: JobRef| {
        Some(scope.jobs().get(place))
            .map(|job| format!("{} {}", job.id().text(scope.names()), scope.text(job.name)))
            .unwrap_or_default()
    };
    let bars = best
        .iter()
        .map(|&(value, place)| (label(place).trim().to_owned(), Some(Action::Open(Page::Job(place))), value))
        .collect();
    rank.lead(page, name, bars);
    let places: Vec<JobRef> = best.iter().map(|entry| entry.1).collect();
    let columns = [
        "job_id",
        "name",
        "user",
        "gpu_hours",
        "zero_gpu_hours",
        "gpus",
        "cpu_hours",
        "partition",
        "elapsed_seconds",
        "start",
        "state",
    ];
    let note = match scope.filter.period {
        Some(_) if rank.is_waste() => {
            "The rank, the waste and its cost are of the period; the other columns show whole jobs."
        }
        Some(_) => "Ranked by the part within the period; the table shows whole jobs.",
        None => "",
    };
    let cost_title = scope.settings().pricing.title("Cost of waste");
    let mut table = job_table(scope, name, "", &places, &columns);
    match rank {
        Rank::Waste(jobs) => {
            let wasted: Map<JobRef, (f64, f64)> = jobs.iter().copied().collect();
            table.column("waste_gpu_hours", "Wasted GPU-hours", Unit::Amount, |place| wasted[place].0).at(3);
            table.column("waste_cost", &cost_title, Unit::Money, |place| scope.if_priced(wasted[place].1)).at(4);
            table.note(WASTED_NOTE);
        }
        Rank::By(measure) if measure.is_waste() => {
            let cost = |&place: &JobRef| measure.cost(scope, &Tally::of(scope, &[place]));
            table.column("waste_cost", &cost_title, Unit::Money, cost).at(3);
        }
        Rank::By(_) => {}
    }
    page.table(table.first_rows(count).note(note).done());
}

fn holders_top(page: &mut Builder, name: &str, rollup: Rollup, by_waste: bool, count: usize) {
    let scope = page.scope;
    let is_allocated = scope.fleet().has_allocation;
    if by_waste && !is_allocated {
        return page.answer("There is no waste to rank without allocation evidence.");
    }
    if by_waste && scope.usage().known_waste_hours().is_none() {
        return page.answer("There is no waste to rank: GPU activity is unmeasured.");
    }
    let value = |usage: &crate::query::usage::Usage| {
        if by_waste {
            usage.waste_hours()
        } else if is_allocated {
            usage.held_hours
        } else {
            usage.total_hours()
        }
    };
    let mut rows = holdings(scope, rollup);
    rows.retain(|row| value(&row.1.usage) > 0.0 && !row.0.starts_with('('));
    rank_by(&mut rows, |row| value(&row.1.usage));
    let total = rows.iter().map(|row| value(&row.1.usage)).sum();
    rows.truncate(count);
    let link = |name: &str| {
        filter_by(
            rollup.dimension().unwrap_or(Dimension::Namespace),
            name.split('/').next().filter(|_| rollup == Rollup::Pod).unwrap_or(name),
        )
    };
    let bars = rows.iter().map(|row| (or_unnamed(&row.0).to_owned(), link(&row.0), value(&row.1.usage))).collect();
    lead(page, name, if by_waste { "wasted GPU-hours" } else { "GPU-hours" }, by_waste, total, bars);
    let table = Table::of(name, "", &rows)
        .column(rollup.key(), rollup.label(), Unit::Text, |row| or_unnamed(&row.0))
        .column("gpu_hours", "GPU-hours", Unit::Amount, |row| {
            if is_allocated { row.1.usage.held_hours } else { row.1.usage.total_hours() }
        })
        .column("gpu_utilization", "GPU use", Unit::Ratio, |row| row.1.usage.utilization())
        .column("waste_gpu_hours", "Wasted GPU-hours", Unit::Amount, |row| {
            scope.if_allocated(row.1.usage.known_waste_hours())
        })
        .column("waste_cost", &scope.settings().pricing.title("Waste"), Unit::Money, |row| {
            scope.if_priced(row.1.usage.known_waste_cost())
        })
        .link(|row| link(&row.0))
        .first_rows(count)
        .done();
    page.table(table);
}
