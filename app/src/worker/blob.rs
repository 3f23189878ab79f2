//! Browser blobs as `Read`, `Seek` and `Write`. A worker may block, so the importers stay plain readers.

use std::cell::RefCell;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::rc::Rc;

use idletally::import::{STEP_BYTES, WINDOW_BYTES};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::JsValue;
use web_sys::{Blob, FileReaderSync};

use super::byte_stream::ByteStream;

/// Each blocking fetch has a fixed cost, so they are large. They stay outside WebAssembly memory.
const CHUNK_BYTES: u64 = 8 << 20;
/// As much as Chromium reads ahead, so that one read takes it all.
const STREAM_BUFFER_BYTES: usize = 2 << 20;

/// Clones share one position, so that one can [`fetch_ahead`](Self::fetch_ahead) while an importer holds another.
#[derive(Clone)]
pub struct BlobReader(Rc<RefCell<State>>);

struct State {
    blob: Blob,
    position: u64,
    chunk: Uint8Array,
    chunk_start: u64,
    /// With the position of its next byte.
    stream: Option<(ByteStream, u64)>,
    untold_bytes: u64,
    on_progress: Box<dyn Fn(u64)>,
    bytes_read_in_order: u64,
}

impl BlobReader {
    /// `on_progress` is told of the bytes read, a few megabytes at a time.
    pub fn new(blob: Blob, on_progress: Box<dyn Fn(u64)>) -> Self {
        let chunk = Uint8Array::new_with_length(0);
        BlobReader(Rc::new(RefCell::new(State {
            blob,
            position: 0,
            chunk,
            chunk_start: 0,
            stream: None,
            untold_bytes: 0,
            on_progress,
            bytes_read_in_order: 0,
        })))
    }

    pub fn size(&self) -> u64 {
        self.0.borrow().blob.size() as u64
    }

    /// Gets the next step ready from a stream, at half the cost of a blocking read. If that fails, `read` blocks.
    pub async fn fetch_ahead(&self, end: u64) -> Option<()> {
        let (stream, unread, from) = {
            let mut state = self.0.borrow_mut();
            let unread = state.unread();
            let from = state.position + u64::from(unread.length());
            if unread.length() as usize >= STEP_BYTES || from >= end {
                return None;
            }
            let stream = match state.stream.take() {
                Some((stream, next)) if next == from => stream,
                _ => ByteStream::open(
                    &state.blob.slice_with_f64_and_f64(from as f64, end as f64).ok()?,
                    STREAM_BUFFER_BYTES,
                )?,
            };
            // Filling detaches the buffer, which may be the chunk's.
            state.chunk = Uint8Array::new_with_length(0);
            (stream, unread, from)
        };
        let kept = unread.length();
        let (stream, window) = stream.fill_after(&unread, STEP_BYTES).await?;
        let mut state = self.0.borrow_mut();
        state.stream = Some((stream, from + u64::from(window.length() - kept)));
        (state.chunk, state.chunk_start) = (window, state.position);
        Some(())
    }
}

impl State {
    fn unread(&self) -> Uint8Array {
        let length = self.chunk.length();
        let from = self.position.checked_sub(self.chunk_start).map_or(length, |from| from.min(length.into()) as u32);
        self.chunk.subarray(from, length)
    }

    fn fetch(&mut self) -> Result<(), JsValue> {
        // Fetches grow as it reads on in order, so that the first bytes come soon. A gap in the stream is short.
        let read_on = if self.stream.is_none() { self.bytes_read_in_order / 2 } else { 0 };
        let length = read_on.clamp(WINDOW_BYTES as u64, CHUNK_BYTES);
        let piece = self.blob.slice_with_f64_and_f64(self.position as f64, (self.position + length) as f64)?;
        self.chunk = Uint8Array::new(&FileReaderSync::new()?.read_as_array_buffer(&piece)?.into());
        self.chunk_start = self.position;
        Ok(())
    }
}

impl Read for BlobReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut state = self.0.borrow_mut();
        if state.unread().length() == 0 {
            state.fetch().map_err(|_| io::Error::other("the browser could not open it, or it has changed"))?;
        }
        let piece = state.unread().subarray(0, buffer.len() as u32);
        let count = piece.length() as usize;
        piece.copy_to(&mut buffer[..count]);
        state.position += count as u64;
        state.untold_bytes += count as u64;
        if state.untold_bytes >= CHUNK_BYTES {
            let bytes = std::mem::take(&mut state.untold_bytes);
            (state.on_progress)(bytes);
        }
        state.bytes_read_in_order += count as u64;
        Ok(count)
    }
}

impl Seek for BlobReader {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let (size, mut state) = (self.size(), self.0.borrow_mut());
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => size.checked_add_signed(offset),
            SeekFrom::Current(offset) => state.position.checked_add_signed(offset),
        };
        (state.position, state.bytes_read_in_order) = (position.ok_or(io::ErrorKind::InvalidInput)?, 0);
        Ok(state.position)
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
