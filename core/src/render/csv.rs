//! Tables as CSV, with unrounded numbers and blanks for what is unknown.

use crate::contract::{Cell, Table};

/// A leading apostrophe keeps a spreadsheet from running text as a formula.
pub fn neutral(text: &str) -> String {
    let could_run = text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    if could_run { format!("'{text}") } else { text.to_owned() }
}

/// Appends a table, with or without its header.
pub fn write(out: &mut Vec<u8>, table: &Table, has_header: bool) {
    let header = has_header.then(|| table.columns.iter().map(|column| neutral(&column.key)).collect::<Vec<_>>());
    let cell = |cell: &Cell| if let Cell::Text(text) = cell { neutral(text) } else { cell.raw() };
    let mut writer = csv::Writer::from_writer(out);
    for record in header.into_iter().chain(table.rows.iter().map(|row| row.cells.iter().map(cell).collect())) {
        writer.write_record(record).expect("rows of one length can be written to memory");
    }
}

/// One table with its header.
pub fn table(table: &Table) -> Vec<u8> {
    let mut out = Vec::new();
    write(&mut out, table, true);
    out
}
