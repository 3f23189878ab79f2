//! The Overview's first sentence. A share is never taken of hours that could not have shown waste.

use super::charts::{about, share};
use crate::Scope;
use crate::format::{self, amount, plural};
use crate::query::Measure::{self, *};

/// From this coverage on, the measured hours stand for all.
const NEARLY_ALL: f64 = 0.9;
/// Below this coverage, what they show is not the first thing to say.
const MOST: f64 = 0.5;

/// The sentence at the top of the Overview.
pub fn answer(scope: &Scope) -> String {
    let total = scope.total(&[AllocatedGpuHours, SampledHours]);
    match () {
        _ if total.has(AllocatedGpuHours) => of_ledger(scope),
        _ if scope.has_selected_jobs() || !total.has(SampledHours) => of_cpu_jobs(scope),
        _ if scope.fleet().has_allocation => {
            format!("None of these {} GPU-hours was allocated.", amount(total.or_zero(SampledHours)))
        }
        _ => of_utilization(scope),
    }
}

/// What the samples show where nothing says who held the GPUs.
pub fn of_utilization(scope: &Scope) -> String {
    let total = scope.total(&[SampledHours, UsableHours, QuietHours, SampledCoverage]);
    let (quiet, usable) = (total.or_zero(QuietHours), total.or_zero(UsableHours));
    let noun = if total.or_zero(SampledCoverage) >= 1.0 { "GPU-hours" } else { "measured GPU-hours" };
    let found = match total.has(UsableHours) {
        true => format!("{} of {} {noun} ({}) were quiet.", amount(quiet), amount(usable), share(quiet, usable)),
        false => format!("GPU activity is unmeasured for all {} GPU-hours.", amount(total.or_zero(SampledHours))),
    };
    found + " Without allocation evidence, this is utilization and not waste."
}

/// The waste, as every view of it starts.
pub fn of_waste(scope: &Scope) -> String {
    let total =
        scope.total(&[AllocatedGpuHours, MeasuredGpuHours, WasteGpuHours, WasteCost, MeasuredShare, UnmeasuredHours]);
    let Some(waste) = total.get(WasteGpuHours) else {
        return format!(
            "GPU activity is unmeasured for all {} allocated GPU-hours.",
            amount(total.or_zero(AllocatedGpuHours))
        );
    };
    let of = |base: Measure, noun: &str| {
        let (base, cost) = (total.or_zero(base), about(scope, total.get(WasteCost)));
        format!("{} of {} {noun} GPU-hours ({}) did no work{cost}", amount(waste), amount(base), share(waste, base))
    };
    match total.get(MeasuredShare) >= Some(NEARLY_ALL) {
        true => of(AllocatedGpuHours, "allocated") + ".",
        false => format!(
            "{}; {} more are unmeasured.",
            of(MeasuredGpuHours, "measured"),
            amount(total.or_zero(UnmeasuredHours))
        ),
    }
}

fn of_ledger(scope: &Scope) -> String {
    let total = scope.total(&[AllocatedGpuHours, MeasuredShare, WasteGpuHours]);
    if total.or_zero(MeasuredShare) >= MOST {
        return of_waste(scope);
    }
    let (all, is_measured) = (total.or_zero(AllocatedGpuHours), total.get(WasteGpuHours).is_some());
    let activity = if is_measured { of_waste(scope) } else { "GPU activity is unmeasured.".to_owned() };
    match scope.figure(EndedBadlyHours) {
        Some(bad) => format!(
            "{} of {} allocated GPU-hours ({}) went to jobs that failed or timed out. {activity}",
            amount(bad),
            amount(all),
            share(bad, all)
        ),
        None if is_measured => format!("GPU activity is mostly unmeasured. {activity}"),
        None if scope.has_selected_jobs() => {
            format!("{} held {} GPU-hours. {activity}", plural(scope.figure(Jobs).unwrap_or(0.0), "job"), amount(all))
        }
        None => of_waste(scope),
    }
}

fn of_cpu_jobs(scope: &Scope) -> String {
    let total = scope.total(&[Jobs, CpuHours, UnusedCpuHours, CpuHoursMeasured]);
    let (jobs, measured) = (plural(total.or_zero(Jobs), "job"), total.or_zero(CpuHoursMeasured));
    match (total.get(UnusedCpuHours), total.get(CpuHours)) {
        (Some(unused), _) => {
            format!(
                "{} of {} measured core-hours ({}) went unused.",
                amount(unused),
                amount(measured),
                share(unused, measured)
            )
        }
        (_, Some(all)) => format!("{jobs} held {} core-hours. How much of that they used is unmeasured.", amount(all)),
        _ => match scope.figure(WaitMedianSeconds) {
            Some(median) => format!(
                "Of {jobs}, half of those that started waited {} or less. The columns give no hours.",
                format::duration(median)
            ),
            None => format!("{jobs}. The columns give no hours."),
        },
    }
}
