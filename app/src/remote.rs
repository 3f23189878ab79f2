//! The page's end of a worker.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use futures_channel::oneshot;
use gloo::events::EventListener;
use gloo::file::{Blob, ObjectUrl};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{MessageEvent, Worker};

use crate::protocol::{self, Envelope, Reply, Request};

thread_local! {
    /// The compiled module, and the script that starts it. A worker loaded by URL would not start from `file://`.
    static PROGRAM: OnceCell<(JsValue, ObjectUrl)> = const { OnceCell::new() };
    static MODEL: Rc<Remote> = Remote::start();
}

pub fn prepare(module: JsValue, script: &str) {
    PROGRAM.with(|program| _ = program.set((module, Blob::new_with_options(script, Some("text/javascript")).into())));
}

/// The worker that holds the data.
pub fn model() -> Rc<Remote> {
    MODEL.with(Rc::clone)
}

pub type Answer = (Reply, JsValue);
type OnProgress = Rc<dyn Fn(Answer)>;

#[derive(Default)]
struct Calls {
    waiting: RefCell<HashMap<u32, (oneshot::Sender<Answer>, OnProgress)>>,
    next_id: Cell<u32>,
    memory_bytes: Cell<f64>,
    has_stopped: Cell<bool>,
}

impl Calls {
    fn stop(&self) {
        self.has_stopped.set(true);
        self.waiting.take();
    }

    fn receive(&self, Envelope { id, body, attachment, memory_bytes }: Envelope<Reply>) {
        self.memory_bytes.set(memory_bytes);
        if matches!(body, Reply::Progress { .. }) {
            let on_progress = self.waiting.borrow().get(&id).map(|call| call.1.clone());
            on_progress.into_iter().zip([(body, attachment)]).for_each(|(on_progress, answer)| on_progress(answer));
        } else if let Some((sender, _)) = self.waiting.borrow_mut().remove(&id) {
            let _ = sender.send((body, attachment));
        }
    }
}

pub struct Remote {
    worker: Worker,
    calls: Rc<Calls>,
    _listeners: [EventListener; 2],
}

impl Remote {
    pub fn start() -> Rc<Remote> {
        let worker = PROGRAM.with(|program| {
            let (module, url) = program.get()?;
            Worker::new(url).ok().filter(|worker| worker.post_message(module).is_ok())
        });
        let (worker, calls) = (worker.expect("the browser starts workers"), Rc::new(Calls::default()));
        let (for_messages, for_errors) = (calls.clone(), calls.clone());
        let on_message = move |event: &web_sys::Event| {
            protocol::unpack(event.unchecked_ref::<MessageEvent>().data())
                .into_iter()
                .for_each(|reply| for_messages.receive(reply))
        };
        let _listeners = [
            EventListener::new(&worker, "message", on_message),
            EventListener::new(&worker, "error", move |_| for_errors.stop()),
        ];
        Rc::new(Remote { worker, calls, _listeners })
    }

    /// Sends a request at once, in order, and gives its number. `None` if the worker has stopped.
    pub fn tell(&self, request: &Request, attachment: &JsValue) -> Option<u32> {
        let id = self.calls.next_id.replace(self.calls.next_id.get() + 1);
        let (message, moved) = protocol::pack(id, request, attachment);
        (!self.has_stopped() && self.worker.post_message_with_transfer(&message, &moved).is_ok()).then_some(id)
    }

    /// The same, with its answer.
    pub fn call(
        &self,
        request: &Request,
        attachment: &JsValue,
        on_progress: OnProgress,
    ) -> impl Future<Output = Option<Answer>> + use<> {
        let (sender, receiver) = oneshot::channel();
        if let Some(id) = self.tell(request, attachment) {
            self.calls.waiting.borrow_mut().insert(id, (sender, on_progress));
        }
        async { receiver.await.ok() }
    }

    pub fn ask(&self, request: &Request, attachment: &JsValue) -> impl Future<Output = Option<Answer>> + use<> {
        self.call(request, attachment, Rc::new(drop))
    }

    pub fn stop(&self) {
        self.worker.terminate();
        self.calls.stop();
    }

    pub fn has_stopped(&self) -> bool {
        self.calls.has_stopped.get()
    }

    pub fn memory_bytes(&self) -> f64 {
        self.calls.memory_bytes.get()
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.stop();
    }
}
