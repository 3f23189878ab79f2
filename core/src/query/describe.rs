//! What a scope selects, in words.

use super::{Condition, Scope};

impl Scope<'_> {
    /// The conditions that narrow it beyond its filter.
    pub(crate) fn further_conditions(&self) -> &[Condition] {
        &self.conditions[Condition::of_filter(&self.filter).count()..]
    }

    /// `User: ann; Where: elapsed_seconds<3600`, or `None` if it selects everything.
    pub(crate) fn describe(&self) -> Option<String> {
        describe(self.filter.describe(self.zone()), self.further_conditions())
    }
}

/// A filter's own description, and some conditions after it.
pub(crate) fn describe(filter: Option<String>, conditions: &[Condition]) -> Option<String> {
    let terms = (!conditions.is_empty()).then(|| crate::format::printable(&format!("Where: {}", terms(conditions))));
    filter.into_iter().chain(terms).reduce(|filter, terms| format!("{filter}; {terms}"))
}

/// As [`Condition::parse`] reads them.
pub(crate) fn terms(conditions: &[Condition]) -> String {
    conditions.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}
