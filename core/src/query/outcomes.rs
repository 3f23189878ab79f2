//! How jobs ended, and how long they waited and ran.

use super::selection::those;
use super::stats::Moments;
use super::tally::{Grouping, Groups};
use super::{Dimension, Scope};
use crate::model::{Flags, Job, Map, Name, PAGE_ROWS, State, in_stretches};

const LONG_SECONDS: u32 = 48 * 3600;
const SHORT_SECONDS: u32 = 30 * 60;

/// A job is counted once, however often it was requeued; waits and run times count each run.
#[derive(Default)]
pub struct Outcomes {
    pub submitted: f64,
    pub run: f64,
    pub retried: f64,
    /// These three are the finished jobs.
    pub succeeded: f64,
    pub failed: f64,
    pub stopped: f64,
    pub exit_codes: Map<u16, f64>,
    pub waits: Moments,
    pub runs: Moments,
    pub long_runs: f64,
    pub short_runs: f64,
    /// Those with a job at any time, and whether one of theirs ran in the period.
    users: Map<Name, bool>,
}

impl Outcomes {
    pub fn finished(&self) -> f64 {
        self.succeeded + self.failed + self.stopped
    }

    pub fn named_users(&self, only_active: bool) -> f64 {
        self.users.iter().filter(|&(user, &is_active)| user.is_some() && (is_active || !only_active)).count() as f64
    }

    pub fn overall<'a>(groups: impl Iterator<Item = &'a Outcomes>) -> Outcomes {
        let mut all = Outcomes::default();
        for own in groups {
            all.submitted += own.submitted;
            all.run += own.run;
            all.retried += own.retried;
            all.succeeded += own.succeeded;
            all.failed += own.failed;
            all.stopped += own.stopped;
            all.long_runs += own.long_runs;
            all.short_runs += own.short_runs;
            all.waits.merge(&own.waits);
            all.runs.merge(&own.runs);
            own.exit_codes.iter().for_each(|(&exit, count)| *all.exit_codes.entry(exit).or_default() += count);
            own.users.iter().for_each(|(&user, is_active)| *all.users.entry(user).or_default() |= is_active);
        }
        all
    }

    /// Only the jobs submitted and the jobs run, and only of some names, which is much less work.
    pub fn counts(scope: &Scope, dimension: Dimension, keys: impl Iterator<Item = u64>) -> Vec<(u64, (f64, f64))> {
        let mut is_wanted = vec![false; scope.names().bound()];
        keys.for_each(|key| is_wanted[key as usize] = true);
        let name = |place| scope.jobs().name(place, dimension);
        let places = those(scope.matching.chunks(PAGE_ROWS), |place| is_wanted[name(place).index()]);
        let (mut groups, mut selected) = (Groups::<u64, (f64, f64)>::default(), &scope.selected[..]);
        in_stretches(&places, |places| {
            for &place in places {
                selected = &selected[selected.iter().take_while(|&&other| other < place).count()..];
                let (submitted, run) = count(scope, &scope.jobs().get(place), selected.first() == Some(&place));
                let counts = groups.entry(name(place).0.into());
                *counts = (counts.0 + submitted, counts.1 + run);
            }
        });
        groups.list
    }

    pub fn grouped(scope: &Scope, grouping: Grouping) -> Vec<(u64, Outcomes)> {
        let mut groups = Groups::<u64, Outcomes>::default();
        let mut selected = scope.selected.iter().peekable();
        in_stretches(&scope.matching, |places| {
            for &place in places {
                let (job, outcomes) = (scope.jobs().get(place), groups.entry(grouping.key(scope, place)));
                let is_selected = selected.next_if_eq(&&place).is_some();
                *outcomes.users.entry(job.user).or_default() |= is_selected && job.has_started();
                let (submitted, run) = count(scope, &job, is_selected);
                (outcomes.submitted, outcomes.run) = (outcomes.submitted + submitted, outcomes.run + run);
                if is_selected {
                    outcomes.add(&job);
                }
            }
        });
        groups.list
    }

    #[inline(always)]
    fn add(&mut self, job: &Job) {
        if job.has_started() {
            self.waits.add(job.wait().map(f64::from));
            if let Some(elapsed) = job.elapsed.get() {
                self.runs.add(Some(elapsed.into()));
                self.long_runs += f64::from(u8::from(elapsed > LONG_SECONDS));
                self.short_runs += f64::from(u8::from(elapsed < SHORT_SECONDS));
            }
        }
        if job.flags.has(Flags::RUN_AGAIN) {
            return;
        }
        match job.state {
            state if state == State::Unknown || !state.is_finished() => return,
            State::Completed => self.succeeded += 1.0,
            state if state.is_failure() || state == State::Timeout => {
                self.failed += 1.0;
                if let Some(exit) = job.exit.get().filter(|&exit| exit > 0) {
                    *self.exit_codes.entry(exit).or_default() += 1.0;
                }
            }
            _ => self.stopped += 1.0,
        }
        // The second record of a resized job starts before its Submit, and is no retry.
        let is_resized = job.start.get().zip(job.submit.get()).is_some_and(|(start, submit)| start < submit);
        self.retried += f64::from(u8::from(job.state == State::Requeued || job.flags.has(Flags::RERUN) && !is_resized));
    }
}

/// One for a job's first record if it was submitted in the period, and one for its last if the job ran.
#[inline(always)]
fn count(scope: &Scope, job: &Job, is_selected: bool) -> (f64, f64) {
    let is_first = !job.flags.has(Flags::RERUN) && !job.flags.has(Flags::CONTINUED);
    let is_submitted = is_first && job.submit.instant().map_or(is_selected, |submit| scope.period().contains(submit));
    let has_run = is_selected && !job.flags.has(Flags::RUN_AGAIN) && (job.has_started() || job.flags.has(Flags::RERUN));
    (f64::from(u8::from(is_submitted)), f64::from(u8::from(has_run)))
}
