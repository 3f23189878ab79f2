//! No request is suggested under which one of the jobs would not have run.

use base64::Engine;
use fastrand::Rng;
use idletally::export::mail;
use idletally::{Filter, Workspace};
use serde_json::{Value, json};

use crate::common::*;
use crate::{DAY, HOUR, MONDAY, activity, fault, faults, reply, series};

const GIB: f64 = 1_073_741_824.0;
const CORES: f64 = 32.0;

/// Every notice that is due, as one text.
fn notices(workspace: &mut Workspace) -> String {
    let files = mail::messages(&workspace.scope(&Filter::default()), MONDAY).unwrap_or_default();
    files.iter().map(|file| mailparse::parse_mail(&file.bytes).unwrap().get_body().unwrap()).collect()
}

#[test]
fn steps_side_by_side_add_up_for_alerts_and_not_for_seff() {
    let mut workspace = faults("parallel-steps", &["sacct.txt"]);
    assert_close(&report(&mut workspace)["jobs"]["memory_efficiency"], 22.0 / 200.0);
    assert_eq!(notices(&mut workspace), "");
    // The same steps, one after the other.
    let in_turn = |(line, turn): (&str, i64)| match line.contains("|python|") {
        true => {
            line.replace(
                "1772323201|1772683199|4-03:59:58",
                &format!("{}|Unknown|12:00:00", 1_772_323_200 + turn * 12 * HOUR),
            ) + "\n"
        }
        false => format!("{line}\n"),
    };
    let text: String = fault("parallel-steps/sacct.txt").lines().zip(-3..).map(in_turn).collect();
    assert!(notices(&mut load(&[text])).contains("#SBATCH --mem=27G"));
}

#[test]
fn a_slice_is_named_only_if_the_model_has_it_and_it_fits() {
    let advice =
        |workspace: &mut Workspace| rows(&report(workspace), "findings")[0]["advice"].as_str().unwrap().to_owned();
    // 45,000 MiB and a fifth are more than half of the 96 GB.
    assert!(!advice(&mut faults("hardware", &["gh200.json"])).contains("or use"));
    assert!(advice(&mut faults("hardware", &["h100nvl.json"])).contains("a 2g.24gb MIG slice"));

    // Parked with 8 GiB for an hour, after an hour of work.
    let after_work = |model: &str, busy: f64, mib: f64| {
        let labels = format!("UUID=u,Hostname=n1,modelName={model},namespace=a,pod=p");
        let metric = |name, first, second| series(name, &labels, [[first; 12], [second; 12]].concat());
        let all = [
            metric("DCGM_FI_PROF_SM_ACTIVE", busy, 0.0),
            metric("DCGM_FI_DEV_FB_USED", mib, 8192.0),
            metric("DCGM_FI_DEV_FB_FREE", 9.0, 9.0),
        ];
        let mut workspace = load(&[reply(&all)]);
        set(&mut workspace, "labels_as_allocation", "true");
        advice(&mut workspace)
    };
    assert!(after_work("NVIDIA H100 80GB HBM3", 0.1, 8192.0).contains("a 1g.10gb MIG slice"));
    assert!(after_work("NVIDIA H100 80GB HBM3", 0.4, 8192.0).contains("a 3g.40gb MIG slice"));
    assert!(after_work("NVIDIA A30", 0.1, 8192.0).contains("a 2g.12gb MIG slice"));
    assert!(!after_work("NVIDIA H100 80GB HBM3", 0.1, 70_000.0).contains("or use"));
    assert!(!after_work("NVIDIA H100 80GB HBM3", 0.9, 8192.0).contains("or use"));
}

#[test]
fn a_gpu_that_the_work_needs_at_other_times_is_not_to_be_given_up() {
    let advice = |values: [f64; 24]| {
        let gpu = |index: u32| format!("UUID=u{index},Hostname=n1,namespace=a,pod=p");
        let mut workspace =
            load(&[reply(&[activity(&gpu(0), 0.8), series("DCGM_FI_PROF_SM_ACTIVE", &gpu(1), values)])]);
        set(&mut workspace, "labels_as_allocation", "true");
        rows(&report(&mut workspace), "findings")[0]["advice"].as_str().unwrap().to_owned()
    };
    assert!(advice([0.0; 24]).starts_with("Request fewer GPUs:"));
    assert!(advice(std::array::from_fn(|tick| if tick < 3 { 0.8 } else { 0.0 })).contains("this part only"));
}

/// What a job truly did.
struct Job {
    hours: i64,
    limit_hours: i64,
    /// Each step as its first hour, its hours and its GiB.
    steps: Vec<(i64, i64, f64)>,
    tasks: u32,
    /// All of it is done in bursts on every core.
    core_hours: f64,
    /// Each as its mean in percent and its GiB of 80.
    gpus: Vec<(f64, f64)>,
}

impl Job {
    fn new(random: &mut Rng, gpus: usize, is_parallel: bool, tasks: u32) -> Job {
        let (hours, count) = (4 * random.i64(5..12), random.i64(1..=4));
        let step = |turn: i64| {
            (if is_parallel { (0, hours) } else { (turn * hours / 4, hours / 4) }, random.f64() * 30.0 + 1.0)
        };
        let steps = (0..count).map(step).map(|((from, hours), gib)| (from, hours, gib)).collect();
        let gpu = |index: usize| match index {
            0 => (random.f64() * 14.0 + 0.5, random.f64() * 9.0 + 0.5),
            _ => (0.0, [0.4, 0.4, 0.4, 0.4, 0.4, 60.0][random.usize(..6)]),
        };
        let gpus = (0..gpus).map(gpu).collect();
        let limit_hours = hours * [1, 30, 30, 30, 30, 30][random.usize(..6)] + 1;
        Job { hours, limit_hours, steps, tasks, core_hours: hours as f64 * (0.5 + random.f64() * 4.0), gpus }
    }

    fn peak_gib(&self) -> f64 {
        let at = |hour: i64| {
            self.steps.iter().filter(|step| (step.0..step.0 + step.1).contains(&hour)).map(|step| step.2).sum()
        };
        (0..self.hours).map(at).fold(0.0, f64::max)
    }

    /// With some of its steps, or their usage, lost.
    fn rows(&self, id: usize, random: &mut Rng) -> String {
        let (start, seconds) = (MONDAY + id as i64 * HOUR, self.hours * HOUR);
        let cpu = |hours: f64| idletally::format::slurm_duration((hours * 3600.0) as u64);
        let by_gpu = |value: fn(&(f64, f64)) -> f64| {
            Value::from_iter(self.gpus.iter().enumerate().map(|(index, gpu)| (index.to_string(), value(gpu))))
        };
        let node = json!({ "gpu_utilization": by_gpu(|gpu| gpu.0), "gpu_used_memory": by_gpu(|gpu| gpu.1 * GIB), "gpu_total_memory": by_gpu(|_| 80.0 * GIB) });
        let summary = json!({ "gpus": self.gpus.len(), "nodes": { "n1": node }, "total_time": seconds }).to_string();
        let summary = base64::engine::general_purpose::STANDARD.encode(gzip(summary.as_bytes()));
        let (tres, limit) =
            (format!("cpu={CORES},mem=900G,node=1,gres/gpu:a100={}", self.gpus.len()), self.limit_hours * 60);
        let mut rows = format!(
            "{id}|ann|train|COMPLETED|{start}|{seconds}|{limit}||{tres}|{}||JS1:{summary}\n",
            cpu(self.core_hours)
        );
        rows += &format!("{id}.batch||batch|COMPLETED|{start}|{seconds}||1||00:00:00|mem=1M|\n");
        for (number, (from, hours, gib)) in self.steps.iter().enumerate() {
            let usage = if random.u32(..40) == 0 { String::new() } else { format!("mem={:.0}", gib * GIB) };
            let (times, work) =
                (format!("{}|{}", start + from * HOUR, hours * HOUR), cpu(self.core_hours / self.steps.len() as f64));
            let row = format!("{id}.{number}||python|COMPLETED|{times}||{}||{work}|{usage}|\n", self.tasks);
            rows += if random.u32(..40) == 0 { "" } else { &row };
        }
        rows
    }
}

/// What follows each mention of an option, up to the end of its word.
fn values<'a>(text: &'a str, option: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(option).skip(1).filter_map(|rest| rest.split_whitespace().next())
}

#[test]
fn every_suggested_request_covers_the_jobs_that_it_is_for() {
    let mut seen = [0; 5];
    for seed in 0..200 {
        let random = &mut Rng::with_seed(seed);
        let (gpus, is_parallel, tasks) = (random.usize(1..=2), random.bool(), [1, 1, 4][random.usize(..3)]);
        let jobs: Vec<Job> = (0..4).map(|_| Job::new(random, gpus, is_parallel, tasks)).collect();
        let header = "JobID|User|JobName|State|Start|ElapsedRaw|TimelimitRaw|NTasks|AllocTRES|TotalCPU|TRESUsageInTot|AdminComment\n";
        let mut workspace =
            load(
                &[header.to_owned() + &jobs.iter().zip(1..).map(|(job, id)| job.rows(id, random)).collect::<String>()],
            );
        for (key, value) in [
            ("low-cpu-efficiency.cpu_jobs_only", "false"),
            ("low-cpu-efficiency.absolute_thres_hours", "0"),
            ("excess-cpu-memory.tb_hours_threshold", "0"),
            ("excessive-time-gpu.absolute_thres_hours", "0"),
            ("gpu-model-too-powerful.gpu_hours_threshold", "0"),
        ] {
            set(&mut workspace, &format!("alerts.{key}"), value);
        }
        let text = notices(&mut workspace);
        let mut check = |kind: usize, holds: &dyn Fn(&Job) -> bool| {
            assert!(jobs.iter().all(holds), "seed {seed}, check {kind}:\n{text}");
            seen[kind] += 1;
        };
        for gib in values(&text, "#SBATCH --mem=").map(|size| size.trim_end_matches('G').parse::<f64>().unwrap()) {
            check(0, &|job| job.peak_gib() <= gib);
        }
        for limit in values(&text, "#SBATCH --time=") {
            let parts = limit.rsplit([':', '-']).zip([1, 60, HOUR, DAY]);
            let seconds: i64 = parts.map(|(part, unit)| part.parse::<i64>().unwrap() * unit).sum();
            check(1, &|job| job.hours * HOUR <= seconds);
        }
        for cores in values(&text, "#SBATCH --cpus-per-task=").map(|count| count.parse::<f64>().unwrap()) {
            let hours = |job: &Job| job.hours as f64 - job.core_hours / CORES + job.core_hours / cores;
            check(2, &|job| {
                job.tasks == 1 && !(is_parallel && job.steps.len() > 1) && hours(job) <= job.limit_hours as f64
            });
        }
        for gres in values(&text, "#SBATCH --gres=") {
            let count: usize = gres.strip_prefix("gpu:a100:").unwrap().parse().unwrap();
            check(3, &|job| job.gpus.iter().filter(|gpu| gpu.0 > 0.0 || gpu.1 > 1.0).count() <= count);
        }
        for profile in values(&text, "which fits a ").filter(|word| word.contains("g.")) {
            let &(_, slices, gib) = [("1g.10gb", 1.0, 9.5), ("2g.20gb", 2.0, 19.5), ("3g.40gb", 3.0, 39.5)]
                .iter()
                .find(|own| own.0 == profile)
                .unwrap();
            let hours = |job: &Job| job.hours as f64 * (1.0 + job.gpus[0].0 / 100.0 * (7.0 / slices - 1.0));
            check(4, &|job| job.gpus.len() == 1 && job.gpus[0].1 <= gib && hours(job) <= job.limit_hours as f64);
        }
    }
    assert!(seen.iter().all(|&count| count >= 5), "{seen:?}");
}
