//! The figures of the brief for leadership.

mod naming;
mod steps;

pub use naming::Naming;
pub use steps::{Aim, Step};

use super::Measure::{self, *};
use super::capacity::{self, Capacity};
use super::change::{Comparison, Preset};
use super::verdict::{Advice, Verdict, verdicts};
use super::{Band, By, Condition, Row, Scope, Value, demand, ratio, sum};
use crate::engine::ledger::Class;
use crate::engine::waits::{Basis, Cause, Effort, Unfinished};
use crate::query::calendar::Calendar;

const MOST_GROUPS: usize = 6;
pub const TOTALS: [Measure; 12] = [
    AllocatedGpuHours,
    MeasuredGpuHours,
    MeasuredShare,
    UnmeasuredHours,
    WasteGpuHours,
    WasteShare,
    WasteCost,
    LowGpuHours,
    GpuCost,
    PricedCost,
    UnpricedHours,
    Users,
];
pub const OF_GROUPS: [Measure; 4] = [AllocatedGpuHours, WasteGpuHours, UnmeasuredHours, GpuCost];

/// The ledger's classes, as few as a lay reader needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Worked,
    Light,
    Paused,
    Wasted,
    Unmeasured,
}

impl Outcome {
    pub const ALL: [Outcome; 5] =
        [Outcome::Worked, Outcome::Light, Outcome::Paused, Outcome::Wasted, Outcome::Unmeasured];

    fn of(value: &Value) -> Outcome {
        match *value {
            Value::Class(Class::Productive | Class::Active) => Outcome::Worked,
            Value::Class(Class::Low) => Outcome::Light,
            Value::Class(Class::Brief) => Outcome::Paused,
            Value::Class(class) if class.is_waste() => Outcome::Wasted,
            _ => Outcome::Unmeasured,
        }
    }

    /// Selects its hours.
    pub fn condition(self) -> Condition {
        let own = Class::ALL.into_iter().filter(|&class| Outcome::of(&Value::Class(class)) == self);
        Condition::AnyOf(By::Class, own.map(|class| class.key().to_owned()).collect())
    }

    /// The allocated hours of each in every bucket.
    pub fn over_time(calendar: &Calendar) -> [(Outcome, Vec<f64>); 5] {
        let mut all = Outcome::ALL.map(|outcome| (outcome, vec![0.0; calendar.buckets.count()]));
        for line in calendar.lines(Some(By::Class.into()), AllocatedGpuHours) {
            all[Outcome::of(&line.value) as usize].1.iter_mut().zip(line.figures).for_each(|(sum, own)| *sum += own);
        }
        all
    }
}

/// Why the selection waited.
pub struct Queue {
    /// Largest first, each with the GPU-hours waited for.
    pub causes: Vec<(Cause, f64)>,
    pub hours: f64,
    /// Of the pools that need anything, the one that was waited for most.
    pub pool: Option<Verdict>,
    pub is_one_pool: bool,
    /// Whether the first cause rests on limits or on sizes of pools that only the pattern of the jobs shows.
    pub is_inferred: bool,
}

impl Queue {
    pub fn of(scope: &Scope, effort: &mut Effort) -> Result<Queue, Unfinished> {
        // A verdict is about everybody in a pool, and so is no advice to some of them.
        let pools = if demand::is_of_some_holders(scope) { Vec::new() } else { verdicts(scope, &[], effort)?.pools };
        scope.prepare_causes(&[By::WaitCause], &[], effort)?;
        let mut rows = scope.by(By::WaitCause).ranked(&[WaitingGpuHours]).rows(&[InferredLimitHours]);
        rows.retain(|row| row.has(WaitingGpuHours));
        let cells = &scope.workspace.findings(effort)?.queue.site.cells;
        let is_inferred = |row: &Row| match row.value().cause() {
            Some(Cause::OwnerLimit) => row.or_zero(InferredLimitHours) > row.or_zero(WaitingGpuHours) / 2.0,
            Some(Cause::PoolFull) => cells.iter().any(|cell| cell.basis == Basis::Peaks),
            _ => false,
        };
        Ok(Queue {
            is_inferred: rows.first().is_some_and(is_inferred),
            causes: rows.iter().filter_map(|row| Some((row.value().cause()?, row.get(WaitingGpuHours)?))).collect(),
            hours: sum(&rows, WaitingGpuHours).unwrap_or(0.0),
            is_one_pool: pools.len() == 1,
            pool: pools.into_iter().find(|pool| pool.advice != Advice::Nothing),
        })
    }
}

pub struct Brief<'a> {
    pub scope: Scope<'a>,
    pub naming: Naming<'a>,
    /// With [`TOTALS`].
    pub totals: Row,
    /// Unless it is unknown, less than what was used, or shared with holders whom the filter leaves out.
    pub capacity: Option<Capacity>,
    pub peak_in_use: Option<f64>,
    pub outcomes: Vec<(Outcome, f64)>,
    pub comparison: Option<Comparison<'a>>,
    /// The median and the 90th percentile, of the jobs that asked for a GPU.
    pub waits: Option<[f64; 2]>,
    /// `None` until it is worked out, and where the data has no waits.
    pub queue: Option<Queue>,
    pub per: Option<By>,
    /// The largest with [`OF_GROUPS`], and a row for the rest.
    pub groups: Vec<Row>,
}

/// As in [`Brief::waits`].
pub fn waits(scope: &Scope) -> Option<[f64; 2]> {
    let members = scope.members(Band::GpuJobs);
    let row = scope.ask().of(&members).total(&[WaitMedianSeconds, WaitP90Seconds]);
    Some([row.get(WaitMedianSeconds)?, row.get(WaitP90Seconds)?])
}

/// A group's hours that were measured and are no waste.
pub fn hours_in_use(row: &Row) -> f64 {
    (row.or_zero(AllocatedGpuHours) - row.or_zero(WasteGpuHours) - row.or_zero(UnmeasuredHours)).max(0.0)
}

impl<'a> Brief<'a> {
    /// `None` if no GPU was allocated.
    pub fn of(scope: &Scope<'a>, per: Option<By>, naming: Naming<'a>) -> Option<Brief<'a>> {
        let totals = Some(scope.total(&TOTALS)).filter(|row| row.has(AllocatedGpuHours))?;
        let overall = if demand::is_of_some_holders(scope) { None } else { capacity::overall(scope) };
        let classes = scope.by(By::Class).rows(&[AllocatedGpuHours]);
        let hours = |outcome| sum(classes.iter().filter(|row| Outcome::of(row.value()) == outcome), AllocatedGpuHours);
        let outcomes = Outcome::ALL.into_iter().filter_map(|own| Some((own, hours(own).filter(|&sum| sum > 0.0)?)));
        // A period that was asked for is compared with the one before it, or with nothing.
        let is_meant = |preset: Preset| scope.filter.period.is_none() || preset == Preset::PeriodBefore;
        let pair = Preset::available(scope).into_iter().find(|&(own, pair)| is_meant(own) && own.is_fair(pair));
        let largest = |by: By| scope.by(by).ranked(&OF_GROUPS[..1]).top(MOST_GROUPS).with_rest().rows(&OF_GROUPS);
        Some(Brief {
            scope: scope.clone(),
            naming,
            totals,
            peak_in_use: overall.as_ref().and_then(|own| own.peak_in_use),
            capacity: overall.and_then(|own| own.capacity).filter(|own| own.unallocated_hours().is_some()),
            outcomes: outcomes.collect(),
            comparison: pair.map(|(_, periods)| Comparison::of(scope, periods)),
            waits: waits(scope),
            queue: None,
            per,
            groups: per.map(largest).into_iter().flatten().filter(|row| row.has(AllocatedGpuHours)).collect(),
        })
    }

    /// Whether the capacity is of the same GPUs and the same time as the totals, so that the two can stand side by side.
    pub fn is_capacity_of_all(&self) -> bool {
        let used = self.capacity.as_ref().and_then(|own| ratio(own.used_hours, self.totals.get(AllocatedGpuHours)?));
        used.is_some_and(|share| (share - 1.0).abs() <= 0.02)
    }

    /// What the capacity would cost at the mean price of the hours that were used.
    pub fn capacity_worth(&self) -> Option<f64> {
        let price = ratio(self.totals.get(GpuCost)?, self.totals.get(AllocatedGpuHours)?)?;
        Some(price * self.capacity.as_ref()?.provided_hours)
    }

    /// Without the rest, where its bar would dwarf theirs.
    pub fn charted_groups(&self) -> &[Row] {
        match &self.groups[..] {
            [first, .., rest] if rest.or_zero(AllocatedGpuHours) > 2.0 * first.or_zero(AllocatedGpuHours) => {
                &self.groups[..self.groups.len() - 1]
            }
            all => all,
        }
    }

    /// The first few groups that have a name, and their share of the hours.
    pub fn leaders(&self) -> Option<(Vec<&Row>, f64)> {
        let named = self.groups.iter().filter(|row| !row.value().is_aside() && *row.value() != Value::Blank);
        let first: Vec<&Row> = named.take(3).collect();
        let share = ratio(sum(first.iter().copied(), AllocatedGpuHours)?, self.totals.get(AllocatedGpuHours)?)?;
        Some((first, share))
    }
}
