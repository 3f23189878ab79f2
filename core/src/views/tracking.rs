//! CPU-hours and GPU-hours over time, against a budget.

use super::{Builder, Choice, charts, has_values};
use crate::Scope;
use crate::contract::{Cell, Chart, Dimension, Ink, Mark, Purpose, Series, Table, Unit, ViewOption};
use crate::format::amount;
use crate::query::budget::Budget;
use crate::query::calendar::{Calendar, Line};
use crate::query::{Measure, Need, Split};
use crate::time::{Grain, Period};

const MOST_LINES: usize = 8;

/// GPU-hours or CPU-hours.
struct Resource {
    measure: Measure,
    noun: &'static str,
    used: f64,
    budget: Option<Budget>,
}

fn resources(scope: &Scope) -> Vec<Resource> {
    let resource = |measure, noun, budget: Option<f64>| {
        let used = scope.figure(measure).filter(|&used| used > 0.0)?;
        Some(Resource { measure, noun, used, budget: budget.and_then(|hours| Budget::of(scope, measure, hours)) })
    };
    let settings = scope.settings();
    let all = [
        resource(Measure::AllocatedGpuHours, "GPU-hours", settings.gpu_hour_budget),
        resource(Measure::CpuHours, "CPU-hours", settings.cpu_hour_budget),
    ];
    all.into_iter().flatten().collect()
}

pub fn part(page: &mut Builder) {
    let scope = page.scope;
    page.section("tracking", "Over time");
    let spans = scope.trend_spans();
    let Some((period, fitting)) =
        scope.covered().zip(scope.calendar(&spans, None)).filter(|_| Need::Times.is_met(scope))
    else {
        page.lacks(Need::Times);
        return;
    };
    if !scope.facets().has_gpu_jobs && page.lacks(Need::CpuHours) {
        return;
    }
    let has_budget = scope.settings().gpu_hour_budget.or(scope.settings().cpu_hour_budget).is_some();
    if let Some(text) = super::organization::missing_use(scope, &scope.gaps()).filter(|_| has_budget) {
        page.notice(crate::diagnostic::Severity::Warning, format!("Of the budget, {text}."), "", Vec::new());
    }
    let mut grains = [
        Choice::new(Grain::Day, "day", "Day"),
        Choice::new(Grain::Week, "week", "Week"),
        Choice::new(Grain::Month, "month", "Month"),
    ];
    grains.rotate_left((fitting.grain as usize).saturating_sub(Grain::Day as usize));
    let grains = page.groupings(ViewOption::TrackingGrain, "Per", &grains);
    let mut splits = vec![
        Choice::new(None, "total", "Total"),
        Choice::new(Some(Dimension::User), "user", "Top 8 users"),
        Choice::new(Some(Dimension::Account), "account", "Accounts"),
    ];
    splits.retain(|split| split.value.is_none_or(|dimension| has_values(scope, dimension)));
    let splits = match page.purpose {
        Purpose::Report => splits.iter().map(|split| split.value).collect(),
        Purpose::Screen => page.groupings(ViewOption::TrackingSplit, "Show", &splits),
        Purpose::Data => Vec::new(),
    };
    let is_cumulative = page.switch(ViewOption::Cumulative, "Cumulative", false);
    page.setting("budget.gpu_hours");
    page.setting("budget.cpu_hours");
    let resources = resources(scope);
    page.answer(answer(scope, period, &resources));
    for (calendar, split) in
        scope.calendar(&spans, Some(grains[0])).iter().flat_map(|own| splits.iter().map(move |&split| (own, split)))
    {
        for resource in &resources {
            let name = format!("{}_{}", resource.noun.to_lowercase(), split.map_or("total", Dimension::key));
            page.half_section(&name, "");
            page.chart(|| chart(scope, &name, calendar, resource, split, is_cumulative));
        }
    }
    page.section("tracking_table", "");
    grains.into_iter().filter_map(|grain| table(scope, period, grain)).for_each(|table| page.table(table));
    let budgets: Vec<_> = resources.iter().filter_map(|resource| Some((resource, resource.budget.as_ref()?))).collect();
    let table = Table::of("budgets", "Budgets, counted from the start of the period", &budgets)
        .column("resource", "Resource", Unit::Text, |(resource, _)| resource.noun)
        .column("used", "Used", Unit::Amount, |(_, budget)| budget.used)
        .leading(|(resource, _), column| Some(scope.origin(&[]).open(resource.noun, column.unit, resource.measure)))
        .column("budget", "Budget", Unit::Amount, |(_, budget)| budget.hours)
        .column("runs_out", "Runs out", Unit::Time, |(_, budget)| Cell::time(budget.runs_out, scope.zone()))
        .done();
    page.table(table);
}

fn answer(scope: &Scope, period: Period, resources: &[Resource]) -> String {
    let used: Vec<_> =
        resources.iter().map(|resource| format!("{} {}", amount(resource.used), resource.noun)).collect();
    let end = |Resource { noun, budget, .. }: &Resource| {
        let Budget { hours, used, runs_out } = budget.as_ref()?;
        let verb = if used >= hours { "ran out" } else { "runs out at this pace" };
        Some(format!(
            " The budget of {} {noun} {verb} on {}.",
            amount(*hours),
            scope.zone().format((*runs_out)?, "%-d %b %Y")
        ))
    };
    format!(
        "{} in {}.{}",
        if used.is_empty() { "No hours".to_owned() } else { used.join(" and ") },
        period.label(scope.zone()),
        resources.iter().filter_map(end).collect::<String>()
    )
}

fn chart(
    scope: &Scope,
    name: &str,
    calendar: &Calendar,
    resource: &Resource,
    split: Option<Dimension>,
    is_cumulative: bool,
) -> Option<Chart> {
    let series = |(line, index): (Line, u8)| {
        let mark = if split.is_none() && !is_cumulative { Mark::Bar } else { Mark::Line };
        let name = split.map_or("Total".to_owned(), |_| line.value.name(scope));
        Series::new(&name, Ink::Nth(index), mark, if is_cumulative { line.running_total() } else { line.figures })
    };
    let lines = calendar.lines(split.map(|dimension| Split::Explained(dimension.into())), resource.measure);
    let mut series: Vec<Series> = lines.into_iter().take(MOST_LINES).zip(0..).map(series).collect();
    series.extend(resource.budget.as_ref().filter(|_| split.is_none()).map(|budget| match is_cumulative {
        true => Series::new("Budget", Ink::Text, Mark::Dashed, vec![budget.hours; calendar.buckets.count()]),
        false => Series::new("Budget, spread over this period", Ink::Text, Mark::Dashed, calendar.spread(budget.hours)),
    }));
    let title = format!(
        "{} per {}{}{}",
        resource.noun,
        calendar.grain.noun(),
        if is_cumulative { ", cumulative" } else { "" },
        split.map(|dimension| format!(", largest {}s", dimension.key())).unwrap_or_default()
    );
    Chart { series, ..charts::calendar(scope, name, &title, resource.noun, calendar) }.unless_blank()
}

/// Of all that is loaded, so that it adds up to the totals.
fn table(scope: &Scope, period: Period, grain: Grain) -> Option<Table> {
    let (calendar, usual) = (scope.calendar(&[period], Some(grain))?, scope.usual()?);
    let [gpus, cpus] = [Measure::AllocatedGpuHours, Measure::CpuHours]
        .map(|measure| scope.figure(measure).map(|_| calendar.figures(measure)));
    let figure = |figures: &Option<Vec<f64>>, bucket: usize| Some(figures.as_ref()?[bucket]);
    // A stray record would add years of empty rows.
    let is_shown = |&bucket: &usize| {
        calendar.buckets.period(bucket).intersect(usual).seconds() > 0
            || [&gpus, &cpus].iter().any(|own| figure(own, bucket) > Some(0.0))
    };
    let rows: Vec<usize> = (0..calendar.buckets.count()).filter(is_shown).collect();
    let table = Table::of(&format!("usage_by_{}", grain.noun()), &format!("Hours per {}", grain.noun()), &rows)
        .column("start", "From", Unit::Text, |&bucket| scope.zone().format(calendar.buckets.period(bucket).from, "%F"))
        .column("gpu_hours", "GPU-hours", Unit::Amount, |&bucket| figure(&gpus, bucket))
        .origins(|&bucket| Some(scope.origin_during(calendar.buckets.period(bucket).intersect(period))))
        .summing(Measure::AllocatedGpuHours)
        .column("cpu_hours", "CPU-hours", Unit::Amount, |&bucket| figure(&cpus, bucket))
        .summing(Measure::CpuHours)
        .column("complete", "Complete", Unit::Text, |&bucket| if calendar.is_part(calendar.buckets.period(bucket)) { "part" } else { "yes" })
        .note("A job is spread over the time it ran, not booked to the day it ended. A part lies partly outside the period, or where the data is not complete.")
        .first_rows(7)
        .done();
    Some(table)
}
