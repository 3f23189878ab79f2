//! Draws the Timeline: the lanes as pixels, and all else with the painter of the other charts.

pub(crate) mod layout;
pub(crate) mod raster;

use plotters::coord::Shift;
use plotters::prelude::{DrawingArea, DrawingBackend, IntoDrawingArea, SVGBackend};
use plotters::style::text_anchor::HPos;

use super::painter::{Painter, text_width};
use super::{Ink, Theme};
use crate::contract::{Frame, Patch};

/// Of the caption and the legend under a saved picture.
const LINE: f64 = 20.0;

fn fill<B: DrawingBackend>(painter: &Painter<B>, patch: Patch, ink: Ink) {
    painter.fill((patch.left.into(), patch.top.into()), (patch.right().into(), patch.bottom().into()), ink);
}

/// The colour of text or of paper, whichever stands out more from a bar.
fn legible_on(ground: Ink, theme: Theme) -> Ink {
    let [red, green, blue] = ground.rgb(theme).map(|channel| f64::from(channel).powi(2));
    let is_light = 0.21 * red + 0.72 * green + 0.07 * blue > if theme == Theme::Light { 17_500.0 } else { 15_000.0 };
    if ground == Ink::Unmeasured || is_light == (theme == Theme::Light) { Ink::Text } else { Ink::Paper }
}

impl Frame {
    /// The colour of the plot at a point of the picture.
    pub fn ink_at(&self, x: u32, y: u32) -> Option<Ink> {
        let column = x.checked_sub(self.plot.left).filter(|&column| column < self.plot.width)?;
        let pixel = y.checked_sub(self.plot.top)? as usize * self.plot.width as usize + column as usize;
        Some(self.inks[usize::from(*self.pixels.as_bytes().get(pixel)?)])
    }

    /// Writes the plot as opaque RGBA, and gives its place in device pixels. `scale` is those per CSS pixel.
    pub fn write_plot(&self, rgba: &mut Vec<u8>, scale: f64, theme: Theme) -> Patch {
        let scaled = |pixels: u32| (f64::from(pixels) * scale).round() as u32;
        let plot = self.plot;
        let place = Patch::of(scaled(plot.left)..scaled(plot.right()), scaled(plot.top)..scaled(plot.bottom()));
        let paper = Ink::Paper.rgb(theme);
        // Each ink off a line of the hatching and on it. The tint between the lines gives a hatched bar its edges.
        let mut colours = [[[0; 4]; 2]; 32];
        for (colour, &ink) in colours.iter_mut().zip(&self.inks) {
            *colour = if ink == Ink::Unmeasured { [18, 75] } else { [100; 2] }.map(|percent: u32| {
                let own = ink.rgb(theme);
                let mixed = |at: usize| (u32::from(own[at]) * percent + u32::from(paper[at]) * (100 - percent)) / 100;
                [mixed(0) as u8, mixed(1) as u8, mixed(2) as u8, u8::MAX]
            });
        }
        let (width, height) = (place.width as usize, place.height as usize);
        let (pitch, stroke) = (scaled(5).max(2) as usize, scaled(1).max(1) as usize);
        let hatching: Vec<u8> = (0..width + pitch).map(|x| u8::from(x % pitch < stroke)).collect();
        let columns: Vec<usize> = (0..width).map(|x| x * plot.width as usize / width).collect();
        rgba.resize(width * height * 4, 0);
        for (y, line) in rgba.chunks_exact_mut(width.max(1) * 4).enumerate() {
            let shades = &self.pixels.as_bytes()[y * plot.height as usize / height * plot.width as usize..];
            write_line(line, shades, &columns, &hatching[y % pitch..], &colours);
        }
        place
    }

    /// Draws all but the plot, around it and over it.
    pub fn draw_over<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: f64, theme: Theme) {
        let painter = Painter { area, scale, theme };
        self.fills.iter().for_each(|&(patch, ink)| fill(&painter, patch, ink));
        for label in &self.labels {
            let ink = label.ground.map_or(label.ink, |ground| legible_on(ground, theme));
            painter.text(&label.text, (label.x.into(), label.y.into()), HPos::Left, ink);
        }
    }

    /// Each entry of the legend with its place under the picture.
    fn placed_legend(&self) -> Vec<(&str, Ink, (f64, f64))> {
        let mut next = (2.0, f64::from(self.height) + 1.5 * LINE);
        let mut placed = Vec::new();
        for swatch in &self.legend {
            let length = text_width(&swatch.label) + 26.0;
            let at = if next.0 + length > f64::from(self.width) { (2.0, next.1 + LINE) } else { next };
            next = (at.0 + length, at.1);
            placed.push((&*swatch.label, swatch.ink, at));
        }
        placed
    }

    /// With the caption and the legend.
    pub fn saved_height(&self) -> u32 {
        self.placed_legend().last().map_or(self.height, |(.., (_, y))| *y as u32) + LINE as u32
    }

    /// Draws a picture that can stand alone.
    pub fn draw_saved<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: f64, theme: Theme) {
        let painter = Painter { area, scale, theme };
        fill(&painter, Patch::of(0..self.width, 0..self.saved_height()), Ink::Paper);
        let lines: Vec<&[u8]> = self.pixels.as_bytes().chunks(self.plot.width as usize).collect();
        let mut top = self.plot.top;
        for alike in lines.chunk_by(|a, b| a == b) {
            let (mut left, height) = (self.plot.left, alike.len() as u32);
            for run in alike[0].chunk_by(|a, b| a == b) {
                let (ink, width) = (self.inks[usize::from(run[0])], run.len() as u32);
                if ink != Ink::Paper {
                    fill(&painter, Patch { left, top, width, height }, ink);
                }
                left += width;
            }
            top += height;
        }
        self.draw_over(area, scale, theme);
        painter.text(&self.caption, (2.0, f64::from(self.height) + 0.6 * LINE), HPos::Left, Ink::Faint);
        for (label, ink, (x, y)) in self.placed_legend() {
            painter.fill((x, y - 5.0), (x + 10.0, y + 5.0), ink);
            painter.text(label, (x + 15.0, y), HPos::Left, Ink::Text);
        }
    }

    /// As a standalone SVG element.
    pub fn svg(&self, theme: Theme) -> String {
        let mut text = String::new();
        let size = (self.width, self.saved_height());
        self.draw_saved(&SVGBackend::with_string(&mut text, size).into_drawing_area(), 1.0, theme);
        text
    }
}

/// A call for each line, because browsers optimize a WebAssembly function only for its next call.
#[inline(never)]
fn write_line(line: &mut [u8], shades: &[u8], columns: &[usize], hatching: &[u8], colours: &[[[u8; 4]; 2]; 32]) {
    for ((pixel, &column), &hatch) in line.as_chunks_mut::<4>().0.iter_mut().zip(columns).zip(hatching) {
        *pixel = colours[usize::from(shades[column]) % 32][usize::from(hatch) % 2];
    }
}
