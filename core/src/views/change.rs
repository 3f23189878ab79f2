//! Did it help? Two periods compared.

use super::Builder;
use super::charts::known;
use crate::Scope;
use crate::contract::{Block, Input, Table, Unit, View};
use crate::diagnostic::Severity;
use crate::format::{self, amount, percent};
use crate::query::Need;
use crate::query::change::{Change, Comparison, default_periods, last_whole};
use crate::query::waste::is_measurable;
use crate::time::{DAY, Grain, Period};

pub fn view(page: &mut Builder) {
    let scope = page.scope;
    page.section("change", "Did it help?");
    if page.lacks(Need::Times) {
        return;
    }
    let Some(periods) = choose_periods(page) else {
        return page.answer("Choose two periods that each hold some time.");
    };
    let comparison = Comparison::of(scope, periods);
    let [earlier, later] = labels(scope, periods);
    page.answer(answer(&comparison, &earlier, &later));
    if comparison.is_coverage_suspect() {
        let [was, is] = comparison.overall.0.map(|side| percent(side.coverage().unwrap_or(f64::NAN)));
        page.notice(Severity::Warning, format!("Measurement covers {was} of the earlier period and {is} of the later one, which may explain the change."), "", Vec::new());
    }
    let rows = measures(&comparison);
    let figure = |row: &Measure| {
        if row.key == "waste" && comparison.overall.has_collapsed() {
            return known(&row.label, row.values[1], |value| row.unit.show(value), "not comparable");
        }
        let difference = row.values[0].zip(row.values[1]).map(|(was, is)| {
            format!(
                "was {}{}",
                row.unit.show(was),
                if is > was {
                    " ▲"
                } else if is < was {
                    " ▼"
                } else {
                    ""
                }
            )
        });
        known(&row.label, row.values[1], |value| row.unit.show(value), difference.unwrap_or_default())
    };
    page.add(Block::Figures(rows.iter().filter_map(figure).collect()));
    if page.purpose == super::Purpose::Data {
        let parts = |row: &Measure| comparison.parts().filter(|_| row.key == "waste");
        let table = Table::of("change", &format!("{earlier} and {later}"), &rows)
            .column("measure", "Measure", Unit::Text, |row| row.key)
            .column("earlier", "Earlier", Unit::Amount, |row| row.values[0])
            .column("later", "Later", Unit::Amount, |row| row.values[1])
            .column("ran_less", "From running more or less", Unit::Difference, |row| Some(parts(row)?.amount))
            .column("ran_better", "From running better or worse", Unit::Difference, |row| Some(parts(row)?.rate))
            .column("new_owners", "From new owners", Unit::Difference, |row| Some(parts(row)?.new_owners))
            .column("measured_less", "From measuring more or less", Unit::Difference, |row| Some(parts(row)?.coverage))
            .note(answer(&comparison, &earlier, &later))
            .done();
        page.table(table);
    }
    let waits = comparison.scopes.each_ref().map(mean_waits);
    let mut table = Table::of("change_by_owner", &format!("Per owner, in {}", comparison.noun()), &comparison.owners);
    table
        .column("who", "Who", Unit::Text, |owner| owner.0.name(scope))
        .column("verdict", "Verdict", Unit::Text, |owner| owner.1.verdict())
        .column("waste_earlier", "Wasted hours before", Unit::Amount, |owner| owner.1.0[0].waste())
        .column("waste_later", "Wasted hours after", Unit::Amount, |owner| owner.1.0[1].waste())
        .column("change", "Change", Unit::Difference, |owner| owner.1.difference())
        .column("ran_less", "Ran less (−) or more", Unit::Difference, |owner| {
            owner.1.parts().map(|parts| parts.amount)
        })
        .column("ran_better", "Ran better (−) or worse", Unit::Difference, |owner| {
            owner.1.parts().map(|parts| parts.rate)
        });
    let coverage_part = |owner: &(_, Change)| owner.1.parts().map(|parts| parts.coverage);
    if page.purpose == super::Purpose::Data
        || comparison.owners.iter().filter_map(coverage_part).any(|part| part != 0.0)
    {
        table.column("measured_less", "Measured less (−) or more", Unit::Difference, coverage_part);
    }
    for (side, key, when) in [(0, "earlier", "before"), (1, "later", "after")] {
        table.column(&format!("use_{key}"), &format!("Allocated hours {when}"), Unit::Amount, |owner| {
            owner.1.0[side].used
        });
        table.column(&format!("waste_share_{key}"), &format!("Wasted share {when}"), Unit::Ratio, |owner| {
            owner.1.0[side].wasted_share()
        });
        table.column(&format!("mean_wait_{key}"), &format!("Mean wait {when}"), Unit::Seconds, |owner| {
            waits[side].get(&owner.0).copied().flatten()
        });
    }
    table
        .link(|owner| Some(super::show(View::Waste, owner.0.term(scope), &[])))
        .note("The earlier period is scaled to the later one's length. The parts add up to the change, and shares are of the measured hours. Improved means at least a quarter less waste, of which half or more came from running better.");
    page.table(table.done());
    if !is_measurable(scope) {
        page.lacks(Need::GpuUse);
    }
}

/// With the time of day where dates alone would not tell the periods apart.
fn labels(scope: &Scope, periods: [Period; 2]) -> [String; 2] {
    let zone = scope.zone();
    let is_midnight = |instant: i64| Grain::Day.around(instant, zone).from == instant;
    let needs_times =
        periods.iter().any(|own| own.seconds() < 2 * DAY && !(is_midnight(own.from) && is_midnight(own.to)));
    periods.map(|period| {
        let is_one_day = zone.date(period.from) == zone.date(period.to);
        let end = zone.format(period.to, if is_one_day { "–%H:%M" } else { " – %-d %b %H:%M" });
        if needs_times { zone.format(period.from, "%-d %b %Y %H:%M") + &end } else { period.label(zone) }
    })
}

fn mean_waits(scope: &Scope) -> crate::model::Map<crate::query::waste::Who, Option<f64>> {
    let mut waits = crate::query::tally::Groups::<_, crate::query::stats::Moments>::default();
    scope.each_job(|_, job, _| waits.entry(job.user).add(job.wait().map(f64::from)));
    waits.list.into_iter().map(|(user, waits)| (crate::query::waste::Who::User(user), waits.mean())).collect()
}

fn choose_periods(page: &mut Builder) -> Option<[Period; 2]> {
    let (scope, covered) = (page.scope, page.scope.covered()?);
    let middle = covered.from + covered.seconds() / 2;
    let halves = [Period { to: middle, ..covered }, Period { from: middle, ..covered }];
    let presets = [
        (scope.filter.period.and_then(|_| default_periods(scope)), "period", "Period before"),
        (last_whole(scope, Grain::Month).filter(|_| scope.filter.period.is_none()), "month", "Last full months"),
        (last_whole(scope, Grain::Week).filter(|_| scope.filter.period.is_none()), "week", "Last full weeks"),
        (Some(halves), "halves", "Two halves"),
    ];
    let presets: Vec<_> =
        presets.into_iter().filter(|preset| preset.0.is_some()).chain([(None, "custom", "Custom")]).collect();
    let defaults = presets[0].0?;
    let custom = |page: &mut Builder, side: usize, name: &str| {
        let mut day = |end: &str, instant: i64| {
            let text = page.input(
                &format!("change.{name}.{end}"),
                &format!("{} {end}", format::capitalize(name)),
                &scope.zone().format(instant, "%F"),
                Input::Date,
            );
            Some(Grain::Day.around(scope.zone().parse(&text)?, scope.zone()))
        };
        Some(
            Period { from: day("from", defaults[side].from)?.from, to: day("through", defaults[side].to - 1)?.to }
                .intersect(scope.extent()?),
        )
    };
    let periods = match page.choose("change.periods", "Compare", &presets)? {
        Some(periods) => periods,
        None => custom(page, 0, "earlier").zip(custom(page, 1, "later"))?.into(),
    };
    periods.iter().all(|period| period.seconds() > 0).then_some(periods)
}

fn answer(comparison: &Comparison, earlier: &str, later: &str) -> String {
    let ([before, after], noun) = (comparison.overall.0, comparison.noun());
    let Some(parts) = comparison.parts().filter(|_| before.measured + after.measured > 0.0) else {
        let reason = match before.measured > 0.0 && after.measured > 0.0 {
            true => "Waste cannot be compared: too little of one period is measured.",
            false => "Waste is not measured in both.",
        };
        return format!(
            "Use went from {} {noun} in {earlier} to {} in {later}. {reason}",
            amount(before.used),
            amount(after.used)
        );
    };
    let subject = if comparison.is_coverage_suspect() { "Measured waste" } else { "Waste" };
    let verb = if after.wasted < before.wasted {
        "fell"
    } else if after.wasted > before.wasted {
        "rose"
    } else {
        "went"
    };
    let part = |hours: f64, less: &str, more: &str| {
        format!("{} from {}", format::signed(amount(hours), hours), if hours <= 0.0 { less } else { more })
    };
    let mut terms =
        vec![part(parts.amount, "running less", "running more"), part(parts.rate, "running better", "running worse")];
    terms.extend((parts.new_owners > 0.0).then(|| part(parts.new_owners, "", "new owners")));
    terms.extend(
        (parts.coverage != 0.0)
            .then(|| part(parts.coverage, "a change in what is measured", "a change in what is measured")),
    );
    let last = terms.pop().unwrap_or_default();
    format!(
        "{subject} {verb} from {} {noun} in {earlier} to {} in {later}: {} and {last}.",
        amount(before.wasted),
        amount(after.wasted),
        terms.join(", ")
    )
}

struct Measure {
    key: &'static str,
    label: String,
    unit: Unit,
    values: [Option<f64>; 2],
}

fn measures(comparison: &Comparison) -> Vec<Measure> {
    let (sides, scopes, noun) = (comparison.overall.0, comparison.scopes.each_ref(), comparison.noun());
    let measure = |key, label: &str, unit, values| Measure { key, label: label.to_owned(), unit, values };
    vec![
        measure("waste", &format!("Wasted {noun}"), Unit::Amount, sides.map(|side| side.waste())),
        measure("use", &format!("Allocated {noun}"), Unit::Amount, sides.map(|side| Some(side.used))),
        measure(
            "gpu_utilization",
            "GPU use",
            Unit::Ratio,
            scopes.map(|scope| scope.total().gpu_utilization().or(scope.usage().utilization())),
        ),
        measure("cpu_efficiency", "CPU efficiency", Unit::Ratio, scopes.map(|scope| scope.total().cpu_efficiency())),
        measure("median_wait_seconds", "Median wait", Unit::Seconds, scopes.map(super::waits::median_wait)),
        measure("coverage", "Measured", Unit::Ratio, sides.map(|side| side.coverage())),
    ]
}
