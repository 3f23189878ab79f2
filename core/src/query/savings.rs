//! One ranked list across all kinds of waste. Each GPU-hour and each core-hour is in it at most once.

use super::findings::{Finding, Remedy, Work, findings};
use super::tally::Groups;
use super::waste::{Who, each_waste};
use super::{Scope, rank_by};
use crate::fleet::{Class, Party, workload};
use crate::model::{Map, Name, State};
use crate::sorting::Order;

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
}

pub struct Saving<'a> {
    pub who: Who,
    pub workload: &'a str,
    pub cause: Cause,
    /// Core-hours for [`Cause::UnusedCores`], else GPU-hours.
    pub hours: f64,
    /// NaN without a price.
    pub cost: f64,
    pub action: &'static str,
}

/// The owner, its workload and the cause.
type Key<'a> = (Who, &'a str, Cause);

fn key<'a>(scope: &Scope<'a>, party: Party, cause: Cause) -> Key<'a> {
    let workload = if let Party::Labelled(owner) = party { workload(scope.text(owner.pod)) } else { "" };
    (Who::of(scope, party), workload, cause)
}

/// For classed waste, the remedy of the finding that holds most of it, so that the two views agree.
fn remedies<'a>(scope: &Scope<'a>) -> Map<Key<'a>, Remedy> {
    let (findings, work) = (findings(scope), Work::of(scope));
    let mut largest = Map::<Key, (f64, &Finding)>::default();
    for finding in &findings {
        for class in Class::WASTEFUL.into_iter().filter(|&class| finding.by_class[class as usize] > 0.0) {
            let own = (finding.by_class[class as usize], finding);
            let best = largest.entry(key(scope, scope.party(finding.party), Cause::Classed(class))).or_insert(own);
            if own.0 > best.0 {
                *best = own;
            }
        }
    }
    largest.into_iter().map(|(key, (_, finding))| (key, finding.remedy(scope, &work))).collect()
}

pub fn savings<'a>(scope: &Scope<'a>) -> Vec<Saving<'a>> {
    let mut sums = Groups::<Key, (f64, f64)>::default();
    let mut add = |key, hours: f64, cost: f64| {
        let sum = sums.entry(key);
        *sum = (sum.0 + hours, sum.1 + cost);
    };
    let has_ended_badly = |state: State| state.is_failure() || state == State::Timeout;
    let mut counted = Map::default();
    // Hours at 0% in jobs that used another of their GPUs.
    let mut beside_work = Map::<Key, f64>::default();
    each_waste(scope, &mut |waste| {
        let key = key(scope, waste.party, waste.class.map_or(Cause::ZeroGpus, Cause::Classed));
        add(key, waste.hours, waste.cost);
        let Party::Job(place) = waste.party else { return };
        let job = scope.jobs().get(place);
        if has_ended_badly(job.state) {
            *counted.entry(place).or_insert(0.0) += waste.hours;
        }
        if waste.class.is_none() && job.zero_gpus < job.measured_gpus {
            *beside_work.entry(key).or_insert(0.0) += waste.hours;
        }
    });
    scope.each_of(scope.gpu_jobs(), |place, job, share| {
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
    let remedies = remedies(scope);
    let action = |key: Key<'a>, hours: f64| match key.2 {
        Cause::Classed(_) => remedies.get(&key).unwrap_or(&Remedy::Release).brief(),
        Cause::ZeroGpus if beside_work.get(&key).is_some_and(|&beside| beside >= hours / 2.0) => {
            Remedy::FewerGpus.brief()
        }
        Cause::ZeroGpus => Remedy::Release.brief(),
        Cause::Failed => "Test with a short run first",
        Cause::TimedOut => "Add checkpoints",
        Cause::UnusedCores => "Request fewer cores",
    };
    let mut savings: Vec<_> = sums
        .list
        .into_iter()
        .map(|(key, (hours, cost))| Saving {
            who: key.0,
            workload: key.1,
            cause: key.2,
            hours,
            cost,
            action: action(key, hours),
        })
        .collect();
    rank_by(&mut savings, |saving| saving.hours);
    // Without prices for all of it, GPU-hours come before core-hours.
    savings.order_by_key(|saving| saving.cause == Cause::UnusedCores);
    if savings.iter().all(|saving| !saving.cost.is_nan() || saving.cause == Cause::UnusedCores) {
        rank_by(&mut savings, |saving| saving.cost);
    }
    savings
}
