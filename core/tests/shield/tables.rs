//! The same people, jobs and figures. `fixtures/shield-week/README.md` says how its answers were got.

use std::collections::BTreeSet;

use idletally::alerts::{reports, summary};
use idletally::time::Period;
use idletally::{Filter, Workspace, export};
use serde_json::Value;

use crate::common::*;
use crate::{alert, notices};

fn week() -> (Workspace, Filter) {
    let mut workspace = Workspace::default();
    for name in ["sacct.txt", "samples.csv", "config.yaml", "email/notice.txt", "email/rank.txt", "email/cores.txt"] {
        workspace.load(name, &fixture(&format!("shield-week/{name}")));
    }
    (workspace, Filter { period: Period::named("2026-W10", &Default::default()), terms: Vec::new() })
}

/// The words of each row of each table, without units and without the numbers of the rows.
fn printed(name: &str) -> Vec<Vec<Vec<String>>> {
    let text = fixture_text(&format!("shield-week/expected/{name}.txt"));
    let parts: Vec<&str> = regex::Regex::new(r"(?m)^-{20,}\n").unwrap().split(&text).collect();
    let words = |line: &str| {
        let words = line.split_whitespace().filter(|word| *word != "GB").map(|word| word.trim_matches(['(', ')', '%']));
        let words: Vec<String> = words.map(str::to_owned).collect();
        words[usize::from(words[0].len() < 3)..].to_vec()
    };
    let rows = |part: &&str| part.lines().filter(|line| !line.starts_with("- -")).map(words).collect();
    parts.iter().skip(2).step_by(3).map(rows).collect()
}

/// `columns` has our key for each word, or `-`; `key*100` and `key/3600` bring it to their unit. Rows are matched by the
/// first `keys` of those, and a number must round to theirs.
#[track_caller]
fn assert_rows(ours: &Value, theirs: &[Vec<String>], columns: &str, keys: usize) {
    let text = |row: &Value, key: &str| row[key].as_str().unwrap_or_default().replace("large-language-models", "llm");
    assert!(!theirs.is_empty());
    for words in theirs {
        let pairs: Vec<(&str, &String)> = columns.split(' ').zip(words).filter(|pair| pair.0 != "-").collect();
        let is_it = |row: &&Value| pairs[..keys].iter().all(|(key, word)| text(row, key) == **word);
        let row = ours.as_array().unwrap().iter().find(is_it).unwrap_or_else(|| panic!("{words:?} is not in {ours}"));
        for (column, word) in &pairs[keys..] {
            let (key, factor) = match column.split_once(['*', '/']) {
                Some((key, by)) => (key, by.parse::<f64>().unwrap().powi(if column.contains('/') { -1 } else { 1 })),
                None => (*column, 1.0),
            };
            match (row[key].as_f64(), word.parse::<f64>()) {
                (Some(own), Ok(number)) => {
                    let digit = 10_f64.powi(-(word.split_once('.').map_or(0, |parts| parts.1.len()) as i32));
                    // It rounds some figures to a tenth first.
                    assert!((own * factor - number).abs() <= digit * 0.551, "{key} of {row} against {words:?}");
                }
                _ if ["N/A", "--"].contains(&word.as_str()) => assert!(row[key].is_null(), "{key} of {row}"),
                _ => assert_eq!(text(row, key), **word, "{key} of {row}"),
            }
        }
    }
}

#[test]
fn every_alert_has_its_rows_and_figures() {
    let time = |mode| format!("user unused_{mode}_hours {mode}_hours ratio mean_ratio median_ratio - jobs");
    let low = |mode| format!("user {mode}_hours proportion*100 efficiency*100 jobs - - coverage");
    let unused = "job_id user - nodes unused_nodes - cpus elapsed_seconds/3600";
    let thin = "job_id user nodes cpus used_gib_per_node cores_per_node elapsed_seconds/3600 nodes_needed";
    let cases = [
        ("zero-util-gpu-hours-1", "user gpu_hours jobs first_job_ids"),
        ("lyra-low-gpu-efficiency", &low("gpu")),
        ("low-cpu-efficiency-1", &low("cpu")),
        ("gpu-model-too-powerful-1", "user gpu_hours jobs first_job_ids"),
        ("excessive-time-gpu-1", &time("gpu")),
        ("excessive-time-cpu-1", &time("cpu")),
        ("zero-cpu-utilization-1", unused),
        ("zero-cpu-utilization-2", unused),
        ("serial-allocating-multiple-1", "user unused_cpu_hours - jobs first_job_ids"),
        ("multinode-cpu-fragmentation-2", thin),
        (
            "multinode-gpu-fragmentation-1",
            "job_id user gpus nodes gpus_per_node elapsed_seconds/3600 gpu_utilization*100",
        ),
        ("too-many-cores-per-gpu-1", "job_id user - elapsed_seconds/3600 cpu_efficiency*100 cpus gpus cores_per_gpu"),
        (
            "too-much-cpu-mem-per-gpu-1",
            "job_id user elapsed_seconds/3600 memory_efficiency*100 memory_mib/1024 - gpus gib_per_gpu",
        ),
        ("multinode-cpu-fragmentation-1", thin),
    ];
    let (mut workspace, filter) = week();
    let all = summary::json(&workspace.scope(&filter));
    for (name, columns) in cases {
        let alert = all["alerts"].as_array().unwrap().iter().find(|own| own["name"] == name).expect(name);
        let (mut ours, theirs) =
            (alert[if columns.starts_with("job_id") { "job_rows" } else { "rows" }].clone(), &printed(name)[0]);
        // We keep those who are excluded in the report.
        ours.as_array_mut().expect(name).retain(|row| name != "multinode-cpu-fragmentation-1" || row["user"] != "u05");
        assert_rows(&ours, theirs, columns, 1);
        assert_eq!(ours.as_array().unwrap().len(), theirs.len(), "{name}: {ours}");
    }
}

#[test]
fn memory_is_judged_by_partition_and_a_users_rows_are_added() {
    let (mut workspace, filter) = week();
    let ours = alert(&mut workspace, &filter, "excess-cpu-memory-1")["rows"].clone();
    let theirs = &printed("excess-cpu-memory-1")[0];
    let users: BTreeSet<&str> = theirs.iter().map(|row| &*row[0]).collect();
    assert!(users.len() < theirs.len() && ours.as_array().unwrap().len() == users.len());
    for row in ours.as_array().unwrap() {
        let own: Vec<Vec<String>> = theirs.iter().filter(|words| row["user"] == words[0]).cloned().collect();
        let sum = |column: usize| own.iter().map(|words| words[column].parse::<f64>().unwrap()).sum();
        assert_within(&row["unused_tb_hours"], sum(1), 0.5 * own.len() as f64);
        assert_close(&row["jobs"], sum(8));
        if own.len() == 1 {
            assert_rows(&ours, &own, "user - - ratio mean_ratio median_ratio", 1);
        }
    }
}

#[test]
fn the_same_addresses_get_the_same_words_and_the_same_jobs_are_to_be_cancelled() {
    let (mut workspace, filter) = week();
    let (drafts, theirs) = (notices(&mut workspace, &filter), fixture_json("shield-week/expected/mail.json"));
    let all = summary::json(&workspace.scope(&filter));
    assert_eq!(all["alerts"].as_array().unwrap().len(), theirs.as_object().unwrap().len());
    for alert in all["alerts"].as_array().unwrap() {
        let name = alert["name"].as_str().unwrap();
        let own: Vec<_> =
            drafts.iter().filter(|own| own.0.ends_with(&format!("-{name}.eml"))).map(|own| own.1).collect();
        let sent = theirs[name]["sent"].as_array().unwrap();
        let addresses: BTreeSet<&str> = sent.iter().map(|mail| mail["to"].as_str().unwrap()).collect();
        assert_eq!(BTreeSet::from_iter(own.iter().map(|draft| &*draft.0)), addresses, "{name}");
        // The others list partitions, with other commas.
        for mail in sent.iter().filter(|_| ["lyra-low-gpu-efficiency", "too-many-cores-per-gpu-1"].contains(&name)) {
            let opening =
                format!("{}\n\n{}", mail["opening"][0].as_str().unwrap(), mail["opening"][1].as_str().unwrap());
            assert!(own.iter().any(|draft| draft.1.starts_with(&opening)), "{opening} is not in {own:#?}");
        }
        let lines = alert["scancel"].as_array().unwrap().iter().flat_map(|line| line.as_str().unwrap().split(' '));
        let mut ids: Vec<&str> = lines.filter(|word| word.starts_with(char::is_numeric)).collect();
        ids.sort_unstable();
        assert_eq!(Value::from(ids), theirs[name]["cancelled"], "{name}");
    }
}

#[test]
fn a_job_whose_samples_are_stale_or_whose_site_only_tries_the_rule_gets_no_scancel() {
    let (mut workspace, filter) = week();
    set(&mut workspace, "alerts.cancel-zero-gpu-jobs-1.do_not_cancel", "true");
    // What remains is the other rule's, and no line goes round the rules.
    let text = summary::text(&workspace.scope(&filter));
    assert_eq!(
        Vec::from_iter(text.lines().filter(|line| line.starts_with("scancel"))),
        ["scancel --clusters=lyra 1530"]
    );
    let tried = alert(&mut workspace, &filter, "cancel-zero-gpu-jobs-1");
    assert!(tried["scancel"].as_array().unwrap().is_empty() && tried["due"].as_array().unwrap().len() == 4);

    // Without the last 20 minutes, the job that rested for 200 still rested for 180.
    let samples = fixture_text("shield-week/samples.csv");
    let is_early = |line: &&str| line.starts_with('t') || line[..10].parse::<i64>().unwrap() < 1_773_014_400 - 1200;
    let early = Vec::from_iter(samples.lines().filter(is_early)).join("\n") + "\n";
    let mut stale = load(&[fixture("shield-week/sacct.txt"), early.into(), fixture("shield-week/config.yaml")]);
    let found = alert(&mut stale, &filter, "cancel-zero-gpu-jobs-2");
    assert!(found["scancel"].as_array().unwrap().is_empty() && found["not_checked"].is_string(), "{found}");
}

#[test]
fn the_six_reports_have_its_figures() {
    let (mut workspace, filter) = week();
    let scope = workspace.scope(&filter);
    let ours =
        |name| Vec::from_iter(reports::tables(&scope, name).iter().map(|own| export::json::table(own)["rows"].take()));
    let usage = "users cpu_hours cpu_share*100 gpu_hours";
    let cases = [
        ("usage-overview", 0, format!("cluster {usage} gpu_share*100"), 1),
        ("usage-overview", 1, format!("cluster partition {usage} gpu_share*100"), 2),
        ("usage-by-slurm-account", 0, format!("cluster partition account {usage}"), 3),
        ("usage-by-slurm-account", 1, "cluster partition account user cpu_hours gpu_hours".to_owned(), 4),
        ("longest-queued", 0, "job_id user cluster nodes qos partition submitted_days eligible_days".to_owned(), 1),
    ];
    for (name, table, columns, keys) in cases {
        let (ours, theirs) = (&ours(name)[table], &printed(name)[table]);
        assert_rows(ours, theirs, &columns, keys);
        assert_eq!(ours.as_array().unwrap().len(), theirs.len(), "{name}");
    }
    // Of these it prints ten rows, with ties in no order.
    let overview = "user cluster jobs cpu_jobs gpu_jobs completed cancelled failed running out_of_memory timed_out cpu_hours gpu_hours partitions";
    for (name, columns, keys, (rank, place)) in [
        (
            "most-cores",
            "job_id user cluster cpus nodes gpus - partition elapsed_seconds/3600 cpu_efficiency*100",
            1,
            ("cpus", 3),
        ),
        (
            "most-gpus",
            "job_id user cluster gpus nodes cpus - partition elapsed_seconds/3600 gpu_utilization*100",
            1,
            ("gpus", 3),
        ),
        ("jobs-overview", overview, 2, ("jobs", 2)),
    ] {
        let (ours, theirs) = (&ours(name)[0], &printed(name)[0]);
        assert_rows(ours, theirs, columns, keys);
        (0..10).for_each(|row| assert_eq!(ours[row][rank].to_string(), theirs[row][place], "{name}"));
    }
}

#[test]
fn a_saved_workspace_finds_and_writes_the_same() {
    let ((mut workspace, filter), mut bytes) = (week(), Vec::new());
    workspace.save(&mut bytes).unwrap();
    assert!(notices(&mut load(&[bytes]), &filter) == notices(&mut workspace, &filter));
}

#[test]
fn every_kind_fills_its_own_text_or_names_the_parameter_that_it_lacks() {
    let (mut workspace, filter) = week();
    for rule in workspace.settings().alerts.clone() {
        set(&mut workspace, &format!("alerts.{}.email_file", rule.name), "");
    }
    let unfilled = regex::Regex::new("<[A-Z-]+>").unwrap();
    notices(&mut workspace, &filter).values().for_each(|(_, body)| assert!(!unfilled.is_match(body), "{body}"));
    set(&mut workspace, "alerts.multinode-gpu-fragmentation-1.gpus_per_node", "");
    let found = alert(&mut workspace, &filter, "multinode-gpu-fragmentation-1");
    assert_eq!(found["not_checked"], "Not checked: set its gpus_per_node.");
}

#[cfg(feature = "cli")]
#[test]
fn the_command_finds_the_texts_beside_the_configuration() {
    let (week, folder) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/shield-week"), tempfile::tempdir().unwrap());
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_idletally"));
    command.args(["alerts", &format!("{week}/sacct.txt.gz"), "--config", &format!("{week}/config.yaml")]);
    let output = command.args(["--report", "most-gpus", "--emails", "mail"]).current_dir(&folder).output().unwrap();
    let [out, said] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && out.contains("Most GPUs") && !said.contains("is not loaded"), "{said}");
    let notice = std::fs::read(folder.path().join("mail/notice-u16-lyra-low-gpu-efficiency.eml")).unwrap();
    assert!(mailparse::parse_mail(&notice).unwrap().get_body().unwrap().contains("you held the most GPU-hours"));
}
