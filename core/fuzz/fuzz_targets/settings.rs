//! Settings, prices, alert configurations and the texts of notices.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| idletally_fuzz::analyze_beside(idletally_fuzz::site(), bytes));
