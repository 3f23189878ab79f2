//! The compute partitions of AMD's cards. They stand where NVIDIA has MIG instances, with the mode as the profile.

use crate::model::{DeviceLabels, Map, Name, Names, hardware};

/// The most partitions that each card is seen or said to have, in each mode.
pub struct Partitions<'a> {
    names: &'a Names,
    counts: Map<(Name, Name, Name), u32>,
}

impl<'a> Partitions<'a> {
    pub fn new(all: impl Iterator<Item = DeviceLabels>, names: &'a Names) -> Self {
        let mut counts = Map::default();
        for labels in all.filter(|labels| labels.mig_instance.is_some()) {
            let Some(of_mode) = hardware::partitions(names.text(labels.mig_profile), names.text(labels.model)) else {
                continue;
            };
            let seen = names.text(labels.mig_instance).parse::<u8>().map_or(0, |id| u32::from(id) + 1);
            let count: &mut u32 = counts.entry(key(&labels)).or_default();
            *count = (*count).max(of_mode).max(seen);
        }
        Partitions { names, counts }
    }

    /// The labels, less those of a partition where that is all of its card.
    pub fn settled(&self, labels: DeviceLabels) -> DeviceLabels {
        match self.count(&labels) {
            Some(1) => DeviceLabels { uuid: Name::NONE, mig_instance: Name::NONE, mig_profile: Name::NONE, ..labels },
            _ => labels,
        }
    }

    /// `None` if these are not the labels of a partition.
    pub fn count(&self, labels: &DeviceLabels) -> Option<u32> {
        self.counts.get(&key(labels)).copied().filter(|_| labels.mig_instance.is_some())
    }

    /// Only the first partition reports the card's activity and power. The others write zeros.
    pub fn is_silent(&self, labels: &DeviceLabels) -> bool {
        self.count(labels).is_some() && self.names.text(labels.mig_instance) != "0"
    }
}

fn key(labels: &DeviceLabels) -> (Name, Name, Name) {
    (labels.node, labels.uuid.or(labels.index), labels.mig_profile)
}
