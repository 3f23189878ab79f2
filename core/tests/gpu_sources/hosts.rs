//! Logs name no host.

use idletally::Workspace;

use crate::common::exporters::START;
use crate::common::*;
use crate::{reopened, warnings};

/// One GPU for so many minutes.
fn log(percent: u32, minutes: i64) -> String {
    let row = |minute: i64| format!("{}, 0, {percent} %\n", START + minute * 60);
    "timestamp, index, utilization.gpu [%]\n".to_owned() + &(0..minutes).map(row).collect::<String>()
}

fn named(files: &[(&str, &str)]) -> Workspace {
    let mut workspace = Workspace::default();
    files.iter().for_each(|(name, text)| workspace.load(name, text.as_bytes()));
    workspace
}

#[test]
fn logs_stay_apart_whatever_they_are_called() {
    for [first, second] in [["a.log", "b.log"], ["smi.log", "smi.log"], ["gpu.a.log", "gpu.b.log"], ["./a", "../b"]] {
        let mut workspace = named(&[(first, &log(80, 120)), (second, &log(0, 120))]);
        for report in [report(&mut reopened(&workspace)), report(&mut workspace)] {
            assert_eq!(report["telemetry"]["gpus"], 2);
            assert_close(&report["telemetry"]["utilization"], 0.4);
            assert_eq!(warnings(&report), ["no_prof_metrics", "no_allocation"]);
        }
    }
}

#[test]
fn a_log_that_has_grown_is_the_same_log() {
    let mut workspace = reopened(&named(&[("smi.log", &log(80, 60))]));
    workspace.load("smi.log", log(80, 120).as_bytes());
    assert_close(&report(&mut workspace)["telemetry"]["capacity_gpu_hours"], 2.0);
}

#[test]
fn pdsh_names_the_hosts() {
    let dmon =
        |host: &str, percent: u32| format!("{host}: # gpu  sm\n") + &format!("{host}:   0  {percent} \n").repeat(10);
    let report = analyze(&[dmon("gpu01", 80) + &dmon("gpu02", 0)]);
    let mut gpus: Vec<_> = rows(&report, "gpus").iter().map(|gpu| gpu["gpu"].as_str().unwrap()).collect();
    gpus.sort_unstable();
    assert_eq!(gpus, ["gpu01 GPU 0", "gpu02 GPU 0"]);
}

#[test]
fn a_log_joins_the_jobs_of_the_host_that_it_is_given() {
    let job = |id: u32| format!("{id}|u{id}|gpu0{id}|COMPLETED|{START}|{}|gres/gpu=1\n", START + 7200);
    let sacct = format!("JobID|User|NodeList|State|Start|End|AllocTRES\n{}{}", job(1), job(2));
    let mut workspace = named(&[("a.csv", &log(0, 120)), ("b.csv", &log(0, 120)), ("sacct.txt", &sacct)]);
    assert!(report(&mut workspace)["waste"].is_null() && workspace.sources()[2].host_change("gpu01").is_none());
    let say = |workspace: &mut Workspace, file: usize, host: &str| {
        workspace.change(workspace.sources()[file].host_change(host).unwrap())
    };
    say(&mut workspace, 0, "gpu01").unwrap();
    say(&mut workspace, 1, "gpu02").unwrap();
    assert!(say(&mut workspace, 1, "two hosts").unwrap_err().starts_with("Host must be"));
    let mut workspace = reopened(&workspace);
    assert_close(&report(&mut workspace)["waste"]["gpu_hours"], 4.0);
    say(&mut workspace, 1, "").unwrap();
    assert_close(&report(&mut workspace)["waste"]["gpu_hours"], 2.0);

    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("a.csv", log(0, 120)), ("b.csv", log(50, 120)), ("sacct.txt", sacct)] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let run = |hosts: &[&str]| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_idletally"));
        command.args(["analyze", "--format", "json"]).arg(folder.path());
        command.args(hosts.iter().flat_map(|host| ["--host", host])).output().unwrap()
    };
    let report: serde_json::Value = serde_json::from_slice(&run(&["a.csv=gpu01", "b.csv=gpu02"]).stdout).unwrap();
    assert_close(&report["waste"]["gpu_hours"], 2.0);
    assert_close(&report["waste"]["measured_gpu_hours"], 4.0);
    assert_eq!(run(&["c.csv=gpu01"]).status.code(), Some(2));
}
