//! A reminder, on every view, of each key that would go with the page.

use leptos::prelude::*;

use super::store;
use crate::sharing::Secrets;

#[component]
pub fn UnsavedKeys() -> impl IntoView {
    let sharing = store().sharing;
    let reminder = move |secrets: Secrets| {
        let (name, secrets) = (secrets.bundle_name.clone(), StoredValue::new(secrets));
        view! {
            <div class="notice is-warning">
                <p><b>"The key of " {name} " is not saved."</b> " " <span>"Without it, the bundle's aliases cannot be turned back into names."</span></p>
                <div class="buttons">
                    <button class="primary" on:click=move |_| sharing.save_key(&secrets.get_value())>"Save the key"</button>
                    <button on:click=move |_| secrets.get_value().save_aliases()>"Save the alias table"</button>
                    <button on:click=move |_| sharing.discard(&secrets.get_value())>"Discard the key"</button>
                </div>
            </div>
        }
    };
    view! {
        <div class="reminders" aria-live="polite">
            <For each=move || sharing.unsaved.get() key=|secrets| secrets.bundle_name.clone() children=reminder />
        </div>
    }
}
