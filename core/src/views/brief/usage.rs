//! What there was, what was used and wasted, and by whom.

use super::super::charts::{self, Shade, figure, known, share};
use super::super::{Builder, basis, organization};
use super::{cut_to, listed, short};
use crate::contract::{Block, Body, Chart, Figure, Ink, Unit};
use crate::diagnostic::Severity;
use crate::format::{amount, capitalize, money, percent, plural};
use crate::query::Measure::{self, *};
use crate::query::Row;
use crate::query::brief::{Brief, Outcome, hours_in_use};

const TERMS: &str = "A GPU is a processor for AI and simulation, and a GPU-hour is one of them for one hour. A job \
    reserves its GPUs, so nobody else can use them, whether or not it gives them work.";

fn shade(outcome: Outcome) -> Shade {
    let (label, ink) = match outcome {
        Outcome::Worked => ("Working", Ink::Productive),
        Outcome::Light => ("Light work", Ink::Low),
        Outcome::Paused => ("Short pauses", Ink::Brief),
        Outcome::Wasted => ("Wasted", Ink::Idle),
        Outcome::Unmeasured => ("Not measured", Ink::Unmeasured),
    };
    Shade { label, ink }
}

fn headline(brief: &Brief) -> String {
    let (scope, totals) = (&brief.scope, &brief.totals);
    let worth = |cost: Option<f64>| cost.map(|own| format!(", worth {}", scope.settings().pricing.text(own)));
    let (all, cost) = (plural(totals.or_zero(AllocatedGpuHours), "GPU-hour"), worth(totals.get(GpuCost)));
    let used = format!("People reserved {all}{}.", cost.unwrap_or_default());
    let Some((waste, part)) = totals.get(WasteGpuHours).zip(totals.get(WasteShare)) else {
        return format!("{used} Whether the GPUs did any work in that time was not measured.");
    };
    let base = match amount(totals.or_zero(MeasuredGpuHours)) {
        measured if measured == amount(totals.or_zero(AllocatedGpuHours)) => "Of those".to_owned(),
        measured => format!("Of the {measured} that were measured"),
    };
    let cost = totals.get(WasteCost).map(|own| format!(", worth {}", money(own, &scope.settings().pricing.currency)));
    match waste > 0.0 {
        true => {
            format!("{used} {base}, {} ({}) did no work{}.", amount(waste), percent(part), cost.unwrap_or_default())
        }
        false => format!("{used} {base}, none was wasted."),
    }
}

fn of_capacity(brief: &Brief) -> String {
    let scope = &brief.scope;
    let Some(capacity) = &brief.capacity else {
        if crate::query::demand::is_of_some_holders(scope) {
            return String::new();
        }
        let peak = brief.peak_in_use.filter(|&gpus| gpus > 0.0).map(amount);
        let peak = peak.map(|gpus| format!("; the most reserved at once was {gpus}")).unwrap_or_default();
        return format!("How many GPUs there were to reserve is not known{peak}.");
    };
    let (mean, when) = (capacity.mean_cards, capacity.period.label(scope.zone()));
    let gpus = match (mean - mean.round()).abs() < 0.005 || mean < 10.0 {
        true => plural(mean, "GPU"),
        false => format!("about {}", plural(mean.round(), "GPU")),
    };
    let had = if capacity.source == "telemetry" { format!("we monitored {gpus}") } else { format!("we had {gpus}") };
    let rate = capacity.rate().map(|rate| format!(", and {} of their time was reserved", percent(rate)));
    let hours = (!brief.is_capacity_of_all()).then(|| format!(" ({})", plural(capacity.provided_hours, "GPU-hour")));
    format!("During {when}, {had}{}{}.", hours.unwrap_or_default(), rate.unwrap_or_default())
}

fn tiles(page: &mut Builder, brief: &Brief) -> Vec<Figure> {
    let (scope, totals, pricing) = (&brief.scope, &brief.totals, &brief.scope.settings().pricing);
    let worth = |cost: Option<f64>| cost.map(|own| format!("worth {}", money(own, &pricing.currency)));
    let had = brief.capacity.as_ref().filter(|_| brief.is_capacity_of_all()).and_then(|own| {
        let worth =
            brief.capacity_worth().map(|own| format!("about {} at the mean price", money(own, &pricing.currency)));
        known("GPU-hours available", own.provided_hours, amount, worth.unwrap_or_default())
    });
    let mut tile = |label: &str, hours: Measure, cost: Measure| {
        page.link_figure(label, totals.has(hours).then(|| scope.origin(&[]).open(label, Unit::Amount, hours)));
        known(label, totals.get(hours), amount, worth(totals.get(cost)).unwrap_or_default())
            .unwrap_or_else(|| figure(label, "Not measured".to_owned(), ""))
    };
    let used =
        [tile("GPU-hours reserved", AllocatedGpuHours, GpuCost), tile("GPU-hours wasted", WasteGpuHours, WasteCost)];
    let wait = brief
        .waits
        .and_then(|[median, _]| known("Typical wait", median, super::waits::in_words, "for a GPU job to start"));
    had.into_iter().chain(used).chain(wait).collect()
}

pub fn summary(page: &mut Builder, brief: &Brief) {
    let (scope, totals) = (&brief.scope, &brief.totals);
    page.answer(headline(brief));
    let figures = tiles(page, brief);
    page.add(Block::Figures(figures));
    page.text(format!("{TERMS} {}", of_capacity(brief)).trim_end());
    let unpriced = (totals.has(UnpricedHours) && totals.has(PricedCost)).then(|| {
        format!(
            "There is no price for {}, so there is no total in money. The other hours are worth {}.",
            plural(totals.or_zero(UnpricedHours), "GPU-hour"),
            scope.settings().pricing.text(totals.or_zero(PricedCost))
        )
    });
    let filter = || crate::format::shorten(&basis::filter(scope, &|by| super::is_withheld(brief, by)), 120);
    let part = basis::is_narrowed(scope).then(|| format!("This is about a part of the whole ({}).", filter()));
    let caveats = Vec::from_iter([part, basis::shortfall(scope), unpriced].into_iter().flatten()).join(" ");
    if !caveats.is_empty() {
        page.notice(Severity::Warning, caveats, "", Vec::new());
    }
    page.section("outcomes", "Where the reserved hours went");
    for (outcome, _) in &brief.outcomes {
        let rows =
            scope.narrowed(&[outcome.condition()]).origin(&[]).open("GPU-hours", Unit::Amount, AllocatedGpuHours);
        page.link_figure(shade(*outcome).label, rows);
    }
    let part = |&(outcome, hours): &(Outcome, f64)| {
        let Shade { label, ink } = shade(outcome);
        Some((ink, known(label, hours, amount, share(hours, totals.or_zero(AllocatedGpuHours)))?))
    };
    page.add(Block::Split(brief.outcomes.iter().filter_map(part).collect()));
    page.chart(|| {
        let calendar = scope.calendar(&scope.trend_spans(), None)?;
        let series = Outcome::over_time(&calendar).map(|(outcome, hours)| shade(outcome).bars(hours)).into();
        let hours = format!("GPU-hours reserved per {}", calendar.grain.noun());
        Chart { series, ..charts::calendar(scope, "brief_trend", "The same over time", &hours, &calendar) }
            .unless_blank()
    });
}

/// `None` for the rest.
pub fn group_name(brief: &Brief, row: &Row) -> Option<String> {
    (!row.is_rest()).then(|| brief.naming.name(row.value()).unwrap_or("(name withheld)".to_owned()))
}

pub fn groups(page: &mut Builder, brief: &Brief) {
    let Some((per, (leaders, part))) = brief.per.zip(brief.leaders()) else { return };
    let (rows, nouns) = (brief.charted_groups(), organization::plural_of(per));
    page.section("groups", &format!("The {nouns} that used most"));
    let named: Option<Vec<String>> = leaders.iter().map(|row| Some(short(&brief.naming.name(row.value())?))).collect();
    let who = named.map_or_else(|| format!("The {} largest", leaders.len()), |names| listed(&names));
    let unlisted = brief.groups.iter().find(|row| row.value().label(&brief.scope) == crate::query::NOT_LISTED);
    let unlisted = unlisted.filter(|row| row.has(AllocatedGpuHours)).map(|row| {
        let part = share(row.or_zero(AllocatedGpuHours), brief.totals.or_zero(AllocatedGpuHours));
        format!(" Another {part} is of people who are not listed.")
    });
    page.text(format!("{who} reserved {} of the hours.{}", percent(part), unlisted.unwrap_or_default()));
    let slot = |row: &Row| {
        let name = group_name(brief, row).map_or("All others".to_owned(), |name| cut_to(&name, 26));
        let hours = amount(row.or_zero(AllocatedGpuHours));
        let cost = row.get(GpuCost).map(|cost| money(cost, &brief.scope.settings().pricing.currency));
        (format!("{name} ({})", cost.unwrap_or(hours)), row.link())
    };
    let series = match brief.totals.has(MeasuredGpuHours) {
        true => vec![
            Shade { label: "Not wasted", ink: Ink::Productive }.bars(rows.iter().map(hours_in_use)),
            charts::bars(shade(Outcome::Wasted), rows, WasteGpuHours),
            charts::bars(shade(Outcome::Unmeasured), rows, UnmeasuredHours),
        ],
        false => vec![charts::bars(Shade { label: "Reserved", ink: Ink::Unknown }, rows, AllocatedGpuHours)],
    };
    let title = format!("GPU-hours of the largest {nouns}");
    let chart = Chart::new("brief_groups", &title, &capitalize(&nouns), "GPU-hours reserved", Unit::Amount);
    page.chart(|| {
        Chart { slots: rows.iter().map(slot).collect(), series, body: Body::Ranking, ..chart }.unless_blank()
    });
}
