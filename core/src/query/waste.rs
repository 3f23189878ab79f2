//! Wasted GPU time from every kind of evidence, with no hour twice.

use super::tally::Groups;
use super::{Dimension, Scope};
use crate::fleet::{Class, Party, Span, Standing};
use crate::model::{Evidence, JobRef, Name};

/// Whom waste is charged to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Who {
    User(Name),
    Namespace(Name),
    /// Any party that is neither.
    Other(Party),
}

impl Who {
    pub fn of(scope: &Scope, party: Party) -> Who {
        match party {
            Party::Job(place) => Who::User(scope.jobs().get(place).user),
            Party::Labelled(owner) if owner.namespace.is_some() => Who::Namespace(owner.namespace),
            other => Who::Other(other),
        }
    }

    pub fn name(self, scope: &Scope) -> String {
        match self {
            Who::User(name) if name.is_none() => "(no user given)".to_owned(),
            Who::User(name) | Who::Namespace(name) => scope.text(name).to_owned(),
            Who::Other(party) => super::holdings::party_name(scope, party),
        }
    }

    pub fn term(self, scope: &Scope) -> Option<(Dimension, String)> {
        let (dimension, name) = match self {
            Who::User(name) => (Dimension::User, name),
            Who::Namespace(name) => (Dimension::Namespace, name),
            Who::Other(Party::Node(name)) => (Dimension::Node, name),
            Who::Other(_) => return None,
        };
        name.is_some().then(|| (dimension, scope.text(name).to_owned()))
    }
}

pub struct Waste {
    pub party: Party,
    /// `None` for a GPU that a job's own record shows at 0%.
    pub class: Option<Class>,
    /// In seconds, clipped to the period; `None` if the job has no times.
    pub when: Option<(f64, f64)>,
    pub hours: f64,
    pub cost: f64,
}

/// Whether a job's waste is taken from its record. Otherwise it is taken from its spans, never from both.
pub fn is_judged_by_record(scope: &Scope, place: JobRef) -> bool {
    matches!(scope.jobs().get(place).evidence, Evidence::Jobstats | Evidence::Peak)
}

pub fn is_measurable(scope: &Scope) -> bool {
    scope.fleet().has_allocation || scope.facets().has_gpu_evidence
}

pub fn each_waste(scope: &Scope, visit: &mut dyn FnMut(&Waste)) {
    scope.each_share(&mut |share| {
        let party = scope.party(share.party);
        if share.span.standing == Standing::Waste
            && !matches!(party, Party::Job(place) if is_judged_by_record(scope, place))
        {
            let (class, when, hours) = (Some(share.span.class), Some((share.from, share.to)), share.hours);
            visit(&Waste { party, class, when, hours, cost: hours * share.price });
        }
    });
    if !scope.facets().has_gpu_evidence {
        return;
    }
    scope.each_job(|place, job, share| {
        if job.zero_gpus > 0 && is_judged_by_record(scope, place) {
            let hours = job.zero_gpu_hours().unwrap_or(0.0) * share;
            let when = job.run().map(|run| run.intersect(scope.period())).map(|run| (run.from as f64, run.to as f64));
            visit(&Waste {
                party: Party::Job(place),
                class: None,
                when,
                hours,
                cost: hours * scope.price(job.gpu_model),
            });
        }
    });
}

/// The wasted hours and their cost, for each job that has any.
pub fn by_job(scope: &Scope) -> Vec<(JobRef, (f64, f64))> {
    let mut jobs = Groups::<JobRef, (f64, f64)>::default();
    each_waste(scope, &mut |waste| {
        if let Party::Job(place) = waste.party {
            let sum = jobs.entry(place);
            *sum = (sum.0 + waste.hours, sum.1 + waste.cost);
        }
    });
    jobs.list
}

/// What telemetry saw of one whole job, whatever the filter.
#[derive(Default)]
pub struct Sampled {
    pub wasted: [f64; Class::COUNT],
    pub has_sm: bool,
}

/// `None` if no usable sample is the job's.
pub fn sampled(scope: &Scope, place: JobRef) -> Option<Sampled> {
    let (fleet, mut all) = (scope.fleet(), None::<Sampled>);
    let is_own = |span: &&Span| fleet.parties.of(span.holder).any(|party| party == Party::Job(place));
    for span in fleet.spans.iter().filter(|span| span.class != Class::NoData).filter(is_own) {
        let all = all.get_or_insert_default();
        all.has_sm |= span.has_sm;
        if span.standing == Standing::Waste {
            let sharers = fleet.parties.members(span.holder).len() as f64;
            all.wasted[span.class as usize] += span.hours() * fleet.devices[span.device as usize].weight / sharers;
        }
    }
    all
}
