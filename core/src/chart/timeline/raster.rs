//! Turns the bars in sight into pixels. Those too small to be drawn are merged, each colour keeping its area.

use super::layout::{Layout, Row};
use crate::query::timeline::{Bar, Basis, FULL, OWNERS, Timeline};

/// How many colours bars can have. They are stacked in this order, from the bottom.
pub const SHADES: usize = 10;
/// What a pixel can be beyond those: nothing, the line between two nodes, and the first level of a metric.
pub const BLANK: u8 = SHADES as u8;
pub const RULE: u8 = BLANK + 1;
pub const FIRST_LEVEL: u8 = RULE + 1;
/// A narrower bar is merged with whatever shares its columns.
const NARROWEST: f64 = 2.0;
/// The pixels of a column where lanes share a row. Narrower ones would show only noise.
const SHARED_COLUMN: usize = 3;
/// Places are counted in 2 to the minus this of a column. Whole numbers leave no dust when added and taken away.
const FRACTION: u32 = 16;

/// What decides a bar's colour.
#[derive(Clone, Copy, PartialEq)]
pub enum Colouring {
    Class,
    Owner,
}

impl Colouring {
    #[inline(always)]
    pub fn shade(self, bar: &Bar) -> u8 {
        match self {
            Colouring::Class => bar.class as u8,
            Colouring::Owner if bar.basis == Basis::Unheld => OWNERS as u8 + 1,
            Colouring::Owner => bar.owner,
        }
    }

    /// The bars of a lane, with those that look like one joined.
    pub fn runs(self, bars: &[Bar]) -> impl Iterator<Item = Bar> {
        let look = move |bar: &Bar| (bar.holder, bar.top, bar.bottom, self.shade(bar));
        let runs = bars.chunk_by(move |a, b| a.to == b.from && look(a) == look(b));
        runs.map(|run| Bar { to: run[run.len() - 1].to, ..run[0] })
    }
}

/// The plot, with a shade for each pixel.
pub struct Raster<'a> {
    layout: &'a Layout,
    pub pixels: Vec<u8>,
    /// For each shade, whether it is in sight, and its allocated GPU-hours.
    pub is_used: [bool; SHADES],
    pub hours: [f64; SHADES],
    pub has_merged: bool,
    /// For each column of the row in hand, by how much each shade covers more of it than of the one before.
    rises: Vec<[i64; SHADES]>,
    is_crowded: Vec<bool>,
    columns: usize,
}

impl<'a> Raster<'a> {
    pub fn of(timeline: &Timeline, layout: &'a Layout, colouring: Colouring) -> Raster<'a> {
        let (width, height) = (layout.plot.width as usize, layout.plot.height as usize);
        let columns = if layout.is_merged { width / SHARED_COLUMN } else { width };
        let mut raster = Raster {
            columns,
            layout,
            pixels: vec![BLANK; width * height],
            is_used: [false; SHADES],
            hours: [0.0; SHADES],
            has_merged: layout.is_merged,
            rises: vec![[0; SHADES]; columns + 2],
            is_crowded: vec![false; columns + 2],
        };
        for row in &layout.rows {
            raster.is_crowded.fill(layout.is_merged);
            for lane in &timeline.lanes[row.lanes.clone()] {
                let bars = lane.during(&layout.time);
                raster.add(bars, colouring);
                if !layout.is_merged {
                    raster.draw_wide(bars, row, colouring);
                }
            }
            raster.draw_crowded(row);
        }
        raster
    }

    /// Costs the same for a bar of any length.
    #[inline(never)]
    fn add(&mut self, bars: &[Bar], colouring: Colouring) {
        let (time, rises) = (self.layout.time.clone(), &mut self.rises[..]);
        let scale = ((self.columns as i64) << (FRACTION + 30)) / (time.end - time.start);
        let (mut used, mut card_millis) = (0_u32, [0.0; SHADES]);
        for bar in bars {
            let (shade, weight) = (usize::from(colouring.shade(bar)).min(SHADES - 1), i64::from(bar.bottom - bar.top));
            let (from, to) = (bar.from.max(time.start) - time.start, bar.to.min(time.end) - time.start);
            used |= 1 << shade;
            card_millis[shade] += (to - from) as f64 * f64::from(bar.cards);
            let left = (from * scale) >> 30;
            let right = ((to * scale) >> 30).max(left + 1);
            let mut rise = |x: i64, here: i64, next: i64| {
                let pair = &mut rises[(x >> FRACTION) as usize..][..2];
                pair[0][shade] += here;
                pair[1][shade] += next;
            };
            // Where bars are many, most lie within one column.
            if left >> FRACTION == right >> FRACTION {
                rise(left, weight * (right - left), weight * (left - right));
            } else {
                let [before, within] = [left, right].map(|x| weight * (x & ((1 << FRACTION) - 1)));
                rise(left, (weight << FRACTION) - before, before);
                rise(right, within - (weight << FRACTION), -within);
            }
        }
        for (shade, own) in card_millis.into_iter().enumerate() {
            self.is_used[shade] |= used & (1 << shade) != 0;
            self.hours[shade] += own / 3.6e6;
        }
    }

    /// Draws the bars that have clean edges, and marks the columns of the others.
    #[inline(never)]
    fn draw_wide(&mut self, bars: &[Bar], row: &Row, colouring: Colouring) {
        let (layout, height, scale) = (self.layout, row.down.len() as u32, 1.0 / self.layout.millis_per_pixel());
        let (mut runs, mut last) = (colouring.runs(bars).peekable(), None);
        let is_wide = |run: &Bar| (run.to - run.from) as f64 * scale >= NARROWEST;
        while let Some(run) = runs.next() {
            let [from, to] = [run.from.max(layout.time.start), run.to.min(layout.time.end)]
                .map(|instant| (instant - layout.time.start) as f64 * scale);
            let (before, after) = (last.replace(run), runs.peek().copied());
            // A pause or the minutes before the first sample would fray every job. Waste is never rounded away.
            let is_fringe = !run.class.is_waste()
                && [before, after].iter().flatten().any(|other| other.holder == run.holder && is_wide(other));
            self.has_merged |= !is_wide(&run);
            if !is_wide(&run) && !is_fringe {
                self.is_crowded[from as usize..(to.ceil() as usize).max(from as usize + 1)].fill(true);
                continue;
            }
            // A hair's breadth tells one job from the next.
            let is_other = |next: Bar| {
                (next.from - run.to) as f64 * scale < 1.0
                    && next.holder != run.holder
                    && next.from >= run.to
                    && next.basis != Basis::Unheld
            };
            let is_parted = to - from > 4.0 && run.basis != Basis::Unheld && after.is_some_and(is_other);
            let [top, bottom] = [run.top, run.bottom].map(|level| (u32::from(level) * height + 127) / u32::from(FULL));
            let top = top.min(height - 1);
            let across = (from + 0.5) as usize..(to + 0.5) as usize - usize::from(is_parted);
            self.fill(across, row.down.start + top..row.down.start + bottom.max(top + 1), colouring.shade(&run));
        }
    }

    /// Stacks the shades of each crowded column by how much of it they cover.
    #[inline(never)]
    fn draw_crowded(&mut self, row: &Row) {
        let (width, height) = (self.layout.plot.width as usize, row.down.len());
        let scale = height as f64 / ((row.lanes.len() as i64 * i64::from(FULL)) << FRACTION) as f64;
        let lowest = (row.down.end - 1 - self.layout.plot.top) as usize * width;
        // A shade with less than a pixel saves up for one, so that it shows as often as its share deserves.
        let (mut covered, mut saved) = ([0; SHADES], [0.0; SHADES]);
        for column in 0..self.columns {
            let rises = std::mem::take(&mut self.rises[column]);
            covered.iter_mut().zip(rises).for_each(|(own, rise)| *own += rise);
            if !self.is_crowded[column] {
                continue;
            }
            let across = column * width / self.columns..(column + 1) * width / self.columns;
            let mut paint = |lines: std::ops::Range<usize>, shade: u8| {
                for line in lines.map(|line| lowest - line * width) {
                    // A call to fill would cost more than these few pixels.
                    for offset in 0..=SHARED_COLUMN {
                        self.pixels[line + (across.start + offset).min(across.end - 1)] = shade;
                    }
                }
            };
            let (mut reached, mut exact, mut topmost) = (0, 0.0, BLANK);
            for (shade, &own) in covered.iter().enumerate().filter(|(_, own)| **own > 0) {
                let own = own as f64 * scale;
                exact += own;
                let end =
                    if own < 1.0 { reached + usize::from(own + saved[shade] >= 0.5) } else { (exact + 0.5) as usize };
                // The first shade always gets a pixel, so that a job alone in its column is seen however short.
                let end = end.clamp(reached.max(1), height);
                if own < 1.0 {
                    saved[shade] = (saved[shade] + own - (end - reached) as f64).clamp(-1.0, 1.0);
                }
                paint(reached..end, shade as u8);
                (topmost, reached) = (if end > reached { shade as u8 } else { topmost }, end);
            }
            // A full column has no hole, and an emptier one shows nothing of a wide bar beyond its share.
            paint(reached..height, if exact > height as f64 - 0.5 { topmost } else { BLANK });
        }
        self.rises[self.columns..].fill([0; SHADES]);
    }

    /// `across` counts from the left of the plot, and `down` from the top of the picture.
    pub fn fill(&mut self, across: std::ops::Range<usize>, down: std::ops::Range<u32>, shade: u8) {
        let plot = self.layout.plot;
        for line in down.map(|y| (y - plot.top) as usize * plot.width as usize) {
            self.pixels[line + across.start..line + across.end].fill(shade);
        }
    }
}
