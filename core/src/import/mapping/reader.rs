//! Builds a job from each row of a table whose columns have been assigned.

use super::agreement::numbered_entries;
use super::spec::{Kind, Target};
use super::values::Mapping;
use crate::diagnostic::{Code, Refusal};
use crate::import::cell::{self, Notation};
use crate::import::job_writer::{JobWriter, instant, single, whole};
use crate::import::sacct::is_unset;
use crate::import::table::{Row, RowSink};
use crate::import::{FileReport, Sink};
use crate::model::{Flags, IdKind, Job, JobId, Maybe, Name, State};

/// Slurm's database has the largest number of minutes for "no limit".
const NO_LIMIT: f64 = 4e9;

/// Takes the rows of one table.
pub struct TableReader<'a> {
    mapping: &'a Mapping,
    notation: Notation,
    writer: JobWriter<'a>,
}

/// What a TRES list comes to.
#[derive(Default)]
struct Listed {
    cpus: Option<f64>,
    memory_mib: Option<f64>,
    nodes: Option<f64>,
    gpus: Option<f64>,
    gpu_model: Name,
}

/// One row on its way to a job.
struct Reading<'a, 'b> {
    table: &'a mut TableReader<'b>,
    row: Row<'a>,
    report: &'a mut FileReport,
    job: Job,
}

impl<'a> TableReader<'a> {
    pub fn new(mapping: &'a Mapping, notation: Notation, sink: Sink<'a>) -> Self {
        TableReader { mapping, notation, writer: JobWriter::new(sink) }
    }

    pub fn finish(mut self) {
        self.writer.send();
    }
}

/// Whether a row holds the sums of a table, or words in place of all its numbers, as a row of units does.
fn is_no_job(mapping: &Mapping, row: Row) -> bool {
    use Target::*;
    let cells =
        |targets: &'static [Target]| targets.iter().filter(|&&own| mapping.has(own)).map(|&own| mapping.cell(row, own));
    let is_total = |cell: &[u8]| [&b"total"[..], b"totals", b"sum"].iter().any(|word| cell.eq_ignore_ascii_case(word));
    let is_void = |cell: &[u8]| cell::is_blank(cell) || is_total(cell);
    let has_total = row.cells().find(|cell| !cell.is_empty()).is_some_and(is_total);
    let owners = cells(if has_total { &[Id, User, State] } else { &[Id, Name, User, State, Submit, Start, End] });
    let amounts = cells(&[Submit, Start, End, Wait, Elapsed, Cpus, ReqCpus, Gpus, ReqGpus, Nodes]);
    // A job may have no name.
    (has_total || owners.clone().count() > usize::from(mapping.has(Name))) && owners.clone().all(is_void)
        || !amounts.clone().flatten().any(u8::is_ascii_digit) && amounts.clone().any(|cell| !cell::is_blank(cell))
}

impl RowSink for TableReader<'_> {
    fn row(&mut self, row: Row, report: &mut FileReport) -> Result<(), Refusal> {
        let (mapping, header) = (self.mapping, &self.mapping.header);
        if !header.is_empty() && row.cells().zip(header).all(|(cell, name)| cell == name.as_bytes()) {
            report.diagnostics.note(Code::LinesIgnored, "a repeated header", row.line, "");
            return Ok(());
        }
        let id = mapping.cell(row, Target::Id);
        if id.ends_with(b".batch") || id.ends_with(b".extern") {
            report.skip_row("it is a step of a job, and columns with units are read a job to a row", row.line, id);
            return Ok(());
        }
        if is_no_job(mapping, row) {
            report.skip_row("it is not a job, perhaps a total or a note", row.line, row.text());
            return Ok(());
        }
        let mut own = Reading { table: self, row, report, job: Job { line: row.line as u32, ..Job::default() } };
        own.read_names();
        own.read_times()?;
        own.read_resources();
        let job = own.job;
        report.rows_read += 1;
        self.writer.add(job, mapping.cell(row, Target::Name), report);
        Ok(())
    }
}

impl<'a> Reading<'a, '_> {
    fn cell(&self, target: Target) -> &'a [u8] {
        self.table.mapping.cell(self.row, target)
    }

    fn complain(&mut self, target: Target) {
        let text = self.cell(target);
        // Traces write -1 for a value that they lack, and 0 for a time that has not come.
        let is_none =
            cell::number(text, false).is_some_and(|own| own == -1.0 || own == 0.0 && target.kind() == Kind::Time);
        if !cell::is_blank(text) && !is_none {
            self.report.diagnostics.note(Code::InvalidValue, target.name(), self.row.line, text);
        }
    }

    fn value(&mut self, target: Target) -> Option<f64> {
        if self.cell(target).is_empty() {
            return None;
        }
        let Some((value, is_wall_clock)) = self.table.mapping.value(self.row, target, self.table.notation) else {
            self.complain(target);
            return None;
        };
        if is_wall_clock {
            self.job.flags.set(Flags::WALL_CLOCK, true);
        }
        Some(value)
    }

    fn time(&mut self, target: Target) -> Result<Option<f64>, Refusal> {
        let seconds = self.value(target);
        if seconds.is_none() {
            self.table.notation.timestamp(self.cell(target), self.row.line)?;
        } else if !instant(seconds).is_known() {
            self.complain(target);
        }
        Ok(instant(seconds).real())
    }

    fn name(&mut self, target: Target) -> Name {
        let text = self.cell(target);
        self.table.writer.name(if is_unset(text) { b"" } else { text }, self.row.line, self.report)
    }

    fn read_names(&mut self) {
        use Target::*;
        let [user, account, partition, cluster, qos, node_list, gpu_model] =
            [User, Account, Partition, Cluster, Qos, NodeList, GpuType].map(|target| self.name(target));
        self.job = Job { user, account, partition, cluster, qos, node_list, gpu_model, ..self.job };
        // pandas writes job 7 as 7.0. Any other dot is part of the ID, as a table has no steps.
        let written = cell::job_id(self.cell(Id).strip_suffix(b".0").unwrap_or(self.cell(Id)));
        let id = match (written.kind, written.step) {
            (IdKind::Absent, _) => JobId::default(),
            (kind @ (IdKind::Plain | IdKind::Task | IdKind::Component), None) => {
                JobId { number: written.number, kind, part: written.part }
            }
            _ => JobId { number: 0, kind: IdKind::Text, part: self.name(Id).0 },
        };
        self.job.set_id(id);
        self.job.raw_id = (id.kind == IdKind::Plain).then_some(id.number).into();
        self.job.flags.set(Flags::LOOSE_ID, true);
        let (state, exit) = (self.table.mapping.state(self.row), cell::exit_code(self.cell(Exit)));
        (self.job.state, self.job.exit) = (state.unwrap_or_default(), exit.into());
        [(State, state.is_some()), (Exit, exit.is_some())]
            .into_iter()
            .filter(|own| !own.1)
            .for_each(|own| self.complain(own.0));
    }

    fn read_times(&mut self) -> Result<(), Refusal> {
        let (submit, eligible) = (self.time(Target::Submit)?, self.time(Target::Eligible)?);
        let (written_start, written_end) = (self.time(Target::Start)?, self.time(Target::End)?);
        let (wait, written_run) = (self.value(Target::Wait), self.value(Target::Elapsed));
        let start = written_start.or(submit.zip(wait).map(|(submit, wait)| submit + wait));
        let between = start.zip(written_end).map(|(start, end)| end - start);
        if between.is_some_and(|seconds| seconds < 0.0) && written_run.is_none() {
            self.complain(Target::End);
        }
        let (mapping, run) = (self.table.mapping, written_run.or(between));
        let start_cell =
            [Target::Start, Target::Wait].into_iter().find(|&own| mapping.has(own)).map(|own| self.cell(own));
        let has_no_start =
            start.is_none() && start_cell.is_some_and(|own| cell::is_blank(own) || cell::number(own, false).is_some());
        let is_waiting = run.is_none_or(|run| run == 0.0) && (has_no_start || self.job.state == State::Pending);
        let limit = self.value(Target::Limit).filter(|&limit| limit < NO_LIMIT);

        let job = &mut self.job;
        job.state = match job.state {
            // A table may give the last state that was seen of a job that has left since.
            State::Pending if written_end.is_some() && is_waiting => State::Cancelled,
            State::Pending if !is_waiting => State::Unknown,
            state if state.is_active() && written_end.is_some() => State::Unknown,
            state => state,
        };
        let start = start.or(written_end.zip(run).map(|(end, run)| end - run)).filter(|_| !is_waiting);
        // Where the clocks change, a time without a zone plus a length is not the time that they showed.
        let has_end = job.state.is_finished() && !job.flags.has(Flags::WALL_CLOCK);
        let end = written_end.or(start.zip(run).map(|(start, run)| start + run).filter(|_| has_end));
        let submit = submit.or(start.zip(wait).map(|(start, wait)| start - wait));
        [job.submit, job.eligible, job.start, job.end] =
            [submit, eligible.or(submit.filter(|_| mapping.has(Target::Eligible))), start, end].map(instant);
        (job.elapsed, job.time_limit) = (if is_waiting { Maybe::known(0) } else { whole(run) }, whole(limit));
        job.flags.set(Flags::NEVER_STARTED, is_waiting);
        job.flags.set(Flags::ELAPSED_FROM_TIMES, written_run.is_none());
        Ok(())
    }

    fn listed(&mut self, target: Target) -> Listed {
        let (list, line) = (self.cell(target), self.row.line);
        let Some(column) = self.table.mapping.column(target).filter(|_| !cell::is_blank(list)) else {
            return Listed::default();
        };
        if list[0].is_ascii_digit() {
            let of = |ids: &[u64]| {
                numbered_entries(list).filter(|own| ids.contains(&own.0)).map(|own| own.1).reduce(|a, b| a + b)
            };
            let gpus = column.gpu_ids.as_ref().map(|ids| of(ids).unwrap_or(0.0));
            return Listed { cpus: of(&[1]), memory_mib: of(&[2]), nodes: of(&[4]), gpus, gpu_model: Name::NONE };
        }
        let amounts = self.table.writer.vocabulary.amounts(list, &mut self.report.diagnostics, line);
        if amounts.is_damaged {
            self.complain(target);
        }
        let [cpus, nodes, gpus] = [amounts.cpus, amounts.nodes, amounts.gpus].map(|own| own.map(|count| count as f64));
        Listed { cpus, nodes, gpus, memory_mib: amounts.memory_mib, gpu_model: amounts.gpu_model }
    }

    fn read_resources(&mut self) {
        use Target::*;
        let (given, asked) = (self.listed(AllocTres), self.listed(ReqTres));
        let nodes = self.value(Nodes).or(given.nodes).or(asked.nodes);
        let on_nodes = self.value(GpusPerNode).zip(nodes).map(|(each, nodes)| each * nodes);
        let (asked_cpus, asked_gpus) = (self.value(ReqCpus).or(asked.cpus), self.value(ReqGpus).or(asked.gpus));
        let (cpus, gpus) = (self.value(Cpus).or(given.cpus), self.value(Gpus).or(on_nodes).or(given.gpus));
        for (count, request, noun) in [(cpus, asked_cpus, "CPU counts"), (gpus, asked_gpus, "GPU counts")] {
            if count.is_none() && request.is_some() && self.job.has_started() {
                self.report.diagnostics.state(Code::RequestedNotAllocated, noun);
            }
        }
        let (cpus, count) = (cpus.or(asked_cpus), gpus.or(asked_gpus));
        let is_counted =
            [Gpus, ReqGpus, GpusPerNode, AllocTres, ReqTres].iter().any(|&own| self.table.mapping.has(own));
        let gpus = match self.value(GpuShare) {
            Some(share) if !is_counted => Some(share),
            // A table may leave the share of whole GPUs blank or zero.
            Some(share) if share > 0.0 => count.map(|count| count * share),
            _ => count,
        };
        let memory = self.value(Memory).or(given.memory_mib).or(asked.memory_mib);
        (self.job.memory, self.job.peak_memory) = (single(memory), single(self.value(PeakMemory)));
        self.job.cpu_seconds_used = single(self.value(CpuTime));
        (self.job.cpus, self.job.nodes) = (self.rounded(cpus, Cpus), self.rounded(nodes, Nodes));
        self.job.gpu_model = self.job.gpu_model.or(given.gpu_model).or(asked.gpu_model);

        let per_gpu = f64::from(Job::PARTS_OF_A_GPU);
        let parts = gpus.filter(|own| own.fract() != 0.0).map(|own| (own * per_gpu).round().max(1.0));
        if let Some(parts) = parts.filter(|&parts| parts <= f64::from(u16::MAX)) {
            (self.job.gpus, self.job.shards, self.job.shards_per_card) =
                (Maybe::known(0), parts as u16, Job::PARTS_OF_A_GPU);
            return self.job.flags.set(Flags::SHARDS_PER_CARD_GIVEN, true);
        }
        let gpus = self.rounded(gpus, Gpus);
        self.job.requested_gpus = whole(asked_gpus.filter(|own| own.fract() == 0.0)).or(gpus);
        self.job.gpus = if self.job.has_started() || !gpus.is_known() { gpus } else { Maybe::known(0) };
    }

    fn rounded(&mut self, count: Option<f64>, target: Target) -> Maybe<u32> {
        if count.is_some_and(|count| count.fract() != 0.0) {
            self.report.diagnostics.note(Code::Rounded, target.name(), self.row.line, self.cell(target));
        } else if count.is_some() && !whole(count).is_known() {
            self.complain(target);
        }
        whole(count)
    }
}
