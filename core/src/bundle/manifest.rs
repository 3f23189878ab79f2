//! What the recipient needs besides the records, to arrive at the sender's figures.

use std::collections::BTreeSet;

use super::aliases::Aliases;
use super::{Category, Manifest, Policy, jobs};
use crate::engine::ledger::{Class, Holder};
use crate::import::bundle::{Context, Placement, Term};
use crate::model::{Evidence, Job, JobRef, State};
use crate::settings::Change;
use crate::{Dimension, Filter, Scope};

/// `steps` are those of the members, in milliseconds.
pub fn to_json(scope: &Scope, policy: &Policy, aliases: &mut Aliases, mut steps: Vec<i64>) -> String {
    let mut settings = scope.settings().as_changes();
    settings.retain(|change| Manifest::may_set(&change.key) && change.key != "step_seconds");
    steps.dedup();
    // An excerpt may have another median gap than the whole had.
    if let [step] = steps[..] {
        settings.push(Change::new("step_seconds", (step as f64 / 1000.0).to_string()));
    }
    // Cut to the data, as an open end or the first of a year would give a shift away.
    let period = scope.filter.period.and(scope.reach());
    let period = period.map(|period| [period.from, period.to].map(|end| aliases.time(end * 1000)));
    let mut context = Context { key_id: Some(aliases.file.id()), ..Context::default() };
    if !policy.is_aggregates_only && scope.filter != Filter::default() {
        (context.selection, context.responsive) = (selection(scope, aliases), responsive(scope, aliases));
    }
    Manifest { written_by: crate::VERSION.to_owned(), policy: policy.clone(), period, settings }.to_json(&context)
}

fn selection(scope: &Scope, aliases: &mut Aliases) -> Vec<Term> {
    let term = |(dimension, value): &(Dimension, String)| {
        let value = match Category::of(*dimension) {
            Some(category) => aliases.text(category, value),
            // As typed, a state may carry a UID. One that is no state selects nothing.
            None => {
                let mut states = State::ALL.iter().map(|state| state.name());
                states.find(|state| dimension.is_meant(value, state)).unwrap_or("none").to_owned()
            }
        };
        Term(*dimension, value)
    };
    scope.filter.terms.iter().map(term).collect()
}

/// A peak of 0 is believed on the strength of other jobs. They may stay behind, so the verdict goes in their place.
fn responsive(scope: &Scope, aliases: &mut Aliases) -> Vec<Placement> {
    let is_believed = |place: JobRef, job: &Job| {
        // Where telemetry has taken over the job's own verdict, the ledger still shows it.
        let mut entries = scope.ledger().entries[scope.ledger().range_of(Holder::of_job(place))].iter();
        job.evidence == Evidence::Peak || entries.any(|own| (own.evidence, own.class) == (Evidence::Peak, Class::Idle))
    };
    let mut places = BTreeSet::new();
    scope.each_job(|place, job| {
        if job.gpu_peak.get() == Some(0.0) && is_believed(place, job) {
            let [cluster, partition, gpu_model, node] = [
                (Category::Cluster, job.cluster),
                (Category::Partition, job.partition),
                (Category::Model, jobs::recorded_model(job)),
                (Category::Node, job.node_list),
            ]
            .map(|(category, name)| aliases.name(category, name).to_string());
            places.insert(Placement { cluster, partition, gpu_model, node });
        }
    });
    places.into_iter().collect()
}
