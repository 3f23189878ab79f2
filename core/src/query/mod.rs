//! Any question of the data: measures by dimensions, under one filter.
//!
//! ```
//! use idletally::query::{self, By, Condition, Measure, Query};
//! use idletally::{Filter, Workspace};
//!
//! let mut workspace = Workspace::default();
//! workspace.load("jobs.txt", b"JobID|User|Elapsed|AllocTRES\n1|ann|02:00:00|gres/gpu=4\n2|bo|00:30:00|gres/gpu=1\n");
//! let mut query = Query::new(&[Measure::AllocatedGpuHours], &[By::User]);
//! query.conditions = Condition::parse("elapsed>1h")?;
//! let answer = query::run(&workspace.scope(&Filter::default()), &query)?;
//! assert_eq!(answer.table.rows.len(), 1);
//! assert_eq!(answer.total(Measure::AllocatedGpuHours), Some(8.0));
//! # Ok::<(), query::Error>(())
//! ```

mod answer;
mod band;
pub(crate) mod breakdown;
pub(crate) mod brief;
pub(crate) mod budget;
pub(crate) mod calendar;
pub(crate) mod capacity;
pub(crate) mod causes;
mod cents;
pub(crate) mod change;
mod coder;
mod condition;
pub(crate) mod curves;
pub(crate) mod demand;
pub(crate) mod describe;
mod dimension;
mod evaluate;
pub(crate) mod figures;
pub(crate) mod findings;
mod fold;
mod grouper;
mod idle_policy;
pub(crate) mod inventory;
mod job_columns;
mod job_list;
mod job_search;
pub(crate) mod job_wait;
pub(crate) mod labels;
mod measure;
mod needs;
mod organization;
mod origin;
mod parse;
mod piece;
pub(crate) mod pivot;
mod rows;
pub(crate) mod savings;
mod scan;
pub(crate) mod scatter;
mod scope;
pub(crate) mod search;
mod selection;
pub(crate) mod sizing;
pub(crate) mod statement;
pub(crate) mod stats;
pub(crate) mod timeline;
mod value;
pub(crate) mod verdict;
pub mod whatif;

pub use crate::contract::OrgColumn;
pub use answer::{Answer, Query, run};
pub(crate) use answer::{Grouping, run_grouped};
pub(crate) use band::Band;
pub(crate) use coder::Split;
pub use condition::{Comparison, Condition};
pub use dimension::By;
pub(crate) use dimension::{WEEKDAYS, is_interactive};
pub(crate) use fold::Statistic;
pub use job_columns::JobColumn;
pub(crate) use job_columns::job_table;
pub use job_list::JobList;
pub use measure::Measure;
pub(crate) use needs::Need;
pub(crate) use organization::NOT_LISTED;
pub(crate) use origin::{AlertFigure, Key, Pin, Quantity};
pub use parse::Error;
pub(crate) use rows::Row;
pub use scope::Scope;
pub(crate) use value::{AMBIGUOUS, Value};

use crate::sorting::Order;

/// A ratio, or nothing where there is no base.
pub(crate) fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

/// Largest first; unknown last.
pub(crate) fn rank_by<T>(items: &mut [T], value: impl Fn(&T) -> f64) {
    let key = |item: &T| Some(value(item)).filter(|value| !value.is_nan()).unwrap_or(f64::NEG_INFINITY);
    items.order_by(|a, b| key(b).total_cmp(&key(a)));
}

/// Some rows of one grouping together, in a measure that adds up.
pub(crate) fn sum<'a>(rows: impl IntoIterator<Item = &'a Row>, measure: Measure) -> Option<f64> {
    rows.into_iter().filter_map(|row| row.get(measure)).reduce(|sum, figure| sum + figure)
}
