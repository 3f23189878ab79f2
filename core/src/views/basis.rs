//! What a file that is handed over rests on, in words for someone who did not make it.

use crate::contract::{Dimension, Filter};
use crate::engine::bundles::has_shifted_times;
use crate::format::{amount, percent};
use crate::query::Measure::{AllocatedGpuHours, MeasuredShare};
use crate::query::{By, Condition};
use crate::sorting::Order;
use crate::time::{Grain, Period};
use crate::{Scope, Source};

/// The period that was asked for, as far as it has ends; else all of the data.
pub fn period(scope: &Scope) -> Option<Period> {
    let ([from, to], data) = (scope.filter.bounds(), scope.extent());
    Some(Period { from: from.or(data.map(|own| own.from))?, to: to.or(data.map(|own| own.to))? })
}

/// As `--period` takes it, if it is a whole month, quarter or year.
fn calendar_name(scope: &Scope, period: Period) -> Option<String> {
    let (zone, date) = (scope.zone(), scope.zone().date(period.from));
    let names = [
        zone.format(period.from, "%Y-%m"),
        format!("{}-Q{}", date.year(), (date.month() + 2) / 3),
        date.year().to_string(),
    ];
    names.into_iter().find(|name| Period::named(name, zone) == Some(period))
}

/// `March 2026`, `Q1 2026`, `3–5 Mar 2026`.
pub fn label(scope: &Scope, period: Period) -> String {
    match calendar_name(scope, period) {
        Some(_) if Grain::Month.around(period.from, scope.zone()) == period => {
            scope.zone().format(period.from, "%B %Y")
        }
        Some(name) => name.rsplit('-').collect::<Vec<_>>().join(" "),
        None => period.label(scope.zone()),
    }
}

pub fn period_label(scope: &Scope) -> String {
    period(scope).map_or("all loaded data".to_owned(), |period| label(scope, period))
}

/// What the names of the files start with, such as `statement-2026-03`.
pub fn file_stem(scope: &Scope, kind: &str) -> String {
    let days = |own: Period| [own.from, own.to - 1].map(|at| scope.zone().format(at, "%F")).join("_");
    let period = period(scope).map(|own| calendar_name(scope, own).unwrap_or_else(|| days(own)));
    let parts =
        [is_sample(scope).then_some("sample"), Some(kind), period.as_deref(), is_narrowed(scope).then_some("filtered")];
    parts.into_iter().flatten().collect::<Vec<_>>().join("-")
}

pub fn is_sample(scope: &Scope) -> bool {
    scope.workspace.sources().iter().any(|source| source.upload == Source::SAMPLE_UPLOAD)
}

pub fn is_narrowed(scope: &Scope) -> bool {
    !scope.is_only_by(&[])
}

/// The filter without its period. Of the dimensions that `is_withheld`, it says only that they narrow it.
pub fn filter(scope: &Scope, is_withheld: &dyn Fn(By) -> bool) -> String {
    let withheld: Vec<Dimension> = Dimension::ALL.into_iter().filter(|&own| is_withheld(own.into())).collect();
    let (hidden, shown): (Vec<Condition>, Vec<Condition>) =
        scope.added_conditions().iter().cloned().partition(|own| own.dimension().is_some_and(is_withheld));
    let terms = Filter { period: None, ..scope.filter.without(&withheld) }.describe(scope.zone());
    let hidden = withheld
        .into_iter()
        .filter(|&own| scope.filter.uses(own))
        .map(By::from)
        .chain(hidden.iter().filter_map(Condition::dimension));
    let hidden = hidden.map(|by| format!("only some {}", super::organization::plural_of(by)));
    let parts: Vec<String> = crate::query::describe::describe(terms, &shown).into_iter().chain(hidden).collect();
    if parts.is_empty() { "none".to_owned() } else { parts.join("; ") }
}

/// A sentence, if the records are complete for clearly less than the period.
pub fn shortfall(scope: &Scope) -> Option<String> {
    const NEARLY_ALL: f64 = 0.95;
    let period = period(scope)?;
    let complete = crate::engine::window::clipped(scope.complete_spans(), period);
    let seconds: i64 = complete.iter().map(|span| span.seconds()).sum();
    ((seconds as f64) < NEARLY_ALL * period.seconds() as f64).then(|| match seconds {
        0 => "The records are complete for no part of this period, so the real figures may be higher.".to_owned(),
        _ => format!(
            "The records are complete only for {}, so the real figures for the period may be higher.",
            super::window_label(scope)
        ),
    })
}

/// How much of some GPU-hours has evidence of what the GPUs did.
pub fn coverage(row: &crate::query::Row) -> String {
    match row.get(MeasuredShare) {
        _ if !row.has(AllocatedGpuHours) => "There are no GPU-hours to measure.".to_owned(),
        Some(share) if share > 0.0 => {
            format!(
                "What the GPUs did was measured for {} of the {} GPU-hours.",
                percent(share),
                amount(row.or_zero(AllocatedGpuHours))
            )
        }
        _ => "What the GPUs did was not measured, so waste is unknown.".to_owned(),
    }
}

/// The price list.
pub fn prices(scope: &Scope) -> String {
    let pricing = &scope.settings().pricing;
    let of_gpu = |(model, price): &(String, f64)| match model.eq_ignore_ascii_case("default") {
        true => format!("{} {price}", if pricing.gpu_hour.len() > 1 { "other models" } else { "any model" }),
        false => format!("{model} {price}"),
    };
    let mut entries: Vec<&(String, f64)> = pricing.gpu_hour.iter().collect();
    entries.order_by_key(|(model, _)| model.eq_ignore_ascii_case("default"));
    let gpus = Vec::from_iter(entries.into_iter().map(of_gpu)).join(", ");
    let parts = [
        (!gpus.is_empty()).then(|| format!("a GPU-hour: {gpus}")),
        pricing.cpu_hour.map(|price| format!("a CPU-hour: {price}")),
    ];
    match Vec::from_iter(parts.into_iter().flatten()).join("; ") {
        list if list.is_empty() => "None are set.".to_owned(),
        list => {
            format!("{} {}, for {list}.", if pricing.is_example { "Example prices in" } else { "In" }, pricing.currency)
        }
    }
}

/// As (subject, text).
pub fn facts(
    scope: &Scope,
    totals: &crate::query::Row,
    is_withheld: &dyn Fn(By) -> bool,
) -> Vec<(&'static str, String)> {
    let dates = Filter { period: period(scope), terms: Vec::new() }.describe(scope.zone());
    let dates = dates.map_or("All loaded data".to_owned(), |text| text.replace("Period: ", ""));
    let complete =
        shortfall(scope).unwrap_or_else(|| format!("The records are complete for {}.", super::window_label(scope)));
    let coverage = match scope.workspace.aggregates().next() {
        Some(_) if !scope.has_jobs() && !scope.has_samples() => {
            "Only totals are loaded. They do not say for how long the records were complete.".to_owned()
        }
        _ => format!("{complete} {}", coverage(totals)),
    };
    let shift = if has_shifted_times(scope.workspace) { " The bundle's dates are shifted by whole weeks." } else { "" };
    let sample = is_sample(scope).then(|| ("Data", "Sample data: a made-up cluster.".to_owned()));
    let facts = [
        ("Period", format!("{dates}, in the time zone {}.{shift}", scope.zone().name())),
        ("Filter", crate::format::capitalize(&filter(scope, is_withheld)) + "."),
        ("Coverage", coverage),
        ("Prices", prices(scope)),
    ];
    sample.into_iter().chain(facts).collect()
}
