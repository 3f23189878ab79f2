//! A question's rows laid out along the axes of a chart.

use super::dimension::{Source, WEEKDAYS};
use super::{By, Grouping, Measure, Row, Scope, Value, rank_by};
use crate::contract::Unit;
use crate::groups::Groups;
use crate::model::Map;
use crate::sorting::Order;
use crate::time::Period;

/// More periods than this are left to the table.
const MOST_PERIODS: usize = 4000;

impl By {
    /// Whether its values follow one another on the calendar.
    pub(crate) fn is_dated(self) -> bool {
        matches!(self, By::Day | By::Week | By::Month | By::Quarter | By::Year)
    }

    /// Whether its values have an order of their own, which a chart keeps.
    pub(crate) fn is_ordered(self) -> bool {
        self.is_of_time() || matches!(self, By::Gpus | By::Duration)
    }
}

impl Measure {
    /// Whether its figures for the values of a dimension add up to its figure for them all.
    pub(crate) fn adds_over(self, by: By) -> bool {
        match self {
            // A job counts in each period, node and class that it touches.
            Measure::Jobs => matches!(by.source(), Source::Holder { .. }),
            // A difference that stops at zero.
            Measure::UnusedCpuHours => false,
            _ => matches!(self.unit(), Unit::Amount | Unit::Money),
        }
    }
}

/// The values that one axis shows.
pub struct Axis {
    pub values: Vec<Value>,
    /// Whether the dimension has more.
    pub is_cut: bool,
}

impl Axis {
    /// All values in their order and without holes, or else the first `most` of some that are ranked.
    fn of<'a>(scope: &Scope, by: By, ranked: impl Iterator<Item = &'a Value>, most: usize) -> Axis {
        // One more than is shown tells whether there are more.
        let mut found: Vec<Value> = ranked.take(if by.is_ordered() { usize::MAX } else { most + 1 }).cloned().collect();
        if by.is_ordered() {
            found.order();
        }
        let undated = found.iter().filter(|value| **value == Value::Blank).cloned();
        let mut values: Vec<Value> = match by {
            By::HourOfDay => (0..24).map(Value::Number).chain(undated).collect(),
            By::Weekday => {
                (0..).zip(WEEKDAYS).map(|(rank, day)| Value::Ranked(rank, day.into())).chain(undated).collect()
            }
            _ if by.is_dated() => periods(scope, by, &found).into_iter().chain(undated).collect(),
            _ => found,
        };
        let most = if by.is_ordered() { MOST_PERIODS } else { most };
        let is_cut = values.len() > most;
        values.truncate(most);
        Axis { values, is_cut }
    }

    fn places(&self) -> Map<&Value, usize> {
        self.values.iter().zip(0..).collect()
    }
}

/// Every day, week and so on from the first of some to the last.
fn periods(scope: &Scope, by: By, found: &[Value]) -> Vec<Value> {
    let Source::Time(_, of_start) = by.source() else { return Vec::new() };
    let last = found.iter().rfind(|value| **value != Value::Blank);
    let next = |value: &Value| {
        let period = Period::named(&value.label(scope), scope.zone()).filter(|_| Some(value) < last)?;
        Some(of_start(scope.zone(), period.to))
    };
    std::iter::successors(last.and(found.first().cloned()), next).take(MOST_PERIODS + 1).collect()
}

/// Figures in lines, each with one for every slot. NaN is unknown, or nothing.
pub struct Pivot {
    pub slots: Axis,
    /// For each measure, or for each value of a second dimension.
    pub lines: Vec<Vec<f64>>,
}

/// What a second dimension adds to a [`Pivot`].
pub struct Parts {
    pub axis: Axis,
    /// The sum of the values beyond the axis, if the figures may be stacked.
    pub rest: Option<Vec<f64>>,
}

/// The sum so far, which is NaN until something is known, with one more figure.
fn add(sum: &mut f64, figure: f64) {
    *sum = if sum.is_nan() { figure } else { *sum + figure };
}

impl Grouping {
    /// The first row with the highest figure.
    pub fn highest(&self, measure: Measure) -> Option<&Row> {
        let known = self.rows.iter().rev().filter_map(|row| Some((row, row.get(measure)?)));
        known.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(row, _)| row)
    }

    /// Some measures along its one dimension. The first is the one that the rows are ranked by.
    pub fn along(&self, scope: &Scope, measures: &[Measure], most_slots: usize) -> Pivot {
        let drawn = self.rows.iter().take_while(|row| self.by[0].is_ordered() || row.has(measures[0]));
        let slots = Axis::of(scope, self.by[0], drawn.map(Row::value), most_slots);
        let rows = self.rows.iter().take(if self.by[0].is_ordered() { usize::MAX } else { most_slots });
        let by_value: Map<&Value, &Row> = rows.map(|row| (row.value(), row)).collect();
        let line = |&measure: &Measure| {
            let figure = |value| by_value.get(value).and_then(|row| row.get(measure)).unwrap_or(f64::NAN);
            slots.values.iter().map(figure).collect()
        };
        Pivot { lines: measures.iter().map(line).collect(), slots }
    }

    /// One measure along one of its two dimensions, divided by the other. `most` is of the slots and of the parts.
    pub fn across(&self, scope: &Scope, along: By, measure: Measure, most: [usize; 2]) -> (Pivot, Parts) {
        let [of_slot, of_part] = if self.by[0] == along { [0, 1] } else { [1, 0] };
        // A ranking has no bar for nothing.
        let slots = self.axis(scope, of_slot, measure, most[0], |figure| along.is_ordered() || figure > Some(0.0));
        let axis = self.axis(scope, of_part, measure, most[1], |_| true);
        let (slot_places, part_places) = (slots.places(), axis.places());
        let mut lines = vec![vec![f64::NAN; slots.values.len()]; axis.values.len() + 1];
        for (row, figure) in self.rows.iter().filter_map(|row| Some((row, row.get(measure)?))) {
            let Some(&slot) = slot_places.get(row.value_in(of_slot)) else { continue };
            let part = part_places.get(row.value_in(of_part)).copied().unwrap_or(axis.values.len());
            add(&mut lines[part][slot], figure);
        }
        // An unpriced part would make a stack of money look smaller than it is.
        let is_whole = measure.unit() != Unit::Money || scope.figure(measure).is_some();
        let rest = lines.pop().filter(|_| measure.adds_over(self.by[of_part]) && is_whole);
        (Pivot { lines, slots }, Parts { axis, rest })
    }

    fn axis(
        &self,
        scope: &Scope,
        split: usize,
        measure: Measure,
        most: usize,
        is_drawn: impl Fn(Option<f64>) -> bool,
    ) -> Axis {
        let by = self.by[split];
        if !by.is_ordered() && !measure.adds_over(self.by[1 - split]) {
            let ranked = scope.by(by).ranked(&[measure]).top(most + 1).rows(&[]);
            return Axis::of(scope, by, ranked.iter().filter(|row| is_drawn(row.get(measure))).map(Row::value), most);
        }
        let mut sums = Groups::<&Value, Option<f64>>::default();
        for row in &self.rows {
            let sum = sums.entry(row.value_in(split));
            *sum = sum.iter().copied().chain(row.get(measure)).reduce(|sum, figure| sum + figure);
        }
        rank_by(&mut sums.list, |(_, sum)| sum.unwrap_or(f64::NAN));
        Axis::of(scope, by, sums.list.iter().filter(|(_, sum)| is_drawn(*sum)).map(|(value, _)| *value), most)
    }
}
