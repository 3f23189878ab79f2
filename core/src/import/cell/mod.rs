//! The values in single cells.

mod slurm;
mod usual_time;

use std::borrow::Cow;

pub use crate::bytes::decode;
pub use crate::number::{CommaRole, comma_role, digits, number, quantity};
pub use crate::time::stamp::{DateOrder, Stamp, day_and_month, is_relative, is_serial_date, serial_date, timestamp};
pub use slurm::{WrittenId, count, duration, exit_code, job_id, size_mib};
pub use usual_time::usual_time;

use crate::diagnostic::{Code, Diagnostics, Refusal};
use crate::model::{Name, Names};

/// How one file writes numbers and dates.
#[derive(Clone, Copy, Debug, Default)]
pub struct Notation {
    pub decimal_comma: bool,
    pub date_order: Option<DateOrder>,
    /// Dates are Excel's day numbers.
    pub serial_dates: bool,
}

impl Notation {
    /// Fails if only the order of day and month keeps the cell from being read.
    #[inline]
    pub fn timestamp(self, cell: &[u8], line: u64) -> Result<Option<Stamp>, Refusal> {
        if self.serial_dates {
            return Ok(serial_date(cell, self.decimal_comma));
        }
        match timestamp(cell, self.date_order) {
            None if self.date_order.is_none() && timestamp(cell, Some(DateOrder::DayFirst)).is_some() => {
                Err(Code::NeedsDateOrder.refuse_at(line, &decode(cell)))
            }
            stamp => Ok(stamp),
        }
    }
}

/// Words that tools write where they have no value.
pub fn is_blank(cell: &[u8]) -> bool {
    const WORDS: [&str; 17] = [
        "Unknown",
        "None",
        "N/A",
        "NA",
        "NaN",
        "NaT",
        "null",
        "undefined",
        "-",
        "INVALID",
        "UNLIMITED",
        "Partition_Limit",
        "#N/A",
        "<NA>",
        "Inf",
        "+Inf",
        "-Inf",
    ];
    matches!(cell, [] | [b'[', .., b']'] | [b'<', b'<', ..])
        || WORDS.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(cell))
}

pub fn intern(names: &mut Names, cell: &[u8], diagnostics: &mut Diagnostics, line: u64) -> Name {
    let text = decode(cell);
    if matches!(text, Cow::Owned(_)) {
        diagnostics.note(Code::InvalidText, "", line, &*text);
    }
    names.intern(&text)
}

/// A column name without case, spaces and punctuation: `Job ID` and `job_id` are `jobid`.
pub fn normalize(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
