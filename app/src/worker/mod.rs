//! A worker: either a reader of one file, or the holder of the model.

mod blob;
mod byte_stream;
mod model;
mod reader;
mod rehearsal;

use gloo::events::EventListener;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, DedicatedWorkerGlobalScope, MessageEvent};

use crate::protocol::{self, Envelope, Reply, Request};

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
        match attachment.dyn_into::<Blob>() {
            Ok(file) => wasm_bindgen_futures::spawn_local(async move {
                send(id, &reader::answer(id, body, file).await, &JsValue::UNDEFINED)
            }),
            Err(attachment) => {
                let is_answered = !matches!(body, Request::Accept { .. });
                let (reply, attachment) = model.answer(body, &attachment);
                if is_answered {
                    send(id, &reply, &attachment);
                }
            }
        }
    };
    EventListener::new(&scope(), "message", answer).forget();
}
