//! One ranked list of waste and of what stands beside it. Each GPU-hour and each core-hour is in it at most once.

use super::coder::Coder;
use super::findings::{Finding, Remedy, findings};
use super::piece::{Facts, Piece, Side};
use super::{Band, By, Measure, Row, Scope, Split, Value, rank_by};
use crate::engine::ledger::{Class, Doubt, Holder};
use crate::model::{Map, PAGE_ROWS};
use crate::sorting::Order;

/// Why hours could be saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Waste(Class),
    Failed,
    TimedOut,
    UnusedCores,
}

impl Cause {
    pub fn label(self) -> &'static str {
        match self {
            Cause::Waste(Class::Ghost) => "Ghost work",
            Cause::Waste(Class::Parked) => "Parked memory",
            Cause::Waste(_) => "Idle GPUs",
            Cause::Failed => "Failed jobs",
            Cause::TimedOut => "Timed-out jobs",
            Cause::UnusedCores => "Unused cores",
        }
    }
}

/// What one user or workload could save for one cause.
pub struct Saving {
    pub owner: Value,
    /// The workload of a pod, else the owner.
    pub name: String,
    pub cause: Cause,
    /// Core-hours for [`Cause::UnusedCores`], else GPU-hours.
    pub hours: f64,
    pub cost: Option<f64>,
    pub action: &'static str,
    /// What it is read from, with the measures of its hours and its cost.
    pub row: Row,
    pub measures: [Measure; 2],
}

impl Saving {
    /// Opens the page of whom it names.
    pub fn page(&self) -> Option<crate::contract::Action> {
        self.row.link_in(1).or_else(|| self.row.link())
    }
}

const ENDINGS: [Cause; 2] = [Cause::Failed, Cause::TimedOut];

fn name(scope: &Scope, owner: &Value, workload: &Value) -> String {
    if *workload == Value::Blank { owner } else { workload }.name(scope)
}

/// For each name and class, the remedy of the finding that holds most of it, so that the two views agree.
fn remedies(scope: &Scope) -> Map<(String, Class), Remedy> {
    let findings = findings(scope);
    let piece = |finding: &Finding| match finding.holder {
        Some(holder) => Piece::new(0, holder),
        None => Piece { side: Side::Evidence, doubt: Doubt::Job, ..Piece::new(0, Holder::of_job(0)) },
    };
    let [(owners, of_owner), (workloads, of_workload)] = [By::Owner, By::Workload].map(|by| {
        let (mut coder, mut ids, mut all) =
            (Coder::new(scope, Split::By(by)), Vec::new(), Vec::with_capacity(findings.len()));
        for some in findings.chunks(PAGE_ROWS) {
            coder.code(Facts::Ledger, &Vec::from_iter(some.iter().map(piece)), &mut ids);
            all.extend_from_slice(&ids);
        }
        (coder.values, all)
    });
    let mut largest = Map::<(u32, u32, Class), &Finding>::default();
    for ((finding, owner), workload) in findings.iter().zip(of_owner).zip(of_workload) {
        for class in Class::WASTEFUL.into_iter().filter(|&class| finding.mix.hours(class) > 0.0) {
            let best = largest.entry((owner, workload, class)).or_insert(finding);
            *best = if finding.mix.hours(class) > best.mix.hours(class) { finding } else { best };
        }
    }
    let named = largest.into_iter().map(|((owner, workload, class), finding)| {
        ((name(scope, &owners[owner as usize], &workloads[workload as usize]), class), finding.remedy(scope))
    });
    named.collect()
}

/// What could be freed in the selection.
pub fn savings(scope: &Scope) -> Vec<Saving> {
    use Measure::*;
    let mut savings = Vec::new();
    if scope.ledger().has_evidence {
        let remedies = remedies(scope);
        for row in scope.by(By::Owner).and(By::Workload).and(By::Class).rows(&[WasteGpuHours, WasteCost]) {
            let &Value::Class(class) = row.value_in(2) else { continue };
            let name = name(scope, row.value(), row.value_in(1));
            let action = remedies.get(&(name.clone(), class)).unwrap_or(&Remedy::Release).brief();
            let (owner, hours, cost) = (row.value().clone(), row.or_zero(WasteGpuHours), row.get(WasteCost));
            savings.push(Saving {
                owner,
                name,
                cause: Cause::Waste(class),
                hours,
                cost,
                action,
                row: row.clone(),
                measures: [WasteGpuHours, WasteCost],
            });
        }
    }
    let mut add = |row: &Row, cause: Cause, hours: Measure, cost: Measure, action| {
        let (owner, name) = (row.value().clone(), row.value().name(scope));
        savings.push(Saving {
            owner,
            name,
            cause,
            hours: row.or_zero(hours),
            cost: row.get(cost),
            action,
            row: row.clone(),
            measures: [hours, cost],
        });
    };
    for row in scope.by(By::Owner).and(Band::Ending).rows(&[UnwastedHours, UnwastedCost]) {
        if let Some(ending) = row.value_in(1).index() {
            add(
                &row,
                ENDINGS[ending],
                UnwastedHours,
                UnwastedCost,
                ["Test with a short run first", "Add checkpoints"][ending],
            );
        }
    }
    // A job's cores are those of none of its GPUs in particular.
    let cores = (!scope.divides_gpu_time()).then(|| scope.by(By::Owner).rows(&[UnusedCpuHours, UnusedCpuCost]));
    for row in cores.into_iter().flatten() {
        add(&row, Cause::UnusedCores, UnusedCpuHours, UnusedCpuCost, "Request fewer cores");
    }
    savings.retain(|saving| saving.hours > 1e-9);
    rank_by(&mut savings, |saving| saving.hours);
    // Without prices for all of it, GPU-hours come before core-hours.
    savings.order_by_key(|saving| saving.cause == Cause::UnusedCores);
    if savings.iter().all(|saving| saving.cost.is_some() || saving.cause == Cause::UnusedCores) {
        rank_by(&mut savings, |saving| saving.cost.unwrap_or(f64::NAN));
    }
    savings
}
