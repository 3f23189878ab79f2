//! `idletally whatif`.

use std::path::PathBuf;

use idletally::export;
use idletally::query::whatif::{self, Scenario};

use crate::Failure;
use crate::input::Input;
use crate::output::emit;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// More GPUs in a partition or of a model, or fewer if N is negative; may be repeated
    #[arg(long, value_name = "POOL=N", value_parser = Scenario::read_gpus)]
    add_gpus: Vec<(String, i64)>,
    /// Without the limits on each user, stated or inferred
    #[arg(long)]
    lift_user_limit: bool,
    /// Cancel a job once all its GPUs have been quiet for so long, such as 1h
    #[arg(long, value_name = "TIME", value_parser = Scenario::read_idle_time)]
    cancel_idle_after: Option<u32>,
    /// The form of the answer
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Write to this file, or - for standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let mut scenario = Scenario::default();
    (scenario.added_gpus, scenario.lifts_user_limit, scenario.cancel_idle_after) =
        (arguments.add_gpus, arguments.lift_user_limit, arguments.cancel_idle_after);
    let (mut workspace, filter, files) = arguments.input.load(&[])?;
    scenario.added_gpus.iter_mut().for_each(|(pool, _)| *pool = workspace.real_name(pool));
    let scope = workspace.scope(&filter);
    crate::report_diagnostics(&scope);
    files.spare(arguments.out.as_deref())?;
    let answer = whatif::run(&scope, &scenario).map_err(|error| Failure::Usage(format!("--add-gpus: {error}")))?;
    let text = match arguments.format {
        Format::Text => format!("{}\n{}", export::whatif::text(&answer), export::about::text(&scope)),
        Format::Json => format!("{:#}\n", export::whatif::json(&scope, &answer)),
    };
    emit(arguments.out.as_deref(), text.as_bytes())?;
    files.were_all_read()
}
