//! `idletally whatif` and `query --by wait_cause`, as a script would use them.

use std::process::Command;

use serde_json::{Value, json};

use crate::{job, sacct};

/// The exit code, and what was written: to standard output, or else to standard error.
fn run(arguments: &str) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("jobs.txt"),
        sacct(&[job("ann", 2, "n1", [0, 0, 3]), job("bo", 2, "n1", [0, 4, 5])]),
    )
    .unwrap();
    let output =
        Command::new(env!("CARGO_BIN_EXE_idletally")).args(arguments.split(' ')).current_dir(&folder).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(if output.status.success() { output.stdout } else { output.stderr }).unwrap(),
    )
}

#[test]
fn the_json_has_the_recorded_waits_and_a_range() {
    let answer: Value = serde_json::from_str(&run("whatif jobs.txt --add-gpus gpu=2 --format json").1).unwrap();
    let pool = &answer["pools"][0];
    assert_eq!(
        [&answer["schema"], &answer["idle_policy"], &pool["pool"], &pool["gpus"]],
        [&json!(1), &json!(null), &json!("gpu"), &json!(2)]
    );
    assert_eq!(pool["recorded"], json!({ "waiting_gpu_hours": 8.0, "wait_mean_seconds": 7200.0 }));
    let ranges = json!({ "waiting_gpu_hours": { "low": 0.0, "high": 2.0 }, "wait_mean_seconds": { "low": 0.0, "high": 1800.0 } });
    assert_eq!(pool["scenario"], ranges);
    assert!(answer["notes"][0].as_str().unwrap().starts_with("Demand is taken as fixed"));
    assert!(
        run("whatif jobs.txt --add-gpus gpu=2").1.starts_with(
            "With 2 more GPUs in gpu, jobs would have waited 0 to 2 GPU-hours in gpu, against 8 recorded."
        )
    );
    assert_eq!(
        run("query jobs.txt --by wait_cause --format csv").1.lines().collect::<Vec<_>>(),
        ["wait_cause,waiting_gpu_hours", "pool_full,6", "unexplained,2"]
    );
}

#[test]
fn what_has_no_meaning_is_refused_with_what_would_do() {
    for (arguments, phrase) in [
        ("whatif jobs.txt --add-gpus h100=2", "there are gpu"),
        ("whatif jobs.txt --add-gpus gpu", "as in h100=8"),
        ("whatif jobs.txt --add-gpus gpu=1.5", "not a whole number"),
        ("whatif jobs.txt --add-gpus gpu=99999999999", "to 100000"),
        ("whatif jobs.txt --add-gpus gpu=-3", "has 2 GPUs"),
        ("whatif jobs.txt --cancel-idle-after 1", "as in 30m or 2h"),
        ("whatif jobs.txt --cancel-idle-after soon", "not a duration"),
        ("query jobs.txt --by wait_cause --measure gpu_cost", "waiting_gpu_hours"),
        ("query jobs.txt --where wait_cause=full", "the nearest is pool_full"),
    ] {
        let (code, text) = run(arguments);
        assert!(code == 2 && text.contains(phrase), "{arguments}: {code} {text}");
    }
}
