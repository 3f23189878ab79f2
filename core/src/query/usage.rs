//! Sums over classed GPU time.

use super::tally::Groups;
use super::{Dimension, Scope, Share, ratio};
use crate::fleet::{Class, Party, Standing};
use crate::model::Metric;

/// Costs are NaN if any of their hours has no price.
#[derive(Clone, Default)]
pub struct Usage {
    /// By class. They add up to the capacity.
    pub hours: [f64; Class::COUNT],
    pub costs: [f64; Class::COUNT],
    /// The part of each class that is waste.
    pub wasted: [f64; Class::COUNT],
    pub waste_cost: f64,
    pub brief: [f64; Class::COUNT],
    pub brief_hours: f64,
    /// With an owner, by allocation evidence.
    pub held_hours: f64,
    pub held_cost: f64,
    pub held_unmeasured_hours: f64,
    /// Held hours as if no GPU were shared, to compare with requests.
    pub carried_hours: f64,
    /// Held hours weighted by activity, their cost, and the held hours that have an activity.
    used_hours: f64,
    pub used_cost: f64,
    held_hours_with_activity: f64,
    /// Each of these is (weighted hours, hours that have the metric).
    activity: (f64, f64),
    sm: (f64, f64),
    tensor: (f64, f64),
    energy: (f64, f64),
    waste_kwh: f64,
    pub peak_memory: Option<f64>,
}

impl Usage {
    pub fn grouped<K: Clone + Eq + std::hash::Hash>(
        scope: &Scope,
        mut key: impl FnMut(&Share) -> K,
    ) -> Vec<(K, Usage)> {
        let mut groups = Groups::<K, Usage>::default();
        scope.each_share(&mut |share| groups.entry(key(share)).add(share, scope));
        groups.list
    }

    pub fn add(&mut self, share: &Share, scope: &Scope) {
        let Share { span, hours, price, .. } = *share;
        let weigh = |sums: &mut (f64, f64), value: f32| {
            if !value.is_nan() {
                *sums = (sums.0 + f64::from(value) * hours, sums.1 + hours);
            }
        };
        self.hours[span.class as usize] += hours;
        self.costs[span.class as usize] +=
            if span.standing == Standing::Unevidenced { f64::NAN } else { hours * price };
        weigh(&mut self.activity, span.activity);
        weigh(&mut self.sm, if span.has_sm { span.activity } else { f32::NAN });
        weigh(&mut self.tensor, span.tensor);
        weigh(&mut self.energy, span.watts / 1000.0);
        self.peak_memory =
            Some(self.peak_memory.unwrap_or(f64::NAN).max(span.peak_memory.into())).filter(|peak| !peak.is_nan());
        if span.standing != Standing::Unevidenced && scope.party(share.party) != Party::Nobody {
            self.held_hours += hours;
            self.held_cost += hours * price;
            self.carried_hours += hours * share.sharers as f64;
            self.held_unmeasured_hours += if span.class == Class::NoData { hours } else { 0.0 };
            if !span.activity.is_nan() {
                self.used_hours += hours * f64::from(span.activity);
                self.used_cost += hours * f64::from(span.activity) * price;
                self.held_hours_with_activity += hours;
            }
        }
        match span.standing {
            Standing::Waste => {
                self.wasted[span.class as usize] += hours;
                self.waste_cost += hours * price;
                self.waste_kwh += if span.watts.is_nan() { 0.0 } else { f64::from(span.watts) / 1000.0 * hours };
            }
            Standing::Brief => {
                self.brief[span.class as usize] += hours;
                self.brief_hours += hours;
            }
            _ => {}
        }
    }

    pub fn total_hours(&self) -> f64 {
        self.hours.iter().sum()
    }

    pub fn waste_hours(&self) -> f64 {
        self.wasted.iter().sum()
    }

    pub fn held_measured_hours(&self) -> f64 {
        self.held_hours - self.held_unmeasured_hours
    }

    /// A figure of waste, which is unknown where GPUs were held and none of that time has a usable sample.
    pub fn if_measured(&self, value: f64) -> Option<f64> {
        (self.held_hours == 0.0 || self.held_measured_hours() > 0.0).then_some(value)
    }

    pub fn known_waste_hours(&self) -> Option<f64> {
        self.if_measured(self.waste_hours())
    }

    pub fn known_waste_cost(&self) -> Option<f64> {
        self.if_measured(self.waste_cost)
    }

    /// The share of all time that has a usable sample.
    pub fn coverage(&self) -> Option<f64> {
        ratio(self.total_hours() - self.hours[Class::NoData as usize], self.total_hours())
    }

    pub fn used_hours(&self) -> Option<f64> {
        (self.held_hours_with_activity > 0.0).then_some(self.used_hours)
    }

    /// Of the held GPUs; without allocation evidence, of all.
    pub fn utilization(&self) -> Option<f64> {
        ratio(self.used_hours, self.held_hours_with_activity).or(self.mean_activity())
    }

    pub fn mean_activity(&self) -> Option<f64> {
        ratio(self.activity.0, self.activity.1)
    }

    pub fn sm_weighted_hours(&self) -> Option<f64> {
        (self.sm.1 > 0.0).then_some(self.sm.0)
    }

    pub fn tensor_activity(&self) -> Option<f64> {
        ratio(self.tensor.0, self.tensor.1)
    }

    pub fn energy_kwh(&self) -> Option<f64> {
        (self.energy.1 > 0.0).then_some(self.energy.0)
    }

    pub fn waste_kwh(&self) -> Option<f64> {
        self.energy_kwh().and(self.if_measured(self.waste_kwh))
    }
}

impl Scope<'_> {
    /// A figure that exists only with allocation evidence.
    pub(crate) fn if_allocated(&self, value: impl Into<Option<f64>>) -> Option<f64> {
        value.into().filter(|value| self.fleet().has_allocation && !value.is_nan())
    }

    /// A cost of GPU time, which also needs prices.
    pub(crate) fn if_priced(&self, cost: impl Into<Option<f64>>) -> Option<f64> {
        self.if_allocated(cost).filter(|_| !self.settings().pricing.gpu_hour.is_empty())
    }

    /// Whether time without an owner is selected. A filter on anything but the hardware leaves it out.
    pub(crate) fn has_ownerless_time(&self) -> bool {
        self.filter.terms.iter().all(|term| matches!(term.0, Dimension::GpuModel | Dimension::Node))
    }

    /// Whether the evidence could put any selected time in this class. If not, its hours are unknown.
    pub(crate) fn can_show(&self, class: Class) -> bool {
        let mut devices = self.fleet().devices.iter().zip(self.has_device.iter()).filter(|own| *own.1).map(|own| own.0);
        match class {
            Class::Unallocated | Class::Unattributed => self.fleet().has_allocation,
            Class::Productive | Class::Low => devices.any(|device| device.has_prof()),
            Class::Ghost => devices.any(|device| device.has(Metric::Sm) && device.has(Metric::Graphics)),
            Class::Parked => devices.any(|device| {
                let has_size = device.has(Metric::MemoryTotal) || device.has(Metric::MemoryFree);
                device.has_prof() && device.has(Metric::MemoryUsed) && has_size
            }),
            Class::Unknown | Class::Idle | Class::NoData => true,
        }
    }
}
