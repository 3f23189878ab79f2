//! Each run of waste, with its holder and what to do about it. The runs add up to the waste.

use super::coder::Cut;
use super::piece::{Facts, Side};
use super::scan::Scan;
use super::{Scope, is_interactive, sizing};
use crate::engine::SpellingId;
use crate::engine::ledger::{Class, Doubt, Holder, UNDATED};
use crate::fleet::{self, Device, Party, Span};
use crate::model::Evidence;
use crate::time::Period;

/// Wasted GPU-hours, in the order of [`Class::WASTEFUL`].
#[derive(Clone, Copy, Default)]
pub struct Mix(pub [f64; 3]);

impl Mix {
    pub fn hours(self, class: Class) -> f64 {
        Class::WASTEFUL.into_iter().zip(self.0).find(|(own, _)| *own == class).map_or(0.0, |(_, hours)| hours)
    }

    /// Those with any hours, most first.
    pub fn classes(self) -> Vec<Class> {
        let mut classes: Vec<Class> = Class::WASTEFUL.into_iter().filter(|&class| self.hours(class) > 0.0).collect();
        super::rank_by(&mut classes, |&class| self.hours(class));
        classes
    }

    /// `9 ghost + 3 idle`
    pub fn text(self) -> String {
        let part = |class: Class| format!("{} {}", crate::format::amount(self.hours(class)), class.key());
        self.classes().into_iter().map(part).collect::<Vec<_>>().join(" + ")
    }

    fn largest(self) -> Class {
        Class::WASTEFUL.into_iter().max_by(|&a, &b| self.hours(a).total_cmp(&self.hours(b))).unwrap_or(Class::Idle)
    }
}

/// Unbroken waste of one holder, on one GPU or on several at once.
#[derive(Clone)]
pub struct Finding {
    /// `None` on a shared node, where it is one of several jobs.
    pub holder: Option<Holder>,
    /// Milliseconds, clipped to the filter's period.
    from: i64,
    to: i64,
    /// Those that telemetry saw it on. Empty if it is from the job's own record.
    pub devices: Vec<u32>,
    pub evidence: Evidence,
    spelling: SpellingId,
    /// The class with the most hours.
    pub class: Class,
    pub hours: f64,
    pub mix: Mix,
    /// NaN without a price.
    pub cost: f64,
    /// Of any one GPU during the run, in MiB.
    pub peak_memory: f32,
}

/// Runs of one holder over the same time on several GPUs are one finding.
pub fn findings(scope: &Scope) -> Vec<Finding> {
    findings_among(scope, None)
}

/// The same of only some jobs, in the order of the export.
pub fn findings_among(scope: &Scope, among: Option<&[crate::JobRef]>) -> Vec<Finding> {
    let (mut all, mut scan) = (Vec::new(), Scan::new(scope, Facts::Ledger, among));
    if !scope.ledger().has_evidence {
        return all;
    }
    all.reserve_exact(if among.is_some() { 0 } else { scope.ledger().waste_entries });
    scan.cut(Some(Cut::Doubt(Doubt::Job)));
    scan.run(&mut |pieces| {
        for piece in pieces.iter().filter(|piece| piece.class.is_waste()) {
            let span = scope.span_of(Facts::Ledger, piece);
            all.push(Finding {
                holder: (piece.side != Side::Evidence).then_some(piece.holder),
                from: piece.from,
                to: piece.to,
                devices: span.iter().map(|span| span.device).collect(),
                evidence: piece.evidence,
                spelling: piece.spelling,
                class: piece.class,
                hours: piece.amount,
                mix: Mix(Class::WASTEFUL.map(|class| if class == piece.class { piece.amount } else { 0.0 })),
                cost: piece.amount * scope.models().spelling(piece.spelling).price,
                peak_memory: span.map_or(f32::NAN, |span| span.peak_memory),
            });
        }
    });
    let in_order = |all: &mut Vec<Finding>, key: fn(&Finding) -> [i64; 5]| {
        all.sort_unstable_by_key(|own| (own.holder, key(own)));
    };
    in_order(&mut all, |own| [own.first_device(), own.from, own.to, 0, 0]);
    all.dedup_by(|next, run| run.takes(next, run.devices == next.devices && next.from <= run.to));
    all.iter_mut().for_each(|run| run.class = run.mix.largest());
    in_order(&mut all, |own| [own.from, own.to, own.class as i64, own.evidence as i64, own.first_device()]);
    all.dedup_by(|next, run| {
        let is_beside = (run.from, run.to, run.class, run.evidence) == (next.from, next.to, next.class, next.evidence);
        let is_taken = run.takes(next, is_beside);
        run.devices.extend(next.devices.iter().filter(|_| is_taken));
        is_taken
    });
    all
}

/// What to do about a finding.
#[derive(Clone, Copy)]
pub enum Remedy {
    Label,
    FindHang,
    FewerGpus,
    IdleTimeout,
    Unload,
    Release,
}

impl Remedy {
    /// [`Finding::advice`] in a few words.
    pub fn brief(self) -> &'static str {
        match self {
            Remedy::Label => "Label the samples with hpc_job",
            Remedy::FindHang => "Look for a hung collective",
            Remedy::FewerGpus => "Request fewer GPUs",
            Remedy::IdleTimeout => "Give it an idle timeout",
            Remedy::Unload => "Unload the model between uses",
            Remedy::Release => "Request a GPU only for work that uses it",
        }
    }
}

impl Finding {
    fn first_device(&self) -> i64 {
        self.devices.first().map_or(-1, |&device| device.into())
    }

    /// Adds another of the same holder, if it `fits`.
    fn takes(&mut self, other: &Finding, fits: bool) -> bool {
        let is_taken = fits && self.holder == other.holder;
        if is_taken {
            self.mix = Mix(std::array::from_fn(|class| self.mix.0[class] + other.mix.0[class]));
            (self.to, self.hours, self.cost) =
                (self.to.max(other.to), self.hours + other.hours, self.cost + other.cost);
            self.peak_memory = self.peak_memory.max(other.peak_memory);
        }
        is_taken
    }

    pub fn party(&self, scope: &Scope) -> Party {
        self.holder.map_or(Party::Ambiguous, |holder| scope.ledger().party(holder))
    }

    /// `None` for a job without times.
    pub fn period(&self) -> Option<Period> {
        (self.from != UNDATED)
            .then(|| Period { from: self.from.div_euclid(1000), to: (self.to + 999).div_euclid(1000) })
    }

    /// On how many GPUs it was.
    pub fn gpus(&self, scope: &Scope) -> Option<f64> {
        let of_record = || {
            let hours = match self.period().filter(|period| period.seconds() > 0) {
                Some(period) => period.seconds() as f64 / 3600.0,
                None => scope.jobs().get(self.holder?.job()?).elapsed.real()? / 3600.0,
            };
            Some((self.hours / hours / scope.models().spelling(self.spelling).cards).round().max(1.0))
        };
        if self.devices.is_empty() { of_record() } else { Some(self.devices.len() as f64) }
    }

    /// Its hours by class, unless they are all of one.
    pub fn mixture(&self) -> Option<String> {
        (self.mix.classes().len() > 1).then(|| self.mix.text())
    }

    /// Whether the holder's other GPUs worked for at least half as long, which tells an unused GPU from an idle job.
    fn is_beside_work(&self, scope: &Scope) -> bool {
        let entries = self.holder.map_or(&[][..], |holder| &scope.ledger().entries[scope.ledger().range_of(holder)]);
        let working = || entries.iter().filter(|entry| entry.class.is_work() && entry.doubt == Doubt::None);
        let worked: i64 = working().map(|entry| (entry.to.min(self.to) - entry.from.max(self.from)).max(0)).sum();
        working().next().is_some() && 2 * worked >= self.to - self.from
    }

    /// Whether its GPUs worked for the holder at another time, or held its data.
    fn was_needed(&self, scope: &Scope) -> bool {
        let entries = self.holder.map_or(&[][..], |holder| &scope.ledger().entries[scope.ledger().range_of(holder)]);
        let mut spans = entries.iter().filter_map(|entry| scope.fleet().spans.get(entry.span as usize));
        spans.any(|span| {
            self.devices.contains(&span.device) && !matches!(span.class, fleet::Class::Idle | fleet::Class::NoData)
        })
    }

    /// A smaller GPU that would have served its holder all along, and not only while it was parked.
    fn smaller(&self, scope: &Scope, device: &Device) -> Option<String> {
        let entries = &scope.ledger().entries[scope.ledger().range_of(self.holder?)];
        let spans: Vec<&Span> =
            entries.iter().filter_map(|entry| scope.fleet().spans.get(entry.span as usize)).collect();
        let (mut peak, mut hours, mut activity_hours) = (0.0_f32, 0.0, 0.0);
        for span in spans.iter().filter(|span| !span.peak_memory.is_nan()) {
            peak = peak.max(span.peak_memory);
            if !span.class.is_wasteful() {
                (hours, activity_hours) =
                    (hours + span.hours(), activity_hours + span.hours() * f64::from(span.activity));
            }
        }
        // Slices cannot be joined, and what was not sampled may have needed anything.
        let is_on_several = spans.iter().any(|span| span.device != spans[0].device);
        let is_unseen =
            entries.iter().any(|entry| entry.holder.job().is_some() && entry.evidence != Evidence::Telemetry);
        let activity = super::ratio(activity_hours, hours).unwrap_or(0.0);
        let all = sizing::smaller_than(scope.text(device.labels.model), None, peak.into(), activity);
        let smaller = all.into_iter().find(|own| !(is_unseen || own.is_slice && is_on_several))?;
        Some(format!(", or use {}: it held {}", smaller.name, crate::format::memory(peak.into())))
    }

    pub fn remedy(&self, scope: &Scope) -> Remedy {
        let party = self.party(scope);
        let name = match party {
            Party::Job(place) => scope.text(scope.jobs().get(place).name).to_owned(),
            Party::Labelled(owner) => format!("{} {}", scope.text(owner.pod), scope.text(owner.container)),
            _ => String::new(),
        };
        match self.class {
            _ if party == Party::Ambiguous => Remedy::Label,
            Class::Ghost => Remedy::FindHang,
            _ if !matches!(party, Party::Node(_)) && self.is_beside_work(scope) => Remedy::FewerGpus,
            _ if is_interactive(&name) => Remedy::IdleTimeout,
            Class::Parked => Remedy::Unload,
            _ => Remedy::Release,
        }
    }

    pub fn advice(&self, scope: &Scope) -> String {
        match self.remedy(scope) {
            Remedy::Label => "Label the samples with hpc_job to learn whose GPU this is.".to_owned(),
            Remedy::FindHang => "Look for a hung collective or a spin-wait.".to_owned(),
            Remedy::FewerGpus if self.was_needed(scope) => {
                "Request fewer GPUs for this part only, as a job of its own: the rest of the work needs this one."
                    .to_owned()
            }
            Remedy::FewerGpus => "Request fewer GPUs: its others worked while this did not.".to_owned(),
            Remedy::IdleTimeout => "Release the notebook when it is not in use, or give it an idle timeout.".to_owned(),
            Remedy::Unload => {
                let device = self.devices.first().map(|&device| &scope.fleet().devices[device as usize]);
                let smaller =
                    device.filter(|device| device.weight == 1.0).and_then(|device| self.smaller(scope, device));
                format!("Unload the model or scale to zero between uses{}.", smaller.unwrap_or_default())
            }
            Remedy::Release => "Release the GPU, or request it only for the part that uses it.".to_owned(),
        }
    }
}
