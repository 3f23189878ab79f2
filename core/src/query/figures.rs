//! The headline figures, each under its path in the JSON report, so that the page shows exactly what the JSON holds.

use serde_json::{Value as Json, json};

use super::{Measure, Need, Scope, Split, Value};
use crate::contract::Unit;
use crate::fleet::Class;

macro_rules! published {
    ($($name:ident $path:literal $measure:ident $(|$scope:ident, $figure:ident| $adjusted:expr)?;)*) => {
        /// A figure with a path in the JSON report.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Published { $($name),* }

        impl Published {
            const ALL: &[Published] = &[$(Published::$name),*];

            pub fn path(self) -> &'static str {
                match self { $(Published::$name => $path),* }
            }

            /// What it is read from.
            pub fn measure(self) -> Measure {
                match self { $(Published::$name => Measure::$measure),* }
            }

            fn adjusted(self, scope: &Scope, figure: Option<f64>) -> Option<f64> {
                match self { $(Published::$name => {
                    $(let figure = { let ($scope, $figure) = (scope, figure); $adjusted };)?
                    figure
                })* }
            }
        }
    };
}

published! {
    Waste "waste.gpu_hours" WasteGpuHours;
    WasteCost "waste.cost" WasteCost;
    Allocated "waste.allocated_gpu_hours" AllocatedGpuHours;
    Measured "waste.measured_gpu_hours" MeasuredGpuHours;

    Records "jobs.records" Jobs;
    CpuHours "jobs.cpu_hours" CpuHours |scope, hours| or_none_selected(scope, hours, Need::CpuHours);
    GpuHours "jobs.gpu_hours" RecordedGpuHours |scope, hours| or_none_selected(scope, hours, Need::GpuHours);
    ZeroGpuHours "jobs.zero_gpu_hours" ZeroGpuHours;
    CpuEfficiency "jobs.cpu_efficiency" CpuEfficiency;
    MemoryEfficiency "jobs.memory_efficiency" MemoryEfficiency;
    TimeEfficiency "jobs.time_efficiency" TimeEfficiency;
    JobUtilization "jobs.gpu_utilization" RecordedUtilization;
    ByTelemetry "jobs.gpu_hours_by_evidence.telemetry" RecordedByTelemetry;
    ByJobstats "jobs.gpu_hours_by_evidence.jobstats" RecordedByJobstats;
    ByPeak "jobs.gpu_hours_by_evidence.slurm_peak" RecordedByPeak;
    ByNothing "jobs.gpu_hours_by_evidence.unmeasured" RecordedUnmeasured;
    GpuCoverage "jobs.gpu_coverage" RecordedCoverage;
    CpuCoverage "jobs.cpu_coverage" CpuCoverage;
    UnusedCores "jobs.unused_cpu_hours" UnusedCpuHours;
    UnusedMemory "jobs.unused_memory_gib_hours" UnusedGibHours;
    Failed "jobs.failed_gpu_hours" RecordedFailedHours;
    TimedOut "jobs.timeout_gpu_hours" RecordedTimedOutHours;
    CpuCost "jobs.cpu_cost" CpuCost;
    GpuCost "jobs.gpu_cost" JobGpuCost;
    ZeroGpuCost "jobs.zero_gpu_cost" ZeroGpuCost;
    Users "jobs.users" Users;
    PendingTasks "jobs.pending_tasks" PendingTasks;

    Gpus "telemetry.gpus" Cards |scope, cards| {
        let selected = || Some(scope.selected_devices()).map(|selected| scope.fleet().cards(|device| selected[device]) as f64);
        if scope.has_samples() { cards } else { selected() }
    };
    SampledWaste "telemetry.waste_gpu_hours" SampledWaste;
    SampledWasteCost "telemetry.waste_cost" LongRunPrice |scope, cost| priced(scope, like_waste(scope, cost));
    Energy "telemetry.energy_kwh" EnergyKwh;
    Capacity "telemetry.capacity_gpu_hours" SampledHours |scope, hours| hours.or(scope.has_samples().then_some(0.0));
    SampledCoverage "telemetry.coverage" SampledCoverage;
    Brief "telemetry.brief_gpu_hours" BriefRunHours |scope, hours| like_waste(scope, hours);
    Requested "telemetry.requested_gpu_hours" RequestedHours;
    Held "telemetry.held_gpu_hours" HeldHours;
    Used "telemetry.used_gpu_hours" UsedHours;
    HeldCost "telemetry.held_cost" HeldPrice |scope, cost| priced(scope, or_nothing_sampled(scope, cost));
    UsedCost "telemetry.used_cost" UsedPrice |scope, cost| priced(scope, cost);
    SampledUtilization "telemetry.utilization" HeldUtilization |scope, mean| mean.or_else(|| scope.figure(Measure::SampledActivity));
    SmWeighted "telemetry.sm_weighted_gpu_hours" SmWeightedHours;
    Tensor "telemetry.tensor_activity" TensorActivity;
    WasteEnergy "telemetry.waste_energy_kwh" LongRunKwh |scope, kwh| scope.figure(Measure::SampledWaste).and(kwh);
    EnergyCost "telemetry.energy_cost" EnergyKwh |scope, kwh| of_energy(scope, kwh);
    WasteEnergyCost "telemetry.waste_energy_cost" LongRunKwh |scope, kwh| of_energy(scope, scope.figure(Measure::SampledWaste).and(kwh));
    Restarts "telemetry.restarts" Restarts;
}

/// Nothing selected is nothing used, provided that the columns are there.
fn or_none_selected(scope: &Scope, hours: Option<f64>, need: Need) -> Option<f64> {
    hours.or_else(|| (scope.selected.is_empty() && need.is_met(scope)).then_some(0.0))
}

fn or_nothing_sampled(scope: &Scope, figure: Option<f64>) -> Option<f64> {
    figure.or_else(|| scope.figure(Measure::SampledHours).is_none().then_some(0.0))
}

/// Known where the samples' waste is, and zero where that is.
fn like_waste(scope: &Scope, figure: Option<f64>) -> Option<f64> {
    scope.figure(Measure::SampledWaste).and_then(|hours| figure.or((hours == 0.0).then_some(0.0)))
}

fn priced(scope: &Scope, cost: Option<f64>) -> Option<f64> {
    cost.filter(|_| scope.fleet().has_allocation && !scope.settings().pricing.gpu_hour.is_empty())
}

fn of_energy(scope: &Scope, kwh: Option<f64>) -> Option<f64> {
    Some(kwh? * scope.settings().pricing.kwh?).filter(|_| scope.fleet().has_allocation)
}

impl Published {
    fn section(self) -> &'static str {
        self.path().split('.').next().unwrap_or_default()
    }

    /// `None` where the JSON has null.
    pub fn of(self, scope: &Scope) -> Option<f64> {
        let has_section = match self.section() {
            "waste" => scope.figure(Measure::WasteGpuHours).is_some(),
            "jobs" => scope.has_jobs(),
            _ => !scope.fleet().devices.is_empty(),
        };
        has_section.then(|| self.adjusted(scope, scope.figure(self.measure()))).flatten()
    }
}

/// The figures under one key. One pass over the facts serves them all.
fn section(scope: &Scope, first: Published) -> Json {
    let all = || Published::ALL.iter().filter(|own| own.section() == first.section());
    scope.total(&all().map(|own| own.measure()).collect::<Vec<_>>());
    let mut section = json!({});
    for &own in all() {
        let is_count = matches!(own, Published::Records | Published::Users | Published::PendingTasks | Published::Gpus);
        let cell = crate::contract::Cell::from(own.of(scope)).json(if is_count { Unit::Count } else { Unit::Amount });
        *own.path().split('.').skip(1).fold(&mut section, |object, key| &mut object[key]) = cell;
    }
    section
}

/// Null if no selected hour is measured.
pub fn waste(scope: &Scope) -> Json {
    Published::Waste.of(scope).map_or(Json::Null, |_| section(scope, Published::Waste))
}

/// The object `jobs` of the JSON report.
pub fn jobs(scope: &Scope) -> Json {
    if !scope.has_jobs() {
        return Json::Null;
    }
    let mut jobs = section(scope, Published::Records);
    if scope.figure(Measure::RecordedGpuHours).is_none() {
        jobs["gpu_hours_by_evidence"] = Json::Null;
    }
    jobs
}

/// The time that samples give one class.
pub struct Sampled {
    pub class: Class,
    /// `None` if the evidence could put no time in the class.
    pub hours: Option<f64>,
    pub cost: Option<f64>,
}

/// One for each class.
pub fn sampled_classes(scope: &Scope) -> [Sampled; Class::COUNT] {
    let rows = scope.by(Split::SampleClass).rows(&[Measure::SampledHours, Measure::SampledCost]);
    let shown = scope.shown_classes();
    Class::ALL.map(|class| {
        let row = rows.iter().find(|row| *row.value() == Value::SampleClass(class));
        let figure = |measure| row.map_or(Some(0.0), |row| row.get(measure)).filter(|_| shown[class as usize]);
        Sampled { class, hours: figure(Measure::SampledHours), cost: priced(scope, figure(Measure::SampledCost)) }
    })
}

/// Time without an owner is selected only by a filter on nothing but the hardware.
pub fn unallocated_cost(scope: &Scope, classes: &[Sampled]) -> Option<f64> {
    classes[Class::Unallocated as usize].cost.filter(|_| scope.is_only_by(super::capacity::HARDWARE))
}

/// The longest step of the samples that count.
pub fn step_seconds(scope: &Scope) -> Option<f64> {
    scope
        .fleet()
        .devices
        .iter()
        .map(|device| device.step)
        .max()
        .filter(|&step| step > 0)
        .map(|step| step as f64 / 1000.0)
}

/// The object `telemetry` of the JSON report.
pub fn telemetry(scope: &Scope) -> Json {
    if scope.fleet().devices.is_empty() {
        return Json::Null;
    }
    let (mut telemetry, classes) = (section(scope, Published::Gpus), sampled_classes(scope));
    let by_class = |figure: fn(&Sampled) -> Option<f64>| {
        classes.iter().map(|own| (own.class.key(), figure(own))).collect::<Json>()
    };
    telemetry["step_seconds"] = step_seconds(scope).into();
    telemetry["gpu_hours"] = if scope.has_samples() { by_class(|own| own.hours) } else { Json::Null };
    telemetry["cost"] = priced(scope, Some(0.0)).map_or(Json::Null, |_| by_class(|own| own.cost));
    telemetry["unallocated_cost"] = unallocated_cost(scope, &classes).into();
    telemetry
}

impl Scope<'_> {
    /// For each class of samples, whether the evidence could put any selected time in it. If not, its hours are unknown.
    pub(crate) fn shown_classes(&self) -> [bool; Class::COUNT] {
        let selected = self.selected_devices();
        let devices = || {
            self.fleet().devices.iter().zip(selected).filter(|(_, is_selected)| **is_selected).map(|(device, _)| device)
        };
        Class::ALL.map(|class| match class {
            Class::Unallocated | Class::Unattributed => self.fleet().has_allocation,
            Class::Unknown | Class::Idle | Class::NoData => true,
            class => devices().any(|device| device.can_show(class)),
        })
    }
}
