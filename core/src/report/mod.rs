//! Views: each is one function from a [`Scope`] to sections, and appears on the page and in every export.

mod block;
mod builder;
pub mod commands;
pub(crate) mod figures;
mod header;
mod job_columns;
mod job_list;
mod needs;
mod table;
mod views;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use block::{Action, Block, Button, Control, Download, Figure, Input, Notice, Prepared, Section};
pub(crate) use builder::{Builder, Part};
pub use header::Header;
pub(crate) use job_columns::job_table;
pub use job_list::{JobList, JobQuery};
pub(crate) use needs::Need;
pub use table::{Cell, Column, Row, Table, Unit};
pub(crate) use views::export::chosen_views;
pub use views::inspect::inspect;

use crate::time::Period;
use crate::{JobRef, Scope};

/// The state of the views' own controls, by key.
pub type Options = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum View {
    Overview,
    Waste,
    Top,
    Jobs,
    Gpus,
    Usage,
    Queue,
    Change,
    Alerts,
    Share,
    Data,
}

impl View {
    pub const ALL: &[View] = {
        use View::*;
        &[Overview, Waste, Top, Jobs, Gpus, Usage, Queue, Change, Alerts, Share, Data]
    };

    pub fn label(self) -> &'static str {
        ["Overview", "Waste", "Top", "Jobs", "GPUs", "Usage", "Queue", "Change", "Alerts", "Share", "Data"]
            [self as usize]
    }

    /// Whether it has to do with the kind of data that is loaded.
    pub fn applies(self, scope: &Scope) -> bool {
        let (has_jobs, has_samples) = (scope.has_jobs(), scope.has_samples());
        match self {
            View::Overview | View::Data => true,
            View::Jobs => has_jobs,
            View::Gpus => has_samples,
            View::Waste | View::Top | View::Share => has_jobs || has_samples,
            View::Usage | View::Queue | View::Change | View::Alerts => has_jobs || scope.fleet().has_allocation,
        }
    }
}

/// A view, or a panel that opens above one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Page {
    View(View),
    Job(JobRef),
    /// By any of its tasks.
    Array(JobRef),
    Gpu {
        device: u32,
        period: Option<Period>,
    },
    Finding {
        party: u32,
        device: u32,
        period: Period,
    },
    Notice {
        alert: String,
        who: String,
    },
    AlertForm(String),
    Settings,
    Export,
    Commands,
}

/// Who will read the sections.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// With controls, and only the chosen part of a view.
    Screen,
    /// Every part, each with the chosen grouping.
    Report,
    /// Every part with every grouping, and no charts.
    Data,
}

pub fn build(scope: &Scope, page: &Page, options: &Options, purpose: Purpose) -> Vec<Section> {
    let mut builder = Builder::new(scope, options, purpose);
    views::fill(&mut builder, page);
    builder.finish()
}

/// Side by side, where there are threads.
pub(crate) fn build_all(scope: &Scope, views: &[View], options: &Options, purpose: Purpose) -> Vec<Vec<Section>> {
    let build = |view: View| build(scope, &Page::View(view), options, purpose);
    if cfg!(target_family = "wasm") {
        return views.iter().copied().map(build).collect();
    }
    std::thread::scope(|threads| {
        // Every view first waits for the sums by user. This has a use for a core meanwhile.
        threads.spawn(|| scope.by(crate::Dimension::Account));
        let threads: Vec<_> = views.iter().map(|&view| threads.spawn(move || build(view))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

pub fn tables(sections: &[Section]) -> impl Iterator<Item = &Table> {
    sections
        .iter()
        .flat_map(|section| &section.blocks)
        .filter_map(|block| if let Block::Table(table) = block { Some(table) } else { None })
}

/// The views that make up a report.
pub(crate) fn reported_views(scope: &Scope) -> Vec<View> {
    View::ALL.iter().copied().filter(|view| !matches!(view, View::Jobs | View::Share) && view.applies(scope)).collect()
}

/// Every table of every view, each once.
pub fn all_tables(scope: &Scope, options: &Options) -> Vec<Table> {
    let sections = build_all(scope, &reported_views(scope), options, Purpose::Data).into_iter().flatten();
    let mut seen = crate::model::Set::default();
    let tables = sections
        .flat_map(|section| section.blocks)
        .filter_map(|block| if let Block::Table(table) = block { Some(table) } else { None });
    tables.filter(|table| seen.insert(table.name.clone())).collect()
}
