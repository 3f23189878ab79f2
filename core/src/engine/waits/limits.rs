//! The most that an owner may run at once.

use super::queue::{GPU, Numbered, Owner, Queue, Shape};
use crate::engine::Workspace;
use crate::model::inventory::{Counted, Limited, QosLimit};
use crate::model::{Map, Name, Names};
use crate::sorting::Order;

/// Slurm's own default.
const USUAL_QOS: &str = "normal";

/// What is counted against a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Resource {
    Gpus,
    Jobs,
    Cpus,
    Nodes,
    Memory,
}

/// One limit on one user, account or QOS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gauge {
    pub of: Limited,
    pub who: Name,
    pub resource: Resource,
    pub most: i64,
    /// The most that the records have at once.
    pub peak: i64,
    pub is_inferred: bool,
}

impl Gauge {
    pub fn charge(&self, shape: &Shape) -> i64 {
        match self.resource {
            Resource::Gpus => shape.gpus,
            Resource::Jobs => 1,
            Resource::Cpus => shape.cpus.into(),
            Resource::Nodes => shape.nodes.into(),
            Resource::Memory => shape.memory_mib.into(),
        }
    }

    pub fn admits(&self, level: i64, shape: &Shape) -> bool {
        self.charge(shape) == 0 || level + self.charge(shape) <= self.most
    }
}

/// Some gauges, and those of each owner among them.
#[derive(Clone, Default)]
pub struct Limits {
    pub gauges: Vec<Gauge>,
    pub of_owners: Vec<Vec<u32>>,
}

impl Limits {
    pub fn of(&self, owner: u32) -> &[u32] {
        &self.of_owners[owner as usize]
    }

    pub fn find_peaks(&mut self, queue: &Queue) {
        let mut levels = vec![0; self.gauges.len()];
        queue.each_change(|_, ask, sign| {
            for &index in &self.of_owners[ask.owner as usize] {
                let (gauge, level) = (&mut self.gauges[index as usize], &mut levels[index as usize]);
                *level += sign * gauge.charge(queue.shape(ask));
                gauge.peak = gauge.peak.max(*level);
            }
        });
        // A job that ended in the second of its start ran too.
        for ask in queue.asks.iter().filter(|ask| ask.end == ask.until && ask.fate != super::queue::Fate::Left) {
            for &index in &self.of_owners[ask.owner as usize] {
                let gauge = &mut self.gauges[index as usize];
                gauge.peak = gauge.peak.max(gauge.charge(queue.shape(ask)));
            }
        }
    }

    pub fn retain(&mut self, is_kept: impl Fn(usize, &Gauge) -> bool) {
        let (mut numbers, all) = (Vec::new(), std::mem::take(&mut self.gauges));
        for (index, gauge) in all.into_iter().enumerate() {
            numbers.push(is_kept(index, &gauge).then_some(self.gauges.len() as u32));
            self.gauges.extend(numbers[index].and(Some(gauge)));
        }
        self.of_owners
            .iter_mut()
            .for_each(|own| *own = own.iter().filter_map(|&gauge| numbers[gauge as usize]).collect());
    }

    pub fn extend(&mut self, more: Limits) {
        let first = self.gauges.len() as u32;
        self.gauges.extend(more.gauges);
        self.of_owners
            .iter_mut()
            .zip(more.of_owners)
            .for_each(|(own, more)| own.extend(more.iter().map(|gauge| first + gauge)));
    }
}

/// The limits in the inventories.
pub struct Stated<'a> {
    by_qos: Map<String, Vec<&'a QosLimit>>,
    of_partitions: Map<&'a str, String>,
}

impl<'a> Stated<'a> {
    pub fn of(workspace: &'a Workspace) -> Self {
        let inventories = || workspace.sources().iter().map(|source| &source.report.inventory);
        let mut by_qos = Map::<String, Vec<&QosLimit>>::default();
        for limit in inventories().flat_map(|own| &own.limits).collect::<std::collections::BTreeSet<_>>() {
            by_qos.entry(limit.qos.to_lowercase()).or_default().push(limit);
        }
        let partitions = inventories().flat_map(|own| &own.partitions);
        let mut of_partitions: Vec<_> =
            partitions.filter_map(|own| Some((&*own.name, own.qos.as_ref()?.to_lowercase()))).collect();
        of_partitions.order();
        Stated { by_qos, of_partitions: of_partitions.into_iter().collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.by_qos.is_empty()
    }

    /// A partition's QOS overrides the job's own, limit by limit.
    fn on(&self, owner: &Owner, names: &Names) -> Vec<&'a QosLimit> {
        let of_qos = |name: &str| self.by_qos.get(name).into_iter().flatten().copied();
        let mut all: Vec<&QosLimit> =
            self.of_partitions.get(names.text(owner.partition)).into_iter().flat_map(|qos| of_qos(qos)).collect();
        let own = if owner.qos.is_some() { names.text(owner.qos).to_lowercase() } else { USUAL_QOS.to_owned() };
        let is_free =
            |limit: &&QosLimit| all.iter().all(|first| (first.of, &first.counted) != (limit.of, &limit.counted));
        all.extend(of_qos(&own).filter(is_free).collect::<Vec<_>>());
        all
    }

    /// Today's limit is not applied to an owner who exceeded it then.
    pub fn apply(&self, queue: &mut Queue, names: &Names) {
        let mut gauges = Numbered::default();
        let mut gauge = |owner: &Owner, limit: &'a QosLimit| {
            let (resource, unit) = match &limit.counted {
                Counted::Gpus(kind) if !kind.is_empty() && !kind.eq_ignore_ascii_case(names.text(owner.kind)) => {
                    return None;
                }
                Counted::Gpus(_) => (Resource::Gpus, GPU),
                Counted::Jobs => (Resource::Jobs, 1),
                Counted::Cpus => (Resource::Cpus, 1),
                Counted::Nodes => (Resource::Nodes, 1),
                Counted::MemoryMib => (Resource::Memory, 1),
            };
            let who = match limit.of {
                Limited::User => Some(owner.user).filter(|name| name.is_some())?,
                Limited::Account => Some(owner.account).filter(|name| name.is_some())?,
                Limited::Qos => Name::NONE,
            };
            let most = limit.most.min(u32::MAX.into()) as i64 * unit;
            let gauge = Gauge { of: limit.of, who, resource, most, peak: 0, is_inferred: false };
            Some(gauges.number((gauge, owner.cluster, &limit.qos, &limit.counted)))
        };
        // Pods have no owner that Slurm knows.
        let of_owner = |owner: &Owner| {
            let limits = if *owner == Owner::default() { Vec::new() } else { self.on(owner, names) };
            limits.into_iter().filter_map(|limit| gauge(owner, limit)).collect()
        };
        let of_owners = queue.owners.iter().map(of_owner).collect();
        let mut limits = Limits { gauges: gauges.list.into_iter().map(|(gauge, ..)| gauge).collect(), of_owners };
        if !limits.gauges.is_empty() {
            limits.find_peaks(queue);
        }
        queue.broken_limits = limits.gauges.iter().filter(|gauge| gauge.peak > gauge.most).count();
        limits.retain(|_, gauge| gauge.peak <= gauge.most);
        queue.limits = limits;
    }
}
