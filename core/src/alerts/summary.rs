//! All alerts together, as the command prints them.

use serde_json::{Map, Value, json};

use super::kind::Audience;
use super::{Outcome, running, window};
use crate::Scope;
use crate::format::{plural, printable};
use crate::model::{JobRef, Set};
use crate::report::Cell;

const NAMES_SHOWN: usize = 3;

/// Whom to contact, in one sentence.
pub(crate) fn answer(outcomes: &[Outcome]) -> String {
    let mut seen = Set::default();
    let due = outcomes
        .iter()
        .flat_map(|outcome| outcome.due().map(|case| (outcome.rule().kind.audience.noun(), case.who.as_str())));
    let due: Vec<_> = due.filter(|&who| seen.insert(who)).collect();
    let unchecked = outcomes.iter().filter(|outcome| !outcome.has_evidence).count();
    if due.is_empty() {
        return match unchecked {
            _ if outcomes.is_empty() => "No alert is set up for this kind of data.".to_owned(),
            0 => "Nobody is due a notice.".to_owned(),
            _ if unchecked == outcomes.len() => "No alert could be checked against this data.".to_owned(),
            _ => format!("Nobody is due a notice, but {} could not be checked.", plural(unchecked as f64, "alert")),
        };
    }
    let counts = [Audience::Users, Audience::Namespaces]
        .map(|audience| (due.iter().filter(|who| who.0 == audience.noun()).count(), audience.noun()));
    let counts: Vec<_> =
        counts.iter().filter(|count| count.0 > 0).map(|&(count, noun)| plural(count as f64, noun)).collect();
    let names: Vec<_> = due.iter().take(NAMES_SHOWN).map(|who| printable(who.1)).collect();
    format!(
        "Contact {}{} {}.",
        counts.join(" and "),
        if due.len() > NAMES_SHOWN { ", starting with" } else { ":" },
        names.join(", ")
    )
}

/// The selected jobs that were running with no GPU in use.
pub(crate) fn running_jobs(scope: &Scope) -> Vec<JobRef> {
    running::at_zero(scope, &scope.selected)
}

pub fn text(scope: &Scope) -> String {
    let outcomes = Outcome::all(scope);
    let mut parts = vec![answer(&outcomes) + "\n"];
    parts.extend(outcomes.iter().map(Outcome::report));
    let cancel = running::scancel(scope, &running_jobs(scope));
    if !cancel.is_empty() {
        parts.push(format!(
            "Still running with every GPU at 0% when the export was taken. Check before you cancel:\n{cancel}\n"
        ));
    }
    parts.join("\n")
}

pub fn json(scope: &Scope) -> Value {
    let time = |instant| Cell::time(instant, scope.zone()).raw();
    let running = running_jobs(scope).into_iter().map(|place| scope.jobs().get(place).id().text(scope.names()));
    json!({
        "schema": 1,
        "window": window(scope).map(|window| json!({ "from": time(window.from), "to": time(window.to) })),
        "alerts": Outcome::all(scope).iter().map(alert).collect::<Vec<_>>(),
        "running_at_zero": running.collect::<Vec<_>>(),
    })
}

fn alert(outcome: &Outcome) -> Value {
    let (rule, table) = (outcome.rule(), &outcome.table);
    let rows = table.rows.iter().zip(outcome.cases.iter().filter(|case| case.is_reported)).map(|(row, case)| {
        // Every row has these keys, whatever its kind.
        let mut fields: Map<_, _> =
            ["user", "gpu_hours", "jobs", "job_ids"].map(|key| (key.to_owned(), Value::Null)).into_iter().collect();
        for (column, cell) in table.columns.iter().zip(&row.cells) {
            let value = match *cell {
                Cell::Missing => Value::Null,
                Cell::Number(number) if column.unit == crate::report::Unit::Count => json!(number as u64),
                Cell::Number(number) => json!(number),
                _ => json!(cell.raw()),
            };
            fields.insert(column.key.clone(), value);
        }
        fields["job_ids"] = json!(outcome.run.ids(&case.jobs));
        fields
    });
    json!({
        "name": rule.name,
        "kind": rule.kind.name,
        "title": table.title,
        "cluster": Some(rule.text("cluster")).filter(|cluster| !cluster.is_empty()),
        "partitions": rule.list("partitions"),
        "not_checked": (!outcome.has_evidence).then(|| outcome.silence()),
        "rows": rows.collect::<Vec<_>>(),
        "due": outcome.due().map(|case| &case.who).collect::<Vec<_>>(),
        "notes": table.notes,
    })
}
