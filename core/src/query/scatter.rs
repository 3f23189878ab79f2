//! Jobs as points, at most one in each cell of a grid, so that a million jobs make a few thousand.

use super::{JobColumn, Scope};
use crate::model::{JobRef, PAGE_ROWS, Set};

/// One job by two of its columns.
pub struct Point {
    pub place: JobRef,
    pub x: f64,
    pub y: f64,
}

/// For a logarithmic x axis, and a ratio up the side.
pub fn points(scope: &Scope, x: JobColumn, y: JobColumn) -> Vec<Point> {
    let (mut taken, mut points) = (Set::default(), Vec::new());
    let (mut xs, mut ys) = ([0.0; PAGE_ROWS], [0.0; PAGE_ROWS]);
    for places in scope.selected.chunks(PAGE_ROWS) {
        x.numbers(scope, places, &mut xs);
        y.numbers(scope, places, &mut ys);
        for ((&place, &x), &y) in places.iter().zip(&xs).zip(&ys) {
            // The top bits of a float are a coarse logarithm.
            if x > 0.0 && y <= 1.5 && taken.insert(((x as f32).to_bits() >> 21, (y * 60.0) as u32)) {
                points.push(Point { place, x, y });
            }
        }
    }
    points
}
