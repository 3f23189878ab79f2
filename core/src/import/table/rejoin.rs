//! A spreadsheet makes two rows of a row whose name has a line break, and fills up both to the full width.

use super::split::{Cells, Row};
use super::{Layout, Shape};

/// The column of free text at which a row may have been broken, if the columns after it can tell.
pub fn breakable_column(layout: &Layout) -> Option<usize> {
    let column = layout.shapes.iter().position(|&shape| shape == Shape::Free)?;
    let has_typed_rest = layout.shapes[column..].iter().any(|shape| shape.is_typed());
    (layout.fixed_columns.is_none() && column > 0 && has_typed_rest).then_some(column)
}

/// Whether nothing stands after the free text.
#[inline(always)]
pub fn is_stub(row: Row, column: usize) -> bool {
    row.raw(column + 1, row.width()).len() + column + 2 == row.width()
}

/// The one row, if the second fits the columns only as the rest of the first.
#[cold]
pub fn rejoined(stub: Row, rest: Row, column: usize, shapes: &[Shape]) -> Option<Cells> {
    let name = [stub.cell(column), b"\n", rest.cell(0)].concat();
    let kept = shapes.len() - column;
    let whole: Cells = stub.cells().take(column).chain([&name[..]]).chain(rest.cells().take(kept).skip(1)).collect();
    let fits = |row: Row| row.cells().zip(shapes).all(|(cell, shape)| shape.fits(cell));
    (rest.cells().skip(kept).all(<[u8]>::is_empty) && fits(whole.row(0)) && !fits(rest)).then_some(whole)
}
