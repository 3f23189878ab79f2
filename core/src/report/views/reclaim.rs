//! Buy or reclaim: waste set against the demand of the same moment.

use super::super::needs::Need;
use super::super::{Builder, Table, Unit, View};
use super::charts::{self, about};
use super::{dimensions, or_unnamed, show};
use crate::analysis::demand::{Demand, Moment, Pool};
use crate::analysis::sizing::{self, SLICES, Sizing};
use crate::analysis::tally::Groups;
use crate::analysis::waste::Who;
use crate::analysis::{rank_by, ratio};
use crate::chart::{Chart, Ink, Mark, Series};
use crate::format::{amount, percent, plural};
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
    covering: [f64; 3],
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
        let pools = Demand::by_pool(scope, Some(dimension));
        if pools.is_empty() {
            return page.answer("No GPU was used or waited for in this selection.");
        }
        page.setting("reclaim.percent");
        page.setting("reclaim.gpu_year_price");
        let mut verdicts: Vec<Verdict> =
            pools.iter().map(|(pool, demand)| verdict(scope, *pool, demand, period)).collect();
        rank_by(&mut verdicts, |verdict| verdict.wasted.unwrap_or(0.0));
        page.answer(answer(scope, &verdicts));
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
        page.table(sizing_table(scope));
    }
}

fn verdict<'a>(scope: &Scope, pool: Pool, demand: &'a Demand, period: Period) -> Verdict<'a> {
    let settings = scope.settings();
    let wasted = demand.is_measured.then(|| demand.wasted_while_waiting());
    let gpus = wasted.map(|hours| hours * settings.reclaim_percent / 100.0 / (period.seconds() as f64 / 3600.0));
    let price =
        settings.gpu_year_price.or(ratio(demand.priced.1, demand.priced.0).map(|hourly| hourly * HOURS_IN_A_YEAR));
    let worth = gpus.zip(price).map(|(gpus, price)| gpus * price).filter(|worth| !worth.is_nan());
    Verdict { name: pool.name(scope), demand, wasted, gpus, worth, covering: demand.covering([0.5, 0.9, 0.99]) }
}

fn answer(scope: &Scope, verdicts: &[Verdict]) -> String {
    let first = &verdicts[0];
    let covering = format!(
        "{} GPUs would have covered the demand in {} for 90% of the time; at most {} were in use.",
        amount(first.covering[1]),
        first.name,
        amount(first.demand.peak_in_use())
    );
    match verdicts.iter().filter_map(|verdict| verdict.wasted).reduce(|sum, hours| sum + hours) {
        None => format!("{covering} Waste is unmeasured."),
        Some(0.0) => format!(
            "No GPU was wasted while others waited, so reclaiming would not have shortened the queue. {covering}"
        ),
        Some(wasted) => {
            let worth = verdicts
                .iter()
                .filter(|verdict| verdict.gpus > Some(0.0))
                .map(|verdict| verdict.worth)
                .sum::<Option<f64>>();
            let worth = about(scope, worth).strip_prefix(", about ").map(|worth| {
                format!(
                    ", worth {} a year{}",
                    worth.trim_end_matches(" at example prices"),
                    if worth.ends_with("prices") { " at example prices" } else { "" }
                )
            });
            let gpus = plural(verdicts.iter().filter_map(|verdict| verdict.gpus).sum(), "more GPU");
            format!(
                "{} GPU-hours were wasted while others waited. Reclaiming {}% of that equals {gpus}{}. {covering}",
                amount(wasted),
                amount(scope.settings().reclaim_percent),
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
        .column("peak_in_use", "Peak in use", Unit::Count, |own| own.demand.peak_in_use());
    for (index, share) in [50, 90, 99].into_iter().enumerate() {
        table.column(&format!("gpus_for_p{share}"), &format!("GPUs for {share}% of the time"), Unit::Count, |own| {
            own.covering[index]
        });
    }
    let from = if !scope.has_jobs() {
        "Waiting is the requests of unscheduled pods."
    } else if Need::Eligible.is_met(scope) {
        "Waiting counts from Eligible."
    } else {
        "Export Eligible and ReqTRES too, or held and dependent jobs count as waiting."
    };
    table.note(format!("This is arithmetic on the past and promises no future wait. Demand is GPUs in use plus GPUs waited for. {from}")).done()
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

fn sizing_table(scope: &Scope) -> Table {
    let models = sizing::by_model(scope);
    let sum = |hours: fn(&Sizing) -> f64| models.iter().map(|model| hours(&model.1)).sum::<f64>();
    let share = ratio(sum(|own| own.slices.iter().sum()), sum(|own| own.measured));
    let title = format!(
        "Right-sizing{}",
        share.map(|share| format!(": {} of GPU-hours would fit a MIG slice", percent(share))).unwrap_or_default()
    );
    let mut table = Table::of("right_sizing", &title, &models);
    table
        .column("gpu_model", "GPU model", Unit::Text, |model| or_unnamed(scope.text(model.0)))
        .column("gpu_hours", "GPU-hours", Unit::Amount, |model| model.1.measured)
        .column("unused", "Never used", Unit::Ratio, |model| model.1.unused / model.1.measured);
    for (index, (slices, _)) in SLICES.into_iter().enumerate() {
        table.column(&format!("fits_{slices}g"), &format!("{slices}g slice"), Unit::Ratio, |model| {
            model.1.slices[index] / model.1.measured
        });
    }
    table
        .column("needs_whole", "Whole card", Unit::Ratio, |model| model.1.whole / model.1.measured)
        .column("fits_24gb", "24 GB card", Unit::Ratio, |model| model.1.small_card / model.1.measured)
        .note("By peak memory with 20% headroom, and mean activity while working. The last column overlaps the others. Not every model offers MIG.")
        .done()
}
