//! Finds, by a row's label cells, where rows like it go.

use crate::bytes::same;
use crate::import::table::Row;
use crate::model::Map;

/// Exports list their series in the same order at every moment, or one series after the other. So the labels that
/// followed the previous row's last time are tried first, and few rows need a search.
pub struct Routes<T> {
    /// Neighbouring label columns, as (first, one past the last).
    runs: Vec<(usize, usize)>,
    places: Map<Box<[u8]>, usize>,
    entries: Vec<Entry<T>>,
    last: usize,
    scratch: Vec<u8>,
}

struct Entry<T> {
    /// The text of each run as it was last seen, and a zero after it.
    key: Vec<u8>,
    next: usize,
    route: T,
}

impl<T> Routes<T> {
    /// `columns` ascend.
    pub fn new(columns: &[usize]) -> Self {
        let runs = columns.chunk_by(|a, b| a + 1 == *b).map(|run| (run[0], run[0] + run.len())).collect();
        Routes { runs, places: Map::default(), entries: Vec::new(), last: 0, scratch: Vec::new() }
    }

    #[inline(always)]
    pub fn of(&mut self, row: Row, open: impl FnOnce() -> T) -> &mut T {
        let expected = self.entries.get(self.last).map(|last| last.next);
        self.last = match expected.filter(|&next| self.has_key(row, &self.entries[next].key)) {
            Some(next) => next,
            None => self.search(row, open),
        };
        &mut self.entries[self.last].route
    }

    #[inline(always)]
    fn has_key(&self, row: Row, mut key: &[u8]) -> bool {
        for &(from, to) in &self.runs {
            let text = row.raw(from, to);
            match key.split_at_checked(text.len()) {
                Some((start, [0, rest @ ..])) if same(start, text) => key = rest,
                _ => return false,
            }
        }
        key.is_empty()
    }

    #[inline(never)]
    fn search(&mut self, row: Row, open: impl FnOnce() -> T) -> usize {
        // By the cells, since the text between them depends on how the row was split.
        self.scratch.clear();
        for column in self.runs.iter().flat_map(|&(from, to)| from..to) {
            self.scratch.extend_from_slice(row.cell(column));
            self.scratch.push(0);
        }
        let place = self.places.get(&self.scratch[..]).copied().unwrap_or_else(|| {
            let place = self.entries.len();
            self.places.insert(self.scratch[..].into(), place);
            self.entries.push(Entry { key: Vec::new(), next: place, route: open() });
            place
        });
        let key = &mut self.entries[place].key;
        key.clear();
        for &(from, to) in &self.runs {
            key.reserve_exact(row.raw(from, to).len() + 1);
            key.extend_from_slice(row.raw(from, to));
            key.push(0);
        }
        self.entries[self.last].next = place;
        place
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::import::table::Cells;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn each_row_gets_the_route_of_its_own_labels(rows in prop::collection::vec(["a?", "a?b?", "[0-9]", "b?"], 0..60)) {
            let mut routes = Routes::new(&[0, 1, 3]);
            let mut opened = Vec::new();
            for row in &rows {
                let labels = [&row[0], &row[1], &row[3]];
                let cells: Cells = row.iter().collect();
                let route = *routes.of(cells.row(1), || {
                    opened.push(labels);
                    opened.len() - 1
                });
                prop_assert_eq!(Some(route), opened.iter().position(|known| *known == labels));
            }
        }
    }
}
