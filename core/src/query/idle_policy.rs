//! An idle policy, tried on the past.

use super::Scope;
use crate::engine::waits::idle::{Cancelling, cancellings};
use crate::model::Evidence;

/// What cancelling jobs whose GPUs were all quiet for a time would have done.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IdlePolicy {
    /// That time.
    pub after_seconds: u32,
    /// How many jobs it would have cancelled.
    pub jobs: usize,
    /// All the card-hours that they held afterwards.
    pub freed_gpu_hours: f64,
    /// Those that it would have killed wrongly.
    pub jobs_that_worked_later: usize,
    /// Those that were not seen to work, but were not measured for some of the rest of their run.
    pub jobs_unmeasured_later: usize,
    /// The card-hours of work among those freed.
    pub lost_gpu_hours: f64,
    /// NaN without a price.
    pub(crate) freed_cost: f64,
    /// Most hours first.
    pub(crate) list: Vec<Cancelling>,
}

impl IdlePolicy {
    /// Whether any job has evidence by which it could be cancelled.
    pub(crate) fn can_be_tried(scope: &Scope) -> bool {
        let of_jobs = scope.ledger().entries.iter().take_while(|entry| entry.holder.job().is_some());
        scope.ledger().has_evidence && { of_jobs }.any(|entry| entry.evidence != Evidence::Unmeasured)
    }

    /// Of the selected jobs that it would have cancelled within the period.
    pub(crate) fn of(scope: &Scope, after_seconds: u32) -> IdlePolicy {
        let mut list = cancellings(scope.workspace, after_seconds);
        list.retain(|own| scope.period().contains(own.instant) && scope.matching.binary_search(&own.job).is_ok());
        super::rank_by(&mut list, |own| own.freed_hours);
        let sum = |figure: &dyn Fn(&Cancelling) -> f64| list.iter().map(figure).sum::<f64>() + 0.0;
        let price = |own: &Cancelling| scope.models().spelling(scope.models().of_job(&scope.jobs().get(own.job))).price;
        let is_priced = !scope.settings().pricing.gpu_hour.is_empty();
        IdlePolicy {
            after_seconds,
            jobs: list.len(),
            freed_gpu_hours: sum(&|own| own.freed_hours),
            jobs_that_worked_later: list.iter().filter(|own| own.worked_hours > 0.0).count(),
            jobs_unmeasured_later: list
                .iter()
                .filter(|own| own.worked_hours == 0.0 && own.unmeasured_hours > 0.0)
                .count(),
            lost_gpu_hours: sum(&|own| own.worked_hours),
            freed_cost: if is_priced { sum(&|own| own.freed_hours * price(own)) } else { f64::NAN },
            list,
        }
    }
}
