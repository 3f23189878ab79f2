//! A bundle holds none of the site's names, and gives the site's figures.

use std::io::{Cursor, Read, Write};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use idletally::diagnostic::Code;
use idletally::export::bundle::{self, Category, Policy, Receipt, Written};
use idletally::report::{self, Block};
use idletally::settings::Change;
use idletally::time::Period;
use idletally::{Dimension, Filter, Workspace};
use serde_json::{Value, json};

#[allow(dead_code)]
#[path = "../common/exporters.rs"]
mod exporters;
mod inventories;
mod job_sources;
mod keys;
mod loaded;
mod marked;
mod organization;
mod selection;
use marked::{MARKER, START};

type Files = Vec<(String, String)>;

fn load(files: &Files) -> Workspace {
    let mut workspace = Workspace::default();
    workspace.change(Change::new("mappings.marked", job_sources::MAPPING)).unwrap();
    files.iter().for_each(|(name, text)| workspace.load(name, text.as_bytes()));
    assert!(workspace.sources().iter().all(|source| source.report.refusal.is_none()));
    workspace
}

fn open(zip: &[u8]) -> Workspace {
    let mut workspace = Workspace::default();
    workspace.load("bundle.zip", zip);
    workspace
}

fn fixture(path: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(path)).unwrap()
}

fn write(workspace: &mut Workspace, filter: &Filter, policy: &Policy, key: u8) -> (Vec<u8>, Written) {
    let mut zip = Vec::new();
    let written = bundle::write(&workspace.scope(filter), policy, [key; 32], &mut zip).unwrap();
    (zip, written)
}

/// Writes a bundle that must pass with every figure equal.
fn share(workspace: &mut Workspace, filter: &Filter, policy: &Policy) -> (Vec<u8>, Written) {
    let (zip, written) = write(workspace, filter, policy, 1);
    let receipt = bundle::verify(&mut Cursor::new(&zip), &written.claim);
    assert!(receipt.is_passed, "{filter:?}: {:?}", receipt.failures().collect::<Vec<_>>());
    let totals = report::tables(&receipt.sections).find(|table| table.name == "bundle_totals").unwrap();
    assert_eq!(totals.rows[0].cells[3].raw(), "equal", "{filter:?}: {:?}", totals.rows[0]);
    (zip, written)
}

fn members(zip: &[u8]) -> Files {
    let mut archive = zip::ZipArchive::new(Cursor::new(zip)).unwrap();
    let names: Vec<_> = archive.file_names().map(|name| name.unwrap().into_owned()).collect();
    let member = |(index, name)| (name, std::io::read_to_string(archive.by_index(index).unwrap()).unwrap());
    names.into_iter().enumerate().map(member).collect()
}

/// Member names, contents and decoded summaries.
fn all_text(zip: &[u8]) -> String {
    let mut text: String = members(zip).into_iter().map(|(name, content)| name + "\n" + &content).collect();
    for blob in text.clone().split(['|', '\n']).filter_map(|cell| cell.strip_prefix("JS1:")) {
        flate2::read::GzDecoder::new(&STANDARD.decode(blob).unwrap()[..]).read_to_string(&mut text).unwrap();
    }
    text.to_lowercase()
}

fn analysis(workspace: &mut Workspace, filter: &Filter) -> Value {
    idletally::export::json::analysis(&workspace.scope(filter), &Default::default())
}

fn assert_figures(zip: &[u8], expected: &[(&str, f64)]) {
    let report = analysis(&mut open(zip), &Filter::default());
    for (path, value) in expected {
        let found = report.pointer(path).and_then(Value::as_f64);
        assert!(found.is_some_and(|found| (found - value).abs() < 1e-6), "{path} is {found:?}, not {value}");
    }
}

/// Runs the command in a folder with some files. Gives standard output and standard error.
#[cfg(feature = "cli")]
#[track_caller]
fn command(files: &[(&str, &[u8])], arguments: &str, code: i32) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_idletally"));
    let output = command.current_dir(&folder).args(arguments.split(' ')).output().unwrap();
    let [printed, said] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(code), "{arguments}: {said}");
    (printed, said)
}

fn only(dimension: Dimension, value: &str) -> Filter {
    Filter { period: None, terms: vec![(dimension, value.to_owned())] }
}

#[test]
fn no_marker_leaves_in_any_format_and_the_figures_survive() {
    for (files, expected) in marked::every_format() {
        for shifts_times in [false, true] {
            let (zip, _) = share(&mut load(&files), &Filter::default(), &Policy { shifts_times, ..Policy::default() });
            let text = all_text(&zip);
            assert!(!text.contains(MARKER) && !text.contains("7654321") && !text.contains("10.9.8.7"), "{text}");
            assert!(!shifts_times || !text.contains("2026-03"), "{text}");
            assert_figures(&zip, &expected);
        }
    }
}

#[test]
fn real_exports_pass_both_checks() {
    let jobs = ["full_P_D.txt", "csc.txt", "ohsu.txt", "minimal.txt"].map(|name| vec![format!("slurm-22.05/{name}")]);
    let day = |names: &[&str]| names.iter().map(|name| format!("prometheus-day/clean/{name}")).collect();
    let replies = [
        "DCGM_FI_PROF_SM_ACTIVE.json",
        "DCGM_FI_DEV_FB_USED.json",
        "DCGM_FI_DEV_FB_FREE.json",
        "kube_pod_container_resource_requests.json",
        "kube_pod_container_status_restarts_total.json",
    ];
    for paths in jobs.into_iter().chain([day(&["utilization.csv", "allocation.csv"]), day(&replies)]) {
        let mut workspace = Workspace::default();
        paths.iter().for_each(|path| workspace.load(path, &fixture(path)));
        workspace.change(Change::new("timezone", "Europe/Helsinki")).unwrap();
        workspace.change(Change::new("pricing", "example")).unwrap();
        let strict = Policy { includes_prices: true, ..Policy::default() };
        let extent = workspace.scope(&Filter::default()).extent();
        let later = extent.map(|all| Period { from: all.from + all.seconds() / 3, ..all });
        share(&mut workspace, &Filter::default(), &strict);
        share(&mut workspace, &Filter::default(), &Policy { kept: Category::ALL.to_vec(), ..Policy::default() });
        share(&mut workspace, &Filter { period: later, terms: Vec::new() }, &Policy { shifts_times: true, ..strict });
    }
}

#[test]
fn a_filter_on_owners_leaves_the_others_behind() {
    let keeping = |category| Policy { kept: vec![category], ..Policy::default() };
    let (zip, _) = share(
        &mut load(&marked::kubernetes()),
        &only(Dimension::Namespace, "zqxspace0"),
        &keeping(Category::Namespace),
    );
    assert!(all_text(&zip).contains("zqxspace0") && !all_text(&zip).contains("zqxspace1"));
    assert_figures(&zip, &[("/telemetry/gpus", 1.0), ("/telemetry/waste_gpu_hours", 2.0)]);

    for has_labels in [true, false] {
        let (zip, _) =
            share(&mut load(&marked::joined(has_labels)), &only(Dimension::User, "zqxuser0"), &Policy::default());
        assert_figures(&zip, &[("/jobs/records", 1.0), ("/telemetry/gpus", 1.0), ("/telemetry/waste_gpu_hours", 2.0)]);
    }
}

#[test]
fn a_short_period_keeps_the_waste_and_the_measurement_that_cross_it() {
    let filter = Filter { period: Some(Period { from: START + 600, to: START + 1200 }), terms: Vec::new() };
    let (zip, _) = share(&mut load(&marked::joined(true)), &filter, &Policy::default());
    let report = analysis(&mut open(&zip), &filter);
    for path in ["/telemetry/waste_gpu_hours", "/jobs/zero_gpu_hours"] {
        assert!((report.pointer(path).unwrap().as_f64().unwrap() - 1.0 / 6.0).abs() < 1e-9);
    }
}

#[test]
fn a_shared_gpu_is_still_split_when_the_other_owner_stays_behind() {
    let row = |(time, owner): (i64, &str)| format!("{},g,{owner},p,0,0\n", START + time * 600);
    let rows: String = (0..12).flat_map(|time| [(time, "ours"), (time, "theirs")]).map(row).collect();
    let header = "timestamp,gpu_uuid,namespace,pod,sm_active,gr_engine_active\n";
    let mut workspace = load(&vec![("u.csv".to_owned(), header.to_owned() + &rows)]);
    workspace.change(Change::new("labels_as_allocation", "true")).unwrap();
    let policy = Policy { kept: vec![Category::Namespace], ..Policy::default() };
    let (zip, _) = share(&mut workspace, &only(Dimension::Namespace, "ours"), &policy);
    assert!(!all_text(&zip).contains("theirs"));
    assert_eq!(analysis(&mut open(&zip), &only(Dimension::Namespace, "ours"))["telemetry"]["waste_gpu_hours"], 1.0);
}

/// The receipt of a bundle in which one cell of the first job was changed after writing.
fn tampered(column: &str, value: &str) -> Receipt {
    let (zip, written) = write(&mut load(&marked::sacct()), &Filter::default(), &Policy::default(), 1);
    let mut out = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in members(&zip) {
        let mut rows: Vec<Vec<&str>> = text.lines().map(|line| line.split('|').collect()).collect();
        if let Some(position) = rows[0].iter().position(|name| *name == column) {
            rows[1][position] = value;
        }
        out.start_file(name, zip::write::SimpleFileOptions::DEFAULT).unwrap();
        rows.iter().for_each(|row| writeln!(out, "{}", row.join("|")).unwrap());
    }
    bundle::verify(&mut out.finish().unwrap(), &written.claim)
}

#[test]
fn planted_faults_block_the_download() {
    assert!(tampered("no such column", "").is_passed);
    let blob = marked::summary(&json!({ "nodes": { "zqxnode0": {} } }));
    let faults = [
        ("User", "zqxuser1", "original “zqxuser1”"),
        ("Partition", "gpu", "not an alias"),
        ("AllocTRES", "cpu=8,gres/gpu=2,license/myZQXACCOUNT0s=1", "original “zqxaccount0”"),
        ("State", "COMPLETED /home/someone", "neither an alias"),
        ("AdminComment", &blob, "original “zqxnode0”"),
        ("Elapsed", "01:00:00", "in the original and"),
    ];
    for (column, value, reason) in faults {
        let receipt = tampered(column, value);
        assert!(
            !receipt.is_passed && receipt.failures().any(|text| text.contains(reason)),
            "{column}: {:?}",
            receipt.failures().collect::<Vec<_>>()
        );
        assert!(
            !receipt
                .sections
                .iter()
                .flat_map(|section| &section.blocks)
                .any(|block| matches!(block, Block::Buttons(_)))
        );
    }
    let (zip, written) = write(&mut load(&marked::sacct()), &Filter::default(), &Policy::default(), 1);
    assert!(!bundle::verify(&mut Cursor::new(&zip[..zip.len() / 2]), &written.claim).is_passed);
}

#[test]
fn names_that_are_words_of_the_format_raise_no_alarm() {
    let text = "JobID|JobName|User|Account|Partition|NodeList|State|Elapsed|AllocTRES\n\
        1|batch|user|default|gpu|node|COMPLETED|01:00:00|cpu=1,gres/gpu:a100=1\n\
        2|a|mem|1|a100|cpu[1-2]|FAILED|01:00:00|cpu=1,mem=1G\n";
    share(&mut load(&vec![("jobs.txt".to_owned(), text.to_owned())]), &Filter::default(), &Policy::default());
}

#[test]
fn kept_text_cannot_carry_a_user_name_or_a_formula() {
    let policy = Policy { kept: vec![Category::JobName], ..Policy::default() };
    let named =
        |name: &str| load(&vec![("j".to_owned(), format!("JobID|JobName|User|Elapsed\n1|{name}|mark|01:00:00\n"))]);
    let (zip, written) = write(&mut named("mark_test"), &Filter::default(), &policy, 1);
    assert!(!bundle::verify(&mut Cursor::new(zip), &written.claim).is_passed);
    assert!(all_text(&share(&mut named("=benchmark()"), &Filter::default(), &policy).0).contains("|_=benchmark()|"));
}

#[test]
fn only_a_reused_key_gives_the_same_aliases() {
    let mut workspace = load(&marked::sacct());
    let jobs = |zip: &[u8]| members(zip).remove(1).1;
    let (first, written) = write(&mut workspace, &Filter::default(), &Policy::default(), 1);
    let reusing = Policy { reuses_key: true, ..Policy::default() };
    assert!(bundle::write(&workspace.scope(&Filter::default()), &reusing, [2; 32], &mut Vec::new()).is_err());
    workspace.load("key.json", written.key_file.as_bytes());
    assert_eq!(jobs(&write(&mut workspace, &Filter::default(), &reusing, 2).0), jobs(&first));
    assert_ne!(jobs(&write(&mut workspace, &Filter::default(), &Policy::default(), 2).0), jobs(&first));
    assert!(written.alias_table.contains(",zqxuser0\n") && written.alias_table.contains(",7654321\n"));
}

#[test]
fn aggregates_merge_small_groups_until_the_rest_is_large_too() {
    let sizes = [("big", 7), ("medium", 5), ("tiny", 1)];
    let people = sizes
        .iter()
        .flat_map(|&(account, size)| (0..size).map(move |user| format!("{account}{user}|{account}|01:00:00|2\n")));
    let text = "User|Account|Elapsed|AllocCPUS\n".to_owned() + &people.collect::<String>();
    let policy = Policy { is_aggregates_only: true, kept: vec![Category::Account], ..Policy::default() };
    let (zip, _) = share(&mut load(&vec![("j".to_owned(), text)]), &Filter::default(), &policy);
    let rows: Vec<_> = members(&zip)[1].1.lines().skip(1).map(|row| row.trim_end_matches(',').to_owned()).collect();
    assert_eq!(rows, ["total,total,13,26", "account,big,7,14", "account,other,6,12"]);
    assert!(open(&zip).has_data());
    let about = idletally::export::about::text(&open(&zip).scope(&Filter::default()));
    assert!(about.contains("Coverage: Only totals are loaded."), "{about}");
}

#[test]
fn a_version_1_bundle_and_its_key_still_open() {
    let (zip, key) = (fixture("bundle-v1/bundle.zip"), fixture("bundle-v1/key.json"));
    assert_figures(&zip, &[("/jobs/gpu_hours", 4.0), ("/telemetry/waste_gpu_hours", 2.0)]);
    let mut workspace = open(&zip);
    workspace.load("key.json", &key);
    for filter in [only(Dimension::User, "zqxuser0"), only(Dimension::Node, "zqxnode0")] {
        assert_eq!(analysis(&mut workspace, &filter)["jobs"]["gpu_hours"], 2.0);
    }
    // The key alone, without its table, must go on giving the same aliases and job numbers.
    let mut bare: Value = serde_json::from_slice(&key).unwrap();
    bare["aliases"] = json!({});
    let mut site = load(&marked::joined(true));
    site.load("key.json", bare.to_string().as_bytes());
    let (again, _) = share(&mut site, &Filter::default(), &Policy { reuses_key: true, ..Policy::default() });
    assert_eq!(members(&again)[1], members(&zip)[1]);
}

#[test]
fn a_manifest_sets_only_thresholds_and_a_newer_one_is_refused() {
    let settings =
        json!([{ "key": "mail.from", "value": "a@example.org" }, { "key": "thresholds.low", "value": "0.3" }]);
    let mut workspace = Workspace::default();
    for version in [1, 2] {
        workspace.load(
            "m.json",
            json!({ "format": "idletally-bundle", "version": version, "settings": settings }).to_string().as_bytes(),
        );
    }
    assert_eq!((workspace.settings().thresholds.low, &*workspace.settings().mail_from), (0.3, ""));
    assert_eq!(workspace.sources()[1].report.refusal.as_ref().unwrap().code, Code::NewerFormat);
}

#[test]
fn inspect_names_the_columns_that_identify() {
    let sections = report::inspect(&load(&marked::sacct()).scope(&Filter::default()));
    let columns = report::tables(&sections).find(|table| table.name == "inspect_columns").unwrap();
    let row = |name: &str| {
        columns.rows.iter().find(|row| row.cells[1].raw() == name).unwrap().cells[2..]
            .iter()
            .map(|cell| cell.raw())
            .collect::<Vec<_>>()
    };
    assert_eq!(row("User"), ["people", "2", "2", "zqxuser0 · zqxuser1"]);
    assert_eq!([&row("WorkDir")[0], &row("NodeList")[0], &row("Elapsed")[0]], ["people", "the site", ""]);
}

#[cfg(feature = "cli")]
#[test]
fn the_command_leaves_no_bundle_after_a_failed_check() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("jobs.txt"), "JobID|JobName|User|Elapsed\n1|alice-test|alice|01:00:00\n")
        .unwrap();
    let run = |arguments: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_idletally"));
        command.current_dir(&folder).args(arguments.split(' ')).output().unwrap().status.code()
    };
    assert_eq!(run("anonymize jobs.txt --out b.zip --key-out k.json --keep job-names"), Some(1));
    assert_eq!(run("anonymize jobs.txt --out b.zip --key-out b.zip"), Some(2));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    assert_eq!(run("anonymize jobs.txt --out b.zip --key-out k.json"), Some(0));
    assert_eq!(run("anonymize jobs.txt --out c.zip --key k.json"), Some(0));
    assert_eq!(run("inspect b.zip --format json"), Some(0));
}

#[test]
fn the_sample_passes_under_each_kind_of_filter() {
    let mut workspace = Workspace::default();
    idletally::sample::files(1).iter().for_each(|(name, bytes)| workspace.load(name, bytes));
    let scope = workspace.scope(&Filter::default());
    let end = scope.extent().unwrap().to;
    let period = Some(Period { from: end - 100_000, to: end - 30_000 });
    // A bundle that keeps all names says which values there are to filter by.
    let keeping = Policy { kept: Category::ALL.to_vec(), ..Policy::default() };
    let (zip, _) = share(&mut workspace, &Filter { period, terms: Vec::new() }, &keeping);
    let files = members(&zip);
    let first = |member: &str, column: &str| {
        let mut rows = files
            .iter()
            .find(|file| file.0 == member)?
            .1
            .lines()
            .map(|row| row.split(if member == "jobs.txt" { '|' } else { ',' }));
        let position = rows.next()?.position(|name| name == column)?;
        rows.filter_map(|mut row| row.nth(position)).find(|cell| !cell.is_empty()).map(str::to_owned)
    };
    let terms = [
        (Dimension::User, first("jobs.txt", "User")),
        (Dimension::Partition, first("jobs.txt", "Partition")),
        (Dimension::State, Some("COMPLETED".to_owned())),
        (Dimension::Node, first("utilization.csv", "node")),
        (Dimension::GpuModel, first("utilization.csv", "gpu_model")),
        (Dimension::Namespace, first("utilization.csv", "namespace")),
    ];
    for (dimension, value) in terms {
        let filter = Filter { period, terms: vec![(dimension, value.unwrap())] };
        share(&mut workspace, &filter, &Policy { shifts_times: true, includes_prices: true, ..Policy::default() });
    }
}
