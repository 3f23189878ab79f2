//! A table that sorts, grows on request and downloads.

use idletally::format;
use idletally::report::{Cell, Column, Download, Page, Row, Table, Unit};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::store;
use crate::protocol::{Reply, Request};
use crate::route::Sort;
use crate::store::Store;

const MORE_ROWS: usize = 200;

fn class(unit: Unit) -> &'static str {
    if unit.is_numeric() {
        "n"
    } else if unit == Unit::Prose {
        "prose"
    } else {
        "t"
    }
}

/// A first click puts the largest numbers first, and text in its usual order.
pub fn head(
    columns: Vec<Column>,
    sort: Signal<Sort>,
    on_sort: impl Fn(String, bool) + Copy + Send + 'static,
) -> impl IntoView {
    let heading = move |column: Column| {
        let key = column.key.clone();
        let direction = Memo::new(move |_| sort.get().filter(|sort| sort.0 == key).map(|sort| sort.1));
        let toggle = move |_| {
            on_sort(
                column.key.clone(),
                direction.get_untracked().map_or(column.unit.is_numeric(), |is_descending| !is_descending),
            )
        };
        let state = move || direction.get().map(|is_descending| if is_descending { "descending" } else { "ascending" });
        view! { <th scope="col" class=class(column.unit) aria-sort=state><button on:click=toggle>{column.title}</button></th> }
    };
    view! { <thead><tr>{columns.into_iter().map(heading).collect_view()}</tr></thead> }
}

pub fn body(store: Store, table: &Table, sort: &Sort) -> impl IntoView + use<> {
    let row = |row: &Row| {
        let cell = |(index, (cell, column)): (usize, (&Cell, &Column))| {
            let text = cell.show(column.unit);
            let title = (column.unit == Unit::Text && text.len() > 24).then(|| text.clone());
            let content = match row.link(index, column) {
                Some(action) => {
                    let follow = move |event: web_sys::MouseEvent| {
                        event.stop_propagation();
                        store.act(action.clone());
                    };
                    view! { <button class="link" class:figure=column.unit.is_numeric() on:click=follow>{text}</button> }
                        .into_any()
                }
                None => text.into_any(),
            };
            let is_sorted = sort.as_ref().is_some_and(|(key, _)| *key == column.key);
            view! { <td class=class(column.unit) class:sorted=is_sorted title=title>{content}</td> }
        };
        let action = row.own_action().cloned();
        view! {
            <tr class:linked=action.is_some() on:click=move |_| action.iter().for_each(|action| store.act(action.clone()))>
                {row.cells.iter().zip(&table.columns).enumerate().map(cell).collect_view()}
            </tr>
        }
    };
    view! { <tbody>{table.rows.iter().map(row).collect_view()}</tbody> }
}

/// Without a page, `first` is the whole table; with one, the model has the rest.
pub fn table(first: Table, page: Option<Page>) -> AnyView {
    let store = store();
    let shown = RwSignal::new(if page.is_some() { first.clone() } else { first.excerpt(first.first_rows) });
    let (sort, columns, title, notes) =
        (RwSignal::new(None), shown.read_untracked().columns.clone(), first.title.clone(), first.notes.clone());
    let (label, name) =
        (if title.is_empty() { first.name.replace('_', " ") } else { title.clone() }, first.name.clone());
    let arranged = store.history.arrangement.read_value().tables.get(&name).cloned();
    let source = StoredValue::new((first, page));
    let fetch = move |count: usize| {
        let ((mut whole, page), sort): (_, Sort) = (source.get_value(), sort.get_untracked());
        store.history.arrangement.update_value(|own| _ = own.tables.insert(whole.name.clone(), (sort.clone(), count)));
        let Some(page) = page else {
            sort.into_iter().for_each(|(key, is_descending)| whole.sort(&key, is_descending));
            return shown.set(whole.excerpt(count));
        };
        let answer = store.ask(&Request::TableRows { page, name: whole.name, sort, count });
        spawn_local(async move {
            if let Some((Reply::Rows(rows), _)) = answer.await {
                shown.try_set(rows);
            }
        });
    };
    if let Some((order, count)) = arranged {
        sort.set(order);
        fetch(count.max(shown.with_untracked(|shown| shown.rows.len())));
    }
    let on_sort = move |key: String, is_descending: bool| {
        sort.set(Some((key, is_descending)));
        fetch(shown.with_untracked(|shown| shown.rows.len()));
    };
    let download = move |_| match source.get_value() {
        (table, Some(page)) => store.download(Download::Table { page, name: table.name }, sort.get_untracked()),
        (mut table, None) => {
            sort.get_untracked().into_iter().for_each(|(key, is_descending)| table.sort(&key, is_descending));
            let bytes = idletally::export::csv::table(&table);
            store.save_shown(&table.name, "csv", js_sys::Uint8Array::from(&bytes[..]).into());
        }
    };
    let more = move || {
        let (count, all) = shown.with(|shown| (shown.rows.len(), shown.row_count));
        (count < all).then(|| view! { <button class="link" on:click=move |_| fetch(count + MORE_ROWS)>{format!("Show more ({count} of {})", format::count(all as f64))}</button> })
    };
    view! {
        <div class="table" data-table=name>
            {(!title.is_empty()).then(|| view! { <h3>{title}</h3> })}
            <div class="scroll" tabindex="0" role="group" aria-label=label.clone()>
                <table>{head(columns, sort.into(), on_sort)} {move || shown.with(|shown| body(store, shown, &sort.get_untracked()))}</table>
            </div>
            <div class="under">
                <p class="note">{notes.join(" ")}</p>
                <div class="tools">{more}<button class="link" aria-label=format!("Download {label} as CSV") on:click=download>"CSV"</button></div>
            </div>
        </div>
    }
    .into_any()
}
