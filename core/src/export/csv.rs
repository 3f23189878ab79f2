//! Tables as CSV, with unrounded numbers and blanks for what is unknown.

use crate::render::csv::{guarded, write};
pub use crate::render::csv::{neutral, table};
use crate::report::{self, JobList, JobQuery, Options};
use crate::{Scope, format};

/// Every table, each below a `# name` line.
pub fn all(scope: &Scope, options: &Options) -> Vec<u8> {
    let mut out = Vec::new();
    for table in report::all_tables(scope, options).iter().filter(|table| !table.rows.is_empty()) {
        // An alert's table has the name that the user gave the alert, and this line has no quotes.
        let name = guarded(&format::printable(&table.name), '\'', |c| c == ',').replace('"', "'");
        out.extend(format!("{}# {name}\n", if out.is_empty() { "" } else { "\n" }).bytes());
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
