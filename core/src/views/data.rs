//! What was loaded, what is wrong with it, and what it allows.

use super::Builder;
use crate::contract::{Action, Block, Button, Input, Page, Purpose, Table, Unit};
use crate::diagnostic::{Code, Diagnostic};
use crate::fleet::Party;
use crate::format::plural;
use crate::import::{self, DateOrder, Preview, ReadOptions};
use crate::model::Metric;
use crate::query::Need;
use crate::query::tally::Groups;
use crate::sorting::Order;
use crate::{Scope, Source};

const NAMED_FILES: usize = 3;

pub fn view(page: &mut Builder) {
    match page.purpose {
        Purpose::Screen => page.parts(
            "data.part",
            &[
                (files, "files", "Files"),
                (analyses, "analyses", "What the data allows"),
                (super::inspect::fill, "inspect", "Inspect"),
            ],
        ),
        _ => page.parts("", &[(files, "", ""), (analyses, "", "")]),
    }
}

fn files(page: &mut Builder) {
    let (scope, sources) = (page.scope, page.scope.workspace.sources());
    let loaded = || sources.iter().map(|source| &source.report).filter(|report| report.refusal.is_none());
    let skipped = plural(loaded().map(|report| report.rows_skipped as f64).sum(), "row");
    page.section("files", "");
    page.answer(format!(
        "{} of {} read, with {skipped} skipped.",
        loaded().count(),
        plural(sources.len() as f64, "file")
    ));
    let table = Table::of("files", "", sources)
        .column("file", "File", Unit::Text, |source| &*source.report.name)
        .column("format", "Format", Unit::Text, |source| {
            if source.report.refusal.is_some() { "not read" } else { source.report.format.label() }
        })
        .column("rows_read", "Rows read", Unit::Count, |source| {
            source.report.document.is_none().then_some(source.report.rows_read as f64)
        })
        .column("rows_merged", "Steps merged", Unit::Count, |source| {
            source.report.format.is_jobs().then_some(source.report.rows_merged as f64)
        })
        .column("duplicate_records", "Duplicates", Unit::Count, |source| {
            source.report.format.is_jobs().then_some(source.duplicates as f64)
        })
        .column("rows_skipped", "Skipped", Unit::Count, |source| {
            source.report.document.is_none().then_some(source.report.rows_skipped as f64)
        })
        .done();
    page.table(table);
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
        source.diagnostics().filter(|own| source.report.refusal.is_some() || !is_shared(own)).collect()
    };
    let (plain, mut noted): (Vec<&Source>, Vec<&Source>) =
        sources.iter().partition(|source| own_notes(source).is_empty());
    if !plain.is_empty() {
        page.buttons(
            plain
                .iter()
                .map(|source| Button::new(&format!("Remove {}", source.report.name), Action::Remove(source.id))),
        );
    }
    noted.order_by_key(|source| source.report.refusal.is_none());
    for source in noted {
        page.section(&format!("file{}", source.id), &source.report.name);
        for diagnostic in own_notes(source) {
            page.diagnostic(&Diagnostic { file: diagnostic.line.map(|_| "First seen".to_owned()), ..diagnostic });
        }
        let again = (page.purpose == Purpose::Screen).then(|| question(page, source)).flatten();
        let again =
            again.map(|options| Button::primary("Read again", Action::Reread { upload: source.upload, options }));
        page.buttons(again.into_iter().chain([Button::new("Remove", Action::Remove(source.id))]));
    }
}

/// Each note that several loaded files have alike, once. One that points to a line stays with its file.
fn shared_notes(sources: &[Source]) -> Vec<Diagnostic> {
    let mut alike = Groups::<String, Vec<Diagnostic>>::default();
    for note in sources.iter().filter(|source| source.report.refusal.is_none()).flat_map(Source::diagnostics) {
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
    let key = |name: &str| format!("answer.{}.{name}", source.upload);
    let code = source.report.refusal.as_ref()?.code;
    let listed = |names: &[&str]| Input::Select(names.iter().map(|&name| (name.to_owned(), name.to_owned())).collect());
    let earlier_columns = (0..).map_while(|column| page.option(&key(&column.to_string())).map(str::to_owned));
    let mut options = ReadOptions {
        columns: Some(earlier_columns.collect::<Vec<_>>()).filter(|names| !names.is_empty()),
        metric: page.option(&key("metric")).map(str::to_owned),
        ..ReadOptions::default()
    };
    match (code, &source.report.preview) {
        (Code::NeedsColumns, Some(Preview { rows, guesses })) => {
            let (jobs, samples) = import::assignable_columns();
            let names: Vec<&str> = ["-"].into_iter().chain(jobs).chain(samples).collect();
            let mut preview = Table::of(&key("preview"), "First rows", rows);
            for column in 0..guesses.len() {
                preview.column(&column.to_string(), &format!("Column {}", column + 1), Unit::Text, |row| {
                    if row[column].is_empty() { " " } else { &*row[column] }
                });
            }
            page.add(Block::Table(preview.done()));
            let ask = |(column, guess): (usize, &String)| {
                page.input(&key(&column.to_string()), &format!("Column {}", column + 1), guess, listed(&names))
            };
            options.columns = Some(guesses.iter().enumerate().map(ask).collect());
        }
        (Code::NeedsMetric | Code::NoGpuMetric, _) => {
            let choices = import::telemetry::METRIC_CHOICES;
            options.metric = Some(page.input(&key("metric"), "Metric", choices[0], listed(&choices)));
        }
        (Code::NeedsDateOrder, _) => {
            options.date_order = page.choose(
                &key("order"),
                "Dates are",
                &[(DateOrder::DayFirst, "dmy", "Day first"), (DateOrder::MonthFirst, "mdy", "Month first")],
            )
        }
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
    let is_joined = scope.fleet().parties.all.iter().any(|party| matches!(party, Party::Job(_) | Party::Ambiguous));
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
    #[derive(Default)]
    struct Reading {
        series: crate::model::Set<(crate::model::DeviceLabels, crate::model::Owner)>,
        samples: f64,
        missing: f64,
        zeros: f64,
        sum: f64,
    }
    let mut groups = Groups::<(crate::SourceId, Metric), Reading>::default();
    for (source, series) in &scope.workspace.series {
        for metric in series.metrics() {
            let reading = groups.entry((*source, metric));
            reading.series.insert((series.device, series.owner));
            for (value, weight) in series.weighted(metric).map(|(value, weight)| (f64::from(value), weight as f64)) {
                *if value.is_nan() { &mut reading.missing } else { &mut reading.samples } += weight;
                reading.zeros += if value == 0.0 { weight } else { 0.0 };
                reading.sum += value.max(0.0) * weight;
            }
        }
    }
    Table::of("readings", "Readings", &groups.list)
        .column("file", "File", Unit::Text, |row| scope.workspace.source(row.0.0).map(|source| &*source.report.name))
        .column("metric", "Metric", Unit::Text, |row| row.0.1.column())
        .column("series", "Series", Unit::Count, |row| row.1.series.len() as f64)
        .column("samples", "Samples", Unit::Count, |row| row.1.samples)
        .column("missing", "Blank", Unit::Count, |row| row.1.missing)
        .column("zero_samples", "Zero", Unit::Count, |row| row.1.zeros)
        .column("mean", "Mean", Unit::Amount, |row| row.1.sum / row.1.samples)
        .note("Means are unweighted; ratios run from 0 to 1.")
        .done()
}
