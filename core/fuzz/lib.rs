//! What the fuzz targets share.

use idletally::settings::Change;
use idletally::{Filter, Workspace};

/// Reads the input and works out the report, so that odd values also reach the arithmetic.
pub fn analyze(bytes: &[u8]) {
    let mut workspace = Workspace::default();
    if bytes.len().is_multiple_of(2) {
        workspace.change(Change::new("timezone", "America/New_York")).expect("a known zone");
    }
    workspace.load("input", bytes);
    if workspace.has_data() {
        idletally::export::json::analysis(&workspace.scope(&Filter::default()), &Default::default());
    }
}

/// The first byte picks a header, which spares the fuzzer from finding one.
pub fn analyze_below(headers: &[&str], bytes: &[u8]) {
    if let Some((choice, rows)) = bytes.split_first() {
        analyze(&[headers[usize::from(*choice) % headers.len()].as_bytes(), rows].concat());
    }
}
