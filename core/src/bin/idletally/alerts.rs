//! `idletally alerts`: the administrators' reports, and the notices as files.

use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use idletally::Scope;
use idletally::alerts::summary;
use idletally::export::mail;

use crate::Failure;
use crate::input::Input;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// A Job Defense Shield config.yaml; without one, the built-in alerts run
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Write the report to a file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write each due notice and each report into this folder as an .eml file; nothing is sent
    #[arg(long, value_name = "DIR")]
    emails: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let (mut workspace, filter) = arguments.input.load(arguments.config.as_slice())?;
    let scope = workspace.scope(&filter);
    crate::report_diagnostics(&scope);
    if let Some(folder) = &arguments.emails {
        write_messages(&scope, folder)?;
    }
    let report = match arguments.format {
        Format::Text => summary::text(&scope),
        Format::Json => format!("{:#}\n", summary::json(&scope)),
    };
    crate::emit(arguments.out.as_deref(), report.as_bytes())
}

fn write_messages(scope: &Scope, folder: &Path) -> Result<(), Failure> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as i64);
    let files = mail::messages(scope, now).map_err(Failure::Unusable)?;
    std::fs::create_dir_all(folder).map_err(|error| Failure::Unusable(format!("{}: {error}", folder.display())))?;
    for file in &files {
        crate::emit(Some(&folder.join(&file.name)), &file.bytes)?;
    }
    let has_notices = files.iter().any(|file| file.name.starts_with("notice-"));
    if has_notices && scope.workspace().settings().mail_domain.is_empty() {
        eprintln!(
            "warning: no mail domain is set (email-domain-name, or mail.domain in the settings), so notices may lack a recipient"
        );
    }
    Ok(())
}
