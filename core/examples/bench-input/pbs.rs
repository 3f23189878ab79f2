//! The same year of jobs as a PBS Pro accounting log: a `Q`, an `S` and an `E` for each, in the order of time.

use std::collections::BTreeMap;
use std::io::{self, Write};

use fastrand::Rng;
use idletally::time::civil;
use serde_json::{Value, json};

use crate::jobs::{Job, NAMES};

fn clock(seconds: u64) -> String {
    format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// Its three records, each with its time.
fn records(job: &Job, rng: &mut Rng) -> [(i64, String); 3] {
    let Job { id, user, submit, start, elapsed, cpus, peak_kib, .. } = *job;
    let (gpus, gib, node, lab) = (job.gpus.len(), cpus * 4, id % 500, user % 150);
    let (queue, name) = (if gpus == 0 { "batch" } else { "gpu" }, NAMES[rng.usize(..NAMES.len())]);
    let who = format!(
        "user=user{user:04} group=lab{lab:03} account=\"lab{lab:03}\" project=_pbs_project_default jobname={name}_{} \
         queue={queue} ctime={submit} qtime={submit} etime={submit}",
        rng.u32(..5000)
    );
    let asked = format!(
        "Resource_List.mem={gib}gb Resource_List.ncpus={cpus} Resource_List.ngpus={gpus} Resource_List.nodect=1 \
         Resource_List.place=scatter Resource_List.select=1:ncpus={cpus}:ngpus={gpus}:mem={gib}GB \
         Resource_List.walltime={}",
        clock((elapsed / 14_400 + 1) * 14_400)
    );
    let placed = format!(
        "start={start} exec_host=node{node:03}/0*{cpus} exec_vnode=(node{node:03}:ncpus={cpus}:ngpus={gpus}:mem={}kb)",
        gib << 20
    );
    let (end, status) = (start + elapsed as i64, [1, 1, 271].get(rng.usize(..20)).unwrap_or(&0));
    let used = format!(
        "session={} end={end} Exit_status={status} resources_used.cpupercent={} resources_used.cput={} \
         resources_used.mem={peak_kib}kb resources_used.ncpus={cpus} resources_used.vmem={}kb \
         resources_used.walltime={} eligible_time={} run_count=1",
        rng.u32(..200_000),
        job.cpu_millis / elapsed / 10,
        clock(job.cpu_millis / 1000),
        peak_kib * 3 / 2,
        clock(elapsed),
        clock((start - submit) as u64)
    );
    let all = [
        (submit, 'Q', format!("{who} {asked}")),
        (
            start,
            'S',
            format!("{who} {placed} {asked} resource_assigned.mem={}kb resource_assigned.ncpus={cpus}", gib << 20),
        ),
        (end, 'E', format!("{who} {placed} {asked} {used}")),
    ];
    all.map(|(time, kind, text)| (time, format!("{};{kind};{id}.aurora;{text}", civil(time).strftime("%m/%d/%Y %T"))))
}

pub fn write(out: &mut impl Write, count: u32, rng: &mut Rng) -> io::Result<Value> {
    let (mut cpu_seconds, mut gpu_seconds, mut to_come) = (0, 0, BTreeMap::new());
    for index in 0..count {
        let job = Job::random(index, count, rng);
        cpu_seconds += job.cpus * job.elapsed;
        gpu_seconds += job.gpus.len() as u64 * job.elapsed;
        to_come.extend(records(&job, rng).into_iter().zip(0..).map(|((time, line), step)| ((time, index, step), line)));
        while let Some(due) = to_come.first_entry().filter(|first| first.key().0 <= job.submit) {
            writeln!(out, "{}", due.remove())?;
        }
    }
    to_come.values().try_for_each(|line| writeln!(out, "{line}"))?;
    out.flush()?;
    let hours = |seconds: u64| seconds as f64 / 3600.0;
    Ok(json!({ "records": count, "cpu_hours": hours(cpu_seconds), "gpu_hours": hours(gpu_seconds) }))
}
