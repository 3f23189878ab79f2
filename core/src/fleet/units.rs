//! How much of a card one unit of a Kubernetes resource is.

use super::{AllSeries, Device};
use crate::model::{Map, Name, Names, Series, hardware, hostlist};

/// Some devices, for their mean share of a card.
#[derive(Clone, Copy, Default)]
struct Mean {
    cards: f64,
    devices: f64,
    has_whole_card: bool,
}

impl Mean {
    fn add(&mut self, device: &Device) {
        (self.cards, self.devices) = (self.cards + device.weight, self.devices + 1.0);
        self.has_whole_card |= device.weight == 1.0;
    }

    fn of_slices(&self) -> f64 {
        if self.has_whole_card || self.devices == 0.0 { 1.0 } else { self.cards / self.devices }
    }
}

/// What the samples tell of the GPUs that pods and nodes have.
pub struct Units<'a> {
    names: &'a Names,
    /// By namespace and pod.
    pods: Map<(Name, Name), Mean>,
    hosts: Map<&'a str, (Mean, Name)>,
    all: Mean,
}

impl<'a> Units<'a> {
    pub fn new(devices: &'a [Device], series: &AllSeries, names: &'a Names) -> Self {
        let mut units = Units { names, pods: Map::default(), hosts: Map::default(), all: Mean::default() };
        for device in devices.iter().filter(|device| device.split.is_none()) {
            let (mean, model) = units.hosts.entry(&device.host).or_default();
            mean.add(device);
            *model = model.or(device.labels.model);
            units.all.add(device);
            for owner in device.series.iter().map(|&index| series[index].1.owner).filter(|owner| owner.pod.is_some()) {
                units.pods.entry((owner.namespace, owner.pod)).or_default().add(device);
            }
        }
        units
    }

    /// The cards in one unit of a series of requests. Under MIG's `single` strategy a slice is asked for as a plain GPU.
    pub fn cards(&self, series: &Series) -> f64 {
        if series.device.mig_profile.is_none() && self.all.cards == self.all.devices {
            return 1.0;
        }
        let host = self.hosts.get(hostlist::short_name(self.names.text(series.device.node)).as_str());
        if series.device.mig_profile.is_some() {
            let model = host.map_or("", |(_, model)| self.names.text(*model));
            return hardware::card_share(&format!("{model} {}", self.names.text(series.device.mig_profile)));
        }
        let of_pod = self.pods.get(&(series.owner.namespace, series.owner.pod));
        of_pod.or(host.map(|(mean, _)| mean)).unwrap_or(&self.all).of_slices()
    }
}
