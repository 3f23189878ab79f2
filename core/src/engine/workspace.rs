//! The loaded files and the settings, and what follows from both.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::ledger::Ledger;
use super::memo::Memo;
use super::window::{self, Window};
use super::{Facets, Models, Nodes, Upload, duplicates, evidence, sampling, shards, steps, zones};
use crate::contract::Dimension;
use crate::diagnostic::{Code, Diagnostic, Diagnostics};
use crate::fleet::{Fleet, Records};
use crate::import::sacct::FieldSet;
use crate::import::{self, Document, FileReport, NodeCapacity, ReadOptions};
use crate::model::inventory::Inventory;
use crate::model::{JobTable, Map, Names, Scheduler, Series, Set, SourceId, hostlist};
use crate::settings::{self, Change, Settings};
use crate::time::{Grain, Period};

const STEPLESS_JOB: (&str, &str) = (
    "A job has a TotalCPU of zero and no steps, though others have them. Its CPU use counts as unmeasured.",
    "Slurm measures nothing of an allocation that launches no step, or of a job that ends before its first.",
);

/// One loaded file, or one member of an archive.
pub struct Source {
    /// Stays the same when other files are removed.
    pub id: SourceId,
    /// The [`Upload`] that brought it.
    pub upload: u32,
    /// What came of reading it.
    pub report: FileReport,
    /// The name of the saved workspace that it came in.
    pub(crate) saved_in: Option<String>,
    /// Records that count through another copy.
    pub duplicates: u64,
    /// Whose jobs it holds.
    pub(super) scheduler: Scheduler,
    /// What the other files and the settings add to `report.diagnostics`.
    pub(crate) notes: Diagnostics,
    /// Of its content, where IDs cannot tell its rows from another file's.
    pub(super) fingerprint: Option<u64>,
    pub(crate) is_copy: bool,
    /// If its samples name no host: its name, told apart from those of other logs.
    pub(super) log: Option<String>,
    /// How often each gap between samples occurs, in milliseconds, ascending.
    pub(super) gaps: Vec<(i64, u64)>,
    /// Its nodes and its inventory as the file has them, while the report has the names that a key gives back.
    pub(super) aliased: Option<Box<(Vec<NodeCapacity>, Inventory)>>,
}

impl Source {
    /// The upload that the page gives the built-in sample. A file's name alone proves nothing.
    pub const SAMPLE_UPLOAD: u32 = u32::MAX;

    pub(crate) fn is_sample(&self) -> bool {
        self.upload == Source::SAMPLE_UPLOAD
    }

    /// The name of the file that it was loaded from: its own, or that of a saved workspace.
    pub fn origin(&self) -> &str {
        self.saved_in.as_ref().unwrap_or(&self.report.name)
    }

    /// What there is to say about this file.
    pub fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        let all = self.report.refusal.iter().chain(self.report.diagnostics.iter()).chain(self.notes.iter());
        // A file that has any steps was not made with -X. Its parts are read apart, so only now is that known.
        let fitted = |own: &Diagnostic| match own.code {
            Code::NoStepUsage if self.report.rows_merged > 0 => own.clone().reworded(STEPLESS_JOB),
            Code::RowSkipped if !self.report.format.is_jobs() => own.clone().without_slurm(),
            _ if self.scheduler != Scheduler::Slurm => own.clone().without_slurm(),
            _ => own.clone(),
        };
        all.map(move |diagnostic| fitted(diagnostic).in_file(&self.report.name))
    }
}

/// Everything that is loaded. [`Workspace::scope`] selects from it.
#[derive(Default)]
pub struct Workspace {
    pub(super) names: Names,
    /// `names` with a bundle's aliases turned back, while its key file is loaded.
    pub(super) revealed: Option<Names>,
    pub(crate) jobs: JobTable,
    pub(crate) series: Vec<(SourceId, Series)>,
    pub(super) sources: Vec<Source>,
    pub(super) next_source: SourceId,
    /// Every change in order, with the file that made it, so that removing a file undoes its changes.
    pub(super) changes: Vec<(Option<SourceId>, Change)>,
    pub(super) settings: Settings,
    /// What it held when it was last opened or saved.
    pub(super) saved_state: Option<u64>,
    pub(crate) fleet: Fleet,
    /// The time zone that the data suggests in place of the one that is set.
    pub(crate) fitting_zone: Option<String>,
    pub(crate) facets: Facets,
    pub(crate) models: Models,
    pub(super) nodes: OnceLock<Nodes>,
    pub(crate) window: Window,
    pub(crate) ledger: Ledger,
    pub(crate) organization: super::organization::Organization,
    /// What is kept here may rest on no setting that spares the workspace a refresh.
    pub(crate) memo: Memo,
    pub(super) waits: super::waits::Waits,
    /// About the data as a whole.
    pub(super) notes: Diagnostics,
    pub(super) is_fresh: bool,
}

impl Workspace {
    /// Reads a file that is already in memory. Larger ones go through an [`Upload`].
    pub fn load(&mut self, name: &str, bytes: &[u8]) {
        self.load_with(name, bytes, &ReadOptions::default());
    }

    /// Like [`Workspace::load`], with answers to what the file cannot say for itself.
    pub fn load_with(&mut self, name: &str, bytes: &[u8], options: &ReadOptions) {
        let mut upload = Upload::new(0, 1);
        import::read(name, &mut std::io::Cursor::new(bytes), options, &mut |event| self.accept(&mut upload, 0, event));
        let first = self.sources.len();
        self.commit(upload);
        let saved = self.sources[first..].iter().find_map(|source| self.saved_answer(source));
        if let Some(ReadOptions { columns, .. }) = saved.filter(|_| options.columns.is_none()) {
            Vec::from_iter(self.sources[first..].iter().map(|source| source.id))
                .into_iter()
                .for_each(|id| self.remove(id));
            self.load_with(name, bytes, &ReadOptions { columns, ..options.clone() });
        }
    }

    /// Takes a file and all that it brought out of the data.
    pub fn remove(&mut self, source: SourceId) {
        // The sample's people are made up, so what was noted of them must not reach a real log.
        if self.source(source).is_some_and(|own| own.is_sample() && own.report.format.is_jobs()) {
            self.changes.retain(|(file, change)| file.is_some() || !change.key.starts_with("contacts."));
        }
        self.sources.retain(|known| known.id != source);
        self.jobs.pages.retain(|page| page.source != source);
        self.series.retain(|series| series.0 != source);
        self.changes.retain(|change| change.0 != Some(source));
        self.apply_changes_again();
        self.match_keys();
    }

    pub(super) fn apply_changes_again(&mut self) {
        self.settings = Settings::default();
        // An edit of an alert that is gone no longer applies.
        self.changes.retain(|change| self.settings.apply(&change.1).is_ok());
        self.is_fresh = false;
    }

    /// How many calls of [`Workspace::change`] are in force, which is the number of the next.
    pub fn edits(&self) -> usize {
        self.changes.iter().filter(|(source, _)| source.is_none()).count()
    }

    /// Undoes the edit with this number, and keeps those after it.
    pub fn take_back(&mut self, number: usize) {
        let mut numbers = 0..;
        self.changes.retain(|(source, _)| source.is_some() || numbers.next() != Some(number));
        self.apply_changes_again();
    }

    /// Frees the names of files that are gone. No [`Upload`] may be under way.
    pub fn tidy(&mut self) {
        if self.jobs.is_empty() && self.series.is_empty() {
            (self.names, self.is_fresh) = (Names::default(), false);
        }
    }

    /// The loaded files.
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Applies a change, or says what is wrong with it and leaves everything as it was.
    ///
    /// The value is taken as typed into a form: `1,50` is 1.50, and an error names the field's label.
    pub fn change(&mut self, change: Change) -> Result<(), String> {
        let change = self.settings.enter(change)?;
        self.is_fresh &= settings::is_read_by_queries_only(&change.key);
        if change.key.starts_with("capacity") {
            self.waits = Default::default();
        }
        self.changes.push((None, change));
        Ok(())
    }

    /// Whether there is anything to analyse.
    pub fn has_data(&self) -> bool {
        !self.jobs.is_empty()
            || !self.series.is_empty()
            || self.documents().any(|document| matches!(document, Document::Aggregates(_)))
    }

    /// Roughly what the loaded data takes in memory.
    pub fn bytes(&self) -> usize {
        let jobs: usize = self.jobs.pages.iter().map(|page| page.bytes()).sum();
        let trials: usize = self.sources.iter().map(|source| source.report.trial.text.len()).sum();
        jobs + self.series.iter().map(|series| series.1.bytes()).sum::<usize>() + trials + self.names.bytes()
    }

    /// Works out what follows from the files and the settings, unless that is up to date and can be cut at the period.
    pub(crate) fn prepare(&mut self, period: Option<Period>) {
        // Samples are summed by the day; a period that ends within one needs them cut there too.
        let ends = period.into_iter().flat_map(|period| [period.from, period.to]);
        let zone = &self.settings.zone;
        let is_inner = |end: &i64| {
            !self.series.is_empty()
                && ![Period::ALL.from, Period::ALL.to, Grain::Day.around(*end, zone).from].contains(end)
        };
        let cuts: Vec<i64> = ends.filter(is_inner).collect();
        if !self.is_fresh || cuts.iter().any(|cut| !self.fleet.cuts.contains(cut)) {
            self.refresh(cuts);
        }
    }

    /// Expanding every host list takes time, so it waits until something asks for a node.
    pub(crate) fn nodes(&self) -> &Nodes {
        self.nodes.get_or_init(|| Nodes::of_workspace(self))
    }

    pub(crate) fn names(&self) -> &Names {
        self.revealed.as_ref().unwrap_or(&self.names)
    }

    pub(crate) fn source(&self, id: SourceId) -> Option<&Source> {
        self.sources.iter().find(|source| source.id == id)
    }

    pub(crate) fn documents(&self) -> impl Iterator<Item = &Document> {
        self.sources.iter().filter_map(|source| source.report.document.as_ref())
    }

    /// The sacct columns that any loaded file has.
    pub(crate) fn fields(&self) -> FieldSet {
        let loaded = self.sources.iter().filter(|source| source.report.refusal.is_none());
        loaded.fold(FieldSet::default(), |all, source| all.union(source.report.fields))
    }

    pub(crate) fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        let fitted = self.scheduler().slurm_or::<fn(_) -> _>(|own| own, Diagnostic::without_slurm);
        let about_all = self.notes.iter().chain(self.fleet.notes.iter()).cloned().map(fitted);
        let wording = self.settings.alerts.iter().flat_map(|rule| self.settings.warnings(rule));
        // The Overview shows the last warnings first.
        let mixture = crate::engine::bundles::mixture(self);
        // Every day of a log would say the same.
        let mut said = Set::default();
        let is_new = move |own: &Diagnostic| own.code != Code::RecordsPassedOver || said.insert(own.message.clone());
        wording.chain(self.sources.iter().flat_map(Source::diagnostics).filter(is_new)).chain(about_all).chain(mixture)
    }

    fn refresh(&mut self, cuts: Vec<i64>) {
        (self.notes, self.fleet, self.ledger, self.memo, self.nodes, self.waits) = Default::default();
        self.place_logs();
        self.mark_copies();
        self.find_schedulers();
        self.jobs.restore();
        self.restore_inventories();
        zones::place_jobs(&mut self.jobs, &self.settings.zone, &mut self.sources);
        let reaches = steps::mark_edges(&mut self.jobs, &self.settings.zone);
        let found = duplicates::mark(&mut self.jobs, &self.names, &mut self.sources);
        let fitting_zone = zones::note_shifts(&found.shifts, &self.jobs, &self.settings.zone, &mut self.sources);
        steps::merge(&mut self.jobs, &found.repeats);
        steps::withhold_cut_usage(&mut self.jobs, &self.names, &mut self.sources);
        sampling::settle(&mut self.series, &self.settings, &mut self.sources);
        evidence::from_records(&mut self.jobs, &self.settings, &self.names, &mut self.notes);
        let complete = if super::bundles::has_records(self) { vec![Period::ALL] } else { window::joined(reaches) };
        let records = Records { jobs: &self.jobs, complete, node_sizes: self.node_sizes() };
        self.fleet = Fleet::build(&self.series, &records, &self.names, &self.settings, cuts);
        self.fitting_zone = fitting_zone.or_else(|| self.fleet.fitting_zone.clone());
        shards::weigh(self);
        evidence::name_models(&mut self.jobs, &self.fleet);
        self.revealed = self.keyring().reveal_all(&self.names);
        self.reveal_inventories();
        self.facets = Facets::of(self);
        self.models = Models::of(self);
        let models = self.models.known().map(|model| model.name.clone());
        self.facets.choices[Dimension::GpuModel as usize] = Vec::from_iter(models.collect::<BTreeSet<_>>());
        self.ledger = Ledger::build(self);
        self.facets.has_gpu_evidence |= evidence::from_telemetry(&mut self.jobs, &self.fleet, &self.settings);
        self.window = Window::find(self, &found.gaps);
        self.note_logs(&found.gaps);
        self.note_unpriced();
        self.note_lost_currency();
        let mut notes = std::mem::take(&mut self.notes);
        (self.organization, self.notes) = (super::organization::Organization::of(self, &mut notes), notes);
        self.is_fresh = true;
    }

    /// How many GPUs sinfo gives each host.
    fn node_sizes(&self) -> Map<String, usize> {
        let lists =
            self.documents().filter_map(|own| if let Document::Nodes(nodes) = own { Some(nodes) } else { None });
        let size = |node: &NodeCapacity| node.gpus.iter().map(|&(_, count)| count as usize).sum();
        lists.flatten().map(|node| (hostlist::short_name(&node.node), size(node))).collect()
    }

    fn mark_copies(&mut self) {
        let mut originals = Map::default();
        for source in &mut self.sources {
            (source.notes, source.duplicates) = Default::default();
            // Two hosts that did nothing write the same log.
            let host = source.log.as_ref().and_then(|log| self.settings.hosts.get(log));
            let first = || (source.id, source.report.name.clone());
            let original = source.fingerprint.map(|own| &*originals.entry((own, host)).or_insert_with(first));
            let original = original.filter(|original| original.0 != source.id);
            source.is_copy = original.is_some();
            original.into_iter().for_each(|original| source.notes.state(Code::DuplicateFile, &original.1));
        }
    }
}

pub(super) fn source_mut(sources: &mut [Source], id: SourceId) -> Option<&mut Source> {
    // IDs only rise.
    sources.binary_search_by_key(&id, |source| source.id).ok().map(|index| &mut sources[index])
}
