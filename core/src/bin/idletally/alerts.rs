//! `idletally alerts`: the administrators' reports, and the notices as files.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use idletally::Scope;
use idletally::alerts::summary;
use idletally::export::mail;

use crate::Failure;
use crate::input::Input;
use crate::output::Batch;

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
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    arguments.emails.as_deref().map_or(Ok(()), check_folder)?;
    let (mut workspace, filter, files) = arguments.input.load(arguments.config.as_slice())?;
    let scope = workspace.scope(&filter);
    crate::report_diagnostics(&scope);
    files.spare(arguments.out.as_deref())?;
    let mut batch = Batch::default();
    if let Some(folder) = &arguments.emails {
        add_messages(&scope, folder, &mut batch)?;
    }
    let report = match arguments.format {
        Format::Text => summary::text(&scope),
        Format::Json => format!("{:#}\n", summary::json(&scope)),
    };
    batch.add(arguments.out.as_deref(), Cursor::new(report))?;
    batch.commit()?;
    files.were_all_read()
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

fn add_messages(scope: &Scope, folder: &Path, batch: &mut Batch) -> Result<(), Failure> {
    let files = mail::messages(scope, crate::now()).map_err(Failure::Unusable)?;
    batch.folder(folder)?;
    for file in files {
        batch.add(Some(&folder.join(&file.name)), Cursor::new(file.bytes))?;
    }
    summary::unaddressed(scope).iter().for_each(|warning| crate::tell(format_args!("warning: {warning}")));
    Ok(())
}
