//! What each action does.

use idletally::query::{By, Condition};
use idletally::report::{Action, Download, Page, View, ViewOption};
use idletally::settings::Change;
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::loading::{self, Progress};
use crate::protocol::{Reply, Request};
use crate::route::{Route, Sort};
use crate::store::{Message, Store};
use crate::{browser, period, sharing};

impl Route {
    /// In place of any value that was chosen before.
    fn select(&mut self, by: By, value: String) {
        if let Some(dimension) = by.as_term() {
            self.filter.terms.retain(|term| term.0 != dimension);
            self.filter.terms.push((dimension, value));
        } else {
            self.conditions.retain(|own| !matches!(own, Condition::AnyOf(own, _) if *own == by));
            self.conditions.push(Condition::AnyOf(by, vec![value]));
        }
    }

    fn open(&mut self, page: Page) {
        if page.is_form() {
            self.form = Some(page);
            return;
        }
        // Each belongs to one page, and Back brings it back with that.
        for option in [ViewOption::Search, ViewOption::RowsBy, ViewOption::TimelineJob] {
            self.options.remove(&option.key());
        }
        (self.page, self.form) = (page, None);
    }
}

impl Store {
    /// A button acts on what is on the screen: what is typed is applied first, and its action is read after that.
    pub fn press(self, label: String, action: impl Fn() -> Option<Action> + 'static) {
        let act = move || match untrack(&action) {
            Some(Action::Set(change)) => self.set_with_undo(&label, change),
            Some(action) if rests_on_fields(&action) && browser::focus_first("[aria-invalid=true]") => {
                self.say(format!("“{label}” needs the marked field mended first."), true);
            }
            action => action.into_iter().for_each(|action| self.act(action)),
        };
        if self.drafts.apply(self) || self.pending.get_untracked() > 0 { self.when_settled(act) } else { act() }
    }

    pub fn act(self, action: Action) {
        self.drafts.apply(self);
        self.message.maybe_update(|message| message.take_if(|own| own.undo.is_none()).is_some());
        let history = self.history;
        match action {
            Action::Filter(dimension, value) => self.narrow(|route| route.select(dimension.into(), value)),
            Action::Period(period) => self.narrow(|route| route.filter.period = Some(period)),
            Action::ClearFilter => self.narrow(|route| (route.filter, route.conditions) = Default::default()),
            Action::Show { view, term, options } => {
                let (tab, part) = view.place();
                let options = self.keep_lasting(part.into_iter().chain(options).collect());
                history.go(|route| {
                    route.open(Page::View(tab));
                    route.options.extend(options);
                    term.into_iter().for_each(|(dimension, value)| route.select(dimension.into(), value));
                });
            }
            Action::Open(Page::View(view)) => self.act(Action::Show { view, term: None, options: Vec::new() }),
            Action::Open(Page::Narrowed(view, subject)) => {
                let (tab, part) = view.place();
                history.go(|route| {
                    route.open(Page::View(tab));
                    route.options.extend(part);
                    route.select(subject.kind.into(), subject.name);
                });
            }
            Action::Open(page) => history.go(|route| route.open(page)),
            Action::Choose(options) => {
                options.iter().for_each(|(key, _)| self.drafts.discard(key));
                let options = self.keep_lasting(options);
                history.go(|route| route.options.extend(options));
            }
            Action::Set(change) => self.request(&Request::Change(change), None),
            Action::Remove(source) => {
                // Edits can go with a file, and the numbers of the others change.
                self.message.set(None);
                self.request(&Request::Remove(source), None);
            }
            Action::Reread { upload, options } => loading::read(self, upload, options),
            Action::Download(Download::Prepared(file)) => self.sharing.save(file),
            Action::Download(what) => self.download(what, None),
            Action::Copy(text) => spawn_local(async move {
                match browser::copy(&text).await {
                    true => self.say("Copied.".to_owned(), false),
                    false => {
                        self.say("The browser did not allow copying. Select the text and copy it.".to_owned(), true)
                    }
                }
            }),
            Action::Mail(url) => browser::follow_link(&url, None),
            Action::PrepareBundle if self.progress.with_untracked(Option::is_some) => {}
            Action::PrepareBundle => spawn_local(async move {
                self.progress
                    .set(Some(Progress { label: "Writing and checking the bundle".to_owned(), ..Progress::default() }));
                sharing::prepare(self).await;
                self.progress.set(None);
                self.when_settled(|| _ = browser::focus_first(".receipt:has(section)"));
                loading::resume(self);
            }),
            Action::SaveApp => browser::save_page(),
        }
    }

    /// Changes the filter, on a page where that shows.
    pub fn narrow(self, change: impl FnOnce(&mut Route)) {
        self.drafts.discard(period::PREFIX);
        self.history.go(|route| {
            change(route);
            if !route.page.is_filtered() {
                route.open(Page::View(View::Overview));
            }
        });
    }

    /// Sets those of the options that outlast routes, and gives the others.
    fn keep_lasting(self, options: Vec<(String, String)>) -> Vec<(String, String)> {
        let (lasting, others): (Vec<_>, _) = options.into_iter().partition(|(key, _)| Store::outlasts_routes(key));
        self.lasting.update(|all| all.extend(lasting));
        others
    }

    /// Sets an option from its field.
    pub fn type_option(self, key: &str, text: &str) {
        let options = self.keep_lasting(vec![(key.to_owned(), text.to_owned())]);
        self.history.go_typing(key, |route| {
            if key == ViewOption::Search.key() {
                route.open(Page::Search);
            }
            route.options.extend(options);
        });
    }

    /// `sort` is the order of a table on the screen.
    pub fn download(self, what: Download, sort: Sort) {
        let mut lens = untrack(|| self.lens());
        if let Some((key, is_descending)) = sort {
            lens.options
                .extend([ViewOption::TableSort.set(key), ViewOption::TableDescending.set(is_descending.to_string())]);
        }
        let answer = self.ask(&Request::Download(what, lens));
        spawn_local(async move {
            if let Some((Reply::File(name), content)) = answer.await {
                browser::save(&name, &content);
            }
        });
    }

    /// Saves what the page has made of what it shows, under a name that says what that is of.
    pub fn save_shown(self, name: &str, extension: &'static str, content: wasm_bindgen::JsValue) {
        let (page, lens) = untrack(|| (self.history.route.read().page.clone(), self.lens()));
        let answer = self.ask(&Request::FileStem(page, name.to_owned(), lens));
        spawn_local(async move {
            if let Some((Reply::File(stem), _)) = answer.await {
                let name = format!("{stem}.{extension}");
                match content.as_string().filter(|text| text.starts_with("data:")) {
                    Some(url) => browser::follow_link(&url, Some(&name)),
                    None => browser::save(&name, &content),
                }
            }
        });
    }

    fn set_with_undo(self, label: &str, change: Change) {
        self.drafts.discard(&change.key);
        self.request(&Request::Change(change), Some(format!("“{label}” is done.")));
    }

    /// Changes the files or the settings. With a note, the change can be undone from there.
    pub fn request(self, request: &Request, note: Option<String>) {
        let answer = self.change(request);
        spawn_local(async move {
            match answer.await {
                Ok(undo) => {
                    note.into_iter()
                        .zip([undo])
                        .for_each(|(text, undo)| self.message.set(Some(Message { text, is_error: false, undo })));
                }
                Err(why) => self.say(why, true),
            }
        });
    }
}

/// Whether it would hand over something that lacks what a refused field says.
fn rests_on_fields(action: &Action) -> bool {
    matches!(
        action,
        Action::Download(Download::Settings | Download::Notice { .. }) | Action::Mail(_) | Action::PrepareBundle
    )
}
