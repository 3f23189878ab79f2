//! All job records, in fixed-size pages, so that growing never copies and a file's pages can be dropped alone.

use super::job::Columns;
use super::{Flags, GpuReading, Job, Maybe, SourceId, Step};

pub const PAGE_ROWS: usize = 1024;

/// A record's place in the [`JobTable`], valid until a file is added or removed.
pub type JobRef = u32;

pub struct JobPage {
    pub source: SourceId,
    pub rows: usize,
    pub columns: Box<Columns>,
    /// Ordered by row, like `readings`.
    pub steps: Vec<Step>,
    pub readings: Vec<GpuReading>,
    pub lines_before: u64,
    /// Submit, Eligible, Start and End as written, kept once a time zone has moved them.
    pub(crate) written_times: Vec<[Maybe<u32>; 4]>,
}

impl JobPage {
    pub(crate) fn new() -> JobPage {
        let (steps, readings, written_times) = Default::default();
        JobPage { source: 0, rows: 0, columns: Columns::new(), steps, readings, lines_before: 0, written_times }
    }

    pub fn steps_of(&self, row: usize) -> &[Step] {
        of_row(&self.steps, row, |step| step.row)
    }

    pub fn readings_of(&self, row: usize) -> &[GpuReading] {
        of_row(&self.readings, row, |reading| reading.row)
    }

    pub(crate) fn update(&mut self, row: usize, change: impl FnOnce(&mut Job)) {
        let mut job = self.columns.get(row);
        change(&mut job);
        self.columns.set(row, &job);
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of::<Columns>() + size_of_val(&self.steps[..]) + size_of_val(&self.readings[..])
    }
}

fn of_row<T>(items: &[T], row: usize, row_of: impl Fn(&T) -> u16) -> &[T] {
    let rest = &items[items.partition_point(|item| usize::from(row_of(item)) < row)..];
    &rest[..rest.partition_point(|item| usize::from(row_of(item)) == row)]
}

#[derive(Default)]
pub struct JobTable {
    pub(crate) pages: Vec<JobPage>,
}

impl JobTable {
    pub fn is_empty(&self) -> bool {
        self.pages.is_empty()
    }

    #[inline(always)]
    pub fn get(&self, job: JobRef) -> Job {
        self.page(job).columns.get(job as usize)
    }

    pub fn try_get(&self, job: JobRef) -> Option<Job> {
        let page = self.pages.get(job as usize / PAGE_ROWS)?;
        (job as usize % PAGE_ROWS < page.rows).then(|| self.get(job))
    }

    #[inline(always)]
    pub fn page(&self, job: JobRef) -> &JobPage {
        &self.pages[job as usize / PAGE_ROWS]
    }

    pub fn steps(&self, job: JobRef) -> &[Step] {
        self.page(job).steps_of(job as usize % PAGE_ROWS)
    }

    pub fn readings(&self, job: JobRef) -> &[GpuReading] {
        self.page(job).readings_of(job as usize % PAGE_ROWS)
    }

    pub fn line(&self, job: JobRef) -> u64 {
        self.page(job).lines_before + u64::from(self.get(job).line)
    }

    /// Visits every record that counts, in export order.
    #[inline(always)]
    pub fn each(&self, mut visit: impl FnMut(JobRef, &Job)) {
        for (number, page) in self.pages.iter().enumerate() {
            apart(|| {
                for row in 0..page.rows {
                    let job = page.columns.get(row);
                    if !job.flags.has(Flags::DUPLICATE) {
                        visit((number * PAGE_ROWS + row) as JobRef, &job);
                    }
                }
            });
        }
    }

    pub(crate) fn update(&mut self, job: JobRef, change: impl FnOnce(&mut Job)) {
        self.pages[job as usize / PAGE_ROWS].update(job as usize, change);
    }

    pub(crate) fn flag(&mut self, job: JobRef, flag: Flags) {
        self.pages[job as usize / PAGE_ROWS].columns.flags[job as usize % PAGE_ROWS].set(flag, true);
    }
}

/// Browsers optimize a WebAssembly function only for its next call. So a loop over all records is run in many calls.
#[inline(never)]
pub fn apart<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Visits a long list a stretch at a time, each [`apart`].
#[inline(always)]
pub fn in_stretches<T>(items: &[T], mut visit: impl FnMut(&[T])) {
    items.chunks(PAGE_ROWS).for_each(|stretch| apart(|| visit(stretch)));
}
