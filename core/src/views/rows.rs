//! The rows that one figure is made of.

use super::{Builder, Choice};
use crate::alerts::Outcome;
use crate::contract::{Cell, Table, Tally, Unit, ViewOption};
use crate::query::breakdown::{Breakdown, Part, Parts};
use crate::query::{By, inventory};

const MOST_ROWS: usize = 500;

pub fn view(page: &mut Builder, tally: &Tally) {
    let breakdown = Breakdown::of(page.scope, tally, Outcome::parts_of);
    let Some((total, breakdown)) = breakdown.and_then(|own| Some((own.total()?, own))) else {
        page.section("rows", &tally.title);
        return page.answer("This figure is no longer known from the loaded data and settings.");
    };
    let total = tally.clicked.filter(|clicked| (clicked - total).abs() <= 1e-10 * total.abs()).unwrap_or(total);
    let (scope, names) = (&breakdown.scope, breakdown.names());
    let whose = names.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
    let (heading, of) = match whose.is_empty() {
        true => (tally.title.clone(), String::new()),
        false => (format!("{}: {whose}", tally.title), format!(" for {whose}")),
    };
    page.section("rows", &heading);
    names.into_iter().for_each(|(name, action)| page.mention(&name, action));

    let holders = match (scope.has_jobs(), inventory::has_pods(scope)) {
        (true, true) => "Job or pod",
        (false, true) => "Pod",
        _ => "Job",
    };
    let title = |by: By| match by {
        By::Job => holders,
        By::Owner => "Owner",
        _ => by.title(),
    };
    let choices: Vec<_> = breakdown.dimensions().into_iter().map(|by| Choice::new(by, by.key(), title(by))).collect();
    let chosen = choices.iter().find(|choice| Some(choice.key) == page.option(ViewOption::RowsBy));
    let by = chosen.unwrap_or(&choices[0]).value;
    let parts = breakdown.parts(by, MOST_ROWS, total);
    let verdict = match parts.other_sum {
        _ if !breakdown.is_sum() => {
            "It is not a sum: each row shows its own figure, and they do not add up.".to_owned()
        }
        Some(sum) => format!("These rows add up to {}, as one thing can count in several.", tally.unit.show(sum)),
        None => "The rows below add up to it.".to_owned(),
    };
    page.answer(format!("{}{of}: {}. {verdict}", tally.title, tally.unit.show(total)));
    if let Some(selection) = scope.describe() {
        page.text(format!("{selection}."));
    }
    page.choose(ViewOption::RowsBy, "A row for each", &choices);
    page.table(table(&breakdown, tally, title(by), &parts, total));
}

fn table(breakdown: &Breakdown, tally: &Tally, noun: &str, parts: &Parts, total: f64) -> Table {
    let scope = &breakdown.scope;
    let job = |part: &Part| part.job.map(|place| scope.jobs().get(place));
    let mut table = Table::of("rows", "", &parts.list);
    table.column("name", noun, Unit::Text, |part| &*part.name).link(|part| part.link.clone());
    table.column("figure", &tally.title, tally.unit, |part| part.figure).leading(|part, _| part.rows.clone());
    // A job is as far as a figure divides; any other row opens its jobs.
    table.origins(|part| part.row.as_ref()?.origin().filter(|_| job(part).is_none())).summing(parts.measure);
    if breakdown.is_sum() && parts.other_sum.is_none() {
        table.column("share", "Share", Unit::Ratio, |part| crate::query::ratio(part.figure, total));
    }
    if let Some(weight) = parts.weight {
        let title = Some(weight.title()).filter(|title| !title.is_empty()).unwrap_or("GPU-hours");
        table.column("weight", title, Unit::Amount, |part| part.row.as_ref()?.get(weight)).summing(weight);
    }
    if parts.list.iter().any(|part| job(part).is_some()) {
        table
            .column("job_name", "Name", Unit::Text, |part| job(part).map(|job| scope.text(job.name)))
            .column("user", "User", Unit::Text, |part| job(part).map(|job| scope.text(job.user)))
            .column("state", "State", Unit::Text, |part| job(part).map(|job| job.state.name()))
            .column("start", "Started", Unit::Time, |part| {
                Cell::time(job(part).and_then(|job| job.start.instant()), scope.zone())
            })
            .column("elapsed_seconds", "Elapsed", Unit::Seconds, |part| job(part)?.elapsed.real())
            .note(if breakdown.divides_jobs() {
                "The figure is of the selected part of each job. Elapsed is of the whole job."
            } else {
                ""
            });
    }
    table.first_rows(25).done()
}
