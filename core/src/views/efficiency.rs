//! Cost and efficiency by state, user and job name, and each job against what it requested.

use super::{Builder, Choice};
use crate::Scope;
use crate::contract::{Action, Body, Chart, Dimension, Dot, Ink, Mark, Page, Purpose, Series, Table, Unit, ViewOption};
use crate::format::{percent, shorten};
use crate::import::sacct::Field;
use crate::query::Measure::*;
use crate::query::{By, Condition, JobColumn, Need, Row, Split, Value, rank_by, scatter};

/// A million jobs may have a million names; the rest share a row.
const MOST_NAMES: usize = 300;
const COLOURED_NAMES: usize = 4;

/// The dimensions of one table.
#[derive(Clone, Copy, PartialEq)]
struct Grouping {
    first: By,
    has_user: bool,
}

pub fn part(page: &mut Builder) {
    let scope = page.scope;
    page.section("efficiency", "Efficiency");
    let ratios = [
        ("CPU time", CpuEfficiency),
        ("memory", MemoryEfficiency),
        ("time limits", TimeEfficiency),
        ("GPU time", GpuUtilization),
    ];
    let total = scope.narrowed_to_jobs().total(&ratios.map(|(_, measure)| measure));
    let ratios: Vec<_> = ratios
        .into_iter()
        .filter_map(|(noun, measure)| Some(format!("{} of their {noun}", percent(total.get(measure)?))))
        .collect();
    if !ratios.is_empty() {
        page.answer(format!("Jobs used {}.", ratios.join(", ")));
    }
    let grouping = |first, has_user| Grouping { first, has_user };
    let choices = [
        Choice::new(grouping(By::State, false), "state", "State"),
        Choice::new(grouping(By::State, true), "state_and_user", "State and user"),
        Choice::new(grouping(By::JobName, true), "job_name", "Job name"),
        Choice::new(grouping(By::SubmitLine, true), "submit_line", "Submit line"),
    ];
    let choices = &choices[..3 + usize::from(scope.workspace.fields().has(Field::SubmitLine))];
    let chosen =
        (page.purpose == Purpose::Screen).then(|| page.choose(ViewOption::EfficiencyBy, "By", choices)).flatten();
    for choice in choices.iter().filter(|choice| chosen.is_none_or(|chosen| chosen == choice.value)) {
        page.table(assessment(scope, choice));
    }
    page.lacks(Need::CpuUse);
    if page.purpose != Purpose::Data {
        scatters(page);
    }
}

fn assessment(scope: &Scope, &Choice { value: Grouping { first, has_user }, key, label }: &Choice<Grouping>) -> Table {
    let is_by_state = first == By::State;
    let question = scope.by(Split::Explained(first));
    let question = if has_user { question.and(By::User) } else { question };
    let question = match is_by_state {
        true => question.ranked(&[JobGpuHours, CpuHours, Jobs]),
        false => question.ranked(&[CpuHours]).top(MOST_NAMES).with_rest(),
    };
    let mut rows = question.rows(&[
        Jobs,
        Completed,
        JobGpuHours,
        CpuCost,
        JobGpuCost,
        CpuEfficiency,
        MemoryEfficiency,
        TimeEfficiency,
        GpuUtilization,
    ]);
    rows.retain(|row| !row.value().is_aside());
    rank_by(&mut rows, |row| if row.is_rest() { f64::NAN } else { row.or_zero(JobGpuHours) });
    let user = |row: &Row| has_user.then(|| row.value_in(1).clone());
    Table::of(&format!("efficiency_by_{key}"), &format!("By {}", label.to_lowercase()), &rows)
        .column(first.key(), first.title(), Unit::Text, |row| {
            if row.is_rest() { "(all others)".to_owned() } else { shorten(&row.value().name(scope), 80) }
        })
        .column("user", "User", Unit::Text, |row| user(row).map(|user| user.label(scope)))
        .measure(scope, Jobs)
        .column("completed", "Completed", Unit::Count, |row| row.get(Completed).filter(|_| !is_by_state))
        .summing(Completed)
        .measure(scope, CpuHours)
        .figure("gpu_hours", "GPU-hours", Unit::Amount, JobGpuHours)
        .measure(scope, CpuCost)
        .figure(GpuCost.key(), &GpuCost.heading(scope, GpuCost.title()), Unit::Money, JobGpuCost)
        .figure(CpuEfficiency.key(), "CPU eff.", Unit::Ratio, CpuEfficiency)
        .figure(MemoryEfficiency.key(), "Memory eff.", Unit::Ratio, MemoryEfficiency)
        .figure(TimeEfficiency.key(), "Time eff.", Unit::Ratio, TimeEfficiency)
        .measure(scope, GpuUtilization)
        .link(Row::link)
        .note("Ratios of sums over finished, measured jobs.")
        .done()
}

fn scatters(page: &mut Builder) {
    use JobColumn as Column;
    page.section("scatter", "Each job against its request");
    let users =
        page.scope.facets().choices[Dimension::User as usize].iter().map(|user| Choice::new(Some(user), user, user));
    let users: Vec<_> = [Choice::new(None, "", "All users")].into_iter().chain(users).collect();
    let user = page.choose(ViewOption::EfficiencyUser, "User", &users).flatten();
    let scope = page.scope.narrowed(user.map(|user| Condition::AnyOf(By::User, vec![user.clone()])).as_slice());
    page.text("A point opens its job. Where jobs coincide, one stands for them all.");
    let mut frequent = scope.by(By::JobName).ranked(&[Jobs]).top(COLOURED_NAMES + 1).rows(&[]);
    frequent.retain(|row| row.get(Jobs) > Some(5.0) && *row.value() != Value::Blank);
    let frequent: Vec<String> = frequent.iter().take(COLOURED_NAMES).map(|row| row.value().label(&scope)).collect();
    for (x, y) in [
        (Column::Cpus, Column::CpuEfficiency),
        (Column::Memory, Column::MemoryEfficiency),
        (Column::TimeLimit, Column::TimeEfficiency),
        (Column::Gpus, Column::GpuUtilization),
    ] {
        page.half_section(y.key(), "");
        page.chart(|| chart(&scope, x, y, &frequent));
    }
}

fn chart(scope: &Scope, x: JobColumn, y: JobColumn, frequent: &[String]) -> Option<Chart> {
    let dot = |scatter::Point { place, x, y }| {
        let job = scope.jobs().get(place);
        let ink = frequent
            .iter()
            .position(|name| name == scope.text(job.name))
            .map_or(Ink::Unknown, |index| Ink::Nth(index as u8));
        let label = format!("{} {} ({})", scope.job_id(place), scope.text(job.name), scope.text(job.user));
        Dot { x, y, ink, label, action: Action::Open(Page::Job(place)) }
    };
    let dots: Vec<Dot> = scatter::points(scope, x, y).into_iter().map(dot).collect();
    let names = frequent
        .iter()
        .zip(0..)
        .map(|(name, index)| (name.as_str(), Ink::Nth(index)))
        .chain([("Other jobs", Ink::Unknown)]);
    let series = names
        .filter(|(_, ink)| dots.iter().any(|dot| dot.ink == *ink))
        .map(|(name, ink)| Series::new(name, ink, Mark::Line, []))
        .collect();
    let chart = Chart::new(y.key(), &format!("{} against {}", y.title(), x.title()), x.title(), y.title(), Unit::Ratio);
    (!dots.is_empty()).then_some(Chart { series, body: Body::Scatter(x.unit(), dots), ..chart })
}
