//! Tables and filters as JSON.

use serde_json::{Map, Value, json};

use crate::Scope;
use crate::contract::{Cell, Dimension, Table};

/// Null if the report covers all of the loaded data.
pub(crate) fn filter(scope: &Scope) -> Value {
    let (filter, zone) = (&scope.filter, scope.zone());
    let Some(description) = scope.describe() else { return Value::Null };
    let [from, to] = filter.bounds().map(|end| end.map(|end| Cell::time(end, zone).raw()));
    let terms: Map<_, _> = Dimension::ALL
        .into_iter()
        .filter(|&dimension| filter.uses(dimension))
        .map(|dimension| (dimension.key().to_owned(), Value::from_iter(filter.values(dimension))))
        .collect();
    let mut value = json!({ "description": description, "from": from, "to": to, "terms": terms });
    if let conditions @ [_, ..] = scope.added_conditions() {
        value["where"] = conditions.iter().map(ToString::to_string).collect();
    }
    value
}

/// A table with its title, columns, rows and notes.
pub fn table(table: &Table) -> Value {
    let rows = table.rows.iter().map(|row| {
        table
            .columns
            .iter()
            .zip(&row.cells)
            .map(|(column, own)| (column.key.clone(), own.json(column.unit)))
            .collect::<Map<_, _>>()
    });
    let mut value = json!({ "title": table.title, "columns": table.columns, "rows": null, "notes": table.notes });
    // `json!` would copy them.
    value["rows"] = rows.collect();
    value
}
