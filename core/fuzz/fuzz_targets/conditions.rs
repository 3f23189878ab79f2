//! The terms of `--where`, and what they select.

#![no_main]

use idletally::query::{self, Condition, Query};

const STARTS: [&str; 5] =
    ["user=ann,bob ", "elapsed<1h ", "job_name~\"", "day>=2026-03-02 state!=", "gpus>1 class=idle "];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let terms = idletally_fuzz::below(&STARTS, bytes);
    let Ok(conditions) = Condition::parse_among(&String::from_utf8_lossy(&terms), &[]) else { return };
    let mut query = Query::new(&[], &[]);
    query.conditions = conditions;
    let mut site = idletally_fuzz::site();
    let scope = site.scope(&Default::default());
    if query.check().is_ok() && query::run(&scope, &query).is_ok() && !query.conditions.iter().any(is_of_waiting) {
        let scope = scope.narrowed(&query.conditions);
        idletally_fuzz::check_sums(&scope);
        idletally_fuzz::show(&scope);
    }
});

/// Causes divide the waiting, and no other hours.
fn is_of_waiting(condition: &Condition) -> bool {
    format!("{condition:?}").contains("WaitCause")
}
