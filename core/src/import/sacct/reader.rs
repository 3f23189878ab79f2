//! Builds job records from sacct rows, folding each job's steps into it.

use super::jobstats;
use super::record::{apply_summary, read_job, read_step, read_step_times, summary_may_add};
use super::values::{Values, is_unset};
use super::vocabulary::Vocabulary;
use super::{Field, JobBatch, JobColumns, Orphan};
use crate::diagnostic::{Code, Diagnostics, Refusal};
use crate::import::cell::{self, Notation, WrittenId};
use crate::import::table::{Row, RowSink};
use crate::import::{Event, FileReport, Sink};
use crate::model::{Flags, IdKind, Job, JobId, Maybe, Step};

/// Columns that sacct fills for jobs and leaves empty for steps...
const JOB_ONLY: [Field; 5] = [Field::User, Field::Partition, Field::Uid, Field::Timelimit, Field::TimelimitRaw];
/// ...except that from 25.05 a step has a time limit, so only these tell.
const OWNER: [Field; 3] = [Field::User, Field::Partition, Field::Uid];
/// These are empty for steps too, and tell a job whose owner is blank.
const REQUEST: [Field; 2] = [Field::Qos, Field::ReqTres];
const STEP_OF_DAMAGED_JOB: &str = "it is a step of a job whose other rows may be lost";

pub struct JobReader<'a> {
    columns: JobColumns,
    notation: Notation,
    sink: Sink<'a>,
    /// Its last job stays open for steps until the next one begins.
    batch: JobBatch,
    vocabulary: Vocabulary,
    is_job_open: bool,
    is_last_row_job: bool,
    /// Rows were lost since the last job's, so a step may be of a job or a run that is not in the file.
    is_after_loss: bool,
    /// The open job's Jobstats summary, decoded once its steps show what is still lacking.
    summary: Vec<u8>,
    decoder: jobstats::Decoder,
}

impl<'a> JobReader<'a> {
    pub fn new(columns: JobColumns, notation: Notation, sink: Sink<'a>) -> Self {
        let (batch, vocabulary, summary, decoder) = Default::default();
        JobReader {
            columns,
            notation,
            sink,
            batch,
            vocabulary,
            is_job_open: false,
            is_last_row_job: false,
            is_after_loss: false,
            summary,
            decoder,
        }
    }

    pub fn finish(mut self, report: &mut FileReport) {
        self.close_job(&mut report.diagnostics);
        let fields = self.columns.fields;
        if !fields.has_any(&JOB_ONLY) && !fields.has_any(&[Field::JobId, Field::JobIdRaw, Field::JobName]) {
            report.diagnostics.state(Code::StepsIndistinct, "");
        }
        if self.batch.rows() > 0 {
            self.send_batch();
        }
    }

    #[inline(never)]
    fn send_batch(&mut self) {
        let mut next = JobBatch::default();
        next.jobs.0.reserve(self.batch.jobs.0.len());
        next.steps.0.reserve(self.batch.steps.0.len());
        self.batch.names = self.vocabulary.end_batch(&mut self.batch.jobs.0);
        (self.sink)(Event::Jobs(std::mem::replace(&mut self.batch, next)));
    }

    fn close_job(&mut self, diagnostics: &mut Diagnostics) {
        let (JobBatch { jobs, readings, .. }, names) = (&mut self.batch, &mut self.vocabulary.names);
        let row = jobs.0.len().saturating_sub(1) as u16;
        if let Some(job) = jobs.0.last_mut().filter(|_| self.is_job_open) {
            let line = u64::from(job.line);
            let has_memory_column = self.columns.fields.has_any(&[Field::MaxRss, Field::UsageTotal]);
            // Zero is also what sacct prints when it has nothing: under -X, or when no usage was gathered.
            let has_no_usage =
                job.step_count == 0 || (has_memory_column && job.peak_memory.get().is_none_or(|peak| peak == 0.0));
            let is_unmeasured = job.cpu_seconds_used.get() == Some(0.0) && has_no_usage;
            if is_unmeasured {
                job.cpu_seconds_used = Maybe::UNKNOWN;
            }
            if !self.summary.is_empty() && summary_may_add(&self.summary, job) {
                match self.decoder.summary(&self.summary) {
                    Some(summary) => apply_summary(&summary, job, row, &mut readings.0, names),
                    None => diagnostics.note(Code::BadJobstats, "", line, job.id().text(names)),
                }
            }
            if is_unmeasured && job.step_count == 0 && job.has_started() && !job.cpu_seconds_used.is_known() {
                diagnostics.note(Code::NoStepUsage, "", line, "");
            }
            if let Some(ratio) = job.judge_ratios() {
                diagnostics.note(Code::ImpossibleRatio, ratio, line, job.id().text(names));
            }
        }
        self.is_job_open = false;
        self.summary.clear();
        if self.batch.is_full() {
            self.send_batch();
        }
    }

    #[inline(always)]
    fn is_step(&self, row: Row, id: &WrittenId) -> bool {
        let cell = |field: Field| row.cell(self.columns.position(field));
        let fields = self.columns.fields;
        let has_any = |wanted: &[Field]| wanted.iter().any(|&field| !is_unset(cell(field)));
        let has_job_cells = || has_any(&OWNER) || has_any(&JOB_ONLY) && (!fields.has_any(&OWNER) || has_any(&REQUEST));
        let has_step_name = || matches!(cell(Field::JobName), b"batch" | b"extern" | b"interactive");
        let follows_its_job =
            || self.batch.jobs.0.last().is_some_and(|job| job.id_number == id.number && job.id_kind == id.kind);
        match (id.step, id.kind) {
            // pandas writes job 7 as 7.0, and Excel writes step 7.0 as 7.
            (Some(b"0"), IdKind::Plain) => follows_its_job() || !has_any(&JOB_ONLY),
            (Some(_), _) => true,
            (None, IdKind::Plain) => fields.has_any(&JOB_ONLY[..2]) && !has_job_cells() && follows_its_job(),
            (None, IdKind::Range | IdKind::Task | IdKind::Component) => false,
            _ if id.kind == IdKind::Text && !id.text.ends_with(b"+") => false,
            _ if fields.has_any(&OWNER) => !has_job_cells() && (self.is_job_open || !has_any(&JOB_ONLY)),
            _ if fields.has_any(&REQUEST) && fields.has_any(&JOB_ONLY) => !has_any(&REQUEST),
            _ => has_step_name() || fields.has_any(&JOB_ONLY) && !has_job_cells(),
        }
    }
}

/// Whether this step has a time limit, in a table where nothing else tells the steps of `srun` from jobs.
#[cold]
fn limits_fail_to_tell(values: &Values) -> bool {
    let fields = values.columns.fields;
    !fields.has_any(&OWNER) && !fields.has_any(&REQUEST) && JOB_ONLY.iter().any(|&field| !is_unset(values.cell(field)))
}

impl RowSink for JobReader<'_> {
    fn row(&mut self, row: Row, report: &mut FileReport) -> Result<(), Refusal> {
        let id_field = if self.columns.fields.has(Field::JobId) { Field::JobId } else { Field::JobIdRaw };
        let mut id_cell = row.cell(self.columns.position(id_field));
        let is_cut = |cell: &[u8]| self.columns.is_fixed_width && cell.ends_with(b"+") && !cell.contains(&b'.');
        let raw_cell = || row.cell(self.columns.position(Field::JobIdRaw));
        if is_cut(id_cell) && raw_cell().contains(&b'.') {
            id_cell = raw_cell();
        }
        let (id, is_id_cut) = (cell::job_id(id_cell), is_cut(id_cell));
        let is_step = self.is_step(row, &id);
        let is_nameless = || {
            [Field::User, Field::State, Field::Submit, Field::Start]
                .iter()
                .all(|&field| row.cell(self.columns.position(field)).is_empty())
        };
        let is_foreign = id.kind == IdKind::Text && !id_cell[0].is_ascii_digit();
        if !is_step && (is_foreign || id.kind == IdKind::Absent && self.columns.fields.has(id_field)) && is_nameless() {
            report.skip_row("it is not a job, perhaps a total or a note", row.line, row.text());
            return Ok(());
        }
        self.is_after_loss &= is_step;
        if self.is_after_loss {
            report.skip_row(STEP_OF_DAMAGED_JOB, row.line, row.text());
            return Ok(());
        }
        if !is_step || self.batch.orphans.0.len() >= crate::model::PAGE_ROWS {
            self.close_job(&mut report.diagnostics);
        }
        report.rows_read += 1;
        self.is_last_row_job = !is_step;

        let mut values = Values {
            row,
            columns: &self.columns,
            notation: self.notation,
            diagnostics: &mut report.diagnostics,
            has_wall_clock: false,
        };
        let (JobBatch { jobs, steps, orphans, .. }, vocabulary) = (&mut self.batch, &mut self.vocabulary);
        let part = if id.text.is_empty() {
            id.part
        } else {
            cell::intern(&mut vocabulary.names, id.text, values.diagnostics, row.line).0
        };
        let job_id = JobId { number: id.number, kind: id.kind, part };
        if !is_step {
            let mut job = read_job(&mut values, job_id, jobs.0.len(), vocabulary)?;
            job.flags.set(Flags::LOOSE_ID, is_id_cut || !self.columns.is_native);
            if is_id_cut {
                values.complain(id_field);
            }
            if let Some(payload) = jobstats::payload(values.cell(Field::AdminComment)) {
                self.summary.extend(payload);
            }
            jobs.0.push(job);
            self.is_job_open = true;
            return Ok(());
        }
        let step_id = id.step.unwrap_or(if id.kind == IdKind::Plain { b"0" } else { b"" });
        let mut step =
            Step { row: jobs.0.len().saturating_sub(1) as u16, ..read_step(&mut values, step_id, vocabulary) };
        let start = read_step_times(&mut values, step_id, &mut step)?;
        if id.kind == IdKind::Absent && limits_fail_to_tell(&values) {
            values.diagnostics.state(Code::StepLimitsIndistinct, "");
        }
        let belongs = |job: &&mut Job| {
            job.id() == job_id
                || matches!(id.kind, IdKind::Absent)
                || is_id_cut
                || job.raw_id.get() == Some(id.number) && id.kind == IdKind::Plain
        };
        match jobs.0.last_mut().filter(|_| self.is_job_open).filter(belongs) {
            Some(job) => {
                job.fold(&step);
                steps.0.push(step.starting_at(start, job));
                report.rows_merged += 1;
            }
            None => {
                let step = Step { delay: start, ..step };
                let (start, cluster) = (values.time(Field::Start)?.into(), values.name(Field::Cluster, vocabulary));
                let mut owner = Job { start, cluster, line: row.line as u32, ..Job::default() };
                owner.set_id(job_id);
                orphans.0.push(Orphan { owner, step });
            }
        }
        Ok(())
    }

    /// The steps that remain of a job would pass for all of them, and their peaks for its peaks.
    fn rows_lost(&mut self, began_with_job: bool, report: &mut FileReport) {
        self.is_after_loss = true;
        let JobBatch { jobs, steps, .. } = &mut self.batch;
        let row = jobs.0.len().saturating_sub(1) as u16;
        let is_incomplete = |job: &&mut Job| self.is_job_open && !began_with_job && job.step_count > 0;
        let Some(job) = jobs.0.last_mut().filter(is_incomplete) else { return };
        while steps.0.pop_if(|step| step.row == row).is_some() {
            (report.rows_read, report.rows_merged) = (report.rows_read - 1, report.rows_merged - 1);
            report.skip_row(STEP_OF_DAMAGED_JOB, u64::from(job.line) + 1, b"");
        }
        (job.step_count, job.peak_memory, job.gpu_peak) = (0, Maybe::UNKNOWN, Maybe::UNKNOWN);
        if job.flags.has(Flags::CPU_FROM_STEPS) {
            job.flags.set(Flags::CPU_FROM_STEPS, false);
            job.cpu_seconds_used = Maybe::UNKNOWN;
        }
    }

    fn continue_cell(&mut self, column: usize, text: &[u8]) {
        const LONGEST_KEPT: usize = 4096;
        self.vocabulary.name_jobs(&mut self.batch.jobs.0);
        let (jobs, names) = (&mut self.batch.jobs, &mut self.vocabulary.names);
        let name = match jobs.0.last_mut().filter(|_| self.is_last_row_job) {
            Some(job) if column == self.columns.position(Field::JobName) => &mut job.name,
            Some(job) if column == self.columns.position(Field::SubmitLine) => &mut job.submit_line,
            _ => return,
        };
        if names.text(*name).len() < LONGEST_KEPT {
            *name = names.intern(&format!("{}\n{}", names.text(*name), cell::decode(text.trim_ascii_end())));
        }
    }
}
