//! Sums over jobs, and the ratios of those sums.

use std::ops::Index;

use super::{Dimension, Scope, rank_by, ratio};
use crate::model::{Evidence, Flags, Job, JobRef, Map, Name, State, in_stretches};

/// Hours are clipped to the period. A cost is NaN if any of its hours has no price.
#[derive(Clone, Copy)]
pub enum Sum {
    Records,
    Completed,
    /// Records whose CPU-hours, or GPU-hours, are known.
    WithCpus,
    WithGpus,
    WithState,
    CpuHours,
    GpuHours,
    GpuCost,
    /// Each efficiency is the first of its pair over the second.
    CpuHoursUsed,
    CpuHoursMeasured,
    GibHoursUsed,
    GibHoursMeasured,
    TimelessPeak,
    TimelessMemory,
    HoursRun,
    HoursAllowed,
    GpuHoursUsed,
    GpuHoursWithMeans,
    /// What is not one of these four is productive.
    ZeroGpuHours,
    LowGpuHours,
    PeakOnlyGpuHours,
    UnmeasuredGpuHours,
    ZeroGpuJobs,
    ZeroGpuCost,
    FailedGpuHours,
    TimeoutGpuHours,
    FailedCpuHours,
    TimeoutCpuHours,
    /// GPU-hours by evidence, in the order of [`Evidence`].
    TelemetryGpuHours,
    JobstatsGpuHours,
    PeakGpuHours,
}

#[derive(Clone, Default)]
pub struct Tally([f64; Sum::PeakGpuHours as usize + 1]);

impl Index<Sum> for Tally {
    type Output = f64;

    fn index(&self, sum: Sum) -> &f64 {
        &self.0[sum as usize]
    }
}

impl<'a> std::iter::Sum<&'a Tally> for Tally {
    fn sum<I: Iterator<Item = &'a Tally>>(tallies: I) -> Tally {
        tallies
            .fold(Tally::default(), |total, tally| Tally(std::array::from_fn(|index| total.0[index] + tally.0[index])))
    }
}

#[derive(Clone, Copy)]
pub enum Grouping<'a> {
    All,
    By(Dimension),
    With(&'a dyn Fn(JobRef) -> u64),
}

impl Grouping<'_> {
    #[inline(always)]
    pub fn key(self, scope: &Scope, place: JobRef) -> u64 {
        match self {
            Grouping::All => 0,
            Grouping::By(Dimension::State) => scope.jobs().get(place).state as u64,
            Grouping::By(dimension) => scope.jobs().name(place, dimension).0.into(),
            Grouping::With(key) => key(place),
        }
    }
}

/// The text of a key from [`Grouping::By`].
pub fn key_text<'a>(scope: &Scope<'a>, dimension: Dimension, key: u64) -> &'a str {
    if dimension == Dimension::State { State::ALL[key as usize].name() } else { scope.text(Name(key as u32)) }
}

/// Values by key, in order of first appearance.
pub struct Groups<K, V> {
    places: Map<K, usize>,
    pub list: Vec<(K, V)>,
    last: usize,
}

impl<K, V> Default for Groups<K, V> {
    fn default() -> Self {
        Groups { places: Map::default(), list: Vec::new(), last: 0 }
    }
}

impl<K: Clone + Eq + std::hash::Hash, V: Default> Groups<K, V> {
    #[inline(always)]
    pub fn entry(&mut self, key: K) -> &mut V {
        let place = self.place(key);
        &mut self.list[place].1
    }

    /// The key's index in `list`.
    #[inline(always)]
    pub fn place(&mut self, key: K) -> usize {
        if self.list.get(self.last).is_none_or(|last| last.0 != key) {
            self.last = self.places.get(&key).copied().unwrap_or_else(|| self.insert(key));
        }
        self.last
    }

    #[cold]
    fn insert(&mut self, key: K) -> usize {
        self.places.insert(key.clone(), self.list.len());
        self.list.push((key, V::default()));
        self.list.len() - 1
    }
}

impl Tally {
    /// Largest GPU-hours first, then CPU-hours, then records.
    pub fn grouped(scope: &Scope, grouping: Grouping) -> Vec<(u64, Tally)> {
        match grouping {
            Grouping::By(dimension) => scope.by(dimension).to_vec(),
            _ => Tally::ranked(scope, grouping),
        }
    }

    pub(super) fn ranked(scope: &Scope, grouping: Grouping) -> Vec<(u64, Tally)> {
        let mut groups = Tally::of_places(scope, &scope.selected, grouping);
        [Sum::Records, Sum::CpuHours, Sum::GpuHours]
            .into_iter()
            .for_each(|sum| rank_by(&mut groups, |group| group.1[sum]));
        groups
    }

    pub fn of(scope: &Scope, places: &[JobRef]) -> Tally {
        Tally::of_places(scope, places, Grouping::All).pop().map(|all| all.1).unwrap_or_default()
    }

    #[inline(never)]
    fn of_places(scope: &Scope, places: &[JobRef], grouping: Grouping) -> Vec<(u64, Tally)> {
        let mut groups = Groups::<u64, Tally>::default();
        in_stretches(places, |places| {
            for &place in places {
                let job = scope.jobs().get(place);
                groups.entry(grouping.key(scope, place)).add(&job, scope);
            }
        });
        groups.list
    }

    #[inline(always)]
    fn add(&mut self, job: &Job, scope: &Scope) {
        let mut add = |sum: Sum, amount: f64| self.0[sum as usize] += amount;
        let one_if = |is_so: bool| f64::from(u8::from(is_so));
        let record = one_if(!job.flags.has(Flags::CONTINUED));
        add(Sum::Records, record);
        add(Sum::Completed, record * one_if(job.state == State::Completed));
        add(Sum::WithState, one_if(job.state != State::Unknown));
        let memory = job.peak_memory.real().zip(job.memory.real()).filter(|_| job.flags.has(Flags::MEMORY_MEASURED));
        let Some(elapsed) = job.elapsed.real() else {
            if let Some((peak, given)) = memory {
                add(Sum::TimelessPeak, peak);
                add(Sum::TimelessMemory, given);
            }
            return;
        };
        // A job that never started holds nothing, and proves nothing about an export that lacks Elapsed.
        if !job.has_started() && !scope.facets().has_elapsed {
            return;
        }
        let share = scope.share(job) / 3600.0;
        let hours = elapsed * share;
        let ending = match job.state {
            State::Timeout => Some((Sum::TimeoutCpuHours, Sum::TimeoutGpuHours)),
            state => state.is_failure().then_some((Sum::FailedCpuHours, Sum::FailedGpuHours)),
        };
        if let Some(cpus) = job.cpus.real() {
            add(Sum::WithCpus, 1.0);
            add(Sum::CpuHours, cpus * hours);
            if let Some((sum, _)) = ending {
                add(sum, cpus * hours);
            }
            if let Some(used) = job.cpu_seconds_used.real().filter(|_| job.flags.has(Flags::CPU_MEASURED)) {
                add(Sum::CpuHoursUsed, used * share);
                add(Sum::CpuHoursMeasured, cpus * hours);
            }
        }
        if let Some((peak, given)) = memory {
            add(Sum::GibHoursUsed, peak / 1024.0 * hours);
            add(Sum::GibHoursMeasured, given / 1024.0 * hours);
        }
        if let Some(limit) = job.time_limit.real().filter(|_| job.flags.has(Flags::TIME_MEASURED)) {
            add(Sum::HoursRun, hours);
            add(Sum::HoursAllowed, limit * share);
        }
        let Some(gpus) = job.gpus.real() else { return };
        add(Sum::WithGpus, 1.0);
        if gpus * hours == 0.0 {
            return;
        }
        let price = scope.price(job.gpu_model);
        add(Sum::GpuHours, gpus * hours);
        add(Sum::GpuCost, gpus * hours * price);
        if let Some((_, sum)) = ending {
            add(sum, gpus * hours);
        }
        let mut measured = f64::from(job.measured_gpus) * hours;
        match job.evidence {
            Evidence::Unmeasured => {}
            Evidence::Peak => {
                add(Sum::PeakOnlyGpuHours, gpus * hours - measured);
                measured = gpus * hours;
                add(Sum::PeakGpuHours, measured);
            }
            evidence => {
                add(
                    if evidence == Evidence::Telemetry { Sum::TelemetryGpuHours } else { Sum::JobstatsGpuHours },
                    measured,
                );
                add(Sum::GpuHoursUsed, f64::from(job.gpu_utilization_sum) * hours);
                add(Sum::GpuHoursWithMeans, measured);
                add(Sum::LowGpuHours, f64::from(job.low_gpus) * hours);
            }
        }
        add(Sum::UnmeasuredGpuHours, gpus * hours - measured);
        if job.zero_gpus > 0 {
            add(Sum::ZeroGpuJobs, record);
            add(Sum::ZeroGpuHours, f64::from(job.zero_gpus) * hours);
            add(Sum::ZeroGpuCost, f64::from(job.zero_gpus) * hours * price);
        }
    }

    fn known(&self, sum: Sum, proof: Sum) -> Option<f64> {
        Some(self[sum]).filter(|value| self[proof] > 0.0 && !value.is_nan())
    }

    pub fn cpu_hours(&self) -> Option<f64> {
        self.known(Sum::CpuHours, Sum::WithCpus)
    }

    pub fn gpu_hours(&self) -> Option<f64> {
        self.known(Sum::GpuHours, Sum::WithGpus)
    }

    pub fn gpu_cost(&self, scope: &Scope) -> Option<f64> {
        self.known(Sum::GpuCost, Sum::WithGpus).filter(|_| !scope.settings().pricing.gpu_hour.is_empty())
    }

    pub fn cpu_cost(&self, scope: &Scope) -> Option<f64> {
        Some(self.cpu_hours()? * scope.settings().pricing.cpu_hour?)
    }

    /// GPU-hours that could have shown up as unused.
    pub fn measured_gpu_hours(&self) -> f64 {
        self[Sum::TelemetryGpuHours] + self[Sum::JobstatsGpuHours] + self[Sum::PeakGpuHours]
    }

    pub fn gpu_hours_by(&self, evidence: Evidence) -> f64 {
        self[[Sum::TelemetryGpuHours, Sum::JobstatsGpuHours, Sum::PeakGpuHours, Sum::UnmeasuredGpuHours]
            [evidence as usize]]
    }

    pub fn productive_gpu_hours(&self) -> f64 {
        let others = self[Sum::ZeroGpuHours] + self[Sum::LowGpuHours] + self[Sum::PeakOnlyGpuHours];
        Some(self.measured_gpu_hours() - others).filter(|&hours| hours > 1e-9 * self[Sum::GpuHours]).unwrap_or(0.0)
    }

    pub fn zero_gpu_hours(&self) -> Option<f64> {
        (self.measured_gpu_hours() > 0.0).then(|| self[Sum::ZeroGpuHours])
    }

    pub fn zero_gpu_cost(&self, scope: &Scope) -> Option<f64> {
        self.zero_gpu_hours()
            .and(Some(self[Sum::ZeroGpuCost]))
            .filter(|cost| !cost.is_nan() && !scope.settings().pricing.gpu_hour.is_empty())
    }

    /// Hours by how the job ended; unknown without a State column.
    pub fn ended(&self, sum: Sum) -> Option<f64> {
        let proof =
            if matches!(sum, Sum::FailedGpuHours | Sum::TimeoutGpuHours) { Sum::WithGpus } else { Sum::WithCpus };
        self.known(sum, proof).filter(|_| self[Sum::WithState] > 0.0)
    }

    pub fn unused_cpu_hours(&self) -> Option<f64> {
        self.known(Sum::CpuHoursMeasured, Sum::CpuHoursMeasured).map(|given| (given - self[Sum::CpuHoursUsed]).max(0.0))
    }

    pub fn unused_gib_hours(&self) -> Option<f64> {
        self.known(Sum::GibHoursMeasured, Sum::GibHoursMeasured).map(|given| (given - self[Sum::GibHoursUsed]).max(0.0))
    }

    pub fn cpu_efficiency(&self) -> Option<f64> {
        ratio(self[Sum::CpuHoursUsed], self[Sum::CpuHoursMeasured])
    }

    /// Weighted by Elapsed. If no record has one, each counts the same.
    pub fn memory_efficiency(&self) -> Option<f64> {
        ratio(self[Sum::GibHoursUsed], self[Sum::GibHoursMeasured])
            .or(ratio(self[Sum::TimelessPeak], self[Sum::TimelessMemory]))
    }

    pub fn time_efficiency(&self) -> Option<f64> {
        ratio(self[Sum::HoursRun], self[Sum::HoursAllowed])
    }

    pub fn gpu_utilization(&self) -> Option<f64> {
        ratio(self[Sum::GpuHoursUsed], self[Sum::GpuHoursWithMeans])
    }
}
