//! How one table is laid out, decided from its first rows.

use std::ops::Range;

use super::header::{self, Header};
use super::split::{Cells, Row, split_either, split_plain};
use super::{Shape, assigned, fixed, guess};
use crate::diagnostic::{Code, Refusal};
use crate::import::cell::{self, CommaRole, Notation};
use crate::import::mapping::{self, Mapping};
use crate::import::sacct::JobColumns;
use crate::import::telemetry::SampleColumns;
use crate::import::{FileReport, Format, ReadOptions, damage};
use crate::limits;

/// Rows that are looked at to see whether columns hold what they are said to.
const CHECKED_ROWS: usize = 200;

pub enum Content {
    Jobs(JobColumns),
    Samples(SampleColumns),
}

pub struct Layout {
    pub content: Content,
    /// For a table of jobs that is not sacct's.
    pub mapping: Option<Mapping>,
    pub names: Vec<String>,
    pub shapes: Vec<Shape>,
    pub delimiter: Vec<u8>,
    pub fixed_columns: Option<Vec<Range<usize>>>,
    /// Whether quotes are CSV's. In `sacct -P` output they are part of a name.
    pub has_quoting: bool,
    /// A spreadsheet took the commas inside cells for delimiters, and filled up the shorter lines with more.
    pub has_comma_padding: bool,
    pub notation: Notation,
    /// A column that nearly always starts with a digit.
    pub telling_column: usize,
    /// The last numeric column that stands after free text. See [`Layout::is_whole`].
    guard_column: Option<usize>,
    /// The last column of the first rows, which shows what a whole value of it looks like.
    pub last_cells: Vec<Vec<u8>>,
    pub data_offset: usize,
    pub lines_before_data: u64,
}

impl Layout {
    pub fn of(head: &[u8], options: &ReadOptions, report: &mut FileReport) -> Result<Layout, Refusal> {
        let layout = Layout::from_header(head, options, report);
        // Wrong answers are asked about again.
        if layout.as_ref().is_err_and(|own| own.code == Code::NeedsColumns) && report.preview.is_none() {
            guess::ask(head, None, report);
        }
        // A header with a hole in it names the wrong columns, or is taken for no header.
        let header_end = match &layout {
            Ok(layout) => layout.data_offset,
            Err(_) => header::lines(head).next().map_or(head.len(), |line| line.end),
        };
        match damage::first_damaged_line(&head[..header_end]) {
            Some(line) => Err(damage::refusal(line, "Its header")),
            None => layout,
        }
    }

    fn from_header(head: &[u8], options: &ReadOptions, report: &mut FileReport) -> Result<Layout, Refusal> {
        let found = header::find(head).filter(|_| !options.override_header).map(|mut header| {
            name_row_numbers(&mut header, head);
            let needs_units = |own: &Content| {
                matches!(own, Content::Jobs(_))
                    && mapping::needs_units(&header.names, &first_rows(&header, head, CHECKED_ROWS))
            };
            let content = content(&header, true, options).map(|own| own.filter(|own| !needs_units(own)));
            (header, content)
        });
        let (header, content, assignment) = match (found, &options.columns) {
            (Some((header, Ok(Some(content)))), _) => (header, content, None),
            (_, Some(entries)) => {
                let (header, assignment) = assigned::header(head, entries, report)?;
                let unusable =
                    || Code::NeedsColumns.refuse("the given names hold neither a job column nor a GPU metric");
                let content = content(&header, false, options)?.ok_or_else(unusable)?;
                let assignment = matches!(content, Content::Jobs(_)).then_some(assignment);
                (header, content, assignment)
            }
            (Some((_, Err(refusal))), None) => return Err(refusal),
            (found, None) => return Err(guess::ask(head, found.map(|found| found.0), report)),
        };
        if header.names.len() > limits::COLUMNS {
            return Err(Code::LimitExceeded.refuse(&format!("a table with over {} columns", limits::COLUMNS)));
        }
        let titles = header::lines(head).take_while(|line| line.end < header.data_offset);
        let header_lines = usize::from(header.fixed_columns.as_deref().is_some_and(|own| !fixed::is_aligned(own)));
        let titles: Vec<_> = titles.filter(|line| !line.text.starts_with(b"sep=")).collect();
        for title in titles.iter().rev().skip(header_lines).rev() {
            report.diagnostics.note(Code::LinesIgnored, "text above the table", title.number, title.text);
        }
        let mut shapes = match &content {
            Content::Jobs(columns) => columns.describe(&header.names, report),
            Content::Samples(columns) => columns.describe(report),
        };
        if header.fixed_columns.is_some() && report.format == Format::Sacct {
            report.format = Format::SacctFixedWidth;
        }
        let rows = first_rows(&header, head, usize::MAX);
        let checked = &rows[..rows.len().min(10 * CHECKED_ROWS)];
        let mapping = assignment.as_ref().map(|own| own.mapping(&header, checked)).transpose()?.flatten();
        if let Some((mapping, own)) = mapping.as_ref().zip(assignment.as_ref()) {
            (report.format, report.fields) = (Format::JobTable, Mapping::fields(&own.specs));
            for (position, (shape, spec)) in shapes.iter_mut().zip(&own.specs).enumerate() {
                *shape = mapping.reshape(spec, position, checked, *shape);
            }
        }
        let notation = notation(&rows, &shapes, &header, options, report);
        assignment.iter().try_for_each(|own| own.check(mapping.as_ref(), checked, notation, report))?;
        let position = |wanted: &[Shape]| shapes.iter().position(|shape| wanted.contains(shape));
        let is_numeric = |shape: &Shape| shape.is_typed() && !matches!(shape, Shape::State | Shape::Tres);
        Ok(Layout {
            has_comma_padding: header.names.last().is_some_and(|name| name.ends_with(',')),
            guard_column: shapes.iter().rposition(is_numeric).filter(|&last| shapes[..last].contains(&Shape::Free)),
            telling_column: position(&[Shape::JobId])
                .or(position(&[Shape::Time, Shape::Count, Shape::Duration]))
                .unwrap_or(0),
            has_quoting: header.is_quoted || matches!(header.delimiter[..], [b',' | b';' | b'\t']),
            // The last of them may be the one in doubt.
            last_cells: (rows.iter().rev().skip(1)).map(|cells| cells.row(0).cell(shapes.len() - 1).to_vec()).collect(),
            content,
            mapping,
            shapes,
            notation,
            names: header.names,
            delimiter: header.delimiter,
            fixed_columns: header.fixed_columns,
            data_offset: header.data_offset,
            lines_before_data: header.lines_before_data,
        })
    }

    pub fn single_byte_delimiter(&self) -> Option<u8> {
        match self.delimiter[..] {
            [byte] if self.fixed_columns.is_none() && !self.has_comma_padding => Some(byte),
            _ => None,
        }
    }

    /// A name with delimiters and then a line break can leave a first line with just the right number of cells.
    #[inline(always)]
    pub fn is_whole(&self, row: Row) -> bool {
        let Some(column) = self.guard_column else { return true };
        match row.cell(column) {
            [] | [b'0'..=b'9', ..] => true,
            cell => self.shapes[column].fits(cell),
        }
    }

    pub fn is_used(&self, column: usize) -> bool {
        match &self.content {
            Content::Jobs(_) if self.mapping.is_some() => self.names[column] != mapping::SKIP,
            Content::Jobs(columns) => columns.is_used(column),
            Content::Samples(_) => true,
        }
    }

    /// Whether the start of a line that broke off is enough to tell that it was a job's row and no step's.
    pub fn starts_a_job(&self, start: &[u8]) -> bool {
        let column = self.telling_column;
        let id = match &self.fixed_columns {
            Some(columns) => start.get(columns[column].clone()),
            None => split_plain(start, &self.delimiter)
                .zip(split_plain(start, &self.delimiter).skip(1))
                .nth(column)
                .map(|pair| pair.0),
        };
        self.shapes[column] == Shape::JobId && id.is_some_and(|id| Shape::JobId.fits(id) && !id.contains(&b'.'))
    }

    pub fn ends_in_free_text(&self) -> bool {
        self.shapes.last() == Some(&Shape::Free) && !self.has_quoting && self.fixed_columns.is_none()
    }

    /// Whether a reader may start in the middle: rows are single lines that do not depend on those before.
    pub fn is_divisible(&self, head: &[u8]) -> bool {
        let data = &head[self.data_offset..];
        let is_self_contained = match &self.content {
            Content::Jobs(_) => self.shapes[self.telling_column] == Shape::JobId,
            Content::Samples(columns) => columns.is_divisible(),
        };
        let Some(delimiter) = self.single_byte_delimiter() else { return false };
        let cells = |text: &[u8]| memchr::memchr_iter(delimiter, text).count() + 1;
        let irregular = header::lines(data).filter(|line| cells(line.text) != self.shapes.len());
        is_self_contained
            && !(self.has_quoting && data.contains(&b'"'))
            && irregular.count() * 10 < header::lines(data).count()
    }

    /// The offset of a row that is no step and follows a well-formed row, so that it cannot be part of another.
    pub fn first_safe_start(&self, window: &[u8]) -> Option<usize> {
        let mut previous_end = None;
        for line in header::lines(window).skip(1) {
            let cells: Vec<_> = split_plain(line.text, &self.delimiter).collect();
            let is_row = cells.len() == self.shapes.len()
                && !line.text.contains(&0)
                && cells.iter().zip(&self.shapes).all(|(cell, shape)| shape.fits(cell));
            let is_step = || matches!(self.content, Content::Jobs(_)) && cells[self.telling_column].contains(&b'.');
            if is_row && previous_end.is_some() && !is_step() {
                return previous_end;
            }
            previous_end = is_row.then_some(line.end);
        }
        None
    }
}

fn content(header: &Header, is_own: bool, options: &ReadOptions) -> Result<Option<Content>, Refusal> {
    if let Some(columns) = SampleColumns::from_names(&header.names, options)? {
        return Ok(Some(Content::Samples(columns)));
    }
    let columns = JobColumns::from_names(
        &header.names,
        is_own,
        header.fixed_columns.as_deref().is_some_and(|own| !fixed::is_aligned(own)),
    );
    Ok(columns.map(Content::Jobs))
}

fn first_rows(header: &Header, head: &[u8], most: usize) -> Vec<Cells> {
    let sound = header::lines(&head[header.data_offset..]).filter(|line| memchr::memchr(0, line.text).is_none());
    let rows = sound.filter_map(|line| match &header.fixed_columns {
        Some(columns) => fixed::slice(line.text, columns),
        None => Some(split_either(line.text, &header.delimiter)),
    });
    rows.filter(|cells| cells.row(0).width() == header.names.len()).take(most).collect()
}

/// R's `write.table` numbers the rows and leaves that column out of the header.
fn name_row_numbers(header: &mut Header, head: &[u8]) {
    let rows: Vec<_> = header::lines(&head[header.data_offset..]).take(3).collect();
    let is_numbered = rows.iter().zip(1..).all(|(line, number)| {
        line.text.starts_with(format!("\"{number}\"").as_bytes())
            && split_either(line.text, &header.delimiter).row(0).width() == header.names.len() + 1
    });
    if is_numbered && !rows.is_empty() {
        header.names.insert(0, String::new());
    }
}

fn notation(
    rows: &[Cells],
    shapes: &[Shape],
    header: &Header,
    options: &ReadOptions,
    report: &mut FileReport,
) -> Notation {
    let cells_of = |wanted: Shape| {
        let cells =
            rows.iter().flat_map(move |cells| cells.row(0).cells().zip(shapes).filter(move |cell| *cell.1 == wanted));
        cells.map(|cell| cell.0).filter(|cell| cell.first().is_some_and(u8::is_ascii_digit))
    };
    let roles = || cells_of(Shape::Number).chain(cells_of(Shape::Count)).filter_map(cell::comma_role);
    let decimal_comma = match roles().find(|&role| role != CommaRole::Either) {
        Some(role) => role == CommaRole::Decimal,
        None => header.delimiter == b";" && report.format != Format::Grafana,
    };
    if header.delimiter != b"," && roles().next().is_some() && roles().all(|role| role == CommaRole::Either) {
        let reading = if decimal_comma { "one" } else { "a thousands separator" };
        report.diagnostics.state(Code::AmbiguousNumber, reading);
    }
    Notation {
        decimal_comma,
        date_order: cells_of(Shape::Time).find_map(cell::day_and_month).or(options.date_order),
        serial_dates: cells_of(Shape::Time).next().is_some() && cells_of(Shape::Time).all(cell::is_serial_date),
    }
}
