//! A worker: either a reader of one file, or the holder of the model.

mod blob;
mod model;

use gloo::events::EventListener;
use idletally::export::bundle;
use idletally::import;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, DedicatedWorkerGlobalScope, MessageEvent};

use crate::protocol::{self, Envelope, Reply, Request};
use blob::BlobReader;

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn send(id: u32, reply: &Reply, attachment: &JsValue) {
    let (message, moved) = protocol::pack(id, reply, attachment);
    let _ = scope().post_message_with_transfer(&message, &moved);
}

pub fn listen() {
    std::panic::set_hook(Box::new(|panic| web_sys::console::error_1(&panic.to_string().into())));
    scope().set_onmessage(None);
    let mut model = model::Model::default();
    let answer = move |event: &web_sys::Event| {
        let Some(Envelope { id, body, attachment, .. }) =
            protocol::unpack(event.unchecked_ref::<MessageEvent>().data())
        else {
            return;
        };
        let (reply, attachment) = match attachment.dyn_into::<Blob>() {
            Ok(file) => (read(id, body, file), JsValue::UNDEFINED),
            Err(attachment) => model.answer(body, &attachment),
        };
        send(id, &reply, &attachment);
    };
    EventListener::new(&scope(), "message", answer).forget();
}

fn read(id: u32, request: Request, file: Blob) -> Reply {
    match request {
        Request::Plan { parts, options } => {
            let size = file.size() as u64;
            Reply::Ranges(import::plan_ranges(&mut BlobReader::new(file, drop), size, parts, &options))
        }
        Request::Read { name, range, options } => {
            let mut input =
                BlobReader::new(file, |bytes| send(id, &Reply::Progress { bytes, rows: 0 }, &JsValue::UNDEFINED));
            let mut sink = |event: import::Event| {
                send(id, &Reply::Progress { bytes: 0, rows: event.rows() }, &protocol::encode(&event))
            };
            match range {
                Some(range) => import::read_range(&name, &mut input, range, &options, &mut sink),
                None => import::read(&name, &mut input, &options, &mut sink),
            }
            Reply::Done
        }
        Request::Verify(claim) => Reply::Receipt(bundle::verify(&mut BlobReader::new(file, drop), &claim)),
        _ => Reply::Done,
    }
}
