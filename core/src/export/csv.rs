//! Tables as CSV, with unrounded numbers and blanks for what is unknown.

use crate::Scope;
use crate::render::csv::write;
pub use crate::render::csv::{neutral, table};
use crate::report::{self, JobList, JobQuery, Options};

/// Every table, each below a `# name` line.
pub fn all(scope: &Scope, options: &Options) -> Vec<u8> {
    let mut out = Vec::new();
    for table in report::all_tables(scope, options).iter().filter(|table| !table.rows.is_empty()) {
        out.extend(format!("{}# {}\n", if out.is_empty() { "" } else { "\n" }, table.name).bytes());
        write(&mut out, table, true);
    }
    out
}

/// One row for each record, arrays included.
pub fn jobs(scope: &Scope, query: &JobQuery) -> Vec<u8> {
    const BATCH: usize = 2000;
    let (mut list, mut out) = (JobList::new(scope, &JobQuery { collapses_arrays: false, ..query.clone() }), Vec::new());
    for offset in (0..list.count().max(1)).step_by(BATCH) {
        write(&mut out, &list.rows(scope, offset, BATCH), offset == 0);
    }
    out
}
