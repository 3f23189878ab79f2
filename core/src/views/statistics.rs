//! Per-user and per-month statistics, with the column names of CSC's slurm-stats.

use super::Builder;
use crate::contract::{Column, Table, TableBuilder, Unit};
use crate::query::{Band, By, JobColumn, Measure, Row, Statistic};

/// Each measure with its column.
fn columns() -> Vec<(Measure, Column)> {
    let subjects = [
        (JobColumn::Cpus, "AllocCPUS", "CPUs", Unit::Amount),
        (JobColumn::Wait, "QueueTime", "Wait", Unit::Seconds),
        (JobColumn::Elapsed, "Elapsed", "Elapsed", Unit::Seconds),
        (JobColumn::TimeEfficiency, "TimelimitAccuracy", "Limit used", Unit::Ratio),
    ];
    let statistics = [
        (Statistic::Least, "min"),
        (Statistic::Mean, "mean"),
        (Statistic::Deviation, "stddev"),
        (Statistic::Most, "max"),
    ];
    let all = subjects.into_iter().flat_map(|(column, key, title, unit)| {
        statistics.map(|(statistic, name)| {
            (
                Measure::Of(column, statistic),
                Column { key: format!("{key}_{name}"), title: format!("{title} {name}"), unit },
            )
        })
    });
    [(Measure::Jobs, Column { key: "count".to_owned(), title: "Jobs".to_owned(), unit: Unit::Count })]
        .into_iter()
        .chain(all)
        .collect()
}

pub fn part(page: &mut Builder) {
    let scope = page.scope;
    page.section("statistics", "Statistics");
    let finished = scope.members(Band::Finished);
    let measures: Vec<Measure> = columns().into_iter().map(|(measure, _)| measure).collect();
    let users = scope.by(By::User).of(&finished).rows(&measures);
    let mut table = Table::of("stats_per_user", "Per user", &users);
    table.named(scope, "User", "User");
    page.table(with_statistics(table));

    let mut rows = scope.by(Band::StartMonth).of(&finished).rows(&measures);
    rows.retain(|row| row.value().index().is_some());
    let mut table = Table::of("stats_per_month", "Per month of Start", &rows);
    table.column("Year", "Year", Unit::Ordinal, |row| row.value().index().map(|month| (month / 12) as f64));
    table.column("Month", "Month", Unit::Ordinal, |row| row.value().index().map(|month| (month % 12 + 1) as f64));
    page.table(with_statistics(table));
}

fn with_statistics(mut table: TableBuilder<Row>) -> Table {
    for (measure, Column { key, title, unit }) in columns() {
        table.figure(&key, &title, unit, measure);
    }
    table
        .note("Over finished jobs that started. Unlimited jobs have no limit accuracy, and resized ones no wait.")
        .done()
}
