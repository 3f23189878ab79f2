//! What a reader remembers of the texts that repeat from job to job: names and TRES lists.

use hashbrown::HashTable;

use super::name_cache::{Key, NameCache};
use super::tres::Resources;
use crate::bytes::{hash, same};
use crate::diagnostic::Diagnostics;
use crate::import::cell;
use crate::model::{Job, Name, Names, NewNames};

/// Beyond these, texts evidently do not repeat, and remembering starts afresh.
const MOST_NAME_BYTES: usize = 8 << 20;
const MOST_LISTS: usize = 10_000;
const LONGEST_LIST: usize = 500;

/// What a TRES or GRES list comes to.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Amounts {
    pub cpus: Option<u64>,
    pub gpus: Option<u64>,
    pub nodes: Option<u64>,
    pub memory_mib: Option<f64>,
    pub gpu_model: Name,
    pub shards: u16,
    pub shards_per_card: u16,
    pub is_mps: bool,
    pub is_vouched: bool,
    /// Whether the list has any entry.
    pub is_given: bool,
    pub is_damaged: bool,
}

impl Amounts {
    pub fn of(resources: &Resources, names: &mut Names, diagnostics: &mut Diagnostics, line: u64) -> Amounts {
        let narrow = |count: Option<u64>| count.unwrap_or(0).min(u16::MAX.into()) as u16;
        Amounts {
            cpus: resources.cpus,
            gpus: resources.gpus(),
            nodes: resources.nodes,
            memory_mib: resources.memory_mib,
            gpu_model: cell::intern(names, &resources.gpu_model(), diagnostics, line),
            shards: narrow(resources.shards.map(|(_, count)| count)),
            shards_per_card: narrow(resources.shards_per_card),
            is_mps: resources.is_mps,
            is_vouched: resources.is_vouched,
            is_given: resources.is_given,
            is_damaged: resources.is_cut || resources.is_malformed,
        }
    }
}

#[derive(Default)]
pub struct Vocabulary {
    pub names: Names,
    cache: NameCache,
    /// Job names are too many to stay in the processor's cache, so those of a batch are looked up together.
    job_names: NameCache,
    unnamed_jobs: Vec<(usize, Key)>,
    lists: HashTable<(Box<[u8]>, Amounts)>,
}

impl Vocabulary {
    #[inline(always)]
    pub fn name(&mut self, cell: &[u8], diagnostics: &mut Diagnostics, line: u64) -> Name {
        let known = Key::of(cell).map_or(Name::NONE, |key| self.cache.get(&key));
        if known.is_some() { known } else { self.uncached_name(cell, diagnostics, line) }
    }

    #[inline(never)]
    fn uncached_name(&mut self, cell: &[u8], diagnostics: &mut Diagnostics, line: u64) -> Name {
        let name = cell::intern(&mut self.names, cell, diagnostics, line);
        // Other text may be ill-formed, which is to be noted each time.
        if let Some(key) = Key::of(cell).filter(Key::is_ascii) {
            self.cache.insert(&key, name);
        }
        name
    }

    /// The name of the job in a row of the batch. If it is left out here, [`Self::name_jobs`] fills it in.
    #[inline(always)]
    pub fn job_name(&mut self, cell: &[u8], row: usize, diagnostics: &mut Diagnostics, line: u64) -> Name {
        match Key::of(cell).filter(Key::is_ascii) {
            Some(key) => self.unnamed_jobs.push((row, key)),
            None if cell.is_empty() => {}
            None => return self.uncached_name(cell, diagnostics, line),
        }
        Name::NONE
    }

    #[inline(never)]
    pub fn name_jobs(&mut self, jobs: &mut [Job]) {
        for (row, key) in &self.unnamed_jobs {
            jobs[*row].name = self.job_names.get(key);
        }
        for (row, key) in self.unnamed_jobs.drain(..) {
            // An earlier row may have brought it since.
            let job = &mut jobs[row];
            job.name = if job.name.is_some() { job.name } else { self.job_names.get(&key) };
            if job.name.is_none() {
                job.name = self.names.intern(&cell::decode(&key.text()));
                self.job_names.insert(&key, job.name);
            }
        }
    }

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
        if list.len() <= LONGEST_LIST {
            self.lists.insert_unique(hash(list), (list.into(), amounts), |known| hash(&known.0));
        }
        amounts
    }

    /// The names to send with a batch. No record may be under way.
    pub fn end_batch(&mut self, jobs: &mut [Job]) -> NewNames {
        self.name_jobs(jobs);
        let new = self.names.take_unsent();
        if self.names.bytes() > MOST_NAME_BYTES {
            *self = Vocabulary::default();
        }
        new
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_remembered_list_comes_to_what_a_fresh_one_does(
            lists in prop::collection::vec("(cpu=[1-3],)?(mem=[12][GM],)?(gres/gpu(:[ab]100)?=[12x])?(,gres/shard=2)?,?", 400),
        ) {
            let (mut vocabulary, notes) = (Vocabulary::default(), &mut Diagnostics::default());
            let distinct = (0..=MOST_LISTS).map(|cpus| format!("cpu={cpus}"));
            for list in lists.iter().cloned().chain(distinct).chain(lists.clone()) {
                let remembered = vocabulary.amounts(list.as_bytes(), notes, 1);
                prop_assert!(remembered == Amounts::of(&Resources::parse(list.as_bytes()), &mut vocabulary.names, notes, 1), "{list}");
            }
        }

        #[test]
        fn names_reach_the_model_as_written(batches in prop::collection::vec(prop::collection::vec("a{0,14}[abé\0]{0,2}a{0,14}|[a-z]{0,26}", 0..400), 3)) {
            let (mut vocabulary, mut model, mut renamed) = (Vocabulary::default(), Names::default(), Vec::new());
            for (number, mut texts) in batches.into_iter().enumerate() {
                texts.extend((number == 1).then(|| "b".repeat(MOST_NAME_BYTES)));
                let read = |(row, text): (usize, &String)| Job {
                    user: vocabulary.name(text.as_bytes(), &mut Diagnostics::default(), 1),
                    name: vocabulary.job_name(text.as_bytes(), row, &mut Diagnostics::default(), 1),
                    ..Job::default()
                };
                let mut jobs: Vec<Job> = texts.iter().enumerate().map(read).collect();
                model.absorb(&vocabulary.end_batch(&mut jobs), &mut renamed);
                for (job, text) in jobs.iter().zip(&texts) {
                    prop_assert!([job.user, job.name].map(|name| model.text(renamed[name.index()])) == [text, text]);
                }
            }
        }
    }
}
