//! The samples of GPUs over time, and who held each.

use super::Scope;
use crate::fleet::{Device, Parties, Party, Point, Span, reading, track};
use crate::model::{JobRef, Metric};
use crate::time::{Buckets, Period};

const MOST_POINTS: i64 = 400;

/// A sum of values, and of their weights.
#[derive(Clone, Copy, Default)]
struct Mean {
    sum: f32,
    weight: f32,
}

impl Mean {
    #[inline]
    fn add(&mut self, value: f32, weight: f64) {
        *self = Mean { sum: self.sum + value * weight as f32, weight: self.weight + weight as f32 };
    }

    /// NaN where there is no sample.
    fn get(self) -> f64 {
        (self.sum / self.weight).into()
    }
}

/// The samples of one GPU in a period.
pub struct Curves {
    points: Vec<Point>,
    pub buckets: Buckets,
}

impl Curves {
    pub fn of(scope: &Scope, device: &Device, period: Period) -> Curves {
        let points = track(device, &scope.workspace.series, period, &mut Parties::default(), &mut Default::default());
        let buckets =
            Buckets::even(period, (period.seconds() * 1000 / device.step.max(1)).clamp(1, MOST_POINTS) as usize);
        Curves { points, buckets }
    }

    /// A metric's mean in each bucket, in multiples of a unit.
    pub fn of_metric(&self, metric: Metric, unit: f32) -> Vec<f64> {
        self.means(&self.buckets, |point| point.value(metric) / unit)
    }

    fn means(&self, buckets: &Buckets, value: impl Fn(&Point) -> f32) -> Vec<f64> {
        let mut means = vec![Mean::default(); buckets.count()];
        for (point, value) in self.points.iter().map(|point| (point, value(point))).filter(|(_, value)| !value.is_nan())
        {
            buckets.spread(point.start as f64 / 1e3, point.end as f64 / 1e3, |bucket, part| {
                means[bucket].add(value, part)
            });
        }
        means.into_iter().map(Mean::get).collect()
    }
}

/// The time for which the same parties held a GPU.
pub struct Stay {
    pub period: Period,
    pub parties: Vec<Party>,
}

fn period_of(span: &Span) -> Period {
    Period { from: span.start / 1000, to: span.end / 1000 }
}

/// Who held a GPU during a period, in order.
pub fn stays(scope: &Scope, device: u32, period: Period) -> Vec<Stay> {
    let spans = &scope.fleet().spans;
    let own =
        &spans[spans.partition_point(|span| span.device < device)..spans.partition_point(|span| span.device <= device)];
    let stays = own.chunk_by(|a, b| a.holder == b.holder).map(|spans| Stay {
        period: period_of(&spans[0]).union(period_of(&spans[spans.len() - 1])).intersect(period),
        parties: scope.fleet().parties.of(spans[0].holder).collect(),
    });
    stays.filter(|stay| stay.period.seconds() > 0 && !stay.parties.contains(&Party::Nobody)).collect()
}

/// The activity of the GPUs that telemetry ties to a job.
pub struct JobCurves {
    pub buckets: Buckets,
    /// The first few, each with its name.
    pub lines: Vec<(String, Vec<f64>)>,
    pub gpus: usize,
    /// Whether the activity is SM_ACTIVE.
    pub has_sm: bool,
}

impl JobCurves {
    pub fn of(scope: &Scope, place: JobRef, most_lines: usize) -> Option<JobCurves> {
        let fleet = scope.fleet();
        let is_own = |span: &&Span| fleet.parties.of(span.holder).any(|party| party == Party::Job(place));
        let spans: Vec<&Span> = fleet.spans.iter().filter(is_own).collect();
        let period = spans.iter().map(|span| period_of(span)).reduce(Period::union)?;
        let devices: Vec<&[&Span]> = spans.chunk_by(|a, b| a.device == b.device).collect();
        let buckets = Curves::of(scope, &fleet.devices[spans[0].device as usize], period).buckets;
        let line = |own: &&[&Span]| {
            let device = &fleet.devices[own[0].device as usize];
            let is_held = |point: &Point| {
                own.get(own.partition_point(|span| span.end <= point.start))
                    .is_some_and(|span| span.start <= point.start)
            };
            let activity = |point: &Point| {
                if is_held(point) { reading(device, point, scope.settings()).activity } else { f32::NAN }
            };
            (device.name(scope.names()), Curves::of(scope, device, period).means(&buckets, activity))
        };
        let (lines, has_sm) =
            (devices.iter().take(most_lines).map(line).collect(), spans.iter().any(|span| span.has_sm));
        Some(JobCurves { buckets, lines, gpus: devices.len(), has_sm })
    }

    /// Those of GPUs that no record names, over the selected period.
    pub fn of_devices(scope: &Scope, devices: &[usize], most_lines: usize) -> Option<JobCurves> {
        let period = scope.fleet().sampled()?.intersect(scope.period());
        let all = || devices.iter().map(|&device| &scope.fleet().devices[device]);
        let buckets = Curves::of(scope, all().max_by_key(|device| device.step)?, period).buckets;
        let line = |device: &Device| {
            let activity = |point: &Point| reading(device, point, scope.settings()).activity;
            let name = device.name_among(&scope.fleet().devices, scope.names());
            (name, Curves::of(scope, device, period).means(&buckets, activity))
        };
        let (lines, has_sm) = (all().take(most_lines).map(line).collect(), all().any(|own| own.has(Metric::Sm)));
        Some(JobCurves { buckets, lines, gpus: devices.len(), has_sm })
    }
}

/// For each bucket, the mean of some GPUs' samples, or of about eight of them where there are more.
pub fn metric_means(scope: &Scope, devices: &[u32], metric: Metric, buckets: &Buckets) -> Vec<f64> {
    let period = buckets.period(0).union(buckets.period(buckets.count() - 1));
    let mut means = vec![Mean::default(); buckets.count()];
    let of_device = |device: &u32| {
        let device = &scope.fleet().devices[*device as usize];
        device.series.iter().filter_map(move |&index| {
            let series = &scope.workspace.series[index].1;
            let own = series.metrics().find(|&own| device.reading_of(own) == metric)?;
            (!device.is_silent || metric != Metric::GpuUtil).then(|| (series, own, scale(scope, device, own)))
        })
    };
    for (series, metric, scale) in devices.iter().flat_map(of_device) {
        let per_bucket = buckets.period(0).seconds() * 1000 / series.step.max(1);
        let stride = (per_bucket * devices.len() as i64 / 8).clamp(1, per_bucket.max(1)) as usize;
        let is_within = |&(_, time): &(usize, i64)| time + series.step > period.from * 1000 && time < period.to * 1000;
        for (index, time) in series.times.iter().enumerate().step_by(stride).filter(is_within) {
            let (value, from) = (series.value(metric, index) * scale, (time as f64 / 1e3).max(period.from as f64));
            let to = ((time + series.step) as f64 / 1e3).min(period.to as f64);
            if !value.is_nan() {
                buckets.spread(from, to, |bucket, part| means[bucket].add(value, part * (to - from)));
            }
        }
    }
    means.into_iter().map(Mean::get).collect()
}

/// What turns a metric's values into those of its reading.
fn scale(scope: &Scope, device: &Device, metric: Metric) -> f32 {
    let totals = device.series.iter().map(|&index| scope.workspace.series[index].1.value(Metric::MemoryTotal, 0));
    if metric == Metric::MemoryShare { totals.fold(f32::NAN, f32::max) } else { 1.0 }
}
