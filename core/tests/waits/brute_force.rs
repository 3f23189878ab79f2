//! On random clusters, the causes equal a count made minute by minute from their definitions.

use std::collections::BTreeMap;

use fastrand::Rng;
use idletally::Filter;
use idletally::query::By;

use crate::common::load;
use crate::{HOUR, Job, assert_same, job, pool, qos, range, sacct, scenario, waiting, what_if};

const MINUTE: i64 = 60;
const NODES: [(&str, &[&str]); 4] = [("n1", &["one"]), ("n2", &["one"]), ("n3", &["one", "two"]), ("n4", &["two"])];
const GPUS: i64 = 4;
const CPUS: i64 = 16;
/// For each account. The jobs have no users, so that no limit is inferred.
const LIMIT: i64 = 9;

fn sinfo() -> String {
    let lines = NODES
        .iter()
        .flat_map(|(node, all)| all.iter().map(move |own| format!("{node}|{own}|{CPUS}|65536|gpu:{GPUS}\n")));
    "NODELIST|PARTITION|CPUS|MEMORY|GRES\n".to_owned() + &lines.collect::<String>()
}

/// What runs at one moment.
struct Moment<'a>(Vec<&'a Job>);

impl<'a> Moment<'a> {
    fn at(jobs: &'a [Job], now: i64) -> Self {
        Moment(jobs.iter().filter(|job| job.start.is_some_and(|start| start <= now) && now < job.end).collect())
    }

    /// Each node of a partition with its free GPUs and cores.
    fn free(&self, partition: &str) -> Vec<(&'static str, i64, i64)> {
        let used = |node: &str, amount: fn(&Job) -> i64| -> i64 {
            let there = self.0.iter().filter(|job| job.nodes.iter().any(|own| own == node));
            there.map(|job| amount(job) / job.nodes.len() as i64).sum()
        };
        let nodes = NODES.iter().filter(|(_, all)| all.contains(&partition));
        nodes.map(|&(node, _)| (node, GPUS - used(node, |job| job.gpus), CPUS - used(node, |job| job.cpus))).collect()
    }

    fn fitting(&self, job: &Job) -> Vec<String> {
        let count = job.nodes.len() as i64;
        let fits = |&(_, gpus, cpus): &(&str, i64, i64)| gpus >= job.gpus / count && cpus >= job.cpus / count;
        self.free(job.partition).into_iter().filter(fits).map(|(node, ..)| node.to_owned()).collect()
    }

    fn obstacle(&self, job: &Job) -> Option<&'static str> {
        let held: i64 = self.0.iter().filter(|other| other.account == job.account).map(|other| other.gpus).sum();
        match () {
            _ if held + job.gpus > LIMIT => Some("owner_limit"),
            _ if self.free(job.partition).iter().map(|(_, gpus, _)| gpus).sum::<i64>() < job.gpus => Some("pool_full"),
            _ => (self.fitting(job).len() < job.nodes.len()).then_some("stranded"),
        }
    }
}

/// A careless scheduler: each minute, each job that could start does so by chance, and a few give up.
fn history(rng: &mut Rng) -> Vec<Job> {
    let submit = |rng: &mut Rng| {
        let (submit, gpus) = (rng.i64(0..150) * MINUTE, [1, 1, 1, 2, 2, 3, 4, 8][rng.usize(..8)]);
        Job {
            account: ["a", "b", "c"][rng.usize(..3)],
            partition: ["one", "two"][rng.usize(..2)],
            cpus: [2, 4, 12][rng.usize(..3)],
            submit,
            eligible: submit + if rng.u32(..6) == 0 { rng.i64(1..20) * MINUTE } else { 0 },
            start: None,
            end: i64::MAX,
            ..job("", gpus, if gpus > GPUS { "x,y" } else { "x" }, [0; 3])
        }
    };
    let mut jobs: Vec<Job> = (0..40).map(|_| submit(rng)).collect();
    jobs.sort_by_key(|job| job.submit);
    for now in (0..).map(|minute| minute * MINUTE) {
        let open: Vec<usize> = (0..jobs.len()).filter(|&index| jobs[index].end == i64::MAX).collect();
        if open.is_empty() {
            break;
        }
        for index in open {
            let moment = Moment::at(&jobs, now);
            let (is_free, mut nodes) = (moment.obstacle(&jobs[index]).is_none(), moment.fitting(&jobs[index]));
            let job = &mut jobs[index];
            if job.eligible <= now && is_free && rng.u32(..3) == 0 {
                rng.shuffle(&mut nodes);
                nodes.truncate(job.nodes.len());
                (job.nodes, job.start, job.end) = (nodes, Some(now), now + rng.i64(1..50) * MINUTE);
            } else if job.eligible <= now && rng.u32(..300) == 0 {
                job.end = now;
            }
        }
    }
    jobs
}

/// By job, hour and cause.
fn count(jobs: &[Job]) -> BTreeMap<(usize, i64, &'static str), f64> {
    let mut hours = BTreeMap::new();
    for now in (0..jobs.iter().map(|job| job.end).max().unwrap()).step_by(MINUTE as usize) {
        let moment = Moment::at(jobs, now);
        let waiting =
            || jobs.iter().enumerate().filter(|(_, job)| job.submit <= now && now < job.start.unwrap_or(job.end));
        for (index, job) in waiting() {
            // The partitions share a node, so a job in either can be in the way.
            let is_in_the_way = |(place, other): (usize, &Job)| {
                (other.eligible, place) < (job.eligible, index)
                    && matches!(moment.obstacle(other), Some("pool_full" | "stranded"))
            };
            let cause = match moment.obstacle(job) {
                _ if now < job.eligible => "not_eligible",
                Some(cause) => cause,
                None if waiting().any(is_in_the_way) => "behind_others",
                None => "unexplained",
            };
            *hours.entry((index + 1, now / HOUR % 24, cause)).or_default() += job.gpus as f64 / 60.0;
        }
    }
    hours
}

#[test]
fn the_causes_add_up_to_the_waiting_and_equal_a_count_by_brute_force() {
    let mut seen = BTreeMap::<&str, f64>::new();
    for seed in 0..40 {
        let jobs = history(&mut Rng::with_seed(seed));
        let (counted, mut inputs) =
            (count(&jobs), [sacct(&jobs), sinfo(), qos("MaxTRESPA", &format!("gres/gpu={LIMIT}"))]);
        inputs.rotate_left(seed as usize % 3);
        let mut workspace = load(&inputs);
        type Key = fn(usize, i64, &str) -> String;
        let keys: [(&[By], Key); 4] = [
            (&[By::Job, By::WaitCause], |job, _, cause| format!("{job} {cause}")),
            (&[By::WaitCause, By::HourOfDay], |_, hour, cause| format!("{cause} {hour}")),
            (&[By::HourOfDay, By::Job, By::WaitCause], |job, hour, cause| format!("{hour} {job} {cause}")),
            (&[By::Job], |job, _, _| job.to_string()),
        ];
        for (by, key) in keys {
            let mut expected = BTreeMap::new();
            counted
                .iter()
                .for_each(|(&(job, hour, cause), hours)| *expected.entry(key(job, hour, cause)).or_default() += hours);
            assert_same(
                &waiting(&mut workspace, &Filter::default(), by),
                &expected,
                &format!("seed {seed}, by {by:?}"),
            );
        }
        counted.iter().for_each(|(&(.., cause), hours)| *seen.entry(cause).or_default() += hours);
    }
    assert!(seen.len() == 6 && seen.values().all(|&hours| hours > 10.0), "{seen:?}");
}

#[test]
fn with_no_change_the_range_holds_what_was_recorded() {
    let mut answered = 0;
    for seed in 0..40 {
        let jobs = history(&mut Rng::with_seed(seed));
        let answer = what_if(
            &mut load(&[sacct(&jobs), sinfo(), qos("MaxTRESPA", &format!("gres/gpu={LIMIT}"))]),
            &scenario(&[]),
        );
        for name in ["one", "two"] {
            let own = || jobs.iter().filter(|job| job.partition == name);
            let hours =
                own().map(|job| job.gpus * (job.start.unwrap_or(job.end) - job.submit)).sum::<i64>() as f64 / 3600.0;
            let waits: Vec<i64> = own().filter_map(|job| Some(job.start? - job.submit)).collect();
            let mean = waits.iter().sum::<i64>() as f64 / waits.len() as f64;
            let recorded = pool(&answer, name).recorded;
            assert!(
                (recorded.waiting_gpu_hours.unwrap() - hours).abs() < 1e-6 && recorded.wait_mean_seconds == Some(mean)
            );
            let Some(forecast) = pool(&answer, name).scenario else { continue };
            let ([low, high], means) = (range(&answer, name), forecast.wait_mean_seconds.unwrap());
            assert!(low <= hours + 1e-6 && hours <= high + 1e-6, "seed {seed}: {hours} is not in {low} to {high}");
            assert!(means.low <= mean && mean <= means.high, "seed {seed}");
            answered += 1;
        }
    }
    assert!(answered >= 72, "only {answered} of 80 pools were reproduced");
}
