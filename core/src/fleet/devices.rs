//! Tells which series belong to one GPU.

use super::partitions::Partitions;
use super::shadow::{Shadows, metrics_of};
use super::{AllSeries, Class, claims};
use crate::diagnostic::{Code, Diagnostics};
use crate::model::{DeviceLabels, JobTable, Map, Metric, Name, Names, Owner, Series, Set, hardware, hostlist};
use crate::sorting::Order;
use crate::time::Period;

/// Two cards that overlap for no longer are one that replaced the other.
const LOOKBACK_SECONDS: i64 = 3600;

/// A card, or one MIG instance or partition of a card.
#[derive(Default)]
pub struct Device {
    pub labels: DeviceLabels,
    /// As the aliases of a bundle have it; [`Device::name`] gives it in other names.
    pub label: String,
    /// The node without its domain; empty if the labels name no one node.
    pub host: String,
    pub card: u32,
    /// Its share of the card.
    pub weight: f64,
    pub series: Vec<usize>,
    /// The series that say who held it, and measure nothing.
    pub claims: Vec<usize>,
    metrics: [bool; Metric::COUNT],
    pub sampled: Option<Period>,
    /// The longest of the samples that count, in milliseconds; 0 if no series has a duration.
    pub step: i64,
    /// While the card is split, its instances stand for it.
    pub split: Option<Period>,
    /// Of an AMD card.
    pub is_partition: bool,
    /// Its activity reads 0 whatever it does.
    pub is_silent: bool,
    /// It has no samples while it is free, so they do not tell how many GPUs there are.
    pub is_seen_only_held: bool,
    /// What its [`Metric::JobActivity`] is.
    has_sm_as_activity: bool,
}

impl Device {
    pub fn has(&self, metric: Metric) -> bool {
        self.metrics[metric as usize]
    }

    /// The reading that a series' metric gives.
    pub fn reading_of(&self, metric: Metric) -> Metric {
        match metric {
            Metric::JobActivity if self.has_sm_as_activity => Metric::Sm,
            Metric::JobActivity => Metric::GpuUtil,
            Metric::MemoryShare => Metric::MemoryUsed,
            _ => metric,
        }
    }

    /// All that its series and claims name.
    pub fn owners(&self, all: &AllSeries) -> impl Iterator<Item = Owner> {
        self.series.iter().chain(&self.claims).map(|&index| all[index].1.owner)
    }

    /// Works out the readings that follow from other metrics.
    fn derive_readings(&mut self) {
        if self.has(Metric::JobActivity) {
            self.is_seen_only_held = !self.has_prof() && !self.has(Metric::GpuUtil);
            self.has_sm_as_activity = self.is_seen_only_held && self.has(Metric::Tensor);
            self.metrics[self.reading_of(Metric::JobActivity) as usize] = true;
        }
        self.metrics[Metric::MemoryUsed as usize] |= self.has(Metric::MemoryShare) && self.has(Metric::MemoryTotal);
    }

    pub fn has_prof(&self) -> bool {
        self.has(Metric::Sm) || self.has(Metric::Graphics)
    }

    /// Whether it has the metrics by which a sample can be in a class.
    pub fn can_show(&self, class: Class) -> bool {
        let has_memory =
            self.has(Metric::MemoryUsed) && (self.has(Metric::MemoryTotal) || self.has(Metric::MemoryFree));
        match class {
            Class::Productive | Class::Low => self.has_prof(),
            Class::Ghost => self.has(Metric::Sm) && self.has(Metric::Graphics),
            Class::Parked => self.has_prof() && has_memory,
            _ => true,
        }
    }

    pub fn name(&self, names: &Names) -> String {
        format!("{} {}", names.text(self.labels.node), self.name_on_host(names)).trim().to_owned()
    }

    /// Without its host, if that is the host of all.
    pub fn name_among(&self, all: &[Device], names: &Names) -> String {
        if all.iter().all(|own| own.labels.node == self.labels.node) {
            self.name_on_host(names)
        } else {
            self.name(names)
        }
    }

    fn name_on_host(&self, names: &Names) -> String {
        let [index, uuid, instance] =
            [self.labels.index, self.labels.uuid, self.labels.mig_instance].map(|name| names.text(name));
        let card = match () {
            _ if index.parse::<u32>().is_ok() => format!("GPU {index}"),
            _ if !index.is_empty() => index.to_owned(),
            _ => uuid.chars().take(12).collect(),
        };
        let instance = match () {
            _ if instance.is_empty() || index.starts_with("GPU-I") || card.starts_with("MIG-") => String::new(),
            _ if self.is_partition => format!(" partition {instance}"),
            _ => format!(" MIG {instance}"),
        };
        format!("{card}{instance}").trim().to_owned()
    }
}

pub fn find(all: &AllSeries, jobs: &JobTable, names: &Names, notes: &mut Diagnostics) -> Vec<Device> {
    let sampled = || all.iter().map(|series| &series.1).enumerate().filter(|series| series.1.is_sampled());
    let partitions = Partitions::new(sampled().map(|series| series.1.device), names);
    let with_both = sampled().map(|series| partitions.settled(series.1.device));
    let with_both =
        with_both.filter(|own| own.uuid.is_some() && own.index.is_some() && partitions.count(own).is_none());
    let uuids: Map<(Name, Name), Name> = with_both.map(|labels| ((labels.node, labels.index), labels.uuid)).collect();
    let (mut cards, mut places, mut devices) = (Map::default(), Map::default(), Vec::new());
    for (index, series) in sampled() {
        let labels = partitions.settled(series.device);
        let uuid = labels.uuid.or(uuids.get(&(labels.node, labels.index)).copied().unwrap_or_default());
        let (card_count, parts) = (cards.len() as u32, partitions.count(&labels));
        let key = match () {
            _ if uuid.is_none() => (uuid, labels.node, labels.index),
            // A log numbers its cards, so the same number is another card on another host.
            _ if parts.is_some() => (uuid, labels.node, Name::NONE),
            _ => (uuid, Name::NONE, Name::NONE),
        };
        let card = *cards.entry(key).or_insert(card_count);
        let place = *places.entry((card, labels.mig_instance, labels.mig_profile)).or_insert_with(|| {
            let (weight, is_silent) = (1.0 / f64::from(parts.unwrap_or(1)), partitions.is_silent(&labels));
            devices.push(Device {
                labels,
                card,
                weight,
                is_partition: parts.is_some(),
                is_silent,
                ..Device::default()
            });
            devices.len() - 1
        });
        let device = &mut devices[place];
        let DeviceLabels { uuid: known_uuid, node, index: number, model, .. } = &mut device.labels;
        // The same choice whichever file came first.
        let pairs = [(known_uuid, uuid), (node, labels.node), (number, labels.index), (model, labels.model)];
        for (known, given) in pairs.into_iter().filter(|(known, given)| **known != *given) {
            *known = std::cmp::max_by_key(*known, given, |&name| {
                (name.is_some(), !hostlist::is_placeholder(names.text(name)), names.text(name))
            });
        }
        if let Some((first, last)) = series.times.bounds().filter(|_| series.step > 0) {
            let period = Period { from: first.div_euclid(1000), to: (last + series.step + 999).div_euclid(1000) };
            device.sampled = Some(device.sampled.map_or(period, |known| known.union(period)));
            device.series.push(index);
            for metric in series.metrics() {
                device.metrics[metric as usize] |= series.weighted(metric).any(|value| !value.0.is_nan());
            }
        }
    }
    claims::attach(&mut devices, all, jobs, names, notes);
    let mut split: Map<u32, Period> = Map::default();
    for device in &mut devices {
        device.derive_readings();
        let own = device.series.iter().map(|&index| &all[index].1);
        let shadows = Shadows::of(own.clone());
        let counts = |series: &&Series| {
            series.times.iter().any(|time| shadows.visible(metrics_of(series), series.step, time) != 0)
        };
        device.step = own.filter(counts).map(|series| series.step).max().unwrap_or(0);
        (device.label, device.host) = (device.name(names), hostlist::short_name(names.text(device.labels.node)));
        if device.labels.mig_instance.is_some() {
            match hardware::mig_profile(names.text(device.labels.mig_profile)) {
                Some(profile) => {
                    device.weight = hardware::card_share(&format!("{profile} {}", names.text(device.labels.model)))
                }
                None if device.is_silent => notes.note(Code::SilentPartition, "", 0, &device.label),
                None if device.is_partition => {}
                None => notes.note(Code::UnknownMigShare, "", 0, &device.label),
            }
            device.sampled.into_iter().for_each(|own| {
                _ = split.entry(device.card).and_modify(|known| *known = known.union(own)).or_insert(own)
            });
        }
    }
    for device in devices.iter_mut().filter(|device| device.labels.mig_instance.is_none()) {
        device.split = split.get(&device.card).copied();
    }
    forget_unknown_hosts(&mut devices, names, notes);
    devices.sort_by_cached_key(|device| {
        (device.host.clone(), device.label.len(), device.label.clone(), names.text(device.labels.uuid))
    });
    note_missing_metrics(&devices, notes);
    devices
}

/// How many GPUs of each host have no samples at all. `listed` are the sizes that sinfo gives.
pub fn unsampled(devices: &[Device], names: &Names, listed: &Map<String, usize>) -> Map<String, usize> {
    let hosts = || devices.chunk_by(|a, b| a.host == b.host).filter(|own| !own[0].host.is_empty());
    let indexes = |own: &[Device]| -> Set<u8> {
        own.iter().filter_map(|own| names.text(own.labels.index).parse().ok()).collect()
    };
    let mut sizes: Map<(Name, usize), usize> = Map::default();
    hosts().for_each(|own| *sizes.entry((own[0].labels.model, indexes(own).len())).or_default() += 1);
    let missing = |own: &[Device]| {
        let indexes = indexes(own);
        let skipped = indexes.iter().max().map_or(0, |&highest| usize::from(highest) + 1 - indexes.len());
        // Three or seven cards, where other nodes of the model have four or eight, are most likely one that fell off.
        let is_one_short =
            matches!(indexes.len(), 3 | 7) && sizes.contains_key(&(own[0].labels.model, indexes.len() + 1));
        listed.get(&own[0].host).map_or(skipped.max(is_one_short.into()), |size| size.saturating_sub(own.len()))
    };
    hosts().map(|own| (own[0].host.clone(), missing(own))).filter(|(_, count)| *count > 0).collect()
}

/// A host that has two cards with one index at one time is several hosts under one name.
fn forget_unknown_hosts(devices: &mut [Device], names: &Names, notes: &mut Diagnostics) {
    let mut places: Map<(&str, Name), Vec<(Period, u32)>> = Map::default();
    for device in devices.iter().filter(|device| device.labels.index.is_some() && !device.host.is_empty()) {
        let place = places.entry((&device.host, device.labels.index)).or_default();
        place.extend(device.sampled.map(|sampled| (sampled, device.card)));
    }
    let has_clash = |own: &mut Vec<(Period, u32)>| {
        own.order_by_key(|(sampled, card)| (sampled.from, *card));
        own.windows(2).any(|pair| pair[0].1 != pair[1].1 && pair[0].0.intersect(pair[1].0).seconds() > LOOKBACK_SECONDS)
    };
    let shared = places.into_iter().filter_map(|((host, _), mut own)| has_clash(&mut own).then(|| host.to_owned()));
    let shared: Set<String> = shared.collect();
    for device in devices.iter_mut().filter(|device| shared.contains(&device.host)) {
        notes.note(Code::UnknownNode, "several nodes share its name", 0, names.text(device.labels.node));
        device.host.clear();
    }
}

fn note_missing_metrics(devices: &[Device], notes: &mut Diagnostics) {
    type Test<'a> = &'a dyn Fn(&Device) -> bool;
    let checks: [(Code, Test); 4] = [
        (Code::NoProfMetrics, &|device| !device.has_prof()),
        (Code::NoSmActive, &|device| device.has_prof() && !device.has(Metric::Sm)),
        (Code::NoGrActive, &|device| device.has_prof() && !device.has(Metric::Graphics)),
        (Code::NoMemoryMetrics, &|device| device.has_prof() && !device.can_show(Class::Parked)),
    ];
    let cards = |test: Test| {
        let lacking = devices.iter().filter(|device| device.step > 0 && device.split.is_none() && test(device));
        lacking.map(|device| device.card).collect::<Set<_>>().len()
    };
    if devices.iter().any(|device| device.is_seen_only_held) {
        notes.state(Code::OnlyHeldGpus, "");
    }
    for (code, is_lacking) in checks {
        match (cards(is_lacking), cards(&|_| true)) {
            (0, _) => {}
            (lacking, all) if lacking == all => notes.state(code, "any GPU"),
            (lacking, all) => notes.state(code, &format!("{lacking} of {all} GPUs")),
        }
    }
}
