//! The workloads of the two Kubernetes nodes.

use std::ops::Range;

use super::activity::Pattern::{self, Busy, Light, Notebook, Serving, Untouched};
use super::cluster::GPUS_PER_NODE;
use super::march;
use crate::time::{HOUR, Period};

pub const NODES: [&str; 2] = ["kube-gpu-01", "kube-gpu-02"];

pub struct Pod {
    /// `namespace,pod,container`.
    pub labels: &'static str,
    /// Counted across both nodes. A pod that asks for GPUs beyond them stays Pending.
    pub gpus: Range<u32>,
    pub life: Period,
    pub pattern: Pattern,
}

const fn pod(labels: &'static str, gpus: Range<u32>, days: Range<i64>, pattern: Pattern) -> Pod {
    Pod { labels, gpus, life: Period { from: march(days.start), to: march(days.end) }, pattern }
}

pub const PODS: [Pod; 8] = [
    pod("inference,chat-api-0,server", 0..2, 1..32, Serving),
    pod("inference,embeddings-0,server", 2..3, 1..32, Light),
    pod("notebooks,jupyter-u21311,notebook", 3..4, 3..27, Notebook),
    pod("ml-train,ranker-train-0,trainer", 4..6, 2..14, Busy),
    pod("ml-train,ranker-train-1,trainer", 4..6, 16..31, Busy),
    pod("inference,speech-canary-0,server", 6..7, 12..20, Untouched),
    pod("batch,transcode-0,worker", 7..8, 5..29, Busy),
    pod("ml-train,ranker-large-0,trainer", 8..12, 18..21, Busy),
];

impl Pod {
    pub fn node(&self) -> Option<&'static str> {
        NODES.get((self.gpus.start / GPUS_PER_NODE) as usize).copied()
    }

    /// The pod that never opens its GPU is in a restart loop.
    pub fn restarts(&self, time: i64) -> i64 {
        if self.pattern == Untouched { (time - self.life.from) * 11 / HOUR } else { 0 }
    }
}
