//! A worker that reads a file, or one range of it, and sends on what it yields.

use idletally::export::bundle;
use idletally::import::{self, Event};
use js_sys::Uint8Array;
use wasm_bindgen::JsValue;
use web_sys::Blob;

use super::blob::BlobReader;
use super::send;
use crate::protocol::{Reply, Request};

/// Events are sent together up to about this size. The browser reuses freed buffers that are under a megabyte.
const MESSAGE_BYTES: usize = 600 << 10;

pub async fn answer(id: u32, request: Request, file: Blob) -> Reply {
    let tell = move |bytes| send(id, &Reply::Progress { bytes, rows: 0 }, &JsValue::UNDEFINED);
    let mut input = BlobReader::new(file, Box::new(tell));
    match request {
        Request::Plan { parts, options } => {
            let size = input.size();
            Reply::Ranges(import::plan_ranges(&mut input, size, parts, &options))
        }
        Request::Read { name, range, options } => {
            let mut outbox = Outbox { id, events: Vec::new(), rows: 0 };
            let mut sink = |event: Event| outbox.add(&event);
            match range {
                Some(range) => {
                    let (ahead, end) = (input.clone(), range.end);
                    for () in import::read_range_in_steps(&name, &mut input, range, &options, &mut sink) {
                        ahead.fetch_ahead(end).await;
                    }
                }
                None => import::read(&name, &mut input, &options, &mut sink),
            }
            outbox.send();
            Reply::Done
        }
        Request::Verify(claim) => Reply::Receipt(bundle::verify(&mut input, &claim)),
        _ => Reply::Done,
    }
}

struct Outbox {
    id: u32,
    events: Vec<u8>,
    rows: u64,
}

impl Outbox {
    fn add(&mut self, event: &Event) {
        postcard::to_io(event, &mut self.events).expect("events are plain data");
        self.rows += event.rows();
        if self.events.len() >= MESSAGE_BYTES {
            self.send();
        }
    }

    fn send(&mut self) {
        let progress = Reply::Progress { bytes: 0, rows: std::mem::take(&mut self.rows) };
        send(self.id, &progress, &Uint8Array::from(&self.events[..]));
        self.events.clear();
        self.events.shrink_to(2 * MESSAGE_BYTES);
    }
}
