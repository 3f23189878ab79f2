//! A made-up March 2026 of one cluster, as export text for the real importers.
//!
//! [`cast`] says who submits what, [`scheduler`] places it, and the other modules write what the exporters would see.

mod activity;
mod cast;
mod cluster;
mod organization;
mod pods;
mod sacct;
mod scheduler;
mod telemetry;

use crate::time::{DAY, Period};

/// Every sample file's name starts with this.
pub const FOLDER: &str = "sample-data/";

/// In UTC. The exports are taken at its end.
const MARCH: Period = Period { from: 1_772_323_200, to: 1_772_323_200 + 31 * DAY };

const PRICING: &str = "\
example: true
currency: USD
gpu_hour: { default: 2.0, L40S: 1.2, A100: 2.0, H100: 4.0 }
cpu_hour: 0.025
kwh: 0.15
";

const CONTACTS: &str = r#"{"format": "idletally-contacts", "version": 1, "entries": [
  {"user":"u20115","contacted":"2026-03-16","alerts":["zero-util-gpu-hours"]},
  {"user":"u20461","contacted":"2026-03-16","alerts":["zero-util-gpu-hours"]},
  {"user":"u20877","contacted":"2026-03-16","alerts":["low-gpu-efficiency"]}
]}
"#;

/// Names and contents. The same seed gives the same bytes on every platform.
pub fn files(seed: u64) -> Vec<(String, Vec<u8>)> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let jobs = scheduler::schedule(cast::submissions(&mut rng));
    let files = [
        ("sacct.txt", sacct::export(&jobs, &mut rng)),
        ("utilization.csv", telemetry::utilization(&jobs, &mut rng)),
        ("allocation.csv", telemetry::allocation()),
        ("qos.txt", cluster::limits()),
        ("organization.csv", organization::table()),
        ("contacts.json", CONTACTS.to_owned()),
        ("pricing.yaml", PRICING.to_owned()),
    ];
    files.into_iter().map(|(name, text)| (format!("{FOLDER}{name}"), text.into_bytes())).collect()
}

/// The midnight that starts a day of March.
const fn march(day: i64) -> i64 {
    MARCH.from + (day - 1) * DAY
}

fn between(rng: &mut fastrand::Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * rng.f64()
}

#[cfg(test)]
mod tests;
