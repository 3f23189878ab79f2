//! What is typed is understood or refused at its field, and what is shown fits the data.

#[path = "../common/mod.rs"]
mod common;

mod data;
mod fields;
mod job;
mod notices;

use common::screen::{Shown, options};
use idletally::report::Page;
use idletally::{Filter, Workspace};

fn show(workspace: &mut Workspace, page: Page, typed: &[(&str, &str)]) -> Shown {
    Shown::of(&workspace.scope(&Filter::default()), &page, &options(typed))
}
