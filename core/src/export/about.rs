//! What a file is of: as lines of text, as JSON, or in its name.

use serde_json::{Map, Value, json};

use crate::alerts::{self, Outcome};
use crate::contract::{JobQuery, Options, Page, View, ViewOption};
use crate::format::{download_name, percent};
use crate::query::Measure::{AllocatedGpuHours, MeasuredGpuHours, MeasuredShare};
use crate::query::breakdown::Breakdown;
use crate::query::{Condition, describe};
use crate::views::{about, basis};
use crate::{Scope, render};

/// In bytes. With these, a name stays within what file systems allow.
const LONGEST_NAME: usize = 50;
const LONGEST_FILTER: usize = 60;

/// Longer signs come first.
const SIGNS_IN_WORDS: [(&str, &str); 8] = [
    ("!=", "-not-"),
    ("<=", "-at-most-"),
    (">=", "-at-least-"),
    ("<", "-under-"),
    (">", "-over-"),
    ("~", "-like-"),
    ("=", "-"),
    ("\"", ""),
];

/// A line each for the period and zone, the filter, the coverage and the prices. Sample data says so first.
pub fn text(scope: &Scope) -> String {
    about::facts(scope).into_iter().map(|(subject, text)| format!("{subject}: {text}\n")).collect()
}

/// The same for programs. Times are epoch seconds.
pub fn json(scope: &Scope) -> Value {
    let (total, pricing) =
        (scope.whatever_the_cause().total(&[AllocatedGpuHours, MeasuredGpuHours]), &scope.settings().pricing);
    let gpu_hour: Map<_, _> = pricing.gpu_hour.iter().map(|(model, price)| (model.clone(), json!(price))).collect();
    json!({
        "sample": basis::is_sample(scope),
        "period": basis::period(scope).map(|own| json!({ "from": own.from, "to": own.to })),
        "timezone": scope.zone().name(),
        "filter": render::json::filter(scope)["description"],
        "allocated_gpu_hours": total.get(AllocatedGpuHours),
        "measured_gpu_hours": total.get(MeasuredGpuHours),
        "prices": {
            "currency": pricing.currency, "example": pricing.is_example,
            "gpu_hour": gpu_hour, "cpu_hour": pricing.cpu_hour, "kwh": pricing.kwh,
        },
    })
}

/// The selection over the days that the alerts look at.
pub fn within_alert_days<'a>(scope: &Scope<'a>) -> Scope<'a> {
    scope.within(alerts::window(scope))
}

/// The name, without an extension, of a table or a chart that a page shows. Some pages have a selection of their own.
pub fn file_stem(scope: &Scope, page: &Page, options: &Options, name: &str) -> String {
    let (scope, more) = match page {
        Page::Subject(subject) | Page::Narrowed(_, subject) => (scope.narrowed(&[subject.into()]), Vec::new()),
        Page::Job(place) | Page::Array(place) => (scope.clone(), vec![format!("job={}", scope.job_id(*place))]),
        Page::Gpu { device, period } => {
            (scope.within(period.or(scope.filter.period)), vec![crate::query::Value::Gpu(*device).name(scope)])
        }
        Page::Finding { device, period, .. } => {
            (scope.within(Some(*period)), vec![crate::query::Value::Gpu(*device).name(scope)])
        }
        Page::Rows(tally) => match Breakdown::of(scope, tally, Outcome::parts_of) {
            Some(own) => (own.scope.clone(), own.names().into_iter().map(|(name, _)| name).collect()),
            None => (scope.clone(), Vec::new()),
        },
        Page::View(View::Explore) => {
            let typed = Condition::parse_among(
                ViewOption::ExploreWhere.get(options).unwrap_or_default(),
                &scope.org_dimensions(),
            );
            (scope.narrowed(&typed.unwrap_or_default()), Vec::new())
        }
        Page::View(View::Timeline) => (scope.clone(), vec!["in-sight".to_owned()]),
        Page::View(View::Alerts) => (within_alert_days(scope), Vec::new()),
        Page::View(View::Contact)
            if ViewOption::ContactPart.get(options).is_none_or(|part| !["change", "follow-ups"].contains(&part)) =>
        {
            (within_alert_days(scope), Vec::new())
        }
        _ if !page.is_filtered() => (Scope::everything(scope.workspace), Vec::new()),
        _ => (scope.clone(), Vec::new()),
    };
    stem(&scope, name, more)
}

/// The same of the job table.
pub(super) fn of_jobs(scope: &Scope, query: &JobQuery) -> String {
    let search = Some(query.search.trim()).filter(|text| !text.is_empty());
    stem(scope, "jobs", Vec::from_iter(search.map(|text| format!("search={text}"))))
}

/// `top_users-2026-03-filtered-account-dept2-Europe_Berlin-94pct-measured-USD`
fn stem(scope: &Scope, name: &str, more: Vec<String>) -> String {
    let terms = scope.filter.terms.iter().map(|(dimension, value)| format!("{}={value}", dimension.key()));
    let added = Some(describe::terms(scope.added_conditions())).filter(|text| !text.is_empty());
    let filter = Vec::from_iter(terms.chain(added).chain(more)).join(" ");
    let mut filter = SIGNS_IN_WORDS.iter().fold(filter, |text, (sign, word)| text.replace(sign, word));
    if filter.len() > LONGEST_FILTER {
        filter = format!("{}-and-more", &filter[..filter.floor_char_boundary(LONGEST_FILTER - 9)]);
    }
    let coverage = match scope.whatever_the_cause().figure(MeasuredShare) {
        Some(share) if share > 0.0 => {
            format!("{}-measured", percent(share).replace('%', "pct").replace('<', "under-").replace('>', "over-"))
        }
        Some(_) => "unmeasured".to_owned(),
        None => String::new(),
    };
    let pricing = &scope.settings().pricing;
    let prices = match () {
        _ if pricing.gpu_hour.is_empty() && pricing.cpu_hour.or(pricing.kwh).is_none() => "no-prices",
        _ if pricing.is_example => "example-prices",
        _ => &pricing.currency,
    };
    let start = basis::file_stem(scope, &name[..name.floor_char_boundary(LONGEST_NAME)]);
    let zone = scope.zone().name().replace('+', "plus");
    let parts = [&start, &filter, &zone, &coverage, prices];
    download_name(&Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("-"))
}
