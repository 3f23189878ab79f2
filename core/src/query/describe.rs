//! Conditions in words.

use super::Condition;

/// A filter's own description, and some conditions after it.
pub(crate) fn describe(filter: Option<String>, conditions: &[Condition]) -> Option<String> {
    let terms = (!conditions.is_empty()).then(|| crate::format::printable(&format!("Where: {}", terms(conditions))));
    filter.into_iter().chain(terms).reduce(|filter, terms| format!("{filter}; {terms}"))
}

/// As [`Condition::parse`] reads them.
pub(crate) fn terms(conditions: &[Condition]) -> String {
    conditions.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}
