//! What a notice advises, whom it goes to, and what a filter or an edit does to it.

mod common;

use std::io::{Cursor, Read};

use base64::Engine;
use common::{assert_close, fixture, fixture_text, load, set};
use idletally::alerts::summary;
use idletally::export::{self, mail};
use idletally::report::{self, Action, Block, Download, Input, Options, Page, Purpose};
use idletally::time::Period;
use idletally::{Dimension, Filter, Workspace};
use serde_json::{Value, json};

const ZERO: &str = "zero-util-gpu-hours";
const TIME: &str = "excessive-time-gpu";
const LOW: &str = "low-gpu-efficiency";
/// 2026-03-02 00:00 UTC.
const MONDAY: i64 = 1_772_409_600;
const DAY: i64 = 86_400;

/// On 10 cores of which one works, with 200 GiB of which 8 are used.
#[derive(Clone, Copy)]
struct Job {
    user: &'static str,
    name: &'static str,
    state: &'static str,
    day: i64,
    hours: i64,
    limit_hours: i64,
    percents: &'static [f64],
    is_measured: bool,
}

const EVAL: Job = Job {
    user: "ann",
    name: "eval",
    state: "COMPLETED",
    day: 0,
    hours: 10,
    limit_hours: 72,
    percents: &[90.0, 0.0, 0.0, 0.0],
    is_measured: true,
};

fn export(jobs: &[Job]) -> Workspace {
    let row = |(job, id): (&Job, u32)| {
        let Job { user, name, state, .. } = job;
        let (gpus, seconds, gib) = (job.percents.len(), job.hours * 3600, 1_u64 << 30);
        let percents = Value::from_iter(job.percents.iter().enumerate().map(|(gpu, &own)| (gpu.to_string(), own)));
        let node = json!({
            "total_memory": 200 * gib, "used_memory": 8 * gib, "total_time": seconds, "cpus": 10, "gpu_utilization": percents,
        });
        let summary = json!({ "gpus": gpus, "nodes": { "n1": node }, "total_time": seconds }).to_string();
        let summary = base64::engine::general_purpose::STANDARD.encode(common::gzip(summary.as_bytes()));
        let comment = if job.is_measured { format!("JS1:{summary}") } else { String::new() };
        let (start, limit) = (MONDAY + job.day * DAY, job.limit_hours * 60);
        format!(
            "{id}|{user}|of-{user}|{name}|{state}|{start}|{seconds}|{limit}|1|cpu=10,mem=200G,gres/gpu={gpus}|{comment}\n"
        )
    };
    let header = "JobID|User|Account|JobName|State|Start|ElapsedRaw|TimelimitRaw|NNodes|AllocTRES|AdminComment\n";
    load(&[header.to_owned() + &jobs.iter().zip(1..).map(row).collect::<String>()])
}

fn only(dimension: Dimension, value: &str) -> Filter {
    Filter { period: None, terms: vec![(dimension, value.to_owned())] }
}

fn text_of(message: &[u8]) -> String {
    mailparse::parse_mail(message).unwrap().get_body().unwrap()
}

fn filtered_body(jobs: &[Job], alert: &str, filter: &Filter) -> String {
    let mut workspace = export(jobs);
    set(&mut workspace, "alerts.low-cpu-efficiency.cpu_jobs_only", "false");
    text_of(&mail::notice(&workspace.scope(filter), alert, "ann", MONDAY).unwrap().bytes)
}

fn body(jobs: &[Job], alert: &str) -> String {
    filtered_body(jobs, alert, &Filter::default())
}

fn alert(workspace: &mut Workspace, filter: &Filter, name: &str) -> Value {
    let all = summary::json(&workspace.scope(filter));
    all["alerts"].as_array().unwrap().iter().find(|alert| alert["name"] == name).unwrap().clone()
}

#[test]
fn a_time_limit_covers_like_jobs_of_any_request_and_date() {
    let earlier = Job { day: -20, hours: 30, limit_hours: 40, ..EVAL };
    let unlike = [Job { name: "train", day: -20, hours: 70, ..EVAL }, Job { user: "bo", hours: 70, ..EVAL }];
    let body = body(&[EVAL, earlier, unlike[0], unlike[1]], TIME);
    // 30 h and a fifth are 36 h.
    assert!(
        body.contains("Your 2 finished “eval” jobs on record ran for 1 d 6 h") && body.contains("=1-12:00:00"),
        "{body}"
    );
}

#[test]
fn no_time_limit_is_given_that_a_like_job_puts_in_doubt() {
    for (state, hours, is_advised) in
        [("TIMEOUT", 1, false), ("CANCELLED", 11, false), ("RUNNING", 11, false), ("FAILED", 1, true)]
    {
        let jobs = [EVAL, Job { state, hours, day: -20, limit_hours: hours, ..EVAL }];
        for filter in [Filter::default(), only(Dimension::State, "COMPLETED")] {
            let body = filtered_body(&jobs, TIME, &filter);
            assert_eq!([body.contains("#SBATCH"), body.contains("--time=12:00:00")], [is_advised; 2], "{body}");
        }
    }
}

#[test]
fn an_unmeasured_like_job_rules_out_a_figure() {
    for alert in [ZERO, LOW, "low-cpu-efficiency", "excess-cpu-memory"] {
        assert!(body(&[EVAL], alert).contains("Your only finished “eval” job"), "{alert}");
        assert!(!body(&[EVAL, Job { is_measured: false, day: -20, ..EVAL }], alert).contains("#SBATCH"), "{alert}");
    }
}

#[test]
fn a_zero_gpu_notice_always_says_what_to_change() {
    assert!(body(&[EVAL, Job { percents: &[90.0; 2], ..EVAL }], ZERO).contains("--gres=gpu:2"));
    assert!(body(&[EVAL, Job { percents: &[90.0; 4], ..EVAL }], ZERO).contains("Job 1 left 3 of its 4 GPUs unused"));
    assert!(body(&[Job { percents: &[0.0], ..EVAL }], ZERO).contains("Job 1 showed no GPU use"));
}

#[test]
fn no_job_of_the_test_week_would_die_of_its_notices_limit() {
    let sacct = fixture_text("jobstats-week/sacct.txt");
    let rows: Vec<Vec<&str>> = sacct.lines().map(|line| line.split('|').collect()).collect();
    let column = |name: &str| rows[0].iter().position(|own| own.eq_ignore_ascii_case(name)).expect(name);
    let [user, name, elapsed] = ["User", "JobName", "ElapsedRaw"].map(column);
    let mut workspace = load(&[sacct.as_bytes(), &fixture("jobstats-week/config.yaml")]);
    let mut checked = 0;
    for file in mail::messages(&workspace.scope(&Filter::default()), MONDAY).unwrap() {
        let body = text_of(&file.bytes);
        let Some((_, limit)) = body.split_once("--time=") else { continue };
        let parts = limit.lines().next().unwrap().rsplit([':', '-']).zip([1, 60, 3600, DAY]);
        let limit: i64 = parts.map(|(part, unit)| part.parse::<i64>().unwrap() * unit).sum();
        let is_alike = |row: &&Vec<&str>| file.name.contains(row[user]) && body.contains(&format!("“{}”", row[name]));
        let longest = rows[1..].iter().filter(is_alike).map(|row| row[elapsed].parse::<i64>().unwrap()).max().unwrap();
        assert!(longest * 6 <= limit * 5, "{body}");
        // The longest of these took 27.8 h.
        assert!(!file.name.contains("u27611") || body.contains("ran for 1 d 4 h at most"), "{body}");
        checked += 1;
    }
    assert!(checked > 0);
}

#[test]
fn a_notebook_is_told_to_let_go_of_its_gpu() {
    let notebook = Job { name: "Jupyter", hours: 20, ..EVAL };
    for (jobs, is_notebook) in [([notebook, EVAL], true), ([notebook, Job { hours: 30, ..EVAL }], false)] {
        let body = body(&jobs, LOW);
        assert_eq!([body.contains("idle timeout"), body.contains("loader")], [is_notebook, !is_notebook], "{body}");
    }
}

#[test]
fn the_headline_ranks_people_across_alerts() {
    // Ann left 30 GPU-hours at 0%. Bo left 0.95 of 80 unused, which is low use and no waste.
    let mut workspace = export(&[EVAL, Job { user: "bo", percents: &[5.0; 8], ..EVAL }]);
    assert!(summary::text(&workspace.scope(&Filter::default())).starts_with("Contact 2 users: ann, bo."));
}

#[test]
fn choosing_a_user_does_not_make_them_due() {
    // 60 and 540 GPU-hours.
    let ann = Job { percents: &[5.0; 6], ..EVAL };
    let mut workspace = export(&[ann, Job { user: "bo", hours: 90, limit_hours: 99, ..ann }]);
    let user = only(Dimension::User, "ann");
    for filter in [&user, &only(Dimension::Account, "of-ann")] {
        for (least, due) in [("10", json!(["ann"])), ("11", json!([]))] {
            set(&mut workspace, "alerts.low-gpu-efficiency.show_all_users", "true");
            set(&mut workspace, "alerts.low-gpu-efficiency.proportion_thres_pct", least);
            let found = alert(&mut workspace, filter, LOW);
            assert_close(&found["rows"][0]["proportion"], 0.1);
            assert_eq!(found["due"], due);
        }
    }
    set(&mut workspace, "alerts.low-gpu-efficiency.proportion_thres_pct", "0");
    set(&mut workspace, "alerts.low-gpu-efficiency.num_top_users", "1");
    assert_eq!(alert(&mut workspace, &user, LOW)["due"], json!([]));
}

#[test]
fn every_report_states_its_filter() {
    let mut workspace = load(&[fixture("jobstats-week/sacct.txt")]);
    let period = Some(Period { from: MONDAY + DAY, to: MONDAY + 2 * DAY });
    let scope = workspace.scope(&Filter { period, ..only(Dimension::Partition, "llm") });
    let (options, words) = (Options::new(), "Period: 3 Mar 2026; Partition: llm");
    for text in [export::text::report(&scope, &options), export::html::report(&scope, &options), summary::text(&scope)]
    {
        assert!(text.contains(&format!("Filter: {words}")) && !text.contains("Partitions: all"), "{text}");
    }
    for report in [export::json::analysis(&scope, &options), summary::json(&scope)] {
        assert_eq!(report["filter"]["description"], words);
        assert_eq!(report["filter"]["terms"], json!({ "partition": ["llm"] }));
    }
    assert_eq!(common::report(&mut workspace)["filter"], Value::Null);
    for (from, to, words) in [
        (MONDAY, Period::ALL.to, "Period: from 2 Mar 2026"),
        (Period::ALL.from, MONDAY, "Period: before 2 Mar 2026"),
        (MONDAY, MONDAY + 5400, "Period: 2 Mar 2026 00:00 to 2 Mar 2026 01:30"),
    ] {
        let filter = Filter { period: Some(Period { from, to }), terms: Vec::new() };
        assert_eq!(filter.describe(&workspace.settings().zone).unwrap(), words);
    }
}

#[test]
fn a_notice_states_the_filter_without_naming_others() {
    let terms = [(Dimension::User, "ann"), (Dimension::User, "zoe"), (Dimension::State, "COMPLETED")];
    let filter = Filter { period: None, terms: terms.map(|term| (term.0, term.1.to_owned())).into() };
    let body = filtered_body(&[EVAL], ZERO, &filter);
    assert!(body.contains("(State: COMPLETED)") && !body.contains("zoe"), "{body}");
}

#[test]
fn a_uid_gets_no_address_and_a_blank_user_no_notice() {
    let mut workspace = export(&[Job { user: "50123", hours: 11, ..EVAL }, Job { user: "", ..EVAL }]);
    set(&mut workspace, "mail.domain", "example.org");
    assert_eq!(alert(&mut workspace, &Filter::default(), ZERO)["rows"][1]["notice"], "no user");
    let scope = workspace.scope(&Filter::default());
    let file = mail::notice(&scope, ZERO, "50123", MONDAY).unwrap();
    assert!(!String::from_utf8_lossy(&file.bytes).contains("@example.org"));
    assert!(matches!(&summary::unaddressed(&scope)[..], [warning] if warning.contains("UID")));
}

#[test]
fn an_edited_draft_is_what_is_copied_mailed_and_downloaded() {
    let mut workspace = export(&[EVAL, Job { state: "FAILED", ..EVAL }]);
    set(&mut workspace, "mail.domain", "example.org");
    let scope = workspace.scope(&Filter::default());
    let (alert, who) = (ZERO.to_owned(), "ann".to_owned());
    let blocks = |options: &Options| {
        let page = Page::Notice { alert: alert.clone(), who: who.clone() };
        report::build(&scope, &page, options, Purpose::Screen).into_iter().flat_map(|section| section.blocks)
    };
    let controls =
        blocks(&Options::new()).flat_map(|block| if let Block::Controls(all) = block { all } else { Vec::new() });
    let editor = controls.into_iter().find(|control| control.input == Input::LongText).unwrap();
    assert!(editor.value.starts_with("Hello ann,") && !editor.is_setting);

    let options = Options::from([(editor.key, "Hi <NAME>".to_owned())]);
    let buttons = blocks(&options).flat_map(|block| if let Block::Buttons(all) = block { all } else { Vec::new() });
    let actions: Vec<_> = buttons.map(|button| button.action).collect();
    assert!(actions.contains(&Action::Copy("Hi <NAME>".to_owned())));
    assert!(
        actions.iter().any(|action| matches!(action, Action::Mail(link) if link.ends_with("body=Hi%20%3CNAME%3E")))
    );
    let one = Download::Notice { alert, who };
    assert_eq!(text_of(&export::download(&scope, &one, &options, MONDAY).unwrap().bytes).trim(), "Hi <NAME>");
    let all = export::download(&scope, &Download::AllNotices, &options, MONDAY).unwrap();
    let (mut archive, mut bytes) = (zip::ZipArchive::new(Cursor::new(all.bytes)).unwrap(), Vec::new());
    archive.by_name("notice-ann-zero-util-gpu-hours.eml").unwrap().read_to_end(&mut bytes).unwrap();
    assert_eq!(text_of(&bytes).trim(), "Hi <NAME>");

    let other_figures = workspace.scope(&only(Dimension::State, "FAILED"));
    assert!(text_of(&export::download(&other_figures, &one, &options, MONDAY).unwrap().bytes).starts_with("Hello"));
}

#[test]
fn every_placeholder_that_raises_no_warning_is_filled() {
    let docs = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference/alerts.md")).unwrap();
    let documented = docs.split('`').filter(|word| word.starts_with('<') && word.ends_with('>'));
    let template = Vec::from_iter(documented).join(" ");
    let mut workspace = load(&[fixture("jobstats-week/sacct.txt")]);
    for rule in workspace.settings().alerts.clone() {
        set(&mut workspace, &format!("alerts.{}.email_template", rule.name), &template);
    }
    let scope = workspace.scope(&Filter::default());
    let warnings: Vec<_> = scope.diagnostics().into_iter().map(|found| found.message).collect();
    for file in mail::messages(&scope, MONDAY).unwrap().iter().filter(|file| file.name.starts_with("notice")) {
        let is_its = |warning: &&String| warning.split(' ').next_back().is_some_and(|alert| file.name.contains(alert));
        let (warning, body) = (warnings.iter().find(is_its).unwrap(), text_of(&file.bytes));
        template.split(' ').for_each(|tag| assert_eq!(body.contains(tag), warning.contains(tag), "{tag}: {warning}"));
    }
}
