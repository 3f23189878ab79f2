//! A question's rows laid out along the axes of a chart.

use super::dimension::{Source, WEEKDAYS};
use super::{By, Measure, Row, Scope, Value, rank_by};
use crate::contract::Unit;
use crate::model::Map;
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
    /// All values in their order and without holes, or else the first `most` by a measure.
    fn of(scope: &Scope, by: By, rows: &[Row], measure: Measure, most: usize) -> Axis {
        let mut rows = rows.to_vec();
        if !by.is_ordered() {
            rank_by(&mut rows, |row| row.get(measure).unwrap_or(f64::NAN));
        }
        let found: Vec<Value> = rows.iter().map(|row| row.value().clone()).collect();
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
    /// The row with the highest figure of the first measure, shown or not.
    pub highest: Option<Row>,
}

/// What a second dimension adds to a [`Pivot`].
pub struct Parts {
    pub axis: Axis,
    /// The sum of the values beyond the axis, if the figures may be stacked.
    pub rest: Option<Vec<f64>>,
}

fn rows_along(scope: &Scope, by: By, measures: &[Measure], most: usize) -> Vec<Row> {
    // One more than is shown tells whether there are more.
    if by.is_ordered() { scope.by(by) } else { scope.by(by).ranked(&measures[..1]).top(most + 1) }.rows(measures)
}

fn highest(rows: &[Row], measure: Measure) -> Option<Row> {
    let known = rows.iter().rev().filter_map(|row| Some((row, row.get(measure)?)));
    known.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(row, _)| row.clone())
}

impl Pivot {
    /// Some measures along one dimension.
    pub fn along(scope: &Scope, by: By, measures: &[Measure], most_slots: usize) -> Pivot {
        let rows = rows_along(scope, by, measures, most_slots);
        let slots = Axis::of(scope, by, &rows, measures[0], most_slots);
        let by_value: Map<&Value, &Row> = rows.iter().map(|row| (row.value(), row)).collect();
        let line = |&measure: &Measure| {
            let figure = |value| by_value.get(value).and_then(|row| row.get(measure)).unwrap_or(f64::NAN);
            slots.values.iter().map(figure).collect()
        };
        Pivot { lines: measures.iter().map(line).collect(), highest: highest(&rows, measures[0]), slots }
    }

    /// One measure along a dimension, divided by another. `most` is of the slots and of the parts.
    pub fn across(scope: &Scope, by: [By; 2], measure: Measure, most: [usize; 2]) -> (Pivot, Parts) {
        let [slots, axis] = [0, 1].map(|index| {
            Axis::of(scope, by[index], &rows_along(scope, by[index], &[measure], most[index]), measure, most[index])
        });
        let rows = scope.by(by[0]).and(by[1]).rows(&[measure]);
        let (slot_places, part_places) = (slots.places(), axis.places());
        let mut lines = vec![vec![f64::NAN; slots.values.len()]; axis.values.len() + 1];
        for (row, figure) in rows.iter().filter_map(|row| Some((row, row.get(measure)?))) {
            let Some(&slot) = slot_places.get(row.value()) else { continue };
            let cell = &mut lines[part_places.get(row.value_in(1)).copied().unwrap_or(axis.values.len())][slot];
            *cell = if cell.is_nan() { figure } else { *cell + figure };
        }
        // An unpriced part would make a stack of money look smaller than it is.
        let is_whole = measure.unit() != Unit::Money || scope.figure(measure).is_some();
        let rest = lines.pop().filter(|_| measure.adds_over(by[1]) && is_whole);
        (Pivot { lines, highest: highest(&rows, measure), slots }, Parts { axis, rest })
    }
}
