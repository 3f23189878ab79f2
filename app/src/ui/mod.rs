//! The shell: the page of the route, and the form above it.

mod blocks;
mod chart;
mod controls;
mod field;
mod filter_bar;
mod header;
mod intake;
mod job_table;
mod picker;
mod rehearsal;
mod save;
mod table;
mod timeline;
mod unsaved_keys;

use idletally::report::{Page, Screen, View};
use leptos::prelude::*;

use crate::browser;
use crate::protocol::{Lens, Reply, Request};
use crate::store::{Message, Store};
use blocks::Sections;

pub fn store() -> Store {
    use_context().expect("App provides the store")
}

/// A page as the model last gave it.
#[derive(Clone, Default)]
pub struct Shown {
    pub page: Option<Page>,
    pub screen: Screen,
    /// The lens and the revision that it was made under.
    asked: Option<(Lens, u32)>,
    visit: u32,
}

/// Fetches a page again whenever it, the data, the filter or an option changes.
fn follow(store: Store, wanted: impl Fn() -> Option<(Page, Lens, u32)> + Send + Sync + 'static) -> RwSignal<Shown> {
    let wanted = Memo::new(move |_| wanted().map(|wanted| (wanted, store.revision.get())));
    let shown = RwSignal::new(Shown::default());
    // Long work is asked for again and again. Between two rounds, a press of a button has its turn.
    let round = RwSignal::new(0_u32);
    store.keep_asking(
        move || (wanted.get(), round.get()),
        move |(asked, _)| {
            if asked.is_none() {
                shown.set(Shown::default());
            }
            asked.map(|((page, lens, _), _)| Request::Show(page, lens))
        },
        move |(asked, _), reply| {
            if let Reply::Shown { header, dimensions, screen } = reply
                && let Some(((page, lens, visit), revision)) = asked.clone().filter(|_| wanted.get_untracked() == asked)
            {
                store.set_head(*header, dimensions, screen.tabs.clone());
                if screen.progress.is_some() {
                    store.when_settled(move || round.update(|round| *round += 1));
                }
                shown.set(Shown { page: Some(page), screen: *screen, asked: Some((lens, revision)), visit });
            }
        },
    );
    shown
}

/// Tells scripts how far the page is.
fn publish_state(store: Store) {
    if store.pending.get() > 0 || store.progress.read().is_some() {
        return;
    }
    let (header, bytes) = (store.header.read_untracked(), crate::remote::model().memory_bytes());
    browser::set_root_attribute("data-wasm-bytes", &(store.other_wasm_bytes.get_value() + bytes).to_string());
    let state = match () {
        _ if header.has_data => "ready",
        _ if header.refusals.is_empty() => "empty",
        _ => "error",
    };
    browser::set_root_attribute("data-state", state);
}

#[component]
pub fn App() -> impl IntoView {
    let store = Store::new();
    provide_context(store);
    chart::provide_theme();
    rehearsal::start();
    intake::listen(store);
    crate::route::listen(store);
    crate::drafts::listen(store);
    crate::sharing::watch(store);
    let route = store.history.route;
    browser::ask_before_leaving(move || {
        store.has_unsaved_changes.get_untracked() || !store.sharing.unsaved.read_untracked().is_empty()
    });
    let shown = follow(store, move || {
        let mut lens = store.lens();
        // Only forms read these.
        lens.options.retain(|key, _| !key.starts_with("notice.") && !key.starts_with("commands."));
        Some((route.read().page.clone(), lens, store.history.visit.get()))
    });
    // A tab goes with the files that filled it.
    Effect::new(move || {
        let (Some(Page::View(view)), has_files) = (shown.read().page.clone(), store.header.read().files > 0) else {
            return;
        };
        let is_offered = has_files && (view == View::Data || store.tabs.read().contains(&view));
        if !is_offered && view != View::Overview && route.read_untracked().page == Page::View(view) {
            route.update(|route| route.page = Page::View(View::Overview));
        }
    });
    Effect::new(move || publish_state(store));
    let page = Memo::new(move |_| shown.read().page.clone());
    let tab = Memo::new(move |_| if let Some(Page::View(view)) = page.get() { Some(view) } else { None });
    Effect::new(move || {
        let place = tab.get().filter(|_| store.header.read().has_data).map(|view| format!("{} · ", view.label()));
        gloo::utils::document().set_title(&(place.unwrap_or_default() + "idletally"));
    });
    let progress = Memo::new(move |_| shown.read().screen.progress);
    let visit = Memo::new(move |_| shown.read().visit);
    // The link that led here is gone, and the keyboard goes on from the new page.
    Effect::new(move || _ = (visit.get() > 0).then(|| store.when_settled(|| browser::focus_if_lost("main"))));
    let has_data = Memo::new(move |_| store.header.read().has_data);
    let is_welcome = Memo::new(move |_| !has_data.get() && !matches!(tab.get(), Some(View::Data | View::Reports)));
    let is_sharing = move || shown.read().screen.sections.iter().any(|section| section.id.starts_with("share"));
    let receipt = Signal::derive(move || {
        let mut receipt = Shown::default();
        receipt.screen.sections = store.sharing.receipt.get();
        receipt
    });
    let start_over =
        move |_| store.request(&Request::StartOver, Some("All files and settings are removed.".to_owned()));
    view! {
        <header::Header />
        <Show when=move || has_data.get() && page.get().is_some_and(|page| page.is_filtered())><filter_bar::FilterBar /></Show>
        <main tabindex="-1" class:detail=move || tab.get().is_none() aria-busy=move || (store.pending.get() > 0 || progress.get().is_some()).to_string()>
            <intake::ProgressBar />
            <Show when=move || progress.get().is_some()>
                <div class="progress"><progress aria-label="Working out why jobs waited" value=move || progress.get() /></div>
            </Show>
            <header::Refusals />
            <Show when=move || !is_welcome.get() fallback=intake::Welcome>
                {move || tab.get().map(|view| view! { <h2 class="hidden">{view.label()}</h2> })}
                <Show when=move || tab.get().is_none() && store.history.previous().is_some()>
                    <button class="link back" on:click=move |_| store.history.back()>"← Back"</button>
                </Show>
                <Show when=move || tab.get() == Some(View::Data)>
                    <button class="start-over" disabled=move || store.progress.read().is_some() on:click=start_over>"Start over"</button>
                </Show>
                {move || {
                    _ = visit.get();
                    view! { <Sections shown=shown.into() /> }.into_any()
                }}
                <Show when=is_sharing><div class="receipt" tabindex="-1"><Sections shown=receipt /></div></Show>
            </Show>
        </main>
        <unsaved_keys::UnsavedKeys />
        <footer>
            <span>"idletally " {idletally::VERSION} " · Your data never leaves this machine."</span>
            <button class="link" on:click=move |_| store.act(idletally::report::Action::SaveApp)>"Save this app for offline use"</button>
        </footer>
        <Form />
        <Show when=move || route.read().form.is_none()><Toast /></Show>
    }
}

#[component]
fn Form() -> impl IntoView {
    let (store, dialog) = (store(), NodeRef::<leptos::html::Dialog>::new());
    let shown = follow(store, move || Some((store.history.route.get().form?, store.lens(), 0)));
    let page = Memo::new(move |_| shown.read().page.clone());
    let is_open = Memo::new(move |_| page.read().is_some() && store.history.route.read().form.is_some());
    Effect::new(move || {
        if let Some(dialog) = dialog.get() {
            if is_open.get() { _ = dialog.show_modal() } else { dialog.close() }
        }
    });
    // A note on what was done before would seem to be about this form.
    Effect::new(move || _ = page.read().is_some().then(|| store.message.set(None)));
    let close = move || {
        store.drafts.apply(store);
        store.history.go(|route| route.form = None);
    };
    let on_backdrop = move |event: web_sys::MouseEvent| {
        if event.target() == event.current_target() {
            close();
        }
    };
    // The browser closes it by itself on Escape. It reports that late, perhaps after another has opened.
    let on_close = move |_: web_sys::Event| {
        if is_open.get_untracked() && dialog.get_untracked().is_some_and(|dialog| !dialog.open()) {
            close();
        }
    };
    let title = move || shown.read().screen.sections.first().map(|section| section.title.clone());
    view! {
        <dialog node_ref=dialog aria-label=title on:cancel=move |_: web_sys::Event| close() on:close=on_close on:mousedown=on_backdrop>
            <div class="panel">
                <div class="buttons corner">
                    <Show when=move || store.history.previous().is_some_and(|route| route.form.is_some())>
                        <button on:click=move |_| store.history.back()>"Back"</button>
                    </Show>
                    <button on:click=move |_| close()>"Close"</button>
                </div>
                {move || {
                    _ = page.get();
                    view! { <Sections shown=shown.into() /> }.into_any()
                }}
                <Show when=move || is_open.get()><Toast /></Show>
            </div>
        </dialog>
    }
}

#[component]
fn Toast() -> impl IntoView {
    let store = store();
    let toast = move |Message { text, is_error, undo }: Message| {
        let undo = undo.map(|undo| {
            let undo = move |_| store.request(&Request::Undo(undo.clone()), Some("Undone.".to_owned()));
            view! { <button class="link" on:click=undo>"Undo"</button> }
        });
        view! { <p class="toast" class:error=is_error>{text} {undo} <button class="link" on:click=move |_| store.message.set(None)>"Dismiss"</button></p> }
    };
    view! { <div role="status">{move || store.message.get().map(toast)}</div> }
}
