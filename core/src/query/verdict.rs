//! What each pool needs: more GPUs, less waste, another limit, better packing, or nothing.

use super::Measure::{AllocatedGpuHours, GpuCost, InferredLimitHours, WaitingGpuHours, WasteGpuHours};
use super::whatif::{Bench, Doubt, Forecast, IdlePolicy, Pool};
use super::{By, Key, Pin, Row, Scope, Split, Value, demand, ratio};
use crate::contract::Dimension;
use crate::engine::waits::{Cause, Change, Effort, GPU, Unfinished};
use crate::time::HOUR;

/// The pools beyond these, which waited least, get no replay.
const MOST_REPLAYED: usize = 12;
/// Waiting below this share of the allocated hours calls for nothing.
pub const TOLERABLE: f64 = 0.05;
/// A remedy is enough if it removes this share of the waiting from Eligible.
pub const ENOUGH: f64 = 0.75;
const CURVE_STEPS: i64 = 5;
/// The idle policy that stands among the options.
pub const USUAL_IDLE_SECONDS: u32 = HOUR as u32;

/// One thing that a site could do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remedy {
    Keep,
    Buy(i64),
    /// The share of the waste that the settings name, as the whole GPUs that it equals.
    Reclaim(i64),
    CancelIdle,
    LiftLimits,
    Pack,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Advice {
    Nothing,
    Buy,
    Reclaim,
    ChangeLimit,
    Pack,
    /// Most of the waiting is unexplained.
    Unknown,
}

pub struct Trial {
    pub remedy: Remedy,
    pub forecast: Forecast,
    /// Of a year; `None` without a price, or if nothing is bought.
    pub cost: Option<f64>,
}

pub struct Verdict {
    pub name: String,
    pub pin: Pin,
    pub gpus: Option<f64>,
    pub basis: Option<crate::engine::waits::Basis>,
    /// With the hours waited for, allocated and wasted.
    pub totals: Row,
    /// Each with the hours waited for, and those under an inferred limit.
    pub causes: Vec<(Cause, Row)>,
    pub advice: Advice,
    /// Whether half as much waiting would have called for nothing.
    pub is_marginal: bool,
    /// No change and each step of more GPUs, and then the other remedies. Empty if the pool cannot be replayed.
    pub trials: Vec<Trial>,
    pub doubt: Option<Doubt>,
    /// The hours of waiting without any change, in the Free and the Held replay.
    pub replayed: Option<[f64; 2]>,
    /// The waiting that may be left after a remedy that is enough.
    goal: f64,
}

impl Verdict {
    pub fn hours(&self, cause: Cause) -> f64 {
        self.causes.iter().find(|(own, _)| *own == cause).map_or(0.0, |(_, row)| row.or_zero(WaitingGpuHours))
    }

    pub fn share(&self, cause: Cause) -> Option<f64> {
        ratio(self.hours(cause), self.totals.or_zero(WaitingGpuHours))
    }

    /// Whether most of its waiting at a limit rests on an inferred one.
    pub fn is_limit_inferred(&self) -> bool {
        let inferred = self.causes.iter().map(|(_, row)| row.or_zero(InferredLimitHours)).sum::<f64>();
        inferred > self.hours(Cause::OwnerLimit) / 2.0
    }

    pub fn trial(&self, remedy: Remedy) -> Option<&Trial> {
        self.trials.iter().find(|trial| trial.remedy == remedy)
    }

    pub fn curve(&self) -> impl Iterator<Item = &Trial> {
        self.trials.iter().filter(|trial| matches!(trial.remedy, Remedy::Keep | Remedy::Buy(_)))
    }

    /// Whether even the top of its range leaves little of the waiting from Eligible.
    pub fn is_enough(&self, trial: &Trial) -> bool {
        trial.forecast.waiting_gpu_hours.high <= self.goal
    }

    /// The smallest purchase that is enough, or else the smallest of all.
    pub fn purchase(&self) -> Option<&Trial> {
        self.curve().skip(1).find(|trial| self.is_enough(trial)).or(self.curve().nth(1))
    }

    /// The better of the two ways to reclaim.
    pub fn reclaiming(&self) -> Option<&Trial> {
        let ways = self.trials.iter().filter(|trial| matches!(trial.remedy, Remedy::Reclaim(_) | Remedy::CancelIdle));
        ways.min_by(|a, b| a.forecast.waiting_gpu_hours.high.total_cmp(&b.forecast.waiting_gpu_hours.high))
    }

    /// The cause with most hours, of those that anything can be done about.
    fn main_cause(&self) -> Cause {
        let [limit, full, stranded, behind, unexplained] =
            [Cause::OwnerLimit, Cause::PoolFull, Cause::Stranded, Cause::BehindOthers, Cause::Unexplained]
                .map(|own| self.hours(own));
        // Jobs behind others wait for whatever those wait for.
        let with_followers = |own: f64| own + behind * ratio(own, full + stranded).unwrap_or(0.5);
        let all = [
            (Cause::Unexplained, unexplained),
            (Cause::OwnerLimit, limit),
            (Cause::Stranded, with_followers(stranded)),
            (Cause::PoolFull, with_followers(full)),
        ];
        all.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(Cause::Unexplained, |(cause, _)| cause)
    }

    fn advise(&self, avoidable: f64) -> Advice {
        match self.main_cause() {
            _ if avoidable <= TOLERABLE * self.totals.or_zero(AllocatedGpuHours) => Advice::Nothing,
            Cause::OwnerLimit => Advice::ChangeLimit,
            Cause::Stranded => Advice::Pack,
            Cause::PoolFull if self.reclaiming().is_some_and(|trial| self.is_enough(trial)) => Advice::Reclaim,
            Cause::PoolFull => Advice::Buy,
            _ => Advice::Unknown,
        }
    }

    fn remedies(&self, bench: &Bench, pool: &Pool, reclaimable: Option<f64>) -> Vec<Remedy> {
        let node = (bench.findings.queue.site.usual_node(&pool.cells) / GPU).max(1);
        let step = node * (pool.gpus.unwrap_or(0.0) as i64 / 8 / node).max(1);
        let reclaimed = reclaimable.map(|gpus| gpus.round() as i64).filter(|&gpus| gpus > 0);
        let has_jobs = matches!(pool.value, Value::Term(..) | Value::Blank);
        let others = [
            reclaimed.map(Remedy::Reclaim),
            (has_jobs && IdlePolicy::can_be_tried(&bench.scope)).then_some(Remedy::CancelIdle),
            (self.hours(Cause::OwnerLimit) > 0.0).then_some(Remedy::LiftLimits),
            (self.hours(Cause::Stranded) > 0.0).then_some(Remedy::Pack),
        ];
        let purchases = (1..=CURVE_STEPS).map(|steps| Remedy::Buy(steps * step));
        [Remedy::Keep].into_iter().chain(purchases).chain(others.into_iter().flatten()).collect()
    }
}

impl Remedy {
    fn as_change(self, pool: &Pool) -> Change {
        match self {
            Remedy::Keep => Change::NONE,
            Remedy::Buy(gpus) | Remedy::Reclaim(gpus) => {
                Change { added: vec![(pool.cells.clone(), gpus * GPU)], ..Change::NONE }
            }
            Remedy::CancelIdle => Change { idle_after: Some(USUAL_IDLE_SECONDS), ..Change::NONE },
            Remedy::LiftLimits => Change { lifts_user_limits: true, ..Change::NONE },
            Remedy::Pack => Change { packs: true, ..Change::NONE },
        }
    }
}

pub struct Verdicts<'a> {
    pub bench: Bench<'a>,
    /// Most waiting first.
    pub pools: Vec<Verdict>,
}

fn reclaimable(scope: &Scope) -> Vec<(Value, Option<f64>)> {
    match scope.ledger().waste_entries {
        0 => Vec::new(),
        _ => demand::pools(scope, Dimension::Partition)
            .iter()
            .map(|own| (own.totals.value().clone(), own.reclaimable_gpus))
            .collect(),
    }
}

/// `instants` are those at which the caller will cut the causes.
pub fn verdicts<'a>(scope: &Scope<'a>, instants: &[i64], effort: &mut Effort) -> Result<Verdicts<'a>, Unfinished> {
    scope.only_hardware(demand::OF_POOLS).prepare_causes(&[], instants, effort).map_err(|own| own.within(0.0, 0.2))?;
    let bench = Bench::new(scope, effort)?;
    let (scope, split) = (&bench.scope, Split::Pool(By::Partition));
    let totals = scope.by(split).rows(&[WaitingGpuHours, AllocatedGpuHours, WasteGpuHours, GpuCost]);
    let causes = scope.by(split).and(By::WaitCause).rows(&[WaitingGpuHours, InferredLimitHours]);
    let verdict = |pool: &Pool| {
        let own = causes.iter().filter(|row| *row.value() == pool.value);
        Some(Verdict {
            name: pool.name.clone(),
            pin: (Key::Pool(By::Partition), pool.value.clone()),
            gpus: pool.gpus,
            basis: pool.basis,
            totals: totals.iter().find(|row| *row.value() == pool.value)?.clone(),
            causes: own.filter_map(|row| Some((row.value_in(1).cause()?, row.clone()))).collect(),
            advice: Advice::Nothing,
            is_marginal: false,
            trials: Vec::new(),
            doubt: None,
            replayed: None,
            goal: pool.recorded.hours - pool.recorded.avoidable_hours() * ENOUGH,
        })
    };
    let mut pools: Vec<(&Pool, Verdict)> = bench.pools.iter().filter_map(|pool| Some((pool, verdict(pool)?))).collect();
    let (reclaimable, mut asked, mut trials) = (reclaimable(scope), Vec::new(), Vec::new());
    for (index, (pool, verdict)) in pools.iter().enumerate().take(MOST_REPLAYED) {
        let gpus = reclaimable.iter().find(|(value, _)| *value == pool.value).and_then(|(_, gpus)| *gpus);
        for remedy in verdict.remedies(&bench, pool, gpus).into_iter().filter(|_| pool.recorded.avoidable_hours() > 0.0)
        {
            asked.push((*pool, remedy.as_change(pool)));
            trials.push((index, remedy));
        }
    }
    let estimates = bench.forecasts(&asked, effort).map_err(|own| own.within(0.2, 1.0))?;
    for ((index, remedy), estimate) in trials.into_iter().zip(estimates) {
        let verdict = &mut pools[index].1;
        let price = demand::year_price(scope, &verdict.totals);
        let cost = if let Remedy::Buy(gpus) = remedy { price.map(|price| price * gpus as f64) } else { None };
        verdict.replayed = estimate.replayed;
        match estimate.forecast {
            // What no change would have given is known.
            Ok(forecast) if remedy == Remedy::Keep => {
                let forecast = Forecast::exactly(pools[index].0.recorded.waiting()).unwrap_or(forecast);
                pools[index].1.trials.push(Trial { remedy, forecast, cost });
            }
            Ok(forecast) => verdict.trials.push(Trial { remedy, forecast, cost }),
            Err(doubt) => verdict.doubt = Some(doubt),
        }
    }
    for (pool, verdict) in &mut pools {
        let avoidable = pool.recorded.avoidable_hours();
        verdict.advice = verdict.advise(avoidable);
        verdict.is_marginal = verdict.advice != Advice::Nothing && verdict.advise(avoidable / 2.0) == Advice::Nothing;
    }
    let pools = pools.into_iter().map(|(_, verdict)| verdict).collect();
    Ok(Verdicts { bench, pools })
}
