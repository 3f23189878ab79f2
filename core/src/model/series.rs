//! GPU samples and GPU requests, as Prometheus keeps them: one series for each set of labels.

use serde::{Deserialize, Serialize};

use super::{Name, Values};

/// Ratios run from 0 to 1, memory is MiB, power is watts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Metric {
    Sm,
    Graphics,
    Tensor,
    GpuUtil,
    MemoryUsed,
    MemoryFree,
    MemoryTotal,
    Power,
    Requested,
    Limit,
    Restarts,
    /// 1 while the pod's phase is Succeeded or Failed.
    Finished,
    /// The percent of each of its GPUs that a container asked for.
    Percent,
    /// Of a GPU in a job, and not written while it is free: `Sm` where it comes with `Tensor`, else `GpuUtil`.
    JobActivity,
    /// `MemoryUsed` over `MemoryTotal`.
    MemoryShare,
    /// Above 0 while the series' owner holds its GPU, or its node. Without an owner it only describes the GPU.
    Held,
}

impl Metric {
    pub const COUNT: usize = 16;
    pub const ALL: [Metric; Metric::COUNT] = {
        use Metric::*;
        [
            Sm,
            Graphics,
            Tensor,
            GpuUtil,
            MemoryUsed,
            MemoryFree,
            MemoryTotal,
            Power,
            Requested,
            Limit,
            Restarts,
            Finished,
            Percent,
            JobActivity,
            MemoryShare,
            Held,
        ]
    };

    /// Its column in utilization.csv or allocation.csv.
    pub fn column(self) -> &'static str {
        match self {
            Metric::Sm => "sm_active",
            Metric::Graphics => "gr_engine_active",
            Metric::Tensor => "tensor_active",
            Metric::GpuUtil => "gpu_util",
            Metric::MemoryUsed => "fb_used_mib",
            Metric::MemoryFree => "fb_free_mib",
            Metric::MemoryTotal => "fb_total_mib",
            Metric::Power => "power_watts",
            Metric::Requested => "gpu_requested",
            Metric::Limit => "gpu_limit",
            Metric::Restarts => "restarts",
            Metric::Finished => "finished",
            Metric::Percent => "gpu_request_percent",
            Metric::JobActivity => "job_gpu_activity",
            Metric::MemoryShare => "fb_used_ratio",
            Metric::Held => "gpu_held",
        }
    }

    /// Of a GPU, as opposed to read from a pod's description.
    pub fn is_of_device(self) -> bool {
        !(Metric::Requested..=Metric::Percent).contains(&self)
    }

    /// Whether a moment of a GPU has it. The other metrics of a device are turned into these.
    pub fn is_reading(self) -> bool {
        self <= Metric::Power
    }

    pub fn is_ratio(self) -> bool {
        self <= Metric::GpuUtil || matches!(self, Metric::JobActivity | Metric::MemoryShare)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct DeviceLabels {
    pub uuid: Name,
    pub node: Name,
    pub index: Name,
    pub model: Name,
    pub mig_instance: Name,
    /// Also that of the slices that a series of requests counts.
    pub mig_profile: Name,
}

/// The workload that a sample is labelled with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Owner {
    pub namespace: Name,
    pub pod: Name,
    pub container: Name,
    pub hpc_job: Name,
}

impl Owner {
    pub fn is_some(&self) -> bool {
        *self != Owner::default()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Clock {
    #[default]
    Absolute,
    /// Local time without a zone.
    Wall,
    /// No timestamps: the times count samples.
    Ticks,
}

/// Milliseconds, stored as evenly spaced runs: a month of regular samples is one run.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct Times {
    runs: Vec<Run>,
    count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
struct Run {
    first: i64,
    gap: i32,
    count: u32,
}

impl Run {
    fn at(&self, index: u32) -> i64 {
        self.first + i64::from(self.gap) * i64::from(index)
    }
}

impl Times {
    #[inline(always)]
    pub fn push(&mut self, time: i64) {
        self.count += 1;
        if let Some(run) = self.runs.last_mut() {
            if run.count == 1 {
                run.gap = i32::try_from(time - run.first).unwrap_or(0);
            }
            if run.at(run.count) == time {
                return run.count += 1;
            }
        }
        self.runs.push(Run { first: time, gap: 0, count: 1 });
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn iter(&self) -> impl Iterator<Item = i64> + '_ {
        self.runs.iter().flat_map(|run| (0..run.count).map(|index| run.at(index)))
    }

    /// Each run as (earliest, latest, count).
    pub(crate) fn runs(&self) -> impl Iterator<Item = (i64, i64, u32)> + '_ {
        self.runs.iter().map(|run| {
            let last = run.at(run.count - 1);
            (run.first.min(last), run.first.max(last), run.count)
        })
    }

    /// Each run as (first, gap, count).
    pub(crate) fn strides(&self) -> impl Iterator<Item = (i64, i32, u32)> + '_ {
        self.runs.iter().map(|run| (run.first, run.gap, run.count))
    }

    pub(crate) fn of_strides(strides: &[(i64, i32, u32)]) -> Times {
        let runs: Vec<Run> = strides.iter().map(|&(first, gap, count)| Run { first, gap, count }).collect();
        Times { count: runs.iter().map(|run| run.count as usize).sum(), runs }
    }

    /// The earliest and the latest.
    pub fn bounds(&self) -> Option<(i64, i64)> {
        self.runs().map(|run| (run.0, run.1)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }
}

impl FromIterator<i64> for Times {
    fn from_iter<I: IntoIterator<Item = i64>>(times: I) -> Self {
        let mut all = Times::default();
        times.into_iter().for_each(|time| all.push(time));
        all
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Series {
    pub device: DeviceLabels,
    pub owner: Owner,
    /// What else the node may be called: by a label of Prometheus, or as the host that it scraped.
    /// Where a file names no host, the name by which the user can give it one.
    pub target: Name,
    pub clock: Clock,
    pub times: Times,
    /// Not serialized with the series: a batch packs the values of all its series together.
    #[serde(skip)]
    pub(crate) values: Values,
    /// The times as written, if the clock is not absolute.
    pub(crate) written: Times,
    /// What one sample stands for, in milliseconds; 0 while that is unknown.
    pub step: i64,
}

impl Series {
    pub fn has(&self, metric: Metric) -> bool {
        self.values.has(metric)
    }

    pub fn metrics(&self) -> impl Iterator<Item = Metric> + '_ {
        Metric::ALL.into_iter().filter(|&metric| self.has(metric))
    }

    pub fn is_of_device(&self) -> bool {
        self.metrics().any(Metric::is_of_device)
    }

    /// Whether it measures a GPU.
    pub fn is_sampled(&self) -> bool {
        self.metrics().any(|metric| metric.is_of_device() && metric != Metric::Held)
    }

    #[inline]
    pub fn value(&self, metric: Metric, index: usize) -> f32 {
        let values = self.values.of(metric);
        values.get(index).or(values.first()).copied().unwrap_or(f32::NAN)
    }

    /// Before a zone or a step placed them.
    pub(crate) fn times_as_read(&self) -> &Times {
        if self.written.count() > 0 { &self.written } else { &self.times }
    }

    /// The stored values of a metric, each with the number of samples it stands for.
    pub(crate) fn weighted(&self, metric: Metric) -> impl Iterator<Item = (f32, u64)> + '_ {
        let values = self.values.of(metric);
        let weight = if values.len() == 1 { self.times.count() as u64 } else { 1 };
        values.iter().map(move |&value| (value, weight))
    }

    pub(crate) fn rename(&mut self, map: impl Fn(Name) -> Name) {
        let DeviceLabels { uuid, node, index, model, mig_instance, mig_profile } = &mut self.device;
        let Owner { namespace, pod, container, hpc_job } = &mut self.owner;
        for field in
            [uuid, node, index, model, mig_instance, mig_profile, namespace, pod, container, hpc_job, &mut self.target]
        {
            *field = map(*field);
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        let values = self.values.len() * size_of::<f32>();
        size_of::<Series>() + values + size_of_val(&self.times.runs[..])
    }
}
