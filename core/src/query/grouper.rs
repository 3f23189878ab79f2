//! Sorts pieces into groups, by any number of dimensions.

use super::coder::{Coder, Cut, Split};
use super::origin::keys_of;
use super::piece::{Facts, Piece};
use super::scan::{Scan, Visit};
use super::{By, Key, Pin, Scope, Value};
use crate::model::{JobRef, Map};

const GRID_PARENTS: usize = 1 << 16;
const GRID_VALUES: usize = 8;
const UNSEEN: u32 = u32::MAX;

/// A group of one dimension more: the group that it divides, and its value in that dimension.
#[derive(Clone, Copy)]
struct Branch {
    parent: u32,
    value: u32,
}

#[derive(Default)]
struct Level {
    branches: Vec<Branch>,
    lookup: Map<u64, u32>,
    /// By parent and value, where both are among the first. Most second dimensions have only a few values.
    grid: Vec<u32>,
}

/// The groups found so far. They keep their numbers from one table of facts to the next.
pub(super) struct Grouper<'a> {
    scope: &'a Scope<'a>,
    among: Option<&'a [JobRef]>,
    pins: &'a [Pin],
    coders: Vec<Coder<'a>>,
    /// One for each dimension but the first, whose values are its groups.
    levels: Vec<Level>,
}

/// The values of each group.
pub(super) struct Keys {
    values: Vec<Vec<Value>>,
    levels: Vec<Vec<Branch>>,
}

impl Keys {
    pub fn dimensions(&self) -> usize {
        self.values.len()
    }

    /// Of some groups, numbered in that order.
    pub fn only(&self, groups: &[u32]) -> Keys {
        let of_split = |split| groups.iter().map(|&group| self.value(group, split).clone()).collect();
        let branches = (0..groups.len() as u32).map(|group| Branch { parent: group, value: group }).collect();
        Keys { values: (0..self.dimensions()).map(of_split).collect(), levels: vec![branches; self.levels.len()] }
    }

    pub fn value(&self, group: u32, split: usize) -> &Value {
        let group = self.levels[split..].iter().rev().fold(group, |group, level| level[group as usize].parent);
        let id = split.checked_sub(1).map_or(group, |level| self.levels[level][group as usize].value);
        &self.values[split][id as usize]
    }
}

impl<'a> Grouper<'a> {
    pub fn new(scope: &'a Scope<'a>, splits: &[Split<'a>], among: Option<&'a [JobRef]>) -> Grouper<'a> {
        let coders = splits.iter().map(|&split| Coder::new(scope, split)).collect();
        Grouper { scope, among, pins: &[], coders, levels: splits.iter().skip(1).map(|_| Level::default()).collect() }
    }

    /// Within one row of another grouping.
    pub fn pinned(self, pins: &'a [Pin]) -> Self {
        Grouper { pins, ..self }
    }

    pub fn count(&self) -> usize {
        self.levels
            .last()
            .map(|level| level.branches.len())
            .or(self.coders.first().map(|own| own.values.len()))
            .unwrap_or(1)
    }

    /// Whether the question is one that a job's record as a whole cannot answer.
    pub fn divides_gpu_time(&self) -> bool {
        self.coders.iter().any(Coder::is_of_gpu_time) || self.narrowing().any(By::is_of_gpu_time)
    }

    /// Whether it matters to the question when a piece was.
    pub fn divides_time(&self) -> bool {
        let is_cut = self.coders.iter().any(|coder| matches!(coder.cut, Some(Cut::Time(_))));
        is_cut || self.scope.periods.is_some() || self.narrowing().any(By::is_of_time)
    }

    /// The dimensions of its conditions and pins.
    fn narrowing(&self) -> impl Iterator<Item = By> {
        let conditions = self.scope.conditions.iter().filter_map(|condition| condition.dimension());
        conditions.chain(self.pins.iter().flat_map(keys_of).filter_map(Key::dimension))
    }

    /// Visits the selected pieces, each with its group, and with the number of groups so far.
    pub fn scan(&mut self, facts: Facts, visit: &mut dyn FnMut(&mut Vec<Piece>, usize)) {
        let mut scan = Scan::new(self.scope, facts, self.among);
        scan.pin(self.pins);
        self.coders.iter().for_each(|coder| scan.cut(coder.cut.clone()));
        let mut ids = Vec::new();
        let grouped: Visit = &mut |pieces| {
            for (index, coder) in self.coders.iter_mut().enumerate() {
                coder.code(facts, pieces, &mut ids);
                match index.checked_sub(1) {
                    None => pieces.iter_mut().zip(&ids).for_each(|(piece, &id)| piece.group = id),
                    Some(level) => self.levels[level].divide(pieces, &ids),
                }
            }
            visit(pieces, self.count());
        };
        scan.run(grouped);
    }

    /// Each group's place in the order of their values.
    pub fn ranks(&self) -> Vec<u32> {
        let inverse = |order: Vec<u32>| {
            let mut ranks = vec![0; order.len()];
            order.into_iter().zip(0..).for_each(|(index, rank)| ranks[index as usize] = rank);
            ranks
        };
        let mut of_values = self.coders.iter().map(|coder| {
            let mut order: Vec<u32> = (0..coder.values.len() as u32).collect();
            // Jobs come in a run or two that are in order, which this sort only has to merge.
            order.sort_by_key(|&id| &coder.values[id as usize]);
            inverse(order)
        });
        let first = of_values.next().unwrap_or(vec![0]);
        self.levels.iter().zip(of_values).fold(first, |parents, (level, values)| {
            let key =
                |own: &Branch| u64::from(parents[own.parent as usize]) << 32 | u64::from(values[own.value as usize]);
            let mut keyed: Vec<(u64, u32)> = level.branches.iter().map(key).zip(0..).collect();
            keyed.sort_unstable();
            inverse(keyed.into_iter().map(|(_, group)| group).collect())
        })
    }

    pub fn into_keys(self) -> Keys {
        Keys {
            values: self.coders.into_iter().map(|coder| coder.values).collect(),
            levels: self.levels.into_iter().map(|level| level.branches).collect(),
        }
    }
}

impl Level {
    #[inline(never)]
    fn divide(&mut self, pieces: &mut [Piece], values: &[u32]) {
        for (piece, &value) in pieces.iter_mut().zip(values) {
            let branch = Branch { parent: piece.group, value };
            let (parent, value) = (piece.group as usize, value as usize);
            let group = if parent < GRID_PARENTS && value < GRID_VALUES {
                if self.grid.len() <= parent * GRID_VALUES {
                    self.grid.resize((parent + 1) * GRID_VALUES, UNSEEN);
                }
                &mut self.grid[parent * GRID_VALUES + value]
            } else {
                self.lookup.entry(u64::from(branch.parent) << 32 | u64::from(branch.value)).or_insert(UNSEEN)
            };
            if *group == UNSEEN {
                *group = self.branches.len() as u32;
                self.branches.push(branch);
            }
            piece.group = *group;
        }
    }
}
