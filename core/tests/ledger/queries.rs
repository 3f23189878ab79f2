//! Queries over a few jobs whose answers can be worked out by hand.

use idletally::query::{self, By, Condition, Measure, Measure::*, Query};
use idletally::{Filter, Workspace};
use serde_json::{Value, json};

use crate::common::*;
use crate::{ask, assert_says, days, total};

/// GPU-hours: ann 8 (4 in February) and 1, bo 6, nobody 2. Slurm's peak shows that ann's first job did nothing.
pub const JOBS: &str = "\
JobID|User|JobName|State|Submit|Start|End|AllocTRES|TRESUsageInMax
1|ann|train a|COMPLETED|2026-02-28T21:00:00|2026-02-28T22:00:00|2026-03-01T02:00:00|cpu=4,gres/gpu=2|
1.0||python|COMPLETED||2026-02-28T22:00:00|2026-03-01T02:00:00|cpu=4,gres/gpu=2|gres/gpuutil=0,gres/gpumem=900M
2|ann|=1+1|FAILED|2026-03-02T10:00:00|2026-03-02T10:00:00|2026-03-02T10:30:00|cpu=4,gres/gpu=2|
3|bo|train b|COMPLETED|2026-03-02T07:00:00|2026-03-02T10:00:00|2026-03-02T16:00:00|cpu=1,gres/gpu=1|
3.0||python|COMPLETED||2026-03-02T10:00:00|2026-03-02T16:00:00|cpu=1,gres/gpu=1|gres/gpuutil=90,gres/gpumem=900M
4||jupyter|FAILED|2026-03-03T10:00:00|2026-03-03T10:00:00|2026-03-03T12:00:00|cpu=2,gres/gpu=1|
";

fn workspace() -> Workspace {
    load(&[JOBS])
}

fn cells(answer: &Value) -> Value {
    let values = |row: &Value| row.as_object().unwrap().values().cloned().collect::<Value>();
    answer["rows"].as_array().unwrap().iter().map(values).collect()
}

#[test]
fn a_blank_is_a_row_and_a_sum_of_nothing_measured_is_null() {
    let answer = ask(&workspace().scope(&Filter::default()), &[AllocatedGpuHours, WasteGpuHours], &[By::User], "");
    assert_eq!(cells(&answer), json!([["ann", 9.0, 8.0], ["bo", 6.0, 0.0], [null, 2.0, null]]));
    assert_eq!(answer["total"], json!({ "allocated_gpu_hours": 17.0, "waste_gpu_hours": 8.0 }));
}

#[test]
fn time_divides_a_job_and_orders_the_rows() {
    let mut workspace = workspace();
    let scope = workspace.scope(&Filter::default());
    let hours = |by: &[By]| cells(&ask(&scope, &[AllocatedGpuHours], by, ""));
    assert_eq!(hours(&[By::Month]), json!([["2026-02", 4.0], ["2026-03", 13.0]]));
    assert_eq!(hours(&[By::Week]), json!([["2026-W09", 8.0], ["2026-W10", 9.0]]));
    assert_eq!(hours(&[By::Quarter, By::Year]), json!([["2026-Q1", 2026, 17.0]]));
    assert_eq!(hours(&[By::Weekday]), json!([["Mon", 7.0], ["Tue", 2.0], ["Sat", 4.0], ["Sun", 4.0]]));
    assert_eq!(
        hours(&[By::User, By::Month]),
        json!([["ann", "2026-02", 4.0], ["bo", "2026-03", 6.0], ["ann", "2026-03", 5.0], [null, "2026-03", 2.0]])
    );
    assert_eq!(total(&workspace.scope(&days(1, 1)), WasteGpuHours, ""), Some(4.0));
}

#[test]
fn all_conditions_must_hold() {
    let mut workspace = workspace();
    let scope = workspace.scope(&Filter::default());
    for (conditions, hours) in [
        ("user=ann,bo", 15.0),
        ("user!=ann", 8.0),
        ("job_name~TRAIN", 14.0),
        ("job_name='train a'", 8.0),
        ("state=failed elapsed<1h", 1.0),
        ("State = FAILED", 3.0),
        ("elapsed>=04:00:00 gpus<2", 6.0),
        ("wait>1h", 6.0),
        ("class=idle month=2026-03", 4.0),
        ("interactive=yes", 2.0),
        ("user=cy", 0.0),
    ] {
        assert_eq!(total(&scope, AllocatedGpuHours, conditions), Some(hours), "{conditions}");
    }
}

#[test]
fn measures_of_jobs_follow_their_definitions() {
    let mut workspace = workspace();
    set(&mut workspace, "pricing.gpu_hour.default", "3");
    let scope = workspace.scope(&Filter::default());
    for (measure, expected) in [
        (Jobs, 4.0),
        (Users, 2.0),
        (MeasuredGpuHours, 14.0),
        (WasteShare, 8.0 / 14.0),
        (GpuCost, 51.0),
        (WasteCost, 24.0),
        (CpuHours, 16.0 + 2.0 + 6.0 + 4.0),
        (WaitingGpuHours, 2.0 + 3.0),
        (WaitMedianSeconds, 1800.0),
    ] {
        assert_close(&total(&scope, measure, "").into(), expected);
    }
    assert_eq!([EnergyKwh, CpuCost, CpuEfficiency].map(|measure| total(&scope, measure, "")), [None; 3]);
}

#[test]
fn the_total_is_of_all_rows_whatever_the_top() {
    let mut query = Query::new(&[Jobs, AllocatedGpuHours], &[By::State]);
    (query.sort, query.top) = (Some("allocated_gpu_hours".to_owned()), Some(1));
    let mut workspace = workspace();
    let scope = workspace.scope(&Filter::default());
    let answer = idletally::export::query::json(&scope, &query, &query::run(&scope, &query).unwrap());
    assert_eq!(cells(&answer), json!([["COMPLETED", 2, 14.0]]));
    assert_eq!(answer["total"], json!({ "jobs": 4, "allocated_gpu_hours": 17.0 }));
}

#[test]
fn every_measure_goes_with_every_dimension_or_says_what_does() {
    let mut workspace = workspace();
    let scope = workspace.scope(&Filter::default());
    for (&measure, &by) in Measure::ALL.iter().flat_map(|measure| By::ALL.iter().map(move |by| (measure, by))) {
        match query::run(&scope, &Query::new(&[measure], &[by])) {
            Ok(answer) => assert_eq!(answer.total(measure), total(&scope, measure, ""), "{measure:?} by {by:?}"),
            Err(error) => assert_says(&error.to_string(), "the nearest measure"),
        }
    }
}

#[test]
fn a_query_is_plain_data() {
    let mut query = Query::new(&[WasteCost], &[By::User, By::Month]);
    query.conditions = Condition::parse("state!=FAILED,TIMEOUT elapsed<1h job_name~'a b'").unwrap();
    let text = serde_json::to_string(&query).unwrap();
    assert_says(&text, r#""measures":["waste_cost"],"by":["user","month"]"#);
    assert_eq!(serde_json::from_str::<Query>(&text).unwrap(), query);
    let spelt: Vec<String> = query.conditions.iter().map(ToString::to_string).collect();
    assert_eq!(Condition::parse(&spelt.join(" ")).unwrap(), query.conditions);
}

#[test]
fn a_job_that_does_not_count_its_gpus_is_not_known_to_have_held_none() {
    let mut workspace = load(&[
        JOBS,
        "JobID|User|Elapsed|AllocCPUS\n8|cy|01:00:00|4\n",
        "JobID|User|Elapsed|AllocTRES\n9|di|01:00:00|cpu=4\n",
    ]);
    let scope = workspace.scope(&Filter::default());
    let answer = ask(&scope, &[AllocatedGpuHours, CpuHours], &[By::User], "user=cy,di");
    assert_eq!(cells(&answer), json!([["di", 0.0, 4.0], ["cy", null, 4.0]]));
    assert_eq!(total(&scope, AllocatedGpuHours, "user=cy"), None);
}
