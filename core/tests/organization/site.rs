//! A quarter of a site's jobs, and what follows from them by plain arithmetic.

use std::sync::LazyLock;

use base64::Engine;
use idletally::Workspace;
use idletally::time::{DAY, HOUR, civil};
use serde_json::{Map, json};

use crate::common::{gzip, load};

/// 1 January, 1 February, 1 March and 1 April 2026.
pub const EDGES: [i64; 4] = [1_767_225_600, 1_769_904_000, 1_772_323_200, 1_775_001_600];
/// 15 February.
const MOVE: i64 = EDGES[1] + 14 * DAY;
pub const USERS: [&str; 5] = ["uada", "ubob", "ucyd", "umover", "unew"];
pub const GROUPS: [&str; 4] = ["Vision", "Speech", "Law", "(not listed)"];
pub const ORGANIZATION: &str = "user,group,department,name,manager_email,from,to
uada,Vision,Science,Ada Adler,vision@example.org,,
ubob,Speech,Science,Bob Brandt,speech@example.org,,
ucyd,Law,Humanities,Cyd Corr,,,
umover,Vision,Science,Mo Vera,vision@example.org,,2026-02-15
umover,Law,Humanities,Mo Vera,law@example.org,2026-02-15,
";
/// Thirds of a cent, so that rounding shows.
pub const PRICES: &str = "currency: EUR\ngpu_hour: { A100: 1.337, H100: 3.1234 }\ncpu_hour: 0.0173\n";
pub const CPU_PRICE: f64 = 0.0173;

pub struct Job {
    pub id: usize,
    pub user: &'static str,
    pub model: &'static str,
    pub gpus: i64,
    pub cpus: i64,
    pub start: i64,
    pub end: i64,
    pub is_idle: bool,
}

/// Some cross the end of a month, and the last two the move.
pub static JOBS: LazyLock<Vec<Job>> = LazyLock::new(|| {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut job = |id: usize| {
        let start = EDGES[0] - 2 * DAY + id as i64 * 4 * HOUR + rng.i64(0..HOUR);
        let (user, model) = (USERS[rng.usize(0..5)], ["a100", "h100"][rng.usize(0..2)]);
        let (gpus, cpus, is_idle) = (rng.i64(0..4), rng.i64(1..17), rng.u8(0..5) == 0);
        Job { id, user, model, gpus, cpus, start, end: start + rng.i64(HOUR..2 * DAY), is_idle }
    };
    let mut all: Vec<Job> = (1..570).map(&mut job).collect();
    for (id, is_idle) in [(900, true), (901, false)] {
        all.push(Job { user: "umover", gpus: 4, start: MOVE - 3 * DAY, end: MOVE + 5 * DAY, is_idle, ..job(id) });
    }
    all
});

impl Job {
    pub fn price(&self) -> f64 {
        if self.model == "a100" { 1.337 } else { 3.1234 }
    }

    /// That it ran for a group between two instants.
    pub fn hours(&self, group: &str, [from, to]: [i64; 2]) -> f64 {
        let [since, until] = match (self.user, group) {
            (_, "") | ("uada", "Vision") | ("ubob", "Speech") | ("ucyd", "Law") | ("unew", "(not listed)") => {
                [from, to]
            }
            ("umover", "Vision") => [from, to.min(MOVE)],
            ("umover", "Law") => [from.max(MOVE), to],
            _ => return 0.0,
        };
        (self.end.min(until) - self.start.max(since)).max(0) as f64 / 3600.0
    }
}

/// An amount for each hour that a job ran for a group, or for any if that is empty.
pub fn total(group: &str, period: [i64; 2], rate: impl Fn(&Job) -> f64) -> f64 {
    JOBS.iter().map(|job| job.hours(group, period) * rate(job)).sum()
}

pub fn gpus(job: &Job) -> f64 {
    job.gpus as f64
}

pub fn idle_gpus(job: &Job) -> f64 {
    if job.is_idle { gpus(job) } else { 0.0 }
}

/// Every job waits for `id` minutes.
pub fn sacct() -> String {
    let row = |Job { id, user, model, gpus, cpus, start, end, is_idle }: &Job| {
        let readings: Map<_, _> =
            (0..*gpus).map(|gpu| (gpu.to_string(), json!(if *is_idle { 0 } else { 80 }))).collect();
        let summary = json!({ "nodes": { format!("n{id}"): { "gpu_utilization": readings } }, "gpus": gpus });
        let summary = base64::engine::general_purpose::STANDARD.encode(gzip(summary.to_string().as_bytes()));
        let gres = if *gpus > 0 { format!(",gres/gpu={gpus},gres/gpu:{model}={gpus}") } else { String::new() };
        let [submit, start, end] = [start - 60 * *id as i64, *start, *end].map(civil);
        format!("{id}|{user}|run-of-{user}|COMPLETED|{submit}|{start}|{end}|n{id}|cpu={cpus}{gres}|JS1:{summary}\n")
    };
    "JobID|User|JobName|State|Submit|Start|End|NodeList|AllocTRES|AdminComment\n".to_owned()
        + &JOBS.iter().map(row).collect::<String>()
}

pub fn workspace() -> Workspace {
    load(&[&sacct(), ORGANIZATION, PRICES])
}
