//! The form that assigns a table's columns, with what the table comes to under the answers so far.

use super::charts::figure;
use super::{Builder, Choice};
use crate::contract::{Action, Block, Button, Filter, Input, Table, Unit, ViewOption};
use crate::diagnostic::{Code, Severity};
use crate::format::{amount, count, duration, plural, shorten};
use crate::import::mapping::{Kind, SKIP, Spec, Target, UNKNOWN_UNIT};
use crate::import::{self, DateOrder, Preview, ReadOptions};
use crate::query::{JobColumn, Measure, job_table};
use crate::settings::{Change, MAPPING_PREFIX};
use crate::{Scope, Source, Workspace};

const JOBS_SHOWN: usize = 5;

fn select(choices: impl IntoIterator<Item = (&'static str, &'static str)>) -> Input {
    Input::Select(choices.into_iter().map(|(key, label)| (key.to_owned(), label.to_owned())).collect())
}

/// Asks whether dates start with the day.
pub fn date_order(page: &mut Builder, upload: u32) -> Option<DateOrder> {
    let choices = [
        Choice::new(DateOrder::DayFirst, "dmy", "Day first"),
        Choice::new(DateOrder::MonthFirst, "mdy", "Month first"),
    ];
    page.choose(ViewOption::AnswerDateOrder(upload), "Dates are", &choices)
}

/// Gives the answers so far, unless the table cannot be read with them.
pub fn form(page: &mut Builder, source: &Source, Preview { rows, guesses }: &Preview) -> Option<ReadOptions> {
    let upload = source.upload;
    let mut first_rows = Table::of(&format!("answer.{upload}.preview"), "First rows", rows);
    for column in 0..guesses.len() {
        first_rows.column(&column.to_string(), &format!("Column {}", column + 1), Unit::Text, |row| {
            if row[column].is_empty() { " " } else { &*row[column] }
        });
    }
    page.add(Block::Table(first_rows.done()));
    let ask = |(column, guess): (usize, &String)| ask_column(page, upload, column, &rows[0][column], guess);
    let mut columns: Vec<String> = guesses.iter().enumerate().map(ask).collect();
    let counts_from_origin = |text: &&mut String| {
        Spec::of(text).target().is_some_and(|(own, unit)| own.kind() == Kind::Time && !unit.is_empty())
    };
    if let Some(first) = columns.iter_mut().find(counts_from_origin) {
        let origin =
            page.input(ViewOption::AnswerOrigin(upload), "Times count from (UTC)", "", Input::Text(Vec::new()));
        first.extend((!origin.trim().is_empty()).then(|| format!("@{}", origin.trim().replace(',', " "))));
    }
    if columns.iter().all(|column| column == SKIP) {
        page.text("If it is a table of jobs or of GPU samples, say what its columns hold.");
        return None;
    }
    let metric = page.option(ViewOption::AnswerMetric(upload)).map(str::to_owned);
    let mut options = ReadOptions { columns: Some(columns), metric, ..ReadOptions::default() };
    let mut trial = tried(page.scope, source, &options);
    if trial.sources().iter().any(|own| own.report.refusal.as_ref().is_some_and(|own| own.code == Code::NeedsDateOrder))
    {
        options.date_order = date_order(page, upload);
        trial = tried(page.scope, source, &options);
    }
    outcome(page, source, &trial.scope(&Filter::default())).then_some(options)
}

/// One entry of `--columns`. `heading` is the column's first cell.
fn ask_column(page: &mut Builder, upload: u32, column: usize, heading: &str, guess: &str) -> String {
    let (jobs, samples) = import::assignable_columns();
    let (guess, names) = (Spec::of(guess), [SKIP].into_iter().chain(jobs).chain(samples));
    let label = format!(
        "Column {} ({})",
        column + 1,
        if heading.is_empty() { "blank".to_owned() } else { shorten(heading, 24) }
    );
    let name =
        page.input(ViewOption::AnswerColumn(upload, column), &label, guess.name, select(names.map(|own| (own, own))));
    let Some(target) = Target::named(&name) else { return name };
    let (option, usual) =
        (ViewOption::AnswerUnit(upload, column, target.name()), if name == guess.name { guess.unit } else { "" });
    let plain = match target.kind() {
        Kind::Text => return name,
        Kind::Tres if name == guess.name && usual.is_empty() => return name,
        Kind::Tres => {
            let label = format!("Numbers of GPUs in {name}, if it has numbers for names");
            let ids = page.input(option, &label, "", Input::Text(Vec::new()));
            return target.with_unit(&ids.trim().replace([',', ' '], "+").replace("++", "+"));
        }
        Kind::Time => "a date, or epoch time",
        Kind::Span => "hours:minutes:seconds",
        Kind::Count => "a count",
        Kind::Share => "a fraction",
        Kind::Size => "as written, such as 4G",
        Kind::State => "words",
    };
    // A blank option stands for the default, so no unit needs a key of its own.
    let units = target.kind().units().iter().map(|unit| (unit.0, unit.1));
    let choices =
        (usual == UNKNOWN_UNIT).then_some((UNKNOWN_UNIT, "choose…")).into_iter().chain([(SKIP, plain)]).chain(units);
    let unit =
        page.input(option, &format!("Unit of {name}"), if usual.is_empty() { SKIP } else { usual }, select(choices));
    target.with_unit(if unit == SKIP { "" } else { &unit })
}

/// The start of the file, read apart from all that is loaded.
fn tried(scope: &Scope, source: &Source, options: &ReadOptions) -> Workspace {
    let mut trial = Workspace::default();
    let _ = trial.change(Change::new("timezone", scope.zone().name()));
    trial.load_with(&source.report.name, &source.report.trial.text, options);
    trial
}

/// False if nothing could be read.
fn outcome(page: &mut Builder, source: &Source, trial: &Scope) -> bool {
    let Some(read) = trial.workspace.sources().first() else { return false };
    if let Some(refusal) = &read.report.refusal {
        page.notice(Severity::Warning, refusal.cause(), "", Vec::new());
        // The next question comes once the file is read again.
        return matches!(refusal.code, Code::NeedsMetric | Code::NoGpuMetric);
    }
    let rows = plural(read.report.rows_read as f64, "row");
    page.text(match source.report.trial.is_whole {
        true => format!("Read like this, its {rows} come to:"),
        false => format!("Read like this, its first {rows} come to what follows. The file has more."),
    });
    let total =
        trial.total(&[Measure::Jobs, Measure::AllocatedGpuHours, Measure::CpuHours, Measure::WaitMedianSeconds]);
    let tile = |label: &str, measure: Measure, show: fn(f64) -> String| {
        figure(label, total.get(measure).map_or("unknown".to_owned(), show), "")
    };
    let period = figure("Period", trial.extent().map_or("unknown".to_owned(), |own| own.label(trial.zone())), "");
    let of_jobs = [
        tile("Jobs", Measure::Jobs, count),
        tile("GPU-hours", Measure::AllocatedGpuHours, amount),
        tile("CPU-hours", Measure::CpuHours, amount),
        tile("Median wait", Measure::WaitMedianSeconds, duration),
    ];
    page.add(Block::Figures(of_jobs.into_iter().filter(|_| trial.has_jobs()).chain([period]).collect()));
    use JobColumn::*;
    let (name, columns) =
        (format!("answer.{}.jobs", source.upload), [Id, User, State, Submit, Start, End, Elapsed, Cpus, Gpus]);
    let first: Vec<_> = trial.facets().counted.iter().copied().take(JOBS_SHOWN).collect();
    let mut jobs = job_table(trial, &name, "Its first jobs", &first, &columns).done();
    // These jobs are not loaded, so there is no page to lead to.
    jobs.rows.iter_mut().for_each(crate::contract::Row::lead_nowhere);
    page.table(jobs);
    for own in read.diagnostics().filter(|own| own.code != Code::ColumnsAssigned) {
        page.notice(own.severity, own.cause(), &own.remedy, Vec::new());
    }
    if import::mapping::is_by_name(&read.report.assignment) {
        page.text("The assignment is kept with the settings, and applies by itself to any table with this header.");
    }
    true
}

/// The assignments that the settings hold.
pub fn saved(page: &mut Builder) {
    let mappings = &page.scope.settings().mappings;
    if !mappings.is_empty() {
        page.section("mappings", "Columns of tables");
    }
    for (name, entries) in mappings {
        let used: Vec<&str> = entries.split(',').filter(|entry| !entry.ends_with("=-")).collect();
        page.text(format!("{name}: {}", used.join(", ")));
        page.buttons([Button::new(
            &format!("Forget {name}"),
            Action::Set(Change::new(format!("{MAPPING_PREFIX}{name}"), "")),
        )]);
    }
}
