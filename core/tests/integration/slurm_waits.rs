//! One workload on a real Slurm as it is, with more GPUs and with its limit lifted: the truth about waits and what-ifs.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use idletally::report::commands::{self, SlurmVersion};

use crate::real_waits;
use crate::sandbox::{Sandbox, error_codes};
use crate::slurm_cluster::{self, Node};
use crate::slurm_workload::{self, HEAVY_USER, Hold, Job};

const SETTINGS: &str = "\
SchedulerType=sched/backfill
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0,bf_interval=1,bf_resolution=1,bf_window=60
AccountingStorageEnforce=limits,qos
AccountingStorageTRES=gres/gpu,gres/gpu:a100,gres/gpu:v100
PartitionName=train Nodes=train Default=YES
";
const GPUS_PER_NODE: u32 = 4;
const AT_THE_LIMIT: &str = "QOSMaxGRESPerUser";
const LONGEST_RUN: Duration = Duration::from_secs(900);
const EXPORTS: [&str; 5] = ["sacct.txt", "sinfo.txt", "partitions.txt", "qos.txt", "squeue.txt"];

struct Scenario {
    name: &'static str,
    train_nodes: u32,
    is_limited: bool,
}

const SCENARIOS: [Scenario; 4] = [
    Scenario { name: "base", train_nodes: 2, is_limited: true },
    Scenario { name: "add-4", train_nodes: 3, is_limited: true },
    Scenario { name: "add-8", train_nodes: 4, is_limited: true },
    Scenario { name: "lifted", train_nodes: 2, is_limited: false },
];

/// How the jobs in `dev` come under the QOS `capped`. sacct shows only the first way.
#[derive(Clone, Copy, PartialEq)]
enum Capped {
    ByJob,
    ByPartition,
}

fn start(scenario: &Scenario, capped: Capped) -> Sandbox {
    let nodes = |letter: char, gpu_type, count: u32| {
        (1..=count).map(move |number| Node { name: format!("{letter}{number}"), gpu_type, gpus: GPUS_PER_NODE })
    };
    let nodes: Vec<_> = nodes('a', "a100", scenario.train_nodes).chain(nodes('v', "v100", 3)).collect();
    let train = SETTINGS.replace("Nodes=train", &format!("Nodes=a[1-{}]", scenario.train_nodes));
    let qos = if capped == Capped::ByPartition { " QOS=capped" } else { "" };
    let accounting = ["add qos capped", "modify account lab set qos=normal,capped defaultqos=normal"];
    let cluster =
        slurm_cluster::start_with(&nodes, &format!("{train}PartitionName=dev Nodes=v[1-3]{qos}\n"), &accounting);
    if scenario.is_limited {
        // The database learns of gres/gpu from slurmctld.
        cluster.run("sacctmgr -i modify qos capped set MaxTRESPerUser=gres/gpu=4");
    }
    cluster
}

fn now() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap()
}

fn sleep_until(time: Duration) {
    std::thread::sleep(time.saturating_sub(now()));
}

fn submit(cluster: &Sandbox, jobs: &[Job], capped: Capped) {
    let (began, mut ids) = (now().as_secs() + 1, Vec::<String>::new());
    for job @ Job { name, user, partition, seconds, gpus, cores, .. } in jobs {
        sleep_until(Duration::from_secs(began + job.submit_second));
        let qos = if *partition == "dev" && capped == Capped::ByJob { "-q capped" } else { "" };
        let hold = match job.hold {
            Hold::None => String::new(),
            Hold::After(earlier) => format!("-d afterany:{}", ids[earlier]),
            Hold::Seconds(seconds) => format!("--begin=now+{seconds}"),
        };
        let id = cluster.run(&format!(
            "cd work; setpriv --reuid {user} --regid nogroup --clear-groups sbatch --parsable -o /dev/null -J {name} \
             -p {partition} --gres=gpu:{gpus} -c {cores} -t {} {qos} {hold} --wrap 'sleep {seconds}'",
            job.limit_minutes()
        ));
        ids.push(id.trim().to_owned());
    }
}

/// Asks squeue in the middle of each second until the last job has ended, and joins a job's like answers into spans.
fn watch(cluster: &Sandbox, is_all_submitted: &AtomicBool) -> String {
    let (began, mut spans) = (now(), BTreeMap::<String, Vec<(u64, u64, String)>>::new());
    loop {
        let second = (now() + Duration::from_millis(500)).as_secs();
        sleep_until(Duration::from_millis(second * 1000 + 500));
        let is_last = is_all_submitted.load(Ordering::Relaxed);
        let queue = cluster.run("squeue -h -o '%T|%j|%r'");
        if is_last && queue.is_empty() {
            break;
        }
        assert!(now() - began < LONGEST_RUN, "these jobs never ended:\n{queue}");
        for (job, reason) in queue.lines().filter_map(|line| line.strip_prefix("PENDING|")?.split_once('|')) {
            let spans = spans.entry(job.to_owned()).or_default();
            match spans.last_mut() {
                Some((_, to, last)) if *to == second && last == reason => *to += 1,
                _ => spans.push((second, second + 1, reason.to_owned())),
            }
        }
    }
    let mut text = "job|from|to|reason\n".to_owned();
    for (job, spans) in spans {
        text.extend(spans.iter().map(|(from, to, reason)| format!("{job}|{from}|{to}|{reason}\n")));
    }
    text
}

/// Leaves the exports of one run in `folder`.
fn run(jobs: &[Job], scenario: &Scenario, capped: Capped, folder: &Path) {
    let (cluster, is_all_submitted) = (start(scenario, capped), AtomicBool::new(false));
    let reasons = std::thread::scope(|threads| {
        let watcher = threads.spawn(|| watch(&cluster, &is_all_submitted));
        let submitted = threads.spawn(|| submit(&cluster, jobs, capped)).join();
        is_all_submitted.store(true, Ordering::Relaxed);
        submitted.and(watcher.join()).unwrap()
    });
    cluster.write("squeue.txt", &reasons);
    cluster.wait_until("! sacct -a -n -S now-1hours -o State | grep -q 'RUNNING\\|PENDING'");
    cluster.run(&commands::sacct_with_all_steps("now-1hours", "now", SlurmVersion::Current));
    cluster.run(&format!("set -e\n{}", commands::inventories()));
    std::fs::create_dir_all(folder).unwrap();
    for name in EXPORTS {
        std::fs::copy(cluster.path(name), folder.join(name)).unwrap();
    }

    let recorded = cluster.run("sacct -a -n -P -X -S now-1hours -o JobName,State");
    let expected: Vec<_> = jobs.iter().map(|job| format!("{}|COMPLETED", job.name)).collect();
    assert_eq!(recorded.lines().collect::<Vec<_>>(), expected);
    let is_limited = |job: &&Job| reasons.lines().any(|row| row.starts_with(&job.name) && row.ends_with(AT_THE_LIMIT));
    let held_back = jobs.iter().filter(|job| job.user == HEAVY_USER).filter(is_limited).count();
    assert!(if scenario.is_limited { held_back >= 10 } else { !reasons.contains("QOS") }, "{reasons}");
    let report = cluster.idletally("analyze sacct.txt sinfo.txt partitions.txt qos.txt");
    assert!(error_codes(&report).is_empty(), "{:#}", report["diagnostics"]);
    assert_eq!(report["jobs"]["records"], jobs.len());
}

/// Runs the scenarios side by side, into folders named as in `fixtures/real-waits`. `WAITS_SEED` shifts the seed.
fn run_and_compare(seed: u64, capped: Capped) {
    let seed = seed + std::env::var("WAITS_SEED").map_or(0, |shift| shift.parse().unwrap());
    let (jobs, folder) = (slurm_workload::jobs(seed), Path::new(env!("CARGO_TARGET_TMPDIR")).join("real-waits"));
    std::thread::scope(|threads| {
        for scenario in &SCENARIOS {
            let (jobs, folder) = (&jobs, folder.join(format!("seed{seed}-{}", scenario.name)));
            threads.spawn(move || run(jobs, scenario, capped, &folder));
        }
    });
    let comparison = real_waits::compare(&folder, &[seed]);
    println!("{comparison}");
    comparison.assert_is_sound();
}

#[test]
#[ignore = "make integration"]
fn waits_under_a_limit_of_the_jobs_qos() {
    run_and_compare(1, Capped::ByJob);
}

#[test]
#[ignore = "make integration"]
fn waits_under_a_limit_of_the_partitions_qos() {
    run_and_compare(2, Capped::ByPartition);
}
