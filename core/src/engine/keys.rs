//! Which key files belong to the loaded bundles, and the names that they give back.

use super::bundles::{Bundle, bundles};
use crate::contract::{Cell, Table};
use crate::diagnostic::{Code, Diagnostic};
use crate::import::bundle::inventory::each_name;
use crate::import::bundle::{Category, KeyFile, Keyring};
use crate::import::{Document, FileReport, NodeCapacity};
use crate::model::{Name, Names, Set};
use crate::{Filter, Source, Workspace};

/// Where the aggregates name a group.
const GROUP_COLUMN: usize = 1;

fn key_of(source: &Source) -> Option<&KeyFile> {
    if let Some(Document::Key(file)) = &source.report.document { Some(file) } else { None }
}

fn nodes_mut(document: &mut Option<Document>) -> &mut [NodeCapacity] {
    if let Some(Document::Nodes(nodes)) = document { nodes } else { &mut [] }
}

impl Workspace {
    /// The name behind an alias, if a loaded key file knows it. Any other text stays as it is.
    pub fn real_name(&self, text: &str) -> String {
        self.keyring().reveal(text)
    }

    /// The key files that were not refused.
    pub(crate) fn keyring(&self) -> Keyring<'_> {
        Keyring(self.sources.iter().filter(|source| source.report.refusal.is_none()).filter_map(key_of).collect())
    }

    /// The names as the files have them, whatever keys are loaded.
    pub(crate) fn written_names(&self) -> &Names {
        &self.names
    }

    /// So that a filter may give either name.
    pub(crate) fn with_real_names(&self, filter: &Filter) -> Filter {
        let keys = self.keyring();
        let terms = filter.terms.iter().map(|(dimension, value)| (*dimension, keys.reveal(value)));
        Filter { period: filter.period, terms: terms.collect() }
    }

    /// The sums of each loaded bundle of aggregates, under the real names of their groups where those are known.
    pub(crate) fn aggregates(&self) -> impl Iterator<Item = Table> {
        let keys = self.keyring();
        self.documents().filter_map(move |document| {
            let Document::Aggregates(table) = document else { return None };
            let mut table = table.clone();
            for row in &mut table.rows {
                if let Cell::Text(group) = &mut row.cells[GROUP_COLUMN] {
                    *group = keys.reveal(group);
                }
            }
            Some(table)
        })
    }

    /// So that nodes, partitions and limits go by the same names as the jobs.
    pub(super) fn reveal_inventories(&mut self) {
        let files: Vec<KeyFile> = self.keyring().0.into_iter().cloned().collect();
        let keys = Keyring(files.iter().collect());
        for source in self.sources.iter_mut().filter(|_| !keys.is_empty()) {
            let FileReport { document, inventory, .. } = &mut source.report;
            source.aliased = Some(Box::new((nodes_mut(document).to_vec(), inventory.clone())));
            each_name(nodes_mut(document), inventory, |_, name| *name = keys.reveal(name));
        }
    }

    pub(super) fn restore_inventories(&mut self) {
        for source in &mut self.sources {
            if let Some((nodes, inventory)) = source.aliased.take().map(|aliased| *aliased) {
                nodes_mut(&mut source.report.document).clone_from_slice(&nodes);
                source.report.inventory = inventory;
            }
        }
    }

    /// Refuses each key file that fits none of the loaded bundles, for as long as that is so. Without a bundle, a key
    /// is there to be reused or to look names up.
    pub(super) fn match_keys(&mut self) {
        let keys = self.sources.iter().enumerate().filter_map(|(index, source)| Some((index, key_of(source)?)));
        let verdicts: Vec<_> = keys.map(|(index, key)| (index, refusal(self, key))).collect();
        verdicts.into_iter().for_each(|(index, refusal)| self.sources[index].report.refusal = refusal);
    }
}

fn refusal(workspace: &Workspace, key: &KeyFile) -> Option<Diagnostic> {
    let misfit = |bundle: Bundle| match &bundle.context.key_id {
        Some(id) => (*id != key.id()).then(|| format!("{} was made with key {id}", bundle.name())),
        None => {
            has_other_aliases(workspace, &bundle, key).then(|| format!("{} has none of its aliases", bundle.name()))
        }
    };
    let misfits: Vec<String> = bundles(workspace).map(misfit).collect::<Option<_>>()?;
    let why = format!("it holds key {}, and {}", key.id(), misfits.join(", and "));
    (!misfits.is_empty()).then(|| Diagnostic::new(Code::WrongKey, &why))
}

/// The first bundles do not name their key. One that has no aliases at all gives no ground to refuse any.
fn has_other_aliases(workspace: &Workspace, bundle: &Bundle, key: &KeyFile) -> bool {
    let members = || workspace.sources.iter().filter(|source| bundle.holds(source));
    let ids: Set<_> = members().map(|source| source.id).collect();
    let mut names = Set::<Name>::default();
    for page in workspace.jobs.pages.iter().filter(|page| ids.contains(&page.source)) {
        for job in page.jobs() {
            names.extend([job.user, job.account, job.partition, job.qos, job.cluster, job.node_list, job.name]);
        }
    }
    for (_, series) in workspace.series.iter().filter(|series| ids.contains(&series.0)) {
        let (device, owner) = (series.device, series.owner);
        names.extend([device.node, device.uuid, owner.namespace, owner.pod, owner.container]);
    }
    let mut texts: Vec<String> = names.into_iter().map(|name| workspace.names.text(name).to_owned()).collect();
    for source in members() {
        if let Some(Document::Aggregates(table)) = &source.report.document {
            texts.extend(table.rows.iter().map(|row| row.cells[GROUP_COLUMN].raw()));
        }
    }
    let replaced = || Category::ALL.iter().filter(|&&category| !bundle.manifest.policy.keeps(category));
    texts.retain(|text| replaced().any(|category| text.starts_with(category.prefix())));
    let keys = Keyring(vec![key]);
    !texts.is_empty() && texts.iter().all(|text| keys.reveal(text) == *text)
}
