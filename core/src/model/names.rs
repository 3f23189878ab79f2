//! Interned text: each distinct name is stored once and referred to by number.

use bytemuck::{Pod, Zeroable};
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use crate::bytes::{hash, same};

/// An entry of [`Names`]. The default is the empty text, which means "not given".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Name(pub(crate) u32);

impl Name {
    pub const NONE: Name = Name(0);

    #[inline]
    pub fn is_none(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn is_some(self) -> bool {
        self.0 != 0
    }

    #[inline]
    pub fn or(self, other: Name) -> Name {
        if self.is_some() { self } else { other }
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub struct Names {
    text: String,
    /// The text of name `i` runs from `edges[i]` to `edges[i + 1]`.
    edges: Vec<usize>,
    lookup: HashTable<Name>,
    /// How many a reader has sent to the model.
    sent: usize,
}

impl Default for Names {
    fn default() -> Self {
        Names { text: String::new(), edges: vec![0, 0], lookup: HashTable::new(), sent: 0 }
    }
}

/// The entries that a reader's [`Names`] has gained since its last batch.
#[derive(Default, Serialize, Deserialize)]
pub struct NewNames {
    /// The number of the first. Zero starts a new table.
    first: usize,
    text: String,
    lengths: Vec<usize>,
}

#[inline(always)]
fn range(edges: &[usize], name: Name) -> std::ops::Range<usize> {
    edges[name.index()]..edges[name.index() + 1]
}

impl Names {
    #[inline]
    pub fn text(&self, name: Name) -> &str {
        &self.text[range(&self.edges, name)]
    }

    /// One more than the largest name, for tables indexed by name.
    pub fn bound(&self) -> usize {
        self.edges.len() - 1
    }

    pub fn iter(&self) -> impl Iterator<Item = (Name, &str)> {
        (0..self.bound() as u32).map(|index| (Name(index), self.text(Name(index))))
    }

    #[inline]
    pub fn find(&self, text: impl AsRef<[u8]>) -> Option<Name> {
        let bytes = text.as_ref();
        if bytes.is_empty() {
            return Some(Name::NONE);
        }
        self.lookup.find(hash(bytes), |&name| same(&self.text.as_bytes()[range(&self.edges, name)], bytes)).copied()
    }

    pub fn intern(&mut self, text: &str) -> Name {
        self.find(text).unwrap_or_else(|| {
            let name = self.push(text);
            let rehash = |&name: &Name| hash(&self.text.as_bytes()[range(&self.edges, name)]);
            self.lookup.insert_unique(hash(text.as_bytes()), name, rehash);
            name
        })
    }

    fn push(&mut self, text: &str) -> Name {
        self.text.push_str(text);
        self.edges.push(self.text.len());
        Name(self.bound() as u32 - 1)
    }

    /// The same names with other texts, for display only.
    pub(crate) fn reworded(&self, reword: impl Fn(&str) -> std::borrow::Cow<str>) -> Names {
        let mut names = Names::default();
        self.iter().skip(1).for_each(|(_, text)| _ = names.push(&reword(text)));
        names
    }

    pub(crate) fn take_unsent(&mut self) -> NewNames {
        let bound = self.bound();
        let first = std::mem::replace(&mut self.sent, bound);
        let lengths = self.edges[first..].windows(2).map(|pair| pair[1] - pair[0]).collect();
        NewNames { first, text: self.text[self.edges[first]..].to_owned(), lengths }
    }

    /// Takes in a reader's entries, and extends `renamed`, which maps its names to ours.
    pub(crate) fn absorb(&mut self, new: &NewNames, renamed: &mut Vec<Name>) {
        renamed.truncate(new.first);
        let mut rest = new.text.as_str();
        for &length in &new.lengths {
            renamed.push(self.intern(&rest[..length]));
            rest = &rest[length..];
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.text.capacity() + self.edges.capacity() * size_of::<usize>() + self.lookup.capacity() * 5
    }
}
