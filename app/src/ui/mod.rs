//! The shell: the header, the tabs, the view and the panel above it.

mod blocks;
mod chart;
mod controls;
mod filter_bar;
mod intake;
mod job_table;
mod table;
mod unsaved_keys;

use idletally::report::{Action, Button, Notice, Page, Section, View};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::browser;
use crate::protocol::{Reply, Request};
use crate::store::Store;
use blocks::{Sections, notice};

pub fn store() -> Store {
    use_context().expect("App provides the store")
}

/// The sections of a page, fetched again whenever it, the data, the filter or an option changes.
fn follow(store: Store, page: Signal<Option<Page>>) -> RwSignal<(Option<Page>, Vec<Section>)> {
    let (shown, latest) = (RwSignal::new((None, Vec::new())), StoredValue::new(0_u32));
    Effect::new(move || {
        store.track_lens();
        latest.update_value(|number| *number += 1);
        let Some(page) = page.get() else { return shown.set((None, Vec::new())) };
        let (number, answer) = (latest.get_value(), store.ask(&Request::Show(page.clone(), store.lens())));
        spawn_local(async move {
            if let Some((Reply::Shown(header, sections), _)) = answer.await.filter(|_| number == latest.get_value()) {
                if store.header.with_untracked(|known| *known != *header) {
                    store.header.set(*header);
                }
                shown.set((Some(page), sections));
            }
        });
    });
    shown
}

#[component]
pub fn App() -> impl IntoView {
    let store = Store::new();
    provide_context(store);
    chart::provide_theme();
    intake::listen(store);
    let shown = follow(store, Signal::derive(move || Some(Page::View(store.view.get()))));
    let has_data = Memo::new(move |_| store.header.read().has_data);
    let has_files = Memo::new(move |_| store.header.read().files > 0);
    Effect::new(move || {
        if !store.header.read().views.contains(&store.view.get_untracked()) || !has_files.get() {
            store.view.set(View::Overview);
        }
    });
    crate::sharing::watch(store);
    Effect::new(move || {
        if store.pending.get() == 0 && store.progress.read().is_none() {
            let header = store.header.read_untracked();
            browser::set_root_attribute(
                "data-wasm-bytes",
                &(store.other_wasm_bytes.get_value() + crate::remote::model().memory_bytes()).to_string(),
            );
            browser::set_root_attribute(
                "data-state",
                if header.has_data {
                    "ready"
                } else if header.refusals.is_empty() {
                    "empty"
                } else {
                    "error"
                },
            );
        }
    });
    let open = move |page: Page| move |_| store.act(Action::Open(page.clone()));
    let is_welcome = Memo::new(move |_| !has_data.get() && !matches!(store.view.get(), View::Data | View::Share));
    let is_filtered_view = move || has_data.get() && store.view.get() != View::Data;
    view! {
        <header class="top">
            <h1>"idletally"</h1>
            <Show when=move || store.header.read().is_sample><span class="badge">"Sample data"</span></Show>
            <p class="summary">{move || store.header.read().summary.clone()}</p>
            <div class="buttons">
                <intake::FilePicker />
                <button on:click=open(Page::Commands)>"Get the data"</button>
                <button on:click=open(Page::Settings)>"Settings"</button>
                <Show when=move || has_data.get()><button on:click=open(Page::Export)>"Export"</button></Show>
            </div>
            <Show when=move || has_files.get()><Tabs /></Show>
        </header>
        <Show when=is_filtered_view><filter_bar::FilterBar /></Show>
        <main aria-busy=move || (store.pending.get() > 0).to_string()>
            <intake::ProgressBar />
            <Refusals />
            <Show when=move || !is_welcome.get() fallback=intake::Welcome>
                <h2 class="hidden">{move || store.view.get().label()}</h2>
                <Sections shown=shown.into() />
                <Show when=move || store.view.get() == View::Share>
                    <Sections shown=Signal::derive(move || (None, store.sharing.receipt.get())) />
                </Show>
            </Show>
        </main>
        <unsaved_keys::UnsavedKeys />
        <footer>
            <span>"idletally " {idletally::VERSION} " · Your data never leaves this machine."</span>
            <button class="link" on:click=move |_| store.act(Action::SaveApp)>"Save this app for offline use"</button>
        </footer>
        <Panel />
        <Show when=move || store.panels.read().is_empty()><Message /></Show>
    }
}

#[component]
fn Tabs() -> impl IntoView {
    let store = store();
    let tab = move |own: View| {
        let warnings = move || Some(store.header.read().warnings).filter(|&count| count > 0 && own == View::Data);
        view! {
            <button aria-current=move || (store.view.get() == own).then_some("page") on:click=move |_| store.view.set(own)>
                {own.label()}
                {move || warnings().map(|count| view! { " " <span class="badge">{idletally::format::plural(count as f64, "warning")}</span> })}
            </button>
        }
    };
    view! { <nav class="tabs" aria-label="Views"><For each=move || store.header.read().views.clone() key=|own| *own children=tab /></nav> }
}

/// Files that were not read. The Data view shows them itself.
#[component]
fn Refusals() -> impl IntoView {
    const MOST: usize = 3;
    let store = store();
    move || {
        let refusals = if store.view.get() == View::Data { Vec::new() } else { store.header.read().refusals.clone() };
        let to_data =
            Action::Show { view: View::Data, term: None, options: vec![("data.part".to_owned(), "files".to_owned())] };
        let more = refusals.len().saturating_sub(MOST);
        let shown = refusals.into_iter().take(MOST).enumerate().map(
            |(index, (source, mut own, has_question)): (_, (_, Notice, _))| {
                own.buttons.extend(has_question.then(|| Button::primary("Answer in the Data view", to_data.clone())));
                own.buttons.push(Button::new("Dismiss", Action::Remove(source)));
                own.buttons.extend(
                    (more > 0 && index + 1 == MOST).then(|| Button::new(&format!("See {more} more"), to_data.clone())),
                );
                notice(store, own)
            },
        );
        view! { <div role="alert">{shown.collect_view()}</div> }
    }
}

#[component]
fn Panel() -> impl IntoView {
    let (store, dialog) = (store(), NodeRef::<leptos::html::Dialog>::new());
    let shown = follow(store, Signal::derive(move || store.panels.read().last().cloned()));
    let is_open = Memo::new(move |_| shown.read().0.is_some());
    Effect::new(move || {
        if let Some(dialog) = dialog.get() {
            if is_open.get() { _ = dialog.show_modal() } else { dialog.close() }
        }
    });
    let on_backdrop = move |event: web_sys::MouseEvent| {
        if event.target() == event.current_target() {
            store.panels.set(Vec::new());
        }
    };
    let on_close = move |_: web_sys::Event| {
        if is_open.get_untracked() {
            store.panels.set(Vec::new());
        }
    };
    let title = move || shown.read().1.first().map(|section| section.title.clone());
    view! {
        <dialog node_ref=dialog aria-label=title on:close=on_close on:mousedown=on_backdrop>
            <div class="panel">
                <div class="buttons corner">
                    <Show when=move || { store.panels.read().len() > 1 }>
                        <button on:click=move |_| store.panels.update(|panels| _ = panels.pop())>"Back"</button>
                    </Show>
                    <button on:click=move |_| store.panels.set(Vec::new())>"Close"</button>
                </div>
                <Sections shown=shown.into() />
                <Show when=move || is_open.get()><Message /></Show>
            </div>
        </dialog>
    }
}

#[component]
fn Message() -> impl IntoView {
    let store = store();
    let toast = move |(text, is_error): (String, bool)| {
        view! { <p class="toast" class:error=is_error>{text} <button class="link" on:click=move |_| store.message.set(None)>"Dismiss"</button></p> }
    };
    view! { <div role="status">{move || store.message.get().map(toast)}</div> }
}
