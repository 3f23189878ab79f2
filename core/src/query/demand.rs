//! GPUs in use, wasted and waited for, moment by moment.

use super::grouper::Grouper;
use super::piece::{Facts, Piece, Side};
use super::{Measure, Pin, Row, Scope, Split, Value, rank_by, ratio};
use crate::contract::{Dimension, Origin};
use crate::groups::Groups;
use crate::model::{Map, in_stretches};
use crate::sorting::Order;
use crate::time::{Buckets, Period};

/// A filter on these picks pools. One on anything else picks holders, and must not hide the others who waited.
pub const OF_POOLS: &[Dimension] = &[Dimension::Cluster, Dimension::Partition, Dimension::GpuModel];
const HOURS_IN_A_YEAR: f64 = 8760.0;

#[derive(Clone, Copy)]
enum Level {
    InUse,
    Wasted,
    Waiting,
}

#[derive(Clone, Copy)]
struct Step {
    instant: u32,
    level: Level,
    gpus: f64,
}

/// A time in which nothing changes. Wasted GPUs are among those in use.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    period: Period,
    pub in_use: f64,
    pub wasted: f64,
    pub waiting: f64,
}

impl Moment {
    pub fn unwasted(&self) -> f64 {
        (self.in_use - self.wasted).max(0.0)
    }
}

/// The levels of one pool, without gaps.
#[derive(Default)]
pub struct Levels(Vec<Moment>);

/// The steps of each pool.
type Steps = Map<Value, Vec<Step>>;

fn add_steps(scope: &Scope, facts: Facts, pool: Option<Split>, all: &mut Steps) {
    let (mut grouper, mut steps) = (Grouper::new(scope, pool.as_slice(), None), Vec::<Vec<Step>>::new());
    grouper.scan(facts, &mut |pieces, count| {
        steps.resize(count, Vec::new());
        for piece in pieces.iter() {
            let Some(period) = piece.period().filter(|period| period.seconds() > 0) else { continue };
            let gpus = piece.amount * 3.6e6 / (piece.to - piece.from) as f64;
            let mut add = |level: Level| {
                let step = |instant: i64, gpus: f64| Step { instant: instant as u32, level, gpus };
                steps[piece.group as usize].extend([step(period.from, gpus), step(period.to, -gpus)]);
            };
            match facts {
                Facts::Ledger if piece.side == Side::Evidence => {}
                Facts::Ledger => add(Level::InUse),
                _ => add(Level::Waiting),
            }
            if piece.class.is_waste() {
                add(Level::Wasted);
            }
        }
    });
    let keys = grouper.into_keys();
    for (mut steps, group) in steps.into_iter().zip(0..) {
        let own = all.entry(pool.map_or(Value::Blank, |_| keys.value(group, 0).clone())).or_default();
        if own.len() < steps.len() {
            std::mem::swap(own, &mut steps);
        }
        own.append(&mut steps);
    }
}

/// Visits each time between two steps.
fn sweep(mut steps: Vec<Step>, mut visit: impl FnMut(Moment)) {
    // Fractions that were added and taken away leave dust.
    let without_dust = |gpus: f64| (gpus * 1e6 + 0.5) as u64 as f64 / 1e6;
    radsort::sort_by_key(&mut steps, |step| step.instant);
    let (mut levels, mut reached) = ([0.0_f64; 3], steps.first().map_or(0, |step| step.instant));
    in_stretches(&steps, |steps| {
        for step in steps {
            if step.instant > reached {
                let period =
                    Period { from: std::mem::replace(&mut reached, step.instant).into(), to: step.instant.into() };
                let [in_use, wasted, waiting] = levels.map(without_dust);
                visit(Moment { period, in_use, wasted, waiting });
            }
            levels[step.level as usize] += step.gpus;
        }
    });
}

/// The most GPUs that were in use at once, in each pool or in all.
pub fn peaks(scope: &Scope, pool: Option<Split>) -> Map<Value, f64> {
    let mut steps = Steps::default();
    add_steps(scope, Facts::Ledger, pool, &mut steps);
    let peak = |steps: Vec<Step>| {
        let mut peak = 0.0;
        sweep(steps, |moment| peak = if moment.in_use > peak { moment.in_use } else { peak });
        peak
    };
    steps.into_iter().map(|(pool, steps)| (pool, peak(steps))).collect()
}

/// Visits, in order and without gaps, each time in which everybody's waiting for the selected pools is the same.
pub fn each_backlog(scope: &Scope, visit: &mut dyn FnMut(Period, f64)) {
    let mut steps = Steps::default();
    add_steps(&scope.only(OF_POOLS), Facts::Backlog, None, &mut steps);
    steps.into_values().for_each(|steps| sweep(steps, |moment| visit(moment.period, moment.waiting)));
}

impl Levels {
    /// Each moment with its seconds within some spans.
    fn within<'a>(&'a self, spans: &'a [Period]) -> impl Iterator<Item = (&'a Moment, f64)> {
        let seconds =
            |moment: &Moment| spans.iter().map(|span| span.intersect(moment.period).seconds()).sum::<i64>() as f64;
        self.0.iter().map(move |moment| (moment, seconds(moment))).filter(|(_, seconds)| *seconds > 0.0)
    }

    /// For each share of the time, the fewest GPUs that were enough for all that ran or waited.
    fn covering(&self, spans: &[Period]) -> [f64; 3] {
        let mut seconds = Map::<u64, f64>::default();
        self.within(spans).for_each(|(moment, own)| {
            *seconds.entry((moment.in_use + moment.waiting).ceil() as u64).or_default() += own
        });
        let (mut levels, all) = (Vec::from_iter(seconds), total_seconds(spans));
        levels.order_by_key(|(gpus, _)| std::cmp::Reverse(*gpus));
        COVERED_PERCENTS.map(|percent| {
            let mut above = 0.0;
            let enough = levels.iter().find(|(_, seconds)| {
                above += seconds;
                above > all * f64::from(100 - percent) / 100.0 + 1e-6
            });
            enough.map_or(0.0, |&(gpus, _)| gpus as f64)
        })
    }

    /// The mean of a level in each bucket.
    pub fn means(&self, buckets: &Buckets, level: fn(&Moment) -> f64) -> Vec<f64> {
        let whole = buckets.period(0).union(buckets.period(buckets.count() - 1));
        let mut means = vec![0.0; buckets.count()];
        for (moment, seconds) in self.within(&[whole]) {
            let own = moment.period.intersect(whole);
            buckets.spread(own.from as f64, own.to as f64, |bucket, part| {
                means[bucket] += level(moment) * seconds * part / buckets.period(bucket).seconds() as f64
            });
        }
        means
    }

    /// A function from an instant to the seconds before it in which anything waited.
    fn waited_until(&self) -> impl Fn(i64) -> i64 {
        let waited = |moment: &Moment| if moment.waiting > 0.0 { moment.period.seconds() } else { 0 };
        let before: Vec<i64> =
            self.0.iter().scan(0, |total, own| Some(std::mem::replace(total, *total + waited(own)))).collect();
        move |instant| {
            let index = self.0.partition_point(|moment| moment.period.from <= instant).checked_sub(1);
            index.map_or(0, |index| before[index] + waited(&self.0[index]).min(instant - self.0[index].period.from))
        }
    }
}

fn total_seconds(spans: &[Period]) -> f64 {
    spans.iter().map(|span| span.seconds() as f64).sum()
}

/// The shares of the time for which [`Pool::covering`] is given.
pub const COVERED_PERCENTS: [u32; 3] = [50, 90, 99];

/// GPUs that can stand in for each other, with the selection's use of them and everybody's waiting for them.
pub struct Pool {
    /// With the allocated and the wasted GPU-hours.
    pub totals: Row,
    pub levels: Levels,
    /// From Eligible.
    pub waiting_hours: f64,
    /// Of the whole pool, whoever is selected.
    pub backlog: Origin,
    pub wasted_while_waiting: Option<f64>,
    /// The GPUs, and their worth in a year, that reclaiming a share of that equals at the window's rate.
    pub reclaimable_gpus: Option<f64>,
    pub worth: Option<f64>,
    pub peak_in_use: f64,
    /// Unknown for some holders only, whose use and the whole pool's queue make no sum.
    pub covering: Option<[f64; 3]>,
    /// With the median and the 90th percentile of the waits of the pool's GPU jobs.
    pub waits: Option<Row>,
}

impl Pool {
    pub fn name(&self, scope: &Scope) -> String {
        self.totals.value().name(scope)
    }
}

/// Whether what is in use is only a part of the pools, while what is waited for is the whole.
pub fn is_of_some_holders(scope: &Scope) -> bool {
    !scope.is_only_by(OF_POOLS)
}

/// Of one GPU of a pool, whose row has the allocated hours and their cost.
pub fn year_price(scope: &Scope, totals: &Row) -> Option<f64> {
    let hourly = totals.get(Measure::GpuCost).and_then(|cost| ratio(cost, totals.or_zero(Measure::AllocatedGpuHours)));
    scope.settings().gpu_year_price.or(hourly.map(|hourly| hourly * HOURS_IN_A_YEAR))
}

/// Those that the selection held or waited for; most waste while others waited first.
pub fn pools(scope: &Scope, dimension: Dimension) -> Vec<Pool> {
    use Measure::*;
    let (split, everybody, mut steps) = (Split::Pool(dimension.into()), scope.only(OF_POOLS), Steps::default());
    add_steps(scope, Facts::Ledger, Some(split), &mut steps);
    add_steps(&everybody, Facts::Backlog, Some(split), &mut steps);
    let gpu_jobs = everybody.members(super::Band::GpuJobs);
    let waits = everybody.by(split).of(&gpu_jobs).rows(&[WaitMedianSeconds, WaitP90Seconds]);
    let (complete, measured, settings) = (scope.complete(), scope.measured(), scope.settings());
    let mut rows = scope.by(split).ranked(&[AllocatedGpuHours]).rows(&[WasteGpuHours, GpuCost, BacklogHours]);
    rows.retain(|row| row.has(AllocatedGpuHours) || row.has(WasteGpuHours) || row.has(BacklogHours));
    let pool = |totals: Row| {
        let mut levels = Levels::default();
        sweep(steps.remove(totals.value()).unwrap_or_default(), |moment| levels.0.push(moment));
        let hours = |spans: &[Period], level: fn(&Moment) -> f64| {
            levels.within(spans).map(|(moment, seconds)| level(moment) * seconds).sum::<f64>() / 3600.0
        };
        let while_waiting = |spans: &[Period]| {
            totals
                .get(WasteGpuHours)
                .map(|_| hours(spans, |moment| if moment.waiting > 0.0 { moment.wasted } else { 0.0 }))
        };
        let reclaimable_gpus = while_waiting(&measured)
            .and_then(|hours| ratio(hours * settings.reclaim_percent / 100.0, total_seconds(&measured) / 3600.0));
        let price = year_price(scope, &totals);
        Pool {
            waiting_hours: hours(&[Period::ALL], |moment| moment.waiting),
            backlog: everybody.origin(&[(super::Key::Pool(dimension.into()), totals.value().clone())]),
            wasted_while_waiting: while_waiting(&[Period::ALL]),
            reclaimable_gpus,
            worth: reclaimable_gpus.zip(price).map(|(gpus, price)| gpus * price),
            peak_in_use: levels.within(&complete).map(|(moment, _)| moment.in_use).fold(0.0, f64::max),
            covering: (!is_of_some_holders(scope)).then(|| levels.covering(&complete)),
            waits: waits.iter().find(|row| row.value() == totals.value()).cloned(),
            totals,
            levels,
        }
    };
    let mut pools: Vec<Pool> = rows.into_iter().map(pool).collect();
    rank_by(&mut pools, |pool| pool.wasted_while_waiting.unwrap_or(0.0));
    pools
}

/// What reclaiming would free in all pools together.
pub struct Reclaim {
    pub wasted_while_waiting: f64,
    pub gpus: f64,
    pub worth: Option<f64>,
}

impl Reclaim {
    /// `None` if no pool is measured.
    pub fn of(pools: &[Pool]) -> Option<Reclaim> {
        let reclaimable = || pools.iter().filter(|pool| pool.reclaimable_gpus > Some(0.0));
        Some(Reclaim {
            wasted_while_waiting: pools
                .iter()
                .filter_map(|pool| pool.wasted_while_waiting)
                .reduce(|sum, own| sum + own)?,
            gpus: reclaimable().filter_map(|pool| pool.reclaimable_gpus).sum(),
            worth: reclaimable().map(|pool| pool.worth).sum::<Option<f64>>().filter(|&worth| worth > 0.0),
        })
    }
}

/// What one owner wasted while others waited for the same pool.
#[derive(Default)]
pub struct Blame {
    pub hours: f64,
    /// NaN without a price.
    pub cost: f64,
}

/// By up to two splits, within one row of others. Most hours first.
pub fn blame(
    scope: &Scope,
    dimension: Dimension,
    pools: &[Pool],
    splits: &[Split],
    pins: &[Pin],
) -> Vec<([Value; 2], Blame)> {
    let all: Vec<Split> = [Split::Pool(dimension.into())].into_iter().chain(splits.iter().copied()).collect();
    let mut grouper = Grouper::new(scope, &all, None).pinned(pins);
    let mut wasted: Vec<Piece> = Vec::new();
    if scope.ledger().has_evidence {
        grouper
            .scan(Facts::Ledger, &mut |pieces, _| wasted.extend(pieces.iter().filter(|piece| piece.class.is_waste())));
    }
    let (keys, mut owners) = (grouper.into_keys(), Groups::<[&Value; 2], Blame>::default());
    let waited: Map<&Value, _> = pools.iter().map(|pool| (pool.totals.value(), pool.levels.waited_until())).collect();
    for piece in &wasted {
        let Some((period, until)) = piece.period().zip(waited.get(keys.value(piece.group, 0))) else { continue };
        let hours = piece.amount
            * ratio((until(period.to) - until(period.from)) as f64 * 1e3, (piece.to - piece.from) as f64)
                .unwrap_or(0.0);
        if hours > 0.0 {
            let own = owners.entry(
                [1, 2].map(|split| if split < all.len() { keys.value(piece.group, split) } else { &Value::Blank }),
            );
            (own.hours, own.cost) =
                (own.hours + hours, own.cost + hours * scope.models().spelling(piece.spelling).price);
        }
    }
    rank_by(&mut owners.list, |(_, own)| own.hours);
    owners.list.into_iter().map(|(owner, blame)| (owner.map(Value::clone), blame)).collect()
}
