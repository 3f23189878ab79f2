//! Detection, containers, JSON, YAML and the small reports.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| idletally_fuzz::analyze(bytes));
