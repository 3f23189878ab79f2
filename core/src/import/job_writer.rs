//! Gathers jobs that have no steps into batches, for every reader of jobs but sacct's.

use super::sacct::Vocabulary;
use super::{Event, FileReport, JobBatch, Sink};
use crate::diagnostic::Code;
use crate::model::{GpuReading, Job, Maybe, Name};

/// 2000-01-01, from which times count if their file does not say.
pub const ASSUMED_ORIGIN: i64 = 946_684_800;
/// A count of seconds from here on is a date, in 1985. No trace is so long.
pub const EARLIEST_DATE: f64 = 5e8;

/// Takes one job after another, with its names and readings.
pub struct JobWriter<'a> {
    sink: Sink<'a>,
    batch: JobBatch,
    pub vocabulary: Vocabulary,
}

impl<'a> JobWriter<'a> {
    pub fn new(sink: Sink<'a>) -> Self {
        JobWriter { sink, batch: JobBatch::default(), vocabulary: Vocabulary::default() }
    }

    /// It holds until the next job is added.
    pub fn name(&mut self, text: &[u8], line: u64, report: &mut FileReport) -> Name {
        if text.is_empty() { Name::NONE } else { self.vocabulary.name(text, &mut report.diagnostics, line) }
    }

    /// One GPU of the job that is added next.
    pub fn add_reading(&mut self, reading: GpuReading) {
        self.batch.readings.0.push(GpuReading { row: self.batch.jobs.0.len() as u16, ..reading });
    }

    pub fn add(&mut self, mut job: Job, name: &[u8], report: &mut FileReport) {
        let (line, row) = (u64::from(job.line), self.batch.jobs.0.len());
        job.name = self.vocabulary.job_name(name, row, &mut report.diagnostics, line);
        // Zero is also what is written where nothing was measured, or only on a job's first node.
        for amount in [&mut job.cpu_seconds_used, &mut job.peak_memory, &mut job.memory] {
            *amount = amount.get().filter(|own| *own > 0.0 && own.is_finite()).into();
        }
        job.time_limit = job.time_limit.get().filter(|&limit| limit > 0).into();
        if let Some(ratio) = job.judge_ratios() {
            report.diagnostics.note(Code::ImpossibleRatio, ratio, line, job.id().text(&self.vocabulary.names));
        }
        self.batch.jobs.0.push(job);
        if self.batch.is_full() {
            self.send();
        }
    }

    /// Sends the jobs that are still held.
    pub fn send(&mut self) {
        if self.batch.rows() > 0 {
            self.batch.names = self.vocabulary.end_batch(&mut self.batch.jobs.0);
            (self.sink)(Event::Jobs(std::mem::take(&mut self.batch)));
        }
    }
}

/// The nearest whole number, unless that is negative or too large.
pub fn whole(value: Option<f64>) -> Maybe<u32> {
    value.filter(|value| (0.0..f64::from(u32::MAX)).contains(value)).map(|value| value.round_ties_even() as u32).into()
}

/// Epoch seconds, unless they are beyond the calendar.
pub fn instant(seconds: Option<f64>) -> Maybe<u32> {
    whole(seconds.filter(|&seconds| seconds > 0.0 && seconds < crate::time::LAST_INSTANT as f64))
}

/// A measurement in the precision that the model keeps.
#[inline(always)]
pub fn single(value: Option<f64>) -> Maybe<f32> {
    value.map(|value| value as f32).filter(|value| value.is_finite()).into()
}
