//! `idletally report`.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use idletally::Scope;
use idletally::export::brief;
use idletally::export::statements::{self, Form};
use idletally::query::{By, Condition};

use crate::Failure;
use crate::input::{Files, Input};
use crate::output::{Batch, emit, is_dash};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    /// Two printed pages for leadership
    Brief,
    /// Hours, charges and waste, for each group
    Statement,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Html,
    Xlsx,
    Json,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The document
    #[arg(long, value_enum)]
    kind: Kind,
    /// A dimension of who: one of the organization's, account, user, namespace, .. [default: the first of these]
    #[arg(long, value_name = "KEY")]
    per: Option<String>,
    /// The title of a brief
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// A few lines below it
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Let a brief name individuals
    #[arg(long)]
    names: bool,
    /// Terms that must all hold, as in idletally query: department=Physics
    #[arg(long = "where", value_name = "TERMS", help_heading = "Filters")]
    conditions: Vec<String>,
    /// The form of the document; xlsx is for statements
    #[arg(long, value_enum, default_value = "html")]
    format: Format,
    /// The file of a brief, or the folder of statements; JSON also goes to one file named *.json
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    arguments.check()?;
    let (mut workspace, filter, files) = arguments.input.load(&[])?;
    let scope = workspace.scope(&filter);
    crate::report_diagnostics(&scope);
    let (more, wrong) = (scope.org_dimensions(), |error: idletally::query::Error| Failure::Usage(error.to_string()));
    let per = arguments.per.as_deref().map(|key| By::parse_among(key, &more)).transpose().map_err(wrong)?;
    if let Some(per) = per.filter(|per| !per.is_of_who()) {
        let keys: Vec<&str> = statements::dimensions(&scope).iter().map(|by| by.key()).collect();
        return Err(Failure::Usage(format!("--per {} does not say who; this data has {}", per.key(), keys.join(", "))));
    }
    let mut query = idletally::query::Query::default();
    for terms in &arguments.conditions {
        query.conditions.extend(Condition::parse_among(terms, &more).map_err(wrong)?);
    }
    query.resolve_aliases(scope.workspace());
    let scope = scope.narrowed(&query.conditions);
    match arguments.kind {
        Kind::Brief => arguments.write_brief(&scope, per, &files)?,
        Kind::Statement => arguments.write_statements(&scope, per, &files)?,
    }
    // The process ends here, which frees it faster.
    std::mem::forget(workspace);
    files.were_all_read()
}

impl Arguments {
    fn check(&self) -> Result<(), Failure> {
        let fault = match self.kind {
            Kind::Brief if self.format == Format::Xlsx => "a brief is html or json",
            Kind::Statement if self.title.is_some() || self.note.is_some() || self.names => {
                "--title, --note and --names are for --kind brief"
            }
            Kind::Statement if self.format != Format::Json && self.out.as_deref().is_none_or(is_dash) => {
                "statements are a file each; give --out DIR, or --format json"
            }
            _ => return Ok(()),
        };
        Err(Failure::Usage(fault.to_owned()))
    }

    fn write_brief(&self, scope: &Scope, per: Option<By>, files: &Files) -> Result<(), Failure> {
        let mut request = brief::Request::default();
        (request.title, request.note) = (self.title.clone().unwrap_or_default(), self.note.clone().unwrap_or_default());
        (request.per, request.names_individuals) = (per, self.names);
        let options = request.options(scope).map_err(Failure::Usage)?;
        files.spare(self.out.as_deref())?;
        let text = match self.format {
            Format::Json => brief::json(scope, &options).map(|json| format!("{json:#}\n")),
            _ => brief::html(scope, &options),
        };
        emit(self.out.as_deref(), text.map_err(Failure::Unusable)?.as_bytes())
    }

    fn write_statements(&self, scope: &Scope, per: Option<By>, files: &Files) -> Result<(), Failure> {
        let per = per.or(statements::dimensions(scope).first().copied()).ok_or_else(|| {
            Failure::Unusable("the data does not say who used anything. Export User or Account too.".to_owned())
        })?;
        let is_one_file =
            |out: &&Path| is_dash(out) || !out.is_dir() && out.extension().is_some_and(|own| own == "json");
        let Some(folder) = self.out.as_deref().filter(|out| self.format != Format::Json || !is_one_file(out)) else {
            files.spare(self.out.as_deref())?;
            let json = statements::json(scope, per).map_err(Failure::Usage)?;
            return emit(self.out.as_deref(), format!("{json:#}\n").as_bytes());
        };
        let form = match self.format {
            Format::Html => Form::Html,
            Format::Xlsx => Form::Xlsx,
            Format::Json => Form::Json,
        };
        let all = statements::files(scope, per, form, crate::now()).map_err(Failure::Usage)?;
        let (count, mut batch) = (all.len() - 1, Batch::default());
        batch.folder(folder)?;
        for file in all {
            let path = folder.join(file.name);
            files.spare(Some(&path))?;
            batch.add(Some(&path), Cursor::new(file.bytes))?;
        }
        batch.commit()?;
        crate::tell(format_args!(
            "Wrote {} and an index to {}.",
            idletally::format::plural(count as f64, "statement"),
            folder.display()
        ));
        Ok(())
    }
}
