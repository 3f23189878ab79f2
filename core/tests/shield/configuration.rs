//! Keys that decide who gets a message, and where it goes.

use idletally::diagnostic::Code;
use idletally::export::mail;
use idletally::report::{self, Action, Block, Download, Page, Purpose};
use idletally::settings::write_yaml;
use idletally::{Filter, Workspace};
use mailparse::MailHeaderMap;

use crate::common::*;
use crate::{alert, notices};

/// In `datascience` on `c1`, ann and cyd have 200 GPU-hours at 0%, and bea as many at 5%. cyd's job is still running.
fn site(config: &str) -> Workspace {
    load(&[fixture("faults/shield-config/sacct.txt"), config.into()])
}

fn file(name: &str) -> String {
    fixture_text(&format!("faults/shield-config/{name}.yaml"))
}

fn addresses(workspace: &mut Workspace) -> Vec<String> {
    notices(workspace, &Filter::default()).into_values().map(|(to, _)| to).collect()
}

fn warning(workspace: &mut Workspace, code: Code) -> String {
    let all = workspace.scope(&Filter::default()).diagnostics();
    all.iter().find(|own| own.code == code).unwrap_or_else(|| panic!("no {code:?} in {all:?}")).to_string()
}

const ZERO: &str = "email-domain-name: '@example.org'\nzero-util-gpu-hours-1:\n  cluster: c1\n";

#[test]
fn mail_goes_where_job_defense_shield_would_send_it() {
    let (ann, cyd, running) = ("ann@example.org", "cyd@example.org", "  include_running_jobs: True\n");
    let anchors = "a: &a { min_run_time: 1 }\nb: &b { excluded_users: [ann] }\n";
    let cases: [(String, &[&str]); 12] = [
        (file("renamed"), &[ann]),
        (file("renamed").replace("- ds", "- datascience"), &[]),
        (file("renamed").replace("- ds", "- '*'\n  excluded_partitions: [ds]"), &[]),
        (file("prefixed"), &[]),
        (file("prefixed").replace("1000", "100") + running, &[cyd]),
        (file("twice"), &[]),
        (file("external") + running, &["ann@elsewhere.example", cyd]),
        (file("ldap"), &[]),
        (file("ldap") + running + "external-emails: { cyd: c@elsewhere.example }\n", &["c@elsewhere.example"]),
        (format!("{ZERO}{running}"), &[ann, cyd]),
        (format!("{ZERO}  enabled:\n"), &[]),
        (format!("{anchors}{ZERO}{running}  <<: [*a, *b]\n"), &[cyd]),
    ];
    for (config, expected) in cases {
        let mut workspace = site(&config);
        assert!(workspace.sources()[1].report.refusal.is_none(), "{config}");
        assert_eq!(addresses(&mut workspace), expected, "{config}");
        let digests = mail::digests(&workspace.scope(&Filter::default()), 0).unwrap();
        assert_eq!(digests.iter().filter(|own| own.name.starts_with("notice-")).count(), expected.len(), "{config}");
        assert_eq!(addresses(&mut site(&write_yaml(workspace.settings()))), expected, "saved from {config}");
    }
    let mut external = site(&file("external"));
    let notice = mail::notice(&external.scope(&Filter::default()), "zero-util-gpu-hours-1", "ann", 0).unwrap();
    let reply_to = mailparse::parse_mail(&notice.bytes).unwrap().headers.get_first_value("Reply-To");
    assert_eq!(reply_to.unwrap(), "<help@example.org>");
}

#[test]
fn what_may_spare_someone_and_cannot_be_followed_stops_the_drafts() {
    for line in ["exclude_users: [ann]", "excluded_users: ann bea", "excluded_users: { ann: }", "partitions: []"] {
        let mut workspace = site(&format!("{ZERO}  {line}\n"));
        assert!(addresses(&mut workspace).is_empty(), "{line}");
        assert!(mail::notice(&workspace.scope(&Filter::default()), "zero-util-gpu-hours-1", "ann", 0).is_err());
        let key = line.split(':').next().unwrap();
        assert!(warning(&mut workspace, Code::AlertHeld).contains(&format!("{key} (line 4)")));
        assert_eq!(alert(&mut workspace, &Filter::default(), "zero-util-gpu-hours-1")["rows"][0]["notice"], "stopped");
        set(&mut workspace, "alerts.zero-util-gpu-hours-1.held_by", "");
        assert_eq!(addresses(&mut workspace).len(), 1, "{line}");
    }
    // The built-in alerts do not step in for a misspelt one.
    assert!(addresses(&mut site(&ZERO.replace("util", "utl"))).is_empty());
}

#[test]
fn every_key_of_its_manual_is_followed_or_named() {
    let unused = "jobstats-module-path jobstats-config-path greeting-method verbose show-empty-reports use-external-db \
        smtp-server smtp-user smtp-password smtp-port ldap-server ldap-dn ldap-base-dn ldap-password ldap-uid ldap-mail \
        ldap-displayname ldap_uri ldap_starttls";
    for (keys, code) in
        [(unused, Code::UnusedKeys), ("violation-logs-path workday-method holidays-file", Code::UnusedTiming)]
    {
        let lines: String = keys.split(' ').map(|key| format!("{key}: a-secret\n")).collect();
        let said = warning(&mut site(&(lines + ZERO)), code);
        assert!(keys.split(' ').all(|key| said.contains(key)) && !said.contains("secret"), "{said}");
    }
    assert!(warning(&mut site(&file("twice")), Code::RepeatedKey).contains("line 4"));
    assert!(warning(&mut site(&file("ldap")), Code::NoDirectory).contains("external-emails"));
    let mut week = site(&fixture_text("shield-week/config.yaml"));
    assert!(warning(&mut week, Code::UnsupportedParameter).contains("sampling_period_minutes"));
}

#[test]
fn a_template_takes_its_placeholders_as_job_defense_shield_fills_them() {
    let all = notices(&mut site(&file("tags")), &Filter::default());
    let bodies: Vec<&str> = all.values().map(|(_, body)| body.trim()).collect();
    assert_eq!(
        bodies,
        ["the most", "the 2nd most"].map(|rank| format!("You used {rank} GPU-hours; memory under 50%."))
    );
}

#[test]
fn a_dropped_text_is_the_template_until_it_is_removed() {
    let mut workspace = site(&format!("email-files-path: /etc/mail/\n{ZERO}  email_file: zero.txt\n"));
    let body = |workspace: &mut Workspace| notices(workspace, &Filter::default()).pop_first().unwrap().1.1;
    assert!(warning(&mut workspace, Code::MissingTemplate).contains("/etc/mail/zero.txt"));
    workspace.load("email/zero.txt", b"<GREETING>\r\n\r\nNote: <GPU-HOURS> hours.\r\n");
    assert_eq!(body(&mut workspace), "Hello ann,\n\nNote: 200 hours.\n");
    assert_eq!(body(&mut site(&write_yaml(workspace.settings()))), "Hello ann,\n\nNote: 200 hours.\n");
    workspace.remove(workspace.sources()[2].id);
    assert!(body(&mut workspace).contains("showed no use"));
    // A job may have any name.
    assert_close(
        &analyze(&["JobName|JobID|Elapsed|AllocTRES\n<TABLE>|1|01:00:00|gres/gpu=2\n"])["jobs"]["gpu_hours"],
        2.0,
    );
}

#[test]
fn a_wrong_name_is_told_with_those_that_exist_and_a_number_is_no_title() {
    let found = |config: String| alert(&mut site(&config), &Filter::default(), "zero-util-gpu-hours-1");
    assert_eq!(
        found(ZERO.replace("c1", "C1"))["not_checked"],
        "Not checked. No job matches the cluster “C1”. The data has: c1."
    );
    let sentence = "No job matches the partition “gpu llm”. The data has: datascience.";
    assert_eq!(found(format!("{ZERO}  partitions: gpu llm\n"))["not_checked"], format!("Not checked. {sentence}"));
    let partly = found(format!("{ZERO}  partitions: [datascience, gpu llm]\n"));
    assert!(partly["notes"].as_array().unwrap().contains(&sentence.into()));
    assert_eq!(partly["title"], "GPU-hours at 0% utilization (c1: datascience, gpu llm)");
}

#[test]
fn a_cleared_field_has_its_built_in_value_again_and_the_forms_can_be_saved() {
    let mut workspace = load(&[fixture("faults/shield-config/sacct.txt")]);
    ["5", ""]
        .into_iter()
        .for_each(|text| set(&mut workspace, "alerts.gpu-model-too-powerful.gpu_hours_threshold", text));
    assert_eq!(workspace.settings().alerts, Workspace::default().settings().alerts);
    for name in ["", "gpu-model-too-powerful"] {
        let page = Page::AlertForm(name.to_owned());
        let sections = report::build(&workspace.scope(&Filter::default()), &page, &Default::default(), Purpose::Screen);
        let saves = |block: &Block| matches!(block, Block::Buttons(all) if all[0].action == Action::Download(Download::Settings));
        assert!(sections[0].blocks.iter().any(saves), "{name}");
    }
}
