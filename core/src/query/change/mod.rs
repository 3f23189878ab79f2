//! Two periods compared, with each change in waste split into "ran less" and "ran better".

mod periods;

pub use periods::{Pair, Preset, complete_part};

use super::{By, Measure, Row, Scope, Value, rank_by, ratio};
use crate::engine::window::clipped;
use crate::groups::Groups;

/// Beyond this change in what is measured, or by what, a change in waste says more about the measuring.
const COMPARABLE_COVERAGE: f64 = 0.1;
/// A smaller share would be shown as 0% or 1%.
pub const NO_CHANGE: f64 = 0.005;

/// If not, what is compared is core-hours, and those that went unused.
fn is_of_gpus(scope: &Scope) -> bool {
    let all_time = scope.within(None);
    scope.ledger().has_evidence && all_time.total(&[Measure::LedgerHours]).has(Measure::LedgerHours)
        || !scope.has_jobs()
}

/// One owner in one period.
#[derive(Clone, Copy, Default)]
pub struct Side {
    pub used: f64,
    pub measured: f64,
    pub wasted: f64,
}

impl Side {
    fn scaled(self, scale: f64) -> Side {
        Side { used: self.used * scale, measured: self.measured * scale, wasted: self.wasted * scale }
    }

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

/// One owner in both periods.
#[derive(Clone, Copy, Default)]
pub struct Change {
    /// As it was.
    pub earlier: Side,
    /// The same at the later period's length, which is what is compared.
    pub scaled: Side,
    pub later: Side,
}

impl Change {
    pub fn difference(self) -> Option<f64> {
        Some(without_dust(self.later.waste()? - self.scaled.waste()?))
    }

    /// A change of under half a percent is none.
    pub fn direction(self) -> std::cmp::Ordering {
        let is_same = (self.later.wasted - self.scaled.wasted).abs() <= NO_CHANGE * self.scaled.wasted;
        if is_same { std::cmp::Ordering::Equal } else { self.later.wasted.total_cmp(&self.scaled.wasted) }
    }

    /// Whether one period was measured less than half as well as the other, so that they cannot be compared.
    pub fn has_collapsed(self) -> bool {
        self.scaled.coverage().zip(self.later.coverage()).is_some_and(|(was, is)| was.min(is) < was.max(is) / 2.0)
    }

    /// Waste is hours × coverage × the wasted share. Each factor's change is taken at the mean of the rest.
    pub fn parts(self) -> Option<Parts> {
        let ([before, after], difference) =
            ([self.scaled, self.later], self.difference().filter(|_| !self.has_collapsed())?);
        let Some((was, is)) = before.wasted_share().zip(after.wasted_share()) else {
            return Some(Parts { amount: difference, ..Parts::default() });
        };
        let (share, covered) = ((was + is) / 2.0, [before.coverage()?, after.coverage()?]);
        Some(Parts {
            amount: without_dust((after.held() - before.held()) * (covered[0] + covered[1]) / 2.0 * share),
            rate: without_dust((is - was) * (before.measured + after.measured) / 2.0),
            coverage: without_dust((covered[1] - covered[0]) * (before.held() + after.held()) / 2.0 * share),
            new_owners: 0.0,
        })
    }

    pub fn verdict(self) -> &'static str {
        const CLEARLY_LESS: f64 = 0.25;
        let Some(Parts { amount, rate, .. }) = self.parts() else { return "unmeasured" };
        match [self.scaled.wasted, self.later.wasted] {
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

/// Two periods of one selection.
pub struct Comparison<'a> {
    pub periods: Pair,
    /// The length of each.
    pub days: [f64; 2],
    pub scopes: [Scope<'a>; 2],
    pub is_of_gpus: bool,
    /// The share of each period that telemetry covers, if that differs so much that pods are left out.
    pub without_pods: Option<[f64; 2]>,
}

impl<'a> Comparison<'a> {
    pub fn of(scope: &Scope<'a>, periods: Pair) -> Self {
        let sampled = periods.map(|period| {
            let seconds: i64 = clipped(&scope.workspace.window.sampled, period).iter().map(|own| own.seconds()).sum();
            seconds as f64 / period.seconds() as f64
        });
        // Outside the samples, a pod that ran cannot be told from one that did not.
        let without_pods =
            (scope.ledger().has_pods() && !scope.matching.is_empty() && (sampled[0] - sampled[1]).abs() > 0.02)
                .then_some(sampled);
        let own = if without_pods.is_some() { scope.narrowed_to_jobs() } else { scope.clone() };
        let (days, scopes) =
            (periods.map(|own| periods::days(scope, own)), periods.map(|period| own.within(Some(period))));
        Comparison { periods, days, scopes, is_of_gpus: is_of_gpus(scope), without_pods }
    }

    /// Whether amounts of the earlier period must be scaled before they can be compared.
    pub fn is_scaled(&self) -> bool {
        (self.days[0] - self.days[1]).abs() > 1e-4 * self.days[1]
    }

    pub fn figures(&self, measure: Measure) -> [Option<f64>; 2] {
        self.scopes.each_ref().map(|scope| scope.figure(measure))
    }

    /// An amount of each period, for one of its days.
    pub fn per_day(&self, amounts: [Option<f64>; 2]) -> [Option<f64>; 2] {
        [0, 1].map(|side| Some(amounts[side]? / self.days[side]))
    }

    /// By what share the daily rate of an amount grew.
    pub fn growth(&self, measure: Measure) -> Option<f64> {
        let [before, after] = self.per_day(self.figures(measure));
        Some(ratio(after?, before?)? - 1.0)
    }

    /// Whether both periods were measured alike: as much of each, and as much of that by telemetry.
    pub fn is_measured_alike(&self) -> bool {
        let [was, is] = self.figures(Measure::MeasuredShare);
        was.zip(is).is_some_and(|(was, is)| (was - is).abs() <= COMPARABLE_COVERAGE)
            && self.shift_in_evidence().is_none()
    }

    /// Telemetry's share of the measured hours in each period, if it moved. It finds waste that a job's mean hides.
    pub fn shift_in_evidence(&self) -> Option<[f64; 2]> {
        let [was, is] = self.figures(Measure::TelemetryShare);
        Some([was?, is?]).filter(|[was, is]| self.is_of_gpus && (was - is).abs() > COMPARABLE_COVERAGE)
    }

    /// Whether the data says how much was allocated at all.
    pub fn has_hours(&self) -> bool {
        let hours = if self.is_of_gpus { Measure::AllocatedGpuHours } else { Measure::CpuHours };
        self.figures(hours).iter().any(Option::is_some)
    }

    pub fn noun(&self) -> &'static str {
        if self.is_of_gpus { "GPU-hours" } else { "core-hours" }
    }

    /// What is used, measured and wasted.
    pub fn measures(&self) -> [Measure; 3] {
        use Measure::*;
        match self.is_of_gpus {
            true => [AllocatedGpuHours, MeasuredGpuHours, WasteGpuHours],
            false => [CpuHours, CpuHoursMeasured, UnusedCpuHours],
        }
    }

    pub fn breakdown(&self) -> Breakdown {
        let measures = self.measures();
        let side = |row: &Row| {
            let [used, measured, wasted] = measures.map(|measure| row.or_zero(measure));
            Side { used, measured, wasted }
        };
        let change = |[earlier, later]: [Side; 2]| Change {
            earlier,
            scaled: earlier.scaled(self.days[1] / self.days[0]),
            later,
        };
        let mut sides = Groups::<Value, [Side; 2]>::default();
        for (index, scope) in self.scopes.iter().enumerate() {
            scope
                .by(By::Owner)
                .rows(&measures)
                .iter()
                .for_each(|row| sides.entry(row.value().clone())[index] = side(row));
        }
        sides.list.retain(|(_, sides)| sides.iter().any(|side| side.used > 0.0 || side.wasted > 0.0));
        let mut owners: Vec<Owner> =
            sides.list.into_iter().map(|(who, sides)| Owner { who, change: change(sides) }).collect();
        rank_by(&mut owners, |owner| owner.change.difference().map_or(f64::NAN, f64::abs));
        Breakdown { owners, overall: change(self.scopes.each_ref().map(|scope| side(&scope.total(&measures)))) }
    }
}

/// A user or a namespace, in both periods.
pub struct Owner {
    pub who: Value,
    pub change: Change,
}

/// A change, and whose it is. The largest comes first.
pub struct Breakdown {
    pub owners: Vec<Owner>,
    pub overall: Change,
}

impl Breakdown {
    /// Some owners as one.
    pub fn of(&self, is_counted: impl Fn(&Value) -> bool) -> Change {
        let add = |a: Side, b: Side| Side {
            used: a.used + b.used,
            measured: a.measured + b.measured,
            wasted: a.wasted + b.wasted,
        };
        let own = self.owners.iter().filter(|owner| is_counted(&owner.who)).map(|owner| owner.change);
        own.fold(Change::default(), |all, own| Change {
            earlier: add(all.earlier, own.earlier),
            scaled: add(all.scaled, own.scaled),
            later: add(all.later, own.later),
        })
    }

    /// The owners' parts added up. Those who cannot be compared count towards coverage.
    pub fn parts(&self) -> Option<Parts> {
        let difference = self.overall.difference().filter(|_| !self.overall.has_collapsed())?;
        let mut sum = Parts::default();
        for (change, parts) in self.owners.iter().filter_map(|owner| Some((owner.change, owner.change.parts()?))) {
            *if change.scaled.held() == 0.0 { &mut sum.new_owners } else { &mut sum.amount } += parts.amount;
            sum.rate += parts.rate;
        }
        Some(Parts { coverage: without_dust(difference - sum.amount - sum.rate - sum.new_owners), ..sum })
    }

    /// Whether measuring more or less could account for half the change or more.
    pub fn is_coverage_suspect(&self) -> bool {
        let Change { scaled: before, later: after, .. } = self.overall;
        let Some((was, is)) = before.coverage().zip(after.coverage()) else { return false };
        let half = (after.wasted - before.wasted).abs() / 2.0;
        // The period that was measured better says more about the hours that the other one missed.
        let better = if was > is { before } else { after };
        let missed = (is - was).abs() * after.used * ratio(better.wasted, better.measured).unwrap_or(0.0);
        self.overall.has_collapsed()
            || (is - was).abs() >= 0.05 && missed >= half
            || self.parts().is_some_and(|parts| parts.coverage.abs() > half)
    }
}
