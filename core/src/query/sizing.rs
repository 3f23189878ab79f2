//! Which work would fit a smaller card or a MIG slice.

use super::tally::Groups;
use super::{Scope, rank_by};
use crate::fleet::{Party, Standing};
use crate::model::{Evidence, Name, hardware};

/// Room to leave above a peak.
pub const HEADROOM: f64 = 1.2;
/// MIG profiles of a seven-slice card, as (compute slices, share of the memory).
pub const SLICES: [(u32, f64); 3] = [(1, 0.125), (2, 0.25), (3, 0.5)];
pub const SMALL_CARD_GIB: f64 = 24.0;
/// A small card has roughly this much of a large one's compute.
const SMALL_CARD_ACTIVITY: f64 = 0.3;

/// A smaller home for a workload that is idle and holds this much memory.
pub fn smaller_than(model: &str, peak_mib: f64) -> Option<String> {
    let (card, needed) = (f64::from(hardware::memory_gib(model)?), peak_mib / 1024.0 * HEADROOM);
    let slice = SLICES.iter().find(|slice| needed <= card * slice.1).filter(|_| hardware::has_mig(model));
    let slice = slice.map(|(slices, share)| format!("a {slices}g.{:.0}gb MIG slice", card * share));
    slice.or_else(|| (needed <= SMALL_CARD_GIB && card > SMALL_CARD_GIB).then(|| format!("a {SMALL_CARD_GIB} GB card")))
}

/// A name that says nothing of the hardware leaves it open.
pub fn may_have_mig(model: &str) -> bool {
    let is_unknown = |model: &str| !hardware::words(model).iter().any(|word| hardware::is_hardware_word(word));
    hardware::mix_parts(model).iter().all(|part| hardware::has_mig(part.0) || is_unknown(part.0))
}

/// GPU-hours of one model. `unused`, `slices` and `whole` add up to `measured`.
#[derive(Clone, Default)]
pub struct Sizing {
    pub measured: f64,
    pub unused: f64,
    pub slices: [f64; SLICES.len()],
    pub whole: f64,
    /// Overlaps the slices.
    pub small_card: f64,
}

impl Sizing {
    fn add(&mut self, hours: f64, activity: f64, peak_mib: f64, peak_share: f64) {
        if activity.is_nan() || peak_share.is_nan() {
            return;
        }
        self.measured += hours;
        let slice =
            SLICES.iter().position(|slice| peak_share * HEADROOM <= slice.1 && activity <= f64::from(slice.0) / 7.0);
        match slice {
            Some(0) if activity == 0.0 => return self.unused += hours,
            Some(slice) => self.slices[slice] += hours,
            None => self.whole += hours,
        }
        let is_large_card = peak_mib / peak_share > SMALL_CARD_GIB * 1024.0 * 1.05;
        if is_large_card && peak_mib * HEADROOM <= SMALL_CARD_GIB * 1024.0 && activity <= SMALL_CARD_ACTIVITY {
            self.small_card += hours;
        }
    }
}

/// Judges each owner's time on each GPU by its peak memory and its mean activity while it worked.
pub fn by_model(scope: &Scope) -> Vec<(Name, Sizing)> {
    #[derive(Default)]
    struct Stay {
        hours: f64,
        working: (f64, f64),
        peak: (f32, f32),
    }
    let is_from_jobstats =
        |party: Party| matches!(party, Party::Job(place) if scope.jobs().get(place).evidence == Evidence::Jobstats);
    let mut stays = Groups::<(u32, u32), Stay>::default();
    scope.each_share(&mut |share| {
        let (span, party) = (share.span, scope.party(share.party));
        let is_measured = !span.activity.is_nan() && !span.peak_memory_share.is_nan() && share.device.weight == 1.0;
        if is_measured && party != Party::Nobody && span.standing != Standing::Unevidenced && !is_from_jobstats(party) {
            let stay = stays.entry((share.party, span.device));
            stay.hours += share.hours;
            stay.peak = (stay.peak.0.max(span.peak_memory), stay.peak.1.max(span.peak_memory_share));
            if !span.class.is_wasteful() {
                stay.working = (stay.working.0 + share.hours * f64::from(span.activity), stay.working.1 + share.hours);
            }
        }
    });
    let mut models = Groups::<Name, Sizing>::default();
    scope.each_job(|place, job, share| {
        if job.evidence != Evidence::Jobstats {
            return;
        }
        let hours = job.elapsed.real().unwrap_or(0.0) / 3600.0 * share;
        for gpu in scope.jobs().readings(place) {
            if let (Some(percent), Some(peak), Some(total)) =
                (gpu.utilization.real(), gpu.peak_memory.real(), gpu.total_memory.real())
            {
                models.entry(job.gpu_model).add(hours, percent / 100.0, peak, peak / total);
            }
        }
    });
    // Slurm says h100 where DCGM says NVIDIA H100 80GB HBM3. The shorter name is true of both.
    let of_slurm: Vec<Name> = models.list.iter().map(|model| model.0).collect();
    let common_name = |model: Name| {
        let fitting = of_slurm.iter().filter(|&&name| hardware::contains_words(scope.text(model), scope.text(name)));
        fitting.max_by_key(|&&name| scope.text(name).len()).copied().unwrap_or(model)
    };
    let names: Vec<Name> = scope.fleet().devices.iter().map(|device| common_name(device.labels.model)).collect();
    for ((_, device), stay) in stays.list {
        let activity = super::ratio(stay.working.0, stay.working.1).unwrap_or(0.0);
        models.entry(names[device as usize]).add(stay.hours, activity, stay.peak.0.into(), stay.peak.1.into());
    }
    models.list.retain(|model| model.1.measured > 0.0);
    for (_, sizing) in models.list.iter_mut().filter(|model| !may_have_mig(scope.text(model.0))) {
        sizing.whole += std::mem::take(&mut sizing.slices).iter().sum::<f64>();
    }
    rank_by(&mut models.list, |model| model.1.measured);
    models.list
}
