//! Our log's format, and Job Defense Shield's logs.

use idletally::alerts::log;
use idletally::export::bundle::{self, Policy};
use idletally::{Filter, Workspace};

use crate::common::{fixture, fixture_text, load, noted, report};
use crate::{alerts, fields, site, week};

const STANDING: &str = "user status times_contacted last_contacted";

fn version_1() -> String {
    fixture_text("contacts-v1/contacts.json")
}

#[test]
fn a_log_of_version_1_opens_whole_and_is_written_back_the_same() {
    let mut workspace = site(&[&version_1()]);
    let expected = ["ann paused 2 2026-03-09", "bob due 0 null", "cy excused 0 null"];
    assert_eq!(fields(&alerts(&mut workspace, &week(0))["people"], STANDING), expected);
    assert_eq!(log::write(workspace.settings()), version_1());
    assert_eq!(log::write(load(&[fixture("workspace-v1/contacts.idletally")]).settings()), version_1());
}

#[test]
fn an_editor_may_reorder_it_and_a_copy_adds_nothing() {
    let mut value: serde_json::Value = serde_json::from_str(&version_1()).unwrap();
    value.sort_all_objects();
    value["entries"].as_array_mut().unwrap().reverse();
    let edited = format!("\u{feff}{value:#}").replace('\n', "\r\n");
    assert_eq!(log::write(site(&[&edited]).settings()), version_1());
    assert_eq!(log::write(site(&[&edited, &version_1()]).settings()), version_1());
}

#[test]
fn it_travels_in_a_workspace_and_in_no_settings_file_or_bundle() {
    let (mut workspace, mut saved, mut zip) = (site(&[&version_1()]), Vec::new(), Vec::new());
    let change = log::recording(&workspace.scope(&week(0))).unwrap();
    workspace.change(change).unwrap();
    workspace.save(&mut saved).unwrap();
    let added = r#"  {"user":"bob","contacted":"2026-03-09T00:00:00Z","alerts":["zero-util-gpu-hours"]},
  {"user":"cy""#;
    assert_eq!(log::write(load(&[saved]).settings()), version_1().replace(r#"  {"user":"cy""#, added));
    assert!(!idletally::settings::write_yaml(workspace.settings()).contains("Thesis"));
    bundle::write(&workspace.scope(&Filter::default()), &Policy::default(), [1; 32], &mut zip).unwrap();
    assert_eq!(log::write(load(&[zip]).settings()), log::write(Workspace::default().settings()));
}

#[test]
fn a_wrong_entry_refuses_the_log_at_its_line() {
    for (from, to, phrase) in [
        ("2026-03-23", "next month", "is not a date"),
        ("excused_until", "excused", "unknown field `excused`"),
        (r#""user":"cy","#, "", "either user or namespace"),
        (r#""excused_until":"2026-03-23","#, "", "either contacted or excused_until"),
    ] {
        let mut workspace = site(&[&version_1().replace(from, to)]);
        let report = report(&mut workspace);
        let refusal = noted(&report, "invalid_contact_log");
        assert!(
            refusal["message"].as_str().unwrap().contains(phrase)
                && [5, 6].contains(&refusal["line"].as_u64().unwrap()),
            "{refusal}"
        );
        assert!(!log::write(workspace.settings()).contains("ann"));
    }
}

/// With the columns and the dates that its `update_violation_log` writes.
const VIOLATIONS: &str = "\
User,Cluster,Alert-Partitions,JobID,Partition,GPUs,GPUs-Unused,GPU-Hours-At-0%,Email-Sent
cy,tiny,\"gpu,llm\",11,gpu,2,1,8,02/03/2026 09:00:02
cy,tiny,\"gpu,llm\",12,gpu,2,1,8,03/04/2026 09:00:05
cy,tiny,\"gpu,llm\",13,gpu,2,1,8,03/04/2026 09:00:05
";

#[test]
fn a_violation_log_pauses_and_fills_the_emails_column_of_its_own_alert() {
    let resaved =
        VIOLATIONS.replace(',', ";").replace("gpu;llm", "gpu,llm").replace("03/04/2026 09:00:05", "3/4/2026 9:00");
    for (text, folder, partitions, emails) in [
        (VIOLATIONS, "zero_util_gpu_hours", "llm, gpu", "2 5"),
        (&resaved, "zero_util_gpu_hours", "", "2 5"),
        (VIOLATIONS, "zero_util_gpu_hours", "gpu", "0 null"),
        (VIOLATIONS, "excessive_time_limits_gpu", "", "0 null"),
    ] {
        let mut workspace = site(&[]);
        crate::common::set(&mut workspace, "alerts.zero-util-gpu-hours.partitions", partitions);
        workspace.load(&format!("violations/{folder}/cy.csv"), text.as_bytes());
        let found = alerts(&mut workspace, &week(0));
        assert_eq!(fields(&found["people"], STANDING)[2], "cy paused 2 2026-03-04");
        assert_eq!(fields(&found["alerts"][0]["rows"], "emails days_since_email")[2], emails);
    }
    let report = report(&mut site(&[&VIOLATIONS.replace("02/03/2026", "Tuesday")]));
    assert_eq!(noted(&report, "invalid_contact_log")["line"], 2);
}
