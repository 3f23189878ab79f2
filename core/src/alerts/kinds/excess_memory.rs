//! `excess-cpu-memory`: memory that was allocated and never used.

use super::Finder;
use crate::alerts::advice;
use crate::alerts::outcome::{Case, Details, Found, summed};
use crate::alerts::run::{Run, coverage, hours, mean_and_median};
use crate::contract::{Table, Unit};
use crate::format::{MISSING, amount, percent};
use crate::groups::Groups;
use crate::model::{Flags, Job, JobRef, Set, State};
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
    let judged = |mut case: Case| {
        let (unused, given) =
            (run.sum(&case.jobs, unused), run.sum(&case.jobs, |job| tb_hours(job, job.memory.real())));
        let ((mean, median), overall) =
            (mean_and_median(run, &case.jobs, Job::memory_efficiency), 1.0 - unused / given);
        // Job Defense Shield compares whole TB-hours and whole percent.
        let is_within = |share: f64, key| (share * 100.0).round_ties_even() / 100.0 <= rule.number(key);
        case.is_over = unused.round_ties_even() > rule.number("tb_hours_threshold")
            && is_within(overall, "ratio_threshold")
            && is_within(mean, "mean_ratio_threshold")
            && is_within(median, "median_ratio_threshold");
        User { case, unused, overall, mean, median }
    };
    let (mut parts, is_combined) = (Groups::<&str, Vec<JobRef>>::default(), rule.is_on("combine_partitions"));
    for &place in &jobs {
        parts.entry(if is_combined { "" } else { run.partition(&run.job(place)) }).push(place);
    }
    let mut cases: Vec<User> = parts.list.iter().flat_map(|part| run.by_user(&part.1)).map(judged).collect();
    rank_by(&mut cases, |user| user.unused);
    cases.truncate(rule.most("num_top_users"));
    // A user has one row: of the partitions that are past the thresholds, or else of all.
    let over: Set<&str> = cases.iter().filter(|own| own.case.is_over).map(|own| &*own.case.who).collect();
    let counted = cases.iter().filter(|own| own.case.is_over || !over.contains(&*own.case.who));
    let mut counted: Vec<JobRef> = counted.flat_map(|own| own.case.jobs.iter().copied()).collect();
    counted.sort_unstable();
    let mut users: Vec<User> = run.by_user(&counted).into_iter().map(judged).collect();
    rank_by(&mut users, |user| user.unused);
    for user in &mut users {
        user.case.is_over = over.contains(&*user.case.who);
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
        sums: vec![summed("unused_tb_hours", unused)],
        ..Found::default()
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
