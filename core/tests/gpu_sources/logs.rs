//! Each command's log, with the stamps and the text that people put around it.

use idletally::time::Zone;
use serde_json::Value;

use crate::common::exporters::START;
use crate::common::*;
use crate::{reopened, warnings};

fn example(name: &str) -> String {
    fixture_text(&format!("faults/smi/{name}"))
}

/// An hour, with a round each minute. A GPU at 80% and 200 W stands before one at 0 and 100 W.
fn hour(
    round: impl Fn(&dyn Fn(&str) -> String, &dyn Fn(&dyn Fn(u32, u32, u32) -> String) -> String) -> String,
) -> String {
    let each_gpu = |row: &dyn Fn(u32, u32, u32) -> String| row(0, 80, 200) + &row(1, 0, 100);
    // It runs past midnight.
    let at = |minute: i64| START + 23 * 3600 + 1800 + minute * 60;
    let spelled =
        |time: i64, layout: &str| if layout == "%s" { time.to_string() } else { Zone::default().format(time, layout) };
    (0..60).map(|minute| round(&|layout| spelled(at(minute), layout), &each_gpu)).collect()
}

#[track_caller]
fn assert_hour(log: &str) -> Value {
    let mut workspace = load(&[log]);
    let (report, start) = (report(&mut workspace), &log[..300]);
    let telemetry = &report["telemetry"];
    let figures = [("gpus", 2.0), ("capacity_gpu_hours", 2.0), ("utilization", 0.4), ("energy_kwh", 0.3)];
    let is_right =
        figures.iter().all(|&(key, value)| telemetry[key].as_f64().is_some_and(|own| (own - value).abs() < 1e-3));
    assert!(is_right, "{start}\n{telemetry}\n{:#}", report["diagnostics"]);
    let is_expected = |code: &&str| {
        ["no_prof_metrics", "no_gr_active", "no_memory_metrics", "no_allocation", "date_missing"].contains(code)
    };
    assert!(warnings(&report).iter().all(is_expected), "{start}\n{:#}", report["diagnostics"]);
    assert_eq!(difference(&report, &crate::common::report(&mut reopened(&workspace))), None);
    report
}

fn screen(gpu: u32, percent: u32, watts: u32) -> String {
    format!(
        "|   {gpu}  NVIDIA A100-SXM...  On   | 00000000:0{gpu}:00.0 Off |                    0 |\n\
         | N/A   41C    P0   {watts}W / 400W |   9000MiB / 40960MiB |    {percent}%      Default |\n\
         |                               |                      |             Disabled |\n+---+---+---+\n"
    )
}

const TITLE: &str = "+-----+\n| NVIDIA-SMI 470.57.02    Driver Version: 470.57.02    CUDA Version: 11.4 |\n\
    | GPU  Name        Persistence-M| Bus-Id        Disp.A | Volatile Uncorr. ECC |\n\
    | Fan  Temp  Perf  Pwr:Usage/Cap|         Memory-Usage | GPU-Util  Compute M. |\n";
const PROCESSES: &str = "| Processes:  |\n|    0   N/A  N/A     12345      C   python       8997MiB |\n+-----+\n";
const QUERY: &str = "utilization.gpu [%], power.draw.instant [W]\n";
const ROCM: &str = "device,Current Socket Graphics Package Power (W),GPU use (%),GFX Activity,VRAM Total Memory (B),\
    VRAM Total Used Memory (B),Card Series,Card Model\n";

fn all_logs() -> Vec<String> {
    let query = |_: u32, percent: u32, watts: u32| format!("{percent} %, {watts}.00 W\n");
    let rocm = |gpu: u32, percent: u32, watts: u32| {
        format!("card{gpu},{watts}.0,{percent},203885505,68719476736,9437184000,AMD Instinct MI210,0x740f\n")
    };
    vec![
        "#Date       Time        gpu    pwr  gtemp     sm     fb \n#YYYYMMDD   HH:MM:SS    Idx  W  C  %  MB \n"
            .to_owned()
            + &hour(|at, each| {
                each(&|gpu, percent, watts| format!(" {}  {gpu}  {watts}  -  {percent}  9000 \n", at("%Y%m%d %T")))
            }),
        hour(|at, each| {
            "#Time   gpu  pwr  sm\n#HH:MM:SS Idx W %\n".to_owned()
                + &each(&|gpu, percent, watts| format!(" {}  {gpu}  {watts}  {percent} \n", at("%T")))
        }),
        "Mar 02 23:29:59 # gpu  pwr  sm\n".to_owned()
            + &hour(|at, each| each(&|gpu, percent, watts| format!("{} {gpu}  {watts}  {percent} \n", at("%b %d %T")))),
        "2026-03-02T23:29:59Z #Entity  SMACT  POWER\n".to_owned()
            + &hour(|at, each| {
                each(&|gpu, percent, watts| format!("{} GPU {gpu}  0.{percent:02}0  {watts}.000\n", at("%FT%TZ")))
            }),
        hour(|at, each| format!("{}\n{TITLE}{}{PROCESSES}", at("%a %b %e %T %Y"), each(&screen))),
        hour(|at, each| format!("{}\n{QUERY}{}", at("%a %b %e %T CST %Y"), each(&query))),
        hour(|at, each| {
            format!("C:\\>date /T\n{}\nC:\\>time /T\n{}\n{QUERY}{}\n", at("%a %m/%d/%Y"), at("%I:%M %p"), each(&query))
        }),
        format!("timestamp, {QUERY}")
            + &hour(|at, each| {
                each(&|gpu, percent, watts| format!("{}.10{gpu}, {}", at("%Y/%m/%d %T"), query(gpu, percent, watts)))
            }),
        hour(|at, each| {
            format!("=== {} ===\nindex, {QUERY}", at("%F %T"))
                + &each(&|gpu, percent, watts| format!("{gpu}, {}", query(gpu, percent, watts)))
        }),
        "'CTRL' + 'C' to stop watching output:\n".to_owned()
            + &hour(|at, each| {
                "timestamp,gpu,xcp,power_usage,gfx,mem,vram_used,vram_total\n".to_owned()
                    + &each(&|gpu, percent, watts| format!("{},{gpu},0,{watts},{percent},N/A,9000,65520\n", at("%s")))
            }),
        hour(|at, each| {
            format!("{}\nWARNING: AMD GPU device(s) is/are in a low-power state.\n\n{ROCM}{}\n", at("%s"), each(&rocm))
        }),
        ROCM.to_owned()
            + &hour(|at, each| each(&|gpu, percent, watts| format!("{} {}", at("%s"), rocm(gpu, percent, watts)))),
    ]
}

#[test]
fn every_kind_of_log_gives_the_planted_hour() {
    for log in all_logs() {
        assert_hour(&log);
    }
}

#[test]
fn a_log_that_was_saved_again_gives_the_same() {
    for log in all_logs() {
        let quoted: String = log.lines().map(|line| format!("\"{line}\"\n")).collect();
        for variant in
            [log.replace('\n', "\r\n\r\n"), log.to_uppercase(), format!("\u{feff}My training run\n\n{log}"), quoted]
        {
            assert_hour(&variant);
        }
    }
}

#[test]
fn the_examples_give_their_figures() {
    for (name, key, value) in [
        ("dmon.log", "utilization", 0.4),
        ("dmon-with-times.log", "utilization", 0.4),
        ("table.log", "utilization", 0.6),
        ("blocks.log", "gpus", 4.0),
        ("dcgmi-prefixed.log", "utilization", 0.5),
    ] {
        assert_close(&analyze(&[example(name)])["telemetry"][key], value);
    }
    assert_within(&analyze(&[example("power-average.csv")])["telemetry"]["energy_kwh"], 0.3001, 1e-6);
    // 03/02/2026 is a Monday only as the second of March.
    assert_eq!(analyze(&[example("blocks.log")])["period"]["from"], "2026-03-02T09:00:00+00:00");
}

#[test]
fn one_date_at_the_top_is_not_the_time_of_every_round() {
    let log = format!("Mon Mar  2 09:00:00 UTC 2026\n{}", example("dmon.log"));
    let report = analyze(&[log]);
    assert_close(&report["telemetry"]["utilization"], 0.4);
    noted(&report, "step_assumed");
}

#[test]
fn a_date_that_can_be_either_is_asked_about() {
    let log = hour(|at, _| format!("{}\n{QUERY}80 %, 200 W\n", at("%m/%d/%Y %T"))).replace("03/03", "03/04");
    assert_eq!(noted(&analyze(&[log]), "needs_date_order")["line"], 1);
}

#[test]
fn memory_in_gigabytes_and_silent_partitions_are_known_in_amd_smi() {
    let rows = |minute: i64| {
        let time = START + minute * 60;
        format!("{time},0,0,70,1.5,96.0\n{time},1,1,0,0.0,96.0\n{time},2,0,0,0.3,192.0\n")
    };
    let report =
        analyze(&["timestamp,gpu,xcp,gfx,vram_used,vram_total\n".to_owned() + &(0..60).map(rows).collect::<String>()]);
    assert_eq!(report["telemetry"]["gpus"], 2);
    assert_close(&report["telemetry"]["gpu_hours"]["idle"], 1.0);
    assert_close(&report["telemetry"]["gpu_hours"]["no_data"], 0.5);
    assert!(crate::common::rows(&report, "gpus").iter().any(|gpu| is_close(&gpu["peak_memory_mib"], 1536.0)));
}

#[test]
fn broken_rows_are_counted_and_a_log_of_processes_is_refused() {
    let report = analyze(&[example("dmon.log").replacen("     20     10", "     20", 1)]);
    assert_eq!(noted(&report, "row_skipped")["line"], 4);
    let processes = "# gpu  pid  type  sm  mem  command\n    0  123  C  50  10  python\n";
    assert!(noted(&analyze(&[processes]), "no_gpu_metric")["message"].as_str().unwrap().contains("pmon"));
}

#[test]
fn a_broken_row_of_a_log_gets_no_advice_about_sacct() {
    let report = analyze(&[example("dmon-with-times.log") + " 20260302   10:00:00   what\n"]);
    assert_eq!(noted(&report, "row_skipped")["remedy"], "Correct that line, or export the file again.");
}

#[test]
fn a_log_alone_gets_an_answer_and_advice() {
    let mut workspace = load(&[&all_logs()[4]]);
    let sections = idletally::report::build(
        &workspace.scope(&Default::default()),
        &idletally::report::Page::View(idletally::report::View::Overview),
        &Default::default(),
        idletally::report::Purpose::Screen,
    );
    let text = serde_json::to_string(&sections).unwrap();
    for part in
        ["2 GPUs averaged 40% activity", "50% of the time", "GPU 1 did no work at all", "a smaller GPU", "300 Wh"]
    {
        assert!(text.contains(part), "{part} in {text}");
    }
}
