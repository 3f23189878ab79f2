//! Where a figure comes from: the question that gave it, as text that a link can carry.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::selection::Selection;
use super::{Band, By, Condition, Measure, Scope, Split, Value};
use crate::contract::{Action, Dimension, Filter, Origin, Page, TableBuilder, Tally, Unit};
use crate::engine::Workspace;
use crate::engine::window::clipped;
use crate::time::Period;

/// A [`Split`] that can be written down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Key {
    By(By),
    Explained(By),
    Pool(By),
    SampleClass,
    Band(Band),
}

impl Key {
    pub(super) fn of(split: Split) -> Option<Key> {
        Some(match split {
            Split::By(by) => Key::By(by),
            Split::Explained(by) => Key::Explained(by),
            Split::Pool(by) => Key::Pool(by),
            Split::SampleClass => Key::SampleClass,
            Split::Named(band) => Key::Band(band),
            Split::Buckets(_) | Split::Band(_) | Split::Spelling => return None,
        })
    }

    pub(super) fn split(self) -> Split<'static> {
        match self {
            Key::By(by) => Split::By(by),
            Key::Explained(by) => Split::Explained(by),
            Key::Pool(by) => Split::Pool(by),
            Key::SampleClass => Split::SampleClass,
            Key::Band(band) => Split::Named(band),
        }
    }

    pub(super) fn dimension(self) -> Option<By> {
        if let Key::By(by) | Key::Explained(by) | Key::Pool(by) = self { Some(by) } else { None }
    }
}

/// What a figure measures.
#[derive(Clone, Serialize, Deserialize)]
pub enum Quantity {
    Measure(Measure),
    /// Waste while others waited for the same pool, in hours or as money. It depends on the queue, and so is no measure.
    WhileWaiting {
        pools: Dimension,
        is_cost: bool,
    },
    /// The hours on one model that right-sizing judged.
    Judged {
        model: String,
    },
    Alert(AlertFigure),
}

/// A cell of an alert's table. Alerts choose and weigh their jobs by rules of their own.
#[derive(Clone, Serialize, Deserialize)]
pub struct AlertFigure {
    pub alert: String,
    pub who: String,
    /// Its key.
    pub column: String,
}

impl From<Measure> for Quantity {
    fn from(measure: Measure) -> Self {
        Quantity::Measure(measure)
    }
}

/// One row of a grouping.
pub type Pin = (Key, Value);

/// What pieces are told apart by to keep a pin's.
pub(super) fn keys_of((key, value): &Pin) -> impl Iterator<Item = Key> {
    let row = if let Value::Except(rows) = value { rows.first() } else { None };
    [*key].into_iter().chain(row.into_iter().flatten().skip(1).map(|(key, _)| *key))
}

/// A selection, and what divides it.
#[derive(Serialize, Deserialize)]
pub(super) struct Basis {
    terms: Vec<(Dimension, String)>,
    conditions: Vec<Condition>,
    periods: Option<Vec<Period>>,
    keys: Vec<Key>,
}

pub(super) fn written(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

impl Basis {
    pub fn of(selection: &Selection, keys: Vec<Key>) -> Basis {
        let (terms, conditions) = (selection.filter.terms.clone(), selection.conditions.clone());
        Basis { terms, conditions, periods: selection.periods.clone(), keys }
    }

    /// The scope, the row and the measure of a figure. `None` if the loaded data no longer has its job or GPU.
    pub fn read<'a>(workspace: &'a Workspace, tally: &Tally) -> Option<(Scope<'a>, Vec<Pin>, Quantity)> {
        let Basis { terms, conditions, periods, keys } = serde_json::from_str(&tally.basis).ok()?;
        let exists = |value: &Value| match *value {
            Value::Job(place) => workspace.jobs.try_get(place).is_some(),
            Value::Gpu(device) => (device as usize) < workspace.fleet.devices.len(),
            _ => true,
        };
        let values = tally.values.iter().map(|value| serde_json::from_str(value).ok().filter(exists));
        let pins = keys.into_iter().zip(values).map(|(key, value)| Some((key, value?))).collect::<Option<_>>()?;
        let scope = Scope::of_all_time(workspace, Filter { period: None, terms }, conditions).over(periods);
        Some((scope, pins, serde_json::from_str(&tally.measure).ok()?))
    }
}

impl Selection {
    /// Of a row that has these values, or with none, of the whole selection. It takes no pass over the data.
    pub(crate) fn origin(&self, pins: &[Pin]) -> Origin {
        let basis = Basis::of(self, pins.iter().map(|(key, _)| *key).collect());
        Origin { basis: written(&basis).into(), values: pins.iter().map(|(_, value)| written(value)).collect() }
    }

    /// Of a part of the selected time.
    pub(crate) fn origin_during(&self, period: Period) -> Origin {
        let periods = Some(self.periods.as_ref().map_or(vec![period], |own| clipped(own, period)));
        Origin { basis: Arc::from(written(&Basis { periods, ..Basis::of(self, Vec::new()) })), values: Vec::new() }
    }
}

impl Origin {
    /// Opens the rows of one of its figures.
    pub(crate) fn open(self, title: &str, unit: Unit, quantity: impl Into<Quantity>) -> Action {
        let Origin { basis, values } = self;
        Action::Open(Page::Rows(Tally {
            title: title.to_owned(),
            unit,
            basis,
            values,
            measure: written(&quantity.into()),
            clicked: None,
        }))
    }
}

impl<T> TableBuilder<'_, T> {
    /// Says that the newest column is this measure of each row's origin.
    pub(crate) fn summing(&mut self, measure: Measure) -> &mut Self {
        self.measured_as(written(&Quantity::Measure(measure)))
    }
}
