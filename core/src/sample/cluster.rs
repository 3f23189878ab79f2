//! The hardware: 32 A100 and 24 H100 under Slurm, and 8 L40S under Kubernetes.

pub const GPUS_PER_NODE: u32 = 4;

pub struct Card {
    pub gres: &'static str,
    pub model: &'static str,
    pub memory_mib: u32,
    pub idle_watts: f64,
    pub peak_watts: f64,
}

const A100: Card =
    Card { gres: "a100", model: "NVIDIA A100-SXM4-80GB", memory_mib: 81_152, idle_watts: 58.0, peak_watts: 400.0 };
const H100: Card =
    Card { gres: "h100", model: "NVIDIA H100 80GB HBM3", memory_mib: 80_791, idle_watts: 72.0, peak_watts: 700.0 };
pub const L40S: Card =
    Card { gres: "l40s", model: "NVIDIA L40S", memory_mib: 45_589, idle_watts: 34.0, peak_watts: 350.0 };

/// A partition hands out units: GPUs where it has them, else cores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Partition {
    Cpu,
    A100,
    H100,
}

/// As `sacctmgr show qos -P` prints them.
pub fn limits() -> String {
    let line = |(name, jobs): (&str, Option<usize>)| {
        format!("{name}|0||||{}||\n", jobs.map(|jobs| jobs.to_string()).unwrap_or_default())
    };
    let lines = [Partition::H100, Partition::A100].map(|partition| line(partition.qos()));
    "Name|Priority|GrpTRES|GrpJobs|MaxTRESPU|MaxJobsPU|MaxTRESPA|MaxJobsPA\n".to_owned() + &lines.concat()
}

impl Partition {
    pub const ALL: [Partition; 3] = [Partition::Cpu, Partition::A100, Partition::H100];

    pub fn card(self) -> Option<&'static Card> {
        match self {
            Partition::Cpu => None,
            Partition::A100 => Some(&A100),
            Partition::H100 => Some(&H100),
        }
    }

    pub fn name(self) -> &'static str {
        self.card().map_or("cpu", |card| card.gres)
    }

    /// The QOS of its jobs, and how many of them a user may run at once.
    pub fn qos(self) -> (&'static str, Option<usize>) {
        if self == Partition::A100 { ("shared", Some(4)) } else { ("normal", None) }
    }

    pub fn nodes(self) -> usize {
        match self {
            Partition::Cpu => 10,
            Partition::A100 => 8,
            Partition::H100 => 6,
        }
    }

    pub fn units_per_node(self) -> u32 {
        if self == Partition::Cpu { 64 } else { GPUS_PER_NODE }
    }

    pub fn cores_per_unit(self) -> u32 {
        if self == Partition::Cpu { 1 } else { 8 }
    }

    pub fn host(self, node: usize) -> String {
        format!("{}-{:02}", self.name(), node + 1)
    }
}
