//! The GPUs that were waited for, summed in advance so that the mean over any time takes two look-ups.

use crate::query::{Need, Scope, demand, inventory};
use crate::time::Period;

/// From `instant` until the next.
struct Level {
    instant: u32,
    gpus: f32,
    gpu_seconds_before: f64,
}

/// Everybody's waiting for the selected pools, as on Capacity.
pub struct Queue {
    levels: Vec<Level>,
    /// The most GPUs at once, and the first time.
    pub peak: Option<(f64, i64)>,
    /// Outside these, the export lacks jobs that waited.
    pub complete: Vec<Period>,
}

impl Queue {
    pub(super) fn of(scope: &Scope) -> Option<Queue> {
        if !Need::Waits.is_met(scope) && !inventory::has_pending_pods(scope) {
            return None;
        }
        let mut queue = Queue { levels: Vec::new(), peak: None, complete: scope.complete() };
        let mut end = None;
        demand::each_backlog(scope, &mut |period, gpus| {
            queue.step(period.from, gpus);
            end = Some(period.to);
            if gpus > queue.peak.map_or(0.0, |(most, _)| most) {
                queue.peak = Some((gpus, period.from));
            }
        });
        end.into_iter().for_each(|end| queue.step(end, 0.0));
        Some(queue)
    }

    fn step(&mut self, instant: i64, gpus: f64) {
        let gpu_seconds_before = self.levels.last().map_or(0.0, |last| last.until(instant as f64));
        self.levels.push(Level { instant: instant as u32, gpus: gpus as f32, gpu_seconds_before });
    }

    /// Between two instants, in seconds.
    pub fn mean(&self, from: f64, to: f64) -> f64 {
        let level =
            |instant: f64| self.levels[..self.levels.partition_point(|own| f64::from(own.instant) <= instant)].last();
        match (level(from), level(to)) {
            // The difference of two large sums would leave dust on a level that is known exactly.
            (Some(first), Some(last)) if first.instant == last.instant => first.gpus.into(),
            (first, last) => {
                (last.map_or(0.0, |own| own.until(to)) - first.map_or(0.0, |own| own.until(from))) / (to - from)
            }
        }
    }

    pub fn is_complete(&self, instant: f64) -> bool {
        self.complete.iter().any(|span| span.contains(instant as i64))
    }
}

impl Level {
    fn until(&self, instant: f64) -> f64 {
        self.gpu_seconds_before + f64::from(self.gpus) * (instant - f64::from(self.instant))
    }
}
