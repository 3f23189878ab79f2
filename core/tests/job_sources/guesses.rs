//! A guess must not give a wrong number.

use crate::common::{analyze, assert_close, fixture_text, load, load_with, noted, report, with_columns};
use crate::{HOUR, MONDAY};

/// The `--columns` that the refusal offers.
fn offered(table: &str) -> Option<String> {
    let report = analyze(&[table]);
    let remedy = noted(&report, "needs_columns")["remedy"].as_str().unwrap();
    Some(remedy.split_once("A guess to check")?.1.split_once("--columns ")?.1.to_owned())
}

fn gpu_hours_as_offered(table: &str) -> serde_json::Value {
    report(&mut load_with(&[table], &with_columns(&offered(table).unwrap())))["jobs"]["gpu_hours"].clone()
}

#[test]
fn times_without_a_header_are_placed_by_their_agreement() {
    assert_close(&gpu_hours_as_offered(&fixture_text("faults/headerless-guess/sacct.txt")), 130.0);
    // The end, the limit, the submission, the wait, the start and the run.
    let row = |id: i64| {
        let (submit, start) = (MONDAY + id * HOUR, MONDAY + id * HOUR + 1800);
        format!("{id}|{}|08:00:00|{submit}|00:30:00|{start}|0{id}:00:00|cpu=1,gres/gpu=2,node=1\n", start + id * HOUR)
    };
    let table: String = (1..=3).map(row).collect();
    assert_eq!(offered(&table).unwrap(), "JobID,End,-,Submit,-,Start,Elapsed,AllocTRES");
    assert_close(&gpu_hours_as_offered(&table), 2.0 * 6.0);
}

#[test]
fn what_nothing_confirms_is_not_guessed() {
    let two_times = format!("1|{MONDAY}|{}|08:00:00|cpu=1,gres/gpu=2,node=1\n", MONDAY + HOUR);
    for table in [&two_times, "1|08:00:00|01:00:00|cpu=1,gres/gpu=2,node=1\n"] {
        assert!(gpu_hours_as_offered(table).is_null(), "{table}");
    }
    let swapped = format!("job_id,start_time,end_time,gpu_num\n1,{},{MONDAY},2\n", MONDAY + HOUR);
    assert_eq!(offered(&swapped), None);
}

#[test]
fn a_unit_comes_from_the_name_or_the_times_and_is_otherwise_asked_for() {
    let timed = format!("job_id,start_time,end_time,duration,gpu_num\n1,{MONDAY},{},90,2\n", MONDAY + 5400);
    for (table, columns) in [
        (&*timed, "JobID,Start,End,Elapsed:min,AllocGPUs"),
        ("job_id,duration (h),num_gpu,gpu_milli\n1,3,1,500\n", "JobID,Elapsed:h,AllocGPUs,GPUShare:milli"),
        ("job_id,run_time,gpu_num\n1,90,2\n", "JobID,Elapsed:?,AllocGPUs"),
        ("JobID,Elapsed,AllocCPUS\n1,90,2\n", "JobID,Elapsed:?,AllocCPUS"),
        ("JobID,Start,End,AllocCPUS\n1,500000,500090,2\n", "JobID,Start:?,End:?,AllocCPUS"),
        ("JobID,ElapsedRaw,AllocTRES\n1,90,\"1=4,1001=2\"\n", "JobID,ElapsedRaw,AllocTRES:?"),
    ] {
        assert_eq!(offered(table).as_deref(), Some(columns));
    }
}

#[test]
fn a_table_of_something_else_is_offered_nothing() {
    for table in [
        "id,date,description,amount,status\n1,2026-03-02,Taxi,18.50,completed\n2,2026-03-03,Hotel,240,pending\n",
        "Date,Account,Amount,State\n2026-03-02,travel,18.50,CA\n2026-03-03,travel,240,NY\n",
        "id,name,start,end,duration,vat\n1,Fair,2026-03-02,2026-03-04,2,20%\n2,Talk,2026-03-05,2026-03-06,1,20%\n",
        "1,2026-03-02,Taxi,18.50\n2,2026-03-03,Hotel,240\n",
    ] {
        assert_eq!(offered(table), None, "{table}");
        let workspace = load(&[table]);
        assert!(workspace.sources()[0].report.preview.as_ref().unwrap().guesses.iter().all(|guess| guess == "-"));
    }
}

#[test]
fn other_schedulers_are_named_or_go_to_the_form() {
    let grid_engine = format!("all.q:n1:g:ann:job:7:sge:0:{MONDAY}:{MONDAY}:{MONDAY}{}\n", ":0".repeat(34));
    for (text, name) in [
        ("\"JOB_FINISH\" \"10.1\" 1772409600 7 1000 33554450 4\n", "LSF"),
        ("JOBID   USER    STAT  QUEUE      FROM_HOST\n7       ann     DONE  normal     login\n", "LSF"),
        (&*grid_engine, "Grid Engine"),
        ("==========\nqname        all.q\nhostname     n1\n", "Grid Engine"),
        ("Owner = \"ann\"\nClusterId = 7\nRequestGpus = 1\n", "HTCondor"),
        ("[\n{\n  \"ClusterId\": 7,\n  \"Owner\": \"ann\"\n}\n]\n", "HTCondor"),
        ("Job Id: 7.head\n    Job_Name = train\n", "qstat"),
    ] {
        assert!(noted(&analyze(&[text]), "other_scheduler")["message"].as_str().unwrap().contains(name), "{text}");
    }
    let bjobs = "JOBID,USER,STAT,QUEUE,RUN_TIME,NALLOC_SLOT\n7,ann,DONE,normal,7200 second(s),4\n";
    assert_eq!(offered(bjobs).unwrap(), "JobID,User,State,Partition,Elapsed:s,AllocCPUS");
    assert_close(&report(&mut load_with(&[bjobs], &with_columns(&offered(bjobs).unwrap())))["jobs"]["cpu_hours"], 8.0);
}
