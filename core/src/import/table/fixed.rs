//! sacct's default output: padded columns above a line of dashes.

use std::ops::Range;

use super::split::Cells;

/// The columns that a line of dashes marks out.
pub fn columns(dashes: &[u8]) -> Option<Vec<Range<usize>>> {
    if !dashes.trim_ascii().starts_with(b"---") || !dashes.iter().all(|byte| b"- ".contains(byte)) {
        return None;
    }
    let mut start = 0;
    let runs = dashes.chunk_by(|a, b| a == b).map(|run| {
        start += run.len();
        (run[0] == b'-').then(|| start - run.len()..start)
    });
    Some(runs.flatten().collect())
}

pub fn full_width(columns: &[Range<usize>]) -> usize {
    columns.last().map_or(0, |last| last.end)
}

/// sacct pads by bytes. An editor or terminal that the text went through may have padded by characters.
pub fn slice(text: &[u8], columns: &[Range<usize>]) -> Option<Cells> {
    let by_characters = || {
        let starts: Vec<_> = std::str::from_utf8(text).ok()?.char_indices().map(|(start, _)| start).collect();
        slice_at(text, columns, |position| starts.get(position).copied().unwrap_or(text.len()))
    };
    slice_at(text, columns, |position| position.min(text.len())).or_else(by_characters)
}

fn slice_at(text: &[u8], columns: &[Range<usize>], offset: impl Fn(usize) -> usize) -> Option<Cells> {
    let (mut cells, mut shift) = (Cells::default(), 0);
    for (index, column) in columns.iter().enumerate() {
        let start = offset(column.start + shift);
        shift += overflow(&text[start..], column.len());
        let end = offset(column.end + shift);
        let next = columns.get(index + 1).map_or(text.len(), |next| offset(next.start + shift));
        if !text[end..next].trim_ascii().is_empty() {
            return None;
        }
        cells.push(&whole_characters(&text[start..end]));
    }
    Some(cells)
}

/// sacct cuts text to the column, but prints a long duration or number whole and pushes the rest of the row along.
fn overflow(cell_onwards: &[u8], width: usize) -> usize {
    cell_onwards.iter().take_while(|byte| byte.is_ascii_digit() || b"-:.".contains(byte)).count().saturating_sub(width)
}

/// Drops the remains of a character that the cut went through.
fn whole_characters(cell: &[u8]) -> Vec<u8> {
    match cell.strip_suffix(b"+").map(std::str::from_utf8) {
        Some(Err(error)) if error.error_len().is_none() => [&cell[..error.valid_up_to()], b"+"].concat(),
        _ => cell.to_vec(),
    }
}
