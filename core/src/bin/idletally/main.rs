//! The `idletally` command: the page's analyses, for scripts and for files too large for a browser.

mod alerts;
mod analyze;
mod input;
mod sharing;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

/// Find where the GPU-hours went, from Slurm sacct and DCGM exports.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Report use and waste
    Analyze(analyze::Arguments),
    /// List whom to contact, and draft the notices
    Alerts(alerts::Arguments),
    /// Write a pseudonymized bundle to share
    Anonymize(sharing::Anonymize),
    /// Show exactly what an export or a bundle holds
    Inspect(sharing::Inspect),
}

pub enum Failure {
    Usage(String),
    Unusable(String),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Analyze(arguments) => analyze::run(arguments),
        Command::Alerts(arguments) => alerts::run(arguments),
        Command::Anonymize(arguments) => sharing::anonymize(arguments),
        Command::Inspect(arguments) => sharing::inspect(arguments),
    };
    let (code, message) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Unusable(message)) => (1, message),
        Err(Failure::Usage(message)) => (2, message),
    };
    eprintln!("idletally: {}", idletally::format::printable(&message));
    ExitCode::from(code)
}

/// Writes to a file, or to standard output.
pub fn emit(out: Option<&Path>, bytes: &[u8]) -> Result<(), Failure> {
    let written = out.map_or_else(|| std::io::stdout().write_all(bytes), |path| std::fs::write(path, bytes));
    match written {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(Failure::Unusable(format!(
            "cannot write {}: {error}",
            out.unwrap_or(Path::new("the output")).display()
        ))),
        _ => Ok(()),
    }
}

pub fn report_diagnostics(scope: &idletally::Scope) {
    scope.diagnostics().iter().for_each(|diagnostic| eprintln!("{diagnostic}"));
}
