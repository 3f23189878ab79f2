//! All job records, in fixed-size pages, so that growing never copies and a file's pages can be dropped alone.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use super::Columns;
use super::records::{Records, Walk};
use super::{Flags, GpuReading, Job, Maybe, Name, Names, SourceId, Step, Steps};

pub const PAGE_ROWS: usize = 1024;

/// A record's place in the [`JobTable`], valid until a file is added or removed.
pub type JobRef = u32;

pub struct JobPage {
    pub source: SourceId,
    pub rows: usize,
    pub columns: Records,
    /// Ordered by row, like `readings`.
    pub steps: PageSteps,
    pub readings: Vec<GpuReading>,
    pub lines_before: u64,
    /// Submit, Eligible, Start and End as written, kept once a time zone has moved them.
    pub(crate) written_times: Vec<[Maybe<u32>; 4]>,
    /// By row.
    amended: BTreeMap<usize, Amendment>,
}

/// The steps of a page, which a saved workspace unpacks only when they are first looked at.
pub struct PageSteps {
    /// Unless they are unpacked.
    count: usize,
    all: LazyLock<Vec<Step>, Box<dyn FnOnce() -> Vec<Step> + Send + Sync + std::panic::UnwindSafe>>,
}

impl PageSteps {
    pub(crate) fn deferred(
        count: usize,
        unpack: impl FnOnce() -> Vec<Step> + Send + Sync + std::panic::UnwindSafe + 'static,
    ) -> PageSteps {
        PageSteps { count, all: LazyLock::new(Box::new(unpack)) }
    }

    pub fn len(&self) -> usize {
        LazyLock::get(&self.all).map_or(self.count, Vec::len)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl From<Vec<Step>> for PageSteps {
    fn from(mut steps: Vec<Step>) -> PageSteps {
        steps.shrink_to_fit();
        PageSteps::deferred(steps.len(), || steps)
    }
}

impl Deref for PageSteps {
    type Target = Vec<Step>;

    #[inline]
    fn deref(&self) -> &Vec<Step> {
        &self.all
    }
}

impl DerefMut for PageSteps {
    fn deref_mut(&mut self) -> &mut Vec<Step> {
        LazyLock::force_mut(&mut self.all)
    }
}

/// A record whose usage other files have changed.
struct Amendment {
    /// As it was read.
    original: Job,
    /// In place of the page's own.
    steps: Option<Vec<Step>>,
}

impl JobPage {
    pub(crate) fn new(columns: Box<Columns>, rows: usize) -> JobPage {
        let (steps, (readings, written_times, amended)) = (Vec::new().into(), Default::default());
        JobPage {
            source: 0,
            rows,
            columns: Records::of(columns, rows),
            steps,
            readings,
            lines_before: 0,
            written_times,
            amended,
        }
    }

    /// Duplicates too.
    #[inline(always)]
    pub fn jobs(&self) -> Walk<'_> {
        Walk { records: &self.columns, rows: 0..self.rows }
    }

    pub fn steps_of(&self, row: usize) -> &[Step] {
        let merged = self.amended.get(&row).and_then(|own| own.steps.as_deref());
        merged.unwrap_or_else(|| self.steps_as_read(row))
    }

    pub(crate) fn steps_as_read(&self, row: usize) -> &[Step] {
        of_row(&self.steps, row, |step| step.row)
    }

    /// A record without what the zone, the settings and other files have made of it. Its line is that of the file.
    pub(crate) fn as_read(&self, row: usize) -> Job {
        let mut job = self.amended.get(&row).map_or_else(|| self.columns.get(row), |own| own.original);
        if let Some(&written) = self.written_times.get(row) {
            let span = |job: &Job| Some(job.end.instant()? - job.start.instant()?);
            let moved_span = span(&job);
            [job.submit, job.eligible, job.start, job.end] = written;
            let follows_times =
                job.flags.has(Flags::ELAPSED_FROM_TIMES) && job.has_started() && !job.flags.has(Flags::CAPPED);
            if let Some((own, moved)) = span(&job).zip(moved_span).filter(|(own, moved)| follows_times && own != moved)
            {
                job.elapsed = u32::try_from(job.elapsed.instant().unwrap_or(moved) + own - moved).ok().into();
                job.judge_ratios();
            }
        }
        if job.flags.has(Flags::MODEL_FROM_TELEMETRY) {
            job.gpu_model = Name::NONE;
        }
        if !job.flags.has(Flags::SHARDS_PER_CARD_GIVEN) {
            job.shards_per_card = 0;
        }
        Flags::DERIVED.into_iter().for_each(|flag| job.flags.set(flag, false));
        job.line = (self.lines_before + u64::from(job.line)).try_into().unwrap_or(u32::MAX);
        let Job { gpu_utilization_sum, gpu_peak_memory, measured_gpus, zero_gpus, low_gpus, evidence, .. } =
            Job::default();
        Job { gpu_utilization_sum, gpu_peak_memory, measured_gpus, zero_gpus, low_gpus, evidence, ..job }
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
        self.columns.bytes() + self.steps.len() * size_of::<Step>() + size_of_val(&self.readings[..])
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

    pub fn step_list<'a>(&'a self, job: JobRef, names: &'a Names) -> Steps<'a> {
        Steps { all: self.steps(job), names }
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

    /// Changes a record's usage, and perhaps its steps, until [`JobTable::restore`].
    pub(crate) fn amend(&mut self, job: JobRef, steps: Option<Vec<Step>>, change: impl FnOnce(&mut Job)) {
        let (page, row) = (&mut self.pages[job as usize / PAGE_ROWS], job as usize % PAGE_ROWS);
        let amendment = page.amended.entry(row).or_insert(Amendment { original: page.columns.get(row), steps: None });
        amendment.steps = steps.or(amendment.steps.take());
        page.update(row, |job| {
            change(job);
            job.judge_ratios();
        });
    }

    /// Undoes every amendment.
    pub(crate) fn restore(&mut self) {
        for page in &mut self.pages {
            std::mem::take(&mut page.amended).into_iter().for_each(|(row, own)| page.columns.set(row, &own.original));
        }
    }

    pub(crate) fn flag(&mut self, job: JobRef, flag: Flags) {
        self.pages[job as usize / PAGE_ROWS].columns.flags_mut(job as usize).set(flag, true);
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
