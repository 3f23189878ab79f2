//! Times a query by each dimension and by each pair, and prints the results as JSON.

use std::error::Error;
use std::time::Instant;

use idletally::query::{self, By, Measure, Query};
use idletally::{Filter, Workspace};
use serde_json::{Value, json};

/// More than a screen shows. The groups are all summed and ranked, whatever this is.
const ROWS: usize = 100;

fn main() -> Result<(), Box<dyn Error>> {
    let mut workspace = Workspace::default();
    for path in std::env::args().skip(1) {
        workspace.load(&path, &std::fs::read(&path)?);
    }
    // Causes divide waiting, which has its own case.
    let all: Vec<By> = By::ALL.iter().copied().filter(|&by| by != By::WaitCause).collect();
    let singles = all.iter().map(|&by| vec![by]);
    let pairs = all.iter().enumerate().flat_map(|(index, &by)| all[..index].iter().map(move |&other| vec![other, by]));
    let (scope, mut results) = (workspace.scope(&Filter::default()), Vec::new());
    for by in singles.chain(pairs) {
        let mut query =
            Query::new(&[Measure::AllocatedGpuHours, Measure::WasteGpuHours, Measure::MeasuredGpuHours], &by);
        query.top = Some(ROWS);
        let start = Instant::now();
        let answer = query::run(&scope, &query)?;
        let milliseconds = start.elapsed().as_secs_f64() * 1000.0;
        results.push(
            json!({ "by": by, "milliseconds": milliseconds, "gpu_hours": answer.total(Measure::AllocatedGpuHours) }),
        );
    }
    println!("{}", Value::from(results));
    Ok(())
}
