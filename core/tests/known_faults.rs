//! Faults that other tools were reported to have. The inputs and right values are model-labelled.

mod common;

use common::*;
use idletally::{Dimension, Filter};
use serde_json::{Value, json};

mod sacct {
    use super::*;

    fn job(text: &str, columns: &str) -> Value {
        let mut all = jobs(&mut load(&[text]), columns);
        assert_eq!(all.len(), 1, "{all:?}");
        all.remove(0)
    }

    fn column(text: &str, key: &str) -> Value {
        jobs(&mut load(&[text]), key).iter().map(|job| job[key].clone()).collect()
    }

    /// troycomi/reportseff#30
    #[test]
    fn a_pipe_in_a_name_shifts_nothing() {
        let text = "JobID|JobName|AllocCPUS|Elapsed|State\n1|a|b|2|01:00:00|COMPLETED\n";
        assert_eq!(job(text, "name,cpu_hours"), json!({"name": "a|b", "cpu_hours": 2.0}));
    }

    /// troycomi/reportseff#41
    #[test]
    fn max_rss_is_of_one_task() {
        let text = "JobID|NTasks|ReqMem|MaxRSS\n3||8G|\n3.0|4||1G\n";
        assert_eq!(column(text, "peak_memory_mib"), json!([4096.0]));
        assert_eq!(column(text, "memory_efficiency"), json!([0.5]));
    }

    /// troycomi/reportseff#73
    #[test]
    fn the_largest_step_gives_the_peak() {
        let text = "JobID|NTasks|ReqMem|MaxRSS\n5||20G|\n5.batch|1||5M\n5.0|1||15G\n";
        assert_eq!(column(text, "memory_efficiency"), json!([0.75]));
        assert_close(&analyze(&[text])["jobs"]["memory_efficiency"], 0.75);
    }

    /// troycomi/reportseff#60
    #[test]
    fn a_state_filter_keeps_the_steps() {
        let mut workspace = load(&["JobID|State|NTasks|ReqMem|MaxRSS\n6|TIMEOUT||4G|\n6.batch|CANCELLED|1||2G\n"]);
        let state = |name: &str| Filter { period: None, terms: vec![(Dimension::State, name.to_owned())] };
        for filter in [Filter::default(), state("TIMEOUT")] {
            let figures = &filtered(&mut workspace, &filter)["jobs"];
            assert_eq!((&figures["records"], &figures["memory_efficiency"]), (&json!(1), &json!(0.5)));
        }
        assert_eq!(filtered(&mut workspace, &state("CANCELLED"))["jobs"]["records"], 0);
    }

    /// troycomi/reportseff#12
    #[test]
    fn a_sites_own_comment_is_no_summary() {
        let report = analyze(&["JobID|AdminComment|AllocCPUS|Elapsed\n7|{\"site\":\"x\"}|2|02:00:00\n"]);
        assert_close(&report["jobs"]["cpu_hours"], 4.0);
        assert_eq!(diagnostic(&report, "bad_jobstats"), None);
    }

    /// troycomi/reportseff#25
    #[test]
    fn both_runs_of_a_requeued_job_count() {
        let report = analyze(&["JobID|Submit|State|AllocCPUS|Elapsed\n\
            8|2025-01-01T00:00:00|REQUEUED|2|03:00:00\n8|2025-01-01T03:00:05|COMPLETED|2|01:00:00\n"]);
        assert_eq!(report["jobs"]["records"], 2);
        assert_close(&report["jobs"]["cpu_hours"], 8.0);
    }

    /// troycomi/reportseff#86
    #[test]
    fn a_summary_without_memory_leaves_it_to_the_step() {
        let text = "JobID|AdminComment|NTasks|ReqMem|MaxRSS\n9|JS1:H4sIAAAAAAACA6tWystPSS1WsqpWyjMEkckFpUCeoY5SSX5JYk58\
            SWZuKpBrYWAAE8lNzc0vqlSyMjGyNLE0MzeyNKutRVVtbAZSnQ42yKAWAFuOow1iAAAA||4G|\n9.batch||1||1G\n";
        assert_eq!(column(text, "memory_efficiency"), json!([0.25]));
        assert_eq!(diagnostic(&analyze(&[text]), "bad_jobstats"), None);
    }

    /// troycomi/reportseff#19
    #[test]
    fn an_unused_gpu_is_zero_and_not_missing() {
        let report =
            analyze(&["JobID|AdminComment|Elapsed|AllocTRES\n10|JS1:H4sIAAAAAAACA6tWystPSS1WsqpWyjMEkckFpUCeoY5S\
            SX5JYk58SWZuKpBrYWCgo5ReUBpfWpKZk1mVWJKZnwdSbaBkBZQAarQwqK2tRdVkbgTVBDTPqBYA\
            hGGadGkAAAA=|02:00:00|cpu=1,gres/gpu=2\n"]);
        assert_close(&report["jobs"]["gpu_hours"], 4.0);
        assert_close(&report["jobs"]["zero_gpu_hours"], 2.0);
        assert_close(&report["jobs"]["gpu_utilization"], 0.4);
    }

    /// NordicHPC/slurm2sql#3
    #[test]
    fn a_time_limit_may_be_a_word() {
        let text = "JobID|Timelimit|Elapsed\n11|Partition_Limit|00:00:00\n12|UNLIMITED|01:00:00\n";
        assert_eq!(column(text, "time_efficiency"), json!([null, null]));
    }

    /// NordicHPC/slurm2sql#18
    #[test]
    fn gpuutil_is_a_peak_added_over_gpus() {
        let text = "JobID|Elapsed|AllocTRES|TRESUsageInTot\n13|01:00:00|cpu=4,gres/gpu=2|\n\
            13.batch|01:00:00|cpu=4,gres/gpu=2|gres/gpumem=9G,gres/gpuutil=180\n";
        let expected = json!({"gpu_peak": 0.9, "gpu_utilization": null, "gpu_hours": 2.0});
        assert_eq!(job(text, "gpu_peak,gpu_utilization,gpu_hours"), expected);
    }

    /// neilmunday/slurm-mail#58
    #[test]
    fn a_job_cancelled_in_the_queue_has_no_wait() {
        let text = "JobID|Submit|Start|End|State|TimelimitRaw\n\
            14|2025-01-01T10:00:00|None|2025-01-01T10:05:00|CANCELLED by 1000|Partition_Limit\n";
        let expected = json!({"state": "CANCELLED", "start": null, "wait_seconds": null});
        assert_eq!(job(text, "state,start,wait_seconds"), expected);
    }

    /// ycrc/seff-array#22
    #[test]
    fn old_requests_are_per_cpu_or_per_node() {
        let text = "JobID|ReqMem|AllocCPUS|NNodes\n16|2Gc|8|2\n17|2Gn|8|2\n";
        assert_eq!(column(text, "memory_mib"), json!([16384.0, 4096.0]));
    }

    /// ycrc/seff-array#15
    #[test]
    fn waiting_array_tasks_share_a_row() {
        let report =
            analyze(&["JobID|State|AllocCPUS|Elapsed\n18_1|COMPLETED|1|01:00:00\n18_[2-10%3]|PENDING|1|00:00:00\n"]);
        assert_eq!(report["jobs"]["pending_tasks"], 9);
        assert_close(&report["jobs"]["cpu_hours"], 1.0);
    }

    /// snakemake/snakemake-executor-plugin-slurm#337
    #[test]
    fn the_request_and_the_usage_are_joined() {
        let text = "JobID|NTasks|ReqMem|MaxRSS\n21||1000M|\n21.0|1||250M\n";
        assert_eq!(column(text, "memory_efficiency"), json!([0.25]));
    }

    /// snakemake/snakemake-executor-plugin-slurm#361
    #[test]
    fn durations_have_days_and_fractions() {
        let text = "JobID|AllocCPUS|Elapsed|TotalCPU\n22|2|1-00:00:00|1-12:00:00\n23|1|00:01:00|00:30.000\n";
        assert_eq!(column(text, "cpu_efficiency"), json!([0.75, 0.5]));
    }

    /// PrincetonUniversity/jobstats#53
    #[test]
    fn typed_and_untyped_gpus_are_one_count() {
        let text =
            "JobID|Elapsed|AllocTRES\n24|01:00:00|cpu=1,gres/gpu:x1=2\n25|01:00:00|cpu=1,gres/gpu:x1=2,gres/gpu=2\n";
        assert_eq!(column(text, "gpu_hours"), json!([2.0, 2.0]));
    }

    /// NVIDIA/cloudai#461
    #[test]
    fn states_cut_by_fixed_width_are_known() {
        let text =
            "JobID             State \n------------ ---------- \n28           CANCELLED+ \n29           OUT_OF_ME+ \n";
        assert_eq!(column(text, "state"), json!(["CANCELLED", "OUT_OF_MEMORY"]));
    }

    /// nauhpc/jobstats#4
    #[test]
    fn an_impossible_efficiency_stays_out_of_the_average() {
        let report = analyze(&["JobID|AllocCPUS|Elapsed|TotalCPU\n31|2|00:30:00|20:00:00\n"]);
        assert_close(&report["jobs"]["cpu_hours"], 1.0);
        assert_eq!(report["jobs"]["cpu_efficiency"], Value::Null);
        noted(&report, "impossible_ratio");
    }
}

mod telemetry {
    use super::*;

    const REQUESTS: &str = "namespace,pod,node,gpu_requested";

    /// Each row is given with the hour of 2 March 2026 that it stands for.
    fn table<T: std::fmt::Display>(header: &str, rows: impl IntoIterator<Item = (u32, T)>) -> String {
        let rows = rows.into_iter().map(|(hour, row)| format!("2026-03-02T{hour:02}:00:00Z,{row}\n"));
        format!("timestamp,{header}\n{}", rows.collect::<String>())
    }

    fn hourly(inputs: &[String]) -> idletally::Workspace {
        let mut workspace = load(inputs);
        set(&mut workspace, "step_seconds", "3600");
        set(&mut workspace, "pricing.gpu_hour.default", "2");
        set(&mut workspace, "labels_as_allocation", "true");
        workspace
    }

    /// NVIDIA/dcgm-exporter#587
    #[test]
    fn a_time_sliced_gpu_counts_once() {
        let samples = ["p1", "p2", "p3"].map(|pod| (0, format!("GPU-a,ns,{pod},0.6")));
        let report = report(&mut hourly(&[table("gpu_uuid,namespace,pod,gr_engine_active", samples)]));
        assert_close(&report["telemetry"]["capacity_gpu_hours"], 1.0);
        assert_close(&report["telemetry"]["held_cost"], 2.0);
        assert_close(&report["telemetry"]["utilization"], 0.6);
        let pods = rows(&report, "telemetry_by_pod");
        assert_eq!(pods.len(), 3);
        pods.iter().for_each(|pod| assert_close(&pod["productive"], 1.0 / 3.0));
    }

    /// NVIDIA/dcgm-exporter#307
    #[test]
    fn a_sharer_without_a_label_is_not_blamed() {
        let samples = table("gpu_uuid,node,namespace,pod,gr_engine_active", [(0, "GPU-a,n1,ns,p1,0.9")]);
        let requests = table(REQUESTS, [(0, "ns,p1,n1,1"), (0, "ns,p2,n1,1")]);
        let figures = &report(&mut hourly(&[samples, requests]))["telemetry"];
        assert_close(&figures["held_gpu_hours"], 1.0);
        assert_close(&figures["requested_gpu_hours"], 2.0);
        assert_close(&figures["waste_gpu_hours"], 0.0);
    }

    /// NVIDIA/dcgm-exporter#216
    #[test]
    fn gpu_util_of_zero_under_mig_is_not_idleness() {
        let header = "UUID,GPU_I_ID,namespace,pod,DCGM_FI_DEV_GPU_UTIL,DCGM_FI_PROF_GR_ENGINE_ACTIVE";
        let figures = &report(&mut hourly(&[table(header, [(0, "GPU-a,1,ns,p1,0,0.8")])]))["telemetry"];
        assert_close(&figures["gpu_hours"]["productive"], 1.0);
        assert_close(&figures["waste_gpu_hours"], 0.0);
    }

    /// NVIDIA/dcgm-exporter#418
    #[test]
    fn a_wild_sample_is_dropped_and_not_clamped() {
        let samples = (0..).zip([40, 250_000, 60].map(|percent| format!("GPU-a,ns,p1,{percent}")));
        let report = report(&mut hourly(&[table("UUID,namespace,pod,DCGM_FI_DEV_GPU_UTIL", samples)]));
        assert_close(&rows(&report, "readings")[0]["mean"], 0.5);
        assert_close(&report["telemetry"]["gpu_hours"]["no_data"], 1.0);
        assert_eq!(noted(&report, "out_of_range")["line"], 3);
    }

    /// NVIDIA/dcgm-exporter#662
    #[test]
    fn a_prof_metric_stuck_at_zero_is_no_waste() {
        let samples = (0..2).map(|hour| (hour, "GPU-a,ns,p1,0,99,600"));
        let report = report(&mut hourly(&[table("UUID,namespace,pod,gr_engine_active,gpu_util,power_watts", samples)]));
        noted(&report, "contradictory_readings");
        assert_close(&report["telemetry"]["waste_cost"], 0.0);
    }

    /// NVIDIA/gpu-monitoring-tools#188
    #[test]
    fn frozen_readings_are_pointed_out() {
        let samples = (0..24).map(|hour| (hour, "GPU-a,ns,p1,0.731442,287.113"));
        let report = report(&mut hourly(&[table("UUID,namespace,pod,gr_engine_active,power_watts", samples)]));
        noted(&report, "frozen_readings");
    }

    /// NVIDIA/dcgm-exporter#363
    #[test]
    fn the_exporter_owns_nothing() {
        let samples = [(0, "GPU-a,monitoring,dcgm-exporter-x,0"), (0, "GPU-b,monitoring,dcgm-exporter-x,0.9")];
        let report = report(&mut hourly(&[table("UUID,namespace,pod,gr_engine_active", samples)]));
        assert_eq!(report["telemetry"]["waste_gpu_hours"].as_f64().unwrap_or(0.0), 0.0);
        assert!(!report["tables"]["telemetry_by_pod"].to_string().contains("dcgm-exporter-x"));
    }

    /// prometheus-operator/kube-prometheus#373
    #[test]
    fn a_finished_pod_holds_nothing() {
        let samples = (0..4).map(|hour| (hour, if hour == 0 { "GPU-a,n1,ns,p1,0.8" } else { "GPU-a,n1,,,0" }));
        let requests = table(REQUESTS, (0..4).map(|hour| (hour, "ns,p1,n1,1")));
        let samples = table("gpu_uuid,node,namespace,pod,sm_active", samples);
        let figures = &report(&mut hourly(&[samples, requests]))["telemetry"];
        assert_close(&figures["held_gpu_hours"], 1.0);
        assert_close(&figures["gpu_hours"]["unallocated"], 3.0);
        assert_close(&figures["waste_gpu_hours"], 0.0);
    }

    /// opencost/opencost#3900
    #[test]
    fn held_and_used_cost_are_apart() {
        let samples = table("gpu_uuid,namespace,pod,sm_active", (0..10).map(|hour| (hour, "GPU-a,ns,p1,0.25")));
        let figures = &report(&mut hourly(&[samples]))["telemetry"];
        assert_close(&figures["held_cost"], 20.0);
        assert_close(&figures["used_cost"], 5.0);
    }

    /// grafana/grafana#103302
    #[test]
    fn a_browsers_zone_makes_no_false_waste() {
        let samples = "timestamp,gpu_uuid,node,sm_active\n2026-03-02 09:00:00,GPU-a,n1,0.8\n".to_owned();
        let mut workspace = hourly(&[samples, table(REQUESTS, [(14, "ns,p1,n1,1")])]);
        let before = report(&mut workspace);
        noted(&before, "allocation_mismatch");
        assert_eq!(before["telemetry"]["waste_gpu_hours"].as_f64().unwrap_or(0.0), 0.0);
        set(&mut workspace, "timezone", "America/New_York");
        let after = report(&mut workspace);
        assert_eq!(diagnostic(&after, "allocation_mismatch"), None);
        assert_close(&after["telemetry"]["held_gpu_hours"], 1.0);
        assert_close(&after["telemetry"]["gpu_hours"]["productive"], 1.0);
    }

    /// grafana/grafana#14578
    #[test]
    fn the_legacy_export_has_thousands_commas() {
        let text = "Series;Time;Value\n\"GPU 0\";\"2026-03-02T12:00:00+11:00\";40,960.5\n";
        let mut workspace = load_with(&[text], &with_metric("DCGM_FI_DEV_FB_USED"));
        set(&mut workspace, "step_seconds", "3600");
        assert_close(&rows(&report(&mut workspace), "readings")[0]["mean"], 40960.5);
        let from = 1_772_413_200;
        let one_to_two = Filter { period: Some(idletally::time::Period { from, to: from + 3600 }), terms: Vec::new() };
        assert_close(&filtered(&mut workspace, &one_to_two)["telemetry"]["capacity_gpu_hours"], 1.0);
    }
}
