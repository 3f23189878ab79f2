//! `excessive-time-gpu` and `excessive-time-cpu`: time limits far above what completed jobs took.

use super::Finder;
use crate::alerts::advice;
use crate::alerts::outcome::{Case, Details, Found, summed};
use crate::alerts::run::{Run, coverage, mean_and_median};
use crate::contract::{Table, Unit};
use crate::format::{count, percent, plural};
use crate::model::{Flags, Job, State};
use crate::query::JobColumn;
use crate::query::Need;
use crate::query::rank_by;
use crate::settings::alerts::kinds::excessive_time::{MEAN, MEDIAN, OVERALL, SUMMARIZED};

pub const GPU: Finder = Finder {
    needs: &[Need::GpuHours, Need::Limits, Need::States],
    find: |run| find(run, Job::gpu_hours, "GPU"),
    details: |run, case| details(run, case, Job::gpu_hours, JobColumn::Gpus),
};

pub const CPU: Finder = Finder {
    needs: &[Need::CpuHours, Need::Limits, Need::States],
    find: |run| find(run, Job::cpu_hours, "CPU"),
    details: |run, case| details(run, case, Job::cpu_hours, JobColumn::Cpus),
};

type Hours = fn(&Job) -> Option<f64>;

struct User {
    case: Case,
    used: f64,
    unused: f64,
    overall: f64,
    mean: f64,
    median: f64,
}

fn unused(job: &Job, hours: Hours) -> Option<f64> {
    Some(hours(job)? * (job.time_limit.real()? / job.elapsed.real()? - 1.0))
}

fn find(run: &Run, hours: Hours, mode: &str) -> Found {
    let rule = run.rule;
    let completed = run.jobs(|job| job.state == State::Completed && hours(job).is_some_and(|hours| hours > 0.0));
    let mut jobs: Vec<_> =
        completed.iter().copied().filter(|&place| run.job(place).flags.has(Flags::TIME_MEASURED)).collect();
    let (known, mut missed) = (jobs.len(), String::new());
    // Job Defense Shield passes over jobs without a summary, though their limits are known.
    if rule.is_on(SUMMARIZED.key) && jobs.iter().any(|&place| run.job(place).flags.has(Flags::CPU_FROM_JOBSTATS)) {
        jobs.retain(|&place| run.job(place).cpu_seconds_used.is_known());
    }
    if jobs.len() < known {
        missed = format!("Left out for lack of a Jobstats summary: {}.", plural((known - jobs.len()) as f64, "job"));
    }
    let users = run.by_user(&jobs).into_iter().map(|case| {
        let (used, unused) = (run.sum(&case.jobs, hours), run.sum(&case.jobs, |job| unused(job, hours)));
        let (mean, median) = mean_and_median(run, &case.jobs, Job::time_efficiency);
        User { case, used, unused, overall: used / (used + unused), mean, median }
    });
    let mut users: Vec<User> = users.collect();
    rank_by(&mut users, |user| user.unused);
    users.truncate(rule.most("num_top_users"));
    for user in &mut users {
        user.case.is_over = user.unused > rule.number("absolute_thres_hours")
            && user.overall < rule.number(OVERALL.key)
            && user.mean < rule.number(MEAN.key)
            && user.median < rule.number(MEDIAN.key);
        user.case.is_reported = user.case.is_over || rule.is_on("show_all_users");
        user.case.tags = vec![
            ("MODE-UPPER", mode.to_owned()),
            ("AVERAGE", count(user.mean * 100.0)),
            ("OVERALL", percent(user.overall)),
            ("UNUSED-HOURS", count(user.unused)),
        ];
    }
    let key = format!("{}_hours", mode.to_lowercase());
    let table = Table::of("", "", &users)
        .column("user", "User", Unit::Text, |user| user.case.who.as_str())
        .column(&format!("unused_{key}"), &format!("{mode}-hours unused"), Unit::Amount, |user| user.unused)
        .column(&key, &format!("{mode}-hours run"), Unit::Amount, |user| user.used)
        .column("ratio", "Limit used", Unit::Ratio, |user| user.overall)
        .column("mean_ratio", "Mean", Unit::Ratio, |user| user.mean)
        .column("median_ratio", "Median", Unit::Ratio, |user| user.median)
        .column("jobs", "Jobs", Unit::Count, |user| run.job_count(&user.case))
        .note(format!(
            "Completed jobs only. {} Unused hours were asked for, never held.",
            coverage(known, completed.len(), "The limit")
        ))
        .note(missed)
        .done();
    Found {
        table,
        cases: users.into_iter().map(|user| user.case).collect(),
        has_evidence: !jobs.is_empty(),
        sums: vec![summed(&key, hours), summed(&format!("unused_{key}"), move |job| unused(job, hours))],
        ..Found::default()
    }
}

fn details(run: &Run, case: &Case, hours: Hours, size: JobColumn) -> Details {
    let jobs = run.worst_first(case, |job| unused(job, hours));
    let table = run
        .job_table(&jobs, &[JobColumn::Id, size, JobColumn::Elapsed, JobColumn::TimeLimit, JobColumn::TimeEfficiency]);
    Details { table, advice: advice::time(run, &jobs), jobs }
}
