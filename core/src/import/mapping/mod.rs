//! Any table with a row for each job, read by a person's word on what its columns hold.

mod agreement;
mod guess;
mod names;
mod reader;
mod spec;
mod values;

pub use agreement::{Doubt, doubt, needs_units};
pub use guess::{MOST_GUESSED, complete};
pub use names::{amount_in, meaning};
pub use reader::TableReader;
pub use spec::{Kind, Spec, Target, UNKNOWN_UNIT};
pub use values::Mapping;

use serde::{Deserialize, Serialize};

use super::cell::normalize;

/// Skips a column.
pub const SKIP: &str = "-";
/// Stands between several assignments by name, of which the first that fits the header holds.
pub const OR: &str = ";";

/// The start of a table whose columns are not known, on which the page tries an assignment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trial {
    pub text: Vec<u8>,
    /// Whether it is all of the file.
    pub is_whole: bool,
}

/// Whether an assignment says `name=Field`, and does not go by the order of the columns.
pub fn is_by_name(entries: &[String]) -> bool {
    // The name of a series has `=` within its braces.
    entries.iter().any(|entry| entry.split('{').next().is_some_and(|start| start.contains('=')))
}

/// An assignment by name in the order of a header's columns. The error says what the header lacks.
pub fn in_order(entries: &[String], header: &[String]) -> Result<Vec<String>, String> {
    let (mut left, mut specs): (Vec<String>, _) =
        (header.iter().map(|name| normalize(name)).collect(), vec![SKIP.to_owned(); header.len()]);
    for entry in entries {
        let (name, spec) = entry.split_once('=').ok_or_else(|| format!("{entry} does not say which column it is"))?;
        let column = left.iter().position(|own| !own.is_empty() && *own == normalize(name));
        let column = column.ok_or_else(|| format!("the header has no column {name}"))?;
        (left[column], specs[column]) = (String::new(), spec.trim().to_owned());
    }
    Ok(specs)
}

/// The same assignment for any table with this header, in whatever order and letter case.
pub fn by_name(specs: &[String], header: &[String]) -> Vec<String> {
    let named = header.iter().map(|name| normalize(name)).zip(specs).filter(|(name, _)| !name.is_empty());
    named.map(|(name, spec)| format!("{name}={}", if spec.is_empty() { SKIP } else { spec })).collect()
}
