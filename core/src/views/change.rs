//! Did it help? Two periods compared.

use super::charts::known;
use super::{Builder, Choice};
use crate::Scope;
use crate::contract::{Block, Column, Figure, Input, Purpose, Table, Unit, ViewOption};
use crate::diagnostic::Severity;
use crate::format::{self, amount, percent};
use crate::model::Map;
use crate::query::change::{Breakdown, Change, Comparison, NO_CHANGE, Owner, Pair, Preset, Side, complete_part};
use crate::query::{By, JobColumn, Key, Measure, Need, Statistic};
use crate::time::{Grain, Period};

pub fn view(page: &mut Builder) {
    let scope = page.scope;
    page.section("change", "Did it help?");
    if page.lacks(Need::Times) {
        return;
    }
    let periods = match choose_periods(page) {
        Ok(periods) => periods,
        Err(why) => return page.answer(why),
    };
    let comparison = Comparison::of(scope, periods);
    let (breakdown, labels) = (comparison.breakdown(), labels(scope, periods));
    let answer = answer(&comparison, &breakdown, &labels);
    page.answer(&answer);
    caveats(page, &comparison, &breakdown);
    let lines = lines(&comparison, breakdown.overall);
    page.add(Block::Figures(lines.iter().filter_map(|line| tile(&comparison, breakdown.overall, line)).collect()));
    // A daily rate opens the total that it is taken of.
    for line in lines.iter().filter(|line| line.values[1].is_some_and(|value| value != 0.0)) {
        let rows = line.measure.map(|measure| comparison.scopes[1].origin(&[]).open(&line.label, line.unit, measure));
        page.link_figure(&line.tile_label(&comparison), rows);
    }
    let scaled = if comparison.is_scaled() { ", scaled to the later length" } else { "" };
    if page.purpose == Purpose::Data {
        let parts = |line: &Line| breakdown.parts().filter(|_| line.kind == Kind::Waste);
        let daily =
            |line: &Line, side: usize| comparison.per_day(line.values)[side].filter(|_| line.kind != Kind::Ratio);
        let table = Table::of("change", &labels.join(" and "), &lines)
            .column("measure", "Measure", Unit::Text, |line| line.key)
            .column("earlier", &format!("Earlier{scaled}"), Unit::Amount, |line| line.scaled)
            .column("later", "Later", Unit::Amount, |line| line.values[1])
            .column("ran_less", "From running more or less", Unit::Difference, |line| Some(parts(line)?.amount))
            .column("ran_better", "From running better or worse", Unit::Difference, |line| Some(parts(line)?.rate))
            .column("new_owners", "From new owners", Unit::Difference, |line| Some(parts(line)?.new_owners))
            .column("measured_less", "From measuring more or less", Unit::Difference, |line| {
                Some(parts(line)?.coverage)
            })
            .column("earlier_total", "Earlier, as it was", Unit::Amount, |line| line.values[0])
            .column("earlier_per_day", "Earlier, a day", Unit::Amount, |line| daily(line, 0))
            .column("later_per_day", "Later, a day", Unit::Amount, |line| daily(line, 1))
            .note(answer)
            .done();
        page.table(table);
    }
    owners_table(page, &comparison, &breakdown.owners);
    if !scope.ledger().has_evidence && scope.facets().has_gpu_jobs {
        page.lacks(Need::GpuUse);
    }
}

fn caveats(page: &mut Builder, comparison: &Comparison, breakdown: &Breakdown) {
    let mut warn = |severity, text: String| page.notice(severity, text, "", Vec::new());
    if breakdown.is_coverage_suspect() {
        let [was, is] = [breakdown.overall.earlier, breakdown.overall.later]
            .map(|side| percent(side.coverage().unwrap_or(f64::NAN)));
        warn(
            Severity::Warning,
            format!(
                "Measurement covers {was} of the earlier period and {is} of the later one, which may explain the change."
            ),
        );
    } else if let Some([was, is]) = comparison.shift_in_evidence().map(|shares| shares.map(percent)) {
        warn(
            Severity::Warning,
            format!(
                "Telemetry measured {was} of the earlier period's hours and {is} of the later one's. It finds waste that a job's own record hides, which may explain the change."
            ),
        );
    }
    if let Some([was, is]) = comparison.without_pods.map(|shares| shares.map(percent)) {
        warn(
            Severity::Info,
            format!(
                "Pods are left out. Only telemetry shows them, and it covers {was} of the earlier period and {is} of the later one."
            ),
        );
    }
}

fn owners_table(page: &mut Builder, comparison: &Comparison, owners: &[Owner]) {
    let (scope, is_data) = (page.scope, page.purpose == Purpose::Data);
    let scaled = if comparison.is_scaled() { ", scaled" } else { "" };
    let mut table = Table::of("change_by_owner", &format!("Per owner, in {}", comparison.noun()), owners);
    table.column("who", "Who", Unit::Text, |owner| owner.who.name(scope)).column(
        "verdict",
        "Verdict",
        Unit::Text,
        |owner| owner.change.verdict(),
    );
    let noun = if comparison.is_of_gpus { "Wasted" } else { "Unused" };
    let [used, _, wasted] = comparison.measures();
    let rows_of = |side: usize, measure: Measure| {
        move |owner: &Owner, column: &Column| {
            let origin = comparison.scopes[side].origin(&[(Key::By(By::Owner), owner.who.clone())]);
            // A scaled figure opens the rows as they were.
            Some(origin.open(column.title.trim_end_matches(scaled), column.unit, measure))
        }
    };
    let share = if comparison.is_of_gpus { Measure::WasteShare } else { Measure::UnusedCpuShare };
    if comparison.is_scaled() || is_data {
        table
            .column("waste_earlier_total", &format!("{noun} before"), Unit::Amount, |owner| {
                owner.change.earlier.waste()
            })
            .leading(rows_of(0, wasted));
    }
    table
        .column("waste_earlier", &format!("{noun} before{scaled}"), Unit::Amount, |owner| owner.change.scaled.waste())
        .leading(rows_of(0, wasted))
        .column("waste_later", &format!("{noun} after"), Unit::Amount, |owner| owner.change.later.waste())
        .leading(rows_of(1, wasted))
        .column("change", "Change", Unit::Difference, |owner| owner.change.difference())
        .column("ran_less", "Ran less (−) or more", Unit::Difference, |owner| Some(owner.change.parts()?.amount))
        .column("ran_better", "Ran better (−) or worse", Unit::Difference, |owner| Some(owner.change.parts()?.rate));
    let coverage_part = |owner: &Owner| Some(owner.change.parts()?.coverage);
    if is_data || owners.iter().filter_map(coverage_part).any(|part| part != 0.0) {
        table.column("measured_less", "Measured less (−) or more", Unit::Difference, coverage_part);
    }
    let mean_wait = Measure::Of(JobColumn::Wait, Statistic::Mean);
    for (index, (key, when)) in [("earlier", "before"), ("later", "after")].into_iter().enumerate() {
        let side = |owner: &Owner| [owner.change.scaled, owner.change.later][index];
        let rows = comparison.scopes[index].by(By::Owner).rows(&[mean_wait]);
        let waits: Map<_, _> = rows.iter().map(|row| (row.value(), row.get(mean_wait))).collect();
        table
            .column(&format!("use_{key}"), &format!("Allocated {when}{}", [scaled, ""][index]), Unit::Amount, |owner| {
                side(owner).used
            })
            .leading(rows_of(index, used))
            .column(&format!("waste_share_{key}"), &format!("{noun} share {when}"), Unit::Ratio, |owner| {
                side(owner).wasted_share()
            })
            .leading(rows_of(index, share))
            .column(&format!("mean_wait_{key}"), &format!("Mean wait {when}"), Unit::Seconds, |owner| {
                waits.get(&owner.who).copied()
            })
            .leading(rows_of(index, mean_wait));
    }
    let [earlier, later] = comparison.days.map(|days| format::plural(days, "day"));
    table
        .link(|owner| owner.who.link())
        .note(if comparison.is_scaled() { format!("Scaled is the earlier period's {earlier} at the length of the later one's {later}. The change is from that.") } else { String::new() })
        .note("The parts add up to the change, and shares are of the measured hours. Improved means at least a quarter less waste, of which half or more came from running better.");
    page.table(table.done());
}

/// With the time of day where a period holds only part of a day.
fn labels(scope: &Scope, periods: Pair) -> [String; 2] {
    let zone = scope.zone();
    let is_midnight = |instant: i64| Grain::Day.around(instant, zone).from == instant;
    periods.map(|period| {
        let is_one_day = zone.date(period.from) == zone.date(period.to);
        let end = zone.format(period.to, if is_one_day { "–%H:%M" } else { " – %-d %b %H:%M" });
        if !(is_midnight(period.from) && is_midnight(period.to)) {
            zone.format(period.from, "%-d %b %Y %H:%M") + &end
        } else {
            period.label(zone)
        }
    })
}

fn choose_periods(page: &mut Builder) -> Result<Pair, &'static str> {
    const EMPTY: &str = "Choose two periods that each hold some of the time in which the data is complete.";
    let scope = page.scope;
    let preset = |(preset, periods): (Preset, Pair)| match preset {
        Preset::PeriodBefore => Choice::new(Some(periods), "period", "Period before"),
        Preset::Months => Choice::new(Some(periods), "month", "Last full months"),
        Preset::Weeks => Choice::new(Some(periods), "week", "Last full weeks"),
        Preset::Halves => Choice::new(Some(periods), "halves", "Two halves"),
    };
    let choices: Vec<_> =
        Preset::available(scope).into_iter().map(preset).chain([Choice::new(None, "custom", "Custom")]).collect();
    let defaults = choices[0].value.ok_or(EMPTY)?;
    if let Some(periods) = page.choose(ViewOption::ChangePeriods, "Compare", &choices).flatten() {
        return Ok(periods);
    }
    let mut custom = |name: &'static str, default: Period| {
        let mut day = |option: ViewOption, end: &str, instant: i64| {
            let label = format!("{} {end}", format::capitalize(name));
            let text = page.input(option, &label, &scope.zone().format(instant, "%F"), Input::Date);
            Some(Grain::Day.around(scope.zone().parse(&text)?, scope.zone()))
        };
        let (from, through) = (
            day(ViewOption::ChangeFrom(name), "from", default.from),
            day(ViewOption::ChangeThrough(name), "through", default.to - 1),
        );
        complete_part(scope, Period { from: from?.from, to: through?.to })
    };
    let mut periods: Pair = custom("earlier", defaults[0]).zip(custom("later", defaults[1])).ok_or(EMPTY)?.into();
    if periods[1].from < periods[0].from {
        periods.reverse();
        page.notice(
            Severity::Info,
            "The two periods were given the wrong way round, and are compared in order of time.",
            "",
            Vec::new(),
        );
    }
    if periods[1].from < periods[0].to { Err("The two periods overlap. Choose two that do not.") } else { Ok(periods) }
}

/// With real totals, and with daily rates where the periods differ in length.
fn answer(comparison: &Comparison, breakdown: &Breakdown, [earlier, later]: &[String; 2]) -> String {
    let (Change { earlier: before, later: after, .. }, noun) = (breakdown.overall, comparison.noun());
    if !comparison.has_hours() {
        return format!("The columns give no hours to compare between {earlier} and {later}.");
    }
    let went = |value: fn(Side) -> f64| {
        let ([was, is], rates) =
            ([before, after].map(value), comparison.per_day([before, after].map(|side| Some(value(side)))));
        let [was_daily, is_daily] = rates.map(|rate| amount(rate.unwrap_or(0.0)));
        match comparison.is_scaled() {
            true => format!(
                "from {was_daily} {noun} a day in {earlier} ({} in all) to {is_daily} a day in {later} ({} in all)",
                amount(was),
                amount(is)
            ),
            false => format!("from {} {noun} in {earlier} to {} in {later}", amount(was), amount(is)),
        }
    };
    let Some(parts) = breakdown.parts().filter(|_| before.measured + after.measured > 0.0) else {
        let reason = match before.measured > 0.0 && after.measured > 0.0 {
            true => "Waste cannot be compared: too little of one period is measured.",
            false => "Waste is not measured in both.",
        };
        return format!("Use went {}. {reason}", went(|side| side.used));
    };
    let subject = match () {
        _ if !comparison.is_of_gpus => "Unused CPU time",
        _ if breakdown.is_coverage_suspect() => "Measured waste",
        _ => "Waste",
    };
    let verb = match breakdown.overall.direction() {
        std::cmp::Ordering::Less => "fell",
        std::cmp::Ordering::Greater => "rose",
        std::cmp::Ordering::Equal => return format!("{subject} did not change: it went {}.", went(|side| side.wasted)),
    };
    let part = |hours: f64, less: &str, more: &str| {
        let hours =
            if comparison.is_scaled() { comparison.per_day([None, Some(hours)])[1].unwrap_or(0.0) } else { hours };
        let daily = if comparison.is_scaled() { " a day" } else { "" };
        format!("{}{daily} from {}", format::signed(amount(hours), hours), if hours <= 0.0 { less } else { more })
    };
    let mut terms =
        vec![part(parts.amount, "running less", "running more"), part(parts.rate, "running better", "running worse")];
    terms.extend((parts.new_owners > 0.0).then(|| part(parts.new_owners, "", "new owners")));
    terms.extend(
        (parts.coverage.abs() > NO_CHANGE * after.wasted)
            .then(|| part(parts.coverage, "a change in what is measured", "a change in what is measured")),
    );
    let last = terms.pop().unwrap_or_default();
    format!("{subject} {verb} {}: {} and {last}.", went(|side| side.wasted), terms.join(", "))
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Waste,
    Use,
    /// Or anything else that does not grow with the length of a period.
    Ratio,
}

/// One figure in both periods.
struct Line {
    key: &'static str,
    label: String,
    kind: Kind,
    unit: Unit,
    measure: Option<Measure>,
    values: [Option<f64>; 2],
    /// The earlier one at the later period's length.
    scaled: Option<f64>,
}

impl Line {
    fn is_daily(&self, comparison: &Comparison) -> bool {
        comparison.is_scaled() && self.kind != Kind::Ratio
    }

    fn tile_label(&self, comparison: &Comparison) -> String {
        format!("{}{}", self.label, if self.is_daily(comparison) { " a day" } else { "" })
    }
}

fn lines(comparison: &Comparison, overall: Change) -> Vec<Line> {
    let (noun, has_hours) = (comparison.noun(), comparison.has_hours());
    let [used, _, wasted] = comparison.measures();
    let of_sides = |key, label: String, kind, unit, value: fn(Side) -> Option<f64>| Line {
        key,
        label,
        kind,
        unit,
        measure: match kind {
            Kind::Waste => Some(wasted),
            Kind::Use => Some(used),
            Kind::Ratio => None,
        },
        values: [overall.earlier, overall.later].map(|side| value(side).filter(|_| has_hours)),
        scaled: value(overall.scaled).filter(|_| has_hours),
    };
    let of_measure = |key, measure: Measure| {
        let values = comparison.figures(measure);
        Line {
            key,
            label: measure.title().to_owned(),
            kind: Kind::Ratio,
            unit: measure.unit(),
            measure: Some(measure),
            values,
            scaled: values[0],
        }
    };
    let wasted = if comparison.is_of_gpus { "Wasted" } else { "Unused" };
    vec![
        of_sides("waste", format!("{wasted} {noun}"), Kind::Waste, Unit::Amount, Side::waste),
        of_sides("use", format!("Allocated {noun}"), Kind::Use, Unit::Amount, |side| Some(side.used)),
        of_measure("gpu_utilization", Measure::GpuUtilization),
        of_measure("cpu_efficiency", Measure::CpuEfficiency),
        of_measure("median_wait_seconds", Measure::WaitMedianSeconds),
        of_sides("coverage", "Measured".to_owned(), Kind::Ratio, Unit::Ratio, Side::coverage),
    ]
}

fn tile(comparison: &Comparison, overall: Change, line: &Line) -> Option<Figure> {
    let [was, is] = if line.is_daily(comparison) { comparison.per_day(line.values) } else { line.values };
    let show = |value: f64| line.unit.show(value);
    let detail = match was.zip(is) {
        _ if line.kind == Kind::Waste && overall.has_collapsed() => "not comparable".to_owned(),
        Some((was, is)) if show(was) == show(is) => format!("was {}", show(was)),
        Some((was, is)) => format!("was {} {}", show(was), if is > was { "▲" } else { "▼" }),
        None => String::new(),
    };
    known(&line.tile_label(comparison), is, show, detail)
}
