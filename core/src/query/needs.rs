//! What each analysis needs of the data, and what to export where that is lacking.

use crate::Scope;
use crate::import::FileReport;
use crate::import::sacct::{Field, FieldSet};
use crate::model::{Job, Scheduler, apart};

/// What the data must have for a figure to be known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    CpuHours,
    GpuHours,
    Users,
    Times,
    Waits,
    Eligible,
    States,
    CpuUse,
    MemoryUse,
    Limits,
    GpuUse,
    GpuMemory,
    Join,
}

/// One of these sets of columns must be complete.
type Ways = &'static [&'static [Field]];

impl Need {
    pub const ALL: [Need; 13] = {
        use Need::*;
        [CpuHours, GpuHours, Users, Times, Waits, Eligible, States, CpuUse, MemoryUse, Limits, GpuUse, GpuMemory, Join]
    };

    /// The analysis, and the columns to export for it.
    pub fn describe(self) -> (&'static str, &'static str) {
        match self {
            Need::CpuHours => ("CPU-hours", "Elapsed and AllocCPUS"),
            Need::GpuHours => ("GPU-hours", "Elapsed and AllocTRES"),
            Need::Users => ("Figures per user", "User"),
            Need::Times => ("Periods and trends", "Start and End"),
            Need::Waits => ("Waiting times", "Submit and Start"),
            Need::Eligible => ("Demand without held jobs", "Eligible and ReqTRES"),
            Need::States => ("Outcomes", "State"),
            Need::CpuUse => ("CPU efficiency", "TotalCPU, Elapsed and AllocCPUS, exported without -X"),
            Need::MemoryUse => ("Memory efficiency", "MaxRSS, NTasks and ReqMem, exported without -X"),
            Need::Limits => ("Time-limit accuracy", "Timelimit and Elapsed"),
            Need::GpuUse => (
                "GPU waste",
                "AdminComment with Jobstats summaries, TRESUsageInTot with gres/gpuutil (Slurm 23.02 or later), or DCGM telemetry of the same period",
            ),
            Need::GpuMemory => {
                ("Right-sizing", "AdminComment with Jobstats summaries, or DCGM telemetry with FB_USED and FB_FREE")
            }
            Need::Join => ("The join with telemetry", "JobIDRaw, NodeList, Start and End"),
        }
    }

    pub fn is_met(self, scope: &Scope) -> bool {
        use Field::*;
        let (fields, facets, is_allocated) = (scope.workspace.fields(), scope.facets(), scope.fleet().has_allocation);
        let has = |ways: Ways| ways.iter().any(|way| way.iter().all(|&field| fields.has(field)));
        match self {
            Need::CpuHours => any_job(scope, |job| job.has_started() && job.cpu_hours().is_some()),
            Need::GpuHours => is_allocated || facets.counts_gpus,
            Need::Users => has(&[&[User], &[Uid]]),
            Need::Times => scope.has_samples() || any_job(scope, |job| job.run().is_some() && job.elapsed.is_known()),
            Need::Waits => facets.has_waits,
            Need::Eligible => has(&[&[Eligible, ReqTres], &[Planned, ReqTres], &[Eligible, ReqGpus]]),
            Need::States => has(&[&[State]]),
            Need::CpuUse => any_job(scope, |job| job.cpu_efficiency().is_some()),
            Need::MemoryUse => any_job(scope, |job| job.memory_efficiency().is_some()),
            Need::Limits => any_job(scope, |job| job.time_efficiency().is_some()),
            Need::GpuUse => is_allocated || scope.ledger().has_evidence,
            Need::GpuMemory => {
                facets.has_gpu_evidence && any_job(scope, |job| job.gpu_peak_memory.is_known())
                    || is_allocated && scope.fleet().spans.iter().any(|span| !span.peak_memory_share.is_nan())
            }
            Need::Join => has(&[&[NodeList, Start], &[JobIdRaw, Start], &[JobId, Start]]),
        }
    }

    /// What to export, without the columns that are loaded already.
    pub fn missing(self, scope: &Scope) -> String {
        if scope.scheduler() != Scheduler::Slurm {
            return self.beyond_slurm(scope.scheduler()).to_owned();
        }
        let has_steps = scope.workspace.sources().iter().any(|source| source.report.rows_merged > 0);
        self.lacking(scope.workspace.fields(), scope.facets().has_elapsed, has_steps)
    }

    /// The attributes of a PBS log, or the columns of a table, that it rests on.
    fn beyond_slurm(self, scheduler: Scheduler) -> &'static str {
        let (pbs, table) = match self {
            Need::CpuHours => ("jobs that ran, with their ncpus", "a run time and a count of CPUs"),
            Need::GpuHours => ("jobs that ran, with their ngpus", "a run time and a count of GPUs"),
            Need::Users => ("user", "a column of users"),
            Need::Times => ("start and end", "a start or an end, and a run time"),
            Need::Waits => ("ctime and start", "a submit time, and a start or a wait"),
            Need::Eligible => ("etime", "an eligible time and the GPUs asked for"),
            Need::States => ("Exit_status", "a column of states"),
            Need::CpuUse => ("resources_used.cput above zero", "the CPU time used"),
            Need::MemoryUse => ("resources_used.mem and Resource_List.mem", "the memory asked for and the memory used"),
            Need::Limits => ("Resource_List.walltime", "a time limit and a run time"),
            Need::GpuUse => (
                "the means of Altair's DCGM hook in the logs, or GPU telemetry of the same period",
                "GPU telemetry of the same period, and each job's nodes and start",
            ),
            Need::GpuMemory => (
                "the DCGM hook's GPU_maxGpuMemoryUsed_per_node_gpu, or telemetry with GPU memory",
                "telemetry with GPU memory",
            ),
            Need::Join => ("exec_host, start and end", "each job's nodes, start and end"),
        };
        if scheduler.is_pbs() { pbs } else { table }
    }

    /// What one file lacks.
    pub fn missing_in(self, file: &FileReport, scheduler: Scheduler) -> String {
        if scheduler != Scheduler::Slurm {
            return self.beyond_slurm(scheduler).to_owned();
        }
        let has_elapsed = file.fields.has_any(&[Field::Elapsed, Field::ElapsedRaw, Field::End]);
        self.lacking(file.fields, has_elapsed, file.rows_merged > 0)
    }

    fn lacking(self, fields: FieldSet, has_elapsed: bool, has_steps: bool) -> String {
        use Field::*;
        let has = |field: Field| fields.has(field);
        let columns: &[(&str, bool)] = match self {
            Need::CpuHours => &[("Elapsed", has_elapsed), ("AllocCPUS", has(AllocCpus))],
            Need::GpuHours => &[("Elapsed", has_elapsed), ("AllocTRES", has(AllocTres))],
            Need::CpuUse => &[
                ("TotalCPU", has(TotalCpu) || has(UserCpu)),
                ("Elapsed", has_elapsed),
                ("AllocCPUS", has(AllocCpus) || has(AllocTres)),
            ],
            Need::MemoryUse => &[
                ("MaxRSS", has(MaxRss) || has(UsageTotal)),
                ("NTasks", has(Tasks) || has(UsageTotal)),
                ("ReqMem", has(ReqMem) || has(AllocTres)),
            ],
            Need::Times => &[("Start", has(Start)), ("End", has(End))],
            Need::Waits => &[("Submit", has(Submit)), ("Start", has(Start))],
            Need::Eligible => &[("Eligible", has(Eligible) || has(Planned)), ("ReqTRES", has(ReqTres))],
            Need::Limits if has_elapsed => &[("Timelimit", false)],
            Need::Join => {
                &[("JobIDRaw", has(JobIdRaw)), ("NodeList", has(NodeList)), ("Start", has(Start)), ("End", has(End))]
            }
            _ => &[],
        };
        let missing: Vec<&str> = columns.iter().filter(|column| !column.1).map(|column| column.0).collect();
        let is_of_steps = matches!(self, Need::CpuUse | Need::MemoryUse);
        let steps = if is_of_steps && !has_steps { ", exported without -X" } else { "" };
        match missing[..] {
            [] if is_of_steps && has_steps => "usage that Slurm gathered for the steps (JobAcctGatherType)".to_owned(),
            [] if is_of_steps => "the steps, which an export without -X has".to_owned(),
            [] => self.describe().1.to_owned(),
            [only] => format!("{only}{steps}"),
            [ref first @ .., last] => format!("{} and {last}{steps}", first.join(", ")),
        }
    }
}

#[inline(always)]
fn any_job(scope: &Scope, test: impl Fn(&Job) -> bool) -> bool {
    scope.jobs().pages.iter().any(|page| apart(|| (0..page.rows).any(|row| test(&page.columns.get(row)))))
}
