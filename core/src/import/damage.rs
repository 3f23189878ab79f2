//! What is said of a file that a crash, a full disk or a broken transfer has damaged.

use super::FileReport;
use crate::diagnostic::{Code, Diagnostic, Refusal, Severity};

/// A line with NUL bytes in it: the start of one row and the end of another, with any number lost between them.
pub struct DamagedLine {
    pub number: u64,
    /// What stands before the first NUL.
    pub intact_start: Vec<u8>,
}

/// What can be said of a last line that has no line break.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Whole,
    /// It ends like lines above it.
    Likely,
    Doubtful,
}

/// The refusal of a file that cannot be read around its NUL bytes. `what` names the part that they are in.
pub fn refusal(line: u64, what: &str) -> Refusal {
    let cause = format!("{what} is damaged, so nothing was read.");
    let diagnostic = Diagnostic::new(Code::DamagedBlock, &cause).at_line(line);
    Box::new(Diagnostic { severity: Severity::Error, ..diagnostic })
}

/// The number of the first line that holds a NUL.
pub fn first_damaged_line(text: &[u8]) -> Option<u64> {
    memchr::memchr(0, text).map(|nul| memchr::memchr_iter(b'\n', &text[..nul]).count() as u64 + 1)
}

impl FileReport {
    pub(super) fn skip_damaged_line(&mut self, line: &DamagedLine) {
        self.rows_skipped += 1;
        let loss = "The rows that stood there are lost, and the remains on this line were left out.";
        self.diagnostics.note(Code::DamagedBlock, loss, line.number, &line.intact_start);
    }

    pub(super) fn skip_cut_line(&mut self, line: u64, text: &[u8]) {
        self.rows_skipped += 1;
        self.doubt_last_line("the row was left out", line, text);
    }

    pub(super) fn keep_unended_line(&mut self, line: u64, text: &[u8]) {
        self.doubt_last_line("it was read as it stands", line, text);
    }

    pub(super) fn doubt_last_line(&mut self, consequence: &str, line: u64, text: &[u8]) {
        self.diagnostics.note(Code::CutLastLine, &format!("no line break ends it, and {consequence}"), line, text);
    }
}
