//! The answer to a query, as a file.

use serde_json::{Map, Value, json};

use super::json::{SCHEMA, window};
use crate::Scope;
use crate::contract::{Cell, Row, Table};
use crate::query::{Answer, Query};
use crate::render;

/// The filter and the conditions in words; `None` if they select everything.
fn describe(scope: &Scope, query: &Query) -> Option<String> {
    scope.narrowed(&query.conditions).describe()
}

/// For a reader: with the total as a last row, and with the filter as a note.
fn with_total(scope: &Scope, query: &Query, answer: &Answer) -> Table {
    let mut table = answer.table.clone();
    if !query.by.is_empty() {
        let total =
            |key: &str| answer.totals.iter().find(|(measure, _)| measure.key() == key).and_then(|(_, total)| *total);
        let mut cells: Vec<Cell> = table.columns.iter().map(|column| total(&column.key).into()).collect();
        let left_out = table.row_count - table.rows.len();
        cells[0] = if left_out > 0 {
            format!("Total of {} rows", crate::format::count(table.row_count as f64))
        } else {
            "Total".to_owned()
        }
        .into();
        table.rows.push(Row { cells, action: None });
        table.row_count = table.rows.len();
    }
    table.notes.extend(describe(scope, query).map(|filter| format!("Filter: {filter}")));
    table
}

/// An aligned table with rounded figures.
pub fn text(scope: &Scope, query: &Query, answer: &Answer) -> String {
    render::text::table(&with_total(scope, query, answer))
}

/// The rows alone, unrounded.
pub fn csv(answer: &Answer) -> Vec<u8> {
    render::csv::table(&answer.table)
}

/// The columns, the rows, the total, the filter and the window.
pub fn json(scope: &Scope, query: &Query, answer: &Answer) -> Value {
    let filter = render::json::filter(&scope.narrowed(&query.conditions));
    let total = answer
        .totals
        .iter()
        .map(|&(measure, total)| (measure.key().to_owned(), Cell::from(total).json(measure.unit())));
    let mut value = json!({
        "schema": SCHEMA, "columns": answer.table.columns, "rows": null, "total": total.collect::<Map<_, _>>(),
        "filter": filter, "window": window(scope),
    });
    if query.is_of_causes() {
        value["notes"] = json!(answer.table.notes);
    }
    value["rows"] = render::json::table(&answer.table)["rows"].take();
    value
}

/// A workbook of one sheet, with the filter below the rows. `now` is in epoch seconds.
pub fn xlsx(scope: &Scope, query: &Query, answer: &Answer, now: i64) -> Result<Vec<u8>, String> {
    let notes = describe(scope, query).map(|filter| format!("Filter: {filter}")).into_iter().collect();
    render::xlsx::workbook(&[Table { notes, ..answer.table.clone() }], now).map_err(|error| error.to_string())
}

/// The rows alone, with typed columns.
#[cfg(feature = "parquet")]
pub fn parquet(answer: &Answer) -> Result<Vec<u8>, String> {
    render::parquet::table(&answer.table).map_err(|error| error.to_string())
}
