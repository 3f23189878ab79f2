//! A browser compiles each WebAssembly function at its first call, and optimizes it only once it is seen to be busy.
//! All workers share that code, so a spare one runs through a load of made-up jobs while the user looks for a file.

use std::fmt::Write;

use idletally::report::{self, Header, Page, View};
use idletally::{Filter, Workspace};

/// Enough for the loops over all jobs to count as busy.
const JOBS: u32 = 16_000;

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

pub fn rehearse() {
    let (mut read, mut saved, mut opened) = (Workspace::default(), Vec::new(), Workspace::default());
    read.load("rehearsal", export().as_bytes());
    _ = read.save(&mut saved);
    opened.load("rehearsal", &saved);
    let scope = opened.scope(&Filter::default());
    let overview = report::screen(&scope, &Page::View(View::Overview), &Default::default());
    std::hint::black_box((overview, Header::of(&scope), report::dimensions(&scope)));
}
