//! The policy for a bundle, and what it would do to each column.

use super::Builder;
use crate::bundle::{Category, Policy, STATEMENT, columns};
use crate::contract::{Action, Button, Input, ViewOption};
use crate::diagnostic::Severity;
use crate::format::capitalize;
use crate::import::Document;

pub fn view(page: &mut Builder) {
    super::aliases::lookup(page);
    page.section("share", if page.scope.workspace.keyring().is_empty() { "" } else { "A new bundle" });
    if let Some((cause, remedy)) = crate::bundle::refusal(page.scope) {
        page.notice(Severity::Warning, cause, remedy, vec![Button::new("Clear the filter", Action::ClearFilter)]);
    } else if (page.scope.has_jobs() || page.scope.has_samples()) && !super::is_empty_selection(page) {
        policy(page);
    }
}

fn policy(page: &mut Builder) {
    let (scope, policy) = (page.scope, Policy::from_options(page.options));
    page.answer(
        "Write the selected data as one zip with the names replaced. It opens here on the same selection, with the same hours and efficiencies.",
    );
    page.text(STATEMENT);

    page.half_section("share-keep", "Keep real names");
    page.text("Whatever is not ticked is replaced.");
    for category in Category::ALL.iter().filter(|&&category| policy.keeps(category) || is_loaded(page.scope, category))
    {
        page.switch(category.option(), &capitalize(category.label()), false);
    }

    page.half_section("share-options", "Options");
    page.switch(ViewOption::ShiftTimes, "Shift all times by a secret number of weeks", false);
    page.switch(ViewOption::SharePrices, "Include prices", false);
    if page.switch(ViewOption::AggregatesOnly, "Aggregates only", false) {
        page.input(
            ViewOption::SmallestGroup,
            "Merge groups smaller than",
            &Policy::default().smallest_group.to_string(),
            Input::Number,
        );
    }
    if let Some(fault) = policy.fault() {
        page.refuse(ViewOption::SmallestGroup, fault.to_owned());
    }
    if policy.reuses_key || scope.workspace().documents().any(|document| matches!(document, Document::Key(_))) {
        page.switch(ViewOption::ReuseKey, "Reuse the loaded key, for the same aliases as before", false);
    } else {
        page.text("Each bundle gets a fresh key. For the same aliases as last time, add that bundle's key file.");
    }

    page.section("share-columns", "");
    page.buttons([Button::primary("Prepare and check the bundle", Action::PrepareBundle)]);
    if policy.fault().is_none() {
        page.table(columns::treatments(scope, &policy));
    }
}

/// Whether the loaded kinds of data can have such names.
fn is_loaded(scope: &crate::Scope, category: Category) -> bool {
    match category {
        Category::Node | Category::Model | Category::JobId => true,
        Category::Gpu | Category::Namespace | Category::Pod | Category::Container => {
            crate::query::inventory::has_series(scope)
        }
        _ => scope.has_jobs(),
    }
}
