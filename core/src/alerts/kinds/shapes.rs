//! The alerts on how single jobs are laid out. Figures are rounded where Job Defense Shield rounds before it compares.

use super::Finder;
use super::by_job::{ByJob, Seen, finder};
use crate::alerts::advice;
use crate::alerts::outcome::Case;
use crate::alerts::request::Request;
use crate::alerts::run::{Run, has_gpus};
use crate::contract::Unit;
use crate::format::{MISSING, amount, count, printable};
use crate::model::{Flags, IdKind, Job, JobRef, State};
use crate::query::JobColumn::{self, *};
use crate::query::Need;
use crate::query::sizing::HEADROOM;

pub const ZERO_CPU: Finder = finder!(UNUSED_NODES, [Need::CpuHours]);
pub const SERIAL: Finder = finder!(ONE_CORE, [Need::CpuUse]);
pub const CPU_FRAGMENTS: Finder = finder!(THIN_CORES, [Need::MemoryUse, Need::CpuHours]);
pub const GPU_FRAGMENTS: Finder = finder!(THIN_GPUS, [Need::GpuHours]);
pub const CORES_PER_GPU: Finder = finder!(MANY_CORES, [Need::GpuHours, Need::CpuUse]);
pub const MEMORY_PER_GPU: Finder = finder!(MUCH_MEMORY, [Need::GpuHours, Need::MemoryUse]);

fn tenths(number: f64) -> f64 {
    (number * 10.0).round_ties_even() / 10.0
}

fn cpu_percent(job: &Job) -> Option<f64> {
    job.cpu_efficiency().filter(|&share| share <= 1.0).map(|share| tenths(share * 100.0))
}

/// Used and given, in whole GiB.
fn gib(job: &Job) -> Option<[f64; 2]> {
    let both = [job.peak_memory.real()?, job.memory.real()?].map(|mib| (mib / 1024.0).round_ties_even());
    job.flags.has(Flags::MEMORY_MEASURED).then_some(both)
}

fn cores_per_node(job: &Job) -> Option<f64> {
    Some(tenths(job.cpus.real()? / job.nodes.real()?))
}

fn is_array(job: &Job) -> bool {
    matches!(job.id_kind, IdKind::Task | IdKind::Range)
}

/// Fills placeholders with parameters: the first of each that is set.
fn tag(run: &Run, case: &mut Case, tags: &[(&'static str, &[&str])]) {
    for (name, keys) in tags {
        let text = keys.iter().map(|key| run.rule.text(key)).find(|text| !text.is_empty());
        case.tags.push((name, printable(text.unwrap_or(MISSING))));
    }
}

const GPU_NODE: [(&str, &[&str]); 3] =
    [("NAME", &["cluster_name", "cluster"]), ("CORES", &["cores_per_node"]), ("GPUS", &["gpus_per_node"])];

const UNUSED_NODES: ByJob = ByJob {
    requires: &[],
    concerns: |_| true,
    verdict: |Seen { job, .. }| {
        let has_worked = job.nodes.get() == Some(1) && job.cpu_seconds_used.real() > Some(0.0);
        job.unused_nodes.get().map(|nodes| nodes > 0).or(has_worked.then_some(false))
    },
    evidence: "The CPU time of each node",
    hours: ("unused_cpu_hours", "CPU-hours at 0%", |job| {
        Some(job.cpu_hours()? * job.unused_nodes.real()? / job.nodes.real()?)
    }),
    is_enough: |run, hours| hours + 1e-9 >= run.rule.number("cpu_hours_threshold"),
    columns: &[Nodes, Cpus, Elapsed],
    figures: &[("unused_nodes", "Nodes unused", Unit::Count, |seen| seen.job.unused_nodes.real().into())],
    // One small job is reported, and brings no notice.
    finish: |run, case, _| {
        let is_small = |job: Job| job.nodes.get() == Some(1) && job.cpus.get() < Some(4);
        case.is_over = !matches!(case.jobs[..], [only] if is_small(run.job(only)));
    },
    advice: |_, _| None,
};

const ONE_CORE: ByJob = ByJob {
    requires: &[],
    concerns: |Seen { run, job, .. }| {
        job.nodes.get().is_none_or(|nodes| nodes == 1)
            && job.cpus.get() > Some(1)
            && !(run.rule.is_on("ignore_job_arrays") && is_array(job))
    },
    verdict: |seen| {
        let cores_of_work = cpu_percent(&seen.job)? / tenths(100.0 / seen.job.cpus.real()?);
        seen.job.nodes.get().and(Some(cores_of_work <= 1.0 && cores_of_work > seen.limit("lower_ratio")?))
    },
    evidence: "CPU efficiency",
    hours: ("unused_cpu_hours", "CPU-hours of the other cores", |job| {
        Some(job.cpu_hours()? * (1.0 - 1.0 / job.cpus.real()?))
    }),
    is_enough: |run, hours| hours > run.rule.number("cpu_hours_threshold"),
    columns: &[Cpus, Elapsed, CpuEfficiency],
    figures: &[],
    finish: |run, case, hours| {
        let of_node =
            run.rule.limit("cores_per_node").zip(run.window).map(|(cores, own)| cores * own.seconds() as f64 / 3600.0);
        let nodes = of_node.and_then(|node| crate::query::ratio(hours, node));
        case.tags = vec![("CPU-HOURS", count(hours)), ("NUM-NODES", nodes.map_or(MISSING.to_owned(), amount))];
    },
    advice: advice::cores,
};

fn gib_per_node(job: &Job) -> Option<f64> {
    Some((gib(job)?[0] / job.nodes.real()?).round_ties_even())
}

/// What of a node's memory a job may count on.
fn safe_gib(seen: &Seen) -> Option<f64> {
    Some((1.0 - seen.limit("safety_fraction")?) * seen.limit("mem_per_node")?)
}

/// Unknown where the rule gives only a number of cores per node.
fn nodes_needed(seen @ Seen { job, .. }: &Seen) -> Option<f64> {
    let by_cores = job.cpus.real()? / seen.limit("cores_per_node")?;
    let by_memory = job.nodes.real()? * gib_per_node(job)? / safe_gib(seen)?;
    seen.limit("cores_per_node_thres").is_none().then(|| by_cores.max(by_memory).ceil())
}

fn fewer_nodes(run: &Run, jobs: &[JobRef]) -> Option<String> {
    let worst = Seen::of(run, *jobs.first()?);
    let (id, nodes) = (run.scope.job_id(worst.place), nodes_needed(&worst)?);
    let line = Request::Nodes(nodes).line(run.scope.workspace.scheduler_of(worst.place), &worst.job);
    Some(format!("The cores of job {id}, and the memory that it used, would have fitted in:\n\n{line}"))
}

const THIN_CORES: ByJob = ByJob {
    requires: &[&["cores_per_node", "cores_per_node_thres"], &["mem_per_node", "cores_per_node_thres"]],
    // A job with an unused node is a matter for the alert on those.
    concerns: |seen @ Seen { job, .. }| {
        job.nodes.real().is_none_or(|nodes| nodes >= seen.run.rule.number("min_nodes_thres").max(2.0))
            && !has_gpus(job)
            && job.state != State::OutOfMemory
            && job.unused_nodes.get().is_none_or(|nodes| nodes == 0)
    },
    verdict: |seen @ Seen { job, .. }| {
        let (cores, used) = (cores_per_node(job)?, gib_per_node(job)?);
        Some(match seen.limit("cores_per_node_thres") {
            Some(least) => cores < least,
            None => {
                cores < seen.limit("cores_fraction")? * seen.limit("cores_per_node")?
                    && used < safe_gib(seen)?
                    && nodes_needed(seen)? < job.nodes.real()?
            }
        })
    },
    evidence: "Peak memory",
    hours: ("cpu_hours", "CPU-hours", Job::cpu_hours),
    is_enough: |_, _| true,
    columns: &[Nodes, Cpus, Elapsed],
    figures: &[
        ("cores_per_node", "Cores per node", Unit::Amount, |seen| cores_per_node(&seen.job).into()),
        ("used_gib_per_node", "GB used per node", Unit::Count, |seen| gib_per_node(&seen.job).into()),
        ("nodes_needed", "Nodes needed", Unit::Count, |seen| nodes_needed(seen).into()),
    ],
    finish: |run, case, _| {
        tag(run, case, &[("CPN", &["cores_per_node"]), ("MPN", &["mem_per_node"])]);
        let cores = run.worst_first(case, Job::cpu_hours).first().and_then(|&place| run.job(place).cpus.real());
        case.tags.push(("NUM-CORES", cores.map_or(MISSING.to_owned(), count)));
    },
    advice: fewer_nodes,
};

fn gpus_per_node(job: &Job) -> Option<f64> {
    Some(job.gpus.real()? / job.nodes.real()?)
}

const THIN_GPUS: ByJob = ByJob {
    requires: &[&["gpus_per_node"]],
    concerns: |Seen { job, .. }| has_gpus(job) && job.nodes.get().is_none_or(|nodes| nodes > 1),
    verdict: |seen @ Seen { run, job, .. }| {
        // Job Defense Shield passes over jobs without a summary, though their shape is known.
        let needs_summary = run.rule.is_on("summarized_jobs_only") && run.has_summaries;
        Some(gpus_per_node(job)? < seen.limit("gpus_per_node")?)
            .filter(|_| !needs_summary || job.gpu_utilization().is_some())
    },
    evidence: "What it needs",
    hours: ("gpu_hours", "GPU-hours", Job::gpu_hours),
    is_enough: |_, _| true,
    columns: &[Gpus, Nodes, Elapsed, GpuUtilization],
    figures: &[("gpus_per_node", "GPUs per node", Unit::Amount, |seen| gpus_per_node(&seen.job).into())],
    finish: |run, case, _| tag(run, case, &[("GPUS-PER-NODE", &["gpus_per_node"])]),
    advice: |_, _| None,
};

fn cores_per_gpu(job: &Job) -> Option<f64> {
    Some(job.cpus.real()? / job.gpus.real()?)
}

const MANY_CORES: ByJob = ByJob {
    requires: &[&["cores_per_gpu_limit"]],
    concerns: |seen| has_gpus(&seen.job) && cores_per_gpu(&seen.job) > seen.limit("cores_per_gpu_limit"),
    verdict: |seen| Some(cpu_percent(&seen.job)? <= seen.limit("cpu_eff_threshold")?),
    evidence: "CPU efficiency",
    hours: ("gpu_hours", "GPU-hours", Job::gpu_hours),
    is_enough: |run, hours| hours > run.rule.number("gpu_hours_threshold"),
    columns: &[Cpus, Gpus, Elapsed, CpuEfficiency],
    figures: &[("cores_per_gpu", "Cores per GPU", Unit::Amount, |seen| cores_per_gpu(&seen.job).into())],
    finish: |run, case, _| {
        tag(run, case, &GPU_NODE);
        tag(run, case, &[("TARGET", &["cores_per_gpu_target", "cores_per_gpu_limit"])]);
    },
    advice: advice::cores,
};

fn gib_per_gpu(job: &Job) -> Option<f64> {
    Some((job.memory.real()? / 1024.0).round_ties_even() / job.gpus.real()?)
}

const MUCH_MEMORY: ByJob = ByJob {
    requires: &[&["cpu_mem_per_gpu_limit"]],
    concerns: |seen @ Seen { job, .. }| {
        has_gpus(job) && job.state != State::OutOfMemory && gib_per_gpu(job) > seen.limit("cpu_mem_per_gpu_limit")
    },
    verdict: |seen| gib(&seen.job).zip(seen.limit("mem_eff_thres")).map(|([used, given], most)| used / given < most),
    evidence: "Peak memory",
    columns: &[Gpus, Memory, Elapsed, JobColumn::MemoryEfficiency],
    figures: &[("gib_per_gpu", "GB per GPU", Unit::Amount, |seen| gib_per_gpu(&seen.job).into())],
    finish: |run, case, _| {
        tag(run, case, &GPU_NODE);
        tag(
            run,
            case,
            &[("TARGET", &["cpu_mem_per_gpu_target", "cpu_mem_per_gpu_limit"]), ("MEMORY", &["cpu_mem_per_node"])],
        );
        // Of the job that used most, so that the figure is enough for them all.
        let used = |job: &Job| Some(job.peak_memory.real()? / 1024.0 / job.gpus.real()?);
        if let Some(&most) = run.worst_first(case, used).first() {
            let enough =
                used(&run.job(most)).map_or(MISSING.to_owned(), |gib| (gib * HEADROOM).ceil().max(8.0).to_string());
            case.tags.extend([("JOBID", run.scope.job_id(most)), ("MEM-PER-GPU", enough)]);
        }
    },
    advice: advice::cpu_memory,
    ..MANY_CORES
};
