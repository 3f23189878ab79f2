//! The planted day gives one ledger, as far as each exporter's metrics allow.

use serde_json::Value;

use crate::common::exporters::*;
use crate::common::*;
use crate::{reopened, warnings};

fn with_jobs(mut files: Vec<String>, has_nodes: bool) -> Vec<String> {
    files.push(sacct("", has_nodes));
    files
}

#[track_caller]
fn assert_planted(form: Form, workspace: &mut idletally::Workspace) -> Value {
    let shows_ghosts = matches!(form, Form::Dcgm | Form::FineJobstats);
    let has_sm = shows_ghosts || form == Form::SlurmJobOnDcgm;
    let own = jobs(workspace, "waste_gpu_hours,gpu_utilization");
    let expected = [
        (10.0, 0.415),
        (2.0, 0.5 * 4.0 / 6.0),
        (if shows_ghosts { 4.0 } else { 0.0 }, if has_sm { 0.02 } else { 1.0 }),
    ];
    for (job, (waste, utilization)) in own.iter().zip(expected) {
        assert!(
            is_close(&job["waste_gpu_hours"], waste) && is_close(&job["gpu_utilization"], utilization),
            "{form:?}: {own:?}"
        );
    }
    let report = report(workspace);
    assert_close(&report["waste"]["allocated_gpu_hours"], 30.0);
    assert_close(&report["waste"]["measured_gpu_hours"], 30.0);
    assert_close(&report["waste"]["gpu_hours"], if shows_ghosts { 16.0 } else { 12.0 });
    assert_eq!(report["telemetry"]["gpus"], 4, "{form:?}");
    assert_eq!(report["telemetry"]["gpu_hours"]["ghost"].is_null(), !shows_ghosts, "{form:?}");
    report
}

#[test]
fn every_exporter_gives_the_planted_day() {
    for form in FORMS {
        let mut workspace = load(&with_jobs(replies(&series(form, "")), true));
        let report = assert_planted(form, &mut workspace);
        let is_expected = |code: &&str| ["no_prof_metrics", "no_gr_active"].contains(code);
        assert!(warnings(&report).iter().all(is_expected), "{form:?}: {:#}", report["diagnostics"]);
        // The jobs' 10 h at 300 and 50 W, 4 at 200 and 6 at 100; and 66 free GPU-hours at 50.
        let is_only_held = matches!(form, Form::SlurmJobOnNvml | Form::SlurmJobOnDcgm);
        assert_close(&report["telemetry"]["energy_kwh"], 4.9 + if is_only_held { 0.0 } else { 3.3 });
        let gpus = rows(&report, "gpus");
        let first = gpus.iter().find(|gpu| gpu["gpu"].as_str().unwrap().ends_with("GPU 0")).expect("the index");
        assert_close(&first["peak_memory_mib"], 40_960.0);
        let family = if matches!(form, Form::Amd | Form::Omnistat) { "MI300X" } else { "H100" };
        assert!(first["model"].as_str().unwrap().contains(family), "{form:?}: {first}");
        assert_planted(form, &mut reopened(&workspace));
    }
}

#[test]
fn the_order_and_the_layout_of_the_files_change_nothing() {
    for form in FORMS {
        let all = series(form, "");
        let backwards = with_jobs(replies(&all), true).into_iter().rev().collect();
        for files in [backwards, with_jobs(vec![dump(&all)], true), with_jobs(vec![long_table(&all)], true)] {
            assert_planted(form, &mut load(&files));
        }
    }
}

#[test]
fn series_that_name_the_job_need_no_node_list() {
    for form in FORMS.into_iter().filter(|&form| form != Form::NvidiaSmi) {
        let report = assert_planted(form, &mut load(&with_jobs(replies(&series(form, "")), false)));
        assert_eq!(diagnostic(&report, "holder_of_node").is_some(), form == Form::Omnistat);
    }
}

#[test]
fn a_gap_is_unmeasured_and_an_exporter_of_jobs_gives_no_capacity() {
    // The second GPU has no series from 02:00 to 06:00.
    let mut all = series(Form::SlurmJobOnNvml, "");
    for (_, samples) in all.iter_mut().filter(|own| own.0.contains(&("gpu".to_owned(), "1".to_owned()))) {
        samples.retain(|sample| !(2..6).contains(&((sample.0 - START) / 3600)));
    }
    let report = analyze(&with_jobs(replies(&all), true));
    assert_close(&report["waste"]["gpu_hours"], 6.0 + 2.0);
    assert_close(&report["waste"]["measured_gpu_hours"], 26.0);
    noted(&report, "only_held_gpus");
    let has_capacity = |report: &Value| report["tables"].to_string().contains("\"capacity_source\":\"telemetry");
    assert!(!has_capacity(&report));
    assert!(has_capacity(&analyze(&with_jobs(replies(&series(Form::Jobstats, "")), true))));
}

#[test]
fn holders_that_were_scraped_at_another_second_or_step_still_hold() {
    let mut all = series(Form::Ceems, "");
    for (_, samples) in all.iter_mut().filter(|own| own.0[0].1.starts_with("ceems")) {
        *samples = samples.iter().flat_map(|&(time, flag)| [(time + 7, flag), (time + 307, flag)]).collect();
    }
    assert_planted(Form::Ceems, &mut load(&with_jobs(replies(&all), false)));
}

#[test]
fn holders_alone_measure_nothing_and_say_so() {
    let mut all = series(Form::Ceems, "");
    all.retain(|own| own.0[0].1.starts_with("ceems"));
    let report = analyze(&with_jobs(replies(&all), true));
    noted(&report, "holder_without_samples");
    assert!(report["waste"].is_null() && report["telemetry"]["gpu_hours"]["idle"].is_null(), "{}", report["waste"]);
}

#[test]
fn omnistat_s_export_has_three_rows_of_header() {
    let mut all = series(Form::Omnistat, "");
    all.retain(|own| !own.0[0].1.ends_with("info"));
    let row = |first: &str, cell: &dyn Fn(&Series) -> String| {
        format!("{first},{}\n", all.iter().map(cell).collect::<Vec<_>>().join(","))
    };
    let level = |first: &str, place: usize| row(first, &|own| own.0[place].1.clone());
    let mut text =
        level("metric", 0) + &level("instance", 1) + &level("card", 3) + &row("timestamp", &|_| String::new());
    for (index, &(time, _)) in all[0].1.iter().enumerate() {
        text += &row(&idletally::time::Zone::default().format(time, "%F %T"), &|own| own.1[index].1.to_string());
    }
    for text in [text.replace(',', ";").replace(".5;", ",5;"), format!("Job 7\n\n{text}"), text] {
        assert_planted(Form::Omnistat, &mut load(&with_jobs(vec![text], true)));
    }
}
