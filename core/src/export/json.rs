//! The JSON report: unrounded numbers, ratios from 0 to 1, and null for what is not known.

use serde_json::{Map, Value, json};

use crate::report::{self, Cell, Options, Table, Unit, figures};
use crate::{Dimension, Scope};

pub const SCHEMA: u32 = 1;

pub(crate) fn cell(cell: &Cell, unit: Unit) -> Value {
    match cell {
        Cell::Missing => Value::Null,
        Cell::Number(number) if matches!(unit, Unit::Count | Unit::Ordinal) && number.fract() == 0.0 => {
            json!(*number as i64)
        }
        Cell::Number(number) => json!(number),
        _ => cell.raw().into(),
    }
}

/// Null if the report covers all of the loaded data.
pub(crate) fn filter(scope: &Scope) -> Value {
    let (filter, zone) = (&scope.filter, scope.zone());
    let Some(description) = filter.describe(zone) else { return Value::Null };
    let [from, to] = filter.bounds().map(|end| end.map(|end| Cell::time(end, zone).raw()));
    let terms: Map<_, _> = Dimension::ALL
        .into_iter()
        .filter(|&dimension| filter.uses(dimension))
        .map(|dimension| (dimension.key().to_owned(), Value::from_iter(filter.values(dimension))))
        .collect();
    json!({ "description": description, "from": from, "to": to, "terms": terms })
}

pub fn table(table: &Table) -> Value {
    let rows = table.rows.iter().map(|row| {
        table
            .columns
            .iter()
            .zip(&row.cells)
            .map(|(column, own)| (column.key.clone(), cell(own, column.unit)))
            .collect::<Map<_, _>>()
    });
    let mut value = json!({ "title": table.title, "columns": table.columns, "rows": null, "notes": table.notes });
    // `json!` would copy them.
    value["rows"] = rows.collect();
    value
}

pub fn analysis(scope: &Scope, options: &Options) -> Value {
    let file = |source: &crate::Source| {
        let report = &source.report;
        json!({
            "name": report.name, "format": report.format, "loaded": report.refusal.is_none(), "rows_read": report.rows_read,
            "rows_merged": report.rows_merged, "rows_skipped": report.rows_skipped, "duplicate_records": source.duplicates,
        })
    };
    let (zone, pricing) = (scope.zone(), &scope.settings().pricing);
    let mut value = json!({
        "schema": SCHEMA,
        "period": scope.covered().map(|period| json!({ "from": Cell::time(period.from, zone).raw(), "to": Cell::time(period.to, zone).raw() })),
        "filter": filter(scope),
        "timezone": zone.name(),
        "currency": pricing.currency,
        "example_prices": pricing.is_example,
        "jobs": figures::jobs(scope),
        "telemetry": figures::telemetry(scope),
        "tables": null,
        "files": scope.workspace.sources().iter().map(file).collect::<Vec<_>>(),
        "diagnostics": scope.diagnostics(),
    });
    value["tables"] = report::all_tables(scope, options).iter().map(|own| (own.name.clone(), table(own))).collect();
    value
}
