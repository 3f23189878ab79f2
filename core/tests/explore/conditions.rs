//! What the filter bar offers, and what becomes of its conditions in everything that is handed over.

use idletally::alerts::summary;
use idletally::export::{self, bundle};
use idletally::query::{By, Condition};
use idletally::report::{self, Options, Page, View};
use idletally::{Dimension, Filter, Scope};
use proptest::prelude::*;

use crate::common::screen::Shown;
use crate::common::{fixture, load, set};
use crate::{JOBS, ask, rows, sample};

fn narrowed<'a>(scope: &Scope<'a>, conditions: &str) -> Scope<'a> {
    scope.narrowed(&Condition::parse(conditions).unwrap())
}

#[test]
fn values_are_of_all_the_data_with_an_exact_match_first() {
    let mut workspace = load(&[JOBS.replace("|my run|", "|Retrain|")]);
    let scope = workspace.scope(&Filter { period: None, terms: vec![(Dimension::User, "bo".to_owned())] });
    assert_eq!(report::values(&scope, By::JobName, "train", 2), (vec!["Train".into(), "Retrain".into()], 3));
    assert_eq!(report::values(&scope, By::User, "", 9), (vec!["ann".into(), "bo".into(), "cy".into()], 3));
    let dimensions = report::dimensions(&scope);
    assert!(dimensions.contains(&By::JobName) && !dimensions.contains(&By::Qos) && !dimensions.contains(&By::Class));
}

#[test]
fn every_offered_value_selects_something() {
    let mut workspace = sample();
    let scope = workspace.scope(&Filter::default());
    for by in report::dimensions(&scope) {
        let (values, _) = report::values(&scope, by, "", 2);
        assert!(!values.is_empty(), "{by:?}");
        for value in values {
            let part = scope.narrowed(&[Condition::AnyOf(by, vec![value.clone()])]);
            assert!(!rows(&ask(&part, "jobs,allocated_gpu_hours,energy_kwh", "", "")).is_empty(), "{by:?} {value}");
        }
    }
}

proptest! {
    #[test]
    fn a_condition_reads_back_as_it_is_written(values in prop::collection::vec(r#"[a,\\"'#]([a ,\\"']{0,4}[a,\\])?"#, 1..4)) {
        let condition = Condition::AnyOf(By::JobName, values);
        prop_assert_eq!(Condition::parse(&condition.to_string()), Ok(vec![condition]));
    }
}

#[test]
fn every_export_states_the_conditions() {
    let mut workspace = load(&[JOBS]);
    let (scope, options) = (narrowed(&workspace.scope(&Filter::default()), "gpus=4"), Options::new());
    for text in [export::text::report(&scope, &options), export::html::report(&scope, &options), summary::text(&scope)]
    {
        assert!(text.contains("Filter: Where: gpus=4"), "{text}");
    }
    for json in [export::json::analysis(&scope, &options), summary::json(&scope)] {
        assert_eq!(json["filter"]["where"], serde_json::json!(["gpus=4"]));
    }
}

#[test]
fn an_alert_that_ranks_among_everyone_keeps_the_other_conditions() {
    let jobs = "JobID|User|JobName|State|Elapsed|AllocCPUS|TotalCPU\n\
        1|ann|a|COMPLETED|10:00:00|10|01:00:00\n2|ann|secret|COMPLETED|10:00:00|50|01:00:00\n\
        3|bo|a|COMPLETED|10:00:00|30|01:00:00\n";
    let mut workspace = load(&[jobs]);
    set(&mut workspace, "alerts.low-cpu-efficiency.show_all_users", "true");
    let ann = Filter { period: None, terms: vec![(Dimension::User, "ann".to_owned())] };
    for (filter, conditions) in [(ann, "job_name!=secret"), (Filter::default(), "user!=bo job_name!=secret")] {
        let scope = narrowed(&workspace.scope(&filter), conditions);
        let json = summary::json(&scope);
        let alert = json["alerts"].as_array().unwrap().iter().find(|own| own["name"] == "low-cpu-efficiency").unwrap();
        let [row] = &alert["rows"].as_array().unwrap()[..] else { panic!("{alert}") };
        assert_eq!((row["cpu_hours"].as_f64(), row["proportion"].as_f64()), (Some(100.0), Some(0.25)));

        let page = Page::Notice { alert: "low-cpu-efficiency".to_owned(), who: "ann".to_owned() };
        let body = Shown::of(&scope, &page, &Options::new()).control("Message").value.clone();
        assert!(body.contains("(Job name: only some)") && !body.contains("secret") && !body.contains("=bo"), "{body}");
    }
}

#[test]
fn a_bundle_is_refused_under_conditions_and_never_holds_saved_questions() {
    let mut workspace = load(&[JOBS.as_bytes(), &fixture("settings/version-1-questions.yaml")]);
    let whole = workspace.scope(&Filter::default());
    let (part, mut bytes) = (narrowed(&whole, "gpus=4"), Vec::new());
    let error = bundle::write(&part, &Default::default(), [1; 32], &mut bytes).err().unwrap();
    assert!(error.contains("gpus=4") && error.contains("Remove") && bytes.is_empty(), "{error}");
    let shown = Shown::of(&part, &Page::View(View::Share), &Options::new());
    assert!(shown.prose().contains(&error) && shown.button("Prepare and check the bundle").is_none());

    bundle::write(&whole, &Default::default(), [1; 32], &mut bytes).unwrap();
    assert_eq!(load(&[bytes]).settings().questions, []);
}
