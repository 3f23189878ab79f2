//! What an export says of itself: its title, and the facts that its figures rest on.

use super::basis;
use crate::Scope;
use crate::format::{amount, percent, printable};
use crate::query::Measure::{AllocatedGpuHours, MeasuredShare, SampledCoverage, SampledHours};

/// `Cluster report, 3–5 Mar 2026`, marked if it is of the sample or of a part.
pub fn title(scope: &Scope) -> String {
    let sample = if basis::is_sample(scope) { "Sample data: cluster" } else { "Cluster" };
    let period = scope.covered().map(|period| format!(", {}", period.label(scope.zone()))).unwrap_or_default();
    format!("{sample} report{period}{}", if basis::is_narrowed(scope) { " (filtered)" } else { "" })
}

/// Whether it is the sample, and the period, zone, filter, coverage and prices, as (subject, text).
pub fn facts(scope: &Scope) -> Vec<(&'static str, String)> {
    let total = scope.whatever_the_cause().total(&[AllocatedGpuHours, MeasuredShare, SampledHours, SampledCoverage]);
    let (mut facts, pricing) = (basis::facts(scope, &total, &|_| false), &scope.settings().pricing);
    for (subject, text) in &mut facts {
        match (*subject, pricing.kwh) {
            ("Coverage", _) if !total.has(AllocatedGpuHours) && total.has(SampledHours) => {
                let [usable, all] = [percent(total.or_zero(SampledCoverage)), amount(total.or_zero(SampledHours))];
                *text = format!(
                    "{text} Of {all} sampled GPU-hours, none known to be allocated, {usable} have usable samples."
                );
            }
            // With the period, as released reports have this line.
            ("Filter", _) if let Some(words) = scope.describe() => *text = words,
            ("Prices", Some(price)) if pricing.gpu_hour.is_empty() && pricing.cpu_hour.is_none() => {
                *text = format!("Only for energy: {price} {} a kWh.", pricing.currency);
            }
            ("Prices", Some(price)) => *text = format!("{text} Energy: {price} a kWh."),
            _ => {}
        }
        *text = printable(text);
    }
    facts
}

/// Without a period, the alerts look at the last days only.
pub fn of_alerts(scope: &Scope) -> Option<String> {
    let window = crate::alerts::window(scope).filter(|&window| Some(window) != basis::period(scope))?;
    Some(format!("Their tables cover only {}.", window.label(scope.zone())))
}
