//! Finds out what GPUs there are: from the settings, the inventories and telemetry, or else from the jobs' own peaks.

use std::collections::{BTreeMap, BTreeSet};

use super::floor::gpus_on;
use super::queue::{GPU, Queue};
use super::records::PODS;
use super::site::{Basis, Cell, Host, PoolName, Seat, Site, Slot};
use crate::engine::Workspace;
use crate::import::Document;
use crate::model::{Map, Name, Set, hardware, hostlist};
use crate::sorting::Order;

/// A count in the settings beyond this is no count of GPUs.
const MOST_COUNTED: f64 = 1e6;

struct Node {
    cluster: String,
    /// Empty if it stands for the nodes of jobs that name none.
    name: String,
    partitions: BTreeSet<String>,
    size: Host,
    racks: Vec<u32>,
    /// Its cards and their model, by telemetry.
    sampled: Option<(i64, String)>,
}

/// A [`Slot`] in the making.
struct Rack {
    node: u32,
    kind: String,
    gpus: i64,
    basis: Basis,
}

/// So many GPUs in a partition, of a model or in all.
struct Count {
    cluster: Option<String>,
    name: String,
    gpus: i64,
    basis: Basis,
}

pub struct Survey<'a> {
    workspace: &'a Workspace,
    nodes: Vec<Node>,
    by_name: Map<(String, String), u32>,
    racks: Vec<Rack>,
    counts: Vec<Count>,
}

impl<'a> Survey<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Survey { workspace, nodes: Vec::new(), by_name: Map::default(), racks: Vec::new(), counts: Vec::new() }
    }

    pub fn knows_sizes(&self) -> bool {
        self.nodes
            .iter()
            .any(|node| !node.racks.is_empty() && (node.size.cpus.is_some() || node.size.memory_mib.is_some()))
    }

    fn add_node(&mut self, cluster: &str, name: String) -> usize {
        let (partitions, size, racks, sampled) = Default::default();
        self.nodes.push(Node { cluster: cluster.to_owned(), name, partitions, size, racks, sampled });
        self.nodes.len() - 1
    }

    fn node(&mut self, cluster: &str, host: &str) -> usize {
        let key = (cluster.to_owned(), hostlist::short_name(host));
        if !self.by_name.contains_key(&key) {
            let node = self.add_node(cluster, key.1.clone());
            self.by_name.insert(key.clone(), node as u32);
        }
        self.by_name[&key] as usize
    }

    fn add_rack(&mut self, node: usize, kind: &str, gpus: i64, basis: Basis) -> u32 {
        self.nodes[node].racks.push(self.racks.len() as u32);
        self.racks.push(Rack { node: node as u32, kind: kind.to_owned(), gpus, basis });
        self.racks.len() as u32 - 1
    }

    /// Each file is of the cluster whose jobs ran on most of its nodes.
    pub fn read_inventories(&mut self, clusters: &[(&str, BTreeSet<String>)]) {
        for report in self.workspace.sources().iter().map(|source| &source.report) {
            let listed = if let Some(Document::Nodes(nodes)) = &report.document { &nodes[..] } else { &[] };
            let in_partitions = report.inventory.partitions.iter().flat_map(|own| &own.nodes);
            let hosts: Set<String> = listed
                .iter()
                .map(|own| &own.node)
                .chain(in_partitions)
                .map(|host| hostlist::short_name(host))
                .collect();
            let overlap =
                |(_, own): &&(&str, BTreeSet<String>)| own.iter().filter(|host| hosts.contains(*host)).count();
            let cluster = clusters.iter().max_by_key(overlap).map_or("", |(name, _)| name);
            for own in listed.iter().filter(|own| !own.gpus.is_empty()) {
                let node = self.node(cluster, &own.node);
                self.nodes[node].partitions.insert(own.partition.clone());
                for (kind, count) in &own.gpus {
                    let (kind, gpus) = (kind.to_lowercase(), i64::from(*count) * GPU);
                    match self.nodes[node].racks.iter().find(|&&rack| self.racks[rack as usize].kind == kind) {
                        Some(&rack) => self.racks[rack as usize].gpus = gpus.max(self.racks[rack as usize].gpus),
                        None => _ = self.add_rack(node, &kind, gpus, Basis::Sinfo),
                    }
                }
            }
            for own in &report.inventory.sizes {
                let node = self.node(cluster, &own.node);
                let Host { cpus, memory_mib } = self.nodes[node].size;
                let memory_mib = own.memory_mib.map(|mib| mib.min(u32::MAX.into()) as i64).max(memory_mib);
                self.nodes[node].size = Host { cpus: own.cpus.map(i64::from).max(cpus), memory_mib };
            }
            for own in &report.inventory.partitions {
                for host in &own.nodes {
                    let node = self.node(cluster, host);
                    self.nodes[node].partitions.insert(own.name.clone());
                }
                let gpus = own.gpus.filter(|&gpus| f64::from(gpus) <= MOST_COUNTED).map(|gpus| i64::from(gpus) * GPU);
                let (cluster, name) = (Some(cluster.to_owned()), own.name.clone());
                self.counts.extend(gpus.map(|gpus| Count { cluster, name, gpus, basis: Basis::Scontrol }));
            }
        }
    }

    /// The nodes of a job. One without GPUs has a seat only where it can be in the way of a job with some.
    pub fn seats(&mut self, wanted: &PoolName, list: Name, has_gpus: bool) -> Vec<Seat> {
        let (workspace, mut seats) = (self.workspace, Vec::new());
        let ids = if list.is_some() { workspace.nodes().of(list) } else { &[] };
        for &id in ids {
            let node = self.node(&wanted.cluster, workspace.nodes().name(id));
            let first = self.nodes[node].racks.first().copied();
            let slot = if has_gpus {
                Some(self.rack_for(node, wanted))
            } else {
                first.filter(|&rack| self.racks[rack as usize].basis == Basis::Sinfo)
            };
            seats.extend(slot.map(|slot| Seat { slot, nodes: ids.len() as u32 }));
        }
        seats
    }

    /// A name that only one side has, or that sinfo spells otherwise, is of the GPUs that are there.
    fn rack_for(&mut self, node: usize, wanted: &PoolName) -> u32 {
        self.nodes[node].partitions.extend(wanted.partitions.split(',').map(str::to_owned));
        let racks = || self.nodes[node].racks.iter().map(|&rack| (rack, &self.racks[rack as usize]));
        let same = racks().find(|(_, rack)| rack.kind == wanted.kind);
        let vague = || racks().find(|(_, rack)| rack.kind.is_empty() || wanted.kind.is_empty());
        match same.or_else(vague).map(|(rack, _)| rack) {
            Some(rack) => {
                if self.racks[rack as usize].kind.is_empty() {
                    self.racks[rack as usize].kind.clone_from(&wanted.kind);
                }
                rack
            }
            None => self.add_rack(node, &wanted.kind, 0, Basis::Peaks),
        }
    }

    pub fn finish(mut self, queue: &Queue, names: Vec<PoolName>) -> Site {
        self.read_telemetry(names.iter().any(|name| name.cluster == PODS));
        let unplaced = self.read_peaks(queue, &names);
        let entered = self.workspace.settings().capacity.iter().filter(|(_, count)| *count <= MOST_COUNTED);
        let count = |(name, count): &(String, f64)| Count {
            cluster: None,
            name: name.clone(),
            gpus: (count * GPU as f64) as i64,
            basis: Basis::Settings,
        };
        let mut counts = std::mem::take(&mut self.counts);
        counts.extend(entered.map(count));
        // A count of fewer GPUs says more about where they are.
        counts.order_by(|a, b| (b.basis, a.gpus, &a.name).cmp(&(a.basis, b.gpus, &b.name)));
        counts.iter().filter(|count| count.basis == Basis::Scontrol).for_each(|count| self.spread(count));
        let mut site = self.into_site(&unplaced);
        counts.iter().filter(|count| count.basis == Basis::Settings).for_each(|count| settle(&mut site, count));
        site.set_pools(names);
        site
    }

    fn read_telemetry(&mut self, has_pods: bool) {
        let (fleet, names) = (&self.workspace.fleet, self.workspace.names());
        let mut by_host = BTreeMap::new();
        for devices in fleet
            .devices
            .chunk_by(|a, b| a.host == b.host)
            .filter(|own| !own[0].host.is_empty() && !own[0].is_seen_only_held)
        {
            // A card that replaced another has its index.
            let card = |device: &crate::fleet::Device| {
                (device.labels.index, device.labels.index.is_none().then_some(device.card))
            };
            let cards = devices.iter().map(card).collect::<Set<_>>().len() as i64 * GPU;
            let model = devices.iter().map(|device| names.text(device.labels.model)).min().unwrap_or_default();
            by_host.insert(devices[0].host.as_str(), (cards, model.to_owned()));
        }
        let known: Set<String> = self.nodes.iter().map(|node| node.name.clone()).collect();
        for host in by_host.keys().filter(|host| has_pods && !known.contains(**host)) {
            let node = self.node(PODS, host);
            self.nodes[node].partitions.insert(PODS.to_owned());
        }
        for node in 0..self.nodes.len() {
            self.nodes[node].sampled = by_host.get(&*self.nodes[node].name).cloned();
            let Some((cards, _)) = self.nodes[node].sampled else { continue };
            if self.nodes[node].racks.is_empty() && !self.nodes[node].partitions.is_empty() {
                self.add_rack(node, "", 0, Basis::Peaks);
            }
            if let [only] = self.nodes[node].racks[..]
                && let rack = &mut self.racks[only as usize]
                && rack.basis == Basis::Peaks
                && hardware::mig_slices(&rack.kind).is_none()
            {
                (rack.gpus, rack.basis) = (cards, Basis::Telemetry);
            }
        }
    }

    /// Gives the clusters in which too many jobs name no nodes for the others' to tell anything.
    fn read_peaks(&mut self, queue: &Queue, names: &[PoolName]) -> Set<String> {
        #[derive(Clone, Copy, Default)]
        struct Level(i64, i64);
        let add = |level: &mut Level, amount: i64| *level = Level(level.0 + amount, level.1.max(level.0 + amount));
        let (mut racks, mut nodes) =
            (vec![Level::default(); self.racks.len()], vec![[Level::default(); 2]; self.nodes.len()]);
        // Jobs that name one type and jobs that name none may have shared the same GPUs.
        let mut places = super::queue::Numbered::default();
        let place_of: Vec<u32> = names.iter().map(|name| places.number((&name.cluster, &name.partitions))).collect();
        let mut kinds = super::queue::Numbered::default();
        let (mut loose, mut runs) = (Vec::<Level>::new(), vec![(0_u64, 0_u64); places.list.len()]);
        queue.each_change(|_, ask, sign| {
            let (shape, seats) = (queue.shape(ask), &queue.seats[ask.seats as usize]);
            for (index, seat) in seats.iter().enumerate() {
                add(&mut racks[seat.slot as usize], sign * gpus_on(shape, index, seats.len()));
                let node = &mut nodes[self.racks[seat.slot as usize].node as usize];
                node.iter_mut()
                    .zip([shape.cpus, shape.memory_mib])
                    .for_each(|(own, all)| add(own, sign * i64::from(all / seat.nodes)));
            }
            let Some(place) = shape.pool.map(|pool| place_of[pool as usize]) else { return };
            runs[place as usize].0 += 1;
            if seats.is_empty() {
                runs[place as usize].1 += 1;
                let kind = kinds.number((place, queue.owners[ask.owner as usize].kind));
                loose.resize(kinds.list.len(), Level::default());
                add(&mut loose[kind as usize], sign * shape.gpus);
            }
        });
        for (rack, Level(_, peak)) in self.racks.iter_mut().zip(racks) {
            // Telemetry may have missed a card. A job that was spread unevenly can seem to exceed what sinfo gives.
            if rack.basis != Basis::Sinfo && peak > rack.gpus {
                (rack.gpus, rack.basis) = ((peak as u64).next_multiple_of(GPU as u64) as i64, Basis::Peaks);
            }
        }
        // What jobs overbook does not hold them back.
        for (node, [cpus, memory]) in self.nodes.iter_mut().zip(nodes) {
            node.size = Host {
                cpus: node.size.cpus.filter(|&size| size >= cpus.1),
                memory_mib: node.size.memory_mib.filter(|&size| size >= memory.1),
            };
        }
        let is_listed = |(cluster, partitions): &(&String, &String)| {
            let is_in =
                |node: &Node| partitions.is_empty() || partitions.split(',').any(|own| node.partitions.contains(own));
            let is_counted = |count: &Count| count.cluster.as_ref() == Some(cluster) && count.name == **partitions;
            self.counts.iter().any(is_counted)
                || self.nodes.iter().any(|node| node.cluster == **cluster && !node.racks.is_empty() && is_in(node))
        };
        let is_listed: Vec<bool> = places.list.iter().map(is_listed).collect();
        for (&(place, kind), Level(_, peak)) in
            kinds.list.iter().zip(loose).filter(|((place, _), _)| !is_listed[*place as usize])
        {
            let ((cluster, partitions), kind) = (places.list[place as usize], self.workspace.names().text(kind));
            let node = self.add_node(cluster, String::new());
            self.nodes[node].partitions.extend(partitions.split(',').map(str::to_owned));
            let kind = if hardware::mix_parts(kind).len() > 1 { String::new() } else { kind.to_lowercase() };
            self.add_rack(node, &kind, (peak as u64).next_multiple_of(GPU as u64) as i64, Basis::Peaks);
        }
        let unplaced = places.list.iter().zip(runs).filter(|(_, (all, loose))| loose * 100 > *all);
        unplaced.map(|((cluster, _), _)| (*cluster).clone()).collect()
    }

    /// Shares a partition's GPUs among those of its nodes that nothing else has counted.
    fn spread(&mut self, count: &Count) {
        let is_member =
            |node: &Node| Some(&node.cluster) == count.cluster.as_ref() && node.partitions.contains(&count.name);
        let mut members: Vec<usize> = (0..self.nodes.len()).filter(|&node| is_member(&self.nodes[node])).collect();
        members.order_by_key(|&node| (self.nodes[node].racks.is_empty(), self.nodes[node].name.clone()));
        let racks = |survey: &Survey, node: usize| {
            survey.nodes[node].racks.iter().map(|&rack| rack as usize).collect::<Vec<_>>()
        };
        let all: Vec<usize> = members.iter().flat_map(|&node| racks(self, node)).collect();
        let mut left = count.gpus - all.iter().map(|&rack| self.racks[rack].gpus).sum::<i64>();
        members.retain(|&node| racks(self, node).iter().all(|&rack| self.racks[rack].basis == Basis::Peaks));
        if left < 0 || members.is_empty() {
            return;
        }
        let on =
            |survey: &Survey, node: usize| racks(survey, node).iter().map(|&rack| survey.racks[rack].gpus).sum::<i64>();
        let open = left + members.iter().map(|&node| on(self, node)).sum::<i64>();
        let even = ((open / GPU) as u64).div_ceil(members.len() as u64) as i64 * GPU;
        let each = members.iter().map(|&node| on(self, node)).fold(even, i64::max);
        for node in members {
            let more = (each - on(self, node)).min(left);
            if more > 0 && self.nodes[node].racks.is_empty() {
                self.add_rack(node, "", 0, count.basis);
            }
            racks(self, node).iter().for_each(|&rack| self.racks[rack].basis = count.basis);
            racks(self, node).first().into_iter().for_each(|&rack| self.racks[rack].gpus += more);
            left -= more;
        }
    }

    fn into_site(self, unplaced: &Set<String>) -> Site {
        let key = |rack: &Rack| {
            let node = &self.nodes[rack.node as usize];
            let model = node.sampled.as_ref().map_or("", |(_, model)| model);
            (&node.cluster, &node.partitions, rack.kind.clone(), model, node.name.is_empty())
        };
        // In the order of their names, so that the order of the files decides nothing.
        let keys: Vec<_> = self.racks.iter().map(key).collect::<BTreeSet<_>>().into_iter().collect();
        let cell =
            |(cluster, partitions, kind, model, is_nameless): &(&String, &BTreeSet<String>, String, &str, bool)| Cell {
                cluster: (*cluster).clone(),
                partitions: partitions.iter().cloned().collect(),
                kind: kind.clone(),
                model: (*model).to_owned(),
                gpus: 0,
                basis: Basis::Settings,
                is_placed: !is_nameless && !unplaced.contains(*cluster),
            };
        let mut site = Site { cells: keys.iter().map(cell).collect(), ..Site::default() };
        site.hosts = self.nodes.iter().map(|node| node.size).collect();
        site.names = self.nodes.iter().map(|node| node.name.clone()).collect();
        for rack in &self.racks {
            let index = keys.partition_point(|own| *own < key(rack));
            let cell = &mut site.cells[index];
            (cell.gpus, cell.basis) = (cell.gpus + rack.gpus, cell.basis.max(rack.basis));
            site.slots.push(Slot { host: rack.node, cell: index as u32, gpus: rack.gpus });
        }
        site.order = (0..self.racks.len() as u32).collect();
        site.order.order_by_key(|&rack| &self.nodes[self.racks[rack as usize].node as usize].name);
        site
    }
}

/// Makes the cells of a partition, a model or the whole site come to a count from the settings.
fn settle(site: &mut Site, count: &Count) {
    let those = |test: &dyn Fn(&Cell) -> bool| -> Vec<u32> {
        site.cells.iter().zip(0..).filter(|(cell, _)| test(cell)).map(|(_, index)| index).collect()
    };
    let mut cells = those(&|cell| count.name.eq_ignore_ascii_case("total") || cell.partitions.contains(&count.name));
    if cells.is_empty() {
        cells = those(&|cell| cell.is_of_model(&count.name));
    }
    let mut change = count.gpus - cells.iter().map(|&cell| site.cells[cell as usize].gpus).sum::<i64>();
    cells.retain(|&cell| site.cells[cell as usize].basis != Basis::Settings);
    // The count is of cards, and says nothing of how several partitions divide them.
    let own = || cells.iter().map(|&cell| &site.cells[cell as usize]);
    let is_divided = own().zip(own().skip(1)).any(|(a, b)| (&a.cluster, &a.partitions) != (&b.cluster, &b.partitions));
    let is_of_all = count.name.eq_ignore_ascii_case("total");
    if change != 0 && (is_of_all && is_divided || own().any(|cell| hardware::mig_slices(&cell.kind).is_some())) {
        return;
    }
    let largest = site.slots.iter().filter(|slot| cells.contains(&slot.cell)).map(|slot| slot.gpus).max().unwrap_or(0);
    for index in site.order.clone() {
        let slot = &mut site.slots[index as usize];
        let cell = &mut site.cells[slot.cell as usize];
        if change > 0 && cells.contains(&slot.cell) && cell.basis == Basis::Peaks {
            let more = (largest - slot.gpus).min(change);
            (slot.gpus, cell.gpus, change) = (slot.gpus + more, cell.gpus + more, change - more);
        }
    }
    // Which nodes were not there at any one time is not known, so they all stay.
    let slots = (change < 0).then(|| site.slots.clone());
    site.resize(&cells, change);
    slots.into_iter().for_each(|slots| site.slots = slots);
    cells.iter().for_each(|&cell| site.cells[cell as usize].basis = Basis::Settings);
}
