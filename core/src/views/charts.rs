//! What several views draw alike.

use crate::chart::time_ticks;
use crate::contract::{Action, Body, Chart, Figure, Ink, Mark, Series, Unit};
use crate::engine::ledger::Class;
use crate::query::calendar::Calendar;
use crate::query::{Measure, Row};
use crate::time::{Buckets, Period};
use crate::{Scope, format};

/// One part of a bar.
#[derive(Clone, Copy)]
pub struct Shade {
    pub label: &'static str,
    pub ink: Ink,
}

pub const FAILED: Shade = Shade { label: "Failed", ink: Ink::Nth(6) };
pub const TIMED_OUT: Shade = Shade { label: "Timed out", ink: Ink::Nth(7) };

impl Shade {
    pub fn of(class: Class) -> Shade {
        let (label, ink) = match class {
            Class::Productive => ("Productive", Ink::Productive),
            Class::Active => ("Active", Ink::Unknown),
            Class::Low => ("Low", Ink::Low),
            Class::Brief => ("Brief pauses", Ink::Brief),
            Class::Ghost => ("Ghost", Ink::Ghost),
            Class::Parked => ("Parked", Ink::Parked),
            Class::Idle => ("Idle", Ink::Idle),
            Class::Unmeasured => ("Unmeasured", Ink::Unmeasured),
            Class::Unattributed => ("Unattributed", Ink::Unattributed),
            Class::Unallocated => ("Unallocated", Ink::Unallocated),
        };
        Shade { label, ink }
    }

    pub fn bars(self, values: impl IntoIterator<Item = f64>) -> Series {
        Series::new(self.label, self.ink, Mark::Bar, values)
    }
}

/// A class, explained.
pub fn meaning(class: Class) -> &'static str {
    match class {
        Class::Productive => "Working",
        Class::Active => "It did something, and the evidence cannot say how much",
        Class::Low => "Working, below the low threshold",
        Class::Brief => "A pause too short to count as waste",
        Class::Ghost => "A kernel is resident and does next to nothing",
        Class::Parked => "Quiet, with memory loaded",
        Class::Idle => "Quiet",
        Class::Unmeasured => "No evidence of what it did",
        Class::Unattributed => "In use, with no known owner",
        Class::Unallocated => "Nobody held it; priced beside waste, not in it",
    }
}

/// A tile that has no place in the JSON report.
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

/// `19%`, or a dash where there is no whole.
pub fn share(part: f64, whole: f64) -> String {
    format::percent(crate::query::ratio(part, whole).unwrap_or(f64::NAN))
}

/// A chart with a slot for each calendar bucket; a click narrows the period to it.
pub fn calendar(scope: &Scope, name: &str, title: &str, value_title: &str, calendar: &Calendar) -> Chart {
    let slot = |period: Period| {
        let mark = if calendar.is_part(period) { " (part)" } else { "" };
        (calendar.grain.label(period.from, scope.zone()) + mark, Some(Action::Period(period)))
    };
    let slot_title = format!("{} ({})", format::capitalize(calendar.grain.noun()), scope.zone().name());
    Chart {
        slots: calendar.buckets.periods().map(slot).collect(),
        ..Chart::new(name, title, &slot_title, value_title, Unit::Amount)
    }
}

/// A chart along a continuous time axis.
pub fn timeline(scope: &Scope, name: &str, title: &str, value_title: &str, unit: Unit, buckets: &Buckets) -> Chart {
    let period = Period { from: buckets.period(0).from, to: buckets.period(buckets.count() - 1).to };
    let layout = if period.seconds() < 4 * 3600 { "%-d %b %T" } else { "%-d %b %H:%M" };
    let slots = buckets.periods().map(|period| (scope.zone().format(period.from, layout), None)).collect();
    let slot_title = format!("{} ({})", period.label(scope.zone()), scope.zone().name());
    Chart { slots, ticks: time_ticks(period, scope.zone()), ..Chart::new(name, title, &slot_title, value_title, unit) }
}

/// A chart with a bar for each row, which the series of `bars` make up.
pub fn ranking(
    scope: &Scope,
    name: &str,
    slot_title: &str,
    value_title: &str,
    rows: &[Row],
    series: Vec<Series>,
) -> Option<Chart> {
    let slots = rows.iter().map(|row| (super::row_name(scope, row), row.link())).collect();
    Chart { slots, series, body: Body::Ranking, ..Chart::new(name, "", slot_title, value_title, Unit::Amount) }
        .unless_blank()
}

/// One measure of some rows.
pub fn bars(shade: Shade, rows: &[Row], measure: Measure) -> Series {
    shade.bars(rows.iter().map(|row| row.or_zero(measure)))
}
