//! Labels that are the exporter's or the scrape target's, or that claim more than was allocated.

use idletally::query::{By, Measure::*};

use crate::common::*;
use crate::{activity, faults, jobs_of, of_row, reply, request, series, waste};

const GPU: &str = "cpu=1,gres/gpu=1";

#[test]
fn a_free_gpu_is_not_the_waste_of_the_scrape_targets_namespace() {
    let report = report(&mut faults("target-namespace", &["dcgm.json", "ksm.json"]));
    assert_eq!(
        [&report["telemetry"]["waste_gpu_hours"], &report["telemetry"]["gpu_hours"]["unallocated"]],
        [0.0, 70.0]
    );
}

#[test]
fn the_exporters_pod_holds_nothing_under_any_name() {
    let asked = request("namespace=a,pod=p,container=c,node=n2,resource=nvidia_com_gpu", 1.0);
    let wasted =
        |labels: &str| waste(&mut load(&[reply(&[activity(&format!("UUID=u,gpu=0,{labels}"), 0.0), asked.clone()])]));
    assert_eq!(wasted("Hostname=n1,namespace=a,pod=p,container=c,service=metrics"), 2.0);
    for labels in [
        "Hostname=n1,namespace=monitoring,instance=n1:9400",
        "Hostname=n1,namespace=monitoring,pod=gpu-metrics-x7k2p,service=gpu-metrics",
        "Hostname=n1,namespace=monitoring,pod=agent-x7k2p,container=dcgm-exporter",
        "Hostname=agent-x7k2p,namespace=monitoring,pod=agent-x7k2p",
    ] {
        assert_eq!(wasted(labels), 0.0, "{labels}");
    }
}

#[test]
fn the_node_is_worked_out_from_all_the_labels() {
    let mut workspace = faults("hostname-localhost", &["dcgm.json", "sacct.txt"]);
    assert_eq!(report(&mut workspace)["telemetry"]["waste_gpu_hours"], 2.0);
    assert_eq!(of_row(&mut workspace, WasteGpuHours, By::Node, "gn01"), 2.0);
    let jobs = jobs_of(&[&format!("ann|{GPU}|n1"), &format!("bo|{GPU}|n2")]);
    let load_nodes = |labels: &dyn Fn(u32) -> String| {
        let gpu = |node: u32, value| activity(&format!("UUID=u{node},gpu=0,{}", labels(node)), value);
        load(&[jobs.clone(), reply(&[gpu(1, 0.0), gpu(2, 0.8)])])
    };
    let known: [&dyn Fn(u32) -> String; 4] = [
        &|node| format!("Hostname=ubuntu,instance=n{node}:9400"),
        &|node| format!("Hostname=3f2a9c01b7d{node},instance=n{node}.site:9400"),
        &|node| format!("Hostname=localhost.localdomain,node=n{node},instance=10.0.0.{node}:9400"),
        &|node| format!("Hostname=dcgm-exporter-{node},exported_node=n{node},node=head"),
    ];
    for labels in known {
        let mut workspace = load_nodes(labels);
        assert_eq!(
            [of_row(&mut workspace, WasteGpuHours, By::User, "ann"), waste(&mut workspace).into()],
            [2.0; 2],
            "{}",
            labels(1)
        );
    }
    let unknown: [&dyn Fn(u32) -> String; 2] =
        [&|_| "Hostname=n2".to_owned(), &|node| format!("Hostname=dcgm-exporter-{node}")];
    for labels in unknown {
        let report = report(&mut load_nodes(labels));
        assert!(report["waste"]["gpu_hours"].is_null(), "{}", labels(1));
        noted(&report, "unknown_node");
    }
}

#[test]
fn a_job_holds_no_more_than_it_was_allocated() {
    let report = report(&mut faults("mig-label-on-all", &["dcgm.json", "sacct.txt"]));
    assert_eq!([&report["telemetry"]["waste_gpu_hours"], &report["waste"]["gpu_hours"]], [0.0; 2]);
    assert_close(&report["telemetry"]["gpu_hours"]["unallocated"], 2.0 * 3.0 / 7.0);
    assert_eq!(noted(&report, "label_beyond_allocation")["example"], "1");

    let gpu = |index: u32, job: u32| format!("Hostname=n1,UUID=u{index},gpu={index},hpc_job={job}");
    let jobs = jobs_of(&[&format!("ann|{GPU}|n1"), "bo|cpu=1|n1"]);
    // The busy GPU falls silent for an hour, and a job without GPUs has its label on a free one.
    let busy = (0..24).map(|tick| if (6..18).contains(&tick) { f64::NAN } else { 0.8 });
    let samples =
        [series("DCGM_FI_PROF_SM_ACTIVE", &gpu(0, 1), busy), activity(&gpu(1, 1), 0.0), activity(&gpu(2, 2), 0.0)];
    let report = analyze(&[jobs, reply(&samples)]);
    assert_eq!([&report["telemetry"]["waste_gpu_hours"], &report["waste"]["gpu_hours"]], [0.0; 2]);
}

#[test]
fn two_labels_on_both_instances_blame_neither_job() {
    let slice = "cpu=1,gres/gpu:3g.40gb=1|n1";
    let instance = |id: u32, job: u32, value| {
        activity(&format!("Hostname=n1,UUID=u,gpu=0,GPU_I_ID={id},GPU_I_PROFILE=3g.40gb,hpc_job={job}"), value)
    };
    let samples = reply(&[instance(1, 1, 0.8), instance(1, 2, 0.8), instance(2, 1, 0.0), instance(2, 2, 0.0)]);
    let mut workspace = load(&[jobs_of(&[&format!("ann|{slice}"), &format!("bo|{slice}")]), samples]);
    assert_close(&of_row(&mut workspace, WasteGpuHours, By::User, "(ambiguous: shared node)"), 2.0 * 3.0 / 7.0);
    assert!(["ann", "bo"].iter().all(|user| of_row(&mut workspace, WasteGpuHours, By::User, user).is_null()));
}

#[test]
fn a_pod_holds_no_more_than_it_requested() {
    let pod = "namespace=a,pod=p,container=c";
    let gpu = |index: u32, value| activity(&format!("Hostname=n1,UUID=u{index},gpu={index},{pod}"), value);
    let wasted = |count| {
        let asked = request(&format!("{pod},node=n1,resource=nvidia_com_gpu"), count);
        waste(&mut load(&[reply(&[gpu(0, 0.0), gpu(1, 0.8), asked])]))
    };
    assert_eq!([wasted(1.0), wasted(2.0)], [0.0, 2.0]);
}

#[test]
fn a_label_that_outlasts_its_job_is_not_the_jobs_waste() {
    let values = (0..72).map(|tick| if tick < 24 { 0.8 } else { 0.0 });
    let samples = reply(&[series("DCGM_FI_PROF_SM_ACTIVE", "Hostname=n1,UUID=u,gpu=0,hpc_job=1", values)]);
    assert_eq!(analyze(&[jobs_of(&[&format!("ann|{GPU}|n1")]), samples])["telemetry"]["waste_gpu_hours"], 0.0);
}

#[test]
fn a_job_is_not_given_a_free_gpu_where_its_own_may_have_no_samples() {
    let jobs = jobs_of(&[&format!("ann|{GPU}|n1")]);
    let idle = |node: &str, indexes: &[u32]| -> Vec<_> {
        indexes.iter().map(|index| activity(&format!("Hostname={node},UUID={node}-{index},gpu={index}"), 0.0)).collect()
    };
    let wasted = |samples: Vec<_>, sinfo: &str| waste(&mut load(&[&jobs, &reply(&samples), sinfo]));
    assert_eq!(wasted(idle("n1", &[0, 1]), ""), 2.0);
    assert_eq!(wasted(idle("n1", &[0, 2]), ""), 0.0);
    assert_eq!(wasted(idle("n1", &[0, 1]), "NODELIST|PARTITION|GRES\nn1|gpu|gpu:3\n"), 0.0);
    let one_short = [idle("n1", &[0, 1, 2]), idle("n2", &[0, 1, 2, 3])].concat();
    assert_eq!(wasted(one_short.clone(), ""), 0.0);
    assert_eq!(wasted(one_short, "NODELIST|PARTITION|GRES\nn1|gpu|gpu:3\n"), 2.0);
}

#[test]
fn the_new_names_come_in_their_own_units() {
    let mut workspace = faults("new-names", &["dcgm.json"]);
    set(&mut workspace, "labels_as_allocation", "true");
    let report = report(&mut workspace);
    assert_close(&report["telemetry"]["gpu_hours"]["parked"], 2.0);
    assert_close(&report["telemetry"]["energy_kwh"], 1.4);

    // A ratio in percent beside the old name, which is in percent anyway.
    let pod = |name: &str, pod: &str, value| {
        series(name, &format!("Hostname=n1,UUID={pod},namespace=a,pod={pod}"), [value; 24])
    };
    let mut workspace =
        load(&[reply(&[pod("DCGM_FI_DEV_GPU_UTIL_RATIO", "new", 60.0), pod("DCGM_FI_DEV_GPU_UTIL", "old", 60.0)])]);
    set(&mut workspace, "labels_as_allocation", "true");
    for pod in ["a/new", "a/old"] {
        assert_close(&of_row(&mut workspace, GpuUtilization, By::Pod, pod), 0.6);
    }
}
