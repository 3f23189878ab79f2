//! `idletally analyze`.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use idletally::report::{self, Download, Options, ViewOption};
use idletally::{Scope, export};

use crate::Failure;
use crate::input::{Files, Input};
use crate::output::{Batch, emit};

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
    /// Write to this file, or - for standard output; for csv, a folder gets one file for each table
    #[arg(long)]
    out: Option<PathBuf>,
    /// Only this table, by its name in the JSON report
    #[arg(long)]
    table: Option<String>,
    /// Rows in the top-N tables
    #[arg(long, value_name = "N")]
    top: Option<u32>,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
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
    let options: Options = arguments.top.map(|count| ViewOption::TopCount.set(count.to_string())).into_iter().collect();
    let out = arguments.out.as_deref();
    if let Some(name) = &arguments.table {
        let tables = report::all_tables(scope, &options);
        let names = || tables.iter().map(|table| &*table.name).collect::<Vec<_>>().join(", ");
        let table = tables
            .iter()
            .find(|table| table.name == *name)
            .ok_or_else(|| Failure::Usage(format!("there is no table {name}; this data gives {}", names())))?;
        return match arguments.format {
            Format::Text => emit(out, export::text::table(table).as_bytes()),
            Format::Json => emit(out, format!("{:#}\n", export::json::table(table)).as_bytes()),
            Format::Csv => emit(out, &export::csv::table(table)),
            _ => Err(Failure::Usage("--table goes with --format text, json or csv".to_owned())),
        };
    }
    if let Some(folder) =
        out.filter(|out| arguments.format == Format::Csv && (out.is_dir() || out.to_string_lossy().ends_with('/')))
    {
        return write_folder(&report::all_tables(scope, &options), folder, files);
    }
    let file = |what: Download| {
        export::download(scope, &what, &options, crate::now()).map(|file| file.bytes).map_err(Failure::Unusable)
    };
    let bytes = match arguments.format {
        Format::Text => export::text::report(scope, &options).into_bytes(),
        Format::Csv => export::csv::all(scope, &options),
        Format::Json => file(Download::Json)?,
        Format::Html => file(Download::Html)?,
        Format::Xlsx => file(Download::Workbook)?,
    };
    emit(out, &bytes)
}

fn write_folder(tables: &[report::Table], folder: &Path, files: &Files) -> Result<(), Failure> {
    let mut batch = Batch::default();
    batch.folder(folder)?;
    for table in tables {
        let path = folder.join(idletally::format::file_name(&table.name) + ".csv");
        files.spare(Some(&path))?;
        batch.add(Some(&path), Cursor::new(export::csv::table(table)))?;
    }
    batch.commit()
}
