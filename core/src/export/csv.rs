//! Tables as CSV, with unrounded numbers and blanks for what is unknown.

use crate::Scope;
use crate::report::{self, Cell, JobList, JobQuery, Options, Table};

/// A leading apostrophe keeps a spreadsheet from running text as a formula.
pub fn neutral(text: &str) -> String {
    let could_run = text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    if could_run { format!("'{text}") } else { text.to_owned() }
}

fn write(out: &mut Vec<u8>, table: &Table, has_header: bool) {
    let header = has_header.then(|| table.columns.iter().map(|column| neutral(&column.key)).collect::<Vec<_>>());
    let cell = |cell: &Cell| if let Cell::Text(text) = cell { neutral(text) } else { cell.raw() };
    let mut writer = csv::Writer::from_writer(out);
    for record in header.into_iter().chain(table.rows.iter().map(|row| row.cells.iter().map(cell).collect())) {
        writer.write_record(record).expect("rows of one length can be written to memory");
    }
}

pub fn table(table: &Table) -> Vec<u8> {
    let mut out = Vec::new();
    write(&mut out, table, true);
    out
}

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
