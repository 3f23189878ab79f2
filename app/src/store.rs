//! The page's state, and its requests to the model.

use gloo::timers::callback::Timeout;
use idletally::Filter;
use idletally::query::By;
use idletally::report::{Header, Options, Page, View, ViewOption};
use idletally::time::Zone;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsValue;

use crate::drafts::Drafts;
use crate::loading::{self, Progress};
use crate::protocol::{Holdings, Lens, Reply, Request, Undo};
use crate::remote::{self, Answer};
use crate::route::{History, Route};
use crate::sharing::Sharing;
use crate::{browser, period};

const STOPPED: &str = "The analysis stopped, probably for lack of memory. Reload the page, or use the command line: idletally analyze FILE.";

/// A passing message.
#[derive(Clone)]
pub struct Message {
    pub text: String,
    pub is_error: bool,
    pub undo: Option<Undo>,
}

#[derive(Clone, Copy)]
pub struct Store {
    pub header: RwSignal<Header>,
    pub tabs: RwSignal<Vec<View>>,
    /// Those that the loaded data can be filtered by.
    pub dimensions: RwSignal<Vec<By>>,
    pub zone: RwSignal<Zone>,
    pub history: History,
    pub drafts: Drafts,
    /// Options that Back leaves as they are, since they hold a person's work.
    pub lasting: RwSignal<Options>,
    /// The filter that the loaded data opens on: a bundle's selection, or none.
    pub opening: RwSignal<Filter>,
    /// What the page shows of the model, and what the model last said. That takes effect when all files are in.
    holdings: StoredValue<[Holdings; 2]>,
    pub has_unsaved_changes: RwSignal<bool>,
    /// Rises whenever the data or a setting changes.
    pub revision: RwSignal<u32>,
    pub progress: RwSignal<Option<Progress>>,
    /// Requests that the model has yet to answer.
    pub pending: RwSignal<u32>,
    waiting: StoredValue<Vec<Box<dyn FnOnce()>>, LocalStorage>,
    pub message: RwSignal<Option<Message>>,
    pub sharing: Sharing,
    pub other_wasm_bytes: StoredValue<f64>,
}

impl Store {
    pub fn new() -> Store {
        let today = String::from(js_sys::Date::new_0().to_iso_string())[..10].to_owned();
        Store {
            header: RwSignal::default(),
            tabs: RwSignal::default(),
            dimensions: RwSignal::default(),
            zone: RwSignal::default(),
            history: History::new(),
            drafts: Drafts::new(),
            lasting: RwSignal::new(Options::from([ViewOption::Today.set(today)])),
            opening: RwSignal::default(),
            holdings: StoredValue::default(),
            has_unsaved_changes: RwSignal::default(),
            revision: RwSignal::default(),
            progress: RwSignal::default(),
            pending: RwSignal::default(),
            waiting: StoredValue::new_local(Vec::new()),
            message: RwSignal::default(),
            sharing: Sharing::new(),
            other_wasm_bytes: StoredValue::default(),
        }
    }

    /// Whether the option with this key is one of [`Store::lasting`].
    pub fn outlasts_routes(key: &str) -> bool {
        ["notice.", "share.", "report.", "commands.", "answer.", "jobs.column.", "waits."]
            .iter()
            .any(|own| key.starts_with(own))
    }

    pub fn lens(self) -> Lens {
        let Route { filter, conditions, mut options, .. } = self.history.route.get();
        options.extend(self.lasting.get());
        Lens { filter, conditions, options }
    }

    /// Asks the model. A failure is shown, and gives `None`.
    pub fn ask(self, request: &Request) -> impl Future<Output = Option<Answer>> + use<> {
        let answer = self.try_ask(request);
        async move { answer.await.map_err(|why| self.say(why, true)).ok() }
    }

    /// Asks again whenever `wanted` changes, but one request at a time, so that fast typing or scrolling builds no queue.
    pub fn keep_asking<T: Clone + PartialEq + Send + Sync + 'static>(
        self,
        wanted: impl Fn() -> T + 'static,
        request: impl Fn(T) -> Option<Request> + 'static,
        take: impl Fn(T, Reply) + Copy + 'static,
    ) {
        let (is_asking, asked) = (RwSignal::new(false), StoredValue::new(None));
        Effect::new(move || {
            let now = wanted();
            if is_asking.get() || asked.read_value().as_ref() == Some(&now) {
                return;
            }
            asked.set_value(Some(now.clone()));
            let Some(request) = request(now.clone()) else { return };
            is_asking.set(true);
            let answer = self.ask(&request);
            spawn_local(async move {
                // What asked may have left the page by then.
                if let Some((reply, _)) = answer.await.filter(|_| !is_asking.is_disposed()) {
                    take(now, reply);
                }
                is_asking.try_set(false);
            });
        });
    }

    fn try_ask(self, request: &Request) -> impl Future<Output = Result<Answer, String>> + use<> {
        self.pending.update(|count| *count += 1);
        let answer = remote::model().ask(request, &JsValue::UNDEFINED);
        async move {
            let answer = answer.await;
            self.release();
            match answer {
                Some((Reply::Failed(why), _)) => Err(why),
                answer => answer.ok_or(STOPPED.to_owned()),
            }
        }
    }

    /// Counts as busy until the requests that follow from this moment's changes are out.
    pub fn hold(self) {
        self.pending.update(|count| *count += 1);
        self.release();
    }

    /// Later than the drawing that an answer sets off, and than any request that the drawing makes.
    fn release(self) {
        let release = move || {
            self.pending.update(|count| *count -= 1);
            if self.pending.get_untracked() == 0 {
                self.drafts.release();
                self.waiting.try_update_value(std::mem::take).into_iter().flatten().for_each(|work| work());
            }
        };
        Timeout::new(0, release).forget();
    }

    /// Does some work once every request is answered and drawn.
    pub fn when_settled(self, work: impl FnOnce() + 'static) {
        self.waiting.update_value(|waiting| waiting.push(Box::new(work)));
        self.hold();
    }

    pub fn say(self, text: String, is_error: bool) {
        self.message.set(Some(Message { text, is_error, undo: None }));
    }

    pub fn begin(self, label: &str, is_under_way: bool) {
        browser::set_root_attribute("data-state", "reading");
        if !is_under_way {
            self.message.set(None);
            self.progress.set(Some(Progress {
                label: label.to_owned(),
                began: js_sys::Date::now(),
                ..Progress::default()
            }));
        }
    }

    /// Once the first data is in, draws the tabs and the filter bar while the model works out the view.
    pub fn draw_head(self) {
        if self.header.read_untracked().has_data {
            return;
        }
        let answer = self.ask(&Request::Head);
        spawn_local(async move {
            if let Some((Reply::Head { header, dimensions, tabs }, _)) = answer.await {
                self.set_head(*header, dimensions, tabs);
            }
        });
    }

    pub fn set_head(self, header: Header, dimensions: Vec<By>, tabs: Vec<View>) {
        fn set_if_other<T: PartialEq + Send + Sync + 'static>(signal: RwSignal<T>, value: T) {
            if signal.with_untracked(|known| *known != value) {
                signal.set(value);
            }
        }
        set_if_other(self.header, header);
        set_if_other(self.dimensions, dimensions);
        set_if_other(self.tabs, tabs);
    }

    /// The data has changed.
    pub fn finish(self) {
        self.progress.set(None);
        self.history.route.update(|route| route.form = None);
        self.show_change();
    }

    /// Takes note of the model's answer to a change of the data or the settings, and gives what would undo it.
    pub fn note_change(self, answer: Option<Answer>) -> Option<Undo> {
        let (Reply::Changed { holdings, undo, note }, _) = answer? else { return None };
        self.has_unsaved_changes.set(holdings.has_unsaved_changes);
        self.holdings.update_value(|[_, next]| *next = holdings);
        note.into_iter().for_each(|text| self.message.set(Some(Message { text, is_error: false, undo: undo.clone() })));
        undo
    }

    fn show_change(self) {
        let [before, now] = self.holdings.get_value();
        self.holdings.set_value([now.clone(), now.clone()]);
        let (old_zone, zone) = (self.zone.get_untracked(), Zone::named(&now.zone).unwrap_or_default());
        let is_replaced = before.is_sample && !now.is_sample || now.data.is_empty() && !before.data.is_empty();
        self.history.rewrite(|route| {
            if is_replaced {
                let page = if let Page::View(view) = route.page { view } else { View::Overview };
                *route = Route { page: Page::View(page), ..Route::default() };
            } else if route.page.is_positional() && before.data != now.data {
                route.page = Page::View(View::Overview);
            }
            // A filter of the user's own stays, unless a bundle has just come.
            let is_opening = route.filter == before.opening;
            if before.opening != now.opening && (is_opening || before.opening == Filter::default()) {
                (route.filter, route.conditions) = (now.opening.clone(), Vec::new());
            } else if !is_opening && before.zone != now.zone {
                route.filter.period = route.filter.period.map(|own| period::moved(own, &old_zone, &zone));
            }
        });
        if is_replaced {
            self.drafts.discard(period::PREFIX);
        }
        self.zone.set(zone);
        self.opening.set(now.opening);
        self.revision.update(|revision| *revision += 1);
    }

    pub fn load_sample(self) {
        self.begin("Making sample data", false);
        loading::forget_cancelling();
        spawn_local(async move {
            let undo = self.note_change(self.ask(&Request::LoadSample).await);
            if let Some(undo) = undo.filter(|_| loading::is_cancelled()) {
                self.note_change(self.ask(&Request::Undo(undo)).await);
            }
            loading::work_through_queue(self).await;
        });
    }

    /// Changes the files or the settings. Gives what would undo that, or why it was refused.
    pub fn change(self, request: &Request) -> impl Future<Output = Result<Option<Undo>, String>> + use<> {
        let answer = self.try_ask(request);
        async move {
            let undo = self.note_change(Some(answer.await?));
            self.show_change();
            Ok(undo)
        }
    }
}
