//! Renders the sections that the core builds. A block is drawn again only when it has changed.

use std::collections::HashMap;
use std::hash::Hash;
use std::mem::{Discriminant, discriminant};

use idletally::report::timeline::Outline;
use idletally::report::{Action, Block, Button, Figure, Notice, Section};
use leptos::prelude::*;

use super::{Shown, chart, controls, job_table, store, table, timeline};
use crate::store::Store;

/// Tells equal keys apart by how many came before. What comes or goes around an item then leaves its key as it is.
fn numbered<K: Clone + Eq + Hash>(keys: impl Iterator<Item = K>) -> Vec<(K, usize)> {
    let mut counts = HashMap::new();
    keys.map(|key| (key.clone(), *counts.entry(key).and_modify(|count| *count += 1).or_insert(0))).collect()
}

fn kind(block: &Block) -> (Discriminant<Block>, String) {
    let first = if let Block::Controls(all) = block { all.first() } else { None };
    (discriminant(block), first.map(|control| control.key.clone()).unwrap_or_default())
}

#[component]
pub fn Sections(shown: Signal<Shown>) -> impl IntoView {
    let arrangement = store().history.arrangement;
    let section = move |(id, number): (String, usize)| {
        let (is_folded, is_timeline) = (id == Section::FOLDED, id == Outline::SECTION);
        let own = Memo::new(move |_| {
            shown
                .read()
                .screen
                .sections
                .iter()
                .filter(|section| section.id == id)
                .nth(number)
                .cloned()
                .unwrap_or_default()
        });
        let draw = move |(wanted, number)| {
            block(
                Memo::new(move |_| own.read().blocks.iter().filter(|block| kind(block) == wanted).nth(number).cloned()),
                shown,
            )
        };
        let blocks =
            view! { <For each=move || numbered(own.read().blocks.iter().map(kind)) key=Clone::clone children=draw /> };
        if is_folded {
            let name = format!("{}-{number}", Section::FOLDED);
            let is_open = arrangement.read_value().unfolded.contains(&name);
            let remember = move |event: web_sys::Event| {
                arrangement
                    .update_value(|own| own.unfold(&name, event_target::<web_sys::HtmlDetailsElement>(&event).open()));
            };
            return view! { <section><details class="folded" open=is_open on:toggle=remember><summary>{move || own.read().title.clone()}</summary>{blocks}</details></section> }.into_any();
        }
        view! {
            <section class:half=move || own.read().is_half>
                {move || Some(own.read().title.clone()).filter(|title| !title.is_empty()).map(|title| view! { <h2>{title}</h2> })}
                {blocks}
                {is_timeline.then(|| timeline::timeline(shown))}
            </section>
        }
        .into_any()
    };
    let ids = move || numbered(shown.read().screen.sections.iter().map(|section| section.id.clone()));
    view! { <div class="sections"><For each=ids key=Clone::clone children=section /></div> }
}

fn block(own: Memo<Option<Block>>, shown: Signal<Shown>) -> AnyView {
    let store = store();
    // These keep their elements, and so the focus, the scroll position and a press that is under way.
    match own.get_untracked() {
        Some(Block::Controls(_)) => {
            let all = Memo::new(move |_| if let Some(Block::Controls(all)) = own.get() { all } else { Vec::new() });
            return controls::row(all, shown);
        }
        Some(Block::Jobs(_)) => {
            return job_table::table(Memo::new(move |_| {
                if let Some(Block::Jobs(query)) = own.get() { Some(query) } else { None }
            }));
        }
        Some(Block::Buttons(_)) => {
            return buttons(
                store,
                Signal::derive(move || if let Some(Block::Buttons(all)) = own.get() { all } else { Vec::new() }),
            );
        }
        Some(Block::Code(_)) => {
            return code(
                store,
                Signal::derive(move || if let Some(Block::Code(text)) = own.get() { text } else { String::new() }),
            );
        }
        _ => {}
    }
    let draw = move || match own.get() {
        Some(Block::Answer(text)) => view! { <p class="answer">{sentence(store, &text, shown)}</p> }.into_any(),
        Some(Block::Text(text)) => view! { <p class="text">{sentence(store, &text, shown)}</p> }.into_any(),
        Some(Block::Figures(all)) => {
            view! { <dl class="figures">{all.into_iter().map(|own| figure(own, shown)).collect_view()}</dl> }.into_any()
        }
        Some(Block::Split(parts)) => split(parts, shown),
        Some(Block::Table(own)) => table::table(own, shown.read_untracked().page.clone()),
        Some(Block::Chart(own)) => chart::chart(*own),
        Some(Block::Notice(own)) => notice(store, own),
        _ => ().into_any(),
    };
    draw.into_any()
}

/// Where a name first stands in a text as a word of its own.
fn find_word(text: &str, name: &str) -> Option<usize> {
    let is_edge = |next: Option<char>| next.is_none_or(|own| !own.is_alphanumeric() && !"-_/".contains(own));
    let is_word =
        |at: &usize| is_edge(text[..*at].chars().next_back()) && is_edge(text[at + name.len()..].chars().next());
    text.match_indices(name).map(|(at, _)| at).filter(|_| !name.is_empty()).find(is_word)
}

/// Keeps the numbers of a duration on one line with their units.
fn unbroken(text: &str) -> String {
    let mut joined = String::new();
    for (index, word) in text.split(' ').enumerate() {
        let is_unit = ["s", "min", "h", "d"].contains(&word.trim_end_matches(['.', ',', ';', ':', ')']));
        let follows_number = joined.ends_with(|last: char| last.is_ascii_digit());
        joined.extend((index > 0).then_some(if is_unit && follows_number { '\u{a0}' } else { ' ' }));
        joined.push_str(word);
    }
    joined
}

/// With its names as links.
fn sentence(store: Store, mut text: &str, shown: Signal<Shown>) -> Vec<AnyView> {
    let (mentions, mut parts) = (shown.read_untracked().screen.mentions.clone(), Vec::new());
    let next = |text: &str| {
        let found =
            mentions.iter().filter_map(|(name, action)| Some((find_word(text, name)?, name.clone(), action.clone())));
        found.min_by_key(|(at, name, _)| (*at, std::cmp::Reverse(name.len())))
    };
    while let Some((at, name, action)) = next(text) {
        parts.push(unbroken(&text[..at]).into_any());
        text = &text[at + name.len()..];
        parts.push(
            view! { <button class="link" on:click=move |_| store.act(action.clone())>{name}</button> }.into_any(),
        );
    }
    parts.push(unbroken(text).into_any());
    parts
}

/// The text, with its JSON path and raw value for scripts.
fn value(figure: &Figure, shown: Signal<Shown>) -> AnyView {
    let path = Some(figure.path.clone()).filter(|path| !path.is_empty());
    let raw = figure.value.filter(|_| path.is_some()).map(|value| value.to_string());
    let number = view! { <b data-figure=path data-value=raw>{unbroken(&figure.text)}</b> };
    let (store, label, name) = (store(), figure.label.clone(), format!("{}: {}", figure.label, figure.text));
    // Read at the click: under another filter, the same number has other rows.
    let link =
        move || shown.read_untracked().screen.figure_links.iter().find(|own| own.0 == label).map(|own| own.1.clone());
    if link().is_none() {
        return number.into_any();
    }
    view! { <button class="link figure" aria-label=name on:click=move |_| link().into_iter().for_each(|action| store.act(action))>{number}</button> }.into_any()
}

fn figure(figure: Figure, shown: Signal<Shown>) -> impl IntoView {
    let number = value(&figure, shown);
    view! { <div><dt>{figure.label}</dt><dd>{number}<span>{unbroken(&figure.detail)}</span><span class="change">{figure.change}</span></dd></div> }
}

fn split(parts: Vec<(idletally::chart::Ink, Figure)>, shown: Signal<Shown>) -> AnyView {
    let bar = parts.iter().map(|(ink, part)| {
        let title = format!("{}: {} GPU-hours ({})", part.label, part.text, part.detail);
        view! { <i title=title style:flex-grow=(part.value.unwrap_or(0.0) * 1e4).to_string() style:background=ink.css() /> }
    });
    let key = parts.iter().map(|(ink, part)| view! { <li><i style:background=ink.css() />{part.label.clone()} " " {value(part, shown)} " " <span>{part.detail.clone()}</span></li> });
    view! { <div class="split" aria-hidden="true">{bar.collect_view()}</div><ul class="key" aria-label="GPU-hours">{key.collect_view()}</ul> }.into_any()
}

fn buttons(store: Store, all: Signal<Vec<Button>>) -> AnyView {
    let button = move |(label, number): (String, usize)| {
        let name = label.clone();
        let own = Memo::new(move |_| all.get().into_iter().filter(|own| own.label == name).nth(number));
        let (name, is_primary) = (label.clone(), move || own.read().as_ref().is_some_and(|own| own.is_primary));
        view! { <button class:primary=is_primary on:click=move |_| store.press(name.clone(), move || Some(own.try_get()??.action))>{label}</button> }
    };
    view! { <div class="buttons"><For each=move || numbered(all.get().into_iter().map(|own| own.label)) key=Clone::clone children=button /></div> }.into_any()
}

pub fn notice(store: Store, notice: Notice) -> AnyView {
    let kind = notice.severity.label();
    view! {
        <div class=format!("notice is-{kind}")>
            <p><b>{idletally::format::capitalize(kind)} ": "</b>{notice.text} " " <span>{notice.remedy}</span></p>
            {buttons(store, notice.buttons.into())}
        </div>
    }
    .into_any()
}

pub fn code(store: Store, text: Signal<String>) -> AnyView {
    let copy = move |_| store.press("Copy".to_owned(), move || text.try_get().map(Action::Copy));
    view! { <div class="code"><pre tabindex="0">{move || text.get()}</pre><button on:click=copy>"Copy"</button></div> }
        .into_any()
}
