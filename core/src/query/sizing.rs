//! Which work would fit a smaller card or a MIG slice.

use super::grouper::Grouper;
use super::piece::Facts;
use super::{By, Scope, rank_by, ratio};
use crate::engine::ledger::Holder;
use crate::fleet::Standing;
use crate::groups::Groups;
use crate::model::{Evidence, hardware};

/// Room to leave above a peak.
pub const HEADROOM: f64 = 1.2;
/// MIG profiles of a seven-slice card, as (compute slices, share of the memory).
pub const SLICES: [(u32, f64); 3] = [(1, 0.125), (2, 0.25), (3, 0.5)];
/// The memory of a card that counts as small.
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
    pub model: String,
    pub measured: f64,
    pub unused: f64,
    pub slices: [f64; SLICES.len()],
    pub whole: f64,
    /// Overlaps the slices.
    pub small_card: f64,
}

impl Sizing {
    /// Some of its hours as a share of all.
    pub fn share(&self, hours: f64) -> Option<f64> {
        ratio(hours, self.measured)
    }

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

/// One holder's time on one GPU.
#[derive(Default)]
struct Stay {
    model: u32,
    hours: f64,
    working_hours: f64,
    /// Those weighted by activity.
    activity_hours: f64,
    peak_mib: f32,
    peak_share: f32,
}

/// Judges each holder's time on each whole card by its peak memory and its mean activity while it worked.
pub fn by_model(scope: &Scope) -> Vec<Sizing> {
    let is_from_jobstats =
        |holder: Holder| holder.job().is_some_and(|place| scope.jobs().get(place).evidence == Evidence::Jobstats);
    let (mut grouper, mut stays) =
        (Grouper::new(scope, &[By::GpuModel.into()], None), Groups::<(Holder, u32), Stay>::default());
    grouper.scan(Facts::Samples, &mut |pieces, _| {
        for (piece, span) in pieces.iter().filter_map(|piece| Some((piece, scope.span_of(Facts::Samples, piece)?))) {
            let is_whole = scope.fleet().devices[span.device as usize].weight == 1.0;
            let is_held = piece.holder != Holder::of_other(0) && span.standing != Standing::Unevidenced;
            if is_whole
                && is_held
                && !span.activity.is_nan()
                && !span.peak_memory_share.is_nan()
                && !is_from_jobstats(piece.holder)
            {
                let stay = stays.entry((piece.holder, span.device));
                (stay.model, stay.hours) = (piece.group, stay.hours + piece.amount);
                (stay.peak_mib, stay.peak_share) =
                    (stay.peak_mib.max(span.peak_memory), stay.peak_share.max(span.peak_memory_share));
                if !span.class.is_wasteful() {
                    stay.working_hours += piece.amount;
                    stay.activity_hours += piece.amount * f64::from(span.activity);
                }
            }
        }
    });
    let mut models = vec![Sizing::default(); grouper.count()];
    for (_, stay) in stays.list {
        let activity = ratio(stay.activity_hours, stay.working_hours).unwrap_or(0.0);
        models[stay.model as usize].add(stay.hours, activity, stay.peak_mib.into(), stay.peak_share.into());
    }
    grouper.scan(Facts::Jobs, &mut |pieces, count| {
        models.resize(count, Sizing::default());
        for piece in pieces
            .iter()
            .filter(|own| is_from_jobstats(own.holder) && scope.models().spelling(own.spelling).cards == 1.0)
        {
            let hours = scope.jobs().get(piece.row).elapsed.real().unwrap_or(0.0) / 3600.0 * piece.amount;
            for gpu in scope.jobs().readings(piece.row) {
                if let [Some(percent), Some(peak), Some(total)] =
                    [gpu.utilization, gpu.peak_memory, gpu.total_memory].map(|own| own.real())
                {
                    models[piece.group as usize].add(hours, percent / 100.0, peak, peak / total);
                }
            }
        }
    });
    let keys = grouper.into_keys();
    for (sizing, group) in models.iter_mut().zip(0..) {
        sizing.model = keys.value(group, 0).label(scope);
        if !may_have_mig(&sizing.model) {
            sizing.whole += std::mem::take(&mut sizing.slices).iter().sum::<f64>();
        }
    }
    models.retain(|sizing| sizing.measured > 0.0);
    rank_by(&mut models, |sizing| sizing.measured);
    models
}

/// The share of the hours on cards with MIG that would fit a slice.
pub fn sliceable_share(models: &[Sizing]) -> Option<f64> {
    let with_mig = || models.iter().filter(|sizing| may_have_mig(&sizing.model));
    ratio(with_mig().flat_map(|sizing| sizing.slices).sum(), with_mig().map(|sizing| sizing.measured).sum())
}
