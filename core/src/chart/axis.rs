//! Where ticks go.

use super::Dot;
use crate::contract::Unit;
use crate::time::{Buckets, DAY, Grain, HOUR, Period, Zone};

/// Round values from zero up to at least `most`.
pub fn value_ticks(most: f64) -> Vec<f64> {
    let most = if most > 0.0 && most.is_finite() { most } else { 1.0 };
    let power = 10_f64.powf((most / 5.0).log10().floor());
    let step = [1.0, 2.0, 5.0, 10.0]
        .map(|factor| factor * power)
        .into_iter()
        .find(|step| most / step <= 5.001)
        .unwrap_or(most);
    (0..=(most / step - 1e-6).ceil() as u32).map(|index| f64::from(index) * step).collect()
}

/// A value as it is written on an axis.
pub fn tick_label(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Ratio => crate::format::amount(value * 100.0) + "%",
        Unit::Seconds | Unit::Mib => unit.show(value),
        _ if value >= 1e6 => crate::format::amount(value / 1e6) + "M",
        _ => crate::format::amount(value),
    }
}

/// Round times within a period, as shares of it.
pub fn time_ticks(period: Period, zone: &Zone) -> Vec<(f64, String)> {
    let length = period.seconds().max(1);
    let step = [1, 10, 60, 300, 900, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR].into_iter().find(|step| length / step <= 14);
    let grain = if length > 120 * DAY { Grain::Month } else { Grain::Day };
    let instants: Vec<i64> = match step {
        Some(step) => {
            (0..16).map(|index| period.from + (-zone.wall(period.from)).rem_euclid(step) + index * step).collect()
        }
        None => Buckets::calendar(period, grain, zone).periods().map(|bucket| bucket.from).collect(),
    };
    let label = |instant: i64| match step {
        Some(step) if zone.wall(instant) % DAY != 0 => zone.format(instant, if step < 60 { "%T" } else { "%H:%M" }),
        _ => grain.label(instant, zone),
    };
    instants
        .into_iter()
        .filter(|&instant| period.contains(instant))
        .map(|instant| ((instant - period.from) as f64 / length as f64, label(instant)))
        .collect()
}

/// A logarithmic x axis, and a y axis that reaches at least 100%.
pub struct Scatter {
    least: f64,
    most: f64,
    pub top: f64,
}

impl Scatter {
    pub fn of(dots: &[Dot]) -> Scatter {
        let (least, most) =
            dots.iter().fold((f64::MAX, 0.0_f64), |range, dot| (range.0.min(dot.x), range.1.max(dot.x)));
        Scatter {
            least: least.log2() - 0.5,
            most: most.log2() + 0.5,
            top: dots.iter().map(|dot| dot.y).fold(1.0, f64::max),
        }
    }

    pub fn x(&self, value: f64) -> f64 {
        (value.log2() - self.least) / (self.most - self.least)
    }

    pub fn ticks(&self, unit: Unit) -> Vec<(f64, String)> {
        let values: Vec<f64> = match unit {
            Unit::Seconds => [60, 600, HOUR, 4 * HOUR, DAY, 7 * DAY, 30 * DAY].map(|seconds| seconds as f64).into(),
            _ => (0..40).map(|power| 2_f64.powi(power)).collect(),
        };
        values
            .into_iter()
            .map(|value| (self.x(value), tick_label(value, unit)))
            .filter(|tick| (0.0..=1.0).contains(&tick.0))
            .collect()
    }
}
