//! What the loaded data holds as a whole: the values to filter by, and its extent.

use std::sync::Arc;

use crate::Dimension;
use crate::Workspace;
use crate::model::{Evidence, Flags, JobPage, JobRef, Name, PAGE_ROWS, Set, State, hostlist};
use crate::time::Period;

/// What the loaded jobs have.
#[derive(Default)]
pub struct Facets {
    /// The distinct values that jobs have, by dimension.
    pub job_names: [Vec<Name>; Dimension::ALL.len()],
    /// What the filter bar offers, by dimension, sorted.
    pub choices: [Vec<String>; Dimension::ALL.len()],
    pub extent: Option<Period>,
    /// For each page of jobs, a time that holds them all.
    pub page_extents: Vec<Period>,
    /// Every record but the duplicates.
    pub counted: Arc<Vec<JobRef>>,
    pub records: u64,
    pub undated: u64,
    /// How many records held a GPU.
    pub gpu_records: usize,
    /// Whether one of them lacks the ID that samples know it by.
    pub lacks_raw_ids: bool,
    /// Whether any record that ran says how many GPUs it held.
    pub counts_gpus: bool,
    /// Whether any that ran does not.
    pub lacks_gpu_counts: bool,
    pub has_gpu_jobs: bool,
    pub has_gpu_evidence: bool,
    pub has_waits: bool,
    pub has_pending: bool,
    pub has_elapsed: bool,
    /// Whether any record with a measured memory use has no Elapsed.
    pub lacks_elapsed: bool,
}

const MOST_NODE_CHOICES: usize = 20_000;

impl Facets {
    pub fn of(workspace: &Workspace) -> Facets {
        let (names, mut facets) = (workspace.names(), Facets::default());
        let (mut seen, mut states) = (vec![0_u8; names.bound()], [false; State::ALL.len()]);
        let mut counted = Vec::with_capacity(workspace.jobs.pages.iter().map(|page| page.rows).sum());
        for (page, first) in workspace.jobs.pages.iter().zip((0..).step_by(PAGE_ROWS)) {
            see_values(page, &mut seen, &mut states);
            facets.add_records(page, first, &mut counted);
            facets.add_times(page);
        }
        facets.has_gpu_jobs = facets.gpu_records > 0;
        facets.has_pending = states[State::Pending as usize];
        facets.counted = Arc::new(counted);
        facets.extent = facets.extent.into_iter().chain(workspace.fleet.sampled()).reduce(Period::union);

        let devices = || workspace.fleet.devices.iter().map(|device| device.labels);
        for dimension in Dimension::ALL {
            let own: Vec<Name> = (0..seen.len())
                .filter(|&index| seen[index] >> dimension as u8 & 1 == 1)
                .map(|index| Name(index as u32))
                .collect();
            let text = |name: Name| names.text(name).to_owned();
            let mut choices: Set<String> = match dimension {
                Dimension::State => State::ALL
                    .iter()
                    .filter(|&&state| states[state as usize])
                    .map(|state| state.name().to_owned())
                    .collect(),
                Dimension::Namespace => workspace
                    .series
                    .iter()
                    .map(|series| series.1.owner.namespace)
                    .collect::<Set<_>>()
                    .into_iter()
                    .map(text)
                    .collect(),
                Dimension::Node => {
                    let hosts = own
                        .iter()
                        .take(MOST_NODE_CHOICES)
                        .flat_map(|&list| hostlist::expand(names.text(list)).unwrap_or_default());
                    hosts.take(10 * MOST_NODE_CHOICES).chain(devices().map(|labels| text(labels.node))).collect()
                }
                // The models are known only later.
                Dimension::GpuModel => Set::default(),
                Dimension::Partition => {
                    own.iter().flat_map(|&list| names.text(list).split(',')).map(str::to_owned).collect()
                }
                _ => own.iter().copied().map(text).collect(),
            };
            choices.remove("");
            facets.choices[dimension as usize] = choices.into_iter().collect();
            facets.choices[dimension as usize].sort_unstable();
            facets.job_names[dimension as usize] = own;
        }
        facets
    }

    /// `first` is the place of the page's first record.
    #[inline(never)]
    fn add_records(&mut self, page: &JobPage, first: JobRef, counted: &mut Vec<JobRef>) {
        // On the stack and without branches, it stays in registers.
        let (mut own, mut places, mut count) = (std::mem::take(self), [0; PAGE_ROWS], 0);
        for row in 0..page.rows {
            let job = page.columns.get(row);
            if job.flags.has(Flags::DUPLICATE) {
                continue;
            }
            places[count % PAGE_ROWS] = first + row as JobRef;
            count += 1;
            let (has_started, has_gpu_hours) = (job.has_started(), job.gpu_hours().is_some());
            let has_gpus = (job.gpus.get().unwrap_or(0) > 0) | job.shard_cards().is_some();
            own.records += u64::from(!job.flags.has(Flags::CONTINUED));
            own.has_elapsed |= has_started & job.elapsed.is_known();
            own.lacks_elapsed |= job.flags.has(Flags::MEMORY_MEASURED) & !job.elapsed.is_known();
            own.has_gpu_evidence |= job.evidence != Evidence::Unmeasured;
            own.gpu_records += usize::from(has_gpus);
            own.lacks_raw_ids |= has_gpus & has_started & !job.raw_id.is_known();
            own.counts_gpus |= has_started & has_gpu_hours;
            own.lacks_gpu_counts |= has_started & (!has_gpu_hours | (job.shards > 0) & (job.shards_per_card == 0));
        }
        counted.extend_from_slice(&places[..count]);
        *self = own;
    }

    #[inline(never)]
    fn add_times(&mut self, page: &JobPage) {
        const NEVER: Period = Period { from: i64::MAX, to: i64::MIN };
        let (mut places, mut extents, mut undated, mut has_waits) = (NEVER, NEVER, 0, false);
        for job in page.jobs() {
            if job.flags.has(Flags::DUPLICATE) {
                continue;
            }
            has_waits |= job.wait().is_some();
            match job.place_in_time().zip(job.extent()) {
                Some((place, extent)) => (places, extents) = (places.union(place), extents.union(extent)),
                None => undated += 1,
            }
        }
        self.page_extents.push(places);
        self.extent = self.extent.into_iter().chain((extents != NEVER).then_some(extents)).reduce(Period::union);
        (self.undated, self.has_waits) = (self.undated + undated, self.has_waits | has_waits);
    }
}

/// Marks each name with a bit for each dimension in which a job has it.
#[inline(never)]
fn see_values(page: &JobPage, seen: &mut [u8], states: &mut [bool; State::ALL.len()]) {
    for job in page.jobs() {
        if job.flags.has(Flags::DUPLICATE) {
            continue;
        }
        let mut see = |dimension: Dimension| seen[dimension.of(&job).index()] |= 1 << dimension as u8;
        see(Dimension::Cluster);
        see(Dimension::Partition);
        see(Dimension::Account);
        see(Dimension::User);
        see(Dimension::GpuModel);
        see(Dimension::Node);
        states[job.state as usize] = true;
    }
}
