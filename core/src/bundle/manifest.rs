//! What the recipient needs besides the records, to arrive at the sender's figures.

use super::aliases::Aliases;
use super::{Category, Manifest, Policy};
use crate::import::bundle::{Context, Term};
use crate::model::inventory::Inventory;
use crate::model::{Scheduler, State};
use crate::settings::Change;
use crate::{Dimension, Filter, Scope};

/// `steps` are those of the members, in milliseconds.
pub fn to_json(
    scope: &Scope,
    policy: &Policy,
    aliases: &mut Aliases,
    inventory: &Inventory,
    mut steps: Vec<i64>,
) -> String {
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
    context.set_inventory(inventory);
    let started = scope.selected.iter().filter(|&&place| scope.jobs().get(place).has_started());
    let scheduler = started.map(|&place| scope.workspace.scheduler_of(place)).reduce(Scheduler::common);
    let scheduler = scheduler.unwrap_or(scope.scheduler());
    context.scheduler = scheduler.slurm_or(None, Some(scheduler.key().to_owned()));
    if !policy.is_aggregates_only && scope.filter != Filter::default() {
        context.selection = selection(scope, aliases);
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
