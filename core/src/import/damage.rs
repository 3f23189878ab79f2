//! What is said of a file that a crash, a full disk or a broken transfer has damaged.

use super::FileReport;
use crate::diagnostic::{Code, Diagnostic, Refusal, Severity};

/// A line with NUL bytes in it: the start of one row and the end of another, with any number lost between them.
pub struct DamagedLine {
    pub number: u64,
    /// Without its line feed. Of a line longer than the stream's window, only the start.
    pub text: Vec<u8>,
    /// Whether `text` is all of it, and a line break follows.
    pub is_complete: bool,
}

impl DamagedLine {
    /// What stands before the first NUL.
    pub fn intact_start(&self) -> &[u8] {
        self.text.split(|&byte| byte == 0).next().unwrap_or_default()
    }
}

/// The digits after a number's decimal mark. One that has as many as any in its column has lost none.
pub fn decimals(number: &[u8]) -> usize {
    let digits = number.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    if number[..number.len() - digits].ends_with(b".") { digits } else { 0 }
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
        self.diagnostics.note(Code::DamagedBlock, loss, line.number, line.intact_start());
    }

    pub(super) fn keep_damaged_line(&mut self, line: &DamagedLine) {
        let cause = "A single one stands in free text, and the row was read without it.";
        let note = Diagnostic::new(Code::DamagedBlock, cause).at_line(line.number).with_example(line.intact_start());
        // Once for the file, and without the advice on lost rows.
        if !self.diagnostics.iter().any(|known| known.message == note.message) {
            self.diagnostics.push(cause, Diagnostic { remedy: String::new(), ..note });
        }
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
