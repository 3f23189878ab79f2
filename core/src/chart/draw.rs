//! Lays a chart out and draws it.

use plotters::coord::Shift;
use plotters::prelude::{DrawingArea, DrawingBackend};
use plotters::style::text_anchor::HPos;

use super::axis::{Scatter, tick_label, value_ticks};
use super::painter::{Painter, text_width};
use super::{Body, Chart, Heat, Ink, Mark, Theme};
use crate::format::shorten;

const LINE: f64 = 20.0;

/// The plotted area, in CSS pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Area {
    /// From the left edge of the picture.
    pub left: f64,
    /// From its top edge.
    pub top: f64,
    /// Without the axis and its labels.
    pub width: f64,
    /// Likewise.
    pub height: f64,
}

impl Area {
    fn at(self, x: f64, y: f64) -> (f64, f64) {
        (self.left + x * self.width, self.top + y * self.height)
    }

    /// A point of the picture as shares of the width and the height, from the top left.
    pub fn shares(self, x: f64, y: f64) -> (f64, f64) {
        ((x - self.left) / self.width, (y - self.top) / self.height)
    }
}

/// Each entry with its place.
fn legend(chart: &Chart, width: u32) -> Vec<(String, Ink, (f64, f64))> {
    let entries: Vec<(&String, Ink)> = match &chart.body {
        Body::Heat(heat) => heat
            .levels
            .iter()
            .enumerate()
            .filter(|level| {
                !heat.values.is_empty() || matches!(level.1.1, Ink::Ramp(_)) || heat.cells.contains(&(level.0 as u8))
            })
            .map(|(_, level)| (&level.0, level.1))
            .collect(),
        Body::Ranking if chart.series.len() == 1 => Vec::new(),
        _ => chart.series.iter().map(|series| (&series.name, series.ink)).collect(),
    };
    let mut next = (2.0, LINE / 2.0);
    let place = |(name, ink): (&String, Ink)| {
        let name = shorten(name, 36);
        let length = text_width(&name) + 26.0;
        let at = if next.0 + length > f64::from(width) { (2.0, next.1 + LINE) } else { next };
        next = (at.0 + length, at.1);
        (name, ink, at)
    };
    entries.into_iter().map(place).collect()
}

/// The pixels that the legend takes at this width.
pub fn legend_height(chart: &Chart, width: u32) -> u32 {
    legend(chart, width).last().map_or(0, |last| (last.2.1 + LINE / 2.0) as u32)
}

/// `scale` is device pixels per CSS pixel.
pub fn draw<B: DrawingBackend>(chart: &Chart, area: &DrawingArea<B, Shift>, scale: f64, theme: Theme) -> Area {
    let painter = Painter { area, scale, theme };
    let (width, height) = (f64::from(area.dim_in_pixel().0) / scale, f64::from(area.dim_in_pixel().1) / scale);
    painter.fill((0.0, 0.0), (width, height), Ink::Paper);
    for (name, ink, (x, y)) in legend(chart, width.round() as u32) {
        painter.fill((x, y - 5.0), (x + 10.0, y + 5.0), ink);
        painter.text(&name, (x + 15.0, y), HPos::Left, Ink::Text);
    }
    let stacked = |slot: usize| {
        chart
            .series
            .iter()
            .filter(|series| series.mark == Mark::Bar)
            .filter_map(|series| series.values[slot])
            .sum::<f64>()
    };
    let most = (0..chart.slots.len())
        .map(stacked)
        .chain(chart.series.iter().flat_map(|series| series.values.iter().flatten().copied()))
        .fold(0.0, f64::max);
    let (top, values) = match &chart.body {
        Body::Scatter(_, dots) => (Scatter::of(dots).top, value_ticks(1.0)),
        _ => Some(value_ticks(most)).map(|ticks| (ticks[ticks.len() - 1], ticks)).unwrap_or_default(),
    };
    let values: Vec<(f64, String)> =
        values.into_iter().map(|value| (value / top, tick_label(value, chart.unit))).collect();
    let centre = |index: usize, count: usize| (index as f64 + 0.5) / count as f64;
    let slots: Vec<(f64, String)> = chart
        .slots
        .iter()
        .enumerate()
        .map(|(index, slot)| (centre(index, chart.slots.len()), slot.0.clone()))
        .collect();
    let along = || if chart.ticks.is_empty() { slots.clone() } else { chart.ticks.clone() };
    let upright = || values.iter().map(|(share, label)| (1.0 - share, label.clone())).collect();
    let (x_ticks, y_ticks): (Vec<_>, Vec<(f64, String)>) = match &chart.body {
        Body::Columns => (along(), upright()),
        Body::Scatter(unit, dots) => (Scatter::of(dots).ticks(*unit), upright()),
        Body::Ranking => (values.clone(), slots.clone()),
        Body::Heat(heat) => {
            (along(), heat.groups.iter().map(|(row, name)| (centre(*row, heat.rows.len()), name.clone())).collect())
        }
    };
    let is_upright = matches!(chart.body, Body::Columns | Body::Scatter(..));
    let left = y_ticks
        .iter()
        .map(|tick| text_width(&tick.1) + 10.0)
        .fold(if is_upright { 52.0 } else { 30.0 }, f64::max)
        .min(width * 0.36);
    let above = f64::from(legend_height(chart, width.round() as u32)) + if is_upright { LINE + 10.0 } else { 6.0 };
    let plot =
        Area { left, top: above, width: (width - left - 14.0).max(1.0), height: (height - above - 42.0).max(1.0) };

    if is_upright {
        painter.text(&chart.value_title, (2.0, above - LINE + 2.0), HPos::Left, Ink::Faint);
    }
    let x_title = if chart.body == Body::Ranking { &chart.value_title } else { &chart.slot_title };
    painter.text(x_title, (plot.at(0.5, 0.0).0, height - 9.0), HPos::Center, Ink::Faint);
    for (index, (from, to, label)) in chart.bands.iter().enumerate() {
        let (start, end) = (plot.at(*from, 0.0), plot.at(*to, 0.0));
        painter.fill(
            (start.0, start.1 - 5.0),
            (end.0.max(start.0 + 1.0), end.1 - 1.0),
            if index % 2 == 0 { Ink::Faint } else { Ink::Unallocated },
        );
        if start.0 > text_width(&chart.value_title) + 8.0
            || end.0 - text_width(label) > text_width(&chart.value_title) + 16.0
        {
            let fits = text_width(label) + 6.0 < end.0 - start.0;
            painter.text(if fits { label } else { "" }, (end.0 - 2.0, start.1 - 14.0), HPos::Right, Ink::Text);
        }
    }
    let mut last = f64::MIN;
    for (share, label) in &y_ticks {
        let (x, y) = plot.at(0.0, *share);
        if is_upright {
            painter.fill((x, y), (x + plot.width, y + 1.0), Ink::Grid);
        }
        if (y - last).abs() >= 13.0 {
            painter.text(
                &shorten(label, ((left - 8.0) / text_width("x")) as usize),
                (x - 6.0, y),
                HPos::Right,
                if is_upright { Ink::Faint } else { Ink::Text },
            );
            last = y;
        }
    }
    let widest = x_ticks.iter().map(|tick| text_width(&tick.1)).fold(0.0, f64::max) + 12.0;
    let spacing = x_ticks.windows(2).map(|pair| (pair[1].0 - pair[0].0) * plot.width).fold(f64::MAX, f64::min);
    for (share, label) in x_ticks.iter().step_by(((widest / spacing).ceil() as usize).clamp(1, 10_000)) {
        let (x, y) = plot.at(*share, 1.0);
        painter.fill((x, if chart.body == Body::Ranking { plot.top } else { y }), (x + 1.0, y + 4.0), Ink::Grid);
        painter.text(label, (x.min(width - text_width(label) / 2.0), y + 14.0), HPos::Center, Ink::Faint);
    }
    match &chart.body {
        Body::Columns | Body::Ranking => draw_series(&painter, chart, plot, top),
        Body::Scatter(_, dots) => {
            let scales = Scatter::of(dots);
            dots.iter().for_each(|dot| painter.dot(plot.at(scales.x(dot.x), 1.0 - dot.y / top), dot.ink));
        }
        Body::Heat(heat) => draw_heat(&painter, heat, chart.slots.len(), plot),
    }
    plot
}

fn draw_series<B: DrawingBackend>(painter: &Painter<B>, chart: &Chart, plot: Area, top: f64) {
    let count = chart.slots.len() as f64;
    let gap = if count > 120.0 { 0.0 } else { 0.14 };
    let mut reached = vec![0.0; chart.slots.len()];
    let point = |slot: usize, value: f64| plot.at((slot as f64 + 0.5) / count, 1.0 - value / top);
    // Two lines of one colour, and nothing else, are the edges of a band.
    if let [upper, lower] = &chart.series[..]
        && (upper.mark, lower.mark, upper.ink) == (Mark::Line, Mark::Line, lower.ink)
    {
        let slots = || 0..chart.slots.len();
        let out = slots().filter_map(|slot| Some(point(slot, upper.values[slot]?)));
        let back = slots().rev().filter_map(|slot| Some(point(slot, lower.values[slot]?)));
        painter.tint(&Vec::from_iter(out.chain(back)), upper.ink);
    }
    for series in &chart.series {
        if series.mark == Mark::Bar {
            for (slot, value) in series
                .values
                .iter()
                .enumerate()
                .filter_map(|(slot, value)| Some((slot, value.filter(|&value| value > 0.0)?)))
            {
                let (start, end, low, high) = (
                    (slot as f64 + gap) / count,
                    (slot as f64 + 1.0 - gap) / count,
                    reached[slot] / top,
                    (reached[slot] + value) / top,
                );
                reached[slot] += value;
                match chart.body {
                    Body::Ranking => painter.fill(plot.at(low, start), plot.at(high, end), series.ink),
                    _ => painter.fill(plot.at(start, 1.0 - high), plot.at(end, 1.0 - low), series.ink),
                }
            }
            continue;
        }
        let points: Vec<_> =
            series.values.iter().enumerate().map(|(slot, value)| value.map(|value| point(slot, value))).collect();
        for run in points.split(Option::is_none).map(|run| run.iter().flatten().copied().collect::<Vec<_>>()) {
            match run[..] {
                [] => {}
                [only] => painter.dot(only, series.ink),
                [first, .., last] if series.mark == Mark::Dashed => {
                    let on_line = |x: f64| {
                        let index = run.partition_point(|point| point.0 <= x).clamp(1, run.len() - 1);
                        let (a, b) = (run[index - 1], run[index]);
                        (x, a.1 + (b.1 - a.1) * (x - a.0) / (b.0 - a.0))
                    };
                    for x in (first.0 as i32..last.0 as i32).step_by(10).map(f64::from) {
                        painter.line(&[on_line(x), on_line(x + 6.0)], series.ink, 1.5);
                    }
                }
                _ => painter.line(&run, series.ink, 1.6),
            }
        }
    }
}

fn draw_heat<B: DrawingBackend>(painter: &Painter<B>, heat: &Heat, columns: usize, plot: Area) {
    let rows = heat.rows.len() as f64;
    for (row, cells) in heat.cells.chunks(columns.max(1)).enumerate() {
        let gap = if plot.height / rows < 5.0 { 0.0 } else { 1.0 };
        let mut column = 0;
        for run in cells.chunk_by(|a, b| a == b) {
            if let Some((_, ink)) = heat.levels.get(usize::from(run[0])) {
                let end = plot.at((column + run.len()) as f64 / columns as f64, (row + 1) as f64 / rows);
                painter.fill(plot.at(column as f64 / columns as f64, row as f64 / rows), (end.0, end.1 - gap), *ink);
            }
            column += run.len();
        }
    }
}
