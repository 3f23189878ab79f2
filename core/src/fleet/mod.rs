//! From samples to spans: who held each GPU, when, and in which class.

mod claims;
mod classify;
mod devices;
mod offset;
mod parties;
mod partitions;
mod requests;
mod shadow;
mod shared_node;
mod slurm;
mod surplus;
mod track;
mod units;

pub use classify::{Class, Span, Standing, reading};
pub use devices::Device;
pub use parties::{Parties, Party, workload};
pub use requests::{Request, Requests};
pub use slurm::AMBIGUOUS_LABEL;
pub use track::{Point, track};

use crate::diagnostic::{Code, Diagnostics};
use crate::model::{JobRef, JobTable, Map, Maybe, Name, Names, Series, SourceId, hostlist};
use crate::settings::Settings;
use crate::sorting::Order;
use crate::time::{DAY, Period};

/// Eight cards in seven instances each. The samples of no more devices are held in memory at once.
const LARGEST_NODE: usize = 56;

pub type AllSeries = [(SourceId, Series)];

/// What Slurm says of the cluster.
pub struct Records<'a> {
    pub jobs: &'a JobTable,
    /// When no other jobs ran, in order.
    pub complete: Vec<Period>,
    /// The GPUs of each host, where sinfo gives them.
    pub node_sizes: Map<String, usize>,
}

/// What telemetry measured of one job.
#[derive(Default)]
pub struct Joined {
    /// The mean utilization and peak memory of each GPU that was seen for most of the run.
    pub gpus: Vec<(f32, Maybe<f32>)>,
    pub model: Name,
}

/// All GPUs with telemetry, classed.
#[derive(Default)]
pub struct Fleet {
    /// Ordered by node and index.
    pub devices: Vec<Device>,
    /// Ordered by device and time.
    pub spans: Vec<Span>,
    pub parties: Parties,
    pub requests: Requests,
    pub joined: Map<JobRef, Joined>,
    /// Whether any time has allocation evidence. Without it there is no waste and no money.
    pub has_allocation: bool,
    /// Whether holders were inferred with more than the jobs and samples show: where an export ends, or a node's size.
    pub rests_on_context: bool,
    /// A zone under which jobs and samples would line up.
    pub fitting_zone: Option<String>,
    /// Spans end at every midnight and at these instants.
    pub cuts: Vec<i64>,
    pub notes: Diagnostics,
}

impl Fleet {
    pub fn build(series: &AllSeries, records: &Records, names: &Names, settings: &Settings, cuts: Vec<i64>) -> Fleet {
        let jobs = records.jobs;
        let mut fleet = Fleet { cuts, ..Fleet::default() };
        fleet.devices = devices::find(series, jobs, names, &mut fleet.notes);
        fleet.requests = Requests::of(series, &units::Units::new(&fleet.devices, series, names));
        let Some(sampled) = fleet.sampled() else {
            if !fleet.requests.list.is_empty() && fleet.devices.is_empty() {
                fleet.notes.state(Code::NoUtilization, "");
            }
            return fleet;
        };
        let labelled = || series.iter().map(|series| &series.1).filter(|series| series.is_of_device());
        let has_pod_labels = labelled().any(|series| series.owner.pod.is_some() || series.owner.namespace.is_some());
        let requested = fleet.requests.window_fitting(sampled, series, &mut fleet.notes);
        let by_node = requested.filter(|_| !has_pod_labels).map(|_| fleet.requests.by_node(names));
        let unsampled = devices::unsampled(&fleet.devices, names, &records.node_sizes);
        let mut slurm = slurm::Join::new(records, &fleet.devices, series, names, &unsampled, sampled);
        if let Some((hours, zone)) = offset::detect(&slurm, &fleet.devices, series, settings) {
            fleet.notes.state(Code::ZoneOffset, &format!("{hours:+} h, as if they were written in {zone}"));
            fleet.fitting_zone = Some(zone);
            slurm.placements.clear();
        } else if !jobs.is_empty() && slurm.window().is_none() {
            fleet.notes.state(Code::NotJoined, "");
        }
        if by_node.is_some() {
            fleet.notes.state(Code::NoPodLabels, "");
        }
        let is_unmatched = |device: &&Device| {
            let is_labelled = device.owners(series).any(|owner| owner.is_some());
            hostlist::is_placeholder(&device.host) && !is_labelled && !slurm.placements.contains_key(&device.host)
        };
        for device in fleet.devices.iter().filter(is_unmatched).filter(|_| !jobs.is_empty() || by_node.is_some()) {
            let node = names.text(device.labels.node);
            fleet.notes.note(Code::UnknownNode, "they give only the exporter's own name or address", 0, node);
        }
        // An export lists nothing for the idle hours at its ends, so its evidence reaches a little further.
        let widened = |period: Period| Period { from: period.from - DAY, to: period.to + DAY };
        let by_setting =
            (settings.labels_as_allocation && labelled().any(|series| series.owner.is_some())).then_some(Period::ALL);
        let evidence = classify::Windows {
            pods: by_setting.or(requested.map(widened)),
            jobs: by_setting.or(slurm.window().map(widened)),
        };

        let classifier = classify::Classifier::new(settings, &fleet.cuts, evidence);
        let is_inferred = |host: &String| {
            slurm.placements.contains_key(host) || by_node.as_ref().is_some_and(|nodes| nodes.contains_key(host))
        };
        let hosts = fleet.devices.chunk_by(|a, b| a.host == b.host);
        let groups = hosts.flat_map(|own| own.chunks(if is_inferred(&own[0].host) { own.len() } else { LARGEST_NODE }));
        let groups: Vec<&[Device]> = groups.collect();
        let pod_counts = fleet.requests.counts_by_pod();
        let mut first = 0;
        for devices in groups {
            let points = |device| track(device, series, Period::ALL, &mut fleet.parties, &mut fleet.notes);
            let mut tracks: Vec<Vec<Point>> = devices.iter().map(points).collect();
            devices
                .iter()
                .zip(&mut tracks)
                .for_each(|(device, points)| classifier.read(device, points, &mut fleet.notes));
            // Where GPUs could stand in for each other, their readings decide which does, and never their names.
            let mut order: Vec<usize> = (0..devices.len()).collect();
            order.order_by(|&a, &b| track::compare(&tracks[a], &tracks[b]));
            let ordered: Vec<&Device> = order.iter().map(|&index| &devices[index]).collect();
            let mut own: Vec<Vec<Point>> = order.iter().map(|&index| std::mem::take(&mut tracks[index])).collect();
            slurm.resolve_labels(&mut own, &mut fleet.parties);
            let allocated = |party: Party| match party {
                Party::Job(place) => slurm.allocated(place),
                Party::Labelled(owner) => requested.and(pod_counts.get(&(owner.namespace, owner.pod)).copied()),
                _ => None,
            };
            for party in surplus::release(&mut own, &mut fleet.parties, allocated) {
                let (kind, name) = match party {
                    Party::Job(place) => ("A job's ID", jobs.get(place).id().text(names)),
                    Party::Labelled(owner) => ("A pod's name", names.text(owner.pod).to_owned()),
                    _ => continue,
                };
                fleet.notes.note(Code::LabelBeyondAllocation, kind, 0, name);
            }
            slurm.attribute(&ordered, &mut own, &mut fleet.parties);
            if let Some(changes) = by_node.as_ref().and_then(|nodes| nodes.get(&devices[0].host)) {
                let unsampled = unsampled.get(&devices[0].host).copied().unwrap_or(0);
                requests::hold_busiest(changes, unsampled, &ordered, &mut own, &mut fleet.parties);
            }
            order.into_iter().zip(own).for_each(|(index, points)| tracks[index] = points);
            for (index, (device, points)) in devices.iter().zip(&tracks).enumerate() {
                let before = fleet.spans.len();
                classifier.add_spans((first + index) as u32, device.split, points, &fleet.parties, &mut fleet.spans);
                // Energy is weighed by the share of the card, and one partition has the power of them all.
                for span in fleet.spans[before..].iter_mut().filter(|_| device.is_partition) {
                    span.watts /= device.weight as f32;
                }
            }
            first += devices.len();
        }
        let is_complete = |run: Period| {
            let run = run.intersect(sampled);
            run.seconds() == 0 || records.complete.iter().any(|span| span.union(run) == *span)
        };
        fleet.rests_on_context = slurm.placements.iter().any(|(host, placements)| {
            unsampled.contains_key(host)
                || records.node_sizes.contains_key(host)
                || !placements.iter().all(|own| is_complete(own.run))
        });
        fleet.joined = slurm.finish();
        fleet.spans.shrink_to_fit();
        fleet.note_coverage(sampled);
        fleet
    }

    /// From the first sample to the end of the last, in whole seconds.
    pub fn sampled(&self) -> Option<Period> {
        self.devices.iter().filter_map(|device| device.sampled).reduce(Period::union)
    }

    pub fn cards(&self, is_selected: impl Fn(usize) -> bool) -> usize {
        let selected = self.devices.iter().enumerate().filter(|device| is_selected(device.0));
        selected.map(|device| device.1.card).collect::<crate::model::Set<_>>().len()
    }

    fn note_coverage(&mut self, sampled: Period) {
        let hours = |test: &dyn Fn(&Span) -> bool| -> f64 {
            self.spans
                .iter()
                .filter(|span| test(span))
                .map(|span| span.hours() * self.devices[span.device as usize].weight)
                .sum()
        };
        let unevidenced = hours(&|span| span.standing == Standing::Unevidenced && span.class != Class::NoData);
        let ambiguous = hours(&|span| self.parties.of(span.holder).any(|party| matches!(party, Party::Ambiguous)));
        self.has_allocation = self.spans.iter().any(|span| span.standing != Standing::Unevidenced);
        if unevidenced > 0.0 || !self.has_allocation {
            let what = if self.has_allocation {
                format!("{} GPU-hours", crate::format::amount(unevidenced))
            } else {
                "the samples".to_owned()
            };
            self.notes.state(Code::NoAllocation, &what);
        }
        if ambiguous > 0.0 {
            self.notes.state(Code::AmbiguousOwner, &crate::format::amount(ambiguous));
        }
        let partial = self.devices.iter().filter(|device| !device.is_seen_only_held).filter(|device| {
            device.sampled.is_some_and(|own| sampled.seconds() - own.seconds() > 2 + device.step / 500)
        });
        let partial: Vec<_> = partial.collect();
        self.notes.note_many(
            partial.len() as u64,
            Code::PartialPresence,
            "",
            0,
            partial.first().map_or("", |device| &device.label),
        );
    }
}
