//! GPU jobs that a small scheduler placed on a nearly full cluster, so that they really waited for each other.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::io::{self, Write};

use fastrand::Rng;
use serde_json::{Value, json};

const NODES: usize = 64;
/// GPUs and cores.
const NODE: [u32; 2] = [4, 48];
const USERS: usize = 300;
const GPUS_PER_USER: u32 = 48;
/// How far down the queue the scheduler looks.
const DEPTH: usize = 40;

struct Job {
    id: u32,
    user: usize,
    size: [u32; 2],
    submit: i64,
    seconds: i64,
}

pub fn inventories() -> [(&'static str, String); 2] {
    let [gpus, cpus] = NODE;
    let nodes = format!("NODELIST|PARTITION|CPUS|MEMORY|GRES\ng[001-{NODES:03}]|gpu|{cpus}|512000|gpu:a100:{gpus}\n");
    [
        ("sinfo.txt", nodes),
        ("qos.txt", format!("Name|Priority|MaxTRESPU|MaxJobsPU\nnormal|0|gres/gpu={GPUS_PER_USER}|\n")),
    ]
}

/// With `is_backlog`, all are submitted within the first minutes.
pub fn write(out: &mut impl Write, count: u32, is_backlog: bool, rng: &mut Rng) -> io::Result<Value> {
    writeln!(out, "JobID|User|Partition|QOS|Submit|Eligible|Start|End|Elapsed|ReqTRES|AllocTRES|NodeList|State")?;
    let mut submit = super::FIRST_INSTANT;
    let mut coming = (1..=count)
        .map(|id| {
            // The mean job takes 2 GPUs for 1,260 seconds, so one in 11 seconds fills nine tenths of the cluster.
            submit += if is_backlog { i64::from(id % 100 == 0) } else { rng.i64(0..=22) };
            let gpus = [1, 1, 2, 4][rng.usize(..4)];
            let (user, size) = ((rng.f64().powi(3) * USERS as f64) as usize, [gpus, gpus * rng.u32(1..=12)]);
            Job { id, user, size, submit, seconds: 60 + (rng.f64().powi(4) * 6000.0) as i64 }
        })
        .peekable();
    let (mut free, mut held) = ([NODE; NODES], [0; USERS]);
    let (mut waiting, mut running) = (VecDeque::new(), BinaryHeap::<Reverse<(i64, usize, usize, [u32; 2])>>::new());
    let (mut gpu_seconds, mut waited) = (0, 0);
    while let Some(now) = coming.peek().map(|job| job.submit).into_iter().chain(running.peek().map(|run| run.0.0)).min()
    {
        waiting.extend(std::iter::from_fn(|| coming.next_if(|job| job.submit <= now)));
        while let Some(&Reverse((_, node, user, size))) = running.peek().filter(|run| run.0.0 <= now) {
            running.pop();
            (free[node], held[user]) = ([0, 1].map(|kind| free[node][kind] + size[kind]), held[user] - size[0]);
        }
        let mut place = 0;
        while let Some(&Job { id, user, size, submit, seconds }) = waiting.get(place).filter(|_| place < DEPTH) {
            let fitting = (0..NODES).filter(|&node| free[node][0] >= size[0] && free[node][1] >= size[1]);
            let Some(node) = fitting.min_by_key(|&node| free[node]).filter(|_| held[user] + size[0] <= GPUS_PER_USER)
            else {
                place += 1;
                continue;
            };
            waiting.remove(place);
            (free[node], held[user]) = ([0, 1].map(|kind| free[node][kind] - size[kind]), held[user] + size[0]);
            running.push(Reverse((now + seconds, node, user, size)));
            gpu_seconds += i64::from(size[0]) * seconds;
            waited += i64::from(size[0]) * (now - submit);
            let (tres, elapsed) = (
                format!("cpu={},gres/gpu={},node=1", size[1], size[0]),
                idletally::format::slurm_duration(seconds as u64),
            );
            let (end, node) = (now + seconds, node + 1);
            writeln!(
                out,
                "{id}|user{user:03}|gpu|normal|{submit}|{submit}|{now}|{end}|{elapsed}|{tres}|{tres}|g{node:03}|COMPLETED"
            )?;
        }
    }
    out.flush()?;
    Ok(
        json!({ "records": count, "gpu_hours": gpu_seconds as f64 / 3600.0, "waiting_gpu_hours": waited as f64 / 3600.0 }),
    )
}
