//! The `idletally query` line that gives the same rows.

use crate::contract::{Action, Block, Button, Cell, Download, Format};
use crate::format::shell_word;
use crate::import::Document;
use crate::query::describe::terms;
use crate::query::{Condition, Query};
use crate::settings::Settings;
use crate::time::Grain;
use crate::views::Builder;
use crate::{Dimension, Scope, Source};

/// More are named by their folder.
const MOST_PATHS: usize = 12;
const FOLDER: &str = "data";

pub fn show(page: &mut Builder, query: &Query) {
    page.section("command", "The same from the command line");
    line(page, "query", &query.conditions, |terms| super::as_question("", query, terms).arguments());
}

/// Of any subcommand. `arguments` gets the conditions that no flag can carry, as `--where` takes them.
pub fn line(page: &mut Builder, subcommand: &str, more: &[Condition], arguments: impl Fn(&str) -> String) {
    let scope = page.scope;
    let (flags, mut conditions) = filter_flags(scope);
    conditions.extend(scope.added_conditions().iter().chain(more).cloned());
    let terms = terms(&conditions);
    if Condition::parse_among(&crate::format::printable(&terms), &scope.org_dimensions()).as_ref() != Ok(&conditions) {
        return page.text("A value in the filter has characters that a command line cannot carry.");
    }
    let (paths, needs_settings) = (paths(scope), needs_settings(scope));
    let named = paths.clone().unwrap_or(vec![FOLDER.to_owned()]);
    let words = [format!("idletally {subcommand}")]
        .into_iter()
        .chain(named.iter().map(|path| shell_word(path)))
        .chain(Some(arguments(&terms)).filter(|own| !own.is_empty()))
        .chain(flags)
        .chain(needs_settings.then(|| "--settings idletally-settings.yaml".to_owned()));
    page.add(Block::Code(words.collect::<Vec<_>>().join(" ")));

    let sent = scope.workspace.opening_filter();
    let is_widened = sent.period.is_some() && scope.filter.period.is_none()
        || sent.terms.iter().any(|(dimension, _)| !scope.filter.uses(*dimension));
    let is_sample = scope.workspace.sources().iter().any(|source| source.upload == Source::SAMPLE_UPLOAD);
    let remarks = [
        (is_sample, "The sample exists only on this page: put your own exports in a folder called data."),
        (!is_sample && paths.is_none(), "Put the loaded files, and no others, in a folder called data."),
        (paths.is_some(), "Run it where the loaded files are."),
        (needs_settings, "It needs the saved settings beside it."),
        (is_widened, "It also applies the bundle's own selection, which is cleared here."),
        (true, "If you named a file's columns, metric or date order here, add --columns, --metric or --date-order."),
    ];
    page.text(remarks.iter().filter(|(applies, _)| *applies).map(|(_, text)| *text).collect::<Vec<_>>().join(" "));
    if needs_settings && scope.settings().questions.is_empty() {
        page.buttons([Button::new("Save settings", Action::Download(Download::Settings))]);
    }
}

/// The zone, the period and the terms as flags, and as conditions those terms that a flag would split or change.
fn filter_flags(scope: &Scope) -> (Vec<String>, Vec<Condition>) {
    let zone = scope.zone();
    let flag = |name: &str, value: &str| {
        let joint = if value.starts_with('-') { '=' } else { ' ' };
        format!("--{}{joint}{}", name.replace('_', "-"), shell_word(value))
    };
    // An offset tells apart the hour that a clock change repeats.
    let time = |at: i64| match Grain::Day.around(at, zone).from == at {
        true => zone.format(at, "%F"),
        false => Cell::time(at, zone).raw(),
    };
    let ends = ["from", "to"].into_iter().zip(scope.filter.bounds());
    let mut flags: Vec<String> = ends.filter_map(|(name, at)| Some(flag(name, &time(at?)))).collect();
    flags.push(flag("timezone", zone.name()));
    let mut conditions = Vec::new();
    for dimension in Dimension::ALL.into_iter().filter(|&dimension| scope.filter.uses(dimension)) {
        let values: Vec<String> = scope.filter.values(dimension).map(str::to_owned).collect();
        if values.iter().any(|own| own.is_empty() || own.contains(',') || *own != crate::format::printable(own)) {
            conditions.push(Condition::AnyOf(dimension.into(), values));
        } else {
            flags.push(flag(dimension.key(), &values.join(",")));
        }
    }
    (flags, conditions)
}

/// The loaded files, unless their names cannot stand for them.
fn paths(scope: &Scope) -> Option<Vec<String>> {
    let is_settings =
        |source: &Source| matches!(source.report.format, Format::Settings | Format::Pricing | Format::AlertConfig);
    let sources = scope
        .workspace
        .sources()
        .iter()
        .filter(|own| own.report.refusal.is_none() && (!is_settings(own) || own.saved_in.is_some()));
    let (mut names, mut paths): (Vec<&str>, Vec<String>) = (Vec::new(), Vec::new());
    for source in sources {
        let name = source.origin();
        // A member of an archive is named as if the archive were a folder.
        let is_archive =
            |end: &usize| name[..*end].rsplit('/').next().is_some_and(|part| part.trim_matches('.').contains('.'));
        let path = &name[..name.match_indices('/').map(|(end, _)| end).find(is_archive).unwrap_or(name.len())];
        let is_unfit = source.upload == Source::SAMPLE_UPLOAD || path != crate::format::printable(path);
        if is_unfit || names.contains(&name) && source.saved_in.is_none() || paths.len() > MOST_PATHS {
            return None;
        }
        names.push(name);
        let path = if path.starts_with('-') { format!("./{path}") } else { path.to_owned() };
        paths.extend((!paths.contains(&path)).then_some(path));
    }
    Some(paths).filter(|paths| !paths.is_empty())
}

/// Whether any setting but the zone could change a figure.
fn needs_settings(scope: &Scope) -> bool {
    let (own, usual) = (scope.settings(), Settings::default());
    // A file among the data may set what the page has set back.
    scope.workspace.documents().any(|document| matches!(document, Document::Settings(_)))
        || scope.workspace.sources().iter().any(|source| source.saved_in.is_some())
        || own.thresholds != usual.thresholds
        || (&own.pricing, &own.capacity) != (&usual.pricing, &usual.capacity)
        || (own.step_seconds, own.labels_as_allocation) != (usual.step_seconds, usual.labels_as_allocation)
        || (&own.window_from, &own.window_to) != (&usual.window_from, &usual.window_to)
}
