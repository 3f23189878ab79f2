//! The report and the tables, to hand over.

use super::{Builder, about, reported_views};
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
    page.text("The parts that are ticked, under the current filter. The report is one HTML file without scripts, which prints to PDF. The workbook opens on the headline figures.");
    for (view, is_usual) in optional_views(page.scope) {
        page.switch(option(view), view.label(), is_usual);
    }
    page.buttons([
        Button::primary("Export report", Action::Download(Download::Html)),
        Button::new("Workbook (xlsx)", Action::Download(Download::Workbook)),
    ]);
    page.section("tables", "All tables");
    page.text("Every table, whatever is ticked, including the people who are due a notice. All these files hold real names: to send data outside, use Reports > Share.");
    page.buttons([
        Button::new("CSV (zip)", Action::Download(Download::all_csv())),
        Button::new("JSON", Action::Download(Download::Json)),
    ]);
    page.section("basis", "What each file states");
    about::facts(page.scope).into_iter().for_each(|(subject, text)| page.text(format!("{subject}: {text}")));
}
