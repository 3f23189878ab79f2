//! `idle-gpu-namespaces`: Kubernetes namespaces whose pods held GPUs that did no work.

use super::letter;
use crate::Scope;
use crate::alerts::kind::Audience;
use crate::alerts::outcome::{Case, Details, Found};
use crate::alerts::run::Run;
use crate::alerts::{Kind, Parameter};
use crate::analysis::findings::{Finding, Work, findings};
use crate::analysis::gpus::Party;
use crate::analysis::holdings::{Rollup, holdings};
use crate::analysis::rank_by;
use crate::format::{amount, plural, printable};
use crate::model::Set;
use crate::report::{Cell, Table, Unit};
use crate::settings::ValueKind::Amount;

pub const KIND: Kind = Kind {
    name: "idle-gpu-namespaces",
    title: "Idle GPUs by namespace",
    purpose: "Finds Kubernetes namespaces whose pods held idle, parked or ghost GPUs for long runs.",
    subject: "Idle GPUs in namespace <NAME>",
    template: letter![
        "In <PERIOD>, pods in the namespace <NAME> held GPUs that did no work,",
        "<GPU-HOURS> GPU-hours in all. The largest runs:",
        "\n<TABLE>\n\n<SBATCH>",
    ],
    placeholders: &["GPU-HOURS"],
    thresholds: &[
        Parameter::new("gpu_hours_threshold_user", "Notice from (GPU-hours)", Amount, "8"),
        Parameter::new("gpu_hours_threshold_admin", "Report from (GPU-hours)", Amount, "0"),
        Parameter::new("num_jobs_display", "Runs listed in a notice (0: all)", Amount, "10"),
    ],
    starter: &[],
    audience: Audience::Namespaces,
    needs: &[],
    find,
    details,
};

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
