//! The Timeline as plain data: what there is to see, where one looks, and the screenful that answers.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Action, Ink};
use crate::time::Period;

/// The part of the Timeline that is in sight. Fractions keep a slow gesture from being rounded away.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Viewport {
    /// In seconds since the epoch.
    pub time: Interval,
    /// Counted from the top.
    pub lanes: Interval,
}

/// A stretch of one axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// Its start.
    pub from: f64,
    /// Its end, which is not included.
    pub to: f64,
}

impl Interval {
    /// In the axis' own unit.
    pub fn length(self) -> f64 {
        self.to - self.from
    }

    /// The point at a share of its length.
    pub fn at(self, share: f64) -> f64 {
        self.from + share * self.length()
    }

    /// Moved by a share of its length.
    pub fn panned(self, share: f64) -> Interval {
        Interval { from: self.at(share), to: self.at(1.0 + share) }
    }

    /// So many times as long, but no shorter than `least`, with the point at a share of it staying there.
    fn scaled(self, factor: f64, share: f64, least: f64) -> Interval {
        let length = (self.length() * factor).max(least);
        let from = self.at(share) - share * length;
        Interval { from, to: from + length }
    }

    /// Pushed inside another, and cut only if it is the longer.
    fn within(self, bounds: Interval) -> Interval {
        let length = self.length().min(bounds.length());
        let from = self.from.min(bounds.to - length).max(bounds.from);
        Interval { from, to: from + length }
    }
}

impl From<Period> for Interval {
    fn from(period: Period) -> Interval {
        Interval { from: period.from as f64, to: period.to as f64 }
    }
}

impl Viewport {
    const FEWEST_SECONDS: f64 = 30.0;

    /// From its two axes.
    pub fn new(time: Interval, lanes: Interval) -> Viewport {
        Viewport { time, lanes }
    }

    /// A factor below 1 zooms in. `share` is the place along the axis that stays put.
    pub fn zoom_time(self, factor: f64, share: f64) -> Viewport {
        Viewport { time: self.time.scaled(factor, share, Viewport::FEWEST_SECONDS), ..self }
    }

    /// The same down the side, to no fewer lanes than fill the picture.
    pub fn zoom_lanes(self, factor: f64, share: f64, fewest: f64) -> Viewport {
        Viewport { lanes: self.lanes.scaled(factor, share, fewest), ..self }
    }

    /// Moved by shares of its width and its height.
    pub fn pan(self, across: f64, down: f64) -> Viewport {
        Viewport { time: self.time.panned(across), lanes: self.lanes.panned(down) }
    }

    /// Only the time between two shares of its width.
    pub fn between(self, one: f64, other: f64) -> Viewport {
        let time = Interval { from: self.time.at(one.min(other)), to: self.time.at(one.max(other)) };
        Viewport { time, ..self }.zoom_time(1.0, 0.5)
    }

    /// Whether the two differ by no more than rounding does.
    pub fn is_like(self, other: Viewport) -> bool {
        let is_like = |a: Interval, b: Interval| (a.from - b.from).abs() + (a.to - b.to).abs() < 1e-3;
        is_like(self.time, other.time) && is_like(self.lanes, other.lanes)
    }

    /// Kept inside another.
    pub fn within(self, bounds: Viewport) -> Viewport {
        Viewport { time: self.time.within(bounds.time), lanes: self.lanes.within(bounds.lanes) }
    }
}

/// What the Timeline of a selection has to show. It follows the blocks of the section [`Outline::SECTION`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outline {
    /// How far one can pan.
    pub bounds: Viewport,
    /// Every lane, over the time that has no stray records.
    pub whole: Viewport,
    /// The whole, or the surroundings of a job that is looked for.
    pub opening: Viewport,
}

impl Outline {
    /// The id of the Timeline's section.
    pub const SECTION: &str = "timeline";

    /// Where to go on from a place in another outline: each axis stays if its opening has.
    pub fn resume(self, earlier: Outline, place: Viewport) -> Viewport {
        let time = if earlier.opening.time == self.opening.time { place.time } else { self.opening.time };
        let lanes = if earlier.opening.lanes == self.opening.lanes { place.lanes } else { self.opening.lanes };
        Viewport { time, lanes }.within(self.bounds)
    }
}

/// A viewport on a screen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sight {
    /// What is in sight.
    pub viewport: Viewport,
    /// In CSS pixels.
    pub width: u32,
    /// The most that the lanes may take.
    pub height: u32,
}

impl Sight {
    /// A viewport, with the pixels that there are for it.
    pub fn new(viewport: Viewport, width: u32, height: u32) -> Sight {
        Sight { viewport, width, height }
    }
}

/// In CSS pixels from the top left of the picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    /// Its left edge.
    pub left: u32,
    /// Its top edge.
    pub top: u32,
    /// To the right of `left`.
    pub width: u32,
    /// Down from `top`.
    pub height: u32,
}

/// One colour of the picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Swatch {
    /// The colour.
    pub ink: Ink,
    /// As in the legend.
    pub label: String,
    /// The label explained; may be empty.
    pub meaning: String,
    /// The allocated GPU-hours in sight that have it.
    pub hours: Option<f64>,
    /// What a click in the legend does.
    pub action: Option<Action>,
}

/// Text in the picture, by its left end and its middle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Label {
    pub x: u32,
    pub y: u32,
    pub text: String,
    pub ink: Ink,
    /// The colour that it stands on, if that is a bar's.
    pub ground: Option<Ink>,
}

/// One screenful of the Timeline. Its size follows from the pixels, whatever the data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Frame {
    /// In CSS pixels.
    pub width: u32,
    /// In CSS pixels, with the axes.
    pub height: u32,
    /// Where the lanes are.
    pub plot: Patch,
    /// As far as zooming down the side goes.
    pub fewest_lanes: f64,
    /// The time and the lanes in sight, in words.
    pub caption: String,
    /// That time in whole minutes.
    pub period: Period,
    /// The colours in use.
    pub legend: Vec<Swatch>,
    /// The plot, line by line, with a character for each pixel: its place in `inks`. Bytes would be sent one by one.
    pub(crate) pixels: String,
    pub(crate) inks: Vec<Ink>,
    /// All that lies around the plot or over it, in the order of drawing.
    pub(crate) fills: Vec<(Patch, Ink)>,
    pub(crate) labels: Vec<Label>,
}

/// What is at one point of a [`Frame`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Spot {
    /// The job, GPU or time.
    pub title: String,
    /// Its facts, some with a colour.
    pub lines: Vec<(Option<Ink>, String)>,
    /// What a click does.
    pub action: Option<Action>,
    /// Where a click zooms to, if things are merged here.
    pub closer: Option<Viewport>,
    /// All of the same job that is in sight.
    pub patches: Vec<Patch>,
}

impl Patch {
    pub(crate) fn of(across: Range<u32>, down: Range<u32>) -> Patch {
        Patch { left: across.start, top: down.start, width: across.len() as u32, height: down.len() as u32 }
    }

    /// A point as shares of its width and its height.
    pub fn shares(self, x: f64, y: f64) -> (f64, f64) {
        ((x - f64::from(self.left)) / f64::from(self.width), (y - f64::from(self.top)) / f64::from(self.height))
    }

    pub(crate) fn right(self) -> u32 {
        self.left + self.width
    }

    pub(crate) fn bottom(self) -> u32 {
        self.top + self.height
    }
}
