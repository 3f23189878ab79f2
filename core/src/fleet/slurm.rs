//! Joins jobs with telemetry: by the `hpc_job` label, else by node and time.

use super::parties::{Holder, NOBODY};
use super::shared_node::Node;
use super::{AllSeries, Class, Device, Joined, Parties, Party, Point, Records};
use crate::model::{IdKind, JobRef, JobTable, Map, Maybe, Name, Names, Set, hostlist};
use crate::time::Period;

/// A GPU counts as measured for a job if samples cover this much of the run.
const ENOUGH_COVERAGE: f64 = 0.8;
/// What Jobstats would round to 0.0%.
const ZERO_MEAN: f64 = 0.0005;

/// The job label that a bundle gives to samples which its sender could pin on none of a node's jobs.
pub const AMBIGUOUS_LABEL: &str = "ambiguous";
const LOOKBACK_SECONDS: i64 = super::claims::LOOKBACK_MILLIS / 1000;

/// A job on one node.
#[derive(Clone, Copy)]
pub struct Placement {
    pub job: JobRef,
    pub run: Period,
    /// Its GPUs here: at least, and if spread evenly. sacct does not say how a job's GPUs lie on its nodes.
    pub least: usize,
    pub likely: usize,
    /// Whether it holds shards of one GPU, which others like it may hold too.
    pub is_sharer: bool,
}

pub struct Join<'a> {
    jobs: &'a JobTable,
    complete: &'a [Period],
    /// The runs that each label may mean.
    pub by_label: Map<Name, Vec<(JobRef, Period)>>,
    /// By host, for nodes whose samples carry no owner labels, ordered by start.
    pub placements: Map<String, Vec<Placement>>,
    ambiguous: Option<Name>,
    /// The GPUs of those nodes, with or without samples.
    sizes: Map<String, usize>,
    /// The clusters in which some record counts a GPU.
    tracks_gpus: Set<Name>,
    covered: Option<Period>,
    joined: Map<JobRef, Joined>,
}

/// One GPU over one job.
#[derive(Default)]
pub struct Use {
    millis: i64,
    samples: u32,
    activity: f64,
    has_worked: bool,
    peak_memory: Maybe<f32>,
}

impl Use {
    pub fn of<'p>(points: impl IntoIterator<Item = &'p Point>) -> Use {
        let mut usage = Use::default();
        points.into_iter().for_each(|point| usage.add(point));
        usage
    }

    fn add(&mut self, point: &Point) {
        self.has_worked |= !point.reading.is_quiet() && point.reading.class != Class::NoData;
        if !point.reading.activity.is_nan() {
            (self.millis, self.samples) = (self.millis + point.millis(), self.samples + 1);
            self.activity += f64::from(point.reading.activity) * point.millis() as f64;
            self.peak_memory = self.peak_memory.max(Maybe::known(point.value(crate::model::Metric::MemoryUsed)));
        }
    }

    /// The mean and the peak memory, if enough of the run was seen.
    pub fn measured(&self, run: Period) -> Option<(f32, Maybe<f32>)> {
        let mean = self.activity / self.millis as f64;
        let mean = if self.has_worked {
            mean.max(1e-6)
        } else if mean < ZERO_MEAN {
            0.0
        } else {
            mean
        };
        (self.samples >= 2 && self.millis as f64 >= ENOUGH_COVERAGE * 1000.0 * run.seconds() as f64)
            .then_some((mean as f32, self.peak_memory))
    }
}

pub fn during(points: &[Point], period: Period) -> std::ops::Range<usize> {
    let index = |seconds: i64| points.partition_point(|point| point.start < seconds * 1000);
    index(period.from)..index(period.to)
}

impl<'a> Join<'a> {
    pub fn new(
        records: &'a Records,
        devices: &[Device],
        all: &AllSeries,
        names: &Names,
        unsampled: &Map<String, usize>,
        sampled: Period,
    ) -> Self {
        let (jobs, complete) = (records.jobs, &records.complete[..]);
        let owners = |device: &Device| device.owners(all).collect::<Vec<_>>();
        let labels: Map<&str, Name> =
            devices.iter().flat_map(owners).map(|owner| (names.text(owner.hpc_job), owner.hpc_job)).collect();
        let raw_labels: Map<u32, Name> =
            labels.iter().filter_map(|(text, &name)| Some((text.parse().ok()?, name))).collect();
        let has_other_labels = labels.keys().any(|text| !text.is_empty() && text.parse::<u32>().is_err());
        let mut sizes: Map<&str, usize> = Map::default();
        for node in devices.chunk_by(|a, b| a.host == b.host) {
            if !node[0].host.is_empty() && node.iter().flat_map(owners).all(|owner| !owner.is_some()) {
                sizes.insert(&node[0].host, node.len() + unsampled.get(&node[0].host).unwrap_or(&0));
            }
        }
        let (by_label, placements, tracks_gpus, joined) = Default::default();
        let owned = sizes.iter().map(|(&host, &size)| (host.to_owned(), size)).collect();
        let ambiguous = labels.get(AMBIGUOUS_LABEL).copied();
        let mut join =
            Join { jobs, ambiguous, complete, by_label, placements, sizes: owned, tracks_gpus, covered: None, joined };
        // A day to either side, so that an offset between the clocks can still be seen.
        let near = Period { from: sampled.from - crate::time::DAY, to: sampled.to + crate::time::DAY };
        let mut hosts: Map<Name, Vec<String>> = Map::default();
        jobs.each(|place, job| {
            let Some(run) = job.run().filter(|run| run.seconds() > 0) else { return };
            join.covered = Some(join.covered.map_or(run, |covered| covered.union(run)));
            if run.intersect(near).seconds() == 0 {
                return;
            }
            if job.gpus.get() > Some(0) {
                join.tracks_gpus.insert(job.cluster);
            }
            let by_text = || labels.get(&*job.id().text(names)).filter(|_| job.id_kind != IdKind::Absent);
            let label = job
                .raw_id
                .get()
                .and_then(|raw| raw_labels.get(&raw))
                .or_else(|| has_other_labels.then(by_text).flatten());
            label.into_iter().for_each(|&label| join.by_label.entry(label).or_default().push((place, run)));
            let Some(gpus) = job.gpus.get().filter(|_| !job.has_no_gpu() && !sizes.is_empty()) else { return };
            let expand = || {
                hostlist::expand(names.text(job.node_list))
                    .unwrap_or_default()
                    .iter()
                    .map(|host| hostlist::short_name(host))
                    .collect()
            };
            let hosts: &Vec<String> = hosts.entry(job.node_list).or_insert_with(expand);
            for (host, &size) in hosts.iter().filter_map(|host| sizes.get_key_value(host.as_str())) {
                let (is_sharer, others) = (job.shards > 0, hosts.len() - 1);
                let gpus = if is_sharer { hosts.len() } else { gpus as usize };
                let likely = gpus.div_ceil(hosts.len());
                // The size is too small where some GPUs have no samples.
                let least = gpus.saturating_sub(others * size).clamp(usize::from(gpus >= hosts.len()), likely);
                join.placements.entry((*host).to_owned()).or_default().push(Placement {
                    job: place,
                    run,
                    least,
                    likely,
                    is_sharer,
                });
            }
        });
        // Jobs take idle GPUs in this order, so it must not be that of the files.
        let rank = |placement: &Placement| {
            let job = jobs.get(placement.job);
            (placement.run.from, placement.run.to, placement.likely, job.id().text(names))
        };
        join.placements.values_mut().for_each(|placements| placements.sort_by_cached_key(rank));
        let overlaps =
            join.placements.values().flatten().any(|placement| placement.run.intersect(sampled).seconds() > 0);
        if !overlaps && !join.has_labels() {
            join.covered = None;
        }
        join
    }

    fn has_labels(&self) -> bool {
        !self.by_label.is_empty() || self.ambiguous.is_some()
    }

    /// The time for which the jobs are allocation evidence.
    pub fn window(&self) -> Option<Period> {
        self.covered.filter(|_| self.has_labels() || !self.placements.is_empty())
    }

    pub fn has_local_times(&self) -> bool {
        self.jobs.pages.iter().any(|page| page.jobs().any(|job| job.flags.has(crate::model::Flags::WALL_CLOCK)))
    }

    pub fn attribute(&mut self, devices: &[&Device], tracks: &mut Vec<Vec<Point>>, parties: &mut Parties) {
        if let Some(placements) = self.placements.get(&devices[0].host) {
            let mut node = Node { placements, tracks, pinned: vec![Vec::new(); placements.len()] };
            let mut stretches = node.stretches(self.complete);
            node.add_unsampled(self.sizes[&devices[0].host], &mut stretches);
            while node.pin_certain(&stretches) {}
            for (index, placement) in placements.iter().enumerate() {
                let joined = self.joined.entry(placement.job).or_default();
                joined.model = devices[0].labels.model;
                joined.gpus.extend(node.measure(index, &stretches));
            }
            stretches.iter().for_each(|stretch| node.assign(stretch, parties));
            tracks.truncate(devices.len());
        } else if self.has_labels() {
            devices.iter().zip(tracks).for_each(|(device, points)| self.measure_labelled(device, points, parties));
        }
    }

    pub fn finish(self) -> Map<JobRef, Joined> {
        self.joined
    }

    /// The most GPUs that a job can have on one node, if its record tells.
    pub fn allocated(&self, place: JobRef) -> Option<usize> {
        let job = self.jobs.get(place);
        let gpus = job.gpus.get().filter(|_| job.shards == 0 && self.tracks_gpus.contains(&job.cluster))?;
        Some(gpus as usize)
    }

    /// Turns the labels of jobs into their runs.
    pub fn resolve_labels(&self, tracks: &mut [Vec<Point>], parties: &mut Parties) {
        for points in tracks.iter_mut().filter(|_| self.has_labels()) {
            let mut last: (Vec<Party>, Holder) = (Vec::new(), NOBODY);
            // The runs whose label came on as they started, which shows that the two clocks agree.
            let (mut punctual, mut resolved) = (Set::default(), Vec::new());
            for point in points.iter_mut().filter(|point| point.holder != NOBODY) {
                let (at, slack) = (point.start / 1000, LOOKBACK_SECONDS + point.millis() / 1000);
                let is_new = |place: JobRef| !last.0.contains(&Party::Job(place));
                let resolve = |party: Party| {
                    let Party::Labelled(owner) = party else { return Some(party) };
                    if Some(owner.hpc_job) == self.ambiguous {
                        return Some(Party::Ambiguous);
                    }
                    let distance = |run: Period| (run.from - at).max(at - run.to + 1).max(0);
                    let runs = self.by_label.get(&owner.hpc_job).into_iter().flatten();
                    let Some(&(place, run)) = runs.min_by_key(|run| distance(run.1)) else { return Some(party) };
                    if (at - run.from).abs() <= slack && is_new(place) {
                        punctual.insert(place);
                    }
                    // An epilog that failed leaves the label on.
                    let is_stale =
                        at > run.to + slack && punctual.contains(&place) && self.jobs.get(place).end.is_known();
                    (!is_stale).then_some(Party::Job(place))
                };
                resolved.clear();
                resolved.extend(parties.of(point.holder).filter_map(resolve));
                if resolved != last.0 {
                    last = (resolved.clone(), parties.holder(resolved.iter().copied()));
                }
                point.holder = last.1;
            }
        }
    }

    fn measure_labelled(&mut self, device: &Device, points: &[Point], parties: &Parties) {
        let mut uses: Map<JobRef, Use> = Map::default();
        for run in points.chunk_by(|a, b| a.holder == b.holder) {
            for party in parties.of(run[0].holder) {
                if let Party::Job(job) = party {
                    let usage = uses.entry(job).or_default();
                    run.iter().for_each(|point| usage.add(point));
                }
            }
        }
        for (job, usage) in uses {
            let joined = self.joined.entry(job).or_default();
            joined.model = device.labels.model;
            joined.gpus.extend(self.jobs.get(job).run().and_then(|run| usage.measured(run)));
        }
    }
}
