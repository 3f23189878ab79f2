//! A seeded workload for two partitions: `train` is short of GPUs, and in `dev` one user asks for more than the limit.

use crate::slurm_cluster::USERS;

pub const HEAVY_USER: &str = USERS[0];
/// Jobs arrive for this long.
const ARRIVAL_SECONDS: u64 = 190;

pub struct Job {
    /// The same in every run of a seed.
    pub name: String,
    pub user: &'static str,
    pub partition: &'static str,
    /// From the start of the run.
    pub submit_second: u64,
    pub seconds: u64,
    pub gpus: u64,
    pub cores: u64,
    pub hold: Hold,
}

pub enum Hold {
    None,
    /// Until the job with this index has ended.
    After(usize),
    Seconds(u64),
}

impl Job {
    /// Slurm counts limits in minutes. Backfill finds gaps only if they differ.
    pub fn limit_minutes(&self) -> u64 {
        1 + self.seconds / 12
    }
}

/// SplitMix64, so that a seed means the same jobs whatever the versions of the crates.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }

    fn job(&mut self, partition: &'static str, users: &[&'static str], sizes: &[u64], submit_second: u64) -> Job {
        let (user, gpus) = (self.pick(users), self.pick(sizes));
        // Short jobs are the more common.
        let seconds = 5 + self.below(36).min(self.below(36));
        // 14 of a node's 16 cores strand most of its other GPUs.
        let cores = if gpus == 1 && self.below(5) == 0 { 14 } else { 2 * gpus };
        Job { name: String::new(), user, partition, submit_second, seconds, gpus, cores, hold: Hold::None }
    }
}

/// 120 jobs, in the order of their submission.
pub fn jobs(seed: u64) -> Vec<Job> {
    let (mut random, mut jobs) = (Random(seed), Vec::new());
    for (partition, count) in [("train", 60), ("dev", 33)] {
        for _ in 0..count {
            let submit_second = random.below(ARRIVAL_SECONDS);
            jobs.push(random.job(partition, &USERS[1..], &[1, 1, 1, 2, 2, 4], submit_second));
        }
    }
    for burst in [5, 70, 135] {
        jobs.extend((0..9).map(|place| random.job("dev", &[HEAVY_USER], &[1, 1, 2], burst + place / 3)));
    }
    jobs.sort_by_key(|job| job.submit_second);
    for index in 0..jobs.len() {
        let is_alike = |other: &Job| (other.user, other.partition) == (jobs[index].user, jobs[index].partition);
        jobs[index].hold = match (random.below(20), jobs[..index].iter().rposition(is_alike)) {
            (0, Some(earlier)) => Hold::After(earlier),
            (1, _) => Hold::Seconds(10 + random.below(20)),
            _ => Hold::None,
        };
        jobs[index].name = format!("j{index:03}");
    }
    jobs
}
