//! How long people waited, and why.

use super::super::Builder;
use crate::contract::{Body, Chart, Ink, Mark, Series, Unit};
use crate::engine::waits::Cause;
use crate::format::{amount, percent, plural};
use crate::query::brief::{Brief, Queue};
use crate::query::ratio;
use crate::time::{DAY, HOUR};

/// In one unit, spelt out: `40 minutes`, `2.5 hours`.
pub fn in_words(seconds: f64) -> String {
    let (hour, day) = (HOUR as f64, DAY as f64);
    match seconds {
        _ if seconds < 59.5 => plural(seconds.round(), "second"),
        _ if seconds < hour => plural((seconds / 60.0).round(), "minute"),
        _ if seconds < 2.0 * day => plural(seconds / hour, "hour"),
        _ => plural(seconds / day, "day"),
    }
}

/// A label, what goes on from "for most of that", and whether more GPUs would help.
fn plainly(cause: Cause) -> [&'static str; 3] {
    match cause {
        Cause::NotEligible => {
            ["Not ready to start", "the job itself was not ready to start", "More GPUs would not help with that."]
        }
        Cause::OwnerLimit | Cause::InferredLimit => [
            "At a usage limit",
            "the person or the group was already using as much as our rules allow",
            "More GPUs would not help with that.",
        ],
        Cause::PoolFull => {
            ["Too few GPUs free", "too few GPUs were free", "More GPUs, or less waste, would shorten that."]
        }
        Cause::Stranded => [
            "Free GPUs did not fit",
            "enough GPUs were free, but not in a form that the job could use",
            "Placing jobs better would shorten that.",
        ],
        Cause::BehindOthers => [
            "Behind a larger job",
            "the job stood behind one that needed more than was free",
            "More GPUs would help in part.",
        ],
        Cause::Unexplained => {
            ["Reason not recorded", "the records do not show why", "Whether more GPUs would help is not known."]
        }
    }
}

pub fn section(page: &mut Builder, brief: &mut Brief) {
    page.section("waits", "How long people waited, and why");
    let typical = brief.waits.map(|[median, ninetieth]| {
        let [median, ninetieth] = [median, ninetieth].map(in_words);
        format!("Half of the jobs that asked for GPUs started within {median}, and nine in ten within {ninetieth}. ")
    });
    let scope = &brief.scope;
    if !scope.has_gpu_waits() {
        return page.text("The records do not say when jobs were handed in, so waiting is not known.");
    }
    brief.queue = page.with_causes(|effort| Queue::of(scope, effort));
    let typical = typical.unwrap_or_default();
    let Some(queue) = &brief.queue else {
        return page.text(format!("{typical}The downloaded brief also says why, and may recommend a remedy."));
    };
    let Some(&(first, hours)) = queue.causes.first() else {
        return page.text(format!("{typical}No time was spent waiting for a GPU."));
    };
    let ([_, why, help], part) = (plainly(first), |hours: f64| ratio(hours, queue.hours).unwrap_or(f64::NAN));
    let basis = match first {
        _ if !queue.is_inferred => "",
        Cause::PoolFull => " (taking the most in use at once for all that there are)",
        _ => " (as the pattern of their jobs suggests)",
    };
    page.text(format!(
        "{typical}Counting each GPU that was asked for, the waiting comes to {} GPU-hours. For {} of it, {why}{basis}. {help}",
        amount(queue.hours),
        percent(part(hours))
    ));
    let slot = |&(cause, hours): &(Cause, f64)| (format!("{} ({})", plainly(cause)[0], percent(part(hours))), None);
    let (slots, hours) = (queue.causes.iter().map(slot).collect(), queue.causes.iter().map(|(_, hours)| *hours));
    let series = vec![Series::new("GPU-hours of waiting", Ink::Nth(6), Mark::Bar, hours)];
    let chart = Chart::new("brief_waits", "Waiting by its reason", "Reason", "GPU-hours of waiting", Unit::Amount);
    page.chart(|| Some(Chart { slots, series, body: Body::Ranking, ..chart }));
}
