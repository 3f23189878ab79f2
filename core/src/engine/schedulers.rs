//! Which scheduler each file is of, so that nobody is told to run another's commands.

use super::{Workspace, bundles};
use crate::diagnostic::Code;
use crate::model::{JobRef, Scheduler};
use crate::time::Period;

impl Workspace {
    /// Slurm, unless all the jobs that are loaded are of others.
    pub(crate) fn scheduler(&self) -> Scheduler {
        let of_jobs = self.sources.iter().filter(|own| own.report.format.is_jobs() && own.report.refusal.is_none());
        let join = |all: Scheduler, own: Scheduler| all.slurm_or(all, own.slurm_or(own, all.common(own)));
        of_jobs.map(|source| source.scheduler).reduce(join).unwrap_or_default()
    }

    pub(crate) fn scheduler_of(&self, job: JobRef) -> Scheduler {
        let id = self.jobs.page(job).source;
        self.sources.binary_search_by_key(&id, |own| own.id).map_or(Scheduler::Slurm, |at| self.sources[at].scheduler)
    }

    /// A bundle's jobs are in sacct's form whatever they came from, which its manifest says.
    pub(super) fn find_schedulers(&mut self) {
        let stated = |source| {
            let bundle = bundles::bundles(self).find(|bundle| bundle.holds(source))?;
            Scheduler::ALL.into_iter().find(|own| Some(own.key()) == bundle.context.scheduler.as_deref())
        };
        let has_bundles = bundles::bundles(self).next().is_some();
        let of_source = |source| has_bundles.then(|| stated(source)).flatten();
        let found: Vec<Option<Scheduler>> = self.sources.iter().map(of_source).collect();
        for (source, stated) in self.sources.iter_mut().zip(found) {
            source.scheduler = stated.unwrap_or(source.report.format.scheduler());
        }
    }

    /// What only all the days of a log together can show.
    pub(super) fn note_logs(&mut self, gaps: &[Period]) {
        for gap in gaps {
            self.notes.note(Code::LogsMissing, "", 0, gap.label(&self.settings.zone));
        }
        let is_of_logs = self.sources.iter().any(|source| source.report.format.is_pbs());
        if is_of_logs && self.facets.counts_gpus && !self.facets.has_gpu_jobs {
            self.notes.state(Code::NoGpusTracked, "");
        }
    }
}
