//! The export script, run against a real Prometheus.

use std::process::Output;

use idletally::report::commands;
use idletally::time::Period;
use serde_json::Value;

use crate::common::exporters::{self, FORMS, Form};
use crate::common::{assert_close, rows};
use crate::prometheus_server::{self, PASSWORD, Servers, Site, TOKEN, USER};
use crate::sandbox::{Sandbox, error_codes, errors, free_port};

const LOGIN: [(&str, &str); 2] = [("PROMETHEUS_USER", USER), ("PROMETHEUS_PASSWORD", PASSWORD)];

fn export(sandbox: &Sandbox, url: &str, period: Period, step: u32, variables: &[(&str, &str)]) -> Output {
    sandbox.write("export.sh", &commands::prometheus(url, period, step));
    sandbox.shell("rm -rf gpu-export; sh export.sh").envs(variables.iter().copied()).output().unwrap()
}

/// Two GPUs for two hours, one at work and one parked, at 300 and 60 W.
#[track_caller]
fn assert_planted(sandbox: &Sandbox, output: &Output, other_files: &str) -> Value {
    assert!(output.status.success(), "{}", errors(output));
    let report = sandbox.idletally(&format!("analyze gpu-export {other_files}"));
    assert!(error_codes(&report).is_empty(), "{:#}", report["diagnostics"]);
    let telemetry = &report["telemetry"];
    assert_close(&telemetry["capacity_gpu_hours"], 4.0);
    assert_close(&telemetry["gpu_hours"]["productive"], 2.0);
    assert_close(&telemetry["gpu_hours"]["parked"], 2.0);
    assert_close(&telemetry["waste_gpu_hours"], 2.0);
    for (metric, mean) in [("power_watts", 180.0), ("fb_used_mib", 50_000.0), ("gpu_util", 0.45)] {
        assert_close(
            &rows(&report, "readings").iter().find(|row| row["metric"] == metric).expect(metric)["mean"],
            mean,
        );
    }
    report
}

#[test]
#[ignore = "make integration"]
fn old_and_new_metric_names_give_the_planted_hours() {
    let Servers { sandbox, proxy, .. } = &prometheus_server::start();
    let url = format!("{proxy}/open/");
    for site in [Site::OldNames, Site::BothNames, Site::NewNames] {
        let report = assert_planted(sandbox, &export(sandbox, &url, site.period(), 300, &[]), "");
        assert_eq!(rows(&report, "readings").len(), 9, "eight metrics and the requests");
    }
}

#[test]
#[ignore = "make integration"]
fn the_script_finds_each_exporter() {
    let Servers { sandbox, proxy, .. } = &prometheus_server::start();
    for form in FORMS {
        let day = prometheus_server::day_of(form);
        let moved = |cell: &str| match cell.parse::<i64>() {
            Ok(time) if time >= exporters::START => (time + day.from - exporters::START).to_string(),
            _ => cell.to_owned(),
        };
        sandbox.write("sacct.txt", &exporters::sacct("", true).split('|').map(moved).collect::<Vec<_>>().join("|"));
        let output = export(sandbox, &format!("{proxy}/open"), day, exporters::STEP as u32, &[]);
        assert!(output.status.success() && errors(&output).contains("Found "), "{form:?}: {}", errors(&output));
        let report = sandbox.idletally("analyze gpu-export sacct.txt");
        assert!(error_codes(&report).is_empty(), "{form:?}: {:#}", report["diagnostics"]);
        assert_close(
            &report["waste"]["gpu_hours"],
            if matches!(form, Form::Dcgm | Form::FineJobstats) { 16.0 } else { 12.0 },
        );
        assert_close(&report["waste"]["measured_gpu_hours"], 30.0);
        let is_only_held = matches!(form, Form::SlurmJobOnNvml | Form::SlurmJobOnDcgm);
        assert_close(&report["telemetry"]["energy_kwh"], if is_only_held { 4.9 } else { 8.2 });
    }
}

#[test]
#[ignore = "make integration"]
fn a_long_period_is_fetched_in_pieces_that_join() {
    let Servers { sandbox, proxy, .. } = &prometheus_server::start();
    // 25,000 points, of which the first 10,000 find nothing and the second end in the middle of the data.
    let planted = Site::OldNames.period();
    let period = Period { from: planted.from + 3600 - 20_000 * 60, to: planted.to };
    assert_planted(sandbox, &export(sandbox, &format!("{proxy}/open"), period, 60, &[]), "");
    assert_eq!(sandbox.list("gpu-export").len(), 2 * 9);
}

#[test]
#[ignore = "make integration"]
fn a_slurm_site_gets_no_error_for_what_it_does_not_serve() {
    let Servers { sandbox, proxy, .. } = &prometheus_server::start();
    let Period { from, to } = Site::Slurm.period();
    let job = |id: u32| format!("{id}|{id}|user{id}|{from}|{to}|node1|cpu=1,gres/gpu=1|COMPLETED\n");
    sandbox
        .write("sacct.txt", &format!("JobID|JobIDRaw|User|Start|End|NodeList|AllocTRES|State\n{}{}", job(1), job(2)));
    let output = export(sandbox, &format!("{proxy}/open"), Site::Slurm.period(), 300, &[]);
    assert_planted(sandbox, &output, "sacct.txt");
    assert!(errors(&output).contains("No series for DCGM_FI_PROF_SM_ACTIVE"));
}

#[test]
#[ignore = "make integration"]
fn requests_for_parts_of_cards_are_exported() {
    let Servers { sandbox, proxy, .. } = &prometheus_server::start();
    let period = Site::Shared.period();
    assert!(export(sandbox, &format!("{proxy}/open"), period, 300, &[]).status.success());
    let reply = sandbox.read(&format!("gpu-export/kube_pod_container_resource_requests-{}.json", period.from));
    let is_there = |resource: &str| reply.contains(&format!("\"{resource}\""));
    assert!(["nvidia_com_gpucores", "nvidia_com_gpu_shared", "nvidia_com_mig_1g_10gb"].into_iter().all(is_there));
    assert!(!is_there("cpu") && !is_there("nvidia_com_gpumem"));
}

#[test]
#[ignore = "make integration"]
fn a_password_or_a_token_gets_in_and_shows_nowhere() {
    let Servers { sandbox, prometheus, proxy } = &prometheus_server::start();
    // These stand first on the path, and note their arguments before they call the real programs.
    sandbox.write("spy", "#!/bin/sh\necho \"$0 $*\" >> {dir}/arguments\nPATH=${PATH#*:}\nexec \"${0##*/}\" \"$@\"\n");
    sandbox.run("chmod +x spy; mkdir spies; for name in curl sed printf; do ln -s ../spy spies/$name; done");
    let path = format!("{}:{}", sandbox.path("spies").display(), std::env::var("PATH").unwrap());
    let (period, behind_token) = (Site::OldNames.period(), format!("{proxy}/token"));
    for (url, variables) in [(prometheus, &LOGIN[..]), (&behind_token, &[("PROMETHEUS_TOKEN", TOKEN)])] {
        assert_planted(sandbox, &export(sandbox, url, period, 300, &[variables, &[("PATH", &path)]].concat()), "");
    }
    let arguments = sandbox.read("arguments");
    assert!(arguments.contains("query_range") && !arguments.contains("$w:d") && !arguments.contains(TOKEN));

    // On a terminal, the script asks.
    sandbox.write("export.sh", &commands::prometheus(prometheus, period, 300));
    let typed = "rm -r gpu-export; { until grep -qs Password screen; do sleep 0.1; done; printf '%s\\n' \"$TYPED\"; } |
                 timeout 60 script -qefc 'sh export.sh' screen";
    let output = sandbox.shell(typed).env("PROMETHEUS_USER", USER).env("TYPED", PASSWORD).output().unwrap();
    assert_planted(sandbox, &output, "");
    assert!(!sandbox.read("screen").contains(PASSWORD));
}

#[test]
#[ignore = "make integration"]
fn a_failure_stops_the_script_and_is_never_saved() {
    let Servers { sandbox, prometheus, proxy } = &prometheus_server::start();
    let period = Site::OldNames.period();
    let wrong_password = [("PROMETHEUS_USER", USER), ("PROMETHEUS_PASSWORD", "guess")];
    for (url, variables, cause, saved) in [
        (prometheus.clone(), &[][..], "HTTP 401", 0),
        (prometheus.clone(), &wrong_password, "HTTP 401", 0),
        (format!("{proxy}/token"), &[("PROMETHEUS_TOKEN", "stale")], "HTTP 403", 0),
        (format!("{proxy}/elsewhere"), &[], "HTTP 404", 0),
        (format!("{proxy}/redirect"), &[], "redirects", 0),
        (format!("{proxy}/page"), &[], "login page", 0),
        (format!("{proxy}/json"), &[], "login page", 0),
        (format!("{proxy}/flaky"), &[], "HTTP 502", 4),
        (format!("http://127.0.0.1:{}", free_port()), &[], "No whole reply", 0),
    ] {
        let output = export(sandbox, &url, period, 300, variables);
        assert!(output.status.code() == Some(1) && errors(&output).contains(cause), "{url}: {}", errors(&output));
        assert_eq!(sandbox.list("gpu-export").len(), saved, "{url}");
    }
    let before_all = Period { from: period.from - 7200, to: period.from - 3600 };
    let output = export(sandbox, prometheus, before_all, 300, &LOGIN);
    assert!(!output.status.success() && errors(&output).contains("no GPU metrics"));

    // Prometheus's own reason is passed on.
    let month = Period { from: period.to - 30 * 86_400, to: period.to };
    sandbox.write("export.sh", &commands::prometheus(prometheus, month, 60).replace("points=10000", "points=20000"));
    let output = sandbox.shell("sh export.sh").envs(LOGIN).output().unwrap();
    assert!(!output.status.success() && errors(&output).contains("11,000 points"), "{}", errors(&output));
}
