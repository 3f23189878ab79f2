//! The Standard Workload Format.

use serde_json::json;

use crate::common::{analyze, assert_close, difference, jobs, load, noted, report};
use crate::{MONDAY, bundled, complaints, reopened};

const JOBS: &str = "1 0 60 7200 4 1800 1048576 4 9000 2097152 1 7 3 -1 2 -1 -1 -1\n\
    2 100 -1 3600 -1 -1 -1 2 -1 -1 0 8 3 -1 2 -1 -1 -1\n3 200 50 -1 -1 -1 -1 2 -1 -1 5 8 3 -1 2 -1 -1 -1\n";

#[test]
fn the_eighteen_numbers_make_a_job() {
    let mut workspace = load(&[format!("; Version: 2.2\n; UnixStartTime: {MONDAY}\n;\n{JOBS}")]);
    let expected = [
        json!({ "start": MONDAY + 60, "state": "COMPLETED", "cpu_hours": 8.0, "cpu_efficiency": 0.25, "memory_efficiency": 0.5 }),
        json!({ "start": null, "state": "FAILED", "cpu_hours": 2.0, "cpu_efficiency": null, "memory_efficiency": null }),
        json!({ "start": null, "state": "CANCELLED", "cpu_hours": 0.0, "cpu_efficiency": null, "memory_efficiency": null }),
    ];
    assert_eq!(jobs(&mut workspace, "start,state,cpu_hours,cpu_efficiency,memory_efficiency"), expected);
    let whole = report(&mut workspace);
    assert!(whole["jobs"]["gpu_hours"].is_null());
    assert_eq!(complaints(&whole), ["requested_not_allocated"]);
    for mut other in [reopened(&workspace), bundled(&mut workspace)] {
        assert_eq!(difference(&whole, &report(&mut other)), None);
    }
}

#[test]
fn converters_and_damage_are_allowed_for() {
    noted(&analyze(&[JOBS]), "origin_assumed");
    let epoch =
        format!("; UnixStartTime: 0\n1 {MONDAY} 60 7200 4 -1 -1 4 -1 -1 1 ann 3 -1 short -1 -1 -1 ppn=4\n2 5 60\n");
    let mut workspace = load(&[epoch]);
    assert_eq!(jobs(&mut workspace, "submit,user"), [json!({ "submit": MONDAY, "user": "ann" })]);
    assert_eq!(noted(&report(&mut workspace), "row_skipped")["line"], 3);

    let part = |seconds: i32, status: i32| format!("1 0 0 {seconds} 1 -1 -1 1 -1 -1 {status} 1 1 -1 -1 -1 -1 -1\n");
    let parts = part(3600, 2) + &part(7200, 3);
    for text in [format!("; Preemption: Double\n{}{parts}", part(10_800, 1)), format!("; Preemption: Yes\n{parts}")] {
        assert_close(&analyze(&[text])["jobs"]["cpu_hours"], 3.0);
    }
}
