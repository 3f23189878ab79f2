//! Tells which series belong to one GPU.

use super::shadow::{Shadows, metrics_of};
use super::{AllSeries, Class};
use crate::diagnostic::{Code, Diagnostics};
use crate::model::{DeviceLabels, Map, Metric, Name, Names, Series, Set, hardware, hostlist};
use crate::time::Period;

/// A card, or one MIG instance of a card.
pub struct Device {
    pub labels: DeviceLabels,
    /// As the aliases of a bundle have it; [`Device::name`] gives it in other names.
    pub label: String,
    /// The node without its domain.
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
        for (known, given) in [(known_uuid, uuid), (node, labels.node), (number, labels.index), (model, labels.model)] {
            *known = std::cmp::max_by_key(*known, given, |&name| names.text(name));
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
            match hardware::mig_slices(names.text(device.labels.mig_profile)) {
                Some(slices) => {
                    device.weight =
                        (f64::from(slices) / f64::from(hardware::card_slices(names.text(device.labels.model)))).min(1.0)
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
    devices.sort_by_cached_key(|device| {
        (device.host.clone(), device.label.len(), device.label.clone(), names.text(device.labels.uuid))
    });
    note_missing_metrics(&devices, notes);
    devices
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
