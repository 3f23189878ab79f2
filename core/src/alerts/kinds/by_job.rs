//! What the alerts have in common that judge each job by itself.

use crate::alerts::outcome::{Case, Details, Found, ID_COLUMN, Loss, summed};
use crate::alerts::run::{Run, coverage};
use crate::contract::{Cell, Table, Unit};
use crate::model::{Job, JobRef};
use crate::query::{JobColumn, job_table, rank_by};

/// One job under one rule.
pub struct Seen<'a> {
    pub run: &'a Run<'a>,
    pub place: JobRef,
    pub job: Job,
}

impl<'a> Seen<'a> {
    pub fn of(run: &'a Run<'a>, place: JobRef) -> Seen<'a> {
        Seen { run, place, job: run.job(place) }
    }

    pub fn limit(&self, key: &str) -> Option<f64> {
        self.run.rule.limit(key)
    }
}

/// A key, a title, a unit and a job's cell.
pub type Figure = (&'static str, &'static str, Unit, fn(&Seen) -> Cell);

pub struct ByJob {
    /// Parameters without a default. One of each set must be given.
    pub requires: &'static [&'static [&'static str]],
    /// Whether the alert is about such jobs at all.
    pub concerns: fn(&Seen) -> bool,
    /// `None` if the job's record cannot tell.
    pub verdict: fn(&Seen) -> Option<bool>,
    /// What the verdict rests on, as the subject of a sentence.
    pub evidence: &'static str,
    /// The key and the title of what is summed for a user, and what a job adds.
    pub hours: (&'static str, &'static str, Loss),
    /// Whether a user with so many hours is reported.
    pub is_enough: fn(&Run, f64) -> bool,
    pub columns: &'static [JobColumn],
    pub figures: &'static [Figure],
    /// Completes a case that is reported, whose jobs come to so many hours.
    pub finish: fn(&Run, &mut Case, f64),
    pub advice: fn(&Run, &[JobRef]) -> Option<String>,
}

impl ByJob {
    pub fn find(&self, run: &Run) -> Found {
        if let Some(keys) = self.requires.iter().find(|keys| keys.iter().all(|key| run.rule.limit(key).is_none())) {
            return Found { unset: Some(keys.join(" or ")), ..Found::default() };
        }
        let (mut jobs, mut concerned, mut judged) = (Vec::new(), 0, 0);
        for seen in run.jobs(|_| true).into_iter().map(|place| Seen::of(run, place)).filter(self.concerns) {
            let verdict = (self.verdict)(&seen);
            (concerned, judged) = (concerned + 1, judged + usize::from(verdict.is_some()));
            jobs.extend((verdict == Some(true)).then_some(seen.place));
        }
        let (key, title, hours) = self.hours;
        let mut users = Vec::from_iter(run.by_user(&jobs).into_iter().map(|case| (run.sum(&case.jobs, hours), case)));
        users.retain(|user| (self.is_enough)(run, user.0));
        rank_by(&mut users, |user| user.0);
        users.truncate(run.rule.most("num_top_users"));
        for (hours, case) in &mut users {
            (case.is_reported, case.is_over) = (true, true);
            (self.finish)(run, case, *hours);
        }
        let table = Table::of("", "", &users)
            .column("user", "User", Unit::Text, |user| user.1.who.as_str())
            .column(key, title, Unit::Amount, |user| user.0)
            .column("jobs", "Jobs", Unit::Count, |user| run.job_count(&user.1))
            .column(ID_COLUMN, "Job IDs", Unit::Text, |user| run.first_ids(&user.1.jobs))
            .note(if concerned > 0 { coverage(judged, concerned, self.evidence) } else { String::new() })
            .done();
        let reported: Vec<JobRef> = users.iter().flat_map(|user| user.1.jobs.iter().copied()).collect();
        Found {
            table,
            job_table: Some(self.table(run, &reported, &[JobColumn::Id, JobColumn::User])),
            cases: users.into_iter().map(|user| user.1).collect(),
            // Where no job is of the kind, everyone is cleared, provided that there were jobs.
            has_evidence: judged > 0 || concerned == 0 && !run.pool.is_empty(),
            loss: Some(hours),
            sums: vec![summed(key, hours)],
            unset: None,
        }
    }

    fn table(&self, run: &Run, jobs: &[JobRef], first: &[JobColumn]) -> Table {
        let mut table = job_table(&run.scope, "", "", jobs, &[first, self.columns].concat());
        for &(key, title, unit, cell) in self.figures {
            table.column(key, title, unit, |&place| cell(&Seen::of(run, place)));
        }
        table.done()
    }

    pub fn details(&self, run: &Run, case: &Case) -> Details {
        let jobs = run.worst_first(case, self.hours.2);
        let shown = &jobs[..jobs.len().min(run.rule.most("num_jobs_display"))];
        Details { table: self.table(run, shown, &[JobColumn::Id]), advice: (self.advice)(run, &jobs), jobs }
    }
}

/// The [`Finder`](super::Finder) of a [`ByJob`].
macro_rules! finder {
    ($kind:ident, $needs:expr) => {
        Finder { needs: &$needs, find: |run| $kind.find(run), details: |run, case| $kind.details(run, case) }
    };
}
pub(super) use finder;
