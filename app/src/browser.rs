//! Files into and out of the browser.

use std::cell::RefCell;

use gloo::timers::callback::Timeout;
use gloo::utils::{document, window};
use js_sys::{Array, Promise};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Blob, DataTransfer, Element, FileList, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry,
    HtmlAnchorElement, Url,
};

thread_local! {
    static PRISTINE_PAGE: RefCell<Option<Element>> = const { RefCell::new(None) };
}

pub type NamedFile = (String, Blob);

pub fn remember_page(root: Element) {
    PRISTINE_PAGE.set(Some(root));
}

/// The page as it was before any data was loaded.
pub fn save_page() {
    if let Some(html) = PRISTINE_PAGE.with_borrow(|root| root.as_ref().map(Element::outer_html)) {
        save("idletally.html", &format!("<!DOCTYPE html>{html}").into());
    }
}

pub fn follow_link(url: &str, download_as: Option<&str>) {
    let Ok(link) = document().create_element("a").map(JsCast::unchecked_into::<HtmlAnchorElement>) else { return };
    link.set_href(url);
    download_as.into_iter().for_each(|name| link.set_download(&idletally::format::file_name(name)));
    link.click();
}

/// `content` is a string, bytes or a blob.
pub fn save(name: &str, content: &JsValue) {
    let options = web_sys::BlobPropertyBag::new();
    options.set_type("application/octet-stream");
    if let Ok(url) = Blob::new_with_blob_sequence_and_options(&Array::of1(content), &options)
        .and_then(|blob| Url::create_object_url_with_blob(&blob))
    {
        follow_link(&url, Some(name));
        Timeout::new(60_000, move || _ = Url::revoke_object_url(&url)).forget();
    }
}

/// The clipboard is closed to pages served over plain HTTP.
pub async fn copy(text: &str) -> bool {
    window().is_secure_context() && JsFuture::from(window().navigator().clipboard().write_text(text)).await.is_ok()
}

pub fn random_key() -> Option<[u8; 32]> {
    let mut key = [0; 32];
    window().crypto().ok()?.get_random_values_with_u8_array(&mut key).ok()?;
    Some(key)
}

pub fn set_root_attribute(name: &str, value: &str) {
    let _ = gloo::utils::document_element().set_attribute(name, value);
}

pub fn listed_files(list: Option<FileList>) -> Vec<NamedFile> {
    list.iter()
        .flat_map(|list| (0..list.length()).filter_map(|index| list.get(index)))
        .map(|file| (file.name(), file.into()))
        .collect()
}

pub fn text_file(name: &str, text: &str) -> Option<NamedFile> {
    Some((name.to_owned(), Blob::new_with_str_sequence(&Array::of1(&text.into())).ok()?))
}

/// The dropped files, with those inside dropped folders. The entries must be taken before the event ends.
pub fn dropped_files(transfer: &DataTransfer) -> impl Future<Output = Vec<NamedFile>> + use<> {
    let items = transfer.items();
    let mut entries: Vec<FileSystemEntry> =
        (0..items.length()).filter_map(|index| items.get(index)?.webkit_get_as_entry().ok()?).collect();
    let listed = listed_files(transfer.files());
    async move {
        if !entries.iter().any(FileSystemEntry::is_directory) {
            return listed;
        }
        let mut files: Vec<NamedFile> = Vec::new();
        while let Some(entry) = entries.pop() {
            let path = entry.full_path().trim_start_matches('/').to_owned();
            if idletally::import::is_clutter(&path) {
                continue;
            }
            if entry.is_file() {
                let file = Promise::new(&mut |resolve, reject| {
                    entry.unchecked_ref::<FileSystemFileEntry>().file_with_callback_and_callback(&resolve, &reject)
                });
                // One that cannot be opened is reported as empty, not passed over.
                files.extend(
                    JsFuture::from(file)
                        .await
                        .ok()
                        .map(|file| (path.clone(), file.unchecked_into()))
                        .or_else(|| text_file(&path, "")),
                );
                continue;
            }
            let reader = entry.unchecked_ref::<FileSystemDirectoryEntry>().create_reader();
            let next = || {
                JsFuture::from(Promise::new(&mut |resolve, reject| {
                    _ = reader.read_entries_with_callback_and_callback(&resolve, &reject)
                }))
            };
            while let Some(batch) =
                next().await.ok().map(Array::unchecked_from_js).filter(|batch: &Array| batch.length() > 0)
            {
                entries.extend(batch.iter().map(JsCast::unchecked_into));
            }
        }
        files.sort_by(|a, b| a.0.cmp(&b.0));
        files
    }
}
