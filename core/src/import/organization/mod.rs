//! Who belongs where: an office's table, or Slurm's associations.

mod agreement;
mod associations;
mod columns;
mod rows;

pub use associations::{is_associations, read as read_associations};
pub use columns::{is_roster, is_usual_column};
pub use rows::{ending, read};

use super::table::{Quoted, split_either, split_quoted};
use crate::diagnostic::{Code, Diagnostic, Refusal};
use crate::limits;

/// A refusal whose remedy is its own.
fn invalid(line: u64, cause: &str, remedy: &str) -> Refusal {
    Box::new(Diagnostic {
        remedy: remedy.to_owned(),
        ..Diagnostic::new(Code::InvalidOrganization, cause).at_line(line)
    })
}

/// A row of a table, with the number of its first line.
struct Record {
    line: u64,
    cells: Vec<String>,
}

/// The rows that have any text. A quoted cell may hold line breaks.
fn records<'a>(mut lines: impl Iterator<Item = (&'a str, u64)>, delimiter: &[u8]) -> Result<Vec<Record>, Refusal> {
    let mut all = Vec::new();
    while let Some((first, line)) = lines.next() {
        let mut text = first.to_owned();
        for joined in 1.. {
            if !matches!(split_quoted(text.as_bytes(), delimiter), Quoted::Open) {
                break;
            }
            let (next, _) = lines.next().filter(|_| joined < limits::RECORD_LINES).ok_or_else(|| {
                invalid(line, "A quote is not closed", "Close it, or check that the file is complete.")
            })?;
            text.extend([" ", next]);
        }
        let tidy = |cell: &String| crate::format::printable(cell).replace('\u{a0}', " ").trim().to_owned();
        let cells: Vec<String> = split_either(text.as_bytes(), delimiter).strings().iter().map(tidy).collect();
        if cells.iter().any(|cell| !cell.is_empty()) {
            all.push(Record { line, cells });
        }
        if all.len() > limits::ORGANIZATION_ROWS {
            let what = format!("an organization file with over {} rows", limits::ORGANIZATION_ROWS);
            return Err(Code::LimitExceeded.refuse_at(line, &what));
        }
    }
    Ok(all)
}
