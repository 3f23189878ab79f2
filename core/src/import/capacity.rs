//! What a cluster has to offer, and how `sreport cluster utilization` gives it.

use serde::{Deserialize, Serialize};

use super::damage::Ending;
use super::{Document, FileReport, cell};
use crate::diagnostic::{Code, Refusal};
use crate::time::Period;

/// One node as a member of one partition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeCapacity {
    /// Its host name.
    pub node: String,
    /// The partition's name.
    pub partition: String,
    /// Counts by GRES type, which is empty if the GPUs have none.
    pub gpus: Vec<(String, u32)>,
}

/// How many shards, or MPS units, each card of a node has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SharedCards {
    pub node: String,
    pub is_mps: bool,
    pub per_card: u32,
}

/// What `sreport` says that a cluster had.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReportedCapacity {
    /// The cluster's name.
    pub cluster: String,
    /// Empty for all GPUs together.
    pub gpu_model: String,
    /// In wall-clock seconds.
    pub period: Period,
    /// All that it had, the time down included.
    pub gpu_seconds: f64,
    /// The part of that in which nodes were down.
    pub down_gpu_seconds: f64,
}

fn cells(line: &str) -> Vec<&str> {
    if line.contains('|') { line.split('|').map(str::trim).collect() } else { line.split_whitespace().collect() }
}

pub fn is_sreport(head: &str) -> bool {
    head.lines().take(3).any(|line| line.starts_with("Cluster Utilization "))
}

/// Reported, the last cell, is the sum of the others. With a digit lost it would be a tenth of that at most.
pub fn sreport_ending(row: &str, above: &str) -> Ending {
    let numbers = |line: &str| -> Vec<f64> {
        cells(line).iter().filter_map(|cell| cell::number(cell.split('(').next()?.as_bytes(), false)).collect()
    };
    let has_all_cells = above.lines().any(|line| line.contains("Reported") && cells(line).len() == cells(row).len());
    match &numbers(row)[..] {
        [parts @ .., reported] if (has_all_cells || parts.len() >= 5) && 2.0 * reported >= parts.iter().sum() => {
            Ending::Whole
        }
        _ => Ending::Doubtful,
    }
}

pub fn read_sreport(text: &str, report: &mut FileReport) -> Result<Document, Refusal> {
    let unusable = |line: u64, why: &str| {
        Code::UnknownFormat.refuse_at(
            line,
            &format!("it is sreport output, but {why} (run sreport -P -t seconds -T gres/gpu cluster utilization)"),
        )
    };
    let (mut period, mut unit, mut names, mut rows) = (None, None, Vec::new(), Vec::new());
    for (line, number) in text.lines().zip(1..).filter(|line| !line.0.starts_with("---") && !line.0.trim().is_empty()) {
        if let Some(title) = line.strip_prefix("Cluster Utilization ") {
            let times: Vec<_> = title.split(' ').filter_map(|word| cell::timestamp(word.as_bytes(), None)).collect();
            // The title names the last second.
            period = times
                .first()
                .zip(times.get(1))
                .map(|(from, last)| Period { from: from.millis / 1000, to: last.millis / 1000 + 1 });
        } else if line.contains(" reported in ") {
            unit = [("Seconds", 1.0), ("Minutes", 60.0), ("Hours", 3600.0)]
                .into_iter()
                .find(|unit| line.contains(unit.0))
                .map(|unit| unit.1);
        } else if line.trim_start().starts_with("Cluster") {
            let joined = line.replace("TRES Name", "TRES").replace("PLND Dow", "PLND_Dow");
            names = cells(&joined).into_iter().map(str::to_owned).collect();
        } else {
            let (period, unit) =
                period.zip(unit).ok_or_else(|| unusable(number, "its period or its unit is not understood"))?;
            let cells = cells(line);
            let cell = |name: &str| cells.get(names.iter().position(|known| known.starts_with(name))?).copied();
            let seconds = |name: &str| Some(cell::number(cell(name)?.split('(').next()?.as_bytes(), false)? * unit);
            report.rows_read += 1;
            let Some(model) = cell("TRES").and_then(super::inventory::gpu_type) else { continue };
            rows.push(ReportedCapacity {
                cluster: cells[0].to_owned(),
                gpu_model: model.to_owned(),
                period,
                gpu_seconds: seconds("Reported").ok_or_else(|| unusable(number, "a Reported value cannot be read"))?,
                down_gpu_seconds: seconds("Down").ok_or_else(|| unusable(number, "a Down value cannot be read"))?
                    + seconds("PLND").unwrap_or(0.0),
            });
        }
    }
    if rows.is_empty() { Err(unusable(1, "it has no gres/gpu row")) } else { Ok(Document::Reported(rows)) }
}
