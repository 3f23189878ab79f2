//! Files into and out of the browser.

use std::cell::RefCell;

use gloo::timers::callback::Timeout;
use gloo::utils::{document, window};
use js_sys::Array;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, Element, FileList, HtmlAnchorElement, Url};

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
