//! The drawing of charts with plotters: on a canvas on the page, as SVG in reports.

mod axis;
mod draw;
mod painter;
pub(crate) mod timeline;

use plotters::prelude::{IntoDrawingArea, SVGBackend};

pub use crate::contract::{Body, Chart, Dot, Heat, Ink, Mark, Series, Theme};
pub use axis::time_ticks;
pub(crate) use axis::value_ticks;
pub use draw::{Area, draw};

use crate::contract::{Action, Cell, Table, Unit, ViewOption};

/// What is under the pointer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Probe {
    /// The slot, cell or dot.
    pub title: String,
    /// Its values, each with the colour of its series.
    pub lines: Vec<(Option<Ink>, String)>,
    /// What a click there does.
    pub action: Option<Action>,
}

impl Chart {
    /// In CSS pixels, without the legend.
    fn body_height(&self) -> u32 {
        match &self.body {
            Body::Ranking => 48 + 24 * self.slots.len() as u32,
            Body::Heat(heat) => 48 + heat.rows.len() as u32 * (560 / heat.rows.len().max(1) as u32).clamp(2, 22),
            Body::Columns if !self.bands.is_empty() => 190,
            _ => 280,
        }
    }

    /// The pixels that it takes at this width.
    pub fn height(&self, width: u32) -> u32 {
        self.body_height() + draw::legend_height(self, width)
    }

    /// `x` and `y` are shares of the plotted area, from its top left.
    pub fn probe(&self, x: f64, y: f64) -> Option<Probe> {
        let index = |share: f64, count: usize| {
            Some((share * count as f64) as usize).filter(|&index| share >= 0.0 && index < count)
        };
        match &self.body {
            Body::Columns | Body::Ranking => {
                let slot = index(if self.body == Body::Ranking { y } else { x }, self.slots.len())?;
                let line = |series: &Series| {
                    Some((Some(series.ink), format!("{}: {}", series.name, self.unit.show(series.values[slot]?))))
                };
                let bands =
                    self.bands.iter().filter(|band| (band.0..band.1).contains(&x)).map(|band| (None, band.2.clone()));
                let (title, action) = self.slots[slot].clone();
                Some(Probe { title, lines: self.series.iter().filter_map(line).chain(bands).collect(), action })
            }
            Body::Scatter(unit, dots) => {
                let scales = axis::Scatter::of(dots);
                let distance = |dot: &Dot| (2.0 * (scales.x(dot.x) - x)).hypot(1.0 - dot.y / scales.top - y);
                let dot = dots
                    .iter()
                    .min_by(|a, b| distance(a).total_cmp(&distance(b)))
                    .filter(|dot| distance(dot) < 0.05)?;
                let lines = [(&self.slot_title, unit.show(dot.x)), (&self.value_title, self.unit.show(dot.y))];
                Some(Probe {
                    title: dot.label.clone(),
                    lines: lines.map(|line| (None, format!("{}: {}", line.0, line.1))).into(),
                    action: Some(dot.action.clone()),
                })
            }
            Body::Heat(heat) => {
                let (row, column) = (index(y, heat.rows.len())?, index(x, self.slots.len())?);
                let (text, ink) = self.heat_cell(heat, row * self.slots.len() + column).unzip();
                let lines = vec![
                    (None, self.slots[column].0.clone()),
                    (ink, text.unwrap_or_else(|| "Nothing here".to_owned())),
                ];
                Some(Probe { title: heat.rows[row].0.clone(), lines, action: heat.rows[row].1.clone() })
            }
        }
    }

    fn heat_cell(&self, heat: &Heat, cell: usize) -> Option<(String, Ink)> {
        let (level, ink) = heat.levels.get(usize::from(heat.cells[cell]))?;
        Some((
            heat.values.get(cell).copied().flatten().map_or_else(|| level.clone(), |value| self.unit.show(value)),
            *ink,
        ))
    }

    /// The action of dragging between two corners, given as shares of the plotted area. No view makes such a
    /// chart; this is part of the released API.
    pub fn zoom(&self, corners: [(f64, f64); 2]) -> Option<Action> {
        let Body::Heat(Heat { zoom: Some((period, first, per_row)), rows, .. }) = &self.body else { return None };
        let ordered = |a: f64, b: f64| [a.min(b), a.max(b)].map(|share| share.clamp(0.0, 1.0));
        let [from, to] =
            ordered(corners[0].0, corners[1].0).map(|share| period.from + (share * period.seconds() as f64) as i64);
        // A flat drag zooms in time only.
        let heights = Some(ordered(corners[0].1, corners[1].1))
            .filter(|shares| shares[1] - shares[0] > 0.04)
            .unwrap_or([0.0, 1.0]);
        let (top, bottom) =
            ((heights[0] * rows.len() as f64) as usize, (heights[1] * rows.len() as f64).ceil() as usize);
        let value = format!("{from},{},{},{}", to.max(from + 1), first + top * per_row, first + bottom * per_row);
        Some(Action::Choose(vec![ViewOption::GpuZoom.set(value)]))
    }

    /// The chart's data, for those who cannot or would rather not see it.
    pub fn table(&self) -> Table {
        let slots: Vec<usize> = (0..self.slots.len()).collect();
        match &self.body {
            Body::Scatter(unit, dots) => Table::of(&self.name, "", dots)
                .column("job", "Job", Unit::Text, |dot| &*dot.label)
                .column("x", &self.slot_title, *unit, |dot| dot.x)
                .column("y", &self.value_title, self.unit, |dot| dot.y)
                .link(|dot| Some(dot.action.clone()))
                .done(),
            Body::Heat(heat) => {
                let rows: Vec<usize> = (0..heat.rows.len()).collect();
                let mut table = Table::of(&self.name, "", &rows);
                table
                    .column("row", &self.value_title, Unit::Text, |&row| &*heat.rows[row].0)
                    .link(|&row| heat.rows[row].1.clone());
                for (column, (label, _)) in self.slots.iter().enumerate() {
                    // A clock change repeats a label, and a column's key must be its own.
                    let earlier = self.slots[..column].iter().filter(|slot| slot.0 == *label).count();
                    let key = if earlier > 0 { format!("{label} ({})", earlier + 1) } else { label.clone() };
                    let cell = |row: usize| row * slots.len() + column;
                    if heat.values.is_empty() {
                        let level = |&row: &usize| Cell::from(self.heat_cell(heat, cell(row)).map(|cell| cell.0));
                        table.column(&key, label, Unit::Text, level);
                    } else {
                        table.column(&key, label, self.unit, |&row| heat.values.get(cell(row)).copied().flatten());
                    }
                }
                table.done()
            }
            _ => {
                let mut table = Table::of(&self.name, "", &slots);
                table
                    .column("label", &self.slot_title, Unit::Text, |&slot| &*self.slots[slot].0)
                    .link(|&slot| self.slots[slot].1.clone());
                for series in &self.series {
                    table.column(&series.name, &series.name, self.unit, |&slot| series.values[slot]);
                }
                table.done()
            }
        }
    }

    /// As a standalone SVG element.
    pub fn svg(&self, width: u32, theme: Theme) -> String {
        self.svg_of_size((width, self.height(width)), theme)
    }

    pub(crate) fn svg_of_size(&self, size: (u32, u32), theme: Theme) -> String {
        let mut text = String::new();
        draw(self, &SVGBackend::with_string(&mut text, size).into_drawing_area(), 1.0, theme);
        text
    }
}
