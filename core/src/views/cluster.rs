//! The cluster review: capacity, users and outcomes, overall and for each partition, GPU model or account.

use super::Builder;
use super::{dimensions, or_unnamed};
use crate::contract::{Table, Unit};
use crate::format::{amount, percent, plural};
use crate::model::Flags;
use crate::query::Need;
use crate::query::capacity::occupancy;
use crate::query::outcomes::Outcomes;
use crate::query::ratio;
use crate::query::tally::{Grouping, key_text};
use crate::sorting::Order;
use crate::{Dimension, Scope};

pub fn part(page: &mut Builder) {
    let scope = page.scope;
    page.section("cluster", "Cluster");
    let mut choices = dimensions(scope, &[Dimension::Partition, Dimension::GpuModel, Dimension::Account]);
    if choices.is_empty() {
        choices.push((Dimension::Partition, "partition", "Partition"));
    }
    let chosen = page.groupings("usage.by", "Per", &choices);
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

fn capacity(page: &mut Builder, dimension: Dimension) {
    let rows = occupancy(page.scope, dimension);
    let Some(all) = rows.first() else { return };
    page.answer(match all.provided_hours {
        Some(provided) => format!(
            "{} of {} GPU-days provided were allocated ({}).",
            amount(all.used_hours / 24.0),
            amount(provided / 24.0),
            percent(all.used_hours / provided)
        ),
        None => format!(
            "{} GPU-days were allocated, on at least {}.",
            amount(all.used_hours / 24.0),
            plural(all.peak_in_use.unwrap_or(f64::NAN), "GPU")
        ),
    });
    let days = |hours: Option<f64>| hours.map(|hours| hours / 24.0);
    let is_lacking = rows.iter().any(|row| row.provided_hours.is_none());
    let is_mixed = rows.iter().any(|row| row.is_sampled != all.is_sampled);
    let table = Table::of(&format!("cluster_by_{}", dimension.key()), "", &rows)
        .column("name", dimension.label(), Unit::Text, |row| &*row.name)
        .column("gpu_days_used", "GPU-days used", Unit::Amount, |row| row.used_hours / 24.0)
        .column("gpu_days_provided", "GPU-days provided", Unit::Amount, |row| days(row.provided_hours))
        .column("gpu_days_capacity", "GPU-days if never down", Unit::Amount, |row| days(row.capacity_hours))
        .column("mean_cards", "GPUs available, mean", Unit::Amount, |row| row.mean_cards)
        .column("max_cards", "GPUs installed", Unit::Count, |row| row.most_cards)
        .column("peak_in_use", "Peak in use", Unit::Count, |row| row.peak_in_use)
        .column("occupied_rate", "Occupied", Unit::Ratio, |row| row.rate())
        .column("gpu_utilization", "Utilization", Unit::Ratio, |row| row.utilization)
        .column("capacity_source", "Capacity from", Unit::Prose, |row| &*row.basis)
        .note("Occupied is used ÷ provided. Utilization is the mean activity of allocated, measured GPUs.")
        .note(if is_mixed { "A row with capacity from telemetry counts use by the samples, and the others by the job records. The two differ a little, so the rows need not add up to Overall." } else { "" })
        .note(if is_lacking { "For capacity, enter GPU counts in Settings, or drop the output of sinfo -N -o '%N|%P|%G' or sreport -P -T gres/gpu cluster utilization." } else { "" })
        .done();
    page.table(table);
}

/// In all the data. The second record of a resized job starts before its Submit, and is exported even without -D.
fn has_any_rerun(scope: &Scope) -> bool {
    scope.jobs().pages.iter().any(|page| {
        let mut reruns =
            (0..page.rows).filter(|&row| page.columns.flags[row].has(Flags::RERUN)).map(|row| page.columns.get(row));
        reruns.any(|job| job.start.get().zip(job.submit.get()).is_none_or(|(start, submit)| start >= submit))
    })
}

fn outcomes(page: &mut Builder, dimension: Dimension) {
    let scope = page.scope;
    let mut groups: Vec<_> = Outcomes::grouped(scope, Grouping::By(dimension))
        .into_iter()
        .map(|group| (or_unnamed(key_text(scope, dimension, group.0)), group.1))
        .collect();
    groups.order_by_key(|group| group.0);
    let overall = (!groups.is_empty()).then(|| ("Overall", Outcomes::overall(groups.iter().map(|group| &group.1))));
    let rows: Vec<_> = overall.into_iter().chain(groups).collect();
    let (has_states, has_users) = (Need::States.is_met(scope), Need::Users.is_met(scope));

    let has_reruns = rows.iter().any(|row| row.1.retried > 0.0) || has_any_rerun(scope);
    let mut table = Table::of(&format!("outcomes_by_{}", dimension.key()), "Outcomes", &rows);
    table
        .column("name", dimension.label(), Unit::Text, |row| row.0)
        .column("users", "Users", Unit::Count, |row| has_users.then_some(row.1.named_users(false)))
        .column("active_users", "Active", Unit::Count, |row| has_users.then_some(row.1.named_users(true)))
        .column("submitted", "Submitted", Unit::Count, |row| row.1.submitted)
        .column("run", "Run", Unit::Count, |row| row.1.run);
    type Count = fn(&Outcomes) -> f64;
    let counts: [(&str, &str, bool, Count); 4] = [
        ("retried", "Retry rate", has_states && has_reruns, |own| own.retried),
        ("succeeded", "Success rate", has_states, |own| own.succeeded),
        ("failed", "Failure rate", has_states, |own| own.failed),
        ("stopped", "Stop rate", has_states, |own| own.stopped),
    ];
    for (key, rate, is_known, count) in counts {
        table.column(key, &crate::format::capitalize(key), Unit::Count, |row| is_known.then(|| count(&row.1)));
        table.column(&format!("{key}_rate"), rate, Unit::Ratio, |row| {
            ratio(count(&row.1), row.1.finished()).filter(|_| is_known)
        });
    }
    table
        .column("failure_exit_codes", "Failure exit codes", Unit::Prose, |row| {
            let mut codes: Vec<_> = row.1.exit_codes.iter().collect();
            codes.order_by_key(|code| (-*code.1 as i64, code.0));
            codes.iter().take(4).map(|(exit, count)| format!("{}:{} ({count})", *exit >> 8, *exit & 255)).collect::<Vec<_>>().join(", ")
        })
        .note("Rates are of finished jobs. Failed includes timeouts; stopped is cancelled, preempted or past its deadline. Retries need an export with -D, and are unknown unless the data shows one.");
    page.table(table.done());
    let table = Table::of(&format!("times_by_{}", dimension.key()), "Waiting and running", &rows)
        .column("name", dimension.label(), Unit::Text, |row| row.0)
        .column("mean_wait_seconds", "Mean wait", Unit::Seconds, |row| row.1.waits.mean())
        .column("max_wait_seconds", "Longest wait", Unit::Seconds, |row| row.1.waits.max())
        .column("mean_run_seconds", "Mean run", Unit::Seconds, |row| row.1.runs.mean())
        .column("max_run_seconds", "Longest run", Unit::Seconds, |row| row.1.runs.max())
        .column("long_rate", "Over 48 hours", Unit::Ratio, |row| ratio(row.1.long_runs, row.1.runs.count))
        .column("short_rate", "Under 30 minutes", Unit::Ratio, |row| ratio(row.1.short_runs, row.1.runs.count))
        .note("Over the runs that started. A wait is Start minus Submit.")
        .done();
    page.table(table);
}
