//! One module for each view and panel.

mod alerts;
mod answers;
mod bars;
mod build;
mod builder;
mod change;
mod charts;
mod cluster;
pub mod commands;
mod data;
mod efficiency;
pub mod export;
mod gpu;
mod header;
mod heat_map;
pub mod inspect;
mod job;
mod jobs;
mod overview;
mod reclaim;
mod requests;
mod settings;
mod share;
mod sizing;
mod statistics;
mod top;
mod tracking;
mod waits;
mod waste;

pub use build::{all_tables, build, tables};
pub(crate) use build::{build_all, reported_views};
use builder::{Builder, Part};
pub(crate) use export::chosen_views;
pub use header::Header;
pub use inspect::inspect;

use crate::contract::{Action, Button, Page, Purpose, View};
use crate::{Dimension, Scope};

fn fill(page: &mut Builder, what: &Page) {
    match what {
        Page::View(View::Data) => data::view(page),
        Page::View(_) if is_empty_selection(page) => {}
        Page::View(View::Overview) => overview::view(page),
        Page::View(View::Waste) => waste::view(page),
        Page::View(View::Top) => top::view(page),
        Page::View(View::Jobs) => jobs::view(page),
        Page::View(View::Gpus) => heat_map::view(page),
        Page::View(View::Usage) if !page.scope.has_jobs() => cluster::part(page),
        Page::View(View::Usage) => page.parts(
            "usage.part",
            &[
                (cluster::part, "cluster", "Cluster"),
                (tracking::part, "tracking", "Over time"),
                (efficiency::part, "efficiency", "Efficiency"),
                (statistics::part, "statistics", "Statistics"),
            ],
        ),
        Page::View(View::Queue) if !page.scope.has_jobs() => reclaim::part(page),
        Page::View(View::Queue) => {
            let mut parts: [(Part, _, _); 2] =
                [(reclaim::part, "reclaim", "Buy or reclaim"), (waits::part, "waits", "Waiting times")];
            if !crate::query::waste::is_measurable(page.scope) {
                parts.reverse();
            }
            page.parts("queue.part", &parts);
        }
        Page::View(View::Change) => change::view(page),
        Page::View(View::Alerts) => alerts::view(page),
        Page::View(View::Share) => share::view(page),
        Page::Job(place) => job::panel(page, *place),
        Page::Array(place) => job::array_panel(page, *place),
        Page::Gpu { device, period } => gpu::panel(page, *device, *period),
        Page::Finding { party, device, period } => gpu::finding_panel(page, *party, *device, *period),
        Page::Notice { alert, who } => alerts::notice(page, alert, who),
        Page::AlertForm(alert) => alerts::form(page, alert),
        Page::Settings => settings::panel(page),
        Page::Export => export::panel(page),
        Page::Commands => export::commands_panel(page),
    }
}

fn is_empty_selection(page: &mut Builder) -> bool {
    let scope = page.scope;
    let is_empty =
        scope.filter != Default::default() && scope.selected.is_empty() && scope.usage().total_hours() == 0.0;
    if is_empty && page.purpose != Purpose::Data {
        page.answer(if scope.has_jobs() { "No job matches this filter." } else { "No GPU time matches this filter." });
        page.buttons([Button::new("Clear the filter", Action::ClearFilter)]);
    }
    is_empty && page.purpose != Purpose::Data
}

/// Those of the dimensions that the jobs have values for, as choices of a control.
fn dimensions(scope: &Scope, wanted: &[Dimension]) -> Vec<(Dimension, &'static str, &'static str)> {
    let has = |dimension: &&Dimension| !scope.facets().choices[**dimension as usize].is_empty();
    wanted.iter().filter(has).map(|&dimension| (dimension, dimension.key(), dimension.label())).collect()
}

fn filter_by(dimension: Dimension, value: &str) -> Option<Action> {
    (!value.is_empty() && !value.starts_with('(')).then(|| Action::Filter(dimension, value.to_owned()))
}

fn or_unnamed(text: &str) -> &str {
    if text.is_empty() { "(not given)" } else { text }
}

fn show(view: View, term: Option<(Dimension, String)>, options: &[(&str, &str)]) -> Action {
    Action::Show {
        view,
        term,
        options: options.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect(),
    }
}
