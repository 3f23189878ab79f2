//! Where on the page one is, and where one has been. The browser's history holds numbers; the routes stay in memory.

use std::collections::{BTreeMap, BTreeSet};

use gloo::events::EventListener;
use gloo::utils::window;
use idletally::Filter;
use idletally::query::Condition;
use idletally::report::timeline::{Outline, Viewport};
use idletally::report::{Options, Page, View};
use leptos::prelude::*;

use crate::browser;
use crate::store::Store;

/// What Back and Forward bring back.
#[derive(Clone, PartialEq)]
pub struct Route {
    pub page: Page,
    /// Open above the page.
    pub form: Option<Page>,
    pub filter: Filter,
    /// What the filter bar asks of dimensions that [`Filter`] lacks.
    pub conditions: Vec<Condition>,
    pub options: Options,
}

impl Default for Route {
    fn default() -> Route {
        let (form, filter, conditions, options) = Default::default();
        Route { page: Page::View(View::Overview), form, filter, conditions, options }
    }
}

/// A column's key, and whether the largest comes first.
pub type Sort = Option<(String, bool)>;

/// How the reader has arranged a page.
#[derive(Clone, Default)]
pub struct Arrangement {
    /// By the name of a table: its order, and how many rows it shows.
    pub tables: BTreeMap<String, (Sort, usize)>,
    /// The folded sections and the charts' tables that are open.
    pub unfolded: BTreeSet<String>,
    pub job_list_scroll: i32,
    /// Where the Timeline was moved to, and in what.
    pub timeline: Option<(Outline, Viewport)>,
}

impl Arrangement {
    pub fn unfold(&mut self, name: &str, is_open: bool) {
        if is_open { _ = self.unfolded.insert(name.to_owned()) } else { _ = self.unfolded.remove(name) }
    }
}

#[derive(Clone, Default)]
struct Entry {
    route: Route,
    arrangement: Arrangement,
    scroll: f64,
    focus: Vec<u32>,
}

struct Entries {
    all: Vec<Entry>,
    current: usize,
    /// The state of the first entry. It tells this load's entries from those before a reload.
    first_state: f64,
    /// The field whose typing made the current entry.
    typed_in: Option<String>,
    is_restoring: bool,
}

#[derive(Clone, Copy)]
pub struct History {
    pub route: RwSignal<Route>,
    pub arrangement: StoredValue<Arrangement>,
    /// Rises when the page is to be drawn afresh, by its arrangement.
    pub visit: RwSignal<u32>,
    entries: StoredValue<Entries>,
}

impl History {
    pub fn new() -> History {
        let first_state = js_sys::Date::now() * 1000.0;
        if let Ok(history) = window().history() {
            _ = history.set_scroll_restoration(web_sys::ScrollRestoration::Manual);
            _ = history.replace_state(&first_state.into(), "");
        }
        let entries =
            Entries { all: vec![Entry::default()], current: 0, first_state, typed_in: None, is_restoring: false };
        let (route, arrangement, visit) = Default::default();
        History { route, arrangement, visit, entries: StoredValue::new(entries) }
    }

    /// Takes a step that Back undoes.
    pub fn go(self, change: impl FnOnce(&mut Route)) {
        self.step(None, change);
    }

    /// The same, but all that is typed into one field in a row is one step.
    pub fn go_typing(self, field: &str, change: impl FnOnce(&mut Route)) {
        self.step(Some(field.to_owned()), change);
    }

    fn step(self, typed_in: Option<String>, change: impl FnOnce(&mut Route)) {
        let before = self.route.get_untracked();
        let mut route = before.clone();
        change(&mut route);
        if route == before {
            return;
        }
        if typed_in.is_none() || self.entries.read_value().typed_in != typed_in {
            self.remember();
            self.entries.update_value(|entries| {
                entries.current += 1;
                entries.all.truncate(entries.current);
                entries.all.push(Entry::default());
                (entries.typed_in, entries.is_restoring) = (typed_in, false);
                let state = entries.first_state + entries.current as f64;
                _ = window().history().and_then(|history| history.push_state(&state.into(), ""));
            });
        }
        if route.page != before.page {
            self.arrangement.set_value(Arrangement::default());
            self.visit.update(|visit| *visit += 1);
            window().scroll_to_with_x_and_y(0.0, 0.0);
        }
        self.route.set(route);
    }

    fn remember(self) {
        self.entries.update_value(|entries| {
            let entry = &mut entries.all[entries.current];
            entry.route = self.route.get_untracked();
            // Until an entry is drawn, the window still shows the one before it.
            if !entries.is_restoring {
                entry.arrangement = self.arrangement.get_value();
                (entry.scroll, entry.focus) = (window().scroll_y().unwrap_or(0.0), browser::focus_path());
            }
        });
    }

    /// Changes every route, past and present, without a step.
    pub fn rewrite(self, change: impl Fn(&mut Route)) {
        self.entries.update_value(|entries| entries.all.iter_mut().for_each(|entry| change(&mut entry.route)));
        self.route.update(change);
    }

    /// The route that Back leads to, unless it leaves the page.
    pub fn previous(self) -> Option<Route> {
        self.route.track();
        self.entries.with_value(|entries| Some(entries.all[entries.current.checked_sub(1)?].route.clone()))
    }

    pub fn back(self) {
        _ = window().history().and_then(|history| history.back());
    }
}

/// Follows Back and Forward.
pub fn listen(store: Store) {
    EventListener::new(&window(), "popstate", move |_| _ = restore(store)).forget();
}

fn restore(store: Store) -> Option<()> {
    let history = store.history;
    let place = window().history().ok()?.state().ok()?.as_f64()? - history.entries.read_value().first_state;
    let place = (place >= 0.0).then_some(place as usize)?;
    let entry = history.entries.read_value().all.get(place)?.clone();
    store.drafts.leave(store);
    history.remember();
    history
        .entries
        .update_value(|entries| (entries.current, entries.typed_in, entries.is_restoring) = (place, None, true));
    history.arrangement.set_value(entry.arrangement);
    history.visit.update(|visit| *visit += 1);
    history.route.set(entry.route);
    let visit = history.visit.get_untracked();
    store.when_settled(move || {
        if history.visit.get_untracked() == visit {
            history.entries.update_value(|entries| entries.is_restoring = false);
            browser::focus_at(&entry.focus);
            window().scroll_to_with_x_and_y(0.0, entry.scroll);
        }
    });
    Some(())
}
