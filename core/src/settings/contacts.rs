//! The contact log: who was written to, and who is excused.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Change;
use crate::time::Zone;

pub const FORMAT: &str = "idletally-contacts";
pub const VERSION: u64 = 1;
/// The keys of the changes that add entries and take them out.
pub const ADD: &str = "contacts.add";
pub const REMOVE: &str = "contacts.remove";

/// One message, or one excuse. Its serde form is stored, so the names of its fields do not change.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Entry {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub user: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    /// A date or a time, in the zone of the settings unless it has its own.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub contacted: String,
    /// The first day on which they can be written to again.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub excused_until: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub alerts: Vec<String>,
    /// Job Defense Shield logs the kind of an alert, and tells those of one kind apart by these two.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cluster: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub partitions: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub note: String,
}

pub type Log = BTreeSet<Entry>;

impl Entry {
    /// What is wrong with it, if anything.
    pub fn check(&self) -> Result<(), String> {
        let time = [&self.contacted, &self.excused_until].into_iter().find(|text| !text.is_empty());
        match time {
            _ if self.user.is_empty() == self.namespace.is_empty() => {
                Err("An entry must have either user or namespace".to_owned())
            }
            Some(time) if self.contacted.is_empty() || self.excused_until.is_empty() => {
                let why = || format!("“{}” is not a date such as 2026-03-02", crate::format::shorten(time, 40));
                Zone::default().parse(time).map(drop).ok_or_else(why)
            }
            _ => Err("An entry must have either contacted or excused_until".to_owned()),
        }
    }
}

/// With [`ADD`] or [`REMOVE`].
pub fn change(key: &str, entries: &[Entry]) -> Change {
    Change::new(key, serde_json::to_string(entries).unwrap_or_default())
}

pub(super) fn apply(log: &mut Log, is_added: bool, value: &str) -> Result<(), String> {
    let entries: Vec<Entry> = serde_json::from_str(value).map_err(|error| error.to_string())?;
    entries.iter().try_for_each(Entry::check)?;
    for entry in entries {
        _ = if is_added { log.insert(entry) } else { log.remove(&entry) };
    }
    Ok(())
}

/// An entry to a line, so that a person can read and edit it.
pub fn write(log: &Log) -> String {
    let lines = log.iter().map(|entry| format!("\n  {}", serde_json::to_string(entry).unwrap_or_default()));
    format!(
        "{{\"format\": \"{FORMAT}\", \"version\": {VERSION}, \"entries\": [{}\n]}}\n",
        Vec::from_iter(lines).join(",")
    )
}
