//! `idletally alerts`: the administrators' reports, and the notices as files.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use idletally::alerts::{log, summary};
use idletally::export::{about, mail};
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
    let report = match arguments.format {
        Format::Text => format!("{}\n{}", summary::text(&scope), about::text(&judged)),
        Format::Json => {
            let mut value = summary::json(&scope);
            value["basis"] = about::json(&judged);
            format!("{value:#}\n")
        }
    };
    batch.add(arguments.out.as_deref(), Cursor::new(report))?;
    if arguments.record {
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
