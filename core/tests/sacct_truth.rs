//! Real sacct output against Slurm's own database, sreport and seff.

mod common;

use std::collections::BTreeMap;

use common::*;
use idletally::time::Period;
use idletally::{Dimension, Filter};
use serde_json::{Value, json};

const OCTOBER: Period = Period { from: 1_790_812_800, to: 1_793_491_200 };
/// CPU- and GPU-seconds, as sreport gives them.
const ALL: [f64; 2] = [12_440_285.0, 1_949_029.0];
const IN_OCTOBER: [f64; 2] = [8_660_020.0, 1_133_382.0];
/// Without -D: the last record of each job, and the first of the resized job (2 CPUs for 1,993 s).
const LATEST: [f64; 2] = [12_431_607.0 + 2.0 * 1993.0, 1_943_637.0];

fn export(name: &str) -> Vec<u8> {
    fixture(&format!("slurm-22.05/{name}"))
}

fn text(name: &str) -> String {
    fixture_text(&format!("slurm-22.05/{name}"))
}

fn truth() -> Vec<Value> {
    fixture_json("slurm-22.05/truth.json")["jobs"].as_array().unwrap().clone()
}

fn october() -> Filter {
    Filter { period: Some(OCTOBER), terms: Vec::new() }
}

#[track_caller]
fn assert_seconds(figures: &Value, [cpu, gpu]: [f64; 2]) {
    assert_within(&figures["cpu_hours"], cpu / 3600.0, 1e-6);
    assert_within(&figures["gpu_hours"], gpu / 3600.0, 1e-6);
}

fn sreport_by_user(name: &str) -> BTreeMap<String, [f64; 2]> {
    let mut users = BTreeMap::<String, [f64; 2]>::new();
    for line in text(name).lines() {
        if let [_, user, _, _, tres @ ("cpu" | "gres/gpu"), used] = line.split('|').collect::<Vec<_>>()[..] {
            users.entry(user.to_owned()).or_default()[usize::from(tres != "cpu")] += used.parse::<f64>().unwrap();
        }
    }
    users
}

#[test]
fn hours_equal_sreports_in_all_and_for_each_user() {
    let periods =
        [(Filter::default(), ALL, "sreport_user_top_all.txt"), (october(), IN_OCTOBER, "sreport_user_top_window.txt")];
    for name in ["full_P_D.txt", "full_P_D_X.txt", "full_P_D_noconvert.txt", "full_P_D_by_id.txt", "jobs.json"] {
        let mut workspace = load(&[export(name)]);
        for (filter, totals, sreport) in &periods {
            let report = filtered(&mut workspace, filter);
            assert_seconds(&report["jobs"], *totals);
            let (expected, users) = (sreport_by_user(sreport), rows(&report, "top_users_by_use"));
            assert_eq!((expected.len(), users.len()), (5, 5), "{name}");
            for row in users {
                let as_sreport =
                    serde_json::json!({ "cpu_hours": row["cpu_hours"], "gpu_hours": row["recorded_gpu_hours"] });
                assert_seconds(&as_sreport, expected[row["user"].as_str().unwrap()]);
            }
        }
    }
}

/// The seconds in seff's `1-02:03:04`.
fn seconds(text: &str) -> f64 {
    let parts = text.rsplit([':', '-']).zip([1.0, 60.0, 3600.0, 86_400.0]);
    parts.map(|(part, unit)| part.parse::<f64>().unwrap() * unit).sum()
}

#[test]
fn efficiencies_agree_with_seff() {
    let ours =
        jobs(&mut load(&[export("full_P_D_noconvert.txt")]), "job_id,cpu_hours,cpu_efficiency,memory_efficiency");
    let (truth, mut compared) = (truth(), [0, 0]);
    for entry in text("seff.txt").split("=== seff ").filter(|entry| entry.contains("CPU Efficiency")) {
        let word = |label: &str, index: usize| entry.split(label).nth(1).unwrap().split([' ', '%']).nth(index).unwrap();
        let ratio = |label: &str| word(label, 0).parse::<f64>().unwrap() / 100.0;
        let raw_id: u64 = entry.lines().next().unwrap().parse().unwrap();
        let record = truth.iter().find(|record| record["id_raw"] == raw_id).unwrap();
        let allocated = seconds(word("CPU Efficiency: ", 3));
        let is_run = |job: &&Value| job["job_id"] == record["id"] && is_close(&job["cpu_hours"], allocated / 3600.0);
        let job = ours.iter().rfind(is_run);
        let Some(job) = job.filter(|job| allocated > 0.0 && !job["cpu_efficiency"].is_null()) else {
            assert_eq!(ratio("CPU Efficiency: "), 0.0, "{entry}");
            continue;
        };
        // seff rounds the CPU time to whole seconds.
        assert_within(&job["cpu_efficiency"], ratio("CPU Efficiency: "), 0.5 / allocated + 1e-4);
        compared[0] += 1;
        // This seff starts from the largest single task, where later ones take the largest step's total.
        let has_single_tasks = record["steps"].as_array().unwrap().iter().all(|step| step["ntasks"] == 1);
        // It also has no figure for a job that asked for all of a node's memory.
        if has_single_tasks && !entry.contains("% of 0.00 MB") && !job["memory_efficiency"].is_null() {
            assert_within(&job["memory_efficiency"], ratio("Memory Efficiency: "), 1e-4);
            compared[1] += 1;
        }
    }
    assert!(compared[0] > 90 && compared[1] > 70, "{compared:?}");
}

#[test]
fn peak_memory_is_the_largest_steps_total() {
    let ours = jobs(&mut load(&[export("full_P_D_noconvert.txt")]), "job_id,submit,peak_memory_mib");
    for record in truth() {
        let totals = record["steps"].as_array().unwrap().iter().filter_map(|step| step["total_rss_bytes"].as_f64());
        let job = ours.iter().find(|job| job["job_id"] == record["id"] && job["submit"] == record["submit"]);
        if let Some((job, peak)) = job.zip(totals.reduce(f64::max)) {
            assert_close(&job["peak_memory_mib"], peak / 1_048_576.0);
        }
    }
}

/// Our column and the database's.
const FACTS: [(&str, &str); 11] = [
    ("name", "name"),
    ("user", "user"),
    ("account", "account"),
    ("partition", "partition"),
    ("state", "state"),
    ("submit", "submit"),
    ("start", "start"),
    ("end", "end"),
    ("elapsed_seconds", "elapsed_s"),
    ("cpus", "cpus"),
    ("gpus", "gpus"),
];

/// Whether all that we say of a job is so in the database. What an export lacks may be unknown, never wrong.
fn agrees(job: &Value, record: &Value) -> bool {
    let same = |ours: &Value, theirs: &Value| match (ours.as_str(), theirs.as_str()) {
        (Some(ours), Some(theirs)) => match ours.split_once(['[']).map(|range| range.0).or(ours.strip_suffix('+')) {
            Some(start) => theirs.starts_with(start),
            None => ours == theirs,
        },
        _ => ours.is_null() || ours.as_f64() == theirs.as_f64(),
    };
    let id = job["job_id"].as_str().unwrap();
    let has_id =
        id.starts_with("line ") || same(&job["job_id"], &record["id"]) || id.parse().ok() == record["id_raw"].as_u64();
    // Of a job that never ran, sacct prints the request where the database has no allocation.
    let facts = &FACTS[..if record["ran"] == true { FACTS.len() } else { 6 }];
    has_id && facts.iter().all(|(ours, theirs)| same(&job[ours], &record[theirs]))
}

#[test]
fn every_export_agrees_with_the_database() {
    let exports = [
        (120, "full_P_D_by_id.txt"),
        (113, "full_P_D.txt full_P_D_X.txt full_P_D_noconvert.txt jobs.json"),
        (110, "full_P.txt full_p_trailing.txt full_P_X.txt full_P_noconvert.txt full_P_unitsG.txt full_P_comma.txt"),
        (110, "full_P_semicolon.txt full_P_multichar.txt full_P_epoch.txt full_P_zone.txt full_P_relative.txt"),
        (110, "full_fixed.txt default_fixed.txt default_P.txt brief.txt fixed_widths.txt fixed_widths_left.txt"),
        (110, "long_fixed.txt long_P.txt all_P.txt all_fixed.txt aliases_P.txt ohsu.txt"),
        (102, "csc.txt minimal.txt minimal_X.txt"),
        (20, "window.txt"),
        (10, "no_window.txt"),
        (7, "pending_by_id.txt"),
    ];
    let (truth, columns) = (truth(), FACTS.map(|fact| fact.0).join(",") + ",job_id");
    let mut faults = Vec::new();
    for (count, name) in exports.iter().flat_map(|(count, names)| names.split(' ').map(move |name| (*count, name))) {
        let mut workspace = load(&[export(name)]);
        let (ours, skipped) = (jobs(&mut workspace, &columns), workspace.sources()[0].report.rows_skipped);
        if (ours.len(), skipped) != (count, 0) {
            faults.push(format!("{name}: {} records and {skipped} rows skipped", ours.len()));
        }
        let wrong = ours.iter().filter(|job| !truth.iter().any(|record| agrees(job, record)));
        faults.extend(wrong.take(3).map(|job| format!("{name}: {job}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_spelling_of_one_export_gives_the_same_figures() {
    let plain = analyze(&[export("full_P.txt")]);
    assert_seconds(&plain["jobs"], LATEST);
    for form in ["p_trailing", "P_comma", "P_semicolon", "P_multichar", "P_epoch", "P_zone", "P_relative"] {
        assert_eq!(difference(&plain, &analyze(&[export(&format!("full_{form}.txt"))])), None, "{form}");
    }
    for name in ["full_P_X.txt", "full_P_unitsG.txt", "all_P.txt", "long_P.txt", "fixed_widths.txt", "ohsu.txt"] {
        assert_seconds(&analyze(&[export(name)])["jobs"], LATEST);
    }
    // Under -T, sacct itself counts the 1,999 s that job 106 has been suspended.
    assert_seconds(&analyze(&[export("full_P_T.txt")])["jobs"], [LATEST[0] + 1999.0, LATEST[1]]);
    let options = with_columns(text("full_P.txt").lines().next().unwrap().replace('|', ",").as_str());
    assert_eq!(difference(&plain, &report(&mut load_with(&[export("full_P_noheader.txt")], &options))), None);
}

#[test]
fn names_with_delimiters_and_line_breaks_are_read_whole() {
    for name in
        ["full_P_D.txt", "full_P_comma.txt", "full_P_semicolon.txt", "ohsu.txt", "csc.txt", "all_P.txt", "jobs.json"]
    {
        let ours = jobs(&mut load(&[export(name)]), "job_id,name");
        for record in truth().iter().filter(|record| (89..=99).contains(&record["id_raw"].as_u64().unwrap())) {
            assert!(
                ours.contains(&json!({"job_id": record["id"], "name": record["name"]})),
                "{name}: {}",
                record["name"]
            );
        }
    }
}

#[test]
fn an_export_names_what_it_lacks() {
    let lacks = [
        ("csc_exact.txt", "header_only_sacct"),
        ("minimal_exact.txt", "header_only_sacct"),
        ("full_P_noheader.txt", "needs_columns"),
        ("full_P_relative.txt", "relative_time"),
        ("full_fixed.txt", "truncated_value"),
        ("full_P_X.txt", "no_step_usage"),
        ("window_T.txt", "window_truncated"),
        ("pending_arrays_wide.txt", "requested_not_allocated"),
    ];
    for (name, code) in lacks {
        assert_eq!(noted(&analyze(&[export(name)]), code)["file"], "file1");
    }
    assert!(noted(&analyze(&[export("csc_exact.txt")]), "header_only_sacct")["remedy"].to_string().contains("-E"));
}

#[test]
fn what_the_columns_cannot_tell_is_unknown() {
    let unknown = [
        ("csc.txt", "gpu_hours"),
        ("minimal.txt", "cpu_hours"),
        ("minimal.txt", "cpu_efficiency"),
        ("full_P_X.txt", "cpu_efficiency"),
        ("full_P_X.txt", "memory_efficiency"),
        ("full_P_D.txt", "zero_gpu_hours"),
        ("full_fixed.txt", "gpu_hours"),
        ("default_fixed.txt", "cpu_hours"),
    ];
    for (name, figure) in unknown {
        assert_eq!(analyze(&[export(name)])["jobs"][figure], Value::Null, "{name}: {figure}");
    }
}

#[test]
fn an_export_cut_to_october_gives_octobers_hours() {
    assert_seconds(&analyze(&[export("window_T_D.txt")])["jobs"], IN_OCTOBER);
    assert_seconds(&filtered(&mut load(&[export("window.txt")]), &october())["jobs"], IN_OCTOBER);
}

#[test]
fn overlapping_exports_count_each_record_once() {
    let whole = analyze(&[export("full_P_D.txt")]);
    let others = "full_P_D.txt window.txt window_T.txt no_window.txt full_P_X.txt full_P_epoch.txt \
        jobs.json ohsu.txt long_P.txt";
    for name in others.split(' ') {
        for files in [["full_P_D.txt", name], [name, "full_P_D.txt"]] {
            let report = analyze(&files.map(export));
            assert_eq!(report["jobs"]["records"], 113, "{files:?}");
            assert_seconds(&report["jobs"], ALL);
            assert_within(&report["jobs"]["cpu_efficiency"], whole["jobs"]["cpu_efficiency"].as_f64().unwrap(), 1e-7);
        }
    }
}

#[test]
fn files_without_ids_merge_only_when_identical() {
    let twice = analyze(&[export("minimal.txt"), export("minimal.txt")]);
    assert_eq!(twice["jobs"]["records"], 102);
    noted(&twice, "duplicate_file");
    noted(&analyze(&[export("minimal.txt"), export("csc.txt")]), "unmatched_overlap");
}

#[test]
fn the_pieces_of_a_truncated_job_add_up() {
    let piece = |start: &str, end: &str, elapsed: &str| {
        format!("JobID|Submit|Start|End|Elapsed|AllocCPUS\n7|2026-01-31T20:00:00|{start}|{end}|{elapsed}|2\n")
    };
    let january = piece("2026-01-31T21:00:00", "2026-02-01T00:00:00", "03:00:00");
    let february = piece("2026-02-01T00:00:00", "2026-02-01T05:00:00", "05:00:00");
    let whole = piece("2026-01-31T21:00:00", "2026-02-01T05:00:00", "08:00:00");
    let (a, b, c) = (&january, &february, &whole);
    for files in [&[a, b][..], &[b, a], &[a, b, b], &[a, a, b], &[a, b, c], &[c, b, a]] {
        let report = analyze(files);
        assert_eq!((&report["jobs"]["records"], &report["jobs"]["cpu_hours"]), (&json!(1), &json!(16.0)), "{files:?}");
    }
}

#[test]
fn waiting_tasks_are_those_of_the_later_export() {
    let waiting = |tasks: &str| format!("JobID|Submit|State\n5_[{tasks}]|2026-01-01T00:00:00|PENDING\n");
    for lists in [["1-9", "7-9"], ["7-9", "1-9"]] {
        assert_eq!(analyze(&lists.map(waiting))["jobs"]["pending_tasks"], 3);
    }
}

#[test]
fn clusters_may_share_job_ids() {
    let cluster =
        |name: &str| format!("JobID|Cluster|Submit|Elapsed|AllocCPUS\n1|{name}|2026-01-01T00:00:00|01:00:00|4\n");
    let mut workspace = load(&[cluster("north"), cluster("south"), cluster("north")]);
    assert_close(&report(&mut workspace)["jobs"]["cpu_hours"], 8.0);
    let south = Filter { period: None, terms: vec![(Dimension::Cluster, "south".to_owned())] };
    assert_close(&filtered(&mut workspace, &south)["jobs"]["cpu_hours"], 4.0);
}

#[test]
fn daylight_saving_changes_move_no_hours() {
    // Helsinki skips 03:00 on 29 March 2026 and repeats it on 25 October.
    let mut workspace = load(&["JobID|Submit|Start|End|Elapsed|AllocCPUS\n\
        1|2026-03-29T02:00:00|2026-03-29T02:30:00|2026-03-29T04:30:00|01:00:00|1\n\
        2|2026-10-25T03:30:00|2026-10-25T03:40:00|2026-10-25T03:10:00|00:30:00|2\n"]);
    let in_utc = report(&mut workspace);
    assert_close(&in_utc["jobs"]["cpu_hours"], 2.0);
    assert_eq!(noted(&in_utc, "clock_change")["count"], 2);

    set(&mut workspace, "timezone", "Europe/Helsinki");
    assert_eq!(diagnostic(&report(&mut workspace), "clock_change"), None);
    let expected =
        [json!({"start": 1_774_744_200, "end": 1_774_747_800}), json!({"start": 1_792_888_800, "end": 1_792_890_600})];
    assert_eq!(jobs(&mut workspace, "start,end"), expected);
}

#[test]
fn without_elapsed_the_zone_decides_how_long_a_job_ran() {
    let mut workspace = load(&["JobID|Start|End|AllocCPUS\n1|2026-03-29T02:30:00|2026-03-29T04:30:00|1\n"]);
    for (zone, hours) in [("Europe/Helsinki", 1.0), ("UTC", 2.0)] {
        set(&mut workspace, "timezone", zone);
        assert_close(&report(&mut workspace)["jobs"]["cpu_hours"], hours);
    }
}

#[test]
fn a_stale_running_record_in_newer_json_is_capped() {
    let set = |number: u64| json!({"set": true, "infinite": false, "number": number});
    let job = json!({
        "job_id": 5, "user": "ann", "state": {"current": ["RUNNING"]},
        "array": {"job_id": 0, "task_id": {"set": false, "infinite": false, "number": 0}},
        "time": {"submission": 1_700_000_000, "start": 1_700_000_000, "end": 0,
                 "elapsed": 80_000_000, "limit": set(120)},
        "tres": {"allocated": [{"type": "cpu", "name": "", "count": 4}, {"type": "gres", "name": "gpu", "count": 2}]},
    });
    let report = analyze(&[json!({"meta": {}, "jobs": [job]}).to_string()]);
    assert_seconds(&report["jobs"], [4.0 * 7200.0, 2.0 * 7200.0]);
    noted(&report, "stale_running");
}
