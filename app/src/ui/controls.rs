//! The controls of a view or a form.

use idletally::report::{Action, Control, Input};
use idletally::settings::Change;
use leptos::prelude::*;

use super::field::{Field, Kind, field};
use super::{Shown, store};
use crate::drafts::Target;

pub fn row(all: Memo<Vec<Control>>, shown: Signal<Shown>) -> AnyView {
    let identity = |own: &Control| {
        (
            own.key.clone(),
            own.label.clone(),
            if let Input::Tabs(choices) | Input::Select(choices) = &own.input { choices.clone() } else { Vec::new() },
        )
    };
    view! { <div class="controls"><For each=move || all.get() key=identity children=move |own| control(own, all, shown) /></div> }.into_any()
}

fn control(
    Control { key, is_setting, label, input, .. }: Control,
    all: Memo<Vec<Control>>,
    shown: Signal<Shown>,
) -> AnyView {
    let (store, key) = (store(), StoredValue::new(key));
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
    let name = if label.is_empty() { "Part of the view".to_owned() } else { label.clone() };
    let (kind, suggestions) = match input {
        Input::Tabs(choices) => {
            let tab = |(own, text): (String, String)| {
                let chosen = own.clone();
                view! { <button aria-pressed=move || (*current.read() == own).to_string() on:click=move |_| set(chosen.clone())>{text}</button> }
            };
            return view! { <div class="control" role="group" aria-label=name><span>{label}</span><div class="segments">{choices.into_iter().map(tab).collect_view()}</div></div> }.into_any();
        }
        Input::Select(choices) => {
            let option = |(own, text): (String, String)| view! { <option value=own.clone() prop:selected=move || *current.read() == own>{text}</option> };
            let choose = move |event| set(event_target_value(&event));
            return view! { <label class="control"><span>{label}</span><select aria-label=name on:change=choose>{choices.into_iter().map(option).collect_view()}</select></label> }.into_any();
        }
        Input::Switch => {
            let toggle = move |event| set(event_target_checked(&event).to_string());
            return view! { <label class="switch"><input type="checkbox" prop:checked=move || current.get() == "true" on:change=toggle />{label}</label> }.into_any();
        }
        Input::LongText if key.read_value().ends_with(".note") => (Kind::Lines(3), Vec::new()),
        Input::LongText => (Kind::Lines(if is_setting { 12 } else { 32 }), Vec::new()),
        Input::Text(_) if key.read_value().ends_with(".search") => (Kind::Search, Vec::new()),
        Input::Text(suggestions) => (Kind::Text, suggestions),
        Input::Date => (Kind::Date, Vec::new()),
        Input::Number => (Kind::Number, Vec::new()),
    };
    let objection = Signal::derive(move || {
        shown.read().screen.field_errors.iter().find(|(own, _)| *own == *key.read_value()).map(|(_, why)| why.clone())
    });
    let target = if is_setting { Target::Setting } else { Target::Option };
    field(Field { key: key.get_value(), label, kind, target, suggestions, value: current.into(), objection })
}
