//! The columns that a table of jobs can have.

use std::sync::{Arc, PoisonError};

use serde::{Deserialize, Serialize};

use super::piece::{Facts, Side};
use super::scan::Scan;
use super::selection::PerJob;
use super::{By, Measure, Scope, Value, ratio};
use crate::contract::{Action, Cell, Page, Table, TableBuilder, Unit};
use crate::model::{Evidence, Job, JobRef, JobTable, Name, Scheduler};

/// Writes a number for each job, or NaN. For text, the numbers order like the texts or name them.
type Numbers = fn(&JobTable, &[JobRef], &mut [f64]);

#[derive(Clone, Copy)]
pub(super) enum Source {
    Id,
    Name(Numbers),
    Text(fn(&Job) -> String, Numbers),
    /// Of the whole job.
    Number(Numbers),
    /// Of the job's selected time and nodes, so that the column adds up to the selection's figure.
    Ledger(Measure),
}

/// Each column gets its own loop, which reads only the fields that it needs.
macro_rules! numbers {
    (|$job:ident| $value:expr) => {
        |jobs, places, numbers| {
            for (&place, number) in places.iter().zip(numbers) {
                let $job = &jobs.get(place);
                *number = $value.map_or(f64::NAN, f64::from);
            }
        }
    };
}

macro_rules! name {
    ($field:ident) => {
        Source::Name(numbers!(|job| Some(job.$field.0)))
    };
}

macro_rules! number {
    (|$job:ident| $value:expr) => {
        Source::Number(numbers!(|$job| $value))
    };
}

macro_rules! columns {
    ($($name:ident $key:literal $title:literal $unit:ident $source:expr;)*) => {
        /// A column of the job table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum JobColumn { $(#[doc = $title] #[serde(rename = $key)] $name),* }

        impl JobColumn {
            /// Every column, in the table's order.
            pub const ALL: &[JobColumn] = &[$(JobColumn::$name),*];

            /// Its name in CSV, JSON and conditions.
            pub fn key(self) -> &'static str {
                match self { $(JobColumn::$name => $key),* }
            }

            /// Its heading.
            pub fn title(self) -> &'static str {
                match self { $(JobColumn::$name => $title),* }
            }

            /// How its cells are shown.
            pub fn unit(self) -> Unit {
                match self { $(JobColumn::$name => Unit::$unit),* }
            }

            pub(super) fn source(self) -> Source {
                match self { $(JobColumn::$name => $source),* }
            }
        }
    };
}

columns! {
    Id "job_id" "Job" Text Source::Id;
    Name "name" "Name" Text name!(name);
    User "user" "User" Text name!(user);
    Account "account" "Account" Text name!(account);
    Partition "partition" "Partition" Text name!(partition);
    Cluster "cluster" "Cluster" Text name!(cluster);
    Qos "qos" "QOS" Text name!(qos);
    State "state" "State" Text Source::Text(
        |job| job.state.name().to_owned(),
        numbers!(|job| Some(job.state.name().bytes().chain([0; 4]).take(4).fold(0, |key, byte| key << 8 | u32::from(byte))).filter(|&key| key > 0)),
    );
    ExitCode "exit_code" "Exit code" Text Source::Text(Job::exit_text, numbers!(|job| job.exit.get()));
    Submit "submit" "Submitted" Time number!(|job| job.submit.get());
    Start "start" "Started" Time number!(|job| job.start.get());
    End "end" "Ended" Time number!(|job| job.end.get());
    Wait "wait_seconds" "Wait" Seconds number!(|job| job.wait());
    Elapsed "elapsed_seconds" "Elapsed" Seconds number!(|job| job.elapsed.get());
    TimeLimit "time_limit_seconds" "Time limit" Seconds number!(|job| job.time_limit.get());
    Nodes "nodes" "Nodes" Count number!(|job| job.nodes.get());
    Cpus "cpus" "CPUs" Count number!(|job| job.cpus.get());
    Gpus "gpus" "GPUs" Count number!(|job| job.gpu_count());
    GpuModel "gpu_model" "GPU model" Text name!(gpu_model);
    Memory "memory_mib" "Memory" Mib number!(|job| job.memory.get());
    PeakMemory "peak_memory_mib" "Peak memory" Mib number!(|job| job.peak_memory.get());
    CpuHours "cpu_hours" "CPU-hours" Amount number!(|job| job.cpu_hours());
    GpuHours "gpu_hours" "Elapsed × GPUs" Amount number!(|job| job.gpu_hours());
    AllocatedGpuHours "allocated_gpu_hours" "GPU-hours" Amount Source::Ledger(Measure::AllocatedGpuHours);
    WasteGpuHours "waste_gpu_hours" "Wasted GPU-hours" Amount Source::Ledger(Measure::WasteGpuHours);
    WasteCost "waste_cost" "Cost of waste" Money Source::Ledger(Measure::WasteCost);
    ZeroGpus "zero_gpus" "GPUs at 0%" Count number!(|job| job.zero_gpu_hours().and(Some(job.zero_gpus)));
    ZeroGpuHours "zero_gpu_hours" "GPU-hours at 0%" Amount number!(|job| job.zero_gpu_hours());
    GpuUtilization "gpu_utilization" "GPU use" Ratio number!(|job| job.gpu_utilization());
    GpuPeak "gpu_peak" "GPU peak (not a mean)" Ratio
        number!(|job| job.gpu_peak.real().and_then(|percent| ratio(percent / 100.0, job.gpus.real()?)));
    GpuPeakMemory "gpu_peak_memory_mib" "GPU memory" Mib number!(|job| job.gpu_peak_memory.get());
    GpuEvidence "gpu_evidence" "GPU evidence" Text
        Source::Text(|job| evidence_label(job, Scheduler::Slurm), numbers!(|job| evidence(job).map(|own| own as u8)));
    CpuEfficiency "cpu_efficiency" "CPU eff." Ratio number!(|job| job.cpu_efficiency());
    MemoryEfficiency "memory_efficiency" "Memory eff." Ratio number!(|job| job.memory_efficiency());
    TimeEfficiency "time_efficiency" "Time eff." Ratio number!(|job| job.time_efficiency());
    NodeList "node_list" "Node list" Text name!(node_list);
    SubmitLine "submit_line" "Submit line" Text name!(submit_line);
}

fn evidence_label(job: &Job, scheduler: Scheduler) -> String {
    evidence(job).map_or("", |own| own.label(scheduler)).to_owned()
}

#[inline(always)]
fn evidence(job: &Job) -> Option<Evidence> {
    (job.evidence != Evidence::Unmeasured || job.gpus.get().is_some_and(|gpus| gpus > 0)).then_some(job.evidence)
}

impl JobColumn {
    /// The column with this key.
    pub fn named(key: &str) -> Option<JobColumn> {
        JobColumn::ALL.iter().copied().find(|column| column.key() == key)
    }

    /// What the table is sorted by until another is chosen.
    pub(crate) fn usual_order(scope: &Scope) -> JobColumn {
        match scope.facets().has_gpu_jobs {
            true if scope.ledger().has_evidence => JobColumn::WasteGpuHours,
            true => JobColumn::AllocatedGpuHours,
            false => JobColumn::CpuHours,
        }
    }

    /// The measure that stands for it where several jobs share a row.
    pub(super) fn of_several(self) -> Option<Measure> {
        Some(match (self, self.source()) {
            (_, Source::Ledger(measure)) => measure,
            (JobColumn::CpuHours, _) => Measure::CpuHours,
            (JobColumn::GpuHours, _) => Measure::RecordedGpuHours,
            (JobColumn::ZeroGpuHours, _) => Measure::ZeroGpuHours,
            (JobColumn::GpuUtilization, _) => Measure::RecordedUtilization,
            (JobColumn::CpuEfficiency, _) => Measure::CpuEfficiency,
            (JobColumn::MemoryEfficiency, _) => Measure::MemoryEfficiency,
            (JobColumn::TimeEfficiency, _) => Measure::TimeEfficiency,
            _ => return None,
        })
    }

    /// Writes each job's number, or NaN.
    pub(super) fn numbers(self, scope: &Scope, places: &[JobRef], numbers: &mut [f64]) {
        match self.source() {
            Source::Id => {
                places.iter().zip(numbers).for_each(|(&place, own)| *own = scope.jobs().get(place).id_number.into())
            }
            Source::Name(write) | Source::Text(_, write) | Source::Number(write) => {
                write(scope.jobs(), places, numbers)
            }
            Source::Ledger(measure) => {
                let (all, mut next) = (scope.per_job(measure), usize::MAX);
                for (&place, number) in places.iter().zip(numbers) {
                    // In the order of the export, each job is at or near where the one before left off.
                    let is_here = |at: usize| {
                        at <= all.places.len()
                            && all.places.get(at).is_none_or(|&own| own >= place)
                            && (at == 0 || all.places[at - 1] < place)
                    };
                    let near = [next, next.wrapping_add(1)].into_iter().find(|&at| is_here(at));
                    next = near.unwrap_or_else(|| all.places.partition_point(|&own| own < place));
                    *number = if all.places.get(next) == Some(&place) { all.figures[next] } else { f64::NAN };
                }
            }
        }
    }

    pub(crate) fn heading(self, scope: &Scope) -> String {
        if self.unit() == Unit::Money { scope.settings().pricing.title(self.title()) } else { self.title().to_owned() }
    }

    pub(crate) fn cell(self, scope: &Scope, place: JobRef) -> Cell {
        let mut number = [f64::NAN];
        self.numbers(scope, &[place], &mut number);
        match (self.source(), number) {
            (Source::Id, _) => scope.job_id(place).into(),
            (Source::Name(_), [name]) => scope.text(Name(name as u32)).into(),
            _ if self == JobColumn::GpuEvidence => {
                evidence_label(&scope.jobs().get(place), scope.workspace.scheduler_of(place)).into()
            }
            (Source::Text(text, _), _) => text(&scope.jobs().get(place)).into(),
            (_, [instant]) if self.unit() == Unit::Time => {
                Cell::time((!instant.is_nan()).then_some(instant as i64), scope.zone())
            }
            (_, [number]) => number.into(),
        }
    }
}

impl Scope<'_> {
    /// Worked out once for a selection.
    fn per_job(&self, measure: Measure) -> Arc<PerJob> {
        let kept = || self.per_job.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = kept().get(&measure) {
            return known.clone();
        }
        let mut all = PerJob { places: Vec::new(), figures: Vec::new() };
        if measure == Measure::AllocatedGpuHours {
            // Sorting by this is the table's first act. A holder's entries stand together, so they need no grouping.
            Scan::new(self, Facts::Ledger, None).run(&mut |pieces| {
                for piece in pieces.iter().filter(|piece| piece.holder.job().is_some() && piece.side != Side::Evidence)
                {
                    match all.figures.last_mut().filter(|_| all.places.last() == Some(&piece.holder.0)) {
                        Some(hours) => *hours += piece.amount,
                        None => (all.places.push(piece.holder.0), all.figures.push(piece.amount)).0,
                    }
                }
            });
        } else if self.ledger().has_evidence {
            let rows = self.by(By::Job).rows(&[measure]);
            let known = rows.iter().filter_map(|row| {
                if let Value::Job(place) = row.value() { Some((*place, row.get(measure)?)) } else { None }
            });
            (all.places, all.figures) = known.unzip();
        }
        kept().entry(measure).or_insert(Arc::new(all)).clone()
    }
}

/// A row for each job. A click opens the job.
pub fn job_table<'a>(
    scope: &Scope,
    name: &str,
    title: &str,
    places: &'a [JobRef],
    columns: &[JobColumn],
) -> TableBuilder<'a, JobRef> {
    let mut table = Table::of(name, title, places);
    for &column in columns {
        table.column(column.key(), &column.heading(scope), column.unit(), |&place| column.cell(scope, place));
    }
    table.link(|&place| Some(Action::Open(Page::Job(place))));
    table
}
