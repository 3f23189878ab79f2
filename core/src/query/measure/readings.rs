//! What several measures read from a piece.

use super::rule::{hours, one_if, price};
use crate::engine::ledger::Holder;
use crate::fleet::{self, Span, Standing};
use crate::model::{Evidence, Flags, Job, State};
use crate::query::Scope;
use crate::query::piece::{Facts, Piece, Side};

/// Whether having no entry means that nothing was allocated.
pub fn knows_allocation(scope: &Scope) -> bool {
    scope.facets().counts_gpus || scope.fleet().has_allocation
}

pub fn unused(given: Option<f64>, used: Option<f64>) -> Option<f64> {
    Some((given.filter(|&given| given > 0.0)? - used?).max(0.0))
}

/// Whether the samples behind an entry have the metrics that a class needs.
pub fn could_be(scope: &Scope, piece: &Piece, class: fleet::Class) -> bool {
    scope.span_of(Facts::Ledger, piece).is_some_and(|span| scope.fleet().devices[span.device as usize].can_show(class))
}

/// No hours cost nothing, priced or not.
#[inline(always)]
pub fn cost(scope: &Scope, piece: &Piece, hours: f64) -> f64 {
    if hours > 0.0 { hours * price(scope, piece) } else { 0.0 }
}

#[inline(always)]
pub fn weighted(piece: &Piece, value: f32) -> Option<f64> {
    (!value.is_nan()).then(|| f64::from(value) * piece.amount)
}

#[inline(always)]
pub fn activity(scope: &Scope, piece: &Piece) -> f32 {
    if piece.side == Side::Allocation { f32::NAN } else { scope.ledger().entries[piece.row as usize].activity }
}

#[inline(always)]
pub fn unwasted(scope: &Scope, piece: &Piece) -> f64 {
    if scope.ledger().entries[piece.row as usize].class.is_waste() { 0.0 } else { piece.allocated() }
}

#[inline(always)]
pub fn own_job(scope: &Scope, piece: &Piece) -> Option<Job> {
    Some(scope.jobs().get(piece.holder.job().filter(|_| piece.side != Side::Evidence)?))
}

#[inline(always)]
pub fn user(job: &Job) -> Option<f64> {
    job.user.is_some().then(|| job.user.0.into())
}

/// The figure if the job's state passes a test, and otherwise zero. Unknown without a state.
#[inline(always)]
pub fn in_state(job: &Job, test: impl Fn(State) -> bool, figure: f64) -> Option<f64> {
    (job.state != State::Unknown).then_some(if test(job.state) { figure } else { 0.0 })
}

#[inline(always)]
pub fn ended(scope: &Scope, piece: &Piece, test: impl Fn(State) -> bool) -> Option<f64> {
    in_state(&own_job(scope, piece)?, test, piece.amount)
}

#[inline(always)]
pub fn last_run(piece: &Piece, job: &Job) -> f64 {
    one_if(piece.is_first && !job.flags.has(Flags::RUN_AGAIN))
}

#[inline(always)]
pub fn run_seconds(scope: &Scope, piece: &Piece) -> Option<u32> {
    let job = scope.jobs().get(piece.row);
    job.elapsed.get().filter(|_| piece.is_first && job.has_started())
}

#[inline(always)]
pub fn measured_cpu(scope: &Scope, piece: &Piece, job: &Job) -> Option<f64> {
    Some(hours(scope, piece, job)? * job.cpus.real()?).filter(|_| job.flags.has(Flags::CPU_MEASURED))
}

#[inline(always)]
pub fn if_memory(job: &Job, mib: Option<f64>) -> Option<f64> {
    mib.filter(|_| job.flags.has(Flags::MEMORY_MEASURED))
}

#[inline(always)]
pub fn gpu_hours(scope: &Scope, piece: &Piece, job: &Job) -> Option<f64> {
    Some(hours(scope, piece, job)? * job.gpu_count()?)
}

/// A peak speaks for all of a job's GPUs.
#[inline(always)]
pub fn measured_gpus(job: &Job) -> f64 {
    if job.evidence == Evidence::Peak { job.gpus.real().unwrap_or(0.0) } else { job.measured_gpus.into() }
}

#[inline(always)]
pub fn by_evidence(scope: &Scope, piece: &Piece, job: &Job, evidence: Evidence) -> Option<f64> {
    job.gpus.real().and(Some(hours(scope, piece, job)? * measured_gpus(job) * one_if(job.evidence == evidence)))
}

#[inline(always)]
pub fn with_means(scope: &Scope, piece: &Piece, job: &Job, gpus: f64) -> Option<f64> {
    let has_means = matches!(job.evidence, Evidence::Telemetry | Evidence::Jobstats);
    if has_means { gpu_hours(scope, piece, job).and(Some(hours(scope, piece, job)? * gpus)) } else { None }
}

#[inline(always)]
pub fn zero_gpu_hours(scope: &Scope, piece: &Piece, job: &Job) -> Option<f64> {
    if job.evidence == Evidence::Unmeasured {
        return None;
    }
    gpu_hours(scope, piece, job)
        .filter(|&hours| hours > 0.0)
        .and(Some(hours(scope, piece, job)? * f64::from(job.zero_gpus)))
}

/// What the ledger charges for an hour of one of a job's GPUs.
pub fn gpu_hour_price(scope: &Scope, piece: &Piece, job: &Job) -> f64 {
    let entries = &scope.ledger().entries[scope.ledger().range_of(piece.holder)];
    let cost: f64 = entries.iter().map(|entry| entry.hours * scope.models().spelling(entry.spelling).price).sum();
    cost / job.gpu_hours().unwrap_or(f64::NAN)
}

/// Its hours, if allocation evidence gives it an owner.
#[inline(always)]
pub fn held(piece: &Piece, span: &Span) -> Option<f64> {
    (span.standing != Standing::Unevidenced && piece.holder != Holder::of_other(0)).then_some(piece.amount)
}
