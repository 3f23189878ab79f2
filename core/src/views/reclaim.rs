//! Buy or reclaim: waste set against the demand of the same moment.

use super::Builder;
use super::charts;
use super::{dimensions, show};
use crate::chart::{Chart, Ink, Mark, Series};
use crate::contract::{Table, Unit, View};
use crate::format::{amount, duration, money, percent, plural};
use crate::query::Need;
use crate::query::capacity::{self, Occupancy};
use crate::query::demand::{Demand, Moment, Pool, is_of_some_holders};
use crate::query::stats::quantile;
use crate::query::tally::Groups;
use crate::query::waste::Who;
use crate::query::{rank_by, ratio};
use crate::time::{Buckets, Period};
use crate::{Dimension, Scope};

const HOURS_IN_A_YEAR: f64 = 8760.0;

struct Verdict<'a> {
    name: String,
    demand: &'a Demand,
    /// GPU-hours wasted while others waited, and the GPUs and yearly money that reclaiming a share of them equals.
    wasted: Option<f64>,
    gpus: Option<f64>,
    worth: Option<f64>,
    /// Unknown for some holders only, whose use and the whole pool's queue make no sum.
    covering: Option<[f64; 3]>,
    capacity: Option<Occupancy>,
    /// The median and the 90th percentile.
    waits: [Option<f64>; 2],
}

pub fn part(page: &mut Builder) {
    let scope = page.scope;
    page.section("reclaim", "Buy or reclaim");
    if page.lacks(Need::GpuHours) || page.lacks(Need::Times) || scope.has_jobs() && page.lacks(Need::Waits) {
        return;
    }
    let Some(period) = scope.covered() else { return };
    let mut choices = dimensions(scope, &[Dimension::Partition, Dimension::GpuModel]);
    if !scope.has_jobs() || choices.is_empty() {
        choices = vec![(Dimension::Partition, "partition", "Partition")];
    }
    for dimension in page.groupings("reclaim.by", "Per", &choices) {
        let mut pools = Demand::with_queue(scope, dimension);
        if pools.is_empty() {
            return page.answer("No GPU was used or waited for in this selection.");
        }
        page.setting("reclaim.percent");
        page.setting("reclaim.gpu_year_price");
        let mut verdicts: Vec<Verdict> =
            pools.iter_mut().map(|(pool, demand)| verdict(scope, dimension, *pool, demand, period)).collect();
        rank_by(&mut verdicts, |verdict| verdict.wasted.unwrap_or(0.0));
        page.answer(answer(scope, &verdicts));
        page.text(pressure(scope, &verdicts[0]));
        page.table(pool_table(scope, dimension, &verdicts));
        page.section("demand", "Over time");
        let names: Vec<_> = verdicts.iter().map(|verdict| (verdict, &*verdict.name, &*verdict.name)).collect();
        let shown = if page.purpose == super::Purpose::Screen {
            page.groupings("reclaim.pool", dimension.label(), &names)
        } else {
            verdicts.iter().take(4).collect()
        };
        shown.into_iter().for_each(|verdict| page.chart(|| chart(scope, verdict, period)));
        page.half_section("blame", "");
        page.table(blame_table(scope, dimension, &verdicts));
    }
    page.half_section("sizing", "");
    if !page.lacks(Need::GpuUse) && !page.lacks(Need::GpuMemory) {
        page.table(super::sizing::table(scope));
    }
}

fn verdict<'a>(scope: &Scope, dimension: Dimension, pool: Pool, demand: &'a mut Demand, period: Period) -> Verdict<'a> {
    let settings = scope.settings();
    let wasted = demand.is_measured.then(|| demand.wasted_while_waiting());
    let gpus = wasted.map(|hours| hours * settings.reclaim_percent / 100.0 / (period.seconds() as f64 / 3600.0));
    let price =
        settings.gpu_year_price.or(ratio(demand.priced.1, demand.priced.0).map(|hourly| hourly * HOURS_IN_A_YEAR));
    let worth = gpus.zip(price).map(|(gpus, price)| gpus * price).filter(|worth| !worth.is_nan());
    let waits = [0.5, 0.9].map(|share| quantile(&mut demand.waits, share));
    let covering = (!is_of_some_holders(scope)).then(|| demand.covering([0.5, 0.9, 0.99]));
    let capacity = capacity::of_pool(scope, dimension, pool, demand);
    Verdict { name: pool.name(scope), demand, wasted, gpus, worth, covering, capacity, waits }
}

/// How full a pool was, and how long its jobs waited.
fn pressure(scope: &Scope, pool: &Verdict) -> String {
    let (name, peak) = (&pool.name, plural(pool.demand.peak_in_use(), "GPU"));
    let held = match pool.capacity.as_ref().and_then(Occupancy::rate) {
        _ if is_of_some_holders(scope) => format!("In {name}, this selection held at most {peak}"),
        Some(rate) => format!("In {name}, {} of the capacity was allocated", percent(rate)),
        None => format!("In {name}, use peaked at {peak}"),
    };
    match pool.waits[1] {
        Some(wait) => format!("{held}, and nine in ten of the pool's GPU jobs started within {}.", duration(wait)),
        None => held + ".",
    }
}

fn answer(scope: &Scope, verdicts: &[Verdict]) -> String {
    let pricing = &scope.settings().pricing;
    match verdicts.iter().filter_map(|verdict| verdict.wasted).reduce(|sum, hours| sum + hours) {
        None => "Waste is unmeasured, so what reclaiming would free is unknown.".to_owned(),
        Some(0.0) => {
            "No measured GPU was wasted while others waited, so reclaiming would not have shortened the queue."
                .to_owned()
        }
        Some(wasted) => {
            let reclaimable = || verdicts.iter().filter(|verdict| verdict.gpus > Some(0.0));
            let worth = reclaimable().map(|verdict| verdict.worth).sum::<Option<f64>>().filter(|&worth| worth > 0.0);
            let caveat = if pricing.is_example { " at example prices" } else { "" };
            let worth = worth.map(|worth| format!(", worth {} a year{caveat}", money(worth, &pricing.currency)));
            format!(
                "{} {} wasted while others waited. Reclaiming {}% of that equals {}{}.",
                plural(wasted, "GPU-hour"),
                if amount(wasted) == "1" { "was" } else { "were" },
                amount(scope.settings().reclaim_percent),
                plural(reclaimable().filter_map(|verdict| verdict.gpus).sum(), "more GPU"),
                worth.unwrap_or_default()
            )
        }
    }
}

fn pool_table(scope: &Scope, dimension: Dimension, verdicts: &[Verdict]) -> Table {
    let mut table = Table::of(&format!("reclaim_by_{}", dimension.key()), "", verdicts);
    table
        .column("name", dimension.label(), Unit::Text, |own| &*own.name)
        .column("in_use_gpu_hours", "GPU-hours in use", Unit::Amount, |own| own.demand.hours(|moment| moment.in_use))
        .column("waiting_gpu_hours", "Waited for", Unit::Amount, |own| own.demand.hours(|moment| moment.waiting))
        .column("wasted_gpu_hours", "Wasted", Unit::Amount, |own| {
            own.wasted.map(|_| own.demand.hours(|moment| moment.wasted))
        })
        .column("wasted_while_waiting_gpu_hours", "Wasted while others waited", Unit::Amount, |own| own.wasted)
        .column("reclaimable_gpus", "Equals GPUs", Unit::Amount, |own| own.gpus)
        .column("reclaimable_per_year", &scope.settings().pricing.title("A year"), Unit::Money, |own| own.worth)
        .column("capacity_gpus", "GPUs available", Unit::Amount, |own| own.capacity.as_ref()?.mean_cards)
        .column("occupied_rate", "Occupied", Unit::Ratio, |own| own.capacity.as_ref()?.rate())
        .column("peak_in_use", "Peak in use", Unit::Count, |own| own.demand.peak_in_use())
        .column("median_wait_seconds", "Median wait", Unit::Seconds, |own| own.waits[0])
        .column("p90_wait_seconds", "90th percentile wait", Unit::Seconds, |own| own.waits[1]);
    for (index, share) in [50, 90, 99].into_iter().enumerate() {
        table.column(&format!("gpus_for_p{share}"), &format!("In use + backlog, p{share}"), Unit::Count, |own| {
            own.covering.map(|covering| covering[index])
        });
    }
    let from = match () {
        _ if !scope.has_jobs() => "Waiting is the requests of unscheduled pods.".to_owned(),
        _ if Need::Eligible.is_met(scope) => {
            "Waiting counts from Eligible; the two waits count from Submit.".to_owned()
        }
        _ => format!("Export {} too, or held and dependent jobs may count as waiting.", Need::Eligible.missing(scope)),
    };
    let is_capacity_lacking = verdicts.iter().all(|own| own.capacity.is_none());
    table
        .note(format!("This is arithmetic on the past and promises no future wait. {from}"))
        .note(if is_of_some_holders(scope) {
            "Use and waste are those of this selection. Waiting is that of everybody in the pool."
        } else {
            "In use + backlog is the level not exceeded for 50, 90 or 99% of the time. A job is in the backlog for as long as it waits, so this is not a number of GPUs to buy."
        })
        .note(if is_capacity_lacking { "For capacity and occupancy, enter GPU counts in Settings, or drop the output of sinfo -N -o '%N|%P|%G'." } else { "" })
        .done()
}

fn chart(scope: &Scope, verdict: &Verdict, period: Period) -> Option<Chart> {
    let buckets = Buckets::even(period, 240);
    let mean = |level: fn(&Moment) -> f64| {
        let mut means = vec![0.0; buckets.count()];
        for moment in &verdict.demand.moments {
            let amount = level(moment) * moment.period.seconds() as f64;
            buckets.spread(moment.period.from as f64, moment.period.to as f64, |bucket, part| {
                means[bucket] += amount * part / buckets.period(bucket).seconds() as f64
            });
        }
        means
    };
    let series = vec![
        Series::new(
            if verdict.wasted.is_some() { "In use, not wasted" } else { "In use" },
            Ink::Productive,
            Mark::Bar,
            mean(|moment| (moment.in_use - moment.wasted).max(0.0)),
        ),
        Series::new("Wasted", Ink::Idle, Mark::Bar, mean(|moment| moment.wasted)),
        Series::new("Waited for", Ink::Unallocated, Mark::Bar, mean(|moment| moment.waiting)),
    ];
    Chart {
        series,
        ..charts::timeline(
            scope,
            "demand",
            &format!("GPUs in use, wasted and waited for: {}", verdict.name),
            "GPUs",
            Unit::Amount,
            &buckets,
        )
    }
    .unless_blank()
}

fn blame_table(scope: &Scope, dimension: Dimension, verdicts: &[Verdict]) -> Table {
    let mut holders = Groups::<Who, (f64, f64)>::default();
    for verdict in verdicts {
        verdict.demand.blame(|who, hours, cost| {
            let sum = holders.entry(who);
            *sum = (sum.0 + hours, sum.1 + cost);
        });
    }
    rank_by(&mut holders.list, |holder| holder.1.0);
    Table::of(&format!("held_while_waiting_by_{}", dimension.key()), "Who held them while others waited", &holders.list)
        .column("who", "Who", Unit::Text, |holder| holder.0.name(scope))
        .column("gpu_hours", "Wasted GPU-hours", Unit::Amount, |holder| holder.1.0)
        .column("cost", &scope.settings().pricing.title("Cost"), Unit::Money, |holder| holder.1.1)
        .link(|holder| Some(show(View::Waste, holder.0.term(scope), &[])))
        .first_rows(8)
        .done()
}
