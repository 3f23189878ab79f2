//! A sliding window over a reader. Offsets count from the first byte not yet consumed and survive refills.

use std::io::{self, Read};

use super::FileReport;
use super::damage::{self, DamagedLine};
use crate::diagnostic::{Code, Refusal};
use crate::limits::RECORD_BYTES;

/// How much of a file detection looks at.
pub const WINDOW_BYTES: usize = 512 << 10;
/// How much is read at a time after that. It is parsed while still in the processor's cache.
pub const STEP_BYTES: usize = 64 << 10;

pub struct Stream<'a> {
    reader: &'a mut dyn Read,
    data: Vec<u8>,
    start: usize,
    end: usize,
    is_exhausted: bool,
    /// Lines end in a bare carriage return, as in Excel's "Macintosh" CSV.
    has_bare_returns: bool,
    /// The input stopped in the middle of a line, and the line break was supplied.
    ends_abruptly: bool,
    /// Where the first NUL of the window stands in `data`.
    first_nul: Option<usize>,
    /// The number of the line at offset 0.
    pub line: u64,
    pub refills: u64,
}

/// A line of a format that has one record to a line.
pub struct Line<'a> {
    /// Without its line feed.
    pub text: &'a [u8],
    pub number: u64,
    /// The file stops here without a line break, so the line may be cut off.
    pub is_unended: bool,
    /// Lines were lost just above it.
    pub follows_damage: bool,
}

pub fn unreadable(error: io::Error) -> Refusal {
    let code = if error.kind() == io::ErrorKind::FileTooLarge { Code::LimitExceeded } else { Code::Unreadable };
    code.refuse(&error.to_string())
}

pub fn too_large(what: String) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, what)
}

impl<'a> Stream<'a> {
    pub fn new(reader: &'a mut dyn Read) -> Result<Self, Refusal> {
        let mut stream = Stream {
            reader,
            data: vec![0; WINDOW_BYTES],
            start: 0,
            end: 0,
            is_exhausted: false,
            has_bare_returns: false,
            ends_abruptly: false,
            first_nul: None,
            line: 1,
            refills: 0,
        };
        stream.refill(WINDOW_BYTES)?;
        let written = &stream.data[..stream.end - usize::from(stream.ends_abruptly)];
        stream.has_bare_returns = !written.contains(&b'\n') && written.contains(&b'\r');
        stream.mend_returns(0);
        Ok(stream)
    }

    #[inline]
    pub fn window(&self) -> &[u8] {
        &self.data[self.start..self.end]
    }

    /// The window as far as its lines are as they were written: up to any NUL, and without a supplied line break.
    #[inline]
    pub fn sound_window(&self) -> &[u8] {
        let end = self.first_nul.unwrap_or(self.end - usize::from(self.ends_abruptly));
        self.data.get(self.start..end).unwrap_or_default()
    }

    /// Whether the line feed at this offset is one that the input lacks.
    pub fn is_supplied(&self, line_end: usize) -> bool {
        self.ends_abruptly && self.start + line_end + 1 == self.end && !self.window().ends_with(b"\r\n")
    }

    #[inline]
    pub fn consume(&mut self, bytes: usize, lines: u64) {
        self.start += bytes;
        self.line += lines;
    }

    /// The offset of the next line feed at or after `from`.
    /// `None` at the end of the input, and at a line with a NUL, which only [`Stream::pass_damage`] gets past.
    pub fn line_end(&mut self, from: usize) -> Result<Option<usize>, Refusal> {
        loop {
            let searched = self.data.get(self.start + from..self.first_nul.unwrap_or(self.end)).unwrap_or_default();
            if let Some(found) = memchr::memchr(b'\n', searched) {
                return Ok(Some(from + found));
            }
            if self.is_exhausted || self.first_nul.is_some() {
                return Ok(None);
            }
            self.refill(STEP_BYTES.max(self.window().len()))?;
        }
    }

    /// Consumes the line at which [`Stream::line_end`] stopped, however long it is. `None` at the end of the input.
    #[cold]
    pub fn pass_damage(&mut self) -> Result<Option<DamagedLine>, Refusal> {
        if self.first_nul.is_none() {
            return Ok(None);
        }
        if !self.is_exhausted && !self.window().contains(&b'\n') {
            self.refill(STEP_BYTES)?;
        }
        let end = memchr::memchr(b'\n', self.window());
        let text = self.window()[..end.unwrap_or(self.window().len())].to_vec();
        let line = DamagedLine { number: self.line, text, is_complete: end.is_some_and(|end| !self.is_supplied(end)) };
        while !self.is_exhausted && memchr::memchr(b'\n', self.window()).is_none() {
            self.start = self.end;
            self.refill(STEP_BYTES)?;
        }
        self.consume(memchr::memchr(b'\n', self.window()).map_or(self.window().len(), |end| end + 1), 1);
        self.find_nul();
        Ok(Some(line))
    }

    /// Calls `visit` with each remaining line, and reports those with a NUL instead.
    pub fn each_line(
        &mut self,
        report: &mut FileReport,
        mut visit: impl FnMut(Line, &mut FileReport) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let mut follows_damage = false;
        loop {
            while let Some(end) = self.line_end(0)? {
                let (text, is_unended) = (&self.window()[..end], self.is_supplied(end));
                let follows_damage = std::mem::take(&mut follows_damage);
                visit(Line { text, number: self.line, is_unended, follows_damage }, report)?;
                self.consume(end + 1, 1);
            }
            let Some(line) = self.pass_damage()? else { return Ok(()) };
            report.skip_damaged_line(&line);
            follows_damage = true;
        }
    }

    /// All that remains, for a format that is small by nature and of no use in part.
    pub fn into_text(mut self, limit: usize, what: &str) -> Result<String, Refusal> {
        let mut bytes = Vec::new();
        self.by_ref().take(limit as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        if bytes.len() > limit {
            return Err(Code::LimitExceeded.refuse(&format!("{what} is larger than {} MiB", limit >> 20)));
        }
        if let Some(line) = damage::first_damaged_line(&bytes) {
            return Err(damage::refusal(line, "Its text"));
        }
        Ok(super::cell::decode(&bytes).into_owned())
    }

    fn refill(&mut self, bytes: usize) -> Result<(), Refusal> {
        self.refills += 1;
        self.data.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        if self.end >= RECORD_BYTES {
            let what = format!("a record is longer than {} MiB", RECORD_BYTES >> 20);
            return Err(Code::LimitExceeded.refuse_at(self.line, &what));
        }
        let (fresh, full) = (self.end, RECORD_BYTES.min(self.end + bytes));
        self.data.resize(self.data.len().max(full), 0);
        while self.end < full && !self.is_exhausted {
            match self.reader.read(&mut self.data[self.end..full]) {
                Ok(0) => self.is_exhausted = true,
                Ok(count) => self.end += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(unreadable(error)),
            }
        }
        self.mend_returns(fresh);
        self.find_nul();
        if self.is_exhausted && self.window().last().is_some_and(|&last| last != b'\n') {
            self.data[self.end] = b'\n';
            self.end += 1;
            self.ends_abruptly = true;
        }
        Ok(())
    }

    fn find_nul(&mut self) {
        self.first_nul = memchr::memchr(0, self.window()).map(|offset| self.start + offset);
    }

    fn mend_returns(&mut self, from: usize) {
        if self.has_bare_returns {
            self.data[from..self.end].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.window().is_empty() && !self.is_exhausted {
            return self.reader.read(buffer);
        }
        let count = self.window().read(buffer)?;
        self.start += count;
        Ok(count)
    }
}
