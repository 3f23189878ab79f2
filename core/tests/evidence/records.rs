//! Steps that are missing or say nothing, newer versions of Slurm, and one job in two zones.

use idletally::Workspace;
use serde_json::{Value, json};

use crate::common::*;
use crate::{DAY, HOUR, MONDAY, fault, faults, waste};

#[test]
fn a_job_whose_working_step_fell_outside_the_export_is_unmeasured() {
    let report = report(&mut faults("window-steps", &["april.txt"]));
    assert_eq!([&report["jobs"]["zero_gpu_hours"], &report["waste"]["gpu_hours"]], [0.0; 2]);
    assert_close(&report["waste"]["measured_gpu_hours"], 1.0);
    assert!(noted(&report, "unconfirmed_zero_peak")["remedy"].as_str().unwrap().contains("earlier -S"));
    // Only the other job has all its steps: 7 hours on 8 cores for one.
    assert_close(&report["jobs"]["cpu_efficiency"], 7.0 / 8.0);
    assert_eq!(noted(&report, "steps_outside_export")["line"], 2);
}

#[test]
fn the_steps_of_two_exports_merge_in_either_order_and_part_again() {
    let used = 352.5 + 1.0 + 5.0 / 3600.0 + 7.0 + 7.0;
    for names in [["march.txt", "april.txt"], ["april.txt", "march.txt"]] {
        let mut workspace = faults("window-steps", &names);
        let both = report(&mut workspace);
        assert_close(&both["jobs"]["cpu_efficiency"], used / (8.0 * 51.0));
        assert_close(&both["waste"]["measured_gpu_hours"], 198.0);
        assert_eq!(both["waste"]["gpu_hours"], 0.0);
        workspace.remove(names.iter().position(|name| *name == "march.txt").unwrap() as u32);
        assert_eq!(difference(&report(&mut workspace), &report(&mut faults("window-steps", &["april.txt"]))), None);
    }
}

/// Ann's job of ten hours with some steps, each as `id|start hour|seconds|usage`, and a job that works on `witness`.
fn with_steps(start: i64, gres: &str, steps: &[&str], witness: &str) -> Workspace {
    let mut text = "JobID|User|Partition|State|Start|End|AllocTRES|NodeList|TRESUsageInTot\n".to_owned();
    text += &format!("1|ann|gpu|COMPLETED|{start}|{}|cpu=1,{gres}|g1|\n", start + 10 * HOUR);
    for step in steps {
        let [id, hour, seconds, usage] = step.split('|').collect::<Vec<_>>()[..] else { panic!("{step}") };
        let from = start + hour.parse::<i64>().unwrap() * HOUR;
        text += &format!("1.{id}|||COMPLETED|{from}|{}||g1|{usage}\n", from + seconds.parse::<i64>().unwrap());
    }
    for (id, from) in [(2, MONDAY - HOUR), (3, MONDAY + DAY)] {
        text += &format!("{id}|bo|gpu|COMPLETED|{from}|{}|cpu=1,{gres}|{witness}|\n", from + HOUR);
        text += &format!("{id}.batch|||COMPLETED|{from}|{}||{witness}|gres/gpuutil=80\n", from + HOUR);
    }
    load(&[text])
}

const BATCH: &str = "batch|0|36000|gres/gpumem=0,gres/gpuutil=0";

#[test]
fn a_zero_peak_counts_only_if_the_steps_could_have_shown_work() {
    let brief: Vec<String> = (0..100).map(|id| format!("{id}|1|50|gres/gpuutil=0")).collect();
    let cases: [(&[&str], f64); 9] = [
        (&[BATCH], 10.0),
        (&[BATCH, "0|1|3600|gres/gpuutil=0"], 10.0),
        (&[BATCH, "0|1|1|"], 10.0),
        (&["0|0|36000|gres/gpuutil=0"], 10.0),
        (&[BATCH, "1|1|3600|gres/gpuutil=0"], 0.0),
        (&[BATCH, "0|1|3600|"], 0.0),
        (&["0|0|3600|gres/gpuutil=0"], 0.0),
        (&["extern|0|36000|gres/gpuutil=0"], 0.0),
        (&[BATCH].into_iter().chain(brief.iter().map(String::as_str)).collect::<Vec<_>>(), 0.0),
    ];
    for (steps, expected) in cases {
        let report = report(&mut with_steps(MONDAY, "gres/gpu=1", steps, "g1"));
        assert_eq!(report["waste"]["gpu_hours"], expected, "{steps:?}");
        assert_eq!(diagnostic(&report, "unconfirmed_zero_peak").is_some(), expected == 0.0, "{steps:?}");
    }
}

#[test]
fn a_job_across_an_end_of_the_export_may_have_lost_steps_without_a_trace() {
    let (early, late) = (MONDAY - DAY - 5 * HOUR, MONDAY + 20 * HOUR);
    assert_eq!(waste(&mut with_steps(early, "gres/gpu=1", &[BATCH], "g1")), 0.0);
    assert_eq!(waste(&mut with_steps(late, "gres/gpu=1", &[BATCH, "0|0|600|gres/gpuutil=0"], "g1")), 0.0);
    assert_eq!(waste(&mut with_steps(early, "gres/gpu=1", &[BATCH, "0|0|36000|gres/gpuutil=0"], "g1")), 10.0);
}

#[test]
fn a_zero_peak_counts_only_on_hardware_that_has_shown_that_it_can_report() {
    let untyped = report(&mut faults("mig-untyped", &["sacct.txt"]));
    assert_eq!([&untyped["jobs"]["zero_gpu_hours"], &untyped["waste"]["measured_gpu_hours"]], [0.0, 1.0]);
    assert!(noted(&untyped, "unconfirmed_zero_peak")["message"].as_str().unwrap().contains("its node"));
    assert_eq!(waste(&mut load(&[fault("mig-untyped/sacct.txt").replace("|g2|", "|MIG1.site|")])), 30.0);
    // A type rules MIG out, and so does memory that Slurm found on the GPU.
    assert_eq!(waste(&mut with_steps(MONDAY, "gres/gpu:a100=1", &[BATCH], "g2")), 10.0);
    assert_eq!(
        waste(&mut with_steps(MONDAY, "gres/gpu=1", &["batch|0|36000|gres/gpumem=9G,gres/gpuutil=0"], "g2")),
        10.0
    );
    let typed = fault("mig-untyped/sacct.txt").replace("gres/gpu=1", "gres/gpu:a100=1");
    let copies = [
        typed.clone(),
        typed.replace("100|100", "200|200").replace("100.batch", "200.batch"),
        typed.replace("100|100", "300|300").replace("100.batch", "300.batch"),
    ];
    assert_eq!([waste(&mut load(&copies[..2])), waste(&mut load(&copies))], [60.0, 0.0]);
}

#[test]
fn cpu_time_is_taken_from_the_tres_where_total_cpu_is_zero() {
    assert_close(&report(&mut faults("totalcpu-zero", &["sacct.txt"]))["jobs"]["cpu_efficiency"], 0.75);
    let mut json: Value = serde_json::from_str(&fault("json-requeued/sacct.json")).unwrap();
    let mut job = json["jobs"][2].take();
    job["steps"][0]["time"] = json!({ "elapsed": 3600, "total": { "seconds": 0, "microseconds": 0 } });
    job["steps"][0]["tres"]["requested"]["total"] = json!([{ "type": "cpu", "name": "", "count": 7_200_000 }]);
    assert_close(&analyze(&[json!({ "jobs": [job] }).to_string()])["jobs"]["cpu_efficiency"], 2.0 / 8.0);
}

#[test]
fn a_flag_in_a_list_of_states_wins() {
    let report = report(&mut faults("json-requeued", &["sacct.json"]));
    assert_eq!([&report["jobs"]["pending_tasks"], &report["jobs"]["gpu_hours"]], [0.0, 48.0]);
    for (list, state) in [
        (["PENDING", "REQUEUED"], "REQUEUED"),
        (["RUNNING", "RESIZING"], "RESIZING"),
        (["FAILED", "POWER_UP_NODE"], "FAILED"),
    ] {
        let mut json: Value = serde_json::from_str(&fault("json-requeued/sacct.json")).unwrap();
        json["jobs"][0]["state"]["current"] = json!(list);
        assert_eq!(jobs(&mut load(&[json.to_string()]), "state")[0]["state"], state);
    }
}

#[test]
fn a_step_with_a_time_limit_is_still_a_step() {
    assert_close(&report(&mut faults("step-limit", &["sacct.txt"]))["jobs"]["gpu_hours"], 40.0);
    let table = |first: &str, [job, step]: [&str; 2]| {
        let rows = [(job, "train"), (step, "batch"), (step, "python")];
        let rows = rows.map(|(cell, name)| format!("{cell}|{name}|10:00:00|12:00:00|gres/gpu=4\n"));
        analyze(&[format!("{first}|JobName|Elapsed|Timelimit|AllocTRES\n{}", rows.concat())])
    };
    assert_close(&table("Partition", ["gpu", ""])["jobs"]["gpu_hours"], 40.0);
    assert_close(&table("QOS", ["normal", ""])["jobs"]["gpu_hours"], 40.0);
    assert_close(&table("JobID", ["7", "7.0"])["jobs"]["gpu_hours"], 40.0);
    noted(&table("Account", ["lab", "lab"]), "step_limits_indistinct");
}

#[test]
fn the_same_jobs_in_local_and_epoch_time_count_once_and_name_the_zone() {
    let [local, epoch] = ["full_P_D.txt", "full_P_epoch.txt"].map(|name| fixture(&format!("slurm-22.05/{name}")));
    let right = analyze(&[&local, &epoch]);
    assert_eq!((&right["jobs"]["records"], diagnostic(&right, "shifted_duplicate")), (&json!(113), None));
    for zone in ["Europe/Helsinki", "America/Los_Angeles", "Asia/Kathmandu"] {
        for files in [[&local, &epoch], [&epoch, &local]] {
            let mut workspace = load(&files);
            set(&mut workspace, "timezone", zone);
            let report = report(&mut workspace);
            assert_eq!(report["jobs"]["records"], 113, "{zone}");
            assert_within(&report["jobs"]["gpu_hours"], 541.4, 0.01);
            assert!(noted(&report, "shifted_duplicate")["message"].as_str().unwrap().contains("fit UTC"));
        }
    }
}

#[test]
fn two_runs_an_hour_apart_are_not_one_job_in_two_zones() {
    let file = |state: &str, hour: u32| {
        let time = |hour: u32| format!("2026-03-02T{hour:02}:00:00");
        format!(
            "JobID|User|State|Submit|Start|End|AllocTRES\n5|ann|{state}|{0}|{0}|{1}|gres/gpu=1\n",
            time(hour),
            time(hour + 1)
        )
    };
    assert_eq!(analyze(&[file("REQUEUED", 8), file("REQUEUED", 9)])["jobs"]["gpu_hours"], 2.0);
    let shifted = analyze(&[file("COMPLETED", 8), file("COMPLETED", 11)]);
    assert_eq!(shifted["jobs"]["gpu_hours"], 1.0);
    noted(&shifted, "shifted_duplicate");
}
