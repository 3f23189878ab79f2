//! When a budget ran out, or will.

use super::{Measure, Scope};
use crate::time::{Grain, LAST_INSTANT};

/// A budget against what the selection used.
pub struct Budget {
    pub hours: f64,
    pub used: f64,
    /// The day on which it ran out, or the moment at which it will at the window's rate.
    pub runs_out: Option<i64>,
}

impl Budget {
    /// `None` if nothing was used.
    pub fn of(scope: &Scope, measure: Measure, hours: f64) -> Option<Budget> {
        let used = scope.figure(measure).filter(|&used| used > 0.0)?;
        let runs_out =
            if used >= hours { day_reached(scope, measure, hours) } else { foreseen(scope, measure, hours - used) };
        Some(Budget { hours, used, runs_out })
    }
}

fn day_reached(scope: &Scope, measure: Measure, hours: f64) -> Option<i64> {
    let days = scope.calendar(&[scope.covered()?], Some(Grain::Day))?;
    let day = days.lines(None, measure).pop()?.running_total().iter().position(|&reached| reached >= hours)?;
    Some(days.buckets.period(day).from)
}

fn foreseen(scope: &Scope, measure: Measure, hours_left: f64) -> Option<i64> {
    let spans = scope.complete();
    let seconds: i64 = spans.iter().map(|span| span.seconds()).sum();
    let rate = super::ratio(scope.within_spans(&spans).figure(measure).filter(|&used| used > 0.0)?, seconds as f64)?;
    Some((spans.last()?.to as f64 + hours_left / rate).min(LAST_INSTANT as f64) as i64)
}
