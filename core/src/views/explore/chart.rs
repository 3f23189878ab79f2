//! The chart that fits a question.

use super::{noun, title};
use crate::contract::{Action, Body, Chart, Heat, Ink, Mark, Series, Unit};
use crate::query::pivot::{Axis, Parts, Pivot};
use crate::query::{By, Grouping, Measure, Query, Value};
use crate::sorting::Order;
use crate::time::Period;
use crate::views::charts::Shade;
use crate::{Scope, format};

const MOST_BARS: usize = 15;
/// One colour is left for the others.
const MOST_COLOURS: usize = 7;
const MOST_HEAT_ROWS: usize = 24;
const LEVELS: usize = 5;

pub fn draw(scope: &Scope, query: &Query, rows: &Grouping) -> Option<Chart> {
    // Time runs along the axis.
    let mut by = query.by.clone();
    by.order_by_key(|by| (!by.is_dated(), *by != By::HourOfDay, !by.is_of_time()));
    match by[..] {
        [by] => along(scope, query, rows, by),
        [slots, parts] => across(scope, query, rows, [slots, parts]),
        _ => None,
    }
}

fn link(by: By, value: &Value) -> Option<Action> {
    value.page(Some(by)).or_else(|| value.link())
}

/// Whether two measures can be read off one axis.
fn is_alike(a: Measure, b: Measure) -> bool {
    let last_words = |measure: Measure| ["gpu_hours", "cpu_hours", "kwh"].map(|end| measure.key().ends_with(end));
    a.unit() == b.unit() && a.unit() != Unit::Count && last_words(a) == last_words(b)
}

fn along(scope: &Scope, query: &Query, rows: &Grouping, by: By) -> Option<Chart> {
    let first = query.measures[0];
    let is_drawn = |own: &Measure| *own == first || by.is_of_time() && is_alike(*own, first);
    let measures: Vec<Measure> = query.measures.iter().copied().filter(is_drawn).collect();
    let Pivot { slots, lines } = rows.along(scope, &measures, MOST_BARS);
    let is_level = matches!(first.unit(), Unit::Ratio | Unit::Seconds);
    let mark = if measures.len() > 1 || by.is_of_time() && is_level { Mark::Line } else { Mark::Bar };
    let series = measures.iter().zip(lines).zip(0..);
    let series = series.map(|((own, line), index)| Series::new(own.title(), Ink::Nth(index), mark, line)).collect();
    let mut chart = Chart { series, ..frame(scope, query, by, &slots) };
    if measures.len() > 1 {
        chart.title = format!("By {}", noun(by));
        chart.value_title = match first.unit() {
            Unit::Ratio => "Share".to_owned(),
            Unit::Seconds => "Wait".to_owned(),
            Unit::Money => scope.settings().pricing.title("Cost"),
            _ => if first.key().ends_with("gpu_hours") { "GPU-hours" } else { "CPU-hours" }.to_owned(),
        };
    }
    chart.unless_blank()
}

fn across(scope: &Scope, query: &Query, rows: &Grouping, by: [By; 2]) -> Option<Chart> {
    let measure = query.measures[0];
    let may_stack = measure.adds_over(by[1]) && !by[1].is_of_time();
    let most_parts = if may_stack && by[1] != By::Class { MOST_COLOURS } else { MOST_HEAT_ROWS };
    let (Pivot { slots, lines }, Parts { axis, rest }) = rows.across(scope, by[0], measure, [MOST_BARS, most_parts]);
    let mut chart = frame(scope, query, by[0], &slots);
    let series = |mark: Mark| {
        let one = |((value, line), index): ((&Value, &Vec<f64>), u8)| {
            let ink = if let Value::Class(class) = value { Shade::of(*class).ink } else { Ink::Nth(index) };
            Series::new(&value.name(scope), ink, mark, line.iter().copied())
        };
        axis.values.iter().zip(&lines).zip(0..).map(one).collect::<Vec<_>>()
    };
    let has_colours = axis.values.len() <= MOST_COLOURS + 1 || by[1] == By::Class;
    match rest.filter(|_| may_stack && has_colours) {
        Some(rest) => {
            chart.series = series(Mark::Bar);
            chart.series.push(Series::new("All others", Ink::Unknown, Mark::Bar, rest));
            chart.unless_blank()
        }
        None if by[0].is_dated() && !by[1].is_of_time() && has_colours && !axis.is_cut => {
            Chart { series: series(Mark::Line), ..chart }.unless_blank()
        }
        None => heat(scope, chart, by[1], &axis, &lines),
    }
}

/// A chart with its slots and titles, which say so if values are left out.
fn frame(scope: &Scope, query: &Query, by: By, slots: &Axis) -> Chart {
    let complete = scope.complete();
    let slot = |value: &Value| match Period::named(&value.label(scope), scope.zone()).filter(|_| by.is_dated()) {
        Some(period) => {
            let is_whole = complete.iter().any(|span| span.intersect(period) == period);
            (value.label(scope) + if is_whole { "" } else { " (part)" }, Some(Action::Period(period)))
        }
        None => (value.name(scope), link(by, value)),
    };
    let slot_title =
        if by.is_of_time() { format!("{} ({})", by.title(), scope.zone().name()) } else { by.title().into() };
    let measure = query.measures[0];
    let title = title(query) + &left_out(slots, by, query.by.len() > 1);
    Chart {
        slots: slots.values.iter().map(slot).collect(),
        body: if by.is_ordered() { Body::Columns } else { Body::Ranking },
        ..Chart::new("query_chart", &title, &slot_title, &measure.heading(scope, measure.title()), measure.unit())
    }
}

/// `is_named` where the title has another dimension too.
fn left_out(axis: &Axis, by: By, is_named: bool) -> String {
    let (which, count) = (if by.is_ordered() { "first" } else { "highest" }, format::count(axis.values.len() as f64));
    let name = if is_named { format!(" by {}", noun(by)) } else { String::new() };
    if axis.is_cut { format!(" (the {which} {count}{name})") } else { String::new() }
}

/// For figures that do not add up, and for time by time.
fn heat(scope: &Scope, chart: Chart, by: By, axis: &Axis, lines: &[Vec<f64>]) -> Option<Chart> {
    const MOST_CELLS: usize = 40_000;
    let values: Vec<Option<f64>> = lines.iter().flatten().map(|&own| own.is_finite().then_some(own)).collect();
    let most = values.iter().flatten().copied().reduce(f64::max).filter(|&most| most > 0.0)?;
    if values.len() > MOST_CELLS || lines.len() > 4 * MOST_HEAT_ROWS {
        return None;
    }
    let level = |value: f64| ((value / most * LEVELS as f64).ceil() as usize).clamp(1, LEVELS) as u8 - 1;
    let label = |level: usize| {
        let bound = chart.unit.show(most * level as f64 / LEVELS as f64);
        (format!("to {bound}"), Ink::Ramp((level * 100 / LEVELS) as u8))
    };
    let rows: Vec<_> = axis.values.iter().map(|value| (value.name(scope), link(by, value))).collect();
    let heat = Heat {
        groups: rows.iter().map(|(name, _)| name.clone()).enumerate().collect(),
        rows,
        cells: values.iter().map(|value| value.map_or(u8::MAX, level)).collect(),
        levels: (1..=LEVELS).map(label).collect(),
        values,
        zoom: None,
    };
    let title = chart.title.clone() + &left_out(axis, by, true);
    Some(Chart { title, value_title: by.title().to_owned(), body: Body::Heat(heat), ..chart })
}
