//! The report and the tables, to hand over.

use super::{Builder, reported_views};
use crate::Scope;
use crate::contract::ViewOption;
use crate::contract::{Action, Button, Download, Options, View};

fn option(view: View) -> ViewOption {
    ViewOption::InReport(view.label().to_lowercase())
}

/// The caveats are always in a report. Alerts name people, so they are in it only on request.
fn optional_views(scope: &Scope) -> impl Iterator<Item = (View, bool)> {
    reported_views(scope).into_iter().filter(|&view| view != View::Data).map(|view| (view, view != View::Alerts))
}

/// The views that go into the report.
pub fn chosen_views(scope: &Scope, options: &Options) -> Vec<View> {
    optional_views(scope)
        .filter(|&(view, is_usual)| option(view).get(options).map_or(is_usual, |value| value == "true"))
        .map(|view| view.0)
        .collect()
}

pub fn panel(page: &mut Builder) {
    page.section("report", "Export");
    page.text("One HTML file without scripts, under the current filter, with the settings, coverage and caveats. It prints to PDF.");
    for (view, is_usual) in optional_views(page.scope) {
        page.switch(option(view), view.label(), is_usual);
    }
    page.buttons([Button::primary("Export report", Action::Download(Download::Html))]);
    page.section("tables", "All tables");
    page.text("These files hold real names. To send data outside, use Reports > Share.");
    page.buttons([
        Button::new("Workbook (xlsx)", Action::Download(Download::Workbook)),
        Button::new("JSON", Action::Download(Download::Json)),
    ]);
}
