//! The classes of GPU time, and the runs that make waste.

use super::parties::{Holder, NOBODY};
use super::{Device, Parties, Party, Point};
use crate::diagnostic::{Code, Diagnostics};
use crate::model::Metric;
use crate::settings::Settings;
use crate::time::{Grain, Period};

/// What one sample shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Class {
    Productive,
    Low,
    /// Not idle, and no PROF metric says more.
    Unknown,
    Ghost,
    Parked,
    Idle,
    Unattributed,
    Unallocated,
    #[default]
    NoData,
}

impl Class {
    pub const COUNT: usize = 9;
    pub const ALL: [Class; Class::COUNT] = {
        use Class::*;
        [Productive, Low, Unknown, Ghost, Parked, Idle, Unattributed, Unallocated, NoData]
    };
    pub const WASTEFUL: [Class; 3] = [Class::Ghost, Class::Parked, Class::Idle];

    pub fn key(self) -> &'static str {
        ["productive", "low", "unknown", "ghost", "parked", "idle", "unattributed", "unallocated", "no_data"]
            [self as usize]
    }

    pub fn label(self) -> &'static str {
        ["Productive", "Low", "Unknown", "Ghost", "Parked", "Idle", "Unattributed", "Unallocated", "No data"]
            [self as usize]
    }

    pub fn is_wasteful(self) -> bool {
        Class::WASTEFUL.contains(&self)
    }
}

/// What a sample shows before its owner is known.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reading {
    /// Its class if it has an owner.
    pub class: Class,
    pub is_loaded: bool,
    /// SM, else GR, else GPU_UTIL; NaN if there is none.
    pub activity: f32,
}

impl Reading {
    pub fn is_quiet(self) -> bool {
        matches!(self.class, Class::Parked | Class::Idle)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// No allocation evidence covers it, so it is utilization only.
    Unevidenced,
    Ordinary,
    /// Ghost, parked or idle, in a run too short to be waste.
    Brief,
    Waste,
}

/// A stretch of one device's time with one holder and one class. Means are NaN where the metric is missing.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// Milliseconds.
    pub start: i64,
    pub end: i64,
    pub device: u32,
    pub holder: Holder,
    pub activity: f32,
    pub tensor: f32,
    pub watts: f32,
    pub peak_memory: f32,
    pub peak_memory_share: f32,
    pub class: Class,
    pub standing: Standing,
    /// Whether `activity` is SM_ACTIVE.
    pub has_sm: bool,
}

impl Span {
    pub fn hours(&self) -> f64 {
        (self.end - self.start) as f64 / 3.6e6
    }

    /// Whether `next` carries on the same run.
    pub fn leads_to(&self, next: &Span) -> bool {
        (self.device, self.holder, self.end, self.standing) == (next.device, next.holder, next.start, next.standing)
    }
}

/// When pod labels and job labels are backed by allocation evidence.
pub struct Windows {
    pub pods: Option<Period>,
    pub jobs: Option<Period>,
}

pub struct Classifier<'a> {
    settings: &'a Settings,
    cuts: Vec<i64>,
    evidence: Windows,
}

const BUSY_UTIL: f32 = 0.5;
/// An idle card with a context draws less than this...
const IDLE_WATTS: f32 = 150.0;
/// ...and none draws this much.
const BUSY_WATTS: f32 = 400.0;
const FROZEN_SAMPLES: usize = 20;

impl<'a> Classifier<'a> {
    pub fn new(settings: &'a Settings, cuts: &[i64], evidence: Windows) -> Self {
        Classifier { settings, cuts: cuts.to_vec(), evidence }
    }

    pub fn read(&self, device: &Device, points: &mut [Point], notes: &mut Diagnostics) {
        let (mut contradicted, mut doubtful_util, mut doubtful_power) = (0, 0, 0);
        for point in points.iter_mut() {
            point.reading = reading(device, point, self.settings);
            if point.reading.is_quiet() && device.has_prof() {
                let (is_util_high, watts) = (point.value(Metric::GpuUtil) >= BUSY_UTIL, point.value(Metric::Power));
                let is_stuck = point.value(Metric::Sm).max(point.value(Metric::Graphics)) == 0.0;
                if is_util_high && is_stuck && (watts.is_nan() || watts >= IDLE_WATTS) {
                    (point.reading.class, point.reading.activity) = (Class::Unknown, f32::NAN);
                    contradicted += 1;
                } else if is_util_high {
                    doubtful_util += 1;
                } else if watts >= BUSY_WATTS && device.weight == 1.0 {
                    doubtful_power += 1;
                }
            }
        }
        notes.note_many(contradicted, Code::ContradictoryReadings, "", 0, &device.label);
        // Metrics are not read at the same instant, so a few disagreements are normal.
        for (count, what) in [(doubtful_util, "GPU_UTIL"), (doubtful_power, "its power draw")] {
            notes.note_many(
                if count * 50 > points.len() as u64 { count } else { 0 },
                Code::DoubtfulQuiet,
                what,
                0,
                &device.label,
            );
        }
        let key = |point: &Point| (point.reading.activity, point.value(Metric::Power));
        let is_frozen = |run: &[Point]| {
            let (activity, watts) = key(&run[0]);
            // Real readings have noise in their last digits; round ones may be a steady load.
            let has_noise = watts.fract() != 0.0 || ((activity * 1e3).round() - activity * 1e3).abs() > 0.01;
            run.len() >= FROZEN_SAMPLES
                && run[0].reading.class != Class::Idle
                && activity > 0.0
                && has_noise
                && run[run.len() - 1].end - run[0].start >= 600_000
        };
        let is_same = |a: &Point, b: &Point| {
            key(a).0 == key(b).0 && key(a).1.to_bits() == key(b).1.to_bits() && !key(a).1.is_nan()
        };
        if points.chunk_by(is_same).any(is_frozen) {
            notes.note(Code::FrozenReadings, "", 0, &device.label);
        }
    }

    fn is_evidenced(&self, holder: Holder, millis: i64, parties: &Parties) -> bool {
        let covers = |window: Option<Period>| window.is_some_and(|window| window.contains(millis / 1000));
        parties.of(holder).any(|party| match party {
            Party::Nobody => covers(self.evidence.pods) || covers(self.evidence.jobs),
            Party::Labelled(owner) => {
                covers(if owner.hpc_job.is_some() { self.evidence.jobs } else { self.evidence.pods })
            }
            Party::Job(_) | Party::Node(_) | Party::Ambiguous => true,
        })
    }

    pub fn add_spans(
        &self,
        device: u32,
        split: Option<Period>,
        points: &[Point],
        parties: &Parties,
        spans: &mut Vec<Span>,
    ) {
        let first = spans.len();
        let has = |point: &Point| {
            [point.reading.activity, point.value(Metric::Sm), point.value(Metric::Tensor), point.value(Metric::Power)]
                .map(f32::is_nan)
        };
        let is_alike = |a: &Point, b: &Point| {
            (a.end, a.holder, a.reading.class, a.reading.is_loaded)
                == (b.start, b.holder, b.reading.class, b.reading.is_loaded)
                && has(a) == has(b)
        };
        let (mut previous, mut cut): (Option<&Point>, i64) = (None, i64::MIN);
        for mut run in points.chunk_by(is_alike) {
            if let Some(before) = previous.filter(|before| before.end < run[0].start) {
                let holder = if before.holder == run[0].holder { before.holder } else { NOBODY };
                let blank = Point::blank(before.end, run[0].start, holder);
                let is_split =
                    split.is_some_and(|split| split.from * 1000 < blank.end && blank.start < split.to * 1000);
                spans.extend((!is_split).then(|| self.span(device, &[blank], blank.start, blank.end, parties)));
            }
            previous = run.last();
            let (mut start, end) = (run[0].start, run[run.len() - 1].end);
            while start < end {
                if cut <= start {
                    cut = self.next_cut(start);
                }
                spans.push(self.span(
                    device,
                    &run[..run.partition_point(|point| point.start < cut)],
                    start,
                    end.min(cut),
                    parties,
                ));
                (start, run) = (cut, &run[run.partition_point(|point| point.end <= cut)..]);
            }
        }
        for run in spans[first..].chunk_by_mut(Span::leads_to).filter(|run| run[0].standing == Standing::Brief) {
            if (run[run.len() - 1].end - run[0].start) as f64 >= self.settings.thresholds.min_run_minutes * 60_000.0 {
                run.iter_mut().for_each(|span| span.standing = Standing::Waste);
            }
        }
    }

    fn next_cut(&self, millis: i64) -> i64 {
        let seconds = millis.div_euclid(1000);
        let midnight = Grain::Day.around(seconds, &self.settings.zone).to;
        self.cuts.iter().copied().filter(|&cut| cut > seconds).fold(midnight, i64::min) * 1000
    }

    fn span(&self, device: u32, points: &[Point], start: i64, end: i64, parties: &Parties) -> Span {
        let Point { holder, reading, .. } = points[0];
        let (mut sums, mut peak_memory, mut peak_memory_share) = ([0.0_f64; 3], f32::NAN, f32::NAN);
        for point in points {
            let share = (point.end.min(end) - point.start.max(start)) as f64 / (end - start) as f64;
            let values = [point.reading.activity, point.value(Metric::Tensor), point.value(Metric::Power)];
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += share * f64::from(value));
            peak_memory = peak_memory.max(point.value(Metric::MemoryUsed));
            peak_memory_share = peak_memory_share.max(point.memory_share());
        }
        let (class, standing) = match reading.class {
            class if !self.is_evidenced(holder, start, parties) => (class, Standing::Unevidenced),
            Class::NoData => (Class::NoData, Standing::Ordinary),
            _ if holder == NOBODY && reading.is_quiet() && !reading.is_loaded => {
                (Class::Unallocated, Standing::Ordinary)
            }
            _ if holder == NOBODY => (Class::Unattributed, Standing::Ordinary),
            class => (class, if class.is_wasteful() { Standing::Brief } else { Standing::Ordinary }),
        };
        let [activity, tensor, watts] = sums.map(|sum| sum as f32);
        let has_sm = !points[0].value(Metric::Sm).is_nan() && !activity.is_nan();
        Span {
            start,
            end,
            device,
            holder,
            activity,
            tensor,
            watts,
            peak_memory,
            peak_memory_share,
            class,
            standing,
            has_sm,
        }
    }
}

/// Thresholds are compared at the samples' own precision, so that a value equal to one is not below it.
#[inline]
pub fn reading(device: &Device, point: &Point, settings: &Settings) -> Reading {
    let limits = &settings.thresholds;
    let (sm, graphics, memory) = (point.value(Metric::Sm), point.value(Metric::Graphics), point.memory_share());
    let is_loaded = memory >= limits.loaded_memory as f32;
    let is_below = |value: f32, limit: f64| value.is_nan() || value < limit as f32;
    // GPU_UTIL is not supported under MIG, where some exporters write 0.
    let has_utilization = device.is_partition || device.has(Metric::GpuUtil) && device.labels.mig_instance.is_none();
    let activity = match () {
        _ if !device.has_prof() && !has_utilization => f32::NAN,
        _ if !device.has_prof() => point.value(Metric::GpuUtil),
        _ if sm.is_nan() => graphics,
        _ => sm,
    };
    let class = match () {
        _ if !device.has_prof() && !has_utilization => match point.value(Metric::MemoryUsed) {
            used if used.is_nan() => Class::NoData,
            used if used == 0.0 || memory < limits.empty_memory as f32 => Class::Idle,
            _ => Class::Unknown,
        },
        _ if activity.is_nan() => Class::NoData,
        _ if !device.has_prof() => {
            if activity == 0.0 {
                Class::Idle
            } else {
                Class::Unknown
            }
        }
        _ if graphics >= limits.ghost_gr as f32 && sm < limits.ghost_sm as f32 => Class::Ghost,
        _ if is_below(sm, limits.quiet_sm) && is_below(graphics, limits.quiet_gr) => {
            if is_loaded {
                Class::Parked
            } else {
                Class::Idle
            }
        }
        _ if activity < limits.low as f32 => Class::Low,
        _ => Class::Productive,
    };
    Reading { class, is_loaded, activity }
}
