//! Three months, added one by one with overlaps, against all at once and against the jobs themselves.

use idletally::time::{DAY, HOUR, civil};
use idletally::{Filter, Workspace};

use crate::common::*;
use crate::{assert_same, saved};

/// 1 January, 1 February, 1 March and 1 April 2026.
const EDGES: [i64; 4] = [1_767_225_600, 1_769_904_000, 1_772_323_200, 1_775_001_600];

pub struct Job {
    id: u32,
    pub account: &'static str,
    submit: i64,
    start: i64,
    end: i64,
    gpus: i64,
}

/// More than a page of them in a month, and some that outlast one. All are over by April.
pub fn history() -> Vec<Job> {
    let mut rng = fastrand::Rng::with_seed(5);
    let job = |id: u32| {
        let submit = EDGES[0] + i64::from(id) * 2000 + rng.i64(0..2000);
        let start = submit + rng.i64(0..8 * HOUR);
        let length = if id % 400 == 7 { 40 * DAY } else { rng.i64(600..2 * DAY) };
        let account = ["physics", "biology", "law"][rng.usize(0..3)];
        Job { id, account, submit, start, end: (start + length).min(EDGES[3] - 1), gpus: rng.i64(0..5) }
    };
    (1..3800).map(job).collect()
}

/// Of the jobs, within a month.
pub fn gpu_hours<'a>(jobs: impl Iterator<Item = &'a Job>, month: usize) -> f64 {
    let seconds = |job: &Job| (job.end.min(EDGES[month + 1]) - job.start.max(EDGES[month])).max(0);
    jobs.map(|job| job.gpus * seconds(job)).sum::<i64>() as f64 / 3600.0
}

/// What sacct prints at the end of a month, from three days before its start.
pub fn export(jobs: &[Job], month: usize) -> String {
    let (from, now) = (EDGES[month] - 3 * DAY, EDGES[month + 1]);
    let time = |at: i64| if at < now { civil(at).strftime("%FT%T").to_string() } else { "Unknown".to_owned() };
    let mut text = "JobID|User|Account|State|Submit|Start|End|ElapsedRaw|AllocTRES|MaxRSS\n".to_owned();
    for Job { id, account, submit, start, end, gpus } in jobs.iter().filter(|job| job.submit < now && job.end >= from) {
        let state = ["PENDING", "RUNNING", "COMPLETED"][usize::from(*start < now) + usize::from(*end < now)];
        let tres = if *start < now { format!("cpu=4,gres/gpu={gpus},mem=16G,node=1") } else { String::new() };
        let (elapsed, [submit, start, end]) = (((*end).min(now) - start).max(0), [*submit, *start, *end].map(time));
        text += &format!("{id}|u{}|{account}|{state}|{submit}|{start}|{end}|{elapsed}|{tres}|\n", id % 17);
        if state != "PENDING" {
            text += &format!("{id}.batch||{account}|{state}|{start}|{start}|{end}|{elapsed}|{tres}|{}M\n", id * 4);
        }
    }
    text
}

#[test]
fn three_months_one_by_one_are_three_months_at_once() {
    let all = history();
    let (mut at_once, mut file) = (Workspace::default(), Vec::new());
    for month in 0..3 {
        let (name, text) = (format!("month{month}.txt"), export(&all, month));
        assert_eq!(text.contains("RUNNING") && text.contains("PENDING"), month < 2);
        at_once.load(&name, text.as_bytes());
        let mut workspace = if month == 0 { Workspace::default() } else { load(&[&file]) };
        workspace.load(&name, text.as_bytes());
        let so_far: f64 = (0..=month).map(|own| gpu_hours(all.iter(), own)).sum();
        assert_close(&report(&mut workspace)["jobs"]["gpu_hours"], so_far);
        file = saved(&workspace);
    }
    let mut opened = load(&[&file]);
    let whole = report(&mut opened);
    assert_same(&whole, &report(&mut at_once), "three months");
    assert_eq!(whole["jobs"]["records"], all.len());
    assert!(jobs(&mut opened, "state").iter().all(|job| job["state"] == "COMPLETED"));
    let february = Filter { period: Some(idletally::time::Period { from: EDGES[1], to: EDGES[2] }), terms: Vec::new() };
    assert_close(&filtered(&mut opened, &february)["jobs"]["gpu_hours"], gpu_hours(all.iter(), 1));
}
