//! Those who can hold a GPU, alone or together.

use crate::model::{JobRef, Map, Name, Owner};
use crate::sorting::Order;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Party {
    Nobody,
    /// What the sample is labelled with.
    Labelled(Owner),
    Job(JobRef),
    /// The requests of a node, where samples name no pod.
    Node(Name),
    /// One of several jobs on a node.
    Ambiguous,
}

/// A set of parties that share a GPU; nearly always one.
pub type Holder = u32;
pub const NOBODY: Holder = 0;

pub struct Parties {
    pub all: Vec<Party>,
    places: Map<Party, u32>,
    holders: Vec<Vec<u32>>,
    holder_places: Map<Vec<u32>, Holder>,
}

impl Default for Parties {
    fn default() -> Self {
        let mut parties =
            Parties { all: Vec::new(), places: Map::default(), holders: Vec::new(), holder_places: Map::default() };
        parties.holder([Party::Nobody]);
        parties
    }
}

impl Parties {
    pub fn holder(&mut self, parties: impl IntoIterator<Item = Party>) -> Holder {
        let place = |party: Party| {
            *self.places.entry(party).or_insert_with(|| {
                self.all.push(party);
                self.all.len() as u32 - 1
            })
        };
        let mut members: Vec<u32> = parties.into_iter().map(place).collect();
        members.order();
        members.dedup();
        if members.is_empty() {
            return NOBODY;
        }
        *self.holder_places.entry(members).or_insert_with_key(|members| {
            self.holders.push(members.clone());
            self.holders.len() as Holder - 1
        })
    }

    /// Indexes into `all`.
    pub fn members(&self, holder: Holder) -> &[u32] {
        &self.holders[holder as usize]
    }

    pub fn of(&self, holder: Holder) -> impl Iterator<Item = Party> + '_ {
        self.members(holder).iter().map(|&member| self.all[member as usize])
    }
}

/// A pod's name without the ordinals and hashes that its controller adds.
pub fn workload(pod: &str) -> &str {
    // Kubernetes leaves vowels and look-alike digits out of its random suffixes.
    let is_random = |part: &str| part.bytes().all(|byte| b"bcdfghjklmnpqrstvwxz2456789".contains(&byte));
    let is_suffix = |part: &str| {
        part.bytes().all(|byte| byte.is_ascii_digit()) || (matches!(part.len(), 5 | 8..=10) && is_random(part))
    };
    let mut name = pod;
    for _ in 0..2 {
        name = name
            .rsplit_once('-')
            .filter(|(stem, last)| !stem.is_empty() && is_suffix(last))
            .map_or(name, |parts| parts.0);
    }
    name
}

#[cfg(test)]
mod tests {
    #[test]
    fn controller_suffixes_are_removed() {
        let cases = [
            ("llm-api-7d9f8c6b5-x2x4q", "llm-api"),
            ("notebook-alice-0", "notebook-alice"),
            ("etl-29012345-9kqvz", "etl"),
            ("my-train", "my-train"),
        ];
        for (pod, workload) in cases {
            assert_eq!(super::workload(pod), workload);
        }
    }
}
