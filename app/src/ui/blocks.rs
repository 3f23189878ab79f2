//! Renders the sections that the core builds. A block is drawn again only when it has changed.

use std::mem::discriminant;

use idletally::report::{Action, Block, Button, Figure, Notice, Page, Section};
use leptos::prelude::*;

use super::{chart, controls, job_table, store, table};
use crate::store::Store;

#[component]
pub fn Sections(shown: Signal<(Option<Page>, Vec<Section>)>) -> impl IntoView {
    let page = Memo::new(move |_| shown.read().0.clone());
    let section = move |(index, id): (usize, String)| {
        let is_folded = id == Section::FOLDED;
        let own = Memo::new(move |_| {
            shown.read().1.get(index).filter(|section| section.id == id).cloned().unwrap_or_default()
        });
        let kinds = move || own.read().blocks.iter().map(discriminant).enumerate().collect::<Vec<_>>();
        let blocks = view! { <For each=kinds key=|kind| *kind children=move |(index, _)| block(Memo::new(move |_| own.read().blocks.get(index).cloned()), page) /> };
        if is_folded {
            return view! { <section><details class="folded"><summary>{move || own.read().title.clone()}</summary>{blocks}</details></section> }.into_any();
        }
        view! {
            <section class:half=move || own.read().is_half>
                {move || Some(own.read().title.clone()).filter(|title| !title.is_empty()).map(|title| view! { <h2>{title}</h2> })}
                {blocks}
            </section>
        }
        .into_any()
    };
    let ids = move || shown.read().1.iter().map(|section| section.id.clone()).enumerate().collect::<Vec<_>>();
    view! { <div class="sections"><For each=ids key=Clone::clone children=section /></div> }
}

fn block(own: Memo<Option<Block>>, page: Memo<Option<Page>>) -> AnyView {
    let store = store();
    // These two keep their elements, and so the focus and the scroll position.
    match own.get_untracked() {
        Some(Block::Controls(_)) => {
            return controls::row(Memo::new(
                move |_| if let Some(Block::Controls(all)) = own.get() { all } else { Vec::new() },
            ));
        }
        Some(Block::Jobs(_)) => {
            return job_table::table(Memo::new(move |_| {
                if let Some(Block::Jobs(query)) = own.get() { Some(query) } else { None }
            }));
        }
        _ => {}
    }
    let draw = move || match own.get() {
        Some(Block::Answer(text)) => view! { <p class="answer">{text}</p> }.into_any(),
        Some(Block::Text(text)) => view! { <p class="text">{text}</p> }.into_any(),
        Some(Block::Figures(all)) => {
            view! { <dl class="figures">{all.into_iter().map(figure).collect_view()}</dl> }.into_any()
        }
        Some(Block::Split(parts)) => split(parts),
        Some(Block::Table(own)) => table::table(own, page.get_untracked()),
        Some(Block::Chart(own)) => chart::chart(*own),
        Some(Block::Notice(own)) => notice(store, own),
        Some(Block::Code(text)) => code(store, text),
        Some(Block::Buttons(all)) => buttons(store, all),
        _ => ().into_any(),
    };
    draw.into_any()
}

/// The text, with its JSON path and raw value for scripts.
fn value(figure: &Figure) -> impl IntoView + use<> {
    let path = Some(figure.path.clone()).filter(|path| !path.is_empty());
    let raw = figure.value.filter(|_| path.is_some()).map(|value| value.to_string());
    view! { <b data-figure=path data-value=raw>{figure.text.clone()}</b> }
}

fn figure(figure: Figure) -> impl IntoView {
    let number = value(&figure);
    view! { <div><dt>{figure.label}</dt><dd>{number}<span>{figure.detail}</span><span class="change">{figure.change}</span></dd></div> }
}

fn split(parts: Vec<(idletally::chart::Ink, Figure)>) -> AnyView {
    let bar = parts.iter().map(|(ink, part)| {
        let title = format!("{}: {} GPU-hours ({})", part.label, part.text, part.detail);
        view! { <i title=title style:flex-grow=(part.value.unwrap_or(0.0) * 1e4).to_string() style:background=ink.css() /> }
    });
    let key = parts.iter().map(|(ink, part)| view! { <li><i style:background=ink.css() />{part.label.clone()} " " {value(part)} " " <span>{part.detail.clone()}</span></li> });
    view! { <div class="split" aria-hidden="true">{bar.collect_view()}</div><ul class="key" aria-label="GPU-hours">{key.collect_view()}</ul> }.into_any()
}

fn buttons(store: Store, all: Vec<Button>) -> AnyView {
    let button = |own: Button| view! { <button class:primary=own.is_primary on:click=move |_| store.act(own.action.clone())>{own.label}</button> };
    view! { <div class="buttons">{all.into_iter().map(button).collect_view()}</div> }.into_any()
}

pub fn notice(store: Store, notice: Notice) -> AnyView {
    let kind = notice.severity.label();
    view! {
        <div class=format!("notice is-{kind}")>
            <p><b>{idletally::format::capitalize(kind)} ": "</b>{notice.text} " " <span>{notice.remedy}</span></p>
            {buttons(store, notice.buttons)}
        </div>
    }
    .into_any()
}

pub fn code(store: Store, text: String) -> AnyView {
    let copy = Action::Copy(text.clone());
    view! { <div class="code"><pre tabindex="0">{text}</pre><button on:click=move |_| store.act(copy.clone())>"Copy"</button></div> }.into_any()
}
