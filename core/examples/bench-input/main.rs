//! Writes the benchmark's inputs from a seed, with their true totals in `truth.json`.

mod cluster;
mod jobs;
mod others;
mod pbs;
mod queue;
mod reshape;
mod telemetry;

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::Path;

const USAGE: &str = "usage: bench-input FOLDER SEED ((jobs | jobstats | pbs | swf | table | log | queue | backlog) COUNT \
    | cluster COUNT GPUS | pieces COUNT JOBS_EACH | (telemetry | replies | pods | pod-replies | exporter) GPUS DAYS)";
/// 2025-01-01.
const FIRST_INSTANT: i64 = 1_735_689_600;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, seed, kind, sizes @ ..] = &arguments[..] else { return Err(USAGE.into()) };
    let sizes = sizes.iter().map(|size| size.parse()).collect::<Result<Vec<u32>, _>>()?;
    let (folder, mut rng) = (Path::new(folder), fastrand::Rng::with_seed(seed.parse()?));
    fs::create_dir_all(folder)?;
    let create = |name: &str| io::Result::Ok(BufWriter::with_capacity(1 << 20, File::create(folder.join(name))?));
    let truth = match (kind.as_str(), &sizes[..]) {
        ("jobs" | "jobstats", &[count]) => jobs::write(&mut create("sacct.txt")?, count, kind == "jobstats", &mut rng)?,
        ("pbs", &[count]) => pbs::write(&mut create("accounting.log")?, count, &mut rng)?,
        ("swf", &[count]) => others::swf(&mut create("jobs.swf")?, count, &mut rng)?,
        ("table", &[count]) => others::table(&mut create("jobs.csv")?, count, &mut rng)?,
        ("log", &[lines]) => others::log(&mut create("dmon.log")?, lines, &mut rng)?,
        ("exporter", &[gpus, days]) => others::exporter(&mut create("duty.json")?, [gpus, days], &mut rng)?,
        ("cluster", &[count, gpus]) => cluster::write(&mut create("sacct.txt")?, count, gpus, &mut rng)?,
        ("pieces", &[count, each]) => {
            let truth = jobs::write(&mut create("sacct.txt")?, count, false, &mut rng)?;
            reshape::into_pieces(folder, each as usize).map(|()| truth)?
        }
        ("telemetry" | "replies" | "pods" | "pod-replies", &[gpus, days]) => {
            let (samples, requests) = (&mut create("utilization.csv")?, &mut create("allocation.csv")?);
            let truth = telemetry::write(samples, requests, [gpus, days], kind.starts_with("pod"), &mut rng)?;
            kind.ends_with("replies").then(|| reshape::into_replies(folder)).transpose().map(|_| truth)?
        }
        ("queue" | "backlog", &[count]) => {
            queue::inventories().into_iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
            queue::write(&mut create("sacct.txt")?, count, kind == "backlog", &mut rng)?
        }
        _ => return Err(USAGE.into()),
    };
    // Written last, so that its presence says that the inputs are whole.
    Ok(fs::write(folder.join("truth.json"), truth.to_string())?)
}
