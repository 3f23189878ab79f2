//! An idle policy on jobs whose every sample is planted.

use idletally::Workspace;
use idletally::query::whatif::Scenario;

use crate::common::load;
use crate::{HOUR, MONDAY, job, range, sacct, what_if};

/// For each GPU of a node, its hours: `#` works, `.` is quiet, and a space has no sample.
const NODES: [(&str, &[&str]); 5] = [
    ("n1", &["##........", "#........."]),
    ("n2", &["#...######"]),
    ("n3", &["##########", ".........."]),
    ("n4", &["#. .######"]),
    ("n5", &["#..       "]),
];

/// A job of ten hours on each node, and one that waits all that time for two GPUs.
pub fn cluster() -> Workspace {
    let mut samples = "timestamp,gpu_uuid,node,sm_active,gr_engine_active\n".to_owned();
    for (node, gpu, hours) in
        NODES.iter().flat_map(|(node, gpus)| gpus.iter().enumerate().map(move |(gpu, own)| (node, gpu, own)))
    {
        for (mark, hour) in hours.chars().zip(0..).filter(|(mark, _)| *mark != ' ') {
            let level = if mark == '#' { 0.9 } else { 0.0 };
            (0..12).for_each(|step| {
                samples += &format!("{},GPU-{node}-{gpu},{node},{level},{level}\n", MONDAY + hour * HOUR + step * 300)
            });
        }
    }
    let mut jobs: Vec<_> = NODES.iter().map(|(node, gpus)| job("ann", gpus.len() as i64, node, [0, 0, 10])).collect();
    jobs.push(job("bo", 2, "n1", [0, 10, 11]));
    load(&[sacct(&jobs), samples])
}

fn after(time: &str) -> Scenario {
    let mut scenario = Scenario::default();
    scenario.cancel_idle_after = Some(Scenario::read_idle_time(time).unwrap());
    scenario
}

#[test]
fn a_job_is_cancelled_once_all_its_gpus_have_been_quiet() {
    let mut workspace = cluster();
    // At 90 minutes: job 1 at 3.5 with 2 GPUs, and jobs 2 and 5 at 2.5. The gap of job 4 breaks its pause.
    // At 30 minutes they go an hour sooner, and job 4 goes too, at 1.5. At 4 hours only job 1 does, at 6.
    for (time, jobs, freed, wrong, unknown) in
        [("90m", 3, 28.0, 1, 1), ("30m", 4, 40.5, 2, 1), ("4h", 1, 8.0, 0, 0), ("24h", 0, 0.0, 0, 0)]
    {
        let policy = what_if(&mut workspace, &after(time)).idle_policy.unwrap();
        assert_eq!(
            (policy.jobs, policy.jobs_that_worked_later, policy.jobs_unmeasured_later),
            (jobs, wrong, unknown),
            "{time}"
        );
        assert!((policy.freed_gpu_hours - freed).abs() < 1e-6, "{time}: {}", policy.freed_gpu_hours);
    }
    assert_eq!(range(&what_if(&mut workspace, &after("4h")), "gpu"), [12.0, 12.0]);
}

#[test]
fn without_evidence_there_is_no_policy_and_a_note_says_why() {
    let answer = what_if(&mut load(&[sacct(&[job("ann", 1, "n1", [0, 0, 10])])]), &after("1h"));
    assert!(answer.idle_policy.is_none() && answer.notes[0].contains("the idle policy cannot be tried"));
}

#[test]
fn jobstats_shows_only_jobs_that_were_at_zero_throughout() {
    let line = |id: u32, percents: &str| {
        let summary =
            format!(r#"{{"gpus":2,"total_time":36000,"nodes":{{"n{id}":{{"gpu_utilization":{percents}}}}}}}"#);
        let comment =
            base64::Engine::encode(&base64::engine::general_purpose::STANDARD, crate::common::gzip(summary.as_bytes()));
        format!("{id}|{MONDAY}|{MONDAY}|{}|gres/gpu=2|n{id}|COMPLETED|JS1:{comment}\n", MONDAY + 10 * HOUR)
    };
    let export = "JobID|Submit|Start|End|AllocTRES|NodeList|State|AdminComment\n".to_owned()
        + &line(1, r#"{"0":0,"1":0}"#)
        + &line(2, r#"{"0":0,"1":3}"#);
    let policy = what_if(&mut load(&[export]), &after("1h")).idle_policy.unwrap();
    assert_eq!((policy.jobs, policy.freed_gpu_hours, policy.jobs_that_worked_later), (1, 18.0, 0));
}
