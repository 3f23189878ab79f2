//! What the loaded data holds as a whole: the values to filter by, its extent and its prices.

use std::sync::Arc;

use crate::Dimension;
use crate::Workspace;
use crate::model::{Evidence, Flags, JobRef, Map, Name, PAGE_ROWS, Set, State, hostlist};
use crate::query::Recent;
use crate::time::Period;

#[derive(Default)]
pub struct Facets {
    /// The distinct values that jobs have, by dimension.
    pub job_names: [Vec<Name>; Dimension::ALL.len()],
    /// What the filter bar offers, by dimension, sorted.
    pub choices: [Vec<String>; Dimension::ALL.len()],
    pub extent: Option<Period>,
    /// For each page of jobs, a time that holds them all.
    pub page_extents: Vec<Period>,
    /// The earliest End. An export holds every job that ended after its window began.
    pub first_end: Option<i64>,
    /// The price of a GPU-hour by model; NaN if there is none.
    pub prices: Map<Name, f64>,
    /// Every record but the duplicates.
    pub counted: Arc<Vec<JobRef>>,
    /// Here so that they go whenever the workspace is refreshed. They may rest on no setting that spares it that.
    pub recent: Recent,
    pub records: u64,
    pub undated: u64,
    pub has_gpu_jobs: bool,
    pub has_gpu_evidence: bool,
    pub has_waits: bool,
    pub has_pending: bool,
    pub has_elapsed: bool,
}

const MOST_NODE_CHOICES: usize = 20_000;

impl Facets {
    pub fn of(workspace: &Workspace) -> Facets {
        let (names, mut facets) = (workspace.names(), Facets::default());
        let (mut seen, mut states) = (vec![0_u8; names.bound()], [false; State::ALL.len()]);
        let (mut from, mut to, mut first_end, mut models) = (i64::MAX, 0, i64::MAX, Set::default());
        let mut last_model = None;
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
            facets.has_waits |= job.wait().is_some();
            facets.has_gpu_evidence |= job.evidence != Evidence::Unmeasured;
            if job.gpus.get().is_some_and(|gpus| gpus > 0) {
                facets.has_gpu_jobs = true;
                if last_model.replace(job.gpu_model) != Some(job.gpu_model) {
                    models.insert(job.gpu_model);
                }
            }
            match job.place_in_time() {
                Some(place) => {
                    let page = &mut facets.page_extents[row as usize / PAGE_ROWS];
                    *page = page.union(place);
                    from = from.min(place.from).min(job.submit.instant().unwrap_or(i64::MAX));
                    to = to.max(place.to).max(place.from + 1).max(job.end.instant().unwrap_or(0));
                    first_end = first_end.min(job.end.instant().unwrap_or(i64::MAX));
                }
                None => facets.undated += 1,
            }
        });
        facets.has_pending = states[State::Pending as usize];
        facets.counted = Arc::new(counted);
        facets.first_end = (first_end < i64::MAX).then_some(first_end);
        facets.extent = (from < to)
            .then_some(Period { from, to })
            .into_iter()
            .chain(workspace.fleet.sampled())
            .reduce(Period::union);

        let devices = || workspace.fleet.devices.iter().map(|device| device.labels);
        models.extend(devices().map(|labels| labels.model).filter(|_| workspace.fleet.has_allocation));
        let price = |model: Name| workspace.settings().pricing.of_gpu(names.text(model)).unwrap_or(f64::NAN);
        facets.prices = models.into_iter().map(|model| (model, price(model))).collect();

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
                Dimension::GpuModel => {
                    own.iter().copied().chain(devices().map(|labels| labels.model)).map(text).collect()
                }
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
