//! The Standard Workload Format of the Parallel Workloads Archive: 18 numbers for each job, of which -1 is unknown.

use super::job_writer::{ASSUMED_ORIGIN, EARLIEST_DATE, JobWriter, instant, single, whole};
use super::profile::Profiler;
use super::sacct::{Field, FieldSet};
use super::stream::{Line, Stream};
use super::{FileReport, Format, ReadOptions, Sink, cell};
use crate::diagnostic::{Code, Refusal};
use crate::model::{Flags, IdKind, Job, JobId, Maybe, State};

/// The columns, under the names of sacct's where there are any.
const COLUMNS: [&str; 18] = [
    "JobID",
    "Submit",
    "Wait",
    "Elapsed",
    "AllocCPUS",
    "TotalCPU",
    "MaxRSS",
    "ReqCPUS",
    "Timelimit",
    "ReqMem",
    "State",
    "User",
    "Account",
    "JobName",
    "QOS",
    "Partition",
    "PrecedingJob",
    "ThinkTime",
];

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// Some converters add columns, and write names for users or queues.
fn cells(line: &[u8]) -> Option<[&[u8]; COLUMNS.len()]> {
    let mut words = words(line);
    let cells = COLUMNS.map(|_| words.next().unwrap_or_default());
    let are_numbers = cells[..11].iter().all(|cell| cell::number(cell, false).is_some());
    (are_numbers && !cells[COLUMNS.len() - 1].is_empty()).then_some(cells)
}

/// Whether the start of a file is that of a workload. Without its comments, only the -1s tell it from other numbers.
pub fn is_swf(head: &str) -> bool {
    let mut lines = head.lines().map(str::trim).filter(|line| !line.is_empty()).take(2000);
    let mut has_comments = false;
    let is_job = |line: &str| cells(line.as_bytes()).is_some_and(|cells| cells.contains(&&b"-1"[..]));
    let first = lines.find(|line| {
        has_comments |= line.starts_with(';');
        !line.starts_with(';')
    });
    first.is_some_and(|line| is_job(line) || has_comments && cells(line.as_bytes()).is_some())
        || !has_comments && head.contains("; UnixStartTime:") && lines.take(100).any(is_job)
}

/// What the comments say.
#[derive(Default)]
struct Header {
    origin: Option<f64>,
    /// A job that was preempted has a line of its own, and then one for each of its parts.
    repeats_parts: bool,
}

impl Header {
    fn take(&mut self, comment: &[u8]) {
        let mut words = words(comment);
        match (words.next(), words.next()) {
            (Some(b"UnixStartTime:"), Some(time)) => self.origin = cell::number(time, false).filter(|&own| own > 0.0),
            (Some(b"Preemption:"), Some(how)) => self.repeats_parts = how.eq_ignore_ascii_case(b"double"),
            _ => {}
        }
    }
}

/// Reads the jobs. The format has no GPUs, so their number stays unknown.
pub fn read(stream: &mut Stream, options: &ReadOptions, report: &mut FileReport, sink: Sink) -> Result<(), Refusal> {
    use Field::*;
    report.format = Format::Swf;
    let fields = [JobId, Submit, Start, End, Elapsed, AllocCpus, Timelimit, State, User];
    report.fields = fields.into_iter().fold(FieldSet::default(), FieldSet::with);
    let (mut writer, mut header) = (JobWriter::new(sink), Header::default());
    let mut profiler = Profiler::new(&COLUMNS.map(String::from), options);
    stream.each_line(report, |Line { text, number, is_unended, .. }, report| {
        match (text.trim_ascii(), cells(text)) {
            ([], _) => {}
            ([b';', comment @ ..], _) => header.take(comment),
            (_, Some(cells)) => {
                if profiler.takes_row() {
                    cells.iter().enumerate().filter(|own| own.1 != b"-1").for_each(|own| profiler.see(own.0, own.1));
                }
                report.rows_read += 1;
                add(cells, number, &header, &mut writer, report);
            }
            _ if is_unended => report.skip_cut_line(number, text),
            _ => report.skip_row("it does not have the 18 numbers of a job", number, text),
        }
        Ok(())
    })?;
    writer.send();
    profiler.finish(report);
    report.lines = stream.line - 1;
    Ok(())
}

fn add(cells: [&[u8]; COLUMNS.len()], line: u64, header: &Header, writer: &mut JobWriter, report: &mut FileReport) {
    let numbers = cells.map(|cell| cell::number(cell, false).filter(|&number| number >= 0.0));
    let [id, submit, wait, run, cpus, cpu_time, kib, asked_cpus, limit, asked_kib, status, ..] = numbers;
    let state = match status.map(|status| status as u8) {
        Some(2..=4) if header.repeats_parts => {
            return report.diagnostics.state(Code::RecordsPassedOver, "the parts of jobs that count whole");
        }
        Some(1 | 3) => State::Completed,
        Some(0 | 4) => State::Failed,
        Some(2) => State::Preempted,
        Some(5) => State::Cancelled,
        _ => State::Unknown,
    };
    // Some converters write epoch seconds.
    let submit = submit.map(|seconds| match header.origin {
        _ if seconds >= EARLIEST_DATE => seconds,
        Some(origin) => origin + seconds,
        None => {
            report.diagnostics.state(Code::OriginAssumed, "");
            ASSUMED_ORIGIN as f64 + seconds
        }
    });
    let has_run = run > Some(0.0) || state != State::Cancelled;
    if has_run && cpus.is_none() && asked_cpus.is_some() {
        report.diagnostics.state(Code::RequestedNotAllocated, "CPU counts");
    }
    let (cpus, start) = (cpus.or(asked_cpus), submit.zip(wait).map(|(submit, wait)| submit + wait));
    // Times and sizes are for each processor.
    let of_all = |each: Option<f64>, unit: f64| single(each.zip(cpus).map(|(each, cpus)| each * cpus * unit));
    let [user, account, name, qos, partition] =
        [11, 12, 13, 14, 15].map(|at| if cells[at] == b"-1" { &[] } else { cells[at] });
    for (field, text) in [(Field::JobName, name), (Field::Qos, qos)] {
        report.fields = if text.is_empty() { report.fields } else { report.fields.with(field) };
    }
    let [user, account, qos, partition] = [user, account, qos, partition].map(|text| writer.name(text, line, report));
    let mut job = Job {
        line: line as u32,
        user,
        account,
        qos,
        partition: partition.or(qos),
        state,
        submit: instant(submit),
        start: instant(start.filter(|_| has_run)),
        end: instant(if has_run { start.zip(run).map(|(start, run)| start + run) } else { start }),
        elapsed: if has_run { whole(run) } else { Maybe::known(0) },
        time_limit: whole(limit),
        cpus: whole(cpus),
        cpu_seconds_used: of_all(cpu_time, 1.0),
        peak_memory: of_all(kib, 1.0 / 1024.0),
        memory: of_all(asked_kib, 1.0 / 1024.0),
        ..Job::default()
    };
    whole(id).get().into_iter().for_each(|number| job.set_id(JobId { number, kind: IdKind::Plain, part: 0 }));
    job.flags.set(Flags::LOOSE_ID, true);
    job.flags.set(Flags::NEVER_STARTED, !has_run);
    writer.add(job, name, report);
}
