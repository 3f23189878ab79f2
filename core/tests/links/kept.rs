//! What is kept from one question, or left unread for it, changes no answer.

use idletally::query::{self, By, Measure, Query};

use super::*;

/// Job `id` is of user `id % 7`, waits `id` seconds, and holds `id % 3` GPUs for an hour.
fn jobs(count: u32) -> Workspace {
    let job = |id: u32| {
        let submit = 1_772_409_600 + id;
        format!("{id}|u{}|n{id}|{submit}|{}|01:00:00|cpu=1,gres/gpu={}\n", id % 7, submit + id, id % 3)
    };
    common::load(&[
        "JobID|User|JobName|Submit|Start|Elapsed|AllocTRES\n".to_owned() + &String::from_iter((1..=count).map(job))
    ])
}

#[test]
fn a_tab_is_the_same_whichever_came_before() {
    let (mut one, mut other) = (sample(), sample());
    let [one, other] = [&mut one, &mut other].map(|workspace| workspace.scope(&Filter::default()));
    let shown = |scope, tab: &View| format!("{:?}", show(scope, Page::View(*tab), &[]));
    let forward: Vec<String> = View::TABS.iter().map(|tab| shown(&one, tab)).collect();
    for (tab, first) in View::TABS.iter().zip(forward).rev() {
        assert!(shown(&other, tab) == first && shown(&one, tab) == first, "{tab:?}");
    }
}

#[test]
fn a_few_jobs_among_many_have_all_their_hours() {
    let mut workspace = jobs(5000);
    let scope = workspace.scope(&Filter::default());
    let (of_user, listed) = (Vec::from_iter((3..=5000).step_by(7)), vec![1, 2, 3, 1025, 4999, 5000]);
    for (condition, ids) in [("user=u3", of_user), ("job=1,2,3,1025,4999,5000", listed)] {
        let own = scope.narrowed(&Condition::parse(condition).unwrap());
        let answer = query::run(&own, &Query::new(&[Measure::AllocatedGpuHours], &[])).unwrap();
        let expected: u32 = ids.iter().map(|id| id % 3).sum();
        assert_eq!(answer.total(Measure::AllocatedGpuHours), Some(expected.into()), "{condition}");
    }
}

#[test]
fn a_tie_at_the_end_of_the_top_goes_by_cpu_hours() {
    // The GPUs of user `id` are `id / 2`, so each two are tied.
    let job = |id: u32| format!("{id}|u{id}|01:00:00|cpu={id},gres/gpu={}\n", id / 2);
    let mut workspace =
        common::load(&["JobID|User|Elapsed|AllocTRES\n".to_owned() + &String::from_iter((2..=41).map(job))]);
    let top = show(&workspace.scope(&Filter::default()), Page::View(View::Top), &[(ViewOption::TopCount, "3")]);
    assert_eq!(texts(table(&top, "top_users_by_use"), 0), ["u41", "u40", "u39"]);
}

#[test]
fn each_of_thousands_of_groups_has_its_own_quantiles() {
    let mut workspace = jobs(5001);
    let query = Query::new(&[Measure::WaitMedianSeconds, Measure::WaitP90Seconds], &[By::Job]);
    let answer = query::run(&workspace.scope(&Filter::default()), &query).unwrap();
    let expected = Vec::from_iter((1..=5001).rev().map(|id: u32| id.to_string()));
    assert!((0..3).all(|column| texts(&answer.table, column) == expected));
    assert_eq!(Vec::from_iter(answer.totals.iter().map(|(_, total)| *total)), [Some(2501.0), Some(4501.0)]);
}

#[test]
fn the_values_of_one_dimension_are_not_taken_for_those_of_another() {
    let mut workspace = jobs(30);
    let scope = workspace.scope(&Filter::default());
    let values = |by, search| report::values(&scope, by, search, 3);
    assert_eq!(values(By::Job, "3"), (["3", "13", "23"].map(str::to_owned).into(), 4));
    assert_eq!(values(By::JobName, "N3"), (["n3", "n30"].map(str::to_owned).into(), 2));
    assert_eq!(values(By::Job, "30"), (vec!["30".to_owned()], 1));
}
