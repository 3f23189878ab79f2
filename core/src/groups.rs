//! Values by key, in order of first appearance.

use std::hash::Hash;

/// A map that keeps its order.
pub struct Groups<K, V> {
    places: foldhash::HashMap<K, usize>,
    pub list: Vec<(K, V)>,
}

impl<K, V> Default for Groups<K, V> {
    fn default() -> Self {
        Groups { places: Default::default(), list: Vec::new() }
    }
}

impl<K: Clone + Eq + Hash, V: Default> Groups<K, V> {
    pub fn entry(&mut self, key: K) -> &mut V {
        let place = *self.places.entry(key).or_insert_with_key(|key| {
            self.list.push((key.clone(), V::default()));
            self.list.len() - 1
        });
        &mut self.list[place].1
    }
}
