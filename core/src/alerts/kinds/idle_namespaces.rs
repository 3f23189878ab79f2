//! `idle-gpu-namespaces`: Kubernetes namespaces whose pods held GPUs that did no work.

use super::Finder;
use crate::Scope;
use crate::alerts::outcome::{Case, Details, Found};
use crate::alerts::run::Run;
use crate::contract::{Cell, Table, Unit};
use crate::fleet::Party;
use crate::format::{amount, plural, printable};
use crate::model::Set;
use crate::query::findings::{Finding, findings};
use crate::query::rank_by;
use crate::query::{By, Measure::*, Value, sum};

pub const FINDER: Finder = Finder { needs: &[], find, details };

fn find(run: &Run) -> Found {
    let scope = run.scope.within(run.window);
    let mut namespaces =
        scope.by(By::Namespace).ranked(&[WasteGpuHours]).rows(&[AllocatedGpuHours, MeasuredGpuHours, UnmeasuredHours]);
    let outside: Vec<_> = namespaces.extract_if(.., |row| *row.value() == Value::Blank).collect();
    let [held, measured, unmeasured] =
        [AllocatedGpuHours, MeasuredGpuHours, UnmeasuredHours].map(|own| sum(&namespaces, own).unwrap_or(0.0));
    namespaces.retain(|row| row.has(WasteGpuHours));
    let cases = namespaces.iter().map(|row| {
        let hours = row.or_zero(WasteGpuHours);
        let reaches = |key| hours + 1e-9 >= run.rule.number(key);
        Case {
            who: row.value().label(&scope),
            jobs: Vec::new(),
            is_reported: reaches("gpu_hours_threshold_admin"),
            is_over: reaches("gpu_hours_threshold_user"),
            unused_gpu_hours: Some(hours),
            tags: vec![("GPU-HOURS", amount(hours))],
            ..Case::default()
        }
    });
    let outside = sum(&outside, WasteGpuHours).filter(|&hours| hours > 0.0);
    let table = Table::of("", "", &namespaces)
        .named(&scope, "namespace", "Namespace")
        .figure("gpu_hours", "GPU-hours wasted", Unit::Amount, WasteGpuHours)
        .figure("held_gpu_hours", "GPU-hours held", Unit::Amount, AllocatedGpuHours)
        .note(format!(
            "Evidence for {}: telemetry {}, unmeasured {}.",
            plural(held, "GPU-hour"),
            amount(measured),
            amount(unmeasured)
        ))
        .note(
            outside
                .map(|hours| format!("Wasted outside any namespace: {}.", plural(hours, "GPU-hour")))
                .unwrap_or_default(),
        )
        .done();
    Found { table, cases: cases.collect(), has_evidence: measured > 0.0, ..Found::default() }
}

fn pod<'a>(scope: &Scope<'a>, finding: &Finding) -> &'a str {
    if let Party::Labelled(owner) = finding.party(scope) { scope.text(owner.pod) } else { "" }
}

fn details(run: &Run, case: &Case) -> Details {
    let scope = run.scope.within(run.window);
    let mut runs = findings(&scope);
    runs.retain(
        |finding| matches!(finding.party(&scope), Party::Labelled(owner) if scope.text(owner.namespace) == case.who),
    );
    rank_by(&mut runs, |finding| finding.hours);
    let shown = &runs[..runs.len().min(run.rule.most("num_jobs_display"))];
    let table = Table::of("notice_runs", "", shown)
        .column("pod", "Pod", Unit::Text, |finding| pod(&scope, finding))
        .column("class", "State", Unit::Text, |finding| crate::format::capitalize(finding.class.key()))
        .column("start", "From", Unit::Time, |finding| {
            Cell::time(finding.period().map(|period| period.from), scope.zone())
        })
        .column("gpus", "GPUs", Unit::Count, |finding| finding.devices.len() as f64)
        .column("gpu_hours", "GPU-hours", Unit::Amount, |finding| finding.hours)
        .done();
    let mut advised = Set::default();
    let advice = shown.iter().filter(|finding| advised.insert(finding.holder));
    let advice: Vec<_> =
        advice.map(|finding| printable(&format!("- {}: {}", pod(&scope, finding), finding.advice(&scope)))).collect();
    Details { table: Table { row_count: runs.len(), ..table }, jobs: Vec::new(), advice: Some(advice.join("\n")) }
}
