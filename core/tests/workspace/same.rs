//! A workspace gives what its exports give, also after the changes that can still be made to it.

use idletally::import::{self, Format};
use idletally::query::{self, By, Measure, Query};
use idletally::{Filter, Source, Upload, Workspace};

use crate::common::*;
use crate::{assert_same, from_fixtures, names, remove, reopened, saved};

const JOB: &str = "JobID|User|Elapsed|AllocTRES\n1|ada|03:00:00|cpu=1,gres/gpu=2\n";
const CLUSTER: [&str; 4] = [
    "slurm-22.05/full_P_D.txt",
    "slurm-22.05/sinfo.txt",
    "slurm-22.05/sreport_cluster_utilization_all.txt",
    "settings/version-1-questions.yaml",
];

fn without_refused(mut workspace: Workspace) -> Workspace {
    let refused = workspace.sources().iter().filter(|source| source.report.refusal.is_some());
    refused.map(|source| source.id).collect::<Vec<_>>().into_iter().for_each(|id| workspace.remove(id));
    workspace
}

#[test]
fn every_fixture_comes_back_as_it_was_read() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let mut formats = Vec::new();
    for path in files.filter(|path| path.is_file()) {
        let workspace = without_refused(load(&[std::fs::read(&path).unwrap()]));
        let opened = reopened(&workspace);
        let reports = |workspace: &Workspace| {
            let kept = workspace.sources().iter().filter(|source| source.report.format != Format::Key);
            kept.map(|source| format!("{:#?}", source.report)).collect::<Vec<_>>()
        };
        assert_eq!(reports(&opened), reports(&workspace), "{path:?}");
        assert_eq!(opened.settings(), workspace.settings(), "{path:?}");
        assert!(saved(&opened) == saved(&workspace), "{path:?}");
        formats.extend(opened.sources().iter().map(|source| source.report.format));
    }
    for format in [
        Format::SacctJson,
        Format::Grafana,
        Format::Dmon,
        Format::Sinfo,
        Format::Qos,
        Format::Manifest,
        Format::Organization,
    ] {
        assert!(formats.contains(&format), "{format:?}");
    }
}

#[test]
fn the_figures_are_those_of_the_exports() {
    let cases: [&[&str]; 10] = [
        &[
            "real-waits/seed1-base/sacct.txt",
            "real-waits/seed1-base/sinfo.txt",
            "real-waits/seed1-base/partitions.txt",
            "real-waits/seed1-base/qos.txt",
        ],
        &CLUSTER,
        &["jobstats-week/sacct.txt", "jobstats-week/config.yaml"],
        &["prometheus-day/clean/utilization.csv", "prometheus-day/clean/allocation.csv", "settings/version-1.yaml"],
        &["faults/mig-slurm/sacct.txt", "faults/mig-slurm/dcgm.json", "faults/mig-slurm/pricing.yaml"],
        &["faults/shards/sacct.txt", "faults/shards/dcgm.json"],
        &["faults/shared-nodes/sacct.txt", "faults/shared-nodes/util.csv"],
        &["faults/window-steps/march.txt", "faults/window-steps/april.txt"],
        &["faults/mig-above-one/dmon.txt", "prometheus-day/grafana/sm_joined_new_york_time.csv"],
        &["slurm-22.05/csc.txt", "bundle-v1/selection.zip"],
    ];
    for paths in cases {
        let mut workspace = from_fixtures(paths);
        let before_analysis = saved(&workspace);
        let columns = "job_id,user,state,start,end";
        let (expected, table) = (report(&mut workspace), jobs(&mut workspace, columns));
        let mut opened = reopened(&workspace);
        assert_same(&report(&mut opened), &expected, paths[0]);
        assert_eq!(jobs(&mut opened, columns), table);

        // Whatever the analysis has written into the records stays out of the file.
        assert!(saved(&workspace) == before_analysis, "{}", paths[0]);
        set(&mut workspace, "timezone", "America/New_York");
        workspace.scope(&Filter::default());
        let mut opened = reopened(&workspace);
        opened.take_back(0);
        assert!(saved(&opened) == before_analysis, "{}", paths[0]);
    }
}

#[test]
fn what_explains_a_wait_comes_back() {
    // Both of node a's GPUs are taken, and b's are free. Job 2 would take any, 3 only an a100, and 4 is at a limit.
    let job = |id: u32, start: u32, asked: &str, got: &str, reason: &str| {
        let times = format!("2026-03-02T00:00:00|2026-03-02T0{start}:00:00|2026-03-02T0{}:00:00", start + 2);
        format!("{id}|u{id}|gpu|COMPLETED|{times}|a|cpu=1,gres/gpu{asked}={got}|cpu=1,gres/gpu:a100={got}|{reason}\n")
    };
    let header = "JobID|User|Partition|State|Submit|Start|End|NodeList|ReqTRES|AllocTRES|Reason\n".to_owned();
    let nodes = "NODELIST|PARTITION|GRES\na|gpu|gpu:a100:2\nb|gpu|gpu:v100:2\n";
    for (waiter, cause) in [
        (job(2, 2, "", "1", "None"), "unexplained"),
        (job(3, 2, ":a100", "1", "None"), "pool_full"),
        (job(4, 2, "", "1", "QOSMaxGRESPerUser"), "owner_limit"),
    ] {
        let mut opened = reopened(&load(&[&(header.clone() + &job(1, 0, ":a100", "2", "None") + &waiter), nodes]));
        let query = Query::new(&[Measure::WaitingGpuHours], &[By::WaitCause]);
        let rows = query::run(&opened.scope(&Filter::default()), &query).unwrap().table.rows;
        assert_eq!([rows[0].cells[0].raw(), rows[0].cells[1].raw()], [cause, "2"]);
    }
}

#[test]
fn the_zone_can_be_changed_across_a_clock_change() {
    // Without Elapsed, 01:00 to 04:00 on this day is 3 hours in UTC and 2 in Berlin.
    let mut workspace = load(&["JobID|Start|End|AllocTRES\n1|2026-03-29T01:00:00|2026-03-29T04:00:00|gres/gpu=5\n"]);
    set(&mut workspace, "timezone", "Europe/Berlin");
    assert_close(&report(&mut workspace)["jobs"]["gpu_hours"], 10.0);
    let mut opened = reopened(&workspace);
    assert_close(&report(&mut opened)["jobs"]["gpu_hours"], 10.0);
    set(&mut opened, "timezone", "UTC");
    assert_close(&report(&mut opened)["jobs"]["gpu_hours"], 15.0);
}

#[test]
fn a_removed_file_takes_its_names_and_its_settings_with_it() {
    let other = "JobID|User|Elapsed|AllocTRES\n2|somebody-gone|01:00:00|cpu=1,gres/gpu=1\n";
    let mut opened = reopened(&load(&[JOB, other, "gpu_hour: { default: 2 }\n"]));
    assert_close(&report(&mut opened)["jobs"]["gpu_cost"], 14.0);
    let has_name = |workspace: &Workspace| {
        let chunks = crate::format::chunks(&saved(workspace));
        chunks.iter().any(|(_, content)| String::from_utf8_lossy(content).contains("somebody-gone"))
    };
    assert!(has_name(&opened));
    ["file2", "file3"].into_iter().for_each(|name| remove(&mut opened, name));
    assert!(!has_name(&opened));
    let after = report(&mut reopened(&opened));
    assert_close(&after["jobs"]["gpu_hours"], 6.0);
    assert!(after["jobs"]["gpu_cost"].is_null());
}

#[test]
fn prices_beside_a_workspace_hold_in_either_order() {
    let mut old = load(&[JOB]);
    set(&mut old, "pricing.gpu_hour.default", "2");
    let (old, new) = (saved(&old), b"gpu_hour: { default: 5 }\n".to_vec());
    for inputs in [[&old, &new], [&new, &old]] {
        assert_close(&report(&mut reopened(&load(&inputs)))["jobs"]["gpu_cost"], 30.0);
    }
}

#[test]
fn a_file_that_is_added_again_is_kept_once() {
    let without_ids = "User|Elapsed|AllocTRES|Partition\nada|02:00:00|gres/gpu=2|gpu\n";
    for (text, hours) in [(JOB, 6.0), (without_ids, 4.0)] {
        let mut workspace = reopened(&load(&[text]));
        workspace.load("file1", text.as_bytes());
        assert_close(&report(&mut workspace)["jobs"]["gpu_hours"], hours);
        assert_eq!(names(&reopened(&workspace)), ["file1"]);
    }
    // Next month's export may have the same name, and as many rows.
    let mut workspace = load(&[JOB]);
    workspace.load("file1", JOB.replace("1|ada", "2|ada").as_bytes());
    assert_close(&report(&mut reopened(&workspace))["jobs"]["gpu_hours"], 12.0);
}

#[test]
fn a_key_stays_out_and_still_fits() {
    let [bundle, key] = ["bundle-v1/selection.zip", "bundle-v1/selection.key.json"];
    let mut with_key = from_fixtures(&[bundle, key]);
    let users = jobs(&mut with_key, "user");
    assert!(saved(&with_key) == saved(&from_fixtures(&[bundle])));
    assert!(with_key.saving_note().contains(key));
    let mut opened = reopened(&with_key);
    assert_ne!(jobs(&mut opened, "user"), users);
    opened.load(key, &fixture(key));
    assert_eq!(jobs(&mut opened, "user"), users);
    assert_eq!(opened.opening_filter(), with_key.opening_filter());
    assert_ne!(opened.opening_filter(), Filter::default());
}

pub fn as_sample(text: &str) -> Workspace {
    let (mut workspace, mut upload) = (Workspace::default(), Upload::new(Source::SAMPLE_UPLOAD, 1));
    import::read_stream("made-up", &mut text.as_bytes(), &Default::default(), &mut |event| {
        workspace.accept(&mut upload, 0, event)
    });
    workspace.commit(upload);
    workspace
}

#[test]
fn the_sample_stays_marked_and_never_adds_to_real_data() {
    let sample = saved(&as_sample("JobID|Elapsed|AllocTRES\n9|10:00:00|gres/gpu=8\n"));
    assert!(idletally::report::Header::of(&load(&[&sample]).scope(&Filter::default())).is_sample);
    for inputs in [[&sample, JOB.as_bytes()], [JOB.as_bytes(), &sample]] {
        let mixed = analyze(&inputs);
        assert_close(&mixed["jobs"]["gpu_hours"], 6.0);
        noted(&mixed, "sample_left_out");
    }
}

#[test]
fn only_a_change_since_opening_or_saving_is_unsaved() {
    let mut workspace = load(&[JOB, "gpu_hour: { default: 2 }\n"]);
    set(&mut workspace, "timezone", "Asia/Tokyo");
    assert!(workspace.has_unsaved_changes() && !Workspace::default().has_unsaved_changes());
    let mut opened = reopened(&workspace);
    opened.load("notes.pdf", b"%PDF-1.7");
    assert!(!opened.has_unsaved_changes());
    set(&mut opened, "timezone", "UTC");
    assert!(opened.has_unsaved_changes());
    opened.take_back(opened.edits() - 1);
    assert!(!opened.has_unsaved_changes());
    remove(&mut opened, "file2");
    assert!(opened.has_unsaved_changes());
    opened.mark_saved();
    assert!(!opened.has_unsaved_changes());
    assert!(load(&[JOB.as_bytes(), &saved(&workspace)]).has_unsaved_changes());
}

#[test]
fn a_key_leaves_no_real_name_in_the_lists_of_nodes_and_limits() {
    let paths = ["sacct", "sinfo", "partitions", "qos"].map(|name| format!("real-waits/seed1-base/{name}.txt"));
    let (mut site, mut zip) = (from_fixtures(&paths.each_ref().map(String::as_str)), Vec::new());
    let written =
        idletally::export::bundle::write(&site.scope(&Filter::default()), &Default::default(), [3; 32], &mut zip);
    let mut with_key = load(&[&zip, written.unwrap().key_file.as_bytes()]);
    with_key.scope(&Filter::default());
    assert!(saved(&with_key) == saved(&load(&[&zip])));
}

#[test]
fn aggregates_come_back() {
    let mut workspace = load(&["grouped_by,group,records,gpu_hours\ntotal,all,7,0.30000000000000004\nuser,,3,\n"]);
    let mut opened = reopened(&workspace);
    assert_eq!(rows(&report(&mut opened), "aggregates")[0]["gpu_hours"], 0.1 + 0.2);
    assert_same(&report(&mut opened), &report(&mut workspace), "aggregates");
}
