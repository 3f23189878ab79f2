//! `excess-cpu-memory`: memory that was allocated and never used.

use super::{JOBS_SHOWN, SHOW_ALL, letter, top_users};
use crate::alerts::kind::Audience;
use crate::alerts::outcome::{Case, Details, Found};
use crate::alerts::run::{Run, coverage, hours, mean_and_median};
use crate::alerts::{Kind, Parameter, advice};
use crate::analysis::{rank_by, ratio};
use crate::format::{MISSING, amount, percent};
use crate::model::{Flags, Job, State};
use crate::report::{Need, Table, Unit};
use crate::settings::ValueKind::{Amount, Ratio};

/// Job Defense Shield's TB, which a site's thresholds are in.
const GIB_PER_TB: f64 = 1000.0;

pub const KIND: Kind = Kind {
    name: "excess-cpu-memory",
    title: "Excess CPU memory",
    purpose: "Finds users whose jobs peaked far below the memory they held.",
    subject: "Memory requests of your jobs on <CLUSTER>",
    template: letter![
        "In <PERIOD>, your jobs on <CLUSTER> used <OVERALL> of the memory they held, at their",
        "peak. These left the most unused:",
        "\n<TABLE>\n",
        "Other jobs cannot use memory that is held, and smaller requests start sooner.",
        "\n<SBATCH>",
    ],
    placeholders: &["PERCENT", "OVERALL", "UNUSED", "NUM-WASTED-NODES"],
    thresholds: &[
        Parameter::new("tb_hours_threshold", "Unused TB-hours above", Amount, "10"),
        Parameter::new("ratio_threshold", "Share used at most", Ratio, "0.35"),
        Parameter::new("mean_ratio_threshold", "Mean share at most", Ratio, "1"),
        Parameter::new("median_ratio_threshold", "Median share at most", Ratio, "1"),
        Parameter::new("cores_per_node", "Cores per node", Amount, ""),
        Parameter::new("mem_per_node", "Memory per node (GB)", Amount, ""),
        Parameter::new("cores_fraction", "Only jobs with at most this share of a node's cores", Ratio, ""),
        top_users("15"),
        SHOW_ALL,
        JOBS_SHOWN,
    ],
    starter: &[],
    audience: Audience::Users,
    needs: &[Need::MemoryUse, Need::CpuHours],
    find,
    details,
};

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
    Found { table, cases: users.into_iter().map(|user| user.case).collect(), has_evidence: measured > 0 }
}

fn details(run: &Run, case: &Case) -> Details {
    let jobs = run.worst_first(case, unused);
    let table =
        run.job_table(&jobs, &["job_id", "elapsed_seconds", "peak_memory_mib", "memory_mib", "memory_efficiency"]);
    Details { table, advice: advice::cpu_memory(run, &jobs), jobs }
}
