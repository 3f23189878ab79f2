//! Clusters in which every allocated GPU works, with exports that have lost parts at random.

use fastrand::Rng;
use serde_json::Value;

use crate::common::*;
use crate::{DAY, HOUR, MONDAY, reply, series};

const SEEDS: u64 = 200;
const TICK: i64 = 300;
const TICKS: i64 = 3 * DAY / TICK;
const GPUS: usize = 4;
/// The last has no telemetry and is in MIG instances under a plain `gres/gpu`, where Slurm reads 0.
const NODES: [&str; 4] = ["n1", "n2", "k1", "mig"];
const KUBERNETES: &str = "k1";
const COLUMNS: [&str; 14] = [
    "JobID",
    "JobIDRaw",
    "User",
    "Partition",
    "State",
    "Start",
    "End",
    "ElapsedRaw",
    "AllocTRES",
    "NodeList",
    "TotalCPU",
    "TRESUsageInTot",
    "JobName",
    "Timelimit",
];

/// A job or a pod, in ticks. A job works but for the first and the last two.
struct Run {
    id: usize,
    node: &'static str,
    gpus: Vec<usize>,
    from: i64,
    to: i64,
    launches_steps: bool,
}

fn runs(random: &mut Rng) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for _ in 0..90 {
        let (node, from) = (NODES[random.usize(..NODES.len())], random.i64(0..TICKS - 12));
        let to = TICKS.min(from + random.i64(12..200));
        let is_taken = |gpu: &usize| {
            runs.iter().any(|run| run.node == node && run.gpus.contains(gpu) && run.from < to && from < run.to)
        };
        let mut gpus: Vec<usize> = (0..GPUS).filter(|gpu| !is_taken(gpu)).collect();
        random.shuffle(&mut gpus);
        gpus.truncate(random.usize(1..3));
        runs.extend((!gpus.is_empty()).then(|| Run {
            id: 100 + runs.len(),
            node,
            gpus,
            from,
            to,
            launches_steps: random.bool(),
        }));
    }
    runs
}

/// Each step as its ID, its ticks and its peak.
fn steps(run: &Run) -> Vec<(&'static str, i64, i64, u32)> {
    let (&Run { from, to, .. }, peak) = (run, if run.node == "mig" { 0 } else { 90 });
    match run.launches_steps {
        true => {
            vec![("batch", from, to, 0), ("0", from, from + 2, 0), ("1", from + 2, to - 2, peak), ("2", to - 2, to, 0)]
        }
        false => vec![("batch", from, to, peak), ("extern", from, to, 0)],
    }
}

/// As sacct prints a window, and then with rows, cells and columns lost.
fn export(runs: &[Run], random: &mut Rng) -> String {
    let window = [(0, TICKS), (TICKS / 3, TICKS), (0, 2 * TICKS / 3), (TICKS / 3, 2 * TICKS / 3)][random.usize(..4)];
    let is_shown = |from: i64, to: i64| to >= window.0 && from < window.1;
    let times = |from: i64, to: i64| {
        [MONDAY + from * TICK, MONDAY + to * TICK, (to - from) * TICK].map(|own| own.to_string()).join("|")
    };
    let cpu = |ticks: i64| format!("{}:00:00", ticks);
    let (mut lines, loss) = (vec![COLUMNS.join("|")], [0, 20, 50][random.usize(..3)]);
    for run in runs.iter().filter(|run| run.node != KUBERNETES && is_shown(run.from, run.to)) {
        let (Run { id, node, .. }, shown) = (run, steps(run).into_iter().filter(|step| is_shown(step.1, step.2)));
        let (tres, total) =
            (format!("cpu=48,gres/gpu={}", run.gpus.len()), cpu(shown.clone().map(|step| step.2 - step.1).sum()));
        lines.push(format!(
            "{id}|{id}|u{}|gpu|COMPLETED|{}|{tres}|{node}|{total}||train|1-00:00:00",
            id % 5,
            times(run.from, run.to)
        ));
        for (step, from, to, peak) in shown {
            let usage = if random.u32(..100) < loss / 2 {
                String::new()
            } else {
                format!("gres/gpumem={peak}M,gres/gpuutil={peak}")
            };
            let line = format!(
                "{id}.{step}|{id}.{step}|||COMPLETED|{}|{tres}|{node}|{}|{usage}|{step}|",
                times(from, to),
                cpu(to - from)
            );
            lines.extend((random.u32(..100) >= loss).then_some(line));
        }
    }
    // Nothing could tell lost last steps without TotalCPU, nor a node's MIG from its partition's cards without NodeList.
    let is_needed = |name: &str| matches!(name, "JobID" | "AllocTRES" | "NodeList") || name == "TotalCPU" && loss > 0;
    let is_window_told = |name: &str| window != (0, TICKS) && matches!(name, "Start" | "End");
    let is_kept = COLUMNS.map(|name| is_needed(name) || is_window_told(name) || random.u32(..6) > 0);
    let kept = |line: &String| {
        line.split('|').zip(is_kept).filter(|cell| cell.1).map(|cell| cell.0).collect::<Vec<_>>().join("|")
    };
    lines.iter().map(|line| kept(line) + "\n").collect()
}

fn samples(runs: &[Run], random: &mut Rng) -> Vec<Value> {
    let mut all = Vec::new();
    let metrics =
        [("DCGM_FI_PROF_SM_ACTIVE", 0.8), ("DCGM_FI_PROF_GR_ENGINE_UTIL_RATIO", 0.9), ("DCGM_FI_DEV_GPU_UTIL", 95.0)];
    let metrics: Vec<_> = metrics.into_iter().filter(|_| random.u32(..3) > 0).collect();
    let (has_owners, has_uuid, host_label) = (random.bool(), random.u32(..4) > 0, random.usize(..3));
    let lost_gpu = (NODES[random.usize(..NODES.len())], random.usize(..2 * GPUS));
    for (node, gpu) in
        NODES[..3].iter().flat_map(|node| (0..GPUS).map(move |gpu| (*node, gpu))).filter(|own| *own != lost_gpu)
    {
        let host = [
            format!("Hostname={node}"),
            format!("Hostname=localhost,instance={node}:9400"),
            format!("node={node},instance=10.0.0.1:9400"),
        ];
        let device = format!(
            "{},gpu={gpu},{}",
            host[host_label],
            if has_uuid { format!("UUID={node}-{gpu}") } else { String::new() }
        );
        let gaps: Vec<_> =
            (0..random.usize(..4)).map(|_| random.i64(-100..TICKS)).map(|from| from..from + 150).collect();
        let own: Vec<&Run> = runs.iter().filter(|run| run.node == node && run.gpus.contains(&gpu)).collect();
        let holder = |tick: i64| own.iter().copied().find(|run| (run.from..run.to).contains(&tick));
        let is_labelled: Vec<&Run> = own.iter().copied().filter(|_| has_owners && random.u32(..5) > 0).collect();
        for labelled in is_labelled.iter().map(|run| Some(run.id)).chain([None]) {
            let owner = match labelled {
                Some(id) if node == KUBERNETES => format!("namespace=a,pod=p{id},container=c"),
                Some(id) => format!("hpc_job={id}"),
                None => if host_label > 0 { "namespace=monitoring" } else { "" }.to_owned(),
            };
            for (name, busy) in &metrics {
                let value = |tick: i64| match holder(tick) {
                    _ if gaps.iter().any(|gap| gap.contains(&tick)) => f64::NAN,
                    run if run.map(|run| run.id).filter(|id| is_labelled.iter().any(|own| own.id == *id))
                        != labelled =>
                    {
                        f64::NAN
                    }
                    Some(run) if node == KUBERNETES || (run.from + 2..run.to - 2).contains(&tick) => *busy,
                    _ => 0.0,
                };
                all.push(series(name, &format!("{device},{owner}"), (0..TICKS).map(value)));
            }
        }
    }
    for run in runs.iter().filter(|run| run.node == KUBERNETES) {
        let labels = format!("namespace=a,pod=p{},container=c,node={KUBERNETES},resource=nvidia_com_gpu", run.id);
        let values = (0..run.to).map(|tick| if tick < run.from { f64::NAN } else { run.gpus.len() as f64 });
        all.push(series("kube_pod_container_resource_requests", &labels, values));
    }
    all
}

#[test]
fn waste_stays_zero_or_unmeasured_whatever_the_exports_lose() {
    let mut measured = 0;
    for seed in 0..SEEDS {
        let random = &mut Rng::with_seed(seed);
        let runs = runs(random);
        let mut files = vec![export(&runs, random)];
        files.extend((seed % 3 == 0).then(|| reply(&samples(&runs, random))));
        files.extend((seed % 5 == 0).then(|| export(&runs, random)));
        let mut workspace = load(&files);
        let scope = workspace.scope(&Default::default());
        let query =
            idletally::query::Query::new(&[idletally::query::Measure::WasteGpuHours], &[idletally::query::By::Job]);
        let answer = idletally::export::query::json(&scope, &query, &idletally::query::run(&scope, &query).unwrap());
        let waste = answer["total"]["waste_gpu_hours"].as_f64();
        assert!(waste.is_none_or(|hours| hours == 0.0), "seed {seed}: {} of {}", answer["rows"][0], answer["total"]);
        measured += u64::from(waste.is_some());
    }
    assert!(measured > SEEDS / 2, "{measured}");
}

#[test]
fn the_same_exports_do_show_a_job_that_does_no_work() {
    let random = &mut Rng::with_seed(1);
    let run = |id, from| Run { id, node: "n1", gpus: vec![0], from, to: from + 2 * HOUR / TICK, launches_steps: false };
    let runs = [run(1, TICKS / 2 - 50), run(2, TICKS / 2)];
    let idle = |text: String| text.replacen("gres/gpuutil=90", "gres/gpuutil=0", 1);
    assert!((0..20).any(|_| analyze(&[idle(export(&runs, random))])["waste"]["gpu_hours"] == 2.0));
}

#[test]
fn a_bundle_of_such_exports_has_the_senders_figures() {
    for seed in 0..30 {
        let random = &mut Rng::with_seed(seed);
        let runs = runs(random);
        // Some jobs do no work, so that there are zeros to believe or to doubt.
        let mut files = vec![export(&runs, random).replacen("gres/gpuutil=90", "gres/gpuutil=0", 9)];
        files.extend((seed % 3 == 0).then(|| reply(&samples(&runs, random))));
        crate::assert_bundle_agrees(&mut load(&files), &format!("seed {seed}"));
    }
}
