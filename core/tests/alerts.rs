//! Alerts against Job Defense Shield's own tables, and notices as an independent parser reads them.

mod common;

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};

use base64::Engine;
use common::{assert_close, assert_within, fixture, fixture_json, fixture_text, load, set};
use idletally::alerts::summary;
use idletally::export::mail;
use idletally::report::{self, Action, Block, Page, Purpose, View};
use idletally::time::Period;
use idletally::{Filter, Workspace};
use mailparse::{MailAddr, MailHeaderMap};
use serde_json::{Value, json};

const ZERO: &str = "zero-util-gpu-hours";
/// 2026-03-02 00:00 UTC.
const MONDAY: i64 = 1_772_409_600;
const HEADER: &str = "JobID|User|Cluster|Partition|State|Start|ElapsedRaw|TimelimitRaw|NNodes|AllocTRES|AdminComment\n";

fn week() -> Workspace {
    load(&[fixture("jobstats-week/sacct.txt"), fixture("jobstats-week/config.yaml")])
}

/// Ten hours of 40 allowed, on 10 cores of which one worked, with 200 GiB of which 8 were used.
fn job(id: u32, user: &str, state: &str, day: i64, gpus: &[f64]) -> String {
    let gib = 1_u64 << 30;
    let by_gpu = |value: &dyn Fn(f64) -> Value| {
        Value::from_iter(gpus.iter().enumerate().map(|(gpu, &percent)| (gpu.to_string(), value(percent))))
    };
    let node = json!({
        "total_memory": 200 * gib, "used_memory": 8 * gib, "total_time": 36000, "cpus": 10, "gpu_utilization": by_gpu(&|percent| json!(percent)),
        "gpu_used_memory": by_gpu(&|_| json!(4 * gib)), "gpu_total_memory": by_gpu(&|_| json!(80 * gib)),
    });
    let summary = json!({ "gpus": gpus.len(), "nodes": { "n1": node }, "total_time": 36000 });
    let summary = base64::engine::general_purpose::STANDARD.encode(common::gzip(summary.to_string().as_bytes()));
    let (start, gres) =
        (MONDAY + day * 86_400, if gpus.is_empty() { String::new() } else { format!(",gres/gpu={}", gpus.len()) });
    format!("{id}|{user}|lyra|main|{state}|{start}|36000|2400|1|cpu=10,mem=200G,node=1{gres}|JS1:{summary}\n")
}

fn export(jobs: &[String]) -> Workspace {
    load(&[HEADER.to_owned() + &jobs.concat()])
}

fn alert(workspace: &mut Workspace, name: &str) -> Value {
    let all = summary::json(&workspace.scope(&Filter::default()));
    all["alerts"].as_array().unwrap().iter().find(|alert| alert["name"] == name).expect(name).clone()
}

fn body(workspace: &mut Workspace, alert: &str, who: &str) -> String {
    let file = mail::notice(&workspace.scope(&Filter::default()), alert, who, MONDAY).unwrap();
    mailparse::parse_mail(&file.bytes).unwrap().get_body().unwrap()
}

fn blocks(workspace: &mut Workspace, page: Page) -> Vec<Block> {
    let sections = report::build(&workspace.scope(&Filter::default()), &page, &Default::default(), Purpose::Screen);
    sections.into_iter().flat_map(|section| section.blocks).collect()
}

/// Each of our rows beside the words of Job Defense Shield's, from the user on.
fn beside_the_shield(kind: &str) -> Vec<(Value, Vec<String>)> {
    let table = fixture_text(&format!("jobstats-week/expected-{kind}.txt"));
    let words = |line: &str| {
        line.split_whitespace().skip_while(|word| !word.starts_with('u')).map(str::to_owned).collect::<Vec<_>>()
    };
    let theirs: Vec<_> = table.lines().map(words).filter(|words| !words.is_empty()).collect();
    let ours = alert(&mut week(), &format!("{kind}-1"))["rows"].as_array().unwrap().clone();
    assert_eq!(
        Vec::from_iter(ours.iter().map(|row| row["user"].as_str().unwrap())),
        Vec::from_iter(theirs.iter().map(|row| &row[0]))
    );
    ours.into_iter().zip(theirs).collect()
}

/// Each figure as (our key, their column, the size of their last digit, their unit).
fn assert_same(rows: &[(Value, Vec<String>)], figures: &[(&str, usize, f64, f64)]) {
    assert!(rows.len() >= 10);
    for (ours, theirs) in rows {
        for &(key, column, digit, unit) in figures {
            assert_within(&ours[key], theirs[column].parse::<f64>().unwrap() * unit, digit * unit * 0.5001);
        }
    }
}

#[test]
fn zero_utilization_matches_job_defense_shield() {
    let rows = beside_the_shield(ZERO);
    assert_same(&rows, &[("gpu_hours", 1, 1.0, 1.0), ("jobs", 2, 0.0, 1.0)]);
    rows.iter().for_each(|(ours, theirs)| assert_eq!(ours["first_job_ids"], theirs[3]));
}

#[test]
fn low_gpu_efficiency_matches_job_defense_shield() {
    let figures = [
        ("gpu_hours", 1, 1.0, 1.0),
        ("proportion", 2, 1.0, 0.01),
        ("efficiency", 3, 1.0, 0.01),
        ("jobs", 4, 0.0, 1.0),
        ("coverage", 7, 0.01, 1.0),
    ];
    assert_same(&beside_the_shield("low-gpu-efficiency"), &figures);
}

#[test]
fn excessive_time_matches_job_defense_shield() {
    let hours = [("unused_gpu_hours", 1, 1.0, 1.0), ("gpu_hours", 2, 1.0, 1.0), ("jobs", 7, 0.0, 1.0)];
    let ratios = [("ratio", 3, 0.01, 1.0), ("mean_ratio", 4, 0.01, 1.0), ("median_ratio", 5, 0.01, 1.0)];
    assert_same(&beside_the_shield("excessive-time-gpu"), &[hours, ratios].concat());
}

#[test]
fn the_report_says_where_when_and_on_what_evidence() {
    let text = summary::text(&week().scope(&Filter::default()));
    for part in [
        "Cluster: lyra",
        "Partitions: gpu, llm",
        "Start: Mon 02 Mar 2026",
        "End: ",
        "Jobstats means",
        "unmeasured",
        "605030,605052,605085,605119+",
    ] {
        assert!(text.contains(part), "{part}\n{text}");
    }
}

#[test]
fn excluded_users_are_reported_and_get_no_notice() {
    let mut workspace = export(&[
        job(1, "ann", "COMPLETED", 0, &[0.0; 4]),
        job(2, "bob", "FAILED", 0, &[0.0; 3]),
        job(3, "cy", "FAILED", 0, &[0.0, 0.1]),
    ]);
    set(&mut workspace, "alerts.zero-util-gpu-hours.excluded_users", "ann");
    let found = alert(&mut workspace, ZERO);
    let rows =
        found["rows"].as_array().unwrap().iter().map(|row| json!([row["user"], row["gpu_hours"], row["notice"]]));
    assert_eq!(
        Value::from_iter(rows),
        json!([["ann", 40.0, "excluded"], ["bob", 30.0, "due"], ["cy", 10.0, "not due"]])
    );
    assert_eq!(found["due"], json!(["bob"]));
}

#[test]
fn the_window_ends_with_the_data_and_counts_jobs_whole() {
    let mut workspace = export(&[
        job(1, "ann", "FAILED", 0, &[0.0]),
        job(2, "ann", "FAILED", 5, &[0.0]),
        job(3, "ann", "FAILED", 10, &[0.0]),
    ]);
    assert_eq!(alert(&mut workspace, ZERO)["rows"][0]["job_ids"], json!(["2", "3"]));
    set(&mut workspace, "alert_days", "1e15");
    assert_close(&alert(&mut workspace, ZERO)["rows"][0]["gpu_hours"], 30.0);
    let first_hour = Filter { period: Some(Period { from: MONDAY, to: MONDAY + 3600 }), ..Filter::default() };
    assert_close(&summary::json(&workspace.scope(&first_hour))["alerts"][0]["rows"][0]["gpu_hours"], 10.0);
}

#[test]
fn unmeasured_jobs_accuse_nobody_and_clear_nobody() {
    let mut workspace = load(&["JobID|User|Elapsed|AllocTRES\n1|ann|99:00:00|cpu=8,gres/gpu=4\n"]);
    let found = alert(&mut workspace, ZERO);
    assert_eq!(found["rows"], json!([]));
    assert!(found["not_checked"].as_str().unwrap().contains("AdminComment"));
    let view = blocks(&mut workspace, Page::View(View::Alerts));
    assert_eq!(view[0], Block::Answer("No alert could be checked against this data.".to_owned()));
    assert!(view.iter().any(|block| matches!(block, Block::Code(command) if command.contains("sacct"))));
}

#[test]
fn the_other_alerts_add_up_and_suggest_a_request_with_headroom() {
    let cpu_jobs = (1..=40).map(|id| job(id, "ann", "COMPLETED", 0, &[]));
    let mut workspace =
        export(&cpu_jobs.chain((41..=43).map(|id| job(id, "bob", "COMPLETED", 0, &[5.0]))).collect::<Vec<_>>());
    let expected = [
        ("low-cpu-efficiency", "efficiency", 0.1, "#SBATCH --cpus-per-task=2"),
        ("excess-cpu-memory", "unused_tb_hours", 40.0 * 10.0 * 0.192, "#SBATCH --mem=10G"),
        ("excessive-time-cpu", "unused_cpu_hours", 40.0 * 30.0 * 10.0, "#SBATCH --time=12:00:00"),
    ];
    set(&mut workspace, "alerts.excessive-time-cpu.overall_ratio_threshold", "0.3");
    for (name, key, value, line) in expected {
        let found = alert(&mut workspace, name);
        assert_eq!(found["due"], json!(["ann"]), "{name}");
        assert_close(&found["rows"][0][key], value);
        let body = body(&mut workspace, name, "ann");
        assert!(body.contains(line) && body.contains("30 more"), "{body}");
    }
    assert_close(&alert(&mut workspace, "gpu-model-too-powerful")["rows"][0]["gpu_hours"], 30.0);
    set(&mut workspace, "alerts.gpu-model-too-powerful.gpu_mem_usage_max", "3");
    assert_eq!(alert(&mut workspace, "gpu-model-too-powerful")["rows"], json!([]));
}

#[test]
fn no_smaller_request_is_suggested_where_a_like_job_needed_it_all() {
    let one_of_four = job(1, "ann", "COMPLETED", 0, &[90.0, 0.0, 0.0, 0.0]);
    assert!(body(&mut export(std::slice::from_ref(&one_of_four)), ZERO, "ann").contains("#SBATCH --gres=gpu:1"));
    let mut workspace = export(&[one_of_four, job(2, "ann", "TIMEOUT", 0, &[90.0; 4])]);
    for name in [ZERO, "excessive-time-gpu"] {
        assert!(!body(&mut workspace, name, "ann").contains("#SBATCH"), "{name}");
    }
}

#[test]
fn only_running_jobs_with_no_gpu_in_use_get_an_scancel_line() {
    let mut workspace = export(&[
        job(1, "ann", "RUNNING", 0, &[0.0; 2]),
        job(2, "ann", "RUNNING", 0, &[0.0, 50.0]),
        job(3, "ann", "FAILED", 0, &[0.0]),
    ]);
    assert!(blocks(&mut workspace, Page::View(View::Alerts)).contains(&Block::Code("scancel 1".to_owned())));
    assert!(body(&mut workspace, ZERO, "ann").lines().any(|line| line.trim() == "scancel 1"));
}

#[test]
fn every_notice_holds_only_its_own_users_jobs() {
    let sacct = fixture_text("jobstats-week/sacct.txt");
    let owners: BTreeMap<&str, &str> = sacct.lines().skip(1).map(|line| (&line[..6], &line[7..13])).collect();
    let mut workspace = load(&[&sacct]);
    set(&mut workspace, "mail.domain", "example.org");
    let zip = mail::all_notices(&workspace.scope(&Filter::default()), MONDAY).unwrap();
    let mut archive = zip::ZipArchive::new(Cursor::new(zip.bytes)).unwrap();
    assert!(archive.len() > 10);
    for index in 0..archive.len() {
        let mut bytes = Vec::new();
        archive.by_index(index).unwrap().read_to_end(&mut bytes).unwrap();
        let message = mailparse::parse_mail(&bytes).unwrap();
        let Some(to) = message.headers.get_first_value("To") else { continue };
        let body = message.get_body().unwrap();
        let named: Vec<_> = body.split_whitespace().filter_map(|word| owners.get(word)).collect();
        assert!(
            !named.is_empty() && named.iter().all(|user| to.contains(&format!("{user}@example.org"))),
            "{to}\n{body}"
        );
        assert!(!body.split('<').skip(1).any(|rest| rest.starts_with(char::is_uppercase)), "{body}");
    }
}

#[test]
fn a_mail_parser_reads_notices_and_reports() {
    let mut workspace = export(&[job(1, "jörg", "FAILED", 0, &[0.0; 4])]);
    set(&mut workspace, "mail.domain", "@example.org");
    set(&mut workspace, "mail.from", "help@example.org");
    let values = [
        ("admin_emails", "a@example.org, b@example.org"),
        ("report_emails", "boss@example.org"),
        ("email_subject", "未使用 GPU: <NAME>"),
        ("email_template", "<GREETING>\n<NUM-JOBS> on <CLUSTER> (<PARTITIONS>) & <GPU-HOURS> h\n<JOBSTATS>"),
    ];
    values.iter().for_each(|(key, value)| set(&mut workspace, &format!("alerts.{ZERO}.{key}"), value));
    let scope = workspace.scope(&Filter::default());
    let file = mail::notice(&scope, ZERO, "jörg", MONDAY).unwrap();
    let message = mailparse::parse_mail(&file.bytes).unwrap();
    let plain = |address: &MailAddr| if let MailAddr::Single(one) = address { one.addr.clone() } else { String::new() };
    let header = |name| message.headers.get_first_value(name).unwrap();
    let addresses = |name| mailparse::addrparse(&header(name)).unwrap().iter().map(plain).collect::<Vec<_>>();
    assert_eq!([addresses("From"), addresses("To")], [["help@example.org"], ["jörg@example.org"]]);
    assert_eq!(addresses("Bcc"), ["a@example.org", "b@example.org"]);
    assert_eq!(
        (header("Subject").as_str(), mailparse::dateparse(&header("Date")).unwrap()),
        ("未使用 GPU: jörg", MONDAY)
    );
    assert_eq!(
        message.get_body().unwrap().lines().collect::<Vec<_>>(),
        ["Hello jörg,", "1 on lyra (main) & 40 h", "    $ jobstats 1"]
    );

    let file = mail::alert_report(&scope, ZERO, MONDAY).unwrap();
    let message = mailparse::parse_mail(&file.bytes).unwrap();
    assert!(
        message.headers.get_first_value("To").unwrap().contains("boss@example.org")
            && message.get_body().unwrap().contains("jörg")
    );
    assert!(
        mail::notice(&scope, ZERO, "nobody", MONDAY).is_err() && mail::alert_report(&scope, "none", MONDAY).is_err()
    );

    let panel = blocks(&mut workspace, Page::Notice { alert: ZERO.to_owned(), who: "jörg".to_owned() });
    let mut buttons =
        panel.iter().flat_map(|block| if let Block::Buttons(buttons) = block { &buttons[..] } else { &[] });
    let link =
        buttons.find_map(|button| if let Action::Mail(link) = &button.action { Some(link) } else { None }).unwrap();
    assert!(link.starts_with("mailto:j%C3%B6rg@example.org?subject=") && link.matches('&').count() == 2, "{link}");
}

#[test]
fn names_stay_text_in_headers_and_file_names() {
    let names = ["../../x", "a\u{b}Bcc: x@example.net", "x@example.net, y", "-oQ", "Ann", "ann", "a/b", "a:b"];
    let mut workspace =
        export(&names.iter().zip(1..).map(|(name, id)| job(id, name, "FAILED", 0, &[0.0; 4])).collect::<Vec<_>>());
    set(&mut workspace, "mail.domain", "example.org");
    set(&mut workspace, "alerts.wasted-gpu-hours", "off");
    set(&mut workspace, "alerts.zero-util-gpu-hours.email_subject", "<NAME>\r\nBcc: x@example.net");
    let files = mail::messages(&workspace.scope(&Filter::default()), MONDAY).unwrap();
    assert_eq!(
        std::collections::BTreeSet::from_iter(files.iter().map(|file| file.name.to_lowercase())).len(),
        names.len() + 1
    );
    for file in files {
        assert!(!file.name.contains(['/', '\\', ':', ' ']) && !file.name.contains(".."), "{}", file.name);
        let headers = mailparse::parse_mail(&file.bytes).unwrap().headers;
        assert_eq!(headers.get_first_value("Bcc"), None);
        assert!(headers.get_first_value("To").is_none_or(|to| to.eq_ignore_ascii_case("<ann@example.org>")));
    }
}

#[test]
fn kubernetes_gets_a_notice_for_each_namespace() {
    let mut wasted = BTreeMap::<String, f64>::new();
    for (pod, hours) in fixture_json("prometheus-day/truth.json")["by_pod"].as_object().unwrap() {
        let hours: f64 = ["idle", "parked", "ghost"].iter().filter_map(|class| hours[class].as_f64()).sum();
        *wasted.entry(pod.split('/').next().unwrap().to_owned()).or_default() += hours;
    }
    let mut workspace =
        load(&[fixture("prometheus-day/clean/utilization.csv"), fixture("prometheus-day/clean/allocation.csv")]);
    let found = alert(&mut workspace, "idle-gpu-namespaces");
    let rows = found["rows"].as_array().unwrap();
    assert_eq!(rows.len(), wasted.values().filter(|&&hours| hours > 0.0).count());
    rows.iter().for_each(|row| assert_close(&row["gpu_hours"], wasted[row["namespace"].as_str().unwrap()]));
    let body = body(&mut workspace, "idle-gpu-namespaces", "research");
    assert!(body.contains("notebook-alice-0") && body.contains("spin-wait-0") && !body.contains("llm-api-0"), "{body}");
}

#[test]
fn every_field_of_every_form_takes_its_own_value() {
    let mut workspace = week();
    set(&mut workspace, "alerts", "default");
    for rule in workspace.settings().alerts.clone() {
        let form = blocks(&mut workspace, Page::AlertForm(rule.name.clone()));
        let controls = form
            .into_iter()
            .flat_map(|block| if let Block::Controls(controls) = block { controls } else { Vec::new() });
        assert_eq!(
            controls.map(|control| set(&mut workspace, &control.key, &control.value)).count(),
            rule.kind.parameters().count()
        );
    }
}

#[cfg(feature = "cli")]
#[test]
fn the_command_prints_json_and_writes_the_messages() {
    use std::process::{Command, Stdio};
    let (folder, config) = (
        tempfile::tempdir().unwrap(),
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/jobstats-week/config.yaml"),
    );
    let mut command = Command::new(env!("CARGO_BIN_EXE_idletally"));
    command.args(["alerts", "-", "--format", "json", "--config", config, "--emails"]).arg(folder.path().join("out"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&fixture("jobstats-week/sacct.txt")).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["alerts"][0]["rows"][0]["job_ids"], json!(["605066", "605182", "605478"]));
    assert!(folder.path().join("out/notice-u13806-zero-util-gpu-hours-1.eml").is_file());
}
