//! What follows from having a bundle among the loaded files.

use crate::diagnostic::{Code, Diagnostic};
use crate::import::Document;
use crate::import::bundle::{AGGREGATES, Category, Context, JOBS, MANIFEST, Manifest, NODES, ORGANIZATION};
use crate::time::Period;
use crate::{Filter, Source, Workspace};

/// A loaded manifest. Its members stand beside it, in the zip or unpacked.
pub(super) struct Bundle<'a> {
    manifest_name: &'a str,
    pub manifest: &'a Manifest,
    pub context: &'a Context,
}

impl<'a> Bundle<'a> {
    /// Of the zip or the folder.
    pub fn name(&self) -> &'a str {
        self.manifest_name.rsplit_once(['/', '\\']).map_or(self.manifest_name, |(folder, _)| folder)
    }

    pub fn holds(&self, source: &Source) -> bool {
        let folder = self.manifest_name.strip_suffix(MANIFEST).unwrap_or(self.manifest_name);
        source.report.name.strip_prefix(folder).is_some_and(is_member)
    }

    /// The sender's filter, in the names that are shown.
    fn selection(&self, workspace: &Workspace) -> Filter {
        let terms = self.context.selection.iter().map(|term| (term.0, term.1.clone())).collect();
        workspace.with_real_names(&Filter { period: self.manifest.selected_period(), terms })
    }
}

fn is_member(name: &str) -> bool {
    let is_numbered = |stem: &str| {
        let number = name.strip_prefix(stem).and_then(|rest| rest.strip_suffix(".csv"));
        number.is_some_and(|number| number.chars().all(|c| c == '-' || c.is_ascii_digit()))
    };
    [JOBS, NODES, AGGREGATES, ORGANIZATION].contains(&name) || is_numbered("utilization") || is_numbered("allocation")
}

pub(super) fn bundles(workspace: &Workspace) -> impl Iterator<Item = Bundle<'_>> {
    workspace.sources().iter().filter_map(|Source { report, .. }| match &report.document {
        Some(Document::Manifest(manifest)) => {
            Some(Bundle { manifest_name: &report.name, manifest, context: &report.context })
        }
        _ => None,
    })
}

fn with_records(workspace: &Workspace) -> impl Iterator<Item = Bundle<'_>> {
    bundles(workspace).filter(|bundle| !bundle.manifest.policy.is_aggregates_only)
}

fn holds_records(Source { report, .. }: &&Source) -> bool {
    report.refusal.is_none() && report.document.is_none() && report.roster.is_none()
}

fn replaces(workspace: &Workspace, category: Category) -> bool {
    with_records(workspace).any(|bundle| !bundle.manifest.policy.keeps(category))
}

/// If so, an ID may be that of someone else's job on the cluster. The key file does not turn IDs back.
pub fn has_renumbered_jobs(workspace: &Workspace) -> bool {
    replaces(workspace, Category::JobId)
}

/// Whether a bundle's times are shifted while its users go by their own names. A key turns back only names.
pub fn has_real_names_at_false_times(workspace: &Workspace) -> bool {
    let mut shifted =
        with_records(workspace).map(|bundle| &bundle.manifest.policy).filter(|policy| policy.shifts_times);
    shifted.any(|policy| {
        policy.keeps(Category::User) || policy.keeps(Category::Namespace) || !workspace.keyring().is_empty()
    })
}

/// Whether any dates are a bundle's made-up ones.
pub fn has_shifted_times(workspace: &Workspace) -> bool {
    with_records(workspace).any(|bundle| bundle.manifest.policy.shifts_times)
}

/// Whether a name is one that a loaded bundle made up.
pub fn is_alias(workspace: &Workspace, category: Category, name: &str) -> bool {
    name.starts_with(category.prefix()) && replaces(workspace, category)
}

/// A warning if there are records from outside the bundle. Under other names and IDs, no duplicate can be found.
pub fn mixture(workspace: &Workspace) -> Option<Diagnostic> {
    let mut bundles = with_records(workspace);
    let first = bundles.next()?;
    let outside = workspace.sources().iter().filter(holds_records).find(|source| !first.holds(source));
    // Two bundles can have one name.
    let other = outside.map(|source| source.report.name.as_str()).or(bundles.next().map(|next| next.manifest_name));
    Some(Diagnostic::new(Code::MixedBundle, other?))
}

impl Workspace {
    /// The filter to start with: the sender's, if all the records are those of a bundle, and otherwise none.
    ///
    /// A bundle holds more than was selected, such as whole jobs that overlap its period. Only under this filter are
    /// its figures the sender's.
    pub fn opening_filter(&self) -> Filter {
        let bundles: Vec<Bundle> = with_records(self).collect();
        let is_bundled = |source: &Source| bundles.iter().any(|bundle| bundle.holds(source));
        let mut selections = bundles.iter().map(|bundle| bundle.selection(self));
        let shared = selections.next().filter(|first| selections.all(|other| other == *first));
        shared.filter(|_| self.sources.iter().filter(holds_records).all(is_bundled)).unwrap_or_default()
    }
}

/// A warning for each bundle beyond whose selection a filter reaches. `covered` is the selected time that has data.
pub fn overreach(workspace: &Workspace, filter: &Filter, covered: Option<Period>) -> Vec<Diagnostic> {
    let warning = |bundle: Bundle| {
        let sent = bundle.selection(workspace);
        let is_in_time = sent.period.zip(covered).is_none_or(|(sent, covered)| sent.union(covered) == sent);
        let is_in_terms = sent.terms.iter().all(|&(dimension, _)| {
            filter.uses(dimension) && filter.values(dimension).all(|value| sent.admits(dimension, value))
        });
        let selection = sent.describe(&workspace.settings.zone).filter(|_| !(is_in_time && is_in_terms))?;
        Some(Diagnostic::new(Code::BeyondBundle, &selection).in_file(bundle.name()))
    };
    with_records(workspace).filter_map(warning).collect()
}

/// Whether the jobs are a bundle's. Its sender has judged where they are complete.
pub fn has_records(workspace: &Workspace) -> bool {
    with_records(workspace).next().is_some()
}
