//! The records of one job on several days, and a folder of days as one export.

use std::collections::BTreeMap;

use idletally::import::{self, ReadOptions};
use idletally::{Upload, Workspace};
use serde_json::json;

use crate::common::{analyze, assert_close, diagnostic, difference, jobs, load, noted, report};
use crate::logs::{Line, OFFSET, Run, by_day, line, text};
use crate::{DAY, HOUR, MONDAY, bundled, column, complaints, reopened};

const MIDNIGHT: i64 = MONDAY - OFFSET;

fn folder<'a>(days: impl IntoIterator<Item = (&'a String, &'a String)>) -> Workspace {
    let mut workspace = Workspace::default();
    crate::common::set(&mut workspace, "timezone", "+02:00");
    days.into_iter().for_each(|(name, text)| workspace.load(&format!("accounting/{name}"), text.as_bytes()));
    workspace
}

/// A job starts every 20 minutes, from before the logs begin until after they end. Some run for over a day.
fn site(days: i64) -> (BTreeMap<String, String>, Vec<Run>) {
    let run =
        |index: i64| Run::new(1000 + index, MIDNIGHT + index * 1200 + 60, [1, 3, 30][index.rem_euclid(3) as usize], 2);
    let runs: Vec<Run> = (-200..days * 72 + 5).map(run).collect();
    let lines = runs.iter().flat_map(|run| run.records("QSE"));
    (by_day(lines.filter(|line| (MIDNIGHT..MIDNIGHT + days * DAY).contains(&line.0)).collect()), runs)
}

#[test]
fn a_folder_of_days_is_one_export() {
    let (mut days, runs) = site(120);
    // The last record is the start of the last job of the last day.
    let now = MIDNIGHT + 120 * DAY - 1200 + 60;
    let seen = || runs.iter().filter(|run| run.end >= MIDNIGHT && run.submit < MIDNIGHT + 120 * DAY);
    let seconds: i64 = seen().map(|run| (run.end.min(now) - run.start).max(0) * run.gpus).sum();
    days.insert("20260301".to_owned(), String::new());
    days.insert("20260228".to_owned(), line(MIDNIGHT - 2 * DAY, 'L', "license", "floating license hour:0").1);

    let mut workspace = folder(&days);
    let whole = report(&mut workspace);
    assert_eq!(whole["jobs"]["records"], seen().count());
    assert_close(&whole["jobs"]["gpu_hours"], seconds as f64 / 3600.0);
    let window = [&whole["window"]["from"], &whole["window"]["to"]].map(|end| end.as_i64().unwrap());
    assert!(window[0] == MIDNIGHT && (now..=MIDNIGHT + 120 * DAY).contains(&window[1]), "{window:?}");
    assert!(
        complaints(&whole).is_empty() && diagnostic(&whole, "duplicate_record").is_none(),
        "{}",
        whole["diagnostics"]
    );
    let states = column(&mut workspace, "state");
    let running = seen().filter(|run| run.start <= now && run.end > now).count();
    assert_eq!(states.iter().filter(|state| *state == "RUNNING").count(), running);

    let joined = load(&[days.values().cloned().collect::<String>()]);
    for mut other in [
        folder(days.iter().rev()),
        folder(days.iter().chain(&days)),
        joined,
        reopened(&workspace),
        bundled(&mut workspace),
    ] {
        assert_eq!(difference(&whole, &report(&mut other)), None);
    }
}

#[test]
fn missing_days_are_named_and_no_job_runs_through_them() {
    let (mut days, runs) = site(12);
    days.retain(|name, _| !["20260306", "20260307"].contains(&&**name));
    let mut workspace = folder(&days);
    let report = report(&mut workspace);
    assert!(noted(&report, "logs_missing")["example"].as_str().unwrap().contains("Mar 2026"));
    noted(&report, "end_not_logged");
    let lost = runs.iter().find(|run| run.start < MIDNIGHT + 4 * DAY && run.end > MIDNIGHT + 5 * DAY).unwrap();
    let own = jobs(&mut workspace, "job_id,elapsed_seconds").into_iter().find(|job| job["job_id"] == lost.id).unwrap();
    assert_close(&own["elapsed_seconds"], (MIDNIGHT + 4 * DAY - 1200 + 60 - lost.start) as f64);
}

/// Within a file a job's `Q` and `S` are put aside until its `E`. With a file for each record, all of them are read.
#[test]
fn records_that_are_put_aside_change_no_job() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..8 {
        let run = |id| Run::new(id, MIDNIGHT + rng.i64(HOUR..12 * HOUR), rng.i64(1..9), rng.i64(0..5));
        let runs: Vec<Run> = (0..12).map(run).collect();
        let mut lines: Vec<Line> =
            runs.iter().flat_map(|run| run.records(["QSE", "SE", "QE", "E", "QQSE"][rng.usize(..5)])).collect();
        lines.sort();
        let apart: Vec<String> = lines.iter().map(|line| line.1.clone()).collect();
        let [whole, apart] = [load(&[apart.concat()]), load(&apart)].map(|mut workspace| {
            let mut all = jobs(&mut workspace, "job_id,start,state,wait_seconds,gpu_hours");
            all.sort_by_key(|job| job["job_id"].to_string());
            all
        });
        let hours: i64 = runs.iter().map(|run| (run.end - run.start) / HOUR * run.gpus).sum();
        assert_eq!(whole.iter().map(|job| job["gpu_hours"].as_f64().unwrap()).sum::<f64>(), hours as f64);
        assert_eq!(whole, apart);
    }
}

/// The jobs of some records, which must be the same in one file and in a file for each day.
fn outcome(lines: Vec<Line>) -> Vec<serde_json::Value> {
    let of = |mut workspace: Workspace| {
        let mut all = jobs(&mut workspace, "start,state,wait_seconds,gpu_hours");
        all.sort_by_key(|job| job["start"].as_i64());
        all.into_iter().map(|job| json!([job["state"], job["wait_seconds"], job["gpu_hours"]])).collect::<Vec<_>>()
    };
    let mut days = folder(&by_day(lines.clone()));
    let of_bundle = of(bundled(&mut days));
    assert_eq!([of(days), of(load(&[text(lines)]))], [of_bundle.clone(), of_bundle.clone()]);
    of_bundle
}

#[test]
fn every_run_of_a_requeued_job_counts_and_waits_from_the_last() {
    let first = Run::new(5, MONDAY, 30, 2).with("Exit_status=-11");
    let second = Run { submit: first.submit, ..Run::new(5, MONDAY + 31 * HOUR, 20, 2) };
    let runs = [json!(["REQUEUED", 600.0, 60.0]), json!(["COMPLETED", 3600.0, 40.0])];
    assert_eq!(outcome([first.records("QSR"), second.records("SE")].concat()), runs);
    // Torque's record of a requeue is bare.
    assert_eq!(
        outcome([first.records("QS"), vec![line(first.end, 'R', "5", "")], second.records("SE")].concat()),
        runs
    );
    let deleted = Run { end: first.end + 9 * HOUR, ..first.clone() };
    assert_eq!(outcome([first.records("QSR"), deleted.records("E")].concat()), runs[..1]);
}

#[test]
fn a_job_without_an_end_is_waiting_deleted_running_or_unknown() {
    let (job, last) = (Run::new(5, MONDAY, 0, 2), Run::new(6, MONDAY + 30 * HOUR, 1, 0));
    let with = |kinds: &str, more: &[Line]| {
        outcome([job.records(kinds), more.to_vec(), last.records("SE")].concat()).swap_remove(0)
    };
    let deletion = [line(MONDAY + 25 * HOUR, 'D', "5", "requestor=ann@login")];
    assert_eq!(with("Q", &[]), json!(["PENDING", null, 0.0]));
    assert_eq!(with("Q", &deletion), json!(["CANCELLED", null, 0.0]));
    assert_eq!(with("QS", &[]), json!(["RUNNING", 600.0, 2.0 * 31.0]));
    assert_eq!(with("QS", &deletion), json!(["CANCELLED", 600.0, 2.0 * 25.0]));

    let report = analyze(&[text([job.records("QS"), Run::new(6, MONDAY + 5 * DAY, 1, 1).records("SE")].concat())]);
    assert_close(&report["jobs"]["gpu_hours"], 1.0);
    assert_eq!(complaints(&report), ["end_not_logged"]);
}

#[test]
fn a_log_read_in_ranges_gives_the_same() {
    let log: String = site(20).0.into_values().collect();
    let (mut input, options) = (std::io::Cursor::new(log.as_bytes()), ReadOptions::default());
    let ranges = import::plan_ranges(&mut input, log.len() as u64, 3, &options);
    assert_eq!(ranges.len(), 3);
    let (mut workspace, mut upload) = (Workspace::default(), Upload::new(0, 3));
    for (index, range) in ranges.into_iter().enumerate() {
        import::read_range("log", &mut input, range, &options, &mut |event| {
            workspace.accept(&mut upload, index, event)
        });
    }
    workspace.commit(upload);
    let report = report(&mut workspace);
    assert_eq!(difference(&analyze(&[&log]), &report), None);
    assert_eq!((&report["files"][0]["rows_read"], &report["diagnostics"]), (&json!(log.lines().count()), &json!([])));
}
