//! Save, in the header, with a dot while there are unsaved changes.

use leptos::prelude::*;
use leptos::task::spawn_local;

use super::store;
use crate::browser;
use crate::protocol::Request;
use crate::store::Store;

#[component]
pub fn SaveButton() -> impl IntoView {
    let store = store();
    let is_unsaved = move || store.has_unsaved_changes.get();
    let title = move || {
        let state = if is_unsaved() { "There are unsaved changes." } else { "Everything is saved." };
        format!("{state} Save puts the data and the settings in one file, with their real names.")
    };
    // What is typed into a field belongs in the file.
    let press = move |_| {
        store.drafts.apply(store);
        store.when_settled(move || save(store));
    };
    view! {
        <button class:unsaved=is_unsaved title=title disabled=move || store.progress.read().is_some() on:click=press>"Save"</button>
    }
}

fn save(store: Store) {
    // So that the sample never takes the place of a site's file.
    let name = if store.header.read_untracked().is_sample { "sample.idletally" } else { "site.idletally" };
    store.say("Saving…".to_owned(), false);
    let answer = store.ask(&Request::Save);
    spawn_local(async move {
        if let Some(answer) = answer.await {
            browser::save(name, &answer.1);
            store.note_change(Some(answer));
        }
    });
}
