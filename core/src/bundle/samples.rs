//! The selected GPU samples, as utilization.csv.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::Category;
use super::aliases::{Aliases, WITHHELD};
use super::jobs::StandIns;
use super::writer::{number, quoted};
use crate::diagnostic::Diagnostics;
use crate::fleet::{Device, Parties, Party, Point, Span, track};
use crate::model::{Map, Metric, Name, Owner};
use crate::query::{By, Measure};
use crate::time::Period;
use crate::{Dimension, Scope};

pub const LABELS: [&str; 11] = [
    "timestamp",
    "node",
    "gpu_uuid",
    "gpu_index",
    "gpu_model",
    "mig_instance",
    "mig_profile",
    "namespace",
    "pod",
    "container",
    "hpc_job",
];
const NO_OWNER: &str = ",,,";

/// Whether the filter selects some holders of a GPU and not others.
pub fn selects_owners(scope: &Scope) -> bool {
    scope.filter.terms.iter().any(|term| !matches!(term.0, Dimension::GpuModel | Dimension::Node))
}

/// The period with enough to either side that a run of waste across its edge is still long enough to count.
pub fn with_margin(scope: &Scope, step: i64) -> Period {
    let margin = (scope.settings().thresholds.min_run_minutes * 60.0).ceil().min(1e9) as i64 + step / 1000 + 1;
    let period = scope.period();
    Period { from: period.from - margin, to: period.to + margin }
}

/// The devices that have selected time.
pub fn sampled_devices(scope: &Scope) -> Vec<usize> {
    scope.by(By::Gpu).rows(&[Measure::SampledHours]).iter().filter_map(|row| row.value().index()).collect()
}

/// Those and the others of the selected jobs, by step in milliseconds. A file has one step, so each gets its own.
pub fn by_step(scope: &Scope) -> BTreeMap<i64, Vec<u32>> {
    let mut is_selected = vec![false; scope.fleet().devices.len()];
    sampled_devices(scope).into_iter().for_each(|device| is_selected[device] = true);
    spans_of_jobs(scope).for_each(|span| is_selected[span.device as usize] = true);
    let mut groups = BTreeMap::<i64, Vec<u32>>::new();
    for (index, device) in scope.fleet().devices.iter().enumerate().filter(|device| is_selected[device.0]) {
        let step = device.series.iter().map(|&series| scope.workspace.series[series].1.step).min();
        groups.entry(step.unwrap_or(device.step).max(1)).or_default().push(index as u32);
    }
    groups
}

/// The spans of the selected jobs, in the period or not. A job goes whole, and is measured over all of its run.
fn spans_of_jobs<'a>(scope: &Scope<'a>) -> impl Iterator<Item = &'a Span> {
    let fleet = scope.fleet();
    let is_selected = |party: Party| matches!(party, Party::Job(place) if scope.selected.binary_search(&place).is_ok());
    let spans = fleet.spans.iter().filter(|span| scope.selected_devices()[span.device as usize]);
    spans.filter(move |span| fleet.parties.of(span.holder).any(is_selected))
}

/// For each node, the time that its selected jobs cover.
fn runs_by_host<'a>(scope: &Scope<'a>) -> Map<&'a str, Period> {
    let mut runs = Map::<&str, Period>::default();
    for span in spans_of_jobs(scope) {
        let held = Period { from: span.start / 1000, to: span.end / 1000 + 1 };
        let host = &scope.fleet().devices[span.device as usize].host;
        runs.entry(host).and_modify(|known| *known = known.union(held)).or_insert(held);
    }
    runs
}

pub struct Samples<'a, 'b> {
    pub scope: &'a Scope<'a>,
    pub aliases: &'b mut Aliases<'a>,
    pub stand_ins: &'b StandIns,
}

impl Samples<'_, '_> {
    pub fn write(&mut self, step: i64, devices: &[u32], out: &mut dyn Write) -> io::Result<()> {
        let (scope, fleet) = (self.scope, self.scope.fleet());
        // Memory alone is enough to mark the file as one of samples.
        let is_written = |metric: &Metric| {
            *metric == Metric::MemoryUsed || devices.iter().any(|&device| fleet.devices[device as usize].has(*metric))
        };
        let metrics: Vec<Metric> =
            Metric::ALL.into_iter().filter(|metric| metric.is_of_device()).filter(is_written).collect();
        let header: Vec<_> = LABELS.into_iter().chain(metrics.iter().map(|metric| metric.column())).collect();
        writeln!(out, "{}", header.join(","))?;
        let (runs, selects_owners) = (runs_by_host(scope), selects_owners(scope));
        for &index in devices {
            let device = &fleet.devices[index as usize];
            let window = with_margin(scope, device.step);
            let window = runs.get(&*device.host).map_or(window, |&runs| window.union(runs));
            let mut labelled = Parties::default();
            let points = track(device, &scope.workspace.series, window, &mut labelled, &mut Diagnostics::default());
            let spans = &fleet.spans[fleet.spans.partition_point(|span| span.device < index)..];
            let spans = &spans[..spans.partition_point(|span| span.device == index)];
            let (labels, mut owners, mut was_written) = (self.device_labels(device), Map::default(), false);
            for point in &points {
                let holder = if selects_owners { holder_at(spans, point.start) } else { point.holder };
                let owners: &Vec<String> = owners.entry(holder).or_insert_with(|| match selects_owners {
                    true => self.selected_owners(holder),
                    false => labelled.of(holder).map(|party| self.owner_labels(party)).collect(),
                });
                if owners.is_empty() && was_written {
                    // Without an ownerless row, the time up to the owner's next stay would count as a gap in this one.
                    writeln!(
                        out,
                        "{},{labels},{NO_OWNER}{}",
                        self.aliases.time(point.start),
                        ",".repeat(metrics.len())
                    )?;
                }
                was_written = !owners.is_empty();
                let values = if was_written { values(point, &metrics) } else { continue };
                // A sample from a coarser series is repeated at the file's step.
                let count = ((point.millis() + step / 2) / step).max(1);
                for time in (0..count).map(|repeat| self.aliases.time(point.start + repeat * step)) {
                    owners.iter().try_for_each(|owner| writeln!(out, "{time},{labels},{owner}{values}"))?;
                }
            }
        }
        Ok(())
    }

    fn device_labels(&mut self, device: &Device) -> String {
        let (scope, labels, aliases) = (self.scope, device.labels, &mut *self.aliases);
        let uuid = match labels.uuid.is_some() {
            true => aliases.name(Category::Gpu, labels.uuid).to_string(),
            // Aliased nodes lose their domain and port, which may be all that tells two cards apart.
            false => {
                aliases.alias(Category::Gpu, format!("{} {}", scope.text(labels.node), scope.text(labels.index)).trim())
            }
        };
        // An index that is not a small number is a chart's legend, which may say anything.
        let mut ordinal = |name: Name| match scope.text(name) {
            "" => String::new(),
            text => text.parse::<u8>().map_or_else(|_| aliases.alias(Category::Gpu, text), |number| number.to_string()),
        };
        let (index, instance) = (ordinal(labels.index), ordinal(labels.mig_instance));
        let [node, model, profile] =
            [(Category::Node, labels.node), (Category::Model, labels.model), (Category::Model, labels.mig_profile)]
                .map(|(category, name)| aliases.name(category, name));
        [&node, &*uuid, &index, &model, &instance, &profile].map(quoted).join(",")
    }

    /// Nothing if none of them is selected. The others stay as placeholders, so that the GPU is split as before.
    fn selected_owners(&mut self, holder: u32) -> Vec<String> {
        let scope = self.scope;
        let members = scope.fleet().parties.members(holder);
        if !members.iter().any(|&party| scope.selected_parties()[party as usize]) {
            return Vec::new();
        }
        let labels = |(position, &party): (usize, &u32)| match scope.selected_parties()[party as usize] {
            true => self.owner_labels(scope.fleet().parties.all[party as usize]),
            false => format!("{WITHHELD},{WITHHELD}-{position},,"),
        };
        members.iter().enumerate().map(labels).collect()
    }

    fn owner_labels(&mut self, party: Party) -> String {
        match party {
            Party::Labelled(Owner { namespace, pod, container, hpc_job }) => {
                let labels = [
                    (Category::Namespace, namespace),
                    (Category::Pod, pod),
                    (Category::Container, container),
                    (Category::JobId, hpc_job),
                ];
                labels.map(|(category, name)| quoted(&self.aliases.name(category, name))).join(",")
            }
            Party::Job(place) => {
                let job = self.scope.jobs().get(place);
                let label = match (self.stand_ins.get(&place), job.raw_id.get()) {
                    (Some(id), _) => id.clone(),
                    (None, Some(raw)) => self.aliases.job_number(raw).to_string(),
                    (None, None) => self.aliases.job_id(job.id()),
                };
                format!("{NO_OWNER}{}", quoted(&label))
            }
            Party::Nobody | Party::Node(_) | Party::Ambiguous => NO_OWNER.to_owned(),
        }
    }
}

fn holder_at(spans: &[Span], millis: i64) -> u32 {
    let span = spans.get(spans.partition_point(|span| span.end <= millis));
    span.filter(|span| span.start <= millis).map(|span| span.holder).unwrap_or_default()
}

/// Each with a comma before it.
fn values(point: &Point, metrics: &[Metric]) -> String {
    let mut cells = String::with_capacity(64);
    for &metric in metrics {
        let value = point.value(metric);
        // Percent, as DCGM gives it, without the noise that multiplying adds.
        let percent = || ((f64::from(value) * 1e7).round() / 1e5) as f32;
        number(if metric == Metric::GpuUtil { percent() } else { value }, &mut cells);
    }
    cells
}
