//! What stands above every page: the summary, the search, the tabs and the files that were refused.

use idletally::format;
use idletally::report::{Action, Button, Notice, Page, View, ViewOption};
use leptos::prelude::*;

use super::blocks::notice;
use super::field::{Field, Kind, field};
use super::{intake, store};
use crate::drafts::Target;

#[component]
pub fn Header() -> impl IntoView {
    let store = store();
    let open = move |page: Page| move |_| store.act(Action::Open(page.clone()));
    let is_current = move |view: View| (store.history.route.read().page == Page::View(view)).then_some("page");
    let tab = move |own: View| view! { <button aria-current=move || is_current(own) on:click=open(Page::View(own))>{own.label()}</button> };
    let warnings = move || {
        let header = store.header.read();
        let (count, noun) = (header.warnings, if header.refusals.is_empty() { "warning" } else { "problem" });
        (count > 0).then(|| view! { " " <span class="badge">{format::plural(count as f64, noun)}</span> })
    };
    let search = move || {
        field(Field {
            key: ViewOption::Search.key(),
            label: "Search".to_owned(),
            kind: Kind::Search,
            target: Target::Option,
            suggestions: Vec::new(),
            value: Signal::derive(move || {
                ViewOption::Search.get(&store.history.route.read().options).unwrap_or_default().to_owned()
            }),
            objection: None.into(),
        })
    };
    let has_files = Memo::new(move |_| store.header.read().files > 0);
    view! {
        <header class="top">
            <h1>"idletally"</h1>
            <Show when=move || store.header.read().is_sample><span class="badge">"Sample data"</span></Show>
            <p class="summary">{move || store.header.read().summary.clone()}</p>
            <Show when=move || store.header.read().has_data>{search()}</Show>
            <div class="buttons">
                <intake::FilePicker />
                <button on:click=open(Page::Commands)>"Get the data"</button>
                <Show when=move || has_files.get()>
                    <button aria-current=move || is_current(View::Data) on:click=open(Page::View(View::Data))>"Data" {warnings}</button>
                </Show>
                <button on:click=open(Page::Settings)>"Settings"</button>
                <Show when=move || store.header.read().has_data><super::save::SaveButton /></Show>
            </div>
            <Show when=move || has_files.get()>
                <nav class="tabs" aria-label="Views"><For each=move || store.tabs.get() key=|own| *own children=tab /></nav>
            </Show>
        </header>
    }
}

/// Files that were not read. The Data view shows them itself.
#[component]
pub fn Refusals() -> impl IntoView {
    const MOST: usize = 3;
    let store = store();
    let refusals = Memo::new(move |_| match store.history.route.read().page {
        Page::View(View::Data) => Vec::new(),
        _ => store.header.read().refusals.clone(),
    });
    let notices = move || {
        let to_data = Action::Show { view: View::Data, term: None, options: vec![ViewOption::DataPart.set("files")] };
        let more = refusals.read().len().saturating_sub(MOST);
        let shown = refusals.get().into_iter().take(MOST).enumerate().map(
            |(index, (source, mut own, has_question)): (_, (_, Notice, _))| {
                own.buttons.extend(has_question.then(|| Button::primary("Answer in the Data view", to_data.clone())));
                own.buttons.push(Button::new("Dismiss", Action::Remove(source)));
                own.buttons.extend(
                    (more > 0 && index + 1 == MOST).then(|| Button::new(&format!("See {more} more"), to_data.clone())),
                );
                notice(store, own)
            },
        );
        shown.collect_view()
    };
    view! { <div role="alert">{notices}</div> }
}
