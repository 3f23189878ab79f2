//! Each run of waste, with its owner and what to do about it.

use super::tally::Groups;
use super::{Scope, sizing};
use crate::fleet::{Class, Party, Span, Standing};
use crate::time::Period;

pub struct Finding {
    /// Indexes `Parties::all`.
    pub party: u32,
    /// Clipped to the filter's period.
    pub period: Period,
    pub devices: Vec<u32>,
    /// The class with the most hours.
    pub class: Class,
    pub hours: f64,
    pub by_class: [f64; Class::COUNT],
    /// NaN without a price.
    pub cost: f64,
    /// Of any one GPU during the run, in MiB.
    pub peak_memory: f32,
}

/// Runs of one owner over the same time on several GPUs are one finding.
pub fn findings(scope: &Scope) -> Vec<Finding> {
    // The run that each party has open, with its last span.
    let mut runs: Vec<Finding> = Vec::new();
    let mut open: crate::model::Map<u32, (usize, &Span)> = Default::default();
    scope.each_share(&mut |share| {
        if share.span.standing != Standing::Waste {
            return;
        }
        let place = open.get(&share.party).filter(|last| last.1.leads_to(share.span)).map_or(runs.len(), |last| last.0);
        if place == runs.len() {
            let period = Period { from: share.from as i64, to: 0 };
            let finding = Finding {
                party: share.party,
                period,
                devices: vec![share.span.device],
                class: Class::Idle,
                hours: 0.0,
                by_class: [0.0; Class::COUNT],
                cost: 0.0,
                peak_memory: f32::NAN,
            };
            runs.push(finding);
        }
        open.insert(share.party, (place, share.span));
        let finding = &mut runs[place];
        finding.by_class[share.span.class as usize] += share.hours;
        (finding.period.to, finding.hours) = (share.to.ceil() as i64, finding.hours + share.hours);
        (finding.cost, finding.peak_memory) =
            (finding.cost + share.hours * share.price, finding.peak_memory.max(share.span.peak_memory));
    });
    let mut merged = Groups::<_, Option<Finding>>::default();
    for run in runs {
        let class = Class::WASTEFUL
            .into_iter()
            .max_by(|&a, &b| run.by_class[a as usize].total_cmp(&run.by_class[b as usize]))
            .unwrap_or(run.class);
        match merged.entry((run.party, run.period, class)) {
            Some(finding) => {
                finding.devices.extend(run.devices);
                finding.by_class.iter_mut().zip(run.by_class).for_each(|(sum, hours)| *sum += hours);
                (finding.hours, finding.cost, finding.peak_memory) =
                    (finding.hours + run.hours, finding.cost + run.cost, finding.peak_memory.max(run.peak_memory));
            }
            empty => *empty = Some(Finding { class, ..run }),
        }
    }
    merged.list.into_iter().filter_map(|entry| entry.1).collect()
}

/// When each party's GPUs did work, to tell an unused GPU of a busy job from an idle job.
pub struct Work(crate::model::Map<u32, Vec<(f64, f64)>>);

impl Work {
    pub fn of(scope: &Scope) -> Work {
        let mut work: crate::model::Map<u32, Vec<(f64, f64)>> = Default::default();
        scope.each_share(&mut |share| {
            if matches!(share.span.class, Class::Productive | Class::Low | Class::Unknown) {
                work.entry(share.party).or_default().push((share.from, share.to));
            }
        });
        Work(work)
    }
}

/// `9 ghost + 3 idle`, most hours first.
pub fn mix(by_class: &[f64; Class::COUNT]) -> String {
    let mut classes: Vec<Class> = Class::WASTEFUL.into_iter().filter(|&class| by_class[class as usize] > 0.0).collect();
    super::rank_by(&mut classes, |&class| by_class[class as usize]);
    let part = |class: Class| format!("{} {}", crate::format::amount(by_class[class as usize]), class.key());
    classes.into_iter().map(part).collect::<Vec<_>>().join(" + ")
}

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
    /// Its hours by class, unless they are all of one.
    pub fn mix(&self) -> Option<String> {
        (self.by_class.iter().filter(|&&hours| hours > 0.0).count() > 1).then(|| mix(&self.by_class))
    }

    pub fn remedy(&self, scope: &Scope, work: &Work) -> Remedy {
        let (from, to) = (self.period.from as f64, self.period.to as f64);
        let worked: f64 = work
            .0
            .get(&self.party)
            .into_iter()
            .flatten()
            .map(|work| (work.1.min(to) - work.0.max(from)).max(0.0))
            .sum();
        let party = scope.party(self.party);
        let name = match party {
            Party::Job(place) => scope.text(scope.jobs().get(place).name).to_owned(),
            Party::Labelled(owner) => {
                format!("{} {}", scope.text(owner.pod), scope.text(owner.container))
            }
            _ => String::new(),
        };
        match self.class {
            _ if party == Party::Ambiguous => Remedy::Label,
            Class::Ghost => Remedy::FindHang,
            _ if worked >= (to - from) / 2.0 && !matches!(party, Party::Node(_)) => Remedy::FewerGpus,
            _ if is_interactive(&name) => Remedy::IdleTimeout,
            Class::Parked => Remedy::Unload,
            _ => Remedy::Release,
        }
    }

    pub fn advice(&self, scope: &Scope, work: &Work) -> String {
        match self.remedy(scope, work) {
            Remedy::Label => "Label the samples with hpc_job to learn whose GPU this is.".to_owned(),
            Remedy::FindHang => "Look for a hung collective or a spin-wait.".to_owned(),
            Remedy::FewerGpus => "Request fewer GPUs: its others worked while this did not.".to_owned(),
            Remedy::IdleTimeout => "Release the notebook when it is not in use, or give it an idle timeout.".to_owned(),
            Remedy::Unload => {
                let device = &scope.fleet().devices[self.devices[0] as usize];
                let smaller = sizing::smaller_than(scope.text(device.labels.model), self.peak_memory.into())
                    .filter(|_| device.weight == 1.0);
                let smaller = smaller.map(|smaller| {
                    format!(", or use {smaller}: it held {}", crate::format::memory(self.peak_memory.into()))
                });
                format!("Unload the model or scale to zero between uses{}.", smaller.unwrap_or_default())
            }
            Remedy::Release => "Release the GPU, or request it only for the part that uses it.".to_owned(),
        }
    }
}

/// Whether a name is that of a session, whose GPU waits for a person.
pub fn is_interactive(name: &str) -> bool {
    let name = name.to_lowercase();
    ["notebook", "jupyter", "interactive", "vscode", "code-server", "rstudio", "dashboard", "bash"]
        .iter()
        .any(|word| name.contains(word))
}
