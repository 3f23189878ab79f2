//! `excess-cpu-memory`: memory that was allocated and never used.

use super::Finder;
use crate::alerts::advice;
use crate::alerts::outcome::{Case, Details, Found, summed};
use crate::alerts::run::{Run, coverage, hours, mean_and_median};
use crate::contract::{Table, Unit};
use crate::format::{MISSING, amount, percent};
use crate::model::{Flags, Job, State};
use crate::query::JobColumn;
use crate::query::Need;
use crate::query::{rank_by, ratio};

/// Job Defense Shield's TB, which a site's thresholds are in.
const GIB_PER_TB: f64 = 1000.0;

pub const FINDER: Finder = Finder { needs: &[Need::MemoryUse, Need::CpuHours], find, details };

struct User {
    case: Case,
    unused: f64,
    overall: f64,
    mean: f64,
    median: f64,
}

fn tb_hours(job: &Job, mib: Option<f64>) -> Option<f64> {
    Some(mib? / 1024.0 / GIB_PER_TB * hours(job)?)
}

fn unused(job: &Job) -> Option<f64> {
    tb_hours(job, Some(job.memory.real()? - job.peak_memory.real()?))
}

fn find(run: &Run) -> Found {
    let rule = run.rule;
    let [cores, memory, fraction] = ["cores_per_node", "mem_per_node", "cores_fraction"].map(|key| rule.limit(key));
    // A job that fills its nodes, or takes no more memory than comes with its cores, keeps nobody out.
    let keeps_others_out = |job: &Job| {
        let (cpus, nodes, gib) = (job.cpus.real()?, job.nodes.real().unwrap_or(1.0), job.memory.real()? / 1024.0);
        let leaves_cores = cores.zip(fraction).is_none_or(|(cores, fraction)| cpus / nodes <= cores * fraction);
        Some(leaves_cores && cores.zip(memory).is_none_or(|(cores, memory)| gib / cpus > memory / cores))
    };
    let measured = run.jobs(|job| job.flags.has(Flags::MEMORY_MEASURED)).len();
    let jobs = run.jobs(|job| {
        job.flags.has(Flags::MEMORY_MEASURED) && job.state != State::OutOfMemory && keeps_others_out(job) == Some(true)
    });
    let users = run.by_user(&jobs).into_iter().map(|case| {
        let (unused, given) =
            (run.sum(&case.jobs, unused), run.sum(&case.jobs, |job| tb_hours(job, job.memory.real())));
        let (mean, median) = mean_and_median(run, &case.jobs, Job::memory_efficiency);
        User { case, unused, overall: 1.0 - unused / given, mean, median }
    });
    let mut users: Vec<User> = users.collect();
    rank_by(&mut users, |user| user.unused);
    users.truncate(rule.most("num_top_users"));
    for user in &mut users {
        // Job Defense Shield compares whole TB-hours and whole percent.
        let is_within = |share: f64, key| (share * 100.0).round_ties_even() / 100.0 <= rule.number(key);
        user.case.is_over = user.unused.round_ties_even() > rule.number("tb_hours_threshold")
            && is_within(user.overall, "ratio_threshold")
            && is_within(user.mean, "mean_ratio_threshold")
            && is_within(user.median, "median_ratio_threshold");
        user.case.is_reported = user.case.is_over || rule.is_on("show_all_users");
        let node_tb_hours =
            memory.zip(run.window).map(|(memory, window)| memory / GIB_PER_TB * window.seconds() as f64 / 3600.0);
        let nodes = node_tb_hours.and_then(|node| ratio(user.unused, node));
        user.case.tags = vec![
            ("PERCENT", percent(user.mean)),
            ("OVERALL", percent(user.overall)),
            ("UNUSED", amount(user.unused)),
            ("NUM-WASTED-NODES", nodes.map_or(MISSING.to_owned(), amount)),
        ];
    }
    let table = Table::of("", "", &users)
        .column("user", "User", Unit::Text, |user| user.case.who.as_str())
        .column("unused_tb_hours", "TB-hours unused", Unit::Amount, |user| user.unused)
        .column("ratio", "Memory used", Unit::Ratio, |user| user.overall)
        .column("mean_ratio", "Mean", Unit::Ratio, |user| user.mean)
        .column("median_ratio", "Median", Unit::Ratio, |user| user.median)
        .column("jobs", "Jobs", Unit::Count, |user| run.job_count(&user.case))
        .note(coverage(measured, run.jobs(|_| true).len(), "Peak memory"))
        .done();
    Found {
        table,
        cases: users.into_iter().map(|user| user.case).collect(),
        has_evidence: measured > 0,
        loss: None,
        sums: vec![summed("unused_tb_hours", unused)],
    }
}

fn details(run: &Run, case: &Case) -> Details {
    let jobs = run.worst_first(case, unused);
    let table = run.job_table(
        &jobs,
        &[JobColumn::Id, JobColumn::Elapsed, JobColumn::PeakMemory, JobColumn::Memory, JobColumn::MemoryEfficiency],
    );
    Details { table, advice: advice::cpu_memory(run, &jobs), jobs }
}
