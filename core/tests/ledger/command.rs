//! `idletally query` and `--period`, as a script would use them.

use std::process::Command;

use serde_json::{Value, json};

use crate::assert_says;
use crate::queries::JOBS;

struct Outcome {
    code: i32,
    out: Vec<u8>,
    errors: String,
}

fn run(arguments: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("jobs.txt"), JOBS).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_idletally"));
    let output = command.args(shlex::split(arguments).unwrap()).current_dir(&folder).output().unwrap();
    Outcome {
        code: output.status.code().unwrap(),
        out: output.stdout,
        errors: String::from_utf8(output.stderr).unwrap(),
    }
}

#[track_caller]
fn text(arguments: &str) -> String {
    let outcome = run(arguments);
    assert_eq!(outcome.code, 0, "{}", outcome.errors);
    String::from_utf8(outcome.out).unwrap()
}

#[track_caller]
fn json(arguments: &str) -> Value {
    serde_json::from_str(&text(&format!("{arguments} --format json"))).unwrap()
}

#[test]
fn the_answer_has_its_columns_rows_total_filter_and_window() {
    let answer =
        json("query jobs.txt --measure allocated_gpu_hours --by user --where 'elapsed>1h' --state COMPLETED --top 1");
    assert_eq!(answer["schema"], 1);
    assert_eq!(
        answer["columns"][1],
        json!({ "key": "allocated_gpu_hours", "title": "Allocated GPU-hours", "unit": "amount" })
    );
    assert_eq!(answer["rows"], json!([{ "user": "ann", "allocated_gpu_hours": 8.0 }]));
    assert_eq!(answer["total"], json!({ "allocated_gpu_hours": 14.0 }));
    assert_says(answer["filter"]["description"].as_str().unwrap(), "State: COMPLETED; Where: elapsed");
    assert_eq!(answer["window"], json("analyze jobs.txt")["window"]);
}

#[test]
fn csv_keeps_a_formula_as_text_and_the_job_table_sorts_by_waste() {
    let csv = text("query jobs.txt --measure allocated_gpu_hours --by job_name --where user=ann --format csv");
    assert_eq!(csv.lines().collect::<Vec<_>>(), ["job_name,allocated_gpu_hours", "train a,8", "'=1+1,1"]);
    let jobs = json("query jobs.txt --by job --sort waste_gpu_hours");
    let waste: Vec<_> = jobs["rows"].as_array().unwrap().iter().map(|row| row["waste_gpu_hours"].as_f64()).collect();
    assert_eq!(waste, [Some(8.0), Some(0.0), None, None]);
}

#[test]
fn every_spelling_of_a_period_selects_its_hours() {
    for (period, hours) in [
        ("2026", 17.0),
        ("2026-q1", 17.0),
        ("2026-03", 13.0),
        ("2026-W10", 9.0),
        ("2026-03-01", 4.0),
        ("2026-02..2026-03-02", 15.0),
    ] {
        assert_eq!(json(&format!("query jobs.txt --period {period}"))["total"]["allocated_gpu_hours"], hours);
        assert_eq!(json(&format!("analyze jobs.txt --period {period}"))["jobs"]["gpu_hours"], hours);
    }
}

#[test]
fn every_command_that_reads_data_takes_a_period() {
    for command in ["analyze", "query", "alerts", "anonymize --out bundle.zip", "inspect"] {
        let outcome = run(&format!("{command} jobs.txt --period 2026-03"));
        assert_eq!(outcome.code, 0, "{command}: {}", outcome.errors);
    }
}

#[test]
fn a_wrong_key_exits_with_2_and_names_the_nearest() {
    for (arguments, nearest) in [
        ("--measure waste_gpu_hour", "waste_gpu_hours"),
        ("--by usr", "user"),
        ("--where partiton=gpu", "partition"),
        ("--by user --sort waste_hours", "waste_gpu_hours"),
        ("--measure cpu_cost --by class", "gpu_cost"),
        ("--where 'elapsed<soon'", "1h"),
        ("--period March", "2026-03"),
    ] {
        let outcome = run(&format!("query jobs.txt {arguments}"));
        assert_eq!((outcome.code, outcome.out.len()), (2, 0), "{arguments}");
        assert_says(&outcome.errors, nearest);
    }
}

#[test]
fn the_list_needs_no_file_and_the_manual_has_all_of_it() {
    let (list, manual) = (json("query --list"), include_str!("../../../docs/reference/queries.md"));
    let plain = text("query --list");
    for entry in ["measures", "dimensions"].iter().flat_map(|part| list[part].as_array().unwrap()) {
        let key = entry["key"].as_str().unwrap();
        assert_says(&plain, key);
        assert_says(manual, &format!("`{key}`"));
    }
}
