//! The `idletally` command: the page's analyses, for scripts and for files too large for a browser.

// These macros panic where the output cannot be written.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod alerts;
mod analyze;
mod input;
mod output;
mod progress;
mod query;
mod reading;
mod report;
mod save;
mod sharing;
mod whatif;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// Find where the GPU-hours went, from Slurm sacct and DCGM exports.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Report use and waste
    Analyze(analyze::Arguments),
    /// Answer any question: measures by dimensions under a filter
    Query(query::Arguments),
    /// Replay the queue with more GPUs, without user limits, or under an idle policy
    Whatif(whatif::Arguments),
    /// Write a brief for leadership, or a statement for each group
    Report(report::Arguments),
    /// List whom to contact, and draft the notices
    Alerts(alerts::Arguments),
    /// Keep the data and the settings in one file, to add next month's exports to
    Save(save::Arguments),
    /// Write a pseudonymized bundle to share
    Anonymize(sharing::Anonymize),
    /// Show exactly what an export or a bundle holds
    Inspect(sharing::Inspect),
    /// Print a script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
}

pub enum Failure {
    Usage(String),
    Unusable(String),
    /// The output was written, without some of the input.
    Incomplete(String),
}

fn main() -> ExitCode {
    output::survive_size_limit();
    let outcome = match Command::parse() {
        Command::Analyze(arguments) => analyze::run(arguments),
        Command::Query(arguments) => query::run(arguments),
        Command::Whatif(arguments) => whatif::run(arguments),
        Command::Report(arguments) => report::run(arguments),
        Command::Alerts(arguments) => alerts::run(arguments),
        Command::Save(arguments) => save::run(arguments),
        Command::Anonymize(arguments) => sharing::anonymize(arguments),
        Command::Inspect(arguments) => sharing::inspect(arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "idletally", &mut script);
            output::emit(None, &script)
        }
    };
    progress::finish();
    let (code, message) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Unusable(message)) => (1, message),
        Err(Failure::Usage(message)) => (2, message),
        Err(Failure::Incomplete(message)) => (3, message),
    };
    tell(format_args!("idletally: {message}"));
    ExitCode::from(code)
}

/// One line on standard error. If that cannot be written, there is nobody to tell, and the work goes on.
pub fn tell(message: impl std::fmt::Display) {
    let line = idletally::format::printable(&message.to_string()) + "\n";
    let _ = progress::aside(|| std::io::stderr().write_all(line.as_bytes()));
}

pub fn report_diagnostics(scope: &idletally::Scope) {
    scope.diagnostics().iter().for_each(tell);
}

/// In epoch seconds.
pub fn now() -> i64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() as i64)
}
