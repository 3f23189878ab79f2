//! The selected pools, and their waits in any replay.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::range::{Doubt, Estimate, Sums, forecast};
use crate::contract::Dimension;
use crate::engine::waits::{Basis, Cell, Change, Effort, Findings, GPU, Mode, PODS, PoolName, Unfinished};
use crate::query::causes::some_of;
use crate::query::demand::OF_POOLS;
use crate::query::parse::shown;
use crate::query::{Error, Scope, Value, rank_by};
use crate::time::Period;

const NO_POOL: u32 = u32::MAX;

/// What stands for a partition, of which the export may name none.
pub fn pool_label(partitions: &str) -> String {
    if partitions.is_empty() { "all" } else { partitions }.to_owned()
}

/// The jobs that name one partition, or one list of them; or all pods.
pub struct Pool {
    index: u32,
    pub name: String,
    /// Its row among those by partition.
    pub value: Value,
    pub cells: Vec<u32>,
    pub gpus: Option<f64>,
    pub basis: Option<Basis>,
    pub clusters: usize,
    pub recorded: Sums,
    groups: BTreeSet<u32>,
}

pub struct Bench<'a> {
    /// Everybody in the selected pools.
    pub scope: Scope<'a>,
    pub findings: Arc<Findings>,
    /// Most waiting first.
    pub pools: Vec<Pool>,
    /// For each ask.
    pool_of: Vec<u32>,
    periods: Vec<Period>,
}

impl<'a> Bench<'a> {
    pub fn new(scope: &Scope<'a>, effort: &mut Effort) -> Result<Bench<'a>, Unfinished> {
        let findings = scope.workspace.findings(effort)?;
        let (scope, queue) = (scope.only_hardware(OF_POOLS), &findings.queue);
        let (site, periods) = (&queue.site, scope.periods.clone().unwrap_or(vec![Period::ALL]));
        let names: BTreeSet<&str> = site.pools.iter().map(|pool| &*pool.name.partitions).collect();
        let numbers: BTreeMap<&str, u32> = names.iter().copied().zip(0..).collect();
        let number_of: Vec<u32> = site.pools.iter().map(|pool| numbers[&*pool.name.partitions]).collect();
        let cells = |partitions: &str| -> Vec<u32> {
            let is_in = |cell: &Cell| {
                let name =
                    PoolName { cluster: cell.cluster.clone(), partitions: partitions.to_owned(), kind: String::new() };
                cell.is_in(&name) && (cell.cluster == PODS) == (partitions == PODS) && is_selected(&scope, cell)
            };
            site.cells.iter().zip(0..).filter(|(cell, _)| is_in(cell)).map(|(_, index)| index).collect()
        };
        let pool = |(&name, index): (&&str, u32)| {
            let cells = cells(name);
            let own = || cells.iter().map(|&cell| &site.cells[cell as usize]);
            Pool {
                index,
                name: pool_label(name),
                value: if name == PODS { Value::aside(PODS) } else { Value::term(Dimension::Partition, name) },
                gpus: (!cells.is_empty()).then(|| own().map(|cell| cell.gpus).sum::<i64>() as f64 / GPU as f64),
                basis: own().map(|cell| cell.basis).max(),
                clusters: own().map(|cell| &cell.cluster).collect::<BTreeSet<_>>().len(),
                cells,
                recorded: Sums::default(),
                groups: BTreeSet::new(),
            }
        };
        let mut pools: Vec<Pool> = names.iter().zip(0..).map(pool).collect();
        let has_pods =
            scope.filter.terms.is_empty() || pools.iter().any(|pool| pool.name == PODS && !pool.cells.is_empty());
        let mut pool_of = vec![NO_POOL; queue.asks.len()];
        let of_jobs = scope.matching.iter().map(|&job| queue.of_jobs[job as usize]);
        for index in of_jobs.chain(queue.of_requests.iter().copied().filter(|_| has_pods)) {
            let pool = queue.asks.get(index as usize).and_then(|ask| queue.shape(ask).pool);
            pool.into_iter().for_each(|pool| pool_of[index as usize] = number_of[pool as usize]);
        }
        // In the order of the replays, so that the same waits give the same sum to the last digit.
        for (group, number) in findings.groups.list.iter().zip(0..) {
            for &index in group.asks.iter().filter(|&&index| pool_of[index as usize] != NO_POOL) {
                let (ask, pool) = (&queue.asks[index as usize], &mut pools[pool_of[index as usize] as usize]);
                pool.recorded.add(ask, ask.until, &periods);
                if pool.groups.last() != Some(&number) {
                    pool.groups.insert(number);
                }
            }
        }
        let has_no_waits = !scope.has_gpu_waits();
        pools.retain(|pool| {
            !pool.groups.is_empty()
                && (scope.periods.is_none() || has_no_waits || pool.recorded.waiting().waiting_gpu_hours.is_some())
        });
        rank_by(&mut pools, |pool| pool.recorded.hours);
        Ok(Bench { scope, findings: findings.clone(), pools, pool_of, periods })
    }

    pub fn gpus_of(&self, cells: &[u32]) -> i64 {
        cells.iter().map(|&cell| self.findings.queue.site.cells[cell as usize].gpus).sum()
    }

    /// Of a partition, or else of a GPU model.
    pub fn cells_named(&self, name: &str) -> Result<Vec<u32>, Error> {
        let cells = &self.findings.queue.site.cells;
        let selected = || cells.iter().zip(0..).filter(|(cell, _)| is_selected(&self.scope, cell));
        let tests: [&dyn Fn(&Cell) -> bool; 4] = [
            &|cell| cell.partitions.iter().any(|own| pool_label(own) == name),
            &|cell| cell.partitions.iter().any(|own| pool_label(own).eq_ignore_ascii_case(name)),
            &|cell| cell.kind.eq_ignore_ascii_case(name),
            &|cell| cell.is_of_model(name),
        ];
        let listed = self.pools.iter().filter(|pool| pool.name == name).map(|pool| pool.cells.clone());
        let passing =
            tests.iter().map(|test| selected().filter(|(cell, _)| test(cell)).map(|(_, index)| index).collect());
        listed.chain(passing).find(|cells: &Vec<u32>| !cells.is_empty()).ok_or_else(|| {
            let partitions = selected().flat_map(|(cell, _)| &cell.partitions).map(|own| pool_label(own));
            let models = selected().map(|(cell, _)| if cell.kind.is_empty() { &cell.model } else { &cell.kind });
            let known = some_of(partitions.chain(models.filter(|own| !own.is_empty()).cloned()).collect());
            let known =
                if known.is_empty() { "none has GPUs and times".to_owned() } else { format!("there are {known}") };
            Error(format!("{} is no partition or GPU model of the selected jobs; {known}", shown(name)))
        })
    }

    /// Without what cannot touch the group, so that its replay is shared with other scenarios.
    fn for_group(&self, group: u32, change: &Change) -> Change {
        let (groups, mut change) = (&self.findings.groups, change.clone());
        change.added.retain(|(cells, _)| cells.iter().any(|&cell| groups.of_cells[cell as usize] == group));
        change.packs &= groups.list[group as usize].has_stranded;
        change
    }

    /// Each pool under its change.
    pub fn forecasts(&self, asked: &[(&Pool, Change)], effort: &mut Effort) -> Result<Vec<Estimate>, Unfinished> {
        let (mut keys, none) = (Vec::new(), Change::NONE);
        for (pool, change) in asked.iter().filter(|(pool, _)| self.doubt(pool).is_none()) {
            for (&group, change) in pool.groups.iter().flat_map(|group| [(group, &none), (group, change)]) {
                let own = [Mode::Free, Mode::Held].map(|mode| (group, self.for_group(group, change), mode));
                keys.extend((!keys.contains(&own)).then_some(own));
            }
        }
        let keys = keys.as_flattened();
        let step = |index: usize| index as f64 / keys.len() as f64;
        let mut outcomes = Vec::new();
        for (index, key) in keys.iter().enumerate() {
            let outcome = self.scope.workspace.replayed(key.clone(), effort);
            outcomes.push(outcome.map_err(|own| own.within(step(index), step(index + 1)))?);
        }
        let queue = &self.findings.queue;
        let sums = |pool: &Pool, change: &Change, mode: Mode| {
            let mut sums = Sums::default();
            for &group in &pool.groups {
                let key = (group, self.for_group(group, change), mode);
                let outcome = &outcomes[keys.iter().take_while(|own| **own != key).count()];
                let too_small =
                    |&small: &u32| Doubt::TooSmall(pool_label(&queue.site.pools[small as usize].name.partitions));
                let asks =
                    self.findings.groups.list[group as usize].asks.iter().zip((**outcome).as_ref().map_err(too_small)?);
                for (&index, &until) in asks.filter(|(index, _)| self.pool_of[**index as usize] == pool.index) {
                    sums.add(&queue.asks[index as usize], until, &self.periods);
                }
            }
            Ok(sums)
        };
        let both =
            |pool: &Pool, change: &Change| Ok([sums(pool, change, Mode::Free)?, sums(pool, change, Mode::Held)?]);
        let mut baselines = BTreeMap::new();
        let estimate = |(pool, change): &(&Pool, Change)| {
            let unchanged = || self.doubt(pool).map_or_else(|| both(pool, &Change::NONE), Err);
            let before: Result<[Sums; 2], Doubt> = baselines.entry(pool.index).or_insert_with(unchanged).clone();
            Estimate {
                replayed: before.as_ref().ok().map(|own| own.map(|sums| sums.hours)),
                forecast: before.and_then(|before| forecast(&pool.recorded, before, both(pool, change)?)),
            }
        };
        Ok(asked.iter().map(estimate).collect())
    }

    fn doubt(&self, pool: &Pool) -> Option<Doubt> {
        match pool.recorded.waiting().waiting_gpu_hours {
            None => Some(Doubt::NoWaits),
            _ => pool.cells.is_empty().then_some(Doubt::NoGpus),
        }
    }
}

fn is_selected(scope: &Scope, cell: &Cell) -> bool {
    let filter = &scope.filter;
    let is_slurms = cell.cluster != PODS || !filter.uses(Dimension::Cluster) && !filter.uses(Dimension::Partition);
    let is_of_model =
        !filter.uses(Dimension::GpuModel) || filter.values(Dimension::GpuModel).any(|name| cell.is_of_model(name));
    is_slurms && is_of_model && (cell.cluster == PODS || filter.admits(Dimension::Cluster, &cell.cluster))
}
