//! `idletally anonymize` and `idletally inspect`.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use idletally::export::bundle::{self, Category, Policy, Receipt, Written};
use idletally::import::Document;
use idletally::{Scope, Workspace, export, report};

use crate::Failure;
use crate::input::Input;
use crate::output::{self, Provisional, emit};

#[derive(Args)]
pub struct Anonymize {
    #[command(flatten)]
    input: Input,
    /// The zip to write
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,
    /// Keep the real names of these categories
    #[arg(long, value_name = "CATEGORY,..", value_delimiter = ',', value_parser = category_parser())]
    keep: Vec<Category>,
    /// Shift all times by one secret number of weeks
    #[arg(long)]
    shift_times: bool,
    /// Write sums by group, and no records
    #[arg(long)]
    aggregates_only: bool,
    /// Merge groups with fewer users than this
    #[arg(long, value_name = "N", requires = "aggregates_only", value_parser = clap::value_parser!(u32).range(2..))]
    smallest_group: Option<u32>,
    /// Put the prices into the bundle
    #[arg(long)]
    include_prices: bool,
    /// Reuse the key file of an earlier bundle, for the same aliases
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Save the key file, which turns aliases back into names; it must be new, or the file of --key
    #[arg(long, value_name = "FILE")]
    key_out: Option<PathBuf>,
    /// Save every alias with its original, as CSV
    #[arg(long, value_name = "FILE")]
    aliases_out: Option<PathBuf>,
    /// Save the receipt as printable HTML
    #[arg(long, value_name = "FILE")]
    receipt: Option<PathBuf>,
}

#[derive(Args)]
pub struct Inspect {
    #[command(flatten)]
    input: Input,
    /// The form of the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Write to a file and not to standard output
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    /// The table of columns
    Csv,
    Html,
}

fn category_parser() -> impl TypedValueParser<Value = Category> {
    let named =
        |key: String| Category::ALL.iter().copied().find(|category| category.key() == key).ok_or("unknown category");
    PossibleValuesParser::new(Category::ALL.iter().map(|category| category.key())).try_map(named)
}

fn failed(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::Unusable(format!("{}: {error}", path.display()))
}

pub fn anonymize(arguments: Anonymize) -> Result<(), Failure> {
    check_outputs(&arguments)?;
    let (mut workspace, filter, files) = arguments.input.load(&[])?;
    arguments.outputs().try_for_each(|path| files.spare(Some(path)))?;
    if let Some(path) = &arguments.key {
        load_key(&mut workspace, path)?;
    }
    let policy = Policy {
        kept: Category::ALL.iter().copied().filter(|category| arguments.keep.contains(category)).collect(),
        shifts_times: arguments.shift_times,
        is_aggregates_only: arguments.aggregates_only,
        smallest_group: arguments.smallest_group.unwrap_or(Policy::default().smallest_group),
        includes_prices: arguments.include_prices,
        reuses_key: arguments.key.is_some(),
    };
    let out = &arguments.out;
    let unchecked = Provisional::beside(out);
    let written = write(&workspace.scope(&filter), &policy, File::create_new(&unchecked.0).map_err(failed(out))?)?;
    // The check reads everything again, and should not need room for both.
    drop(workspace);
    let receipt = bundle::verify(&mut BufReader::new(File::open(&unchecked.0).map_err(failed(out))?), &written.claim);
    if !receipt.is_passed {
        let reasons: Vec<_> = receipt.failures().map(idletally::format::printable).collect();
        return Err(Failure::Unusable(format!("A check failed, and no bundle was written. {}", reasons.join(" "))));
    }
    save_companions(&arguments, &written, &receipt)?;
    fs::rename(&unchecked.0, out).map_err(failed(out))?;
    if arguments.key.is_none() && arguments.key_out.is_none() {
        eprintln!("note: The key was not saved. Use --key-out to turn aliases back into names, or to reuse them.");
    }
    emit(None, export::text::sections(&receipt.sections).as_bytes())?;
    files.were_all_read()
}

impl Anonymize {
    /// Whether `--key-out` is the reused key file, which keeps its key and only gains aliases.
    fn updates_key(&self) -> bool {
        self.key.as_ref().zip(self.key_out.as_ref()).is_some_and(|(key, out)| output::is_same_file(key, out))
    }

    /// Those that hold real names, and can be made again only from the key of their own bundle.
    fn secrets(&self) -> impl Iterator<Item = &PathBuf> {
        self.key_out.iter().filter(|_| !self.updates_key()).chain(&self.aliases_out)
    }

    fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.secrets().chain(&self.receipt).chain([&self.out])
    }
}

fn check_outputs(arguments: &Anonymize) -> Result<(), Failure> {
    let wrong = |why: &str| Err(Failure::Usage(why.to_owned()));
    // One path for two could put the key in the bundle's place.
    let paths: Vec<_> = arguments.outputs().chain(&arguments.key).collect();
    if (1..paths.len()).any(|index| paths[..index].iter().any(|other| output::is_same_file(other, paths[index]))) {
        return wrong("The bundle, the key, the alias table and the receipt each need a file of their own.");
    }
    if output::is_dash(&arguments.out) || fs::metadata(&arguments.out).is_ok_and(|found| !found.is_file()) {
        return wrong("--out must be a regular file, as the bundle is checked before it is released.");
    }
    if arguments.outputs().any(|path| output::is_dash(path)) {
        return wrong("--key-out, --aliases-out and --receipt take a file, as standard output has the receipt.");
    }
    match arguments.secrets().find(|path| fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0)) {
        None => Ok(()),
        Some(path) => wrong(&format!(
            "{} exists, and may be the only way back to the names in an earlier bundle. Choose another name, or \
             remove it. To use a key again, pass it as --key.",
            path.display()
        )),
    }
}

fn load_key(workspace: &mut Workspace, path: &Path) -> Result<(), Failure> {
    let wrong = |why: String| Failure::Usage(format!("--key {}: {why}", path.display()));
    workspace.load(&path.to_string_lossy(), &fs::read(path).map_err(|error| wrong(error.to_string()))?);
    match workspace.sources().last().map(|source| (&source.report.document, &source.report.refusal)) {
        Some((Some(Document::Key(_)), _)) => Ok(()),
        Some((_, Some(refusal))) => Err(wrong(refusal.cause())),
        _ => Err(wrong("This is not a key file.".to_owned())),
    }
}

fn write(scope: &Scope, policy: &Policy, file: File) -> Result<Written, Failure> {
    crate::report_diagnostics(scope);
    let mut key = [0; 32];
    getrandom::fill(&mut key)
        .map_err(|error| Failure::Unusable(format!("There is no random source for a key: {error}.")))?;
    bundle::write(scope, policy, key, &mut BufWriter::new(file)).map_err(Failure::Unusable)
}

fn save_companions(arguments: &Anonymize, written: &Written, receipt: &Receipt) -> Result<(), Failure> {
    for (path, content) in [(&arguments.key_out, &written.key_file), (&arguments.aliases_out, &written.alias_table)] {
        if let Some(path) = path {
            output::write_private(path, content.as_bytes()).map_err(failed(path))?;
        }
    }
    match arguments.receipt.as_deref().zip(receipt.printable()) {
        Some((path, html)) => emit(Some(path), html.as_bytes()),
        None => Ok(()),
    }
}

pub fn inspect(mut arguments: Inspect) -> Result<(), Failure> {
    arguments.input.inspect = true;
    let (mut workspace, filter, files) = arguments.input.load(&[])?;
    let scope = workspace.scope(&filter);
    crate::report_diagnostics(&scope);
    files.spare(arguments.out.as_deref())?;
    let sections = report::inspect(&scope);
    let bytes = match arguments.format {
        Format::Text => export::text::sections(&sections).into_bytes(),
        Format::Html => export::html::document("What is in the files", &sections).into_bytes(),
        Format::Csv => report::tables(&sections)
            .find(|table| table.name == "inspect_columns")
            .map(export::csv::table)
            .unwrap_or_default(),
        Format::Json => {
            let tables: serde_json::Map<_, _> =
                report::tables(&sections).map(|table| (table.name.clone(), export::json::table(table))).collect();
            format!("{:#}\n", serde_json::json!({ "schema": 1, "tables": tables })).into_bytes()
        }
    };
    emit(arguments.out.as_deref(), &bytes)?;
    files.were_all_read()
}
