//! What a cluster says of itself beyond its GPUs: the sizes of its nodes, its partitions and its limits.

use serde::{Deserialize, Serialize};

/// Whose jobs count together against a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Limited {
    User,
    Account,
    Qos,
}

/// What a limit counts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Counted {
    /// Of one GRES type, or of any if that is empty.
    Gpus(String),
    Jobs,
    Cpus,
    Nodes,
    MemoryMib,
}

/// The most that may run at once under one QOS.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct QosLimit {
    pub qos: String,
    pub of: Limited,
    pub counted: Counted,
    pub most: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeSize {
    pub node: String,
    pub cpus: Option<u32>,
    pub memory_mib: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Partition {
    pub name: String,
    pub nodes: Vec<String>,
    /// Of all its nodes together.
    pub gpus: Option<u32>,
    /// The parts of that by GRES type, where they are tracked.
    pub typed_gpus: Vec<(String, u32)>,
    /// Its limits hold for every job in the partition.
    pub qos: Option<String>,
}

/// What one file says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inventory {
    pub sizes: Vec<NodeSize>,
    pub partitions: Vec<Partition>,
    pub limits: Vec<QosLimit>,
    /// Every QOS that is listed, with or without a limit.
    pub qos_names: Vec<String>,
}
