//! What truly happened on a small cluster, and which of it each source recorded.

use std::ops::Range;

/// 20:00 on Sunday 31 May 2026, so that midnight also ends a week and a month. Other times count from here.
pub const ORIGIN: i64 = 1_780_257_600;
pub const HORIZON: i64 = 8 * HOUR;
pub const MIDNIGHT: i64 = 4 * HOUR;
pub const HOUR: i64 = 3600;
/// Between two samples.
pub const STEP: i64 = 300;
pub const SHORTEST_WASTE: i64 = 1800;
pub const USERS: usize = 4;

#[derive(Clone, Debug)]
pub struct Cluster {
    pub seed: u64,
    pub nodes: Vec<Node>,
    pub runs: Vec<Run>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub role: Role,
    pub model: Model,
    pub devices: Vec<Device>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Its samples name their job.
    Labelled,
    /// The same, with one card cut into MIG slices.
    Sliced,
    Kubernetes,
    /// Its samples name nobody.
    Shared,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Model {
    A100,
    H100,
}

/// A card or a MIG slice.
#[derive(Clone, Debug)]
pub struct Device {
    /// 7 for a whole card.
    pub sevenths: u32,
    /// For each step.
    pub is_sampled: Vec<bool>,
}

/// A job or a pod.
#[derive(Clone, Debug)]
pub struct Run {
    pub id: usize,
    /// For a pod, its namespace.
    pub user: usize,
    pub span: Range<i64>,
    pub gpus: Vec<Gpu>,
    /// A pod has none.
    pub record: Option<Record>,
}

/// What sacct knows of a job, apart from its allocation.
#[derive(Clone, Debug)]
pub struct Record {
    pub state: &'static str,
    pub has_jobstats: bool,
    pub peak_percent: Option<u32>,
}

/// One device in the hands of one run.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub node: usize,
    pub device: usize,
    /// For each step of the horizon. It changes only when a sample is due, so that no sample misleads.
    pub activity: Vec<Activity>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    Productive,
    Low,
    Ghost,
    Parked,
    Idle,
}

impl Cluster {
    pub fn device(&self, gpu: &Gpu) -> &Device {
        &self.nodes[gpu.node].devices[gpu.device]
    }

    /// Its share of a card.
    pub fn share(&self, gpu: &Gpu) -> f64 {
        f64::from(self.device(gpu).sevenths) / 7.0
    }

    /// All the nodes of a run have the same role and model.
    pub fn first_node(&self, run: &Run) -> &Node {
        &self.nodes[run.gpus[0].node]
    }

    pub fn runs_on(&self, role: Role) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(move |run| self.first_node(run).role == role)
    }

    /// Whether a sample that was taken during the run covers this second.
    pub fn is_covered(&self, run: &Run, gpu: &Gpu, second: i64) -> bool {
        let step = second / STEP;
        self.device(gpu).is_sampled[step as usize] && step * STEP >= run.span.start
    }
}

impl Model {
    pub fn slurm_name(self) -> &'static str {
        match self {
            Model::A100 => "a100",
            Model::H100 => "h100",
        }
    }

    pub fn dcgm_name(self) -> &'static str {
        match self {
            Model::A100 => "NVIDIA A100-SXM4-80GB",
            Model::H100 => "NVIDIA H100 80GB HBM3",
        }
    }

    pub fn price(self) -> f64 {
        match self {
            Model::A100 => 2.0,
            Model::H100 => 4.5,
        }
    }
}

impl Run {
    pub fn seconds(&self) -> i64 {
        self.span.end - self.span.start
    }

    pub fn nodes(&self) -> Vec<usize> {
        let mut nodes: Vec<usize> = self.gpus.iter().map(|gpu| gpu.node).collect();
        nodes.dedup();
        nodes
    }

    pub fn has_jobstats(&self) -> bool {
        self.record.as_ref().is_some_and(|record| record.has_jobstats)
    }

    pub fn peak_percent(&self) -> Option<u32> {
        self.record.as_ref()?.peak_percent
    }

    /// Rounded up to the one decimal that Jobstats writes, so that only a GPU that did nothing has 0.
    pub fn jobstats_percent(&self, gpu: &Gpu) -> Option<f64> {
        self.has_jobstats().then(|| {
            let sum: u32 = self.span.clone().map(|second| gpu.at(second).resident_percent()).sum();
            f64::from((sum * 10).div_ceil(self.seconds() as u32)) / 10.0
        })
    }
}

impl Gpu {
    pub fn at(&self, second: i64) -> Activity {
        self.activity[(second / STEP) as usize]
    }
}

impl Activity {
    pub fn is_work(self) -> bool {
        matches!(self, Activity::Productive | Activity::Low)
    }

    pub fn is_quiet(self) -> bool {
        matches!(self, Activity::Parked | Activity::Idle)
    }

    /// The time in which a kernel is resident, which is what Jobstats and Slurm see.
    pub fn resident_percent(self) -> u32 {
        match self {
            Activity::Productive => 80,
            Activity::Low => 10,
            Activity::Ghost => 98,
            Activity::Parked | Activity::Idle => 0,
        }
    }
}
