//! Tables as CSV, with unrounded numbers and blanks for what is unknown.

use crate::contract::{Cell, Table};

/// Spreadsheets in East Asian locales take the full-width and small forms for the plain ones.
const FORMULA_SIGNS: [char; 12] = ['=', '+', '-', '@', '＝', '＋', '－', '＠', '﹦', '﹢', '﹣', '﹫'];
/// A spreadsheet that splits on `;` or tabs finds our quotes in mid-cell and ignores them, so each of these starts a cell.
const CELL_BREAKS: [char; 4] = [';', '\t', '\r', '\n'];

fn could_run(cell: &str) -> bool {
    let may_be_dropped = |c: char| c.is_whitespace() || c.is_control() || matches!(c, '"' | '\u{200b}' | '\u{feff}');
    cell.trim_start_matches(may_be_dropped).starts_with(FORMULA_SIGNS)
}

/// Puts `guard` before each part of a text that could become a cell and run as a formula.
pub(crate) fn guarded(text: &str, guard: char, is_break: impl Fn(char) -> bool) -> String {
    let mut safe = String::with_capacity(text.len());
    for part in text.split_inclusive(|c| CELL_BREAKS.contains(&c) || is_break(c)) {
        if could_run(part) || safe.is_empty() && part.starts_with(['\t', '\r', '\n']) {
            safe.push(guard);
        }
        safe.push_str(part);
    }
    safe
}

/// An apostrophe keeps a spreadsheet from running text as a formula, whichever separator it splits on.
pub fn neutral(text: &str) -> String {
    guarded(text, '\'', |_| false)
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
