//! `wasted-gpu-hours`: the ledger's waste within the window, by user.

use super::Finder;
use crate::alerts::outcome::{Case, Details, Found, ID_COLUMN};
use crate::alerts::run::{Run, has_gpus};
use crate::contract::{Table, Unit};
use crate::format::{amount, percent};
use crate::model::{JobRef, Map};
use crate::query::Measure::*;
use crate::query::{By, JobColumn, Need, Value, job_table, rank_by};

pub const FINDER: Finder = Finder { needs: &[Need::GpuHours, Need::GpuUse], find, details };

/// Of each job that has any. What a shared node leaves ambiguous is no job's.
fn waste(run: &Run, jobs: &[JobRef]) -> Map<JobRef, f64> {
    let rows = run.in_window().by(By::Job).among(jobs).rows(&[WasteGpuHours]);
    let own = |row: &crate::query::Row| match row.value() {
        Value::Job(place) if row.has(WasteGpuHours) => Some((*place, row.or_zero(WasteGpuHours))),
        _ => None,
    };
    rows.iter().filter_map(own).collect()
}

fn find(run: &Run) -> Found {
    let all = run.jobs(|job| has_gpus(job) || job.shards > 0);
    let (wasted, total) =
        (waste(run, &all), run.in_window().ask().among(&all).total(&[AllocatedGpuHours, MeasuredShare]));
    let mut jobs = Vec::from_iter(all.into_iter().filter(|place| wasted.contains_key(place)));
    rank_by(&mut jobs, |place| wasted[place]);
    let with_hours = |case: Case| (case.jobs.iter().map(|place| wasted[place]).sum::<f64>(), case);
    let mut users = Vec::from_iter(run.by_user(&jobs).into_iter().map(with_hours));
    rank_by(&mut users, |user| user.0);
    for (hours, case) in &mut users {
        let reaches = |key| *hours + 1e-9 >= run.rule.number(key);
        (case.is_reported, case.is_over) = (reaches("gpu_hours_threshold_admin"), reaches("gpu_hours_threshold_user"));
        case.unused_gpu_hours = Some(*hours);
        let sources = Some(run.gpu_sources(&case.jobs)).filter(|own| !own.is_empty());
        // Telemetry of a small part of a job is no evidence for the job as a whole.
        case.tags = vec![("GPU-HOURS", amount(*hours)), ("EVIDENCE", sources.unwrap_or("GPU telemetry".to_owned()))];
    }
    let [held, measured] = [amount(total.or_zero(AllocatedGpuHours)), percent(total.or_zero(MeasuredShare))];
    let table = Table::of("", "", &users)
        .column("user", "User", Unit::Text, |user| user.1.who.as_str())
        .column("gpu_hours", "GPU-hours wasted", Unit::Amount, |user| user.0)
        .column("jobs", "Jobs", Unit::Count, |user| run.job_count(&user.1))
        .column(ID_COLUMN, "Worst jobs", Unit::Text, |user| run.first_ids(&user.1.jobs))
        .note(format!("Only the time within the window counts. Of its {held} GPU-hours, {measured} were measured."))
        .done();
    Found {
        table,
        cases: users.into_iter().map(|user| user.1).collect(),
        has_evidence: total.has(MeasuredShare),
        sums: vec![("gpu_hours".to_owned(), Box::new(move |place, _| wasted.get(&place).copied()))],
        ..Found::default()
    }
}

fn details(run: &Run, case: &Case) -> Details {
    let shown = &case.jobs[..case.jobs.len().min(run.rule.most("num_jobs_display"))];
    let wasted = waste(run, shown);
    let table = job_table(&run.scope, "", "", shown, &[JobColumn::Id, JobColumn::Gpus, JobColumn::Elapsed])
        .column("waste_gpu_hours", "GPU-hours wasted", Unit::Amount, |place| wasted.get(place).copied())
        .done();
    Details { table, jobs: case.jobs.clone(), advice: None }
}
