//! The causes and the ranges against kept runs of a real Slurm. `docs/reference/capacity.md` states these results.

use std::path::Path;

#[path = "../common/real_waits.rs"]
mod real_waits;

#[test]
fn the_causes_are_what_squeue_said_and_the_ranges_are_near_what_happened() {
    for seeds in [[1, 2], [3, 4]] {
        let comparison =
            real_waits::compare(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/real-waits"), &seeds);
        println!("Seeds {seeds:?}\n{comparison}");
        comparison.assert_is_sound();
    }
}
