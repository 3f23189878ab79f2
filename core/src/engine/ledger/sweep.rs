//! Walks through overlapping stretches of time, and joins the entries that result.

use super::Entry;
use crate::model::Map;
use crate::sorting::Order;

/// Below this, a share of a card is what is left of adding and taking away fractions.
pub const DUST: f64 = 1e-9;

/// Milliseconds.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub from: i64,
    pub to: i64,
}

/// Calls `visit` for each time in which the same of the stretches are under way, with their indexes in order.
pub fn sweep(stretches: &[Stretch], mut visit: impl FnMut(Stretch, &[usize])) {
    let mut edges: Vec<i64> = stretches.iter().flat_map(|own| [own.from, own.to]).collect();
    edges.sort_unstable();
    edges.dedup();
    let mut waiting: Vec<usize> = (0..stretches.len()).collect();
    waiting.order_by_key(|&index| std::cmp::Reverse(stretches[index].from));
    let mut active = Vec::new();
    for pair in edges.windows(2) {
        active.extend(std::iter::from_fn(|| waiting.pop_if(|next| stretches[*next].from <= pair[0])));
        active.retain(|&index| stretches[index].to > pair[0]);
        active.sort_unstable();
        visit(Stretch { from: pair[0], to: pair[1] }, &active);
    }
}

/// Adds entries, each as more of the latest one from the same source if it carries that on.
pub struct Joiner<'a> {
    entries: &'a mut Vec<Entry>,
    latest: Map<[u32; 2], usize>,
}

impl<'a> Joiner<'a> {
    pub fn new(entries: &'a mut Vec<Entry>) -> Self {
        Joiner { entries, latest: Map::default() }
    }

    pub fn add(&mut self, source: [u32; 2], entry: Entry) {
        if entry.cards() <= DUST {
            return;
        }
        let carries_on = |last: &&mut Entry| {
            (last.to, last.class, last.doubt) == (entry.from, entry.class, entry.doubt)
                && (last.cards() - entry.cards()).abs() <= DUST
        };
        match self.latest.get(&source).map(|&index| &mut self.entries[index]).filter(carries_on) {
            Some(last) => (last.to, last.hours) = (entry.to, last.hours + entry.hours),
            None => {
                self.latest.insert(source, self.entries.len());
                self.entries.push(entry);
            }
        }
    }
}
