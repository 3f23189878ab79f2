//! What a manifest says of the data that a bundle was taken from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::inventory::{WrittenPartition, WrittenQos};
use crate::Dimension;

/// Every part is optional, as the first bundles have none. Names are the bundle's own.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    /// Of the key that made its aliases.
    pub key_id: Option<String>,
    /// The sender's filter, apart from its period.
    pub selection: Vec<Term>,
    pub partitions: Vec<WrittenPartition>,
    pub qos: Vec<WrittenQos>,
    /// Whose the jobs are, unless they are Slurm's.
    pub scheduler: Option<String>,
}

/// Written as `{ "user": "user-bakodimu" }`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<String, String>", into = "BTreeMap<String, String>")]
pub struct Term(pub Dimension, pub String);

impl From<Term> for BTreeMap<String, String> {
    fn from(Term(dimension, value): Term) -> Self {
        BTreeMap::from([(dimension.key().to_owned(), value)])
    }
}

impl TryFrom<BTreeMap<String, String>> for Term {
    type Error = &'static str;

    fn try_from(mut written: BTreeMap<String, String>) -> Result<Term, Self::Error> {
        let only = written.pop_first().filter(|_| written.is_empty());
        let term = only.and_then(|(key, value)| Some(Term(Dimension::named(&key)?, value)));
        term.ok_or("a term of the selection names no known dimension")
    }
}
