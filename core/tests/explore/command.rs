//! The line that Explore shows, run by a shell.

use std::path::Path;
use std::process::Command;

use idletally::query::{By, Condition};
use idletally::settings::write_yaml;
use idletally::time::Period;
use idletally::{Dimension, Filter, Scope, Workspace};

use crate::common::screen::Shown;
use crate::common::{fixture, set};
use crate::{EXPLORE, JOBS, download, question};

/// The CSV of the page, once the line has given the same.
fn agreed(scope: &Scope, file: (&str, &[u8]), [measures, by, conditions]: [&str; 3]) -> (String, String) {
    let (folder, options) = (tempfile::tempdir().unwrap(), question(measures, by, conditions));
    let line = Shown::of(scope, &EXPLORE, &options).code()[0].to_owned();
    std::fs::write(folder.path().join(file.0), file.1).unwrap();
    std::fs::write(folder.path().join("idletally-settings.yaml"), write_yaml(scope.workspace().settings())).unwrap();
    let output = Command::new("/bin/sh")
        .args(["-c", &format!("{line} --format csv")])
        .env("PATH", Path::new(env!("CARGO_BIN_EXE_idletally")).parent().unwrap())
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
    let csv = download(scope, &options);
    assert_eq!(String::from_utf8_lossy(&output.stdout), csv, "{line}");
    assert_eq!(folder.path().read_dir().unwrap().count(), 2, "{line}");
    (line, csv)
}

fn loaded(file: (&str, &[u8])) -> Workspace {
    let mut workspace = Workspace::default();
    workspace.load(file.0, file.1);
    workspace
}

#[test]
fn names_stay_text() {
    let file = ("-bo's $jobs.txt", JOBS.as_bytes());
    let mut workspace = loaded(file);
    let names = ["train, big", "it's $(touch x) `y`", "a\\", "b\\,\"c"].map(str::to_owned).into();
    let scope = workspace.scope(&Filter::default()).narrowed(&[Condition::AnyOf(By::JobName, names)]);
    let (line, csv) = agreed(&scope, file, ["allocated_gpu_hours", "user", "gpus > 1"]);
    assert_eq!(Vec::from_iter(csv.lines().skip(1)), ["ann,8", "bo,6"]);
    assert!(!line.contains("--settings"));
}

#[test]
fn the_filter_the_period_the_zone_and_the_prices_go_with_it() {
    let file = ("jobs.txt", JOBS.as_bytes());
    let mut workspace = loaded(file);
    set(&mut workspace, "timezone", "-05:00");
    set(&mut workspace, "pricing.gpu_hour.default", "3");
    let at = |text| workspace.settings().zone.parse(text).unwrap();
    let period = Some(Period { from: at("2026-03-01T23:30"), to: at("2026-03-04") });
    let terms = [(Dimension::User, "bo"), (Dimension::User, "x,y"), (Dimension::State, "FAILED")];
    let filter = Filter { period, terms: terms.map(|(dimension, value)| (dimension, value.to_owned())).into() };
    let (_, csv) = agreed(&workspace.scope(&filter), file, ["gpu_cost", "day", ""]);
    assert_eq!(Vec::from_iter(csv.lines().skip(1)), ["2026-03-01,3", "2026-03-02,12"]);
}

#[test]
fn a_week_of_jobs_in_an_archive_gives_the_same_rows() {
    let archive = crate::common::zip(&[("sacct.txt", &fixture("jobstats-week/sacct.txt"))]);
    let file = ("week.zip", &archive[..]);
    let mut workspace = loaded(file);
    set(&mut workspace, "timezone", "America/New_York");
    set(&mut workspace, "thresholds.low", "0.6");
    let scope = workspace.scope(&Filter::default()).narrowed(&Condition::parse("elapsed>1h weekday!=Sun").unwrap());
    let (_, csv) = agreed(&scope, file, ["low_gpu_hours,waste_share,jobs", "user,day", "state!=FAILED"]);
    assert!(csv.lines().count() > 20);
}
