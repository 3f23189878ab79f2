//! Makes a cluster from a seed.

use std::ops::Range;

use fastrand::Rng;

use crate::cluster::{Activity, Cluster, Device, Gpu, Model, Node, Record, Role, Run};
use crate::cluster::{HORIZON, SHORTEST_WASTE, STEP, USERS};

const STEPS: usize = (HORIZON / STEP) as usize;

/// How hard the nodes without labels are to read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sharing {
    /// There are none.
    Absent,
    /// Jobs start and end on the half hour, each GPU does one thing for a whole job, and no sample is missing.
    Steady,
    /// Jobs start and end when a sample is due. Activity changes, and samples are missing.
    Changing,
    /// The same, with jobs that start and end at any second.
    Ragged,
}

/// The first clusters of an endless list, in which the kinds of sharing take turns.
pub fn clusters(count: u64) -> impl Iterator<Item = Cluster> {
    let kinds = [Sharing::Absent, Sharing::Steady, Sharing::Changing, Sharing::Ragged];
    (0..count).map(move |seed| cluster(seed, kinds[seed as usize % kinds.len()]))
}

fn cluster(seed: u64, sharing: Sharing) -> Cluster {
    let mut generator = Generator::new(seed);
    generator.add(Pool { nodes: 3, ..USUAL });
    generator.add(Pool { model: Model::H100, ..USUAL });
    generator.add(Pool { role: Role::Sliced, nodes: 1, ..USUAL });
    generator.add(Pool { role: Role::Kubernetes, model: Model::H100, nodes: 1, grain: STEP, ..USUAL });
    generator.add_shared(sharing);
    generator.cluster
}

/// A cluster with no other nodes.
pub fn shared_nodes(seed: u64, sharing: Sharing) -> Cluster {
    let mut generator = Generator::new(seed);
    generator.add_shared(sharing);
    generator.cluster
}

const USUAL: Pool = Pool { role: Role::Labelled, model: Model::A100, nodes: 2, grain: 1, is_steady: false };

/// Nodes of one kind. No run spans two pools.
#[derive(Clone, Copy)]
struct Pool {
    role: Role,
    model: Model,
    nodes: usize,
    /// Starts and ends are multiples of this many seconds.
    grain: i64,
    is_steady: bool,
}

struct Generator {
    random: Rng,
    cluster: Cluster,
}

impl Generator {
    fn new(seed: u64) -> Generator {
        Generator { random: Rng::with_seed(seed), cluster: Cluster { seed, nodes: Vec::new(), runs: Vec::new() } }
    }

    fn add_shared(&mut self, sharing: Sharing) {
        let shared = Pool { role: Role::Shared, ..USUAL };
        match sharing {
            Sharing::Absent => {}
            Sharing::Steady => self.add(Pool { grain: SHORTEST_WASTE, is_steady: true, ..shared }),
            Sharing::Changing => self.add(Pool { grain: STEP, ..shared }),
            Sharing::Ragged => self.add(shared),
        }
    }

    fn add(&mut self, pool: Pool) {
        let first = self.cluster.nodes.len();
        for _ in 0..pool.nodes {
            let node = self.node(pool);
            self.cluster.nodes.push(node);
        }
        // Slurm writes 0 for every job where it cannot read the cards.
        let are_peaks_blind = pool.role == Role::Sliced || (pool.model == Model::H100 && self.random.bool());
        for _ in 0..10 * pool.nodes {
            self.try_to_start(pool, first..first + pool.nodes, are_peaks_blind);
        }
        (first..first + pool.nodes).for_each(|node| self.settle_samples(node));
    }

    fn node(&mut self, pool: Pool) -> Node {
        let sizes = if pool.role == Role::Sliced { [3, 2, 1, 1] } else { [7; 4] };
        let has_no_exporter = pool.role == Role::Labelled && self.one_in(5);
        let devices = sizes.map(|sevenths| {
            let mut is_sampled = vec![pool.is_steady || !(has_no_exporter || self.one_in(8)); STEPS];
            for _ in 0..if pool.is_steady { 0 } else { self.random.usize(0..4) } {
                let longest = self.pick(&[1, 4, 30]);
                let (from, length) = (self.random.usize(0..STEPS), self.random.usize(1..=longest));
                is_sampled[from..STEPS.min(from + length)].fill(false);
            }
            Device { sevenths, is_sampled }
        });
        Node { role: pool.role, model: pool.model, devices: devices.into() }
    }

    fn try_to_start(&mut self, pool: Pool, nodes: Range<usize>, are_peaks_blind: bool) {
        let longest = self.pick(&[400, 1800, 7200, 14_400, 14_400]);
        let start = self.random.i64(0..HORIZON / pool.grain) * pool.grain;
        let span = start..HORIZON.min(start + (self.random.i64(60..longest) / pool.grain + 1) * pool.grain);
        let mut nodes: Vec<usize> = nodes.collect();
        self.random.shuffle(&mut nodes);
        nodes.truncate(self.pick(&[1, 1, 1, 1, 2, 3]));
        let gpus_per_node = self.pick(&[1, 1, 2, 2, 3]);
        let is_job = pool.role != Role::Kubernetes;
        let is_running = span.end == HORIZON && self.random.bool();
        let has_jobstats = is_job && pool.role != Role::Sliced && !is_running && self.one_in(3);
        // Jobstats takes a ghost for work, so on a shared node its waste would not be determined.
        let has_ghosts = !(pool.is_steady && has_jobstats);
        let is_abandoned = self.one_in(4);

        let mut gpus = Vec::new();
        for node in nodes {
            let mut free: Vec<usize> = (0..4).filter(|&device| self.is_free(node, device, &span)).collect();
            if free.len() < gpus_per_node {
                return;
            }
            self.random.shuffle(&mut free);
            for &device in &free[..gpus_per_node] {
                gpus.push(Gpu { node, device, activity: self.activity(pool, is_abandoned, has_ghosts) });
            }
        }
        let percents = gpus.iter().flat_map(|gpu| span.clone().map(|second| gpu.at(second).resident_percent()));
        let peak_percent = self.random.bool().then(|| if are_peaks_blind { 0 } else { percents.max().unwrap() });
        let state = if is_running { "RUNNING" } else { self.pick(&["COMPLETED", "FAILED", "TIMEOUT"]) };
        let record = is_job.then_some(Record { state, has_jobstats, peak_percent });
        let (id, user) = (100 + self.cluster.runs.len(), self.random.usize(0..USERS));
        self.cluster.runs.push(Run { id, user, span, gpus, record });
    }

    fn is_free(&self, node: usize, device: usize, span: &Range<i64>) -> bool {
        let overlapping = self.cluster.runs.iter().filter(|run| run.span.start < span.end && span.start < run.span.end);
        !overlapping.flat_map(|run| &run.gpus).any(|gpu| gpu.node == node && gpu.device == device)
    }

    fn activity(&mut self, pool: Pool, is_abandoned: bool, has_ghosts: bool) -> Vec<Activity> {
        use Activity::{Ghost, Idle, Low, Parked, Productive};
        let choices: &[Activity] = match (is_abandoned, has_ghosts) {
            (true, _) => &[Idle, Idle, Parked],
            (false, true) => &[Productive, Productive, Low, Ghost, Parked, Idle],
            (false, false) => &[Productive, Productive, Low, Parked, Idle],
        };
        let is_steady = pool.is_steady || self.one_in(3);
        let mut activity = Vec::new();
        while activity.len() < STEPS {
            let length = if is_steady { STEPS } else { self.random.usize(1..12) };
            activity.extend(std::iter::repeat_n(self.pick(choices), length));
        }
        activity
    }

    fn settle_samples(&mut self, node: usize) {
        let Cluster { nodes, runs, .. } = &mut self.cluster;
        let Node { role, devices, .. } = &mut nodes[node];
        let mut has_label = false;
        for run in runs.iter() {
            for gpu in run.gpus.iter().filter(|gpu| gpu.node == node) {
                let is_sampled = &mut devices[gpu.device].is_sampled;
                // Only its first and last samples say when a pod held a GPU.
                if *role == Role::Kubernetes {
                    is_sampled[(run.span.start / STEP) as usize] = true;
                    is_sampled[(run.span.end / STEP - 1) as usize] = true;
                }
                has_label |= (0..STEPS).any(|step| is_sampled[step] && run.span.contains(&(step as i64 * STEP)));
            }
        }
        // Without labels, nothing need show that a node has a GPU of which there is no sample at all.
        if *role == Role::Shared {
            devices.iter_mut().for_each(|device| device.is_sampled[0] = true);
        }
        // A node on which no sample happened to get a label would be a shared one.
        if !has_label && *role != Role::Shared {
            devices.iter_mut().for_each(|device| device.is_sampled.fill(false));
        }
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.random.usize(0..count) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(0..choices.len())]
    }
}
