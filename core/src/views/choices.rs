//! What the filter bar and Explore can offer of the loaded data.

use std::borrow::Cow;

use crate::Scope;
use crate::query::labels::Labels;
use crate::query::{By, inventory};

/// The dimensions that the loaded data can be filtered by, in the order of [`By::ALL`], with the organization's after those of who.
pub fn dimensions(scope: &Scope) -> Vec<By> {
    // Only waiting has a cause, so a filter on it would leave every other figure blank.
    inventory::dimensions(scope).into_iter().filter(|&by| by != By::WaitCause).collect()
}

/// The first `most` values of a dimension in all loaded data that contain a text in any letter case, and how many do.
///
/// An exact match comes first, and the rest in the dimension's own order. Each selects its rows in a
/// [`Condition::AnyOf`](crate::query::Condition::AnyOf), or as a term of the filter.
pub fn values(scope: &Scope, by: By, search: &str, most: usize) -> (Vec<String>, usize) {
    match by.as_term() {
        Some(term) => matching(scope.facets().choices[term as usize].iter().map(String::as_str), search, most),
        None => matching(Labels::of(scope, by).iter(), search, most),
    }
}

fn matching<'a>(names: impl Iterator<Item = &'a str>, search: &str, most: usize) -> (Vec<String>, usize) {
    let (search, wanted) = (search.trim(), search.trim().to_lowercase());
    let (mut exact, mut others) = (Vec::new(), Vec::new());
    let found = names.filter(|name| !name.is_empty()).filter(|&name| {
        let is_lower = name.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
        let lower = if is_lower { Cow::Borrowed(name) } else { Cow::Owned(name.to_lowercase()) };
        let is_found = lower.contains(&wanted);
        if lower == wanted {
            exact.insert(if name == search { 0 } else { exact.len() }, name);
        } else if is_found && others.len() < most {
            others.push(name);
        }
        is_found
    });
    let count = found.count();
    (exact.into_iter().chain(others).take(most).map(str::to_owned).collect(), count)
}
