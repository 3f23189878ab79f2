//! The `sacct` commands, run on a real Slurm.

use idletally::report::commands::{self, SlurmVersion};
use serde_json::Value;

use crate::common::{assert_close, assert_within, jobs, load};
use crate::sandbox::{Sandbox, ZONE, error_codes};
use crate::slurm_cluster;

/// Job 1 holds 200 MB in its first step, before the period, and burns CPU in its last, after it.
const LONG_JOB: &str = "#!/bin/sh
#SBATCH --gres=gpu:2 -c 2 --mem=1G
srun perl -e '$held = q(x); $held x= 200e6; sleep 3'
touch began
srun sh -c 'until [ -e period-over ]; do sleep 0.2; done'
srun perl -e '1 while (times)[0] < 2'
";

/// Job 2 is requeued before the period, and its second run lasts into it.
const REQUEUED_JOB: &str = "#!/bin/sh
#SBATCH --gres=gpu:1 --requeue
touch run${SLURM_RESTART_COUNT:-0}
until [ -e period-open ]; do sleep 0.2; done
";

/// One record as slurmdbd stores it.
struct Run {
    job: i64,
    start: i64,
    end: i64,
    cpus: i64,
    gpus: i64,
}

fn numbers(line: &str) -> Vec<i64> {
    line.split_whitespace().map(|number| number.parse().unwrap()).collect()
}

fn sql(cluster: &Sandbox, query: &str) -> Vec<Vec<i64>> {
    cluster
        .run(&format!("mariadb --no-defaults -S db.socket -N slurm_acct_db -e '{query}'"))
        .lines()
        .map(numbers)
        .collect()
}

/// Times from the database; CPUs and GPUs as they were asked for.
fn runs(cluster: &Sandbox) -> Vec<Run> {
    let run = |row: Vec<i64>| {
        let (cpus, gpus) = [(2, 2), (1, 1), (3, 4), (1, 0), (1, 0)][row[0] as usize - 1];
        Run { job: row[0], start: row[1], end: row[2], cpus, gpus }
    };
    sql(cluster, "select id_job, time_start, time_end from trial_job_table").into_iter().map(run).collect()
}

/// Runs the jobs, and gives the period in epoch seconds. Nothing starts or ends within a second of its ends.
fn run_jobs(cluster: &Sandbox) -> [i64; 2] {
    let submit = |user: &str, arguments: &str| {
        cluster.run(&format!(
            "cd work; setpriv --reuid {user} --regid nogroup --clear-groups sbatch -o /dev/null {arguments}"
        ))
    };
    let now = || numbers(&cluster.run("sleep 2; date +%s; sleep 2"))[0];
    cluster.write("work/long.sh", LONG_JOB);
    cluster.write("work/requeued.sh", REQUEUED_JOB);
    submit("daemon", "long.sh");
    submit("nobody", "requeued.sh");
    cluster.wait_until("test -e work/run0 && test -e work/began");
    cluster.run("scontrol requeue 2");
    cluster.wait_until("test -e work/run1");
    let from = now();
    cluster.run("touch work/period-open");
    submit("nobody", "--gres=gpu:4 -c 3 -J 'a|b' --wrap 'sleep 2\nsleep 1'");
    submit("daemon", "--array=0-1 --wrap 'sleep 2'");
    cluster.wait_until("test \"$(squeue -h -o %i)\" = 1");
    let to = now();
    cluster.run("touch work/period-over");
    cluster.wait_until(
        "test -z \"$(squeue -h)\" && ! sacct -a -n -D -S now-1hours -o State | grep -q 'RUNNING\\|PENDING'",
    );
    [from, to]
}

fn export(cluster: &Sandbox, command: &str) -> Value {
    let output = cluster.shell(command).output().unwrap();
    assert_eq!((output.status.code(), crate::sandbox::errors(&output)), (Some(0), String::new()));
    let report = cluster.idletally("analyze sacct.txt");
    assert!(error_codes(&report).is_empty() && report["files"][0]["rows_skipped"] == 0, "{:#}", report["diagnostics"]);
    report
}

#[track_caller]
fn assert_totals<'a>(report: &Value, runs: impl Iterator<Item = &'a Run> + Clone) {
    let hours = |count: fn(&Run) -> i64| {
        runs.clone().map(|run| (run.end - run.start) * count(run)).sum::<i64>() as f64 / 3600.0
    };
    assert_eq!(report["jobs"]["records"], runs.clone().count());
    assert_close(&report["jobs"]["cpu_hours"], hours(|run| run.cpus));
    assert_close(&report["jobs"]["gpu_hours"], hours(|run| run.gpus));
}

fn long_job(cluster: &Sandbox) -> Value {
    let all = jobs(&mut load(&[cluster.read("sacct.txt")]), "job_id,start,peak_memory_mib,cpu_efficiency");
    all.into_iter().find(|job| job["job_id"] == "1").unwrap()
}

#[test]
#[ignore = "make integration"]
fn the_sacct_commands_give_what_the_database_holds() {
    let cluster = slurm_cluster::start();
    let period = run_jobs(&cluster);
    let runs = runs(&cluster);
    let in_period = runs.iter().filter(|run| run.end > period[0]);
    assert_eq!((runs.len(), in_period.clone().count()), (6, 5), "the first run of job 2 lies before the period");
    let local = |instant: i64| cluster.run(&format!("date -d @{instant} +%FT%T")).trim().to_owned();
    let [from, to] = period.map(local);

    // The control: one command has the right hours, and not the step that held the memory.
    for version in [SlurmVersion::Oldest, SlurmVersion::Older, SlurmVersion::Current] {
        assert_totals(&export(&cluster, &commands::sacct(&from, &to, version)), in_period.clone());
        assert!(!cluster.read("sacct.txt").contains("\n1.0|"));
    }

    let long = runs.iter().find(|run| run.job == 1).unwrap();
    let used = "select sum(user_sec + sys_sec) * 1000000 + sum(user_usec + sys_usec) from trial_step_table \
                join trial_job_table using (job_db_inx) where id_job = 1";
    let cpu_seconds = sql(&cluster, used)[0][0] as f64 / 1e6;
    assert!(cpu_seconds >= 2.0);
    for version in [SlurmVersion::Oldest, SlurmVersion::Older, SlurmVersion::Current] {
        assert_totals(&export(&cluster, &commands::sacct_with_all_steps(&from, &to, version)), in_period.clone());
        let job = long_job(&cluster);
        assert_eq!(job["start"].as_f64(), Some(long.start as f64));
        assert_within(&job["peak_memory_mib"], 200e6 / 1_048_576.0, 20.0);
        assert_within(&job["cpu_efficiency"], cpu_seconds / ((long.end - long.start) * long.cpus) as f64, 1e-3);
    }
    let text = cluster.read("sacct.txt");
    for step in ["1.batch|", "1.0|", "1.1|", "1.2|"] {
        let cells: Vec<_> = text.lines().find(|line| line.starts_with(step)).expect(step).split('|').collect();
        let [start, end] = [cells[9], cells[10]].map(|time| numbers(time)[0]);
        assert!(long.start <= start && start < end && end <= long.end && cells[22].contains("mem="), "{cells:?}");
    }

    // Over all the time, the totals are sreport's.
    let report = export(&cluster, &commands::sacct_with_all_steps("now-1days", "now", SlurmVersion::Current));
    assert_totals(&report, runs.iter());
    // slurmdbd sums whole hours, and sreport leaves out the present one unless it is told that it is over.
    let hours = "$(date -d '-1 hour' +%FT%H:00:00) $(date -d '+1 hour' +%FT%H:00:00)";
    let sreport = cluster.run(&format!(
        "set -e -- {hours}; sacctmgr -i rollup $1 $2 >&2
         faketime -f +2h sreport -nP -t seconds -T cpu,gres/gpu cluster utilization start=$1 end=$2"
    ));
    let allocated: Vec<i64> = sreport.lines().map(|line| numbers(line.split('|').nth(2).unwrap())[0]).collect();
    assert_close(&report["jobs"]["cpu_hours"], allocated[0] as f64 / 3600.0);
    assert_close(&report["jobs"]["gpu_hours"], allocated[1] as f64 / 3600.0);

    // Times without a zone are the cluster's, and a period cuts the same hours from them.
    cluster.run("sacct -a -P -D -S now-1days -o JobID,Submit,Start,End,Elapsed,AllocTRES > local.txt");
    let clipped = runs.iter().map(|run| (run.end.min(period[1]) - run.start.max(period[0])).max(0) * run.gpus);
    let clipped = clipped.sum::<i64>() as f64 / 3600.0;
    for file in ["sacct.txt", "local.txt"] {
        let report = cluster.idletally(&format!("analyze {file} --timezone {ZONE} --from {from} --to {to}"));
        assert_close(&report["jobs"]["gpu_hours"], clipped);
    }
}
