//! The one table type, which the page, text, CSV, JSON, xlsx and the HTML report all show.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Action, Cells, Origin, Page};
use crate::format;
use crate::sorting::Order;
use crate::time::{Zone, civil};

/// What the cells of a column are, which decides how they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unit {
    /// A name or a word.
    Text,
    /// A sentence, which may wrap.
    Prose,
    /// A number of things.
    Count,
    /// A plain number such as a year.
    Ordinal,
    /// Hours, kWh and the like; the title names which.
    Amount,
    /// An amount that went up or down.
    Difference,
    /// A share, where 1 is shown as 100%.
    Ratio,
    /// In the currency of the prices, rounded for reading.
    Money,
    /// A duration.
    Seconds,
    /// Memory, in mebibytes.
    Mib,
    /// An instant.
    Time,
    /// Money to the cent.
    Charge,
    /// Money for one of something, to four decimals.
    Rate,
}

impl Unit {
    /// Whether its cells are numbers.
    pub fn is_numeric(self) -> bool {
        !matches!(self, Unit::Text | Unit::Prose | Unit::Time)
    }

    /// A number in this unit, rounded for reading.
    pub fn show(self, number: f64) -> String {
        match self {
            // A job may hold a fraction of a GPU.
            Unit::Count if number.abs() < 10.0 => format::amount(number),
            Unit::Count => format::count(number),
            Unit::Ordinal => format!("{number:.0}"),
            Unit::Ratio => format::percent(number),
            Unit::Money => format::nonzero(number, if number.abs() < 10.0 && number != 0.0 { 2 } else { 0 }),
            Unit::Charge => format::decimal(number, 2),
            Unit::Rate => {
                let text = format::nonzero(number, 4);
                text.strip_suffix("00").or(text.strip_suffix('0')).unwrap_or(&text).to_owned()
            }
            Unit::Seconds => format::duration(number),
            Unit::Mib => format::memory(number),
            Unit::Difference => format::signed(format::decimal(number, 1), (number * 10.0).round()),
            _ => format::nonzero(number, 1),
        }
    }
}

/// One value. What is unknown is [`Cell::Missing`], never zero.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Cell {
    /// Not known, or not measured.
    #[default]
    Missing,
    /// As it is to be shown.
    Text(String),
    /// In the column's unit.
    Number(f64),
    /// An instant, with the offset of the chosen zone then.
    Time(i64, i32),
}

impl Cell {
    /// An instant as the clocks of a zone show it.
    pub fn time(instant: impl Into<Option<i64>>, zone: &Zone) -> Cell {
        instant.into().map_or(Cell::Missing, |instant| Cell::Time(instant, zone.offset_at(instant) as i32))
    }

    /// Rounded, for reading.
    pub fn show(&self, unit: Unit) -> String {
        match self {
            Cell::Missing => format::MISSING.to_owned(),
            Cell::Text(text) => text.clone(),
            Cell::Number(number) => unit.show(*number),
            Cell::Time(instant, offset) => civil(instant + i64::from(*offset)).strftime("%Y-%m-%d %H:%M").to_string(),
        }
    }

    /// Unrounded, for programs. Times are RFC 3339.
    pub fn raw(&self) -> String {
        match self {
            Cell::Missing => String::new(),
            Cell::Text(text) => text.clone(),
            Cell::Number(number) => number.to_string(),
            Cell::Time(instant, offset) => {
                let sign = if *offset < 0 { '-' } else { '+' };
                let clock = civil(instant + i64::from(*offset)).strftime("%Y-%m-%dT%H:%M:%S").to_string();
                format!("{clock}{sign}{:02}:{:02}", offset.abs() / 3600, offset.abs() % 3600 / 60)
            }
        }
    }

    pub(crate) fn json(&self, unit: Unit) -> serde_json::Value {
        match *self {
            Cell::Missing => serde_json::Value::Null,
            Cell::Number(number) if matches!(unit, Unit::Count | Unit::Ordinal) && number.fract() == 0.0 => {
                (number as i64).into()
            }
            Cell::Number(number) => number.into(),
            _ => self.raw().into(),
        }
    }

    /// Its number, or its instant.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Cell::Number(number) => Some(number),
            Cell::Time(instant, _) => Some(instant as f64),
            _ => None,
        }
    }
}

impl From<f64> for Cell {
    fn from(number: f64) -> Cell {
        // Adding zero turns the -0.0 of an empty sum into 0.0.
        if number.is_finite() { Cell::Number(number + 0.0) } else { Cell::Missing }
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Cell {
        if text.is_empty() { Cell::Missing } else { Cell::Text(text) }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Cell {
        text.to_owned().into()
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Cell {
        value.map_or(Cell::Missing, Into::into)
    }
}

/// The heading of a column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its name in CSV and JSON.
    pub key: String,
    /// For a reader.
    pub title: String,
    /// Of its cells.
    pub unit: Unit,
}

/// A cell for each column.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// In the order of the columns.
    pub cells: Vec<Cell>,
    /// What a click on the row does.
    pub action: Option<Action>,
}

/// Rows under typed columns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// Its name in JSON and in file names.
    pub name: String,
    /// For a reader.
    pub title: String,
    /// From left to right.
    pub columns: Vec<Column>,
    /// From top to bottom.
    pub rows: Vec<Row>,
    /// More than `rows` holds if this is an excerpt.
    pub row_count: usize,
    /// How many rows to show before asking.
    pub first_rows: usize,
    /// What the figures rest on.
    pub notes: Vec<String>,
}

impl Table {
    /// Starts a table with a row for each item.
    pub(crate) fn of<'a, T>(name: &str, title: &str, items: &'a [T]) -> TableBuilder<'a, T> {
        let rows = vec![Row::default(); items.len()];
        let table = Table {
            name: name.to_owned(),
            title: title.to_owned(),
            rows,
            row_count: items.len(),
            first_rows: 15,
            ..Table::default()
        };
        TableBuilder { items, table, origins: Vec::new(), measures: Vec::new(), links: Vec::new() }
    }

    /// The first rows, for reading: without the columns that the data cannot fill at all.
    pub fn excerpt(&self, rows: usize) -> Table {
        let is_kept: Vec<bool> = (0..self.columns.len())
            .map(|column| column == 0 || self.rows.iter().any(|row| row.cells[column] != Cell::Missing))
            .collect();
        fn kept<T: Clone>(items: &[T], is_kept: &[bool]) -> Vec<T> {
            items.iter().zip(is_kept).filter(|item| *item.1).map(|item| item.0.clone()).collect()
        }
        let rows = self
            .rows
            .iter()
            .take(rows)
            .map(|row| Row { cells: kept(&row.cells, &is_kept), action: row.action.clone() })
            .collect();
        Table {
            name: self.name.clone(),
            title: self.title.clone(),
            columns: kept(&self.columns, &is_kept),
            rows,
            notes: self.notes.clone(),
            ..*self
        }
    }

    /// Adds the columns that only another table of the same rows has.
    pub(crate) fn widen(&mut self, other: &Table) {
        for (index, Column { key, title, unit }) in other.columns.iter().enumerate() {
            if other.rows.len() == self.rows.len() && self.columns.iter().all(|own| own.key != *key) {
                self.add_column(key, title, *unit, &|row| other.rows[row].cells[index].clone());
            }
        }
    }

    /// Missing values go last either way.
    pub fn sort(&mut self, key: &str, is_descending: bool) {
        let Some(column) = self.columns.iter().position(|column| column.key == key) else { return };
        self.rows.order_by(|a, b| {
            let order = match (&a.cells[column], &b.cells[column]) {
                (Cell::Text(a), Cell::Text(b)) => a.cmp(b),
                (a @ Cell::Missing, b) | (a, b @ Cell::Missing) => {
                    return (*a == Cell::Missing).cmp(&(*b == Cell::Missing));
                }
                (a, b) => a.number().unwrap_or(f64::INFINITY).total_cmp(&b.number().unwrap_or(f64::INFINITY)),
            };
            if is_descending { order.reverse() } else { order }
        });
    }

    fn add_column(&mut self, key: &str, title: &str, unit: Unit, cell: &dyn Fn(usize) -> Cell) {
        self.columns.push(Column { key: key.to_owned(), title: title.to_owned(), unit });
        self.rows.iter_mut().enumerate().for_each(|(index, row)| row.cells.push(cell(index)));
    }
}

pub(crate) struct TableBuilder<'a, T> {
    items: &'a [T],
    table: Table,
    /// For each row, once they are known.
    origins: Vec<Option<Origin>>,
    /// By the key of a column.
    measures: Vec<(String, String)>,
    /// For each row, once any cell has one.
    links: Vec<Vec<(String, Action)>>,
}

impl<'a, T> TableBuilder<'a, T> {
    /// Adds a column, with a cell for each item.
    pub fn column<C: Into<Cell>>(
        &mut self,
        key: &str,
        title: &str,
        unit: Unit,
        cell: impl Fn(&'a T) -> C,
    ) -> &mut Self {
        let items = self.items;
        self.table.add_column(key, title, unit, &|index| cell(&items[index]).into());
        self
    }

    /// Moves the newest column to an earlier place.
    pub fn at(&mut self, place: usize) -> &mut Self {
        self.table.columns[place..].rotate_right(1);
        self.table.rows.iter_mut().for_each(|row| row.cells[place..].rotate_right(1));
        self
    }

    /// Says what a click on each row does.
    pub fn link(&mut self, action: impl Fn(&'a T) -> Option<Action>) -> &mut Self {
        self.table.rows.iter_mut().zip(self.items).for_each(|(row, item)| row.action = action(item));
        self
    }

    /// Says which question each row answers, unless that is known, so that its figures can open their rows.
    pub fn origins(&mut self, origin: impl Fn(&'a T) -> Option<Origin>) -> &mut Self {
        if self.origins.is_empty() {
            self.origins = self.items.iter().map(origin).collect();
        }
        self
    }

    /// Names the measure of the newest column.
    pub fn measured_as(&mut self, measure: String) -> &mut Self {
        self.measures.extend(self.table.columns.last().map(|column| (column.key.clone(), measure)));
        self
    }

    /// Says where the cells of the newest column lead. A blank or a zero leads nowhere.
    pub fn leading(&mut self, action: impl Fn(&'a T, &Column) -> Option<Action>) -> &mut Self {
        let Some(column) = self.table.columns.last() else { return self };
        self.links.resize(self.items.len(), Vec::new());
        for ((links, item), row) in self.links.iter_mut().zip(self.items).zip(&self.table.rows) {
            if row.cells.last().is_some_and(|cell| *cell != Cell::Missing && cell.number() != Some(0.0)) {
                links.extend(action(item, column).map(|action| (column.key.clone(), action)));
            }
        }
        self
    }

    /// Adds a note, unless it is empty.
    pub fn note(&mut self, note: impl Into<String>) -> &mut Self {
        self.table.notes.extend(Some(note.into()).filter(|note| !note.is_empty()));
        self
    }

    /// How many rows to show before asking.
    pub fn first_rows(&mut self, rows: usize) -> &mut Self {
        self.table.first_rows = rows;
        self
    }

    /// The finished table.
    pub fn done(&mut self) -> Table {
        let (measures, none) = (Arc::new(std::mem::take(&mut self.measures)), Arc::new(Vec::new()));
        let (mut origins, mut links) = (self.origins.drain(..), self.links.drain(..));
        for row in &mut self.table.rows {
            let (origin, links) = (origins.next().flatten(), links.next().unwrap_or_default());
            if origin.is_some() || !links.is_empty() {
                let measures = if origin.is_some() { &measures } else { &none }.clone();
                let Origin { basis, values } = origin.unwrap_or(Origin { basis: Arc::default(), values: Vec::new() });
                let cells = Cells { own: row.action.take(), basis, values, measures, links, is_dead_end: false };
                row.action = Some(Action::Open(Page::Cells(Box::new(cells))));
            }
        }
        std::mem::take(&mut self.table)
    }
}
