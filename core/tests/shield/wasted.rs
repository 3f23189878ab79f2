//! A job that works for an hour and then hangs is never at 0%.

use idletally::time::{HOUR, Period};
use idletally::{Filter, Workspace};

use crate::common::*;
use crate::{alert, notices};

const MONDAY: i64 = 1_772_409_600;

/// Three jobs of 50 hours on a GPU each, which work for their first hour, 30 hours, and throughout.
fn cluster() -> Workspace {
    let mut jobs = "JobID|User|State|Start|End|ElapsedRaw|NodeList|AllocTRES\n".to_owned();
    let mut samples = "timestamp,Hostname,gpu,hpc_job,sm_active\n".to_owned();
    for (id, user, hours) in [(1, "ann", 1), (2, "bea", 30), (3, "cyd", 50)] {
        jobs += &format!("{id}|{user}|TIMEOUT|{MONDAY}|{}|180000|n{id}|cpu=1,gres/gpu=1\n", MONDAY + 50 * HOUR);
        for at in (0..50 * HOUR).step_by(600) {
            let activity = if at < hours * HOUR { 0.6 + (at % 7) as f64 / 100.0 } else { 0.0 };
            samples += &format!("{},n{id},0,{id},{activity}\n", MONDAY + at);
        }
    }
    load(&[jobs, samples])
}

#[test]
fn the_hang_is_found_and_only_the_window_counts() {
    let (mut workspace, all) = (cluster(), Filter::default());
    assert!(alert(&mut workspace, &all, "zero-util-gpu-hours")["rows"].as_array().unwrap().is_empty());
    let found = alert(&mut workspace, &all, "wasted-gpu-hours");
    assert_eq!((found["rows"].as_array().unwrap().len(), &found["due"]), (2, &serde_json::json!(["ann"])));
    assert_close(&found["rows"][0]["gpu_hours"], 49.0);
    assert_close(&found["rows"][1]["gpu_hours"], 20.0);
    let (_, body) = &notices(&mut workspace, &all)["notice-ann-wasted-gpu-hours.eml"];
    assert!(body.contains("49 GPU-hours in all") && body.contains("GPU telemetry"), "{body}");

    let first_day = Filter { period: Some(Period { from: MONDAY, to: MONDAY + 24 * HOUR }), terms: Vec::new() };
    let found = alert(&mut workspace, &first_day, "wasted-gpu-hours");
    assert!(found["rows"].as_array().unwrap().len() == 1 && found["due"].as_array().unwrap().is_empty());
    assert_close(&found["rows"][0]["gpu_hours"], 23.0);

    set(&mut workspace, "alerts.wasted-gpu-hours.gpu_hours_threshold_user", "20");
    set(&mut workspace, "alerts.wasted-gpu-hours.gpu_hours_threshold_admin", "21");
    let found = alert(&mut workspace, &all, "wasted-gpu-hours");
    assert_eq!((found["rows"].as_array().unwrap().len(), found["due"].as_array().unwrap().len()), (1, 2));
}
