//! The cluster review: capacity, users and outcomes, overall and for each partition, GPU model or account.

use super::{Builder, dimensions};
use crate::Scope;
use crate::contract::{Column, Dimension, Table, Unit, ViewOption};
use crate::format::{amount, capitalize, percent, plural};
use crate::model::Map;
use crate::query::Measure::{self, *};
use crate::query::capacity::{Capacity, Occupancy, is_known_for, occupancy};
use crate::query::{By, JobColumn, Key, Need, Row, Statistic, Value, inventory};

const LISTED_EXIT_CODES: usize = 4;

pub fn part(page: &mut Builder) {
    let scope = page.scope;
    page.section("cluster", "Cluster");
    let mut choices = dimensions(scope, &[Dimension::Partition, Dimension::GpuModel, Dimension::Account]);
    if choices.is_empty() {
        choices.push(Dimension::Partition.into());
    }
    let chosen = page.groupings(ViewOption::UsageBy, "Per", &choices);
    if scope.facets().has_gpu_jobs || scope.fleet().has_allocation {
        if !page.lacks(Need::Times) {
            chosen.iter().for_each(|&dimension| capacity(page, dimension));
        }
    } else {
        page.lacks(Need::GpuHours);
    }
    if scope.has_jobs() {
        page.section("outcomes", "Users and jobs");
        chosen.iter().for_each(|&dimension| outcomes(page, dimension));
    }
}

fn days(hours: f64) -> f64 {
    hours / 24.0
}

fn capacity(page: &mut Builder, dimension: Dimension) {
    let (scope, rows) = (page.scope, occupancy(page.scope, dimension));
    let Some(all) = rows.first() else { return page.answer("No GPU was allocated in this selection.") };
    let (used, window) = (amount(days(all.used_hours)), super::window_label(scope));
    page.answer(match all.capacity.as_ref().and_then(|own| Some((own, own.rate()?))) {
        Some((own, rate)) => format!(
            "{used} of {} GPU-days provided were allocated ({}) in {}.",
            amount(days(own.provided_hours)),
            percent(rate),
            own.period.label(scope.zone())
        ),
        None => format!(
            "{used} GPU-days were allocated in {window}, on at least {}.",
            plural(all.peak_in_use.unwrap_or(f64::NAN), "GPU")
        ),
    });
    let of = |row: &Occupancy, figure: fn(&Capacity) -> Option<f64>| figure(row.capacity.as_ref()?);
    let basis = |row: &Occupancy| match &row.capacity {
        Some(Capacity { source: source @ ("settings" | "sinfo"), .. }) => (*source).to_owned(),
        Some(own) => format!("{}, {}", own.source, own.period.label(scope.zone())),
        None => "unknown; peak use is a lower bound".to_owned(),
    };
    let sampled = |measure: Measure| {
        move |row: &Occupancy, column: &Column| {
            Some(row.capacity.as_ref()?.origin.clone()?.open(&column.title, column.unit, measure))
        }
    };
    let is_lacking = rows.iter().any(|row| row.capacity.is_none());
    let is_sampled = rows.iter().flat_map(|row| &row.capacity).any(|own| own.source == "telemetry") && scope.has_jobs();
    let table = Table::of(&format!("cluster_by_{}", dimension.key()), "", &rows)
        .column("name", dimension.label(), Unit::Text, |row| row.pool.as_ref().map_or("Overall".to_owned(), |pool| pool.name(scope)))
        .link(|row| row.pool.as_ref()?.link())
        .column("gpu_days_used", "GPU-days used", Unit::Amount, |row| days(row.used_hours))
        .leading(|own, column| {
            let row = own.row.as_ref().filter(|row| (row.or_zero(AllocatedGpuHours) - own.used_hours).abs() < 1e-6)?;
            Some(row.origin()?.open(&column.title, column.unit, AllocatedGpuDays))
        })
        .column("gpu_days_provided", "GPU-days provided", Unit::Amount, |row| of(row, |own| Some(days(own.provided_hours))))
        .leading(sampled(ProvidedDays))
        .column("gpu_days_capacity", "GPU-days if never down", Unit::Amount, |row| of(row, |own| Some(days(own.hours))))
        .leading(sampled(SampledDays))
        .column("mean_cards", "GPUs available, mean", Unit::Amount, |row| of(row, |own| Some(own.mean_cards)))
        .column("max_cards", "GPUs installed", Unit::Count, |row| of(row, |own| own.most_cards))
        .leading(sampled(Cards))
        .column("peak_in_use", "Peak in use", Unit::Count, |row| row.peak_in_use)
        .column("occupied_rate", "Occupied", Unit::Ratio, |row| of(row, Capacity::rate))
        .column("gpu_utilization", "Utilization", Unit::Ratio, |row| row.utilization)
        .origins(|own| own.row.as_ref()?.origin())
        .summing(GpuUtilization)
        .column("capacity_source", "Capacity from", Unit::Prose, basis)
        .note(format!("Of {window}, where the data is complete. Occupied is used ÷ provided. Utilization is the mean activity of allocated, measured GPUs."))
        .note(if is_sampled { "A row with capacity from telemetry counts the sampled nodes, while they were sampled." } else { "" })
        .note(if is_sampled && is_lacking && dimension == Dimension::Partition { "Samples name no partition. They give the capacity per GPU model." } else { "" })
        .note(if !is_known_for(scope) { "Capacity is not known for what a condition of the filter selects." } else if is_lacking { scope.scheduler().slurm_or("For capacity, enter GPU counts in Settings, or drop the output of sinfo -N -o '%N|%P|%c|%m|%G' or sreport -P -T gres/gpu cluster utilization.", "For capacity, enter GPU counts in Settings.") } else { "" })
        .done();
    page.table(table);
}

/// The overall row, then one for each value that has a job at any time.
struct Group<'a> {
    /// `None` for all.
    value: Option<&'a Value>,
    users: Option<f64>,
    /// `None` if it has nothing in the period.
    row: Option<&'a Row>,
}

impl Group<'_> {
    fn name(&self, scope: &Scope) -> String {
        self.value.map_or("Overall".to_owned(), |value| value.name(scope))
    }

    fn get(&self, measure: Measure) -> Option<f64> {
        self.row?.get(measure)
    }
}

fn outcomes(page: &mut Builder, dimension: Dimension) {
    let (scope, all_time) = (page.scope, page.scope.within(None));
    let of = |column, statistic| Measure::Of(column, statistic);
    let times = [
        ("mean_wait_seconds", "Mean wait", Unit::Seconds, of(JobColumn::Wait, Statistic::Mean)),
        ("max_wait_seconds", "Longest wait", Unit::Seconds, of(JobColumn::Wait, Statistic::Most)),
        ("mean_run_seconds", "Mean run", Unit::Seconds, of(JobColumn::Elapsed, Statistic::Mean)),
        ("max_run_seconds", "Longest run", Unit::Seconds, of(JobColumn::Elapsed, Statistic::Most)),
        ("long_rate", "Over 48 hours", Unit::Ratio, LongRunRate),
        ("short_rate", "Under 30 minutes", Unit::Ratio, ShortRunRate),
    ];
    let mut measures = vec![ActiveUsers, Submitted, Run, RetryRate, SuccessRate, FailureRate, StopRate];
    measures.extend(times.map(|(.., measure)| measure));
    let (total, rows, known) =
        (scope.total(&measures), scope.by(dimension).rows(&measures), all_time.by(dimension).rows(&[Users]));
    let by_value: Map<&Value, &Row> = rows.iter().map(|row| (row.value(), row)).collect();
    let overall = Group { value: None, users: all_time.figure(Users), row: Some(&total) };
    let groups = known.iter().map(|own| Group {
        value: Some(own.value()),
        users: own.get(Users),
        row: by_value.get(own.value()).copied(),
    });
    let groups: Vec<Group> = (!known.is_empty()).then_some(overall).into_iter().chain(groups).collect();

    let has_states = Need::States.is_met(scope);
    let has_retries = has_states && (total.has(Retried) || inventory::has_retries(scope));
    let mut table = Table::of(&format!("outcomes_by_{}", dimension.key()), "Outcomes", &groups);
    let of_all_time = |group: &Group| {
        all_time.origin(&Vec::from_iter(group.value.map(|value| (Key::By(dimension.into()), value.clone()))))
    };
    table
        .column("name", dimension.label(), Unit::Text, |group| group.name(scope))
        .link(|group| group.value?.link())
        .origins(|group| group.row?.origin())
        .column("users", "Users", Unit::Count, |group| group.users)
        .leading(|group, column| Some(of_all_time(group).open(&column.title, column.unit, Users)))
        .column("active_users", "Active", Unit::Count, |group| {
            group.users.map(|_| group.get(ActiveUsers).unwrap_or(0.0))
        })
        .summing(ActiveUsers)
        .column("submitted", "Submitted", Unit::Count, |group| group.get(Submitted).unwrap_or(0.0))
        .summing(Submitted)
        .column("run", "Run", Unit::Count, |group| group.get(Run).unwrap_or(0.0))
        .summing(Run);
    let counts = [
        ("retried", "Retry rate", has_retries, Retried, RetryRate),
        ("succeeded", "Success rate", has_states, Succeeded, SuccessRate),
        ("failed", "Failure rate", has_states, Failed, FailureRate),
        ("stopped", "Stop rate", has_states, Stopped, StopRate),
    ];
    for (key, title, is_known, count, rate) in counts {
        table
            .column(key, &capitalize(key), Unit::Count, |group| is_known.then(|| group.get(count).unwrap_or(0.0)))
            .summing(count);
        table
            .column(&format!("{key}_rate"), title, Unit::Ratio, |group| group.get(rate).filter(|_| is_known))
            .summing(rate);
    }
    let with_codes = scope.jobs_where(|job| job.exit.get().is_some_and(|exit| exit > 0));
    let by_code = scope.by(By::ExitCode).among(&with_codes).ranked(&[Failed]);
    let (codes, own_codes) = (by_code.clone().rows(&[]), by_code.and(dimension).rows(&[]));
    let listed = |group: &Group| {
        let own = if group.value.is_some() { &own_codes } else { &codes };
        let own = own.iter().filter(|row| row.has(Failed) && group.value.is_none_or(|value| value == row.value_in(1)));
        own.take(LISTED_EXIT_CODES)
            .map(|row| format!("{} ({})", row.value().label(scope), row.or_zero(Failed)))
            .collect::<Vec<_>>()
            .join(", ")
    };
    table
        .column("failure_exit_codes", "Failure exit codes", Unit::Prose, listed)
        .note("Rates are of finished jobs. Failed includes timeouts; stopped is cancelled, preempted or past its deadline. Retries need an export with -D, and are unknown unless the data shows one.");
    page.table(table.done());

    let mut table = Table::of(&format!("times_by_{}", dimension.key()), "Waiting and running", &groups);
    table.column("name", dimension.label(), Unit::Text, |group| group.name(scope));
    table.link(|group| group.value?.link()).origins(|group| group.row?.origin());
    times.into_iter().for_each(|(key, title, unit, measure)| {
        _ = table.column(key, title, unit, |group| group.get(measure)).summing(measure)
    });
    page.table(table.note("Over the runs that started. A wait is Start minus Submit.").done());
}
