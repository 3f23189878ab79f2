//! Other ways to look at jobs. They overlap waste and each other, so they are never added together.

use crate::contract::{Table, Unit};
use crate::format::{amount, percent, plural};
use crate::query::Measure::*;
use crate::query::{Band, By, Need, Row, Split, Value};
use crate::views::Builder;
use crate::views::charts::{self, FAILED, TIMED_OUT};

const LISTED_IDS: usize = 4;
const MOST_BARS: usize = 10;

pub fn zero(page: &mut Builder) {
    let scope = page.scope;
    page.section("zero", "GPUs at 0%");
    if page.lacks(Need::GpuUse) {
        return;
    }
    if scope.figure(ZeroGpuHours).is_none() {
        return page.answer("None of the selected jobs has a GPU that was measured for its whole run.");
    }
    let mut users =
        scope.by(By::User).ranked(&[ZeroGpuHours]).rows(&[ZeroGpuShare, ZeroGpuCost, ZeroGpuJobs, WasteGpuHours]);
    users.retain(|user| user.has(ZeroGpuHours));
    page.answer(format!(
        "{} had {} with a GPU that was never used.",
        plural(users.len() as f64, "user"),
        plural(scope.figure(ZeroGpuJobs).unwrap_or(0.0), "job")
    ));
    let with_zero = scope.jobs_where(|job| job.zero_gpus > 0);
    let jobs = scope.by(By::User).and(By::Job).among(&with_zero).ranked(&[ZeroGpuHours]).rows(&[]);
    let mut of_user = crate::model::Map::<&Value, Vec<&Row>>::default();
    jobs.iter().for_each(|job| of_user.entry(job.value()).or_default().push(job));
    let ids = |user: &Row| {
        let own = of_user.get(user.value())?;
        let ids: Vec<_> = own.iter().take(LISTED_IDS).map(|job| job.value_in(1).label(scope)).collect();
        Some(ids.join(", ") + if own.len() > LISTED_IDS { " +" } else { "" })
    };
    let table = Table::of("zero_gpu_by_user", "", &users)
        .named(scope, "user", "User")
        .figure("jobs", "Jobs", Unit::Count, ZeroGpuJobs)
        .figure("gpu_hours", "GPU-hours at 0%", Unit::Amount, ZeroGpuHours)
        .figure("share", "Of their measured", Unit::Ratio, ZeroGpuShare)
        .figure("cost", &scope.settings().pricing.title("Cost of those"), Unit::Money, ZeroGpuCost)
        .figure(WasteGpuHours.key(), "All their wasted GPU-hours", Unit::Amount, WasteGpuHours)
        .column("job_ids", "Worst jobs", Unit::Prose, ids)
        .note("Hours at 0% are Job Defense Shield's measure, which the alerts use: only GPUs that stayed at 0% for a whole job, with a MIG slice as one GPU. Waste also has the long pauses of GPUs that worked.")
        .done();
    page.table(table);
}

pub fn failed(page: &mut Builder) {
    let scope = page.scope;
    page.section("failed", "Failed and timed-out jobs");
    let has_gpus = scope.figure(JobGpuHours) > Some(0.0);
    if page.lacks(Need::States) || !has_gpus && page.lacks(Need::CpuHours) {
        return;
    }
    let (noun, all, failed, timed_out) = match has_gpus {
        true => ("GPU-hours", JobGpuHours, FailedHours, TimedOutHours),
        false => ("CPU-hours", CpuHours, FailedCpuHours, TimedOutCpuHours),
    };
    let total = scope.total(&[all, failed, timed_out]);
    let [all, of_failed, of_timed_out] = [all, failed, timed_out].map(|measure| amount(total.or_zero(measure)));
    page.answer(format!("Of the {all} {noun} that jobs held, {of_failed} went to jobs that failed and {of_timed_out} to jobs that timed out."));
    let measures = [FailedHours, TimedOutHours, FailedCpuHours, TimedOutCpuHours];
    let mut users = scope
        .by(Split::Explained(By::User))
        .resting_on(Band::Ending)
        .ranked(&[EndedBadlyHours, EndedBadlyCpuHours])
        .rows(&measures);
    users.retain(|user| user.has(EndedBadlyHours) || user.has(EndedBadlyCpuHours));
    let first =
        &users[..users.iter().take(MOST_BARS).take_while(|user| user.has(failed) || user.has(timed_out)).count()];
    let series = vec![charts::bars(FAILED, first, failed), charts::bars(TIMED_OUT, first, timed_out)];
    page.chart(|| charts::ranking(scope, "failed", "User", noun, first, series));
    let gpu_hours = |user: &Row, measure| user.get(measure).or(scope.facets().counts_gpus.then_some(0.0));
    let table = Table::of("failed_by_user", "", &users)
        .named(scope, "user", "User")
        .column("failed_gpu_hours", "Failed GPU-hours", Unit::Amount, |user| gpu_hours(user, FailedHours))
        .summing(FailedHours)
        .column("timeout_gpu_hours", "Timed-out GPU-hours", Unit::Amount, |user| gpu_hours(user, TimedOutHours))
        .summing(TimedOutHours)
        .figure("failed_cpu_hours", "Failed CPU-hours", Unit::Amount, FailedCpuHours)
        .figure("timeout_cpu_hours", "Timed-out CPU-hours", Unit::Amount, TimedOutCpuHours)
        .note("A job that checkpoints loses little by timing out. These hours stand beside waste, and overlap it.")
        .done();
    page.table(table);
}

pub fn unused(page: &mut Builder) {
    let scope = page.scope;
    page.section("unused", "Unused cores, memory and time");
    let total = scope.total(&[UnusedCpuHours, UnusedCpuShare, UnusedGibHours, UnusedGibShare]);
    let part = |hours, share, noun: &str| {
        Some(format!("{} {noun} ({})", amount(total.get(hours)?), percent(total.get(share)?)))
    };
    let parts = [
        part(UnusedCpuHours, UnusedCpuShare, "core-hours"),
        part(UnusedGibHours, UnusedGibShare, "GiB-hours of memory"),
    ];
    let unused: Vec<String> = parts.into_iter().flatten().collect();
    if !unused.is_empty() {
        page.answer(format!("Finished jobs left {} unused.", unused.join(" and ")));
    }
    let unused = [UnusedCpuHours, UnusedGibHours, UnusedLimitHours];
    let mut users =
        scope.by(By::User).ranked(&unused).rows(&[CpuEfficiency, MemoryEfficiency, TimeEfficiency, CpuCoverage]);
    users.retain(|user| unused.iter().any(|&measure| user.get(measure).is_some()));
    let table = Table::of("unused_by_user", "", &users)
        .named(scope, "user", "User")
        .measure(scope, UnusedCpuHours)
        .measure(scope, CpuEfficiency)
        .figure("unused_memory_gib_hours", "Unused GiB-hours", Unit::Amount, UnusedGibHours)
        .measure(scope, MemoryEfficiency)
        .figure("unused_limit_hours", "Unused hours of limit", Unit::Amount, UnusedLimitHours)
        .measure(scope, TimeEfficiency)
        .figure("cpu_coverage", "CPU-hours measured", Unit::Ratio, CpuCoverage)
        .note("Ratios of sums over finished, measured jobs. An over-long limit holds nothing, but delays the job's start.")
        .done();
    page.table(table);
    let _ = page.lacks(Need::CpuUse) || page.lacks(Need::MemoryUse);
}
