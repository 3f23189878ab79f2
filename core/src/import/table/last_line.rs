//! A last row without a line break. Editors and Grafana leave one, and so does a cut, which turns 16 into 1.
//! Its last cell counts as far as its own form shows that it is whole.

use super::split::{Cells, Row};
use super::{Content, Layout, Shape};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::import::damage::decimals;
use crate::import::sacct::Field;
use crate::import::{FileReport, Format, cell};
use crate::model::State;

/// The part of the row that can be trusted.
pub struct Trusted {
    pub cells: Cells,
    /// Whether a value was taken out.
    pub has_gap: bool,
}

enum Verdict<'a> {
    Whole,
    /// Nothing proves it whole, and no figure can be far off if it is not.
    AsWritten,
    /// Only this much of it counts.
    Partly(&'a [u8]),
    RowUnusable,
}

/// `None` if nothing of the row can be used. `text` is the record as it stands in the file.
pub fn trusted(cells: Cells, text: &[u8], line: u64, layout: &Layout, report: &mut FileReport) -> Option<Trusted> {
    let (row, last) = (cells.row(line), layout.shapes.len() - 1);
    let name = crate::format::shorten(&layout.names[last], 40);
    match verdict(row, text, layout, report.format) {
        Verdict::Whole => {}
        // Every download from Grafana ends like this.
        Verdict::AsWritten if report.format == Format::Grafana => {
            let cause = "Grafana writes no line break after it, so its last value was taken as written";
            let note = Diagnostic::new(Code::CutLastLine, cause).at_line(line).with_example(row.cell(last));
            report.diagnostics.push(cause, Diagnostic { severity: Severity::Info, remedy: String::new(), ..note });
        }
        Verdict::AsWritten => report.keep_unended_line(line, row.cell(last)),
        Verdict::Partly(kept) => {
            let part = if kept.is_empty() { "its" } else { "the last entry of its" };
            report.doubt_last_line(&format!("{part} {name} counts as unknown"), line, row.cell(last));
            let cells = (0..last).map(|column| row.cell(column)).chain([kept]).collect();
            return Some(Trusted { cells, has_gap: true });
        }
        Verdict::RowUnusable => {
            report.skip_cut_line(line, text);
            return None;
        }
    }
    Some(Trusted { cells, has_gap: false })
}

fn verdict<'a>(row: Row<'a>, text: &[u8], layout: &Layout, format: Format) -> Verdict<'a> {
    let last = layout.shapes.len() - 1;
    let (cell, shape, above) = (row.cell(last), layout.shapes[last], &layout.last_cells[..]);
    let is_closed = match &layout.fixed_columns {
        Some(columns) => {
            // A long value pushes the rest of its row along.
            let overflow = row.cells().zip(columns).map(|(cell, column)| cell.len().saturating_sub(column.len()));
            let reach = text.len().saturating_sub(overflow.sum());
            if reach + 1 < columns[last].start {
                return Verdict::RowUnusable;
            }
            reach >= columns[last].end + usize::from(cell.len() >= columns[last].len())
        }
        // `sacct -p` ends each row with a delimiter.
        None => (layout.has_quoting && text.ends_with(b"\"")) || (layout.names[last].is_empty() && cell.is_empty()),
    };
    if is_closed || shows_its_end(cell, shape, above) {
        return Verdict::Whole;
    }
    let is_name = matches!(shape, Shape::Word | Shape::Words | Shape::Hosts | Shape::Any);
    if shape == Shape::Free || !layout.is_used(last) || (is_name && is_familiar(cell, above)) {
        return Verdict::AsWritten;
    }
    match &layout.content {
        // Without its time or a label, a sample would go to another moment or another GPU.
        Content::Samples(_) if shape != Shape::Number => Verdict::RowUnusable,
        Content::Samples(_) if format == Format::Grafana && !is_stunted(cell, above) => Verdict::AsWritten,
        Content::Samples(_) => Verdict::Partly(b""),
        // A blank Start says that the job never ran.
        Content::Jobs(columns) if shape == Shape::JobId || columns.position(Field::Start) == last => {
            Verdict::RowUnusable
        }
        Content::Jobs(columns) if shape == Shape::Tres => {
            // CSV would have quoted a list of more entries, and another column confirms this one.
            let cpus = row.cell(columns.position(Field::AllocCpus));
            let is_confirmed = layout.delimiter == b"," && !cpus.is_empty() && cell.strip_prefix(b"cpu=") == Some(cpus);
            if is_confirmed { Verdict::AsWritten } else { Verdict::Partly(whole_entries(cell)) }
        }
        Content::Jobs(_) => Verdict::Partly(b""),
    }
}

/// Whether no longer value of the column starts like this one.
fn shows_its_end(cell: &[u8], shape: Shape, above: &[Vec<u8>]) -> bool {
    if !shape.is_typed() || !shape.fits(cell) {
        return false;
    }
    // `None` and `N/A` say nothing in any length.
    if cell::is_blank(cell) {
        return cell.len() > 2;
    }
    let parts: Vec<&[u8]> = cell.split(|&byte| byte == b':').collect();
    let seconds = parts[parts.len() - 1];
    let has_seconds = parts.len() >= 3 && seconds.len() >= 2;
    match shape {
        // Two letters may be a state's code or the start of another's name.
        Shape::State => cell.len() > 3 && State::parse(cell).is_some(),
        Shape::Duration => (has_seconds && seconds.len() == 2) || matches!(seconds, [_, _, b'.', _, _, _]),
        // The rows above show whether a zone, a fraction or PM follows the seconds.
        Shape::Time => {
            let is_epoch = cell.len() >= 10 && cell.iter().all(u8::is_ascii_digit);
            (has_seconds || is_epoch) && numbers(above).all(|other| other.len() <= cell.len())
        }
        // Before 21.08, ReqMem goes on with `c` or `n`.
        Shape::Size => {
            let is_per_unit = |size: &[u8]| size.ends_with(b"c") || size.ends_with(b"n");
            is_per_unit(cell) || (cell[cell.len() - 1].is_ascii_uppercase() && !numbers(above).any(is_per_unit))
        }
        Shape::Number => {
            let most = numbers(above).map(decimals).max().filter(|&most| most > 0);
            b"%WB".contains(&cell[cell.len() - 1]) || most.is_some_and(|most| decimals(cell) >= most)
        }
        // No whole number starts with a zero.
        Shape::Count | Shape::ExitCode => seconds == b"0",
        _ => false,
    }
}

fn numbers(cells: &[Vec<u8>]) -> impl Iterator<Item = &[u8]> {
    cells.iter().map(Vec::as_slice).filter(|cell| cell.first().is_some_and(u8::is_ascii_digit))
}

/// Whether the value stands above too, and none there goes on from it.
pub fn is_familiar(value: &[u8], above: &[impl AsRef<[u8]>]) -> bool {
    let mut alike = above.iter().map(AsRef::as_ref).filter(|other| other.starts_with(value)).peekable();
    alike.peek().is_some() && alike.all(|other| other == value)
}

/// Whether the cell is no number, or shorter than every number above it, or lacks their unit.
fn is_stunted(cell: &[u8], above: &[Vec<u8>]) -> bool {
    let ends_in_digit = |cell: &[u8]| cell.last().is_some_and(u8::is_ascii_digit);
    let is_like = |other: &[u8]| other.len() <= cell.len() && ends_in_digit(other) == ends_in_digit(cell);
    !cell.is_empty() && (!Shape::Number.fits(cell) || (numbers(above).count() > 0 && !numbers(above).any(is_like)))
}

/// A TRES list without its last entry. Nothing if it may have gone on to name GPUs, as it would then claim none.
fn whole_entries(list: &[u8]) -> &[u8] {
    let whole = &list[..memchr::memrchr(b',', list).unwrap_or(0)];
    let entries = || list.split(|&byte| byte == b',');
    let names_gpus = whole.split(|&byte| byte == b',').any(|entry| entry.starts_with(b"gres/gpu="));
    // Only the releases that sort their lists put billing first, and gres before mem.
    let is_past_gpus = list.starts_with(b"billing=")
        && entries().is_sorted()
        && entries().any(|entry| entry.starts_with(b"mem=") || entry.starts_with(b"node="));
    if names_gpus || is_past_gpus { whole } else { b"" }
}
