//! Turns a table's lines into rows: quickly where a line is one row, carefully where it is not.

use super::careful::{Careful, Record};
use super::scan::{SCAN_SLACK, scan_line};
use super::split::{Cells, split_either};
use super::{Layout, Row, Shape, header, last_line, rejoin};
use crate::diagnostic::{Code, Refusal};
use crate::import::container::UTF8_BOM;
use crate::import::damage::DamagedLine;
use crate::import::profile::Profiler;
use crate::import::steps::pause;
use crate::import::stream::Stream;
use crate::import::{FileReport, ReadOptions};

pub trait RowSink {
    fn row(&mut self, row: Row, report: &mut FileReport) -> Result<(), Refusal>;

    /// More text of the previous row's last cell, after a line break.
    fn continue_cell(&mut self, _column: usize, _text: &[u8]) {}

    /// Rows are missing here. Unless the first of them was a job's, they may have belonged to the rows before.
    fn rows_lost(&mut self, _began_with_job: bool, _report: &mut FileReport) {}
}

/// Pauses each time that it has drawn on the stream's reader.
pub async fn read(
    stream: &mut Stream<'_>,
    layout: &Layout,
    options: &ReadOptions,
    report: &mut FileReport,
    sink: &mut dyn RowSink,
) -> Result<(), Refusal> {
    let mut rows = Rows {
        layout,
        report,
        sink,
        profiler: Profiler::new(&layout.names, options),
        has_any: false,
        has_numbered: false,
        breakable: rejoin::breakable_column(layout).filter(|_| layout.mapping.is_none()),
        stub: None,
    };
    let mut starts = vec![0; layout.shapes.len() + SCAN_SLACK];
    let mut careful = Careful::new(layout);
    let mut refills = 0;
    loop {
        if std::mem::replace(&mut refills, stream.refills) != refills {
            pause().await;
        }
        rows.take_plain(stream, &mut starts)?;
        let Some(end) = stream.line_end(0)? else {
            let Some(line) = stream.pass_damage()? else { break };
            rows.take_damaged(&line)?;
            continue;
        };
        // The line only ran past the window.
        if stream.refills != refills {
            continue;
        }
        let (record, last) = careful.record(stream, end, rows.has_any, rows.report)?;
        let text = &stream.window()[..last];
        match record {
            Record::Cells(cells) if stream.is_supplied(last) => rows.take_unended(cells, text, stream.line)?,
            Record::Cells(cells) => rows.take(cells.row(stream.line))?,
            Record::Continuation => rows.sink.continue_cell(layout.shapes.len() - 1, text),
            Record::Cut => {
                rows.take_stub()?;
                rows.report.skip_cut_line(stream.line, text);
                rows.lose(text);
            }
            Record::Nothing => {}
        }
        stream.consume(last + 1, memchr::memchr_iter(b'\n', &stream.window()[..=last]).count() as u64);
    }
    rows.take_stub()?;
    rows.profiler.finish(rows.report);
    Ok(())
}

struct Rows<'a> {
    layout: &'a Layout,
    report: &'a mut FileReport,
    sink: &'a mut dyn RowSink,
    profiler: Profiler,
    has_any: bool,
    /// Whether a row has begun with a digit in the telling column.
    has_numbered: bool,
    breakable: Option<usize>,
    /// A row that may go on in the next, with its line.
    stub: Option<(Cells, u64)>,
}

impl Rows<'_> {
    /// Takes lines for as long as each is simply a row, and lies in the stream's window.
    #[inline(never)]
    fn take_plain(&mut self, stream: &mut Stream, starts: &mut [u32]) -> Result<(), Refusal> {
        let (layout, width) = (self.layout, self.layout.shapes.len());
        let Some(delimiter) = layout.single_byte_delimiter() else { return Ok(()) };
        loop {
            let bytes = stream.sound_window();
            let cells = match layout.has_quoting {
                true => scan_line::<true>(bytes, delimiter, starts),
                false => scan_line::<false>(bytes, delimiter, starts),
            };
            let row = Row { bytes, starts: &starts[..=width], line: stream.line };
            if cells != Some(width) || !layout.is_whole(row) || bytes[0] == b'"' {
                return Ok(());
            }
            self.take(row)?;
            stream.consume(starts[width] as usize, 1);
        }
    }

    #[cold]
    fn take_unended(&mut self, cells: Cells, text: &[u8], line: u64) -> Result<(), Refusal> {
        if cells.row(line).cells().all(<[u8]>::is_empty) {
            return Ok(());
        }
        let trusted = last_line::trusted(cells, text, line, self.layout, self.report);
        if let Some(trusted) = &trusted {
            self.take(trusted.cells.row(line))?;
        }
        if trusted.is_none_or(|trusted| trusted.has_gap) {
            self.take_stub()?;
            self.lose(text);
        }
        Ok(())
    }

    /// One NUL in a free text, with every other cell in its place, hides no row and changes no figure.
    #[cold]
    fn take_damaged(&mut self, line: &DamagedLine) -> Result<(), Refusal> {
        let Layout { shapes, delimiter, fixed_columns, .. } = self.layout;
        if line.is_complete && fixed_columns.is_none() && memchr::memchr_iter(0, &line.text).count() == 1 {
            let cells = split_either(line.text.trim_ascii_end(), delimiter);
            let row = cells.row(line.number);
            let is_sound =
                |(cell, &shape): (&[u8], &Shape)| shape == Shape::Free || (!cell.contains(&0) && shape.fits(cell));
            if row.width() == shapes.len() && row.cells().zip(shapes).all(is_sound) {
                let cleaned = |cell: &[u8]| cell.iter().copied().filter(|&byte| byte != 0).collect::<Vec<_>>();
                self.report.keep_damaged_line(line);
                return self.take(row.cells().map(cleaned).collect::<Cells>().row(line.number));
            }
        }
        self.take_stub()?;
        self.report.skip_damaged_line(line);
        self.lose(line.intact_start());
        Ok(())
    }

    /// `start` is what remains of the first row that is missing.
    fn lose(&mut self, start: &[u8]) {
        // Text on the next line continues a lost row, not the last one that was read.
        self.has_any = false;
        self.sink.rows_lost(self.layout.starts_a_job(start), self.report);
    }

    #[inline(always)]
    fn take(&mut self, row: Row) -> Result<(), Refusal> {
        match self.breakable {
            Some(column) if self.stub.is_some() || rejoin::is_stub(row, column) => self.take_near_stub(row, column),
            _ => self.take_whole(row),
        }
    }

    #[cold]
    fn take_near_stub(&mut self, row: Row, column: usize) -> Result<(), Refusal> {
        if let Some((stub, line)) = &mut self.stub
            && let Some(whole) = rejoin::rejoined(stub.row(*line), row, column, &self.layout.shapes)
        {
            self.report.diagnostics.note(Code::RowRealigned, "", *line, row.text());
            *stub = whole;
            // The name may have yet another line.
            return if rejoin::is_stub(stub.row(0), column) { Ok(()) } else { self.take_stub() };
        }
        self.take_stub()?;
        self.stub = Some((row.cells().collect(), row.line));
        if rejoin::is_stub(row, column) { Ok(()) } else { self.take_stub() }
    }

    #[inline(never)]
    fn take_stub(&mut self) -> Result<(), Refusal> {
        self.stub.take().map_or(Ok(()), |(cells, line)| self.take_whole(cells.row(line)))
    }

    #[inline(always)]
    fn take_whole(&mut self, row: Row) -> Result<(), Refusal> {
        // A digit where the column is numeric settles it for nearly every row.
        let has_digit = row.cell(self.layout.telling_column).first().is_some_and(u8::is_ascii_digit);
        if !has_digit && !is_data(row, self.layout, self.report)? {
            return Ok(());
        }
        if !has_digit && self.has_numbered && is_shifted(row, self.layout) {
            self.report.skip_row("its cells do not fit the columns", row.line, row.text());
            return Ok(());
        }
        self.has_numbered |= has_digit;
        self.has_any = true;
        if self.profiler.takes_row() {
            row.cells().enumerate().for_each(|(column, cell)| self.profiler.see(column, cell));
        }
        self.sink.row(row, self.report)
    }
}

/// False for a blank row, and for the header again, as when exports are joined with `cat`.
#[inline(never)]
fn is_data(row: Row, layout: &Layout, report: &mut FileReport) -> Result<bool, Refusal> {
    let cells = row.cells().map(|cell| cell.strip_prefix(UTF8_BOM).unwrap_or(cell));
    let is_header = cells.zip(&layout.names).all(|(cell, name)| cell.eq_ignore_ascii_case(name.as_bytes()));
    if is_header || row.cells().all(|cell| cell.starts_with(b"---")) {
        report.diagnostics.note(Code::LinesIgnored, "a repeated header", row.line, "");
        return Ok(false);
    }
    if header::is_other_header(row) {
        return Err(Code::HeaderChanges.refuse_at(row.line, ""));
    }
    Ok(row.cells().any(|cell| !cell.is_empty()))
}

/// A spreadsheet fills up the second line of a broken name to the full width, with every value in the wrong column.
#[inline(never)]
fn is_shifted(row: Row, layout: &Layout) -> bool {
    row.cells().zip(&layout.shapes).filter(|(cell, shape)| !shape.fits(cell)).count() >= 3
}
