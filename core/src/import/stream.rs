//! A sliding window over a reader. Offsets count from the first byte not yet consumed and survive refills.

use std::io::{self, Read};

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
    pub ends_abruptly: bool,
    /// The number of the line at offset 0.
    pub line: u64,
    pub refills: u64,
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

    #[inline]
    pub fn consume(&mut self, bytes: usize, lines: u64) {
        self.start += bytes;
        self.line += lines;
    }

    /// The offset of the next line feed at or after `from`; `None` at the end of the input.
    pub fn line_end(&mut self, from: usize) -> Result<Option<usize>, Refusal> {
        loop {
            if let Some(found) = memchr::memchr(b'\n', &self.window()[from..]) {
                return Ok(Some(from + found));
            }
            if self.is_exhausted {
                return Ok(None);
            }
            self.refill(STEP_BYTES.max(self.window().len()))?;
        }
    }

    /// Calls `visit` with each remaining line, trimmed, and its number.
    pub fn each_line(&mut self, mut visit: impl FnMut(&[u8], u64) -> Result<(), Refusal>) -> Result<(), Refusal> {
        while let Some(end) = self.line_end(0)? {
            visit(self.window()[..end].trim_ascii(), self.line)?;
            self.consume(end + 1, 1);
        }
        Ok(())
    }

    /// All that remains, for a format that is small by nature.
    pub fn into_text(mut self, limit: usize, what: &str) -> Result<String, Refusal> {
        let mut bytes = Vec::new();
        self.by_ref().take(limit as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        if bytes.len() > limit {
            return Err(Code::LimitExceeded.refuse(&format!("{what} is larger than {} MiB", limit >> 20)));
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
        if self.is_exhausted && self.window().last().is_some_and(|&last| last != b'\n') {
            self.data[self.end] = b'\n';
            self.end += 1;
            self.ends_abruptly = true;
        }
        Ok(())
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
