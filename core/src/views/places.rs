//! The tabs that gather several chapters of the report.

use super::{Builder, Choice, Part, alerts, change, cluster, efficiency, export, gpus, reclaim, share};
use super::{statistics, tracking, verdicts, waits, whatif};
use crate::Scope;
use crate::contract::{View, ViewOption};
use crate::query::Need;

fn offer(page: &mut Builder, option: ViewOption, parts: &[(bool, Choice<Part>)]) {
    let parts: Vec<_> = parts.iter().filter(|(is_offered, _)| *is_offered).map(|(_, part)| *part).collect();
    page.parts(option, &parts);
}

/// The parts about the queue, which are a chapter of the report.
fn queue_parts(scope: &Scope) -> [(bool, Choice<'static, Part>); 4] {
    let has_holders = View::Queue.applies(scope);
    [
        (has_holders, Choice::new(verdicts::part, "verdicts", "Buy or reclaim")),
        (scope.has_jobs(), Choice::new(whatif::idle_part, "idle", "Idle policy")),
        (has_holders, Choice::new(reclaim::part, "reclaim", "Demand")),
        (scope.has_jobs(), Choice::new(waits::part, "waits", "Waiting times")),
    ]
}

pub fn queue(page: &mut Builder) {
    offer(page, ViewOption::QueuePart, &queue_parts(page.scope));
}

pub fn capacity(page: &mut Builder) {
    let scope = page.scope;
    let (has_holders, mut parts) = (View::Queue.applies(scope), Vec::from(queue_parts(scope)));
    parts.insert(1, (has_holders, Choice::new(whatif::part, "whatif", "What if")));
    parts.push((has_holders, Choice::new(cluster::part, "cluster", "Cluster")));
    parts.push((scope.has_samples(), Choice::new(gpus::view, "gpus", "GPUs")));
    if scope.has_jobs() && !scope.facets().has_gpu_jobs && Need::Waits.is_met(scope) {
        parts[..5].rotate_right(1);
    }
    offer(page, ViewOption::CapacityPart, &parts);
}

pub fn contact(page: &mut Builder) {
    let parts: [(bool, Choice<Part>); 5] = [
        (true, Choice::new(super::people::part, "people", "People")),
        (true, Choice::new(alerts::view, "alerts", "Alerts")),
        (true, Choice::new(super::people::follow_ups, "follow-ups", "Did it help?")),
        (true, Choice::new(change::view, "change", "Change")),
        (page.scope.has_jobs(), Choice::new(alerts::reports, "reports", "Weekly reports")),
    ];
    offer(page, ViewOption::ContactPart, &parts);
}

pub fn reports(page: &mut Builder) {
    let scope = page.scope;
    let has_jobs = scope.has_jobs() && !scope.is_empty();
    let has_holders = View::Queue.applies(scope) && !scope.is_empty();
    let parts: [(bool, Choice<Part>); 7] = [
        (scope.has_jobs() || scope.has_samples(), Choice::new(export::panel, "export", "Export")),
        (has_holders, Choice::new(super::brief::part, "brief", "Brief")),
        (has_holders, Choice::new(super::statements::part, "statements", "Statements")),
        (has_jobs, Choice::new(tracking::part, "tracking", "Over time")),
        (has_jobs, Choice::new(efficiency::part, "efficiency", "Efficiency")),
        (has_jobs, Choice::new(statistics::part, "statistics", "Statistics")),
        (true, Choice::new(share::view, "share", "Share")),
    ];
    offer(page, ViewOption::ReportsPart, &parts);
}
