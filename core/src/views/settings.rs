//! The Settings panel.

use super::Builder;
use crate::Dimension;
use crate::contract::{Action, Button, Download};
use crate::settings::{CAPACITY_PREFIX, Change, FIELDS, PRICE_PREFIX, ValueKind};
use crate::sorting::Order;

/// A field for each name: those already set, and those found in the data.
fn entries(
    page: &mut Builder,
    prefix: &str,
    set: &[(String, f64)],
    found: Vec<String>,
    label: impl Fn(&str) -> String,
) {
    let is_set = |name: &String| set.iter().any(|entry| entry.0.eq_ignore_ascii_case(name));
    let mut all: Vec<_> = set
        .iter()
        .map(|entry| (entry.0.clone(), entry.1.to_string()))
        .chain(found.into_iter().filter(|name| !is_set(name)).map(|name| (name, String::new())))
        .collect();
    all.order_by_key(|entry| (!["default", "total"].contains(&&*entry.0), entry.0.to_lowercase()));
    all.iter().for_each(|(name, value)| {
        page.custom_setting(&format!("{prefix}{name}"), &label(name), value, ValueKind::Amount)
    });
}

pub fn panel(page: &mut Builder) {
    let (settings, choices) = (page.scope.settings(), &page.scope.facets().choices);
    let models =
        || choices[Dimension::GpuModel as usize].iter().filter(|model| !model.contains(" + ")).take(20).cloned();
    page.section("reading", "Settings");
    page.text("Changes apply at once. The page remembers nothing: save the settings, and drop the file here next time or pass it as --settings.");
    ["timezone", "step_seconds", "labels_as_allocation"].into_iter().for_each(|key| page.setting(key));
    page.buttons([Button::primary("Save settings", Action::Download(Download::Settings))]);

    page.section("prices", "Prices");
    page.setting("pricing.currency");
    entries(
        page,
        PRICE_PREFIX,
        &settings.pricing.gpu_hour,
        ["default".to_owned()].into_iter().chain(models()).collect(),
        |model| format!("GPU-hour: {model}"),
    );
    ["pricing.cpu_hour", "pricing.kwh", "pricing.example"].into_iter().for_each(|key| page.setting(key));
    page.buttons([
        Button::new("Use example prices", Action::Set(Change::new("pricing", "example"))),
        Button::new("Clear prices", Action::Set(Change::new("pricing", ""))),
    ]);

    page.section("thresholds", "Thresholds");
    FIELDS.iter().filter(|field| field.key.starts_with("thresholds.")).for_each(|field| page.setting(field.key));

    page.section("capacity", "Capacity and budgets");
    let partitions = choices[Dimension::Partition as usize].iter().take(20).cloned();
    let mut pools: Vec<String> = ["total".to_owned()].into_iter().chain(partitions).chain(models()).collect();
    pools.sort_unstable();
    pools.dedup();
    entries(page, CAPACITY_PREFIX, &settings.capacity, pools, |pool| format!("GPUs: {pool}"));
    ["budget.gpu_hours", "budget.cpu_hours"].into_iter().for_each(|key| page.setting(key));
}
