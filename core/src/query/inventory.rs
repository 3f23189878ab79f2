//! What the loaded files hold, before any filter or classing.

use super::{By, Scope};
use crate::contract::Dimension;
use crate::fleet::Party;
use crate::groups::Groups;
use crate::import::sacct::Field;
use crate::model::{Clock, DeviceLabels, Flags, Map, Metric, Owner, Set, SourceId};
use crate::time::Period;

/// From the first to the last time in each file.
pub fn periods(scope: &Scope) -> Map<SourceId, Period> {
    let mut periods = Map::<SourceId, Period>::default();
    let mut add = |source: SourceId, period: Period| {
        _ = periods.entry(source).and_modify(|known| *known = known.union(period)).or_insert(period)
    };
    for page in &scope.jobs().pages {
        let jobs = page.jobs();
        let times = jobs.flat_map(|job| [job.submit, job.start, job.end]).filter_map(|time| time.instant());
        times
            .map(|at| Period { from: at, to: at })
            .reduce(Period::union)
            .into_iter()
            .for_each(|period| add(page.source, period));
    }
    for (source, series) in scope.workspace.series.iter().filter(|series| series.1.clock != Clock::Ticks) {
        series
            .times
            .bounds()
            .into_iter()
            .for_each(|(first, last)| add(*source, Period { from: first / 1000, to: last / 1000 }));
    }
    periods
}

/// The values of one metric in one file.
#[derive(Default)]
pub struct Readings {
    labels: Set<(DeviceLabels, Owner)>,
    pub samples: f64,
    pub missing: f64,
    pub zeros: f64,
    sum: f64,
}

impl Readings {
    pub fn series_count(&self) -> usize {
        self.labels.len()
    }

    pub fn mean(&self) -> Option<f64> {
        super::ratio(self.sum, self.samples)
    }
}

/// Each metric of each file.
pub fn readings(scope: &Scope) -> Vec<((SourceId, Metric), Readings)> {
    let mut groups = Groups::<(SourceId, Metric), Readings>::default();
    for (source, series) in &scope.workspace.series {
        for metric in series.metrics() {
            let own = groups.entry((*source, metric));
            own.labels.insert((series.device, series.owner));
            for (value, weight) in series.weighted(metric).map(|(value, weight)| (f64::from(value), weight as f64)) {
                *if value.is_nan() { &mut own.missing } else { &mut own.samples } += weight;
                own.zeros += if value == 0.0 { weight } else { 0.0 };
                own.sum += value.max(0.0) * weight;
            }
        }
    }
    groups.list
}

/// The rows that were left out of the files that were read.
pub fn skipped_rows(scope: &Scope) -> u64 {
    let reports = scope.workspace.sources().iter().map(|source| &source.report);
    reports.filter(|report| report.refusal.is_none()).map(|report| report.rows_skipped).sum()
}

/// Whether the export shows retries, as one made with `-D` does if there were any.
pub fn has_retries(scope: &Scope) -> bool {
    scope.jobs().pages.iter().any(|page| page.jobs().any(|job| job.flags.has(Flags::RERUN) && job.is_retry()))
}

/// Whether any samples are loaded.
pub fn has_series(scope: &Scope) -> bool {
    !scope.workspace.series.is_empty()
}

/// Whether any series names a pod or a job.
pub fn has_owner_labels(scope: &Scope) -> bool {
    scope.workspace.series.iter().any(|(_, series)| series.is_of_device() && series.owner.is_some())
}

/// Whether any series is of this metric.
pub fn has_metric(scope: &Scope, metric: Metric) -> bool {
    scope.fleet().devices.iter().any(|device| device.has(metric))
}

/// Whether any sample is that of a job in the export.
pub fn is_joined(scope: &Scope) -> bool {
    scope.fleet().parties.all.iter().any(|party| matches!(party, Party::Job(_) | Party::Ambiguous))
}

/// Whether any sample names a pod.
pub fn has_pods(scope: &Scope) -> bool {
    let is_pod =
        |party: &Party| matches!(party, Party::Labelled(owner) if owner.pod.is_some() || owner.namespace.is_some());
    scope.fleet().parties.all.iter().any(is_pod)
}

/// The dimensions by which sampled time can be rolled up.
pub fn rollups(scope: &Scope) -> Vec<By> {
    let has_labels = scope
        .fleet()
        .parties
        .all
        .iter()
        .any(|party| matches!(party, Party::Labelled(owner) if owner.hpc_job.is_some()));
    let has_jobs = is_joined(scope) || scope.ledger().has_record_evidence;
    let of_pods = [By::Namespace, By::Workload, By::Pod, By::Container].into_iter().filter(|_| has_pods(scope));
    let of_jobs = [has_jobs.then_some(By::User), (has_jobs || has_labels).then_some(By::Job)].into_iter().flatten();
    of_jobs.chain(of_pods).chain([By::Node, By::GpuModel]).collect()
}

/// Whether pods' GPU requests are loaded.
pub fn has_requests(scope: &Scope) -> bool {
    !scope.fleet().requests.list.is_empty()
}

/// Whether the requests show any pod that has no node.
pub fn has_pending_pods(scope: &Scope) -> bool {
    scope.fleet().requests.list.iter().any(|request| request.is_unscheduled && request.requested > 0.0)
}

/// Whether requests were seen for pods that had finished.
pub fn has_finished_pods(scope: &Scope) -> bool {
    scope.fleet().requests.list.iter().any(|request| request.is_finished)
}

/// The dimensions that have values. It reads no job and no sample.
pub fn dimensions(scope: &Scope) -> Vec<By> {
    let (fields, facets, has_pods) = (scope.workspace.fields(), scope.facets(), has_pods(scope));
    let has = |field: Field| scope.has_jobs() && fields.has(field);
    let lists = |dimension: Dimension| !facets.choices[dimension as usize].is_empty();
    let is_filled = |by: &By| match by {
        By::User => lists(Dimension::User),
        By::Account => lists(Dimension::Account),
        By::Cluster => lists(Dimension::Cluster),
        By::Partition => lists(Dimension::Partition),
        By::State => lists(Dimension::State) && has(Field::State),
        By::GpuModel => lists(Dimension::GpuModel),
        By::Node => lists(Dimension::Node),
        By::Namespace => lists(Dimension::Namespace),
        By::Workload | By::Pod | By::Container => has_pods,
        // With jobs alone, or pods alone, these would repeat another dimension.
        By::Owner | By::Holder => has_pods && scope.has_jobs(),
        By::Job => scope.has_jobs() || rollups(scope).contains(&By::Job),
        By::JobName => has(Field::JobName),
        By::SubmitLine => has(Field::SubmitLine),
        By::Application | By::Interactive => has(Field::JobName) || has_pods,
        By::ExitCode => has(Field::ExitCode),
        By::Qos => has(Field::Qos),
        By::Gpus => facets.counts_gpus,
        By::Duration => facets.has_elapsed,
        By::Class | By::Evidence => scope.has_samples() || facets.has_gpu_evidence,
        By::Gpu => scope.has_samples(),
        By::WaitCause => scope.has_gpu_waits(),
        By::Org(_) => true,
        By::Day | By::Week | By::Month | By::Quarter | By::Year | By::HourOfDay | By::Weekday => {
            facets.extent.is_some()
        }
    };
    let (of_who, others): (Vec<By>, Vec<By>) = By::ALL.iter().copied().filter(is_filled).partition(|by| by.is_of_who());
    of_who.into_iter().chain(scope.org_dimensions()).chain(others).collect()
}

/// Whether the scope has any part of a job.
pub fn selects(scope: &Scope, place: crate::JobRef) -> bool {
    scope.selected.binary_search(&place).is_ok()
}

/// How many job records and requests of pods are loaded.
pub fn records(scope: &Scope) -> usize {
    scope.facets().counted.len() + scope.fleet().requests.list.len()
}
