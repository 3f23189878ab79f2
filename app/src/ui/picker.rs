//! Adds to the filter: values of any dimension, found by typing, or a condition as the command takes it.

use idletally::format;
use idletally::query::{By, Condition};
use leptos::prelude::*;
use web_sys::KeyboardEvent;

use super::store;
use crate::browser;
use crate::protocol::{Reply, Request};
use crate::route::Route;

/// The id of the button that opens it.
pub const OPENER: &str = "add-filter";
const SHOWN_VALUES: usize = 40;

fn chosen(route: &Route, by: By) -> Vec<String> {
    let of_condition = |own: &Condition| match own {
        Condition::AnyOf(own, values) if *own == by => values.clone(),
        _ => Vec::new(),
    };
    match by.as_term() {
        Some(dimension) => route.filter.values(dimension).map(str::to_owned).collect(),
        None => route.conditions.iter().flat_map(of_condition).collect(),
    }
}

/// Values of one dimension are alternatives.
pub fn set_chosen(route: &mut Route, by: By, value: &str, is_chosen: bool) {
    let mut values = chosen(route, by);
    values.retain(|own| own != value);
    values.extend(is_chosen.then(|| value.to_owned()));
    if let Some(dimension) = by.as_term() {
        route.filter.terms.retain(|term| term.0 != dimension);
        route.filter.terms.extend(values.into_iter().map(|value| (dimension, value)));
    } else {
        route.conditions.retain(|own| !matches!(own, Condition::AnyOf(own, _) if *own == by));
        route.conditions.extend((!values.is_empty()).then_some(Condition::AnyOf(by, values)));
    }
}

fn add(route: &mut Route, condition: Condition) {
    match condition {
        Condition::AnyOf(by, values) => values.iter().for_each(|value| set_chosen(route, by, value, true)),
        other if !route.conditions.contains(&other) => route.conditions.push(other),
        _ => {}
    }
}

#[component]
pub fn Picker(is_open: RwSignal<bool>) -> impl IntoView {
    let (store, input) = (store(), NodeRef::<leptos::html::Input>::new());
    let by = RwSignal::new(store.dimensions.read_untracked().first().copied().unwrap_or(By::User));
    let (text, found) = (RwSignal::new(String::new()), RwSignal::new((by.get_untracked(), Vec::<String>::new(), 0)));
    Effect::new(move || _ = input.get().map(|input| input.focus()));
    store.keep_asking(
        move || (by.get(), text.get().trim().to_owned(), store.revision.get()),
        |(by, search, _)| Some(Request::Values { by, search, most: SHOWN_VALUES }),
        move |(by, ..), reply| {
            if let Reply::Values(values, count) = reply {
                found.set((by, values, count));
            }
        },
    );
    let typed = Memo::new(move |_| {
        let is_condition = found.read().2 == 0 && text.read().contains(['=', '<', '>', '~']);
        is_condition
            .then(|| Condition::parse_among(&text.read(), &store.dimensions.read()).map_err(|error| error.to_string()))
    });
    let close = move || {
        is_open.set(false);
        browser::focus_first(&format!("#{OPENER}"));
    };
    let accept = move || {
        let Some((by, values, _)) = found.try_get_untracked() else { return };
        match (typed.get_untracked(), values.first()) {
            _ if text.read_untracked().trim().is_empty() => {}
            (Some(Ok(conditions)), _) => store.narrow(|route| conditions.into_iter().for_each(|own| add(route, own))),
            (None, Some(first)) => store.narrow(|route| set_chosen(route, by, first, true)),
            _ => return,
        }
        close();
    };
    let value = move |(by, value): (By, String)| {
        let own = StoredValue::new(value.clone());
        let is_chosen = move || chosen(&store.history.route.read(), by).contains(&own.read_value());
        let toggle = move |_| store.narrow(|route| set_chosen(route, by, &own.read_value(), !untrack(is_chosen)));
        view! { <button aria-pressed=move || is_chosen().to_string() on:click=toggle>{value}</button> }
    };
    let values =
        move || found.with(|(by, values, _)| values.iter().map(|value| (*by, value.clone())).collect::<Vec<_>>());
    let hint = move || match (typed.get(), found.with(|(_, values, count)| (values.len(), *count))) {
        (Some(Ok(_)), _) => "Press Enter to apply this condition.".to_owned(),
        (Some(Err(why)), _) => format!("{}.", format::capitalize(&why)),
        (None, (_, 0)) if !text.read().trim().is_empty() => "No value contains that.".to_owned(),
        (None, (shown, count)) if shown < count => {
            format!("{shown} of {}. Type to find the others.", format::count(count as f64))
        }
        _ => "Enter takes the first. A condition such as elapsed>1h or state!=COMPLETED works too.".to_owned(),
    };
    let option =
        move |own: By| view! { <option value=own.key() prop:selected=move || by.get() == own>{own.title()}</option> };
    let choose = move |event| {
        store
            .dimensions
            .get_untracked()
            .into_iter()
            .filter(|own| own.key() == event_target_value(&event))
            .for_each(|own| by.set(own));
    };
    view! {
        <div class="picker" on:keydown=move |event: KeyboardEvent| if event.key() == "Escape" { close() }>
            <select aria-label="Filter by" on:change=choose><For each=move || store.dimensions.get() key=|own| *own children=option /></select>
            <input node_ref=input type="search" aria-label="Find a value" placeholder="Find a value" autocomplete="off"
                on:input=move |event| text.set(event_target_value(&event))
                on:keydown=move |event: KeyboardEvent| if event.key() == "Enter" { event.prevent_default(); store.when_settled(accept) } />
            <button on:click=move |_| close()>"Done"</button>
            <span class="note" aria-live="polite">{hint}</span>
            <div class="values" role="group" aria-label="Values"><For each=values key=Clone::clone children=value /></div>
        </div>
    }
}
