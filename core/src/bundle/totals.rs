//! The second check: the bundle, read as any recipient would, gives the original's figures.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::aggregates::{self, SUMS};
use super::{Claim, Policy};
use crate::contract::{Cell, Table};
use crate::fleet::Party;
use crate::import::{self, Document, ReadOptions, Seekable};
use crate::model::{Flags, Map};
use crate::query::figures;
use crate::query::{By, Measure};
use crate::{Scope, Upload, Workspace};

const TOP: usize = 10;
/// Values are stored in single precision, and a jittery step is a median that an excerpt may move a little.
const TOLERANCE: f64 = 1e-4;

type Figures = Vec<(String, f64)>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Expected {
    path: String,
    value: f64,
    /// It rests on records that the filter leaves out, so a difference is reported and is no fault.
    may_differ: bool,
}

pub struct Compared {
    pub path: String,
    pub original: f64,
    pub bundle: Option<f64>,
    pub is_equal: bool,
    pub may_differ: bool,
}

fn flatten(path: &str, value: &Value, all: &mut Figures) {
    match value {
        Value::Object(entries) => entries.iter().for_each(|(key, value)| flatten(&format!("{path}.{key}"), value, all)),
        _ => all.extend(value.as_f64().map(|value| (path.to_owned(), value))),
    }
}

/// The known headline figures, and the largest values of each ranking. Ranks need no names to be compared.
fn figures_of(scope: &Scope) -> Figures {
    let mut all = Figures::new();
    flatten("waste", &figures::waste(scope), &mut all);
    flatten("jobs", &figures::jobs(scope), &mut all);
    if scope.has_samples() {
        flatten("telemetry", &figures::telemetry(scope), &mut all);
    }
    // A GPU whose metrics differ in step is written at the finest.
    all.retain(|figure| figure.0 != "telemetry.step_seconds");
    let rankings = [
        (By::User, "gpu_hours", Measure::RecordedGpuHours),
        (By::User, "cpu_hours", Measure::CpuHours),
        (By::Account, "gpu_hours", Measure::RecordedGpuHours),
        (By::Account, "cpu_hours", Measure::CpuHours),
        (By::Partition, "gpu_hours", Measure::RecordedGpuHours),
        (By::Partition, "cpu_hours", Measure::CpuHours),
        (By::Owner, "waste_gpu_hours", Measure::WasteGpuHours),
        (By::Workload, "held_gpu_hours", Measure::Held),
    ];
    for (by, key, measure) in rankings {
        let rows = scope.by(by).ranked(&[measure]).rows(&[]);
        let rows = rows
            .iter()
            .filter(|row| row.has(measure) && (by != By::Workload || *row.value() != crate::query::Value::Blank));
        all.extend(
            rows.zip(1..=TOP).map(|(row, rank)| (format!("top.{}.{key}.{rank}", by.key()), row.or_zero(measure))),
        );
    }
    // Under aliases the columns have another order, so all their groups are ranked together.
    let groups = scope.org_dimensions().into_iter().flat_map(|by| scope.by(by).rows(&[Measure::RecordedGpuHours]));
    let listed = groups.filter(|row| row.value().label(scope) != crate::query::NOT_LISTED);
    let mut hours: Vec<f64> =
        listed.filter_map(|row| row.get(Measure::RecordedGpuHours)).filter(|&own| own > 0.0).collect();
    crate::query::rank_by(&mut hours, |&own| own);
    all.extend(hours.into_iter().zip(1..=TOP).map(|(own, rank)| (format!("top.group.gpu_hours.{rank}"), own)));
    all
}

pub fn expected(scope: &Scope, policy: &Policy) -> Vec<Expected> {
    if policy.is_aggregates_only {
        let known =
            SUMS.iter().zip(aggregates::total(scope)).filter_map(|(sum, value)| Some((sum.0.to_owned(), value?)));
        return known.map(|(path, value)| Expected { path, value, may_differ: false }).collect();
    }
    let is_filtered = scope.is_filtered();
    let mut has_pieces = false;
    scope.each_job(|_, job| has_pieces |= job.flags.has(Flags::CONTINUED));
    // On a node without labels, which GPU is whose follows from all the jobs there.
    let fleet = scope.fleet();
    let is_unlabelled =
        |device: u32| fleet.devices[device as usize].owners(&scope.workspace.series).all(|owner| !owner.is_some());
    let is_placed =
        |holder: u32| fleet.parties.of(holder).any(|party| matches!(party, Party::Job(_) | Party::Ambiguous));
    let mut by_device = fleet.spans.chunk_by(|a, b| a.device == b.device);
    let is_inferred =
        by_device.any(|spans| is_unlabelled(spans[0].device) && spans.iter().any(|span| is_placed(span.holder)));
    // A job that is selected by one of its nodes leaves the samples of the others behind.
    let is_partly_sampled = scope.selected_devices().contains(&false) && !fleet.joined.is_empty();
    let needs_the_rest = |path: &str| {
        let has = |words: &[&str]| words.iter().any(|word| path.contains(word));
        match () {
            _ if path == "jobs.records" => has_pieces,
            _ if has(&["zero_gpu", "gpu_utilization", "gpu_coverage", "by_evidence", "top.owner", "waste."]) => {
                is_inferred || is_partly_sampled
            }
            // Whether ownerless time counts as unallocated depends on how far the jobs and requests reach.
            _ if has(&["telemetry.gpu_hours.", "telemetry.cost.", "unallocated"]) => true,
            _ => is_inferred && path.starts_with("telemetry.") && !has(&["capacity", "telemetry.energy"]),
        }
    };
    let figures = figures_of(scope).into_iter().filter(|figure| policy.includes_prices || !figure.0.contains("cost"));
    figures.map(|(path, value)| Expected { may_differ: is_filtered && needs_the_rest(&path), path, value }).collect()
}

/// Each column's total, or the sum of a grouping that does not add up to it.
fn sums_of(table: &Table) -> Figures {
    let sum = |(position, column): (usize, &crate::contract::Column)| {
        let groupings = table.rows.chunk_by(|a, b| a.cells[0] == b.cells[0]);
        let mut sums = groupings.filter_map(|rows| {
            rows.iter().map(|row| &row.cells[position]).filter_map(Cell::number).reduce(|a, b| a + b)
        });
        let total = sums.next()?;
        Some((column.key.clone(), sums.find(|&sum| !is_close(sum, total)).unwrap_or(total)))
    };
    table.columns.iter().enumerate().filter_map(sum).collect()
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= TOLERANCE * a.abs().max(b.abs()) + 1e-9
}

/// Fails if some of the bundle cannot be read back. The figures come from the bytes alone, as on a recipient's page.
pub fn compare(input: &mut dyn Seekable, claim: &Claim) -> Result<Vec<Compared>, String> {
    let (mut workspace, mut upload) = (Workspace::default(), Upload::new(0, 1));
    import::read("bundle.zip", input, &ReadOptions::default(), &mut |event| workspace.accept(&mut upload, 0, event));
    workspace.commit(upload);
    for report in workspace.sources().iter().map(|source| &source.report) {
        if let Some(refusal) = &report.refusal {
            return Err(format!("{} does not open: {}", report.name, refusal.cause()));
        } else if report.rows_skipped > 0 {
            return Err(format!("{} has rows that cannot be read.", report.name));
        }
    }
    let sums = workspace
        .documents()
        .find_map(|document| if let Document::Aggregates(table) = document { Some(sums_of(table)) } else { None });
    let found: Map<String, f64> =
        sums.unwrap_or_else(|| figures_of(&workspace.scope(&workspace.opening_filter()))).into_iter().collect();
    let is_filtered = !claim.filtered_by.is_empty();
    let compared = claim.totals.iter().map(|Expected { path, value, may_differ }| {
        let bundle = found.get(path).copied();
        // Where the filter selects nothing of a kind, the bundle has no file of that kind.
        let is_equal = bundle.map_or(is_filtered && *value == 0.0, |bundle| is_close(bundle, *value));
        Compared { path: path.clone(), original: *value, bundle, is_equal, may_differ: *may_differ }
    });
    Ok(compared.collect())
}
