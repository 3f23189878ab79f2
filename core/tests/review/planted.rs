//! Small clusters whose answers are worked out on paper.

use idletally::report::View;
use idletally::{Dimension, Filter};

use crate::common::*;
use crate::{HOUR, Job, MONDAY, assert_cells, assert_says, between, cluster, export, job, row, sum, words};

/// Ten hours. Ann leaves two GPUs unused for eight, and Bo waits for four GPUs during the last four of those.
pub fn queue() -> Vec<Job> {
    vec![job("ann", 0, 8, &[90, 90, 0, 0]), job("bo", 8, 10, &[90; 4]).waiting_from(4)]
}

#[test]
fn waste_while_others_wait_becomes_gpus_and_money() {
    let mut workspace = cluster(&queue());
    assert!(row(&report(&mut workspace), "reclaim_by_partition", "gpu")["reclaimable_per_year"].is_null());
    set(&mut workspace, "pricing.gpu_hour.default", "2");
    let priced = report(&mut workspace);
    let expected = [
        ("in_use_gpu_hours", 40.0),
        ("waiting_gpu_hours", 16.0),
        ("wasted_gpu_hours", 16.0),
        ("wasted_while_waiting_gpu_hours", 8.0),
        ("reclaimable_gpus", 0.4),
        ("reclaimable_per_year", 0.4 * 2.0 * 8760.0),
        ("gpus_for_p50", 4.0),
        ("gpus_for_p90", 8.0),
    ];
    assert_cells(row(&priced, "reclaim_by_partition", "gpu"), &expected);
    assert_cells(row(&priced, "reclaim_by_gpu_model", "a100"), &expected);
    assert_cells(row(&priced, "held_while_waiting_by_partition", "ann"), &[("gpu_hours", 8.0), ("cost", 16.0)]);

    set(&mut workspace, "reclaim.percent", "25");
    set(&mut workspace, "reclaim.gpu_year_price", "10000");
    assert_cells(row(&report(&mut workspace), "reclaim_by_partition", "gpu"), &[("reclaimable_per_year", 2000.0)]);
    assert_says(&words(&mut workspace, &Filter::default(), View::Queue), "Reclaiming 25% of that equals 0.2");
}

#[test]
fn held_jobs_and_other_partitions_are_no_demand() {
    let [waster, waiter] = <[Job; 2]>::try_from(queue()).unwrap();
    for waiter in [Job { eligible: 8 * HOUR, ..waiter.clone() }, Job { partition: "other", ..waiter }] {
        let report = report(&mut cluster(&[waster.clone(), waiter]));
        assert_cells(
            row(&report, "reclaim_by_partition", "gpu"),
            &[("waiting_gpu_hours", 0.0), ("wasted_gpu_hours", 16.0), ("wasted_while_waiting_gpu_hours", 0.0)],
        );
    }
}

#[test]
fn an_unmeasured_partition_has_unknown_waste() {
    let mut jobs = queue();
    jobs.push(Job { partition: "dark", is_measured: false, ..job("cy", 2, 10, &[0; 8]).waiting_from(0) });
    let mut workspace = cluster(&jobs);
    assert!(row(&report(&mut workspace), "reclaim_by_partition", "dark")["wasted_gpu_hours"].is_null());
    assert_says(&words(&mut workspace, &Filter::default(), View::Queue), "Reclaiming 50%");
    let dark = Filter { period: None, terms: vec![(Dimension::Partition, "dark".to_owned())] };
    assert_says(&words(&mut workspace, &dark, View::Queue), "Waste is unmeasured");
}

#[test]
fn unscheduled_pods_are_demand() {
    let mut samples =
        "timestamp,gpu_uuid,node,gpu_model,namespace,pod,sm_active,gr_engine_active,fb_used_mib,fb_total_mib\n"
            .to_owned();
    let mut requests = "timestamp,namespace,pod,node,gpu_requested\n".to_owned();
    for step in 0..24 {
        let time = MONDAY + step * 600;
        samples += &format!("{time},GPU-1,n1,NVIDIA A100,lab,notebook,0,0,0,81920\n");
        requests += &format!("{time},lab,notebook,n1,1\n");
        if (6..12).contains(&step) {
            requests += &format!("{time},ml,train,,2\n");
        }
    }
    assert_cells(
        row(&analyze(&[samples, requests]), "reclaim_by_partition", "Kubernetes"),
        &[("wasted_gpu_hours", 4.0), ("waiting_gpu_hours", 2.0), ("wasted_while_waiting_gpu_hours", 1.0)],
    );
}

#[test]
fn right_sizing_needs_both_memory_and_activity_to_fit() {
    // With headroom, 8 GiB fits an eighth of the card and 9 GiB a quarter. 40% needs three slices of seven.
    let gpus = vec![(0, 0), (10, 8), (10, 9), (25, 16), (40, 4), (10, 30), (90, 4), (10, 60)];
    let report = report(&mut cluster(&[Job { gpus, ..job("ann", 0, 10, &[]) }]));
    let sizing = row(&report, "right_sizing", "a100");
    assert_cells(sizing, &[("gpu_hours", 80.0), ("unused", 0.125), ("fits_1g", 0.125), ("fits_2g", 0.25)]);
    assert_cells(sizing, &[("fits_3g", 0.25), ("needs_whole", 0.25), ("fits_24gb", 0.375)]);
}

pub const WEEK: i64 = 168;

/// Two whole weeks, in which one GPU always works.
pub fn fortnight(jobs: &[Job]) -> idletally::Workspace {
    cluster(&[&[job("base", 0, WEEK, &[90]), job("base", WEEK, 2 * WEEK, &[90])], jobs].concat())
}

#[test]
fn a_change_in_waste_splits_into_ran_less_and_ran_better() {
    let mut workspace = fortnight(&[
        job("less", 0, 40, &[90, 0]),
        job("less", WEEK, WEEK + 10, &[90, 0]),
        job("better", 0, 20, &[90, 0]),
        job("better", WEEK, WEEK + 20, &[90, 90]),
        // Half of 80 hours, then a quarter of 40: -40 x 0.375 from the amount, and 60 x -0.25 from the share.
        job("both", 0, 20, &[90, 90, 0, 0]),
        job("both", WEEK, WEEK + 10, &[90, 90, 90, 0]),
        job("same", 0, 10, &[0]),
        job("same", WEEK, WEEK + 10, &[0]),
        job("newcomer", WEEK, WEEK + 5, &[0]),
    ]);
    let report = report(&mut workspace);
    for (who, verdict, less, better) in [
        ("less", "ran less", -30.0, 0.0),
        ("better", "improved", 0.0, -20.0),
        ("both", "improved", -15.0, -15.0),
        ("same", "repeats", 0.0, 0.0),
        ("newcomer", "new", 5.0, 0.0),
        ("base", "no waste", 0.0, 0.0),
    ] {
        let owner = row(&report, "change_by_owner", who);
        assert_cells(owner, &[("ran_less", less), ("ran_better", better), ("change", less + better)]);
        assert_eq!(owner["verdict"], verdict);
    }
    assert_cells(
        row(&report, "change", "waste"),
        &[("earlier", 110.0), ("later", 35.0), ("ran_less", -45.0), ("ran_better", -35.0), ("new_owners", 5.0)],
    );
    let said = words(&mut workspace, &Filter::default(), View::Change);
    assert!(said.starts_with("Waste fell from 110") && !said.contains("may explain"), "{said}");
}

#[test]
fn a_longer_month_is_no_change() {
    // 2 March is hour 0, so this is all of March and April.
    let report = report(&mut cluster(&[job("ann", -24, 100, &[0]), job("ann", 100, 1440, &[0])]));
    assert_cells(row(&report, "change", "waste"), &[("earlier", 720.0), ("later", 720.0)]);
}

#[test]
fn measuring_less_is_no_improvement() {
    let unmeasured = Job { is_measured: false, ..job("ann", WEEK, WEEK + 100, &[0, 0]) };
    let mut workspace = fortnight(&[job("ann", 0, 100, &[0, 0]), unmeasured]);
    let report = report(&mut workspace);
    let ann = row(&report, "change_by_owner", "ann");
    assert!(ann["verdict"] == "unmeasured" && ann["waste_later"].is_null(), "{ann}");
    assert_cells(row(&report, "change", "coverage"), &[("earlier", 1.0), ("later", 168.0 / 368.0)]);
    assert_says(&words(&mut workspace, &Filter::default(), View::Change), "may explain the change");
}

#[test]
fn savings_count_no_hour_twice() {
    let mut workspace = cluster(&[
        Job { state: "FAILED", ..job("ann", 0, 10, &[90, 0, 0, 0]) },
        Job { state: "TIMEOUT", ..job("bo", 0, 10, &[0, 0]) },
        Job { state: "TIMEOUT", is_measured: false, ..job("cy", 0, 5, &[0]) },
        job("di", 0, 10, &[90]),
    ]);
    set(&mut workspace, "pricing.gpu_hour.default", "2");
    let whole = report(&mut workspace);
    let expected = [
        ("ann", "Idle GPUs", 30.0),
        ("bo", "Idle GPUs", 20.0),
        ("ann", "Failed jobs", 10.0),
        ("cy", "Timed-out jobs", 5.0),
    ];
    for (saving, (who, what, hours)) in rows(&whole, "savings").iter().zip(expected) {
        assert!(saving["who"] == who && saving["what"] == what, "{saving}");
        assert_cells(saving, &[("gpu_hours", hours), ("cost", 2.0 * hours)]);
    }
    assert_close(&sum(rows(&whole, "savings"), "gpu_hours").into(), 65.0);
    // Three of four cores for the 30 measured hours.
    assert_close(&sum(rows(&whole, "savings"), "cpu_hours").into(), 90.0);
    assert_close(&sum(rows(&filtered(&mut workspace, &between(0, HOUR)), "savings"), "gpu_hours").into(), 7.0);
}

#[test]
fn a_budget_runs_out_at_this_pace() {
    let mut workspace = cluster(&[job("ann", 0, 48, &[90, 90])]);
    for (budget, expected) in [("480", "runs out at this pace on 12 Mar 2026"), ("60", "ran out on 3 Mar 2026")] {
        set(&mut workspace, "budget.gpu_hours", budget);
        assert_says(&words(&mut workspace, &Filter::default(), View::Usage), expected);
    }
}

#[test]
fn a_view_says_what_to_export() {
    let untimed = "JobID|User|Elapsed|AllocTRES\n1|ann|01:00:00|cpu=1,gres/gpu=1\n".to_owned();
    let unsubmitted = format!("JobID|Start|ElapsedRaw|AllocTRES\n1|{MONDAY}|3600|cpu=1,gres/gpu=1\n");
    for (text, view, columns) in [
        (export("minimal.txt"), View::Queue, "Elapsed and AllocTRES"),
        (export("full_P_D.txt"), View::Queue, "AdminComment with Jobstats"),
        (export("full_P_D.txt"), View::Change, "AdminComment with Jobstats"),
        (untimed.clone(), View::Change, "Start and End"),
        (untimed, View::Usage, "Start and End"),
        (unsubmitted, View::Queue, "That needs Submit."),
    ] {
        let said = words(&mut load(&[text]), &Filter::default(), view);
        assert_says(&said, columns);
        assert_says(&said, "sacct ");
    }
}
