//! Asks for the measures that add up, and compares answers.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{AddAssign, Range};

use idletally::query::{self, By, Condition, Measure, Query};
use idletally::report::Cell;
use idletally::time::Period;
use idletally::{Filter, Scope};

use crate::cluster::ORIGIN;

/// A tenth of a second on the smallest slice, and well above the rounding of single precision.
pub const TOLERANCE: f64 = 4e-6;

const MEASURES: [Measure; 6] = [
    Measure::AllocatedGpuHours,
    Measure::MeasuredGpuHours,
    Measure::WasteGpuHours,
    Measure::LowGpuHours,
    Measure::GpuCost,
    Measure::WasteCost,
];

/// Card-hours and money. What is unknown adds nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Figures {
    pub allocated: f64,
    pub measured: f64,
    pub waste: f64,
    pub low: f64,
    pub cost: f64,
    pub waste_cost: f64,
}

/// By the value of each dimension, which is empty if it is blank.
pub type Rows = BTreeMap<Vec<String>, Figures>;

impl Figures {
    /// Checks on the way that waste is unknown exactly where nothing was measured.
    fn read(numbers: [Option<f64>; 6]) -> Figures {
        let [_, measured, waste, _, _, waste_cost] = numbers;
        let is_measured = measured > Some(0.0);
        assert!([waste, waste_cost].iter().all(|number| number.is_some() == is_measured), "{numbers:?}");
        assert!(numbers.iter().flatten().all(|&number| number >= 0.0), "{numbers:?}");
        let [allocated, measured, waste, low, cost, waste_cost] = numbers.map(Option::unwrap_or_default);
        Figures { allocated, measured, waste, low, cost, waste_cost }
    }

    fn numbers(self) -> [f64; 6] {
        [self.allocated, self.measured, self.waste, self.low, self.cost, self.waste_cost]
    }

    pub fn is_close(self, other: Figures) -> bool {
        self.numbers().into_iter().zip(other.numbers()).all(|(a, b)| is_close(a, b))
    }
}

impl AddAssign for Figures {
    fn add_assign(&mut self, other: Figures) {
        self.allocated += other.allocated;
        self.measured += other.measured;
        self.waste += other.waste;
        self.low += other.low;
        self.cost += other.cost;
        self.waste_cost += other.waste_cost;
    }
}

pub fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= TOLERANCE.max(2e-7 * a.abs())
}

pub fn sum(parts: impl IntoIterator<Item = Figures>) -> Figures {
    let mut sum = Figures::default();
    parts.into_iter().for_each(|part| sum += part);
    sum
}

pub fn during(period: &Range<i64>) -> Filter {
    Filter { period: Some(Period { from: ORIGIN + period.start, to: ORIGIN + period.end }), terms: Vec::new() }
}

fn ask(scope: &Scope, by: &[By], conditions: &[Condition]) -> query::Answer {
    let mut query = Query::new(&MEASURES, by);
    query.conditions = conditions.to_vec();
    query::run(scope, &query).unwrap()
}

pub fn total(scope: &Scope, conditions: &[Condition]) -> Figures {
    let answer = ask(scope, &[], conditions);
    Figures::read(MEASURES.map(|measure| answer.total(measure)))
}

pub fn rows(scope: &Scope, by: &[By], conditions: &[Condition]) -> Rows {
    let mut rows = Rows::new();
    for row in ask(scope, by, conditions).table.rows {
        let values: Vec<String> = row.cells[..by.len()].iter().map(Cell::raw).collect();
        let numbers = std::array::from_fn(|index| match &row.cells[by.len() + index] {
            Cell::Number(number) => Some(*number),
            Cell::Missing => None,
            other => panic!("{other:?} is no figure"),
        });
        assert!(rows.insert(values.clone(), Figures::read(numbers)).is_none(), "two rows of {by:?} are {values:?}");
    }
    rows
}

/// The same rows with other values in one dimension. No two may fall together.
pub fn translated(rows: Rows, by: &[By], dimension: By, translate: impl Fn(&str) -> String) -> Rows {
    let Some(column) = by.iter().position(|&own| own == dimension) else { return rows };
    let mut translated = Rows::new();
    for (mut values, figures) in rows {
        values[column] = translate(&values[column]);
        assert!(translated.insert(values.clone(), figures).is_none(), "{values:?} has two spellings");
    }
    translated
}

#[track_caller]
pub fn assert_same_rows(actual: &Rows, expected: &Rows, case: &str) {
    let keys: BTreeSet<_> = actual.keys().chain(expected.keys()).collect();
    let difference = |key| {
        let [actual, expected] = [actual, expected].map(|rows| rows.get(key).copied().unwrap_or_default());
        (!actual.is_close(expected)).then(|| format!("{key:?}\n  is  {actual:.5?}\n  not {expected:.5?}\n"))
    };
    let differences: String = keys.into_iter().filter_map(difference).collect();
    assert!(differences.is_empty(), "{case}:\n{differences}");
}

#[track_caller]
pub fn assert_same(actual: Figures, expected: Figures, case: &str) {
    assert!(actual.is_close(expected), "{case}:\n  is  {actual:?}\n  not {expected:?}");
}
