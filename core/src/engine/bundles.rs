//! What follows from having a bundle among the loaded files.

use crate::diagnostic::{Code, Diagnostic};
use crate::import::Document;
use crate::import::bundle::{Category, JOBS, MANIFEST, Manifest};
use crate::{Source, Workspace};

/// Of the bundles that hold records, each with its file's name.
fn manifests(workspace: &Workspace) -> impl Iterator<Item = (&str, &Manifest)> {
    workspace.sources().iter().filter_map(|source| match &source.report.document {
        Some(Document::Manifest(manifest)) if !manifest.policy.is_aggregates_only => {
            Some((source.report.name.as_str(), manifest))
        }
        _ => None,
    })
}

fn replaces(workspace: &Workspace, category: Category) -> bool {
    manifests(workspace).any(|(_, manifest)| !manifest.policy.keeps(category))
}

/// If so, an ID may be that of someone else's job on the cluster. The key file does not turn IDs back.
pub fn has_renumbered_jobs(workspace: &Workspace) -> bool {
    replaces(workspace, Category::JobId)
}

/// Whether a name is one that a loaded bundle made up.
pub fn is_alias(workspace: &Workspace, category: Category, name: &str) -> bool {
    name.starts_with(category.prefix()) && replaces(workspace, category)
}

fn is_member(name: &str) -> bool {
    let is_numbered = |stem: &str| {
        let number = name.strip_prefix(stem).and_then(|rest| rest.strip_suffix(".csv"));
        number.is_some_and(|number| number.chars().all(|c| c == '-' || c.is_ascii_digit()))
    };
    name == JOBS || is_numbered("utilization") || is_numbered("allocation")
}

/// A warning if there are records from outside the bundle. Under other names and IDs, no duplicate can be found.
pub fn mixture(workspace: &Workspace) -> Option<Diagnostic> {
    let mut bundles = manifests(workspace).map(|bundle| bundle.0);
    let manifest = bundles.next()?;
    // Its members stand beside the manifest, in the zip or unpacked.
    let folder = manifest.strip_suffix(MANIFEST).unwrap_or(manifest);
    let is_outside = |Source { report, .. }: &&Source| {
        report.refusal.is_none()
            && report.document.is_none()
            && !report.name.strip_prefix(folder).is_some_and(is_member)
    };
    let outside = workspace.sources().iter().find(is_outside).map(|source| source.report.name.as_str());
    // Two bundles can have one name.
    Some(Diagnostic::new(Code::MixedBundle, outside.or(bundles.next())?))
}
