//! `idletally alerts`: the administrators' reports, and the notices as files.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use idletally::alerts::{log, reports, summary};
use idletally::export::{self, about, mail};
use idletally::import::Document;
use idletally::report::Table;
use idletally::settings::{Change, LONGEST_TEMPLATE};
use idletally::{Scope, Source, Workspace};

use crate::Failure;
use crate::input::Input;
use crate::output::{self, Access, Batch, Held};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// A Job Defense Shield config.yaml; without one, the built-in alerts run
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The form of the report
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Write the report to a file, or - for standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write each due notice and each report as an .eml file into this folder, which must hold none yet; nothing is sent
    #[arg(long, value_name = "DIR")]
    emails: Option<PathBuf>,
    /// Add these of Job Defense Shield's reports
    #[arg(long, value_name = "A,B,..", value_delimiter = ',', value_parser = reports::NAMES)]
    report: Vec<String>,
    /// Write one message for each person, in place of a notice for each alert
    #[arg(long)]
    digest: bool,
    /// The contact log. Whoever it has paused or excused gets no message; a missing file is an empty log
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Add those who are due to the log, dated at the end of the window
    #[arg(long, requires = "log")]
    record: bool,
    /// Note in the log that a user or a namespace gets no message before a day; may be repeated
    #[arg(long, value_name = "NAME=DATE", requires = "log")]
    excuse: Vec<String>,
    /// Why they are excused
    #[arg(long, value_name = "TEXT", requires = "excuse")]
    note: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    arguments.emails.as_deref().map_or(Ok(()), check_folder)?;
    let is_log_written = arguments.record || !arguments.excuse.is_empty();
    // Before reading, so that two runs at once do not both write to the same people.
    let held = arguments.log.as_deref().filter(|_| is_log_written).map(Held::take).transpose()?;
    let (mut workspace, filter, files) = arguments.input.load(arguments.config.as_slice())?;
    read_log(&mut workspace, arguments.log.as_deref())?;
    for excuse in &arguments.excuse {
        let (name, until) = excuse.rsplit_once('=').unwrap_or((excuse, ""));
        let note = arguments.note.as_deref().unwrap_or_default();
        let change = log::excusing(&workspace.scope(&filter), name, until, note);
        change
            .and_then(|change| workspace.change(change))
            .map_err(|why| Failure::Usage(format!("--excuse NAME=DATE: {why}")))?;
    }
    arguments.config.iter().try_for_each(|config| read_templates(&mut workspace, config))?;
    let scope = workspace.scope(&filter);
    crate::report_diagnostics(&scope);
    files.spare(arguments.out.as_deref())?;
    if arguments.out.iter().zip(&arguments.log).any(|(out, log)| output::is_same_file(out, log)) {
        return Err(Failure::Usage("--out would overwrite the contact log. Choose another name.".to_owned()));
    }
    let mut batch = Batch::default();
    if let Some(folder) = &arguments.emails {
        add_messages(&scope, folder, arguments.digest, &mut batch)?;
    }
    let judged = about::within_alert_days(&scope);
    let tables = arguments.report.iter().flat_map(|name| reports::tables(&scope, name));
    let report = match arguments.format {
        Format::Text => {
            let tables: String =
                tables.map(|own| format!("{}\n\n{}\n", own.title, export::text::table(&shown(&own)))).collect();
            format!("{}\n{tables}{}", summary::text(&scope), about::text(&judged))
        }
        Format::Json => {
            let mut value = summary::json(&scope);
            value["reports"] =
                serde_json::Value::Object(tables.map(|own| (own.name.clone(), export::json::table(&own))).collect());
            value["basis"] = about::json(&judged);
            format!("{value:#}\n")
        }
    };
    batch.add(arguments.out.as_deref(), Cursor::new(report))?;
    if arguments.record {
        log::postdating(&scope).iter().for_each(|warning| crate::tell(format_args!("warning: {warning}")));
        let change = log::recording(&scope);
        change.and_then(|change| workspace.change(change)).map_err(Failure::Unusable)?;
    }
    if let Some(held) = held {
        batch.update(held, Cursor::new(log::write(workspace.settings())), Access::Usual)?;
    }
    batch.commit()?;
    files.were_all_read()
}

/// A log that cannot be read stops the run, as those whom it pauses would be written to again.
fn read_log(workspace: &mut Workspace, path: Option<&Path>) -> Result<(), Failure> {
    let earlier = workspace.sources().len();
    if let Some(path) = path {
        match std::fs::read(path) {
            Ok(bytes) if bytes.trim_ascii().is_empty() => {}
            Ok(bytes) => workspace.load(&path.display().to_string(), &bytes),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            Err(error) => return Err(Failure::Usage(format!("cannot read the log {}: {error}", path.display()))),
        }
    }
    for (index, Source { report, .. }) in workspace.sources().iter().enumerate() {
        match &report.refusal {
            Some(refusal) if report.format.is_contacts() => {
                return Err(Failure::Usage(refusal.clone().in_file(&report.name).to_string()));
            }
            _ if index >= earlier && report.format != idletally::import::Format::ContactLog => {
                let remedy = "Name the file that --record wrote, or a new one";
                return Err(Failure::Usage(format!("{} is no contact log. {remedy}.", report.name)));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Rankings are cut to their first rows, and the sums of usage stay whole.
fn shown(table: &Table) -> Table {
    table.excerpt(if table.columns.iter().any(|column| column.key == "cpu_share") {
        usize::MAX
    } else {
        table.first_rows
    })
}

/// Only the files that this configuration names, since a workspace from elsewhere could name any. One that is not found
/// is left to the diagnostics.
fn read_templates(workspace: &mut Workspace, config: &Path) -> Result<(), Failure> {
    let reports = workspace.sources().iter().map(|source| &source.report);
    let own = reports.rev().find(|report| Path::new(&report.name) == config).and_then(|own| own.document.clone());
    let (Some(Document::Settings(changes)), Some(folder)) = (own, config.parent()) else { return Ok(()) };
    for Change { key, value } in &changes {
        let Some(key) = key.strip_suffix(".email_file").map(|rule| format!("{rule}.email_template")) else { continue };
        let (given, name) = (Path::new(value), Path::new(value).file_name().unwrap_or_default());
        // The configuration may have been copied here with its texts.
        let places = [given.to_owned(), folder.join(given), folder.join(name), folder.join("email").join(name)];
        let Some(path) = places.iter().find(|path| path.is_file()).filter(|_| changes.iter().all(|own| own.key != key))
        else {
            continue;
        };
        let text = std::fs::metadata(path).and_then(|own| match own.len() > LONGEST_TEMPLATE as u64 {
            true => Err(std::io::Error::other(format!("it has over {} KiB", LONGEST_TEMPLATE >> 10))),
            false => std::fs::read_to_string(path),
        });
        let refusal =
            |why| format!("the email_file {} cannot be read: {why}. It must be a text in UTF-8.", path.display());
        workspace
            .change(Change::new(key, text.map_err(|why| Failure::Usage(refusal(why)))?))
            .map_err(Failure::Usage)?;
    }
    Ok(())
}

/// A loop that sends the folder's messages would send an earlier run's again.
fn check_folder(folder: &Path) -> Result<(), Failure> {
    let is_message =
        |name: &String| ["notice-", "report-"].iter().any(|kind| name.starts_with(kind)) && name.ends_with(".eml");
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    match entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).find(is_message) {
        None => Ok(()),
        Some(name) => Err(Failure::Usage(format!(
            "{} holds messages of an earlier run, such as {name}, which could be sent again. Remove them, or give \
             --emails a new folder.",
            folder.display()
        ))),
    }
}

fn add_messages(scope: &Scope, folder: &Path, is_digest: bool, batch: &mut Batch) -> Result<(), Failure> {
    let files =
        if is_digest { mail::digests } else { mail::messages }(scope, crate::now()).map_err(Failure::Unusable)?;
    batch.folder(folder)?;
    for file in files {
        batch.add(Some(&folder.join(&file.name)), Cursor::new(file.bytes))?;
    }
    summary::unaddressed(scope).iter().for_each(|warning| crate::tell(format_args!("warning: {warning}")));
    Ok(())
}
