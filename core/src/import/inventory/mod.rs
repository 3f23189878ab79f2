//! What Slurm says of itself: its nodes, its partitions and its QOS.

pub mod partitions;
pub mod qos;
pub mod sinfo;
pub(super) mod small_table;

use super::Document;

/// Nodes in one file, counting each once for every partition that it is in.
const MOST_NODES: usize = 1_000_000;

/// Marks a file that says all in its report's `inventory`. [`Document`] is released, and cannot gain a variant.
fn no_nodes() -> Document {
    Document::Nodes(Vec::new())
}

/// The type in `gres/gpu:a100`, which is empty for `gres/gpu`. `None` for another TRES, such as `gres/gpumem`.
pub fn gpu_type(tres: &str) -> Option<&str> {
    if tres == "gres/gpu" { Some("") } else { tres.strip_prefix("gres/gpu:") }
}

#[cfg(test)]
mod tests;
