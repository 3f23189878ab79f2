//! One self-contained HTML file without scripts.

use crate::Scope;
pub use crate::render::html::document;
use crate::render::html::{element, page, sections, table};
use crate::report::{self, Options, Page, Purpose, Table, Unit, View};
use crate::settings::FIELDS;
use crate::views::about;

/// The chosen views under the current filter, with the settings and caveats that they rest on.
pub fn report(scope: &Scope, options: &Options) -> String {
    let loaded = format!("Loaded: {}. Made with idletally {}.", report::Header::of(scope).summary, crate::VERSION);
    let lines = about::facts(scope).into_iter().map(|(subject, text)| format!("{subject}: {text}")).chain([loaded]);
    let mut body: String = lines.map(|line| element("p class=note", &line)).collect();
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
    page(&about::title(scope), &body)
}
