//! GPUs in use, wasted and waited for, moment by moment.

use std::sync::Arc;

use super::holdings::selects_request;
use super::tally::Groups;
use super::waste::{Who, each_waste};
use super::{Dimension, Filter, Scope, rank_by};
use crate::fleet::{Class, Party, Standing};
use crate::model::{Evidence, Flags, Job, JobRef, Name, State, in_stretches};
use crate::time::Period;

/// GPUs that can stand in for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pool {
    All,
    Named(Name),
    /// An unscheduled pod names neither a partition nor a model.
    Kubernetes,
}

#[derive(Clone, Copy)]
enum Level {
    InUse,
    Wasted,
    Waiting,
}

/// A time in which nothing changes. Wasted GPUs are among those in use.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub period: Period,
    pub in_use: f64,
    pub wasted: f64,
    pub waiting: f64,
}

#[derive(Default)]
pub struct Demand {
    /// (instant, level, change).
    changes: Vec<(u32, Level, f64)>,
    wasters: Vec<(Who, Period, f64, f64)>,
    /// With the queue only. They cover the period without gaps.
    pub moments: Vec<Moment>,
    peak_in_use: f64,
    /// Allocated GPU-hours and their cost.
    pub priced: (f64, f64),
    /// Whether any of its GPUs could have shown waste.
    pub is_measured: bool,
    /// In seconds, of the pool's GPU jobs that ran in the period.
    pub waits: Vec<f64>,
    /// Whether the selection itself held or waited for any of it.
    is_selected: bool,
}

/// Whether a filter on this picks holders within a pool. It must not hide the others who waited for that pool.
fn picks_holders(dimension: Dimension) -> bool {
    !matches!(dimension, Dimension::Cluster | Dimension::Partition | Dimension::GpuModel)
}

/// Whether what is in use is only a part of the pools, while what is waited for is the whole.
pub fn is_of_some_holders(scope: &Scope) -> bool {
    scope.filter.terms.iter().any(|term| picks_holders(term.0))
}

/// All jobs of the selected pools, in the order of the selection.
fn jobs_of_pools(scope: &Scope) -> Arc<Vec<JobRef>> {
    if !is_of_some_holders(scope) {
        return scope.matching.clone();
    }
    let terms = scope.filter.terms.iter().filter(|term| !picks_holders(term.0)).cloned().collect();
    Scope::new(scope.workspace, Filter { period: None, terms }).matching.clone()
}

/// From Eligible where it is exported, so that held and dependent jobs are no demand.
#[inline]
fn wait(job: &Job, now: i64) -> Option<Period> {
    let from = job
        .eligible
        .or(job.submit)
        .instant()
        .filter(|_| !job.flags.has(Flags::INELIGIBLE) && !job.flags.has(Flags::CONTINUED))?;
    let to = if job.has_started() {
        job.start.instant()
    } else {
        job.end.instant().or((job.state == State::Pending).then_some(now))
    }?;
    Some(Period { from, to })
}

impl Demand {
    /// Only what is in use. By partition, account or GPU model; with `None`, all as one pool. Largest first.
    pub fn by_pool(scope: &Scope, dimension: Option<Dimension>) -> Vec<(Pool, Demand)> {
        Demand::gather(scope, dimension, false)
    }

    /// With the selection's waste, and with everything that waited in its pools.
    pub fn with_queue(scope: &Scope, dimension: Dimension) -> Vec<(Pool, Demand)> {
        Demand::gather(scope, Some(dimension), true)
    }

    fn gather(scope: &Scope, dimension: Option<Dimension>, has_queue: bool) -> Vec<(Pool, Demand)> {
        let Some(covered) = scope.covered() else { return Vec::new() };
        let pool_of = |party: Party| match (dimension, party) {
            (None, _) => Pool::All,
            (Some(dimension), Party::Job(place)) => Pool::Named(scope.jobs().name(place, dimension)),
            _ => Pool::Kubernetes,
        };
        let mut pools = Groups::<Pool, Demand>::default();
        let now = scope.extent().map_or(covered.to, |extent| extent.to);
        let places = if has_queue { jobs_of_pools(scope) } else { scope.matching.clone() };
        let mut matching = scope.matching.iter().peekable();
        in_stretches(&places, |places| {
            for &place in places {
                let (job, is_selected) = (scope.jobs().get(place), matching.next_if_eq(&&place).is_some());
                let Some(gpus) =
                    job.gpus.real().filter(|&gpus| gpus > 0.0).or(job.requested_gpus.real()).filter(|&gpus| gpus > 0.0)
                else {
                    continue;
                };
                let demand = pools.entry(pool_of(Party::Job(place)));
                if let Some((run, hours)) =
                    job.run().zip(job.gpu_hours()).filter(|run| is_selected && run.0.seconds() > 0)
                {
                    let hours = demand.add(Level::InUse, run.intersect(covered), hours * 3600.0 / run.seconds() as f64);
                    demand.priced = (demand.priced.0 + hours, demand.priced.1 + hours * scope.price(job.gpu_model));
                    demand.is_measured |= hours > 0.0 && job.evidence != Evidence::Unmeasured;
                    demand.is_selected |= hours > 0.0;
                }
                if !has_queue {
                    continue;
                }
                if job.run().is_some_and(|run| run.intersect(covered).seconds() > 0) {
                    demand.waits.extend(job.wait().map(f64::from));
                }
                if let Some(wait) = wait(&job, now) {
                    let hours = demand.add(
                        Level::Waiting,
                        wait.intersect(covered),
                        job.requested_gpus.real().filter(|&asked| asked > 0.0).unwrap_or(gpus)
                            * job.id().tasks(scope.names()).1 as f64,
                    );
                    demand.is_selected |= is_selected && hours > 0.0;
                }
            }
        });
        let is_pod = |party: Party| {
            matches!(party, Party::Node(_))
                || matches!(party, Party::Labelled(owner) if owner.hpc_job.is_none() || !scope.has_jobs())
        };
        let whole = |from: f64, to: f64| Period { from: from.round() as i64, to: to.round() as i64 };
        scope.each_share(&mut |share| {
            if share.span.standing != Standing::Unevidenced && is_pod(scope.party(share.party)) {
                let demand = pools.entry(pool_of(Party::Nobody));
                let hours =
                    demand.add(Level::InUse, whole(share.from, share.to), share.device.weight / share.sharers as f64);
                demand.priced = (demand.priced.0 + hours, demand.priced.1 + hours * share.price);
                demand.is_measured |= share.span.class != Class::NoData;
                demand.is_selected = true;
            }
        });
        let unscheduled = scope
            .fleet()
            .requests
            .list
            .iter()
            .filter(|request| request.is_unscheduled && !request.is_finished && request.requested > 0.0);
        for request in unscheduled.filter(|_| has_queue) {
            let period = Period { from: request.start / 1000, to: request.end / 1000 };
            let demand = pools.entry(pool_of(Party::Nobody));
            let hours = demand.add(Level::Waiting, period.intersect(covered), request.requested.into());
            demand.is_selected |= hours > 0.0 && selects_request(scope, request.owner, request.node);
        }
        if has_queue {
            each_waste(scope, &mut |waste| {
                if let Some((from, to)) = waste
                    .when
                    .filter(|when| when.1 > when.0 && (is_pod(waste.party) || matches!(waste.party, Party::Job(_))))
                {
                    let (demand, gpus) = (pools.entry(pool_of(waste.party)), waste.hours * 3600.0 / (to - from));
                    demand.is_measured = true;
                    demand.add(Level::Wasted, whole(from, to), gpus);
                    demand.wasters.push((Who::of(scope, waste.party), whole(from, to), gpus, waste.cost / waste.hours));
                }
            });
        }
        pools.list.retain(|pool| pool.1.is_selected);
        pools.list.iter_mut().for_each(|pool| pool.1.sweep(covered, has_queue));
        rank_by(&mut pools.list, |pool| pool.1.priced.0);
        pools.list
    }

    /// Gives the GPU-hours added.
    #[inline]
    fn add(&mut self, level: Level, period: Period, gpus: f64) -> f64 {
        if period.seconds() > 0 {
            self.changes.extend([(period.from as u32, level, gpus), (period.to as u32, level, -gpus)]);
        }
        gpus * period.seconds() as f64 / 3600.0
    }

    fn sweep(&mut self, covered: Period, keeps_moments: bool) {
        // Fractions that were added and taken away leave dust.
        let without_dust = |gpus: f64| (gpus * 1e6 + 0.5) as u64 as f64 / 1e6;
        let mut changes = std::mem::take(&mut self.changes);
        changes.push((covered.to as u32, Level::InUse, 0.0));
        radsort::sort_by_key(&mut changes, |change| change.0);
        self.moments.reserve(if keeps_moments { changes.len() } else { 0 });
        let (mut levels, mut reached, mut peak) = ([0.0_f64; 3], covered.from, 0.0);
        in_stretches(&changes, |changes| {
            for &(instant, level, change) in changes {
                if i64::from(instant) > reached {
                    let period = Period { from: std::mem::replace(&mut reached, instant.into()), to: instant.into() };
                    if levels[Level::InUse as usize] > peak {
                        peak = levels[Level::InUse as usize];
                    }
                    if keeps_moments {
                        let [in_use, wasted, waiting] = levels.map(without_dust);
                        self.moments.push(Moment { period, in_use, wasted, waiting });
                    }
                }
                levels[level as usize] += change;
            }
        });
        self.peak_in_use = without_dust(peak);
    }

    /// A level summed over time.
    pub fn hours(&self, level: impl Fn(&Moment) -> f64) -> f64 {
        self.moments.iter().map(|moment| level(moment) * moment.period.seconds() as f64).sum::<f64>() / 3600.0
    }

    pub fn wasted_while_waiting(&self) -> f64 {
        self.hours(|moment| if moment.waiting > 0.0 { moment.wasted } else { 0.0 })
    }

    pub fn peak_in_use(&self) -> f64 {
        self.peak_in_use
    }

    /// For each share of the time, the fewest GPUs that were enough for all that ran or waited.
    pub fn covering<const N: usize>(&self, shares: [f64; N]) -> [f64; N] {
        let mut seconds = Groups::<u64, i64>::default();
        self.moments.iter().for_each(|moment| {
            *seconds.entry((moment.in_use + moment.waiting).ceil() as u64) += moment.period.seconds()
        });
        seconds.list.sort_unstable();
        let total: i64 = seconds.list.iter().map(|level| level.1).sum();
        shares.map(|share| {
            let mut covered = 0;
            let enough = seconds.list.iter().find(|level| {
                covered += level.1;
                covered as f64 >= share * total as f64 - 1e-6
            });
            enough.map_or(0.0, |level| level.0 as f64)
        })
    }

    /// Calls `add` with who wasted GPUs while others waited, the GPU-hours and their cost.
    pub fn blame(&self, mut add: impl FnMut(Who, f64, f64)) {
        let is_waiting = |moment: &Moment| i64::from(moment.waiting > 0.0);
        let waited = self.moments.iter().scan(0, |total, moment| {
            Some(std::mem::replace(total, *total + is_waiting(moment) * moment.period.seconds()))
        });
        let before: Vec<i64> = waited.collect();
        let waited_until = |instant: i64| {
            let index = self.moments.partition_point(|moment| moment.period.from <= instant).saturating_sub(1);
            before[index] + is_waiting(&self.moments[index]) * (instant - self.moments[index].period.from)
        };
        for &(who, period, gpus, price) in &self.wasters {
            let hours = gpus * (waited_until(period.to) - waited_until(period.from)) as f64 / 3600.0;
            if hours > 0.0 {
                add(who, hours, hours * price);
            }
        }
    }
}

impl Pool {
    pub fn name(self, scope: &Scope) -> String {
        match self {
            Pool::All => "Overall",
            Pool::Kubernetes if scope.fleet().requests.list.is_empty() => "Labelled workloads",
            Pool::Kubernetes => "Kubernetes",
            Pool::Named(name) if name.is_none() => "(not given)",
            Pool::Named(name) => scope.text(name),
        }
        .to_owned()
    }
}
