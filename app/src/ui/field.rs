//! Every field that is typed into.

use leptos::prelude::*;
use wasm_bindgen::JsValue;
use web_sys::{Element, KeyboardEvent};

use super::store;
use crate::drafts::Target;
use crate::period;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Number,
    /// Applied at each key.
    Search,
    /// Also applied when it is picked from the calendar, or typed to the end of its year.
    Date,
    DateAndTime,
    Lines(u32),
}

pub struct Field {
    pub key: String,
    pub label: String,
    pub kind: Kind,
    pub target: Target,
    pub suggestions: Vec<String>,
    /// What it shows while it has no draft.
    pub value: Signal<String>,
    /// What the view says against that.
    pub objection: Signal<Option<String>>,
}

/// Writing even the same text would move the caret, or undo half a date.
fn show(element: &Element, text: &str) {
    let (name, text) = (JsValue::from("value"), JsValue::from(text));
    if js_sys::Reflect::get(element, &name).is_ok_and(|shown| shown != text) {
        _ = js_sys::Reflect::set(element, &name, &text);
    }
}

pub fn field(Field { key, label, kind, target, suggestions, value, objection }: Field) -> AnyView {
    let (store, node) = (store(), NodeRef::<leptos::html::Div>::new());
    let [error_id, list_id] = ["error", "suggestions"].map(|part| format!("{part}-{}", key.replace(' ', "_")));
    let (drafts, key) = (store.drafts, StoredValue::new(key));
    let draft = Memo::new(move |_| drafts.get(&key.read_value()));
    let error = Memo::new(move |_| draft.get().and_then(|draft| draft.error).or(objection.get()));
    Effect::new(move || {
        let text = draft.get().map_or_else(|| value.get(), |draft| draft.text);
        let input = node.get().and_then(|node| node.query_selector("input, textarea").ok()?);
        input.into_iter().for_each(|input| show(&input, &text));
    });
    let is_key_down = StoredValue::new(false);
    let on_input = move |event: web_sys::Event| {
        let text = event_target_value(&event);
        // On its way to 5 November, a typed date passes through January.
        let ends_year = draft.get_untracked().is_some_and(|before| before.text.starts_with('0'));
        let is_whole = matches!(kind, Kind::Date | Kind::DateAndTime)
            && period::is_whole_date(&text)
            && (ends_year || !is_key_down.get_value());
        drafts.edit(&key.get_value(), target, text);
        if is_whole || kind == Kind::Search {
            drafts.apply(store);
        }
    };
    let on_key = move |event: KeyboardEvent| {
        is_key_down.set_value(!matches!(&*event.key(), "Tab" | "Enter" | " "));
        if event.key() == "Enter" && !matches!(kind, Kind::Lines(_)) {
            drafts.apply(store);
        }
    };
    let described = error_id.clone();
    let (is_invalid, described) =
        (move || error.read().is_some().then_some("true"), move || error.read().is_some().then(|| described.clone()));
    let has_list = !suggestions.is_empty();
    let input = match kind {
        Kind::Lines(rows) => {
            view! { <textarea rows=rows aria-invalid=is_invalid aria-describedby=described /> }.into_any()
        }
        _ => {
            let (name, latest) = match kind {
                Kind::Search => ("search", None),
                // With a limit, the year takes four digits and not six.
                Kind::Date => ("date", Some("9999-12-31")),
                Kind::DateAndTime => ("datetime-local", Some("9999-12-31T23:59")),
                _ => ("text", None),
            };
            view! {
                <input type=name max=latest class:number=kind == Kind::Number inputmode=(kind == Kind::Number).then_some("decimal")
                    list=has_list.then(|| list_id.clone()) autocomplete="off" aria-invalid=is_invalid aria-describedby=described />
            }
            .into_any()
        }
    };
    let options = suggestions.into_iter().map(|suggestion| view! { <option value=suggestion /> }).collect_view();
    view! {
        <div class="field" class:long=matches!(kind, Kind::Lines(_)) node_ref=node on:input=on_input on:keydown=on_key on:keyup=move |_| is_key_down.set_value(false)
            on:focusin=move |_| _ = key.try_with_value(|key| drafts.enter(key)) on:focusout=move |_| drafts.blur(store)>
            <label class="control"><span>{label}</span>{input}</label>
            {has_list.then(|| view! { <datalist id=list_id>{options}</datalist> })}
            {move || error.get().map(|error| view! { <p class="problem" role="alert" id=error_id.clone()>{error}</p> })}
        </div>
    }
    .into_any()
}
