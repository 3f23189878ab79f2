//! The panels that hand data over and that help to get it.

use super::Choice;
use super::commands::{self, SlurmVersion};
use super::{Builder, reported_views};
use crate::Scope;
use crate::contract::ViewOption;
use crate::contract::{Action, Block, Button, Download, Input, Options, View};
use crate::diagnostic::Severity;
use crate::time::{DAY, Period};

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

pub fn commands_panel(page: &mut Builder) {
    let zone = page.scope.zone();
    page.section("period", "Get the data");
    // The library has no clock; the page passes the day in.
    let today = page
        .option(ViewOption::Today)
        .and_then(|today| zone.parse(today))
        .or(page.scope.usual().map(|extent| extent.to))
        .unwrap_or(30 * DAY);
    let from = page.input(ViewOption::CommandsFrom, "From", &zone.format(today - 30 * DAY, "%F"), Input::Date);
    let to = page.input(ViewOption::CommandsTo, "Up to, not including", &zone.format(today, "%F"), Input::Date);
    let Some(period) = zone
        .parse(&from)
        .zip(zone.parse(&to))
        .map(|(from, to)| Period { from, to })
        .filter(|period| period.seconds() > 0)
    else {
        return page.notice(Severity::Warning, "The period must end after it starts.", "", Vec::new());
    };
    page.section("slurm", "Slurm");
    let versions = [
        Choice::new(SlurmVersion::Current, "21.08", "21.08 or later"),
        Choice::new(SlurmVersion::Older, "18.08", "18.08 to 20.11"),
        Choice::new(SlurmVersion::Oldest, "17.11", "Older"),
    ];
    let version = page.choose(ViewOption::SlurmVersion, "Version", &versions).unwrap_or(SlurmVersion::Current);
    page.add(Block::Code(commands::sacct_with_all_steps(&from, &to, version)));
    page.section("prometheus", "Prometheus");
    let url = page.input(ViewOption::PrometheusUrl, "Address", "http://localhost:9090", Input::Text(Vec::new()));
    let step =
        page.input(ViewOption::PrometheusStep, "Step in seconds", "300", Input::Number).parse().unwrap_or(300).max(1);
    page.text("Save this as a file and run it with sh where Prometheus can be reached, then drop the gpu-export folder here. Behind a login, set PROMETHEUS_USER or PROMETHEUS_TOKEN first.");
    page.add(Block::Code(commands::prometheus(&url, period, step)));
}
