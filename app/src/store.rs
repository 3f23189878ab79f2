//! The page's state, and what each action does to it.

use idletally::Filter;
use idletally::report::{Action, Download, Header, Options, Page, View, ViewOption};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsValue;

use crate::browser;
use crate::loading::{self, Progress};
use crate::protocol::{Lens, Reply, Request};
use crate::remote::{self, Answer};
use crate::sharing::{self, Sharing};

const STOPPED: &str = "The analysis stopped, probably for lack of memory. Reload the page, or use the command line: idletally analyze FILE.";

#[derive(Clone, Copy)]
pub struct Store {
    pub header: RwSignal<Header>,
    pub filter: RwSignal<Filter>,
    /// The filter that the loaded data opens on: a bundle's selection, or none.
    pub opening: RwSignal<Filter>,
    /// The same as the model last gave it. It takes effect when all files are in.
    next_opening: StoredValue<Filter>,
    pub options: RwSignal<Options>,
    pub view: RwSignal<View>,
    /// Open panels; the last is shown.
    pub panels: RwSignal<Vec<Page>>,
    /// Rises whenever the data or a setting changes.
    pub revision: RwSignal<u32>,
    pub progress: RwSignal<Option<Progress>>,
    /// Requests that the model has yet to answer.
    pub pending: RwSignal<u32>,
    /// A passing message, and whether it is an error.
    pub message: RwSignal<Option<(String, bool)>>,
    pub sharing: Sharing,
    pub other_wasm_bytes: StoredValue<f64>,
}

impl Store {
    pub fn new() -> Store {
        let today = String::from(js_sys::Date::new_0().to_iso_string())[..10].to_owned();
        Store {
            header: RwSignal::default(),
            filter: RwSignal::default(),
            opening: RwSignal::default(),
            next_opening: StoredValue::default(),
            options: RwSignal::new(Options::from([ViewOption::Today.set(today)])),
            view: RwSignal::new(View::Overview),
            panels: RwSignal::default(),
            revision: RwSignal::default(),
            progress: RwSignal::default(),
            pending: RwSignal::default(),
            message: RwSignal::default(),
            sharing: Sharing::new(),
            other_wasm_bytes: StoredValue::default(),
        }
    }

    pub fn lens(self) -> Lens {
        Lens { filter: self.filter.get_untracked(), options: self.options.get_untracked() }
    }

    /// Makes the running effect depend on everything that a view depends on.
    pub fn track_lens(self) {
        self.revision.track();
        self.filter.track();
        self.options.track();
    }

    /// Asks the model. A failure is shown, and gives `None`.
    pub fn ask(self, request: &Request) -> impl Future<Output = Option<Answer>> + use<> {
        self.pending.update(|count| *count += 1);
        let answer = remote::model().ask(request, &JsValue::UNDEFINED);
        async move {
            let answer = answer.await;
            // Later than the drawing that the answer sets off, and than any request that the drawing makes.
            gloo::timers::callback::Timeout::new(0, move || self.pending.update(|count| *count -= 1)).forget();
            match answer {
                Some((Reply::Failed(why), _)) => self.say(why, true),
                None => self.say(STOPPED.to_owned(), true),
                answer => return answer,
            }
            None
        }
    }

    pub fn say(self, text: String, is_error: bool) {
        self.message.set(Some((text, is_error)));
    }

    pub fn begin(self, label: &str, is_under_way: bool) {
        browser::set_root_attribute("data-state", "reading");
        if !is_under_way {
            self.progress.set(Some(Progress {
                label: label.to_owned(),
                began: js_sys::Date::now(),
                ..Progress::default()
            }));
        }
    }

    /// The data has changed.
    pub fn finish(self) {
        self.progress.set(None);
        self.panels.set(Vec::new());
        self.show_change();
    }

    /// Takes note of the model's answer to a change of the data.
    pub fn note_change(self, answer: Option<Answer>) {
        if let Some((Reply::Changed { opening }, _)) = answer {
            self.next_opening.set_value(opening);
        }
    }

    fn show_change(self) {
        let (before, now) = (self.opening.get_untracked(), self.next_opening.get_value());
        if before != now {
            // A filter of the user's own stays, unless a bundle has just come.
            if before == Filter::default() || before == self.filter.get_untracked() {
                self.filter.set(now.clone());
            }
            self.opening.set(now);
        }
        self.revision.update(|revision| *revision += 1);
    }

    pub fn load_sample(self) {
        self.begin("Making sample data", false);
        spawn_local(async move {
            self.note_change(self.ask(&Request::LoadSample).await);
            loading::work_through_queue(self).await;
        });
    }

    pub fn act(self, action: Action) {
        self.message.set(None);
        match action {
            Action::Filter(dimension, value) => self.filter.update(|filter| {
                filter.terms.retain(|term| term.0 != dimension);
                filter.terms.push((dimension, value));
            }),
            Action::Period(period) => self.filter.update(|filter| filter.period = Some(period)),
            Action::ClearFilter => self.filter.set(Filter::default()),
            Action::Show { view, term, options } => {
                term.into_iter().for_each(|(dimension, value)| self.act(Action::Filter(dimension, value)));
                self.options.update(|all| all.extend(options));
                self.panels.set(Vec::new());
                self.view.set(view);
                gloo::utils::window().scroll_to_with_x_and_y(0.0, 0.0);
            }
            Action::Open(page) => self.panels.update(|panels| panels.push(page)),
            Action::Choose(options) => self.options.update(|all| all.extend(options)),
            Action::Set(change) => self.change(&Request::Change(change)),
            Action::Remove(source) => self.change(&Request::Remove(source)),
            Action::Reread { upload, options } => loading::read(self, upload, options),
            Action::Download(Download::Prepared(file)) => self.sharing.save(file),
            Action::Download(what) => spawn_local(async move {
                if let Some((Reply::File(name), content)) = self.ask(&Request::Download(what, self.lens())).await {
                    browser::save(&name, &content);
                }
            }),
            Action::Copy(text) => spawn_local(async move {
                let is_copied = browser::copy(&text).await;
                self.say(
                    if is_copied {
                        "Copied."
                    } else {
                        "The browser did not allow copying. Select the text and copy it."
                    }
                    .to_owned(),
                    !is_copied,
                );
            }),
            Action::Mail(url) => browser::follow_link(&url, None),
            Action::PrepareBundle if self.progress.with_untracked(Option::is_some) => {}
            Action::PrepareBundle => spawn_local(async move {
                self.progress
                    .set(Some(Progress { label: "Writing and checking the bundle".to_owned(), ..Progress::default() }));
                sharing::prepare(self).await;
                self.progress.set(None);
                loading::resume(self);
            }),
            Action::SaveApp => browser::save_page(),
        }
    }

    fn change(self, request: &Request) {
        let answer = self.ask(request);
        spawn_local(async move {
            self.note_change(answer.await);
            self.show_change();
        });
    }
}
