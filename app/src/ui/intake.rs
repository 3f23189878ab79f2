//! The ways in: picking, dropping and pasting, with the empty page and the progress bar.

use gloo::events::{EventListener, EventListenerOptions};
use idletally::format;
use idletally::report::commands::{self, SlurmVersion};
use idletally::report::{Action, Page};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{ClipboardEvent, DragEvent, Element, HtmlInputElement};

use super::{blocks, store};
use crate::store::Store;
use crate::{browser, dropped, loading};

pub fn listen(store: Store) {
    let on = |name: &'static str, handle: fn(Store, &web_sys::Event)| {
        EventListener::new_with_options(
            &gloo::utils::document(),
            name,
            EventListenerOptions::enable_prevent_default(),
            move |event| handle(store, event),
        )
        .forget();
    };
    on("dragover", |_, event| {
        event.prevent_default();
        browser::set_root_attribute("data-dragging", "true");
    });
    on("dragleave", |_, _| browser::set_root_attribute("data-dragging", "false"));
    on("drop", |store, event| {
        event.prevent_default();
        browser::set_root_attribute("data-dragging", "false");
        if let Some(files) =
            event.unchecked_ref::<DragEvent>().data_transfer().map(|transfer| dropped::files(&transfer))
        {
            leptos::task::spawn_local(async move {
                let dropped::Dropped { files, unopened } = files.await;
                loading::add(store, files);
                if !unopened.is_empty() {
                    let paths = format::shorten(&unopened.join(", "), 300);
                    store.say(format!("The browser could not open {paths}. Choose the files with Add files."), true);
                }
            });
        }
    });
    on("paste", |store, event| {
        let is_typing = event
            .target()
            .and_then(|target| target.dyn_into::<Element>().ok())
            .is_some_and(|target| matches!(&*target.tag_name(), "INPUT" | "TEXTAREA"));
        if let Some(pasted) = event.unchecked_ref::<ClipboardEvent>().clipboard_data().filter(|_| !is_typing) {
            let files = browser::listed_files(pasted.files());
            let text = pasted.get_data("text/plain").ok().filter(|text| text.contains('\n') || files.is_empty());
            loading::add(
                store,
                text.and_then(|text| browser::text_file("pasted text", &text)).map_or(files, |text| vec![text]),
            );
        }
    });
}

const PICKER_ID: &str = "files";

fn pick() {
    gloo::utils::document()
        .get_element_by_id(PICKER_ID)
        .into_iter()
        .for_each(|input| input.unchecked_ref::<HtmlInputElement>().click());
}

#[component]
pub fn FilePicker() -> impl IntoView {
    let store = store();
    let on_change = move |event| {
        let input: HtmlInputElement = event_target(&event);
        loading::add(store, browser::listed_files(input.files()));
        input.set_value("");
    };
    view! {
        <input id=PICKER_ID type="file" multiple hidden on:change=on_change />
        <button on:click=|_| pick()>"Add files"</button>
    }
}

#[component]
pub fn Welcome() -> impl IntoView {
    let store = store();
    view! {
        <div class="welcome">
            <h2>"See where the GPU-hours went."</h2>
            <p>"Drop a Slurm, PBS or DCGM export and see who wasted what, with the evidence. It is read in this tab and never leaves your machine."</p>
            <div class="drop">
                <p><b>"Drop files or a folder anywhere"</b>", or paste text"</p>
                <div class="buttons">
                    <button class="primary" on:click=|_| pick()>"Choose files"</button>
                    <button disabled=move || store.progress.read().is_some() on:click=move |_| store.load_sample()>"Try sample data"</button>
                </div>
                <p class="note">"sacct text or JSON · PBS logs · any table of jobs · utilization.csv and allocation.csv · Prometheus replies · Grafana CSV · dmon and nvidia-smi logs · gzip, zip, xlsx"</p>
            </div>
            <h3>"From Slurm"</h3>
            {blocks::code(store, commands::sacct("now-30days", "now", SlurmVersion::Current).into())}
            <h3>"From Prometheus, with any GPU exporter"</h3>
            <p>
                "Save the range queries as they come; the join happens here. "
                <button class="link" on:click=move |_| store.act(Action::Open(Page::Commands))>"Build the export script"</button>
            </p>
        </div>
    }
}

#[component]
pub fn ProgressBar() -> impl IntoView {
    let store = store();
    let share = move || {
        store
            .progress
            .read()
            .as_ref()
            .filter(|own| own.total_bytes > 0.0)
            .map(|own| (own.bytes / own.total_bytes).min(1.0))
    };
    let text = move || {
        let own = store.progress.get().unwrap_or_default();
        let Some(share) = share().filter(|&share| share > 0.0) else { return own.label };
        let left = format::duration(((js_sys::Date::now() - own.began) / 1000.0 * (1.0 - share) / share).ceil());
        format!(
            "{} · {} of {} · {} rows · {left} left",
            own.label,
            format::bytes(share * own.total_bytes),
            format::bytes(own.total_bytes),
            format::count(own.rows)
        )
    };
    view! {
        <Show when=move || store.progress.read().is_some()>
            <div class="progress">
                <progress aria-label="Progress" value=share />
                <span>{text}</span>
                <button on:click=move |_| loading::cancel(store)>"Cancel"</button>
            </div>
        </Show>
    }
}
