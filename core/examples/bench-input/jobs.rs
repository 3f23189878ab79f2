//! A year of jobs in the 30 columns that OHSU's SlurmStats asks for, each with a batch and an extern step.

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fastrand::Rng;
use flate2::Compression;
use flate2::write::GzEncoder;
use idletally::format::slurm_duration;
use idletally::time::{DAY, civil};
use serde_json::{Value, json};

const HEADER: &str = "JobIDRaw|JobName|User|Group|Account|State|Submit|Start|End|Cluster|Partition|AllocNodes|\
    AllocTRES|AllocCPUS|ReqCPUS|AveCPU|TotalCPU|CPUTime|UserCPU|SystemCPU|Elapsed|Timelimit|ReqMem|MaxRSS|MaxVMSize|\
    MaxDiskWrite|MaxDiskRead|CPUTimeRAW|ElapsedRaw|TimelimitRaw";
pub const NAMES: [&str; 8] =
    ["train", "align_reads", "md-prod", "jupyter", "sweep", "nf-CALL_VARIANTS", "eval", "relax"];

pub struct Job {
    pub id: u32,
    pub user: u32,
    pub submit: i64,
    pub start: i64,
    pub elapsed: u64,
    pub cpus: u64,
    /// The mean utilization of each GPU, in tenths of a percent.
    pub gpus: Vec<u32>,
    pub cpu_millis: u64,
    pub peak_kib: u64,
}

pub fn write(out: &mut impl Write, count: u32, has_summaries: bool, rng: &mut Rng) -> io::Result<Value> {
    writeln!(out, "{HEADER}{}", if has_summaries { "|AdminComment" } else { "" })?;
    let (mut cpu_seconds, mut gpu_seconds, mut zero_seconds, mut waited) = (0, 0, 0, 0);
    for index in 0..count {
        let job = Job::random(index, count, rng);
        cpu_seconds += job.cpus * job.elapsed;
        gpu_seconds += job.gpus.len() as u64 * job.elapsed;
        waited += job.gpus.len() as u64 * (job.start - job.submit) as u64;
        zero_seconds += job.gpus.iter().filter(|&&mean| mean == 0).count() as u64 * job.elapsed;
        let comment = if has_summaries { format!("|{}", job.summary()?) } else { String::new() };
        job.write(out, &comment, rng)?;
    }
    out.flush()?;
    let hours = |seconds: u64| seconds as f64 / 3600.0;
    let mut truth = json!({ "records": count, "cpu_hours": hours(cpu_seconds), "gpu_hours": hours(gpu_seconds) });
    truth["waiting_gpu_hours"] = json!(hours(waited));
    if has_summaries {
        truth["zero_gpu_hours"] = json!(hours(zero_seconds));
    }
    Ok(truth)
}

/// Slurm drops the hours of a short CPU time and shows milliseconds instead.
fn cpu_time(millis: u64) -> String {
    match millis {
        ..3_600_000 => format!("{:02}:{:02}.{:03}", millis / 60_000, millis / 1000 % 60, millis % 1000),
        _ => slurm_duration(millis / 1000),
    }
}

impl Job {
    pub fn random(index: u32, count: u32, rng: &mut Rng) -> Job {
        let submit = super::FIRST_INSTANT + 360 * DAY * i64::from(index) / i64::from(count);
        let gpus = [0, 0, 0, 0, 0, 0, 1, 1, 2, 4][rng.usize(..10)];
        let (elapsed, cpus) = (60 + (rng.f64().powi(4) * 170_000.0) as u64, 1 << rng.u32(..7));
        Job {
            id: 10_000_000 + index,
            // A few users submit most jobs.
            user: (rng.f64().powi(3) * 2000.0) as u32,
            submit,
            start: submit + (rng.f64().powi(6) * 80_000.0) as i64,
            elapsed,
            cpus,
            gpus: (0..gpus).map(|_| if rng.u32(..6) == 0 { 0 } else { rng.u32(10..1000) }).collect(),
            cpu_millis: elapsed * cpus * rng.u64(20..1000),
            peak_kib: cpus * rng.u64(40_000..4_000_000),
        }
    }

    /// `comment` is the AdminComment cell with its delimiter, or nothing.
    fn write(&self, out: &mut impl Write, comment: &str, rng: &mut Rng) -> io::Result<()> {
        let Job { id, user, cpus, elapsed, peak_kib, .. } = *self;
        let [submit, start, end] =
            [self.submit, self.start, self.start + elapsed as i64].map(|time| civil(time).to_string());
        let state = match rng.u32(..20) {
            0 | 1 => "FAILED",
            2 => "CANCELLED",
            _ => "COMPLETED",
        };
        let (partition, gres) = match self.gpus.len() {
            0 => ("batch", String::new()),
            gpus => ("gpu", format!("gres/gpu:a100={gpus},gres/gpu={gpus},")),
        };
        let (lab, gib, cpu_seconds, minutes) = (user % 150, cpus * 4, cpus * elapsed, (elapsed / 14_400 + 1) * 240);
        let tres = format!("cpu={cpus},{gres}mem={gib}G,node=1");
        let [total, own, system] = [20, 19, 1].map(|parts| cpu_time(self.cpu_millis * parts / 20));
        let [held, wall, limit, average] =
            [cpu_seconds, elapsed, minutes * 60, self.cpu_millis / 1000].map(slurm_duration);
        let (name, variant) = (NAMES[rng.usize(..NAMES.len())], rng.u32(..5000));
        writeln!(
            out,
            "{id}|{name}_{variant}|user{user:04}|lab{lab:03}|lab{lab:03}|{state}|{submit}|{start}|{end}|aurora|\
             {partition}|1|billing={cpus},{tres}|{cpus}|{cpus}||{total}|{held}|{own}|{system}|{wall}|{limit}|{gib}G|||||\
             {cpu_seconds}|{elapsed}|{minutes}{comment}"
        )?;
        let (blank, virtual_kib) = (&comment[..comment.len().min(1)], peak_kib * 3 / 2);
        let [written, read] = [(); 2].map(|()| format!("{}.{:02}M", rng.u32(..90_000), rng.u32(..100)));
        writeln!(
            out,
            "{id}.batch|batch|||lab{lab:03}|{state}|{start}|{start}|{end}|aurora||1|{tres}|{cpus}|{cpus}|{average}|\
             {total}|{held}|{own}|{system}|{wall}|||{peak_kib}K|{virtual_kib}K|{written}|{read}|{cpu_seconds}|{elapsed}|{blank}"
        )?;
        writeln!(
            out,
            "{id}.extern|extern|||lab{lab:03}|COMPLETED|{start}|{start}|{end}|aurora||1|billing={cpus},{tres}|{cpus}|\
             {cpus}|00:00:00|00:00.002|{held}|00:00:00|00:00.001|{wall}|||1024K|5632K|0.00M|0.01M|{cpu_seconds}|{elapsed}|{blank}"
        )
    }

    fn summary(&self) -> io::Result<String> {
        let mut node = json!({
            "total_memory": self.cpus << 32,
            "used_memory": self.peak_kib << 10,
            "total_time": self.cpu_millis as f64 / 1000.0,
            "cpus": self.cpus,
        });
        for (index, &mean) in self.gpus.iter().enumerate() {
            node["gpu_total_memory"][index.to_string()] = json!(80_u64 << 30);
            node["gpu_used_memory"][index.to_string()] = json!(u64::from(mean) * (80 << 20));
            node["gpu_utilization"][index.to_string()] = json!(f64::from(mean) / 10.0);
        }
        let host = format!("node{:03}", self.id % 500);
        let summary = json!({ "nodes": { host: node }, "total_time": self.elapsed, "gpus": self.gpus.len() });
        let mut packed = GzEncoder::new(Vec::new(), Compression::default());
        packed.write_all(summary.to_string().as_bytes())?;
        Ok(format!("JS1:{}", STANDARD.encode(packed.finish()?)))
    }
}
