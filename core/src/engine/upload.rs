//! A file on its way in. Nothing of it counts until it is committed, so cancelling leaves no trace.

use std::hash::{BuildHasher, Hash, Hasher};

use super::hosts::has_own_uuid;
use super::opening::Opening;
use super::{Source, Workspace, labels, sampling};
use crate::diagnostic::{Code, Diagnostic};
use crate::import::sacct::{Field, Orphan};
use crate::import::{Document, Event, FileReport, Format, JobBatch};
use crate::model::{JobId, JobPage, Map, Name, Names, Scheduler, Series};
use crate::settings::Change;
use crate::sorting::Order;

/// A file that is being read. It changes no figure until it is committed.
pub struct Upload {
    id: u32,
    /// For each byte range, the files that it has yielded, the last perhaps still open.
    ranges: Vec<Vec<Staged>>,
}

#[derive(Default)]
struct Staged {
    pages: Vec<JobPage>,
    orphans: Vec<Orphan>,
    series: Vec<Series>,
    exporters: Vec<(Name, Name)>,
    /// The reader's names in the workspace's.
    renamed: Vec<Name>,
    report: Option<FileReport>,
    /// In place of the records, if the file is a saved workspace.
    opening: Opening,
}

impl Upload {
    /// `id` is the caller's own, and comes back in [`Source::upload`].
    pub fn new(id: u32, ranges: usize) -> Upload {
        Upload { id, ranges: (0..ranges).map(|_| Vec::new()).collect() }
    }

    /// The memory that saved workspaces in it have unpacked to, which is several times the size of their events.
    pub fn unpacked_bytes(&self) -> usize {
        self.ranges.iter().flatten().map(|file| file.opening.bytes).sum()
    }
}

impl Workspace {
    /// Takes what the reader of one range of the file found.
    pub fn accept(&mut self, upload: &mut Upload, range: usize, event: Event) {
        let files = &mut upload.ranges[range];
        let mut staged = files.pop_if(|last| last.report.is_none()).unwrap_or_default();
        match event {
            Event::Jobs(JobBatch { saved: Some(chunk), .. }) => staged.opening.take(&chunk, &mut self.names),
            Event::Jobs(batch) => {
                self.names.absorb(&batch.names, &mut staged.renamed);
                let (page, orphans) = batch.into_page(&staged.renamed);
                staged.pages.extend((page.rows > 0).then_some(page));
                staged.orphans.extend(orphans);
            }
            Event::Series(batch) => {
                self.names.absorb(&batch.names, &mut staged.renamed);
                let rename = |name: Name| staged.renamed[name.index()];
                staged.exporters = batch.exporters.iter().map(|pair| (rename(pair.0), rename(pair.1))).collect();
                for mut series in batch.into_series() {
                    series.rename(rename);
                    staged.series.push(series);
                }
            }
            Event::End(report) => staged.report = Some(*report),
        }
        files.push(staged);
    }

    /// Makes a file that was read to its end part of the data.
    pub fn commit(&mut self, upload: Upload) {
        let is_one_file = upload.ranges.len() > 1;
        let files = upload.ranges.into_iter().flatten();
        let files: Vec<Staged> =
            if is_one_file { files.reduce(Staged::append).into_iter().collect() } else { files.collect() };
        files.into_iter().for_each(|file| self.add(file, upload.id));
        self.drop_saved_sample(upload.id);
        // One order, whatever order the files came in, so that lists and sums come out the same.
        let mut first_pages = Map::default();
        for page in &self.jobs.pages {
            let first = page.columns.get(0);
            first_pages.entry(page.source).or_insert((
                first.submit.get(),
                first.id_number,
                page.rows,
                page.steps.len(),
                page.source,
            ));
        }
        self.jobs.pages.order_by_key(|page| first_pages[&page.source]);
        self.match_keys();
        self.is_fresh = false;
    }

    fn add(&mut self, mut file: Staged, upload: u32) {
        let Some(mut report) = file.report.take() else { return };
        if report.format == Format::Workspace {
            return self.open(file.opening, report, upload);
        }
        adopt_orphans(&mut file.pages, &file.orphans, &self.names, &mut report);
        // A day may pass without a job.
        let is_quiet_day = report.format.is_pbs() && report.rows_skipped == 0;
        let is_small_file = report.document.is_some() || report.roster.is_some() || is_quiet_day;
        if report.refusal.is_none() && file.pages.is_empty() && file.series.is_empty() && !is_small_file {
            let code = match report.rows_skipped {
                0 if report.format.is_jobs() && report.format.scheduler() == Scheduler::Slurm => Code::HeaderOnlySacct,
                0 => Code::HeaderOnly,
                _ => Code::NoUsableRows,
            };
            report.refusal = Some(Diagnostic::new(code, "").at_line(1));
        }
        if report.refusal.is_none() {
            self.keep_mapping(&report);
            labels::settle(&mut file.series, &file.exporters);
            if report.has(Field::AllocTres) && lists_no_gpus(&file.pages) {
                report.diagnostics.state(Code::NoGpusTracked, "");
            }
            sampling::check_scales(&mut file.series, &mut report.diagnostics);
            let changes: &[Change] = match &report.document {
                Some(Document::Settings(changes)) => changes,
                Some(Document::Manifest(manifest)) => &manifest.settings,
                _ => &[],
            };
            let applied = changes.iter().filter(|change| self.settings.apply(change).is_ok());
            self.changes.extend(applied.map(|change| (Some(self.next_source), change.clone())));
        }
        self.enter(report, file.pages, file.series, upload);
    }

    /// Makes a source of records that need no more checks.
    pub(super) fn enter(
        &mut self,
        report: FileReport,
        mut pages: Vec<JobPage>,
        mut series: Vec<Series>,
        upload: u32,
    ) -> &mut Source {
        let id = self.next_source;
        self.next_source += 1;
        let (mut fingerprint, mut gaps, mut log) = (None, Vec::new(), None);
        if report.refusal.is_none() {
            gaps = sampling::gaps(&series);
            log = self.name_log(&mut series, &report);
            fingerprint = fingerprint_of(&pages, &series, &report, log.is_some());
            pages.iter_mut().for_each(|page| page.source = id);
            self.jobs.pages.append(&mut pages);
            self.series.reserve_exact(series.len());
            self.series.extend(series.into_iter().map(|series| (id, series)));
        }
        self.sources.push_mut(Source {
            id,
            upload,
            scheduler: report.format.scheduler(),
            report,
            saved_in: None,
            duplicates: 0,
            notes: Default::default(),
            fingerprint,
            is_copy: false,
            gaps,
            log,
            aliased: None,
        })
    }
}

impl Staged {
    /// Joins the next byte range of the same file.
    fn append(mut self, mut next: Staged) -> Staged {
        if let Some((report, later)) = self.report.as_mut().zip(next.report) {
            next.pages.iter_mut().for_each(|page| page.lines_before = report.lines);
            next.orphans
                .iter_mut()
                .for_each(|orphan| orphan.owner.line = orphan.owner.line.saturating_add(report.lines as u32));
            report.append(later);
        }
        self.pages.append(&mut next.pages);
        self.orphans.append(&mut next.orphans);
        self.series.reserve_exact(next.series.len());
        self.series.append(&mut next.series);
        self.exporters.append(&mut next.exporters);
        self
    }
}

/// Only for jobs without IDs, and for samples whose GPUs are named after the file.
fn fingerprint_of(pages: &[JobPage], series: &[Series], report: &FileReport, is_log: bool) -> Option<u64> {
    let has_ids = report.has(Field::JobId) || report.has(Field::JobIdRaw);
    let is_named_after_file = is_log && series.iter().all(|series| !has_own_uuid(series));
    let mut hasher = foldhash::quality::FixedState::default().build_hasher();
    if !pages.is_empty() && !has_ids {
        for page in pages {
            (0..page.rows).for_each(|row| {
                hasher.write(bytemuck::bytes_of(&crate::model::Job { line: 0, ..page.columns.get(row) }))
            });
        }
    } else if is_named_after_file {
        for series in series {
            (series.device.index, &series.times, &series.values).hash(&mut hasher);
        }
    } else {
        return None;
    }
    Some(hasher.finish())
}

/// A cluster that does not track its GPUs looks just like one that has none.
fn lists_no_gpus(pages: &[JobPage]) -> bool {
    pages.iter().all(|page| page.jobs().all(|job| job.gpus.get() == Some(0) && job.shards == 0))
}

/// Gives each stray step to the run of its job that began last before it.
fn adopt_orphans(pages: &mut [JobPage], orphans: &[Orphan], names: &Names, report: &mut FileReport) {
    if orphans.is_empty() {
        return;
    }
    /// Its start, page and row.
    type Run = (Option<u32>, usize, usize);
    let mut runs: Map<(JobId, Name), Vec<Run>> = Map::default();
    for (number, page) in pages.iter().enumerate() {
        for (row, job) in (0..page.rows).map(|row| (row, page.columns.get(row))) {
            runs.entry((job.id(), job.cluster)).or_default().push((job.start.get(), number, row));
        }
    }
    runs.values_mut().for_each(|runs| runs.order());
    for Orphan { owner, step } in orphans {
        let Some(runs) = runs.get(&(owner.id(), owner.cluster)) else {
            (report.rows_read, report.rows_skipped) = (report.rows_read - 1, report.rows_skipped + 1);
            report.diagnostics.note(Code::OrphanStep, "", owner.line.into(), owner.id().text(names));
            continue;
        };
        let begun = runs.partition_point(|run| run.0 <= owner.start.get().or(Some(u32::MAX)));
        let (_, page, row) = runs[begun.saturating_sub(1)];
        let placed = step.starting_at(step.delay, &pages[page].columns.get(row));
        pages[page].steps.push(crate::model::Step { row: row as u16, ..placed });
        pages[page].update(row, |job| {
            job.fold(step);
            job.judge_ratios();
        });
        report.rows_merged += 1;
    }
    pages.iter_mut().for_each(|page| page.steps.sort_by_key(|step| step.row));
}
