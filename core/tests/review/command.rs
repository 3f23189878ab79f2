//! `idletally analyze`, as a script would run it.

use std::process::Command;

use serde_json::Value;

use crate::common::assert_close;
use crate::{assert_says, job, sacct};

/// The exit code, standard output and standard error. `input` is both standard input and the file `jobs.txt`.
fn analyze(arguments: &str, input: &str) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("jobs.txt");
    std::fs::write(&path, input).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_idletally"))
        .arg("analyze")
        .args(arguments.split_whitespace())
        .current_dir(&folder)
        .stdin(std::fs::File::open(path).unwrap())
        .output()
        .unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, errors)
}

/// 96 and 27 GPU-hours.
fn jobs() -> String {
    sacct(&[job("ann", 0, 48, &[90, 0]), job("bo", 0, 27, &[90])])
}

#[test]
fn json_comes_from_a_file_a_folder_or_standard_input() {
    for (arguments, hours) in [
        ("jobs.txt", 123.0),
        (".", 123.0),
        ("--data .", 123.0),
        ("-", 123.0),
        ("- --user bo", 27.0),
        ("- --from 2026-03-03", 51.0),
        ("- --to 2026-03-03", 72.0),
    ] {
        let (code, out, errors) = analyze(&format!("{arguments} --format json"), &jobs());
        assert_eq!(code, 0, "{arguments}: {errors}");
        assert_close(&serde_json::from_str::<Value>(&out).unwrap()["jobs"]["gpu_hours"], hours);
    }
}

#[test]
fn every_format_holds_the_figures() {
    for (format, phrase) in [
        ("", "123"),
        ("--format text", "GPU-hours"),
        ("--format csv", "# usage_by_month\nstart,gpu_hours,cpu_hours,complete\n2026-03-01,123"),
        ("--format html", "</html>"),
    ] {
        let (code, out, errors) = analyze(&format!("- {format}"), &jobs());
        assert_eq!(code, 0, "{errors}");
        assert_says(&out, phrase);
        assert_says(&out, "123");
    }
}

#[test]
fn exit_codes_tell_unusable_input_from_wrong_usage() {
    for (arguments, input, expected) in [
        ("-", "", 1),
        ("jobs.txt", "Dear all,\nthe cluster is down.\n", 1),
        ("absent.txt", "", 1),
        ("", "", 2),
        ("- --format pdf", &jobs(), 2),
        ("- --from someday", &jobs(), 2),
        ("- --timezone Nowhere/Else", &jobs(), 2),
        ("- --table absent", &jobs(), 2),
    ] {
        let (code, out, errors) = analyze(arguments, input);
        assert_eq!((code, &*out), (expected, ""), "{arguments}: {errors}");
        assert!(!errors.is_empty());
    }
}
