//! The bundle that was last checked, and the keys of bundles that have left the page.

use idletally::Filter;
use idletally::export::bundle::Policy;
use idletally::query::Condition;
use idletally::report::{Prepared, Section};
use leptos::prelude::*;
use wasm_bindgen::JsValue;

use crate::protocol::{Lens, Reply, Request};
use crate::store::Store;
use crate::{browser, loading};

/// What turns one bundle's aliases back. It exists nowhere but in this tab until it is saved.
#[derive(Clone, PartialEq)]
pub struct Secrets {
    pub bundle_name: String,
    key: TextFile,
    aliases: TextFile,
}

#[derive(Clone, PartialEq)]
struct TextFile {
    name: String,
    content: String,
}

struct Checked {
    zip: JsValue,
    secrets: Secrets,
    is_key_saved: bool,
}

#[derive(Clone, Copy)]
pub struct Sharing {
    pub receipt: RwSignal<Vec<Section>>,
    checked: StoredValue<Option<Checked>, LocalStorage>,
    /// Of bundles that were downloaded. Nothing but saving or discarding takes one from here.
    pub unsaved: RwSignal<Vec<Secrets>>,
}

/// All that a receipt speaks of.
fn basis(store: Store) -> (Filter, Vec<Condition>, Policy, u32) {
    let Lens { filter, conditions, options } = store.lens();
    (filter, conditions, Policy::from_options(&options), store.revision.get())
}

/// Withdraws a bundle once it is out of date.
pub fn watch(store: Store) {
    let (sharing, basis) = (store.sharing, Memo::new(move |_| basis(store)));
    Effect::new(move || {
        // A memo that is only tracked, and never read, is never worked out.
        basis.with(|_| sharing.withdraw());
    });
}

pub async fn prepare(store: Store) -> Option<()> {
    store.sharing.withdraw();
    // A worker of its own checks the bytes, so that the second copy of the data has its own memory.
    let (before, checker) = (untrack(|| basis(store)), loading::readers(1).pop()?);
    let (Reply::Bundle { claim, key_file, alias_table }, zip) =
        store.ask(&Request::WriteBundle(untrack(|| store.lens()), browser::random_key()?)).await?
    else {
        return None;
    };
    let secrets = Secrets {
        bundle_name: claim.file_name(Prepared::Bundle),
        key: TextFile { name: claim.file_name(Prepared::Key), content: key_file },
        aliases: TextFile { name: claim.file_name(Prepared::Aliases), content: alias_table },
    };
    let Some((Reply::Receipt(receipt), _)) = checker.ask(&Request::Verify(claim), &zip).await else {
        store.say("The bundle was not checked, so it cannot be downloaded.".to_owned(), true);
        return None;
    };
    if before == untrack(|| basis(store)) {
        store.sharing.checked.set_value(receipt.is_passed.then_some(Checked { zip, secrets, is_key_saved: false }));
        store.sharing.receipt.set(receipt.sections);
    }
    Some(())
}

impl Secrets {
    pub fn save_aliases(&self) {
        browser::save(&self.aliases.name, &self.aliases.content.as_str().into());
    }
}

impl Sharing {
    pub fn new() -> Sharing {
        Sharing { receipt: RwSignal::default(), checked: StoredValue::new_local(None), unsaved: RwSignal::default() }
    }

    fn withdraw(self) {
        self.receipt.set(Vec::new());
        self.checked.set_value(None);
    }

    /// One of the files of the checked bundle.
    pub fn save(self, file: Prepared) {
        let parts = |own: &Checked| (own.zip.clone(), own.secrets.clone(), own.is_key_saved);
        let Some((zip, secrets, is_key_saved)) = self.checked.with_value(|own| own.as_ref().map(parts)) else {
            return;
        };
        match file {
            Prepared::Key => self.save_key(&secrets),
            Prepared::Aliases => secrets.save_aliases(),
            Prepared::Bundle => {
                browser::save(&secrets.bundle_name, &zip);
                if !is_key_saved && !self.unsaved.read_untracked().contains(&secrets) {
                    self.unsaved.update(|unsaved| unsaved.push(secrets));
                }
            }
        }
    }

    pub fn save_key(self, secrets: &Secrets) {
        browser::save(&secrets.key.name, &secrets.key.content.as_str().into());
        self.discard(secrets);
        self.checked.update_value(|own| own.iter_mut().for_each(|own| own.is_key_saved |= own.secrets == *secrets));
    }

    pub fn discard(self, secrets: &Secrets) {
        self.unsaved.update(|unsaved| unsaved.retain(|own| own.key != secrets.key));
    }
}
