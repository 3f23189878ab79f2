//! The jobs and the GPU time that a filter selects.

use std::cell::OnceCell;
use std::rc::Rc;

use super::gpus::{Device, Fleet, Party, Span};
use super::tally::{Grouping, Tally};
use super::usage::Usage;
use super::{Dimension, Facets, Filter};
use crate::Workspace;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Job, JobRef, JobTable, Name, Names, State};
use crate::settings::Settings;
use crate::time::{Period, Zone};

pub struct Scope<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) filter: Filter,
    /// Jobs that match the filter's terms, whenever they ran.
    pub(crate) matching: Rc<Vec<JobRef>>,
    /// Those of them that are in the period.
    pub(crate) selected: Rc<Vec<JobRef>>,
    pub(crate) has_party: Rc<[bool]>,
    pub(crate) has_device: Rc<[bool]>,
    by_user: OnceCell<Vec<(u64, Tally)>>,
    usage: OnceCell<Usage>,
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
        let (names, jobs, fleet) = (workspace.names(), &workspace.jobs, &workspace.fleet);
        let admitted = |dimension: Dimension| {
            let mut is_admitted = vec![false; names.bound()];
            for &name in &workspace.facets.job_names[dimension as usize] {
                is_admitted[name.index()] = filter.admits(dimension, names.text(name));
            }
            (dimension, is_admitted)
        };
        let by_name: Vec<_> = Dimension::ALL
            .into_iter()
            .filter(|&dimension| filter.uses(dimension) && dimension != Dimension::State)
            .map(admitted)
            .collect();
        let states: Vec<bool> = State::ALL.iter().map(|state| filter.admits(Dimension::State, state.name())).collect();
        let mut matching = Vec::with_capacity(workspace.facets.records as usize);
        jobs.each(|place, job| {
            if states[job.state as usize]
                && by_name.iter().all(|(dimension, is_admitted)| is_admitted[jobs.name(place, *dimension).index()])
            {
                matching.push(place);
            }
        });

        let is_of_jobs = |dimension: &Dimension| *dimension <= Dimension::State;
        let has_party = fleet.parties.all.iter().map(|party| match *party {
            Party::Job(place) => {
                let job = jobs.get(place);
                let mut named = by_name.iter().filter(|named| is_of_jobs(&named.0) || named.0 == Dimension::Namespace);
                states[job.state as usize]
                    && named.all(|(dimension, is_admitted)| is_admitted[dimension.of(&job).index()])
            }
            _ if filter.terms.iter().any(|term| is_of_jobs(&term.0)) => false,
            Party::Labelled(owner) => filter.admits(Dimension::Namespace, names.text(owner.namespace)),
            _ => !filter.uses(Dimension::Namespace),
        });
        let has_device = fleet.devices.iter().map(|device| {
            filter.admits(Dimension::GpuModel, names.text(device.labels.model))
                && filter.admits(Dimension::Node, names.text(device.labels.node))
        });
        let (has_party, has_device, matching) = (has_party.collect(), has_device.collect(), Rc::new(matching));
        let period = filter.period;
        let (by_user, usage) = Default::default();
        Scope { workspace, filter, selected: matching.clone(), matching, has_party, has_device, by_user, usage }
            .within(period)
    }

    /// The same selection over another period.
    pub(crate) fn within(&self, period: Option<Period>) -> Scope<'a> {
        let jobs = self.jobs();
        let is_in = |period: Period, place: JobRef| {
            jobs.get(place)
                .place_in_time()
                .is_some_and(|own| own.from < period.to && (own.to > period.from || own.from >= period.from))
        };
        let selected =
            period.map(|period| Rc::new(self.matching.iter().copied().filter(|&place| is_in(period, place)).collect()));
        Scope {
            workspace: self.workspace,
            filter: Filter { period, terms: self.filter.terms.clone() },
            matching: self.matching.clone(),
            selected: selected.unwrap_or_else(|| self.matching.clone()),
            has_party: self.has_party.clone(),
            has_device: self.has_device.clone(),
            by_user: OnceCell::new(),
            usage: OnceCell::new(),
        }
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
        all.sort_by_key(|diagnostic| std::cmp::Reverse(diagnostic.severity));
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
    pub(crate) fn each_job(&self, mut visit: impl FnMut(JobRef, &Job, f64)) {
        let jobs = self.jobs();
        for &place in self.selected.iter() {
            let job = jobs.get(place);
            visit(place, &job, self.share(&job));
        }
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

    /// Nearly every view needs these, so they are worked out once.
    pub(crate) fn by_user(&self) -> &[(u64, Tally)] {
        self.by_user.get_or_init(|| Tally::grouped(self, Grouping::By(Dimension::User)))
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
