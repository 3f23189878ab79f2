//! The page and its workers. One WebAssembly module serves both; `boot.js` calls the entry point that applies.

mod actions;
mod browser;
mod drafts;
mod dropped;
mod loading;
mod period;
mod protocol;
mod remote;
mod route;
mod sharing;
mod store;
mod ui;
mod worker;

use wasm_bindgen::prelude::*;

fn main() {}

/// `script` starts a worker, and `pristine` is a copy of the page as it was served.
#[wasm_bindgen]
pub fn start_page(module: JsValue, script: String, pristine: web_sys::Element) {
    remote::prepare(module, &script);
    // It starts while the page is drawn.
    remote::model();
    browser::remember_page(pristine);
    leptos::mount::mount_to_body(ui::App);
}

#[wasm_bindgen]
pub fn start_worker() {
    worker::listen();
}
