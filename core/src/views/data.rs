//! What was loaded, what is wrong with it, and what it allows.

use super::Builder;
use super::Choice;
use crate::contract::ViewOption;
use crate::contract::{Action, Button, Input, Page, Purpose, Table, Unit};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::format::plural;
use crate::groups::Groups;
use crate::import::{self, ReadOptions};
use crate::model::{Map, Scheduler};
use crate::query::Need;
use crate::query::inventory;
use crate::sorting::Order;
use crate::time::Period;
use crate::{Scope, Source, SourceId};

const NAMED_FILES: usize = 3;
/// More files than this are chosen from a list.
const MOST_BUTTONS: usize = 12;

pub fn view(page: &mut Builder) {
    match page.purpose {
        Purpose::Screen => page.parts(
            ViewOption::DataPart,
            &[
                Choice::new(files, "files", "Files"),
                Choice::new(analyses, "analyses", "What the data allows"),
                Choice::new(super::organization::part, "organization", "Organization"),
                Choice::new(super::inspect::fill, "inspect", "Inspect"),
            ],
        ),
        _ => [files, analyses, super::organization::part].iter().for_each(|part| part(page)),
    }
}

fn files(page: &mut Builder) {
    let (scope, sources) = (page.scope, page.scope.workspace.sources());
    let skipped = plural(inventory::skipped_rows(scope) as f64, "row");
    page.section("files", "");
    page.answer(format!(
        "{} of {} read, with {skipped} skipped.",
        sources.iter().filter(|source| !is_refused(source)).count(),
        plural(sources.len() as f64, "file")
    ));
    let table = Table::of("files", "", sources)
        .column("file", "File", Unit::Text, |source| &*source.report.name)
        .column("format", "Format", Unit::Text, |source| {
            if is_refused(source) { "not read" } else { source.report.format.label() }
        })
        .column("rows_read", "Rows read", Unit::Count, |source| {
            has_rows(source).then_some(source.report.rows_read as f64)
        })
        .column("rows_merged", "Steps merged", Unit::Count, |source| {
            let has_steps = source.report.format.is_jobs() && source.report.format.scheduler() == Scheduler::Slurm;
            has_steps.then_some(source.report.rows_merged as f64)
        })
        .column("duplicate_records", "Duplicates", Unit::Count, |source| {
            source.report.format.is_jobs().then_some(source.duplicates as f64)
        })
        .column("rows_skipped", "Skipped", Unit::Count, |source| {
            has_rows(source).then_some(source.report.rows_skipped as f64)
        })
        .done();
    page.table(table);
    super::log::hosts(page);
    if let Some(extent) = scope.extent() {
        let basis = if scope.workspace.window.is_set { "as the settings say" } else { "as far as it shows" };
        let (window, extent) = (super::window_label(&Scope::everything(scope.workspace)), extent.label(scope.zone()));
        page.text(format!("The data touches {extent}. It is complete for {window}, {basis}; trends, rates and occupancy use that window."));
        page.buttons([Button::new("Set the window", Action::Open(Page::Settings))]);
    }
    scope
        .diagnostics()
        .iter()
        .filter(|diagnostic| diagnostic.file.is_none())
        .for_each(|diagnostic| page.diagnostic(diagnostic));
    let shared = shared_notes(sources);
    shared.iter().for_each(|note| page.diagnostic(note));
    let own_notes = |source: &Source| -> Vec<Diagnostic> {
        let is_shared =
            |own: &Diagnostic| shared.iter().any(|note| (note.code, &note.message) == (own.code, &own.message));
        source.diagnostics().filter(|own| is_refused(source) || !is_shared(own)).collect()
    };
    let (plain, mut noted): (Vec<&Source>, Vec<&Source>) =
        sources.iter().partition(|source| own_notes(source).is_empty());
    let names = distinct_names(scope);
    let remove = |source: &Source| Button::new(&format!("Remove {}", names[&source.id]), Action::Remove(source.id));
    let offered = if plain.len() > MOST_BUTTONS { Vec::from_iter(choose_file(page, &plain, &names)) } else { plain };
    if !offered.is_empty() {
        page.buttons(offered.into_iter().map(remove));
    }
    noted.order_by_key(|source| !is_refused(source));
    for source in noted {
        page.section(&format!("file{}", source.id), &names[&source.id]);
        for diagnostic in own_notes(source) {
            // Its remedy is the form that follows.
            if diagnostic.code == Code::NeedsColumns
                && page.purpose == Purpose::Screen
                && source.report.preview.is_some()
            {
                page.text(format!(
                    "{} Say below what they hold. The file counts once it is read again.",
                    diagnostic.cause()
                ));
                continue;
            }
            page.diagnostic(&Diagnostic { file: diagnostic.line.map(|_| "First seen".to_owned()), ..diagnostic });
        }
        let again = (page.purpose == Purpose::Screen).then(|| question(page, source)).flatten();
        let again =
            again.map(|options| Button::primary("Read again", Action::Reread { upload: source.upload, options }));
        page.buttons(again.into_iter().chain([remove(source)]));
    }
}

fn choose_file<'a>(page: &mut Builder, sources: &[&'a Source], names: &Map<SourceId, String>) -> Option<&'a Source> {
    let choices: Vec<_> = sources.iter().map(|&own| Choice::new(own, &names[&own.id], &names[&own.id])).collect();
    page.choose(ViewOption::RemovedFile, "File to remove", &choices)
}

fn has_rows(source: &Source) -> bool {
    source.report.document.is_none() || source.report.format.is_inventory()
}

/// Each file's name. Namesakes get their dates, and if those are alike too, their place in the order of loading.
fn distinct_names(scope: &Scope) -> Map<SourceId, String> {
    let namesakes = |names: &Map<SourceId, String>| {
        let mut groups = Groups::<String, Vec<SourceId>>::default();
        scope.workspace.sources().iter().for_each(|source| groups.entry(names[&source.id].clone()).push(source.id));
        groups.list.into_iter().filter(|(_, ids)| ids.len() > 1).collect::<Vec<_>>()
    };
    let mut names: Map<_, _> = scope.workspace.sources().iter().map(|own| (own.id, own.report.name.clone())).collect();
    let alike = namesakes(&names);
    // That reads every record.
    let periods = if alike.is_empty() { Map::default() } else { inventory::periods(scope) };
    for (name, ids) in alike {
        for (id, period) in ids.into_iter().filter_map(|id| Some((id, *periods.get(&id)?))) {
            let days = Period { to: period.to.max(period.from + 1), ..period }.label(scope.zone());
            names.insert(id, format!("{name} ({days})"));
        }
    }
    for (name, ids) in namesakes(&names) {
        names.extend(ids.iter().zip(1..).map(|(&id, place)| (id, format!("{name}, {place} of {}", ids.len()))));
    }
    names
}

/// An empty reply that was to be expected gives no data either, but nothing is wrong with it.
fn is_refused(source: &Source) -> bool {
    source.report.refusal.as_ref().is_some_and(|refusal| refusal.severity > Severity::Info)
}

/// Each note that several loaded files have alike, once. One that points to a line stays with its file.
fn shared_notes(sources: &[Source]) -> Vec<Diagnostic> {
    let mut alike = Groups::<String, Vec<Diagnostic>>::default();
    for note in sources.iter().filter(|source| !is_refused(source)).flat_map(Source::diagnostics) {
        alike.entry(note.message.clone()).push(note);
    }
    let merge = |notes: &Vec<Diagnostic>| {
        let files: Vec<&str> = notes.iter().filter_map(|note| note.file.as_deref()).collect();
        let more =
            if files.len() > NAMED_FILES { format!(" and {} more", files.len() - NAMED_FILES) } else { String::new() };
        let file = Some(files[..files.len().min(NAMED_FILES)].join(", ") + &more);
        Diagnostic { file, count: notes.iter().map(|note| note.count).sum(), ..notes[0].clone() }
    };
    let groups = alike.list.iter().map(|group| &group.1);
    groups.filter(|notes| notes.len() > 1 && notes.iter().all(|note| note.line.is_none())).map(merge).collect()
}

/// Asks what the file could not say, and gives the answers so far.
fn question(page: &mut Builder, source: &Source) -> Option<ReadOptions> {
    let upload = source.upload;
    let code = source.report.refusal.as_ref()?.code;
    let listed = |names: &[&str]| Input::Select(names.iter().map(|&name| (name.to_owned(), name.to_owned())).collect());
    let mut options = ReadOptions {
        columns: Some(source.report.assignment.clone()).filter(|names| !names.is_empty()),
        metric: page.option(ViewOption::AnswerMetric(upload)).map(str::to_owned),
        ..ReadOptions::default()
    };
    match (code, &source.report.preview) {
        (Code::NeedsColumns, Some(preview)) => return super::mapping::form(page, source, preview),
        (Code::NeedsMetric | Code::NoGpuMetric, _) => {
            let choices = import::telemetry::METRIC_CHOICES;
            options.metric = Some(page.input(ViewOption::AnswerMetric(upload), "Metric", choices[0], listed(&choices)));
        }
        (Code::NeedsDateOrder, _) => options.date_order = super::mapping::date_order(page, upload),
        _ => return None,
    }
    Some(options)
}

fn analyses(page: &mut Builder) {
    let scope = page.scope;
    page.section("analyses", "What the data allows");
    let needs: Vec<Need> = Need::ALL
        .into_iter()
        .filter(|need| scope.has_jobs() || matches!(need, Need::GpuUse | Need::GpuMemory | Need::Times))
        .collect();
    let is_joined = inventory::is_joined(scope);
    let table = Table::of("analyses", "", &needs)
        .column("analysis", "Analysis", Unit::Text, |need| need.describe().0)
        .column("available", "Available", Unit::Text, |&need| match need.is_met(scope) {
            true if need == Need::Join && !scope.has_samples() => "ready; add telemetry",
            true if need == Need::Join && !is_joined => "no job matches the samples",
            true => "yes",
            false => "no",
        })
        .column("export", "To get it, export", Unit::Prose, |need| match need.is_met(scope) {
            true => String::new(),
            false if scope.has_jobs() => need.missing(scope),
            false => "DCGM range queries with FB_USED and FB_FREE, and allocation.csv or the kube-state-metrics series"
                .to_owned(),
        })
        .done();
    page.table(table);
    page.buttons([Button::new("Get the data", Action::Open(Page::Commands))]);
    page.table(readings(scope));
}

/// Each metric of each file, before any classing.
pub fn readings(scope: &Scope) -> Table {
    Table::of("readings", "Readings", &inventory::readings(scope))
        .column("file", "File", Unit::Text, |((source, _), _)| {
            scope.workspace.source(*source).map(|source| &*source.report.name)
        })
        .column("metric", "Metric", Unit::Text, |((_, metric), _)| metric.column())
        .column("series", "Series", Unit::Count, |(_, own)| own.series_count() as f64)
        .column("samples", "Samples", Unit::Count, |(_, own)| own.samples)
        .column("missing", "Blank", Unit::Count, |(_, own)| own.missing)
        .column("zero_samples", "Zero", Unit::Count, |(_, own)| own.zeros)
        .column("mean", "Mean", Unit::Amount, |(_, own)| own.mean())
        .note("Means are unweighted; ratios run from 0 to 1.")
        .done()
}
