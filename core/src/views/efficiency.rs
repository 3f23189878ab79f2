//! Cost and efficiency by state, user and job name, and each job against what it requested.

use super::Builder;
use super::or_unnamed;
use crate::chart::{Body, Chart, Dot, Ink, Mark, Series};
use crate::contract::{Action, Page, Table, Unit};
use crate::format::{percent, shorten};
use crate::model::{Job, JobRef, Map, Name, Set, State};
use crate::query::Need;
use crate::query::job_columns::{JobColumn, Source};
use crate::query::tally::{Grouping, Groups, Sum, Tally};
use crate::{Dimension, Scope};

/// A million jobs may have a million names; the rest share a row.
const MOST_NAMES: usize = 300;
const OTHERS: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq)]
enum By {
    State,
    StateAndUser,
    SubmitLine,
    JobName,
}

pub fn part(page: &mut Builder) {
    let (scope, total) = (page.scope, page.scope.total());
    page.section("efficiency", "Efficiency");
    let ratios = [
        ("CPU time", total.cpu_efficiency()),
        ("memory", total.memory_efficiency()),
        ("time limits", total.time_efficiency()),
        ("GPU time", total.gpu_utilization()),
    ];
    let ratios: Vec<_> =
        ratios.into_iter().filter_map(|(noun, ratio)| Some(format!("{} of their {noun}", percent(ratio?)))).collect();
    if !ratios.is_empty() {
        page.answer(format!("Jobs used {}.", ratios.join(", ")));
    }
    let has_lines = scope.workspace.fields().has(crate::import::sacct::Field::SubmitLine);
    let choices = [
        (By::State, "state", "State"),
        (By::StateAndUser, "state_and_user", "State and user"),
        (By::JobName, "job_name", "Job name"),
        (By::SubmitLine, "submit_line", "Submit line"),
    ];
    let choices = &choices[..3 + usize::from(has_lines)];
    let chosen = if page.purpose == super::Purpose::Screen {
        page.groupings("efficiency.by", "By", choices)
    } else {
        choices.iter().map(|choice| choice.0).collect()
    };
    for &(by, key, label) in choices.iter().filter(|choice| chosen.contains(&choice.0)) {
        page.table(assessment(scope, by, key, label));
    }
    page.lacks(Need::CpuUse);
    if page.purpose == super::Purpose::Data {
        return;
    }
    page.section("scatter", "Each job against its request");
    let users = &scope.facets().choices[Dimension::User as usize];
    let users: Vec<_> =
        [("", "", "All users")].into_iter().chain(users.iter().map(|user| (&**user, &**user, &**user))).collect();
    let user = page.choose("efficiency.user", "User", &users).unwrap_or_default();
    let places: Vec<JobRef> = scope
        .selected
        .iter()
        .copied()
        .filter(|&place| user.is_empty() || scope.text(scope.jobs().get(place).user) == user)
        .collect();
    page.text("A point opens its job. Where jobs coincide, one stands for them all.");
    let mut counts = Groups::<Name, u32>::default();
    places.iter().take(50_000).for_each(|&place| *counts.entry(scope.jobs().get(place).name) += 1);
    crate::query::rank_by(&mut counts.list, |name| name.1.into());
    let frequent: Vec<Name> =
        counts.list.iter().filter(|name| name.1 > 5 && name.0.is_some()).take(4).map(|name| name.0).collect();
    for axes in [
        ["cpus", "cpu_efficiency"],
        ["memory_mib", "memory_efficiency"],
        ["time_limit_seconds", "time_efficiency"],
        ["gpus", "gpu_utilization"],
    ] {
        page.half_section(axes[1], "");
        page.chart(|| scatter(scope, &places, axes, &frequent));
    }
}

fn assessment(scope: &Scope, by: By, key: &str, label: &str) -> Table {
    let exact = |job: &Job| match by {
        By::State => u64::from(job.state as u8) << 32,
        By::StateAndUser => u64::from(job.state as u8) << 32 | u64::from(job.user.0),
        By::SubmitLine => u64::from(job.submit_line.0) << 32 | u64::from(job.user.0),
        By::JobName => u64::from(job.name.0) << 32 | u64::from(job.user.0),
    };
    let is_by_state = matches!(by, By::State | By::StateAndUser);
    let largest: Option<Set<u64>> = (!is_by_state).then(|| {
        let mut weights = Map::<u64, f32>::default();
        scope.each_job(|_, job, _| {
            *weights.entry(exact(job)).or_default() += (job.cpu_hours().unwrap_or(0.0) + 1e-3) as f32
        });
        let mut weights: Vec<_> =
            weights.into_iter().map(|(key, weight)| (std::cmp::Reverse(weight.to_bits()), key)).collect();
        if weights.len() > MOST_NAMES {
            weights.select_nth_unstable(MOST_NAMES);
        }
        weights.into_iter().take(MOST_NAMES).map(|weight| weight.1).collect()
    });
    let group = |place: JobRef| {
        Some(exact(&scope.jobs().get(place)))
            .filter(|key| largest.as_ref().is_none_or(|largest| largest.contains(key)))
            .unwrap_or(OTHERS)
    };
    let rows = Tally::grouped(scope, Grouping::With(&group));
    let user = |key: u64| if key == OTHERS { "" } else { scope.text(Name(key as u32)) };
    let pricing = &scope.settings().pricing;
    let mut table = Table::of(&format!("efficiency_by_{key}"), &format!("By {}", label.to_lowercase()), &rows);
    table.column(
        if is_by_state { "state" } else { key },
        if is_by_state { "State" } else { label },
        Unit::Text,
        |row| match row.0 {
            OTHERS => "(all others)".to_owned(),
            key if is_by_state => or_unnamed(State::ALL[(key >> 32) as usize].name()).to_owned(),
            key => shorten(or_unnamed(scope.text(Name((key >> 32) as u32))), 80),
        },
    );
    table
        .column("user", "User", Unit::Text, |row| user(row.0))
        .column("jobs", "Jobs", Unit::Count, |row| row.1[Sum::Records])
        .column("completed", "Completed", Unit::Count, |row| {
            (!is_by_state && row.1[Sum::WithState] > 0.0).then(|| row.1[Sum::Completed])
        })
        .column("cpu_hours", "CPU-hours", Unit::Amount, |row| row.1.cpu_hours())
        .column("gpu_hours", "GPU-hours", Unit::Amount, |row| row.1.gpu_hours())
        .column("cpu_cost", &pricing.title("CPU cost"), Unit::Money, |row| row.1.cpu_cost(scope))
        .column("gpu_cost", &pricing.title("GPU cost"), Unit::Money, |row| row.1.gpu_cost(scope))
        .column("cpu_efficiency", "CPU eff.", Unit::Ratio, |row| row.1.cpu_efficiency())
        .column("memory_efficiency", "Memory eff.", Unit::Ratio, |row| row.1.memory_efficiency())
        .column("time_efficiency", "Time eff.", Unit::Ratio, |row| row.1.time_efficiency())
        .column("gpu_utilization", "GPU use", Unit::Ratio, |row| row.1.gpu_utilization())
        .link(|row| {
            if by == By::State {
                super::filter_by(Dimension::State, State::ALL[(row.0 >> 32) as usize].name())
            } else {
                super::filter_by(Dimension::User, user(row.0))
            }
        })
        .note("Ratios of sums over finished, measured jobs.")
        .done()
}

/// At most one point in each cell of a grid, so that a million jobs make a few thousand.
fn scatter(scope: &Scope, places: &[JobRef], axes: [&str; 2], frequent: &[Name]) -> Option<Chart> {
    let [x_column, y_column] = [JobColumn::named(axes[0])?, JobColumn::named(axes[1])?];
    let values = |column: &JobColumn| {
        let mut entries: Vec<_> = places.iter().map(|&place| (0, place)).collect();
        if let Source::Number(_, keys) = column.source {
            keys(scope, &mut entries);
        }
        entries.into_iter().map(|entry| crate::query::job_columns::key_number(entry.0, column.unit)).collect::<Vec<_>>()
    };
    let (mut taken, mut dots) = (Set::default(), Vec::new());
    for ((x, y), &place) in values(x_column).into_iter().zip(values(y_column)).zip(places) {
        // The top bits of a float are a coarse logarithm.
        if x > 0.0 && y <= 1.5 && taken.insert((x.to_bits() >> 21, (y * 60.0) as u32)) {
            let job = scope.jobs().get(place);
            let ink =
                frequent.iter().position(|&name| name == job.name).map_or(Ink::Unknown, |index| Ink::Nth(index as u8));
            let label = format!("{} {} ({})", job.id().text(scope.names()), scope.text(job.name), scope.text(job.user));
            dots.push(Dot { x: x.into(), y: y.into(), ink, label, action: Action::Open(Page::Job(place)) });
        }
    }
    let names = frequent
        .iter()
        .zip(0..)
        .map(|(&name, index)| (scope.text(name), Ink::Nth(index)))
        .chain([("Other jobs", Ink::Unknown)]);
    let series = names
        .filter(|name| dots.iter().any(|dot| dot.ink == name.1))
        .map(|(name, ink)| Series::new(name, ink, Mark::Line, []))
        .collect();
    let chart = Chart::new(
        axes[1],
        &format!("{} against {}", y_column.title, x_column.title),
        x_column.title,
        y_column.title,
        Unit::Ratio,
    );
    (!dots.is_empty()).then_some(Chart { series, body: Body::Scatter(x_column.unit, dots), ..chart })
}
