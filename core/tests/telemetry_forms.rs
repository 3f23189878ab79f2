//! One day of GPU telemetry, in every form that it can be exported in.

mod common;

use common::*;
use idletally::import::ReadOptions;
use serde_json::Value;

const PRICES: &str = "currency: USD\ngpu_hour: { A100: 2.0, H100: 4.0 }\n";
const SM: &str = "DCGM_FI_PROF_SM_ACTIVE";
const DCGM: [&str; 6] = [
    SM,
    "DCGM_FI_PROF_GR_ENGINE_ACTIVE",
    "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE",
    "DCGM_FI_DEV_FB_USED",
    "DCGM_FI_DEV_FB_FREE",
    "DCGM_FI_DEV_POWER_USAGE",
];
const KUBE: [&str; 3] = [
    "kube_pod_container_resource_requests",
    "kube_pod_container_resource_limits",
    "kube_pod_container_status_restarts_total",
];

fn file(path: &str) -> Vec<u8> {
    fixture(&format!("prometheus-day/{path}"))
}

fn replies(folder: &str, metrics: &[&str]) -> Vec<Vec<u8>> {
    metrics.iter().map(|metric| file(&format!("{folder}/{metric}.json"))).collect()
}

fn priced(mut files: Vec<Vec<u8>>) -> Value {
    files.push(PRICES.into());
    analyze(&files)
}

fn reading<'a>(report: &'a Value, metric: &str) -> &'a Value {
    let readings = rows(report, "readings");
    readings.iter().find(|row| row["metric"] == metric).unwrap_or_else(|| panic!("no {metric} in {readings:?}"))
}

#[track_caller]
fn assert_is_the_day(report: &Value) {
    let (truth, figures) = (fixture_json("prometheus-day/truth.json"), &report["telemetry"]);
    for (class, hours) in truth["gpu_hours"].as_object().unwrap() {
        assert_close(&figures["gpu_hours"][class], hours.as_f64().unwrap());
        assert_close(&figures["cost"][class], truth["usd"][class].as_f64().unwrap());
    }
    for (figure, value) in [("gpus", 8.0), ("step_seconds", 300.0), ("waste_gpu_hours", 46.0), ("waste_cost", 104.0)] {
        assert_close(&figures[figure], value);
    }
    assert_within(&figures["sm_weighted_gpu_hours"], 71.121, 1e-3);
    assert_within(&figures["energy_kwh"], 37.201, 1e-3);
    for (pod, classes) in truth["by_pod"].as_object().unwrap() {
        let row = rows(report, "telemetry_by_pod").iter().find(|row| row["name"] == **pod).expect(pod);
        for class in ["productive", "low", "ghost", "parked", "idle", "no_data"] {
            assert_close(&row[class], classes[class].as_f64().unwrap_or(0.0));
        }
    }
}

#[test]
fn the_two_csvs_give_the_day() {
    let report = priced(vec![file("clean/utilization.csv"), file("clean/allocation.csv")]);
    assert_is_the_day(&report);
    assert_close(&report["telemetry"]["held_gpu_hours"], 146.0);
    assert_close(&report["telemetry"]["restarts"], 6.0);
}

#[test]
fn replies_are_joined_however_they_are_filed() {
    let (dcgm, kube) = (replies("clean", &DCGM), replies("clean", &KUBE));
    let forms = [
        [dcgm.clone(), kube.clone()].concat(),
        vec![[dcgm.concat(), kube.concat()].concat()],
        [vec![file("extra/all_dcgm_in_one.json")], kube.clone()].concat(),
        [dcgm.clone(), kube.clone(), vec![file("extra/kube_pod_status_phase.json")]].concat(),
        [dcgm.clone(), vec![file("extra/requests_holding_only.json")]].concat(),
        [dcgm.clone(), dcgm.clone(), kube.clone(), kube.clone()].concat(),
        [&dcgm[1..], &kube, &[file("extra/promtool_range.json")]].concat(),
        [&dcgm[1..], &kube, &[file("extra/promtool_range.txt")]].concat(),
        [&dcgm[1..], &kube, &[file("grafana/sm_joined_raw.csv")]].concat(),
        [&dcgm[1..], &kube, &[file("grafana/sm_excel_utf16_tab.csv")]].concat(),
        [dcgm, vec![file("clean/utilization.csv"), file("clean/allocation.csv")]].concat(),
    ];
    for (number, files) in forms.into_iter().enumerate() {
        println!("form {number}");
        assert_is_the_day(&priced(files));
    }
}

#[test]
fn an_owner_change_seen_twice_counts_once() {
    let csvs = ["utilization", "allocation"].map(|name| file(&format!("lookback-overlap/{name}.csv"))).to_vec();
    for files in [csvs, replies("lookback-overlap", &[&DCGM[..], &KUBE].concat())] {
        let report = priced(files);
        assert_close(&report["telemetry"]["capacity_gpu_hours"], 192.0);
        assert_close(&report["telemetry"]["gpu_hours"]["no_data"], 192.0 - 2293.0 / 12.0);
    }
}

#[test]
fn every_grafana_form_gives_the_same_activity() {
    let forms =
        "joined_raw joined_auto_legend joined_formatted_percent joined_new_york_time excel_sep_bom excel_utf16_tab";
    for form in forms.split(' ') {
        let report = analyze(&[file(&format!("grafana/sm_{form}.csv"))]);
        assert_close(&report["telemetry"]["gpus"], 8.0);
        assert_close(&reading(&report, "sm_active")["samples"], 2292.0);
        assert_within(&report["telemetry"]["sm_weighted_gpu_hours"], 71.121, 1e-3);
        assert_eq!(report["telemetry"]["waste_gpu_hours"], Value::Null);
    }
    let first = analyze(&[file("grafana/sm_first_series_only.csv")]);
    assert_within(&first["telemetry"]["sm_weighted_gpu_hours"], 0.081, 1e-3);
    noted(&first, "single_series");
}

#[test]
fn a_browsers_zone_is_undone_by_choosing_it() {
    let sm = [file("grafana/sm_joined_new_york_time.csv"), PRICES.into()];
    let mut workspace = load(&[&replies("clean", &DCGM[1..])[..], &replies("clean", &KUBE), &sm].concat());
    noted(&report(&mut workspace), "zone_assumed");
    set(&mut workspace, "timezone", "America/New_York");
    assert_is_the_day(&report(&mut workspace));
}

#[test]
fn formatted_values_are_as_close_as_their_rounding() {
    let exact = analyze(&[file("clean/utilization.csv")]);
    let forms = [
        ("fb_used_formatted_mbytes", "fb_used_mib"),
        ("fb_used_formatted_decmbytes", "fb_used_mib"),
        ("power_formatted_watt", "power_watts"),
    ];
    for (form, metric) in forms {
        let (report, mean) =
            (analyze(&[file(&format!("grafana/{form}.csv"))]), reading(&exact, metric)["mean"].as_f64().unwrap());
        assert_within(&reading(&report, metric)["mean"], mean, mean * 0.003);
        noted(&report, "rounded_values");
    }
}

#[test]
fn series_without_a_name_are_asked_about() {
    for path in
        ["extra/avg_over_time_no_name.json", "extra/nan_and_inf_no_name.json", "grafana/sm_joined_legend_gpu_n.csv"]
    {
        noted(&analyze(&[file(path)]), "needs_metric");
    }
    let named = |path: &str| report(&mut load_with(&[file(path)], &with_metric(SM)));
    assert_close(&reading(&named("extra/avg_over_time_no_name.json"), "sm_active")["samples"], 2297.0);
    let legends = named("grafana/sm_joined_legend_gpu_n.csv");
    assert_within(&legends["telemetry"]["sm_weighted_gpu_hours"], 71.121, 1e-3);
    noted(&legends, "unidentified_series");
}

#[test]
fn nan_and_infinity_are_missing() {
    let path = "extra/nan_and_inf_no_name.json";
    let text = String::from_utf8(file(path)).unwrap();
    let report = report(&mut load_with(&[file(path)], &with_metric("DCGM_FI_DEV_POWER_USAGE")));
    let missing = text.matches("\"NaN\"").count() + text.matches("\"+Inf\"").count();
    assert_close(&reading(&report, "power_watts")["missing"], missing as f64);
}

#[test]
fn odd_replies_are_read_or_explained() {
    noted(&analyze(&[file("extra/empty_result.json")]), "empty_result");
    let error = analyze(&[file("extra/error_too_many_points.json")]);
    assert!(noted(&error, "prometheus_error")["message"].to_string().contains("11,000"));
    assert_close(&analyze(&[file("extra/fractional_timestamps.json")])["telemetry"]["capacity_gpu_hours"], 32.0 / 12.0);
    let dump = analyze(&[file("extra/promtool_tsdb_dump.txt")]);
    assert_close(&dump["telemetry"]["gpus"], 8.0);
    assert_close(&reading(&dump, "sm_active")["samples"], 16.0);
    noted(&analyze(&[file("clean/allocation.csv")]), "no_utilization");
}

/// utilization.csv with each data row's cells changed.
fn rewritten(header: &str, row: impl Fn(Vec<&str>) -> String) -> Vec<Vec<u8>> {
    let text = fixture_text("prometheus-day/clean/utilization.csv");
    let rows: Vec<_> = text.lines().skip(1).map(|line| row(line.split(',').collect())).collect();
    let header = if header.is_empty() { text.lines().next().unwrap() } else { header };
    vec![format!("{header}\n{}\n", rows.join("\n")).into(), file("clean/allocation.csv")]
}

#[test]
fn wide_and_long_tables_with_dcgm_names_give_the_day() {
    let labels = "time,UUID,Hostname,modelName,pod_namespace,pod_name,container_name";
    let metrics = [SM, DCGM[1], DCGM[2], DCGM[3], "DCGM_FI_DEV_FB_TOTAL", DCGM[5]];
    assert_is_the_day(&priced(rewritten(&format!("{labels},{}", metrics.join(",")), |cells| cells.join(","))));
    let long = |cells: Vec<&str>| {
        let rows =
            metrics.iter().zip(&cells[7..]).map(|(metric, value)| format!("{},{metric},{value}", cells[..7].join(",")));
        rows.collect::<Vec<_>>().join("\n")
    };
    assert_is_the_day(&priced(rewritten(&format!("{labels},metric,value"), long)));
}

#[test]
fn a_percent_scale_is_converted_with_a_notice() {
    let report = priced(rewritten("", |cells| {
        let percents = cells[7..10].iter().map(|ratio| format!("{:.3}", ratio.parse::<f64>().unwrap() * 100.0));
        format!("{},{},{}", cells[..7].join(","), percents.collect::<Vec<_>>().join(","), cells[10..].join(","))
    }));
    assert_is_the_day(&report);
    noted(&report, "percent_scale");
}

#[test]
fn utilization_that_may_be_a_ratio_is_pointed_out() {
    let table = |column: &str| format!("timestamp,gpu_uuid,{column}\n1772409600,GPU-a,0.8\n1772409660,GPU-a,0.4\n");
    noted(&analyze(&[table("gpu_util")]), "ambiguous_scale");
    assert_close(&reading(&analyze(&[table("gpu_util_ratio")]), "gpu_util")["mean"], 0.6);
}

#[test]
fn times_and_row_numbers_in_other_layouts_give_the_same_hours() {
    let tables = [
        "Date,Time,gpu_uuid,sm_active\n2026-03-02,10:00:00,a,0.5\n2026-03-02,11:00:00,a,0.5\n",
        "index,timestamp,gpu_uuid,sm_active\n0,1772409600,a,0.5\n1,1772413200,a,0.5\n",
    ];
    for table in tables {
        assert_close(&analyze(&[table])["telemetry"]["capacity_gpu_hours"], 2.0);
    }
    let mut mixed = load(&["timestamp,gpu_uuid,sm_active\n2026-03-02T10:00:00Z,a,0.5\n2026-03-02 06:00:00,a,0.5\n"]);
    set(&mut mixed, "timezone", "America/New_York");
    set(&mut mixed, "step_seconds", "3600");
    assert_close(&report(&mut mixed)["telemetry"]["capacity_gpu_hours"], 2.0);
}

#[test]
fn a_zero_memory_total_and_uneven_gaps_are_reported() {
    let zero = rewritten("", |cells| format!("{},0,{}", cells[..11].join(","), cells[12]));
    noted(&priced(zero), "zero_memory_total");
    let rows = [0, 60, 120, 150, 600, 660].map(|second| format!("{},GPU-a,0.5\n", 1_772_409_600 + second));
    let uneven = analyze(&[format!("timestamp,gpu_uuid,sm_active\n{}", rows.concat())]);
    noted(&uneven, "uneven_step");
    // The sample before the short gap stands for 30 s, and the other five for one step.
    assert_close(&uneven["telemetry"]["gpu_hours"]["productive"], 330.0 / 3600.0);
}

#[test]
fn an_instant_has_no_hours() {
    let reply = r#"{"status":"success","data":{"resultType":"vector","result":[
        {"metric":{"__name__":"DCGM_FI_DEV_GPU_UTIL","UUID":"GPU-a"},"value":[1772409600,"40"]}]}}"#;
    let scrape = "# HELP DCGM_FI_DEV_GPU_UTIL Use\nDCGM_FI_DEV_GPU_UTIL{gpu=\"0\",UUID=\"GPU-a\",pod=\"\"} 40\n";
    for input in [reply, scrape] {
        let report = analyze(&[input]);
        noted(&report, "no_duration");
        assert_close(&reading(&report, "gpu_util")["mean"], 0.4);
        assert_eq!(report["telemetry"]["capacity_gpu_hours"], Value::Null);
    }
}

#[test]
fn mig_instances_weigh_their_share_of_the_card() {
    let rows = ["00", "01"].map(|hour| {
        format!("2026-03-02T{hour}:00:00Z,GPU-a,1,3g.40gb,0.8\n2026-03-02T{hour}:00:00Z,GPU-a,2,4g.40gb,0.1\n")
    });
    let report = analyze(&[format!("timestamp,UUID,GPU_I_ID,GPU_I_PROFILE,gr_engine_active\n{}", rows.concat())]);
    assert_close(&report["telemetry"]["gpus"], 1.0);
    assert_close(&report["telemetry"]["gpu_hours"]["productive"], 2.0 * 3.0 / 7.0);
    assert_close(&report["telemetry"]["gpu_hours"]["low"], 2.0 * 4.0 / 7.0);
}

#[test]
fn a_dmon_log_asks_for_its_step() {
    let log = "#Entity  SMACT  GRACT\nID\nGPU 0  N/A  N/A\nGPU 1  0.0  0.0\nGPU 0  0.5  0.9\nGPU 1  0.0  0.0\n";
    let mut workspace = load(&[log]);
    noted(&report(&mut workspace), "step_assumed");
    set(&mut workspace, "step_seconds", "3600");
    let hours = &report(&mut workspace)["telemetry"]["gpu_hours"];
    [("no_data", 1.0), ("idle", 2.0), ("productive", 1.0)]
        .iter()
        .for_each(|(class, value)| assert_close(&hours[class], *value));
}

#[test]
fn nvidia_smi_logs_are_read_with_or_without_units_and_header() {
    let rows = "2026/03/02 10:00:00.001, 0, 80 %, 900 MiB\n2026/03/02 10:00:00.002, 1, [N/A], 0 MiB\n\
        2026/03/02 10:00:05.001, 0, 40 %, 900 MiB\n2026/03/02 10:00:05.002, 1, 0 %, 0 MiB\n";
    let header = "timestamp, index, utilization.gpu [%], memory.used [MiB]\n";
    let forms = [
        (format!("{header}{rows}"), ReadOptions::default()),
        (format!("{header}{}", rows.replace(" %", "").replace(" MiB", "")), ReadOptions::default()),
        (rows.to_owned(), with_columns("timestamp,gpu_index,gpu_util,fb_used_mib")),
    ];
    for (log, options) in forms {
        let report = report(&mut load_with(&[log], &options));
        let util = reading(&report, "gpu_util");
        [("series", 2.0), ("missing", 1.0), ("mean", 0.4)]
            .iter()
            .for_each(|(key, value)| assert_close(&util[key], *value));
        assert_close(&report["telemetry"]["step_seconds"], 5.0);
    }
    noted(&analyze(&[rows]), "needs_columns");
}

#[test]
fn a_grafana_file_about_something_else_is_declined() {
    noted(&analyze(&["\"Time\",\"Busy System\",\"Idle\"\n1725570000000,0.1,undefined\n"]), "no_gpu_metric");
}

#[test]
fn the_repeated_autumn_hour_counts_twice_in_either_order() {
    let mut times = ["00:30", "01:00", "01:30", "01:00", "01:30", "02:00"];
    for _ in 0..2 {
        let rows: String = times.iter().map(|time| format!("2026-11-01 {time}:00,a,0.5\n")).collect();
        let mut workspace = load(&[format!("timestamp,gpu_uuid,sm_active\n{rows}")]);
        set(&mut workspace, "timezone", "America/New_York");
        assert_close(&report(&mut workspace)["telemetry"]["gpu_hours"]["productive"], 3.0);
        times.reverse();
    }
}

/// More values than one batch holds, with pods that come and go.
#[test]
fn samples_are_whole_across_batches() {
    let mut table =
        "timestamp,gpu_uuid,pod,sm_active,gr_engine_active,tensor_active,fb_used_mib,fb_total_mib,power_watts\n"
            .to_owned();
    for (hour, gpu) in (0..2100).flat_map(|hour| (0..100).map(move |gpu| (hour, gpu))) {
        table +=
            &format!("{},g{gpu},p{}-{gpu},0.5,0.9,0.1,{hour},81920,{gpu}\n", 1_772_409_600 + hour * 3600, hour / 500);
    }
    let mut workspace = load(&[table]);
    let scope = workspace.scope(&Default::default());
    let summary = idletally::export::text::report(&scope, &Default::default());
    // Each hour the GPUs draw 0 + 1 + ... + 99 = 4,950 W.
    assert!(summary.contains("210,000 GPU-hours") && summary.contains("10,395"), "{summary}");
}

/// A file's last rows are split another way than the rest, and must still join their own GPU's.
#[test]
fn every_row_of_a_log_without_times_follows_the_one_before() {
    let log = "index, uuid, utilization.gpu [%]\n".to_owned() + &"0, GPU-a, 50 %\n1, GPU-b, 0 %\n".repeat(30);
    let mut workspace = load(&[log]);
    set(&mut workspace, "step_seconds", "3600");
    assert_close(&report(&mut workspace)["telemetry"]["capacity_gpu_hours"], 60.0);
}
