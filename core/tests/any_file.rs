//! Files as people bring them: packed, saved again by other programs, damaged, or past a limit.

mod common;

use common::*;
use idletally::import::{DateOrder, ReadOptions};
use idletally::limits;
use serde_json::{Value, json};

/// 2 x 4 + 25 x 2 CPU-hours, and 2 x 1 GPU-hours.
const JOBS: &str = "JobID,User,Start,Elapsed,AllocCPUS,AllocTRES\n\
    1,zoë,2026-03-13T10:00:00,02:00:00,4,\"cpu=4,gres/gpu=1\"\n\
    1.batch,,2026-03-13T10:00:00,02:00:00,4,\"cpu=4,gres/gpu=1\"\n\
    2,bob,2026-03-14T10:00:00,1-01:00:00,2,cpu=2\n";

#[track_caller]
fn assert_jobs(form: &str, bytes: &[u8]) {
    let expected = [
        json!({"user": "zoë", "start": 1_773_396_000, "cpu_hours": 8.0, "gpu_hours": 2.0}),
        json!({"user": "bob", "start": 1_773_482_400, "cpu_hours": 50.0, "gpu_hours": 0.0}),
    ];
    assert_eq!(jobs(&mut load(&[bytes]), "user,start,cpu_hours,gpu_hours"), expected, "{form}");
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, code: &str) -> Value {
    let report = analyze(&[JOBS.as_bytes(), bytes.as_ref()]);
    assert_close(&report["jobs"]["cpu_hours"], 58.0);
    let refusal = noted(&report, code);
    assert_eq!(refusal["severity"], "error");
    assert!(refusal["file"].as_str().unwrap().starts_with("file2") && refusal["remedy"] != "");
    refusal.clone()
}

fn each_line(change: impl Fn(usize, &str) -> String) -> String {
    JOBS.lines().enumerate().map(|(index, line)| change(index, line) + "\n").collect()
}

#[test]
fn archives_are_unpacked() {
    let (plain, (first, second)) = (JOBS.as_bytes(), JOBS.as_bytes().split_at(60));
    assert_jobs("gzip", &gzip(plain));
    assert_jobs("gzip in two members", &[gzip(first), gzip(second)].concat());
    assert_jobs("zip", &zip(&[("a/jobs.csv", plain), ("__MACOSX/a/._jobs.csv", b"\0\x05"), (".DS_Store", b"\0")]));
    assert_jobs("gzip in zip", &zip(&[("jobs.csv.gz", &gzip(plain))]));
    let mixed = analyze(&[zip(&[("jobs.csv", plain), ("notes.pdf", b"%PDF-1.7")])]);
    assert_eq!(
        (&mixed["jobs"]["records"], &noted(&mixed, "binary_file")["file"]),
        (&json!(2), &json!("file1/notes.pdf"))
    );
}

#[test]
fn encodings_are_recognised() {
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<_>>();
    let marked = format!("\u{feff}{JOBS}");
    assert_jobs("BOM", marked.as_bytes());
    assert_jobs("UTF-16 LE", &utf16(&marked, u16::to_le_bytes));
    assert_jobs("UTF-16 BE", &utf16(&marked, u16::to_be_bytes));
    assert_jobs("UTF-16 without a mark", &utf16(JOBS, u16::to_le_bytes));
    assert_jobs("Windows-1252", &JOBS.chars().map(|c| c as u8).collect::<Vec<_>>());
}

#[test]
fn a_table_saved_again_reads_the_same() {
    let semicolons = JOBS.replace(',', ";").replace(";gres", ",gres");
    let forms = [
        ("CRLF", JOBS.replace('\n', "\r\n")),
        ("CR", JOBS.replace('\n', "\r")),
        ("no last line break", JOBS.trim_end().to_owned()),
        ("sep=", format!("sep=;\n{semicolons}")),
        ("tabs", semicolons.replace(';', "\t")),
        ("title", format!("Jobs of March,,,,,\n\n{JOBS}")),
        ("command above", format!("$ sacct -P --format=JobID,User,Start\n{JOBS}")),
        ("joined with its BOM", format!("{JOBS}\u{feff}{}\n", JOBS.lines().next().unwrap())),
        ("a stray NUL", JOBS.replace("batch", "batch\0")),
        ("blank rows", JOBS.replace('\n', "\n,,,,,\n\n")),
        ("total", format!("{JOBS}Total,,,,10,\n")),
        (
            "header again",
            each_line(
                |index, line| {
                    if index == 3 { format!("{}\n{line}", JOBS.lines().next().unwrap()) } else { line.into() }
                },
            ),
        ),
        ("letter case", JOBS.replace("JobID,User", "job_id,USER")),
        (
            "pandas index",
            each_line(|index, line| if index == 0 { format!(",{line}") } else { format!("{index},{line}") }),
        ),
        ("R row names", each_line(|index, line| if index == 0 { line.into() } else { format!("\"{index}\",{line}") })),
        ("R blanks", JOBS.replace("batch,,", "batch,NA,")),
        ("pandas values", JOBS.replace(",4,", ",4.0,").replace("1-01", "1 days 01").replace("T10", " 10")),
        ("US dates", JOBS.replace("2026-03-13T10:00:00", "3/13/2026 10:00 AM").replace("2026-03-14T", "3/14/2026 ")),
        ("German dates", JOBS.replace("2026-03-13T", "13.03.2026 ").replace("2026-03-14T", "14.03.2026 ")),
    ];
    forms.iter().for_each(|(form, text)| assert_jobs(form, text.as_bytes()));
}

#[test]
fn a_workbook_keeps_its_dates_and_durations() {
    use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(1, 0, ["JobID", "User", "Start", "Elapsed", "AllocTRES"]).unwrap();
    for (id, user, day, hours, tres) in [(1, "zoë", 13, 2.0, "cpu=4,gres/gpu=1"), (2, "bob", 14, 25.0, "cpu=2")] {
        let start = ExcelDateTime::from_ymd(2026, 3, day).unwrap().and_hms(10, 0, 0).unwrap();
        sheet.write(id + 1, 0, id).unwrap().write(id + 1, 1, user).unwrap().write(id + 1, 4, tres).unwrap();
        sheet.write_with_format(id + 1, 2, &start, &Format::new().set_num_format("dd/mm/yyyy hh:mm")).unwrap();
        sheet.write_with_format(id + 1, 3, hours / 24.0, &Format::new().set_num_format("[h]:mm:ss")).unwrap();
    }
    assert_jobs("xlsx", &workbook.save_to_buffer().unwrap());
}

#[test]
fn steps_find_their_jobs_after_sorting() {
    let text = "JobID|User|ReqMem|MaxRSS\n2.batch|||1G\n1.batch|||3G\n1|ann|4G|\n2|bob|4G|\n9.batch|||1G\n";
    let ratios = [json!({"memory_efficiency": 0.75}), json!({"memory_efficiency": 0.25})];
    assert_eq!(jobs(&mut load(&[text]), "memory_efficiency"), ratios);
    assert_eq!(noted(&analyze(&[text]), "orphan_step")["line"], 6);
}

#[test]
fn any_delimiter_serves_and_may_stand_inside_a_field() {
    for delimiter in ["|", "|#", "^|^", "@@", "~", "\t"] {
        let text =
            "JobID|JobName|Elapsed|SubmitLine|AllocCPUS\n1|a|01:00:00|sbatch --wrap 'x | y\nz'|3\n2|b|01:00:00||1\n";
        let report = analyze(&[text.replace('|', delimiter)]);
        assert_eq!(
            (&report["jobs"]["cpu_hours"], &report["files"][0]["rows_skipped"]),
            (&json!(4.0), &json!(0)),
            "{delimiter}"
        );
    }
}

#[test]
fn fixed_width_rows_survive_pasting_and_long_durations() {
    let text = "JobID    Elapsed  AllocCPUS\n------------ ---------- ----------\n\
        1            12-00:00:00          2\n2              01:00:00          3\n";
    assert_close(&analyze(&[text])["jobs"]["cpu_hours"], 12.0 * 24.0 * 2.0 + 3.0);
}

#[test]
fn prices_copied_from_a_web_page_are_read() {
    assert_close(&analyze(&[JOBS, "```yaml\ngpu_hour:\n  default:\u{a0}2.5\n```\n"])["jobs"]["gpu_cost"], 5.0);
}

#[test]
fn what_a_spreadsheet_does_to_a_pipe_file_is_undone() {
    let padded = "JobID|AllocTRES|Elapsed,,\n1|cpu=2,gres/gpu=1,mem=1G|01:00:00\n2|cpu=2|01:00:00,,\n";
    assert_close(&analyze(&[padded])["jobs"]["cpu_hours"], 4.0);
    let no_seconds = "JobID,Start,End,Elapsed,AllocCPUS\n1,3/13/2026 10:00,3/13/2026 11:30,1:30,2\n";
    assert_close(&analyze(&[no_seconds])["jobs"]["cpu_hours"], 3.0);
}

#[test]
fn a_run_of_broken_rows_is_skipped_without_a_search_from_each() {
    let report = analyze(&[format!("JobID|JobName|Elapsed|AllocCPUS\n{}2|b|01:00:00|3\n", "1|a\n".repeat(3000))]);
    assert_eq!((&report["jobs"]["cpu_hours"], &report["files"][0]["rows_skipped"]), (&json!(3.0), &json!(3000)));
}

#[test]
fn no_row_is_dropped_in_silence() {
    let report = analyze(&["JobID|Elapsed|AllocCPUS\n1|01:00:00|2\n2|01:00:00|2|7\n3|soon|2\n4|01:0"]);
    assert_eq!((&report["files"][0]["rows_read"], &report["files"][0]["rows_skipped"]), (&json!(2), &json!(2)));
    assert_close(&report["jobs"]["cpu_hours"], 2.0);
    assert_eq!(noted(&report, "row_skipped")["line"], 3);
    assert_eq!(noted(&report, "invalid_value")["line"], 4);
}

#[test]
fn day_and_month_are_asked_about_when_nothing_tells() {
    let text = "JobID,Start\n1,03/02/2026 00:00:00\n";
    assert_eq!(assert_refused(text, "needs_date_order")["line"], 2);
    for (order, start) in [(DateOrder::DayFirst, 1_770_076_800), (DateOrder::MonthFirst, 1_772_409_600)] {
        let options = ReadOptions { date_order: Some(order), ..ReadOptions::default() };
        assert_eq!(jobs(&mut load_with(&[text], &options), "start"), [json!({"start": start})]);
    }
}

#[test]
fn unknown_columns_come_with_a_preview_and_guesses() {
    let renamed = "job_id,run_seconds,processors_req,gpus_req\n7,3600.0,4,1\n7,3600.0,4,1\n";
    let headless = "7|COMPLETED|02:00:00|cpu=4,gres/gpu=1,node=1\n";
    for (text, guesses) in [(renamed, "JobID,Elapsed:s,ReqCPUS,ReqGPUs"), (headless, "JobID,State,Elapsed,AllocTRES")] {
        assert_refused(text, "needs_columns");
        let workspace = load(&[text]);
        assert_eq!(workspace.sources()[0].report.preview.as_ref().unwrap().guesses.join(","), guesses);
        let figures = &report(&mut load_with(&[text], &with_columns(guesses)))["jobs"];
        assert_eq!((&figures["cpu_hours"], &figures["gpu_hours"]), (&json!(8.0), &json!(2.0)));
    }
}

#[test]
fn an_unusable_file_is_explained_and_what_was_loaded_stays() {
    assert_refused("", "empty_file");
    assert_refused(" \n\n", "empty_file");
    assert_refused("JobID|State\n", "header_only_sacct");
    assert_refused("timestamp,gpu_uuid,sm_active\n", "header_only");
    assert_refused(b"\x7fELF\x02\x01\x01\0\0\0", "binary_file");
    assert_refused("Dear colleague\nHere is the export\n", "unknown_format");
    assert_refused("{\"a\": 1}", "unknown_format");
    assert_refused(r#"{"jobs": [{"job_id": 1, "job_state": "RUNNING"}]}"#, "unknown_format");
    assert_refused("{\"jobs\": [{\"job_id\": 1}, {\"job_", "invalid_json");
    assert_refused("gpu_hour:\n  default: cheap\n", "invalid_settings");
    assert_refused("JobID|Elapsed|AllocCPUS\n5|01:00:00|1\nJobID|User|State\n6|ann|FAILED\n", "header_changes");
    let packed = gzip(&fixture("slurm-22.05/full_P_D.txt"));
    assert_refused(&packed[..packed.len() / 2], "unreadable");
}

#[test]
fn input_past_a_limit_is_refused() {
    assert_refused(format!("JobID|JobName\n1|{}\n", "x".repeat(2 * limits::RECORD_BYTES + 1)), "limit_exceeded");
    assert_refused(format!("{{\"jobs\": [{}", "[".repeat(1000)), "limit_exceeded");
    assert_refused(
        (0..=limits::ARCHIVE_DEPTH).fold(JOBS.as_bytes().to_vec(), |inner, _| gzip(&inner)),
        "limit_exceeded",
    );
    let blank_lines = format!("JobID|State\n{}", format!("{}\n", " ".repeat(4095)).repeat(1024));
    assert_refused(gzip(&gzip(blank_lines.as_bytes())), "limit_exceeded");
}

#[test]
fn an_oversized_summary_or_host_list_costs_only_itself() {
    use base64::Engine;
    let summary = gzip(format!("{{\"nodes\":{{}}{}}}", " ".repeat(limits::JOBSTATS_BYTES)).as_bytes());
    let summary = base64::engine::general_purpose::STANDARD.encode(summary);
    let report = analyze(&[format!(
        "JobID|Elapsed|AllocCPUS|NodeList|AdminComment\n1|01:00:00|2|n[0-4000000000]|JS1:{summary}\n"
    )]);
    assert_close(&report["jobs"]["cpu_hours"], 2.0);
    noted(&report, "bad_jobstats");
}

#[test]
fn removing_a_file_undoes_it() {
    let mut workspace = load(&[JOBS, JOBS, "gpu_hour: 2\n"]);
    assert_close(&report(&mut workspace)["jobs"]["gpu_cost"], 4.0);
    let ids: Vec<_> = workspace.sources().iter().map(|source| source.id).collect();
    workspace.remove(ids[0]);
    workspace.remove(ids[2]);
    assert_eq!(difference(&report(&mut workspace), &analyze(&[JOBS])), None);
}

#[test]
fn jobs_without_a_list_around_them_are_read() {
    let export = fixture_json("slurm-22.05/jobs.json");
    let lines: Vec<String> = export["jobs"].as_array().unwrap().iter().map(Value::to_string).collect();
    let report = analyze(&[lines.join("\n") + r#"{"name": "no ID"}"#]);
    assert_close(&report["jobs"]["gpu_hours"], 1_949_029.0 / 3600.0);
    assert_eq!(report["files"][0]["rows_skipped"], 1);
}

#[test]
fn a_summary_supplies_whatever_the_columns_lack() {
    use base64::Engine;
    let encoded = |json: Value| base64::engine::general_purpose::STANDARD.encode(gzip(json.to_string().as_bytes()));
    let one = json!({"0": 0});
    let node = json!({"cpus": 1, "total_memory": 2, "used_memory": 1, "total_time": 1,
        "gpu_total_memory": one, "gpu_used_memory": one, "gpu_utilization": one});
    let with_gpu = encoded(json!({"nodes": {"n": node}, "total_time": 1, "gpus": 1}));
    let without = encoded(json!({"nodes": {"n": {"cpus": 1, "total_time": 7200}}, "gpus": 0}));
    let report = analyze(&[format!(
        "JobID|Elapsed|TotalCPU|MaxRSS|AllocTRES|AdminComment\n\
         1|01:00:00|00:30:00|1G|cpu=1,gres/gpu=1,mem=2G|JS1:{with_gpu}\n\
         2|03:00:00|00:30:00|1G|cpu=1,mem=2G|JS1:{with_gpu}\n\
         3|02:00:00|00:30:00|1G|cpu=1,mem=2G|JS1:{without}\n\
         4|02:00:00||1G|cpu=1,mem=2G|JS1:{without}\n"
    )]);
    assert_close(&report["jobs"]["zero_gpu_hours"], 1.0 + 3.0);
    assert_close(&report["jobs"]["cpu_efficiency"], (3.0 * 0.5 + 2.0) / 8.0);
}

#[test]
fn a_record_just_past_its_limit_is_refused() {
    assert_refused(format!("JobID|JobName\n1|{}\n2|a\n", "x".repeat(limits::RECORD_BYTES)), "limit_exceeded");
}

#[test]
fn the_padded_second_line_of_a_name_is_no_job() {
    let report = analyze(&["JobID|JobName|State|Elapsed|Timelimit|AllocCPUS|CPUTimeRAW|Remarks\n\
        1|whole|COMPLETED|01:00:00|02:00:00|2|7200|seen\n\
        2|two||||||seen\n\
        lines|COMPLETED|01:00:00|02:00:00|2|7200||seen\n"]);
    assert_close(&report["jobs"]["cpu_hours"], 2.0);
    assert_eq!(noted(&report, "row_skipped")["line"], 4);
}
