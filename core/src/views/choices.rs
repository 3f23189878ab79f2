//! What the filter bar and Explore can offer of the loaded data.

use crate::Scope;
use crate::model::Set;
use crate::query::{By, Measure, inventory};

/// The dimensions that the loaded data can fill, in the order of [`By::ALL`].
pub fn dimensions(scope: &Scope) -> Vec<By> {
    inventory::dimensions(scope)
}

/// The first `most` values of a dimension in all loaded data that contain a text in any letter case, and how many do.
///
/// An exact match comes first, and the rest in the dimension's own order. Each selects its rows in a
/// [`Condition::AnyOf`](crate::query::Condition::AnyOf), or as a term of the filter.
pub fn values(scope: &Scope, by: By, search: &str, most: usize) -> (Vec<String>, usize) {
    if let Some(dimension) = by.as_term() {
        return matching(scope.facets().choices[dimension as usize].iter().cloned(), search, most);
    }
    let all = Scope::everything(scope.workspace);
    let rows = all.by(by).rows(&[Measure::Jobs, Measure::LedgerHours, Measure::SampledHours]);
    matching(rows.iter().map(|row| row.value().label(&all)), search, most)
}

fn matching(names: impl Iterator<Item = String>, search: &str, most: usize) -> (Vec<String>, usize) {
    let (search, wanted) = (search.trim(), search.trim().to_lowercase());
    let (mut exact, mut others, mut seen) = (Vec::new(), Vec::new(), Set::default());
    for name in names.filter(|name| !name.is_empty()) {
        let lower = name.to_lowercase();
        // The runs of a requeued job share an ID.
        if !lower.contains(&wanted) || !seen.insert(name.clone()) {
            continue;
        }
        if lower == wanted {
            exact.insert(if name == search { 0 } else { exact.len() }, name);
        } else if others.len() < most {
            others.push(name);
        }
    }
    (exact.into_iter().chain(others).take(most).collect(), seen.len())
}
