//! Exactly what is in the loaded files, and which of it identifies people or the site.

use super::Builder;
use crate::bundle::{Category, Manifest, columns};
use crate::contract::{Action, Button, Cell, Options, Purpose, Section, Table, Unit};
use crate::diagnostic::Severity;
use crate::format::plural;
use crate::import::{ColumnProfile, Document, ReadOptions};
use crate::model::Set;
use crate::time::Period;
use crate::{Scope, Source};

/// What the loaded files hold, column by column.
pub fn inspect(scope: &Scope) -> Vec<Section> {
    let options = Options::new();
    let mut page = Builder::new(scope, &options, Purpose::Report);
    fill(&mut page);
    page.finish().sections
}

fn manifest_of(source: &Source) -> Option<&Manifest> {
    if let Some(Document::Manifest(manifest)) = &source.report.document { Some(manifest) } else { None }
}

/// The folder or archive that a file is in.
fn container(source: &Source) -> &str {
    source.report.name.rsplit_once('/').map_or("", |parts| parts.0)
}

/// What a column identifies, and whether a bundle's manifest says that it holds aliases.
fn disclosure(sources: &[Source], source: &Source, column: &ColumnProfile) -> (&'static str, bool) {
    let kind = columns::kind(source.report.format, &column.name);
    let manifest = || sources.iter().filter(|other| container(other) == container(source)).find_map(manifest_of);
    let is_replaced = |category: Category| manifest().is_some_and(|manifest| !manifest.policy.keeps(category));
    let is_aliased = match kind {
        columns::Kind::Identifier(Category::Model) => false,
        columns::Kind::Identifier(category) => is_replaced(category),
        columns::Kind::Summary => is_replaced(Category::Node),
        columns::Kind::State if manifest().is_some() => return ("", false),
        _ => false,
    };
    (if column.filled > 0 { kind.identifies() } else { "" }, is_aliased)
}

/// Adds what each column of the loaded files holds, and whom it could identify.
pub fn fill(page: &mut Builder) {
    let (scope, sources) = (page.scope, page.scope.workspace().sources());
    let profiles = sources.iter().flat_map(|source| source.report.columns.iter().map(move |column| (source, column)));
    let profiles: Vec<_> =
        profiles.map(|(source, column)| (source, column, disclosure(sources, source, column))).collect();
    let telling = profiles.iter().filter(|(.., (what, is_aliased))| !what.is_empty() && !is_aliased).count();
    page.section("inspect", "What is in the files");
    page.answer(format!(
        "{} with {}, of which {telling} can identify people, the site or its hardware.",
        plural(sources.len() as f64, "file"),
        plural(profiles.len() as f64, "column"),
    ));
    if sources.iter().any(|source| matches!(source.report.document, Some(Document::Key(_)))) {
        page.notice(
            Severity::Warning,
            "A key file is among them. It holds the real name of every alias.",
            "Do not send it.",
            Vec::new(),
        );
    }
    let mut uploads = Set::default();
    for source in sources.iter().filter(|source| source.report.is_profile_partial && uploads.insert(source.upload)) {
        if source.upload == Source::SAMPLE_UPLOAD {
            page.text("Of the sample, the counts and examples below cover only the first rows of each file.");
            continue;
        }
        if let Some(workspace) = &source.saved_in {
            page.text(format!("Of the files in {workspace}, the counts and examples below cover only the first rows."));
            continue;
        }
        let columns = Some(source.report.assignment.clone()).filter(|names| !names.is_empty());
        let options = ReadOptions { inspect: true, columns, ..ReadOptions::default() };
        let reread = Action::Reread { upload: source.upload, options };
        let text = format!("{}: the counts and examples below cover only its first rows.", source.report.name);
        page.notice(Severity::Info, text, "", vec![Button::new("Inspect every row", reread)]);
    }
    let periods = crate::query::inventory::periods(scope);
    let time = |source: &Source, end: fn(&Period) -> i64| Cell::time(periods.get(&source.id).map(end), scope.zone());
    page.table(
        Table::of("inspect_files", "Files", sources)
            .column("file", "File", Unit::Text, |source| source.report.name.as_str())
            .column("format", "Format", Unit::Text, |source| source.report.format.label())
            .column("rows", "Rows", Unit::Count, |source| {
                Some((source.report.rows_read + source.report.rows_skipped) as f64).filter(|&rows| rows > 0.0)
            })
            .column("columns", "Columns", Unit::Count, |source| {
                Some(source.report.columns.len() as f64).filter(|&count| count > 0.0)
            })
            .column("from", "From", Unit::Time, |source| time(source, |period| period.from))
            .column("to", "To", Unit::Time, |source| time(source, |period| period.to))
            .first_rows(50)
            .done(),
    );
    let is_capped = profiles.iter().any(|profile| profile.1.distinct >= ColumnProfile::MOST_DISTINCT);
    let cap =
        format!("Distinct values are counted up to {}.", crate::format::count(ColumnProfile::MOST_DISTINCT as f64));
    page.table(
        Table::of("inspect_columns", "Columns", &profiles)
            .column("file", "File", Unit::Text, |profile| profile.0.report.name.as_str())
            .column("column", "Column", Unit::Text, |profile| profile.1.name.as_str())
            .column("identifies", "Identifies", Unit::Text, |profile| match profile.2 {
                (what, true) if !what.is_empty() => format!("{what}, by alias"),
                (what, _) => what.to_owned(),
            })
            .column("filled", "Filled", Unit::Count, |profile| profile.1.filled as f64)
            .column("distinct", "Distinct", Unit::Count, |profile| profile.1.distinct as f64)
            .column("examples", "Examples", Unit::Prose, |profile| profile.1.examples.join(" · "))
            .note(if is_capped { cap } else { String::new() })
            .first_rows(profiles.len().min(1000))
            .done(),
    );
    for source in sources {
        match &source.report.document {
            Some(Document::Manifest(manifest)) => page.table(policy_table(source, manifest)),
            Some(Document::Aggregates(table)) => page.table(table.clone()),
            _ => {}
        }
    }
}

fn policy_table(source: &Source, manifest: &Manifest) -> Table {
    let mut rows = manifest.policy.describe();
    rows.extend(manifest.period.iter().map(|period| ("Period asked for", period.join(" to "))));
    let context = &source.report.context;
    rows.extend(context.selection.iter().map(|term| ("Selected", format!("{}: {}", term.0.label(), term.1))));
    rows.extend(context.key_id.iter().map(|id| ("Key ID", id.clone())));
    Table::of("inspect_policy", &format!("The policy that {} states", source.report.name), &rows)
        .column("subject", "Subject", Unit::Text, |row| row.0)
        .column("decision", "Decision", Unit::Prose, |row| row.1.as_str())
        .done()
}
