//! One module for each view and panel.

pub(crate) mod about;
mod alerts;
mod aliases;
mod array;
mod bars;
pub(crate) mod basis;
pub(crate) mod brief;
mod build;
mod builder;
mod causes;
mod change;
mod charts;
pub(crate) mod choices;
mod cluster;
pub mod commands;
mod data;
mod efficiency;
mod explore;
pub mod export;
mod get_data;
mod gpu;
mod gpus;
mod header;
pub(crate) mod headline;
pub mod inspect;
mod job;
mod job_logs;
mod jobs;
mod log;
mod mapping;
pub(crate) mod organization;
mod overview;
mod people;
mod places;
mod reclaim;
mod rows;
mod savings;
mod search;
mod settings;
mod share;
mod sizing;
pub(crate) mod statements;
mod statistics;
mod subject;
mod tiles;
pub mod timeline;
mod top;
mod tracking;
mod verdicts;
mod waits;
mod waste;
pub(crate) mod whatif;

pub use build::{all_tables, build, screen, tables};
pub(crate) use build::{build_all, reported_views, tables_of};
use builder::{Builder, Choice, Part};
pub(crate) use export::chosen_views;
pub use header::Header;
pub use inspect::inspect;

use crate::contract::{Action, Button, Handout, Page, Purpose, View, ViewOption};
use crate::model::Evidence;
use crate::query::{Row, Value};
use crate::{Dimension, Scope};

fn fill(page: &mut Builder, what: &Page) {
    match what {
        Page::View(View::Data) => data::view(page),
        Page::View(View::Share) => share::view(page),
        Page::View(View::Reports) => places::reports(page),
        Page::View(View::Explore) => explore::view(page),
        Page::View(_) if is_empty_selection(page) => {}
        Page::View(View::Overview) => overview::view(page),
        Page::View(View::Waste) => waste::view(page),
        Page::View(View::Top) => top::view(page),
        Page::View(View::Jobs) => jobs::view(page),
        Page::View(View::Timeline) => timeline::view(page),
        Page::View(View::Capacity) => places::capacity(page),
        Page::View(View::Contact) => places::contact(page),
        Page::View(View::Gpus) => gpus::view(page),
        Page::View(View::Usage) if !page.scope.has_jobs() => cluster::part(page),
        Page::View(View::Usage) => page.parts(
            ViewOption::UsagePart,
            &[
                Choice::new(cluster::part, "cluster", "Cluster"),
                Choice::new(tracking::part, "tracking", "Over time"),
                Choice::new(efficiency::part, "efficiency", "Efficiency"),
                Choice::new(statistics::part, "statistics", "Statistics"),
            ],
        ),
        Page::View(View::Queue) => places::queue(page),
        Page::View(View::Change) => change::view(page),
        Page::View(View::Alerts) => alerts::view(page),
        Page::Job(place) => job::panel(page, *place),
        Page::Array(place) => array::panel(page, *place),
        Page::Gpu { device, period } => gpu::panel(page, *device, *period),
        Page::Finding { party, device, period } => gpu::finding_panel(page, *party, *device, *period),
        Page::Notice { alert, who } => alerts::notice(page, alert, who),
        Page::Message(who) => people::message(page, who),
        Page::AlertForm(alert) => alerts::form(page, alert),
        Page::Subject(subject) => subject::view(page, subject),
        Page::Narrowed(view, subject) => {
            page.within(&page.scope.narrowed(&[subject.into()]), |page| fill(page, &Page::View(*view)))
        }
        Page::Rows(tally) => rows::view(page, tally),
        Page::Search => search::view(page),
        Page::Cells(cells) => {
            if let Some(Action::Open(own)) = &cells.own {
                fill(page, own);
            }
        }
        Page::Handout(Handout::Template) => organization::part(page),
        Page::Handout(Handout::Brief) => brief::part(page),
        Page::Handout(Handout::Digests | Handout::ContactLog) => people::part(page),
        Page::Handout(Handout::Statements | Handout::StatementWorkbooks) => statements::part(page),
        Page::Settings => settings::panel(page),
        Page::Export => export::panel(page),
        Page::Commands => [get_data::panel, job_logs::sections].iter().for_each(|part| part(page)),
    }
}

fn is_empty_selection(page: &mut Builder) -> bool {
    let scope = page.scope;
    let is_empty = scope.is_filtered() && scope.is_empty();
    if is_empty && page.purpose != Purpose::Data {
        page.answer(if scope.has_jobs() { "No job matches this filter." } else { "No GPU time matches this filter." });
        page.buttons([Button::new("Clear the filter", Action::ClearFilter)]);
    }
    is_empty && page.purpose != Purpose::Data
}

fn has_values(scope: &Scope, dimension: Dimension) -> bool {
    !scope.facets().choices[dimension as usize].is_empty()
}

/// Those of the dimensions that the data has values for, as choices of a control.
fn dimensions(scope: &Scope, wanted: &[Dimension]) -> Vec<Choice<'static, Dimension>> {
    wanted.iter().copied().filter(|&dimension| has_values(scope, dimension)).map(Choice::from).collect()
}

/// A row's value, with the name of a job beside its ID.
fn row_name(scope: &Scope, row: &Row) -> String {
    let name = if let Value::Job(place) = row.value() { scope.text(scope.jobs().get(*place).name) } else { "" };
    format!("{} {name}", row.value().name(scope)).trim_end().to_owned()
}

fn evidence_name(scope: &Scope, value: &Value) -> &'static str {
    value.index().map_or("", |index| Evidence::ALL[index].name(scope.scheduler()))
}

/// The selected time in which the data is complete.
fn window_label(scope: &Scope) -> String {
    let spans: Vec<String> = scope.complete().iter().map(|span| span.label(scope.zone())).collect();
    if spans.is_empty() { "the whole export".to_owned() } else { spans.join(" and ") }
}
