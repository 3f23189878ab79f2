//! `low-gpu-efficiency` and `low-cpu-efficiency`: large users who use little of what they hold.

use super::Finder;
use crate::Dimension;
use crate::alerts::advice;
use crate::alerts::outcome::{Case, Details, Found, summed};
use crate::alerts::run::{Run, coverage, has_gpus, hours};
use crate::contract::{Table, Unit};
use crate::format::percent;
use crate::model::{Flags, Job, JobRef, Map, Name};
use crate::query::JobColumn;
use crate::query::Need;
use crate::query::{rank_by, ratio};

pub const GPU: Finder = Finder {
    needs: &[Need::GpuHours, Need::GpuUse],
    find: |run| {
        let all = run.jobs(has_gpus);
        let mut jobs = run.jobs(|job| gpu_use(job).is_some());
        let note = coverage(jobs.len(), all.len(), "Mean GPU utilization");
        if let Some(most) = run.rule.limit("gpu_mem_eff_pct") {
            jobs.retain(|&place| gpu_memory_share(run, place).is_some_and(|share| share * 100.0 <= most));
        }
        let mut found = find(run, &jobs, Job::gpu_hours, gpu_use, ("gpu_hours", "GPU-hours"));
        found.table.notes = vec![note, run.gpu_evidence(&all)];
        let mut is_session = Map::<Name, bool>::default();
        for case in &mut found.cases {
            case.unused_gpu_hours = Some(run.sum(&case.jobs, unused_gpu_hours));
            case.tags.push(("HINT", hint(run, case, &mut is_session).to_owned()));
            case.tags.push(("EVIDENCE", run.gpu_sources(&case.jobs)));
            case.tags.push(("GPU-MEM-PCT", run.rule.limit("gpu_mem_eff_pct").unwrap_or(100.0).to_string()));
        }
        found
    },
    details: |run, case| {
        let jobs = run.worst_first(case, unused_gpu_hours);
        let table =
            run.job_table(&jobs, &[JobColumn::Id, JobColumn::Gpus, JobColumn::GpuHours, JobColumn::GpuUtilization]);
        Details { table, advice: advice::gpus(run, &jobs), jobs }
    },
};

pub const CPU: Finder = Finder {
    needs: &[Need::CpuUse],
    find: |run| {
        let jobs = run.jobs(|job| cpu_use(job).is_some());
        let mut found = find(run, &jobs, Job::cpu_hours, cpu_use, ("cpu_hours", "CPU-hours"));
        found.table.notes.push(coverage(jobs.len(), run.jobs(|_| true).len(), "CPU use"));
        found
    },
    details: |run, case| {
        let jobs = run.worst_first(case, |job| cpu_use(job).map(|(used, given)| given - used));
        let table =
            run.job_table(&jobs, &[JobColumn::Id, JobColumn::Cpus, JobColumn::CpuHours, JobColumn::CpuEfficiency]);
        Details { table, advice: advice::cores(run, &jobs), jobs }
    },
};

/// Hours used, and hours measured.
type Use = fn(&Job) -> Option<(f64, f64)>;

fn gpu_use(job: &Job) -> Option<(f64, f64)> {
    let measured = f64::from(job.measured_gpus) * hours(job)?;
    Some((job.gpu_utilization()? * measured, measured))
}

fn unused_gpu_hours(job: &Job) -> Option<f64> {
    gpu_use(job).map(|(used, given)| given - used)
}

/// For the kind of job that left the most unused.
fn hint(run: &Run, case: &Case, is_session: &mut Map<Name, bool>) -> &'static str {
    let (sessions, batch): (Vec<JobRef>, Vec<JobRef>) = case.jobs.iter().partition(|&&place| {
        let name = run.job(place).name;
        *is_session.entry(name).or_insert_with(|| crate::query::is_interactive(run.scope.text(name)))
    });
    if run.sum(&sessions, unused_gpu_hours) > run.sum(&batch, unused_gpu_hours) {
        "A notebook or other session holds its GPU while it waits for you: release it when it is\nnot in use, or give it an idle timeout."
    } else {
        "A GPU often waits for its data: more loader workers or larger batches can help."
    }
}

fn cpu_use(job: &Job) -> Option<(f64, f64)> {
    Some((job.cpu_seconds_used.real()? / 3600.0, job.cpu_hours()?)).filter(|_| job.flags.has(Flags::CPU_MEASURED))
}

fn gpu_memory_share(run: &Run, place: JobRef) -> Option<f64> {
    let gpus = run.scope.jobs().readings(place);
    let shares = gpus.iter().map(|gpu| ratio(gpu.peak_memory.real()?, gpu.total_memory.real()?));
    ratio(shares.sum::<Option<f64>>()?, gpus.len() as f64)
}

struct User {
    case: Case,
    measured: f64,
    allocated: f64,
    efficiency: f64,
}

fn find(run: &Run, jobs: &[JobRef], allocated: fn(&Job) -> Option<f64>, used: Use, unit: (&str, &str)) -> Found {
    // A share of one's own hours would always be all of them.
    let everyone = run.without(&[Dimension::User, Dimension::Account]);
    let (rule, total) = (run.rule, run.sum(&everyone.as_ref().unwrap_or(run).pool, allocated));
    let mut held = Map::<Name, f64>::default();
    run.pool
        .iter()
        .map(|&place| run.job(place))
        .for_each(|job| *held.entry(job.user).or_default() += allocated(&job).unwrap_or(0.0));
    let users = run.by_user(jobs).into_iter().map(|case| {
        let measured = run.sum(&case.jobs, |job| Some(used(job)?.1));
        let efficiency = run.sum(&case.jobs, |job| Some(used(job)?.0)) / measured;
        User { measured, efficiency, allocated: held[&run.job(case.jobs[0]).user], case }
    });
    let mut users: Vec<User> = users.collect();
    rank_by(&mut users, |user| user.measured);
    users.truncate(rule.most("num_top_users"));
    for (rank, user) in users.iter_mut().enumerate() {
        // Job Defense Shield compares whole numbers.
        user.case.is_over = (user.efficiency * 100.0).round_ties_even() <= rule.number("eff_thres_pct")
            && (user.allocated / total * 100.0).round_ties_even() >= rule.number("proportion_thres_pct")
            && user.measured.round_ties_even() >= rule.number("absolute_thres_hours");
        user.case.is_reported = user.case.is_over || rule.is_on("show_all_users");
        let target = format!("{}%", rule.number("eff_target_pct"));
        user.case.tags = vec![("EFFICIENCY", percent(user.efficiency)), ("TARGET", target), ("RANK", most(rank + 1))];
    }
    let table = Table::of("", "", &users)
        .column("user", "User", Unit::Text, |user| user.case.who.as_str())
        .column(unit.0, unit.1, Unit::Amount, |user| user.measured)
        .column("efficiency", "Efficiency", Unit::Ratio, |user| user.efficiency)
        .column("proportion", "Share of all", Unit::Ratio, |user| ratio(user.allocated, total))
        .column("jobs", "Jobs", Unit::Count, |user| run.job_count(&user.case))
        .column("coverage", "Measured", Unit::Ratio, |user| ratio(user.measured, user.allocated))
        .done();
    Found {
        table,
        cases: users.into_iter().map(|user| user.case).collect(),
        has_evidence: !jobs.is_empty(),
        sums: vec![summed(unit.0, move |job| Some(used(job)?.1))],
        ..Found::default()
    }
}

/// As in “you used the 2nd most hours”.
fn most(number: usize) -> String {
    let suffix = if (11..=13).contains(&(number % 100)) { None } else { ["th", "st", "nd", "rd"].get(number % 10) };
    if number == 1 { "the most".to_owned() } else { format!("the {number}{} most", suffix.unwrap_or(&"th")) }
}
