//! The jobs and the GPU time that a filter selects.

use std::sync::Arc;

use super::selection::{Selection, those};
use super::tally::{Grouping, Tally};
use super::usage::Usage;
use super::{Dimension, Facets, Filter};
use crate::Workspace;
use crate::diagnostic::{Code, Diagnostic};
use crate::fleet::{Device, Fleet, Party, Span};
use crate::model::{Job, JobRef, JobTable, Name, Names, PAGE_ROWS, in_stretches};
use crate::settings::Settings;
use crate::sorting::Order;
use crate::time::{Period, Zone};

pub struct Scope<'a> {
    pub(crate) workspace: &'a Workspace,
    selection: Arc<Selection>,
}

impl std::ops::Deref for Scope<'_> {
    type Target = Selection;

    fn deref(&self) -> &Selection {
        &self.selection
    }
}

/// One party's part of one span, within the period.
pub(crate) struct Share<'a> {
    pub span: &'a Span,
    pub device: &'a Device,
    /// Indexes `Parties::all`.
    pub party: u32,
    /// Seconds.
    pub from: f64,
    pub to: f64,
    /// Weighted by the MIG share, and divided among those who share the GPU.
    pub hours: f64,
    pub sharers: usize,
    /// Of a GPU-hour; NaN if there is none.
    pub price: f64,
}

impl<'a> Scope<'a> {
    pub(crate) fn new(workspace: &'a Workspace, filter: Filter) -> Self {
        let all_time = Filter { period: None, terms: filter.terms };
        let selection = workspace.facets.recent.get(&all_time, || Selection::new(workspace, all_time.terms.clone()));
        Scope { workspace, selection }.within(filter.period)
    }

    /// The same selection over another period.
    pub(crate) fn within(&self, period: Option<Period>) -> Scope<'a> {
        let filter = Filter { period, terms: self.filter.terms.clone() };
        let selection = self.facets().recent.get(&filter, || self.selection.within(period, self.workspace));
        Scope { workspace: self.workspace, selection }
    }

    pub fn workspace(&self) -> &'a Workspace {
        self.workspace
    }

    /// From the first to the last moment of all loaded data.
    pub fn extent(&self) -> Option<Period> {
        self.facets().extent
    }

    /// Everything that is wrong or worth knowing, worst first.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let undated = Some(self.facets().undated).filter(|&count| count > 0 && self.filter.period.is_some());
        let mut all: Vec<_> = self
            .workspace
            .diagnostics()
            .chain(undated.map(|count| Diagnostic::new(Code::Undated, "").times(count)))
            .collect();
        all.order_by_key(|diagnostic| std::cmp::Reverse(diagnostic.severity));
        all
    }

    pub(crate) fn jobs(&self) -> &'a JobTable {
        &self.workspace.jobs
    }

    pub(crate) fn fleet(&self) -> &'a Fleet {
        &self.workspace.fleet
    }

    pub(crate) fn facets(&self) -> &'a Facets {
        &self.workspace.facets
    }

    pub(crate) fn settings(&self) -> &'a Settings {
        self.workspace.settings()
    }

    pub(crate) fn zone(&self) -> &'a Zone {
        &self.settings().zone
    }

    pub(crate) fn names(&self) -> &'a Names {
        self.workspace.names()
    }

    pub(crate) fn text(&self, name: Name) -> &'a str {
        self.names().text(name)
    }

    pub(crate) fn period(&self) -> Period {
        self.filter.period.unwrap_or(Period::ALL)
    }

    /// The part of the period for which there is data.
    pub(crate) fn covered(&self) -> Option<Period> {
        self.extent().map(|extent| extent.intersect(self.period())).filter(|period| period.seconds() > 0)
    }

    #[inline]
    pub(crate) fn price(&self, model: Name) -> f64 {
        self.facets().prices.get(&model).copied().unwrap_or(f64::NAN)
    }

    /// How much of a selected job's run lies in the period.
    #[inline(always)]
    pub(crate) fn share(&self, job: &Job) -> f64 {
        match self.filter.period.and_then(|period| Some((period, job.run()?))) {
            Some((period, run)) if run.from < period.from || run.to > period.to => {
                run.intersect(period).seconds() as f64 / run.seconds() as f64
            }
            _ => 1.0,
        }
    }

    #[inline(always)]
    pub(crate) fn each_job(&self, visit: impl FnMut(JobRef, &Job, f64)) {
        self.each_of(&self.selected, visit);
    }

    /// Those of the selected jobs that held a GPU.
    pub(crate) fn gpu_jobs(&self) -> &[JobRef] {
        let has_gpus = |place| matches!(self.jobs().get(place).gpus.get(), Some(1..));
        self.with_gpus.get_or_init(|| those(self.selected.chunks(PAGE_ROWS), has_gpus))
    }

    #[inline(always)]
    pub(crate) fn each_of(&self, places: &[JobRef], mut visit: impl FnMut(JobRef, &Job, f64)) {
        let jobs = self.jobs();
        in_stretches(places, |places| {
            for &place in places {
                let job = jobs.get(place);
                visit(place, &job, self.share(&job));
            }
        });
    }

    pub(crate) fn each_share(&self, visit: &mut dyn FnMut(&Share<'a>)) {
        let (fleet, period) = (self.fleet(), self.period());
        for spans in
            fleet.spans.chunk_by(|a, b| a.device == b.device).filter(|spans| self.has_device[spans[0].device as usize])
        {
            let device = &fleet.devices[spans[0].device as usize];
            let price = self.price(device.labels.model);
            for span in spans {
                let (start, end) = (span.start.max(period.from * 1000), span.end.min(period.to * 1000));
                let members = fleet.parties.members(span.holder);
                let hours = (end - start) as f64 / 3.6e6 * device.weight / members.len() as f64;
                for &party in members.iter().filter(|&&party| start < end && self.has_party[party as usize]) {
                    visit(&Share {
                        span,
                        device,
                        party,
                        from: start as f64 / 1e3,
                        to: end as f64 / 1e3,
                        hours,
                        sharers: members.len(),
                        price,
                    });
                }
            }
        }
    }

    pub(crate) fn party(&self, party: u32) -> Party {
        self.fleet().parties.all[party as usize]
    }

    /// Worked out once for a selection.
    pub(crate) fn by(&self, dimension: Dimension) -> &[(u64, Tally)] {
        self.tallies[dimension as usize].get_or_init(|| Tally::ranked(self, Grouping::By(dimension)))
    }

    pub(crate) fn by_user(&self) -> &[(u64, Tally)] {
        self.by(Dimension::User)
    }

    pub(crate) fn total(&self) -> Tally {
        self.by_user().iter().map(|user| &user.1).sum()
    }

    pub(crate) fn usage(&self) -> &Usage {
        self.usage.get_or_init(|| Usage::grouped(self, |_| ()).pop().map(|all| all.1).unwrap_or_default())
    }

    pub(crate) fn has_jobs(&self) -> bool {
        !self.jobs().is_empty()
    }

    pub(crate) fn has_samples(&self) -> bool {
        !self.fleet().spans.is_empty()
    }
}

impl JobTable {
    /// Reads one column, where the dimension is not known at compile time.
    #[inline(always)]
    pub(crate) fn name(&self, place: JobRef, dimension: Dimension) -> Name {
        let columns = &self.page(place).columns;
        let column = match dimension {
            Dimension::Cluster => &columns.cluster,
            Dimension::Partition => &columns.partition,
            Dimension::Account => &columns.account,
            Dimension::User => &columns.user,
            Dimension::GpuModel => &columns.gpu_model,
            Dimension::Node => &columns.node_list,
            Dimension::State | Dimension::Namespace => return Name::NONE,
        };
        column[place as usize % crate::model::PAGE_ROWS]
    }
}
