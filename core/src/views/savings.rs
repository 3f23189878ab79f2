//! What to do next: the largest savings.

use super::waste::WastePart;
use crate::Scope;
use crate::contract::{Action, Column, Purpose, Table, Unit, View, ViewOption};
use crate::query::savings::{Cause, Saving, savings};

const NOTE: &str = "The idle, parked and ghost rows add up to the waste. Failed and timed-out jobs stand beside it, \
    without the hours that are waste.";

fn evidence(saving: &Saving) -> Option<Action> {
    let part = match saving.cause {
        Cause::Waste(_) => WastePart::Findings,
        Cause::Failed | Cause::TimedOut => WastePart::Failed,
        Cause::UnusedCores => WastePart::Unused,
    };
    Some(Action::show(View::Waste, saving.owner.as_term(), &[(ViewOption::WastePart, part.key())]))
}

/// On the screen it has the given title, and must fit into half the width.
pub fn table(scope: &Scope, purpose: Purpose, title: &str) -> Table {
    let (savings, is_screen) = (savings(scope), purpose == Purpose::Screen);
    let title = if is_screen { title } else { "Largest savings" };
    let is_cores = |saving: &Saving| saving.cause == Cause::UnusedCores;
    let rows_of = |noun: String, figure: usize| {
        move |saving: &Saving, column: &Column| {
            let noun = if saving.measures[0] == crate::query::Measure::UnwastedHours {
                format!("{noun} beside waste")
            } else {
                noun.clone()
            };
            Some(saving.row.origin().filter(|_| is_screen)?.open(&noun, column.unit, saving.measures[figure]))
        }
    };
    let cost = scope.settings().pricing.title("Cost");
    Table::of("savings", title, &savings)
        .column("who", "Who", Unit::Text, |saving| &*saving.name)
        .leading(|saving, _| saving.page())
        .column("what", "Why", Unit::Text, |saving| saving.cause.label())
        .leading(|saving, _| evidence(saving))
        .column("gpu_hours", "GPU-hours", Unit::Amount, |saving| (!is_cores(saving)).then_some(saving.hours))
        .leading(rows_of("GPU-hours".to_owned(), 0))
        .column("cpu_hours", "Core-hours", Unit::Amount, |saving| is_cores(saving).then_some(saving.hours))
        .leading(rows_of("Unused core-hours".to_owned(), 0))
        .column("cost", &cost, Unit::Money, |saving| saving.cost)
        .leading(rows_of(cost.clone(), 1))
        .column("action", "What to do", Unit::Prose, |saving| saving.action)
        .link(evidence)
        .first_rows(if is_screen { 3 } else { 8 })
        .note(NOTE)
        .done()
}
