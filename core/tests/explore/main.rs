//! Explore, and the conditions and choices of the filter bar.

#[path = "../common/mod.rs"]
mod common;

mod answers;
#[cfg(all(feature = "cli", unix))]
mod command;
mod conditions;
mod saved;

use common::screen::Shown;
use idletally::Scope;
use idletally::report::{Options, Page, View, ViewOption};

const EXPLORE: Page = Page::View(View::Explore);

/// GPU-hours: ann 8 + 4, bo 6, cy 1. Nothing ran on 3 March, and job 3 crosses midnight.
const JOBS: &str = "\
JobID|User|JobName|State|Submit|Start|End|Elapsed|AllocTRES
1|ann|train, big|COMPLETED|2026-03-01T09:00:00|2026-03-01T10:00:00|2026-03-01T12:00:00|02:00:00|cpu=4,gres/gpu=4
2|ann|my run|FAILED|2026-03-02T10:00:00|2026-03-02T10:00:00|2026-03-02T14:00:00|04:00:00|cpu=1,gres/gpu=1
3|bo|it's $(touch x) `y`|FAILED|2026-03-01T20:00:00|2026-03-01T23:00:00|2026-03-02T02:00:00|03:00:00|cpu=2,gres/gpu=2
4|cy|Train|COMPLETED|2026-03-04T10:00:00|2026-03-04T10:00:00|2026-03-04T11:00:00|01:00:00|cpu=1,gres/gpu=1
";

fn question(measures: &str, by: &str, conditions: &str) -> Options {
    let keys = |list: &str| {
        Vec::from_iter(list.split(',').filter(|key| !key.is_empty()).chain(["none"; 6]).map(str::to_owned))
    };
    let measures = (0..6).zip(keys(measures)).map(|(index, key)| ViewOption::ExploreMeasure(index).set(key));
    let by = (0..2).zip(keys(by)).map(|(index, key)| ViewOption::ExploreBy(index).set(key));
    measures.chain(by).chain([ViewOption::ExploreWhere.set(conditions)]).collect()
}

fn ask(scope: &Scope, measures: &str, by: &str, conditions: &str) -> Shown {
    Shown::of(scope, &EXPLORE, &question(measures, by, conditions))
}

/// The answer's rows, as `ann 12`.
fn rows(shown: &Shown) -> Vec<String> {
    let rows = shown.table("query").into_iter().flat_map(|table| &table.rows);
    rows.map(|row| row.cells.iter().map(|cell| cell.raw()).collect::<Vec<_>>().join(" ")).collect()
}

fn download(scope: &Scope, options: &Options) -> String {
    let table = idletally::report::Download::Table { page: EXPLORE, name: "query".to_owned() };
    String::from_utf8(idletally::export::download(scope, &table, options, 0).unwrap().bytes).unwrap()
}

fn sample() -> idletally::Workspace {
    let mut workspace = idletally::Workspace::default();
    idletally::sample::files(1).iter().for_each(|(name, bytes)| workspace.load(name, bytes));
    workspace
}
