//! The controls of a view or a form.

use idletally::report::{Action, Control, Input};
use idletally::settings::Change;
use leptos::prelude::*;

use super::store;

pub fn row(all: Memo<Vec<Control>>) -> AnyView {
    let identity = |own: &Control| {
        (
            own.key.clone(),
            own.label.clone(),
            if let Input::Tabs(choices) | Input::Select(choices) = &own.input { choices.clone() } else { Vec::new() },
        )
    };
    view! { <div class="controls"><For each=move || all.get() key=identity children=move |own| control(own, all) /></div> }.into_any()
}

fn control(Control { key, is_setting, label, input, .. }: Control, all: Memo<Vec<Control>>) -> AnyView {
    let (store, list) = (store(), format!("suggestions-{key}"));
    let is_search = key.ends_with(".search");
    let key = StoredValue::new(key);
    let current = Memo::new(move |_| {
        all.read().iter().find(|own| own.key == *key.read_value()).map(|own| own.value.clone()).unwrap_or_default()
    });
    let set = move |value: String| {
        store.act(if is_setting {
            Action::Set(Change::new(key.get_value(), value))
        } else {
            Action::Choose(vec![(key.get_value(), value)])
        })
    };
    let on_change = move |event: web_sys::Event| set(event_target_value(&event));
    // A value that was refused springs back.
    let value = move || {
        store.revision.track();
        current.get()
    };
    match input {
        Input::Tabs(choices) => {
            let tab = |(own, text): (String, String)| {
                let chosen = own.clone();
                view! { <button aria-pressed=move || (*current.read() == own).to_string() on:click=move |_| set(chosen.clone())>{text}</button> }
            };
            let name = if label.is_empty() { "Part of the view".to_owned() } else { label.clone() };
            view! { <div class="control" role="group" aria-label=name><span>{label}</span><div class="segments">{choices.into_iter().map(tab).collect_view()}</div></div> }.into_any()
        }
        Input::Select(choices) => {
            let option = |(own, text): (String, String)| view! { <option value=own.clone() prop:selected=move || *current.read() == own>{text}</option> };
            let name = if label.is_empty() { "Part of the view".to_owned() } else { label.clone() };
            view! { <label class="control"><span>{label}</span><select aria-label=name on:change=on_change>{choices.into_iter().map(option).collect_view()}</select></label> }.into_any()
        }
        Input::Switch => {
            let toggle = move |event| set(event_target_checked(&event).to_string());
            view! { <label class="switch"><input type="checkbox" prop:checked=move || value() == "true" on:change=toggle />{label}</label> }.into_any()
        }
        Input::LongText if !is_setting => {
            // At each key, so that a button pressed next acts on the text as it stands.
            let edited = move || store.options.read().get(&*key.read_value()).cloned().filter(|text| !text.is_empty());
            let typed = move || edited().unwrap_or_else(|| current.get());
            view! { <label class="control long"><span>{label}</span><textarea rows="32" prop:value=typed on:input=on_change /></label> }.into_any()
        }
        Input::LongText => view! { <label class="control long"><span>{label}</span><textarea rows="12" prop:value=value on:change=on_change /></label> }.into_any(),
        Input::Text(_) if is_search => {
            // Follows the option itself: the view's answer may be a few keys behind.
            let typed = move || store.options.read().get(&*key.read_value()).cloned().unwrap_or_default();
            view! { <label class="control"><span>{label}</span><input type="search" prop:value=typed on:input=on_change /></label> }.into_any()
        }
        Input::Text(suggestions) => {
            let options = suggestions.into_iter().map(|suggestion| view! { <option value=suggestion /> }).collect_view();
            view! { <label class="control"><span>{label}</span><input list=list.clone() prop:value=value on:change=on_change /></label><datalist id=list>{options}</datalist> }.into_any()
        }
        Input::Date => view! { <label class="control"><span>{label}</span><input type="date" prop:value=value on:change=on_change /></label> }.into_any(),
        Input::Number => view! { <label class="control"><span>{label}</span><input class="number" inputmode="decimal" prop:value=value on:change=on_change /></label> }.into_any(),
    }
}
