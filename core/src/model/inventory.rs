//! What a cluster says of itself beyond its GPUs: the sizes of its nodes, its partitions and its limits.

use serde::{Deserialize, Serialize};

use super::Flags;

/// Whose jobs count together against a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Limited {
    User,
    Account,
    Qos,
}

impl Limited {
    const FLAGS: [(Limited, Flags); 3] = [
        (Limited::User, Flags::USER_LIMIT),
        (Limited::Account, Flags::ACCOUNT_LIMIT),
        (Limited::Qos, Flags::QOS_LIMIT),
    ];

    /// Whose limit a job's Reason names.
    #[inline]
    pub fn in_flags(flags: Flags) -> Option<Limited> {
        Limited::FLAGS.into_iter().find(|own| flags.has(own.1)).map(|own| own.0)
    }

    /// A job has one of the three flags at most.
    pub fn mark(self, flags: &mut Flags) {
        Limited::FLAGS.into_iter().for_each(|(limited, flag)| flags.set(flag, limited == self));
    }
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
    /// The QOS with the flag OverPartQOS. Where a job's QOS and its partition's set the same limit, the partition's
    /// holds, unless the job's is one of these.
    pub over_partition: Vec<String>,
}
