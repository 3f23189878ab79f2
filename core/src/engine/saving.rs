//! Writes a workspace as one file: each source as it was read, and the settings.

use std::hash::{BuildHasher, Hash, Hasher};
use std::io::{self, Write};

use super::{Source, Workspace};
use crate::import::Document;
use crate::import::saved::chunks::Writer;
use crate::import::saved::contents::{self, File, Shared};
use crate::import::saved::{Kind, Numbering, jobs, samples};
use crate::model::{Job, JobPage, Map, Series, SourceId, Step};
use crate::settings::{Change, FIELDS, Settings};

fn is_key(source: &Source) -> bool {
    matches!(source.report.document, Some(Document::Key(_)))
}

/// Differs once a file, a setting or a contact has come or gone.
pub(super) fn state(sources: &[SourceId], changes: &[(Option<SourceId>, Change)]) -> u64 {
    foldhash::quality::FixedState::default().hash_one((sources, changes))
}

impl Workspace {
    /// Writes the loaded files and the settings as one file, which [`Workspace::load`] reads like any other.
    ///
    /// Files that were refused are left out, as are key files and all but one of a file's exact copies.
    pub fn save(&self, out: &mut dyn Write) -> io::Result<()> {
        // A field that is not named here does not compile. Those with `_` follow from the others.
        let Workspace {
            names,
            jobs: _,
            series: _,
            sources: _,
            changes: _,
            revealed: _,
            next_source: _,
            settings: _,
            fleet: _,
            fitting_zone: _,
            facets: _,
            models: _,
            nodes: _,
            window: _,
            ledger: _,
            memo: _,
            notes: _,
            is_fresh: _,
            saved_state: _,
            waits: _,
            organization: _,
        } = self;
        let (sources, mut writer, mut numbering) =
            (self.distinct_sources(), Writer::start(out)?, Numbering::new(names));
        let mut put = |kind: Kind, (content, rows): (Vec<u8>, usize), numbering: &mut Numbering| {
            let new: Vec<String> = numbering.take_new().into_iter().map(|name| names.text(name).to_owned()).collect();
            if !new.is_empty() {
                writer.chunk(Kind::Names, contents::write(&new), 0)?;
            }
            writer.chunk(kind, content, rows)
        };
        for source in &sources {
            put(Kind::File, (contents::write(&as_read(source)), 0), &mut numbering)?;
            for page in self.pages_of(source) {
                put(Kind::Jobs, jobs::write(page, &mut numbering), &mut numbering)?;
            }
            let mut rest = &Vec::from_iter(self.series_of(source))[..];
            while let Some(some) = rest.split_off(..samples::fitting(rest)).filter(|some| !some.is_empty()) {
                put(Kind::Samples, samples::write(some, &mut numbering), &mut numbering)?;
            }
        }
        let (written_by, changes) = (crate::VERSION.to_owned(), self.changes_of(&sources));
        let shared = Shared { written_by, changes };
        put(Kind::Settings, (contents::write(&shared), 0), &mut numbering)?;
        writer.finish()
    }

    /// Says that what [`Workspace::save`] wrote has been kept.
    pub fn mark_saved(&mut self) {
        self.saved_state = Some(self.state());
    }

    /// Whether it holds data, and is not just as it was last opened or saved.
    pub fn has_unsaved_changes(&self) -> bool {
        self.has_data() && self.saved_state != Some(self.state())
    }

    /// What to tell whoever has saved it: whose names the file holds, and which keys it lacks.
    pub fn saving_note(&self) -> String {
        let keys = self.sources.iter().filter(|source| is_key(source) && source.report.refusal.is_none());
        let keys = keys.map(|source| source.report.name.as_str()).collect::<Vec<_>>().join(", ");
        let names = match self.savable().all(Source::is_sample) {
            true => "It holds the sample data.",
            false => "It holds the real names that are in your files, so keep it as you keep them.",
        };
        match keys.is_empty() {
            true => names.to_owned(),
            false => format!("{names} It holds no key: load {keys} beside it to turn aliases back into names."),
        }
    }

    fn state(&self) -> u64 {
        state(&Vec::from_iter(self.savable().map(|source| source.id)), &self.changes)
    }

    fn savable(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter().filter(|source| source.report.refusal.is_none() && !is_key(source))
    }

    pub(super) fn pages_of(&self, source: &Source) -> impl Iterator<Item = &JobPage> {
        self.jobs.pages.iter().filter(|page| page.source == source.id)
    }

    pub(super) fn series_of(&self, source: &Source) -> impl Iterator<Item = &Series> {
        self.series.iter().filter(|series| series.0 == source.id).map(|series| &series.1)
    }

    /// Of files with one name and content, the last. Else a folder that is added every month would be kept each time.
    fn distinct_sources(&self) -> Vec<&Source> {
        let mut namesakes: Map<(&str, u64), Vec<&Source>> = Map::default();
        self.savable().for_each(|own| namesakes.entry((&own.report.name, own.report.rows_read)).or_default().push(own));
        let mut copies = Vec::new();
        for group in namesakes.values().filter(|group| group.len() > 1) {
            let mut latest = Map::default();
            copies.extend(group.iter().filter_map(|source| latest.insert(self.digest(source), source.id)));
        }
        self.savable().filter(|source| !copies.contains(&source.id)).collect()
    }

    /// Of its content, however its pages were cut.
    fn digest(&self, source: &Source) -> u64 {
        let mut hasher = siphasher::sip::SipHasher13::new();
        // What was noted of a file depends on the ranges that it was read in.
        let mut file = as_read(source);
        (file.report.columns, file.report.is_profile_partial, file.report.diagnostics) = Default::default();
        hasher.write(&contents::write(&file));
        for (page, row) in self.pages_of(source).flat_map(|page| (0..page.rows).map(move |row| (page, row))) {
            hasher.write(bytemuck::bytes_of::<Job>(&page.as_read(row)));
            page.steps_as_read(row).iter().for_each(|&step| hasher.write(bytemuck::bytes_of(&Step { row: 0, ..step })));
            for &reading in page.readings_of(row) {
                hasher.write(bytemuck::bytes_of(&crate::model::GpuReading { row: 0, ..reading }));
            }
        }
        for series in self.series_of(source) {
            (series.device, series.owner, series.target, series.clock, series.times_as_read()).hash(&mut hasher);
            series.values.hash(&mut hasher);
        }
        hasher.finish()
    }

    /// Each with the place of its file among those that are saved.
    fn changes_of(&self, sources: &[&Source]) -> Vec<(Option<usize>, Change)> {
        let (mut trial, mut kept) = (Settings::default(), Vec::<(Option<usize>, Change)>::new());
        for (source, change) in &self.changes {
            let file = source.and_then(|id| sources.iter().position(|source| source.id == id));
            if file.is_some() != source.is_some() || trial.apply(change).is_err() {
                continue;
            }
            // A flag of the command is an edit at every run.
            if file.is_none() && FIELDS.iter().any(|field| field.key == change.key) {
                kept.retain(|earlier| earlier.0.is_some() || earlier.1 != *change);
            }
            kept.push((file, change.clone()));
        }
        kept
    }
}

fn as_read(source: &Source) -> File {
    // A field that is not named here does not compile. Those with `_` are worked out again.
    let Source {
        report,
        id: _,
        upload: _,
        saved_in: _,
        duplicates: _,
        scheduler: _,
        notes: _,
        fingerprint: _,
        is_copy: _,
        gaps: _,
        log: _,
        aliased,
    } = source;
    let mut report = report.clone();
    // A loaded key has put real names into these.
    if let Some((nodes, inventory)) = aliased.as_deref().cloned() {
        report.inventory = inventory;
        if let Some(Document::Nodes(revealed)) = &mut report.document {
            *revealed = nodes;
        }
    }
    File { report, is_sample: source.is_sample() }
}
