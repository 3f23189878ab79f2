//! Reads files with several workers side by side, and passes what they yield on to the model.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use idletally::import::ReadOptions;
use idletally::report::Screen;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsValue;

use crate::browser::NamedFile;
use crate::protocol::{self, Reply, Request};
use crate::remote::{self, Remote};
use crate::store::Store;

/// Smaller parts are not worth starting a worker for.
const BYTES_PER_READER: f64 = 16e6;
const MOST_READERS: f64 = 6.0;
/// So often the model is asked whether the readers' events still fit.
const MESSAGES_PER_CHECK: u32 = 32;
/// Drawing the progress bar takes time from the readers.
const MILLIS_PER_DRAWING: f64 = 300.0;

#[derive(Clone, Default, PartialEq)]
pub struct Progress {
    pub label: String,
    pub bytes: f64,
    /// Zero if the amount of work is unknown.
    pub total_bytes: f64,
    pub rows: f64,
    pub began: f64,
    pub drawn: f64,
}

#[derive(Default)]
struct Loader {
    /// By upload number, to read one again with other answers.
    files: Vec<NamedFile>,
    queue: VecDeque<(u32, ReadOptions)>,
    /// The uploads that have been read again with the columns in the settings.
    answered: Vec<u32>,
    readers: Vec<Rc<Remote>>,
    /// It rehearses until it is done, or there is real work.
    spare: Option<Rc<Remote>>,
    is_cancelled: bool,
}

thread_local! {
    static LOADER: RefCell<Loader> = RefCell::default();
}

pub fn add(store: Store, files: Vec<NamedFile>) {
    for file in files {
        let upload = LOADER.with_borrow_mut(|loader| {
            loader.files.push(file);
            loader.files.len() as u32 - 1
        });
        read(store, upload, ReadOptions::default());
    }
}

pub fn read(store: Store, upload: u32, options: ReadOptions) {
    let Some(size) = LOADER.with_borrow(|loader| loader.files.get(upload as usize).map(|file| file.1.size())) else {
        return;
    };
    LOADER.with_borrow_mut(|loader| {
        loader.spare = None;
        loader.queue.push_back((upload, options));
    });
    let is_under_way = store.progress.with_untracked(Option::is_some);
    store.begin("Reading", is_under_way);
    store.progress.update(|progress| progress.iter_mut().for_each(|progress| progress.total_bytes += size));
    if !is_under_way {
        spawn_local(work_through_queue(store));
    }
}

pub fn cancel(store: Store) {
    LOADER.with_borrow_mut(|loader| (loader.queue, loader.is_cancelled) = (VecDeque::new(), true));
    stop_readers();
    store.say("Cancelled. Nothing that was loaded before is lost.".to_owned(), false);
}

pub fn is_cancelled() -> bool {
    LOADER.with_borrow(|loader| loader.is_cancelled)
}

pub fn forget_cancelling() {
    LOADER.with_borrow_mut(|loader| loader.is_cancelled = false);
}

fn most_readers() -> f64 {
    gloo::utils::window().navigator().hardware_concurrency().min(MOST_READERS)
}

/// Starts the readers, and has a spare worker rehearse. Gives its overview, unless real work has come first.
pub async fn rehearse() -> Option<Screen> {
    if LOADER.with_borrow(|loader| !loader.files.is_empty()) {
        return None;
    }
    readers(most_readers() as usize);
    let rehearsal =
        LOADER.with_borrow_mut(|own| own.spare.insert(Remote::start()).ask(&Request::Rehearse, &JsValue::UNDEFINED));
    let reply = rehearsal.await;
    LOADER.with_borrow_mut(|loader| loader.spare = None);
    if let (Reply::Shown { screen, .. }, _) = reply? { Some(*screen) } else { None }
}

/// Workers that Cancel will end.
pub fn readers(count: usize) -> Vec<Rc<Remote>> {
    LOADER.with_borrow_mut(|loader| {
        loader.readers.retain(|reader| !reader.has_stopped());
        loader.readers.extend((loader.readers.len()..count).map(|_| Remote::start()));
        loader.readers[..count].to_vec()
    })
}

/// Reads what is queued, then ends the readers and shows the result.
pub async fn work_through_queue(store: Store) {
    let mut reader_bytes = 0.0_f64;
    while let Some((upload, options)) = LOADER.with_borrow_mut(|loader| loader.queue.pop_front()) {
        forget_cancelling();
        let file = LOADER.with_borrow(|loader| loader.files[upload as usize].clone());
        read_file(store, upload, file, options).await;
        reader_bytes = reader_bytes
            .max(LOADER.with_borrow(|loader| loader.readers.iter().map(|reader| reader.memory_bytes()).sum()));
    }
    store.draw_head();
    LOADER.with_borrow_mut(|loader| loader.readers.clear());
    store.other_wasm_bytes.set_value(reader_bytes + protocol::memory_bytes());
    store.finish();
}

async fn read_file(store: Store, upload: u32, (name, blob): NamedFile, options: ReadOptions) {
    store
        .progress
        .update(|progress| progress.iter_mut().for_each(|progress| progress.label = format!("Reading {name}")));
    let parts = most_readers().min(blob.size() / BYTES_PER_READER) as usize;
    let mut ranges = vec![None];
    if parts > 1
        && let Some((Reply::Ranges(planned), _)) =
            readers(parts)[0].ask(&Request::Plan { parts, options: options.clone() }, &blob).await
        && planned.len() > 1
    {
        ranges = planned.into_iter().map(Some).collect();
    }
    let (count, is_full) = (if is_cancelled() { 0 } else { ranges.len() }, Rc::new(Cell::new(false)));
    let start = |(index, (range, reader)): (usize, (_, Rc<Remote>))| {
        let is_full = is_full.clone();
        let relay = move |(reply, events): remote::Answer| {
            if let Reply::Progress { bytes, rows } = reply {
                advance(store, bytes, rows);
            }
            if events.is_undefined() {
                return;
            }
            let number = remote::model().tell(&Request::Accept { upload, range: index, ranges: count }, &events);
            if number.is_some_and(|number| number % MESSAGES_PER_CHECK == 0) {
                spawn_local(stop_if_full(is_full.clone()));
            }
        };
        reader.call(&Request::Read { name: name.clone(), range, options: options.clone() }, &blob, Rc::new(relay))
    };
    let mut is_complete = true;
    for reading in ranges.into_iter().zip(readers(count)).enumerate().map(start).collect::<Vec<_>>() {
        is_complete &= reading.await.is_some();
    }
    stop_if_full(is_full.clone()).await;
    let last = match () {
        _ if is_cancelled() => Request::Discard,
        _ if is_complete && !is_full.get() => Request::Commit(upload),
        _ => {
            stop_readers();
            Request::Fail { upload, name, is_out_of_memory: is_full.get() }
        }
    };
    let answer = remote::model().ask(&last, &JsValue::UNDEFINED).await;
    if let Some((Reply::Changed { holdings, .. }, _)) = answer.as_ref().filter(|_| !is_cancelled()) {
        holdings.answered.iter().for_each(|(upload, options)| read_once(store, *upload, options));
    }
    store.note_change(answer);
}

/// The model answers in order, so its answer holds for all that it was sent before.
fn stop_if_full(is_full: Rc<Cell<bool>>) -> impl Future<Output = ()> {
    let answer = remote::model().ask(&Request::Flush, &JsValue::UNDEFINED);
    async move {
        if matches!(answer.await, Some((Reply::Failed(_), _))) && !is_full.replace(true) {
            stop_readers();
        }
    }
}

/// A table may come before the settings that assign its columns, or after them.
fn read_once(store: Store, upload: u32, options: &ReadOptions) {
    let is_new = LOADER.with_borrow_mut(|loader| {
        let is_new = !loader.answered.contains(&upload);
        loader.answered.extend(is_new.then_some(upload));
        is_new
    });
    if is_new {
        read(store, upload, options.clone());
    }
}

fn advance(store: Store, bytes: u64, rows: u64) {
    store.progress.maybe_update(|progress| {
        let (Some(own), now) = (progress, js_sys::Date::now()) else { return false };
        (own.bytes, own.rows) = (own.bytes + bytes as f64, own.rows + rows as f64);
        let is_due = now - own.drawn >= MILLIS_PER_DRAWING;
        own.drawn = if is_due { now } else { own.drawn };
        is_due
    });
}

fn stop_readers() {
    LOADER.with_borrow_mut(|loader| loader.readers.drain(..).for_each(|reader| reader.stop()));
}

/// After other long work: ends its worker, and reads any files that were dropped meanwhile.
pub fn resume(store: Store) {
    stop_readers();
    if LOADER.with_borrow(|loader| !loader.queue.is_empty()) {
        store.begin("Reading", false);
        spawn_local(work_through_queue(store));
    }
}
