//! Replays against queues whose answer is known.

use fastrand::Rng;
use idletally::query::whatif::{self, Scenario};
use idletally::time::Period;
use idletally::{Dimension, Filter};

use crate::causes::turns;
use crate::common::{load, set};
use crate::{HOUR, Job, MONDAY, job, lifted, pool, qos, range, sacct, scenario, sinfo, what_if};

/// Strictly first come, first served, on so many GPUs. The jobs keep their lengths.
fn served(jobs: &[Job], gpus: i64) -> Vec<Job> {
    let mut done: Vec<Job> = Vec::new();
    for job in jobs {
        let used = |now: i64| done.iter().filter(|other| other.end > now).map(|other| other.gpus).sum::<i64>();
        let earliest = done.last().and_then(|last| last.start).unwrap_or(0).max(job.submit);
        let moments = done.iter().map(|other| other.end).filter(|&end| end > earliest).chain([earliest]);
        let start = moments.filter(|&now| used(now) + job.gpus <= gpus).min().unwrap();
        done.push(Job { start: Some(start), end: start + job.end - job.start.unwrap(), ..job.clone() });
    }
    done
}

fn hours_waited(jobs: &[Job]) -> f64 {
    jobs.iter().map(|job| job.gpus * (job.start.unwrap() - job.submit)).sum::<i64>() as f64 / 3600.0
}

#[test]
fn first_come_first_served_is_exact_for_any_number_of_gpus() {
    for seed in 0..12 {
        let (mut rng, mut submit) = (Rng::with_seed(seed), 0);
        let node = if seed % 2 == 0 { "n1" } else { "" };
        let arrival = |_| {
            submit += rng.i64(0..1500);
            let own = job(["ann", "bo", "cy"][rng.usize(..3)], [1, 1, 2, 4][rng.usize(..4)], node, [0; 3]);
            Job { submit, eligible: submit, end: rng.i64(60..2 * HOUR), ..own }
        };
        let jobs = served(&(0..120).map(arrival).collect::<Vec<_>>(), 8);
        let mut workspace = load(&[sacct(&jobs)]);
        assert!(hours_waited(&jobs) > 50.0);
        for added in [-4, -1, 0, 1, 2, 3, 5, 8, 100] {
            let exact = hours_waited(&served(&jobs, 8 + added));
            let [low, high] = range(&what_if(&mut workspace, &scenario(&[("gpu", added)])), "gpu");
            assert!(
                (low - exact).abs() < 1e-5 && (high - exact).abs() < 1e-5,
                "seed {seed}, {added}: {low} to {high}, not {exact}"
            );
        }
    }
}

#[test]
fn an_unexplained_delay_is_kept_by_one_replay_and_dropped_by_the_other() {
    // Bo waits 3 hours for the GPU, and then 2 more for no known reason.
    let mut workspace = load(&[sacct(&[job("ann", 1, "n1", [0, 0, 3]), job("bo", 1, "n1", [0, 5, 6])])]);
    assert_eq!(range(&what_if(&mut workspace, &scenario(&[])), "gpu"), [3.0, 5.0]);
    assert_eq!(range(&what_if(&mut workspace, &scenario(&[("gpu", 1)])), "gpu"), [0.0, 2.0]);
    let filter = Filter { period: Some(Period { from: MONDAY + HOUR, to: MONDAY + 4 * HOUR }), terms: Vec::new() };
    let answer = whatif::run(&workspace.scope(&filter), &scenario(&[("gpu", 1)])).unwrap();
    assert_eq!((pool(&answer, "gpu").recorded.waiting_gpu_hours, range(&answer, "gpu")), (Some(3.0), [0.0, 1.0]));
}

#[test]
fn gpus_do_nothing_against_a_limit_and_lifting_it_fills_the_pool() {
    // Six turns of 2 GPUs wait 2 × (1 + … + 5). Without the limit four start at once, and two after an hour.
    let stated = [sacct(&turns(6)), sinfo(&[8]), qos("MaxTRESPU", "gres/gpu=2")];
    for inputs in [&stated[..], &stated[..2]] {
        let mut workspace = load(inputs);
        assert_eq!(range(&what_if(&mut workspace, &scenario(&[("gpu", 8)])), "gpu"), [30.0, 30.0]);
        assert_eq!(range(&what_if(&mut workspace, &lifted()), "gpu"), [4.0, 4.0]);
        let mut both = lifted();
        both.added_gpus = vec![("gpu".to_owned(), 4)];
        assert_eq!(range(&what_if(&mut workspace, &both), "gpu"), [0.0, 0.0]);
    }
    let answer = what_if(&mut load(&[sacct(&turns(2)), sinfo(&[8]), qos("GrpTRES", "gres/gpu=2")]), &lifted());
    assert_eq!(range(&answer, "gpu"), [2.0, 2.0]);
    assert!(answer.notes[0].starts_with("No user limit is known"), "{:?}", answer.notes);
}

/// In each of two partitions, one job waits 2 hours for another's 2 GPUs.
fn two_pools() -> String {
    let pair = |partition, node, kind| {
        [job("ann", 2, node, [0, 0, 2]), job("bo", 2, node, [0, 2, 3])].map(|own| Job {
            partition,
            types: [kind; 2],
            ..own
        })
    };
    sacct(&[pair("old", "n1", "v100"), pair("new", "n2", "h100")].concat())
}

#[test]
fn a_pool_is_named_by_its_partition_or_its_model_and_leaves_the_others_alone() {
    let mut workspace = load(&[two_pools()]);
    for name in ["new", "NEW", "h100"] {
        let answer = what_if(&mut workspace, &scenario(&[(name, 2)]));
        assert_eq!([range(&answer, "new"), range(&answer, "old")], [[0.0, 0.0], [4.0, 4.0]], "{name}");
    }
    let filter = Filter {
        period: None,
        terms: vec![(Dimension::Partition, "old".to_owned()), (Dimension::User, "ann".to_owned())],
    };
    let answer = whatif::run(&workspace.scope(&filter), &Scenario::default()).unwrap();
    assert_eq!((answer.pools.len(), answer.pools[0].recorded.waiting_gpu_hours), (1, Some(4.0)));
    assert!(answer.notes.iter().any(|note| note.contains("those of everybody in the pool")));
}

#[test]
fn a_pool_that_cannot_be_replayed_gets_no_figure_and_the_rest_stands() {
    let has_none = |answer: &whatif::WhatIf, name: &str, why: &str| {
        pool(answer, name).scenario.is_none()
            && answer.notes.iter().any(|note| note.starts_with(&format!("No figure for {name}")) && note.contains(why))
    };
    let answer = what_if(&mut load(&[two_pools()]), &scenario(&[("old", -1)]));
    assert!(has_none(&answer, "old", "fewer GPUs than one of its jobs had") && range(&answer, "new") == [4.0, 4.0]);

    // Four jobs ran side by side on what the settings call one GPU.
    let mut workspace = load(&[sacct(&vec![job("ann", 1, "n1", [0, 0, 2]); 4])]);
    set(&mut workspace, "capacity.gpu", "1");
    assert!(has_none(
        &what_if(&mut workspace, &scenario(&[("gpu", 1)])),
        "gpu",
        "gives 12 GPU-hours of waiting where 0 were recorded"
    ));

    let export = format!("JobID|Partition|Start|End|AllocTRES\n1|gpu|{MONDAY}|{}|gres/gpu=1\n", MONDAY + HOUR);
    let answer = what_if(&mut load(&[export]), &scenario(&[]));
    assert!(has_none(&answer, "gpu", "no Submit") && pool(&answer, "gpu").recorded.waiting_gpu_hours.is_none());
}
