//! Gives each job the best evidence there is of its GPU use.

use super::peaks::Witnesses;
use crate::diagnostic::{Code, Diagnostics};
use crate::fleet::Fleet;
use crate::model::{Evidence, Flags, Job, JobPage, JobTable, Maybe, Name, Names, Steps, apart};
use crate::settings::Settings;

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
pub fn from_records(jobs: &mut JobTable, settings: &Settings, names: &Names, notes: &mut Diagnostics) {
    let witnesses = Witnesses::of(jobs, names);
    for page in jobs.pages.iter_mut().filter(|page| may_have_evidence(page)) {
        apart(|| {
            for row in 0..page.rows {
                let Job { gpu_peak, evidence, flags, gpus, shards, .. } = page.columns.get(row);
                let has_nothing = page.readings.is_empty() && !gpu_peak.is_known() && evidence == Evidence::Unmeasured;
                if (has_nothing && !flags.has(Flags::MODEL_FROM_TELEMETRY)) || (gpus.get() == Some(0) && shards == 0) {
                    continue;
                }
                let mut job = page.columns.get(row);
                if job.flags.has(Flags::MODEL_FROM_TELEMETRY) {
                    job.flags.set(Flags::MODEL_FROM_TELEMETRY, false);
                    job.gpu_model = Name::NONE;
                }
                (job.evidence, job.measured_gpus, job.zero_gpus, job.low_gpus) = (Evidence::Unmeasured, 0, 0, 0);
                job.flags.set(Flags::ZERO_IN_DOUBT, false);
                (job.gpu_utilization_sum, job.gpu_peak_memory) = (0.0, Maybe::UNKNOWN);
                let means = page
                    .readings_of(row)
                    .iter()
                    .filter_map(|gpu| Some((gpu.utilization.get()? / 100.0, gpu.peak_memory)));
                set_means(&mut job, Evidence::Jobstats, means, settings.thresholds.low as f32);
                if job.evidence == Evidence::Unmeasured && !job.flags.has(Flags::DUPLICATE) {
                    from_peak(&mut job, || Steps { all: page.steps_of(row), names }, &witnesses, notes);
                }
                page.columns.set(row, &job);
            }
        });
    }
}

/// Or may have had some, which is to be cleared.
#[inline(never)]
fn may_have_evidence(page: &JobPage) -> bool {
    let may_have = |job: Job| {
        job.gpu_peak.is_known() | (job.evidence != Evidence::Unmeasured) | job.flags.has(Flags::MODEL_FROM_TELEMETRY)
    };
    !page.readings.is_empty() || page.jobs().any(may_have)
}

fn from_peak<'a>(job: &mut Job, steps: impl Fn() -> Steps<'a>, witnesses: &Witnesses, notes: &mut Diagnostics) {
    let Some((peak, gpus)) = job.gpu_peak.get().zip(job.gpus.get().filter(|&gpus| gpus > 0)) else { return };
    if peak > 0.0 {
        return job.evidence = Evidence::Peak;
    }
    let id = job.id().text(steps().names);
    let doubt = witnesses.doubt(job, steps());
    job.flags.set(Flags::ZERO_IN_DOUBT, doubt.is_some());
    match doubt {
        Some(doubt) => notes.note_with_remedy(Code::UnconfirmedZeroPeak, doubt.cause, doubt.remedy, id),
        None => {
            let unused = gpus.min(u16::MAX.into()) as u16;
            (job.evidence, job.measured_gpus, job.zero_gpus) = (Evidence::Peak, unused, unused);
            notes.note_many(u64::from(gpus > 1), Code::MultiGpuZeroPeak, "", 0, id);
        }
    }
}

/// Gives a job whose record names no model that of its samples.
pub fn name_models(jobs: &mut JobTable, fleet: &Fleet) {
    for (&place, joined) in fleet.joined.iter().filter(|(_, joined)| joined.model.is_some()) {
        jobs.update(place, |job| {
            if job.gpu_model.is_none() && !job.has_no_gpu() {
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
