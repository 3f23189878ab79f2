//! A planted Slurm day: the plan is written out as a sacct export and as samples, and the join must give it back.

use idletally::Workspace;
use serde_json::json;

use crate::common::{assert_close, diagnostic, jobs, load, noted, report, set};
use crate::{MIDNIGHT, assert_classes, row};

pub const NODES: [&str; 2] = ["g1", "g2"];
pub const GPUS_PER_NODE: usize = 4;

#[derive(Clone, Debug)]
pub struct Planned {
    pub id: u32,
    pub user: &'static str,
    /// Minutes after midnight.
    pub run: std::ops::Range<i64>,
    /// Node, GPU index and SM activity.
    pub gpus: Vec<(&'static str, usize, f64)>,
}

impl Planned {
    pub fn hours(&self) -> f64 {
        (self.run.end - self.run.start) as f64 / 60.0
    }

    pub fn zero_gpu_hours(&self) -> f64 {
        self.gpus.iter().filter(|gpu| gpu.2 == 0.0).count() as f64 * self.hours()
    }
}

fn job(id: u32, user: &'static str, run: std::ops::Range<i64>, gpus: &[(&'static str, usize, f64)]) -> Planned {
    Planned { id, user, run, gpus: gpus.to_vec() }
}

fn plan() -> Vec<Planned> {
    let both_nodes: Vec<_> =
        NODES.iter().flat_map(|&node| (0..GPUS_PER_NODE).map(move |gpu| (node, gpu, 0.7))).collect();
    vec![
        job(101, "ada", 25..265, &[("g1", 0, 0.8), ("g1", 1, 0.6), ("g1", 2, 0.0), ("g1", 3, 0.0)]),
        job(102, "bob", 70..250, &[("g2", 2, 0.0)]),
        job(103, "cy", 320..515, &both_nodes),
        job(104, "ada", 580..790, &[("g1", 1, 0.1), ("g1", 3, 0.0)]),
        job(105, "bob", 615..1000, &[("g2", 0, 0.9)]),
        // It shares its node with a job that was seen alone.
        job(106, "cy", 730..935, &[("g2", 1, 0.5), ("g2", 3, 0.0)]),
        job(107, "ada", 1105..1390, &[("g1", 2, 0.4)]),
    ]
}

fn written(minutes: i64) -> String {
    jiff::Timestamp::from_second(MIDNIGHT + minutes * 60).unwrap().strftime("%Y-%m-%dT%H:%M:%S").to_string()
}

/// As a cluster that is `offset` hours ahead of UTC writes it.
pub fn sacct(plan: &[Planned], offset: i64) -> String {
    let line = |job: &Planned| {
        let [start, end] = [job.run.start, job.run.end].map(|minutes| written(minutes + offset * 60));
        let is_on_one = job.gpus.iter().all(|gpu| gpu.0 == job.gpus[0].0);
        let nodes = if is_on_one { job.gpus[0].0 } else { "g[1-2]" };
        let (id, user, seconds, gpus) = (job.id, job.user, job.hours() * 3600.0, job.gpus.len());
        format!("{id}|{id}|{user}|COMPLETED|{start}|{end}|{seconds:.0}|cpu=8,gres/gpu={gpus}|{nodes}\n")
    };
    "JobID|JobIDRaw|User|State|Start|End|ElapsedRaw|AllocTRES|NodeList\n".to_owned()
        + &plan.iter().map(line).collect::<String>()
}

pub fn samples(plan: &[Planned], is_labelled: bool) -> String {
    let mut text =
        "timestamp,node,gpu,gpu_model,hpc_job,sm_active,gr_engine_active,fb_used_mib,fb_total_mib\n".to_owned();
    for minute in (0..1440).step_by(5) {
        let time = written(minute);
        for (node, index) in NODES.iter().flat_map(|&node| (0..GPUS_PER_NODE).map(move |index| (node, index))) {
            let held = plan
                .iter()
                .filter(|job| job.run.contains(&minute))
                .find_map(|job| job.gpus.iter().find(|gpu| (gpu.0, gpu.1) == (node, index)).map(|gpu| (job.id, gpu.2)));
            let label = held.filter(|_| is_labelled).map(|held| held.0.to_string()).unwrap_or_default();
            let sm = held.map_or(0.0, |held| held.1);
            let memory = if sm > 0.0 { 30_000 } else { 0 };
            text += &format!("{time}Z,{node},{index},NVIDIA A100,{label},{sm},{sm},{memory},80000\n");
        }
    }
    text
}

fn joined(plan: &[Planned], is_labelled: bool, offset: i64) -> Workspace {
    load(&[sacct(plan, offset), samples(plan, is_labelled)])
}

fn assert_is_the_plan(workspace: &mut Workspace, plan: &[Planned]) {
    let (jobs, report) = (jobs(workspace, "job_id,gpu_utilization,zero_gpu_hours"), report(workspace));
    for code in ["zone_offset", "ambiguous_owner", "no_allocation", "not_joined"] {
        assert_eq!(diagnostic(&report, code), None);
    }
    assert_eq!(jobs.len(), plan.len());
    for (job, planned) in jobs.iter().zip(plan) {
        let mean = planned.gpus.iter().map(|gpu| gpu.2).sum::<f64>() / planned.gpus.len() as f64;
        assert_eq!(job["job_id"], planned.id.to_string());
        assert_close(&job["gpu_utilization"], mean);
        assert_close(&job["zero_gpu_hours"], planned.zero_gpu_hours());
        let hours =
            |test: fn(f64) -> bool| planned.gpus.iter().filter(|gpu| test(gpu.2)).count() as f64 * planned.hours();
        let classes = json!({
            "idle": planned.zero_gpu_hours(), "low": hours(|sm| sm > 0.0 && sm < 0.2), "productive": hours(|sm| sm >= 0.2),
        });
        assert_classes(row(&report, "telemetry_by_job", &planned.id.to_string()), &classes);
    }
    for user in plan.iter().map(|job| job.user) {
        let waste = plan.iter().filter(|job| job.user == user).map(Planned::zero_gpu_hours).sum();
        assert_close(&row(&report, "telemetry_by_user", user)["waste_gpu_hours"], waste);
    }
    let held: f64 = plan.iter().map(|job| job.gpus.len() as f64 * job.hours()).sum();
    assert_close(&report["jobs"]["gpu_hours_by_evidence"]["telemetry"], held);
    assert_close(&report["jobs"]["zero_gpu_hours"], plan.iter().map(Planned::zero_gpu_hours).sum());
    assert_close(&report["telemetry"]["gpu_hours"]["unallocated"], 192.0 - held);
}

#[test]
fn jobs_are_joined_by_label() {
    assert_is_the_plan(&mut joined(&plan(), true, 0), &plan());
}

#[test]
fn jobs_are_joined_by_node_and_time() {
    assert_is_the_plan(&mut joined(&plan(), false, 0), &plan());
}

#[test]
fn twins_on_a_node_are_ambiguous_without_labels() {
    let twins = [job(1, "ada", 60..300, &[("g1", 0, 0.8)]), job(2, "bob", 60..300, &[("g1", 1, 0.0)])];
    assert_is_the_plan(&mut joined(&twins, true, 0), &twins);

    let mut workspace = joined(&twins, false, 0);
    let report = report(&mut workspace);
    assert!(noted(&report, "ambiguous_owner")["message"].as_str().unwrap().starts_with('8'));
    let ambiguous = row(&report, "telemetry_by_user", "(ambiguous: shared node)");
    assert_classes(ambiguous, &json!({ "productive": 4, "idle": 4 }));
    for job in jobs(&mut workspace, "gpu_utilization,zero_gpu_hours") {
        assert_eq!(job, json!({ "gpu_utilization": null, "zero_gpu_hours": null }));
    }
}

#[test]
fn a_job_is_given_the_idle_gpus_it_had_whichever_worked() {
    let large = job(1, "ada", 60..300, &[("g1", 0, 0.0), ("g1", 1, 0.0), ("g1", 2, 0.0)]);
    let mut workspace = joined(&[large, job(2, "bob", 60..300, &[("g1", 3, 0.8)])], false, 0);
    let report = report(&mut workspace);
    // The one busy GPU could be either job's, which leaves the larger at least two idle ones.
    assert_classes(row(&report, "telemetry_by_user", "ada"), &json!({ "idle": 8 }));
    let ambiguous = row(&report, "telemetry_by_user", "(ambiguous: shared node)");
    assert_classes(ambiguous, &json!({ "productive": 4, "idle": 4 }));
    let zero = jobs(&mut workspace, "zero_gpu_hours");
    assert_close(&zero[0]["zero_gpu_hours"], 8.0);
    assert!(zero[1]["zero_gpu_hours"].is_null());
}

#[test]
fn a_zone_offset_is_noticed_and_the_offered_zone_mends_it() {
    for (offset, is_labelled) in [(-5, false), (-5, true), (1, false), (1, true), (9, false), (-8, true)] {
        let mut workspace = joined(&plan(), is_labelled, offset);
        let report = report(&mut workspace);
        let message = noted(&report, "zone_offset")["message"].as_str().unwrap();
        assert!(message.contains(&format!("{:+} h", -offset)), "{message}");
        if !is_labelled {
            assert!(report["jobs"]["zero_gpu_hours"].is_null() && report["telemetry"]["waste_gpu_hours"].is_null());
        }
        let zone = message.split_once("written in ").and_then(|rest| rest.1.split('.').next()).expect(message);
        set(&mut workspace, "timezone", zone);
        assert_is_the_plan(&mut workspace, &plan());
    }
}

#[test]
fn jobs_that_start_on_every_hour_are_no_offset() {
    let hourly = |hour: u32| {
        let start = i64::from(hour) * 60;
        job(hour + 1, "ada", start..start + 40, &[("g1", 0, if hour.is_multiple_of(3) { 0.0 } else { 0.8 })])
    };
    let plan: Vec<_> = (0..24).map(hourly).collect();
    for is_labelled in [false, true] {
        assert_is_the_plan(&mut joined(&plan, is_labelled, 0), &plan);
    }
}
