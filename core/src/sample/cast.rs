//! Who submits what. The last full week, from 23 March, is where the story turns.

use std::ops::Range;

use fastrand::Rng;

use super::activity::Pattern::{self, Busy, FirstGpuOnly, Hangs, Light, Notebook, Untouched};
use super::cluster::Partition::{self, A100, Cpu, H100};
use super::scheduler::{Job, Outcome};
use super::{between, march};
use crate::sorting::Order;
use crate::time::{DAY, HOUR, WEEK};

pub const IMPROVES: &str = "u20461";
pub const REPEATS: &str = "u20877";
pub const IS_NEW: &str = "u21390";
pub const RUNS_LESS: &str = "u20115";

/// One kind of job that one user keeps submitting.
pub struct Habit {
    pub user: &'static str,
    pub account: &'static str,
    pub name: &'static str,
    pub partition: Partition,
    pub units: u32,
    pub pattern: Pattern,
    hours: f64,
    per_week: f64,
    days: Range<i64>,
    array_tasks: u32,
    /// Spared random failures and lengths, so that the story holds for any seed.
    is_scripted: bool,
}

/// `who` is the user and account; `what` the partition, units and usual hours.
const fn habit(
    who: (&'static str, &'static str),
    name: &'static str,
    what: (Partition, u32, f64),
    per_week: f64,
    pattern: Pattern,
) -> Habit {
    let ((user, account), (partition, units, hours)) = (who, what);
    let (days, array_tasks, is_scripted) = (1..32, 1, false);
    Habit { user, account, name, partition, units, pattern, hours, per_week, days, array_tasks, is_scripted }
}

impl Habit {
    const fn scripted(self, days: Range<i64>) -> Habit {
        Habit { days, is_scripted: true, ..self }
    }

    const fn array(self, array_tasks: u32) -> Habit {
        Habit { array_tasks, ..self }
    }
}

static HABITS: &[Habit] = &[
    habit((IMPROVES, "nlp"), "finetune", (H100, 4, 12.0), 12.0, FirstGpuOnly).scripted(1..22),
    habit((IMPROVES, "nlp"), "finetune-ddp", (H100, 4, 10.0), 14.0, Busy).scripted(22..32),
    habit((REPEATS, "vision"), "jupyter", (H100, 2, 24.0), 7.0, Notebook).scripted(1..32),
    habit((IS_NEW, "genomics"), "basecall", (A100, 4, 14.0), 9.0, FirstGpuOnly).scripted(23..32),
    habit((RUNS_LESS, "chemistry"), "md-replica", (A100, 4, 10.0), 14.0, FirstGpuOnly).scripted(1..23),
    habit((RUNS_LESS, "chemistry"), "md-replica", (A100, 4, 10.0), 5.0, FirstGpuOnly).scripted(23..32),
    habit(("u20733", "nlp"), "pretrain-7b", (H100, 8, 48.0), 7.0, Hangs).scripted(9..10),
    habit(("u20733", "nlp"), "pretrain-1b", (H100, 8, 16.0), 6.0, Busy),
    habit(("u20208", "vision"), "diffusion", (H100, 4, 13.0), 14.0, Busy),
    habit(("u20954", "robotics"), "policy-train", (H100, 2, 8.0), 44.0, Busy),
    habit(("u21022", "nlp"), "lr-sweep", (H100, 1, 4.0), 9.0, Busy).array(12),
    habit(("u21147", "physics"), "eval", (H100, 1, 5.0), 45.0, Light),
    habit(("u20319", "climate"), "downscale", (A100, 8, 14.0), 5.0, Busy),
    habit(("u20587", "genomics"), "fold", (A100, 1, 3.0), 9.0, Busy).array(16),
    habit(("u20642", "physics"), "lattice", (A100, 4, 16.0), 9.0, Busy),
    habit(("u20790", "chemistry"), "gromacs", (A100, 2, 11.0), 20.0, Busy),
    habit(("u21203", "neuro"), "segment", (A100, 1, 6.0), 45.0, Light),
    habit(("u21266", "vision"), "ablation", (A100, 2, 5.0), 24.0, Busy),
    habit(("u21311", "neuro"), "jupyter", (A100, 2, 8.0), 7.0, Notebook),
    habit(("u20036", "robotics"), "jupyter", (A100, 1, 6.0), 4.0, Notebook),
    habit(("u21074", "climate"), "regrid", (A100, 1, 5.0), 22.0, Untouched),
    habit(("u20319", "climate"), "wrf", (Cpu, 128, 15.0), 9.0, Busy),
    habit(("u20152", "genomics"), "align", (Cpu, 8, 2.5), 6.0, Busy).array(24),
    habit(("u20274", "chemistry"), "dft-relax", (Cpu, 64, 9.0), 55.0, Busy),
    habit(("u20398", "physics"), "monte-carlo", (Cpu, 1, 3.0), 4.0, Busy).array(40),
    habit(("u20526", "economics"), "bootstrap", (Cpu, 32, 7.0), 25.0, Light),
    habit(("u20689", "neuro"), "preprocess", (Cpu, 16, 3.0), 50.0, Light),
    habit(("u20913", "economics"), "rstudio", (Cpu, 16, 8.0), 8.0, Notebook),
];

/// Each user with an account, once for each habit.
pub fn users() -> impl Iterator<Item = (&'static str, &'static str)> {
    HABITS.iter().map(|habit| (habit.user, habit.account))
}

/// Every job of the month, in order of submission, with its ID.
pub fn submissions(rng: &mut Rng) -> Vec<Job> {
    let mut moments: Vec<(i64, &'static Habit)> = Vec::new();
    for habit in HABITS {
        moments.extend(submit_times(habit, rng).into_iter().map(|time| (time, habit)));
    }
    moments.order_by_key(|moment| moment.0);
    let mut jobs = Vec::new();
    for (submit, habit) in moments {
        let first_id = 4_810_000 + jobs.len() as u32;
        // Some jobs depend on another, and are no demand until it is done.
        let held = if !habit.is_scripted && rng.u32(..100) < 6 { rng.i64(HOUR..8 * HOUR) } else { 0 };
        for task in 0..habit.array_tasks {
            let (outcome, seconds, limit) = fate(habit, rng);
            jobs.push(Job {
                habit,
                id: first_id + task,
                array: (habit.array_tasks > 1).then_some((first_id, task)),
                submit,
                eligible: submit + held,
                seconds,
                limit,
                outcome,
                vigour: rng.f64(),
                placement: None,
            });
        }
    }
    jobs
}

/// One submission in each equal slot, which keeps the load steady from week to week.
fn submit_times(habit: &Habit, rng: &mut Rng) -> Vec<i64> {
    let slot = (WEEK as f64 / habit.per_week) as i64;
    let (from, to) = (march(habit.days.start), march(habit.days.end));
    let submit = |index: i64| {
        let start = from + index * slot;
        if habit.is_scripted {
            return start + rng.i64(0..slot / 8);
        }
        // People submit by day, so each day is squeezed into its waking hours.
        let time = start + rng.i64(0..slot);
        time - time % DAY + 7 * HOUR + time % DAY * 15 / 24
    };
    (0..=(to - from) / slot)
        .map(submit)
        .filter(|&time| time < to - if habit.is_scripted { slot / 2 } else { 0 })
        .collect()
}

/// How a job ends, after how many seconds, and its time limit.
fn fate(habit: &Habit, rng: &mut Rng) -> (Outcome, i64, i64) {
    let usual = habit.hours * HOUR as f64;
    if matches!(habit.pattern, Notebook | Hangs) {
        return (Outcome::Timeout, usual as i64 + rng.i64(1..30), usual as i64);
    }
    let limits = [4, 8, 12, 24, 48, 72].map(|hours| hours * HOUR);
    let limit = limits.into_iter().find(|&limit| limit as f64 > 1.5 * usual).unwrap_or(72 * HOUR);
    let spread = if habit.is_scripted { 0.08 } else { 0.4 };
    let whole = (usual * between(rng, 1.0 - spread, 1.0 + spread)) as i64;
    let (outcome, seconds) = match rng.u32(..100) {
        _ if habit.is_scripted => (Outcome::Completed, whole),
        0..4 => (Outcome::Failed([1, 1, 2, 127][rng.u32(..4) as usize]), rng.i64(4..200)),
        4..7 => (Outcome::Failed([1, 134, 139][rng.u32(..3) as usize]), rng.i64(600..whole)),
        7..9 => (Outcome::OutOfMemory, rng.i64(300..whole)),
        9..12 => (Outcome::Cancelled, rng.i64(60..whole)),
        12..15 => (Outcome::Timeout, limit + rng.i64(1..30)),
        15 => (Outcome::Requeued, whole / 2),
        _ => (Outcome::Completed, whole),
    };
    (outcome, seconds, limit)
}
