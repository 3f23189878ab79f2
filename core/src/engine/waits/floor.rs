//! What is free on a site at one moment.

use super::queue::{GPU, Shape};
use super::site::{Pool, Seat, Site};

/// Nodes with more free GPUs than this are kept together.
const MOST_TOLD_APART: i64 = 16;
const NOWHERE: u32 = u32::MAX;

/// The part of a job on one node, or in one cell where its nodes are of no account.
#[derive(Clone, Copy)]
pub struct Share {
    slot: u32,
    pub cell: u32,
    gpus: i64,
    cpus: i64,
    memory_mib: i64,
}

impl Share {
    /// Yet to be given a place.
    fn of(shape: &Shape, gpus: i64, nodes: u32) -> Share {
        let [cpus, memory_mib] = [shape.cpus, shape.memory_mib].map(|all| i64::from(all / nodes));
        Share { slot: NOWHERE, cell: NOWHERE, gpus, cpus, memory_mib }
    }
}

pub struct Floor<'a> {
    pub site: &'a Site,
    /// Without this, GPUs are only counted, as if any free ones could serve any job.
    heeds_nodes: bool,
    slots: Vec<i64>,
    cells: Vec<i64>,
    pools: Vec<i64>,
    /// Cores and memory.
    hosts: Vec<(i64, i64)>,
    /// For each cell, its slots by their whole free GPUs; and each slot's place there.
    shelves: Vec<Vec<Vec<u32>>>,
    places: Vec<u32>,
}

fn shelf(free: i64) -> usize {
    (free / GPU).clamp(0, MOST_TOLD_APART) as usize
}

/// Whole GPUs, as evenly as they go.
pub fn gpus_on(shape: &Shape, node: usize, nodes: usize) -> i64 {
    let (whole, nodes) = (shape.gpus / GPU, nodes as i64);
    if nodes == 1 {
        return shape.gpus;
    } else if shape.gpus % GPU != 0 {
        return shape.gpus / nodes;
    }
    (whole / nodes + i64::from((node as i64) < whole % nodes)) * GPU
}

impl<'a> Floor<'a> {
    pub fn new(site: &'a Site, heeds_nodes: bool) -> Self {
        let plenty = |size: Option<i64>| size.unwrap_or(i64::MAX / 2);
        let mut shelves = vec![vec![Vec::new(); MOST_TOLD_APART as usize + 1]; site.cells.len()];
        let mut places = vec![0; site.slots.len()];
        for &index in &site.order {
            let slot = site.slots[index as usize];
            let own = &mut shelves[slot.cell as usize][shelf(slot.gpus)];
            places[index as usize] = own.len() as u32;
            own.push(index);
        }
        Floor {
            site,
            heeds_nodes,
            places,
            shelves,
            slots: site.slots.iter().map(|slot| slot.gpus).collect(),
            cells: site.cells.iter().map(|cell| cell.gpus).collect(),
            pools: site.pools.iter().map(|pool| pool.gpus).collect(),
            hosts: site.hosts.iter().map(|host| (plenty(host.cpus), plenty(host.memory_mib))).collect(),
        }
    }

    pub fn free(&self, pool: u32) -> i64 {
        self.pools[pool as usize]
    }

    /// The pools in which taking a share may keep a job from starting. Types on one node share its cores.
    pub fn affected_by(&self, share: &Share) -> &'a [u32] {
        &self.site.pools_beside[share.cell as usize]
    }

    fn pool(&self, shape: &Shape) -> Option<&'a Pool> {
        shape.pool.map(|pool| &self.site.pools[pool as usize])
    }

    fn share(&self, shape: &Shape, slot: u32, gpus: i64, nodes: u32) -> Share {
        let cell = self.site.slots[slot as usize].cell;
        Share { slot: if self.heeds_nodes { slot } else { NOWHERE }, cell, ..Share::of(shape, gpus, nodes) }
    }

    fn has_room(&self, share: &Share) -> bool {
        let on_node = || {
            let (cpus, memory) = self.hosts[self.site.slots[share.slot as usize].host as usize];
            self.slots[share.slot as usize] >= share.gpus && cpus >= share.cpus && memory >= share.memory_mib
        };
        self.cells[share.cell as usize] >= share.gpus && (share.slot == NOWHERE || on_node())
    }

    /// Where the record has a job, whether or not there is room.
    pub fn as_recorded(&self, shape: &Shape, seats: &[Seat], shares: &mut Vec<Share>) {
        shares.clear();
        let share =
            |(node, seat): (usize, &Seat)| self.share(shape, seat.slot, gpus_on(shape, node, seats.len()), seat.nodes);
        shares.extend(seats.iter().enumerate().map(share));
        if seats.is_empty() {
            self.anywhere(shape, shares);
        }
    }

    /// In the cells of its pool that have room, and the rest in the last.
    pub fn anywhere(&self, shape: &Shape, shares: &mut Vec<Share>) {
        let (cells, mut left) = (self.pool(shape).map_or(&[][..], |pool| &pool.cells), shape.gpus);
        shares.clear();
        for (index, &cell) in cells.iter().enumerate() {
            let gpus = if index + 1 == cells.len() { left } else { self.cells[cell as usize].clamp(0, left) };
            shares.extend((gpus > 0).then_some(Share { slot: NOWHERE, cell, gpus, cpus: 0, memory_mib: 0 }));
            left -= gpus;
        }
    }

    /// Whether a job could start now, and if so where: on the fullest nodes that have room.
    pub fn find(&self, shape: &Shape, shares: &mut Vec<Share>) -> bool {
        let Some(pool) = shape.pool.filter(|&pool| self.free(pool) >= shape.gpus).and(self.pool(shape)) else {
            return false;
        };
        if !self.heeds_nodes || !pool.is_placed {
            self.anywhere(shape, shares);
            return true;
        }
        shares.clear();
        // The parts come smallest first, so that a node which has no room for one has none for the later ones.
        let nodes = shape.nodes as usize;
        let next = |found: usize| gpus_on(shape, nodes - 1 - found, nodes);
        let mut wanted = Share::of(shape, next(0), shape.nodes);
        for free in shelf(wanted.gpus)..=MOST_TOLD_APART as usize {
            for &cell in &pool.cells {
                for &slot in &self.shelves[cell as usize][free] {
                    let share = Share { slot, cell, ..wanted };
                    if self.has_room(&share) {
                        shares.push(share);
                        if shares.len() == nodes {
                            return true;
                        }
                        wanted.gpus = next(shares.len());
                    }
                }
            }
        }
        false
    }

    /// The same, but on the nodes that it really had if those have room.
    pub fn find_near(&self, shape: &Shape, seats: &[Seat], shares: &mut Vec<Share>) -> bool {
        if shape.pool.is_some_and(|pool| self.free(pool) >= shape.gpus) && !seats.is_empty() {
            self.as_recorded(shape, seats, shares);
            if shares.iter().all(|share| self.has_room(share)) {
                return true;
            }
        }
        self.find(shape, shares)
    }

    /// With a sign of 1 the shares are taken, and with -1 given back.
    pub fn take(&mut self, shares: &[Share], sign: i64) {
        for share in shares {
            let gpus = share.gpus * sign;
            self.cells[share.cell as usize] -= gpus;
            self.site.pools_of[share.cell as usize].iter().for_each(|&pool| self.pools[pool as usize] -= gpus);
            if share.slot == NOWHERE {
                continue;
            }
            let slot = share.slot as usize;
            let host = &mut self.hosts[self.site.slots[slot].host as usize];
            *host = (host.0 - share.cpus * sign, host.1 - share.memory_mib * sign);
            let (from, to) = (shelf(self.slots[slot]), shelf(self.slots[slot] - gpus));
            self.slots[slot] -= gpus;
            if from != to {
                let (shelves, place) = (&mut self.shelves[share.cell as usize], self.places[slot]);
                shelves[from].swap_remove(place as usize);
                shelves[from].get(place as usize).into_iter().for_each(|&moved| self.places[moved as usize] = place);
                self.places[slot] = shelves[to].len() as u32;
                shelves[to].push(share.slot);
            }
        }
    }
}
