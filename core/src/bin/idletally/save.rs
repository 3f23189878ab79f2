//! `idletally save`.

use std::fs::File;
use std::io::{BufReader, BufWriter, IsTerminal, Seek};
use std::path::{Path, PathBuf};

use idletally::import::{self, Format, ReadOptions};
use idletally::{Upload, Workspace, format};

use crate::Failure;
use crate::input::{Files, Input};
use crate::output::{self, Access, Batch, Held};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The workspace to write, such as site.idletally; it may be one of the inputs
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Leave out a file that a workspace holds, by its name in `idletally inspect`
    #[arg(long, value_name = "NAME")]
    remove: Vec<String>,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let out = &arguments.out;
    if output::is_dash(out) && std::io::stdout().is_terminal() {
        return Err(Failure::Usage("a workspace is not text; give --out FILE".to_owned()));
    }
    // Before reading, so that two runs that each add a month lose neither.
    let held = Held::take(out)?;
    let (mut workspace, filter, files) = arguments.input.load(&[])?;
    let sent = workspace.opening_filter();
    if filter.period != sent.period {
        crate::tell(
            "note: a workspace keeps its files whole, also outside the period. Give the period when you read it.",
        );
    }
    if filter.terms != sent.terms {
        return Err(Failure::Usage("a workspace keeps its files whole. Give the filter when you read it.".to_owned()));
    }
    arguments.remove.iter().try_for_each(|name| remove(&mut workspace, name))?;
    crate::report_diagnostics(&workspace.scope(&filter));
    check_output(&workspace, &files, out)?;

    let mut scratch = if out.is_file() || !out.exists() && !output::is_dash(out) {
        output::scratch_beside(out)?
    } else {
        tempfile::tempfile().map_err(output::cannot_write(out))?
    };
    workspace.save(&mut BufWriter::new(&scratch)).map_err(output::cannot_write(out))?;
    let note = workspace.saving_note();
    // The check reads everything again, and should not need room for both.
    drop(workspace);
    let saved =
        open(&mut scratch).map_err(|why| Failure::Unusable(format!("nothing was saved, as a check failed: {why}")))?;
    scratch.rewind().map_err(output::cannot_write(out))?;
    let mut batch = Batch::default();
    batch.update(held, scratch, Access::Usual)?;
    batch.commit()?;
    crate::tell(format_args!("Saved {} in {}. {note}", format::plural(saved.len() as f64, "file"), out.display()));
    files.were_all_read()
}

fn remove(workspace: &mut Workspace, name: &str) -> Result<(), Failure> {
    let named = workspace.sources().iter().filter(|source| source.report.name == name);
    let ids: Vec<_> = named.map(|source| source.id).collect();
    if ids.is_empty() {
        let names: Vec<&str> = workspace.sources().iter().map(|source| &*source.report.name).collect();
        let names = format::shorten(&names.join(", "), 400);
        return Err(Failure::Usage(format!("no file is called {name}; there are {names}")));
    }
    ids.into_iter().for_each(|id| workspace.remove(id));
    if workspace.has_data() { Ok(()) } else { Err(Failure::Usage(format!("without {name}, there is nothing to save"))) }
}

/// The name and the rows of each file in a workspace, or why it does not open.
fn open(file: &mut File) -> Result<Vec<(String, u64)>, String> {
    file.rewind().map_err(|error| error.to_string())?;
    let (mut workspace, mut upload) = (Workspace::default(), Upload::new(0, 1));
    import::read("", &mut BufReader::new(file), &ReadOptions::default(), &mut |event| {
        workspace.accept(&mut upload, 0, event)
    });
    workspace.commit(upload);
    let reports = workspace.sources().iter().map(|source| &source.report);
    reports
        .map(|own| own.refusal.as_ref().map_or(Ok((own.name.clone(), own.rows_read)), |why| Err(why.cause())))
        .collect()
}

/// A workspace may be all that is left of past months, so none is replaced by one that lacks them.
fn check_output(workspace: &Workspace, files: &Files, out: &Path) -> Result<(), Failure> {
    let reports = || workspace.sources().iter().map(|source| &source.report);
    if let Some(refused) = reports().find(|report| report.format == Format::Workspace) {
        return Err(Failure::Unusable(format!("nothing was saved, as {} could not be opened.", refused.name)));
    }
    if !output::is_workspace(out) {
        return files.spare(Some(out));
    }
    if files.include(out) {
        return Ok(());
    }
    let old = File::open(out).map_err(|error| error.to_string()).and_then(|mut file| open(&mut file));
    let is_lost = |(name, rows): &&(String, u64)| !reports().any(|own| own.name == *name && own.rows_read == *rows);
    let what = match old.as_ref().map(|old| old.iter().find(is_lost)) {
        Ok(None) => return Ok(()),
        Ok(Some((name, _))) => format!("holds {name}, which would be lost. Name it as an input too"),
        Err(_) => "cannot be opened, and would be lost. Move it away".to_owned(),
    };
    Err(Failure::Usage(format!("{} is a workspace that {what}, or choose another name.", out.display())))
}
