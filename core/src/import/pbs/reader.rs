//! Reads a log, or a byte range of one, into records.
//!
//! The record that ends a run says all that its `Q` and `S` did, so those are only put aside. Any that remain at the
//! end become waiting or running jobs, which `engine/runs.rs` matches with the records of the other days.

use super::attributes::{Attributes, Key, each_pair};
use super::hook;
use super::line::{Entry, Id, Part, wall_time};
use super::record::Record;
use crate::diagnostic::{Code, Refusal};
use crate::import::job_writer::{JobWriter, instant};
use crate::import::profile::Profiler;
use crate::import::sacct::{Field, FieldSet};
use crate::import::steps::pause;
use crate::import::stream::Stream;
use crate::import::table::Cells;
use crate::import::{FileReport, Format, ReadOptions, Sink, cell};
use crate::limits::PBS_OPEN_BYTES;
use crate::model::{Flags, IdKind, Job, JobId, Map, Maybe, State};
use crate::sorting::Order;
use crate::time::HOUR;

/// Records whose attributes are profiled while merely loading. A folder has hundreds of files.
const PROFILED_RECORDS: u64 = 40;
const FIELDS: [Field; 18] = {
    use Field::*;
    [
        JobId, JobName, User, Account, Partition, State, ExitCode, Submit, Eligible, Start, End, Elapsed, Timelimit,
        AllocCpus, NodeList, AllocGpus, ReqGpus, ReqMem,
    ]
};

/// A job's number, its task and a hash of its server.
type JobKey = (u64, Part, u64);

/// The latest `Q` or `S` of a job, unread.
#[derive(Default)]
struct Open {
    /// Its stamp, its ID and its attributes.
    text: Vec<u8>,
    stamp_end: usize,
    id_end: usize,
    kind: u8,
    line: u64,
}

impl Open {
    fn entry(&self) -> Entry<'_> {
        let Open { text, stamp_end, id_end, kind, .. } = self;
        Entry { stamp: &text[..*stamp_end], kind: *kind, id: &text[*stamp_end..*id_end], attributes: &text[*id_end..] }
    }
}

struct Reader<'a> {
    writer: JobWriter<'a>,
    open: Map<JobKey, Open>,
    open_bytes: usize,
    /// The buffers of closed entries, so that a record costs no allocation.
    spare: Vec<Vec<u8>>,
    hosts: Vec<u8>,
    /// The stamp of a record with the epoch time that it stands for, which shows the server's zone.
    clock: (Vec<u8>, Maybe<u32>),
}

/// Pauses each time that it has drawn on the stream's reader.
pub async fn read(
    stream: &mut Stream<'_>,
    options: &ReadOptions,
    report: &mut FileReport,
    sink: Sink<'_>,
) -> Result<(), Refusal> {
    report.format = dialect(stream.window());
    report.fields = FIELDS.into_iter().fold(FieldSet::default(), FieldSet::with);
    let (open, spare, hosts) = Default::default();
    let clock = first_clock(stream.window()).unwrap_or_default();
    let mut reader = Reader { writer: JobWriter::new(sink), open, open_bytes: 0, spare, hosts, clock };
    let (mut profiler, mut refills) = (Profiler::new(&[], options), 0);
    let profiled = if options.inspect { u64::MAX } else { PROFILED_RECORDS };
    loop {
        if std::mem::replace(&mut refills, stream.refills) != refills {
            pause().await;
        }
        if !reader.take_window(stream, &mut profiler, profiled, report)? {
            let Some(line) = stream.pass_damage()? else { break };
            report.skip_damaged_line(&line);
        }
    }
    reader.close_all(report);
    reader.writer.send();
    profiler.finish(report);
    (report.is_profile_partial, report.lines) = (report.rows_read > profiled, stream.line - 1);
    Ok(())
}

fn dialect(head: &[u8]) -> Format {
    let head = &head[..head.len().min(64 << 10)];
    let has = |words: &[&str]| words.iter().any(|word| memchr::memmem::find(head, word.as_bytes()).is_some());
    let is_torque = !has(&[" exec_vnode=", ".select=", " run_count="]) && has(&[" owner=", ".nodes=", ";queue="]);
    if is_torque { Format::Torque } else { Format::Pbs }
}

fn first_clock(head: &[u8]) -> Option<(Vec<u8>, Maybe<u32>)> {
    head.split(|&byte| byte == b'\n').find_map(|line| {
        let mut cells = Cells::default();
        let entry = Entry::of(line).or_else(|| Entry::resaved(line, &mut cells))?;
        let key = [(b'S', Key::Start), (b'E', Key::End)].into_iter().find(|own| own.0 == entry.kind)?.1;
        let time = instant(cell::digits(Attributes::of(entry.attributes).get(key)).map(|time| time as f64));
        time.is_known().then(|| (entry.stamp.to_vec(), time))
    })
}

/// The attributes of a last line that has no line break, as far as they can be trusted. `None` if too much may be lost.
#[cold]
fn unended(entry: Entry<'_>) -> Option<&[u8]> {
    let text = entry.attributes;
    let last = memchr::memrchr(b' ', text).map_or(0, |space| space + 1);
    let is_duration = matches!(text, [.., b':', _, _, b':', _, b'0'..=b'9']);
    let kept = if is_duration || text[last..].starts_with(b"queue=") { text } else { &text[..last] };
    let own = Attributes::of(kept);
    // The resources are listed in order, with the limit last.
    let needed = match entry.kind {
        b'E' => Key::Exit,
        b'Q' | b'S' | b'R' if kept.starts_with(b"user=") => Key::Limit,
        _ => return Some(kept),
    };
    (!own.get(needed).is_empty()).then_some(kept)
}

impl Reader<'_> {
    /// Takes lines until the stream has drawn on its reader. False at its end, and at a damaged line.
    #[inline(never)]
    fn take_window(
        &mut self,
        stream: &mut Stream,
        profiler: &mut Profiler,
        profiled: u64,
        report: &mut FileReport,
    ) -> Result<bool, Refusal> {
        let (refills, mut cells) = (stream.refills, Cells::default());
        while stream.refills == refills {
            let Some(end) = stream.line_end(0)? else { return Ok(false) };
            let (text, line) = (stream.window()[..end].trim_ascii(), stream.line);
            match Entry::of(text).or_else(|| Entry::resaved(text, &mut cells)) {
                Some(entry) if stream.is_supplied(end) => match unended(entry) {
                    Some(attributes) => {
                        report.keep_unended_line(line, text);
                        self.take(Entry { attributes, ..entry }, line, report);
                    }
                    None => report.skip_cut_line(line, text),
                },
                Some(entry) => {
                    if report.rows_read < profiled {
                        profiler.see_label("JobID", &cell::decode(entry.id));
                        each_pair(entry.attributes, |key, value| {
                            profiler.see_label(&cell::decode(key), &cell::decode(value))
                        });
                    }
                    self.take(entry, line, report);
                }
                None if text.iter().all(|byte| b";,\x1a".contains(byte)) => {}
                None if stream.is_supplied(end) => report.skip_cut_line(line, text),
                None => report.skip_row("it is not an accounting record", line, text),
            }
            stream.consume(end + 1, 1);
        }
        Ok(true)
    }

    fn take(&mut self, entry: Entry, line: u64, report: &mut FileReport) {
        let is_of_job = b"QSERDAM".contains(&entry.kind);
        let id = Id::of(entry.id);
        if is_of_job && id.is_none() {
            return report.skip_row("its job ID cannot be read", line, entry.id);
        }
        report.rows_read += 1;
        let id = match id.filter(|_| is_of_job) {
            None => {
                return report.diagnostics.state(Code::RecordsPassedOver, "licences, reservations or a job's phases");
            }
            Some(Id { part: Part::Parent, .. }) => {
                return report.diagnostics.state(Code::RecordsPassedOver, "whole arrays, whose tasks count instead");
            }
            Some(id) => id,
        };
        let key = (id.number, id.part, crate::bytes::hash(id.server));
        match entry.kind {
            b'Q' | b'S' => self.put_aside(key, entry, line, report),
            b'E' | b'R' => {
                let attributes = Attributes::of(entry.attributes);
                if let Some(open) = self.open.remove(&key) {
                    // Torque's `R` may be bare, and then only the `S` tells of the run.
                    if attributes.get(Key::Start).is_empty() && (open.kind == b'S' || !attributes.lists_resources) {
                        self.add_open(&open, report);
                    }
                    self.open_bytes -= open.text.len();
                    self.spare.push(open.text);
                }
                self.add(entry, id, &attributes, line, report);
            }
            _ => self.add(entry, id, &Attributes::of(b""), line, report),
        }
    }

    fn put_aside(&mut self, key: JobKey, entry: Entry, line: u64, report: &mut FileReport) {
        let open = self
            .open
            .entry(key)
            .or_insert_with(|| Open { text: self.spare.pop().unwrap_or_default(), ..Open::default() });
        // A server that restarts queues its running jobs again.
        if (open.kind, entry.kind) == (b'S', b'Q') {
            return;
        }
        self.open_bytes -= if open.kind == 0 { 0 } else { open.text.len() };
        open.text.clear();
        [entry.stamp, entry.id, entry.attributes].iter().for_each(|part| open.text.extend_from_slice(part));
        (open.stamp_end, open.id_end) = (entry.stamp.len(), entry.stamp.len() + entry.id.len());
        (open.kind, open.line) = (entry.kind, line);
        self.open_bytes += open.text.len();
        if self.open_bytes > PBS_OPEN_BYTES {
            self.close_all(report);
        }
    }

    #[cold]
    fn close_all(&mut self, report: &mut FileReport) {
        let mut all: Vec<Open> = std::mem::take(&mut self.open).into_values().collect();
        all.order_by_key(|open| open.line);
        all.iter().for_each(|open| self.add_open(open, report));
        self.open_bytes = 0;
    }

    fn add_open(&mut self, open: &Open, report: &mut FileReport) {
        let entry = open.entry();
        if let Some(id) = Id::of(entry.id) {
            self.add(entry, id, &Attributes::of(entry.attributes), open.line, report);
        }
    }

    /// When a record without times of its own was written. With no other to show the zone, that is the settings' to say.
    #[cold]
    fn written_at(&self, entry: Entry, job: &mut Job) -> Maybe<u32> {
        const STEP: i64 = HOUR / 4;
        let offset = wall_time(&self.clock.0).zip(self.clock.1.instant()).map(|(wall, epoch)| wall - epoch);
        let offset = offset.map(|own| (own + STEP / 2).div_euclid(STEP) * STEP).filter(|own| own.abs() <= 14 * HOUR);
        job.flags.set(Flags::WALL_CLOCK, offset.is_none() && !job.submit.or(job.start).is_known());
        instant(wall_time(entry.stamp).map(|wall| (wall - offset.unwrap_or(0)) as f64))
    }

    #[inline(never)]
    fn add(&mut self, entry: Entry, id: Id, attributes: &Attributes, line: u64, report: &mut FileReport) {
        let mut job = Job { line: line as u32, cluster: self.writer.name(id.server, line, report), ..Job::default() };
        let own_id = match (u32::try_from(id.number), id.part) {
            (Ok(number), Part::Task(part)) => JobId { number, kind: IdKind::Task, part },
            (Ok(number), _) => JobId { number, kind: IdKind::Plain, part: 0 },
            _ => {
                let text = super::resources::halves(entry.id, b'.').0;
                JobId { number: 0, kind: IdKind::Text, part: self.writer.name(text, line, report).0 }
            }
        };
        job.set_id(own_id);
        job.raw_id = (own_id.kind == IdKind::Plain).then_some(own_id.number).into();
        let mut record = Record { attributes, line, report };
        record.read_times(&mut job, entry.kind != b'Q');
        let has_run = job.start.is_known() || cell::duration(attributes.get(Key::Walltime)) > Some(0.0);
        job.flags.set(Flags::NEVER_STARTED, !has_run);
        if entry.kind == b'Q' && !job.submit.is_known() {
            job.submit = self.written_at(entry, &mut job);
            job.eligible = job.submit;
        } else if !matches!(entry.kind, b'Q' | b'S') {
            job.end = record.time(Key::End);
            if job.end.is_known() && entry.kind == b'E' {
                self.clock.0.clear();
                self.clock.0.extend_from_slice(entry.stamp);
                self.clock.1 = job.end;
            } else if !job.end.is_known() {
                job.end = self.written_at(entry, &mut job);
            }
        }
        record.read_resources(&mut job);
        record.read_names(&mut job, &mut self.writer, &mut self.hosts);
        if !has_run {
            job.elapsed = Maybe::known(0);
        } else if entry.kind != b'S' {
            record.read_outcome(&mut job);
        }
        job.state = match entry.kind {
            b'S' if has_run => State::Running,
            b'Q' | b'S' => State::Pending,
            b'R' => State::Requeued,
            b'E' if has_run => job.state,
            _ => State::Cancelled,
        };
        if has_run && !attributes.get(Key::GpuMeans).is_empty() {
            hook::read(attributes, &job, &mut self.writer, report);
        }
        self.writer.add(job, attributes.get(Key::Name), report);
    }
}
