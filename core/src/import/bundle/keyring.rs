//! Turns aliases back into names with the loaded keys.

use std::borrow::Cow;

use super::{Key, KeyFile};
use crate::format::map_words;
use crate::model::Names;

/// Any number of key files. Without one, every text stays as it is.
pub struct Keyring<'a>(pub Vec<&'a KeyFile>);

impl<'a> Keyring<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each alias with its original.
    pub fn pairs(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().flat_map(|file| &file.aliases).map(|(alias, original)| (alias.as_str(), original.as_str()))
    }

    pub fn original(&self, alias: &str) -> Option<&'a str> {
        self.0.iter().find_map(|file| file.aliases.get(alias)).map(String::as_str)
    }

    /// Node and partition lists hold aliases between commas, and GPU models hold them as words.
    pub fn reveal(&self, text: &str) -> String {
        let in_item = |item: &str| match self.original(item) {
            Some(original) => original.to_owned(),
            None => map_words(item, |word| self.original(word).unwrap_or(word).to_owned(), |other| other),
        };
        text.split(',').map(in_item).collect::<Vec<_>>().join(",")
    }

    /// `None` if the keys know none of them.
    pub fn reveal_all(&self, names: &Names) -> Option<Names> {
        let has_aliases = !self.is_empty() && names.iter().any(|(_, text)| self.reveal(text) != text);
        has_aliases.then(|| names.reworded(|text| Cow::Owned(self.reveal(text))))
    }

    /// Under each key, what a bundle calls the site's job of this number.
    pub fn renumbered(&self, number: u32) -> impl Iterator<Item = u32> {
        self.0.iter().map(move |file| Key::new(&file.key).renumber(number))
    }

    /// Under each key, what the site calls a bundle's job of this number.
    pub fn restored(&self, number: u32) -> impl Iterator<Item = u32> {
        self.0.iter().map(move |file| Key::new(&file.key).restore(number))
    }
}
