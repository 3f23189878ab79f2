//! One figure for each question: the ledger, the window and queries.

mod agreement;
mod cases;
#[cfg(feature = "cli")]
mod command;
#[path = "../common/mod.rs"]
mod common;
mod queries;
mod window;

use idletally::query::{self, By, Condition, Measure, Query};
use idletally::report::{self, Block, Options, Page, Purpose, View};
use idletally::time::Period;
use idletally::{Dimension, Filter, Scope, Workspace};
use serde_json::Value;

/// 1 March 2026.
const MARCH: i64 = 1_772_323_200;
const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

fn sample() -> Workspace {
    let mut workspace = Workspace::default();
    idletally::sample::files(1).iter().for_each(|(name, bytes)| workspace.load(name, bytes));
    workspace
}

fn fault(path: &str) -> Vec<u8> {
    common::fixture(&format!("faults/{path}"))
}

fn only(dimension: Dimension, value: &str) -> Filter {
    Filter { period: None, terms: vec![(dimension, value.to_owned())] }
}

/// From the start of one day of March to the end of another.
fn days(first: i64, last: i64) -> Filter {
    Filter { period: Some(Period { from: MARCH + (first - 1) * DAY, to: MARCH + last * DAY }), terms: Vec::new() }
}

/// The answer to a query, as its JSON.
#[track_caller]
fn ask(scope: &Scope, measures: &[Measure], by: &[By], conditions: &str) -> Value {
    let mut query = Query::new(measures, by);
    query.conditions = Condition::parse(conditions).unwrap();
    idletally::export::query::json(scope, &query, &query::run(scope, &query).unwrap())
}

#[track_caller]
fn total(scope: &Scope, measure: Measure, conditions: &str) -> Option<f64> {
    ask(scope, &[measure], &[], conditions)["total"][measure.key()].as_f64()
}

fn blocks(scope: &Scope, view: View, options: &Options) -> Vec<Block> {
    let sections = report::build(scope, &Page::View(view), options, Purpose::Screen);
    sections.into_iter().flat_map(|section| section.blocks).collect()
}

/// All that a view says outside its tables and charts.
fn words(scope: &Scope, view: View, options: &Options) -> String {
    let text = |block: Block| match block {
        Block::Answer(text) | Block::Text(text) => vec![text],
        Block::Notice(notice) => vec![notice.text],
        Block::Figures(figures) => {
            figures.iter().map(|own| format!("{} {} {}", own.label, own.text, own.change)).collect()
        }
        _ => Vec::new(),
    };
    blocks(scope, view, options).into_iter().flat_map(text).collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn assert_says(text: &str, phrase: &str) {
    assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
}
