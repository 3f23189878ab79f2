//! The jobs as `SLURM_TIME_FORMAT=%s sacct -P -D` prints them.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::activity::Pattern;
use super::scheduler::{Job, Outcome, Placement};
use super::{MARCH, between};
use crate::format::slurm_duration;
use crate::import::sacct::jobstats::Encoder;

const HEADER: &str = "JobID|JobIDRaw|Cluster|User|Account|Partition|QOS|Submit|Eligible|Start|End|Elapsed|Timelimit|\
    NNodes|NTasks|AllocCPUS|ReqMem|ReqTRES|AllocTRES|TotalCPU|MaxRSS|NodeList|AdminComment|State|JobName|ExitCode|\
    SubmitLine\n";
const CLUSTER: &str = "aurora";
const MIB: f64 = 1_048_576.0;
const GIB_PER_CORE: u32 = 4;

/// What a job used of what it held, as shares.
struct Usage {
    cpu: f64,
    memory: f64,
}

pub fn export(jobs: &[Job], rng: &mut Rng) -> String {
    let (mut text, mut encoder) = (HEADER.to_owned(), Encoder::default());
    for job in jobs {
        match &job.placement {
            Some(placement) => Run { job, placement, usage: usage(job, rng) }.write(&mut encoder, &mut text),
            None => write_pending(job, &mut text),
        }
    }
    text
}

fn usage(job: &Job, rng: &mut Rng) -> Usage {
    let (cpu, memory) = match job.habit.pattern {
        Pattern::Busy if job.habit.partition.card().is_none() => (0.97, 0.8),
        Pattern::Busy | Pattern::Hangs | Pattern::Serving => (0.7, 0.7),
        Pattern::Light | Pattern::FirstGpuOnly | Pattern::Untouched => (0.22, 0.25),
        Pattern::Notebook => (0.03, 0.15),
    };
    let memory = if job.outcome == Outcome::OutOfMemory { 0.99 } else { memory * between(rng, 0.5, 1.0) };
    Usage { cpu: cpu * between(rng, 0.8, 1.0), memory }
}

fn cores(job: &Job) -> u32 {
    job.habit.units * job.habit.partition.cores_per_unit()
}

fn id(job: &Job) -> String {
    job.array.map_or(job.id.to_string(), |(array, task)| format!("{array}_{task}"))
}

/// The resources on `nodes` of the job's nodes.
fn tres(job: &Job, nodes: u32) -> String {
    let [cores, units] = [cores(job), job.habit.units].map(|count| count / job.node_count() * nodes);
    let gpus = job.habit.partition.card().map(|card| format!("gres/gpu:{}={units},gres/gpu={units},", card.gres));
    format!("cpu={cores},{}mem={}G,node={nodes}", gpus.unwrap_or_default(), cores * GIB_PER_CORE)
}

/// The cells from JobID to Eligible.
fn identity(job: &Job) -> String {
    let habit = job.habit;
    let eligible = if job.eligible < MARCH.to { job.eligible.to_string() } else { "Unknown".to_owned() };
    let (qos, _) = habit.partition.qos();
    let owner = format!("{CLUSTER}|{}|{}|{}|{qos}", habit.user, habit.account, habit.partition.name());
    format!("{}|{}|{owner}|{}|{eligible}", id(job), job.id, job.submit)
}

fn submit_line(job: &Job) -> String {
    let habit = job.habit;
    let each = habit.units / job.node_count();
    let size =
        habit.partition.card().map_or(format!("-n {}", habit.units), |card| format!("--gres=gpu:{}:{each}", card.gres));
    let limit = slurm_duration(job.limit as u64);
    format!("sbatch -p {} -N {} {size} -t {limit} {}.sh", habit.partition.name(), job.node_count(), habit.name)
}

fn write_pending(job: &Job, text: &mut String) {
    let (nodes, limit) = (job.node_count(), slurm_duration(job.limit as u64));
    let request = format!("{nodes}||0|{}G|{}", cores(job) * GIB_PER_CORE, tres(job, nodes));
    let rest = format!("None assigned||PENDING|{}|0:0|{}", job.habit.name, submit_line(job));
    *text += &format!("{}|Unknown|Unknown|00:00:00|{limit}|{request}||00:00:00||{rest}\n", identity(job));
}

struct Run<'a> {
    job: &'a Job,
    placement: &'a Placement,
    usage: Usage,
}

impl Run<'_> {
    fn has_ended(&self) -> bool {
        self.placement.run.to < MARCH.to
    }

    fn elapsed(&self) -> i64 {
        self.placement.run.intersect(MARCH).seconds()
    }

    /// The state and exit code of the job, then of its steps.
    fn endings(&self) -> [(String, String); 2] {
        let ending = |state: &str, exit: &str| (state.to_owned(), exit.to_owned());
        let both = |state: &str, exit: &str| [ending(state, exit), ending(state, exit)];
        let killed = |state: &str| [ending(state, "0:0"), ending("CANCELLED", "0:15")];
        match self.job.outcome {
            _ if !self.has_ended() => both("RUNNING", "0:0"),
            Outcome::Completed => both("COMPLETED", "0:0"),
            Outcome::Failed(code) => both("FAILED", &format!("{code}:0")),
            Outcome::OutOfMemory => both("OUT_OF_MEMORY", "0:125"),
            Outcome::Cancelled => killed(&format!("CANCELLED by {}", &self.job.habit.user[1..])),
            Outcome::Timeout => killed("TIMEOUT"),
            Outcome::Requeued => killed("REQUEUED"),
        }
    }

    fn node_list(&self, count: u32) -> String {
        let (partition, nodes) = (self.job.habit.partition, &self.placement.nodes[..count as usize]);
        if let [(node, _)] = nodes {
            return partition.host(*node);
        }
        let numbers: Vec<_> = nodes.iter().map(|(node, _)| format!("{:02}", node + 1)).collect();
        format!("{}-[{}]", partition.name(), numbers.join(","))
    }

    fn write(&self, encoder: &mut Encoder, text: &mut String) {
        let job = self.job;
        let (nodes, cores, run) = (job.node_count(), cores(job), self.placement.run);
        let end = if self.has_ended() { run.to.to_string() } else { "Unknown".to_owned() };
        let times = format!("{}|{end}|{}", run.from, slurm_duration(self.elapsed() as u64));
        // Slurm learns what a step used when the step ends.
        let cpu_seconds =
            if self.has_ended() { self.usage.cpu * f64::from(cores) * self.elapsed() as f64 } else { 0.0 };
        let comment = match self.elapsed() {
            _ if !self.has_ended() => String::new(),
            ..60 => "JS1:Short".to_owned(),
            _ => encoder.encode(&self.summary().to_string()),
        };
        let [(state, exit), (step_state, step_exit)] = self.endings();
        *text += &format!(
            "{}|{times}|{}|{nodes}||{cores}|{}G|{all}|{all}|{}||{}|{comment}|{state}|{}|{exit}|{}\n",
            identity(job),
            slurm_duration(job.limit as u64),
            cores * GIB_PER_CORE,
            slurm_duration(cpu_seconds as u64),
            self.node_list(nodes),
            job.habit.name,
            submit_line(job),
            all = tres(job, nodes),
        );
        let node_kib = self.usage.memory * f64::from(cores / nodes * GIB_PER_CORE) * MIB;
        let steps = [("batch", "batch", 1, 0.0, 9_412.0), ("0", job.habit.name, nodes, cpu_seconds, node_kib)];
        for (step, name, tasks, cpu_seconds, kib) in steps {
            *text += &format!(
                "{}.{step}|{}.{step}|{CLUSTER}||{}|||{start}|{start}|{times}||{tasks}|{tasks}|{}|||{}|{}|{}|{}||\
                 {step_state}|{name}|{step_exit}|\n",
                id(job),
                job.id,
                job.habit.account,
                cores / nodes * tasks,
                tres(job, tasks),
                slurm_duration(cpu_seconds as u64),
                if self.has_ended() { format!("{}K", kib as u64) } else { String::new() },
                self.node_list(tasks),
                start = run.from,
            );
        }
    }

    fn summary(&self) -> Value {
        let (job, partition) = (self.job, self.job.habit.partition);
        let cores = cores(job) / job.node_count();
        let bytes = f64::from(cores * GIB_PER_CORE) * 1024.0 * MIB;
        let node = json!({
            "cpus": cores,
            "total_time": (self.usage.cpu * f64::from(cores) * self.elapsed() as f64).floor(),
            "total_memory": bytes as u64,
            "used_memory": (bytes * self.usage.memory) as u64,
        });
        let mut nodes: Map<_, _> =
            self.placement.nodes.iter().map(|held| (partition.host(held.0), node.clone())).collect();
        let Some(card) = partition.card() else {
            return json!({ "gpus": 0, "nodes": nodes, "total_time": self.elapsed() });
        };
        let total = f64::from(card.memory_mib) * MIB;
        for (rank, (node, index)) in self.placement.units().enumerate() {
            let loads = || (0..self.elapsed()).step_by(300).map(|age| job.habit.pattern.load(rank, age, job.vigour));
            let mean = loads().map(|load| load.graphics).sum::<f64>() / loads().count() as f64;
            let peak = loads().map(|load| load.memory).fold(0.0, f64::max);
            let (node, index) = (&mut nodes[&partition.host(node)], index.to_string());
            node["gpu_utilization"][&index] = json!((mean * 1000.0).round() / 10.0);
            node["gpu_used_memory"][&index] = json!((peak * total) as u64);
            node["gpu_total_memory"][&index] = json!(total as u64);
        }
        json!({ "gpus": job.habit.units, "nodes": nodes, "total_time": self.elapsed() })
    }
}
