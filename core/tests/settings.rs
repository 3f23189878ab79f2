//! Settings files: ours, and a site's Job Defense Shield config.

mod common;

use common::{fixture, load, set};
use idletally::alerts::MOST_RULES;
use idletally::diagnostic::{Code, Diagnostic};
use idletally::settings::{Change, Settings, write_yaml};
use idletally::{Filter, Workspace};

fn diagnostics(workspace: &mut Workspace) -> Vec<Diagnostic> {
    workspace.scope(&Filter::default()).diagnostics()
}

fn loaded(text: &[u8]) -> Workspace {
    let mut workspace = Workspace::default();
    workspace.load("file", text);
    workspace
}

#[test]
fn a_version_1_file_still_loads() {
    let workspace = loaded(&fixture("settings/version-1.yaml"));
    let settings = workspace.settings();
    assert_eq!(
        (settings.zone.name(), settings.step_seconds, settings.alert_days),
        ("Europe/Helsinki", Some(60.0), 14.0)
    );
    assert_eq!((settings.thresholds.low, settings.thresholds.quiet_sm), (0.25, 0.01));
    assert_eq!((settings.pricing.of_gpu("NVIDIA H100"), settings.pricing.of_gpu("T4")), (Some(3.5), Some(1.5)));
    assert_eq!(settings.queue_bins_minutes, [5.0, 60.0, 600.0]);
    assert_eq!(settings.capacity, [("total".to_owned(), 64.0)]);
    let [zero, memory] = &settings.alerts[..] else { panic!("{:?}", settings.alerts) };
    assert_eq!((zero.text("partitions"), zero.text("email_template")), ("gpu, llm", "<GREETING>\n\n<TABLE>"));
    assert_eq!(memory.text("enabled"), "false");
}

#[test]
fn saved_settings_load_as_they_were() {
    let mut edited = loaded(&fixture("settings/version-1.yaml"));
    set(&mut edited, "pricing.gpu_hour.RTX 6000: Ada v1.2", "0.75");
    set(&mut edited, "capacity.null", "8");
    set(&mut edited, "alerts.low-gpu-efficiency-ü", "on");
    set(
        &mut edited,
        "alerts.excess-cpu-memory.email_template",
        "Hyvä \"<NAME>\": # \\\n\t- a\u{85}\u{7f}\u{2028}b\n---",
    );
    set(&mut edited, "alerts.excess-cpu-memory.partitions", "*");
    let mut bare = Workspace::default();
    set(&mut bare, "alerts", "");
    let mut full = Workspace::default();
    for copy in full.settings().alerts.len()..MOST_RULES {
        set(&mut full, &format!("alerts.gpu-model-too-powerful-{copy}"), "default");
    }
    for workspace in [Workspace::default(), edited, bare, full] {
        let text = write_yaml(workspace.settings());
        let mut other = loaded(b"pricing:\n  kwh: 9\nalert_days: 3\n");
        other.load("settings.yaml", text.as_bytes());
        assert_eq!(
            other.settings(),
            workspace.settings(),
            "{:?}\n{text}",
            other.sources().last().unwrap().diagnostics().collect::<Vec<_>>()
        );
    }
}

#[test]
fn a_mistake_names_its_line_and_changes_nothing() {
    let mistakes = [
        ("alert_days: 3\nthresholds:\n  low: 20\n", 3, "thresholds.low"),
        ("alert_days: 3\nthresholds:\n  lwo: 0.2\n", 3, "lwo"),
        ("alert_days: 3\ncolour: red\n", 2, "colour"),
        ("alert_days: 3\nalert_days: 4\n", 2, "twice"),
        ("alert_days: 3\ntimezone: Mars/Olympus\n", 2, "timezone"),
        ("alert_days: 3\nmail:\n  from: \"a@b.org\\nBcc: c@d.org\"\n", 3, "mail.from"),
        ("alert_days: 3\nalerts:\n  most-gpus:\n", 3, "most-gpus"),
        ("alerts:\n  excess-cpu-memory:\n    ratio: 1\n", 3, "ratio"),
        ("alerts:\n  idle-gpu-namespaces:\n    namespace_emails: ops@example.org\n", 3, "team-a=ops"),
        ("currency: EUR\ncpu_hour: -1\n", 2, "cpu_hour"),
        ("zero-util-gpu-hours:\n  cluster: a\n  min_run_time: soon\n", 3, "min_run_time"),
        ("zero-util-gpu-hours:\n  admin_emails:\n    - nobody\n", 2, "admin_emails"),
        ("alert_days: 3\nversion: 2\n", 2, "newer"),
    ];
    for (text, line, word) in mistakes {
        let mut workspace = loaded(text.as_bytes());
        let found = diagnostics(&mut workspace);
        assert!(
            found.iter().any(|found| found.line == Some(line) && found.message.contains(word)),
            "{text}: {found:?}"
        );
        assert_eq!(workspace.settings(), &Settings::default(), "{text}");
    }
}

#[test]
fn a_refused_change_changes_nothing() {
    let mut settings = Settings::default();
    let refused = [
        ("alerts.zero-util-gpu-hours.min_run_time", "NaN"),
        ("alerts.zero-util-gpu-hours.colour", "red"),
        ("alerts.zero-util-gpu-hours-9.min_run_time", "1"),
        ("alerts.zero-util-gpu-hours/x", "on"),
        ("mail.domain", "a b"),
    ];
    for (key, value) in refused {
        assert!(settings.apply(&Change::new(key, value)).is_err(), "{key}");
        assert_eq!(settings, Settings::default());
    }
}

const SITE: &str = "%YAML 1.1
---
jobstats-module-path: /opt/jobstats
email-domain-name: \"@example.org\"
sender: Research Computing <help@example.org>
smtp-password: hunter2
ldap-password: 'hunter2: again'
report-emails:
  - admin@example.org
zero-util-gpu-hours:
  cluster: a
  partitions: [\"*\"]
  max_num_jobid_admin: 2
  admin_emails: [copy@example.org]
  email_file: zero.txt
  password: hunter2
zero-util-gpu-hours-2:
  cluster: b
  max_num_jobid: 3
  report_emails: [b@example.org]
  enabled: False
excessive-time-1:
  cluster: a
";

#[test]
fn a_site_config_loads_as_it_is() {
    let mut workspace = load(&[SITE]);
    let settings = workspace.settings().clone();
    let values = |key| settings.alerts.iter().map(|rule| rule.text(key)).collect::<Vec<_>>();
    assert_eq!(values("cluster"), ["a", "b"]);
    assert_eq!(values("max_num_jobid"), ["2", "3"]);
    assert_eq!(values("user_emails_bcc"), ["copy@example.org", ""]);
    assert_eq!(values("report_emails"), ["admin@example.org", "b@example.org"]);
    assert_eq!(values("enabled"), ["true", "false"]);
    assert_eq!(settings.mail_from, "help@example.org");
    let found = diagnostics(&mut workspace);
    let names = |code, word| found.iter().any(|found| found.code == code && found.message.contains(word));
    assert!(
        names(Code::UnsupportedAlert, "excessive-time-1")
            && names(Code::UnsupportedParameter, "password")
            && names(Code::MissingTemplate, "zero.txt"),
        "{found:?}"
    );

    workspace.remove(workspace.sources()[0].id);
    assert_eq!(workspace.settings().alerts, Settings::default().alerts);
}

#[test]
fn passwords_are_neither_shown_nor_saved() {
    let broken = [
        SITE.replace("'hunter2: again'", "'hunter2"),
        SITE.replace("hunter2\n", "*hunter2\n"),
        SITE.replace("hunter2\n", "a: hunter2\n"),
    ];
    for text in broken.iter().map(String::as_str).chain([SITE, "smtp-password: hunter2\nldap-password: hunter2\n"]) {
        let mut workspace = loaded(text.as_bytes());
        let shown = format!(
            "{:?} {} {}",
            diagnostics(&mut workspace),
            write_yaml(workspace.settings()),
            common::report(&mut workspace)
        );
        assert!(!shown.contains("hunter2"), "{shown}");
    }
}

#[test]
fn a_file_of_both_formats_is_refused_and_loses_nothing_in_silence() {
    for (text, line) in [
        ("timezone: Europe/Helsinki\nalert_days: 1\nzero-util-gpu-hours:\n  min_run_time: 1\n", 1),
        ("sender: a@example.org\ntimezone: Europe/Helsinki\n", 2),
        ("sender: a@example.org\ncpu_hour: 1\n", 2),
    ] {
        let mut workspace = loaded(text.as_bytes());
        let found = diagnostics(&mut workspace);
        assert_eq!((found[0].code, found[0].line), (Code::MixedSettings, Some(line)), "{text}");
        assert_eq!(workspace.settings(), &Settings::default(), "{text}");
    }
}

#[test]
fn a_site_config_without_alerts_keeps_the_built_in_ones() {
    let workspace = loaded(b"sender: a@example.org\n");
    assert_eq!(workspace.settings().mail_from, "a@example.org");
    assert_eq!(workspace.settings().alerts, Settings::default().alerts);
}

#[test]
fn misspelt_alerts_and_unknown_placeholders_are_named() {
    let text = "zero-util-gpu-hours:\n  email_template: <NAME> <HOURS> <GPU-HOURS> <RANK> <a@example.org>\n\
        low-gpu-eficiency:\n  eff_thres_pct: 30\nexcess-cpu-memroy:\npartition-renamings:\n  a: b\nreply-to:\n";
    let found = diagnostics(&mut loaded(text.as_bytes()));
    let places = found.iter().map(|found| (found.code, found.line));
    assert_eq!(
        Vec::from_iter(places),
        [(Code::UnknownPlaceholder, None), (Code::UnknownAlert, Some(3)), (Code::UnknownAlert, Some(5))]
    );
    assert!(found[0].message.contains(": <HOURS>, <RANK> in zero-util-gpu-hours"), "{found:?}");
    assert_eq!(diagnostics(&mut Workspace::default()), []);
}
