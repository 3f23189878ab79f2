//! Random clusters against plain arithmetic.

use idletally::report::{self, Page, Purpose, View};
use idletally::{Filter, Workspace};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::common::*;
use crate::{Job, assert_cells, between, cluster, job, row, sum};

/// Each of a job's four times is up to `longest` seconds after the one before.
fn any_jobs(longest: i64) -> impl Strategy<Value = Vec<Job>> {
    let percents = prop::collection::vec(prop::sample::select(vec![0, 80]), 1..5);
    let one = (0..3_usize, [0..longest, 0..longest, 0..longest, 1..longest], percents).prop_map(
        |(user, [submit, held, wait, run], percents)| Job {
            submit,
            eligible: submit + held,
            start: submit + held + wait,
            end: submit + held + wait + run,
            ..job(["ann", "bo", "cy"][user], 0, 0, &percents)
        },
    );
    prop::collection::vec(one, 1..10)
}

/// One view's tables in the shape of the JSON report, which is slower to make.
fn view(workspace: &mut Workspace, filter: &Filter, view: View) -> Value {
    let sections = report::build(&workspace.scope(filter), &Page::View(view), &Default::default(), Purpose::Data);
    let tables = report::tables(&sections).map(|table| (table.name.clone(), idletally::export::json::table(table)));
    json!({ "tables": Value::from_iter(tables) })
}

fn zero_gpus(job: &Job) -> usize {
    job.gpus.iter().filter(|gpu| gpu.0 == 0).count()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..ProptestConfig::default()
    })]

    /// The jobs span a change of the clocks in both zones that have one.
    #[test]
    fn periods_add_up_to_the_total(
        jobs in any_jobs(1_500_000),
        cut in 1..6_000_000_i64,
        zone in prop::sample::select(vec!["UTC", "Europe/Helsinki", "America/New_York"]),
    ) {
        let mut workspace = cluster(&jobs);
        set(&mut workspace, "timezone", zone);
        let hours = |count: fn(&Job) -> usize| {
            jobs.iter().map(|job| count(job) as f64 * (job.end - job.start) as f64 / 3600.0).sum::<f64>()
        };
        let totals = [("gpu_hours", hours(|job| job.gpus.len())), ("cpu_hours", hours(|_| 4))];
        let usage = view(&mut workspace, &Filter::default(), View::Usage);
        for table in ["usage_by_day", "usage_by_week", "usage_by_month"] {
            totals.iter().for_each(|&(column, total)| assert_close(&sum(rows(&usage, table), column).into(), total));
        }
        let parts = [between(0, cut), between(cut, 6_000_000)].map(|part| filtered(&mut workspace, &part)["jobs"].clone());
        for (figure, total) in totals.into_iter().chain([("zero_gpu_hours", hours(zero_gpus))]) {
            assert_close(&sum(&parts, figure).into(), total);
        }
    }

    #[test]
    fn the_demand_sweep_equals_a_count_of_every_second(mut jobs in any_jobs(200), from in 0..300_i64, length in 1..500_i64) {
        jobs.push(Job { end: 800, ..job("base", 0, 0, &[80]) });
        let level = |second: i64, during: fn(&Job) -> std::ops::Range<i64>, count: &dyn Fn(&Job) -> usize| {
            jobs.iter().filter(|job| during(job).contains(&second)).map(count).sum::<usize>()
        };
        let each_second = |count: &dyn Fn(i64) -> usize| (from..from + length).map(count).collect::<Vec<_>>();
        let hours = |count: &dyn Fn(i64) -> usize| each_second(count).iter().sum::<usize>() as f64 / 3600.0;
        let running = |second, count: &dyn Fn(&Job) -> usize| level(second, |job| job.start..job.end, count);
        let in_use = |second| running(second, &|job| job.gpus.len());
        let waiting = |second| level(second, |job| job.eligible..job.start, &|job| job.gpus.len());
        let in_the_way = |count: &dyn Fn(&Job) -> usize| hours(&|second| running(second, count) * waiting(second).min(1));
        let mut demand = each_second(&|second| in_use(second) + waiting(second));
        demand.sort_unstable();
        let covering = |percent: usize| demand[(demand.len() * percent).div_ceil(100) - 1] as f64;

        let queue = view(&mut cluster(&jobs), &between(from, from + length), View::Queue);
        assert_cells(row(&queue, "reclaim_by_partition", "gpu"), &[
            ("in_use_gpu_hours", hours(&in_use)),
            ("waiting_gpu_hours", hours(&waiting)),
            ("wasted_gpu_hours", hours(&|second| running(second, &zero_gpus))),
            ("wasted_while_waiting_gpu_hours", in_the_way(&zero_gpus)),
            ("peak_in_use", each_second(&in_use).into_iter().max().unwrap() as f64),
            ("gpus_for_p50", covering(50)),
            ("gpus_for_p90", covering(90)),
            ("gpus_for_p99", covering(99)),
        ]);
        for user in ["ann", "bo", "cy"] {
            let expected = in_the_way(&|job| if job.user == user { zero_gpus(job) } else { 0 });
            if expected > 0.0 {
                assert_cells(row(&queue, "held_while_waiting_by_partition", user), &[("gpu_hours", expected)]);
            }
        }
    }
}
