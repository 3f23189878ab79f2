//! What one organization file says, as plain data.
//!
//! Its serde form is stored, so the names of fields and variants do not change.

use serde::{Deserialize, Serialize};

use crate::contract::Dimension;
use crate::time::{Period, Zone};

/// The kind of holder that a row is about, most specific first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HolderKind {
    User,
    Account,
    Namespace,
}

impl HolderKind {
    pub const ALL: [HolderKind; 3] = [HolderKind::User, HolderKind::Account, HolderKind::Namespace];

    pub fn dimension(self) -> Dimension {
        [Dimension::User, Dimension::Account, Dimension::Namespace][self as usize]
    }

    /// The name of its column.
    pub fn key(self) -> &'static str {
        self.dimension().key()
    }
}

/// The rows of one file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Roster {
    /// Those that become dimensions, in lower case with underscores.
    pub columns: Vec<String>,
    pub rows: Vec<Listing>,
}

/// One row. An empty text says nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Listing {
    pub line: u64,
    /// `None` in a row that only gives a group its budget.
    pub holder: Option<(HolderKind, String)>,
    /// One for each of the roster's columns.
    pub values: Vec<String>,
    pub name: String,
    pub email: String,
    pub manager_email: String,
    pub budget_gpu_hours: Option<f64>,
    /// `2026-03-15T00:00:00` in the zone of the settings, or in UTC with a `Z` after it.
    pub from: String,
    /// Exclusive.
    pub to: String,
}

impl Listing {
    /// When it holds.
    pub fn period(&self, zone: &Zone) -> Period {
        let (from, to) = (zone.parse(&self.from), zone.parse(&self.to));
        Period { from: from.unwrap_or(Period::ALL.from), to: to.unwrap_or(Period::ALL.to) }
    }

    /// Its value in a column of its roster.
    pub fn value(&self, column: usize) -> &str {
        self.values.get(column).map_or("", String::as_str)
    }
}

impl Roster {
    /// The column whose values the budgets are of: `group`, or else the first.
    pub fn main_column(&self) -> Option<usize> {
        self.columns.iter().position(|name| name == "group").or((!self.columns.is_empty()).then_some(0))
    }
}
