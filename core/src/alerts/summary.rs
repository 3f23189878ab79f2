//! All alerts together, as the command prints them.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::history::Status;
use super::people::{Person, people, table};
use super::{Outcome, follow_up, running, window};
use crate::contract::{Cell, Subject};
use crate::format::{plural, printable};
use crate::groups::Groups;
use crate::model::JobRef;
use crate::settings::alerts::{Audience, KindId};
use crate::{Scope, render};

const NAMES_SHOWN: usize = 3;

fn due<'a>(people: &'a [Person<'a>]) -> impl Iterator<Item = &'a Person<'a>> {
    people.iter().filter(|person| person.status == Status::Due)
}

/// Those whom [`answer`] names.
pub(crate) fn named<'a>(people: &'a [Person<'a>]) -> impl Iterator<Item = &'a Subject> {
    due(people).take(NAMES_SHOWN).map(|person| &person.who)
}

/// Whom to contact, in one sentence.
pub(crate) fn answer(outcomes: &[Outcome], people: &[Person]) -> String {
    let whom = whom(outcomes, people);
    match outcomes.iter().filter(|outcome| outcome.is_held()).count() {
        0 => whom,
        held => format!("The drafts of {} are stopped. Apart from that: {whom}", plural(held as f64, "alert")),
    }
}

fn whom(outcomes: &[Outcome], people: &[Person]) -> String {
    let due: Vec<&Person> = due(people).collect();
    let spared = people.len() - due.len();
    let unchecked = outcomes.iter().filter(|outcome| !outcome.has_evidence).count();
    if due.is_empty() {
        return match unchecked {
            _ if outcomes.is_empty() => "No alert is set up for this kind of data.".to_owned(),
            _ if spared > 0 => format!("Nobody is due a notice now. Paused or excused: {spared}."),
            0 => "Nobody is due a notice.".to_owned(),
            _ if unchecked == outcomes.len() => "No alert could be checked against this data.".to_owned(),
            _ => format!("Nobody is due a notice, but {} could not be checked.", plural(unchecked as f64, "alert")),
        };
    }
    let counts = [Audience::Users, Audience::Namespaces]
        .map(|audience| (due.iter().filter(|who| who.audience() == audience).count(), audience.noun()));
    let counts: Vec<_> =
        counts.iter().filter(|count| count.0 > 0).map(|&(count, noun)| plural(count as f64, noun)).collect();
    let names: Vec<_> = due.iter().take(NAMES_SHOWN).map(|who| printable(&who.who.name)).collect();
    format!(
        "Contact {}{} {}.{}",
        counts.join(" and "),
        if due.len() > NAMES_SHOWN { ", starting with" } else { ":" },
        names.join(", "),
        if spared > 0 { format!(" Paused or excused: {spared}.") } else { String::new() }
    )
}

/// The selected jobs that were running with no GPU in use.
pub(crate) fn running_jobs(scope: &Scope) -> Vec<JobRef> {
    running::at_zero(scope, &scope.selected)
}

/// The same, to be offered for cancelling. Where a site has a rule for that, its exceptions must hold.
pub(crate) fn jobs_to_offer(scope: &Scope) -> Vec<JobRef> {
    let is_policy = |rule: &super::Rule| matches!(rule.kind.id, KindId::CancelZeroGpu) && rule.is_on("enabled");
    if scope.settings().alerts.iter().any(is_policy) { Vec::new() } else { running_jobs(scope) }
}

/// What every alert found, for a terminal.
pub fn text(scope: &Scope) -> String {
    let outcomes = Outcome::all(scope);
    let filter = scope.describe().map(|filter| format!("Filter: {filter}\n"));
    let people = people(scope, &outcomes);
    let mut parts = vec![answer(&outcomes, &people) + "\n" + &filter.unwrap_or_default()];
    parts.extend(crate::engine::bundles::mixture(scope.workspace).map(|warning| format!("{warning}\n")));
    parts.extend((!people.is_empty()).then(|| render::text::table(&table(&people))));
    parts.extend(outcomes.iter().map(Outcome::report));
    let (follow_ups, noun) = follow_up::follow_ups(scope);
    if !follow_ups.is_empty() {
        let table = follow_up::table(&follow_ups, noun);
        parts.push(format!("{}\n\n{}", table.title, render::text::table(&table)));
    }
    let cancel = running::scancel(scope, &jobs_to_offer(scope));
    if !cancel.is_empty() {
        parts.push(format!(
            "Still running with every GPU at 0% when the export was taken. Check before you cancel:\n{cancel}\n"
        ));
    }
    parts.join("\n")
}

/// A sentence for each reason that leaves due notices undrafted or without a recipient.
pub fn unaddressed(scope: &Scope) -> Vec<String> {
    let mut reasons = Groups::<&str, BTreeSet<String>>::default();
    let mut withheld = BTreeSet::new();
    for outcome in Outcome::all(scope) {
        withheld.extend(outcome.withheld().filter(|_| outcome.due().next().is_some()));
        let due =
            outcome.due().filter(|case| outcome.withheld().is_none() && outcome.history(case).status() == Status::Due);
        for (case, why) in due.filter_map(|case| Some((case, outcome.recipients(case).err()?))) {
            reasons.entry(why).insert(printable(&case.who));
        }
    }
    let sentence = |(why, names): (&str, BTreeSet<String>)| {
        let more = Some(names.len().saturating_sub(NAMES_SHOWN)).filter(|&more| more > 0);
        let shown = names.into_iter().take(NAMES_SHOWN).collect::<Vec<_>>().join(", ");
        let more = more.map(|more| format!(" and {more} more")).unwrap_or_default();
        format!("The notices to {shown}{more} have no recipient. {why}")
    };
    withheld.into_iter().chain(reasons.list.into_iter().map(sentence)).collect()
}

/// What every alert found, as `idletally alerts --format json` prints it.
pub fn json(scope: &Scope) -> Value {
    let time = |instant| Cell::time(instant, scope.zone()).raw();
    let running = running_jobs(scope).into_iter().map(|place| scope.jobs().get(place).id().text(scope.names()));
    let (outcomes, (follow_ups, noun)) = (Outcome::all(scope), follow_up::follow_ups(scope));
    json!({
        "schema": 1,
        "window": window(scope).map(|window| json!({ "from": time(window.from), "to": time(window.to) })),
        "filter": render::json::filter(scope),
        "job_ids_renumbered": running::caveat(scope).is_some(),
        "alerts": outcomes.iter().map(alert).collect::<Vec<_>>(),
        "people": people(scope, &outcomes).iter().map(person).collect::<Vec<_>>(),
        "follow_ups": render::json::table(&follow_up::table(&follow_ups, noun)),
        "running_at_zero": running.collect::<Vec<_>>(),
    })
}

fn person(person: &Person) -> Value {
    json!({
        "user": person.who.name,
        "kind": person.audience().noun(),
        "alerts": person.alerts(),
        "waste_gpu_hours": person.waste(),
        "status": person.status.key(),
        "until": person.status.until().map(|day| day.to_string()),
        "times_contacted": person.contacted.len(),
        "last_contacted": person.contacted.last().map(|day| day.to_string()),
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
        "job_rows": outcome.job_table.as_ref().map(|jobs| render::json::table(jobs)["rows"].take()),
        "scancel": Vec::from_iter(outcome.scancel().lines()),
    })
}
