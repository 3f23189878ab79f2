//! Shapes in CSS pixels, drawn with plotters at the device's resolution.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Ink, Theme};

/// Of all text in a chart, in pixels.
pub const FONT_SIZE: f64 = 12.0;

/// An estimate, as the SVG back end has no fonts to measure.
pub fn text_width(text: &str) -> f64 {
    text.chars().count() as f64 * FONT_SIZE * 0.58
}

/// Neither back end can fail to draw, so errors are dropped here.
pub struct Painter<'a, B: DrawingBackend> {
    pub area: &'a DrawingArea<B, Shift>,
    pub scale: f64,
    pub theme: Theme,
}

impl<B: DrawingBackend> Painter<'_, B> {
    fn at(&self, (x, y): (f64, f64)) -> (i32, i32) {
        ((x * self.scale).round() as i32, (y * self.scale).round() as i32)
    }

    fn colour(&self, ink: Ink) -> RGBColor {
        let [red, green, blue] = ink.rgb(self.theme);
        RGBColor(red, green, blue)
    }

    pub fn fill(&self, from: (f64, f64), to: (f64, f64), ink: Ink) {
        if ink != Ink::Unmeasured {
            let _ = self.area.draw(&Rectangle::new([self.at(from), self.at(to)], self.colour(ink).filled()));
            return;
        }
        // Hatching follows the lines x + y = sum, so that neighbouring areas join up.
        let sums = (((from.0 + from.1) / 5.0).ceil() as i32..=((to.0 + to.1) / 5.0) as i32)
            .map(|index| f64::from(index) * 5.0);
        for sum in sums {
            let (left, right) = (from.0.max(sum - to.1), to.0.min(sum - from.1));
            self.line(&[(left, sum - left), (right, sum - right)], ink, 1.0);
        }
    }

    pub fn line(&self, points: &[(f64, f64)], ink: Ink, width: f64) {
        let style = self.colour(ink).stroke_width((width * self.scale).round().max(1.0) as u32);
        let _ =
            self.area.draw(&PathElement::new(points.iter().map(|&point| self.at(point)).collect::<Vec<_>>(), style));
    }

    /// See-through, so that the grid shows.
    pub fn tint(&self, outline: &[(f64, f64)], ink: Ink) {
        let points: Vec<_> = outline.iter().map(|&point| self.at(point)).collect();
        let _ = self.area.draw(&Polygon::new(points, self.colour(ink).mix(0.25).filled()));
    }

    pub fn dot(&self, centre: (f64, f64), ink: Ink) {
        let _ = self.area.draw(&Circle::new(
            self.at(centre),
            (2.6 * self.scale).round() as i32,
            self.colour(ink).mix(0.7).filled(),
        ));
    }

    pub fn text(&self, text: &str, at: (f64, f64), align: HPos, ink: Ink) {
        let colour = self.colour(ink);
        let style = ("system-ui, sans-serif", FONT_SIZE * self.scale)
            .into_font()
            .color(&colour)
            .pos(Pos::new(align, VPos::Center));
        let _ = self.area.draw_text(&crate::format::printable(text), &style, self.at(at));
    }
}
