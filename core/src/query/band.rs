//! The views' own ways to sort jobs. Each has a name, so that a figure's rows can be found again.

use serde::{Deserialize, Serialize};

use super::Scope;
use crate::model::{Flags, IdKind, JobRef, State};
use crate::time::{Grain, Period, Zone};

/// Gives some jobs a small number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Band {
    /// 0 if it failed, and 1 if it timed out.
    Ending,
    /// The month of Start, counted from the year 0.
    StartMonth,
    /// This and the following give 0 to their members.
    Finished,
    GpuJobs,
    /// The array of this task.
    Array(JobRef),
}

/// Exports are in order of time, so most jobs start in the same month as the one before.
#[derive(Default)]
pub(super) struct LastMonth(std::cell::Cell<Option<(Period, u32)>>);

impl LastMonth {
    fn of(&self, zone: &Zone, instant: i64) -> Option<u32> {
        if !self.0.get().is_some_and(|(month, _)| month.contains(instant)) {
            let date = zone.date(instant);
            let number = u32::try_from(i32::from(date.year()) * 12 + i32::from(date.month()) - 1).ok()?;
            self.0.set(Some((Grain::Month.around(instant, zone), number)));
        }
        self.0.get().map(|(_, number)| number)
    }
}

impl Band {
    #[inline(always)]
    pub(super) fn of(self, scope: &Scope, place: JobRef, last: &LastMonth) -> Option<u32> {
        let job = scope.jobs().get(place);
        let is_member = match self {
            Band::Ending if job.state == State::Timeout => return Some(1),
            Band::Ending => job.state.is_failure(),
            Band::StartMonth => return last.of(scope.zone(), job.start.instant()?),
            Band::Finished => job.has_started() && job.state.is_finished() && !job.flags.has(Flags::CONTINUED),
            Band::GpuJobs => job.gpus.or(job.requested_gpus).get().is_some_and(|gpus| gpus > 0),
            Band::Array(task) => {
                let task = scope.jobs().try_get(task)?;
                matches!(job.id_kind, IdKind::Task | IdKind::Range)
                    && (job.id_number, job.cluster) == (task.id_number, task.cluster)
            }
        };
        is_member.then_some(0)
    }

    /// For a reader, the jobs with one number.
    pub(super) fn describe(self, scope: &Scope, number: Option<usize>) -> String {
        match (self, number) {
            (_, None) => "other jobs".to_owned(),
            (Band::Ending, Some(0)) => "failed jobs".to_owned(),
            (Band::Ending, _) => "timed-out jobs".to_owned(),
            (Band::StartMonth, Some(month)) => format!("started in {}-{:02}", month / 12, month % 12 + 1),
            (Band::Finished, _) => "finished jobs".to_owned(),
            (Band::GpuJobs, _) => "GPU jobs".to_owned(),
            (Band::Array(task), _) => {
                scope.jobs().try_get(task).map(|task| format!("array {}", task.id_number)).unwrap_or_default()
            }
        }
    }
}

/// The selected jobs of a band, in the order of the export.
pub struct Members {
    pub(super) band: Band,
    pub places: Vec<JobRef>,
}

impl Scope<'_> {
    #[inline(always)]
    pub(crate) fn members(&self, band: Band) -> Members {
        let last = LastMonth::default();
        let stretches = self.selected.chunks(crate::model::PAGE_ROWS);
        Members { band, places: super::selection::those(stretches, |place| band.of(self, place, &last).is_some()) }
    }
}
