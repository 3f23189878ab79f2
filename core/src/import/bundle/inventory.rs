//! Partitions and limits as a manifest writes them. Each name has a line and a key of its own, by which it is scanned.

use serde::{Deserialize, Serialize};

use super::{Category, Context};
use crate::import::NodeCapacity;
use crate::model::inventory::{Counted, Inventory, Limited, Partition, QosLimit};

/// The keys and the values below, for the scan.
pub const WORDS: &str = "partition nodes gpus types gpu_model count qos over_partition limits of user account counts \
    jobs cpus memory_mib most";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WrittenPartition {
    partition: String,
    /// With commas between them.
    nodes: String,
    gpus: Option<u32>,
    types: Vec<WrittenType>,
    qos: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct WrittenType {
    gpu_model: String,
    count: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WrittenQos {
    qos: String,
    over_partition: bool,
    limits: Vec<WrittenLimit>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct WrittenLimit {
    of: String,
    counts: String,
    /// Empty unless it counts the GPUs of one type.
    gpu_model: String,
    most: u64,
}

const OWNERS: [(&str, Limited); 3] = [("user", Limited::User), ("account", Limited::Account), ("qos", Limited::Qos)];

impl WrittenLimit {
    fn of(limit: &QosLimit) -> WrittenLimit {
        let (counts, gpu_model) = match &limit.counted {
            Counted::Gpus(model) => ("gpus", model.as_str()),
            Counted::Jobs => ("jobs", ""),
            Counted::Cpus => ("cpus", ""),
            Counted::Nodes => ("nodes", ""),
            Counted::MemoryMib => ("memory_mib", ""),
        };
        let of = OWNERS.iter().find(|owner| owner.1 == limit.of).map_or("", |owner| owner.0);
        WrittenLimit { of: of.into(), counts: counts.into(), gpu_model: gpu_model.into(), most: limit.most }
    }

    fn read(&self, qos: &str) -> Option<QosLimit> {
        let counted = match self.counts.as_str() {
            "gpus" => Counted::Gpus(self.gpu_model.clone()),
            "jobs" => Counted::Jobs,
            "cpus" => Counted::Cpus,
            "nodes" => Counted::Nodes,
            "memory_mib" => Counted::MemoryMib,
            _ => return None,
        };
        let of = OWNERS.iter().find(|owner| owner.0 == self.of)?.1;
        Some(QosLimit { qos: qos.to_owned(), of, counted, most: self.most })
    }
}

impl Context {
    /// The sizes of nodes go into a member of their own.
    pub fn set_inventory(&mut self, inventory: &Inventory) {
        let partition = |own: &Partition| WrittenPartition {
            partition: own.name.clone(),
            nodes: own.nodes.join(","),
            gpus: own.gpus,
            types: own.typed_gpus.iter().cloned().map(|(gpu_model, count)| WrittenType { gpu_model, count }).collect(),
            qos: own.qos.clone(),
        };
        let qos = |name: &String| WrittenQos {
            qos: name.clone(),
            over_partition: inventory.over_partition.contains(name),
            limits: inventory.limits.iter().filter(|limit| limit.qos == *name).map(WrittenLimit::of).collect(),
        };
        self.partitions = inventory.partitions.iter().map(partition).collect();
        self.qos = inventory.qos_names.iter().map(qos).collect();
    }

    /// `None` if a limit is of an unknown kind.
    pub fn inventory(&self) -> Option<Inventory> {
        let partition = |own: &WrittenPartition| Partition {
            name: own.partition.clone(),
            nodes: own.nodes.split(',').filter(|node| !node.is_empty()).map(str::to_owned).collect(),
            gpus: own.gpus,
            typed_gpus: own.types.iter().map(|own| (own.gpu_model.clone(), own.count)).collect(),
            qos: own.qos.clone(),
        };
        let limits = self.qos.iter().flat_map(|own| own.limits.iter().map(|limit| limit.read(&own.qos)));
        Some(Inventory {
            sizes: Vec::new(),
            partitions: self.partitions.iter().map(partition).collect(),
            limits: limits.collect::<Option<_>>()?,
            qos_names: self.qos.iter().map(|own| own.qos.clone()).collect(),
            over_partition: self.qos.iter().filter(|own| own.over_partition).map(|own| own.qos.clone()).collect(),
        })
    }
}

/// Visits every name in what a cluster says of itself.
pub fn each_name(nodes: &mut [NodeCapacity], inventory: &mut Inventory, mut visit: impl FnMut(Category, &mut String)) {
    let Inventory { sizes, partitions, limits, qos_names, over_partition } = inventory;
    for NodeCapacity { node, partition, gpus } in nodes {
        visit(Category::Node, node);
        visit(Category::Partition, partition);
        gpus.iter_mut().for_each(|(model, _)| visit(Category::Model, model));
    }
    sizes.iter_mut().for_each(|size| visit(Category::Node, &mut size.node));
    for Partition { name, nodes, gpus: _, typed_gpus, qos } in partitions {
        visit(Category::Partition, name);
        nodes.iter_mut().for_each(|node| visit(Category::Node, node));
        typed_gpus.iter_mut().for_each(|(model, _)| visit(Category::Model, model));
        qos.iter_mut().for_each(|qos| visit(Category::Qos, qos));
    }
    for limit in limits {
        visit(Category::Qos, &mut limit.qos);
        if let Counted::Gpus(model) = &mut limit.counted {
            visit(Category::Model, model);
        }
    }
    qos_names.iter_mut().chain(over_partition).for_each(|qos| visit(Category::Qos, qos));
}
