//! `idletally analyze`.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use idletally::export::about;
use idletally::report::{self, Download, Options, ViewOption};
use idletally::{Scope, export};

use crate::Failure;
use crate::input::{Files, Input};
use crate::output::{Batch, emit, emit_csv};

const PARTS: [&str; 8] = ["overview", "waste", "top", "gpus", "usage", "queue", "change", "alerts"];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    Html,
    Xlsx,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The form of the report
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Write to this file, or - for standard output; for csv, a folder gets one file for each table, and about.txt
    #[arg(long)]
    out: Option<PathBuf>,
    /// Only this table, by its name in the JSON report
    #[arg(long)]
    table: Option<String>,
    /// Rows in the top-N tables
    #[arg(long, value_name = "N")]
    top: Option<u32>,
    /// The parts of an html or xlsx report [default: all but alerts]
    #[arg(long, value_name = "A,B,..", value_delimiter = ',', value_parser = PARTS, ignore_case = true)]
    parts: Vec<String>,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    if !arguments.parts.is_empty() && !matches!(arguments.format, Format::Html | Format::Xlsx) {
        return Err(Failure::Usage("--parts goes with --format html or xlsx".to_owned()));
    }
    let (mut workspace, filter, files) = arguments.input.load(&[])?;
    let scope = workspace.scope(&filter);
    crate::report_diagnostics(&scope);
    files.spare(arguments.out.as_deref())?;
    write(&scope, &arguments, &files)?;
    // The process ends here, which frees it faster.
    std::mem::forget(workspace);
    files.were_all_read()
}

fn write(scope: &Scope, arguments: &Arguments, files: &Files) -> Result<(), Failure> {
    let mut options: Options =
        arguments.top.map(|count| ViewOption::TopCount.set(count.to_string())).into_iter().collect();
    for part in PARTS.into_iter().filter(|_| !arguments.parts.is_empty()) {
        let is_chosen = arguments.parts.iter().any(|own| own.eq_ignore_ascii_case(part));
        options.extend([ViewOption::InReport(part.to_owned()).set(is_chosen.to_string())]);
    }
    let out = arguments.out.as_deref();
    if let Some(name) = &arguments.table {
        let tables = report::all_tables(scope, &options);
        let names = || tables.iter().map(|table| &*table.name).collect::<Vec<_>>().join(", ");
        let table = tables
            .iter()
            .find(|table| table.name == *name)
            .ok_or_else(|| Failure::Usage(format!("there is no table {name}; this data gives {}", names())))?;
        return match arguments.format {
            Format::Text => emit(out, format!("{}\n{}", export::text::table(table), about::text(scope)).as_bytes()),
            Format::Json => {
                let mut value = export::json::table(table);
                value["basis"] = about::json(scope);
                emit(out, format!("{value:#}\n").as_bytes())
            }
            Format::Csv => emit_csv(scope, out, &export::csv::table(table)),
            _ => Err(Failure::Usage("--table goes with --format text, json or csv".to_owned())),
        };
    }
    if let Some(folder) =
        out.filter(|out| arguments.format == Format::Csv && (out.is_dir() || out.to_string_lossy().ends_with('/')))
    {
        return write_folder(export::csv::files(scope, &options), folder, files);
    }
    let file = |what: Download| {
        export::download(scope, &what, &options, crate::now()).map(|file| file.bytes).map_err(Failure::Unusable)
    };
    let bytes = match arguments.format {
        Format::Text => export::text::report(scope, &options).into_bytes(),
        Format::Csv => return emit_csv(scope, out, &export::csv::all(scope, &options)),
        Format::Json => file(Download::Json)?,
        Format::Html => file(Download::Html)?,
        Format::Xlsx => file(Download::Workbook)?,
    };
    emit(out, &bytes)
}

fn write_folder(tables: Vec<export::File>, folder: &Path, files: &Files) -> Result<(), Failure> {
    let mut batch = Batch::default();
    batch.folder(folder)?;
    for table in tables {
        let path = folder.join(table.name);
        files.spare(Some(&path))?;
        batch.add(Some(&path), Cursor::new(table.bytes))?;
    }
    batch.commit()
}
