//! Which work would fit a smaller card or a MIG slice.

use super::grouper::Grouper;
use super::piece::Facts;
use super::{By, Scope, rank_by, ratio};
use crate::engine::SpellingId;
use crate::engine::ledger::Holder;
use crate::fleet::Standing;
use crate::groups::Groups;
use crate::model::cards::Card;
use crate::model::{Evidence, hardware};

/// Room to leave above a peak.
pub const HEADROOM: f64 = 1.2;
/// The compute slices of the profiles that work is tried on.
pub const SLICES: [u32; 3] = [1, 2, 3];
/// The memory of a card that counts as small.
pub const SMALL_CARD_GIB: f64 = 24.0;
/// A small card has roughly this much of a large one's compute.
const SMALL_CARD_ACTIVITY: f64 = 0.3;

/// Something less than a card.
pub struct Smaller {
    /// `a 2g.20gb MIG slice`
    pub name: String,
    /// The share of the card's compute that it has.
    pub compute: f64,
    pub is_slice: bool,
}

/// What has room for so much memory and mean activity, the smallest first. `card_mib` is the card's size as measured.
pub fn smaller_than(model: &str, card_mib: Option<f64>, peak_mib: f64, activity: f64) -> Vec<Smaller> {
    let (card, needed) = (Card::named(model, card_mib), peak_mib / 1024.0 * HEADROOM);
    let profiles =
        card.into_iter().flat_map(|card| card.profiles.iter().zip(SLICES).map(|(&gib, own)| (gib, own, card.slices)));
    let slices = profiles.filter(|&(gib, ..)| needed <= f64::from(gib)).map(|(gib, own, all)| Smaller {
        name: format!("a {own}g.{gib}gb MIG slice"),
        compute: f64::from(own) / f64::from(all),
        is_slice: true,
    });
    let gib = card.map(|card| card.memory_gib).filter(|&gib| gib > 0).or(hardware::memory_gib(model));
    let small_card = (needed <= SMALL_CARD_GIB && gib.is_some_and(|gib| f64::from(gib) > SMALL_CARD_GIB)).then(|| {
        Smaller { name: format!("a {SMALL_CARD_GIB} GB card"), compute: SMALL_CARD_ACTIVITY, is_slice: false }
    });
    slices.chain(small_card).filter(|own| activity <= own.compute).collect()
}

/// The compute slices of a model, and its 1g profile's share of the memory. An unknown model is taken to be an A100.
fn slicing(model: &str) -> (u32, f64) {
    match Card::variants(model).next().map_or(0, |card| card.slices) {
        0 | 7 => (7, 0.125),
        slices => (slices, 1.0 / f64::from(slices)),
    }
}

/// Whether a model has a profile of so many slices that is less than the whole card.
pub fn has_profile(model: &str, slices: u32) -> bool {
    may_have_mig(model) && 2 * slices <= slicing(model).0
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
    slicing: (u32, f64),
    group: u32,
}

impl Sizing {
    /// Some of its hours as a share of all.
    pub fn share(&self, hours: f64) -> Option<f64> {
        ratio(hours, self.measured)
    }

    /// Learns how its model is sliced, from the first GPU that is judged.
    fn of(&mut self, scope: &Scope, spelling: SpellingId) -> &mut Sizing {
        if self.slicing.0 == 0 {
            self.slicing = slicing(&scope.models().model(spelling).names.join(" "));
        }
        self
    }

    fn add(&mut self, hours: f64, activity: f64, peak_mib: f64, peak_share: f64) {
        self.measured += hours;
        let (all, smallest) = self.slicing;
        // A 3g profile has twice the memory of a 2g.
        let fits = |&own: &u32| {
            2 * own <= all
                && peak_share * HEADROOM <= smallest * f64::from(own.next_power_of_two())
                && activity <= f64::from(own) / f64::from(all)
        };
        let slice = SLICES.iter().position(fits);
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
    spelling: SpellingId,
    hours: f64,
    working_hours: f64,
    /// Those weighted by activity.
    activity_hours: f64,
    peak_mib: f32,
    peak_share: f32,
}

/// Largest first.
pub fn by_model(scope: &Scope) -> Vec<Sizing> {
    judge(scope, &mut |_, _, _| {})
}

/// Each holder's part of the hours that were judged on one model.
pub fn holders_on(scope: &Scope, model: &str) -> Vec<(Holder, f64)> {
    let mut hours = Groups::<(u32, Holder), f64>::default();
    let models = judge(scope, &mut |group, holder, own| *hours.entry((group, holder)) += own);
    let wanted = models.iter().find(|sizing| sizing.model == model).map(|sizing| sizing.group);
    let on_model = hours.list.into_iter().filter(|((group, _), _)| Some(*group) == wanted);
    on_model.map(|((_, holder), hours)| (holder, hours)).collect()
}

/// Judges each holder's time on each whole card by its peak memory and its mean activity while it worked.
/// `note` is told the model's group, the holder and the hours of each.
fn judge(scope: &Scope, note: &mut dyn FnMut(u32, Holder, f64)) -> Vec<Sizing> {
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
                (stay.model, stay.spelling, stay.hours) = (piece.group, piece.spelling, stay.hours + piece.amount);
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
    for ((holder, _), stay) in stays.list {
        note(stay.model, holder, stay.hours);
        let activity = ratio(stay.activity_hours, stay.working_hours).unwrap_or(0.0);
        let sizing = models[stay.model as usize].of(scope, stay.spelling);
        sizing.add(stay.hours, activity, stay.peak_mib.into(), stay.peak_share.into());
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
                    && !(peak / total).is_nan()
                {
                    note(piece.group, piece.holder, hours);
                    models[piece.group as usize].of(scope, piece.spelling).add(
                        hours,
                        percent / 100.0,
                        peak,
                        peak / total,
                    );
                }
            }
        }
    });
    let keys = grouper.into_keys();
    for (sizing, group) in models.iter_mut().zip(0..) {
        (sizing.model, sizing.group) = (keys.value(group, 0).label(scope), group);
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
