//! Divides waits among their causes, and says what those rest on.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::coder::{Coder, Cut};
use super::dimension::Source;
use super::piece::Piece;
use super::{By, Condition, Error, Need, Query, Scope, Split};
use crate::engine::waits::{Basis, Cause, Causes, Effort, Findings, GPU, Gauge, Resource, Unfinished, wait_of};
use crate::format::{amount, plural};
use crate::model::inventory::Limited;
use crate::time::Period;

/// Each wait is kept once for every day or hour that it lasts, and this many take about a gigabyte.
const MOST_STRETCHES: f64 = 1e7;

pub(super) struct Splitter {
    findings: Arc<Findings>,
    causes: Arc<Causes>,
}

/// Where a question cuts time.
pub(super) fn instants<'a>(periods: Option<&[Period]>, cuts: impl Iterator<Item = &'a Cut>) -> Vec<i64> {
    let buckets = cuts.filter_map(|cut| if let Cut::Time(buckets) = cut { Some(buckets.periods()) } else { None });
    buckets.flatten().chain(periods.into_iter().flatten().copied()).flat_map(|own| [own.from, own.to]).collect()
}

/// Refuses a question that would cut the waits into too many stretches.
pub(crate) fn check_size(scope: &Scope, query: &Query) -> Result<(), Error> {
    let all = query.dimensions().chain(scope.conditions.iter().filter_map(Condition::dimension));
    let seconds = |by: By| {
        if let Source::Time(grain, _) = by.source() { Some(grain.around(0, scope.zone()).seconds()) } else { None }
    };
    let Some(shortest) = all.filter_map(seconds).min().filter(|_| query.is_of_causes()) else { return Ok(()) };
    let (mut stretches, (reach, now)) = (0.0, (scope.period(), scope.usual().map(|usual| usual.to)));
    scope.jobs().each(|_, job| {
        stretches += wait_of(job, || now).map_or(0, |(_, wait)| wait.intersect(reach).seconds() / shortest) as f64
    });
    if stretches > MOST_STRETCHES {
        return Err(Error(format!(
            "the waits would be cut into {} parts, and wait_cause takes {} at most; choose a shorter period, or weeks or months",
            amount(stretches),
            amount(MOST_STRETCHES)
        )));
    }
    Ok(())
}

/// Works towards the causes that a query needs.
pub(crate) fn prepare(scope: &Scope, query: &Query, effort: &mut Effort) -> Result<(), Unfinished> {
    scope.prepare_causes(&Vec::from_iter(query.dimensions()), &[], effort)
}

impl Splitter {
    pub fn new(scope: &Scope, instants: &[i64]) -> Option<Splitter> {
        let causes = scope.workspace.causes_cut(instants, &mut Effort::any()).ok()?;
        Some(Splitter { findings: scope.workspace.findings(&mut Effort::any()).ok()?, causes })
    }

    #[inline]
    pub fn divide(&self, piece: Piece, parts: &mut Vec<Piece>) {
        if piece.cause.is_some() {
            return parts.push(piece);
        }
        let queue = &self.findings.queue;
        let index =
            piece.holder.job().map_or_else(|| queue.of_requests[piece.row as usize], |job| queue.of_jobs[job as usize]);
        let (Some(ask), Some(period)) = (queue.asks.get(index as usize), piece.period()) else {
            return parts.push(Piece { cause: Some(Cause::Unexplained), ..piece });
        };
        // A pod's times are rounded here, so each part is a share of the whole and not of the milliseconds.
        let mut add = |from: u32, to: u32, cause: Cause, seconds: u32| {
            let own = Period { from: from.into(), to: to.into() }.intersect(period);
            if own.seconds() > 0 && seconds > 0 {
                let share = own.seconds() as f64 / period.seconds() as f64 * f64::from(seconds) / f64::from(to - from);
                let (from, to) = (piece.from.max(own.from * 1000), piece.to.min(own.to * 1000));
                parts.push(Piece { from, to, amount: piece.amount * share, cause: Some(cause), ..piece });
            }
        };
        add(ask.submit, ask.eligible, Cause::NotEligible, ask.eligible - ask.submit);
        let stretches = self.causes.of(index);
        let later = &stretches[stretches.partition_point(|own| i64::from(own.to) <= period.from)..];
        for own in later.iter().take_while(|own| i64::from(own.from) < period.to) {
            Cause::ALL.into_iter().for_each(|cause| add(own.from, own.to, cause, own.seconds[cause]));
        }
        if period.seconds() == 0 && piece.amount > 0.0 {
            parts.push(Piece { cause: Some(Cause::Unexplained), ..piece });
        }
    }
}

impl Scope<'_> {
    /// Works towards the causes that a question with these dimensions needs, and that one cut at more instants would.
    pub(crate) fn prepare_causes(&self, by: &[By], more: &[i64], effort: &mut Effort) -> Result<(), Unfinished> {
        let all = by.iter().copied().chain(self.conditions.iter().filter_map(Condition::dimension));
        let cuts: Vec<Cut> = all.filter_map(|by| Coder::new(self, Split::By(by)).cut).collect();
        let mut instants = instants(self.periods.as_deref(), cuts.iter());
        instants.extend(more);
        self.workspace.causes_cut(&instants, effort).map(drop)
    }

    pub(super) fn selects_causes(&self) -> bool {
        self.conditions.iter().any(|own| own.dimension() == Some(By::WaitCause))
    }

    /// Without the conditions on the cause of waiting, which no allocated hour meets.
    pub(crate) fn whatever_the_cause(&self) -> Self {
        if !self.selects_causes() {
            return self.clone();
        }
        let conditions = self.conditions.iter().filter(|own| own.dimension() != Some(By::WaitCause)).cloned().collect();
        let filter = crate::Filter { period: None, terms: self.filter.terms.clone() };
        Scope::of_all_time(self.workspace, filter, conditions).over(self.periods.clone())
    }

    /// Whether there is any wait for a GPU to explain.
    pub(crate) fn has_gpu_waits(&self) -> bool {
        Need::Waits.is_met(self) && self.facets().counts_gpus || super::inventory::has_pending_pods(self)
    }
}

impl Gauge {
    /// `ann: 8 GPUs`
    fn describe(&self, scope: &Scope) -> String {
        let most = match self.resource {
            Resource::Gpus => plural(self.most as f64 / GPU as f64, "GPU"),
            _ => plural(self.most as f64, "job"),
        };
        format!("{} at {most}", scope.text(self.who))
    }
}

/// The first few of some names, and how many more there are.
pub(super) fn some_of(names: BTreeSet<String>) -> String {
    const MOST_NAMED: usize = 5;
    let more = names.len().checked_sub(MOST_NAMED).filter(|&more| more > 0);
    let more = more.map(|more| format!(" and {} more", amount(more as f64))).unwrap_or_default();
    Vec::from_iter(names.into_iter().take(MOST_NAMED)).join(", ") + &more
}

/// What was inferred or left out, each with what would settle it.
pub fn notes(scope: &Scope) -> Vec<String> {
    let Ok(findings) = scope.workspace.findings(&mut Effort::any()) else { return Vec::new() };
    let (site, mut notes) = (&findings.queue.site, Vec::new());
    let partitions = |test: &dyn Fn(&crate::engine::waits::Cell) -> bool| -> BTreeSet<String> {
        let names = site.cells.iter().filter(|cell| test(cell)).flat_map(|cell| &cell.partitions);
        names.map(|name| super::whatif::pool_label(name)).collect()
    };
    let inferred = partitions(&|cell| cell.basis == Basis::Peaks);
    if !inferred.is_empty() {
        notes.push(format!(
            "The GPUs of {} are inferred from the most that were in use at once, so there may be more. {} to settle it.",
            some_of(inferred),
            scope.scheduler().slurm_or("Add the output of sinfo", "Enter their number in Settings")
        ));
    }
    let unplaced = partitions(&|cell| !cell.is_placed);
    if !unplaced.is_empty() {
        notes.push(format!(
            "Jobs in {} name no nodes, so GPUs that were stranded count as unexplained.",
            some_of(unplaced)
        ));
    }
    let limits = findings.limits.gauges.iter().filter(|gauge| gauge.is_inferred && gauge.of == Limited::User);
    let limits: BTreeSet<String> = limits.map(|gauge| gauge.describe(scope)).collect();
    if !limits.is_empty() {
        notes.push(format!(
            "Limits are inferred from jobs that took turns while the pool had room: {}.{}",
            some_of(limits),
            scope.scheduler().slurm_or(" Add the output of sacctmgr show qos -P to settle it.", "")
        ));
    }
    if findings.queue.broken_limits > 0 {
        notes.push(format!(
            "In {}, an owner ran more than the QOS now allows, so that limit is not applied to that owner.",
            plural(findings.queue.broken_limits as f64, "case")
        ));
    }
    let fields = scope.workspace.fields();
    if scope.has_jobs()
        && !fields.has_any(&[crate::import::sacct::Field::Eligible, crate::import::sacct::Field::Planned])
    {
        notes.push("The export has no Eligible, so holds and dependencies are counted under other causes.".to_owned());
    }
    notes
}
