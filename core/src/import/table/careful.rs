//! Makes a record of a line that is not simply a row: one with quotes, too many cells or too few.

use super::realign::Realigner;
use super::split::{Cells, Quoted, Row, split_either, split_plain, split_quoted, unquoted_line};
use super::{Layout, Shape, fixed, header};
use crate::diagnostic::{Code, Refusal};
use crate::import::FileReport;
use crate::import::stream::Stream;
use crate::limits::RECORD_LINES;

/// Few records span more lines than this.
const USUAL_LINES: usize = 8;

pub enum Record {
    Cells(Cells),
    Continuation,
    /// The file ends in the middle of it.
    Cut,
    Nothing,
}

pub struct Careful<'a> {
    layout: &'a Layout,
    realigner: Realigner,
    /// The line where a long search for the end of a record failed. Not searching again keeps junk cheap.
    searched_to: u64,
}

fn text<'a>(stream: &'a Stream, from: usize, end: usize) -> &'a [u8] {
    let text = &stream.window()[from..end];
    text.strip_suffix(b"\r").unwrap_or(text)
}

impl<'a> Careful<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        Careful { layout, realigner: Realigner::default(), searched_to: 0 }
    }

    /// The record that starts with the line ending at `end`, and where its last line ends.
    pub fn record(
        &mut self,
        stream: &mut Stream,
        end: usize,
        has_rows: bool,
        report: &mut FileReport,
    ) -> Result<(Record, usize), Refusal> {
        let first = text(stream, 0, end);
        if first.iter().all(|byte| byte.is_ascii_whitespace() || *byte == 0x1a) {
            return Ok((Record::Nothing, end));
        }
        let is_comment = first.starts_with(b"#");
        let is_cut = stream.is_supplied(end) && !is_comment;
        let found = match &self.layout.fixed_columns {
            // Some versions of `column` close up empty cells, which moves the rest into other columns.
            Some(columns) if fixed::is_aligned(columns) => {
                let fits = |cells: &Cells| {
                    let is_header = header::is_other_header(cells.row(0));
                    is_header || cells.row(0).cells().zip(&self.layout.shapes).all(|(cell, shape)| shape.fits(cell))
                };
                fixed::slice(first, columns).filter(fits).map(|cells| (cells, end))
            }
            Some(columns) => fixed_record(stream, end, columns)?,
            None if let Some(cells) = self.wholly_quoted(first) => Some((cells, end)),
            None => match self.quoted_record(stream, end)? {
                None => self.plain_record(stream, end, report)?,
                quoted => quoted,
            },
        };
        if let Some((mut cells, last)) = found {
            let ends_in_quotes = || matches!(split_quoted(text(stream, 0, last), &self.layout.delimiter), Quoted::Open);
            if stream.is_supplied(last) && self.layout.has_quoting && ends_in_quotes() {
                return Ok((Record::Cut, last));
            }
            if self.layout.has_comma_padding {
                cells.trim_end(b',');
            }
            return Ok((Record::Cells(cells), last));
        }
        let Layout { shapes, delimiter, .. } = self.layout;
        let line = text(stream, 0, end);
        let mut cells = split_either(line, delimiter);
        let row = cells.row(stream.line);
        let starts_like_row = row.width() > 1 && row.cells().zip(shapes).all(|(cell, shape)| shape.fits(cell));
        if is_cut {
            return Ok((Record::Cut, end));
        } else if header::is_other_header(row) {
            return Err(Code::HeaderChanges.refuse_at(stream.line, ""));
        } else if starts_like_row && self.layout.has_quoting && (shapes.len() / 2..shapes.len()).contains(&row.width())
        {
            report.diagnostics.note(Code::ShortRow, "", stream.line, line);
            cells.resize(shapes.len());
            return Ok((Record::Cells(cells), end));
        } else if is_comment {
            report.diagnostics.note(Code::LinesIgnored, "a comment", stream.line, line);
        } else if has_rows && self.layout.ends_in_free_text() && !starts_like_row && row.width() < shapes.len() {
            report.diagnostics.note(Code::RowRealigned, "", stream.line, line);
            return Ok((Record::Continuation, end));
        } else {
            report.skip_row("its cells do not fit the columns", stream.line, line);
        }
        Ok((Record::Nothing, end))
    }

    fn wholly_quoted(&mut self, line: &[u8]) -> Option<Cells> {
        let Layout { shapes, delimiter, .. } = self.layout;
        let inner = unquoted_line(line, delimiter)?;
        let cells: Cells = split_plain(&inner, delimiter).collect();
        if cells.row(0).width() == shapes.len() {
            return Some(cells);
        }
        self.realigner.fit(&inner, self.layout).filter(|fit| fit.blanked.is_none()).map(|fit| fit.cells)
    }

    fn quoted_record(&self, stream: &mut Stream, mut end: usize) -> Result<Option<(Cells, usize)>, Refusal> {
        let Layout { shapes, delimiter, has_quoting, .. } = self.layout;
        let first = text(stream, 0, end);
        let is_literal = !has_quoting && split_plain(first, delimiter).count() == shapes.len();
        if is_literal || !first.contains(&b'"') {
            return Ok(None);
        }
        for _ in 0..RECORD_LINES {
            match split_quoted(text(stream, 0, end), delimiter) {
                Quoted::Cells(cells) => return Ok(self.trimmed(cells).map(|cells| (cells, end))),
                Quoted::Malformed => break,
                Quoted::Open => match stream.line_end(end + 1)? {
                    Some(next) => end = next,
                    None => break,
                },
            }
        }
        Ok(None)
    }

    /// The cells if there is one for each column, not counting blank ones at the end.
    fn trimmed(&self, mut cells: Cells) -> Option<Cells> {
        let (width, row) = (self.layout.shapes.len(), cells.row(0));
        let fits = || row.cells().zip(&self.layout.shapes).all(|(cell, shape)| shape.fits(cell));
        let is_right =
            row.width() == width || (row.width() > width && row.cells().skip(width).all(<[u8]>::is_empty) && fits());
        cells.resize(width);
        is_right.then_some(cells)
    }

    fn plain_record(
        &mut self,
        stream: &mut Stream,
        mut end: usize,
        report: &mut FileReport,
    ) -> Result<Option<(Cells, usize)>, Refusal> {
        let layout = self.layout;
        let cells: Cells = split_plain(text(stream, 0, end), &layout.delimiter).collect();
        let is_lone_cell = cells.row(0).width() == 1;
        let has_all_cells = cells.row(0).width() == layout.shapes.len();
        if has_all_cells && layout.is_whole(cells.row(0)) {
            return Ok(Some((cells, end)));
        }
        let as_written = has_all_cells.then(|| (cells.clone(), end));
        let spans_lines = stream.line >= self.searched_to
            && layout.shapes.contains(&Shape::Free)
            && starts_well(cells.row(0), layout);
        let mut without_blanks = self.trimmed(cells).filter(|_| !has_all_cells);
        for joined in 0..RECORD_LINES {
            if joined > USUAL_LINES {
                self.searched_to = stream.line + joined as u64;
            }
            let whole = text(stream, 0, end);
            if let Some(fit) = self.realigner.fit(whole, layout) {
                match fit.blanked {
                    Some(column) => {
                        report.diagnostics.note(Code::AmbiguousRow, &layout.names[column], stream.line, whole)
                    }
                    None => report.diagnostics.note(Code::RowRealigned, "", stream.line, whole),
                }
                return Ok(Some((fit.cells, end)));
            }
            if let Some(cells) = without_blanks.take() {
                return Ok(Some((cells, end)));
            }
            let Some(next) = stream.line_end(end + 1)?.filter(|_| spans_lines) else { break };
            // A whole row below belongs to no other, unless its first cell can be the end of this text.
            let may_lead_in = is_lone_cell && layout.shapes[0] == Shape::Free && !layout.ends_in_free_text();
            if !may_lead_in && self.realigner.fit(text(stream, end + 1, next), layout).is_some() {
                break;
            }
            end = next;
        }
        Ok(as_written)
    }
}

/// Whether the cells before the first free-text column fit, which spares junk the search for its continuation.
fn starts_well(row: Row, layout: &Layout) -> bool {
    let mut leading = row.cells().zip(&layout.shapes).take_while(|(_, shape)| !shape.may_hold(&layout.delimiter));
    leading.all(|(cell, shape)| shape.fits(cell))
}

fn fixed_record(
    stream: &mut Stream,
    end: usize,
    columns: &[std::ops::Range<usize>],
) -> Result<Option<(Cells, usize)>, Refusal> {
    // A line break in a name leaves the record its full width, over several lines.
    let width = fixed::full_width(columns);
    let mut last = end;
    while last < width
        && let Some(next) = stream.line_end(last + 1)?
    {
        last = next;
    }
    let slice = |end: usize| {
        let joined: Vec<u8> = text(stream, 0, end).iter().copied().filter(|&byte| byte != b'\r').collect();
        let is_one_record = |cells: &Cells| {
            cells.row(0).cells().filter(|cell| cell.contains(&b'\n')).count() > 0 || !joined.contains(&b'\n')
        };
        fixed::slice(&joined, columns).filter(is_one_record).map(|cells| (cells, end))
    };
    let has_full_width = (width..=width + 1).contains(
        &text(stream, 0, last)
            .len()
            .saturating_sub(usize::from(stream.window()[..last].contains(&b'\r') && last > end)),
    );
    Ok(has_full_width.then(|| slice(last)).flatten().or_else(|| slice(end)))
}
