//! When a budget ran out, or will.

use super::calendar::Line;
use super::{By, Measure, Row, Scope, Value};
use crate::engine::organization::{Allowance, Budgeted};
use crate::groups::Groups;
use crate::model::Map;
use crate::sorting::Order;
use crate::time::{DAY, Grain, LAST_INSTANT, Period};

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
    Some(days.buckets.period(reaches(&days.lines(None, measure).pop()?, hours)?).from)
}

fn reaches(line: &Line, hours: f64) -> Option<usize> {
    line.running_total().iter().position(|&reached| reached >= hours && reached > 0.0)
}

fn foreseen(scope: &Scope, measure: Measure, hours_left: f64) -> Option<i64> {
    let spans = scope.complete();
    at_rate(&spans, scope.within_spans(&spans).figure(measure), hours_left)
}

fn at_rate(spans: &[Period], used_in_them: Option<f64>, hours_left: f64) -> Option<i64> {
    let seconds: i64 = spans.iter().map(|span| span.seconds()).sum();
    let rate = super::ratio(used_in_them.filter(|&used| used > 0.0)?, seconds as f64)?;
    Some((spans.last()?.to as f64 + hours_left / rate).min(LAST_INSTANT as f64) as i64)
}

/// One of the organization's budgets.
pub struct Standing {
    pub value: Value,
    pub period: Period,
    /// How many holders' own budgets it is the sum of.
    pub parts: usize,
    pub hours: f64,
    /// `None` if the data does not count GPUs.
    pub used: Option<f64>,
    /// As in [`Budget`], unless that is after the budget's end.
    pub runs_out: Option<i64>,
    /// When the data starts, if a budget with dates started clearly before that.
    pub known_from: Option<i64>,
    /// The later times within its dates for which the data is incomplete.
    pub gaps: Vec<Period>,
    /// What `used` is read from.
    pub row: Option<Row>,
}

impl Standing {
    /// Below zero once it is overspent.
    pub fn remaining(&self) -> Option<f64> {
        Some(self.hours - self.used?)
    }

    pub fn used_share(&self) -> Option<f64> {
        super::ratio(self.used?, self.hours)
    }
}

fn dimension(kind: &Budgeted) -> By {
    match kind {
        Budgeted::Group(column) => super::organization::dimension_of(column),
        Budgeted::Holder(kind) => kind.dimension().into(),
    }
}

/// Those in which anything has a budget.
pub fn dimensions(scope: &Scope) -> Vec<By> {
    let kinds = scope.workspace.organization.budgets.chunk_by(|a, b| a.kind == b.kind);
    kinds.map(|own| dimension(&own[0].kind)).collect()
}

/// The budgets of a dimension that touch the selected period, against all that was used up to its end. A budget is
/// spent whatever else the filter leaves out.
pub fn standings(scope: &Scope, by: By) -> Vec<Standing> {
    let (mut by_period, selected) = (Groups::<Period, Vec<&Allowance>>::default(), scope.period());
    let kinds = scope.workspace.organization.budgets.chunk_by(|a, b| a.kind == b.kind);
    for budget in kinds.filter(|own| dimension(&own[0].kind) == by).flatten() {
        if budget.period.intersect(selected).seconds() > 0 {
            by_period.entry(budget.period).push(budget);
        }
    }
    let mut all = Vec::new();
    for (period, budgets) in by_period.list {
        let so_far = Period { to: period.to.min(selected.to), ..period };
        let scope = Scope::everything(scope.workspace).within(Some(so_far).filter(|own| *own != Period::ALL));
        all.extend(of_one_period(&scope, by, &budgets));
    }
    all.order_by(|a, b| (&a.value, a.period.from).cmp(&(&b.value, b.period.from)));
    super::rank_by(&mut all, |own| own.used_share().unwrap_or(f64::NAN));
    all
}

fn of_one_period(scope: &Scope, by: By, budgets: &[&Allowance]) -> Vec<Standing> {
    const HOURS: Measure = Measure::AllocatedGpuHours;
    let by_value = |scope: &Scope| -> Map<Value, Row> {
        scope.by(by).rows(&[HOURS]).into_iter().map(|row| (row.value().clone(), row)).collect()
    };
    let spans = scope.complete();
    let (used, in_window) = (by_value(scope), by_value(&scope.within_spans(&spans)));
    let days = std::cell::LazyCell::new(|| {
        let days = scope.calendar(&[scope.covered()?], Some(Grain::Day))?;
        Some((days.lines(Some(by.into()), HOURS), days.buckets))
    });
    let standing = |budget: &&Allowance| {
        let value = by.as_term().map_or_else(|| Value::text(&budget.name), |own| Value::term(own, &budget.name));
        let row = used.get(&value).cloned();
        let used = row.as_ref().and_then(|row| row.get(HOURS)).or(scope.figure(HOURS).and(Some(0.0)));
        let runs_out = match used.filter(|&used| used > 0.0) {
            Some(used) if used >= budget.hours => days.as_ref().and_then(|(lines, buckets)| {
                Some(buckets.period(reaches(lines.iter().find(|line| line.value == value)?, budget.hours)?).from)
            }),
            used => used.and_then(|used| at_rate(&spans, in_window.get(&value)?.get(HOURS), budget.hours - used)),
        };
        let (period, runs_out) = (budget.period, runs_out.filter(|&at| at < budget.period.to));
        let known_from = scope.usual().map(|own| own.from);
        let known_from = known_from.filter(|&at| period.from > Period::ALL.from && at > period.from + 2 * DAY);
        let (parts, hours, gaps) = (budget.parts, budget.hours, scope.gaps());
        Standing { value, period, parts, hours, used, runs_out, known_from, gaps, row }
    };
    budgets.iter().map(standing).collect()
}
