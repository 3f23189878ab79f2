//! Model and settings to figures. Pure functions of a [`Scope`].

pub(crate) mod capacity;
pub(crate) mod change;
pub(crate) mod demand;
mod facets;
mod filter;
pub(crate) mod findings;
pub(crate) mod gpus;
pub(crate) mod holdings;
pub(crate) mod outcomes;
pub(crate) mod savings;
mod scope;
mod selection;
pub(crate) mod sizing;
pub(crate) mod stats;
pub(crate) mod tally;
pub(crate) mod usage;
pub(crate) mod waste;

use crate::sorting::Order;
pub(crate) use facets::Facets;
pub use filter::{Dimension, Filter};
pub use scope::Scope;
pub(crate) use scope::Share;

/// A ratio, or nothing where there is no base.
pub(crate) fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

/// Largest first; unknown last.
pub(crate) fn rank_by<T>(items: &mut [T], value: impl Fn(&T) -> f64) {
    let key = |item: &T| Some(value(item)).filter(|value| !value.is_nan()).unwrap_or(f64::NEG_INFINITY);
    items.order_by(|a, b| key(b).total_cmp(&key(a)));
}
