//! Job records on their way from a reader to the model.

use bytemuck::{CheckedBitPattern, NoUninit};
use serde::{Deserialize, Serialize};

use crate::model::{Columns, GpuReading, Job, JobPage, Name, NewNames, PAGE_ROWS, Packed, Step};

/// At most one page of records, with the names that earlier batches lacked. It can cross threads and workers.
#[derive(Default, Serialize, Deserialize)]
pub struct JobBatch {
    pub(crate) names: NewNames,
    pub(crate) jobs: Packed<Job>,
    pub(crate) steps: Packed<Step>,
    pub(crate) readings: Packed<GpuReading>,
    pub(crate) orphans: Packed<Orphan>,
    /// In place of all that, a part of a saved workspace.
    pub(crate) saved: Option<crate::import::saved::Chunk>,
}

/// A step that did not follow its job, as after sorting in a spreadsheet.
#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Orphan {
    /// Holds the ID, the cluster, the line and the step's start.
    pub owner: Job,
    /// Its `delay` is still its start as written.
    pub step: Step,
}

impl JobBatch {
    pub(crate) fn rows(&self) -> u64 {
        (self.jobs.0.len() + self.steps.0.len() + self.orphans.0.len()) as u64
    }

    pub(crate) fn is_full(&self) -> bool {
        self.jobs.0.len() == PAGE_ROWS || self.orphans.0.len() >= PAGE_ROWS
    }

    /// Lays the records out in columns. `renamed` maps the reader's names to the model's.
    pub(crate) fn into_page(mut self, renamed: &[Name]) -> (JobPage, Vec<Orphan>) {
        let rename = |name: Name| renamed[name.index()];
        let mut columns = Columns::new();
        self.jobs.0.iter().enumerate().for_each(|(row, job)| columns.set(row, job));
        columns.rename(self.jobs.0.len(), rename);
        let mut page = JobPage::new(columns, self.jobs.0.len());
        for Orphan { owner, .. } in &mut self.orphans.0 {
            owner.cluster = rename(owner.cluster);
            owner.set_id(owner.id().renamed(rename));
        }
        let steps = self.steps.0.iter_mut().chain(self.orphans.0.iter_mut().map(|orphan| &mut orphan.step));
        steps.for_each(|step| (step.id, step.name) = (rename(step.id), rename(step.name)));
        self.readings.0.iter_mut().for_each(|reading| reading.node = rename(reading.node));
        (page.steps, page.readings) = (self.steps.0.into(), self.readings.0);
        page.readings.shrink_to_fit();
        (page, self.orphans.0)
    }
}
