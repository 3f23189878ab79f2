//! The files of a drop, with those inside dropped folders.

use js_sys::{Array, IteratorNext, Promise};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Blob, DataTransfer, DataTransferItem, FileSystemDirectoryEntry, FileSystemDirectoryHandle, FileSystemEntry,
    FileSystemFileEntry, FileSystemFileHandle, FileSystemHandle, FileSystemHandleKind,
};

use crate::browser::{NamedFile, listed_files};

#[wasm_bindgen]
extern "C" {
    type ItemWithHandle;

    #[wasm_bindgen(method, catch, js_name = getAsFileSystemHandle)]
    fn handle(item: &ItemWithHandle) -> Result<Promise, JsValue>;
}

#[derive(Default)]
pub struct Dropped {
    pub files: Vec<NamedFile>,
    /// The paths that the browser would not open.
    pub unopened: Vec<String>,
}

/// Every browser has entries, but Chromium does not open them for a page from `file://`. There it has handles.
enum Node {
    Entry(FileSystemEntry),
    Handle(Promise),
}

enum Content {
    File(Blob),
    Folder(Vec<(String, Node)>),
}

/// The items must be taken before the event ends.
pub fn files(transfer: &DataTransfer) -> impl Future<Output = Dropped> + use<> {
    let items = transfer.items();
    let entry = |item: DataTransferItem| Some((item.webkit_get_as_entry().ok()??, item));
    let entries: Vec<_> = (0..items.length()).filter_map(|index| entry(items.get(index)?)).collect();
    let has_folders = entries.iter().any(|entry| entry.0.is_directory());
    let needs_handles = has_folders && gloo::utils::window().location().protocol().is_ok_and(|own| own == "file:");
    let node = |(entry, item): (FileSystemEntry, DataTransferItem)| {
        let handle = needs_handles.then(|| item.unchecked_ref::<ItemWithHandle>().handle().ok()).flatten();
        (entry.name(), handle.map_or(Node::Entry(entry), Node::Handle))
    };
    let (nodes, listed) = (entries.into_iter().map(node).collect(), listed_files(transfer.files()));
    async move { if has_folders { walk(nodes).await } else { Dropped { files: listed, unopened: Vec::new() } } }
}

async fn walk(mut nodes: Vec<(String, Node)>) -> Dropped {
    let mut dropped = Dropped::default();
    while let Some((path, node)) = nodes.pop() {
        if idletally::import::is_clutter(&path) {
            continue;
        }
        let content = match node {
            Node::Entry(entry) => open_entry(entry).await,
            Node::Handle(handle) => open_handle(handle).await,
        };
        match content {
            Ok(Content::File(file)) => dropped.files.push((path, file)),
            Ok(Content::Folder(inside)) => {
                nodes.extend(inside.into_iter().map(|(name, node)| (format!("{path}/{name}"), node)))
            }
            Err(_) => dropped.unopened.push(path),
        }
    }
    dropped.files.sort_by(|a, b| a.0.cmp(&b.0));
    dropped
}

async fn open_entry(entry: FileSystemEntry) -> Result<Content, JsValue> {
    if entry.is_file() {
        let file = Promise::new(&mut |resolve, reject| {
            entry.unchecked_ref::<FileSystemFileEntry>().file_with_callback_and_callback(&resolve, &reject)
        });
        return Ok(Content::File(JsFuture::from(file).await?.unchecked_into()));
    }
    let (reader, mut inside) = (entry.unchecked_ref::<FileSystemDirectoryEntry>().create_reader(), Vec::new());
    loop {
        let batch =
            Promise::new(&mut |resolve, reject| _ = reader.read_entries_with_callback_and_callback(&resolve, &reject));
        let batch: Array = JsFuture::from(batch).await?.unchecked_into();
        if batch.length() == 0 {
            return Ok(Content::Folder(inside));
        }
        inside.extend(batch.iter().map(FileSystemEntry::from).map(|entry| (entry.name(), Node::Entry(entry))));
    }
}

async fn open_handle(handle: Promise) -> Result<Content, JsValue> {
    let handle: FileSystemHandle = JsFuture::from(handle).await?.dyn_into()?;
    if handle.kind() == FileSystemHandleKind::File {
        let file = handle.unchecked_ref::<FileSystemFileHandle>().get_file();
        return Ok(Content::File(JsFuture::from(file).await?.unchecked_into()));
    }
    let (handles, mut inside) = (handle.unchecked_ref::<FileSystemDirectoryHandle>().values(), Vec::new());
    loop {
        let next: IteratorNext = JsFuture::from(handles.next()?).await?.unchecked_into();
        if next.done() {
            return Ok(Content::Folder(inside));
        }
        inside.push((FileSystemHandle::from(next.value()).name(), Node::Handle(Promise::resolve(&next.value()))));
    }
}
