//! `zero-util-gpu-hours`: GPUs that a job held and never used.

use super::Finder;
use crate::alerts::advice;
use crate::alerts::outcome::{Case, Details, Found, ID_COLUMN, summed};
use crate::alerts::run::{Run, has_gpus};
use crate::contract::{Table, Unit};
use crate::format::amount;
use crate::model::{Evidence, Job};
use crate::query::JobColumn;
use crate::query::Need;
use crate::query::rank_by;

pub const FINDER: Finder = Finder { needs: &[Need::GpuHours, Need::GpuUse], find, details };

fn find(run: &Run) -> Found {
    let jobs = run.jobs(has_gpus);
    let users = run.by_user(&run.jobs(|job| has_gpus(job) && job.zero_gpus > 0));
    let mut users: Vec<_> = users.into_iter().map(|case| (run.sum(&case.jobs, Job::zero_gpu_hours), case)).collect();
    rank_by(&mut users, |user| user.0);
    for (hours, case) in &mut users {
        // A sum of thirds of an hour must not fall a hair short of the threshold that it equals.
        let reaches = |key| *hours + 1e-9 >= run.rule.number(key);
        (case.is_reported, case.is_over) = (reaches("gpu_hours_threshold_admin"), reaches("gpu_hours_threshold_user"));
        case.unused_gpu_hours = Some(*hours);
        case.tags = vec![("GPU-HOURS", amount(*hours)), ("EVIDENCE", run.gpu_sources(&case.jobs))];
    }
    let table = Table::of("", "", &users)
        .column("user", "User", Unit::Text, |user| user.1.who.as_str())
        .column("gpu_hours", "GPU-hours at 0%", Unit::Amount, |user| user.0)
        .column("jobs", "Jobs", Unit::Count, |user| run.job_count(&user.1))
        .column(ID_COLUMN, "Job IDs", Unit::Text, |user| run.first_ids(&user.1.jobs))
        .note(run.gpu_evidence(&jobs))
        .done();
    let has_evidence = jobs.iter().any(|&place| run.job(place).evidence != Evidence::Unmeasured);
    Found {
        table,
        cases: users.into_iter().map(|user| user.1).collect(),
        has_evidence,
        loss: Some(Job::zero_gpu_hours),
        sums: vec![summed("gpu_hours", Job::zero_gpu_hours)],
        ..Found::default()
    }
}

fn details(run: &Run, case: &Case) -> Details {
    let jobs = run.worst_first(case, Job::zero_gpu_hours);
    let table = run.job_table(
        &jobs,
        &[JobColumn::Id, JobColumn::Gpus, JobColumn::ZeroGpus, JobColumn::Elapsed, JobColumn::ZeroGpuHours],
    );
    let advice = advice::gpus(run, &jobs).or_else(|| advice::unused_gpus(run, *jobs.first()?));
    Details { table, advice, jobs }
}
