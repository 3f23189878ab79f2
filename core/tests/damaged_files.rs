//! Files that were cut off or hold NUL bytes: what is whole counts, the rest is reported, and nothing is made up.

mod common;

use std::io::Cursor;

use common::*;
use idletally::import::{self, ReadOptions};
use idletally::{Upload, Workspace};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

/// From the start of `first` to the end of `last`.
fn zeroed(text: &str, first: &str, last: &str) -> Vec<u8> {
    let from = text.find(first).unwrap();
    let to = from + text[from..].find(last).unwrap() + last.len();
    let mut bytes = text.as_bytes().to_vec();
    bytes[from..to].fill(0);
    bytes
}

fn in_ranges(bytes: &[u8], parts: usize) -> Workspace {
    let (input, options) = (&mut Cursor::new(bytes), &ReadOptions::default());
    let ranges = import::plan_ranges(input, bytes.len() as u64, parts, options);
    let (mut workspace, mut upload) = (Workspace::default(), Upload::new(0, ranges.len()));
    for (index, range) in ranges.into_iter().enumerate() {
        import::read_range("file1", input, range, options, &mut |event| workspace.accept(&mut upload, index, event));
    }
    workspace.commit(upload);
    workspace
}

/// The number of samples of a metric that have a value, and their sum.
fn samples(report: &Value, metric: &str) -> (f64, f64) {
    let rows = report["tables"]["readings"]["rows"].as_array().into_iter().flatten();
    rows.filter(|row| row["metric"] == metric).fold((0.0, 0.0), |(count, sum), row| {
        let known = row["samples"].as_f64().unwrap();
        (count + known, sum + known * row["mean"].as_f64().unwrap_or(0.0))
    })
}

#[track_caller]
fn assert_warned(report: &Value, code: &str, line: usize) {
    let diagnostic = noted(report, code);
    assert_eq!((&diagnostic["severity"], &diagnostic["line"]), (&json!("warning"), &json!(line)), "{diagnostic}");
}

#[test]
fn the_halves_of_two_rows_make_no_job() {
    let text = "JobID|JobName|Elapsed|AllocTRES\n1|a|01:00:00|gres/gpu=1\n2|short|01:00:00|gres/gpu=2\n\
                3|c|01:00:00|gres/gpu=4\n4|long|99:00:00|gres/gpu=8\n5|e|01:00:00|gres/gpu=16\n";
    let bytes = zeroed(text, "ort", "lo");
    for form in [bytes.clone(), gzip(&bytes), bytes.iter().flat_map(|&byte| [byte, 0]).collect()] {
        let report = analyze(&[form]);
        assert_eq!((&report["jobs"]["records"], &report["jobs"]["gpu_hours"]), (&json!(2), &json!(17.0)));
        assert_warned(&report, "damaged_block", 3);
    }
}

#[test]
fn steps_do_not_cross_a_block() {
    let with_ids = "JobID|User|JobName|ReqMem|MaxRSS\n1|ann|a|8G|\n1.batch||batch||1G\n1.0||work||6G\n\
                    2|bob|b|8G|\n2.batch||batch||7G\n3|cy|c|8G|\n3.batch||batch||4G\n";
    let without_ids: String = with_ids.lines().map(|line| format!("{}\n", line.split_once('|').unwrap().1)).collect();
    let efficiencies = |bytes: Vec<u8>| {
        let jobs = jobs(&mut load(&[bytes]), "memory_efficiency");
        jobs.iter().map(|job| job["memory_efficiency"].as_f64()).collect::<Vec<_>>()
    };
    // What remains of the line shows that it began another job, so the first is complete.
    assert_eq!(efficiencies(zeroed(with_ids, "bob", "b|8")), [Some(0.75), Some(0.5)]);
    assert_eq!(efficiencies(zeroed(&without_ids, "bob", "b|8")), [None, Some(0.5)]);
    // The step that held 6G is gone, and the 1G of the other is not the job's peak.
    assert_eq!(efficiencies(zeroed(with_ids, "work", "bob")), [None, Some(0.5)]);
    assert_eq!(efficiencies(with_ids[..with_ids.find("ork").unwrap()].into()), [None]);
}

#[test]
fn a_single_nul_in_a_job_name_costs_no_job() {
    let text = "JobID|JobName|Elapsed|AllocCPUS\n1|train\0|01:00:00|2\n2|test|01:00:00|1\0\n";
    assert_eq!(jobs(&mut load(&[text]), "name,cpu_hours"), [json!({"name": "train", "cpu_hours": 2.0})]);
    assert_warned(&analyze(&[text]), "damaged_block", 2);
}

#[test]
fn a_number_with_all_its_decimals_is_whole() {
    let csv = "timestamp,gpu_uuid,power_watts\n1772409600,GPU-a,250.25\n1772409900,GPU-a,350.75";
    for text in [csv, "#Entity  POWER\nGPU 0  250.250\nGPU 0  350.750"] {
        let (whole, cut) = (analyze(&[text]), analyze(&[&text[..text.len() - 1]]));
        assert!(diagnostic(&whole, "cut_last_line").is_none());
        assert_eq!((samples(&whole, "power_watts"), samples(&cut, "power_watts")), ((2.0, 601.0), (1.0, 250.25)));
        assert_warned(&cut, "cut_last_line", 3);
    }
}

#[test]
fn a_block_of_any_size_is_passed() {
    let bytes = [b"JobID|Elapsed|AllocCPUS\n1|01:00:00|1\n2|01:0", &vec![0; 17 << 20][..], b"0|2\n3|01:00:00|4\n"];
    let report = analyze(&[bytes.concat()]);
    assert_eq!(report["jobs"]["cpu_hours"], 5.0);
    assert_warned(&report, "damaged_block", 3);
}

#[test]
fn a_file_that_cannot_be_read_around_its_damage_is_refused() {
    let table = "JobID|Elapsed|AllocCPUS|ReqCPUS\n1|01:00:00|1|1\n2|01:00:00|2|2\n";
    let reply = fixture_text("prometheus-day/clean/DCGM_FI_PROF_SM_ACTIVE.json");
    let (mut packed, prices) = (gzip(reply.as_bytes()), "gpu_hour:\n  A100: 2.50\n  H100: 4.00\n");
    let cut = packed[..packed.len() - 4].to_vec();
    packed[500..600].fill(0);
    for (bytes, codes) in [
        (zeroed(table, "CPUS", "Req"), &["damaged_block"][..]),
        (zeroed(&reply, "]]}", "]]}"), &["damaged_block"]),
        (zeroed(prices, ".50", "4"), &["damaged_block"]),
        (reply.as_bytes()[..reply.len() / 2].to_vec(), &["invalid_json"]),
        (cut, &["unreadable"]),
        (packed, &["unreadable", "invalid_json", "damaged_block"]),
    ] {
        let report = analyze(&[bytes]);
        let refusal = codes.iter().find_map(|code| diagnostic(&report, code)).expect(codes[0]);
        assert_eq!((&refusal["severity"], &report["files"][0]["loaded"]), (&json!("error"), &json!(false)));
    }
}

#[test]
fn a_cut_number_is_unknown() {
    let rows = "1|01:00:00|cpu=4,gres/gpu=16\n2|01:00:00|cpu=4,gres/gpu=1";
    for rows in [rows, rows.trim_end_matches(",gres/gpu=1")] {
        let text = format!("JobID|Elapsed|AllocTRES\n{rows}");
        for form in [text.clone().into_bytes(), gzip(text.as_bytes())] {
            assert_eq!(
                jobs(&mut load(&[&form]), "gpu_hours"),
                [json!({"gpu_hours": 16.0}), json!({"gpu_hours": null})]
            );
            assert_warned(&analyze(&[form]), "cut_last_line", 3);
        }
    }
    let quoted = analyze(&["JobID,Elapsed,AllocTRES\n1,01:00:00,\"cpu=4,gres/gpu=16\"\n2,01:00:00,\"cpu=4,gres/gpu=1"]);
    assert_eq!(quoted["jobs"]["gpu_hours"], 16.0);
    assert_warned(&quoted, "cut_last_line", 3);
}

#[test]
fn a_last_cell_that_shows_its_end_counts_without_a_word() {
    for (column, cell) in [
        ("State", "COMPLETED"),
        ("Timelimit", "1-00:00:00"),
        ("Timelimit", "UNLIMITED"),
        ("TotalCPU", "12:34.567"),
        ("Submit", "2026-03-13T10:00:00"),
        ("Submit", "1773396000"),
        ("ReqMem", "16G"),
        ("ExitCode", "1:0"),
        ("AllocTRES", "\"cpu=2,gres/gpu=1\""),
        ("AllocTRES", "cpu=2\r"),
        ("AllocTRES,", "cpu=2,"),
    ] {
        let text = format!("JobID,Elapsed,AllocCPUS,{column}\n1,01:00:00,2,{cell}");
        let (unended, ended) = (analyze(&[&text]), analyze(&[format!("{text}\n")]));
        assert_eq!((&unended["jobs"], &unended["diagnostics"]), (&ended["jobs"], &ended["diagnostics"]), "{cell}");
    }
}

#[test]
fn a_doubtful_last_cell_costs_no_more_than_itself() {
    let sorted = "JobID|Elapsed|AllocTRES\n1|01:00:00|billing=4,cpu=4,gres/gpu=2,mem=8G,node=1";
    let named = "JobID|Elapsed|AllocTRES|JobName\n1|01:00:00|cpu=4,gres/gpu=2|train";
    for text in [sorted, named] {
        let report = analyze(&[text]);
        assert_eq!((&report["jobs"]["cpu_hours"], &report["jobs"]["gpu_hours"]), (&json!(4.0), &json!(2.0)));
        assert_warned(&report, "cut_last_line", 2);
    }
}

#[test]
fn grafana_keeps_its_last_value_unless_it_looks_cut() {
    let text = "\"Time\",\"DCGM_FI_DEV_POWER_USAGE{UUID=\"\"GPU-a\"\"}\"\r\n1772409600000,250\r\n1772409900000,350";
    let whole = analyze(&[text]);
    assert_eq!(samples(&whole, "power_watts"), (2.0, 600.0));
    assert_eq!(noted(&whole, "cut_last_line")["severity"], "info");
    let cut = analyze(&[&text[..text.len() - 1]]);
    assert_eq!(samples(&cut, "power_watts"), (1.0, 250.0));
    assert_warned(&cut, "cut_last_line", 3);
}

#[test]
fn samples_after_a_block_do_not_go_to_the_series_before_it() {
    let text = "DCGM_FI_DEV_POWER_USAGE{UUID=\"GPU-a\"} =>\n250 @[1772409600]\n251 @[1772409900]\n\
                DCGM_FI_DEV_FB_USED{UUID=\"GPU-a\"} =>\n900 @[1772409600]\n901 @[1772410200]\n";
    let report = analyze(&[zeroed(text, "251", "900 @")]);
    assert_eq!(samples(&report, "power_watts"), (1.0, 250.0));
    assert_warned(&report, "damaged_block", 3);
}

#[test]
fn capacity_is_not_taken_from_a_cut_number() {
    let sreport = fixture_text("slurm-22.05/sreport_cluster_utilization_all.txt");
    let sinfo = "NODELIST|PARTITION|GRES\na|gpu|gpu:16\nb|gpu|gpu:16\n";
    for text in [&sreport, sinfo] {
        let read = |lost: usize| load(&[&text[..text.len() - lost]]).sources()[0].report.clone();
        assert_eq!(format!("{:?}", read(1).document), format!("{:?}", read(0).document));
        assert_eq!((read(2).rows_read, read(2).rows_skipped), (read(0).rows_read - 1, 1));
        assert_warned(&analyze(&[&text[..text.len() - 2]]), "cut_last_line", text.lines().count());
    }
}

#[derive(Clone, Debug)]
enum Damage {
    Cut(Index),
    Zero(Index, usize),
}

impl Damage {
    fn any() -> impl Strategy<Value = Damage> {
        let length = prop_oneof![1..40_usize, 40..600_usize, Just(4096)];
        prop_oneof![
            any::<Index>().prop_map(Damage::Cut),
            (any::<Index>(), length).prop_map(|(at, length)| Damage::Zero(at, length))
        ]
    }

    /// `None` for a cut at the end of a line, which leaves a file like any other.
    fn done_to(&self, whole: &[u8]) -> Option<Vec<u8>> {
        match self {
            Damage::Cut(at) => {
                let (kept, lost) = whole.split_at(at.index(whole.len()));
                (!kept.ends_with(b"\n") && !lost.trim_ascii_start().is_empty() && !lost.starts_with(b"\n"))
                    .then(|| kept.to_vec())
                    .filter(|kept| !kept.rsplit(|&byte| byte == b'\n').next().unwrap().trim_ascii().is_empty())
            }
            Damage::Zero(at, length) => {
                let mut bytes = whole.to_vec();
                bytes.iter_mut().skip(at.index(whole.len())).take(*length).for_each(|byte| *byte = 0);
                Some(bytes)
            }
        }
    }
}

/// Whether the file was refused, or its damage was reported at the line where it is.
fn is_reported(workspace: &Workspace, bytes: &[u8]) -> bool {
    use idletally::diagnostic::Code::{CutLastLine, DamagedBlock};
    let line = bytes.iter().take_while(|&&byte| byte != 0).filter(|&&byte| byte == b'\n').count() as u64 + 1;
    let report = &workspace.sources()[0].report;
    let mut notes = report.diagnostics.iter();
    report.refusal.is_some()
        || notes.any(|note| [CutLastLine, DamagedBlock].contains(&note.code) && note.line == Some(line))
}

const JOB_COLUMNS: [&str; 6] = ["JobID", "User", "Elapsed", "AllocCPUS", "MaxRSS", "AllocTRES"];

/// Job `n` runs `n` hours on `10 + n` CPUs and as many GPUs, and its last step holds `100 + n` of its 1000 MiB.
fn job_table(last_column: usize, form: &str) -> String {
    let job = |n: u32| {
        let (hours, count) = (format!("{n:02}:00:00"), (10 + n).to_string());
        let tres = format!("cpu={count},mem=1000M,gres/gpu={count}");
        let row = |step: &str, user: &str, peak: &str| {
            [&format!("{n}{step}"), user, &hours, &count, peak, &tres].map(str::to_owned)
        };
        [row("", &format!("user{n}x"), ""), row(".batch", "", "1048576"), row(".0", "", &((100 + n) << 20).to_string())]
    };
    let dashes = (form == "fixed").then(|| JOB_COLUMNS.map(|_| "-".repeat(32)));
    let rows = [JOB_COLUMNS.map(str::to_owned)].into_iter().chain(dashes).chain((1..=20).flat_map(job));
    let line = |mut cells: [String; 6]| {
        cells.swap(last_column, 5);
        let quoted = |cell: String| if cell.contains(',') { format!("\"{cell}\"") } else { cell };
        match form {
            "fixed" => cells.map(|cell| format!("{cell:>32} ")).concat() + "\n",
            "," => cells.map(quoted).join(",") + "\n",
            delimiter => cells.join(delimiter) + "\n",
        }
    };
    rows.map(line).collect()
}

/// Every sample is 345 W, so any other value is made up.
fn power_log(form: &str) -> String {
    let (header, sample): (&str, fn(u32, u32) -> String) = match form {
        "csv" => ("timestamp,gpu_uuid,power_watts\n", |time, gpu| format!("{time},GPU-{gpu}x,345")),
        "label last" => ("timestamp,power_watts,gpu_uuid\n", |time, gpu| format!("{time},345,GPU-{gpu}x")),
        "time last" => ("gpu_uuid,power_watts,timestamp\n", |time, gpu| format!("GPU-{gpu}x,345,{time}")),
        "smi" => ("index, memory.used [MiB], power.draw [W]\n", |_, gpu| format!("{gpu}, 12 MiB, 345.00 W")),
        "dmon" => ("#Entity  SMACT  POWER\nID\n", |_, gpu| format!("GPU {gpu}  0.500  345.000")),
        "dump" => ("", |time, gpu| format!("{{__name__=\"DCGM_FI_DEV_POWER_USAGE\", gpu=\"{gpu}\"}} 345 {time}000")),
        _ => ("", |time, gpu| format!("DCGM_FI_DEV_POWER_USAGE{{gpu=\"{gpu}\"}} =>\n345 @[{time}]")),
    };
    let rows = (0..60).map(|row| sample(1_772_409_600 + row / 2 * 300, 10 + row % 2) + "\n");
    header.to_owned() + &rows.collect::<String>()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn no_figure_of_a_damaged_job_table_is_wrong(
        last_column in 1..JOB_COLUMNS.len(),
        form in select(&["|", "^|^", ",", "fixed"][..]),
        damage in Damage::any(),
        parts in 1..8_usize,
    ) {
        let whole = job_table(last_column, form);
        let Some(bytes) = damage.done_to(whole.as_bytes()) else { return Ok(()) };
        let mut workspace = in_ranges(&bytes, parts);
        let is_reported = is_reported(&workspace, &bytes);
        // A padded row is whole before its last space.
        prop_assume!(is_reported || form != "fixed" || whole.as_bytes().get(bytes.len() + 1) != Some(&b'\n'));
        prop_assert!(is_reported);
        let jobs = jobs(&mut workspace, "job_id,user,cpu_hours,gpu_hours,memory_efficiency");
        for job in &jobs {
            let n: f64 = job["job_id"].as_str().unwrap().parse().unwrap();
            prop_assert!(job["user"].is_null() || job["user"] == format!("user{n}x"), "{job}");
            for hours in [&job["cpu_hours"], &job["gpu_hours"]] {
                prop_assert!(hours.is_null() || is_close(hours, n * (10.0 + n)), "{job}");
            }
            let memory = &job["memory_efficiency"];
            prop_assert!(memory.is_null() || is_close(memory, (100.0 + n) / 1000.0), "{job}");
        }
        if workspace.sources()[0].report.refusal.is_none() {
            let lines = bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n") && !line.contains(&0));
            prop_assert!(jobs.len() >= lines.filter(|line| line.contains(&b'x') && !line.contains(&b'J')).count());
        }
    }

    #[test]
    fn no_sample_of_a_damaged_log_is_wrong(
        form in select(&["csv", "label last", "time last", "smi", "dmon", "dump", "query"][..]),
        damage in Damage::any(),
        parts in 1..8_usize,
    ) {
        let Some(bytes) = damage.done_to(power_log(form).as_bytes()) else { return Ok(()) };
        let mut workspace = in_ranges(&bytes, parts);
        prop_assert!(is_reported(&workspace, &bytes));
        let report = report(&mut workspace);
        let (count, sum) = samples(&report, "power_watts");
        prop_assert!((sum - 345.0 * count).abs() < 0.01, "{count} samples add up to {sum}");
        prop_assert!(report["telemetry"]["gpus"].as_f64().is_none_or(|gpus| gpus <= 2.0));
        prop_assert!(report["telemetry"]["capacity_gpu_hours"].as_f64().is_none_or(|hours| hours <= 5.001));
    }
}
