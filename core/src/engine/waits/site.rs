//! The GPUs that there are, and which jobs may use which.

use std::collections::BTreeSet;

use super::queue::GPU;
use crate::model::{Map, hardware};
use crate::sorting::Order;

/// What a count of GPUs rests on, surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    Settings,
    Sinfo,
    Scontrol,
    Telemetry,
    /// The most that were ever in use at once.
    Peaks,
}

impl Basis {
    pub fn key(self) -> &'static str {
        ["settings", "sinfo", "scontrol", "telemetry", "inferred"][self as usize]
    }
}

/// A node's cores and memory, where they are known.
#[derive(Clone, Copy, Default)]
pub struct Host {
    pub cpus: Option<i64>,
    pub memory_mib: Option<i64>,
}

/// The GPUs of one type on one node.
#[derive(Clone, Copy)]
pub struct Slot {
    pub host: u32,
    pub cell: u32,
    pub gpus: i64,
}

/// GPUs that stand in for each other: of one type, in the same partitions.
#[derive(Clone)]
pub struct Cell {
    pub cluster: String,
    pub partitions: Vec<String>,
    /// The GRES type, in lower case; empty if there is none.
    pub kind: String,
    /// As telemetry names it.
    pub model: String,
    /// Less than its slots have together, if not all of them were there at once.
    pub gpus: i64,
    pub basis: Basis,
    /// Whether the records say on which of its nodes jobs ran.
    pub is_placed: bool,
}

/// What a job asks by: its cluster, its partitions, and the GRES type if it names one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PoolName {
    pub cluster: String,
    /// Between commas.
    pub partitions: String,
    pub kind: String,
}

/// The GPUs that a job could have run on.
#[derive(Clone)]
pub struct Pool {
    pub name: PoolName,
    /// Those that fewer partitions share come first.
    pub cells: Vec<u32>,
    /// The pools that have a cell of it, and so itself.
    pub neighbours: Vec<u32>,
    pub gpus: i64,
    pub is_placed: bool,
}

/// One of the nodes that a job had.
#[derive(Clone, Copy)]
pub struct Seat {
    pub slot: u32,
    /// Of all of them, including those that have no GPUs.
    pub nodes: u32,
}

#[derive(Clone, Default)]
pub struct Site {
    pub hosts: Vec<Host>,
    /// Of the recorded hosts.
    pub names: Vec<String>,
    pub slots: Vec<Slot>,
    /// The slots by the names of their nodes, so that the order of the files decides nothing.
    pub order: Vec<u32>,
    pub cells: Vec<Cell>,
    pub pools: Vec<Pool>,
    /// For each cell.
    pub pools_of: Vec<Vec<u32>>,
    /// The same, with the pools of the cells that share a node with it.
    pub pools_beside: Vec<Vec<u32>>,
}

impl Cell {
    pub fn is_in(&self, pool: &PoolName) -> bool {
        self.cluster == pool.cluster
            && (pool.kind.is_empty() || self.kind.is_empty() || self.kind == pool.kind)
            && (pool.partitions.is_empty()
                || pool.partitions.split(',').any(|name| self.partitions.iter().any(|own| own == name)))
    }

    pub fn is_of_model(&self, name: &str) -> bool {
        !hardware::words(name).is_empty()
            && [&self.kind, &self.model].iter().any(|own| hardware::contains_words(own, name))
    }
}

impl Site {
    /// Works out the pools from the cells.
    pub fn set_pools(&mut self, names: Vec<PoolName>) {
        self.pools_of = vec![Vec::new(); self.cells.len()];
        let pool = |(name, index): (PoolName, u32)| {
            let mut cells: Vec<u32> =
                (0..).zip(&self.cells).filter(|(_, cell)| cell.is_in(&name)).map(|(cell, _)| cell).collect();
            cells.order_by_key(|&cell| self.cells[cell as usize].partitions.len());
            cells.iter().for_each(|&cell| self.pools_of[cell as usize].push(index));
            let own = || cells.iter().map(|&cell| &self.cells[cell as usize]);
            let (gpus, is_placed) = (own().map(|cell| cell.gpus).sum(), own().all(|cell| cell.is_placed));
            Pool { name, cells, neighbours: Vec::new(), gpus, is_placed }
        };
        self.pools = names.into_iter().zip(0..).map(pool).collect();
        for pool in &mut self.pools {
            pool.neighbours = pool.cells.iter().flat_map(|&cell| &self.pools_of[cell as usize]).copied().collect();
            pool.neighbours.sort_unstable();
            pool.neighbours.dedup();
        }
        let mut on_hosts = vec![Vec::new(); self.hosts.len()];
        self.slots.iter().for_each(|slot| on_hosts[slot.host as usize].push(slot.cell as usize));
        let mut beside: Vec<BTreeSet<u32>> = self.pools_of.iter().map(|own| own.iter().copied().collect()).collect();
        for cells in on_hosts.iter().filter(|cells| cells.len() > 1) {
            cells.iter().for_each(|&cell| beside[cell].extend(cells.iter().flat_map(|&other| &self.pools_of[other])));
        }
        self.pools_beside = beside.into_iter().map(Vec::from_iter).collect();
    }

    /// The GPUs on most of the nodes of some cells; one where they have no nodes.
    pub fn usual_node(&self, cells: &[u32]) -> i64 {
        let mut counts = Map::<i64, usize>::default();
        let is_own = |slot: &&Slot| cells.contains(&slot.cell) && self.cells[slot.cell as usize].is_placed;
        for slot in self.slots.iter().filter(is_own).filter(|slot| slot.gpus >= GPU) {
            *counts.entry(slot.gpus).or_default() += 1;
        }
        counts.into_iter().max_by_key(|&(gpus, count)| (count, gpus)).map_or(GPU, |(gpus, _)| gpus)
    }

    /// Adds or removes GPUs a node at a time, so that the cells keep their proportions. New nodes lack nothing.
    pub fn resize(&mut self, cells: &[u32], mut change: i64) {
        let before: Vec<f64> = cells.iter().map(|&cell| self.cells[cell as usize].gpus.max(1) as f64).collect();
        let sizes: Vec<i64> = cells.iter().map(|&cell| self.usual_node(&[cell])).collect();
        let mut slots: Vec<Vec<usize>> = vec![Vec::new(); cells.len()];
        for (index, slot) in self
            .order
            .iter()
            .map(|&index| (index as usize, self.slots[index as usize]))
            .filter(|(_, slot)| slot.gpus > 0)
        {
            cells.iter().position(|&cell| cell == slot.cell).into_iter().for_each(|own| slots[own].push(index));
        }
        while change != 0 {
            let size = |own: usize| self.cells[cells[own] as usize].gpus;
            let grown = |own: usize| size(own) as f64 / before[own] * change.signum() as f64;
            let candidates = (0..cells.len()).filter(|&own| change > 0 || size(own) > 0);
            let Some(own) = candidates.min_by(|&a, &b| grown(a).total_cmp(&grown(b))) else { break };
            let mut gpus = sizes[own].min(change.abs());
            if change > 0 {
                self.order.push(self.slots.len() as u32);
                self.slots.push(Slot { host: self.hosts.len() as u32, cell: cells[own], gpus });
                self.hosts.push(Host::default());
            } else {
                gpus = gpus.min(size(own));
                if let Some(slot) = slots[own].last().map(|&slot| &mut self.slots[slot]) {
                    gpus = gpus.min(slot.gpus);
                    slot.gpus -= gpus;
                    slots[own].pop_if(|_| slot.gpus == 0);
                }
            }
            self.cells[cells[own] as usize].gpus += gpus * change.signum();
            change -= gpus * change.signum();
        }
        for pool in &mut self.pools {
            pool.gpus = pool.cells.iter().map(|&cell| self.cells[cell as usize].gpus).sum();
        }
    }
}
