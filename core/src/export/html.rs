//! One self-contained HTML file without scripts.

use crate::Scope;
pub use crate::render::html::document;
use crate::render::html::{element, page, sections, table};
use crate::report::{self, Options, Page, Purpose, Table, Unit, View};
use crate::settings::FIELDS;

/// The chosen views under the current filter, with the settings and caveats that they rest on.
pub fn report(scope: &Scope, options: &Options) -> String {
    let filter = scope.describe().unwrap_or("none".to_owned());
    let header = report::Header::of(scope);
    let sample = if header.is_sample { "Sample data. " } else { "" };
    let mut body = element(
        "p class=note",
        &format!(
            "{sample}Loaded: {}. Filter: {filter}. Times in {}. Made with idletally {}.",
            header.summary,
            header.zone,
            crate::VERSION
        ),
    );
    for view in crate::views::chosen_views(scope, options).into_iter().chain([View::Data]) {
        body += &element("h2", if view == View::Data { "Data, coverage and caveats" } else { view.label() });
        body += &sections(&report::build(scope, &Page::View(view), options, Purpose::Report));
    }
    let settings = scope.settings();
    let fixed = FIELDS
        .iter()
        .filter(|field| !field.key.starts_with("mail"))
        .map(|field| (field.label.to_owned(), (field.get)(settings)));
    let prices = settings
        .pricing
        .gpu_hour
        .iter()
        .map(|(model, price)| (format!("Price of a GPU-hour: {model}"), price.to_string()));
    let cards = settings.capacity.iter().map(|(pool, cards)| (format!("GPUs: {pool}"), cards.to_string()));
    let rows: Vec<_> = fixed.chain(prices).chain(cards).filter(|row| !row.1.is_empty()).collect();
    body += &element("h2", "Settings");
    body += &table(
        &Table::of("settings", "", &rows)
            .column("setting", "Setting", Unit::Text, |row| &*row.0)
            .column("value", "Value", Unit::Text, |row| &*row.1)
            .first_rows(rows.len())
            .done(),
    );
    page(
        &format!(
            "Cluster report{}",
            scope.covered().map(|period| format!(", {}", period.label(scope.zone()))).unwrap_or_default()
        ),
        &body,
    )
}
