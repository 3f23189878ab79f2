//! The hosts of files that name none. Each such file stands for a host of its own, until the user says which it is.

use super::{Source, Workspace};
use crate::import::FileReport;
use crate::model::{Map, Name, Series, hostlist};
use crate::settings::{Change, HOST_PREFIX};

impl Source {
    /// The change that says which host its samples are from. `None` if they say so themselves.
    pub fn host_change(&self, host: &str) -> Option<Change> {
        Some(Change::new(format!("{HOST_PREFIX}{}", self.log.as_ref()?), host))
    }

    /// Its name among the files whose host can be given.
    pub(crate) fn log(&self) -> Option<&str> {
        self.log.as_deref()
    }

    /// Whether a text is its name in any form that a node may get.
    pub(crate) fn is_named(&self, text: &str) -> bool {
        self.report.name == text || self.log().is_some_and(|log| log == text || undotted(log) == text)
    }
}

/// A host's name ends at its first dot or colon.
fn undotted(name: &str) -> String {
    name.replace(['.', ':'], "_")
}

/// Whether a series tells its card from those of other hosts. A log only numbers the cards that are partitioned.
pub fn has_own_uuid(series: &Series) -> bool {
    series.device.uuid.is_some() && series.device.mig_instance.is_none()
}

/// Whether one file is the other, or the other as it was earlier.
fn is_same_log<'a>(a: impl Iterator<Item = &'a Series>, b: &[Series]) -> bool {
    a.zip(b).all(|(a, b)| {
        let times = a.times_as_read().iter().zip(b.times_as_read().iter());
        let is_same = |(index, (at, other)): (usize, (i64, i64))| {
            at == other && a.metrics().all(|metric| a.value(metric, index).total_cmp(&b.value(metric, index)).is_eq())
        };
        (a.device.uuid, a.device.index) == (b.device.uuid, b.device.index) && times.enumerate().all(is_same)
    })
}

impl Workspace {
    /// If a file's samples name no host, marks them with a name that no other log has, and gives it.
    pub(super) fn name_log(&mut self, all: &mut [Series], report: &FileReport) -> Option<String> {
        let text = |name: Name| self.names.text(name);
        // Those of a saved workspace are marked already.
        let marked = all.first().map(|series| text(series.target)).filter(|target| target.starts_with(&report.name));
        let is_unnamed = |series: &Series| {
            text(series.device.node) == report.name || series.device.node.is_none() && report.format.is_log()
        };
        if all.is_empty() || marked.is_none() && !all.iter().all(|series| series.is_sampled() && is_unnamed(series)) {
            return None;
        }
        let is_free = |name: &String| {
            let mut namesakes = self.sources.iter().filter(|source| source.log.as_ref() == Some(name));
            !report.format.is_log() || namesakes.all(|source| is_same_log(self.series_of(source), all))
        };
        let numbered = (2..).map(|number| format!("{} ({number})", report.name));
        let name = [marked.unwrap_or(&report.name).to_owned()].into_iter().chain(numbered).find(is_free)?;
        let target = self.names.intern(&name);
        all.iter_mut().for_each(|series| series.target = target);
        Some(name)
    }

    /// Gives the samples of such files their node.
    pub(super) fn place_logs(&mut self) {
        let mut sharing: Map<String, Vec<&str>> = Map::default();
        for log in self.sources.iter().filter_map(Source::log) {
            sharing.entry(hostlist::short_name(log)).or_default().push(log);
        }
        for file in self.series.chunk_by_mut(|a, b| a.0 == b.0) {
            let source = self.sources.binary_search_by_key(&file[0].0, |source| source.id).ok();
            let Some(log) = source.and_then(|index| self.sources[index].log()) else { continue };
            let short = hostlist::short_name(log);
            let is_clear = !short.is_empty() && sharing[&short].iter().all(|other| *other == log);
            let said = self.settings.hosts.get(log);
            let node =
                self.names.intern(&said.cloned().unwrap_or(if is_clear { log.to_owned() } else { undotted(log) }));
            for (_, series) in file {
                series.device.node = if said.is_none() && has_own_uuid(series) { Name::NONE } else { node };
            }
        }
    }
}
