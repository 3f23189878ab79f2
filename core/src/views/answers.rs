//! The Overview's first sentence. A share is never taken of hours that could not have shown waste.

use super::charts::about;
use crate::Scope;
use crate::fleet::Class;
use crate::format::{self, amount, percent};
use crate::query::tally::{Sum, Tally};

/// From this coverage on, the measured hours stand for all.
const NEARLY_ALL: f64 = 0.9;
/// Below this coverage, what they show is not the first thing to say.
const MOST: f64 = 0.5;

/// Some of the measured hours, of all hours.
struct Portion {
    hours: f64,
    measured: f64,
    all: f64,
}

impl Portion {
    /// `noun` names all the hours; `predicate` says what the portion did.
    fn sentence(&self, noun: &str, predicate: &str) -> String {
        let Portion { hours, measured, all } = *self;
        let share = |base: f64, noun: &str| {
            format!("{} of {} {noun} ({}) {predicate}", amount(hours), amount(base), percent(hours / base))
        };
        match () {
            _ if measured <= 0.0 => format!("GPU activity is unmeasured for all {} {noun}.", amount(all)),
            _ if measured >= NEARLY_ALL * all => share(all, noun) + ".",
            _ => format!("{}; {} more are unmeasured.", share(measured, "measured GPU-hours"), amount(all - measured)),
        }
    }

    fn is_mostly_unmeasured(&self) -> bool {
        self.measured < MOST * self.all
    }
}

pub fn of_telemetry(scope: &Scope) -> String {
    let usage = scope.usage();
    let (hours, all) = (|class: Class| usage.hours[class as usize], usage.total_hours());
    if !scope.fleet().has_allocation {
        let quiet =
            Portion { hours: hours(Class::Idle) + hours(Class::Parked), measured: all - hours(Class::NoData), all };
        return quiet.sentence("GPU-hours", "were quiet")
            + " Without allocation evidence, this is utilization and not waste.";
    }
    if usage.held_hours == 0.0 {
        return format!("None of these {} GPU-hours was allocated.", amount(all));
    }
    let waste = Portion { hours: usage.waste_hours(), measured: usage.held_measured_hours(), all: usage.held_hours };
    let cost = about(scope, scope.if_priced(usage.waste_cost));
    let lead =
        if waste.is_mostly_unmeasured() && waste.measured > 0.0 { "GPU activity is mostly unmeasured. " } else { "" };
    lead.to_owned() + &waste.sentence("allocated GPU-hours", &format!("did no work{cost}"))
}

pub fn of_jobs(scope: &Scope, total: &Tally) -> String {
    let jobs = format::plural(total[Sum::Records], "job");
    match (total.gpu_hours().filter(|&hours| hours > 0.0), total.unused_cpu_hours(), total.cpu_hours()) {
        (Some(all), ..) => of_gpu_jobs(scope, total, all),
        (_, Some(unused), _) => format!(
            "{} of {} measured core-hours ({}) went unused.",
            amount(unused),
            amount(total[Sum::CpuHoursMeasured]),
            percent(unused / total[Sum::CpuHoursMeasured])
        ),
        (.., Some(all)) => format!("{jobs} held {} core-hours. How much of that they used is unmeasured.", amount(all)),
        _ => match super::waits::median_wait(scope) {
            Some(median) => format!(
                "Of {jobs}, half of those that started waited {} or less. The columns give no hours.",
                format::duration(median)
            ),
            None => format!("{jobs}. The columns give no hours."),
        },
    }
}

fn of_gpu_jobs(scope: &Scope, total: &Tally, all: f64) -> String {
    let zero = Portion { hours: total[Sum::ZeroGpuHours], measured: total.measured_gpu_hours(), all };
    let activity = match zero.measured > 0.0 {
        true => zero.sentence(
            "allocated GPU-hours",
            &format!("were on GPUs at 0%{}", about(scope, total.zero_gpu_cost(scope))),
        ),
        false => "GPU activity is unmeasured.".to_owned(),
    };
    if !zero.is_mostly_unmeasured() {
        return activity;
    }
    match total.ended(Sum::FailedGpuHours).zip(total.ended(Sum::TimeoutGpuHours)).map(|hours| hours.0 + hours.1) {
        Some(bad) => format!(
            "{} of {} allocated GPU-hours ({}) went to jobs that failed or timed out. {activity}",
            amount(bad),
            amount(all),
            percent(bad / all)
        ),
        None => format!("{} held {} GPU-hours. {activity}", format::plural(total[Sum::Records], "job"), amount(all)),
    }
}

/// How the two answers relate, to follow the second. Empty unless both count waste of GPUs.
pub fn overlap(scope: &Scope, total: &Tally) -> String {
    if total.zero_gpu_hours().is_none() || scope.usage().held_measured_hours() == 0.0 {
        return String::new();
    }
    format!(
        " Do not add this to the figure above: where both cover a job, they count the same time. The job records count a GPU only if it stayed at 0% for the whole job. Telemetry counts every run of {} minutes or more without work, on the GPUs that it sampled, in jobs and pods alike.",
        amount(scope.settings().thresholds.min_run_minutes)
    )
}
