//! The dimensions that an organization file adds, and the documents that are made for its people.

use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Spelling {
    key: String,
    title: String,
}

/// A column of the organization, such as `group`. It goes by its name, so it outlasts the file that brought it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OrgColumn(&'static Spelling);

impl OrgColumn {
    /// Each name is kept for good, so that a dimension stays `Copy`. Only a loaded file or a stored query adds one.
    pub(crate) fn named(key: &str) -> OrgColumn {
        static KNOWN: Mutex<Vec<OrgColumn>> = Mutex::new(Vec::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        known.iter().copied().find(|own| own.key() == key).unwrap_or_else(|| {
            let title = if key == "pi" { "PI".to_owned() } else { crate::format::capitalize(&key.replace('_', " ")) };
            let column = OrgColumn(Box::leak(Box::new(Spelling { key: key.to_owned(), title })));
            known.push(column);
            column
        })
    }

    /// Its name in queries.
    pub fn key(self) -> &'static str {
        &self.0.key
    }

    /// Its name for a reader.
    pub fn title(self) -> &'static str {
        &self.0.title
    }
}

impl Serialize for OrgColumn {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.key())
    }
}

impl<'de> Deserialize<'de> for OrgColumn {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<OrgColumn, D::Error> {
        String::deserialize(input).map(|key| OrgColumn::named(&key))
    }
}

/// A document of its own, made under the options of its part of the page.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Handout {
    /// Two pages for leadership.
    Brief,
    /// A zip of HTML files.
    Statements,
    /// A zip of workbooks.
    StatementWorkbooks,
    /// An organization file to fill in.
    Template,
    /// A zip with one message for each person who is due.
    Digests,
    /// Who was written to.
    ContactLog,
}

impl Handout {
    /// Downloads it.
    pub fn download(self) -> super::Action {
        super::Action::Download(super::Download::Table { page: super::Page::Handout(self), name: String::new() })
    }
}
