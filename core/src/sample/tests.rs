use super::cast::{IMPROVES, IS_NEW, REPEATS, RUNS_LESS};
use super::cluster::Partition;
use super::scheduler::Job;
use super::*;
use crate::diagnostic::Severity;
use crate::time::{HOUR, WEEK};
use crate::{Filter, Workspace};

fn jobs(seed: u64) -> Vec<Job> {
    scheduler::schedule(cast::submissions(&mut fastrand::Rng::with_seed(seed)))
}

/// The GPU-hours that a user held in the week from a day on, and those of them without work.
fn week(jobs: &[Job], user: &str, day: i64) -> (f64, f64) {
    let (mut held, mut wasted) = (0.0, 0.0);
    for job in jobs.iter().filter(|job| job.habit.user == user) {
        let Some(run) = job.placement.as_ref().map(|placement| placement.run) else { continue };
        for time in (march(day)..march(day) + WEEK).step_by(HOUR as usize).filter(|&time| run.contains(time)) {
            let loads =
                (0..job.habit.units).map(|rank| job.habit.pattern.load(rank as usize, time - run.from, job.vigour));
            held += f64::from(job.habit.units);
            wasted += loads.filter(|load| load.sm < 0.05).count() as f64;
        }
    }
    (held, wasted)
}

#[test]
fn no_unit_is_booked_twice() {
    let mut bookings = Vec::new();
    for job in jobs(1) {
        let Some(placement) = &job.placement else { continue };
        assert_eq!(placement.units().count(), job.habit.units as usize);
        assert!(placement.run.from >= job.eligible);
        bookings.extend(
            placement.units().map(|unit| ((job.habit.partition.name(), unit), placement.run.from, placement.run.to)),
        );
    }
    bookings.sort_unstable();
    assert!(bookings.len() > 10_000);
    assert!(bookings.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].2 <= pair[1].1));
}

#[test]
fn the_story_holds_whatever_the_seed() {
    for seed in 0..8 {
        let jobs = jobs(seed);
        let [improves, repeats, is_new, runs_less] =
            [IMPROVES, REPEATS, IS_NEW, RUNS_LESS].map(|user| [16, 23].map(|day| week(&jobs, user, day)));
        assert!(improves[1].1 < improves[0].1 / 3.0 && improves[1].0 > improves[0].0 * 0.7, "{seed}: {improves:?}");
        assert!(repeats.iter().all(|week| week.1 > 200.0), "{seed}: {repeats:?}");
        assert!(is_new[0].1 == 0.0 && is_new[1].1 > 200.0, "{seed}: {is_new:?}");
        assert!(
            runs_less[1].0 < runs_less[0].0 / 2.0 && runs_less[1].1 > runs_less[1].0 * 0.7,
            "{seed}: {runs_less:?}"
        );

        let [a100, h100] = [Partition::A100, Partition::H100].map(|partition| {
            let own = jobs.iter().filter(|job| job.habit.partition == partition);
            let waits: Vec<_> = own.filter_map(|job| Some(job.placement.as_ref()?.run.from - job.eligible)).collect();
            waits.iter().sum::<i64>() / waits.len() as i64
        });
        assert!(h100 > 3 * HOUR && h100 > a100, "{seed}: mean waits of {a100} s and {h100} s");
    }
}

#[test]
fn loads_without_warnings_and_wastes_about_a_fifth() {
    let mut workspace = Workspace::default();
    files(1).iter().for_each(|(name, bytes)| workspace.load(name, bytes));
    let report = crate::export::json::analysis(&workspace.scope(&Filter::default()), &Default::default());
    let diagnostics = report["diagnostics"].as_array().unwrap();
    assert!(diagnostics.iter().all(|entry| entry["severity"] == serde_json::json!(Severity::Info)), "{diagnostics:#?}");
    let telemetry = &report["telemetry"];
    assert_eq!(telemetry["gpus"].as_f64(), Some(64.0));
    let hours = |class: &str| telemetry["gpu_hours"][class].as_f64().unwrap();
    let allocated: f64 = ["ghost", "parked", "idle", "low", "productive"].map(hours).iter().sum();
    let share = telemetry["waste_gpu_hours"].as_f64().unwrap() / allocated;
    assert!((0.16..0.24).contains(&share), "{share}");
    assert!(hours("ghost") > 300.0);
}
