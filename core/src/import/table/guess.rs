//! Tables without a known header: guesses for a person to confirm, and the reading by their answer.

use super::Shape;
use super::header::{self, Header, Line, USUAL_DELIMITERS};
use super::split::split_either;
use crate::diagnostic::{Code, Diagnostic, Refusal};
use crate::import::{FileReport, Preview, cell, sacct, telemetry};
use crate::model::Map;

const SAMPLE_LINES: usize = 200;
const PREVIEW_ROWS: usize = 5;
const SKIP: &str = "-";

struct Grid<'a> {
    delimiter: &'static [u8],
    first: Line<'a>,
    rows: Vec<Vec<String>>,
}

/// The delimiter that cuts most lines into the same number of cells (`width`, if that is known).
fn grid(head: &[u8], width: Option<usize>) -> Option<Grid<'_>> {
    let lines: Vec<Line> = header::lines(head).filter(|line| !line.text.starts_with(b"#")).take(SAMPLE_LINES).collect();
    let delimiters = [b"^|^" as &[u8], b"|#"].into_iter().chain(USUAL_DELIMITERS);
    let grids = delimiters.filter_map(|delimiter| {
        let split: Vec<_> = lines.iter().map(|&line| (line, split_either(line.text, delimiter).strings())).collect();
        let mut widths: Map<usize, usize> = Map::default();
        split.iter().for_each(|(_, cells)| *widths.entry(cells.len()).or_default() += 1);
        let usual = widths.into_iter().max_by_key(|&(width, lines)| (lines, width))?.0;
        // `sacct -p` ends each line with a delimiter, and commas also stand inside TRES lists.
        let is_possible = |width: usize| usual == width || usual == width + 1 || (delimiter == b"," && usual > width);
        let rows: Vec<_> = split.into_iter().filter(|(_, cells)| cells.len() == usual).collect();
        let is_table = width.map_or(usual > 1 && rows.len() * 2 > lines.len(), is_possible);
        is_table.then(|| Grid { delimiter, first: rows[0].0, rows: rows.into_iter().map(|row| row.1).collect() })
    });
    grids.min_by_key(|grid| std::cmp::Reverse(grid.rows.len() * if grid.delimiter == b"," { 2 } else { 3 }))
}

/// Reads the table with the given column names, passing over a header of other names.
pub fn assign(head: &[u8], names: &[String]) -> Result<Header, Refusal> {
    let is_known =
        |name: &&String| name.is_empty() || *name == SKIP || sacct::is_column(name) || telemetry::is_column(name);
    if let Some(unknown) = names.iter().find(|name| !is_known(name)) {
        return Err(Code::NeedsColumns.refuse(&format!("{unknown} is not the name of a sacct or telemetry column")));
    }
    let Some(grid) = grid(head, Some(names.len())) else {
        let found = grid(head, None).map_or(1, |grid| grid.rows[0].len());
        return Err(
            Code::NeedsColumns.refuse(&format!("{} names were given, and the rows have {found} cells", names.len()))
        );
    };
    let mut names = names.to_vec();
    if grid.rows[0].len() == names.len() + 1 && grid.rows.iter().all(|row| row[names.len()].is_empty()) {
        names.push(String::new());
    }
    let header = Header { names, ..Header::delimited(grid.first, grid.delimiter) };
    Ok(if is_header(&grid.rows[0]) { header } else { Header { data_offset: 0, lines_before_data: 0, ..header } })
}

/// Data rows have a number, a time or a state somewhere.
fn is_header(row: &[String]) -> bool {
    let is_value = |cell: &String| {
        cell.starts_with(|c: char| c.is_ascii_digit()) || crate::model::State::parse(cell.as_bytes()).is_some()
    };
    !row.iter().any(is_value)
}

/// The refusal for a file whose columns are not known, with a preview in the report if it is a table at all.
pub fn ask(head: &[u8], header: Option<Header>, report: &mut FileReport) -> Refusal {
    let from_header = header.as_ref().and_then(|header| grid(head, Some(header.names.len())));
    let Some(Grid { mut rows, first, .. }) = from_header.or_else(|| grid(head, None)) else {
        let first = header::lines(head).next();
        let has_padded_jobs = header::lines(head).take(SAMPLE_LINES).any(|line| {
            let words: Vec<_> = line.text.split(|&byte| byte == b' ').filter(|word| !word.is_empty()).collect();
            Shape::JobId.fits(words[0]) && words.iter().any(|word| crate::model::State::parse(word).is_some())
        });
        let what = if has_padded_jobs {
            "it looks like fixed-width sacct rows without their header"
        } else {
            "no header or table was found"
        };
        let refusal = Diagnostic::new(Code::UnknownFormat, what).at_line(first.map_or(1, |line| line.number));
        return Box::new(refusal.with_example(first.map_or(head, |line| line.text)));
    };
    let has_header = is_header(&rows[0]);
    let guesses = guesses(&rows, has_header);
    let why = if has_header { "the header has other names" } else { "the table has no header" };
    let mut refusal = Diagnostic::new(Code::NeedsColumns, why).at_line(first.number);
    if guesses.iter().any(|guess| guess != SKIP) {
        refusal.remedy += &format!(" A guess to check: --columns {}", guesses.join(","));
    }
    rows.truncate(PREVIEW_ROWS);
    report.preview = Some(Preview { rows, guesses });
    Box::new(refusal)
}

fn guesses(rows: &[Vec<String>], has_header: bool) -> Vec<String> {
    let data = &rows[usize::from(has_header)..];
    let values = |column: usize| {
        data.iter().map(|row| row[column].as_str()).filter(|cell| !cell::is_blank(cell.as_bytes())).collect::<Vec<_>>()
    };
    let columns: Vec<Vec<&str>> = (0..rows[0].len()).map(values).collect();
    let all =
        |values: &[&str], test: &dyn Fn(&str) -> bool| !values.is_empty() && values.iter().all(|value| test(value));
    let is_time = |value: &str| value.len() >= 10 && Shape::Time.fits(value.as_bytes());
    let is_telemetry = columns.iter().any(|values| {
        all(values, &|value| value.ends_with(" MiB") || value.ends_with('%') || value.starts_with("GPU-"))
    });
    let times: &[&str] = match columns.iter().filter(|values| all(values, &is_time)).count() {
        _ if is_telemetry => &["timestamp"],
        1 | 2 => &["Start", "End"],
        3 => &["Submit", "Start", "End"],
        _ => &["Submit", "Eligible", "Start", "End"],
    };
    let mut guesses: Vec<String> = Vec::new();
    for (column, values) in columns.iter().enumerate() {
        let is = |shape: Shape| all(values, &|value| shape.fits(value.as_bytes()));
        let ends = |unit: &str| all(values, &|value| value.ends_with(unit));
        let by_name = has_header
            .then(|| sacct::suggestion(&rows[0][column], is(Shape::Count)).or(telemetry::canonical(&rows[0][column])))
            .flatten();
        let is_sparse = values.len() < data.len();
        let is_id = is(Shape::JobId)
            && (column == 0 || values.iter().any(|value| value.contains(".batch") || value.contains('_')));
        let candidates: &[&str] = match () {
            _ if by_name.is_some() => by_name.as_slice(),
            _ if all(values, &is_time) => times,
            _ if ends("%") => &["gpu_util"],
            _ if ends(" MiB")
                && values.iter().all(|value| *value == values[0])
                && guesses.iter().any(|guess| guess == "fb_used_mib") =>
            {
                &["fb_total_mib"]
            }
            _ if ends(" MiB") => &["fb_used_mib", "fb_free_mib"],
            _ if ends(" W") => &["power_watts"],
            _ if all(values, &|value| value.starts_with("GPU-")) => &["gpu_uuid"],
            _ if is_telemetry => &[],
            _ if is_id => &["JobID", "JobIDRaw"],
            _ if is(Shape::State) => &["State"],
            _ if is(Shape::Duration) && !is(Shape::Count) && values[0].len() > 5 => {
                if is_sparse {
                    &["Timelimit"]
                } else {
                    &["Elapsed"]
                }
            }
            _ if is(Shape::ExitCode) && values[0].len() <= 5 => &["ExitCode"],
            _ if is(Shape::Tres) && values[0].contains("node=") => {
                if values.len() * 10 < data.len() * 6 {
                    &["ReqTRES", "AllocTRES"]
                } else {
                    &["AllocTRES"]
                }
            }
            _ if values.contains(&"batch") && values.contains(&"extern") => &["JobName"],
            _ if is(Shape::Size) && values.iter().any(|value| value.ends_with('K')) => &["MaxRSS"],
            _ => &[],
        };
        let unused = candidates.iter().find(|candidate| !guesses.iter().any(|guess| guess == *candidate));
        guesses.push((*unused.unwrap_or(&SKIP)).to_owned());
    }
    guesses
}
