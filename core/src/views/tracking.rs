//! CPU-hours and GPU-hours over time, against a budget.

use super::Builder;
use super::{charts, dimensions, or_unnamed};
use crate::chart::{Chart, Ink, Mark, Series};
use crate::contract::{Cell, Purpose, Table, Unit};
use crate::format::amount;
use crate::query::Need;
use crate::query::rank_by;
use crate::query::tally::{Grouping, Groups, key_text};
use crate::time::{Buckets, Grain, LAST_INSTANT, Period};
use crate::{Dimension, Scope};

const MOST_LINES: usize = 8;

/// For each group, its [GPU-hours, CPU-hours] in each bucket. A job is spread over its run.
fn spread(scope: &Scope, period: Period, buckets: &Buckets, grouping: Grouping) -> Vec<(u64, Vec<[f64; 2]>)> {
    let mut groups = Groups::<u64, Vec<[f64; 2]>>::default();
    scope.each_job(|place, job, share| {
        let Some(run) = job.place_in_time().map(|run| run.intersect(period)) else { return };
        let (sums, hours) = (
            groups.entry(grouping.key(scope, place)),
            [job.gpu_hours(), job.cpu_hours()].map(|hours| hours.unwrap_or(0.0) * share),
        );
        sums.resize(buckets.count(), [0.0; 2]);
        buckets.spread(run.from as f64, run.to as f64, |bucket, part| {
            sums[bucket] = [0, 1].map(|kind| sums[bucket][kind] + hours[kind] * part)
        });
    });
    groups.list
}

fn running_total(sums: &[[f64; 2]], kind: usize) -> Vec<f64> {
    let totals = sums.iter().scan(0.0, |total, hours| {
        *total += hours[kind];
        Some(*total)
    });
    totals.collect()
}

pub fn part(page: &mut Builder) {
    let scope = page.scope;
    page.section("tracking", "Over time");
    let Some(period) = scope.covered().filter(|_| Need::Times.is_met(scope)) else {
        page.lacks(Need::Times);
        return;
    };
    if !scope.facets().has_gpu_jobs && page.lacks(Need::CpuHours) {
        return;
    }
    let mut grains = [(Grain::Day, "day", "Day"), (Grain::Week, "week", "Week"), (Grain::Month, "month", "Month")];
    grains.rotate_left((Grain::fitting(period) as usize).saturating_sub(Grain::Day as usize));
    let grains = page.groupings("tracking.grain", "Per", &grains);
    let splits = dimensions(scope, &[Dimension::User, Dimension::Account]).into_iter().map(|(dimension, key, _)| {
        (Some(dimension), key, if dimension == Dimension::User { "Top 8 users" } else { "Accounts" })
    });
    let splits: Vec<_> = [(None, "total", "Total")].into_iter().chain(splits).collect();
    let splits = if page.purpose == Purpose::Report {
        splits.iter().map(|split| split.0).collect()
    } else {
        page.choose("tracking.split", "Show", &splits).into_iter().collect::<Vec<_>>()
    };
    let is_cumulative = page.switch("tracking.cumulative", "Cumulative", false);
    page.setting("budget.gpu_hours");
    page.setting("budget.cpu_hours");
    let total = scope.total();
    let kinds = [
        ("GPU-hours", total.gpu_hours(), scope.settings().gpu_hour_budget),
        ("CPU-hours", total.cpu_hours(), scope.settings().cpu_hour_budget),
    ];
    let kinds: Vec<_> = kinds
        .into_iter()
        .enumerate()
        .filter_map(|(kind, (noun, used, budget))| Some((kind, noun, used.filter(|&used| used > 0.0)?, budget)))
        .collect();
    let pace = |used: f64, budget: f64| {
        (period.from as f64 + period.seconds() as f64 * budget / used).min(LAST_INSTANT as f64) as i64
    };
    let days = Buckets::calendar(period, Grain::Day, scope.zone());
    let budgets = kinds.iter().filter_map(|&(kind, noun, used, budget)| {
        let budget = budget?;
        let daily = (used >= budget).then(|| spread(scope, period, &days, Grouping::All).pop()).flatten();
        let day = daily.and_then(|daily| running_total(&daily.1, kind).iter().position(|&reached| reached >= budget));
        Some((noun, used, budget, day.map_or_else(|| pace(used, budget), |day| days.period(day).from)))
    });
    let budgets: Vec<_> = budgets.collect();
    let used: Vec<_> = kinds.iter().map(|kind| format!("{} {}", amount(kind.2), kind.1)).collect();
    let ends = budgets.iter().map(|&(noun, used, budget, end)| {
        format!(
            " The budget of {} {noun} {} on {}.",
            amount(budget),
            if used >= budget { "ran out" } else { "runs out at this pace" },
            scope.zone().format(end, "%-d %b %Y")
        )
    });
    page.answer(format!(
        "{} in {}.{}",
        if used.is_empty() { "No hours".to_owned() } else { used.join(" and ") },
        period.label(scope.zone()),
        ends.collect::<String>()
    ));

    let buckets = Buckets::calendar(period, grains[0], scope.zone());
    for split in splits.into_iter().filter(|_| page.purpose != Purpose::Data).collect::<Vec<_>>() {
        let mut groups = spread(scope, period, &buckets, split.map_or(Grouping::All, Grouping::By));
        for &(kind, noun, _, budget) in &kinds {
            rank_by(&mut groups, |group| group.1.iter().map(|hours| hours[kind]).sum());
            let line = |(index, group): (usize, &(u64, Vec<[f64; 2]>))| {
                let values = if is_cumulative {
                    running_total(&group.1, kind)
                } else {
                    group.1.iter().map(|hours| hours[kind]).collect()
                };
                let mark = if split.is_none() && !is_cumulative { Mark::Bar } else { Mark::Line };
                Series::new(
                    split.map_or("Total", |dimension| or_unnamed(key_text(scope, dimension, group.0))),
                    Ink::Nth(index as u8),
                    mark,
                    values,
                )
            };
            let mut series: Vec<_> = groups.iter().take(MOST_LINES).enumerate().map(line).collect();
            if let Some(budget) = budget.filter(|_| split.is_none()) {
                let even = buckets.periods().map(|bucket| {
                    if is_cumulative {
                        budget
                    } else {
                        budget * bucket.intersect(period).seconds() as f64 / period.seconds() as f64
                    }
                });
                series.push(Series::new(
                    if is_cumulative { "Budget" } else { "Budget, spread over this period" },
                    Ink::Text,
                    Mark::Dashed,
                    even,
                ));
            }
            let title = format!(
                "{noun} per {}{}{}",
                grains[0].noun(),
                if is_cumulative { ", cumulative" } else { "" },
                split.map(|dimension| format!(", largest {}s", dimension.key())).unwrap_or_default()
            );
            let name = format!("{}_{}", noun.to_lowercase(), split.map_or("total", Dimension::key));
            page.half_section(&name, "");
            page.chart(|| {
                Chart { series, ..charts::calendar(scope, &name, &title, noun, &buckets, grains[0]) }.unless_blank()
            });
        }
    }
    page.section("tracking_table", "");
    for grain in grains {
        let buckets = Buckets::calendar(period, grain, scope.zone());
        let sums = spread(scope, period, &buckets, Grouping::All).pop().map(|all| all.1).unwrap_or_default();
        let rows: Vec<_> = buckets.periods().zip(sums).collect();
        let table = Table::of(&format!("usage_by_{}", grain.noun()), &format!("Hours per {}", grain.noun()), &rows)
            .column("start", "From", Unit::Text, |row| scope.zone().format(row.0.from, "%F"))
            .column("gpu_hours", "GPU-hours", Unit::Amount, |row| total.gpu_hours().map(|_| row.1[0]))
            .column("cpu_hours", "CPU-hours", Unit::Amount, |row| total.cpu_hours().map(|_| row.1[1]))
            .note("A job is spread over the time it ran, not booked to the day it ended.")
            .first_rows(7)
            .done();
        page.table(table);
    }
    let table = Table::of("budgets", "Budgets, counted from the start of the period", &budgets)
        .column("resource", "Resource", Unit::Text, |budget| budget.0)
        .column("used", "Used", Unit::Amount, |budget| budget.1)
        .column("budget", "Budget", Unit::Amount, |budget| budget.2)
        .column("runs_out", "Runs out", Unit::Time, |budget| Cell::time(budget.3, scope.zone()))
        .done();
    page.table(table);
}
