//! Alerts on the page.

use idletally::report::{self, Action, Download, Page, View};
use idletally::{Filter, Workspace, export};

use crate::common::screen::{Shown, options};
use crate::common::{fixture, fixture_text, load, set};

const ZERO: &str = "zero-util-gpu-hours";

fn week() -> Workspace {
    let mut workspace = load(&[fixture("jobstats-week/sacct.txt")]);
    set(&mut workspace, &format!("alerts.{ZERO}.max_num_jobid"), "2");
    workspace
}

#[test]
fn a_cleared_notice_stays_cleared_until_the_edit_is_undone() {
    let mut workspace = week();
    let scope = workspace.scope(&Filter::default());
    let alerts = Shown::of(&scope, &Page::View(View::Alerts), &options(&[]));
    let Some(Action::Open(page @ Page::Notice { alert, who })) =
        alerts.table("alert_zero_util_gpu_hours").unwrap().rows[0].own_action()
    else {
        panic!()
    };
    let draft = Shown::of(&scope, page, &options(&[])).control("Message").clone();
    let mut typed = options(&[(&draft.key, "")]);
    let cleared = Shown::of(&scope, page, &typed);
    assert_eq!((&*cleared.control("Message").value, cleared.button("Copy")), ("", Some(Action::Copy(String::new()))));
    let file = export::download(&scope, &Download::Notice { alert: alert.clone(), who: who.clone() }, &typed, 0);
    assert_eq!(mailparse::parse_mail(&file.unwrap().bytes).unwrap().get_body().unwrap().trim(), "");

    let Some(Action::Choose(undo)) = cleared.button("Undo my edits") else { panic!() };
    typed.extend(undo);
    let restored = Shown::of(&scope, page, &typed);
    assert!(*restored.control("Message") == draft && restored.button("Undo my edits").is_none());
}

#[test]
fn the_screen_lists_the_worst_jobs_and_the_json_the_first() {
    let mut workspace = week();
    let losses = crate::common::jobs(&mut workspace, "job_id,zero_gpu_hours");
    let loss = |id: &str| losses.iter().find(|job| job["job_id"] == id).unwrap()["zero_gpu_hours"].as_f64().unwrap();
    let (scope, export) = (workspace.scope(&Filter::default()), fixture_text("jobstats-week/sacct.txt"));
    let json = idletally::alerts::summary::json(&scope);
    let rows = &json["alerts"].as_array().unwrap().iter().find(|alert| alert["name"] == ZERO).unwrap()["rows"];
    let shown = Shown::of(&scope, &Page::View(View::Alerts), &options(&[]));
    let stored = report::all_tables(&scope, &options(&[]));
    let tables =
        [shown.table("alert_zero_util_gpu_hours"), stored.iter().find(|own| own.name == "alert_zero_util_gpu_hours")];
    let mut differing = 0;
    for (index, row) in rows.as_array().unwrap().iter().enumerate() {
        let [on_screen, in_json] = tables.map(|table| table.unwrap().rows[index].cells[3].raw());
        let mut ids: Vec<&str> = row["job_ids"].as_array().unwrap().iter().map(|id| id.as_str().unwrap()).collect();
        let first_two = |ids: &[&str]| ids[..ids.len().min(2)].join(",") + if ids.len() > 2 { "+" } else { "" };
        ids.sort_by_key(|id| export.find(&format!("\n{id}|")));
        assert_eq!([&in_json, row["first_job_ids"].as_str().unwrap()], [&first_two(&ids); 2]);
        ids.sort_by(|a, b| loss(b).total_cmp(&loss(a)));
        assert_eq!(on_screen, first_two(&ids));
        differing += usize::from(on_screen != in_json);
    }
    assert!(differing > 0);
}
