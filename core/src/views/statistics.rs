//! Per-user and per-month statistics, with the column names of CSC's slurm-stats.

use super::Builder;
use crate::contract::TableBuilder;
use crate::contract::{Table, Unit};
use crate::model::{Flags, Name};
use crate::query::stats::Moments;
use crate::query::tally::Groups;
use crate::sorting::Order;
use crate::time::{Buckets, Grain};

#[derive(Default)]
struct Statistics {
    count: f64,
    moments: [Moments; 4],
}

pub fn part(page: &mut Builder) {
    let scope = page.scope;
    page.section("statistics", "Statistics");
    let months = scope.extent().map(|extent| Buckets::calendar(extent, Grain::Month, scope.zone()));
    let (mut by_user, mut by_month) = (Groups::<Name, Statistics>::default(), Groups::<usize, Statistics>::default());
    scope.each_job(|_, job, _| {
        if !job.has_started() || !job.state.is_finished() || job.flags.has(Flags::CONTINUED) {
            return;
        }
        let values = [job.cpus.real(), job.wait().map(f64::from), job.elapsed.real(), job.time_efficiency()];
        let month = months.as_ref().zip(job.start.instant()).map(|(months, start)| by_month.entry(months.index(start)));
        for statistics in [by_user.entry(job.user)].into_iter().chain(month) {
            statistics.count += 1.0;
            statistics.moments.iter_mut().zip(values).for_each(|(moments, value)| moments.add(value));
        }
    });
    by_user.list.order_by_key(|user| scope.text(user.0));
    by_month.list.order_by_key(|month| month.0);
    let mut table = Table::of("stats_per_user", "Per user", &by_user.list);
    table
        .column("User", "User", Unit::Text, |user| super::or_unnamed(scope.text(user.0)))
        .link(|user| super::filter_by(crate::Dimension::User, scope.text(user.0)));
    page.table(with_statistics(table));
    let date = |month: usize| months.as_ref().map(|months| scope.zone().date(months.period(month).from));
    let mut table = Table::of("stats_per_month", "Per month of Start", &by_month.list);
    table.column("Year", "Year", Unit::Ordinal, |month| date(month.0).map(|date| f64::from(date.year())));
    table.column("Month", "Month", Unit::Ordinal, |month| date(month.0).map(|date| f64::from(date.month())));
    page.table(with_statistics(table));
}

fn with_statistics<K>(mut table: TableBuilder<(K, Statistics)>) -> Table {
    let measures = [
        ("AllocCPUS", "CPUs", Unit::Amount),
        ("QueueTime", "Wait", Unit::Seconds),
        ("Elapsed", "Elapsed", Unit::Seconds),
        ("TimelimitAccuracy", "Limit used", Unit::Ratio),
    ];
    table.column("count", "Jobs", Unit::Count, |row| row.1.count);
    for (index, (key, title, unit)) in measures.into_iter().enumerate() {
        for (name, value) in [
            ("min", Moments::min as fn(&Moments) -> _),
            ("mean", Moments::mean),
            ("stddev", Moments::stddev),
            ("max", Moments::max),
        ] {
            table
                .column(&format!("{key}_{name}"), &format!("{title} {name}"), unit, |row| value(&row.1.moments[index]));
        }
    }
    table
        .note("Over finished jobs that started. Unlimited jobs have no limit accuracy, and resized ones no wait.")
        .done()
}
