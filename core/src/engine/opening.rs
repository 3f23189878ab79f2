//! A saved workspace on its way in. All of it counts, or none.

use std::sync::{Arc, OnceLock};

use super::{Source, Workspace};
use crate::diagnostic::{Code, Diagnostic};
use crate::import::FileReport;
use crate::import::saved::contents::{self, Shared};
use crate::import::saved::{Chunk, Fault, Kind, jobs, samples};
use crate::model::{JobPage, Name, Names, Series, SourceId};
use crate::settings::Change;

/// What the chunks so far have held.
pub(super) struct Opening {
    /// The workspace's names, by their numbers in the file.
    names: Vec<Name>,
    /// The same once all are there, for the steps that are unpacked later.
    all_names: Arc<OnceLock<Vec<Name>>>,
    files: Vec<(contents::File, Vec<JobPage>, Vec<Series>)>,
    shared: Option<Shared>,
    fault: Option<Fault>,
    /// In memory.
    pub bytes: usize,
}

impl Default for Opening {
    fn default() -> Opening {
        let (all_names, files) = Default::default();
        Opening { names: vec![Name::NONE], all_names, files, shared: None, fault: None, bytes: 0 }
    }
}

impl Opening {
    pub fn take(&mut self, chunk: &Chunk, names: &mut Names) {
        if self.fault.is_none()
            && let Err(fault) = self.unpack(chunk, names)
        {
            *self = Opening { fault: Some(fault), ..Opening::default() };
        }
    }

    fn unpack(&mut self, chunk: &Chunk, names: &mut Names) -> Result<(), Fault> {
        match (chunk.kind, self.files.last_mut(), &self.shared) {
            (Kind::Names, _, None) => {
                self.bytes += chunk.content.0.len();
                self.names.extend(contents::read::<Vec<String>>(chunk)?.iter().map(|text| names.intern(text)));
            }
            (Kind::File, _, None) => self.files.push((contents::read(chunk)?, Vec::new(), Vec::new())),
            (Kind::Jobs, Some((_, pages, _)), None) => {
                let page = jobs::read(chunk, &self.names, &self.all_names)?;
                self.bytes += page.bytes();
                pages.push(page);
            }
            (Kind::Samples, Some((.., series)), None) => {
                let more = samples::read(chunk, &self.names)?;
                self.bytes += more.iter().map(Series::bytes).sum::<usize>();
                series.extend(more);
            }
            (Kind::Settings, _, None) => {
                let shared: Shared = contents::read(chunk)?;
                shared.check(self.files.len())?;
                self.shared = Some(shared);
            }
            _ => return Err(Fault::Damaged("its parts are out of order".to_owned())),
        }
        Ok(())
    }
}

impl Workspace {
    /// Adds the files and the settings of a workspace, or one refused file in their place. `report` is its reader's.
    pub(super) fn open(&mut self, opening: Opening, mut report: FileReport, upload: u32) {
        let Opening { names, all_names, files, shared, fault, .. } = opening;
        all_names.get_or_init(|| names);
        let fault = fault.or(shared.is_none().then(|| Fault::Damaged("it lacks its settings".to_owned())));
        report.refusal = report.refusal.or(fault.map(|fault| fault.refusal()));
        let Some(Shared { changes, written_by: _ }) = shared.filter(|_| report.refusal.is_none()) else {
            self.enter(report, Vec::new(), Vec::new(), upload);
            return;
        };
        let mut ids = Vec::new();
        for (file, pages, series) in files {
            let source =
                self.enter(file.report, pages, series, if file.is_sample { Source::SAMPLE_UPLOAD } else { upload });
            source.saved_in = Some(report.name.clone());
            ids.push(source.id);
        }
        let changes: Vec<_> = changes.into_iter().map(|(file, change)| (file.map(|file| ids[file]), change)).collect();
        self.saved_state = Some(super::saving::state(&ids, &changes));
        self.add_saved_changes(changes);
    }

    /// Before those of any settings file that is loaded with it, so that new prices hold in whatever order the two come.
    fn add_saved_changes(&mut self, changes: Vec<(Option<SourceId>, Change)>) {
        let is_beside = |id: SourceId| self.source(id).is_some_and(|own| own.saved_in.is_none() && !own.is_sample());
        let place = self.changes.iter().position(|(source, _)| source.is_some_and(is_beside));
        let place = place.unwrap_or(self.changes.len());
        self.changes.splice(place..place, changes);
        self.apply_changes_again();
    }

    /// Made-up jobs must not add to real ones, whichever came first.
    pub(super) fn drop_saved_sample(&mut self, upload: u32) {
        let is_saved_sample = |source: &&Source| source.is_sample() && source.saved_in.is_some();
        let is_real = |own: &Source| {
            !own.is_sample() && (self.pages_of(own).next().is_some() || self.series_of(own).next().is_some())
        };
        let Some(name) = self.sources.iter().find(is_saved_sample).and_then(|source| source.saved_in.clone()) else {
            return;
        };
        if self.sources.iter().any(is_real) {
            let ids: Vec<SourceId> = self.sources.iter().filter(is_saved_sample).map(|source| source.id).collect();
            ids.into_iter().for_each(|id| self.remove(id));
            let report = FileReport::refused(&name, Diagnostic::new(Code::SampleLeftOut, ""));
            self.enter(report, Vec::new(), Vec::new(), upload);
        }
    }
}
