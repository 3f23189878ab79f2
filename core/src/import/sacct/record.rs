//! What one sacct row says of a job or a step, whichever columns it has.

use super::jobstats::{self, Summary};
use super::tres::{Usage, usage_cpu_seconds};
use super::values::Values;
use super::vocabulary::Vocabulary;
use super::{Field, reason};
use crate::diagnostic::{Code, Refusal};
use crate::import::cell;
use crate::import::job_writer::single;
use crate::model::{Flags, GpuReading, IdKind, Job, JobId, Maybe, Names, State, Step, StepMarks};

const MIB: f64 = 1_048_576.0;
const OTHER_USAGE: [Field; 2] = [Field::UsageMax, Field::UsageAverage];

#[inline(always)]
fn narrow(value: Option<u64>) -> Maybe<u32> {
    value.and_then(|value| u32::try_from(value).ok()).into()
}

/// Its times are left to [`read_step_times`].
#[inline]
pub fn read_step(values: &mut Values, id: &[u8], vocabulary: &mut Vocabulary) -> Step {
    let tasks = values.count(Field::Tasks);
    let (total, task_peak) = (values.usage(Field::UsageTotal), values.max_rss());
    let of_task = Usage { memory_mib: task_peak, ..total };
    let of_task = if values.columns.fields.has_any(&OTHER_USAGE) { with_other_usage(values, of_task) } else { of_task };
    let cpu_seconds = match values.cpu_seconds_used() {
        Some(seconds) if seconds > 0.0 => Some(seconds),
        nothing if values.cell(Field::UsageTotal).is_empty() => nothing,
        nothing => usage_cpu_seconds(values.cell(Field::UsageTotal)).or(nothing),
    };
    let is_named_by_id = crate::bytes::same(id, values.cell(Field::JobName));
    let id = vocabulary.name(id, values.diagnostics, values.row.line);
    Step {
        id,
        name: if is_named_by_id { id } else { values.name(Field::JobName, vocabulary) },
        state: values.state(),
        delay: Maybe::UNKNOWN,
        elapsed: narrow(values.seconds(Field::ElapsedRaw, Field::Elapsed)),
        tasks: narrow(tasks),
        cpu_seconds_used: single(cpu_seconds),
        peak_memory: single(total.memory_mib.or(of_task.memory_mib.map(|peak| peak * tasks.unwrap_or(1) as f64))),
        marks: StepMarks::new(total.memory_mib.is_some(), of_task.has_gpu_memory),
        gpu_peak: single(of_task.gpu_percent),
        row: 0,
    }
}

/// The start of a step that `srun` made. Also gives any step without an Elapsed the time between its Start and End.
#[inline(always)]
pub fn read_step_times(values: &mut Values, id: &[u8], step: &mut Step) -> Result<Maybe<u32>, Refusal> {
    let name = if id.is_empty() { values.cell(Field::JobName) } else { id };
    let is_launched = id.first().map_or(!matches!(name, b"batch" | b"extern" | b"interactive"), u8::is_ascii_digit);
    if !is_launched && step.elapsed.is_known() {
        return Ok(Maybe::UNKNOWN);
    }
    let start = values.time(Field::Start)?;
    if !step.elapsed.is_known() {
        step.elapsed = values.time(Field::End)?.zip(start).and_then(|(end, start)| end.checked_sub(start)).into();
    }
    Ok(start.filter(|_| is_launched).into())
}

#[inline(never)]
fn with_other_usage(values: &Values, known: Usage) -> Usage {
    OTHER_USAGE.map(|field| values.usage(field)).into_iter().fold(known, |known, usage| Usage {
        memory_mib: known.memory_mib.or(usage.memory_mib),
        // Total and average were wrong before 23.02.3, so any sign of activity counts.
        gpu_percent: known.gpu_percent.into_iter().chain(usage.gpu_percent).reduce(f64::max),
        has_gpu_memory: known.has_gpu_memory || usage.has_gpu_memory,
    })
}

/// `row` is the job's place in its batch.
#[inline]
pub fn read_job(values: &mut Values, id: JobId, row: usize, vocabulary: &mut Vocabulary) -> Result<Job, Refusal> {
    let raw = cell::job_id(if values.has(Field::JobId) { values.cell(Field::JobIdRaw) } else { b"" });
    let mut job = Job {
        raw_id: match (raw.kind, id.kind) {
            (IdKind::Plain, _) => Maybe::known(raw.number),
            (_, IdKind::Plain) => Maybe::known(id.number),
            _ => Maybe::UNKNOWN,
        },
        line: values.row.line as u32,
        name: vocabulary.job_name(values.cell(Field::JobName), row, values.diagnostics, values.row.line),
        user: values.name(if values.has(Field::User) { Field::User } else { Field::Uid }, vocabulary),
        account: values.name(Field::Account, vocabulary),
        partition: values.name(Field::Partition, vocabulary),
        cluster: values.name(Field::Cluster, vocabulary),
        qos: values.name(Field::Qos, vocabulary),
        node_list: values.name(Field::NodeList, vocabulary),
        submit_line: values.name(Field::SubmitLine, vocabulary),
        state: values.state(),
        exit: values.read(Field::ExitCode, cell::exit_code).into(),
        cpu_seconds_used: single(values.cpu_seconds_used()),
        ..Job::default()
    };
    job.set_id(id);
    read_times(values, &mut job)?;
    read_resources(values, &mut job, vocabulary);
    if values.has(Field::Reason) {
        read_reason(values, &mut job);
    }
    // Tables made from sacct by other tools carry a job's usage in its own row.
    if !values.cell(Field::MaxRss).is_empty() || !values.cell(Field::UsageTotal).is_empty() {
        let own = read_step(values, b"", vocabulary);
        (job.peak_memory, job.gpu_peak) = (own.peak_memory, own.gpu_peak);
    }
    Ok(job)
}

#[inline(never)]
fn read_reason(values: &mut Values, job: &mut Job) {
    match values.cell(Field::Reason) {
        b"" | b"None" => {}
        cut if values.is_cut(cut) => values.complain(Field::Reason),
        text => reason::limited(text).into_iter().for_each(|limited| limited.mark(&mut job.flags)),
    }
}

#[inline]
fn read_times(values: &mut Values, job: &mut Job) -> Result<(), Refusal> {
    job.submit = values.time(Field::Submit)?.into();
    job.eligible = values.time(Field::Eligible)?.into();
    job.start = values.time(Field::Start)?.into();
    job.end = values.time(Field::End)?.into();
    job.flags.set(Flags::WALL_CLOCK, values.has_wall_clock);
    job.flags.set(
        Flags::INELIGIBLE,
        values.has(Field::Eligible) && !job.eligible.is_known() && cell::is_blank(values.cell(Field::Eligible)),
    );
    if !values.has(Field::Eligible) {
        let planned = values.duration(Field::Planned);
        job.eligible =
            job.start.get().zip(planned).and_then(|(start, planned)| start.checked_sub(planned as u32)).into();
    }

    let suspended = values.duration(Field::Suspended).unwrap_or(0.0) as u64;
    job.flags.set(Flags::WAS_SUSPENDED, suspended > 0);
    let between = || u64::from(job.end.get()?.checked_sub(job.start.get()?)?).checked_sub(suspended);
    let written = values.seconds(Field::ElapsedRaw, Field::Elapsed);
    // A spreadsheet may show 01:30:00 as 1:30, which in Slurm's spelling is a minute and a half.
    let is_in_minutes =
        |seconds: u64| between().is_some_and(|span| span > 120 && span.abs_diff(seconds.saturating_mul(60)) < 120);
    let has_lost_seconds =
        !values.has(Field::ElapsedRaw) && values.cell(Field::Elapsed).len() < 6 && written.is_some_and(is_in_minutes);
    if has_lost_seconds {
        values.complain(Field::Elapsed);
    }
    let written = written.filter(|_| !has_lost_seconds);
    job.elapsed = narrow(written.or_else(between));
    job.flags.set(Flags::ELAPSED_FROM_TIMES, written.is_none());
    let limit = values.count(Field::TimelimitRaw).map(|minutes| minutes.saturating_mul(60));
    job.time_limit =
        narrow(limit.or_else(|| values.seconds(Field::TimelimitSeconds, Field::Timelimit)).filter(|&limit| limit > 0));

    // Old exports, and -T, give a job that never started a Start equal to its End.
    let is_empty_run = job.elapsed.get().is_none_or(|elapsed| elapsed == 0);
    let has_no_start = || values.has(Field::Start) && cell::is_blank(values.cell(Field::Start));
    let has_no_resources = || {
        values.cell(Field::NodeList) == b"None assigned"
            || (job.state == State::Cancelled
                && job.node_list.is_none()
                && values.cell(Field::AllocTres).is_empty()
                && job.elapsed.is_known())
    };
    if is_empty_run && (has_no_start() || has_no_resources() || job.state == State::Pending) {
        job.flags.set(Flags::NEVER_STARTED, true);
        (job.start, job.elapsed) = (Maybe::UNKNOWN, Maybe::known(0));
        job.end = job.end.get().filter(|_| job.state != State::Pending).into();
    }
    if job.state == State::Running && job.end.is_known() {
        values.diagnostics.state(Code::WindowTruncated, "");
    }
    if let (Some(elapsed), Some(limit)) = (job.elapsed.get(), job.time_limit.get())
        && job.state.is_active()
        && elapsed.saturating_sub(limit) > (limit / 2).max(3600)
    {
        job.flags.set(Flags::CAPPED, true);
        (job.elapsed, job.end) = (job.time_limit, Maybe::UNKNOWN);
        values.diagnostics.note(Code::StaleRunning, "", values.row.line, values.cell(Field::JobId));
    }
    Ok(())
}

#[inline]
fn read_resources(values: &mut Values, job: &mut Job, vocabulary: &mut Vocabulary) {
    let allocated = values.amounts(Field::AllocTres, Field::AllocGres, vocabulary);
    let requested = values.amounts(Field::ReqTres, Field::ReqGres, vocabulary);
    let mut cpus = allocated.cpus.or_else(|| values.count(Field::AllocCpus));
    if cpus.is_none() {
        let cpu_seconds = values.seconds(Field::CpuTimeRaw, Field::CpuTime);
        cpus = cpu_seconds.zip(job.elapsed.get()).and_then(|(seconds, elapsed)| seconds.checked_div(elapsed.into()));
    }
    let is_allocated = cpus.is_some();
    let mut gpus = allocated.gpus.or_else(|| values.count(Field::AllocGpus));
    let (requested_cpus, requested_gpus) =
        (values.count(Field::ReqCpus).or(requested.cpus), requested.gpus.or(values.count(Field::ReqGpus)));
    let mut or_requested = |count: Option<u64>, request: Option<u64>, noun: &str| {
        if count.is_some() || request.is_none() || !job.has_started() {
            return count;
        }
        values.diagnostics.state(Code::RequestedNotAllocated, noun);
        request
    };
    (cpus, gpus) = (or_requested(cpus, requested_cpus, "CPU counts"), or_requested(gpus, requested_gpus, "GPU counts"));
    if !job.has_started() {
        // The cores that it waited for, as Slurm 22.05 gives them under AllocCPUS.
        cpus = cpus.filter(|&cpus| cpus > 0).or(requested_cpus).or(cpus);
    }
    if !job.has_started()
        && (values.has(Field::AllocTres) && !values.columns.is_fixed_width || requested_gpus.is_some())
    {
        gpus = Some(0);
    }
    if !job.elapsed.is_known() && values.columns.fields.has_any(&[Field::CpuTimeRaw, Field::CpuTime]) {
        (cpus, gpus) = from_cpu_time(values, job, cpus, gpus, is_allocated);
    }
    let nodes = allocated.nodes.or_else(|| values.count(Field::Nodes)).or(requested.nodes);
    let memory = allocated.memory_mib.or_else(|| requested_memory(values, cpus, nodes)).or(requested.memory_mib);
    (job.cpus, job.gpus, job.requested_gpus, job.nodes) =
        (narrow(cpus), narrow(gpus), narrow(requested_gpus), narrow(nodes));
    job.memory = single(memory.filter(|&mib| mib > 0.0));
    if allocated.shards > 0 && gpus == Some(0) {
        (job.shards, job.shards_per_card) = (allocated.shards, allocated.shards_per_card);
        job.flags.set(Flags::MPS, allocated.is_mps);
        job.flags.set(Flags::SHARDS_PER_CARD_GIVEN, allocated.shards_per_card > 0);
    }
    job.flags.set(Flags::VOUCHED, allocated.is_vouched);
    job.gpu_model = if allocated.is_given { allocated.gpu_model } else { requested.gpu_model };
    job.flags
        .set(Flags::ANY_MODEL, requested.gpus > Some(0) && requested.gpu_model.is_none() && job.gpu_model.is_some());
}

/// CPUTime is Elapsed times the allocated CPUs, so it gives Elapsed. Gives the counts of CPUs and GPUs that hold with it.
#[cold]
fn from_cpu_time(
    values: &mut Values,
    job: &mut Job,
    cpus: Option<u64>,
    gpus: Option<u64>,
    is_allocated: bool,
) -> (Option<u64>, Option<u64>) {
    const MOST_UNASKED_CPUS: u64 = 1024;
    let seconds = values.seconds(Field::CpuTimeRaw, Field::CpuTime);
    let Some((seconds, least)) = seconds.zip(cpus.filter(|&cpus| cpus > 0)) else { return (cpus, gpus) };
    // A job may get more than it asked for, and what it got divides its CPUTime.
    let most = least.saturating_add(if is_allocated { 0 } else { MOST_UNASKED_CPUS });
    let count = (least..=most).find(|&count| seconds.is_multiple_of(count)).unwrap_or(least);
    job.elapsed = narrow(Some(seconds / count));
    job.flags.set(Flags::ELAPSED_FROM_TIMES, false);
    if !is_allocated {
        values.diagnostics.state(Code::ElapsedFromRequest, "");
    }
    // A run time that may be too long must not make GPU-hours.
    (Some(count), gpus.filter(|&gpus| is_allocated || gpus == 0))
}

/// Before 21.08 ReqMem ends in `c` (for each CPU) or `n` (for each node).
fn requested_memory(values: &mut Values, cpus: Option<u64>, nodes: Option<u64>) -> Option<f64> {
    let (size, times) = values.read(Field::ReqMem, |cell| match cell {
        [size @ .., b'c'] => Some((cell::size_mib(size, 1.0)?, cpus)),
        [size @ .., b'n'] => Some((cell::size_mib(size, 1.0)?, nodes.or(cpus.filter(|&cpus| cpus == 1)))),
        size => Some((cell::size_mib(size, 1.0)?, Some(1))),
    })?;
    Some(size * times? as f64)
}

/// Decoding a summary costs more than all the rest of a job, and most jobs have no GPU.
#[inline]
pub fn summary_may_add(payload: &[u8], job: &Job) -> bool {
    let is_known = [job.cpu_seconds_used, job.peak_memory, job.memory].iter().all(|value| value.is_known());
    let may_have_unused_nodes = job.nodes.get() > Some(1) || job.cpu_seconds_used.get() == Some(0.0);
    job.gpus.get() != Some(0)
        || may_have_unused_nodes
        || !is_known
        || !job.cpus.is_known()
        || jobstats::may_list_gpus(payload)
}

/// A summary supplies only what the columns lack.
pub fn apply_summary(summary: &Summary, job: &mut Job, row: u16, readings: &mut Vec<GpuReading>, names: &mut Names) {
    let mib = |bytes: Option<f64>| single(bytes.map(|bytes| bytes / MIB));
    let (cpu_seconds, peak_memory) =
        (single(summary.total(|node| node.total_time)), mib(summary.total(|node| node.used_memory)));
    job.flags.set(Flags::CPU_FROM_JOBSTATS, !job.cpu_seconds_used.is_known() && cpu_seconds.is_known());
    job.flags.set(Flags::MEMORY_FROM_JOBSTATS, !job.peak_memory.is_known() && peak_memory.is_known());
    job.cpu_seconds_used = job.cpu_seconds_used.or(cpu_seconds);
    job.peak_memory = job.peak_memory.or(peak_memory);
    job.memory = job.memory.or(mib(summary.total(|node| node.total_memory).filter(|&bytes| bytes > 0.0)));
    job.cpus = job.cpus.or(narrow(summary.total(|node| node.cpus).map(|cpus| cpus as u64)));
    let lists_all = job.nodes.get().is_none_or(|nodes| nodes as usize == summary.nodes.0.len());
    let unused = summary.total(|node| node.total_time.map(|seconds| f64::from(u8::from(seconds == 0.0))));
    job.unused_nodes = narrow(unused.filter(|_| lists_all).map(|nodes| nodes as u64));

    let before = readings.len();
    for (host, node) in &summary.nodes.0 {
        let memory_only =
            node.gpu_used_memory.0.iter().filter(|_| node.gpu_utilization.0.is_empty()).map(|gpu| (&gpu.0, None));
        for (minor, percent) in node.gpu_utilization.0.iter().map(|gpu| (&gpu.0, gpu.1)).chain(memory_only) {
            readings.push(GpuReading {
                node: names.intern(host),
                utilization: single(percent.filter(|percent| (0.0..=100.0).contains(percent))),
                peak_memory: mib(node.gpu_used_memory.get(minor)),
                total_memory: mib(node.gpu_total_memory.get(minor)),
                row,
                index: minor.parse().unwrap_or(0),
            });
        }
    }
    // A site that does not track GPUs in Slurm still has them in its summaries.
    let listed = (readings.len() > before).then_some((readings.len() - before) as u64);
    if job.gpus.get().is_none_or(|gpus| gpus == 0) && job.shards == 0 {
        job.gpus = narrow(summary.gpus().or(listed)).or(job.gpus);
    }
}
