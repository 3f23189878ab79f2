//! A browser compiles each WebAssembly function at its first call, and optimizes it only once it is seen to be busy.
//! All workers share that code, so a spare one runs through a load of made-up jobs while the user looks for a file.

use std::fmt::Write;

use idletally::Workspace;

const JOBS: u32 = 8192;
/// So often they are opened and shown, for the loops over all jobs to count as busy.
pub const ROUNDS: usize = 10;

fn export() -> String {
    let mut text = "JobID|JobName|User|State|Submit|Start|End|Elapsed|Timelimit|TotalCPU|MaxRSS|AllocTRES\n".to_owned();
    for id in 0..JOBS {
        let (start, tres) = (1_767_225_600 + id * 500, "cpu=4,gres/gpu=1,mem=4G,node=1");
        let (run, state) = (format!("{start}|{}|01:00:00", start + 3600), ["COMPLETED", "FAILED"][id as usize % 2]);
        _ = writeln!(text, "{id}|j{id}|u{}|{state}|{}|{run}|02:00:00|01:00:00||{tres}", id % 50, start - 60);
        _ = writeln!(text, "{id}.batch|batch||{state}|{start}|{run}||01:00:00|{id}K|{tres}");
    }
    text
}

/// A workspace of those jobs.
pub fn saved() -> Vec<u8> {
    let (mut read, mut saved) = (Workspace::default(), Vec::new());
    read.load("rehearsal", export().as_bytes());
    _ = read.save(&mut saved);
    saved
}
