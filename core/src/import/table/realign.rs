//! Finds which cells of a row hold an unescaped delimiter, by fitting the pieces to the columns' shapes.

use super::split::Cells;
use super::{Layout, Shape};
use crate::model::Set;

/// Surplus delimiters in one row. The search is quadratic in this.
const MOST_SURPLUS: usize = 400;

pub struct Fit {
    pub cells: Cells,
    /// A name column that could be read in more than one way, and was left blank.
    pub blanked: Option<usize>,
}

/// Remembers the names of rows that fitted in one way only, to settle rows that fit in several.
#[derive(Default)]
pub struct Realigner {
    seen: Set<(usize, Vec<u8>)>,
}

/// The cheapest ways to fill the first columns with a given surplus used up.
#[derive(Clone, Copy)]
struct Way {
    cost: u32,
    /// The surplus used before the last of those columns: the least and the most among equally cheap ways.
    before: [usize; 2],
}

impl Realigner {
    /// `None` if the text is no row of the table, or if a number could belong to more than one column.
    pub fn fit(&mut self, text: &[u8], layout: &Layout) -> Option<Fit> {
        let Layout { shapes, delimiter, .. } = layout;
        let ends: Vec<usize> = memchr::memmem::find_iter(text, delimiter).chain([text.len()]).collect();
        let surplus = ends.len().checked_sub(shapes.len()).filter(|&surplus| surplus <= MOST_SURPLUS)?;
        let piece = |first: usize, last: usize| {
            &text[if first == 0 { 0 } else { ends[first - 1] + delimiter.len() }..ends[last]]
        };

        // The columns after the last that may hold a delimiter have one place only, which rules out most text early.
        let mut tail = shapes.iter().enumerate().rev().take_while(|(_, shape)| !shape.may_hold(delimiter));
        if !tail.all(|(column, shape)| shape.fits(piece(column + surplus, column + surplus))) {
            return None;
        }

        let mut ways = vec![vec![None; surplus + 1]];
        ways[0][0] = Some(Way { cost: 0, before: [0; 2] });
        for (column, shape) in shapes.iter().enumerate() {
            let mut next: Vec<Option<Way>> = vec![None; surplus + 1];
            for (used, way) in ways[column].iter().enumerate().filter_map(|(used, way)| Some((used, (*way)?))) {
                let most = if shape.may_hold(delimiter) { surplus } else { used };
                for (total, best) in next.iter_mut().enumerate().take(most + 1).skip(used) {
                    let cell = piece(column + used, column + total);
                    if !shape.fits(cell) {
                        continue;
                    }
                    let cost = way.cost + self.strangeness(column, *shape, cell);
                    match best {
                        Some(best) if best.cost == cost => best.before[1] = used,
                        Some(best) if best.cost < cost => {}
                        _ => *best = Some(Way { cost, before: [used; 2] }),
                    }
                }
            }
            next.iter().find(|way| way.is_some())?;
            ways.push(next);
        }

        let trace = |side: usize| -> Option<Vec<&[u8]>> {
            let (mut total, mut cells) = (surplus, vec![&text[..0]; shapes.len()]);
            for column in (0..shapes.len()).rev() {
                let used = ways[column + 1][total]?.before[side];
                (cells[column], total) = (piece(column + used, column + total), used);
            }
            Some(cells)
        };
        let (mut cells, other) = (trace(0)?, trace(1)?);
        let mut blanked = None;
        for (column, shape) in shapes.iter().enumerate() {
            let is_name = matches!(shape, Shape::Word | Shape::Words | Shape::Hosts);
            if cells[column] == other[column] {
                if is_name {
                    self.seen.extend(words(cells[column]).map(|word| (column, word.to_vec())));
                }
            } else if layout.is_used(column) && shape.is_typed() {
                return None;
            } else if layout.is_used(column) && is_name {
                (cells[column], blanked) = (&[], blanked.or(Some(column)));
            }
        }
        Some(Fit { cells: cells.into_iter().collect(), blanked })
    }

    fn strangeness(&self, column: usize, shape: Shape, cell: &[u8]) -> u32 {
        let count = match shape {
            Shape::Word | Shape::Words => {
                words(cell).filter(|word| !self.seen.contains(&(column, word.to_vec()))).count()
            }
            // sacct sorts the entries, so one out of order belongs to the neighbouring list.
            Shape::Tres => words(cell).zip(words(cell).skip(1)).filter(|(first, second)| first > second).count(),
            _ => 0,
        };
        // While no name is known, a name is no stranger than a blank.
        if self.seen.is_empty() && shape != Shape::Tres { 0 } else { count as u32 }
    }
}

fn words(cell: &[u8]) -> impl Iterator<Item = &[u8]> {
    cell.split(|&byte| byte == b',').filter(|word| !word.is_empty())
}
