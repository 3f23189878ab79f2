//! The causes and the ranges against kept runs of a real Slurm. `docs/waits.md` states these results.

use std::path::Path;

#[path = "../common/real_waits.rs"]
mod real_waits;

#[test]
fn the_causes_are_what_squeue_said_and_the_ranges_hold_what_happened() {
    let comparison =
        real_waits::compare(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/real-waits"), &[1, 2]);
    println!("{comparison}");
    comparison.assert_is_sound();
}
