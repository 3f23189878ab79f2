//! Tables of jobs, read by what a person says of their columns.

use idletally::report::{Action, Block, Page, View};
use idletally::settings::write_yaml;
use idletally::{Filter, Workspace};
use serde_json::{Value, json};

use crate::common::screen::{Shown, options};
use crate::common::{assert_close, difference, jobs, load, load_with, noted, report, with_columns};
use crate::{HOUR, MONDAY, bundled, column, complaints, reopened};

fn read(table: &str, columns: &str) -> Workspace {
    load_with(&[table], &with_columns(columns))
}

fn allocated(workspace: &mut Workspace) -> Value {
    json!(column(workspace, "allocated_gpu_hours").iter().filter_map(Value::as_f64).sum::<f64>())
}

#[test]
fn a_wait_stands_for_the_start_and_lengths_have_units() {
    let table = format!(
        "# made up\n,job,sent,waited,ran,cards,how\n0,7,{MONDAY},1.5,5399.6,4,Pass\n1,8.1,{MONDAY},0,1800,2,Killed\n"
    );
    let mut workspace = read(&table, "-,JobID,Submit,Wait:min,Elapsed:s,AllocGPUs,State");
    let expected = [
        json!({ "job_id": "7", "start": MONDAY + 90, "end": MONDAY + 5490, "gpu_hours": 6.0, "state": "COMPLETED" }),
        json!({ "job_id": "8.1", "start": MONDAY, "end": MONDAY + 1800, "gpu_hours": 1.0, "state": "CANCELLED" }),
    ];
    assert_eq!(jobs(&mut workspace, "job_id,start,end,gpu_hours,state"), expected);
    let report = report(&mut workspace);
    assert!(complaints(&report).is_empty() && report["files"][0]["format"] == "job_table");
}

const PODS: &str = "name,num,milli,phase,made,gone,placed\n\
    a,1,250,Running,0,36000,0\nb,2,1000,Succeeded,100,7300,3700\nc,1,500,Pending,200,3800,\nd,0,0,Failed,0,50,10\n";

#[test]
fn a_fraction_of_a_gpu_weighs_its_share_and_times_count_from_an_origin() {
    let mut workspace = read(PODS, "JobName,AllocGPUs,GPUShare:milli,State,Submit:s@2026-03-02,End:s,Start:s");
    assert_eq!(column(&mut workspace, "start"), [json!(MONDAY), json!(MONDAY + 3700), json!(null), json!(MONDAY + 10)]);
    let whole = report(&mut workspace);
    assert!(complaints(&whole).is_empty());
    for mut own in [reopened(&workspace), bundled(&mut workspace), workspace] {
        assert_close(&allocated(&mut own), 0.25 * 10.0 + 2.0);
        assert_close(&report(&mut own)["jobs"]["gpu_hours"], 4.5);
        let query = idletally::query::Query::new(&[idletally::query::Measure::WaitingGpuHours], &[]);
        let waited = idletally::query::run(&own.scope(&Filter::default()), &query).unwrap().total(query.measures[0]);
        assert_close(&json!(waited), 2.0 + 0.5);
    }
    let unanchored = report(&mut read(PODS, "JobName,AllocGPUs,GPUShare:milli,State,Submit:s,End:s,Start:s"));
    assert_close(&unanchored["jobs"]["gpu_hours"], 4.5);
    noted(&unanchored, "origin_assumed");
    assert_close(&allocated(&mut read("id;h;g\n1;1,5;0,5\n2;2;1,5\n", "JobID,Elapsed:h,AllocGPUs")), 0.75 + 3.0);
}

#[test]
fn the_numbers_of_slurms_database_are_read() {
    let table = format!(
        "id,tres,state,limit,start,end\n1,\"1=20,2=170000,4=1,1002=2\",3,4294967295,{MONDAY},{end}\n\
         2,\"1=4,2=1000,4=1\",6,60,{MONDAY},{end}\n3,,4,60,0,{end}\n",
        end = MONDAY + HOUR
    );
    let mut workspace = read(&table, "JobID,AllocTRES:1001+1002,State:code,TimelimitRaw,Start,End");
    let expected = [
        json!({ "state": "COMPLETED", "cpu_hours": 20.0, "gpu_hours": 2.0, "time_limit_seconds": null }),
        json!({ "state": "TIMEOUT", "cpu_hours": 4.0, "gpu_hours": 0.0, "time_limit_seconds": 3600.0 }),
    ];
    assert_eq!(jobs(&mut workspace, "state,cpu_hours,gpu_hours,time_limit_seconds")[..2], expected);
    assert!(complaints(&report(&mut workspace)).is_empty());
}

#[test]
fn a_wrong_assignment_is_refused_with_what_would_be_right() {
    let table = "id,ran,began,list\n1,90,3000,\"1=4,1001=2\"\n";
    for (columns, said) in [
        ("JobID,Elapsed,-,-", "Elapsed:s or Elapsed:min"),
        ("JobID,Elapsed:?,-,-", "Elapsed needs a unit"),
        ("JobID,Elapsed:weeks,-,-", "has no unit weeks"),
        ("JobID,Elapsed:s,Start,-", "Start:s"),
        ("JobID,Elapsed:s,Start:s@soon,-", "the origin soon"),
        ("JobID,Elapsed:s,-,AllocTRES", "AllocTRES:1001"),
        ("JobID,Elapsed:s,ElapsedRaw,-", "two columns"),
        ("id=JobID,length=Elapsed:s", "no column length"),
    ] {
        let report = report(&mut read(table, columns));
        assert!(noted(&report, "needs_columns")["message"].as_str().unwrap().contains(said), "{columns}: {report}");
    }
    let timed = format!("id,from,to,ran\n1,{MONDAY},{},60\n", MONDAY + HOUR);
    assert_eq!(complaints(&report(&mut read(&timed, "JobID,Start,End,Elapsed:s"))), ["columns_disagree"]);
    assert!(complaints(&report(&mut read(&timed, "JobID,Start,End,Elapsed:min"))).is_empty());
}

const MARCH: &str = "job_id,user,run_time,gpu_num\n1,ann,90,2\n2,bob,120,0.5\n";
const APRIL: &str = "GPU_NUM;Job ID;User;Run time\r\n4;3;ann;30\r\n";

#[test]
fn the_assignment_is_saved_and_applies_to_the_next_table_with_that_header() {
    let mut march = read(MARCH, "job_id=JobID,run_time=Elapsed:min,gpu_num=AllocGPUs");
    let (settings, mut saved) = (write_yaml(march.settings()), reopened(&march));
    for workspace in [&mut saved, &mut march] {
        workspace.load("april.csv", APRIL.as_bytes());
        assert_close(&report(workspace)["jobs"]["gpu_hours"], 3.0 + 1.0 + 2.0);
        assert_eq!((workspace.sources().len(), workspace.settings().mappings.len()), (2, 1));
    }
    assert_close(&report(&mut load(&[&settings, APRIL]))["jobs"]["gpu_hours"], 2.0);
    noted(&report(&mut load(&[&settings, "job_id,user,run_time,gpu_num,unit\n3,ann,30,4,s\n"])), "needs_columns");
    assert!(!write_yaml(Workspace::default().settings()).contains("mappings"));
}

#[cfg(feature = "cli")]
#[test]
fn the_command_applies_a_saved_assignment_whatever_the_order_of_its_files() {
    let folder = tempfile::tempdir().unwrap();
    [("march.csv", MARCH), ("april.csv", APRIL)]
        .iter()
        .for_each(|own| std::fs::write(folder.path().join(own.0), own.1).unwrap());
    let run = |arguments: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_idletally"));
        let output = command.current_dir(&folder).args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    run("save march.csv --columns JobID,User,Elapsed:min,AllocGPUs --out site.idletally");
    let report: Value = serde_json::from_slice(&run("analyze april.csv site.idletally --format json")).unwrap();
    assert_close(&report["jobs"]["gpu_hours"], 6.0);
    assert!(complaints(&report).is_empty());
}

#[test]
fn the_form_shows_the_totals_before_the_table_counts() {
    let mut workspace = load(&[MARCH]);
    let mut show = |answers: &[(&str, &str)]| {
        Shown::of(&workspace.scope(&Filter::default()), &Page::View(View::Data), &options(answers))
    };
    let open = show(&[]);
    assert_eq!(open.table("answer.0.preview").unwrap().rows.len(), 3);
    assert!(open.button("Read again").is_none() && open.prose().contains("Elapsed needs a unit"));
    let unit = open.control("Unit of Elapsed").key.clone();
    for (chosen, hours) in [("h", "240"), ("min", "4")] {
        let shown = show(&[(&unit, chosen)]);
        let tiles = shown.blocks().flat_map(|block| if let Block::Figures(all) = block { &all[..] } else { &[] });
        assert_eq!(tiles.filter(|tile| tile.label == "GPU-hours").map(|tile| &*tile.text).collect::<Vec<_>>(), [hours]);
        assert_eq!(shown.table("answer.0.jobs").unwrap().rows.len(), 2);
    }
    let Some(Action::Reread { options, .. }) = show(&[(&unit, "min")]).button("Read again") else {
        panic!("no button")
    };
    assert!(!workspace.has_data() && workspace.settings().mappings.is_empty());
    assert_close(&report(&mut load_with(&[MARCH], &options))["jobs"]["gpu_hours"], 4.0);
}

#[test]
fn titles_units_totals_and_overlapping_tables_add_nothing() {
    let columns = with_columns("JobID,User,Elapsed:min,AllocGPUs");
    let once = report(&mut load_with(&[MARCH], &columns));
    let padded = format!(
        "Our jobs,,,\n,,,\n{}job_id,user,run_time,gpu_num\nTotal,,210,2.5\n",
        MARCH.replacen('\n', "\n,,minutes,cards\n-,-,-,-\n", 1)
    );
    assert_eq!(difference(&once, &report(&mut load_with(&[MARCH, &padded], &columns))), None);
}
