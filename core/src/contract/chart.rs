//! Charts as data.

use serde::{Deserialize, Serialize};

use super::{Action, Ink, Unit};
use crate::time::Period;

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mark {
    /// Stacked on the bars before it.
    Bar,
    /// Joined from slot to slot.
    Line,
    /// The same with dashes, for a limit or a reference.
    Dashed,
}

/// The values of one thing across the slots.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// As in the legend.
    pub name: String,
    /// Its colour.
    pub ink: Ink,
    /// Its shape.
    pub mark: Mark,
    /// One for each slot; `None` is a gap.
    pub values: Vec<Option<f64>>,
}

impl Series {
    pub(crate) fn new(name: &str, ink: Ink, mark: Mark, values: impl IntoIterator<Item = f64>) -> Series {
        let values = values.into_iter().map(|value| value.is_finite().then_some(value)).collect();
        Series { name: name.to_owned(), ink, mark, values }
    }
}

/// A point of a scatter plot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dot {
    /// In the unit of [`Body::Scatter`].
    pub x: f64,
    /// In the chart's unit.
    pub y: f64,
    /// Its colour.
    pub ink: Ink,
    /// Shown under the pointer.
    pub label: String,
    /// What a click on it does.
    pub action: Action,
}

/// A grid of coloured cells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heat {
    /// The label of each row, and what a click on it does.
    pub rows: Vec<(String, Option<Action>)>,
    /// Names that stand beside the first row of each group.
    pub groups: Vec<(usize, String)>,
    /// Row by row, as indexes into `levels`; anything else is blank.
    pub cells: Vec<u8>,
    /// The legend: what each colour means.
    pub levels: Vec<(String, Ink)>,
    /// Exact values of the cells, if they are few.
    pub values: Vec<Option<f64>>,
    /// What dragging zooms into: the period shown, the first device and the devices in a row.
    pub zoom: Option<(Period, usize, usize)>,
}

/// The form of a chart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Body {
    /// The slots run along the x axis.
    #[default]
    Columns,
    /// The slots run down the side.
    Ranking,
    /// On a logarithmic x axis with this unit.
    Scatter(Unit, Vec<Dot>),
    /// The slots are the columns of a grid.
    Heat(Heat),
}

/// All that is needed to draw a chart, or to give its data as a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chart {
    /// Names the files that it is saved as.
    pub name: String,
    /// Its heading.
    pub title: String,
    /// What the slots are, such as `Day`.
    pub slot_title: String,
    /// What the values are, such as `GPU-hours`.
    pub value_title: String,
    /// Of the values.
    pub unit: Unit,
    /// The label of each slot, and what a click on it does.
    pub slots: Vec<(String, Option<Action>)>,
    /// Labels along the x axis at shares of its length; if empty, the slots' own are used.
    pub ticks: Vec<(f64, String)>,
    /// In the order of stacking.
    pub series: Vec<Series>,
    /// Stretches of the x axis to mark, as (from, to, label).
    pub bands: Vec<(f64, f64, String)>,
    /// Its form.
    pub body: Body,
}

impl Chart {
    pub(crate) fn new(name: &str, title: &str, slot_title: &str, value_title: &str, unit: Unit) -> Chart {
        let [name, title, slot_title, value_title] = [name, title, slot_title, value_title].map(str::to_owned);
        let (slots, ticks, series, bands, body) = Default::default();
        Chart { name, title, slot_title, value_title, unit, slots, ticks, series, bands, body }
    }

    /// `None` if there is nothing to see.
    pub(crate) fn unless_blank(mut self) -> Option<Chart> {
        self.series
            .retain(|series| series.values.iter().flatten().any(|&value| value != 0.0 || series.mark != Mark::Bar));
        (!self.series.is_empty()).then_some(self)
    }
}
