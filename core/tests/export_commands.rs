//! The commands that idletally hands out, as far as they can be judged without servers. See also `integration/`.

mod common;

use common::*;
use idletally::report::Header;
use idletally::report::commands::{self, SlurmVersion};
use idletally::time::Period;
use idletally::{Filter, Workspace};

#[test]
fn the_script_holds_the_address_and_the_period_and_no_login() {
    let script = commands::prometheus("https://ann:se@cret@example.org/a@b/", Period { from: 100, to: 700 }, 60);
    let settings = script.lines().filter(|line| line.starts_with("url=") || line.starts_with("start="));
    let settings: Vec<String> = settings.flat_map(|line| shlex::split(line).unwrap()).collect();
    assert_eq!(settings, ["url=https://example.org/a@b", "start=100", "end=700", "step=60"]);
}

#[test]
fn the_manual_shows_the_commands_that_are_tested() {
    let manual = include_str!("../../docs/reference/exports.md");
    for command in [commands::sacct, commands::sacct_with_all_steps] {
        assert!(manual.contains(&command("2026-03-01", "2026-04-01", SlurmVersion::Current)));
    }
    assert!(manual.contains(&commands::inventories()));
}

#[test]
fn an_empty_kubernetes_reply_is_a_quiet_note() {
    let mut workspace = Workspace::default();
    workspace.load(
        "gpu-export/DCGM_FI_PROF_SM_ACTIVE-1772323200.json",
        &fixture("prometheus-day/clean/DCGM_FI_PROF_SM_ACTIVE.json"),
    );
    let empty = fixture("prometheus-day/extra/empty_result.json");
    workspace.load("gpu-export/kube_pod_status_phase-1772323200.json", &empty);
    let quiet = report(&mut workspace);
    let note = noted(&quiet, "no_kubernetes_series");
    assert!(note["severity"] == "info" && note["message"].as_str().unwrap().contains("kube_pod_status_phase "));
    assert!(diagnostic(&quiet, "empty_result").is_none());
    assert!(Header::of(&workspace.scope(&Filter::default())).refusals.is_empty());

    workspace.load("kube_cluster/DCGM_FI_DEV_FB_USED-1772323200.json", &empty);
    assert_eq!(noted(&report(&mut workspace), "empty_result")["severity"], "error");
}
