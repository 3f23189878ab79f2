//! Capacity, and the wait on a job's page.

use idletally::report::{Action, Block, Cell, Page, View};
use idletally::{Filter, Workspace};

use crate::causes::turns;
use crate::common::load;
use crate::common::screen::{Shown, options};
use crate::{Job, job, qos, range, sacct, sample, scenario, sinfo, what_if};

fn shown(workspace: &mut Workspace, page: Page, chosen: &[(&str, &str)]) -> Shown {
    Shown::of(&workspace.scope(&Filter::default()), &page, &options(chosen))
}

fn capacity(workspace: &mut Workspace, chosen: &[(&str, &str)]) -> Shown {
    shown(workspace, Page::View(View::Capacity), chosen)
}

#[track_caller]
fn assert_says(shown: &Shown, phrase: &str) {
    assert!(shown.prose().contains(phrase), "no “{phrase}” in:\n{}", shown.prose());
}

#[test]
fn each_verdict_has_its_scene() {
    let scattered = [job("ann", 2, "n1", [0, 0, 3]), job("bo", 2, "n2", [0, 0, 9]), job("cy", 4, "n1", [1, 3, 4])];
    let scenes = [
        (
            vec![sacct(&turns(4)), sinfo(&[2])],
            "gpu: buy.",
            "Adding 4 GPUs would have left about 2. Its waste is not measured",
        ),
        (
            vec![sacct(&turns(4)), sinfo(&[8]), qos("MaxJobsPU", "1")],
            "gpu: change a limit.",
            "Adding 8 GPUs is not enough: it leaves about 12.",
        ),
        (vec![sacct(&scattered), sinfo(&[4, 4])], "gpu: pack better.", "Perfect packing would have left about 0."),
        (
            vec![sacct(&[job("ann", 1, "n1", [0, 1, 99])])],
            "gpu: nothing is needed.",
            "little beside the 98 that they held",
        ),
        (
            vec![sacct(&[job("ann", 1, "n1", [0, 5, 6])])],
            "gpu: the cause is not known.",
            "Export the limits and Reason",
        ),
    ];
    for (inputs, verdict, reason) in scenes {
        let page = capacity(&mut load(&inputs), &[]);
        assert_says(&page, verdict);
        assert_says(&page, reason);
    }
    assert_says(&capacity(&mut crate::idle::cluster(), &[]), "gpu: reclaim.");
}

#[test]
fn in_the_sample_buying_helps_one_pool_and_not_another() {
    let mut workspace = sample();
    let page = capacity(&mut workspace, &[]);
    assert_says(&page, "h100: buy. a100: change a limit.");
    assert_says(&page, "is not enough: it leaves");
    let by_cause = crate::waiting(&mut workspace, &Filter::default(), &[idletally::query::By::WaitCause]);
    assert!(
        by_cause.values().filter(|&&hours| hours > 0.04 * by_cause.values().sum::<f64>()).count() >= 3,
        "{by_cause:?}"
    );
    let answer = what_if(&mut workspace, &scenario(&[("h100", 8), ("a100", 8)]));
    let recorded = |name| crate::pool(&answer, name).recorded.waiting_gpu_hours.unwrap();
    assert!(range(&answer, "h100")[1] < 0.5 * recorded("h100") && range(&answer, "a100")[0] > 0.7 * recorded("a100"));

    // An option, its link and the command give one range.
    let option = &page.table("wait_options").unwrap().rows[1];
    assert_eq!(option.cells[0], Cell::from("Adding 4 GPUs"));
    let Some(Action::Show { options: chosen, .. }) = option.own_action() else { panic!() };
    let opened = capacity(&mut workspace, &Vec::from_iter(chosen.iter().map(|(key, value)| (&**key, &**value))));
    assert_eq!(opened.table("whatif").unwrap().rows[0].cells[2..4], option.cells[1..3]);
    assert!(opened.code()[0].contains("--add-gpus=h100=4"), "{:?}", opened.code());
    let [low, _] = range(&what_if(&mut workspace, &scenario(&[("h100", 4)])), "h100");
    assert!((option.cells[1].number().unwrap() - low).abs() < 1e-5);
}

#[test]
fn a_count_that_cannot_be_read_is_refused_at_its_field() {
    let mut workspace = load(&[sacct(&turns(4)), sinfo(&[2])]);
    for (text, phrase) in [("two", "not a whole number"), ("-3", "it has only 2 GPUs")] {
        let page = capacity(&mut workspace, &[("capacity.part", "whatif"), ("whatif.gpus.gpu", text)]);
        assert!(page.error("GPUs added to gpu").unwrap().contains(phrase) && page.table("whatif").is_none());
    }
}

#[test]
fn a_policy_leads_to_the_jobs_that_it_would_have_killed_wrongly() {
    let mut workspace = crate::idle::cluster();
    let page = capacity(&mut workspace, &[("capacity.part", "idle")]);
    let table = page.table("idle_policies").unwrap();
    let column = table.columns.iter().position(|column| column.key == "jobs_that_worked_later").unwrap();
    let Some(Action::Choose(chosen)) = table.rows[0].link(column, &table.columns[column]) else { panic!() };
    let chosen: Vec<_> =
        chosen.iter().map(|(key, value)| (&**key, &**value)).chain([("capacity.part", "idle")]).collect();
    let list = capacity(&mut workspace, &chosen);
    let jobs =
        list.table("idle_policy_jobs").unwrap().rows.iter().map(|row| (row.cells[0].raw(), row.own_action().cloned()));
    assert_eq!(
        Vec::from_iter(jobs),
        [("2", 1), ("4", 3)].map(|(id, place)| (id.to_owned(), Some(Action::Open(Page::Job(place)))))
    );
}

#[test]
fn a_jobs_page_says_why_it_waited_and_who_held_the_pool() {
    let elsewhere = Job { partition: "other", ..job("dee", 4, "n2", [0, 0, 9]) };
    let jobs =
        [job("ann", 3, "n1", [0, 0, 4]), job("bo", 1, "n1", [0, 0, 2]), job("cy", 2, "n1", [1, 5, 6]), elsewhere];
    let page = shown(&mut load(&[sacct(&jobs)]), Page::Job(2), &[]);
    assert_says(&page, "It waited 4 h. For 3 h of that (75%), too few GPUs were free.");
    let bar = page.blocks().find_map(|block| if let Block::Split(parts) = block { Some(parts) } else { None }).unwrap();
    assert_eq!(
        Vec::from_iter(bar.iter().map(|(_, part)| (&*part.label, part.value))),
        [("Pool full", Some(6.0)), ("Unexplained", Some(2.0))]
    );
    let holders =
        page.table("pool_holders").unwrap().rows.iter().map(|row| (row.cells[0].raw(), row.cells[1].number()));
    assert_eq!(Vec::from_iter(holders), [("ann".to_owned(), Some(9.0)), ("bo".to_owned(), Some(1.0))]);
}

#[test]
fn with_many_jobs_the_work_waits_to_be_asked_and_then_comes_in_parts() {
    // All of them wait at once, each for the one before: 0 + 1 + … + 24,999 minutes.
    let turn = |turn: i64| Job { start: Some(turn * 60), end: turn * 60 + 60, ..job("ann", 1, "n1", [0; 3]) };
    let mut workspace = load(&[sacct(&Vec::from_iter((0..25_000).map(turn)))]);
    let page = capacity(&mut workspace, &[]);
    assert!(page.button("Work it out").is_some() && page.0.progress.is_none() && page.table("wait_causes").is_none());
    let mut shares = Vec::new();
    let page = loop {
        let page = capacity(&mut workspace, &[("waits.explain", "true")]);
        let Some(share) = page.0.progress else { break page };
        assert!(page.button("Cancel").is_some() && capacity(&mut workspace, &[]).button("Work it out").is_some());
        shares.push(share);
    };
    assert!(!shares.is_empty() && shares.is_sorted(), "{shares:?}");
    assert_says(&page, "Jobs waited 5,208,125 GPU-hours");
}
