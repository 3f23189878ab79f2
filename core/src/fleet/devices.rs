//! Tells which series belong to one GPU.

use super::shadow::{Shadows, metrics_of};
use super::{AllSeries, Class};
use crate::diagnostic::{Code, Diagnostics};
use crate::model::{DeviceLabels, Map, Metric, Name, Names, Series, Set, hardware, hostlist};
use crate::sorting::Order;
use crate::time::Period;

/// Two cards that overlap for no longer are one that replaced the other.
const LOOKBACK_SECONDS: i64 = 3600;

/// A card, or one MIG instance of a card.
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
    metrics: [bool; Metric::COUNT],
    pub sampled: Option<Period>,
    /// The longest of the samples that count, in milliseconds; 0 if no series has a duration.
    pub step: i64,
    /// While the card is split, its instances stand for it.
    pub split: Option<Period>,
}

impl Device {
    pub fn has(&self, metric: Metric) -> bool {
        self.metrics[metric as usize]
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
        let [node, index, uuid, instance] =
            [self.labels.node, self.labels.index, self.labels.uuid, self.labels.mig_instance]
                .map(|name| names.text(name));
        let card = match () {
            _ if index.parse::<u32>().is_ok() => format!("GPU {index}"),
            _ if !index.is_empty() => index.to_owned(),
            _ => uuid.chars().take(12).collect(),
        };
        let instance =
            if instance.is_empty() || index.starts_with("GPU-I") { String::new() } else { format!(" MIG {instance}") };
        format!("{node} {card}{instance}").trim().to_owned()
    }
}

pub fn find(all: &AllSeries, names: &Names, notes: &mut Diagnostics) -> Vec<Device> {
    let sampled = || all.iter().map(|series| &series.1).enumerate().filter(|series| series.1.is_of_device());
    let with_both =
        sampled().map(|series| series.1.device).filter(|labels| labels.uuid.is_some() && labels.index.is_some());
    let uuids: Map<(Name, Name), Name> = with_both.map(|labels| ((labels.node, labels.index), labels.uuid)).collect();
    let (mut cards, mut places, mut devices) = (Map::default(), Map::default(), Vec::new());
    for (index, series) in sampled() {
        let labels = series.device;
        let uuid = labels.uuid.or(uuids.get(&(labels.node, labels.index)).copied().unwrap_or_default());
        let card_count = cards.len() as u32;
        let card = *cards
            .entry(if uuid.is_some() { (uuid, Name::NONE, Name::NONE) } else { (uuid, labels.node, labels.index) })
            .or_insert(card_count);
        let place = *places.entry((card, labels.mig_instance, labels.mig_profile)).or_insert_with(|| {
            let (label, host, metrics, series) = Default::default();
            devices.push(Device {
                labels,
                label,
                host,
                card,
                weight: 1.0,
                series,
                metrics,
                sampled: None,
                step: 0,
                split: None,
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
    let mut split: Map<u32, Period> = Map::default();
    for device in &mut devices {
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
    for (code, is_lacking) in checks {
        match (cards(is_lacking), cards(&|_| true)) {
            (0, _) => {}
            (lacking, all) if lacking == all => notes.state(code, "any GPU"),
            (lacking, all) => notes.state(code, &format!("{lacking} of {all} GPUs")),
        }
    }
}
