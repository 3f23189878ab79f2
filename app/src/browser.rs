//! What the page asks of the browser: files, the clipboard, the focus.

use std::cell::{Cell, RefCell};

use gloo::events::{EventListener, EventListenerOptions};
use gloo::timers::callback::Timeout;
use gloo::utils::{document, window};
use js_sys::Array;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, Element, FileList, HtmlAnchorElement, HtmlElement, Url};

thread_local! {
    static PRISTINE_PAGE: RefCell<Option<Element>> = const { RefCell::new(None) };
    /// Browsers take a `mailto:` link for leaving the page.
    static IS_OPENING_MAIL: Cell<bool> = const { Cell::new(false) };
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
    download_as.into_iter().for_each(|name| link.set_download(&idletally::format::download_name(name)));
    if download_as.is_none() {
        IS_OPENING_MAIL.set(true);
        Timeout::new(1000, || IS_OPENING_MAIL.set(false)).forget();
    }
    link.click();
}

/// Makes the browser ask before the page is left or reloaded, whenever something would be lost.
pub fn ask_before_leaving(would_lose: impl Fn() -> bool + 'static) {
    let ask = move |event: &web_sys::Event| {
        if would_lose() && !IS_OPENING_MAIL.get() {
            event.prevent_default();
        }
    };
    EventListener::new_with_options(&window(), "beforeunload", EventListenerOptions::enable_prevent_default(), ask)
        .forget();
}

/// Where the focused element stands: its place among its siblings, and so for each ancestor, outermost first.
pub fn focus_path() -> Vec<u32> {
    let place = |own: Element| {
        std::iter::successors(own.previous_element_sibling(), Element::previous_element_sibling).count() as u32
    };
    let mut path: Vec<u32> =
        std::iter::successors(document().active_element(), |own| own.parent_element()).map(place).collect();
    path.pop();
    path.reverse();
    path
}

pub fn focus_at(path: &[u32]) {
    path.iter()
        .try_fold(gloo::utils::document_element(), |own, &place| own.children().item(place))
        .into_iter()
        .for_each(focus);
}

fn focus(element: Element) {
    let options = web_sys::FocusOptions::new();
    options.set_prevent_scroll(true);
    _ = element.unchecked_into::<HtmlElement>().focus_with_options(&options);
}

pub fn focus_if_lost(selector: &str) {
    if document().active_element().is_none_or(|own| own.tag_name() == "BODY") {
        document().query_selector(selector).into_iter().flatten().for_each(focus);
    }
}

/// Brings the first such element into view, within the open form if there is one. False if there is none.
pub fn focus_first(selector: &str) -> bool {
    let within = document().query_selector("dialog[open]").ok().flatten().unwrap_or_else(gloo::utils::document_element);
    let Ok(Some(element)) = within.query_selector(selector) else { return false };
    let (frame, height) = (element.get_bounding_client_rect(), gloo::utils::document_element().client_height());
    if frame.top() < 0.0 || frame.bottom() > height.into() {
        element.scroll_into_view();
    }
    focus(element);
    true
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
