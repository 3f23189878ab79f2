//! The table of all jobs. Only the rows in sight exist.

use idletally::format;
use idletally::report::{Action, Download, JobQuery, Table, ViewOption};
use leptos::prelude::*;

use super::{store, table};
use crate::protocol::{Lens, Reply, Request};

/// As in the style sheet.
const ROW_PIXELS: f64 = 29.0;
const ROWS: usize = 20;
/// Browsers cap the height of an element, so a long list scrolls in proportion.
const MOST_PIXELS: f64 = 8e6;

pub fn table(query: Memo<Option<JobQuery>>) -> AnyView {
    let (store, viewport) = (store(), NodeRef::<leptos::html::Div>::new());
    let (shown, offset) = (RwSignal::new(Table::default()), RwSignal::new(0));
    let (count, columns) =
        (Memo::new(move |_| shown.read().row_count), Memo::new(move |_| shown.read().columns.clone()));
    let selection =
        Memo::new(move |_| (query.get(), Lens { options: Default::default(), ..store.lens() }, store.revision.get()));
    let arrangement = store.history.arrangement;
    let listed = StoredValue::new(selection.get_untracked());
    let wanted = move || {
        // Another list starts at its top.
        if *listed.read_value() != selection.get() {
            listed.set_value(selection.get());
            viewport.get_untracked().into_iter().for_each(|viewport| viewport.set_scroll_top(0));
            offset.set(0);
        }
        (selection.get(), offset.get())
    };
    store.keep_asking(
        wanted,
        |((query, lens, _), offset)| Some(Request::JobRows { query: query?, lens, offset, count: ROWS }),
        move |_, reply| {
            if let Reply::Rows(rows) = reply {
                shown.set(rows);
            }
        },
    );
    let hidden_rows = move || count.get().saturating_sub(ROWS) as f64;
    let follow_scroll = move |own: &web_sys::Element| {
        arrangement.update_value(|arrangement| arrangement.job_list_scroll = own.scroll_top());
        let share = f64::from(own.scroll_top()) / f64::from((own.scroll_height() - own.client_height()).max(1));
        offset.set((share.clamp(0.0, 1.0) * untrack(hidden_rows)).round() as usize);
    };
    // After Back, as soon as the list has its height.
    let earlier = StoredValue::new(Some(arrangement.read_value().job_list_scroll).filter(|&top| top > 0));
    Effect::new(move || {
        let is_drawn = count.get() > 0;
        if let Some((own, top)) = viewport.get().zip(earlier.get_value()).filter(|_| is_drawn) {
            earlier.set_value(None);
            queue_microtask(move || {
                own.set_scroll_top(top);
                follow_scroll(&own);
            });
        }
    });
    // An order is part of the place that one is at, and no step of its own.
    let on_sort = move |key: String, is_descending: bool| {
        let order = [ViewOption::JobSort.set(key), ViewOption::JobDescending.set(is_descending.to_string())];
        store.history.route.update(|route| route.options.extend(order));
    };
    let sort = Signal::derive(move || query.get().map(|query| (query.sort, query.is_descending)));
    let place = move || match count.get() {
        0 => "No job matches.".to_owned(),
        all => format!(
            "Rows {}–{} of {}. A dash is unknown, not zero.",
            format::count((offset.get() + 1) as f64),
            format::count((offset.get() + ROWS).min(all) as f64),
            format::count(all as f64)
        ),
    };
    let download =
        move |_| store.press(String::new(), move || Some(Action::Download(Download::Jobs(query.try_get()??))));
    view! {
        <div class="table jobs">
            <div class="scroll" tabindex="0" role="group" aria-label="Jobs" node_ref=viewport on:scroll=move |event| follow_scroll(&event_target(&event))>
                <table>{move || table::head(columns.get(), sort, on_sort)} {move || shown.with(|shown| table::body(store, shown, &sort.get_untracked()))}</table>
                <div style:height=move || format!("{}px", (hidden_rows() * ROW_PIXELS).min(MOST_PIXELS)) />
            </div>
            <div class="under"><p class="note">{place}</p><div class="tools"><button class="link" on:click=download>"Download all as CSV"</button></div></div>
        </div>
    }
    .into_any()
}
