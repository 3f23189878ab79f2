//! Parts of cards: MIG instances, fractions, shards and MPS.

use idletally::query::{By, Measure::*};
use serde_json::Value;

use crate::common::*;
use crate::{activity, fault, faults, jobs_of, of_row, reply, request, series, waste};

const POD: &str = "namespace=a,pod=p,container=c";

#[test]
fn an_instance_that_reads_above_one_is_busy() {
    let mut workspace = faults("mig-above-one", &["at-1.6.json"]);
    set(&mut workspace, "labels_as_allocation", "true");
    let busy = report(&mut workspace);
    assert_close(&busy["telemetry"]["gpu_hours"]["productive"], 2.0 * 2.0 * 3.0 / 7.0);
    assert_eq!(diagnostic(&busy, "percent_scale"), None);
    assert_eq!(report(&mut faults("mig-above-one", &["dmon.txt"]))["telemetry"]["coverage"], 1.0);
    noted(&analyze(&[reply(&[activity("UUID=u,GPU_I_ID=1,GPU_I_PROFILE=1g.10gb", 80.0)])]), "percent_scale");
}

#[test]
fn gpu_util_says_nothing_of_an_instance() {
    let labels = format!("UUID=u,GPU_I_ID=1,GPU_I_PROFILE=1g.10gb,{POD}");
    let mut workspace = load(&[reply(&[series("DCGM_FI_DEV_GPU_UTIL", &labels, [0.0; 24])])]);
    set(&mut workspace, "labels_as_allocation", "true");
    assert_eq!(waste(&mut workspace), 0.0);
}

#[test]
fn slices_weigh_their_share_of_the_model_under_both_strategies() {
    for name in ["mig-single.json", "rtxpro.json"] {
        let report = report(&mut faults("hardware", &[name]));
        assert_close(&report["telemetry"]["requested_gpu_hours"], 10.0);
        assert_close(&report["telemetry"]["capacity_gpu_hours"], 10.0);
        assert_close(&report["waste"]["allocated_gpu_hours"], 10.0);
    }
    for (gres, cards) in
        [("a30_1g.6gb", 0.25), ("2g.12gb", 0.5), ("rtx_pro_6000_1g.24gb", 0.25), ("h100_1g.24gb", 1.0 / 7.0)]
    {
        let mut workspace = load(&[jobs_of(&[&format!("ann|gres/gpu:{gres}=1|n1")])]);
        assert_close(&of_row(&mut workspace, AllocatedGpuHours, By::User, "ann"), 2.0 * cards);
    }
    let quarter = "Hostname=n1,UUID=u,gpu=0,GPU_I_ID=3,GPU_I_PROFILE=1g.24gb,hpc_job=1,modelName=NVIDIA RTX PRO 6000";
    assert_eq!(waste(&mut load(&[jobs_of(&["ann|gres/gpu:1g.24gb=1|n1"]), reply(&[activity(quarter, 0.0)])])), 0.5);
}

#[test]
fn a_request_counts_the_cards_that_its_resources_come_to() {
    let fraction = report(&mut faults("card-fraction", &["dcgm.json"]));
    assert_eq!([&fraction["telemetry"]["requested_gpu_hours"], &fraction["waste"]["gpu_hours"]], [0.5; 2]);
    let cases: [(&[(&str, f64)], f64); 5] = [
        (&[("nvidia_com_gpu", 2.0), ("nvidia_com_gpucores", 10.0), ("nvidia_com_gpumem_percentage", 50.0)], 1.0),
        (&[("volcano_sh_vgpu_number", 1.0), ("volcano_sh_vgpu_cores", 30.0), ("volcano_sh_vgpu_memory", 3000.0)], 0.3),
        (&[("nvidia_com_gpu", 1.0), ("nvidia_com_gpucores", 0.0)], 1.0),
        (&[("nvidia_com_gpu", 1.0), ("aliyun_com_gpu_mem", 24.0), ("cpu", 8.0)], 1.0),
        (&[("nvidia_com_mig_1g_10gb", 2.0), ("nvidia_com_mig_3g_40gb", 1.0)], 5.0 / 7.0),
    ];
    for (resources, cards) in cases {
        let asked = resources.iter().map(|(name, count)| request(&format!("{POD},node=n1,resource={name}"), *count));
        let all: Vec<Value> = asked.chain([activity(&format!("Hostname=n1,UUID=u,{POD}"), 0.8)]).collect();
        assert_close(&analyze(&[reply(&all)])["telemetry"]["requested_gpu_hours"], 2.0 * cards);
    }
}

#[test]
fn a_gpu_is_held_by_the_job_that_has_its_shards() {
    for gres in ["gres/shard=8", "gres/shard:a100=8,gres/shard=8", "gres/mps=100"] {
        let mut workspace = load(&[fault("shards/sacct.txt").replace("gres/shard=8", gres), fault("shards/dcgm.json")]);
        let report = report(&mut workspace);
        assert_eq!([&report["telemetry"]["gpu_hours"]["unallocated"], &report["jobs"]["gpu_hours"]], [0.0, 10.0]);
        assert_eq!(["ann", "bea"].map(|user| of_row(&mut workspace, WasteGpuHours, By::User, user)), [10.0, 0.0]);
    }
}

#[test]
fn a_job_with_a_whole_gpu_is_not_blamed_for_one_that_is_in_shards() {
    let mut workspace = faults("shards", &["mixed.txt", "mixed.json"]);
    assert_eq!(report(&mut workspace)["telemetry"]["gpu_hours"]["unallocated"], 0.0);
    assert_eq!(of_row(&mut workspace, WasteGpuHours, By::User, "bea"), Value::Null);
    assert_eq!(of_row(&mut workspace, WasteGpuHours, By::User, "(ambiguous: shared node)"), 10.0);
}

#[test]
fn a_shard_weighs_its_share_of_the_card_or_is_unknown() {
    let jobs = jobs_of(&["ann|cpu=1,gres/shard=2|n1", "bo|cpu=1,gres/shard=4|n1"]);
    let sinfo = "NODELIST|PARTITION|GRES\nn1|gpu|gpu:a100:1(S:0),shard:a100:8(S:0)\n".to_owned();
    let samples = reply(&[activity("Hostname=n1,UUID=u,gpu=0", 0.0)]);
    let both = |files: &[&String], measure| ["ann", "bo"].map(|user| of_row(&mut load(files), measure, By::User, user));
    assert_eq!(both(&[&jobs, &sinfo], AllocatedGpuHours), [0.5, 1.0]);
    assert_eq!(both(&[&jobs, &sinfo, &samples], WasteGpuHours), [0.5, 1.0]);
    // The one card holds six at once.
    let [ann, bo] = both(&[&jobs, &samples], WasteGpuHours);
    assert!(is_close(&ann, 2.0 / 3.0) && is_close(&bo, 4.0 / 3.0), "{ann} {bo}");
    noted(&analyze(&[&jobs, &samples]), "shard_share_inferred");
    assert_eq!(both(&[&jobs], AllocatedGpuHours), [Value::Null, Value::Null]);
    assert_eq!(noted(&analyze(&[&jobs]), "unknown_shard_share")["count"], 2);
}
