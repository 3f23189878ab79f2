//! Views that speak of the same hours agree, and a filter does not change what a holder did.

use idletally::report::{self, Block, Page, Purpose, View};
use idletally::{Dimension, Filter, Workspace};

use crate::common::*;
use crate::planted::{WEEK, fortnight, queue};
use crate::{HOUR, Job, MONDAY, assert_cells, assert_says, cluster, job, row, sacct, words};

const SAMPLES: &str =
    "timestamp,gpu_uuid,node,gpu_model,namespace,pod,hpc_job,sm_active,gr_engine_active,fb_used_mib,fb_total_mib\n";

fn only(dimension: Dimension, value: &str) -> Filter {
    Filter { period: None, terms: vec![(dimension, value.to_owned())] }
}

fn blocks(workspace: &mut Workspace, page: Page) -> Vec<Block> {
    let sections = report::build(&workspace.scope(&Filter::default()), &page, &Default::default(), Purpose::Screen);
    sections.into_iter().flat_map(|section| section.blocks).collect()
}

fn bar(workspace: &mut Workspace) -> Vec<String> {
    let parts = blocks(workspace, Page::View(View::Overview)).into_iter().find_map(|block| match block {
        Block::Split(parts) => Some(parts),
        _ => None,
    });
    parts.unwrap().into_iter().map(|part| format!("{} {}", part.1.label, part.1.text)).collect()
}

/// Ann's job hangs for six hours and then idles for two, which Jobstats takes for 98% use. Bo's GPU is at 0% for three.
fn hung_job() -> Workspace {
    let line = |step: i64| {
        let (sm, graphics) = [(0.9, 0.9), (0.01, 1.0), (0.01, 1.0), (0.01, 1.0), (0.0, 0.0)][step as usize / 4];
        format!("{},GPU-1,n1,NVIDIA A100-SXM4-80GB,,,1,{sm},{graphics},100,81920\n", MONDAY + step * HOUR / 2)
    };
    let samples = SAMPLES.to_owned() + &(0..20).map(line).collect::<String>();
    let mut workspace = load(&[sacct(&[job("ann", 0, 10, &[98]), job("bo", 0, 3, &[0])]), samples]);
    set(&mut workspace, "pricing.gpu_hour.default", "2");
    workspace
}

#[test]
fn top_ranks_by_the_waste_that_the_overview_counts() {
    let report = report(&mut hung_job());
    for (table, names) in [("top_users_by_waste", ["ann", "bo"]), ("top_jobs_by_waste", ["1", "2"])] {
        assert_eq!(&rows(&report, table)[0], row(&report, table, names[0]));
        assert_cells(row(&report, table, names[0]), &[("waste_gpu_hours", 8.0), ("waste_cost", 16.0)]);
        assert_cells(row(&report, table, names[1]), &[("waste_gpu_hours", 3.0), ("waste_cost", 6.0)]);
    }
    let mut workspace = cluster(&queue());
    set(&mut workspace, "pricing.gpu_hour.default", "2");
    let report = crate::common::report(&mut workspace);
    assert_cells(row(&report, "top_users_by_waste", "ann"), &[("waste_cost", 32.0), ("gpu_cost", 64.0)]);
}

#[test]
fn a_finding_and_its_job_show_the_same_classes() {
    let mut workspace = hung_job();
    let report = report(&mut workspace);
    let finding = &rows(&report, "findings")[0];
    assert_cells(finding, &[("gpu_hours", 8.0), ("ghost", 6.0), ("idle", 2.0)]);
    assert_eq!(finding["mix"], "6 ghost + 2 idle");
    let panel = format!("{:?}", blocks(&mut workspace, Page::Job(0)));
    assert_says(&panel, "6 ghost + 2 idle");
    assert_says(&panel, "a kernel was resident");
}

#[test]
fn the_overview_has_one_answer() {
    let blocks = blocks(&mut hung_job(), Page::View(View::Overview));
    assert_eq!(blocks.iter().filter(|block| matches!(block, Block::Answer(_))).count(), 1);
    assert_eq!(blocks[0], Block::Answer("11 of 13 allocated GPU-hours (85%) did no work, about $22.".to_owned()));
}

#[test]
fn the_bar_splits_capacity_and_falls_back_on_outcomes() {
    let ended = |state, hours| Job { state, is_measured: false, ..job("ann", 0, hours, &[0]) };
    let mut workspace = cluster(&[ended("COMPLETED", 10), ended("FAILED", 4), ended("TIMEOUT", 2)]);
    assert_eq!(bar(&mut workspace), ["Other jobs 10", "Failed 4", "Timed out 2"]);
    set(&mut workspace, "capacity.total", "4");
    assert_eq!(bar(&mut workspace), ["Other jobs 10", "Failed 4", "Timed out 2", "Unallocated 24"]);
}

#[test]
fn a_filter_on_the_holder_keeps_those_who_waited() {
    let mut workspace = cluster(&queue());
    let report = filtered(&mut workspace, &only(Dimension::User, "ann"));
    let pool = row(&report, "reclaim_by_partition", "gpu");
    assert_cells(
        pool,
        &[("in_use_gpu_hours", 32.0), ("waiting_gpu_hours", 16.0), ("wasted_while_waiting_gpu_hours", 8.0)],
    );
    assert!(pool["gpus_for_p90"].is_null());
    assert_cells(row(&report, "held_while_waiting_by_partition", "ann"), &[("gpu_hours", 8.0)]);
}

/// A notebook idles on one GPU for four hours. Another namespace waits for two GPUs during the second.
fn notebook() -> Workspace {
    let (mut samples, mut requests) = (SAMPLES.to_owned(), "timestamp,namespace,pod,node,gpu_requested\n".to_owned());
    for step in 0..24 {
        let time = MONDAY + step * 600;
        samples += &format!("{time},GPU-1,n1,NVIDIA A100,lab,notebook,,0,0,0,81920\n");
        requests += &format!("{time},lab,notebook,n1,1\n");
        if (6..12).contains(&step) {
            requests += &format!("{time},ml,train,,2\n");
        }
    }
    load(&[samples, requests])
}

#[test]
fn a_namespace_filter_keeps_the_pods_that_waited_and_prices_no_free_time() {
    let mut workspace = notebook();
    set(&mut workspace, "pricing.gpu_hour.default", "2");
    let report = filtered(&mut workspace, &only(Dimension::Namespace, "lab"));
    assert_cells(row(&report, "held_while_waiting_by_partition", "lab"), &[("gpu_hours", 1.0)]);
    assert!(report["telemetry"]["unallocated_cost"].is_null());
}

#[test]
fn requests_name_their_pending_part() {
    let mut workspace = notebook();
    let report = report(&mut workspace);
    let waiting = row(&report, "telemetry_by_namespace", "ml");
    assert_cells(waiting, &[("requested_gpu_hours", 2.0), ("pending_gpu_hours", 2.0)]);
    assert!(waiting["finished_gpu_hours"].is_null());
    assert_says(&words(&mut workspace, &Filter::default(), View::Waste), "6 GPU-hours (of which 2 pending), held 4");
}

#[test]
fn savings_advise_fewer_gpus_only_where_others_worked() {
    assert_eq!(row(&report(&mut notebook()), "savings", "lab/notebook")["action"], "Give it an idle timeout");
    let report = report(&mut cluster(&[job("ann", 0, 10, &[90, 0]), job("bo", 0, 10, &[0])]));
    assert_eq!(row(&report, "savings", "ann")["action"], "Request fewer GPUs");
    assert_eq!(row(&report, "savings", "bo")["action"], "Request a GPU only for work that uses it");
}

#[test]
fn the_queue_gives_capacity_and_waits_and_no_number_to_buy() {
    let mut workspace = cluster(&queue());
    set(&mut workspace, "capacity.gpu", "5");
    // 40 of 50 GPU-hours, and waits of 0 and 4 hours.
    assert_cells(
        row(&report(&mut workspace), "reclaim_by_partition", "gpu"),
        &[
            ("capacity_gpus", 5.0),
            ("occupied_rate", 0.8),
            ("median_wait_seconds", 7200.0),
            ("p90_wait_seconds", 12960.0),
        ],
    );
    let said = words(&mut workspace, &Filter::default(), View::Queue);
    assert!(
        said.contains("In gpu, 80% of the capacity was allocated") && !said.contains("would have covered"),
        "{said}"
    );
}

#[test]
fn right_sizing_lists_a_card_once_and_slices_only_cards_with_mig() {
    let report = report(&mut hung_job());
    assert_eq!(rows(&report, "right_sizing").len(), 1);
    assert_cells(row(&report, "right_sizing", "a100"), &[("gpu_hours", 13.0)]);

    let small = sacct(&[Job { gpus: vec![(10, 8)], ..job("ann", 0, 10, &[]) }]);
    let report = analyze(&[small.replace("gpu:a100", "gpu:l40s")]);
    let card = row(&report, "right_sizing", "l40s");
    assert_cells(card, &[("needs_whole", 1.0), ("fits_24gb", 1.0)]);
    assert!(card["fits_1g"].is_null());
}

#[test]
fn mostly_running_less_is_no_improvement() {
    // Half of 200 hours, then a quarter of 40: -160 x 0.375 from the amount, and 120 x -0.25 from the share.
    let report = report(&mut fortnight(&[job("ann", 0, 100, &[90, 0]), job("ann", WEEK, WEEK + 10, &[90, 90, 90, 0])]));
    let ann = row(&report, "change_by_owner", "ann");
    assert_cells(ann, &[("ran_less", -60.0), ("ran_better", -30.0)]);
    assert_eq!(ann["verdict"], "ran less");
}

#[test]
fn periods_within_a_day_are_told_apart() {
    let said = words(&mut cluster(&queue()), &Filter::default(), View::Change);
    assert_says(&said, "2 Mar 2026 00:00–05:00");
    assert_says(&said, "2 Mar 2026 05:00–10:00");
}

#[test]
fn the_data_view_asks_only_for_what_is_missing() {
    let report = analyze(&[sacct(&queue()).replace("ReqTRES", "Comment")]);
    assert_eq!(row(&report, "analyses", "Demand without held jobs")["export"], "ReqTRES");
    assert_eq!(row(&report, "analyses", "The join with telemetry")["available"], "ready; add telemetry");
}
