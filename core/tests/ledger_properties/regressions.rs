//! The smallest clusters on which the ledger has been wrong. Each expected figure is worked out by hand.

use std::ops::Range;

use idletally::Filter;
use idletally::query::By;

use crate::cluster::{Activity, Cluster, Device, Gpu, HORIZON, HOUR, Model, Node, Record, Role, Run, STEP};
use crate::common;
use crate::exports::{self, Exports, Spelling};
use crate::figures::{self, Figures, Rows, is_close};

const STEPS: usize = (HORIZON / STEP) as usize;

/// One node of four cards, with no sample missing.
fn node(role: Role, runs: Vec<Run>) -> Cluster {
    let devices = vec![Device { sevenths: 7, is_sampled: vec![true; STEPS] }; 4];
    Cluster { seed: 0, nodes: vec![Node { role, model: Model::A100, devices }], runs }
}

fn gpu(device: usize, activity: Activity) -> Gpu {
    Gpu { node: 0, device, activity: vec![activity; STEPS] }
}

fn job(id: usize, span: Range<i64>, gpus: Vec<Gpu>) -> Run {
    let record = Record { state: "COMPLETED", has_jobstats: false, peak_percent: None };
    Run { id, user: 0, span, gpus, record: Some(record) }
}

fn with_jobstats(run: Run) -> Run {
    Run { record: run.record.map(|record| Record { has_jobstats: true, ..record }), ..run }
}

fn by_job_and_class(exports: &Exports) -> Rows {
    let files = [exports.jobs.text(), exports.samples.text(), exports::prices()];
    figures::rows(&common::load(&files).scope(&Filter::default()), &[By::Job, By::Class], &[])
}

fn ledger(cluster: &Cluster) -> Rows {
    by_job_and_class(&Exports::of(cluster, &Spelling::plain(cluster)))
}

fn of_job(rows: &Rows, id: usize) -> Figures {
    figures::sum(rows.iter().filter(|(values, _)| values[0] == id.to_string()).map(|(_, figures)| *figures))
}

#[test]
fn the_end_of_a_last_sample_does_not_make_a_run_long_enough() {
    // Both have six samples, which stand for 30 minutes.
    let ghost = |id: usize, minutes: i64| job(id, 0..minutes * 60, vec![gpu(id, Activity::Ghost)]);
    let rows = ledger(&node(Role::Labelled, vec![ghost(1, 26), ghost(2, 30)]));
    assert!(of_job(&rows, 1).waste == 0.0 && is_close(of_job(&rows, 2).waste, 0.5), "{rows:#?}");
}

#[test]
fn low_use_that_jobstats_shows_is_not_counted_again_for_a_neighbour() {
    let slow = with_jobstats(job(1, 0..HOUR, vec![gpu(0, Activity::Low)]));
    let rows = ledger(&node(Role::Shared, vec![slow, job(2, 0..HOUR, vec![gpu(1, Activity::Productive)])]));
    assert!(is_close(figures::sum(rows.values().copied()).low, 1.0), "{rows:#?}");
}

#[test]
fn a_job_is_not_given_a_spare_gpu_while_its_own_may_work_unseen() {
    let mut own = gpu(0, Activity::Idle);
    own.activity[12..].fill(Activity::Productive);
    let mut cluster = node(Role::Shared, vec![job(1, 0..2 * HOUR, vec![own])]);
    cluster.nodes[0].devices[0].is_sampled[12..24].fill(false);
    let rows = ledger(&cluster);
    assert!(is_close(of_job(&rows, 1).waste, 1.0), "{rows:#?}");
}

#[test]
fn a_job_is_not_given_a_spare_gpu_on_a_node_that_must_have_unsampled_ones() {
    let whole_node = job(1, 0..HOUR, (0..4).map(|device| gpu(device, Activity::Productive)).collect());
    let unseen = job(2, 2 * HOUR..3 * HOUR, vec![gpu(3, Activity::Productive)]);
    let mut cluster = node(Role::Shared, vec![whole_node, unseen]);
    cluster.nodes[0].devices[3].is_sampled.fill(false);
    let rows = ledger(&cluster);
    assert!(figures::sum(rows.values().copied()).waste == 0.0 && is_close(of_job(&rows, 1).measured, 3.0), "{rows:#?}");
}

#[test]
fn the_order_of_jobs_does_not_decide_whose_gpu_was_parked() {
    let twins = vec![job(1, 0..HOUR, vec![gpu(0, Activity::Parked)]), job(2, 0..HOUR, vec![gpu(1, Activity::Idle)])];
    let cluster = node(Role::Shared, twins);
    let mut exports = Exports::of(&cluster, &Spelling::plain(&cluster));
    exports.jobs.items.reverse();
    figures::assert_same_rows(&by_job_and_class(&exports), &ledger(&cluster), "reversed");
}

#[test]
fn a_uuid_does_not_decide_which_gpu_jobstats_saw_idle() {
    // The job's second GPU works only after its samples end, and neither is sampled for long.
    let mut late = gpu(1, Activity::Idle);
    late.activity[2..].fill(Activity::Productive);
    let mut cluster = node(Role::Labelled, vec![with_jobstats(job(1, 0..HOUR, vec![gpu(0, Activity::Parked), late]))]);
    cluster.nodes[0].devices[..2].iter_mut().for_each(|device| device.is_sampled[2..12].fill(false));
    let mut spelling = Spelling { has_index: false, ..Spelling::plain(&cluster) };
    let expected = by_job_and_class(&Exports::of(&cluster, &spelling));
    spelling.uuids.reverse();
    figures::assert_same_rows(&by_job_and_class(&Exports::of(&cluster, &spelling)), &expected, "renamed");
}
