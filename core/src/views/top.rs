//! The largest users, accounts, jobs, namespaces, pods or nodes, by use or by waste.

use super::charts::{self, Shade, share};
use super::{Builder, Choice, has_values, row_name};
use crate::contract::{Dimension, Ink, Input, Purpose, Table, TableBuilder, Unit, ViewOption};
use crate::format::{amount, capitalize};
use crate::model::JobRef;
use crate::query::Measure::{self, *};
use crate::query::{By, JobColumn, Need, Row, Split, Value, inventory, job_table, sum};

const MOST_BARS: usize = 40;
/// Room for the rows that stand for no one holder, and are left out of the ranking.
const ASIDES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Aim {
    Use,
    Waste,
}

/// What is ranked by: the best measure of use or of waste that the selection has.
#[derive(Clone, Copy)]
struct Rank {
    measure: Measure,
    noun: &'static str,
    /// Of what it measures.
    cost: Option<Measure>,
}

const WASTE: Rank = Rank { measure: WasteGpuHours, noun: "wasted GPU-hours", cost: Some(WasteCost) };

impl Rank {
    fn of(page: &Builder, aim: Aim, by: By) -> Option<Rank> {
        let scope = page.scope;
        let rank = |measure, noun, cost| Rank { measure, noun, cost };
        let is_of_samples = by == By::Node || by.is_of_pods();
        let candidates = match aim {
            Aim::Use if is_of_samples && !scope.fleet().has_allocation => vec![rank(SampledHours, "GPU-hours", None)],
            Aim::Use if is_of_samples => vec![rank(AllocatedGpuHours, "GPU-hours", None)],
            Aim::Use => vec![
                rank(AllocatedGpuHours, "GPU-hours", None),
                rank(CpuHours, "CPU-hours", None),
                rank(Jobs, "jobs", None),
            ],
            Aim::Waste if scope.figure(WasteGpuHours).is_some() => return Some(WASTE),
            Aim::Waste if is_of_samples => return None,
            Aim::Waste if scope.figure(CpuHoursMeasured) > Some(0.0) => {
                return Some(rank(UnusedCpuHours, "unused core-hours", Some(UnusedCpuCost)));
            }
            Aim::Waste => vec![rank(EndedBadlyHours, "GPU-hours in failed and timed-out jobs", Some(EndedBadlyCost))],
        };
        let first = candidates.first().copied().filter(|_| aim == Aim::Use);
        candidates.into_iter().find(|rank| scope.figure(rank.measure) > Some(0.0)).or(first)
    }
}

pub fn view(page: &mut Builder) {
    let scope = page.scope;
    let has_pods = scope.has_samples() && inventory::has_pods(scope);
    let subjects = [
        (has_values(scope, Dimension::User), Choice::new(By::User, "users", "Users")),
        (has_values(scope, Dimension::Account), Choice::new(By::Account, "accounts", "Accounts")),
        (scope.has_jobs(), Choice::new(By::Job, "jobs", "Jobs")),
        (has_pods, Choice::new(By::Namespace, "namespaces", "Namespaces")),
        (has_pods, Choice::new(By::Pod, "pods", "Pods")),
        (scope.has_samples(), Choice::new(By::Node, "nodes", "Nodes")),
    ];
    let mut subjects: Vec<Choice<By>> =
        subjects.into_iter().filter_map(|(is_offered, own)| is_offered.then_some(own)).collect();
    let groups = super::organization::plurals(scope, &subjects);
    subjects.extend(groups.iter().map(|(by, key, label)| Choice::new(*by, key, label)));
    if page.purpose == Purpose::Screen {
        let chosen = page.choose(ViewOption::TopSubject, "Top", &subjects);
        subjects.retain(|subject| Some(subject.value) == chosen);
    }
    let aims = [Choice::new(Aim::Use, "use", "Use"), Choice::new(Aim::Waste, "waste", "Waste")];
    let chosen = page.groupings(ViewOption::TopBy, "By", &aims);
    let count = how_many(page);
    for subject in subjects {
        for aim in aims.iter().filter(|aim| chosen.contains(&aim.value)) {
            let name = format!("top_{}_by_{}", subject.key, aim.key);
            page.section(&name, &format!("Top {} by {}", subject.label.to_lowercase(), aim.key));
            match Rank::of(page, aim.value, subject.value) {
                Some(Rank { measure: Jobs, .. }) if subject.value == By::Job && page.lacks(Need::CpuHours) => {}
                Some(rank) => ranking(page, &name, subject.value, aim.value, rank, count),
                None if scope.has_samples() && !scope.fleet().has_allocation && !scope.has_jobs() => {
                    page.answer("There is no waste to rank without allocation evidence.")
                }
                None if page.lacks(Need::GpuUse) => {}
                None => page.answer("There is no waste to rank: GPU activity is unmeasured in this selection."),
            }
        }
    }
}

fn how_many(page: &mut Builder) -> usize {
    let typed = page.input(ViewOption::TopCount, "How many", "10", Input::Number);
    typed.trim().parse().ok().filter(|count| (1..=100_000).contains(count)).unwrap_or_else(|| {
        let message = format!("How many: \"{typed}\" is not a whole number from 1 to 100,000. The first 10 are shown.");
        page.refuse(ViewOption::TopCount, message);
        10
    })
}

fn ranking(page: &mut Builder, name: &str, by: By, aim: Aim, rank: Rank, count: usize) {
    let scope = page.scope;
    let details: &[Measure] = match by {
        By::Job => &[],
        By::User | By::Account | By::Org(_) => {
            &[AllocatedGpuHours, GpuUtilization, GpuCost, CpuHours, UnusedCpuHours, Submitted, Run]
        }
        _ => &[AllocatedGpuHours, GpuUtilization, WasteGpuHours, WasteCost],
    };
    let is_exported = page.purpose == Purpose::Data && matches!(by, By::User | By::Account | By::Org(_));
    let exported = [RecordedGpuHours, ZeroGpuHours].into_iter().filter(|_| is_exported);
    let measures: Vec<Measure> = details.iter().copied().chain(exported).chain(rank.cost).collect();
    // People without GPU jobs follow those with, by what else they used.
    let ranks = match (aim, by) {
        (Aim::Use, By::User | By::Account | By::Org(_)) => vec![rank.measure, CpuHours, Jobs],
        _ => vec![rank.measure],
    };
    let mut rows = scope.by(Split::Explained(by)).ranked(&ranks).top(count + ASIDES).rows(&measures);
    rows.retain(|row| row.has(rank.measure) || ranks.len() > 1 && !row.value().is_aside());
    let (others, mut rows): (Vec<Row>, Vec<Row>) =
        rows.into_iter().partition(|row| row.value().is_aside() && !row.value().is_ambiguous());
    rows.truncate(count);
    let others: Vec<String> =
        others.iter().map(|row| format!("{} {}", amount(row.or_zero(rank.measure)), row.value().name(scope))).collect();
    let others = (!others.is_empty())
        .then(|| format!("{} without a {}: {}.", capitalize(rank.noun), by.key(), others.join(", ")));
    let (total, noun) = (scope.figure(rank.measure).unwrap_or(0.0), rank.noun);
    match rows.first().filter(|first| first.has(rank.measure)) {
        None if total > 0.0 => page.answer(format!(
            "No {} has any of the {} {noun} here. {}",
            by.key(),
            amount(total),
            others.as_deref().unwrap_or_default()
        )),
        None => page.answer(format!("There are no {noun} in this selection.")),
        Some(first) => {
            page.mention(&first.value().name(scope), first.link());
            let all = sum(&rows, rank.measure).filter(|_| rows.len() > 1);
            let all = all.map(|all| format!("; these {} have {}", rows.len(), share(all, total))).unwrap_or_default();
            let first = format!("{} has {}", row_name(scope, first), share(first.or_zero(rank.measure), total));
            page.answer(format!("{first} of the {} {noun}{all}.", amount(total)));
            let (bars, label) = (&rows[..rows.len().min(MOST_BARS)], capitalize(noun));
            let shade = Shade { label: noun, ink: if aim == Aim::Waste { Ink::Idle } else { Ink::Unknown } };
            page.chart(|| {
                charts::ranking(scope, name, "Name", &label, bars, vec![charts::bars(shade, bars, rank.measure)])
            });
        }
    }
    let table = match by {
        By::Job => jobs_table(page, name, &rows, rank),
        By::User | By::Account | By::Org(_) => groups_table(page, Table::of(name, "", &rows), by, rank),
        _ => holders_table(page, Table::of(name, "", &rows), by, rank),
    };
    page.table(Table { first_rows: count, notes: others.into_iter().chain(table.notes).collect(), ..table });
    if page.purpose == Purpose::Screen && matches!(by, By::Org(_)) {
        super::organization::below_ranking(page, by);
    }
}

fn cost_title(page: &Builder, rank: Rank) -> String {
    page.scope.settings().pricing.title(match rank.measure {
        WasteGpuHours => "Cost of waste",
        UnusedCpuHours => "Cost of unused cores",
        _ => "Cost of failed and timed-out jobs",
    })
}

fn groups_table(page: &Builder, mut table: TableBuilder<Row>, by: By, rank: Rank) -> Table {
    let scope = page.scope;
    table.named(scope, by.key(), by.title());
    if rank.measure == WasteGpuHours {
        table.measure(scope, WasteGpuHours);
    }
    if let Some(cost) = rank.cost {
        table.figure("waste_cost", &cost_title(page, rank), Unit::Money, cost);
    }
    table.figure("gpu_hours", "GPU-hours", Unit::Amount, AllocatedGpuHours).measure(scope, GpuUtilization);
    if page.purpose == Purpose::Data {
        table.measure(scope, RecordedGpuHours).figure("zero_gpu_hours", "GPU-hours at 0%", Unit::Amount, ZeroGpuHours);
    }
    table
        .figure("gpu_cost", &scope.settings().pricing.title("Cost of all GPU-hours"), Unit::Money, GpuCost)
        .measure(scope, CpuHours)
        .measure(scope, UnusedCpuHours)
        .column("jobs_submitted", "Jobs submitted", Unit::Count, |row| {
            row.get(Submitted).or(row.get(Run).and(Some(0.0)))
        })
        .summing(Submitted)
        .figure("jobs_run", "Jobs run", Unit::Count, Run)
        .done()
}

fn holders_table(page: &Builder, mut table: TableBuilder<Row>, by: By, rank: Rank) -> Table {
    let scope = page.scope;
    table
        .named(scope, by.key(), by.title())
        .figure(
            "gpu_hours",
            "GPU-hours",
            Unit::Amount,
            if rank.measure == SampledHours { SampledHours } else { AllocatedGpuHours },
        )
        .measure(scope, GpuUtilization)
        .measure(scope, WasteGpuHours)
        .measure(scope, WasteCost)
        .done()
}

fn jobs_table(page: &Builder, name: &str, rows: &[Row], rank: Rank) -> Table {
    use JobColumn as Column;
    let scope = page.scope;
    let place = |row: &Row| if let Value::Job(place) = row.value() { Some(*place) } else { None };
    let (of_jobs, others): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(|row| place(row).is_some());
    let places: Vec<JobRef> = of_jobs.iter().filter_map(|row| place(row)).collect();
    let mut columns = vec![Column::Id, Column::Name, Column::User];
    columns.extend([Column::WasteGpuHours, Column::WasteCost].into_iter().filter(|_| rank.measure == WasteGpuHours));
    columns.push(Column::AllocatedGpuHours);
    columns.extend([Column::GpuHours, Column::ZeroGpuHours].into_iter().filter(|_| page.purpose == Purpose::Data));
    columns.extend([Column::Gpus, Column::CpuHours, Column::Partition, Column::Elapsed, Column::Start, Column::State]);
    let mut table = job_table(scope, name, "", &places, &columns);
    if let Some(cost) = rank.cost.filter(|_| rank.measure != WasteGpuHours) {
        let costs: crate::model::Map<_, _> = places.iter().zip(&of_jobs).collect();
        table.column("waste_cost", &cost_title(page, rank), Unit::Money, |place| costs[place].get(cost)).at(3);
    }
    for row in others {
        table.note(format!(
            "{} {} are not those of a job record: {}.",
            amount(row.or_zero(rank.measure)),
            rank.noun,
            row.value().name(scope)
        ));
    }
    let is_cut = scope.divides_jobs();
    table.note(if is_cut { "The rank, the GPU-hours and the waste are of the selected part of each job. The other columns show whole jobs." } else { "" }).done()
}
