//! The headline figures, by their path in the JSON report.

use serde_json::{Map, Value, json};

use crate::Scope;
use crate::fleet::Class;
use crate::model::{Evidence, Name, State};
use crate::query::holdings::asked_in_all;
use crate::query::ratio;
use crate::query::tally::Sum;

/// An empty sum is -0.0, which nobody wants to read.
fn number(value: impl Into<Option<f64>>) -> Value {
    value.into().map(|value| value + 0.0).into()
}

fn object<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::Object(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect::<Map<_, _>>())
}

pub fn jobs(scope: &Scope) -> Value {
    if !scope.has_jobs() {
        return Value::Null;
    }
    let total = scope.total();
    // Nothing selected is nothing used, provided that the columns are there.
    let or_none_selected = |value: Option<f64>, need: super::needs::Need| {
        value.or_else(|| (scope.selected.is_empty() && need.is_met(scope)).then_some(0.0))
    };
    let named_users = || scope.by_user().iter().filter(|user| Name(user.0 as u32).is_some()).count();
    let by_evidence = Evidence::ALL.map(|evidence| (evidence.key(), number(total.gpu_hours_by(evidence))));
    object([
        ("records", json!(total[Sum::Records] as u64)),
        ("cpu_hours", number(or_none_selected(total.cpu_hours(), super::needs::Need::CpuHours))),
        ("gpu_hours", number(or_none_selected(total.gpu_hours(), super::needs::Need::GpuHours))),
        ("zero_gpu_hours", number(total.zero_gpu_hours())),
        ("cpu_efficiency", number(total.cpu_efficiency())),
        ("memory_efficiency", number(total.memory_efficiency())),
        ("time_efficiency", number(total.time_efficiency())),
        ("gpu_utilization", number(total.gpu_utilization())),
        ("gpu_hours_by_evidence", total.gpu_hours().map_or(Value::Null, |_| object(by_evidence))),
        ("gpu_coverage", number(ratio(total.measured_gpu_hours(), total[Sum::GpuHours]))),
        ("cpu_coverage", number(ratio(total[Sum::CpuHoursMeasured], total[Sum::CpuHours]))),
        ("unused_cpu_hours", number(total.unused_cpu_hours())),
        ("unused_memory_gib_hours", number(total.unused_gib_hours())),
        ("failed_gpu_hours", number(total.ended(Sum::FailedGpuHours))),
        ("timeout_gpu_hours", number(total.ended(Sum::TimeoutGpuHours))),
        ("cpu_cost", number(total.cpu_cost(scope))),
        ("gpu_cost", number(total.gpu_cost(scope))),
        ("zero_gpu_cost", number(total.zero_gpu_cost(scope))),
        ("users", (!scope.facets().choices[crate::Dimension::User as usize].is_empty()).then(named_users).into()),
        ("pending_tasks", (total[Sum::WithState] > 0.0).then(|| pending_tasks(scope)).into()),
    ])
}

fn pending_tasks(scope: &Scope) -> u64 {
    if !scope.facets().has_pending {
        return 0;
    }
    let mut tasks = 0;
    scope.each_job(|_, job, _| {
        if job.state == State::Pending {
            tasks += job.id().tasks(scope.names()).0;
        }
    });
    tasks
}

pub fn telemetry(scope: &Scope) -> Value {
    let fleet = scope.fleet();
    if fleet.devices.is_empty() {
        return Value::Null;
    }
    let (usage, asked) = (scope.usage(), asked_in_all(scope));
    let mut is_seen = vec![!scope.has_samples(); fleet.devices.len()];
    scope.each_share(&mut |share| is_seen[share.span.device as usize] = true);
    let if_sampled = |value: Value| if scope.has_samples() { value } else { Value::Null };
    let hours =
        Class::ALL.map(|class| (class.key(), number(scope.can_show(class).then_some(usage.hours[class as usize]))));
    let cost = |class: Class| scope.if_priced(usage.costs[class as usize]).filter(|_| scope.can_show(class));
    let costs = Class::ALL.map(|class| (class.key(), number(cost(class))));
    let energy_cost = |kwh: Option<f64>| {
        number(scope.if_allocated(kwh.zip(scope.settings().pricing.kwh).map(|(kwh, price)| kwh * price)))
    };
    object([
        ("gpus", json!(fleet.cards(|device| is_seen[device] && scope.has_device[device]))),
        (
            "step_seconds",
            number(
                fleet
                    .devices
                    .iter()
                    .map(|device| device.step)
                    .max()
                    .filter(|&step| step > 0)
                    .map(|step| step as f64 / 1000.0),
            ),
        ),
        ("gpu_hours", if_sampled(object(hours))),
        ("waste_gpu_hours", number(scope.if_allocated(usage.known_waste_hours()))),
        ("waste_cost", number(scope.if_priced(usage.known_waste_cost()))),
        ("energy_kwh", number(usage.energy_kwh())),
        ("capacity_gpu_hours", if_sampled(number(usage.total_hours()))),
        ("coverage", number(usage.coverage())),
        ("brief_gpu_hours", number(scope.if_allocated(usage.if_measured(usage.brief_hours)))),
        ("requested_gpu_hours", number(asked.as_ref().map(|asked| asked.hours))),
        ("held_gpu_hours", number(scope.if_allocated(usage.held_hours))),
        ("used_gpu_hours", number(usage.used_hours())),
        ("held_cost", number(scope.if_priced(usage.held_cost))),
        ("used_cost", number(usage.used_hours().and(scope.if_priced(usage.used_cost)))),
        ("unallocated_cost", number(cost(Class::Unallocated).filter(|_| scope.has_ownerless_time()))),
        ("cost", scope.if_priced(0.0).map_or(Value::Null, |_| object(costs))),
        ("utilization", number(usage.utilization())),
        ("sm_weighted_gpu_hours", number(usage.sm_weighted_hours())),
        ("tensor_activity", number(usage.tensor_activity())),
        ("waste_energy_kwh", number(scope.if_allocated(usage.waste_kwh()))),
        ("energy_cost", energy_cost(usage.energy_kwh())),
        ("waste_energy_cost", energy_cost(usage.waste_kwh())),
        ("restarts", number(asked.and_then(|asked| asked.restarts))),
    ])
}

/// Both, so that the page shows exactly what the JSON holds.
pub struct Figures(Value);

impl Figures {
    pub fn of(scope: &Scope) -> Figures {
        Figures(object([("jobs", jobs(scope)), ("telemetry", telemetry(scope))]))
    }

    pub fn get(&self, path: &str) -> Option<f64> {
        path.split('.').fold(&self.0, |value, key| &value[key]).as_f64()
    }
}
