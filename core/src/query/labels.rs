//! The values of one dimension as text, kept so that each key of a search need not group the data again.

use std::sync::Arc;

use super::{By, Measure, Scope};
use crate::model::Set;

/// Each label once, in the dimension's own order. One text holds them, since there may be millions.
pub struct Labels {
    by: By,
    text: String,
    ranges: Vec<std::ops::Range<usize>>,
}

impl Labels {
    /// In all loaded data.
    pub fn of(scope: &Scope, by: By) -> Arc<Labels> {
        scope.workspace.memo.get(|kept: &Labels| kept.by == by, || Labels::new(&Scope::everything(scope.workspace), by))
    }

    fn new(all: &Scope, by: By) -> Labels {
        let (mut text, mut ranges) = (String::new(), Vec::new());
        for row in all.by(by).rows(&[Measure::Jobs, Measure::LedgerHours, Measure::SampledHours]) {
            let start = text.len();
            text.push_str(&row.value().label(all));
            ranges.push(start..text.len());
        }
        // The runs of a requeued job share an ID.
        let mut seen = Set::with_capacity_and_hasher(ranges.len(), Default::default());
        ranges.retain(|range| seen.insert(&text[range.clone()]));
        Labels { by, text, ranges }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.ranges.iter().map(|range| &self.text[range.clone()])
    }
}
