//! Model and settings to figures. Pure functions of a [`Scope`].

pub(crate) mod capacity;
pub(crate) mod change;
pub(crate) mod demand;
pub(crate) mod figures;
pub(crate) mod findings;
pub(crate) mod holdings;
pub(crate) mod job_columns;
mod job_list;
mod needs;
pub(crate) mod outcomes;
pub(crate) mod savings;
mod scope;
mod selection;
pub(crate) mod sizing;
pub(crate) mod stats;
pub(crate) mod tally;
pub(crate) mod usage;
pub(crate) mod waste;

use crate::contract::{Dimension, Filter};
use crate::engine::Facets;
use crate::sorting::Order;
pub(crate) use job_columns::job_table;
pub use job_list::JobList;
pub(crate) use needs::Need;
pub use scope::Scope;
pub(crate) use scope::Share;
pub(crate) use selection::Recent;

/// A ratio, or nothing where there is no base.
pub(crate) fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

/// Largest first; unknown last.
pub(crate) fn rank_by<T>(items: &mut [T], value: impl Fn(&T) -> f64) {
    let key = |item: &T| Some(value(item)).filter(|value| !value.is_nan()).unwrap_or(f64::NEG_INFINITY);
    items.order_by(|a, b| key(b).total_cmp(&key(a)));
}
