//! The selected GPU samples, as utilization.csv.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::Category;
use super::aliases::{Aliases, WITHHELD};
use super::excerpt::Excerpt;
use super::writer::{number, quoted};
use crate::Scope;
use crate::diagnostic::Diagnostics;
use crate::fleet::{AMBIGUOUS_LABEL, Class, Device, Parties, Party, Point, Span, track};
use crate::model::{Map, Metric, Name, Owner};
use crate::query::{By, Measure};
use crate::time::Period;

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

/// The period with enough to either side that a run of waste across its edge is still long enough to count.
pub fn with_margin(scope: &Scope, step: i64) -> Period {
    let margin = (scope.settings().thresholds.min_run_minutes * 60.0).ceil().min(1e9) as i64 + step / 1000 + 1;
    let period = scope.period();
    Period { from: period.from - margin, to: period.to + margin }
}

/// A gap counts only between two samples, so a period that ends in one goes on to the sample beyond it.
fn across_gaps(period: Period, spans: &[Span], device: u32, step: i64) -> Period {
    let own = &spans[spans.partition_point(|span| span.device < device)..];
    let own = &own[..own.partition_point(|span| span.device == device)];
    let gaps = own.chunk_by(|a, b| a.class == b.class).filter(|run| run[0].class == Class::NoData);
    let bounded = gaps
        .map(|run| Period { from: (run[0].start - 2 * step) / 1000, to: (run[run.len() - 1].end + step) / 1000 + 1 });
    bounded.filter(|gap| gap.contains(period.from) || gap.contains(period.to)).fold(period, Period::union)
}

/// The devices that have selected time.
pub fn sampled_devices(scope: &Scope) -> Vec<usize> {
    scope.by(By::Gpu).rows(&[Measure::SampledHours]).iter().filter_map(|row| row.value().index()).collect()
}

/// Those and the others of the selected jobs, by step in milliseconds. A file has one step, so each gets its own.
pub fn by_step(scope: &Scope, excerpt: &Excerpt) -> BTreeMap<i64, Vec<u32>> {
    let mut is_selected = vec![false; scope.fleet().devices.len()];
    sampled_devices(scope).into_iter().for_each(|device| is_selected[device] = true);
    spans_of_jobs(scope, excerpt).for_each(|span| is_selected[span.device as usize] = true);
    let mut groups = BTreeMap::<i64, Vec<u32>>::new();
    for (index, device) in scope.fleet().devices.iter().enumerate().filter(|device| is_selected[device.0]) {
        let step = device.series.iter().map(|&series| scope.workspace.series[series].1.step).min();
        groups.entry(step.unwrap_or(device.step).max(1)).or_default().push(index as u32);
    }
    groups
}

/// The spans of the selected jobs, in the period or not. A job goes whole, and is measured over all of its run.
fn spans_of_jobs<'a>(scope: &Scope<'a>, excerpt: &Excerpt) -> impl Iterator<Item = &'a Span> {
    let fleet = scope.fleet();
    let is_selected = |party: Party| matches!(party, Party::Job(place) if scope.selected.binary_search(&place).is_ok());
    let spans = fleet.spans.iter().zip(0..).filter(|(span, _)| scope.selected_devices()[span.device as usize]);
    let is_of_jobs =
        move |&(span, index): &(&Span, u32)| fleet.parties.of(span.holder).any(is_selected) || excerpt.shares(index);
    spans.filter(is_of_jobs).map(|(span, _)| span)
}

/// For each node, the time that its selected jobs cover.
fn runs_by_host<'a>(scope: &Scope<'a>, excerpt: &Excerpt) -> Map<&'a str, Period> {
    let mut runs = Map::<&str, Period>::default();
    for span in spans_of_jobs(scope, excerpt) {
        let held = Period { from: span.start / 1000, to: span.end / 1000 + 1 };
        let host = &scope.fleet().devices[span.device as usize].host;
        runs.entry(host).and_modify(|known| *known = known.union(held)).or_insert(held);
    }
    runs
}

pub struct Samples<'a, 'b> {
    pub scope: &'a Scope<'a>,
    pub aliases: &'b mut Aliases<'a>,
    pub excerpt: &'b Excerpt,
}

impl Samples<'_, '_> {
    pub fn write(&mut self, step: i64, devices: &[u32], out: &mut dyn Write) -> io::Result<()> {
        let (scope, fleet) = (self.scope, self.scope.fleet());
        // Memory alone is enough to mark the file as one of samples.
        let own = || devices.iter().map(|&device| &fleet.devices[device as usize]);
        let is_written = |metric: &Metric| *metric == Metric::MemoryUsed || own().any(|device| device.has(*metric));
        let mut metrics: Vec<Metric> =
            Metric::ALL.into_iter().filter(|metric| metric.is_reading()).filter(is_written).collect();
        // Under its own name, the activity says that free GPUs are missing.
        if own().all(|device| device.is_seen_only_held) {
            metrics.retain(|metric| !matches!(metric, Metric::Sm | Metric::GpuUtil));
            metrics.push(Metric::JobActivity);
        }
        let header: Vec<_> = LABELS.into_iter().chain(metrics.iter().map(|metric| metric.column())).collect();
        writeln!(out, "{}", header.join(","))?;
        let (runs, excerpt) = (runs_by_host(scope, self.excerpt), self.excerpt);
        for &index in devices {
            let device = &fleet.devices[index as usize];
            let window = across_gaps(with_margin(scope, device.step), &fleet.spans, index, device.step);
            let window = runs.get(&*device.host).map_or(window, |&runs| window.union(runs));
            let mut labelled = Parties::default();
            let points = track(device, &scope.workspace.series, window, &mut labelled, &mut Diagnostics::default());
            let (labels, mut owners, mut was_written) = (self.device_labels(device), Map::default(), false);
            for point in &points {
                let holder = match excerpt.states_holders.then(|| span_at(&fleet.spans, index, point.start)) {
                    None => Some(point.holder),
                    Some(span) if excerpt.selects_owners && !span.is_some_and(|span| excerpt.selects(scope, span)) => {
                        None
                    }
                    Some(span) => Some(span.map(|span| fleet.spans[span as usize].holder).unwrap_or_default()),
                };
                let owners: &Vec<String> = owners.entry(holder).or_insert_with(|| match holder {
                    None => Vec::new(),
                    Some(holder) if excerpt.states_holders => self.stated_owners(holder),
                    Some(holder) => labelled.of(holder).map(|party| self.owner_labels(party)).collect(),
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
                let values = if was_written { values(device, point, &metrics) } else { continue };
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

    /// Those who are not selected stay as placeholders, so that the GPU is split as before.
    fn stated_owners(&mut self, holder: u32) -> Vec<String> {
        let (scope, excerpt) = (self.scope, self.excerpt);
        let labels = |(position, &index): (usize, &u32)| match scope.fleet().parties.all[index as usize] {
            Party::Ambiguous => self.owner_labels(Party::Ambiguous),
            _ if excerpt.selects_owners && !scope.selected_parties()[index as usize] => {
                format!("{WITHHELD},{WITHHELD}-{position},,")
            }
            // It ran outside the period.
            Party::Job(place) if !excerpt.has_job(place) => NO_OWNER.to_owned(),
            party => self.owner_labels(party),
        };
        scope.fleet().parties.members(holder).iter().enumerate().map(labels).collect()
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
                let label = match (self.excerpt.stand_ins.get(&place), job.raw_id.get()) {
                    (Some(id), _) => id.clone(),
                    (None, Some(raw)) => self.aliases.job_number(raw).to_string(),
                    (None, None) => self.aliases.job_id(job.id()),
                };
                format!("{NO_OWNER}{}", quoted(&label))
            }
            Party::Ambiguous => format!("{NO_OWNER}{AMBIGUOUS_LABEL}"),
            Party::Nobody | Party::Node(_) => NO_OWNER.to_owned(),
        }
    }
}

/// The index of a device's span at an instant.
fn span_at(spans: &[Span], device: u32, millis: i64) -> Option<u32> {
    let index = spans.partition_point(|span| (span.device, span.end) <= (device, millis));
    spans.get(index).filter(|span| span.device == device && span.start <= millis).map(|_| index as u32)
}

/// Each with a comma before it.
fn values(device: &Device, point: &Point, metrics: &[Metric]) -> String {
    let mut cells = String::with_capacity(64);
    for &metric in metrics {
        let value = point.value(device.reading_of(metric));
        // Percent, as DCGM gives it, without the noise that multiplying adds.
        let percent = || ((f64::from(value) * 1e7).round() / 1e5) as f32;
        number(if metric == Metric::GpuUtil { percent() } else { value }, &mut cells);
    }
    cells
}
