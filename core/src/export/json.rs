//! The JSON report: unrounded numbers, ratios from 0 to 1, and null for what is not known.

use serde_json::{Value, json};

use crate::Scope;
use crate::query::figures;
use crate::render::json::filter;
pub use crate::render::json::table;
use crate::report::{self, Cell, Options};

/// The version of the report and of a query's answer.
pub const SCHEMA: u32 = 1;

/// The whole report.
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
        "window": window(scope),
        "basis": super::about::json(scope),
        "waste": figures::waste(scope),
        "jobs": figures::jobs(scope),
        "telemetry": figures::telemetry(scope),
        "tables": null,
        "files": scope.workspace.sources().iter().map(file).collect::<Vec<_>>(),
        "diagnostics": scope.diagnostics(),
    });
    value["tables"] = report::all_tables(scope, options).iter().map(|own| (own.name.clone(), table(own))).collect();
    value
}

/// Where the data is complete, in epoch seconds.
pub(super) fn window(scope: &Scope) -> Value {
    scope.window().map(|window| json!({ "from": window.from, "to": window.to })).into()
}
