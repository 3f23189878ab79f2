//! The one filter, above every view.

use idletally::query::{By, Condition};
use idletally::report::Action;
use leptos::prelude::*;

use super::field::{Field, Kind, field};
use super::picker::{self, Picker};
use super::store;
use crate::drafts::Target;
use crate::period::{self, Ends};
use crate::route::Route;

/// One part of the filter, which can be taken away by itself.
#[derive(Clone, PartialEq)]
enum Chip {
    Value(By, String),
    Typed(Condition),
}

impl Chip {
    fn all(route: &Route) -> Vec<Chip> {
        let terms = route.filter.terms.iter().map(|(dimension, value)| Chip::Value((*dimension).into(), value.clone()));
        let conditions = route.conditions.iter().flat_map(|condition| match condition {
            Condition::AnyOf(by, values) => values.iter().map(|value| Chip::Value(*by, value.clone())).collect(),
            other => vec![Chip::Typed(other.clone())],
        });
        terms.chain(conditions).collect()
    }

    fn text(&self) -> String {
        match self {
            Chip::Value(by, value) => format!("{}: {value}", by.title()),
            Chip::Typed(condition) => condition.to_string(),
        }
    }

    fn remove(&self, route: &mut Route) {
        match self {
            Chip::Value(by, value) => picker::set_chosen(route, *by, value, false),
            Chip::Typed(condition) => route.conditions.retain(|own| own != condition),
        }
    }
}

#[component]
pub fn FilterBar() -> impl IntoView {
    let store = store();
    let (route, is_picking) = (store.history.route, RwSignal::new(false));
    let chips = Memo::new(move |_| Chip::all(&route.read()));
    let chip = move |own: Chip| {
        let text = own.text();
        view! { <button class="chip" aria-label=format!("Remove the filter {text}") on:click=move |_| store.narrow(|route| own.remove(route))>{text.clone()} " ×"</button> }
    };
    let is_opening = move || *store.opening.read() == route.read().filter && route.read().conditions.is_empty();
    let reopen =
        move |_| store.narrow(|route| (route.filter, route.conditions) = (store.opening.get_untracked(), Vec::new()));
    let has_days = Memo::new(move |_| store.header.read().days.is_some());
    view! {
        <div class="filters" role="search" aria-label="Filter">
            <Show when=move || has_days.get()><PeriodFields /></Show>
            <button id=picker::OPENER aria-expanded=move || is_picking.get().to_string() on:click=move |_| is_picking.update(|is| *is = !*is)>"+ Filter"</button>
            <For each=move || chips.get() key=Chip::text children=chip />
            <Show when=move || !chips.read().is_empty() || route.read().filter.period.is_some()>
                <button class="link" on:click=move |_| store.act(Action::ClearFilter)>"Clear"</button>
            </Show>
            <Show when=move || *store.opening.read() != Default::default()>
                <Show when=move || !is_opening() fallback=|| view! { <span class="note">"As the bundle's sender selected"</span> }>
                    <button class="link" on:click=reopen>"Back to the bundle's selection"</button>
                </Show>
            </Show>
            <Show when=move || is_picking.get()><Picker is_open=is_picking /></Show>
        </div>
    }
}

#[component]
fn PeriodFields() -> impl IntoView {
    let store = store();
    let presets = Memo::new(move |_| store.header.read().presets.clone());
    let chosen = move || match store.history.route.read().filter.period {
        None => "all".to_owned(),
        Some(period) => presets
            .read()
            .iter()
            .position(|preset| preset.1 == period)
            .map_or("custom".to_owned(), |index| index.to_string()),
    };
    let choose = move |event| {
        let period = event_target_value(&event)
            .parse()
            .ok()
            .and_then(|index: usize| Some(presets.read_untracked().get(index)?.1));
        store.narrow(|route| route.filter.period = period);
    };
    let ends = Memo::new(move |_| Ends::of(store));
    let has_hours = Memo::new(move |_| ends.read().has_hours);
    let fields = move || {
        let has_hours = has_hours.get();
        // Their drafts are in the layout of the other kind of field.
        store.drafts.discard(period::PREFIX);
        [0, 1].map(|end| {
            field(Field {
                key: period::KEYS[end].to_owned(),
                label: Ends::labels(has_hours)[end].to_owned(),
                kind: if has_hours { Kind::DateAndTime } else { Kind::Date },
                target: Target::Period,
                suggestions: Vec::new(),
                value: Signal::derive(move || ends.read().texts[end].clone()),
                objection: None.into(),
            })
        })
    };
    view! {
        <select id="period" aria-label="Period" on:change=choose>
            <option value="all" prop:selected=move || chosen() == "all">"All time"</option>
            {move || presets.get().into_iter().enumerate().map(|(index, preset)| view! { <option value=index prop:selected=move || chosen() == index.to_string()>{preset.0}</option> }).collect_view()}
            <option value="custom" disabled hidden prop:selected=move || chosen() == "custom">"Custom"</option>
        </select>
        {fields}
        <span class="note">{move || store.zone.read().name().to_owned()}</span>
    }
}
