//! The compared figures as a person would name them.

use super::aggregates::SUMS;
use crate::format::capitalize;
use crate::model::{Evidence, Scheduler};

/// A key of the JSON report in words.
fn words(key: &str) -> String {
    const SPELLINGS: [(&str, &str); 11] = [
        ("zero gpu hours", "GPU-hours at 0%"),
        ("zero gpu cost", "cost of GPUs at 0%"),
        ("waste gpu", "wasted gpu"),
        ("timeout", "timed-out"),
        ("sm weighted", "SM-weighted"),
        ("gpu hours", "GPU-hours"),
        ("cpu hours", "CPU-hours"),
        ("gib hours", "GiB-hours"),
        ("kwh", "(kWh)"),
        ("gpu", "GPU"),
        ("cpu", "CPU"),
    ];
    SPELLINGS.iter().fold(key.replace('_', " "), |text, (plain, spelled)| text.replace(plain, spelled))
}

pub fn label(path: &str) -> String {
    match path.split('.').collect::<Vec<_>>()[..] {
        ["jobs", "gpu_hours_by_evidence", key] => {
            let evidence = Evidence::ALL.into_iter().find(|evidence| evidence.key() == key);
            format!("Jobs: GPU-hours by evidence, {}", evidence.map_or(key, |own| own.label(Scheduler::Other)))
        }
        ["top", group, key, rank] => format!("{} no. {rank} by {}", capitalize(group), words(key)),
        [part, key] => format!("{}: {}", capitalize(part), words(key)),
        [part, key, class] => format!("{}: {}, {}", capitalize(part), words(key), words(class)),
        _ => SUMS.iter().find(|sum| sum.0 == path).map_or(path, |sum| sum.1).to_owned(),
    }
}
