//! The page and its workers. One WebAssembly module serves both; `boot.js` calls the entry point that applies.

mod browser;
mod loading;
mod protocol;
mod remote;
mod store;
mod ui;
mod worker;

use wasm_bindgen::prelude::*;

fn main() {}

/// `script` starts a worker, and `html` is the page as it was served.
#[wasm_bindgen]
pub fn start_page(module: JsValue, script: String, html: String) {
    remote::prepare(module, &script);
    browser::remember_page(html);
    leptos::mount::mount_to_body(ui::App);
}

#[wasm_bindgen]
pub fn start_worker() {
    worker::listen();
}
