//! What the brief recommends.

use super::Brief;
use crate::engine::ledger::Class;
use crate::query::Measure::{self, *};
use crate::query::verdict::{Advice, Trial, Verdict};
use crate::query::{Band, By, Key, Pin, Value, rank_by, ratio};

const MOST_STEPS: usize = 3;
/// With less of the hours measured than this, measuring comes before all else.
const BLIND: f64 = 0.5;

/// What a step is against.
#[derive(Clone, Copy)]
pub enum Aim<'a> {
    Waste(Class),
    Failures,
    TimeOuts,
    LightWork,
    Unmeasured,
    /// With the remedy, if the pool can be replayed.
    Waiting(&'a Verdict, Option<&'a Trial>),
}

pub struct Step<'a> {
    pub aim: Aim<'a>,
    /// The GPU-hours at stake. No hour of waste, failures and time-outs is in two steps.
    pub hours: f64,
    pub cost: Option<f64>,
    /// The name of whoever had most of them, and that share.
    pub largest: Option<(String, f64)>,
    /// The row that it is read from.
    source: Option<(Pin, Measure)>,
}

impl Brief<'_> {
    /// The largest savings, and the pool's remedy as the last. Fewer than three if the data gives no ground for more.
    pub fn steps(&self) -> Vec<Step<'_>> {
        let (scope, mut steps) = (&self.scope, Vec::new());
        let step = |aim, hours, cost| Step { aim, hours, cost, largest: None, source: None };
        for row in scope.by(By::Class).rows(&[WasteGpuHours, WasteCost]) {
            if let &Value::Class(class) = row.value() {
                let source = Some(((Key::By(By::Class), row.value().clone()), WasteGpuHours));
                steps.push(Step { source, ..step(Aim::Waste(class), row.or_zero(WasteGpuHours), row.get(WasteCost)) });
            }
        }
        for row in scope.by(Band::Ending).rows(&[UnwastedHours, UnwastedCost]) {
            if let Some(ending) = row.value().index() {
                let source = Some(((Key::Band(Band::Ending), row.value().clone()), UnwastedHours));
                let aim = [Aim::Failures, Aim::TimeOuts][ending];
                steps.push(Step { source, ..step(aim, row.or_zero(UnwastedHours), row.get(UnwastedCost)) });
            }
        }
        steps.retain(|own| own.hours > 1e-9);
        let is_priced = steps.iter().all(|own| own.cost.is_some());
        rank_by(&mut steps, |own| own.cost.filter(|_| is_priced).unwrap_or(own.hours));

        let classes = scope.by(By::Class).rows(&[AllocatedGpuHours, GpuCost]);
        let of_class = |aim, class: Class| {
            let row = classes.iter().find(|row| *row.value() == Value::Class(class) && row.has(AllocatedGpuHours))?;
            Some(step(aim, row.or_zero(AllocatedGpuHours), row.get(GpuCost)))
        };
        steps.extend(of_class(Aim::LightWork, Class::Low));
        if let Some(measuring) = of_class(Aim::Unmeasured, Class::Unmeasured) {
            steps.insert(if self.totals.or_zero(MeasuredShare) < BLIND { 0 } else { steps.len() }, measuring);
        }
        let pool = self.queue.as_ref().and_then(|queue| queue.pool.as_ref());
        steps.truncate(MOST_STEPS - usize::from(pool.is_some()));
        steps.extend(pool.map(|own| step(Aim::Waiting(own, remedy(own)), own.totals.or_zero(WaitingGpuHours), None)));
        steps.iter_mut().for_each(|own| own.largest = self.largest(own));
        steps
    }

    fn largest(&self, step: &Step) -> Option<(String, f64)> {
        let by = if self.naming.shows_individuals() { By::Owner } else { self.per? };
        let (pin, measure) = step.source.as_ref()?;
        let row = self.scope.by(by).only(std::slice::from_ref(pin)).ranked(&[*measure]).top(1).rows(&[]).pop()?;
        let value = Some(row.value()).filter(|value| !value.is_aside() && **value != Value::Blank)?;
        Some((self.naming.name(value)?, ratio(row.get(*measure)?, step.hours)?))
    }
}

fn remedy(pool: &Verdict) -> Option<&Trial> {
    use crate::query::verdict::Remedy;
    match pool.advice {
        Advice::Buy => pool.purchase(),
        Advice::Reclaim => pool.reclaiming(),
        Advice::ChangeLimit => pool.trial(Remedy::LiftLimits),
        Advice::Pack => pool.trial(Remedy::Pack),
        Advice::Nothing | Advice::Unknown => None,
    }
}
