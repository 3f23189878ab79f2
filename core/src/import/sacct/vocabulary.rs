//! What a reader remembers of the texts that repeat from job to job: names and TRES lists.

use hashbrown::HashTable;

use super::tres::Resources;
use crate::bytes::{hash, same};
use crate::diagnostic::Diagnostics;
use crate::import::cell;
use crate::model::{Name, Names, NewNames};

/// Beyond these, texts evidently do not repeat, and remembering starts afresh.
const MOST_NAME_BYTES: usize = 8 << 20;
const MOST_LISTS: usize = 10_000;

/// What a TRES or GRES list comes to.
#[derive(Clone, Copy, Default)]
pub struct Amounts {
    pub cpus: Option<u64>,
    pub gpus: Option<u64>,
    pub nodes: Option<u64>,
    pub memory_mib: Option<f64>,
    pub gpu_model: Name,
    /// Whether the list has any entry.
    pub is_given: bool,
    pub is_damaged: bool,
}

impl Amounts {
    pub fn of(resources: &Resources, names: &mut Names, diagnostics: &mut Diagnostics, line: u64) -> Amounts {
        Amounts {
            cpus: resources.cpus,
            gpus: resources.gpus(),
            nodes: resources.nodes,
            memory_mib: resources.memory_mib,
            gpu_model: cell::intern(names, &resources.gpu_model(), diagnostics, line),
            is_given: resources.is_given,
            is_damaged: resources.is_cut || resources.is_malformed,
        }
    }
}

#[derive(Default)]
pub struct Vocabulary {
    pub names: Names,
    names_sent: usize,
    lists: HashTable<(Box<[u8]>, Amounts)>,
}

impl Vocabulary {
    #[inline(always)]
    pub fn amounts(&mut self, list: &[u8], diagnostics: &mut Diagnostics, line: u64) -> Amounts {
        match self.lists.find(hash(list), |known| same(&known.0, list)) {
            Some(known) => known.1,
            None => self.learn(list, diagnostics, line),
        }
    }

    #[inline(never)]
    fn learn(&mut self, list: &[u8], diagnostics: &mut Diagnostics, line: u64) -> Amounts {
        let amounts = Amounts::of(&Resources::parse(list), &mut self.names, diagnostics, line);
        if self.lists.len() == MOST_LISTS {
            self.lists.clear();
        }
        self.lists.insert_unique(hash(list), (list.into(), amounts), |known| hash(&known.0));
        amounts
    }

    /// The names to send with a batch. No record may be under way.
    pub fn end_batch(&mut self) -> NewNames {
        let new = self.names.unsent(&mut self.names_sent);
        if self.names.bytes() > MOST_NAME_BYTES {
            *self = Vocabulary::default();
        }
        new
    }
}
