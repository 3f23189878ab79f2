//! What there is to say about the prices in force.

use std::collections::BTreeSet;

use super::Workspace;
use crate::diagnostic::Code;

impl Workspace {
    pub(super) fn note_unpriced(&mut self) {
        if self.settings.pricing.gpu_hour.is_empty() {
            return;
        }
        let (models, mut is_used) = (&self.models, vec![false; self.models.spellings.len()]);
        let sampled = self.fleet.devices.iter().filter(|_| self.fleet.has_allocation);
        let held = self.ledger.entries.iter().map(|entry| entry.spelling);
        held.chain(sampled.map(|device| models.named(device.labels.model))).for_each(|id| is_used[id as usize] = true);
        let unpriced = models.spellings.iter().zip(is_used).filter(|(own, is_used)| *is_used && own.price.is_nan());
        let names = unpriced
            .map(|(own, _)| [&models.list[own.model].name, &own.text].into_iter().find(|name| !name.is_empty()));
        let names: BTreeSet<&str> = names.map(|name| name.map_or("GPUs of unknown model", String::as_str)).collect();
        if !names.is_empty() {
            self.notes.state(Code::Unpriced, &Vec::from_iter(names).join(", "));
        }
    }

    /// A file that changes one price and leaves out the currency would turn every bill into dollars.
    pub(super) fn note_lost_currency(&mut self) {
        let (mut named, mut former) = (None, None);
        for (file, change) in &self.changes {
            match change.key.as_str() {
                "pricing" => former = named.take().or(former).filter(|_| file.is_some()),
                "pricing.currency" => named = Some(change.value.trim()).filter(|code| !code.is_empty()),
                _ => {}
            }
        }
        let is_lost = |code: &&str| named.is_none() && !code.eq_ignore_ascii_case(&self.settings.pricing.currency);
        former.filter(is_lost).into_iter().for_each(|code| self.notes.state(Code::CurrencyChanged, code));
    }
}
