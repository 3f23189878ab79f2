//! Waste set against the demand of the same moment.

use super::{Builder, Choice, charts, dimensions};
use crate::Scope;
use crate::contract::{Chart, Column, Dimension, Ink, Mark, Purpose, Series, Table, Unit, ViewOption};
use crate::format::{amount, duration, money, percent, plural};
use crate::query::Measure::*;
use crate::query::capacity::{self, Capacity};
use crate::query::demand::{self, COVERED_PERCENTS, Pool, Reclaim, is_of_some_holders};
use crate::query::{By, Key, Need, Quantity, Value};
use crate::time::Buckets;

const CHARTS_IN_A_REPORT: usize = 4;

/// A pool with what there was of it.
struct Verdict<'a> {
    name: String,
    pool: &'a Pool,
    capacity: Option<Capacity>,
}

pub fn part(page: &mut Builder) {
    let scope = page.scope;
    page.section("reclaim", "Waste against demand");
    if page.lacks(Need::GpuHours) || page.lacks(Need::Times) || scope.has_jobs() && page.lacks(Need::Waits) {
        return;
    }
    let mut choices = dimensions(scope, &[Dimension::Partition, Dimension::GpuModel]);
    if !scope.has_jobs() || choices.is_empty() {
        choices = vec![Dimension::Partition.into()];
    }
    for dimension in page.groupings(ViewOption::ReclaimBy, "Per", &choices) {
        let pools = demand::pools(scope, dimension);
        if pools.is_empty() {
            return page.answer("No GPU was used or waited for in this selection.");
        }
        page.setting("reclaim.percent");
        page.setting("reclaim.gpu_year_price");
        let verdict = |pool| Verdict {
            pool,
            name: Pool::name(pool, scope),
            capacity: capacity::of_pool(scope, dimension, pool.totals.value()),
        };
        let verdicts: Vec<Verdict> = pools.iter().map(verdict).collect();
        page.answer(answer(scope, &pools));
        page.lacks(Need::GpuUse);
        page.text(pressure(scope, &verdicts[0]));
        page.table(pool_table(scope, dimension, &verdicts));
        page.section("demand", "Over time");
        let names: Vec<_> = verdicts.iter().map(|verdict| Choice::new(verdict, &verdict.name, &verdict.name)).collect();
        let shown = match page.purpose {
            Purpose::Screen => page.groupings(ViewOption::ReclaimPool, dimension.label(), &names),
            _ => verdicts.iter().take(CHARTS_IN_A_REPORT).collect(),
        };
        shown.into_iter().for_each(|verdict| page.chart(|| chart(scope, verdict)));
        page.section("blame", "");
        page.table(blame_table(scope, dimension, &pools));
    }
}

/// How full a pool was, and how long its jobs waited.
fn pressure(scope: &Scope, Verdict { name, pool, capacity }: &Verdict) -> String {
    let peak = plural(pool.peak_in_use, "GPU");
    let held = match capacity.as_ref().and_then(Capacity::rate) {
        _ if is_of_some_holders(scope) => format!("In {name}, this selection held at most {peak}"),
        Some(rate) => format!("In {name}, {} of the capacity was allocated", percent(rate)),
        None => format!("In {name}, use peaked at {peak}"),
    };
    match pool.waits.as_ref().and_then(|waits| waits.get(WaitP90Seconds)) {
        Some(wait) => format!("{held}, and nine in ten of the pool's GPU jobs started within {}.", duration(wait)),
        None => held + ".",
    }
}

fn answer(scope: &Scope, pools: &[Pool]) -> String {
    let pricing = &scope.settings().pricing;
    match Reclaim::of(pools) {
        None => "Waste is unmeasured, so what reclaiming would free is unknown.".to_owned(),
        Some(Reclaim { wasted_while_waiting: 0.0, .. }) => {
            "No measured GPU was wasted while others waited, so reclaiming would not have shortened the queue."
                .to_owned()
        }
        Some(Reclaim { wasted_while_waiting, gpus, worth }) => {
            let caveat = if pricing.is_example { " at example prices" } else { "" };
            let worth = worth.map(|worth| format!(", worth {} a year{caveat}", money(worth, &pricing.currency)));
            format!(
                "Of {}, {} {} wasted while others waited. Reclaiming {}% of that equals {}{}.",
                plural(scope.figure(WasteGpuHours).unwrap_or(0.0), "wasted GPU-hour"),
                amount(wasted_while_waiting),
                if amount(wasted_while_waiting) == "1" { "was" } else { "were" },
                amount(scope.settings().reclaim_percent),
                plural(gpus, "more GPU"),
                worth.unwrap_or_default()
            )
        }
    }
}

fn pool_table(scope: &Scope, dimension: Dimension, verdicts: &[Verdict]) -> Table {
    let waiting = if scope.has_jobs() { "Waited for, from Eligible" } else { "Waited for" };
    let mut table = Table::of(&format!("reclaim_by_{}", dimension.key()), "", verdicts);
    table
        .column("name", dimension.label(), Unit::Text, |own| &*own.name)
        .column("in_use_gpu_hours", "Allocated GPU-hours", Unit::Amount, |own| own.pool.totals.get(AllocatedGpuHours))
        .origins(|own| own.pool.totals.origin())
        .summing(AllocatedGpuHours)
        .column("waiting_gpu_hours", waiting, Unit::Amount, |own| own.pool.waiting_hours)
        .leading(|own, column| Some(own.pool.backlog.clone().open("GPU-hours waited for", column.unit, BacklogHours)))
        .column("wasted_gpu_hours", "Wasted", Unit::Amount, |own| own.pool.totals.get(WasteGpuHours))
        .summing(WasteGpuHours)
        .column("wasted_while_waiting_gpu_hours", "Wasted while others waited", Unit::Amount, |own| {
            own.pool.wasted_while_waiting
        })
        .leading(|own, column| {
            let quantity = Quantity::WhileWaiting { pools: dimension, is_cost: false };
            Some(own.pool.totals.origin()?.open(&column.title, column.unit, quantity))
        })
        .column("reclaimable_gpus", "Equals GPUs", Unit::Amount, |own| own.pool.reclaimable_gpus)
        .column("reclaimable_per_year", &scope.settings().pricing.title("A year"), Unit::Money, |own| own.pool.worth)
        .column("capacity_gpus", "GPUs available", Unit::Amount, |own| Some(own.capacity.as_ref()?.mean_cards))
        .column("occupied_rate", "Occupied", Unit::Ratio, |own| own.capacity.as_ref()?.rate())
        .column("peak_in_use", "Peak in use", Unit::Count, |own| own.pool.peak_in_use)
        .column("median_wait_seconds", "Median wait", Unit::Seconds, |own| {
            own.pool.waits.as_ref()?.get(WaitMedianSeconds)
        })
        .leading(|own, column| {
            Some(own.pool.waits.as_ref()?.origin()?.open(&column.title, column.unit, WaitMedianSeconds))
        })
        .column("p90_wait_seconds", "90th percentile wait", Unit::Seconds, |own| {
            own.pool.waits.as_ref()?.get(WaitP90Seconds)
        })
        .leading(|own, column| {
            Some(own.pool.waits.as_ref()?.origin()?.open(&column.title, column.unit, WaitP90Seconds))
        });
    for (index, share) in COVERED_PERCENTS.into_iter().enumerate() {
        table.column(&format!("gpus_for_p{share}"), &format!("In use + backlog, p{share}"), Unit::Count, |own| {
            own.pool.covering.map(|covering| covering[index])
        });
    }
    let from = match () {
        _ if !scope.has_jobs() => "Waiting is the requests of unscheduled pods.".to_owned(),
        _ if Need::Eligible.is_met(scope) => "The two waits count from Submit.".to_owned(),
        _ => format!("Export {} too, or held and dependent jobs may count as waiting.", Need::Eligible.missing(scope)),
    };
    let is_capacity_lacking = capacity::is_known_for(scope) && verdicts.iter().all(|own| own.capacity.is_none());
    table
        .note(format!("This is arithmetic on the past and promises no future wait. Rates and levels are of {}. {from}", super::window_label(scope)))
        .note(if is_of_some_holders(scope) {
            "Use and waste are those of this selection. Waiting is that of everybody in the pool."
        } else {
            "In use + backlog is the level not exceeded for 50, 90 or 99% of the time. A job is in the backlog for as long as it waits, so this is not a number of GPUs to buy."
        })
        .note(if is_capacity_lacking { scope.scheduler().slurm_or("For capacity and occupancy, enter GPU counts in Settings, or drop the output of sinfo -N -o '%N|%P|%c|%m|%G'.", "For capacity and occupancy, enter GPU counts in Settings.") } else { "" })
        .done()
}

fn chart(scope: &Scope, Verdict { name, pool, .. }: &Verdict) -> Option<Chart> {
    let buckets = Buckets::even(crate::engine::window::hull(&scope.trend_spans())?, 240);
    let in_use = if pool.wasted_while_waiting.is_some() { "In use, not wasted" } else { "In use" };
    let series = vec![
        Series::new(in_use, Ink::Productive, Mark::Bar, pool.levels.means(&buckets, demand::Moment::unwasted)),
        Series::new("Wasted", Ink::Idle, Mark::Bar, pool.levels.means(&buckets, |moment| moment.wasted)),
        Series::new("Waited for", Ink::Unallocated, Mark::Bar, pool.levels.means(&buckets, |moment| moment.waiting)),
    ];
    let title = format!("GPUs in use, wasted and waited for: {name}");
    Chart { series, ..charts::timeline(scope, "demand", &title, "GPUs", Unit::Amount, &buckets) }.unless_blank()
}

fn blame_table(scope: &Scope, dimension: Dimension, pools: &[Pool]) -> Table {
    let owners = demand::blame(scope, dimension, pools, &[By::Owner.into()], &[]);
    let rows_of = |owner: &Value, column: &Column| {
        let quantity = Quantity::WhileWaiting { pools: dimension, is_cost: column.unit == Unit::Money };
        let title = if column.unit == Unit::Money {
            format!("{} of waste while others waited", column.title)
        } else {
            column.title.clone()
        };
        Some(scope.origin(&[(Key::By(By::Owner), owner.clone())]).open(&title, column.unit, quantity))
    };
    Table::of(&format!("held_while_waiting_by_{}", dimension.key()), "Who held them while others waited", &owners)
        .column("who", "Who", Unit::Text, |([owner, _], _)| owner.name(scope))
        .column("gpu_hours", "Wasted while others waited", Unit::Amount, |(_, blame)| blame.hours)
        .leading(|([owner, _], _), column| rows_of(owner, column))
        .column("cost", &scope.settings().pricing.title("Cost"), Unit::Money, |(_, blame)| blame.cost)
        .leading(|([owner, _], _), column| rows_of(owner, column))
        .link(|([owner, _], _)| owner.link())
        .first_rows(8)
        .done()
}
