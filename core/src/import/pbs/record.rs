//! What one record says of a job.

use super::attributes::{Attributes, Key};
use super::resources::{self, seconds, size_mib, slots, total};
use crate::diagnostic::Code;
use crate::import::job_writer::{JobWriter, instant, single, whole};
use crate::import::{FileReport, cell};
use crate::model::{Flags, Job, Maybe, State};

/// A walltime that falls short of the run by more than this shows a suspension. Less is the node's polling.
const LONGEST_LAG: u32 = 600;
const NO_PROJECT: &[u8] = b"_pbs_project_default";
const GPU_NAMES: [&[u8]; 3] = [b"ngpus", b"gpus", b"gpu"];
/// `Exit_status` above this is a signal.
const SIGNALS: i64 = 256;
const SIGTERM: i64 = 15;

/// Typed access to a record. What cannot be read is reported and becomes unknown.
pub struct Record<'a> {
    pub attributes: &'a Attributes<'a>,
    pub line: u64,
    pub report: &'a mut FileReport,
}

impl Record<'_> {
    fn read(&mut self, key: Key, parse: fn(&[u8]) -> Option<f64>) -> Option<f64> {
        let text = Some(self.attributes.get(key)).filter(|text| !text.is_empty())?;
        let value = parse(text);
        if value.is_none() {
            self.report.diagnostics.note(Code::InvalidValue, key.name(), self.line, text);
        }
        value
    }

    fn count(&mut self, key: Key) -> Option<f64> {
        self.read(key, count)
    }

    /// Zero means that it has not come.
    pub fn time(&mut self, key: Key) -> Maybe<u32> {
        instant(self.count(key))
    }

    /// `scratch` is room for the list of hosts.
    pub fn read_names(&mut self, job: &mut Job, writer: &mut JobWriter, scratch: &mut Vec<u8>) {
        let own = self.attributes;
        let first = |texts: [_; 3]| texts.into_iter().find(|text: &&[u8]| !text.is_empty()).unwrap_or_default();
        let project = Some(own.get(Key::Project)).filter(|&project| project != NO_PROJECT).unwrap_or_default();
        let hosts = resources::write_hosts(own.get(Key::Hosts), scratch);
        let mut name = |text: &[u8]| writer.name(text, self.line, self.report);
        (job.user, job.partition) = (name(own.get(Key::User)), name(own.get(Key::Queue)));
        (job.account, job.node_list) = (name(first([own.get(Key::Account), project, b""])), name(scratch));
        if job.gpus.get() > Some(0) || job.requested_gpus.get() > Some(0) {
            let select = Some(own.get(Key::Select)).filter(|select| !select.contains(&b'+')).unwrap_or_default();
            let selected = resources::value_in(select, &[b"gpu_type", b"gpu_model"]).unwrap_or_default();
            job.gpu_model = name(first([own.get(Key::GpuType), own.get(Key::GpuModel), selected]));
        }
        // Under PBS Pro nodect counts chunks, of which a node may hold several.
        let asked = || count(resources::halves(own.get(Key::NodeCount), b':').0);
        job.nodes = whole(if hosts > 0 { Some(hosts as f64) } else { asked() });
    }

    /// Its submission and its start. `is_started` is false for a record that tells only of queueing.
    pub fn read_times(&mut self, job: &mut Job, is_started: bool) {
        // An array's task may be created only when it starts, long after it was queued.
        let (created, queued) = (self.time(Key::Created), self.time(Key::Queued));
        job.submit = created.get().into_iter().chain(queued.get()).min().into();
        job.start = if is_started { self.time(Key::Start) } else { Maybe::UNKNOWN };
        job.eligible = self.time(Key::Eligible);
        let is_held = self.attributes.get(Key::Eligible) == b"0" && !job.start.is_known();
        job.flags.set(Flags::INELIGIBLE, is_held);
        if !is_held {
            job.eligible = job.eligible.or(job.submit);
        }
        job.time_limit = whole(self.read(Key::Limit, seconds));
    }

    pub fn read_resources(&mut self, job: &mut Job) {
        let own = self.attributes;
        let (listed, in_chunks) = (self.count(Key::Cpus), || total(own.get(Key::Vnodes), &[b"ncpus"]));
        let cpus = if own.is_of_pro() {
            listed.or_else(in_chunks).or_else(|| total(own.get(Key::Select), &[b"ncpus"]))
        } else {
            // Torque gives ncpus=1 to a job that asks by ppn, and one slot to a job that asks by ncpus.
            let asked = || total(own.get(Key::Nodes), &[b"ppn"]).or_else(|| count(own.get(Key::Processors)));
            slots(own.get(Key::Hosts)).or_else(asked).into_iter().chain(listed).reduce(f64::max)
        };
        let gpus = whole(self.gpus());
        (job.cpus, job.requested_gpus) = (whole(cpus), gpus);
        job.gpus = if job.has_started() { gpus } else { Maybe::known(0) };
        let memory = self.read(Key::Memory, size_mib);
        job.memory = single(memory.or_else(|| Some(self.read(Key::MemoryPerCpu, size_mib)? * cpus?)));
    }

    fn gpus(&mut self) -> Option<f64> {
        let own = self.attributes;
        if !own.get(Key::Gpus).is_empty() {
            return self.count(Key::Gpus);
        }
        let names_gpus = |key: &Key| own.get(*key).windows(3).any(|letters| letters == b"gpu");
        let lists = [Key::Vnodes, Key::Select, Key::Nodes, Key::NodeCount].into_iter().filter(names_gpus);
        let in_lists = lists.filter_map(|key| total(own.get(key), &GPU_NAMES)).next();
        // At some sites these two name a type.
        let of_site = || count(own.get(Key::SiteGpus)).or_else(|| count(own.get(Key::SiteGpu)));
        in_lists.or_else(of_site).or_else(|| slots(own.get(Key::Cards))).or(own.lists_resources.then_some(0.0))
    }

    /// What a run that is over took, and how it ended.
    pub fn read_outcome(&mut self, job: &mut Job) {
        let walltime = whole(self.read(Key::Walltime, seconds)).get().filter(|&seconds| seconds > 0);
        let span = job.end.get().zip(job.start.get()).and_then(|(end, start)| end.checked_sub(start));
        let is_paused = span.zip(walltime).is_some_and(|(span, walltime)| span.saturating_sub(walltime) > LONGEST_LAG);
        job.flags.set(Flags::WAS_SUSPENDED, is_paused);
        job.elapsed = if is_paused { walltime } else { span.or(walltime) }.into();
        job.cpu_seconds_used = single(self.read(Key::CpuTime, seconds));
        job.peak_memory = single(self.read(Key::PeakMemory, size_mib));
        let Some(status) = self.read(Key::Exit, |text| cell::number(text, false)).map(|own| own as i64) else { return };
        let is_at_limit =
            job.elapsed.get().zip(job.time_limit.get()).is_some_and(|(run, limit)| limit > 0 && run >= limit);
        job.state = state(status, self.attributes.is_of_pro(), is_at_limit);
        job.exit = match status {
            0..SIGNALS => Maybe::known((status * 256) as u16),
            SIGNALS..511 => Maybe::known((status - SIGNALS) as u16),
            _ => Maybe::UNKNOWN,
        };
    }
}

fn count(text: &[u8]) -> Option<f64> {
    cell::digits(text).map(|count| count as f64)
}

/// Negative codes are the `JOB_EXEC_*` of each dialect's source, where the same number means different things.
fn state(status: i64, is_pro: bool, is_at_limit: bool) -> State {
    match (status, is_pro) {
        (0, _) => State::Completed,
        (-29 | -28, true) | (-11 | -12, false) => State::Timeout,
        (-27 | -26, true) | (-10, false) => State::OutOfMemory,
        (-11 | -12 | -15 | -18, true) => State::Requeued,
        (-14 | -20, true) | (-6..=-4, _) => State::NodeFail,
        (-19, true) => State::Cancelled,
        // Older versions kill a job at its limit with the signal that qdel sends. A shell adds 128 to a signal.
        (129.., _) if is_at_limit => State::Timeout,
        _ if status == SIGNALS + SIGTERM => State::Cancelled,
        _ => State::Failed,
    }
}
