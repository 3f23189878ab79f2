//! What pods requested, against what they held and used.

use crate::Scope;
use crate::contract::{Table, TableBuilder, Unit};
use crate::format::amount;
use crate::query::Measure::{self, *};
use crate::query::{By, Row, Split, inventory, sum};
use crate::views::Builder;

/// What a table needs for the columns of requests.
pub const MEASURES: [Measure; 4] = [RequestedHours, PendingRequestHours, FinishedRequestHours, Restarts];

/// Columns for the requests of pending and of finished pods. Each is blank unless the data shows any such pod.
pub fn add_unheld(table: &mut TableBuilder<Row>, scope: &Scope, has_requests: bool) {
    let [has_pending, has_finished] =
        [inventory::has_pending_pods, inventory::has_finished_pods].map(|has| has_requests && has(scope));
    table
        .column("pending_gpu_hours", "Of which pending", Unit::Amount, |row| {
            has_pending.then(|| row.get(PendingRequestHours))
        })
        .summing(PendingRequestHours)
        .column("finished_gpu_hours", "Of which finished", Unit::Amount, |row| {
            has_finished.then(|| row.get(FinishedRequestHours))
        })
        .summing(FinishedRequestHours);
}

pub fn part(page: &mut Builder) {
    let scope = page.scope;
    page.section("requests", "Requested, held and used");
    let by = if inventory::has_pods(scope) { By::Pod } else { By::Node };
    let measures = [&MEASURES[..], &[LimitHours, Held, UsedHours, UnmatchedHours, UnexplainedHours]].concat();
    let mut rows = scope.by(Split::Explained(by)).ranked(&[RequestedHours]).rows(&measures);
    rows.retain(|row| row.get(RequestedHours).is_some());
    let Some(requested) = sum(&rows, RequestedHours) else { return page.text("No GPU request matches this filter.") };
    let unheld = [
        (PendingRequestHours, "pending"),
        (FinishedRequestHours, "finished"),
        (UnexplainedHours, "finished or otherwise on no GPU"),
    ];
    let unheld = unheld.into_iter().filter_map(|(measure, noun)| {
        sum(&rows, measure).filter(|&hours| hours > 1e-6).map(|hours| format!("{} {noun}", amount(hours)))
    });
    let unheld: Vec<String> = unheld.collect();
    page.answer(format!(
        "Pods requested {} GPU-hours{}, held {}{}.",
        amount(requested),
        if unheld.is_empty() { String::new() } else { format!(" (of which {})", unheld.join(", ")) },
        amount(sum(&rows, Held).unwrap_or(0.0)),
        sum(&rows, UsedHours).map(|used| format!(" and used {}", amount(used))).unwrap_or_default()
    ));
    let mut table = Table::of("requests", "", &rows);
    table.named(scope, "name", by.title()).figure("requested_gpu_hours", "Requested", Unit::Amount, RequestedHours);
    add_unheld(&mut table, scope, true);
    table
        .figure("limit_gpu_hours", "Limit", Unit::Amount, LimitHours)
        .column("held_gpu_hours", "Held", Unit::Amount, |row| row.or_zero(Held))
        .summing(Held)
        .figure("used_gpu_hours", "Used", Unit::Amount, UsedHours)
        .figure("unmatched_gpu_hours", "On no GPU", Unit::Amount, UnmatchedHours)
        .figure("restarts", "Restarts", Unit::Count, Restarts)
        .column("remark", "Remark", Unit::Prose, remark)
        .note(
            "In GPU-hours. Requests that no GPU carries are not priced. Restarts are the counter's rise in the period.",
        );
    page.table(table.done());
}

fn remark(row: &Row) -> &'static str {
    match () {
        _ if row.get(Restarts) >= Some(3.0) => "Restart loop",
        _ if row.has(PendingRequestHours) => "Pending: not scheduled on a node",
        _ if row.has(FinishedRequestHours) => "Finished, and not yet deleted",
        _ if row.has(UnmatchedHours) => "Finished, or sharing a GPU without a label",
        _ if row.get(LimitHours).is_some_and(|limit| amount(limit) != amount(row.or_zero(RequestedHours))) => {
            "Its limit differs from its request"
        }
        _ => "",
    }
}
