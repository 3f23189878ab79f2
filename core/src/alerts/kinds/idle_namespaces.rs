//! `idle-gpu-namespaces`: Kubernetes namespaces whose pods held GPUs that did no work.

use super::Finder;
use crate::Scope;
use crate::alerts::outcome::{Case, Details, Found};
use crate::alerts::run::Run;
use crate::contract::{Cell, Table, Unit};
use crate::fleet::Party;
use crate::format::{amount, plural, printable};
use crate::model::Set;
use crate::query::findings::{Finding, Work, findings};
use crate::query::holdings::{Rollup, holdings};
use crate::query::rank_by;

pub const FINDER: Finder = Finder { needs: &[], find, details };

fn find(run: &Run) -> Found {
    let scope = run.scope.within(run.window);
    let mut namespaces = holdings(&scope, Rollup::Namespace);
    // Parentheses mark GPU time that belongs to no namespace.
    let unowned: f64 = namespaces
        .extract_if(.., |row| row.0.is_empty() || row.0.starts_with('('))
        .map(|row| row.1.usage.waste_hours())
        .sum();
    let (held, unmeasured) = namespaces
        .iter()
        .fold((0.0, 0.0), |sum, row| (sum.0 + row.1.usage.held_hours, sum.1 + row.1.usage.held_unmeasured_hours));
    namespaces.retain(|row| row.1.usage.waste_hours() > 0.0);
    let cases = namespaces.iter().map(|(name, holding)| {
        let hours = holding.usage.waste_hours();
        let reaches = |key| hours + 1e-9 >= run.rule.number(key);
        let (is_reported, is_over) = (reaches("gpu_hours_threshold_admin"), reaches("gpu_hours_threshold_user"));
        Case {
            who: name.clone(),
            jobs: Vec::new(),
            is_reported,
            is_over,
            unused_gpu_hours: Some(hours),
            tags: vec![("GPU-HOURS", amount(hours))],
        }
    });
    let table = Table::of("", "", &namespaces)
        .column("namespace", "Namespace", Unit::Text, |row| row.0.as_str())
        .column("gpu_hours", "GPU-hours wasted", Unit::Amount, |row| row.1.usage.waste_hours())
        .column("held_gpu_hours", "GPU-hours held", Unit::Amount, |row| row.1.usage.held_hours)
        .note(format!(
            "Evidence for {}: telemetry {}, unmeasured {}.",
            plural(held, "GPU-hour"),
            amount(held - unmeasured),
            amount(unmeasured)
        ))
        .note(if unowned > 0.0 {
            format!("Wasted outside any namespace: {}.", plural(unowned, "GPU-hour"))
        } else {
            String::new()
        })
        .done();
    Found { table, cases: cases.collect(), has_evidence: held > unmeasured }
}

fn pod<'a>(scope: &Scope<'a>, finding: &Finding) -> &'a str {
    if let Party::Labelled(owner) = scope.party(finding.party) { scope.text(owner.pod) } else { "" }
}

fn details(run: &Run, case: &Case) -> Details {
    let scope = run.scope.within(run.window);
    let mut runs = findings(&scope);
    runs.retain(|finding| Rollup::Namespace.name(&scope, scope.party(finding.party)) == case.who);
    rank_by(&mut runs, |finding| finding.hours);
    let shown = &runs[..runs.len().min(run.rule.most("num_jobs_display"))];
    let table = Table::of("notice_runs", "", shown)
        .column("pod", "Pod", Unit::Text, |finding| pod(&scope, finding))
        .column("class", "State", Unit::Text, |finding| finding.class.label())
        .column("start", "From", Unit::Time, |finding| Cell::time(finding.period.from, scope.zone()))
        .column("gpus", "GPUs", Unit::Count, |finding| finding.devices.len() as f64)
        .column("gpu_hours", "GPU-hours", Unit::Amount, |finding| finding.hours)
        .done();
    let (work, mut advised) = (Work::of(&scope), Set::default());
    let advice = shown.iter().filter(|finding| advised.insert(finding.party));
    let advice: Vec<_> = advice
        .map(|finding| printable(&format!("- {}: {}", pod(&scope, finding), finding.advice(&scope, &work))))
        .collect();
    Details { table: Table { row_count: runs.len(), ..table }, jobs: Vec::new(), advice: Some(advice.join("\n")) }
}
