//! Gives each job the best evidence there is of its GPU use.

use super::bundles::Vouched;
use crate::diagnostic::{Code, Diagnostics};
use crate::fleet::Fleet;
use crate::model::{Evidence, Flags, Job, JobPage, JobTable, Maybe, Name, Set, apart};
use crate::settings::Settings;

/// Ten of Slurm's default sampling intervals.
const SHORTEST_SAMPLED_SECONDS: u32 = 300;

/// Enters each GPU's mean utilization and peak memory. GPUs beyond those allocated show a mismatch, and none counts.
fn set_means(job: &mut Job, evidence: Evidence, gpus: impl Iterator<Item = (f32, Maybe<f32>)> + Clone, low: f32) {
    let count =
        |test: &dyn Fn(f32) -> bool| gpus.clone().filter(|gpu| test(gpu.0)).count().min(usize::from(u16::MAX)) as u16;
    let measured = count(&|_| true);
    if measured == 0 || job.gpus.get().is_some_and(|allocated| u32::from(measured) > allocated) {
        return;
    }
    (job.evidence, job.measured_gpus) = (evidence, measured);
    (job.zero_gpus, job.low_gpus) = (count(&|mean| mean == 0.0), count(&|mean| mean > 0.0 && mean < low));
    job.gpu_utilization_sum = gpus.clone().map(|gpu| gpu.0).sum();
    job.gpu_peak_memory = gpus.fold(Maybe::UNKNOWN, |peak, gpu| peak.max(gpu.1));
}

/// From Jobstats summaries and Slurm's peaks.
pub fn from_records(
    jobs: &mut JobTable,
    settings: &Settings,
    names: &crate::model::Names,
    vouched: &Vouched,
    notes: &mut Diagnostics,
) {
    // A zero also comes from a GPU that Slurm cannot query, so others like it must have shown activity.
    let kind = |job: &Job| {
        (
            job.cluster,
            if job.flags.has(Flags::MODEL_FROM_TELEMETRY) { job.partition } else { job.gpu_model.or(job.partition) },
        )
    };
    let mut responsive = Set::default();
    jobs.each(|_, job| {
        if job.gpu_peak.get().is_some_and(|peak| peak > 0.0) {
            responsive.insert(kind(job));
        }
    });
    for page in jobs.pages.iter_mut().filter(|page| may_have_evidence(page)) {
        apart(|| {
            for row in 0..page.rows {
                let columns = &page.columns;
                let has_nothing = page.readings.is_empty()
                    && !columns.gpu_peak[row].is_known()
                    && columns.evidence[row] == Evidence::Unmeasured;
                if (has_nothing && !columns.flags[row].has(Flags::MODEL_FROM_TELEMETRY))
                    || columns.gpus[row].get() == Some(0)
                {
                    continue;
                }
                let mut job = columns.get(row);
                if job.flags.has(Flags::MODEL_FROM_TELEMETRY) {
                    job.flags.set(Flags::MODEL_FROM_TELEMETRY, false);
                    job.gpu_model = Name::NONE;
                }
                (job.evidence, job.measured_gpus, job.zero_gpus, job.low_gpus) = (Evidence::Unmeasured, 0, 0, 0);
                (job.gpu_utilization_sum, job.gpu_peak_memory) = (0.0, Maybe::UNKNOWN);
                let means = page
                    .readings_of(row)
                    .iter()
                    .filter_map(|gpu| Some((gpu.utilization.get()? / 100.0, gpu.peak_memory)));
                set_means(&mut job, Evidence::Jobstats, means, settings.thresholds.low as f32);
                if job.evidence == Evidence::Unmeasured && !job.flags.has(Flags::DUPLICATE) {
                    let is_responsive = responsive.contains(&kind(&job)) || vouched.covers(&job);
                    from_peak(&mut job, is_responsive, names, notes);
                }
                page.columns.set(row, &job);
            }
        });
    }
}

/// Or may have had some, which is to be cleared.
#[inline(never)]
fn may_have_evidence(page: &JobPage) -> bool {
    let (columns, rows) = (&page.columns, ..page.rows);
    !page.readings.is_empty()
        || columns.gpu_peak[rows].iter().any(|peak| peak.is_known())
        || columns.evidence[rows].iter().any(|&evidence| evidence != Evidence::Unmeasured)
        || columns.flags[rows].iter().any(|flags| flags.has(Flags::MODEL_FROM_TELEMETRY))
}

fn from_peak(job: &mut Job, is_responsive: bool, names: &crate::model::Names, notes: &mut Diagnostics) {
    let Some((peak, gpus)) = job.gpu_peak.get().zip(job.gpus.get()) else { return };
    let doubt = match () {
        _ if peak > 0.0 => return job.evidence = Evidence::Peak,
        _ if !job.state.is_finished() => "it is still running",
        _ if job.elapsed.get().is_none_or(|elapsed| elapsed < SHORTEST_SAMPLED_SECONDS) => "it ran under five minutes",
        _ if crate::model::hardware::mig_slices(names.text(job.gpu_model)).is_some() => {
            "Slurm does not sample MIG instances"
        }
        _ if !is_responsive => "no job on such GPUs shows any activity",
        _ => {
            let unused = gpus.min(u16::MAX.into()) as u16;
            (job.evidence, job.measured_gpus, job.zero_gpus) = (Evidence::Peak, unused, unused);
            return notes.note_many(u64::from(gpus > 1), Code::MultiGpuZeroPeak, "", 0, job.id().text(names));
        }
    };
    notes.note(Code::UnconfirmedZeroPeak, doubt, 0, job.id().text(names));
}

/// Gives a job whose record names no model that of its samples.
pub fn name_models(jobs: &mut JobTable, fleet: &Fleet) {
    for (&place, joined) in fleet.joined.iter().filter(|(_, joined)| joined.model.is_some()) {
        jobs.update(place, |job| {
            if job.gpu_model.is_none() && job.gpus.get() != Some(0) {
                job.gpu_model = joined.model;
                job.flags.set(Flags::MODEL_FROM_TELEMETRY, true);
            }
        });
    }
}

/// The means over whole jobs, which the alerts and the figures under `jobs` use. True if any job got them.
pub fn from_telemetry(jobs: &mut JobTable, fleet: &Fleet, settings: &Settings) -> bool {
    let mut has_any = false;
    for (&place, joined) in &fleet.joined {
        jobs.update(place, |job| {
            // Jobstats stays where it saw more of the job's GPUs.
            if joined.gpus.len() >= usize::from(job.measured_gpus) {
                set_means(job, Evidence::Telemetry, joined.gpus.iter().copied(), settings.thresholds.low as f32);
            }
            has_any |= job.evidence == Evidence::Telemetry;
        });
    }
    has_any
}
