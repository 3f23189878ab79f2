//! Two periods compared, with each change in waste split into "ran less" and "ran better".

use super::gpus::{Class, Party, Standing};
use super::tally::{Groups, Sum};
use super::waste::{Who, each_waste, is_measurable};
use super::{Scope, rank_by, ratio};
use crate::model::Name;
use crate::time::{Grain, Period};

/// The earlier and the later period: the filter's and the one before it, else the last two whole months or weeks.
pub fn default_periods(scope: &Scope) -> Option<[Period; 2]> {
    match scope.filter.period.and(scope.covered()) {
        Some(later) => {
            let month = Grain::Month.around(later.from, scope.zone());
            let earlier = if month == later {
                Grain::Month.around(later.from - 1, scope.zone())
            } else {
                Period { from: later.from - later.seconds(), to: later.from }
            };
            is_covered(scope, earlier).then_some([earlier, later])
        }
        None => [Grain::Month, Grain::Week].into_iter().find_map(|grain| last_whole(scope, grain)),
    }
}

pub fn last_whole(scope: &Scope, grain: Grain) -> Option<[Period; 2]> {
    let before = |period: Period| grain.around(period.from - 1, scope.zone());
    let last = grain.around(scope.extent()?.to - 1, scope.zone());
    let later = if is_covered(scope, last) { last } else { before(last) };
    // A few long jobs reach back before the window of the export, and do not make that time covered.
    let is_exported =
        |earlier: Period| scope.facets().first_end.is_none_or(|end| end < earlier.to) || scope.has_samples();
    Some([before(later), later]).filter(|periods| is_covered(scope, periods[0]) && is_exported(periods[0]))
}

/// Data seldom starts and ends on the stroke of midnight.
fn is_covered(scope: &Scope, period: Period) -> bool {
    scope.extent().is_some_and(|extent| extent.intersect(period).seconds() * 10 >= period.seconds() * 9)
}

/// One owner in one period. For the earlier period, scaled to the later one's length.
#[derive(Clone, Copy, Default)]
pub struct Side {
    pub used: f64,
    pub measured: f64,
    pub wasted: f64,
}

impl Side {
    /// Unknown where something ran and nothing was measured.
    pub fn waste(self) -> Option<f64> {
        (self.measured > 0.0 || self.used == 0.0).then_some(self.wasted)
    }

    pub fn coverage(self) -> Option<f64> {
        ratio(self.measured, self.used)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Change(pub [Side; 2]);

impl Change {
    pub fn difference(self) -> Option<f64> {
        Some(self.0[1].waste()? - self.0[0].waste()?)
    }

    /// The parts due to the amount run and to the share wasted, each taken at the mean of the other.
    pub fn parts(self) -> Option<(f64, f64)> {
        let ([before, after], difference) = (self.0, self.difference()?);
        let Some((was, is)) = ratio(before.wasted, before.used).zip(ratio(after.wasted, after.used)) else {
            return Some((difference, 0.0));
        };
        let from_amount = (after.used - before.used) * (was + is) / 2.0;
        Some((from_amount, difference - from_amount))
    }

    pub fn verdict(self) -> &'static str {
        const CLEARLY_LESS: f64 = 0.75;
        match (self.0[0].waste(), self.0[1].waste()) {
            (Some(0.0), Some(0.0)) => "no waste",
            (Some(0.0), Some(_)) => "new",
            (Some(before), Some(after)) if after <= before * CLEARLY_LESS => {
                let is_from_less_work = self.parts().is_some_and(|(amount, rate)| rate > amount / 4.0);
                if is_from_less_work { "ran less" } else { "improved" }
            }
            (Some(_), Some(_)) => "repeats",
            _ => "unmeasured",
        }
    }
}

pub struct Comparison<'a> {
    pub periods: [Period; 2],
    pub scopes: [Scope<'a>; 2],
    /// Turns an amount of each period into one for the later period's length.
    pub scales: [f64; 2],
    /// Without GPU evidence, waste is unused core-hours.
    pub is_of_gpus: bool,
    pub owners: Vec<(Who, Change)>,
    pub overall: Change,
}

impl<'a> Comparison<'a> {
    pub fn of(scope: &Scope<'a>, periods: [Period; 2]) -> Self {
        let scopes = periods.map(|period| scope.within(Some(period)));
        let scales = periods.map(|period| periods[1].seconds() as f64 / period.seconds().max(1) as f64);
        let is_of_gpus = is_measurable(scope);
        let mut owners = Groups::<Who, Change>::default();
        for (side, (scope, scale)) in scopes.iter().zip(scales).enumerate() {
            let mut add = |who: Who, used: f64, measured: f64, wasted: f64| {
                let own = &mut owners.entry(who).0[side];
                *own = Side {
                    used: own.used + used * scale,
                    measured: own.measured + measured * scale,
                    wasted: own.wasted + wasted * scale,
                };
            };
            for (user, tally) in scope.by_user() {
                match Who::User(Name(*user as u32)) {
                    who if is_of_gpus => add(who, tally[Sum::GpuHours], tally.measured_gpu_hours(), 0.0),
                    who => add(
                        who,
                        tally[Sum::CpuHours],
                        tally[Sum::CpuHoursMeasured],
                        tally.unused_cpu_hours().unwrap_or(0.0),
                    ),
                }
            }
            scope.each_share(&mut |share| {
                let measured = if share.span.class == Class::NoData { 0.0 } else { share.hours };
                match scope.party(share.party) {
                    _ if share.span.standing == Standing::Unevidenced => {}
                    Party::Nobody => {}
                    Party::Job(place) if scope.jobs().get(place).evidence != crate::model::Evidence::Unmeasured => {}
                    // The hours of jobs are counted from their records.
                    party @ (Party::Job(_) | Party::Ambiguous) => add(Who::of(scope, party), 0.0, measured, 0.0),
                    party => add(Who::of(scope, party), share.hours, measured, 0.0),
                }
            });
            each_waste(scope, &mut |waste| add(Who::of(scope, waste.party), 0.0, 0.0, waste.hours));
        }
        let mut owners = owners.list;
        owners.retain(|owner| owner.1.0.iter().any(|side| side.used > 0.0 || side.wasted > 0.0));
        rank_by(&mut owners, |owner| owner.1.difference().map_or(f64::NAN, f64::abs));
        let total = |side: usize, value: fn(&Side) -> f64| owners.iter().map(|owner| value(&owner.1.0[side])).sum();
        let overall = Change([0, 1].map(|side| Side {
            used: total(side, |own| own.used),
            measured: total(side, |own| own.measured),
            wasted: total(side, |own| own.wasted),
        }));
        Comparison { periods, scopes, scales, is_of_gpus, owners, overall }
    }

    /// The owners' parts added up, and what is left to owners who were measured in one period only.
    pub fn parts(&self) -> Option<(f64, f64, f64)> {
        let (amount, rate) = self
            .owners
            .iter()
            .filter_map(|owner| owner.1.parts())
            .fold((0.0, 0.0), |sum, parts| (sum.0 + parts.0, sum.1 + parts.1));
        let rest = self.overall.difference()? - amount - rate;
        Some((amount, rate, if rest.abs() < 1e-6 { 0.0 } else { rest }))
    }

    /// Whether measuring more or less could account for half the change or more.
    pub fn is_coverage_suspect(&self) -> bool {
        let [before, after] = self.overall.0;
        let Some((was, is)) = before.coverage().zip(after.coverage()) else { return false };
        let half = (after.wasted - before.wasted).abs() / 2.0;
        // The period that was measured better says more about the hours that the other one missed.
        let better = if was > is { before } else { after };
        let missed = (is - was).abs() * after.used * ratio(better.wasted, better.measured).unwrap_or(0.0);
        (is - was).abs() >= 0.05 && missed >= half || self.parts().is_some_and(|parts| parts.2.abs() > half)
    }

    pub fn noun(&self) -> &'static str {
        if self.is_of_gpus { "GPU-hours" } else { "core-hours" }
    }
}
