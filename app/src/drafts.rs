//! What is typed into fields. The page owns it: an answer of the worker never changes a field that has a draft.

use std::collections::BTreeMap;

use gloo::events::EventListener;
use gloo::timers::callback::Timeout;
use idletally::settings::Change;
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::period;
use crate::protocol::Request;
use crate::store::Store;

/// What a field's text is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Option,
    Setting,
    Period,
}

#[derive(Clone, PartialEq)]
pub struct Draft {
    pub text: String,
    /// Why the text that was last applied was refused.
    pub error: Option<String>,
    target: Target,
    is_applied: bool,
}

#[derive(Clone, Copy)]
pub struct Drafts {
    /// By the key of a field.
    all: RwSignal<BTreeMap<String, Draft>>,
    focused: StoredValue<Option<String>>,
    is_pointer_down: StoredValue<bool>,
}

impl Drafts {
    pub fn new() -> Drafts {
        let (all, focused, is_pointer_down) = Default::default();
        Drafts { all, focused, is_pointer_down }
    }

    pub fn get(self, key: &str) -> Option<Draft> {
        self.all.read().get(key).cloned()
    }

    pub fn edit(self, key: &str, target: Target, text: String) {
        self.all.update(|all| {
            let error = all.remove(key).and_then(|draft| draft.error);
            all.insert(key.to_owned(), Draft { text, error, target, is_applied: false });
        });
    }

    pub fn enter(self, key: &str) {
        self.focused.set_value(Some(key.to_owned()));
    }

    /// Applying now could move the button that is being pressed from under the pointer.
    pub fn blur(self, store: Store) {
        self.focused.set_value(None);
        if !self.is_pointer_down.get_value() {
            self.apply(store);
        }
    }

    /// Applies all that is typed. True if there was any.
    pub fn apply(self, store: Store) -> bool {
        self.apply_those(store, |_, _| true)
    }

    fn apply_those(self, store: Store, test: impl Fn(&str, Target) -> bool) -> bool {
        let mut typed = self.all.get_untracked();
        if typed.is_empty() {
            return false;
        }
        // Drafts that are done with go when all is settled.
        store.hold();
        typed.retain(|key, draft| !draft.is_applied && test(key, draft.target));
        for (key, Draft { text, target, .. }) in &typed {
            self.all.update(|all| all.get_mut(key).into_iter().for_each(|draft| draft.is_applied = true));
            match target {
                Target::Option => store.type_option(key, text),
                Target::Setting => self.apply_setting(store, key.clone(), text.clone()),
                Target::Period => {
                    let outcome = period::apply(store, key);
                    period::KEYS.into_iter().for_each(|own| self.judge(own, None));
                    self.judge(key, outcome.err());
                }
            }
        }
        !typed.is_empty()
    }

    fn apply_setting(self, store: Store, key: String, text: String) {
        let answer = store.change(&Request::Change(Change::new(&key, text)));
        spawn_local(async move { self.judge(&key, answer.await.err()) });
    }

    fn judge(self, key: &str, error: Option<String>) {
        self.all.update(|all| all.get_mut(key).into_iter().zip([error]).for_each(|(draft, error)| draft.error = error));
    }

    /// Once the worker has answered, a field that is not in use shows its value again.
    pub fn release(self) {
        let focused = self.focused.get_value();
        self.all.maybe_update(|all| {
            let has_bad_period = all.values().any(|draft| draft.target == Target::Period && draft.error.is_some());
            let count = all.len();
            all.retain(|key, draft| {
                let is_refused = draft.error.is_some() || draft.target == Target::Period && has_bad_period;
                !draft.is_applied || is_refused || focused.as_ref() == Some(key)
            });
            all.len() != count
        });
    }

    /// For fields whose value something else has just replaced.
    pub fn discard(self, prefix: &str) {
        self.all.update(|all| all.retain(|key, _| !key.starts_with(prefix)));
    }

    /// Before Back or Forward: what outlasts a route is applied, and the rest goes with it.
    pub fn leave(self, store: Store) {
        self.apply_those(store, |key, target| target == Target::Setting || Store::outlasts_routes(key));
        self.all.update(|all| all.retain(|_, draft| draft.target == Target::Setting));
    }
}

pub fn listen(store: Store) {
    let (drafts, document) = (store.drafts, gloo::utils::document());
    EventListener::new(&document, "pointerdown", move |_| drafts.is_pointer_down.set_value(true)).forget();
    let lift = move |_: &web_sys::Event| {
        drafts.is_pointer_down.set_value(false);
        let after_the_click = move || {
            let focused = drafts.focused.get_value();
            drafts.apply_those(store, |key, _| focused.as_deref() != Some(key));
        };
        Timeout::new(0, after_the_click).forget();
    };
    // A menu swallows the pointer's release.
    ["pointerup", "pointercancel", "keydown"]
        .into_iter()
        .for_each(|name| EventListener::new(&document, name, lift).forget());
}
