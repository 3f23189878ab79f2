//! What single records of PBS and Torque say.

use serde_json::json;

use crate::common::{analyze, assert_close, difference, jobs, load, noted, report};
use crate::logs::{Run, hook, line, text};
use crate::{HOUR, MONDAY, column, complaints};

/// An `E` of Torque, for a run of an hour.
fn torque(id: usize, attributes: &str) -> String {
    let times = format!("ctime={MONDAY} start={MONDAY} end={}", MONDAY + HOUR);
    line(MONDAY + HOUR, 'E', &id.to_string(), &format!("user=ann queue=q {times} owner=ann@login {attributes}")).1
}

#[test]
fn a_record_fills_the_job() {
    let used =
        "Exit_status=3 resources_used.cput=20:00:00 resources_used.mem=16777216kb resources_used.walltime=09:59:50";
    let mut workspace = load(&[text(Run::new(7, MONDAY, 10, 2).with(used).records("QSE"))]);
    let expected = json!({
        "job_id": "7", "user": "ann", "account": "deep sea", "partition": "gpu", "cluster": "head", "state": "FAILED",
        "exit_code": "3:0", "wait_seconds": 600.0, "gpu_hours": 20.0, "cpu_hours": 80.0, "cpu_efficiency": 0.25,
        "memory_efficiency": 0.25, "time_limit_seconds": 172_800.0, "node_list": "n1",
    });
    let keys: Vec<&str> = expected.as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!(jobs(&mut workspace, &keys.join(",")), [expected]);
    let report = report(&mut workspace);
    assert_eq!((&report["files"][0]["format"], &report["files"][0]["rows_read"]), (&json!("pbs"), &json!(3)));
    assert_eq!(report["diagnostics"], json!([]));
}

#[test]
fn exit_codes_follow_the_dialect() {
    let of_pro = |(id, status)| Run::new(id, MONDAY, 1, 1).with(&format!("Exit_status={status}")).record('E').1;
    let log: String = [-29, -27, -11, -10, 271, -14].into_iter().enumerate().map(of_pro).collect();
    let states = ["TIMEOUT", "OUT_OF_MEMORY", "REQUEUED", "FAILED", "CANCELLED", "NODE_FAIL"];
    assert_eq!(column(&mut load(&[log]), "state"), states);

    let cases = ["-11", "-10", "271 Resource_List.walltime=00:59:00", "271 Resource_List.walltime=02:00:00", "139"];
    let log: String = cases.iter().enumerate().map(|(id, own)| torque(id, &format!("Exit_status={own}"))).collect();
    assert_eq!(column(&mut load(&[log]), "state"), ["TIMEOUT", "OUT_OF_MEMORY", "TIMEOUT", "CANCELLED", "FAILED"]);
}

#[test]
fn cores_and_gpus_are_counted_however_they_were_asked_for() {
    let cases = [
        ("exec_host=a/0-31+b/0-31 Resource_List.nodes=2:ppn=32:gpus=2", [64, 4, 2]),
        (
            "exec_host=a/0+a/1+b/4,6-7 Resource_List.ncpus=1 Resource_List.nodes=a:ppn=2:gpus=1+b:ppn=3:gpus=2",
            [5, 3, 2],
        ),
        ("exec_host=a/0 Resource_List.ncpus=6 Resource_List.gpu=2", [6, 2, 1]),
        ("exec_host=a/0 exec_gpus=a-gpu/0+a-gpu/3 Resource_List.nodes=1", [1, 2, 1]),
        ("exec_host=a/0*4 Resource_List.nodes=1:ppn=4:gpu", [4, 0, 1]),
        ("exec_host=a/0*0 exec_vnode=(a[1]:ngpus=2:ncpus=3+a[0]:ncpus=3:ngpus=2) Resource_List.nodect=1", [6, 4, 1]),
        ("exec_host=a/0*2+b/0*2+a/1 Resource_List.select=2:ncpus=2:ngpus=3+ncpus=1:ngpus=1", [5, 7, 2]),
    ];
    for (attributes, [cpus, gpus, nodes]) in cases.map(|(text, counts)| (text, counts.map(f64::from))) {
        let expected = json!({ "cpus": cpus, "gpus": gpus, "nodes": nodes });
        assert_eq!(jobs(&mut load(&[torque(1, attributes)]), "cpus,gpus,nodes"), [expected], "{attributes}");
    }
    assert_eq!(column(&mut load(&[torque(1, "Exit_status=0")]), "gpus"), [json!(null)]);
}

#[test]
fn an_array_counts_by_its_tasks_and_phases_add_nothing() {
    let tasks = (1..=3).flat_map(|task| Run::new(format!("9[{task}]"), MONDAY + task * HOUR, 2, 1).records("SuceE"));
    let parent = Run::new("9[]", MONDAY + HOUR, 4, 1).records("QSE");
    let licence = line(MONDAY, 'L', "license", "floating license hour:0 day:0");
    let mut workspace = load(&[text(tasks.chain(parent).chain([licence]).collect())]);
    assert_eq!(column(&mut workspace, "job_id"), ["9_1", "9_2", "9_3"]);
    let report = report(&mut workspace);
    assert_close(&report["jobs"]["gpu_hours"], 3.0 * 2.0);
    assert!(complaints(&report).is_empty() && noted(&report, "records_passed_over")["severity"] == "info");
}

#[test]
fn a_suspension_is_left_out_and_a_walltime_of_zero_is_not_believed() {
    let run =
        |id, walltime| Run::new(id, MONDAY, 10, 1).with(&format!("resources_used.walltime={walltime}")).record('E');
    let log = text(vec![run(1, "04:00:00"), run(2, "00:00:00")]);
    assert_eq!(column(&mut load(&[log]), "gpu_hours"), [4.0, 10.0]);
}

fn measured(gpus: i64, attributes: &[String]) -> serde_json::Value {
    let dates = "resources_used.GPU_endTime_per_node_gpu=n1:(gpu0:Tue Sep 03 23:27:26 2019)";
    analyze(&[Run::new(1, MONDAY, 10, gpus)
        .with(&format!("Exit_status=0 {dates} {}", attributes.join(" ")))
        .record('E')
        .1])
}

#[test]
fn the_hooks_means_are_evidence() {
    let report = measured(2, &[hook("smUtilization_average", &["83%", "0%"])]);
    assert_close(&report["waste"]["gpu_hours"], 10.0);
    assert_close(&report["jobs"]["gpu_utilization"], 0.415);

    let two_nodes = "resources_used.GPU_smUtilization_average_per_node_gpu=a:(gpu0:0%+gpu1:*)+b:(gpu0:50%)";
    let report = measured(3, &[two_nodes.to_owned()]);
    assert_close(&report["waste"]["gpu_hours"], 10.0);
    assert_close(&report["waste"]["measured_gpu_hours"], 20.0);
    assert!(complaints(&report).is_empty());
}

#[test]
fn the_hook_proves_no_waste_that_it_cannot_see() {
    let rounded = measured(1, &[hook("smUtilization_average", &["0%"]), hook("smUtilization_maxValue", &["97%"])]);
    assert_close(&rounded["waste"]["gpu_hours"], 0.0);
    let whole_node = measured(1, &[hook("smUtilization_average", &["0%", "90%", "0%", "0%"])]);
    assert!(whole_node["waste"].is_null());
    assert_eq!(complaints(&whole_node), ["hook_beyond_allocation"]);
}

#[test]
fn a_log_that_was_saved_again_gives_the_same() {
    let log = text((1..=3).flat_map(|id| Run::new(id, MONDAY + id * HOUR, id, 2).records("QSE")).collect());
    let each = |rewrite: &dyn Fn(&str) -> String| log.lines().map(|line| rewrite(line) + "\r\n").collect::<String>();
    let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    let in_cells = |delimiter: &'static str| {
        each(&|line| line.splitn(4, ';').map(quoted).collect::<Vec<_>>().join(delimiter).replace("03/02/", "3/2/"))
    };
    let reversed: String = log.lines().rev().map(|line| format!("{line}\n")).collect();
    let original = analyze(&[&log]);
    assert_close(&original["jobs"]["gpu_hours"], (1.0 + 2.0 + 3.0) * 2.0);
    for variant in [each(&quoted), in_cells(";"), in_cells(","), reversed, format!("\u{feff}{}", log.trim_end())] {
        assert_eq!(difference(&original, &analyze(&[&variant])), None, "{variant}");
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    let [first, second] = [1, 2].map(|id| Run::new(id, MONDAY, 1, 16).record('E').1);
    let cut = &second[..second.find("ngpus=16 ").unwrap() + "ngpus=1".len()];
    let report = analyze(&[format!("{}not a record\n{cut}", first.replace("mem=64gb ", "mem=lots "))]);
    assert_close(&report["jobs"]["gpu_hours"], 16.0);
    for (code, line) in [("invalid_value", 1), ("row_skipped", 2), ("cut_last_line", 3)] {
        assert_eq!(noted(&report, code)["line"], line);
        assert!(!noted(&report, code)["remedy"].as_str().unwrap().contains("sacct"));
    }
    assert_eq!(report["files"][0]["rows_skipped"], 2);
}
