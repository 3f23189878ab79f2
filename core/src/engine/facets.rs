//! What the loaded data holds as a whole: the values to filter by, and its extent.

use std::sync::Arc;

use crate::Dimension;
use crate::Workspace;
use crate::model::{Evidence, Flags, JobRef, Name, PAGE_ROWS, Set, State, hostlist};
use crate::time::Period;

/// What the loaded jobs have, found in one pass.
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
        let (mut from, mut to) = (i64::MAX, 0);
        let mut counted = Vec::with_capacity(workspace.jobs.pages.iter().map(|page| page.rows).sum());
        facets.page_extents = vec![Period { from: i64::MAX, to: i64::MIN }; workspace.jobs.pages.len()];
        workspace.jobs.each(|row, job| {
            counted.push(row);
            let mut see = |dimension: Dimension| seen[dimension.of(job).index()] |= 1 << dimension as u8;
            see(Dimension::Cluster);
            see(Dimension::Partition);
            see(Dimension::Account);
            see(Dimension::User);
            see(Dimension::GpuModel);
            see(Dimension::Node);
            states[job.state as usize] = true;
            facets.records += u64::from(!job.flags.has(Flags::CONTINUED));
            facets.has_elapsed |= job.has_started() && job.elapsed.is_known();
            facets.lacks_elapsed |= job.flags.has(Flags::MEMORY_MEASURED) & !job.elapsed.is_known();
            facets.has_waits |= job.wait().is_some();
            facets.has_gpu_evidence |= job.evidence != Evidence::Unmeasured;
            if job.gpus.get() > Some(0) || job.shard_cards().is_some() {
                facets.has_gpu_jobs = true;
                facets.gpu_records += 1;
                facets.lacks_raw_ids |= job.has_started() && !job.raw_id.is_known();
            }
            facets.counts_gpus |= job.has_started() && job.gpu_hours().is_some();
            facets.lacks_gpu_counts |=
                job.has_started() && (job.gpu_hours().is_none() || job.shards > 0 && job.shards_per_card == 0);
            match job.place_in_time().zip(job.extent()) {
                Some((place, own)) => {
                    let page = &mut facets.page_extents[row as usize / PAGE_ROWS];
                    *page = page.union(place);
                    (from, to) = (from.min(own.from), to.max(own.to));
                }
                None => facets.undated += 1,
            }
        });
        facets.has_pending = states[State::Pending as usize];
        facets.counted = Arc::new(counted);
        facets.extent = (from < to)
            .then_some(Period { from, to })
            .into_iter()
            .chain(workspace.fleet.sampled())
            .reduce(Period::union);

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
}
