//! What the page and its workers say to each other.

use std::ops::Range;

use idletally::export::bundle::{Claim, Receipt};
use idletally::import::ReadOptions;
use idletally::query::{By, Condition};
use idletally::report::timeline::{Frame, Sight, Spot};
use idletally::report::{Download, Header, JobQuery, Options, Page, Screen, Table, View};
use idletally::settings::Change;
use idletally::{Filter, SourceId};
use js_sys::{Array, Uint8Array};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::{JsCast, JsValue};

/// What a person is looking at the data through.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Lens {
    pub filter: Filter,
    pub conditions: Vec<Condition>,
    pub options: Options,
}

/// What the routes depend on in the model.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Holdings {
    /// The filter that the data opens on.
    pub opening: Filter,
    pub zone: String,
    pub is_sample: bool,
    /// The files that hold jobs or samples.
    pub data: Vec<SourceId>,
    pub has_unsaved_changes: bool,
    /// The uploads whose columns the settings assign, with the options to read them again.
    pub answered: Vec<(u32, ReadOptions)>,
}

/// What takes a change back.
#[derive(Clone, Serialize, Deserialize)]
pub enum Undo {
    /// The edit of the settings with this number.
    Edit(usize),
    Sources(Vec<SourceId>),
    StartOver,
}

/// What is wanted of a look at the Timeline.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum TimelinePart {
    Frame,
    Spot((f64, f64)),
    Tables,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    // To a reader, with a file attached. Cancelling ends the reader, so what is loaded is never at risk.
    Plan {
        parts: usize,
        options: ReadOptions,
    },
    Read {
        name: String,
        range: Option<Range<u64>>,
        options: ReadOptions,
    },
    Verify(Box<Claim>),
    Rehearse,

    // To the worker that holds the model.
    /// With import events attached. It gets no answer, as each would wake the page.
    Accept {
        upload: u32,
        range: usize,
        ranges: usize,
    },
    /// Replaces whatever the same upload brought before.
    Commit(u32),
    /// Fails if not all events so far have fitted into memory.
    Flush,
    Discard,
    Fail {
        upload: u32,
        name: String,
        is_out_of_memory: bool,
    },
    LoadSample,
    Remove(SourceId),
    Change(Change),
    StartOver,
    Undo(Undo),
    Values {
        by: By,
        search: String,
        most: usize,
    },
    /// What stands above the first view, to be drawn while that is worked out.
    Head,
    Show(Page, Lens),
    TableRows {
        page: Page,
        name: String,
        sort: Option<(String, bool)>,
        count: usize,
    },
    JobRows {
        query: JobQuery,
        lens: Lens,
        offset: usize,
        count: usize,
    },
    Timeline(Lens, Sight, TimelinePart),
    Download(Download, Lens),
    /// The stem of the name of a file that the page makes itself, from what a page shows.
    FileStem(Page, String, Lens),
    WriteBundle(Lens, [u8; 32]),
    /// Answered as a change, with the workspace attached.
    Save,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Done,
    /// The files or the settings have changed.
    Changed {
        holdings: Holdings,
        undo: Option<Undo>,
        /// What to tell the user, where no view would show the change.
        note: Option<String>,
    },
    Failed(String),
    /// More follows. Import events are attached, unless only `bytes` has moved on.
    Progress {
        bytes: u64,
        rows: u64,
    },
    Ranges(Vec<Range<u64>>),
    Head {
        header: Box<Header>,
        dimensions: Vec<By>,
        tabs: Vec<View>,
    },
    Shown {
        header: Box<Header>,
        dimensions: Vec<By>,
        screen: Box<Screen>,
    },
    /// The first that match, and how many do.
    Values(Vec<String>, usize),
    Rows(Table),
    Frame(Option<Box<Frame>>),
    Spot(Option<Spot>),
    Tables(Vec<Table>),
    /// The content is attached.
    File(String),
    Bundle {
        claim: Box<Claim>,
        key_file: String,
        alias_table: String,
    },
    Receipt(Receipt),
}

/// A message with its number, what is attached, and the size of the sender's WebAssembly memory.
pub struct Envelope<T> {
    pub id: u32,
    pub body: T,
    pub attachment: JsValue,
    pub memory_bytes: f64,
}

fn encode(value: &impl Serialize) -> Uint8Array {
    Uint8Array::from(&postcard::to_allocvec(value).expect("messages are plain data")[..])
}

fn decode<T: DeserializeOwned>(bytes: &JsValue) -> Option<T> {
    postcard::from_bytes(&bytes.dyn_ref::<Uint8Array>()?.to_vec()).ok()
}

/// Copies attached bytes and frees them at once, which spares the next message fresh memory.
pub fn take_bytes(attachment: &JsValue, bytes: &mut Vec<u8>) {
    let attached: &Uint8Array = attachment.unchecked_ref();
    bytes.resize(attached.length() as usize, 0);
    attached.copy_to(bytes);
    let buffer = attached.buffer();
    if let Ok(Ok(transfer)) =
        js_sys::Reflect::get(&buffer, &"transfer".into()).map(JsCast::dyn_into::<js_sys::Function>)
    {
        let _ = transfer.call1(&buffer, &0.into());
    }
}

pub fn memory_bytes() -> f64 {
    let buffer = wasm_bindgen::memory().unchecked_into::<js_sys::WebAssembly::Memory>().buffer();
    js_sys::Reflect::get(&buffer, &"byteLength".into()).ok().and_then(|length| length.as_f64()).unwrap_or(0.0)
}

/// The message, and the buffers to move instead of copying.
pub fn pack(id: u32, body: &impl Serialize, attachment: &JsValue) -> (Array, Array) {
    let moved = attachment.dyn_ref::<Uint8Array>().map(Uint8Array::buffer).into_iter().collect();
    (Array::of4(&id.into(), &encode(body), attachment, &memory_bytes().into()), moved)
}

pub fn unpack<T: DeserializeOwned>(message: JsValue) -> Option<Envelope<T>> {
    let parts: Array = message.dyn_into().ok()?;
    Some(Envelope {
        id: parts.get(0).as_f64()? as u32,
        body: decode(&parts.get(1))?,
        attachment: parts.get(2),
        memory_bytes: parts.get(3).as_f64()?,
    })
}
