//! sacct output that lacks Elapsed, or that went through another tool.

use serde_json::json;

use crate::common::{analyze, assert_close, difference, fixture, jobs, load, noted};
use crate::{column, complaints};

const ROWS: [[&str; 7]; 4] = [
    ["JobID", "JobName", "User", "State", "Elapsed", "MaxRSS", "AllocTRES"],
    ["1", "größe \"x\"", "ann", "CANCELLED by 1000", "1-00:00:00", "", "cpu=2,gres/gpu=1,mem=4G"],
    ["1.batch", "batch", "", "CANCELLED", "1-00:00:00", "1G", "cpu=2,gres/gpu=1,mem=4G"],
    ["22", "c++", "bob", "COMPLETED", "02:00:00", "", "cpu=4"],
];

fn lines(line: impl Fn(&[&str; 7]) -> String) -> String {
    ROWS.iter().map(|row| line(row) + "\n").collect()
}

#[track_caller]
fn assert_as_piped(text: &str) {
    let (piped, report) = (analyze(&[lines(|row| row.join("|"))]), analyze(&[text]));
    assert_close(&report["jobs"]["cpu_hours"], 48.0 + 8.0);
    assert_eq!((difference(&piped, &report), complaints(&report)), (None, vec![]), "{text}");
    assert_eq!(column(&mut load(&[text]), "name"), [ROWS[1][1], ROWS[3][1]]);
}

#[test]
fn cpu_time_gives_cpu_hours_without_elapsed() {
    assert_close(&analyze(&[fixture("faults/cpu-time-only/sacct.txt")])["jobs"]["cpu_hours"], 10.0);
    let allocated = "JobID|CPUTime|AllocTRES\n1|08:00:00|cpu=4,gres/gpu=1\n";
    assert_eq!(jobs(&mut load(&[allocated]), "cpu_hours,gpu_hours"), [json!({ "cpu_hours": 8.0, "gpu_hours": 2.0 })]);
    // It asked for 7 CPUs and got 8, for 1,801 seconds.
    let asked = analyze(&["JobID|CPUTimeRAW|ReqTRES\n1|14408|cpu=7,gres/gpu=1\n"]);
    assert_close(&asked["jobs"]["cpu_hours"], 14_408.0 / 3600.0);
    assert!(asked["jobs"]["gpu_hours"].is_null() && complaints(&asked).contains(&"elapsed_from_request"));
}

#[test]
fn the_output_of_column_is_read() {
    let width = |column: usize| ROWS.iter().map(|row| row[column].chars().count()).max().unwrap() + 2;
    let aligned = |cells: &[&str]| -> String {
        cells
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("{cell:0$}", width(column)))
            .collect::<String>()
            .trim_end()
            .to_owned()
    };
    assert_as_piped(&lines(|row| aligned(row)));
    let closed_up =
        analyze(&[lines(|row| aligned(&Vec::from_iter(row.iter().copied().filter(|cell| !cell.is_empty()))))]);
    assert_eq!(noted(&closed_up, "row_skipped")["count"], 3);
}

#[test]
fn whole_lines_may_be_quoted() {
    let quoted = |row: &[&str; 7]| format!("\"{}\"", row.join("|").replace('"', "\"\""));
    assert_as_piped(&lines(quoted));
    assert_as_piped(&lines(|row| if row[6].contains(',') { quoted(row) } else { row.join("|") }));
}

#[test]
fn the_second_line_of_a_name_is_no_job_though_it_starts_with_a_digit() {
    let piped =
        "JobID|JobName|User|State|Elapsed|AllocCPUS\n1|first\n2|ann|COMPLETED|01:00:00|8\n3|c|bob|FAILED|01:00:00|1\n";
    let filled = piped.replace("first", "first||||").replace("|8\n", "|8|\n");
    for text in [piped.to_owned(), filled.replace('|', ","), filled.replace('|', ";"), filled] {
        let expected = [json!({ "name": "first\n2", "cpu_hours": 8.0 }), json!({ "name": "c", "cpu_hours": 1.0 })];
        assert_eq!(jobs(&mut load(&[&text]), "name,cpu_hours"), expected, "{text}");
    }
    let last = "JobID|Elapsed|AllocCPUS|JobName\n1|01:00:00|8|first\n2nd line\n2\n3|01:00:00|1|c\n";
    assert_eq!(column(&mut load(&[last]), "name"), ["first\n2nd line\n2", "c"]);
}
