//! What follows from one job record, its flags, and its per-GPU readings.

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use super::{Job, JobId, Maybe, Name, Scheduler, State, Step};
use crate::time::Period;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Flags(u32);

impl Flags {
    /// A better copy of this record is loaded.
    pub const DUPLICATE: Flags = Flags(1);
    /// A later piece of a record that `sacct -T` cut in two: its hours count, the record does not count again.
    pub const CONTINUED: Flags = Flags(1 << 1);
    /// Its times were written without a zone.
    pub const WALL_CLOCK: Flags = Flags(1 << 2);
    pub const NEVER_STARTED: Flags = Flags(1 << 3);
    /// RUNNING far past its limit, and capped there.
    pub const CAPPED: Flags = Flags(1 << 4);
    /// These three mark the records that enter each efficiency.
    pub const CPU_MEASURED: Flags = Flags(1 << 5);
    pub const MEMORY_MEASURED: Flags = Flags(1 << 6);
    pub const TIME_MEASURED: Flags = Flags(1 << 7);
    pub const CPU_FROM_JOBSTATS: Flags = Flags(1 << 8);
    pub const MEMORY_FROM_JOBSTATS: Flags = Flags(1 << 9);
    /// Eligible was exported and is unset: held, or waiting on a dependency.
    pub const INELIGIBLE: Flags = Flags(1 << 10);
    /// `gpu_model` was filled in from joined telemetry.
    pub const MODEL_FROM_TELEMETRY: Flags = Flags(1 << 11);
    /// TotalCPU was not exported for the job and is the sum of its steps'.
    pub const CPU_FROM_STEPS: Flags = Flags(1 << 12);
    pub const WAS_SUSPENDED: Flags = Flags(1 << 13);
    /// Another run of the same job came before this one.
    pub const RERUN: Flags = Flags(1 << 14);
    /// Another run of the same job came after this one.
    pub const RUN_AGAIN: Flags = Flags(1 << 15);
    /// The ID does not identify the record: it was cut short, or the table is not sacct's own.
    pub const LOOSE_ID: Flags = Flags(1 << 16);
    /// Elapsed was not exported and follows from Start and End, so it depends on the time zone.
    pub const ELAPSED_FROM_TIMES: Flags = Flags(1 << 17);
    /// These two mark a job that may have had steps outside the window of its export.
    pub const BEGAN_BEFORE_EXPORT: Flags = Flags(1 << 18);
    pub const ENDED_AFTER_EXPORT: Flags = Flags(1 << 19);
    /// From a bundle whose sender, with records that the bundle lacks, found its steps and its peak to be sound.
    pub const VOUCHED: Flags = Flags(1 << 20);
    pub const MPS: Flags = Flags(1 << 21);
    /// A bundle gave `shards_per_card`.
    pub const SHARDS_PER_CARD_GIVEN: Flags = Flags(1 << 22);
    /// Its `gpu_peak` is zero, and that proves nothing.
    pub const ZERO_IN_DOUBT: Flags = Flags(1 << 23);
    /// These three say whose limit sacct's Reason names.
    pub const USER_LIMIT: Flags = Flags(1 << 24);
    pub const ACCOUNT_LIMIT: Flags = Flags(1 << 25);
    pub const QOS_LIMIT: Flags = Flags(1 << 26);
    /// It asked for GPUs of any type, and `gpu_model` is what it got.
    pub const ANY_MODEL: Flags = Flags(1 << 27);

    /// Those that follow from the other files and the settings. A saved workspace keeps the rest.
    pub const DERIVED: [Flags; 8] = [
        Flags::DUPLICATE,
        Flags::CONTINUED,
        Flags::MODEL_FROM_TELEMETRY,
        Flags::RERUN,
        Flags::RUN_AGAIN,
        Flags::BEGAN_BEFORE_EXPORT,
        Flags::ENDED_AFTER_EXPORT,
        Flags::ZERO_IN_DOUBT,
    ];

    #[inline]
    pub fn has(self, flag: Flags) -> bool {
        self.0 & flag.0 != 0
    }

    #[inline]
    pub fn set(&mut self, flag: Flags, on: bool) {
        self.0 = if on { self.0 | flag.0 } else { self.0 & !flag.0 };
    }
}

/// What is known of a job's GPU use, best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub enum Evidence {
    Telemetry,
    /// A mean for each GPU in the job's own record: from Jobstats, or from the DCGM hook of PBS.
    Jobstats,
    /// Slurm's `gres/gpuutil`: it can show that nothing was sampled, and never gives a mean.
    Peak,
    #[default]
    Unmeasured,
}

impl Evidence {
    pub const ALL: [Evidence; 4] = [Evidence::Telemetry, Evidence::Jobstats, Evidence::Peak, Evidence::Unmeasured];

    pub fn key(self) -> &'static str {
        ["telemetry", "jobstats", "slurm_peak", "unmeasured"][self as usize]
    }

    /// In a sentence or a table.
    pub fn name(self, scheduler: Scheduler) -> &'static str {
        ["telemetry", scheduler.pick("Jobstats", "the DCGM hook", "job records"), "Slurm's peaks", "none"]
            [self as usize]
    }

    pub fn label(self, scheduler: Scheduler) -> &'static str {
        let means = scheduler.pick("Jobstats means", "DCGM hook means", "means in job records");
        ["joined telemetry", means, scheduler.slurm_or("Slurm peaks", "peaks"), "unmeasured"][self as usize]
    }
}

impl Job {
    /// A fraction of a GPU is kept as shards of this size, which no site has. Thirds and thousandths are exact in it.
    pub const PARTS_OF_A_GPU: u16 = 3000;

    #[inline]
    pub fn id(&self) -> JobId {
        JobId { number: self.id_number, kind: self.id_kind, part: self.id_part }
    }

    #[inline(always)]
    pub(crate) fn set_id(&mut self, id: JobId) {
        (self.id_number, self.id_kind, self.id_part) = (id.number, id.kind, id.part);
    }

    #[inline(always)]
    pub fn has_started(&self) -> bool {
        !self.flags.has(Flags::NEVER_STARTED)
    }

    /// Whether its export may have dropped some of its steps.
    #[inline(always)]
    pub fn is_at_edge(&self) -> bool {
        self.flags.has(Flags::BEGAN_BEFORE_EXPORT) || self.flags.has(Flags::ENDED_AFTER_EXPORT)
    }

    /// Whether its record rules out that it had a GPU, or a part of one.
    #[inline(always)]
    pub fn has_no_gpu(&self) -> bool {
        self.gpus.get() == Some(0) && self.shards == 0
    }

    /// The cards that its shards come to, if it holds any and their size is known.
    #[inline(always)]
    pub fn shard_cards(&self) -> Option<f64> {
        (self.shards > 0 && self.shards_per_card > 0).then(|| f64::from(self.shards) / f64::from(self.shards_per_card))
    }

    /// Its GPUs, with the fraction that a table gives. Slurm's shards do not count, as in sreport.
    #[inline(always)]
    pub fn gpu_count(&self) -> Option<f64> {
        if self.shards_per_card == Job::PARTS_OF_A_GPU { self.shard_cards() } else { self.gpus.real() }
    }

    /// When it held its resources.
    #[inline(always)]
    pub fn run(&self) -> Option<Period> {
        if !self.has_started() {
            return None;
        }
        let elapsed = self.elapsed.instant().unwrap_or(0);
        match (self.start.instant(), self.end.instant()) {
            (Some(from), Some(to)) => Some(Period { from, to: if to < from { from + elapsed } else { to } }),
            (Some(from), None) => Some(Period { from, to: from + elapsed }),
            (None, Some(to)) => Some(Period { from: to - elapsed, to }),
            (None, None) => None,
        }
    }

    /// Its run, or the moment it was submitted if no run is known.
    #[inline(always)]
    pub fn place_in_time(&self) -> Option<Period> {
        self.run().or_else(|| self.submit.or(self.end).instant().map(|at| Period { from: at, to: at }))
    }

    /// From its first time to its last.
    #[inline(always)]
    pub fn extent(&self) -> Option<Period> {
        let place = self.place_in_time()?;
        let to = place.to.max(place.from + 1).max(self.end.instant().unwrap_or(0));
        Some(Period { from: place.from.min(self.submit.instant().unwrap_or(i64::MAX)), to })
    }

    /// Start minus Submit. A resized record starts before its Submit and has no wait.
    #[inline(always)]
    pub fn wait(&self) -> Option<u32> {
        self.start.get()?.checked_sub(self.submit.get()?).filter(|_| !self.flags.has(Flags::CONTINUED))
    }

    #[inline(always)]
    fn hours_of(&self, count: Maybe<u32>) -> Option<f64> {
        Some(self.elapsed.real()? * count.real()? / 3600.0)
    }

    #[inline(always)]
    pub fn cpu_hours(&self) -> Option<f64> {
        self.hours_of(self.cpus)
    }

    #[inline(always)]
    pub fn gpu_hours(&self) -> Option<f64> {
        Some(self.elapsed.real()? * self.gpu_count()? / 3600.0)
    }

    #[inline(always)]
    pub fn zero_gpu_hours(&self) -> Option<f64> {
        self.hours_of(Maybe::known(self.zero_gpus.into())).filter(|_| self.evidence != Evidence::Unmeasured)
    }

    /// The record's own ratio, even if it is impossible and stays out of averages.
    #[inline(always)]
    pub fn cpu_efficiency(&self) -> Option<f64> {
        self.finished_ratio(self.cpu_seconds_used.real()?, self.cpu_hours()? * 3600.0)
    }

    #[inline(always)]
    pub fn memory_efficiency(&self) -> Option<f64> {
        self.finished_ratio(self.peak_memory.real()?, self.memory.real()?)
    }

    #[inline(always)]
    pub fn time_efficiency(&self) -> Option<f64> {
        self.finished_ratio(self.elapsed.real()?, self.time_limit.real()?)
    }

    /// The mean over the measured GPUs. Peaks give none.
    #[inline(always)]
    pub fn gpu_utilization(&self) -> Option<f64> {
        let has_means = matches!(self.evidence, Evidence::Telemetry | Evidence::Jobstats) && self.measured_gpus > 0;
        has_means.then(|| f64::from(self.gpu_utilization_sum) / f64::from(self.measured_gpus))
    }

    #[inline(always)]
    fn finished_ratio(&self, used: f64, given: f64) -> Option<f64> {
        (given > 0.0 && self.has_started() && self.state.is_finished()).then(|| used / given)
    }

    /// Whether it was requeued, or is the run after that. The second record of a resized job starts before its Submit.
    #[inline(always)]
    pub fn is_retry(&self) -> bool {
        let is_resized = self.start.get().zip(self.submit.get()).is_some_and(|(start, submit)| start < submit);
        self.state == State::Requeued || self.flags.has(Flags::RERUN) && !is_resized
    }

    pub fn exit_text(&self) -> String {
        self.exit.get().map(|exit| format!("{}:{}", exit >> 8, exit & 255)).unwrap_or_default()
    }

    /// Takes a step's usage into the record.
    #[inline(always)]
    pub(crate) fn fold(&mut self, step: &Step) {
        self.step_count = self.step_count.saturating_add(1);
        if step.peak_memory.is_known() && self.flags.has(Flags::MEMORY_FROM_JOBSTATS) {
            self.flags.set(Flags::MEMORY_FROM_JOBSTATS, false);
            self.peak_memory = Maybe::UNKNOWN;
        }
        self.peak_memory = self.peak_memory.max(step.peak_memory);
        self.gpu_peak = self.gpu_peak.max(step.gpu_peak);
        // Some ways of gathering usage leave TotalCPU at zero, and have the time in the steps' TRES.
        if let Some(used) = step.cpu_seconds_used.get()
            && (self.cpu_seconds_used.get().is_none_or(|own| own == 0.0) || self.flags.has(Flags::CPU_FROM_STEPS))
        {
            self.flags.set(Flags::CPU_FROM_STEPS, true);
            self.cpu_seconds_used = Maybe::known(self.cpu_seconds_used.get().unwrap_or(0.0) + used);
        }
    }

    /// Decides which efficiencies the record enters, and names a ratio that is impossible.
    #[inline]
    pub(crate) fn judge_ratios(&mut self) -> Option<&'static str> {
        let elapsed = self.elapsed.real().unwrap_or(f64::INFINITY);
        // Elapsed is in whole seconds, sizes may be rounded, and a job may be granted time past its limit.
        let longest = if elapsed < 7200.0 { 120.0 } else { 2.0 };
        let (cpu, memory, time) = (self.cpu_efficiency(), self.memory_efficiency(), self.time_efficiency());
        let mut judge = |flag: Flags, ratio: Option<f64>, largest: f64, noun: &'static str| {
            self.flags.set(flag, ratio.is_some_and(|ratio| ratio <= largest));
            (ratio > Some(largest)).then_some(noun)
        };
        judge(Flags::CPU_MEASURED, cpu, 1.05 + 2.0 / elapsed, "CPU efficiency")
            .or(judge(Flags::MEMORY_MEASURED, memory, 1.05, "memory efficiency"))
            .or(judge(Flags::TIME_MEASURED, time, longest, "time efficiency"))
    }
}

/// One GPU of a Jobstats summary.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct GpuReading {
    pub node: Name,
    /// Time-averaged, in percent.
    pub utilization: Maybe<f32>,
    pub peak_memory: Maybe<f32>,
    pub total_memory: Maybe<f32>,
    /// The job's row in its page.
    pub row: u16,
    pub index: u16,
}
