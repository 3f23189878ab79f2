//! `idletally anonymize` and `idletally inspect`.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use idletally::export::bundle::{self, Category, Policy, Written};
use idletally::import::Document;
use idletally::{Scope, Workspace, export, report};

use crate::Failure;
use crate::input::Input;
use crate::output::{self, Access, Batch, Held, emit};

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

pub fn anonymize(arguments: Anonymize) -> Result<(), Failure> {
    check_outputs(&arguments)?;
    let (mut workspace, filter, files) = arguments.input.load(&[])?;
    arguments.outputs().try_for_each(|path| files.spare(Some(path)))?;
    let (mut held_key, held_aliases) =
        (hold(&arguments, &arguments.key_out)?, hold(&arguments, &arguments.aliases_out)?);
    let mut old_key = Vec::new();
    if let Some(path) = &arguments.key {
        let content = held_key.as_mut().filter(|_| arguments.updates_key()).map_or_else(|| fs::read(path), Held::read);
        old_key = content.map_err(|error| wrong_key(path, error))?;
        load_key(&mut workspace, path, &old_key)?;
    }
    let policy = Policy {
        kept: Category::ALL.iter().copied().filter(|category| arguments.keep.contains(category)).collect(),
        shifts_times: arguments.shift_times,
        is_aggregates_only: arguments.aggregates_only,
        smallest_group: arguments.smallest_group.unwrap_or(Policy::default().smallest_group),
        includes_prices: arguments.include_prices,
        reuses_key: arguments.key.is_some(),
    };
    let mut zip = output::scratch_beside(&arguments.out)?;
    let written = write(&workspace.scope(&filter), &policy, &zip, &arguments.out)?;
    // The check reads everything again, and should not need room for both.
    drop(workspace);
    let receipt = bundle::verify(&mut BufReader::new(&zip), &written.claim);
    if !receipt.is_passed {
        let reasons: Vec<_> = receipt.failures().map(idletally::format::printable).collect();
        return Err(Failure::Unusable(format!("A check failed, and no bundle was written. {}", reasons.join(" "))));
    }
    let (mut batch, summary) = (Batch::default(), export::text::sections(&receipt.sections));
    // The key goes first, so that no bundle is ever without it.
    for (held, content) in [(held_key, &written.key_file), (held_aliases, &written.alias_table)] {
        held.map_or(Ok(()), |held| batch.update(held, content.as_bytes(), Access::Private))?;
    }
    if let Some((path, html)) = arguments.receipt.as_deref().zip(receipt.printable()) {
        batch.add(Some(path), html.as_bytes())?;
    }
    zip.rewind().map_err(output::cannot_write(&arguments.out))?;
    batch.add(Some(&arguments.out), zip)?;
    batch.add(None, io::Cursor::new(summary))?;
    batch.commit()?;
    if arguments.key_out.is_none() && written.key_file.as_bytes() != old_key {
        crate::tell(arguments.unsaved_key_note());
    }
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

    fn unsaved_key_note(&self) -> String {
        let path = self.key.clone().unwrap_or_else(|| self.out.with_extension("key.json"));
        let flag = format!("--key-out {}", idletally::format::shell_word(&path.to_string_lossy()));
        match self.key {
            Some(_) => format!("note: The key file was not updated. Add {flag} to turn new aliases back into names."),
            None => {
                format!("note: The key was not saved. Add {flag} to turn aliases back into names, or to reuse them.")
            }
        }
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
    let mut secrets = arguments.secrets();
    let taken = secrets.find(|path| fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0));
    taken.map_or(Ok(()), |path| Err(already_there(path)))
}

fn already_there(secret: &Path) -> Failure {
    Failure::Usage(format!(
        "{} exists, and may be the only way back to the names in an earlier bundle. Choose another name, or remove \
         it. To use a key again, pass it as --key.",
        secret.display()
    ))
}

/// Another run may have written it while the data was being read.
fn hold(arguments: &Anonymize, path: &Option<PathBuf>) -> Result<Option<Held>, Failure> {
    let Some(path) = path else { return Ok(None) };
    let held = Held::take(path)?;
    let must_be_new = arguments.secrets().any(|secret| secret == path);
    if must_be_new && !held.is_empty() { Err(already_there(path)) } else { Ok(Some(held)) }
}

fn wrong_key(path: &Path, why: impl std::fmt::Display) -> Failure {
    Failure::Usage(format!("--key {}: {why}", path.display()))
}

fn load_key(workspace: &mut Workspace, path: &Path, content: &[u8]) -> Result<(), Failure> {
    workspace.load(&path.to_string_lossy(), content);
    match workspace.sources().last().map(|source| (&source.report.document, &source.report.refusal)) {
        Some((Some(Document::Key(_)), _)) => Ok(()),
        Some((_, Some(refusal))) => Err(wrong_key(path, refusal.cause())),
        _ => Err(wrong_key(path, "This is not a key file.")),
    }
}

fn write(scope: &Scope, policy: &Policy, file: &File, path: &Path) -> Result<Written, Failure> {
    crate::report_diagnostics(scope);
    let mut key = [0; 32];
    getrandom::fill(&mut key)
        .map_err(|error| Failure::Unusable(format!("There is no random source for a key: {error}.")))?;
    let mut out = BufWriter::new(Patient { file, error: None });
    let written = bundle::write(scope, policy, key, &mut out).map_err(Failure::Unusable)?;
    let error = out.flush().err().or_else(|| out.get_mut().error.take());
    error.map_or(Ok(written), |error| Err(output::cannot_write(path)(error)))
}

/// Keeps the first error for later. The zip library would print it when dropped, and the library's message has no path.
struct Patient<'a> {
    file: &'a File,
    error: Option<io::Error>,
}

impl Write for Patient<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.error = self.error.take().or_else(|| self.file.write_all(bytes).err());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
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
