//! `idletally query`.

use std::io::IsTerminal;
use std::path::PathBuf;

use idletally::export;
use idletally::query::{self, By, Condition, JobColumn, Measure, Query};
use serde_json::{Value, json};

use crate::Failure;
use crate::input::Input;
use crate::output::{emit, emit_csv, is_dash};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Csv,
    Json,
    Xlsx,
    Parquet,
}

#[derive(clap::Args)]
#[command(mut_arg("paths", |paths| paths.required_unless_present("list")))]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// What to work out [default: waste_gpu_hours,allocated_gpu_hours,measured_gpu_hours]
    #[arg(long, value_name = "KEY,..", value_delimiter = ',')]
    measure: Vec<String>,
    /// What to group by; job without --measure gives the whole job table
    #[arg(long, value_name = "KEY,..", value_delimiter = ',')]
    by: Vec<String>,
    /// Terms that must all hold: key=a,b, key!=a, key~text, and <, <=, >, >= on numbers and durations
    #[arg(long = "where", value_name = "TERMS")]
    conditions: Vec<String>,
    /// A measure, largest first, or a dimension [default: the first measure, or time]
    #[arg(long, value_name = "KEY")]
    sort: Option<String>,
    /// Only the first rows; the total is of all
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// The form of the answer
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Write to this file, or - for standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print the measures, the dimensions and the figures that --where takes
    #[arg(long)]
    list: bool,
}

impl Arguments {
    fn query(&self, more: &[By]) -> Result<Query, query::Error> {
        let given = |keys: &[String]| keys.iter().filter(|key| !key.trim().is_empty()).cloned().collect::<Vec<_>>();
        let measures: Vec<Measure> = given(&self.measure).iter().map(|key| key.parse()).collect::<Result<_, _>>()?;
        let by: Vec<By> = given(&self.by).iter().map(|key| By::parse_among(key, more)).collect::<Result<_, _>>()?;
        let mut query = Query::new(&measures, &by);
        for terms in &self.conditions {
            query.conditions.extend(Condition::parse_among(terms, more)?);
        }
        (query.sort, query.top) = (self.sort.clone(), self.top);
        query.check().map(|()| query)
    }
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let (out, format) = (arguments.out.as_deref(), arguments.format);
    if arguments.list {
        out.map_or(Ok(()), |out| crate::output::check(out, arguments.input.paths()))?;
        return emit(out, list(format, &arguments.input.org_dimensions()?)?.as_bytes());
    }
    let wrong = |error: query::Error| Failure::Usage(format!("{error}. idletally query --list shows what there is."));
    if matches!(format, Format::Xlsx | Format::Parquet) && out.is_none_or(is_dash) && std::io::stdout().is_terminal() {
        return Err(Failure::Usage("that format is not text; give --out FILE".to_owned()));
    }
    // Only the files tell whether a key is one of the organization's. Without usable ones, a wrong key is said first.
    let loaded = arguments.input.load(&[]).map_err(|failure| match (&failure, arguments.query(&[])) {
        (Failure::Unusable(_), Err(error)) => wrong(error),
        _ => failure,
    });
    let (mut workspace, filter, files) = loaded?;
    let more = workspace.scope(&filter).org_dimensions();
    let mut query = arguments.query(&more).map_err(|error| {
        // A refused organization file may be why.
        let sources = workspace.sources().iter().filter(|source| source.report.format.is_organization());
        sources.flat_map(idletally::Source::diagnostics).for_each(crate::tell);
        wrong(error)
    })?;
    query.resolve_aliases(&workspace);
    let scope = workspace.scope(&filter);
    crate::report_diagnostics(&scope);
    files.spare(out)?;
    let answer = query::run(&scope, &query).map_err(wrong)?;
    let bytes = match format {
        Format::Text => export::query::text(&scope, &query, &answer).into_bytes(),
        Format::Csv => export::query::csv(&answer),
        Format::Json => format!("{:#}\n", export::query::json(&scope, &query, &answer)).into_bytes(),
        Format::Xlsx => export::query::xlsx(&scope, &query, &answer, crate::now()).map_err(Failure::Unusable)?,
        Format::Parquet => export::query::parquet(&scope, &query, &answer).map_err(Failure::Unusable)?,
    };
    match format {
        Format::Csv => emit_csv(&scope.narrowed(&query.conditions), out, &bytes)?,
        _ => emit(out, &bytes)?,
    }
    // The process ends here, which frees it faster.
    std::mem::forget(workspace);
    files.were_all_read()
}

fn list(format: Format, more: &[By]) -> Result<String, Failure> {
    let figures = || JobColumn::ALL.iter().filter(|column| column.unit().is_numeric());
    match format {
        Format::Json => {
            let measure = |own: &Measure| json!({ "key": own, "title": own.title(), "unit": own.unit(), "definition": own.definition() });
            let dimension = |own: &By| json!({ "key": own, "title": own.title(), "definition": own.definition() });
            let figure = |own: &JobColumn| json!({ "key": own, "title": own.title(), "unit": own.unit() });
            let all = json!({
                "schema": export::json::SCHEMA,
                "measures": Measure::ALL.iter().map(measure).collect::<Value>(),
                "dimensions": By::ALL.iter().chain(more).map(dimension).collect::<Value>(),
                "job_figures": figures().map(figure).collect::<Value>(),
            });
            Ok(format!("{all:#}\n"))
        }
        Format::Text => {
            let line = |key: &str, text: &str| format!("  {key:<21}{text}\n");
            Ok(format!(
                "Measures (--measure)\n{}\nDimensions (--by, --where)\n{}\nFigures of a job (--where, as in elapsed<1h; _seconds and _mib may be left off)\n{}",
                Measure::ALL.iter().map(|own| line(own.key(), own.definition())).collect::<String>(),
                By::ALL.iter().chain(more).map(|own| line(own.key(), own.definition())).collect::<String>(),
                figures().map(|own| line(own.key(), own.title())).collect::<String>()
            ))
        }
        _ => Err(Failure::Usage("--list goes with --format text or json".to_owned())),
    }
}
