//! What the waits would have been with more GPUs, without user limits, or under an idle policy.
//!
//! ```
//! use idletally::query::whatif::{self, Scenario};
//! use idletally::{Filter, Workspace};
//!
//! let mut workspace = Workspace::default();
//! let export = "JobID|Partition|Submit|Start|End|AllocTRES\n\
//!     1|gpu|2026-03-02T08:00:00|2026-03-02T08:00:00|2026-03-02T10:00:00|gres/gpu=1\n\
//!     2|gpu|2026-03-02T08:00:00|2026-03-02T10:00:00|2026-03-02T11:00:00|gres/gpu=1\n";
//! workspace.load("jobs.txt", export.as_bytes());
//! let mut scenario = Scenario::default();
//! scenario.added_gpus.push(Scenario::read_gpus("gpu=1")?);
//! let answer = whatif::run(&workspace.scope(&Filter::default()), &scenario)?;
//! assert_eq!(answer.pools[0].recorded.waiting_gpu_hours, Some(2.0));
//! assert_eq!(answer.pools[0].scenario.map(|own| own.waiting_gpu_hours.high), Some(0.0));
//! # Ok::<(), idletally::query::Error>(())
//! ```

mod bench;
mod range;

use std::collections::BTreeSet;

pub(crate) use bench::{Bench, Pool, pool_label};
pub(crate) use range::Doubt;
pub use range::{Forecast, Range, Waiting};

use super::causes::{self, some_of};
pub use super::idle_policy::IdlePolicy;
use super::parse::{quantity, shown};
use super::{Error, Scope};
use crate::contract::Unit;
use crate::engine::waits::{Change, Effort, GPU, Unfinished};
use crate::format::{duration, plural};
use crate::limits::{GPUS_ADDED, IDLE_POLICY_SECONDS};
use crate::model::inventory::Limited;

/// What is changed. The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Scenario {
    /// For a partition or a GPU model. A negative count takes GPUs away.
    pub added_gpus: Vec<(String, i64)>,
    /// Whether no user has a limit, stated or inferred.
    pub lifts_user_limit: bool,
    /// Seconds for which all its GPUs must be quiet before a job is cancelled.
    pub cancel_idle_after: Option<u32>,
}

/// One partition's part of a [`WhatIf`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PoolAnswer {
    /// The partition.
    pub pool: String,
    /// How many GPUs it had, if that is known.
    pub gpus: Option<f64>,
    /// Where that count is from: settings, sinfo, scontrol, telemetry or inferred.
    pub gpus_from: Option<&'static str>,
    /// What happened.
    pub recorded: Waiting,
    /// The GPU-hours of waiting in the two replays without any change: Free, and then Held.
    pub replayed: Option<[f64; 2]>,
    /// `None` if the recorded waits cannot be reproduced. A note then says why.
    pub scenario: Option<Forecast>,
}

/// What [`run`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WhatIf {
    /// The change, in words.
    pub change: String,
    /// Most waiting first.
    pub pools: Vec<PoolAnswer>,
    /// `None` if none was asked for, or no job has the evidence.
    pub idle_policy: Option<IdlePolicy>,
    /// What is assumed, and why a figure is missing.
    pub notes: Vec<String>,
}

impl Scenario {
    /// `POOL=N`, as in `h100=8` or `a100=-4`.
    pub fn read_gpus(text: &str) -> Result<(String, i64), Error> {
        let (pool, count) = text.rsplit_once('=').filter(|(pool, _)| !pool.trim().is_empty()).ok_or_else(|| {
            Error(format!("{} is not POOL=N; write a partition or a GPU model and a count, as in h100=8", shown(text)))
        })?;
        Ok((pool.trim().to_owned(), Scenario::read_count(count)?))
    }

    pub(crate) fn read_count(text: &str) -> Result<i64, Error> {
        let count =
            text.trim().replace('−', "-").parse().ok().filter(|count| (-GPUS_ADDED..=GPUS_ADDED).contains(count));
        count.ok_or_else(|| {
            Error(format!("{} is not a whole number of GPUs from -{GPUS_ADDED} to {GPUS_ADDED}", shown(text)))
        })
    }

    /// A duration such as `30m` or `2h`, in seconds.
    pub fn read_idle_time(text: &str) -> Result<u32, Error> {
        let seconds = quantity(text.trim(), Unit::Seconds)?;
        let [least, most] = [IDLE_POLICY_SECONDS.start(), IDLE_POLICY_SECONDS.end()].map(|own| f64::from(*own));
        match (least..=most).contains(&seconds) {
            true => Ok(seconds.round() as u32),
            false => Err(Error(format!(
                "{} is {}; write a time from {} to {}, as in 30m or 2h",
                shown(text),
                duration(seconds.abs()),
                duration(least),
                duration(most)
            ))),
        }
    }

    /// `8 more GPUs in h100 and no user limits`
    pub fn describe(&self) -> String {
        let gpus = |(pool, count): &(String, i64)| {
            let noun = if *count < 0 { "fewer GPU" } else { "more GPU" };
            (*count != 0).then(|| format!("{} in {pool}", plural(count.abs() as f64, noun)))
        };
        let limits = self.lifts_user_limit.then(|| "no user limits".to_owned());
        let idle =
            self.cancel_idle_after.map(|seconds| format!("jobs cancelled after {} idle", duration(seconds.into())));
        let all: Vec<String> = self.added_gpus.iter().filter_map(gpus).chain(limits).chain(idle).collect();
        if all.is_empty() { "no change".to_owned() } else { all.join(" and ") }
    }

    fn as_change(&self, bench: &Bench) -> Result<Change, Error> {
        let mut change = Change { lifts_user_limits: self.lifts_user_limit, ..Change::default() };
        change.idle_after = self.cancel_idle_after.filter(|_| IdlePolicy::can_be_tried(&bench.scope));
        for (name, count) in &self.added_gpus {
            let cells = bench.cells_named(name)?;
            let before = change.added.iter().filter(|(own, _)| *own == cells).map(|(_, gpus)| gpus).sum::<i64>();
            let gpus = bench.gpus_of(&cells) + before;
            if count.saturating_mul(GPU) < -gpus || count.abs() > GPUS_ADDED {
                let has = plural(gpus as f64 / GPU as f64, "GPU");
                return Err(Error(format!("{} has {has}, so it cannot change by {count}", shown(name))));
            }
            change.added.retain(|(own, _)| *own != cells);
            change.added.extend(Some((cells, before + count * GPU)).filter(|(_, gpus)| *gpus != 0));
        }
        Ok(change)
    }
}

/// Replays the jobs of the selected pools. The waits are everybody's, whichever users are selected.
pub fn run(scope: &Scope, scenario: &Scenario) -> Result<WhatIf, Error> {
    advance(scope, scenario, &mut Effort::any()).unwrap_or_else(|_| Err(Error("the replay did not finish".to_owned())))
}

/// The same, as far as some effort goes.
pub(crate) fn advance(
    scope: &Scope,
    scenario: &Scenario,
    effort: &mut Effort,
) -> Result<Result<WhatIf, Error>, Unfinished> {
    let bench = Bench::new(scope, effort).map_err(|own| own.within(0.0, 0.4))?;
    let change = match scenario.as_change(&bench) {
        Ok(change) => change,
        Err(error) => return Ok(Err(error)),
    };
    let asked: Vec<(&Pool, Change)> = bench.pools.iter().map(|pool| (pool, change.clone())).collect();
    let forecasts = bench.forecasts(&asked, effort).map_err(|own| own.within(0.4, 1.0))?;
    let mut notes = Vec::new();
    let answer = |(pool, estimate): (&Pool, range::Estimate)| {
        notes.extend(estimate.forecast.as_ref().err().map(|doubt| doubt.explain(&pool.name)));
        PoolAnswer {
            pool: pool.name.clone(),
            gpus: pool.gpus,
            gpus_from: pool.basis.map(|basis| basis.key()),
            recorded: pool.recorded.waiting(),
            replayed: estimate.replayed,
            scenario: estimate.forecast.ok(),
        }
    };
    let pools: Vec<PoolAnswer> = bench.pools.iter().zip(forecasts).map(answer).collect();
    let idle_policy = change.idle_after.map(|after| IdlePolicy::of(&bench.scope, after));
    notes.extend(lacking(&bench, scope.scheduler(), scenario, idle_policy.as_ref()));
    if change.added.iter().any(|(_, gpus)| *gpus < 0) {
        notes.push("With fewer GPUs, small delays pile up. On a real Slurm, waits were then up to 3.4 times the top of the range.".to_owned());
    }
    notes.extend(assumptions(scope, &bench));
    Ok(Ok(WhatIf { change: scenario.describe(), pools, idle_policy, notes }))
}

/// What was asked for, and has nothing to work on.
fn lacking(
    bench: &Bench,
    scheduler: crate::model::Scheduler,
    scenario: &Scenario,
    policy: Option<&IdlePolicy>,
) -> Vec<String> {
    let (findings, mut notes) = (&bench.findings, Vec::new());
    if bench.pools.is_empty() {
        notes.push("No selected job or pod has GPUs and times, so there is nothing to replay. That needs each job's Submit, Start, End and GPUs.".to_owned());
    }
    let has_limit = || {
        findings.limits.gauges.iter().any(|gauge| gauge.of == Limited::User)
            || findings.queue.asks.iter().any(|ask| ask.reason == Some(Limited::User))
    };
    if scenario.lifts_user_limit && !has_limit() {
        let remedy = scheduler.slurm_or(" Add the output of sacctmgr show qos -P.", "");
        notes.push(format!("No user limit is known or could be inferred, so lifting it changes nothing.{remedy}"));
    }
    match policy {
        None if scenario.cancel_idle_after.is_some() => notes.push(
            format!("No job's GPU use was measured, so the idle policy cannot be tried and the ranges are without it. That needs telemetry{}.", scheduler.pick(" or Jobstats summaries", " or the DCGM hook", "")),
        ),
        None => {}
        Some(policy) => notes.extend(policy.notes(&bench.scope)),
    }
    notes
}

impl IdlePolicy {
    /// What it rests on.
    pub(crate) fn notes(&self, scope: &Scope) -> Vec<String> {
        let share = scope.narrowed_to_jobs().figure(super::Measure::MeasuredShare).filter(|&share| share < 0.995);
        let basis = share.map(|share| {
            format!("The idle policy sees only the {} of GPU-hours that were measured.", crate::format::percent(share))
        });
        let means = (!scope.has_samples()).then(|| "Without telemetry, it finds only jobs that were at 0% throughout, and none that it would have killed wrongly.".to_owned());
        let unseen = (self.jobs_unmeasured_later > 0).then(|| {
            format!(
                "For {} more, it is not known whether work followed: some of the rest was not measured.",
                plural(self.jobs_unmeasured_later as f64, "job")
            )
        });
        [basis, means, unseen].into_iter().flatten().collect()
    }
}

/// What every range rests on.
pub(crate) fn assumptions(scope: &Scope, bench: &Bench) -> Vec<String> {
    let mut notes = vec![
        "Demand is taken as fixed: the same jobs arrive at the same times and run as long. People who wait less tend to submit more.".to_owned(),
        "The range is from two replays in the recorded order of starts. One keeps each job's unexplained delay. The other drops it and, where jobs overtook each other, packs them perfectly. Added GPUs come with enough cores and memory.".to_owned(),
        "In trials on a real Slurm with more GPUs or no limit, about two ranges in three held what happened. The rest missed by up to 11% of the recorded waiting.".to_owned(),
    ];
    let merged: BTreeSet<String> =
        bench.pools.iter().filter(|pool| pool.clusters > 1).map(|pool| pool.name.clone()).collect();
    if !merged.is_empty() {
        notes.push(format!("Several clusters have {}. Filter by cluster to see each alone.", some_of(merged)));
    }
    if super::demand::is_of_some_holders(scope) {
        notes.push("The waits are those of everybody in the pool. Of the filter, only the period, cluster, partition and GPU model apply.".to_owned());
    }
    notes.extend(causes::notes(scope));
    notes
}
