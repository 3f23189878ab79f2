//! "Get the data": the form that builds the export commands.

use super::commands::{self, SlurmVersion};
use super::{Builder, Choice};
use crate::Source;
use crate::contract::{Block, Input, ViewOption};
use crate::settings::typed::{must_be, seconds};
use crate::time::{DAY, Grain, Period};

const TO: &str = "Up to, not including";
const STEP: &str = "Step in seconds";

pub fn panel(page: &mut Builder) {
    page.section("period", "Get the data");
    let period = period(page);
    page.section("slurm", "Slurm");
    let versions = [
        Choice::new(SlurmVersion::Current, "21.08", "21.08 or later"),
        Choice::new(SlurmVersion::Older, "18.08", "18.08 to 20.11"),
        Choice::new(SlurmVersion::Oldest, "17.11", "Older"),
    ];
    let version = page.choose(ViewOption::SlurmVersion, "Version", &versions).unwrap_or(SlurmVersion::Current);
    if let Some(Period { from, to }) = period {
        let [from, to] = [from, to].map(|day| page.scope.zone().format(day, "%F"));
        page.add(Block::Code(commands::sacct_with_all_steps(&from, &to, version)));
    }
    page.text("For capacity, and for why jobs waited, add the nodes, the partitions and the limits:");
    page.add(Block::Code(commands::inventories()));
    prometheus(page, period);
    page.section("log", "One job, without an exporter");
    page.text("Put one of these into the job's script, before the program, and drop the log here.");
    commands::LOGS.into_iter().for_each(|command| page.add(Block::Code(command.to_owned())));
}

fn prometheus(page: &mut Builder, period: Option<Period>) {
    page.section("prometheus", "Prometheus");
    let typed = page.input(ViewOption::PrometheusUrl, "Address", "http://localhost:9090", Input::Text(Vec::new()));
    let url = address(&typed).map_err(|why| page.refuse(ViewOption::PrometheusUrl, format!("Address {why}.")));
    let (Some(period), Ok(url), Some(step)) = (period, url, step(page)) else { return };
    if url != typed.trim().trim_end_matches('/') {
        page.text(format!("The script takes the address as {url}"));
    }
    page.text("The script finds out which exporter you have: dcgm-exporter, Jobstats' exporter, slurm-job-exporter, nvidia_gpu_exporter, AMD's Device Metrics Exporter or Omnistat, with CEEMS or kube-state-metrics beside it.");
    page.text("Save it as a file and run it with sh where Prometheus can be reached, then drop the gpu-export folder here. Behind a login, set PROMETHEUS_USER or PROMETHEUS_TOKEN first.");
    page.add(Block::Code(commands::prometheus(&url, period, step)));
}

/// The days of the loaded data, which more data is usually wanted for, or else the last 30.
fn usual_period(page: &Builder) -> Period {
    let (scope, zone) = (page.scope, page.scope.zone());
    let day = |instant: i64| Grain::Day.around(instant, zone);
    let is_sample = scope.workspace.sources().iter().any(|source| source.upload == Source::SAMPLE_UPLOAD);
    // The library has no clock; the page passes the day in.
    match (scope.usual(), page.option(ViewOption::Today).and_then(|today| zone.parse(today))) {
        (Some(loaded), today) if !is_sample || today.is_none() => day(loaded.from).union(day(loaded.to - 1)),
        (_, today) => {
            let to = today.unwrap_or(30 * DAY);
            Period { from: day(to - 30 * DAY + DAY / 2).from, to }
        }
    }
}

fn period(page: &mut Builder) -> Option<Period> {
    let (usual, zone) = (usual_period(page), page.scope.zone());
    let mut day = |option: ViewOption, label: &str, default: i64| {
        let text = page.input(option.clone(), label, &zone.format(default, "%F"), Input::Date);
        let date = text.trim().parse::<jiff::civil::Date>().ok().filter(|date| (1970..2200).contains(&date.year()));
        if date.is_none() {
            page.refuse(option, must_be(label, "a date such as 2026-03-01", &text) + ".");
        }
        date.map(|date| zone.midnight(date))
    };
    let (from, to) = (day(ViewOption::CommandsFrom, "From", usual.from), day(ViewOption::CommandsTo, TO, usual.to));
    let period = Period { from: from?, to: to? };
    if period.to <= period.from {
        page.refuse(ViewOption::CommandsTo, format!("{TO} must be a later day than From."));
        return None;
    }
    Some(period)
}

fn step(page: &mut Builder) -> Option<u32> {
    let text = page.input(ViewOption::PrometheusStep, STEP, "300", Input::Text(Vec::new()));
    let step = seconds(&text).filter(|step| step.fract() == 0.0 && (1.0..=DAY as f64).contains(step));
    if step.is_none() {
        let expected = "whole seconds from 1 to a day, such as 300 or 5m";
        page.refuse(ViewOption::PrometheusStep, must_be(STEP, expected, &text) + ".");
    }
    step.map(|step| step as u32)
}

/// Where the API is, from an address as a browser shows it. The error does not quote it, since it may hold a password.
fn address(text: &str) -> Result<String, &'static str> {
    const PAGES: [&str; 10] =
        ["graph", "query", "classic", "alerts", "targets", "rules", "status", "config", "metrics", "vmui"];
    let (scheme, rest) = text.trim().split_once("://").unwrap_or(("http", text.trim()));
    let scheme = scheme.to_lowercase();
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let host = authority.rsplit('@').next().unwrap_or_default();
    let (name, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, "80"));
    let is_host = name.contains(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "-._".contains(c) || name.starts_with('[') && "[]:".contains(c));
    let is_plain = !path.contains(|c: char| c.is_whitespace() || c.is_control());
    if !["http", "https"].contains(&scheme.as_str()) || !is_host || port.parse::<u16>().is_err() || !is_plain {
        return Err("must be that of a web server, such as http://localhost:9090");
    }
    let mut parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    if parts.iter().any(|part| ["d", "explore", "dashboards"].contains(part)) {
        return Err("must be that of Prometheus, not of a page in Grafana");
    }
    parts.truncate(parts.windows(2).position(|pair| pair == ["api", "v1"]).unwrap_or(parts.len()));
    while parts.pop_if(|last| PAGES.contains(last)).is_some() {}
    Ok([format!("{scheme}://{host}")]
        .into_iter()
        .chain(parts.into_iter().map(str::to_owned))
        .collect::<Vec<_>>()
        .join("/"))
}
