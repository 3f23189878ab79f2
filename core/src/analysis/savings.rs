//! One ranked list across all kinds of waste. Each GPU-hour and each core-hour is in it at most once.

use super::gpus::{Class, Party, workload};
use super::tally::Groups;
use super::waste::{Who, each_waste};
use super::{Scope, rank_by};
use crate::model::{Map, Name, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Classed(Class),
    ZeroGpus,
    Failed,
    TimedOut,
    UnusedCores,
}

impl Cause {
    pub fn label(self) -> &'static str {
        match self {
            Cause::Classed(Class::Ghost) => "Ghost work",
            Cause::Classed(Class::Parked) => "Parked memory",
            Cause::Classed(_) => "Idle GPUs",
            Cause::ZeroGpus => "GPUs at 0%",
            Cause::Failed => "Failed jobs",
            Cause::TimedOut => "Timed-out jobs",
            Cause::UnusedCores => "Unused cores",
        }
    }

    pub fn action(self) -> &'static str {
        match self {
            Cause::Classed(Class::Ghost) => "Look for a hung collective",
            Cause::Classed(Class::Parked) => "Release between uses",
            Cause::Classed(_) | Cause::ZeroGpus => "Request fewer GPUs",
            Cause::Failed => "Test with a short run first",
            Cause::TimedOut => "Add checkpoints",
            Cause::UnusedCores => "Request fewer cores",
        }
    }
}

pub struct Saving<'a> {
    pub who: Who,
    pub workload: &'a str,
    pub cause: Cause,
    /// Core-hours for [`Cause::UnusedCores`], else GPU-hours.
    pub hours: f64,
    /// NaN without a price.
    pub cost: f64,
}

pub fn savings<'a>(scope: &Scope<'a>) -> Vec<Saving<'a>> {
    let mut sums = Groups::<(Who, &str, Cause), (f64, f64)>::default();
    let mut add = |key, hours: f64, cost: f64| {
        let sum = sums.entry(key);
        *sum = (sum.0 + hours, sum.1 + cost);
    };
    let has_ended_badly = |state: State| state.is_failure() || state == State::Timeout;
    let mut counted = Map::default();
    each_waste(scope, &mut |waste| {
        let workload = if let Party::Labelled(owner) = waste.party { workload(scope.text(owner.pod)) } else { "" };
        add(
            (Who::of(scope, waste.party), workload, waste.class.map_or(Cause::ZeroGpus, Cause::Classed)),
            waste.hours,
            waste.cost,
        );
        if let Party::Job(place) = waste.party
            && has_ended_badly(scope.jobs().get(place).state)
        {
            *counted.entry(place).or_insert(0.0) += waste.hours;
        }
    });
    scope.each_job(|place, job, share| {
        if let Some(hours) = job.gpu_hours().filter(|&hours| hours > 0.0 && has_ended_badly(job.state)) {
            let rest = hours * share - counted.get(&place).unwrap_or(&0.0);
            if rest > 1e-9 {
                let cause = if job.state == State::Timeout { Cause::TimedOut } else { Cause::Failed };
                add((Who::User(job.user), "", cause), rest, rest * scope.price(job.gpu_model));
            }
        }
    });
    for (user, tally) in scope.by_user() {
        if let Some(hours) = tally.unused_cpu_hours().filter(|&hours| hours > 0.0) {
            add(
                (Who::User(Name(*user as u32)), "", Cause::UnusedCores),
                hours,
                hours * scope.settings().pricing.cpu_hour.unwrap_or(f64::NAN),
            );
        }
    }
    let mut savings: Vec<_> = sums
        .list
        .into_iter()
        .map(|((who, workload, cause), (hours, cost))| Saving { who, workload, cause, hours, cost })
        .collect();
    rank_by(&mut savings, |saving| saving.hours);
    // Without prices for all of it, GPU-hours come before core-hours.
    savings.sort_by_key(|saving| saving.cause == Cause::UnusedCores);
    if savings.iter().all(|saving| !saving.cost.is_nan() || saving.cause == Cause::UnusedCores) {
        rank_by(&mut savings, |saving| saving.cost);
    }
    savings
}
