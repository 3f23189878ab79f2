//! Tables as CSV, with unrounded numbers and blanks for what is unknown.

use super::File;
use crate::render::csv::{guarded, write};
pub use crate::render::csv::{neutral, table};
use crate::report::{self, JobList, JobQuery, Options};
use crate::views::about;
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

/// A file for each table, under its name, and then `about.txt`, which says what they are of.
pub fn files(scope: &Scope, options: &Options) -> Vec<File> {
    let tables = report::all_tables(scope, options);
    let file = |own: &report::Table| File {
        name: format::file_name(&own.name) + ".csv",
        media_type: "text/csv",
        bytes: table(own),
    };
    let mut files: Vec<File> = tables.iter().map(file).collect();
    let mut text =
        super::about::text(scope) + &about::of_alerts(scope).map(|own| format!("Alerts: {own}\n")).unwrap_or_default();
    // A folder may still hold tables of an earlier run.
    text += &format!("Made with idletally {}. This is about the files below, and no others.\n\n", crate::VERSION);
    for (table, file) in tables.iter().zip(&files) {
        let lines = [&table.title].into_iter().chain(&table.notes).filter(|line| !line.is_empty());
        text += &format!("{}\n", file.name);
        text.extend(lines.map(|line| format!("    {}\n", format::printable(line))));
    }
    files.push(File { name: "about.txt".to_owned(), media_type: "text/plain", bytes: text.into_bytes() });
    files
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
