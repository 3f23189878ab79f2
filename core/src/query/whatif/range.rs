//! From two replays to a range, or to the reason why there is none.

use crate::engine::waits::Ask;
use crate::format::amount;
use crate::time::Period;

/// A replay without any change may miss the recorded waiting by this share of it.
const TOLERANCE: f64 = 1.0 / 3.0;
/// Or by this many seconds for each GPU asked for, which a scheduler takes to notice anything.
const SLACK_SECONDS: f64 = 2.0;

/// The least and the most that a figure would have been.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Range {
    /// The least.
    pub low: f64,
    /// The most.
    pub high: f64,
}

/// How long a pool's jobs waited. `None` is unknown.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Waiting {
    /// As the measure of that name.
    pub waiting_gpu_hours: Option<f64>,
    /// Start less Submit, of the GPU jobs that started.
    pub wait_mean_seconds: Option<f64>,
}

/// The same under a scenario.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Forecast {
    /// As [`Waiting::waiting_gpu_hours`].
    pub waiting_gpu_hours: Range,
    /// `None` if no job started.
    pub wait_mean_seconds: Option<Range>,
}

impl Forecast {
    pub(crate) fn exactly(waiting: Waiting) -> Option<Forecast> {
        let point = |figure: f64| Range { low: figure, high: figure };
        Some(Forecast {
            waiting_gpu_hours: point(waiting.waiting_gpu_hours?),
            wait_mean_seconds: waiting.wait_mean_seconds.map(point),
        })
    }
}

/// The waits of one pool, added up.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    /// Of the jobs that have a wait, however short.
    gpus: f64,
    pub hours: f64,
    /// The part of those before Eligible, which no scenario changes.
    pub ineligible_hours: f64,
    started: f64,
    seconds: f64,
    ineligible_seconds: f64,
}

impl Sums {
    /// With the instant at which the ask starts or leaves.
    #[inline]
    pub fn add(&mut self, ask: &Ask, until: u32, periods: &[Period]) {
        let within = |from: u32, to: u32| -> f64 {
            let own = Period { from: from.into(), to: to.into() };
            periods.iter().map(|period| period.intersect(own).seconds()).sum::<i64>() as f64
        };
        let per_second = f64::from(ask.weight) / 3600.0;
        self.hours += per_second * within(ask.submit, until);
        self.ineligible_hours += per_second * within(ask.submit, ask.eligible);
        let touches = |period: &Period| i64::from(ask.submit) < period.to && i64::from(ask.end) >= period.from;
        if ask.weight > 0.0 && periods.iter().any(touches) {
            self.gpus += f64::from(ask.weight);
            if ask.fate == crate::engine::waits::Fate::Started {
                self.started += 1.0;
                self.seconds += f64::from(until - ask.submit);
                self.ineligible_seconds += f64::from(ask.eligible - ask.submit);
            }
        }
    }

    pub fn waiting(&self) -> Waiting {
        let waiting_gpu_hours = (self.gpus > 0.0).then_some(self.hours);
        Waiting { waiting_gpu_hours, wait_mean_seconds: crate::query::ratio(self.seconds, self.started) }
    }

    /// From Eligible.
    pub fn avoidable_hours(&self) -> f64 {
        self.hours - self.ineligible_hours
    }
}

/// Why a pool has no range.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    NoWaits,
    NoGpus,
    /// With the recorded and the replayed GPU-hours.
    NotReproduced(f64, f64),
    /// With the pool in which a job would no longer fit.
    TooSmall(String),
}

impl Doubt {
    pub fn explain(&self, pool: &str) -> String {
        let why = match self {
            Doubt::NoWaits => "its jobs have no Submit. Export Submit and Eligible too".to_owned(),
            Doubt::NoGpus => {
                "no job ran on its GPUs, and nothing else says how many there are. Enter their number in Settings"
                    .to_owned()
            }
            Doubt::NotReproduced(recorded, replayed) => format!(
                "without any change, the replay gives {} GPU-hours of waiting where {} were recorded. Check its count of GPUs, and that the export has everybody's jobs",
                amount(*replayed),
                amount(*recorded)
            ),
            Doubt::TooSmall(small) => format!("{small} would have fewer GPUs than one of its jobs had"),
        };
        format!("No figure for {pool}: {why}.")
    }
}

/// A pool under one change.
pub struct Estimate {
    pub replayed: Option<[f64; 2]>,
    pub forecast: Result<Forecast, Doubt>,
}

/// Each pair is Free and then Held: `before` without any change, and `after` with it.
pub fn forecast(recorded: &Sums, before: [Sums; 2], after: [Sums; 2]) -> Result<Forecast, Doubt> {
    let miss = (before[1].hours - recorded.hours).abs();
    if miss > TOLERANCE * recorded.avoidable_hours() + SLACK_SECONDS * recorded.gpus / 3600.0 {
        return Err(Doubt::NotReproduced(recorded.hours, before[1].hours));
    }
    // What Held misses of the record may remain under any change, so it widens the range.
    let range = |figure: fn(&Sums) -> f64, least: f64| {
        let [free, held] = after.each_ref().map(figure);
        let (recorded, unchanged) = (figure(recorded), figure(&before[1]));
        let mended = match unchanged > recorded && held < unchanged {
            true => least + (held - least) * (recorded - least) / (unchanged - least),
            false => (recorded + (held - unchanged)).max(least),
        };
        Range { low: free.min(held).min(mended), high: free.max(held).max(mended) }
    };
    let seconds = range(|sums| sums.seconds, recorded.ineligible_seconds);
    let mean = Range { low: seconds.low / recorded.started, high: seconds.high / recorded.started };
    Ok(Forecast {
        waiting_gpu_hours: range(|sums| sums.hours, recorded.ineligible_hours),
        wait_mean_seconds: (recorded.started > 0.0).then_some(mean),
    })
}
