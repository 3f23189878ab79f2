//! The answer to a query, as a file.

use serde_json::{Map, Value, json};

use super::about;
use super::json::{SCHEMA, window};
use crate::Scope;
use crate::contract::{Cell, Row, Table};
use crate::query::{Answer, Query};
use crate::render;

/// What the answer rests on, line by line.
fn basis(scope: &Scope, query: &Query) -> Vec<String> {
    about::text(&scope.narrowed(&query.conditions)).lines().map(str::to_owned).collect()
}

/// For a reader: with the total as a last row, and with its basis as notes.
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
    table.notes.extend([String::new()].into_iter().chain(basis(scope, query)));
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

/// The columns, the rows, the total, the filter, the window and the basis.
pub fn json(scope: &Scope, query: &Query, answer: &Answer) -> Value {
    let filter = render::json::filter(&scope.narrowed(&query.conditions));
    let total = answer
        .totals
        .iter()
        .map(|&(measure, total)| (measure.key().to_owned(), Cell::from(total).json(measure.unit())));
    let mut value = json!({
        "schema": SCHEMA, "columns": answer.table.columns, "rows": null, "total": total.collect::<Map<_, _>>(),
        "filter": filter, "window": window(scope), "basis": about::json(&scope.narrowed(&query.conditions)),
    });
    if query.is_of_causes() {
        value["notes"] = json!(answer.table.notes);
    }
    value["rows"] = render::json::table(&answer.table)["rows"].take();
    value
}

/// A workbook of one sheet, with the basis below the rows. `now` is in epoch seconds.
pub fn xlsx(scope: &Scope, query: &Query, answer: &Answer, now: i64) -> Result<Vec<u8>, String> {
    let notes = basis(scope, query);
    render::xlsx::workbook(&[Table { notes, ..answer.table.clone() }], now).map_err(|error| error.to_string())
}

/// The rows with typed columns, and the basis as JSON under the metadata key `idletally`.
#[cfg(feature = "parquet")]
pub fn parquet(scope: &Scope, query: &Query, answer: &Answer) -> Result<Vec<u8>, String> {
    let basis = about::json(&scope.narrowed(&query.conditions)).to_string();
    render::parquet::table(&answer.table, basis).map_err(|error| error.to_string())
}
