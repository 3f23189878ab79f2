//! The part of a workspace that a filter selects.

use std::sync::Arc;

use super::piece::{Facts, Piece};
use super::scan::Scan;
use super::selection::{Selection, those};
use super::{By, Condition, Measure};
use crate::contract::{Dimension, Filter};
use crate::diagnostic::{Code, Diagnostic};
use crate::engine::ledger::{Ledger, Place};
use crate::engine::window::{clipped, hull};
use crate::engine::{Facets, Models, Workspace};
use crate::fleet::Fleet;
use crate::model::{Job, JobRef, JobTable, Name, Names, PAGE_ROWS, in_stretches};
use crate::settings::Settings;
use crate::sorting::Order;
use crate::time::{Period, Zone};

/// The jobs and the GPU time that a filter selects. Every figure is a question to one.
#[derive(Clone)]
pub struct Scope<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(super) selection: Arc<Selection>,
}

impl std::ops::Deref for Scope<'_> {
    type Target = Selection;

    fn deref(&self) -> &Selection {
        &self.selection
    }
}

impl Workspace {
    /// The part of the data that a filter selects, ready to be analysed.
    pub fn scope(&mut self, filter: &Filter) -> Scope<'_> {
        self.prepare(filter.period);
        Scope::new(self, self.with_real_names(filter))
    }
}

impl<'a> Scope<'a> {
    pub(crate) fn new(workspace: &'a Workspace, filter: Filter) -> Self {
        let conditions = Condition::of_filter(&filter).collect();
        Scope::of_all_time(workspace, Filter { period: None, ..filter }, conditions).within(filter.period)
    }

    pub(crate) fn everything(workspace: &'a Workspace) -> Self {
        Scope::of_all_time(workspace, Filter::default(), Vec::new())
    }

    pub(super) fn of_all_time(workspace: &'a Workspace, filter: Filter, conditions: Vec<Condition>) -> Self {
        let is_same = |kept: &Selection| kept.filter == filter && kept.conditions == conditions;
        let selection = workspace.memo.get(is_same, || Selection::new(workspace, filter.clone(), conditions.clone()));
        Scope { workspace, selection }
    }

    /// The same selection over another period.
    pub(crate) fn within(&self, period: Option<Period>) -> Scope<'a> {
        self.over(period.map(|period| vec![period]))
    }

    /// The same selection over some spans of time, which are in order and apart.
    pub(crate) fn within_spans(&self, spans: &[Period]) -> Scope<'a> {
        self.over(Some(spans.to_vec()))
    }

    pub(super) fn over(&self, periods: Option<Vec<Period>>) -> Scope<'a> {
        if periods == self.periods {
            return self.clone();
        }
        let period = periods.as_ref().map(|spans| hull(spans).unwrap_or(Period { from: 0, to: 0 }));
        let filter = Filter { period, terms: self.filter.terms.clone() };
        let is_same =
            |kept: &Selection| kept.filter == filter && kept.conditions == self.conditions && kept.periods == periods;
        let selection =
            self.workspace.memo.get(is_same, || self.selection.within(filter.clone(), periods.clone(), self.workspace));
        Scope { workspace: self.workspace, selection }
    }

    /// The part of the selection that also meets more conditions.
    pub fn narrowed(&self, more: &[Condition]) -> Scope<'a> {
        let conditions = self.conditions.iter().chain(more).cloned().collect();
        let filter = Filter { period: None, terms: self.filter.terms.clone() };
        Scope::of_all_time(self.workspace, filter, conditions).over(self.periods.clone())
    }

    /// Without pods, and other holders that only the samples know.
    pub(crate) fn narrowed_to_jobs(&self) -> Scope<'a> {
        if self.ledger().has_pods() { self.narrowed(&[Condition::only_jobs()]) } else { self.clone() }
    }

    /// The same time, under only the terms and conditions of some dimensions.
    pub(crate) fn only(&self, dimensions: &[Dimension]) -> Scope<'a> {
        let terms = self.filter.terms.iter().filter(|(dimension, _)| dimensions.contains(dimension)).cloned().collect();
        let is_kept = |by: By| by.is_of_time() || dimensions.iter().any(|&dimension| By::from(dimension) == by);
        let conditions = self.conditions.iter().filter(|own| own.dimension().is_some_and(is_kept)).cloned().collect();
        Scope::of_all_time(self.workspace, Filter { period: None, terms }, conditions).over(self.periods.clone())
    }

    /// The same without the conditions on time either.
    pub(crate) fn only_hardware(&self, dimensions: &[Dimension]) -> Scope<'a> {
        let terms = self.filter.terms.iter().filter(|(dimension, _)| dimensions.contains(dimension)).cloned().collect();
        Scope::new(self.workspace, Filter { period: None, terms }).over(self.periods.clone())
    }

    /// Whether nothing narrows it but the period and terms of these dimensions.
    pub(crate) fn is_only_by(&self, dimensions: &[Dimension]) -> bool {
        self.added_conditions().is_empty() && self.filter.terms.iter().all(|(own, _)| dimensions.contains(own))
    }

    /// Those that narrow it beyond its filter.
    pub(crate) fn added_conditions(&self) -> &[Condition] {
        &self.conditions[Condition::of_filter(&self.filter).count().min(self.conditions.len())..]
    }

    /// Whether a period, a term or a condition narrows it.
    pub(crate) fn is_filtered(&self) -> bool {
        self.periods.is_some() || !self.conditions.is_empty()
    }

    /// Whether it selects GPU time by something that a job's record as a whole lacks, such as the GPU or the class.
    pub(crate) fn divides_gpu_time(&self) -> bool {
        self.conditions.iter().filter_map(Condition::dimension).any(By::is_of_gpu_time)
    }

    /// Whether it may hold only some of a job's nodes or GPUs.
    pub(crate) fn divides_hardware(&self) -> bool {
        self.conditions.iter().filter_map(Condition::dimension).any(|by| by == By::Node || by.is_of_gpu_time())
    }

    /// Whether it may hold only a part of a job.
    pub(crate) fn divides_jobs(&self) -> bool {
        let divides_time =
            self.conditions.iter().filter_map(Condition::dimension).any(|by| by.is_of_time() || self.has_moves(by));
        self.periods.is_some() || divides_time || self.divides_hardware()
    }

    /// The filter and the conditions in words; `None` if it selects everything.
    pub(crate) fn describe(&self) -> Option<String> {
        super::describe::describe(self.filter.describe(self.zone()), self.added_conditions())
    }

    /// The workspace that it selects from.
    pub fn workspace(&self) -> &'a Workspace {
        self.workspace
    }

    /// From the first to the last moment of all loaded data.
    pub fn extent(&self) -> Option<Period> {
        self.facets().extent
    }

    /// The same without stray records, such as one that ends years from now. "The last days" are counted back from its end.
    pub fn usual(&self) -> Option<Period> {
        self.workspace.window.usual
    }

    /// From the start to the end of the time in which the loaded data is complete, whatever the filter.
    pub fn window(&self) -> Option<Period> {
        let window = &self.workspace.window;
        hull(&window.within_data(&window.spans))
    }

    /// Every moment that a selected fact can have. Pods may ask for GPUs before and after the samples.
    pub(crate) fn reach(&self) -> Option<Period> {
        let requests =
            self.fleet().requests.list.iter().map(|own| Period { from: own.start / 1000, to: own.end / 1000 + 1 });
        Some(requests.chain(self.extent()).reduce(Period::union)?.intersect(self.period()))
    }

    /// Where the selected kind of data is complete, over all time. Only the samples know of pods.
    pub(crate) fn complete_spans(&self) -> &'a [Period] {
        let window = &self.workspace.window;
        if self.matching.is_empty() && !window.sampled.is_empty() { &window.sampled } else { &window.spans }
    }

    /// The selected time that rates, trends and occupancy use: what is complete of it, or else what has data.
    pub(crate) fn complete(&self) -> Vec<Period> {
        let spans = clipped(&self.workspace.window.within_data(self.complete_spans()), self.period());
        if spans.is_empty() { Vec::from_iter(self.covered()) } else { spans }
    }

    /// The selected times of over two days that lie between those in which the data is complete.
    pub(crate) fn gaps(&self) -> Vec<Period> {
        let between = self.complete_spans().windows(2).map(|pair| Period { from: pair[0].to, to: pair[1].from });
        between.map(|gap| gap.intersect(self.period())).filter(|gap| gap.seconds() > 2 * crate::time::DAY).collect()
    }

    /// Everything that is wrong or worth knowing, worst first.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let undated = Some(self.facets().undated).filter(|&count| count > 0 && self.filter.period.is_some());
        let undated = undated.map(|count| Diagnostic::new(Code::Undated, "").times(count));
        let mut all: Vec<_> = self
            .workspace
            .diagnostics()
            .chain(undated.map(|own| self.scheduler().slurm_or(own.clone(), own.without_slurm())))
            .chain(crate::engine::bundles::overreach(self.workspace, &self.filter, self.covered()))
            .collect();
        all.order_by_key(|diagnostic| std::cmp::Reverse(diagnostic.severity));
        all
    }

    /// The one whose commands and columns a sentence may name.
    pub(crate) fn scheduler(&self) -> crate::model::Scheduler {
        self.workspace.scheduler()
    }

    #[inline]
    pub(crate) fn jobs(&self) -> &'a JobTable {
        &self.workspace.jobs
    }

    #[inline]
    pub(crate) fn fleet(&self) -> &'a Fleet {
        &self.workspace.fleet
    }

    #[inline]
    pub(crate) fn ledger(&self) -> &'a Ledger {
        &self.workspace.ledger
    }

    #[inline]
    pub(crate) fn models(&self) -> &'a Models {
        &self.workspace.models
    }

    #[inline]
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

    /// Each selected record, whole.
    #[inline(always)]
    pub(crate) fn each_job(&self, mut visit: impl FnMut(JobRef, &Job)) {
        let jobs = self.jobs();
        in_stretches(&self.selected, |places| places.iter().for_each(|&place| visit(place, &jobs.get(place))));
    }

    /// Those of the selected jobs that pass a test, to ask a question among.
    #[inline(always)]
    pub(crate) fn jobs_where(&self, test: impl Fn(&Job) -> bool) -> Vec<JobRef> {
        those(self.selected.chunks(PAGE_ROWS), |place| test(&self.jobs().get(place)))
    }

    /// For each of the fleet's devices, whether it is of the selected nodes and models.
    pub(crate) fn selected_devices(&self) -> &[bool] {
        let piece = |(device, row): (&crate::fleet::Device, u32)| Piece {
            place: Place::of_list(device.labels.node),
            spelling: self.models().named(device.labels.model),
            ..Piece::new(row, self.ledger().holder_of(0))
        };
        self.devices.get_or_init(|| self.passing(self.fleet().devices.iter().zip(0..).map(piece).collect(), true))
    }

    /// For each of the fleet's parties, whether it is among the selected holders.
    pub(crate) fn selected_parties(&self) -> &[bool] {
        let parties = 0..self.fleet().parties.all.len() as u32;
        self.parties.get_or_init(|| {
            self.passing(parties.map(|party| Piece::new(party, self.ledger().holder_of(party))).collect(), false)
        })
    }

    fn passing(&self, mut pieces: Vec<Piece>, is_of_hardware: bool) -> Vec<bool> {
        let applies = |own: &&Condition| matches!(own.dimension(), Some(By::Node | By::GpuModel)) == is_of_hardware;
        let mut passes = vec![false; pieces.len()];
        Scan::under(self, Facts::Requests, &Vec::from_iter(self.conditions.iter().filter(applies)))
            .take(&mut pieces, &mut |pieces| pieces.iter().for_each(|piece| passes[piece.row as usize] = true));
        passes
    }

    pub(crate) fn has_jobs(&self) -> bool {
        !self.jobs().is_empty()
    }

    pub(crate) fn has_samples(&self) -> bool {
        !self.fleet().spans.is_empty()
    }

    /// Whether the filter leaves no job and no GPU time.
    pub(crate) fn is_empty(&self) -> bool {
        let total = || self.total(&[Measure::SampledHours, Measure::LedgerHours]);
        self.selected.is_empty() && !total().has(Measure::SampledHours) && !total().has(Measure::LedgerHours)
    }

    pub(crate) fn has_selected_jobs(&self) -> bool {
        !self.selected.is_empty()
    }
}
