//! Browser blobs as `Read`, `Seek` and `Write`. A worker may block, so the importers stay plain readers.

use std::io::{self, Read, Seek, SeekFrom, Write};

use js_sys::{Array, Uint8Array};
use web_sys::{Blob, FileReaderSync};

/// Each fetch has a fixed cost, so they are large. They stay outside WebAssembly memory.
const CHUNK_BYTES: u64 = 8 << 20;
const FIRST_CHUNK_BYTES: u64 = 1 << 20;

pub struct BlobReader<F> {
    blob: Blob,
    position: u64,
    chunk: Uint8Array,
    chunk_start: u64,
    on_fetch: F,
}

impl<F: FnMut(u64)> BlobReader<F> {
    /// `on_fetch` is told the size of each piece fetched.
    pub fn new(blob: Blob, on_fetch: F) -> Self {
        BlobReader { blob, position: 0, chunk: Uint8Array::new_with_length(0), chunk_start: 0, on_fetch }
    }

    pub fn size(&self) -> u64 {
        self.blob.size() as u64
    }
}

impl<F: FnMut(u64)> Read for BlobReader<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let chunk_end = self.chunk_start + u64::from(self.chunk.length());
        if !(self.chunk_start..chunk_end).contains(&self.position) {
            let length = if self.position == chunk_end && chunk_end > 0 { CHUNK_BYTES } else { FIRST_CHUNK_BYTES };
            let piece = self.blob.slice_with_f64_and_f64(self.position as f64, (self.position + length) as f64);
            let bytes = piece.and_then(|piece| FileReaderSync::new()?.read_as_array_buffer(&piece));
            self.chunk = Uint8Array::new(
                &bytes.map_err(|_| io::Error::other("the browser could not open it, or it has changed"))?.into(),
            );
            self.chunk_start = self.position;
            (self.on_fetch)(self.chunk.length().into());
        }
        let from = (self.position - self.chunk_start) as u32;
        let count = buffer.len().min((self.chunk.length() - from) as usize);
        self.chunk.subarray(from, from + count as u32).copy_to(&mut buffer[..count]);
        self.position += count as u64;
        Ok(count)
    }
}

impl<F: FnMut(u64)> Seek for BlobReader<F> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.size().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// Hands each piece to the browser, which may keep it on disk.
#[derive(Default)]
pub struct BlobWriter(Array);

impl BlobWriter {
    pub fn finish(self) -> Option<Blob> {
        Blob::new_with_blob_sequence(&self.0).ok()
    }
}

impl Write for BlobWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)));
        self.0.push(&piece.map_err(|_| io::Error::other("the browser has no room for the file"))?.into());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
