//! All alerts together, as the command prints them.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::{Outcome, running, window};
use crate::contract::{Action, Cell, SubjectKind};
use crate::format::{plural, printable};
use crate::groups::Groups;
use crate::model::JobRef;
use crate::query::rank_by;
use crate::settings::alerts::Audience;
use crate::{Scope, render};

const NAMES_SHOWN: usize = 3;

/// Everyone who is due, as (noun, name), by the most unused GPU-hours that any one alert found. Alerts overlap, so
/// their hours cannot be added.
fn worst_first<'a>(outcomes: &'a [Outcome]) -> Vec<(&'static str, &'a str)> {
    let mut due = Groups::<_, Option<f64>>::default();
    for outcome in outcomes {
        for case in outcome.due() {
            let most = due.entry((outcome.rule().kind.audience.noun(), case.who.as_str()));
            *most = most.iter().copied().chain(case.unused_gpu_hours).reduce(f64::max);
        }
    }
    rank_by(&mut due.list, |who| who.1.unwrap_or(f64::NAN));
    due.list.into_iter().map(|who| who.0).collect()
}

/// Those whom [`answer`] names, each with their page.
pub(crate) fn named<'a>(outcomes: &'a [Outcome]) -> Vec<(&'a str, Action)> {
    let kind = |noun| if noun == Audience::Namespaces.noun() { SubjectKind::Namespace } else { SubjectKind::User };
    worst_first(outcomes).into_iter().take(NAMES_SHOWN).map(|(noun, name)| (name, kind(noun).open(name))).collect()
}

/// Whom to contact, in one sentence.
pub(crate) fn answer(outcomes: &[Outcome]) -> String {
    let due = worst_first(outcomes);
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
    let filter = scope.describe().map(|filter| format!("Filter: {filter}\n"));
    let mut parts = vec![answer(&outcomes) + "\n" + &filter.unwrap_or_default()];
    parts.extend(crate::engine::bundles::mixture(scope.workspace).map(|warning| format!("{warning}\n")));
    parts.extend(outcomes.iter().map(Outcome::report));
    let cancel = running::scancel(scope, &running_jobs(scope));
    if !cancel.is_empty() {
        parts.push(format!(
            "Still running with every GPU at 0% when the export was taken. Check before you cancel:\n{cancel}\n"
        ));
    }
    parts.join("\n")
}

/// A sentence for each reason that leaves due notices without a recipient.
pub fn unaddressed(scope: &Scope) -> Vec<String> {
    let mut reasons = Groups::<&str, BTreeSet<String>>::default();
    for outcome in Outcome::all(scope) {
        for (case, why) in outcome.due().filter_map(|case| Some((case, outcome.recipients(case).err()?))) {
            reasons.entry(why).insert(printable(&case.who));
        }
    }
    let sentence = |(why, names): (&str, BTreeSet<String>)| {
        let more = Some(names.len().saturating_sub(NAMES_SHOWN)).filter(|&more| more > 0);
        let shown = names.into_iter().take(NAMES_SHOWN).collect::<Vec<_>>().join(", ");
        let more = more.map(|more| format!(" and {more} more")).unwrap_or_default();
        format!("The notices to {shown}{more} have no recipient. {why}")
    };
    reasons.list.into_iter().map(sentence).collect()
}

pub fn json(scope: &Scope) -> Value {
    let time = |instant| Cell::time(instant, scope.zone()).raw();
    let running = running_jobs(scope).into_iter().map(|place| scope.jobs().get(place).id().text(scope.names()));
    json!({
        "schema": 1,
        "window": window(scope).map(|window| json!({ "from": time(window.from), "to": time(window.to) })),
        "filter": render::json::filter(scope),
        "job_ids_renumbered": running::caveat(scope).is_some(),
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
            fields.insert(column.key.clone(), cell.json(column.unit));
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
