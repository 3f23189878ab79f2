//! Tables without a known header: guesses for a person to confirm.

use super::Shape;
use super::header::{self, Header, Line, USUAL_DELIMITERS};
use super::split::{Cells, split_either};
use crate::diagnostic::{Code, Diagnostic, Refusal};
use crate::import::mapping::{self, SKIP, Spec, UNKNOWN_UNIT};
use crate::import::{FileReport, Preview, cell, telemetry};
use crate::model::Map;

const SAMPLE_LINES: usize = 200;
const PREVIEW_ROWS: usize = 5;

/// The first rows of a table, cut into cells.
pub struct Grid<'a> {
    pub delimiter: &'static [u8],
    pub first: Line<'a>,
    pub rows: Vec<Vec<String>>,
}

/// The delimiter that cuts most lines into the same number of cells (`width`, if that is known).
pub fn grid(head: &[u8], width: Option<usize>) -> Option<Grid<'_>> {
    let lines: Vec<Line> = header::lines(head).filter(|line| !line.text.starts_with(b"#")).take(SAMPLE_LINES).collect();
    let delimiters = [b"^|^" as &[u8], b"|#"].into_iter().chain(USUAL_DELIMITERS);
    let grids = delimiters.filter_map(|delimiter| {
        let split: Vec<_> = lines.iter().map(|&line| (line, split_either(line.text, delimiter).strings())).collect();
        let mut widths: Map<usize, usize> = Map::default();
        split.iter().for_each(|(_, cells)| *widths.entry(cells.len()).or_default() += 1);
        let usual = widths.into_iter().max_by_key(|&(width, lines)| (lines, width))?.0;
        // `sacct -p` ends each line with a delimiter, and commas also stand inside TRES lists.
        let is_possible = |width: usize| usual == width || usual == width + 1 || (delimiter == b"," && usual > width);
        let mut rows: Vec<_> = split.into_iter().filter(|(_, cells)| cells.len() == usual).collect();
        let is_table = width.map_or(usual > 1 && rows.len() * 2 > lines.len(), is_possible);
        rows.drain(..titles(&rows));
        is_table.then(|| Grid { delimiter, first: rows[0].0, rows: rows.into_iter().map(|row| row.1).collect() })
    });
    grids.min_by_key(|grid| std::cmp::Reverse(grid.rows.len() * if grid.delimiter == b"," { 2 } else { 3 }))
}

/// How many rows stand above the header. A spreadsheet fills a title up to the width of the table.
fn titles(rows: &[(Line, Vec<String>)]) -> usize {
    const MOST_TITLES: usize = 10;
    let filled = |row: &[String]| row.iter().filter(|cell| !cell.is_empty()).count();
    let known = |row: &[String]| {
        row.iter()
            .take(mapping::MOST_GUESSED)
            .filter(|name| mapping::meaning(name).is_some() || telemetry::is_column(name))
            .count()
    };
    let leading =
        rows.iter().map(|row| &row.1[..]).take(MOST_TITLES).take_while(|row| is_header(row) || filled(row) <= 1);
    let headers = leading.enumerate().filter(|(_, row)| is_header(row));
    headers.min_by_key(|(_, row)| std::cmp::Reverse((known(row), filled(row)))).map_or(0, |(above, _)| above)
}

/// Data rows have a number, a time or a state somewhere.
pub fn is_header(row: &[String]) -> bool {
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
    let (guesses, against) = guesses(&rows, has_header);
    let why = match (has_header, guesses.iter().any(|guess| Spec::of(guess).unit == UNKNOWN_UNIT)) {
        (_, true) => "nothing tells the units of some",
        (true, _) => "the header has other names",
        _ => "the table has no header",
    };
    let mut refusal = Diagnostic::new(Code::NeedsColumns, why).at_line(first.number);
    if let Some(against) = against {
        refusal.remedy += &format!(" Going by their names, {against}.");
    } else if guesses.iter().any(|guess| guess != SKIP) {
        let units = if why.contains("units") { ", with a unit such as s, min or h for each ?" } else { "" };
        refusal.remedy += &format!(" A guess to check{units}: --columns {}", guesses.join(","));
    }
    rows.truncate(PREVIEW_ROWS);
    report.preview = Some(Preview { rows, guesses });
    Box::new(refusal)
}

/// One for each column, and what speaks against them.
fn guesses(rows: &[Vec<String>], has_header: bool) -> (Vec<String>, Option<&'static str>) {
    let (header, data) = (has_header.then(|| &rows[0][..]), &rows[usize::from(has_header)..]);
    let values = |column: usize| {
        data.iter().map(|row| row[column].as_str()).filter(|cell| !cell::is_blank(cell.as_bytes())).collect::<Vec<_>>()
    };
    let columns: Vec<Vec<&str>> = (0..rows[0].len()).map(values).collect();
    let all =
        |values: &[&str], test: &dyn Fn(&str) -> bool| !values.is_empty() && values.iter().all(|value| test(value));
    let is_time = |value: &str| value.len() >= 10 && Shape::Time.fits(value.as_bytes());
    // A percentage alone may be a rate of tax.
    let is_of_gpu =
        |value: &str| [" MiB", " %", " W"].iter().any(|unit| value.ends_with(unit)) || value.starts_with("GPU-");
    let is_telemetry = columns.iter().any(|values| all(values, &is_of_gpu))
        || header.into_iter().flatten().any(|name| telemetry::canonical(name).is_some_and(is_metric));
    let mut guesses: Vec<String> = Vec::new();
    for (column, values) in columns.iter().enumerate() {
        let is = |shape: Shape| all(values, &|value| shape.fits(value.as_bytes()));
        let ends = |unit: &str| is_telemetry && all(values, &|value| value.ends_with(unit));
        let by_name = header.filter(|_| is_telemetry).and_then(|names| telemetry::canonical(&names[column]));
        let is_id = is(Shape::JobId)
            && (column == 0 || values.iter().any(|value| value.contains(".batch") || value.contains('_')));
        let candidates: &[&str] = match () {
            _ if by_name.is_some() => by_name.as_slice(),
            _ if all(values, &is_time) => &["timestamp"][..usize::from(is_telemetry)],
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
            _ if is_id && !has_header => &["JobID", "JobIDRaw"],
            _ if is(Shape::State) => &["State"],
            _ if is(Shape::ExitCode) && values[0].len() <= 5 && !has_header => &["ExitCode"],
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
    let data: Vec<Cells> = data.iter().map(|row| row.iter().collect()).collect();
    if is_telemetry { (guesses, None) } else { mapping::complete(guesses, header, &data) }
}

fn is_metric(name: &str) -> bool {
    crate::model::Metric::ALL.iter().any(|metric| metric.column() == name)
}
