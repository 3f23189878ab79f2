//! The selected jobs in `sacct -P` form.

use std::io::{self, Write};

use serde_json::{Map as Object, Value, json};

use super::Category;
use super::aliases::Aliases;
use super::excerpt::Excerpt;
use crate::Scope;
use crate::format::slurm_duration;
use crate::import::sacct::{Field, SHARDS_PER_CARD, VOUCHED, jobstats, reason};
use crate::model::inventory::Limited;
use crate::model::{Flags, GpuReading, Job, Maybe, Name, State, Step, Steps, hardware};

const MIB: f64 = 1_048_576.0;
pub const NO_NODES: &str = "None assigned";
/// The steps that Slurm itself names.
pub const STEP_NAMES: [&str; 3] = ["batch", "extern", "interactive"];

/// Whether a job, with its steps and its readings, has something for a column.
type Fills = fn(&Job, &[Step], &[GpuReading]) -> bool;

/// Every column that can leave. One that no job fills is left out, so that the recipient sees what is missing.
pub const COLUMNS: [(Field, Fills); 29] = [
    (Field::JobId, |_, _, _| true),
    (Field::JobIdRaw, |job, _, _| job.raw_id.is_known()),
    (Field::JobName, |job, _, _| job.name.is_some()),
    (Field::User, |job, _, _| job.user.is_some()),
    (Field::Account, |job, _, _| job.account.is_some()),
    (Field::Partition, |job, _, _| job.partition.is_some()),
    (Field::Qos, |job, _, _| job.qos.is_some()),
    (Field::Cluster, |job, _, _| job.cluster.is_some()),
    (Field::State, |job, _, _| job.state != State::Unknown),
    // Whether it was exported is the files' to say.
    (Field::Reason, |_, _, _| false),
    (Field::ExitCode, |job, _, _| job.exit.is_known()),
    (Field::Submit, |job, _, _| job.submit.is_known()),
    (Field::Eligible, |job, _, _| job.eligible.is_known() || job.flags.has(Flags::INELIGIBLE)),
    (Field::Start, |job, _, _| job.start.is_known() || !job.has_started()),
    (Field::End, |job, _, _| job.end.is_known()),
    (Field::Elapsed, |job, _, _| job.elapsed.is_known()),
    (Field::Suspended, |job, _, _| job.flags.has(Flags::WAS_SUSPENDED)),
    (Field::Timelimit, |job, _, _| job.time_limit.is_known()),
    (Field::AllocCpus, |job, _, _| job.cpus.is_known()),
    (Field::Nodes, |job, _, _| job.nodes.is_known()),
    (Field::Tasks, |_, steps, _| steps.iter().any(|step| step.tasks.is_known())),
    (Field::NodeList, |job, _, _| job.node_list.is_some()),
    (Field::AllocTres, |job, _, _| job.gpus.is_known()),
    (Field::ReqTres, |job, _, _| job.requested_gpus.is_known()),
    (Field::ReqMem, |job, _, _| job.memory.is_known()),
    (Field::TotalCpu, |job, _, _| cpu_seconds(job).is_some()),
    (Field::MaxRss, |job, _, _| peak_memory(job).is_some()),
    (Field::UsageTotal, |job, steps, _| {
        job.gpu_peak.is_known() || steps.iter().any(|step| step.marks.memory_is_total())
    }),
    (Field::AdminComment, |job, _, readings| has_summary(job, readings)),
];

/// What Jobstats supplied goes back into the summary, not into a column.
fn cpu_seconds(job: &Job) -> Option<f32> {
    job.cpu_seconds_used.get().filter(|_| !job.flags.has(Flags::CPU_FROM_JOBSTATS))
}

fn peak_memory(job: &Job) -> Option<f32> {
    job.peak_memory.get().filter(|_| !job.flags.has(Flags::MEMORY_FROM_JOBSTATS))
}

/// A model that only the samples gave goes back into the samples.
fn recorded_model(job: &Job) -> Name {
    if job.flags.has(Flags::MODEL_FROM_TELEMETRY) { Name::NONE } else { job.gpu_model }
}

/// A zero that the sender does not believe is left out, so that the recipient cannot come to believe it.
fn gpu_peak(job: &Job, peak: Maybe<f32>) -> Option<f32> {
    peak.get().filter(|_| !job.flags.has(Flags::ZERO_IN_DOUBT))
}

fn has_summary(job: &Job, readings: &[GpuReading]) -> bool {
    !readings.is_empty() || job.flags.has(Flags::CPU_FROM_JOBSTATS) || job.flags.has(Flags::MEMORY_FROM_JOBSTATS)
}

pub fn or_blank(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn duration(seconds: Maybe<u32>) -> String {
    or_blank(seconds.get().map(|seconds| slurm_duration(seconds.into())))
}

fn cpu_time(seconds: f32) -> String {
    let total = (f64::from(seconds) * 1000.0).round() as u64;
    match (total / 1000, total % 1000) {
        (seconds, 0) => slurm_duration(seconds),
        (seconds @ ..3600, millis) => format!("{:02}:{:02}.{millis:03}", seconds / 60, seconds % 60),
        (seconds, millis) => format!("{}.{millis:03}", slurm_duration(seconds)),
    }
}

fn kib(mib: f32) -> String {
    format!("{}K", mib * 1024.0)
}

fn list(entries: impl IntoIterator<Item = Option<String>>) -> String {
    entries.into_iter().flatten().collect::<Vec<_>>().join(",")
}

pub fn write(scope: &Scope, aliases: &mut Aliases, excerpt: &Excerpt, out: &mut dyn Write) -> io::Result<()> {
    let (jobs, stand_ins) = (scope.jobs(), &excerpt.stand_ins);
    let has_reason = scope.workspace.fields().has(Field::Reason);
    let mut is_filled = COLUMNS.map(|column| column.0 == Field::Reason && has_reason);
    for &place in &excerpt.jobs {
        let (job, steps, readings) = (&jobs.get(place), jobs.steps(place), jobs.readings(place));
        is_filled
            .iter_mut()
            .zip(COLUMNS)
            .for_each(|(is_filled, column)| *is_filled = *is_filled || column.1(job, steps, readings));
    }
    let fields: Vec<Field> = COLUMNS.iter().zip(is_filled).filter(|column| column.1).map(|column| column.0.0).collect();
    let mut write_row = |cell: &mut dyn FnMut(Field) -> String| {
        for (position, &field) in fields.iter().enumerate() {
            out.write_all(cell(field).as_bytes())?;
            out.write_all(if position + 1 == fields.len() { b"\n" } else { b"|" })?;
        }
        io::Result::Ok(())
    };
    write_row(&mut |field| field.name().to_owned())?;
    let mut encoder = jobstats::Encoder::default();
    for &place in &excerpt.jobs {
        let job = jobs.get(place);
        let id = stand_ins.get(&place).cloned().unwrap_or_else(|| aliases.job_id(job.id()));
        let raw_id =
            or_blank(job.raw_id.get().filter(|_| !stand_ins.contains_key(&place)).map(|raw| aliases.job_number(raw)));
        let record = Record { scope, job, id, raw_id, steps: jobs.steps(place), readings: jobs.readings(place) };
        write_row(&mut |field| record.cell(field, aliases, &mut encoder))?;
        for step in record.steps {
            write_row(&mut |field| record.step_cell(step, field, aliases))?;
        }
    }
    Ok(())
}

struct Record<'a> {
    scope: &'a Scope<'a>,
    job: Job,
    id: String,
    raw_id: String,
    steps: &'a [Step],
    readings: &'a [GpuReading],
}

impl Record<'_> {
    fn cell(&self, field: Field, aliases: &mut Aliases, encoder: &mut jobstats::Encoder) -> String {
        let job = &self.job;
        let time = |time: Maybe<u32>| time.instant().map_or("Unknown".to_owned(), |time| aliases.time(time * 1000));
        // A job's own row holds only the usage that its steps do not explain.
        let own = |value: Option<f32>, of: fn(&Step) -> Maybe<f32>| {
            value.filter(|_| self.steps.iter().all(|step| of(step).get() < value))
        };
        match field {
            Field::JobId => self.id.clone(),
            Field::JobIdRaw => self.raw_id.clone(),
            Field::JobName => aliases.name(Category::JobName, job.name).to_string(),
            Field::User => aliases.name(Category::User, job.user).to_string(),
            Field::Account => aliases.name(Category::Account, job.account).to_string(),
            Field::Partition => aliases.name(Category::Partition, job.partition).to_string(),
            Field::Qos => aliases.name(Category::Qos, job.qos).to_string(),
            Field::Cluster => aliases.name(Category::Cluster, job.cluster).to_string(),
            Field::NodeList if !job.has_started() && job.node_list.is_none() => NO_NODES.to_owned(),
            Field::NodeList => aliases.name(Category::Node, job.node_list).to_string(),
            Field::State => job.state.name().to_owned(),
            Field::Reason => reason::in_bundle(Limited::in_flags(job.flags)).to_owned(),
            Field::ExitCode => job.exit_text(),
            Field::Submit => time(job.submit),
            Field::Eligible => time(job.eligible),
            Field::Start => time(job.start),
            Field::End => time(job.end),
            Field::Elapsed => duration(job.elapsed),
            Field::Suspended => {
                let suspended = || job.end.get()?.checked_sub(job.start.get()?)?.checked_sub(job.elapsed.get()?);
                duration(if job.flags.has(Flags::WAS_SUSPENDED) { suspended().into() } else { Maybe::known(0) })
            }
            Field::Timelimit => duration(job.time_limit),
            Field::AllocCpus => or_blank(job.cpus.get()),
            Field::Nodes => or_blank(job.nodes.get()),
            // A list without GPUs says that there were none, so an unknown count leaves all of it blank.
            Field::AllocTres => or_blank(
                job.gpus
                    .get()
                    .filter(|_| job.has_started() || job.shards > 0)
                    .map(|gpus| self.allocated(gpus, aliases)),
            ),
            Field::ReqTres if job.flags.has(Flags::ANY_MODEL) => {
                or_blank(job.requested_gpus.get().map(|gpus| format!("gres/gpu={gpus}")))
            }
            Field::ReqTres => or_blank(job.requested_gpus.get().map(|gpus| self.gpus(gpus, aliases))),
            Field::ReqMem => or_blank(job.memory.get().map(|mib| format!("{mib}M"))),
            Field::TotalCpu => or_blank(cpu_seconds(job).map(cpu_time)),
            Field::MaxRss => or_blank(own(peak_memory(job), |step| step.peak_memory).map(kib)),
            Field::UsageTotal => or_blank(
                own(gpu_peak(job, job.gpu_peak), |step| step.gpu_peak).map(|peak| format!("gres/gpuutil={peak}")),
            ),
            Field::AdminComment if has_summary(job, self.readings) => {
                encoder.encode(&self.summary(aliases).to_string())
            }
            _ => String::new(),
        }
    }

    fn step_cell(&self, step: &Step, field: Field, aliases: &mut Aliases) -> String {
        let id = self.scope.text(step.id);
        let is_number = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_digit() || byte == b'+');
        let id = if is_number || STEP_NAMES.contains(&id) { id } else { "0" };
        let peak = peak_memory(&self.job).and(step.peak_memory.get());
        match field {
            Field::JobId => format!("{}.{id}", self.id),
            Field::JobIdRaw if !self.raw_id.is_empty() => format!("{}.{id}", self.raw_id),
            Field::JobName if STEP_NAMES.contains(&id) => id.to_owned(),
            Field::JobName => aliases.name(Category::JobName, step.name).to_string(),
            Field::State => step.state.name().to_owned(),
            Field::Start => or_blank(
                self.job
                    .start
                    .instant()
                    .zip(step.delay.instant())
                    .map(|(start, delay)| aliases.time((start + delay) * 1000)),
            ),
            Field::Elapsed => duration(step.elapsed),
            Field::Tasks => or_blank(step.tasks.get()),
            // The zeros of a job that was never measured would add up to a measured zero.
            Field::TotalCpu => or_blank(cpu_seconds(&self.job).and(step.cpu_seconds_used.get()).map(cpu_time)),
            Field::MaxRss if !step.marks.memory_is_total() => {
                or_blank(peak.map(|peak| kib(peak / step.tasks.get().unwrap_or(1).max(1) as f32)))
            }
            Field::UsageTotal => list([
                gpu_peak(&self.job, step.gpu_peak).map(|peak| format!("gres/gpuutil={peak}")),
                peak.filter(|_| step.marks.memory_is_total()).map(|peak| format!("mem={}", kib(peak))),
            ]),
            _ => String::new(),
        }
    }

    fn allocated(&self, gpus: u32, aliases: &mut Aliases) -> String {
        let (job, steps) = (&self.job, Steps { all: self.steps, names: self.scope.names() });
        list([
            job.cpus.get().map(|cpus| format!("cpu={cpus}")),
            (gpus > 0 || !job.cpus.is_known() && job.shards == 0).then(|| self.gpus(gpus, aliases)),
            (job.shards > 0).then(|| self.shards(aliases)),
            job.memory.get().map(|mib| format!("mem={mib}M")),
            job.nodes.get().map(|nodes| format!("node={nodes}")),
            (gpu_peak(job, job.gpu_peak) == Some(0.0) || steps.skip_a_number()).then(|| format!("{VOUCHED}=1")),
        ])
    }

    fn shards(&self, aliases: &mut Aliases) -> String {
        let (job, model) = (&self.job, aliases.name(Category::Model, recorded_model(&self.job)));
        let gres = if job.flags.has(Flags::MPS) { "gres/mps" } else { "gres/shard" };
        list([
            Some(format!("{gres}{}{model}={}", if model.is_empty() { "" } else { ":" }, job.shards)),
            (job.shards_per_card > 0).then(|| format!("{SHARDS_PER_CARD}={}", job.shards_per_card)),
        ])
    }

    fn gpus(&self, count: u32, aliases: &mut Aliases) -> String {
        let model = aliases.name(Category::Model, recorded_model(&self.job));
        let parts = hardware::mix_parts(&model);
        let typed = parts.iter().filter(|part| !part.0.is_empty());
        let typed =
            typed.map(|&(model, own)| Some(format!("gres/gpu:{model}={}", if parts.len() > 1 { own } else { count })));
        list(typed.chain([Some(format!("gres/gpu={count}"))]))
    }

    fn summary(&self, aliases: &mut Aliases) -> Value {
        let job = &self.job;
        let bytes = |mib: Maybe<f32>| mib.real().map(|mib| (mib * MIB).round() as u64);
        let mut nodes = Object::new();
        for gpu in self.readings {
            let node = nodes.entry(&*aliases.name(Category::Node, gpu.node)).or_insert(json!({}));
            // MIG instances of one card share its number.
            let is_free = |index: &String| node["gpu_utilization"].get(index).is_none();
            let index = (u32::from(gpu.index)..).map(|index| index.to_string()).find(is_free).unwrap_or_default();
            let percent = gpu.utilization.get().and_then(|percent| percent.to_string().parse::<f64>().ok());
            node["gpu_utilization"][&index] = percent.into();
            node["gpu_used_memory"][&index] = bytes(gpu.peak_memory).into();
            node["gpu_total_memory"][&index] = bytes(gpu.total_memory).into();
        }
        if nodes.is_empty() {
            let hosts = aliases.name(Category::Node, job.node_list);
            let first = crate::model::hostlist::expand(&hosts).and_then(|hosts| hosts.into_iter().next());
            nodes.insert(first.unwrap_or_default(), json!({}));
        }
        // Only the job's totals were read, so its nodes get even parts of them.
        let count = nodes.len() as f64;
        let totals = [
            ("total_time", job.cpu_seconds_used.real().filter(|_| job.flags.has(Flags::CPU_FROM_JOBSTATS))),
            (
                "used_memory",
                job.peak_memory.real().filter(|_| job.flags.has(Flags::MEMORY_FROM_JOBSTATS)).map(|mib| mib * MIB),
            ),
            ("total_memory", job.memory.real().map(|mib| mib * MIB)),
            ("cpus", job.cpus.real().filter(|cpus| cpus % count == 0.0)),
        ];
        for (key, total) in totals.into_iter().filter_map(|(key, total)| Some((key, total?))) {
            nodes.values_mut().for_each(|node| node[key] = (total / count).into());
        }
        // But those that did nothing get none of the time.
        let unused = job.unused_nodes.real().filter(|&unused| unused > 0.0 && unused < count);
        if let Some((unused, seconds)) = unused.zip(totals[0].1) {
            let part = |place: usize| if (place as f64) < unused { 0.0 } else { seconds / (count - unused) };
            nodes.values_mut().enumerate().for_each(|(place, node)| node["total_time"] = part(place).into());
        }
        json!({ "nodes": nodes, "total_time": job.elapsed.get(), "gpus": job.gpus.get() })
    }
}
