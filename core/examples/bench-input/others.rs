//! The smaller readers' inputs: SWF, a table with its own column names, a `dmon` log and another exporter's reply.

use std::io::{self, Write};

use fastrand::Rng;
use idletally::time::{DAY, civil};
use serde_json::{Value, json};

use super::FIRST_INSTANT;

const YEAR: i64 = 365 * DAY;
const GPUS_IN_A_NODE: u32 = 8;

struct Job {
    user: u32,
    /// Seconds after the first instant.
    submit: i64,
    wait: u32,
    elapsed: u32,
    size: u32,
}

/// Writes a year of jobs. Gives the sum of their sizes times their hours.
fn write_jobs(count: u32, rng: &mut Rng, mut write: impl FnMut(u32, Job) -> io::Result<()>) -> io::Result<f64> {
    let mut seconds = 0;
    for id in 1..=count {
        let submit = i64::from(id) * YEAR / i64::from(count);
        let job = Job {
            user: rng.u32(1..=2000),
            submit,
            wait: rng.u32(..7200),
            elapsed: rng.u32(1..36_000),
            size: rng.u32(1..=8),
        };
        seconds += u64::from(job.elapsed * job.size);
        write(id, job)?;
    }
    Ok(seconds as f64 / 3600.0)
}

pub fn swf(out: &mut impl Write, count: u32, rng: &mut Rng) -> io::Result<Value> {
    writeln!(out, "; Version: 2.2\n; UnixStartTime: {FIRST_INSTANT}")?;
    let hours = write_jobs(count, rng, |id, Job { user, submit, wait, elapsed, size }| {
        writeln!(
            out,
            "{id} {submit} {wait} {elapsed} {size} -1 -1 {size} 36000 -1 1 {user} {} -1 1 -1 -1 -1",
            user % 40
        )
    })?;
    out.flush().map(|()| json!({ "cpu_hours": hours }))
}

pub fn table(out: &mut impl Write, count: u32, rng: &mut Rng) -> io::Result<Value> {
    writeln!(out, "ticket,who,sent,queued,ran,chips")?;
    let hours = write_jobs(count, rng, |id, Job { user, submit, wait, elapsed, size }| {
        writeln!(out, "{id},u{user},{submit},{wait},{elapsed},{size}")
    })?;
    out.flush().map(|()| json!({ "gpu_hours": hours }))
}

/// One node, every second. Half of its GPUs do nothing.
pub fn log(out: &mut impl Write, lines: u32, rng: &mut Rng) -> io::Result<Value> {
    writeln!(out, "#Date       Time        gpu    pwr     sm     fb")?;
    writeln!(out, "#YYYYMMDD   HH:MM:SS    Idx      W      %     MB")?;
    let mut joules = 0;
    for second in 0..lines / GPUS_IN_A_NODE {
        let time = civil(FIRST_INSTANT + i64::from(second)).to_string().replace('-', "").replace('T', "   ");
        for gpu in 0..GPUS_IN_A_NODE {
            let busy = if gpu % 2 == 0 { rng.u64(60..100) } else { 0 };
            let watts = 60 + 3 * busy;
            joules += watts;
            writeln!(out, " {time}{gpu:7}{watts:7}{busy:7}   9000")?;
        }
    }
    out.flush().map(|()| json!({ "energy_kwh": joules as f64 / 3.6e6 }))
}

/// The duty cycle from Jobstats' exporter, every five minutes. A job holds a GPU for a day, and every fourth is idle.
pub fn exporter(out: &mut impl Write, [gpus, days]: [u32; 2], rng: &mut Rng) -> io::Result<Value> {
    write!(out, r#"{{"status":"success","data":{{"resultType":"matrix","result":["#)?;
    for job in 0..gpus * days {
        let (gpu, from) = (job / days, FIRST_INSTANT + i64::from(job % days) * DAY);
        let (comma, node, index) = (if job == 0 { "" } else { "," }, gpu / GPUS_IN_A_NODE, gpu % GPUS_IN_A_NODE);
        let labels = format!(
            r#""instance":"n{node}:9445","minor_number":"{index}","uuid":"GPU-{gpu:08x}","jobid":"{}""#,
            job + 1
        );
        write!(out, r#"{comma}{{"metric":{{"__name__":"nvidia_gpu_duty_cycle",{labels}}},"values":["#)?;
        for time in (from..from + DAY).step_by(300) {
            let busy = if job % 4 == 0 { 0 } else { rng.u32(60..100) };
            write!(out, r#"{}[{time},"{busy}"]"#, if time == from { "" } else { "," })?;
        }
        out.write_all(b"]}")?;
    }
    out.write_all(b"]}}")?;
    out.flush().map(|()| json!({ "waste_gpu_hours": 24 * (gpus * days).div_ceil(4) }))
}
