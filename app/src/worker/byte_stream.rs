//! A blob's stream, read again and again into one buffer. A new buffer for each piece costs more than the parsing.

use js_sys::{ArrayBuffer, Uint8Array};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, ReadableStreamByobReader, ReadableStreamReadResult};

pub struct ByteStream {
    reader: ReadableStreamByobReader,
    buffer: ArrayBuffer,
}

impl ByteStream {
    /// `None` in a browser whose blobs have no byte streams.
    pub fn open(blob: &Blob, capacity: usize) -> Option<ByteStream> {
        let reader = ReadableStreamByobReader::new(&blob.stream()).ok()?;
        Some(ByteStream { reader, buffer: ArrayBuffer::new(capacity as u32) })
    }

    /// The buffer with `start` and then at least `least` bytes in all, unless the stream ends. It is valid until the next call.
    pub async fn fill_after(mut self, start: &Uint8Array, least: usize) -> Option<(ByteStream, Uint8Array)> {
        Uint8Array::new(&self.buffer).set(start, 0);
        let mut filled = start.length();
        while (filled as usize) < least {
            let room = Uint8Array::new_with_byte_offset(&self.buffer, filled);
            let result = JsFuture::from(self.reader.read_with_array_buffer_view(&room)).await.ok()?;
            let piece: Uint8Array = result.unchecked_into::<ReadableStreamReadResult>().get_value().dyn_into().ok()?;
            (self.buffer, filled) = (piece.buffer(), filled + piece.length());
            if piece.length() == 0 {
                break;
            }
        }
        let window = Uint8Array::new_with_byte_offset_and_length(&self.buffer, 0, filled);
        Some((self, window))
    }
}

impl Drop for ByteStream {
    fn drop(&mut self) {
        // Awaited, because a stream that has failed rejects it, and an unhandled rejection ends the worker.
        let cancelled = JsFuture::from(self.reader.cancel());
        wasm_bindgen_futures::spawn_local(async move { drop(cancelled.await) });
    }
}
