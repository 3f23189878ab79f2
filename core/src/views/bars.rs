//! The Overview's split of the GPU-hours: as one bar, and over time.

use super::Builder;
use super::charts::{self, known};
use crate::Scope;
use crate::chart::{Chart, Ink};
use crate::contract::{Block, Figure};
use crate::fleet::Class;
use crate::format::{amount, percent, plural};
use crate::model::{Evidence, State};
use crate::query::capacity;
use crate::query::tally::{Sum, Tally};
use crate::time::{Buckets, Grain};

const JOB_SHADES: [(&str, Ink); 5] = [
    ("Productive", Ink::Productive),
    ("Low", Ink::Low),
    ("Some activity (peak only)", Ink::Unknown),
    ("At 0%", Ink::Idle),
    ("Unmeasured", Ink::Unmeasured),
];
const OUTCOME_SHADES: [(&str, Ink); 3] =
    [("Other jobs", Ink::Unknown), ("Failed", Ink::Nth(6)), ("Timed out", Ink::Nth(7))];

/// Its label, its colour, its hours and their path in the JSON report.
type Piece = (&'static str, Ink, f64, String);

fn split(pieces: Vec<Piece>) -> Block {
    let total: f64 = pieces.iter().map(|piece| piece.2).sum();
    let part = |(label, ink, hours, path): Piece| {
        Some((ink, Figure { path, ..known(label, hours, amount, percent(hours / total))? }))
    };
    Block::Split(pieces.into_iter().filter(|piece| piece.2 > 0.0).filter_map(part).collect())
}

pub fn telemetry_split(page: &mut Builder) {
    let (scope, usage) = (page.scope, page.scope.usage());
    let hours = |class: Class| usage.hours[class as usize];
    let is_waste = |class: Class| class.is_wasteful() && scope.fleet().has_allocation;
    let piece = |class: Class| {
        let shown = if is_waste(class) { hours(class) - usage.brief[class as usize] } else { hours(class) };
        let path = if shown == hours(class) { format!("telemetry.gpu_hours.{}", class.key()) } else { String::new() };
        (class.label(), charts::class_ink(class), shown, path)
    };
    let mut pieces: Vec<_> = Class::ALL.into_iter().map(piece).collect();
    pieces.insert(
        Class::Ghost as usize,
        ("Brief pauses", Ink::Brief, usage.brief_hours, "telemetry.brief_gpu_hours".to_owned()),
    );
    if usage.held_hours > 0.0 && usage.total_hours() > usage.held_hours * (1.0 + 1e-9) {
        page.text(format!("Shares of all {} GPU-hours of capacity, allocated or not:", amount(usage.total_hours())));
    }
    page.add(split(pieces));
}

pub fn job_split(page: &mut Builder, total: &Tally) {
    let (scope, allocated) = (page.scope, total[Sum::GpuHours]);
    if allocated == 0.0 {
        return;
    }
    let pieces = |shades: &[(&'static str, Ink)], hours: &[f64]| -> Vec<Piece> {
        shades.iter().zip(hours).map(|(shade, &hours)| (shade.0, shade.1, hours, String::new())).collect()
    };
    let mut pieces = match total.ended(Sum::FailedGpuHours).zip(total.ended(Sum::TimeoutGpuHours)) {
        Some((failed, timed_out)) if total.measured_gpu_hours() == 0.0 => {
            let others = Some(allocated - failed - timed_out).filter(|&hours| hours > 1e-9 * allocated);
            pieces(&OUTCOME_SHADES, &[others.unwrap_or(0.0), failed, timed_out])
        }
        _ => {
            let [low, peak_only, zero, unmeasured] =
                [Sum::LowGpuHours, Sum::PeakOnlyGpuHours, Sum::ZeroGpuHours, Sum::UnmeasuredGpuHours]
                    .map(|sum| total[sum]);
            pieces(&JOB_SHADES, &[total.productive_gpu_hours(), low, peak_only, zero, unmeasured])
        }
    };
    // What a filter or the job records leave out was not therefore free.
    let is_whole = scope.filter.terms.is_empty() && !scope.has_samples();
    if let Some((entered, period)) = is_whole.then(|| capacity::entered(scope)).flatten().zip(scope.covered())
        && let Some((cards, capacity)) = entered.most_cards.zip(entered.capacity_hours)
    {
        let basis = format!("{} by {}, {}", plural(cards, "GPU"), entered.basis, period.label(scope.zone()));
        if capacity >= allocated {
            page.text(format!("Shares of all {} GPU-hours of capacity ({basis}):", amount(capacity)));
            pieces.push(("Unallocated", Ink::Unallocated, capacity - allocated, String::new()));
        } else {
            page.text(format!("Shares of the allocated GPU-hours, which exceed the capacity given ({basis}):"));
        }
    }
    page.add(split(pieces));
}

pub fn telemetry_trend(scope: &Scope) -> Option<Chart> {
    let period = scope.fleet().sampled()?.intersect(scope.period());
    let (grain, shades) = (Grain::fitting(period), charts::shades());
    let buckets = Buckets::calendar(period, grain, scope.zone());
    let mut hours = vec![vec![0.0; buckets.count()]; shades.len()];
    scope.each_share(&mut |share| {
        buckets
            .spread(share.from, share.to, |bucket, part| hours[charts::shade(share.span)][bucket] += part * share.hours)
    });
    let chart =
        charts::calendar(scope, "trend", &format!("GPU-hours per {}", grain.noun()), "GPU-hours", &buckets, grain);
    Chart { series: charts::stacked(&shades, hours), ..chart }.unless_blank()
}

pub fn job_trend(scope: &Scope, total: &Tally) -> Option<Chart> {
    let period = scope.covered()?;
    let grain = Grain::fitting(period);
    let buckets = Buckets::calendar(period, grain, scope.zone());
    let (has_gpus, is_measured, has_cpus) =
        (total[Sum::GpuHours] > 0.0, total.measured_gpu_hours() > 0.0, total[Sum::CpuHours] > 0.0);
    let (noun, shades): (&str, &[(&str, Ink)]) = match () {
        _ if is_measured => ("GPU-hours", &JOB_SHADES),
        _ if has_gpus || has_cpus => (if has_gpus { "GPU-hours" } else { "CPU-hours" }, &OUTCOME_SHADES),
        _ => ("Jobs", &[("Jobs", Ink::Unknown)]),
    };
    let mut sums = vec![[0.0; 5]; buckets.count()];
    let is_of_jobs = noun == "Jobs";
    scope.each_of(if has_gpus { scope.gpu_jobs() } else { &scope.selected }, |_, job, share| {
        let Some(run) = job.place_in_time().map(|run| run.intersect(period)) else { return };
        let count = if has_gpus { job.gpus } else { job.cpus }.real().unwrap_or(0.0);
        let (mut parts, mut hours) = ([0.0; 5], job.elapsed.real().unwrap_or(0.0) / 3600.0 * share);
        if is_of_jobs {
            (parts[0], hours) = (1.0, 1.0);
        } else if count == 0.0 {
            return;
        } else if is_measured {
            let [measured, low, zero] = [job.measured_gpus, job.low_gpus, job.zero_gpus].map(f64::from);
            parts = [measured - low - zero, low, 0.0, zero, 0.0];
            parts[if job.evidence == Evidence::Peak { 2 } else { 4 }] = count - measured;
        } else {
            parts[usize::from(job.state.is_failure()) + 2 * usize::from(job.state == State::Timeout)] = count;
        }
        let to = if is_of_jobs { run.from } else { run.to };
        buckets.spread(run.from as f64, to as f64, |bucket, part| {
            (0..5).for_each(|shade| sums[bucket][shade] += parts[shade] * hours * part)
        });
    });
    let chart = charts::calendar(scope, "trend", &format!("{noun} per {}", grain.noun()), noun, &buckets, grain);
    Chart {
        series: charts::stacked(shades, (0..5).map(|shade| sums.iter().map(|sums| sums[shade]).collect()).collect()),
        ..chart
    }
    .unless_blank()
}
