//! Other words for the diagnostics that speak of Slurm, where the jobs are another scheduler's.

use super::{Code, Diagnostic};

/// A message, or none where the usual one holds, and a remedy.
const WORDINGS: [(Code, &str, &str); 11] = [
    (Code::RowSkipped, "", "Correct that line, or export the file again."),
    (Code::AmbiguousRow, "", "Export it again with quotes, or with a delimiter that no field holds."),
    (Code::ImpossibleRatio, "", "Check the job's record, and the units of the columns."),
    (Code::RequestedNotAllocated, "", "If the table has what was allocated, assign that column too."),
    (Code::Undated, "", "That needs the job's start or end."),
    (Code::StrayRecord, "", ""),
    (Code::NoGpusTracked, "No job asked for a GPU.", "PBS logs show GPUs as ngpus, gpus or gpu among the resources."),
    (Code::StaleRunning, "A running job is far past its time limit and was capped at the limit.", ""),
    (Code::NotJoined, "", "If they are from one cluster, both must cover the same period and name the nodes alike."),
    (
        Code::NoAllocation,
        "",
        "Add the jobs that ran there with their nodes, allocation.csv or the kube-state-metrics series.",
    ),
    (Code::UnmatchedOverlap, "", "Give both the same ID column, or remove one."),
];

impl Diagnostic {
    /// Without Slurm's commands and columns.
    pub(crate) fn without_slurm(self) -> Diagnostic {
        let Some(&(_, message, remedy)) = WORDINGS.iter().find(|own| own.0 == self.code) else { return self };
        let message = if message.is_empty() { self.message.clone() } else { message.to_owned() };
        self.reworded((&message, remedy))
    }
}
