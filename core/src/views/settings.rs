//! The Settings panel.

use super::Builder;
use crate::Dimension;
use crate::contract::{Action, Button, Download};
use crate::model::hardware::contains_words;
use crate::settings::{CAPACITY_PREFIX, Change, FIELDS, PRICE_PREFIX, ValueKind, typed};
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

/// One field for each model in the data, under the name that has its price. A price that another outranks has none.
fn prices(page: &mut Builder) {
    let (models, pricing) = (page.scope.models(), &page.scope.settings().pricing);
    let keys: Vec<Option<&String>> =
        models.known().map(|model| model.price_entry(pricing).map(|(key, _)| key)).collect();
    let is_outranked = |key: &String| {
        !keys.contains(&Some(key))
            && models.known().flat_map(|model| &model.names).any(|name| contains_words(name, key))
    };
    let set: Vec<(String, f64)> = pricing.gpu_hour.iter().filter(|(key, _)| !is_outranked(key)).cloned().collect();
    let has_own = |key: Option<&String>| key.is_some() && keys.iter().filter(|own| **own == key).count() == 1;
    let others = models.known().zip(&keys).filter(|(_, key)| !has_own(**key)).map(|(model, _)| model.name.clone());
    let found = ["default".to_owned()].into_iter().chain(others.take(20)).collect();
    entries(page, PRICE_PREFIX, &set, found, typed::price_label);
}

pub fn panel(page: &mut Builder) {
    let (settings, choices) = (page.scope.settings(), &page.scope.facets().choices);
    let models = || choices[Dimension::GpuModel as usize].iter().take(20).cloned();
    page.section("reading", "Settings");
    page.text("Changes apply at once. The page remembers nothing: save the settings, and drop the file here next time or pass it as --settings.");
    ["timezone", "step_seconds", "labels_as_allocation"].into_iter().for_each(|key| page.setting(key));
    page.buttons([Button::primary("Save settings", Action::Download(Download::Settings))]);

    if page.scope.extent().is_some() {
        page.section("window", "Window");
        let window = super::window_label(&crate::Scope::everything(page.scope.workspace));
        page.text(format!("Trends, rates, comparisons and occupancy use {window}, where the data is complete. Give the start and the end of the export, or leave them blank to have them found."));
        ["window.from", "window.to"].into_iter().for_each(|key| page.setting(key));
    }

    super::mapping::saved(page);

    page.section("prices", "Prices");
    page.setting("pricing.currency");
    prices(page);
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
    pools.order();
    pools.dedup();
    entries(page, CAPACITY_PREFIX, &settings.capacity, pools, typed::capacity_label);
    ["budget.gpu_hours", "budget.cpu_hours"].into_iter().for_each(|key| page.setting(key));
}
