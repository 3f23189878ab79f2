//! sacct's default output: padded columns above a line of dashes. Also what `column -t` makes of `sacct -P`.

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

/// Where the last of some aligned columns ends, as it may be of any width.
const OPEN_END: usize = 1 << 30;

/// The columns of `column -t`: each starts under its name, at least two spaces after the one before.
pub fn aligned_columns(header: &[u8]) -> Option<Vec<Range<usize>>> {
    let is_start = |&at: &usize| header[at] != b' ' && (at == 0 || header[at - 1] == b' ');
    let starts: Vec<usize> = (0..header.len()).filter(is_start).collect();
    let are_apart = starts.iter().skip(1).all(|&at| header[..at].ends_with(b"  "));
    let are_names = header.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b' ');
    let ends = starts.iter().skip(1).map(|next| next - 2).chain([OPEN_END]);
    (starts.len() > 1 && are_apart && are_names)
        .then(|| starts.iter().zip(ends).map(|(&start, end)| start..end).collect())
}

/// Whether they are those of `column -t`, which cuts no value.
pub fn is_aligned(columns: &[Range<usize>]) -> bool {
    full_width(columns) == OPEN_END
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
    let by_bytes = || slice_at(text, columns, |position| position.min(text.len()));
    if is_aligned(columns) && !text.is_ascii() {
        by_characters().or_else(by_bytes)
    } else {
        by_bytes().or_else(by_characters)
    }
}

fn slice_at(text: &[u8], columns: &[Range<usize>], offset: impl Fn(usize) -> usize) -> Option<Cells> {
    let (mut cells, mut shift) = (Cells::default(), 0);
    for (index, column) in columns.iter().enumerate() {
        let start = offset(column.start + shift);
        shift += if is_aligned(columns) { 0 } else { overflow(&text[start..], column.len()) };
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
