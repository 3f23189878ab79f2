//! The one filter, above every view.

use idletally::Dimension;
use idletally::time::{Grain, Period, Zone};
use leptos::prelude::*;

use super::store;

/// A longer list is typed into, with suggestions.
const MOST_OPTIONS: usize = 400;

#[component]
pub fn FilterBar() -> impl IntoView {
    let store = store();
    let (presets, choices) = (
        Memo::new(move |_| store.header.read().presets.clone()),
        Memo::new(move |_| store.header.read().choices.clone()),
    );
    let chosen = move || match store.filter.read().period {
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
        store.filter.update(|filter| filter.period = period);
    };
    let day = move |end: usize, label: &'static str| {
        let set = move |event| {
            let header = store.header.get_untracked();
            let (mut days, zone) = (header.days.unwrap_or_default(), Zone::named(&header.zone).unwrap_or_default());
            days[end] = event_target_value(&event);
            if let [Some(first), Some(last)] = days.map(|day| zone.parse(&day)) {
                let period = Period { from: first, to: Grain::Day.around(last, &zone).to };
                store.filter.update(|filter| {
                    filter.period = Some(period).filter(|period| period.seconds() > 0).or(filter.period)
                });
            }
        };
        view! { <input type="date" aria-label=label prop:value=move || store.header.read().days.as_ref().map(|days| days[end].clone()) on:change=set /> }
    };
    let chip = move |term: (Dimension, String)| {
        let text = format!("{}: {}", term.0.label(), term.1);
        let label = format!("Remove the filter {text}");
        view! { <button class="chip" aria-label=label on:click=move |_| store.filter.update(|filter| filter.terms.retain(|own| *own != term))>{text} " ×"</button> }
    };
    view! {
        <div class="filters" role="search" aria-label="Filter">
            <div class="pickers">
                <Show when=move || store.header.read().days.is_some()>
                    <select id="period" aria-label="Period" on:change=choose>
                        <option value="all" prop:selected=move || chosen() == "all">"All time"</option>
                        {move || presets.get().into_iter().enumerate().map(|(index, preset)| view! { <option value=index prop:selected=move || chosen() == index.to_string()>{preset.0}</option> }).collect_view()}
                        <option value="custom" disabled hidden prop:selected=move || chosen() == "custom">"Custom"</option>
                    </select>
                    {day(0, "First day")}
                    {day(1, "Last day")}
                    <span class="note">{move || store.header.read().zone.clone()}</span>
                </Show>
                {move || choices.get().into_iter().map(|(dimension, values)| picker(dimension, values)).collect_view()}
            </div>
            <Show when=move || *store.filter.read() != Default::default()>
                <div class="chosen">
                    <For each=move || store.filter.read().terms.clone() key=Clone::clone children=chip />
                    <button class="link" on:click=move |_| store.filter.set(Default::default())>"Clear"</button>
                </div>
            </Show>
            <Show when=move || *store.opening.read() != Default::default()>
                <Show when=move || *store.opening.read() != *store.filter.read() fallback=|| view! { <span class="note">"As the bundle's sender selected"</span> }>
                    <button class="link" on:click=move |_| store.filter.set(store.opening.get_untracked())>"Back to the bundle's selection"</button>
                </Show>
            </Show>
        </div>
    }
}

/// Each choice adds a value, so that several users or accounts can be selected together.
fn picker(dimension: Dimension, values: Vec<String>) -> AnyView {
    let store = store();
    let add = move |event: web_sys::Event| {
        let term = (dimension, event_target_value(&event));
        event.target().into_iter().for_each(|target| _ = js_sys::Reflect::set(&target, &"value".into(), &"".into()));
        if !term.1.is_empty() && !store.filter.read_untracked().terms.contains(&term) {
            store.filter.update(|filter| filter.terms.push(term));
        }
    };
    let (is_long, list) = (values.len() > MOST_OPTIONS, format!("choices-{}", dimension.key()));
    let options = move || {
        values
            .iter()
            .take(MOST_OPTIONS)
            .map(|value| view! { <option value=value.clone()>{value.clone()}</option> })
            .collect_view()
    };
    if is_long {
        // So many elements would hold up the first view.
        let is_wanted = RwSignal::new(false);
        view! {
            <input class="picker" aria-label=dimension.label() placeholder=dimension.label() list=list.clone() on:focus=move |_| is_wanted.set(true) on:change=add />
            <datalist id=list>{move || is_wanted.get().then(&options)}</datalist>
        }
        .into_any()
    } else {
        view! { <select class="picker" aria-label=dimension.label() on:change=add><option value="">{dimension.label()}</option>{options()}</select> }.into_any()
    }
}
