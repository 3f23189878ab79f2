//! What the fuzz targets share.

use idletally::import::ReadOptions;
use idletally::settings::Change;
use idletally::{Filter, Workspace};

/// Reads the input and settles it. The report is far slower, so only some inputs go on to its arithmetic.
pub fn analyze(bytes: &[u8]) {
    analyze_with(bytes, &ReadOptions::default());
}

/// The same, with answers to what the input cannot say.
pub fn analyze_with(bytes: &[u8], options: &ReadOptions) {
    let mut workspace = Workspace::default();
    if bytes.len().is_multiple_of(2) {
        workspace.change(Change::new("timezone", "America/New_York")).expect("a known zone");
    }
    workspace.load_with("input", bytes, options);
    let is_reported = workspace.has_data() && bytes.len().is_multiple_of(31);
    let scope = workspace.scope(&Filter::default());
    if is_reported {
        idletally::export::json::analysis(&scope, &Default::default());
    }
}

/// The first byte picks a header, which spares the fuzzer from finding one.
pub fn analyze_below(headers: &[&str], bytes: &[u8]) {
    if let Some((choice, rows)) = bytes.split_first() {
        analyze(&[headers[usize::from(*choice) % headers.len()].as_bytes(), rows].concat());
    }
}
