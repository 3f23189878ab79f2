//! Loads inputs the way the command and the page do, and reads the JSON report.

// Each test file uses its own part.
#![allow(dead_code)]

pub mod exporters;
pub mod screen;

use std::io::{Read, Write};
use std::path::Path;

use idletally::import::ReadOptions;
use idletally::report::{Cell, JobList, JobQuery};
use idletally::settings::Change;
use idletally::{Filter, Workspace};
use serde_json::Value;

/// A file under `tests/fixtures`, unpacked if it is stored with `.gz` added.
pub fn fixture(path: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    std::fs::read(folder.join(path)).unwrap_or_else(|_| {
        let packed = std::fs::File::open(folder.join(format!("{path}.gz"))).expect(path);
        let mut bytes = Vec::new();
        flate2::read::GzDecoder::new(packed).read_to_end(&mut bytes).expect(path);
        bytes
    })
}

pub fn fixture_text(path: &str) -> String {
    String::from_utf8(fixture(path)).expect(path)
}

pub fn fixture_json(path: &str) -> Value {
    serde_json::from_slice(&fixture(path)).expect(path)
}

/// The inputs are named `file1`, `file2` and so on, which says nothing of their format.
pub fn load<T: AsRef<[u8]>>(inputs: &[T]) -> Workspace {
    load_with(inputs, &ReadOptions::default())
}

pub fn load_with<T: AsRef<[u8]>>(inputs: &[T], options: &ReadOptions) -> Workspace {
    let mut workspace = Workspace::default();
    for (input, number) in inputs.iter().zip(1..) {
        workspace.load_with(&format!("file{number}"), input.as_ref(), options);
    }
    workspace
}

pub fn with_columns(names: &str) -> ReadOptions {
    ReadOptions { columns: Some(names.split(',').map(str::to_owned).collect()), ..ReadOptions::default() }
}

pub fn with_metric(name: &str) -> ReadOptions {
    ReadOptions { metric: Some(name.to_owned()), ..ReadOptions::default() }
}

pub fn set(workspace: &mut Workspace, key: &str, value: &str) {
    workspace.change(Change::new(key, value)).expect(key);
}

pub fn report(workspace: &mut Workspace) -> Value {
    filtered(workspace, &Filter::default())
}

pub fn filtered(workspace: &mut Workspace, filter: &Filter) -> Value {
    idletally::export::json::analysis(&workspace.scope(filter), &Default::default())
}

pub fn analyze<T: AsRef<[u8]>>(inputs: &[T]) -> Value {
    report(&mut load(inputs))
}

pub fn rows<'a>(report: &'a Value, table: &str) -> &'a [Value] {
    report["tables"][table]["rows"].as_array().unwrap_or_else(|| panic!("no table {table}"))
}

/// An object for each job, in export order. Times are epoch seconds.
pub fn jobs(workspace: &mut Workspace, columns: &str) -> Vec<Value> {
    let query = JobQuery { columns: columns.split(',').map(str::to_owned).collect(), ..JobQuery::default() };
    let scope = workspace.scope(&Filter::default());
    let value = |cell: Cell| match cell {
        Cell::Missing => Value::Null,
        Cell::Text(text) if text.is_empty() => Value::Null,
        Cell::Text(text) => text.into(),
        Cell::Number(number) => number.into(),
        Cell::Time(instant, _) => instant.into(),
    };
    let rows = JobList::new(&scope, &query).rows(&scope, 0, usize::MAX).rows.into_iter();
    rows.map(|row| query.columns.iter().cloned().zip(row.cells.into_iter().map(value)).collect()).collect()
}

pub fn diagnostic<'a>(report: &'a Value, code: &str) -> Option<&'a Value> {
    report["diagnostics"].as_array()?.iter().find(|diagnostic| diagnostic["code"] == code)
}

#[track_caller]
pub fn noted<'a>(report: &'a Value, code: &str) -> &'a Value {
    diagnostic(report, code).unwrap_or_else(|| panic!("no {code} in {:#}", report["diagnostics"]))
}

/// Within what single-precision storage allows.
pub fn is_close(actual: &Value, expected: f64) -> bool {
    actual.as_f64().is_some_and(|actual| (actual - expected).abs() <= 1e-6 * expected.abs().max(1.0))
}

#[track_caller]
pub fn assert_close(actual: &Value, expected: f64) {
    assert!(is_close(actual, expected), "{actual} is not {expected}");
}

#[track_caller]
pub fn assert_within(actual: &Value, expected: f64, tolerance: f64) {
    assert!(actual.as_f64().is_some_and(|actual| (actual - expected).abs() <= tolerance), "{actual} is not {expected}");
}

/// Where two reports differ in their headline figures, beyond the rounding of sums.
pub fn difference(a: &Value, b: &Value) -> Option<String> {
    fn within(path: &str, a: &Value, b: &Value) -> Option<String> {
        match (a, b) {
            (Value::Object(entries), Value::Object(_)) => {
                entries.iter().find_map(|(key, value)| within(&format!("{path}.{key}"), value, &b[key]))
            }
            _ if a == b || b.as_f64().is_some_and(|b| is_close(a, b)) => None,
            _ => Some(format!("{path}: {a} and {b}")),
        }
    }
    ["jobs", "telemetry"].into_iter().find_map(|part| within(part, &a[part], &b[part]))
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
