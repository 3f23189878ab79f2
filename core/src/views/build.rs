//! Builds a page, or all the views of a report.

use super::Builder;
use crate::Scope;
use crate::contract::{Block, Options, Page, Purpose, Screen, Section, Table, View};

impl View {
    /// Whether it has to do with the kind of data that is loaded.
    pub fn applies(self, scope: &Scope) -> bool {
        let (has_jobs, has_samples) = (scope.has_jobs(), scope.has_samples());
        match self {
            View::Overview | View::Data => true,
            View::Jobs => has_jobs,
            View::Gpus => has_samples,
            View::Waste | View::Top | View::Timeline | View::Capacity | View::Explore => has_jobs || has_samples,
            View::Share | View::Reports => has_jobs || has_samples || !scope.workspace.keyring().is_empty(),
            View::Usage | View::Queue | View::Change | View::Alerts | View::Contact => {
                has_jobs || scope.fleet().has_allocation
            }
        }
    }
}

/// The sections of a view or a panel.
pub fn build(scope: &Scope, page: &Page, options: &Options, purpose: Purpose) -> Vec<Section> {
    let mut builder = Builder::new(scope, options, purpose);
    super::fill(&mut builder, page);
    builder.finish().sections
}

/// The same for the screen, with where its names and figures lead.
pub fn screen(scope: &Scope, page: &Page, options: &Options) -> Screen {
    let mut builder = Builder::new(scope, options, Purpose::Screen);
    super::fill(&mut builder, page);
    Screen { tabs: View::TABS.iter().copied().filter(|tab| tab.applies(scope)).collect(), ..builder.finish() }
}

pub(crate) fn build_all(scope: &Scope, views: &[View], options: &Options, purpose: Purpose) -> Vec<Vec<Section>> {
    let build = |view: View| build(scope, &Page::View(view), options, purpose);
    side_by_side(views, &|&view| build(view))
}

/// In threads, where there are any.
pub(super) fn side_by_side<T: Sync, R: Send>(items: &[T], work: &(dyn Fn(&T) -> R + Sync)) -> Vec<R> {
    if cfg!(target_family = "wasm") {
        return items.iter().map(work).collect();
    }
    std::thread::scope(|threads| {
        let threads: Vec<_> = items.iter().map(|item| threads.spawn(move || work(item))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

/// The tables among some sections.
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
    tables_of(scope, &reported_views(scope), options)
}

/// The same of some views.
pub(crate) fn tables_of(scope: &Scope, views: &[View], options: &Options) -> Vec<Table> {
    let sections = build_all(scope, views, options, Purpose::Data).into_iter().flatten();
    let mut seen = crate::model::Set::default();
    let tables = sections
        .flat_map(|section| section.blocks)
        .filter_map(|block| if let Block::Table(table) = block { Some(table) } else { None });
    tables.filter(|table| seen.insert(table.name.clone())).collect()
}
