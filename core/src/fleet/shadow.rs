//! Where one GPU was exported at several steps, the finer samples hold.

use crate::model::{Metric, Series};
use crate::sorting::Order;

/// A set of the metrics of a device, by bit.
pub type Metrics = u16;

/// The times that a series covers without a gap, in milliseconds.
struct Cover {
    metrics: Metrics,
    step: i64,
    /// As (from, to), in order and apart.
    stretches: Vec<(i64, i64)>,
}

/// What the finer series of one device cover.
pub struct Shadows(Vec<Cover>);

/// The metrics for which a series speaks.
pub fn metrics_of(series: &Series) -> Metrics {
    series.metrics().filter(|metric| metric.is_of_device()).fold(0, |all, metric| all | bit(metric))
}

/// The set of one metric.
pub fn bit(metric: Metric) -> Metrics {
    1 << metric as u8
}

/// Steps within a tenth of each other differ by jitter.
fn is_finer(step: i64, other: i64) -> bool {
    step < other - other / 10
}

impl Shadows {
    pub fn of<'a>(all: impl Iterator<Item = &'a Series> + Clone) -> Shadows {
        let coarsest = all.clone().map(|series| series.step).max().unwrap_or(0);
        let mut covers: Vec<Cover> = Vec::new();
        for series in all.filter(|series| is_finer(series.step, coarsest)) {
            let (metrics, step) = (metrics_of(series), series.step);
            let known = covers.iter().position(|cover| (cover.metrics, cover.step) == (metrics, step));
            let index = known.unwrap_or_else(|| {
                covers.push(Cover { metrics, step, stretches: Vec::new() });
                covers.len() - 1
            });
            covers[index].stretches.extend(series.times.iter().map(|time| (time, time + step)));
        }
        for Cover { step, stretches, .. } in &mut covers {
            stretches.order();
            stretches.dedup_by(|(from, to), (_, last)| {
                let is_joined = *from <= *last + *step / 10;
                *last = if is_joined { *to } else { *last };
                is_joined
            });
        }
        Shadows(covers)
    }

    /// Those of a sample's metrics that no finer series has at that time.
    #[inline]
    pub fn visible(&self, metrics: Metrics, step: i64, time: i64) -> Metrics {
        let covers = |cover: &&Cover| {
            let next = cover.stretches.get(cover.stretches.partition_point(|&(_, to)| to <= time));
            is_finer(cover.step, step) && next.is_some_and(|&(from, _)| from <= time)
        };
        self.0.iter().filter(covers).fold(metrics, |left, cover| left & !cover.metrics)
    }
}
