//! Where the lanes and the time in sight lie on the screen.

use std::ops::Range;

use crate::contract::{Interval, Patch, Sight};
use crate::query::timeline::{Millis, Timeline};

/// From the top: the time axis, the queue, the line that says what the lanes are, and the lanes.
pub const AXIS: u32 = 22;
pub const QUEUE: u32 = 58;
pub const STRIP: u32 = 20;
/// To the right of the lanes, for the mark of how far down one is.
const MARGIN: u32 = 10;
const TALLEST_LANE: u32 = 26;
/// Lanes that would be lower share a row.
const LOWEST_LANE: u32 = 4;
const LOWEST_SHARED_ROW: u32 = 12;
const BETWEEN_NODES: u32 = 4;

/// One lane, or several that are drawn as one.
pub struct Row {
    pub lanes: Range<usize>,
    /// From the top of the picture, without the gap below it.
    pub down: Range<u32>,
}

pub struct Layout {
    pub width: u32,
    pub plot: Patch,
    pub time: Millis,
    pub lanes: Range<usize>,
    pub rows: Vec<Row>,
    pub is_merged: bool,
    pub fewest_lanes: usize,
}

impl Layout {
    /// `names` is the width that the names down the side would like. The timeline must have a lane.
    pub fn of(timeline: &Timeline, sight: &Sight, names: u32) -> Layout {
        let (all, width) = (timeline.lanes.len(), sight.width.clamp(200, 8000));
        let natural = (all.min(4000) as u32) * (TALLEST_LANE + BETWEEN_NODES / 2);
        let height = natural.min(sight.height.clamp(100, 4000));
        let (left, top) =
            (names.min(width * 28 / 100), AXIS + STRIP + if timeline.queue.is_some() { QUEUE } else { 0 });
        let plot = Patch::of(left..width - MARGIN, top..top + height);

        let Interval { from, to } = sight.viewport.time;
        let from = (from * 1e3).round() as i64;
        let fewest_lanes = (height / (TALLEST_LANE + BETWEEN_NODES / 2)) as usize;
        let count = (sight.viewport.lanes.length().round() as usize).max(fewest_lanes).min(all);
        let first = (sight.viewport.lanes.from.round() as usize).min(all - count);
        let (time, lanes) = (from..((to * 1e3).round() as i64).max(from + 1), first..first + count);

        let starts = timeline.groups.iter().filter(|group| (first + 1..lanes.end).contains(&group.lanes.start));
        let gaps = starts.count() as u32;
        let is_merged = count as u32 * LOWEST_LANE + gaps * BETWEEN_NODES > height;
        let mut layout = Layout { width, plot, time, lanes, rows: Vec::new(), is_merged, fewest_lanes };
        layout.rows = if is_merged { layout.shared_rows(timeline) } else { layout.single_rows(timeline, gaps) };
        layout
    }

    fn single_rows(&self, timeline: &Timeline, gaps: u32) -> Vec<Row> {
        let (room, count) = (self.plot.height - gaps * BETWEEN_NODES, self.lanes.len() as u32);
        let mut top = self.plot.top;
        let row = |(lane, index): (usize, u32)| {
            top += if index > 0 && timeline.group_of(lane).lanes.start == lane { BETWEEN_NODES } else { 0 };
            Row { lanes: lane..lane + 1, down: top + index * room / count..top + (index + 1) * room / count - 1 }
        };
        self.lanes.clone().zip(0..).map(row).collect()
    }

    /// Whole nodes where they can be, counted from the very first lane, so that panning does not regroup them.
    fn shared_rows(&self, timeline: &Timeline) -> Vec<Row> {
        let (Range { start, end }, height) = (self.lanes.clone(), self.plot.height as u64);
        let wanted = (LOWEST_SHARED_ROW as u64 * self.lanes.len() as u64).div_ceil(height) as usize;
        let y = |lane: usize| self.plot.top + ((lane - start) as u64 * height / (end - start) as u64) as u32;
        let (mut edges, mut last) = (vec![start], 0);
        for group in &timeline.groups {
            let parts = if group.lanes.len() >= 8 * wanted { group.lanes.len() / (4 * wanted) } else { 1 };
            for edge in (0..parts).map(|part| group.lanes.start + group.lanes.len() * part / parts) {
                // A small node keeps a low row of its own rather than be lost in a large one.
                if edge - last >= wanted || 2 * (edge - last) >= wanted && group.lanes.len() >= wanted {
                    last = edge;
                    // A sliver at either end joins its neighbour, or it would have no pixel to be seen in.
                    let is_inner = edge > start && edge < end && y(edge) >= y(start) + 3 && y(edge) + 3 <= y(end);
                    edges.extend(is_inner.then_some(edge));
                }
            }
        }
        edges.push(end);
        edges.windows(2).map(|pair| Row { lanes: pair[0]..pair[1], down: y(pair[0])..y(pair[1]) - 1 }).collect()
    }

    pub fn millis_per_pixel(&self) -> f64 {
        (self.time.end - self.time.start) as f64 / f64::from(self.plot.width)
    }

    /// The instant at a distance from the left of the picture.
    pub fn instant(&self, x: f64) -> i64 {
        self.time.start + ((x - f64::from(self.plot.left)) * self.millis_per_pixel()).round() as i64
    }

    /// The nearest line between pixels of the plot.
    pub fn x(&self, instant: i64) -> u32 {
        let pixels = ((instant - self.time.start) as f64 / self.millis_per_pixel()).round() as u32;
        self.plot.left + pixels.min(self.plot.width)
    }

    pub fn row_of(&self, lane: usize) -> &Row {
        &self.rows[self.rows.partition_point(|row| row.lanes.end <= lane)]
    }

    /// Where a lane is during a time, and never too narrow to be seen.
    pub fn patch(&self, lane: usize, time: &Millis) -> Patch {
        let left = self.x(time.start).min(self.plot.right() - 2);
        Patch::of(left..self.x(time.end).max(left + 2), self.row_of(lane).down.clone())
    }
}
