//! What pods requested, against what they held and used.

use super::Builder;
use crate::Scope;
use crate::contract::TableBuilder;
use crate::contract::{Table, Unit};
use crate::format::amount;
use crate::query::holdings::{Holding, Rollup, asked_in_all, holdings};
use crate::query::rank_by;

/// Columns for the requests of pending and of finished pods. Each is blank unless the data shows any such pod.
pub fn add_unheld(table: &mut TableBuilder<(String, Holding)>, scope: &Scope) {
    let requests = &scope.fleet().requests.list;
    let has_pending = requests.iter().any(|request| request.is_unscheduled && request.requested > 0.0);
    let has_finished = requests.iter().any(|request| request.is_finished);
    table
        .column("pending_gpu_hours", "Of which pending", Unit::Amount, |row| {
            row.1.asked.as_ref().filter(|_| has_pending).map(|asked| asked.unscheduled_hours)
        })
        .column("finished_gpu_hours", "Of which finished", Unit::Amount, |row| {
            row.1.asked.as_ref().filter(|_| has_finished).map(|asked| asked.finished_hours)
        });
}

pub fn part(page: &mut Builder) {
    let (scope, usage) = (page.scope, page.scope.usage());
    page.section("requests", "Requested, held and used");
    let Some(asked) = asked_in_all(scope) else { return page.text("No GPU request matches this filter.") };
    let has_pods = Rollup::available(scope).contains(&Rollup::Pod);
    let mut rows = holdings(scope, if has_pods { Rollup::Pod } else { Rollup::Node });
    rows.retain(|row| row.1.asked.is_some());
    rank_by(&mut rows, |row| row.1.asked.as_ref().map_or(0.0, |asked| asked.hours));
    let held: f64 = rows.iter().map(|row| row.1.usage.held_hours).sum();
    let used = usage
        .used_hours()
        .map(|_| format!(" and used {}", amount(rows.iter().filter_map(|row| row.1.usage.used_hours()).sum())));
    let unmatched: f64 = rows.iter().filter_map(|row| row.1.unmatched_hours()).sum();
    let unheld = [
        (asked.unscheduled_hours, "pending"),
        (asked.finished_hours, "finished"),
        (unmatched - asked.unscheduled_hours - asked.finished_hours, "finished or otherwise on no GPU"),
    ];
    let unheld: Vec<_> =
        unheld.iter().filter(|part| part.0 > 1e-6).map(|part| format!("{} {}", amount(part.0), part.1)).collect();
    page.answer(format!(
        "Pods requested {} GPU-hours{}, held {}{}.",
        amount(asked.hours),
        if unheld.is_empty() { String::new() } else { format!(" (of which {})", unheld.join(", ")) },
        amount(held),
        used.unwrap_or_default()
    ));
    let mut table = Table::of("requests", "", &rows);
    table.column("name", if has_pods { "Pod" } else { "Node" }, Unit::Text, |row| &*row.0).column(
        "requested_gpu_hours",
        "Requested",
        Unit::Amount,
        |row| row.1.asked.as_ref().map(|asked| asked.hours),
    );
    add_unheld(&mut table, scope);
    let table = table
        .column("limit_gpu_hours", "Limit", Unit::Amount, |row| {
            row.1.asked.as_ref().and_then(|asked| asked.limit_hours)
        })
        .column("held_gpu_hours", "Held", Unit::Amount, |row| row.1.usage.held_hours)
        .column("used_gpu_hours", "Used", Unit::Amount, |row| row.1.usage.used_hours())
        .column("unmatched_gpu_hours", "On no GPU", Unit::Amount, |row| row.1.unmatched_hours())
        .column("restarts", "Restarts", Unit::Count, |row| row.1.asked.as_ref().and_then(|asked| asked.restarts))
        .column("remark", "Remark", Unit::Prose, |row| {
            row.1.asked.as_ref().map(|asked| match () {
                _ if asked.restarts.is_some_and(|restarts| restarts >= 3.0) => "Restart loop",
                _ if asked.unscheduled_hours > 0.0 => "Pending: not scheduled on a node",
                _ if asked.finished_hours > 0.0 => "Finished, and not yet deleted",
                _ if row.1.unmatched_hours() > Some(0.0) => "Finished, or sharing a GPU without a label",
                _ if asked.limit_hours.is_some_and(|limit| (limit - asked.hours).abs() > 1e-6) => {
                    "Its limit differs from its request"
                }
                _ => "",
            })
        })
        .note(
            "In GPU-hours. Requests that no GPU carries are not priced. Restarts are the counter's rise in the period.",
        )
        .done();
    page.table(table);
}
