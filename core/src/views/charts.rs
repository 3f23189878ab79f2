//! What several views draw alike.

use crate::chart::{Body, Chart, Ink, Mark, Series, time_ticks};
use crate::contract::{Action, Figure, Unit};
use crate::fleet::{Class, Span, Standing};
use crate::time::{Buckets, Grain, Period};
use crate::{Scope, format};

pub fn class_ink(class: Class) -> Ink {
    use Ink::*;
    [Productive, Low, Unknown, Ghost, Parked, Idle, Unattributed, Unallocated, Unmeasured][class as usize]
}

/// The classes with brief runs set apart, so that ghost, parked and idle add up to the waste.
pub fn shades() -> Vec<(&'static str, Ink)> {
    let mut shades: Vec<_> = Class::ALL.into_iter().map(|class| (class.label(), class_ink(class))).collect();
    shades.insert(BRIEF, ("Brief pauses", Ink::Brief));
    shades
}

const BRIEF: usize = Class::Ghost as usize;

/// An index into [`shades`].
pub fn shade(span: &Span) -> usize {
    if span.standing == Standing::Brief {
        BRIEF
    } else {
        span.class as usize + usize::from(span.class as usize >= BRIEF)
    }
}

pub fn figure(label: &str, text: String, detail: impl Into<String>) -> Figure {
    Figure { label: label.to_owned(), text, detail: detail.into(), ..Figure::default() }
}

/// A figure, unless its value is unknown.
pub fn known(
    label: &str,
    value: impl Into<Option<f64>>,
    show: impl Fn(f64) -> String,
    detail: impl Into<String>,
) -> Option<Figure> {
    value
        .into()
        .filter(|value| value.is_finite())
        .map(|value| Figure { value: Some(value), ..figure(label, show(value), detail) })
}

/// `, about $1,200`, or nothing without a price.
pub fn about(scope: &Scope, cost: impl Into<Option<f64>>) -> String {
    cost.into()
        .filter(|cost| *cost > 0.0)
        .map(|cost| format!(", about {}", scope.settings().pricing.text(cost)))
        .unwrap_or_default()
}

/// A chart with a slot for each calendar bucket; a click narrows the period to it.
pub fn calendar(scope: &Scope, name: &str, title: &str, value_title: &str, buckets: &Buckets, grain: Grain) -> Chart {
    let slots = buckets
        .periods()
        .map(|period| (grain.label(period.from, scope.zone()), Some(Action::Period(period))))
        .collect();
    let slot_title = format!("{} ({})", format::capitalize(grain.noun()), scope.zone().name());
    Chart { slots, ..Chart::new(name, title, &slot_title, value_title, Unit::Amount) }
}

/// A chart along a continuous time axis.
pub fn timeline(scope: &Scope, name: &str, title: &str, value_title: &str, unit: Unit, buckets: &Buckets) -> Chart {
    let period = Period { from: buckets.period(0).from, to: buckets.period(buckets.count() - 1).to };
    let layout = if period.seconds() < 4 * 3600 { "%-d %b %T" } else { "%-d %b %H:%M" };
    let slots = buckets.periods().map(|period| (scope.zone().format(period.from, layout), None)).collect();
    let slot_title = format!("{} ({})", period.label(scope.zone()), scope.zone().name());
    Chart { slots, ticks: time_ticks(period, scope.zone()), ..Chart::new(name, title, &slot_title, value_title, unit) }
}

pub fn stacked(shades: &[(&str, Ink)], values: Vec<Vec<f64>>) -> Vec<Series> {
    shades.iter().zip(values).map(|(shade, values)| Series::new(shade.0, shade.1, Mark::Bar, values)).collect()
}

pub fn ranking(
    name: &str,
    slot_title: &str,
    value_title: &str,
    slots: Vec<(String, Option<Action>)>,
    series: Vec<Series>,
) -> Option<Chart> {
    Chart { slots, series, body: Body::Ranking, ..Chart::new(name, "", slot_title, value_title, Unit::Amount) }
        .unless_blank()
}
