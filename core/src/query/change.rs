//! Two periods compared, with each change in waste split into "ran less" and "ran better".

use super::tally::{Groups, Sum};
use super::waste::{Who, each_waste, is_measurable};
use super::{Scope, rank_by, ratio};
use crate::fleet::{Class, Party, Standing};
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
        ratio(self.measured, self.held())
    }

    /// Of the measured hours, since the others could have shown no waste.
    pub fn wasted_share(self) -> Option<f64> {
        ratio(self.wasted, self.measured)
    }

    /// Time on a shared node is measured, though it is in no job's record.
    fn held(self) -> f64 {
        self.used.max(self.measured)
    }
}

/// What a change in waste is due to. They add up to it.
#[derive(Clone, Copy, Default)]
pub struct Parts {
    pub amount: f64,
    pub rate: f64,
    /// Measuring more or less of what ran.
    pub coverage: f64,
    /// Owners who ran nothing in the earlier period. Only for the whole.
    pub new_owners: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Change(pub [Side; 2]);

impl Change {
    pub fn difference(self) -> Option<f64> {
        Some(self.0[1].waste()? - self.0[0].waste()?)
    }

    /// Whether one period was measured less than half as well as the other, so that they cannot be compared.
    pub fn has_collapsed(self) -> bool {
        self.0[0].coverage().zip(self.0[1].coverage()).is_some_and(|(was, is)| was.min(is) < was.max(is) / 2.0)
    }

    /// Waste is hours × coverage × the wasted share. Each factor's change is taken at the mean of the rest.
    pub fn parts(self) -> Option<Parts> {
        let ([before, after], difference) = (self.0, self.difference().filter(|_| !self.has_collapsed())?);
        let Some((was, is)) = before.wasted_share().zip(after.wasted_share()) else {
            return Some(Parts { amount: difference, ..Parts::default() });
        };
        let (share, covered) = ((was + is) / 2.0, [before.coverage()?, after.coverage()?]);
        Some(Parts {
            amount: (after.held() - before.held()) * (covered[0] + covered[1]) / 2.0 * share,
            rate: (is - was) * (before.measured + after.measured) / 2.0,
            coverage: without_dust((covered[1] - covered[0]) * (before.held() + after.held()) / 2.0 * share),
            new_owners: 0.0,
        })
    }

    pub fn verdict(self) -> &'static str {
        const CLEARLY_LESS: f64 = 0.25;
        let Some(Parts { amount, rate, .. }) = self.parts() else { return "unmeasured" };
        match self.0.map(|side| side.wasted) {
            [0.0, 0.0] => "no waste",
            [0.0, _] => "new",
            [before, _] if without_dust(amount + rate + before * CLEARLY_LESS) > 0.0 => "repeats",
            _ if without_dust(rate - amount) <= 0.0 => "improved",
            _ => "ran less",
        }
    }
}

fn without_dust(hours: f64) -> f64 {
    if hours.abs() < 1e-6 { 0.0 } else { hours }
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

    /// The owners' parts added up. Those who cannot be compared count towards coverage.
    pub fn parts(&self) -> Option<Parts> {
        let difference = self.overall.difference().filter(|_| !self.overall.has_collapsed())?;
        let mut sum = Parts::default();
        for (change, parts) in self.owners.iter().filter_map(|owner| Some((owner.1, owner.1.parts()?))) {
            *if change.0[0].held() == 0.0 { &mut sum.new_owners } else { &mut sum.amount } += parts.amount;
            sum.rate += parts.rate;
        }
        Some(Parts { coverage: without_dust(difference - sum.amount - sum.rate - sum.new_owners), ..sum })
    }

    /// Whether measuring more or less could account for half the change or more.
    pub fn is_coverage_suspect(&self) -> bool {
        let [before, after] = self.overall.0;
        let Some((was, is)) = before.coverage().zip(after.coverage()) else { return false };
        let half = (after.wasted - before.wasted).abs() / 2.0;
        // The period that was measured better says more about the hours that the other one missed.
        let better = if was > is { before } else { after };
        let missed = (is - was).abs() * after.used * ratio(better.wasted, better.measured).unwrap_or(0.0);
        self.overall.has_collapsed()
            || (is - was).abs() >= 0.05 && missed >= half
            || self.parts().is_some_and(|parts| parts.coverage.abs() > half)
    }

    pub fn noun(&self) -> &'static str {
        if self.is_of_gpus { "GPU-hours" } else { "core-hours" }
    }
}
