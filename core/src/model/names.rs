//! Interned text: each distinct name is stored once and referred to by number.

use std::hash::BuildHasher;

use bytemuck::{Pod, Zeroable};
use foldhash::fast::FixedState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Names {
    text: String,
    /// Where the text of name `i + 1` ends.
    ends: Vec<usize>,
    /// Not sent between workers: the receiver only reads the entries in order.
    #[serde(skip)]
    lookup: HashTable<Name>,
}

fn hash(bytes: &[u8]) -> u64 {
    FixedState::default().hash_one(bytes)
}

#[inline]
fn range(ends: &[usize], name: Name) -> std::ops::Range<usize> {
    match name.index() {
        0 => 0..0,
        1 => 0..ends[0],
        index => ends[index - 2]..ends[index - 1],
    }
}

impl Names {
    #[inline]
    pub fn text(&self, name: Name) -> &str {
        &self.text[range(&self.ends, name)]
    }

    /// One more than the largest name, for tables indexed by name.
    pub fn bound(&self) -> usize {
        self.ends.len() + 1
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
        self.lookup.find(hash(bytes), |&name| &self.text.as_bytes()[range(&self.ends, name)] == bytes).copied()
    }

    pub fn intern(&mut self, text: &str) -> Name {
        self.find(text).unwrap_or_else(|| {
            self.text.push_str(text);
            self.ends.push(self.text.len());
            let name = Name(self.ends.len() as u32);
            let rehash = |&name: &Name| hash(&self.text.as_bytes()[range(&self.ends, name)]);
            self.lookup.insert_unique(hash(text.as_bytes()), name, rehash);
            name
        })
    }

    /// The same names with other texts, for display only.
    pub(crate) fn reworded(&self, reword: impl Fn(&str) -> std::borrow::Cow<str>) -> Names {
        let mut names = Names::default();
        for (_, text) in self.iter().skip(1) {
            names.text.push_str(&reword(text));
            names.ends.push(names.text.len());
        }
        names
    }

    /// Takes in another table's entries; the result maps its names to ours.
    pub fn absorb(&mut self, other: &Names) -> Vec<Name> {
        other.iter().map(|(_, text)| self.intern(text)).collect()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.text.capacity() + self.ends.capacity() * size_of::<usize>() + self.lookup.capacity() * 5
    }
}
