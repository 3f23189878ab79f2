//! GPU jobs with their nodes, about a year of them on 2,000 GPUs if there are a million. No GPU has two jobs at once.

use std::io::{self, Write};

use fastrand::Rng;
use idletally::time::civil;
use serde_json::{Value, json};

const GPUS_PER_NODE: usize = 4;

pub fn write(out: &mut impl Write, count: u32, gpus: u32, rng: &mut Rng) -> io::Result<Value> {
    writeln!(out, "JobIDRaw|JobName|User|Account|Partition|State|Submit|Start|End|ElapsedRaw|AllocTRES|NodeList")?;
    // When each GPU of each node is next free.
    let mut free = vec![[super::FIRST_INSTANT; GPUS_PER_NODE]; (gpus as usize / GPUS_PER_NODE).max(2)];
    let mut gpu_seconds = 0;
    for index in 0..count {
        let (nodes, each) = [(1, 1), (1, 1), (1, 1), (1, 1), (1, 1), (1, 2), (1, 2), (1, 4), (2, 4)][rng.usize(..9)];
        let first = (index as usize % free.len()).min(free.len() - nodes);
        let own = &mut free[first..first + nodes];
        own.iter_mut().for_each(|node| node.sort_unstable());
        let start = own.iter().map(|node| node[each - 1]).max().unwrap_or_default() + rng.i64(0..600);
        let elapsed = 60 + (rng.f64().powi(3) * 50_000.0) as i64;
        own.iter_mut().for_each(|node| node[..each].fill(start + elapsed));
        gpu_seconds += (nodes * each) as i64 * elapsed;

        let (user, wait) = ((rng.f64().powi(6) * 2000.0) as u32, (rng.f64().powi(6) * 80_000.0) as i64);
        let [submit, start, end] = [start - wait, start, start + elapsed].map(civil);
        let list = if nodes == 1 { format!("node{first:03}") } else { format!("node[{first:03}-{:03}]", first + 1) };
        writeln!(
            out,
            "{}|train|user{user:04}|lab{:03}|gpu|COMPLETED|{submit}|{start}|{end}|{elapsed}|gres/gpu={},node={nodes}|{list}",
            10_000_000 + index,
            user % 150,
            nodes * each
        )?;
    }
    out.flush()?;
    Ok(json!({ "records": count, "gpu_hours": gpu_seconds as f64 / 3600.0 }))
}
