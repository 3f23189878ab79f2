//! Metric names, old and new, and the units that their values come in.

use super::exporters::Exporter;
use crate::import::cell::normalize;
use crate::model::Metric;

/// A metric as one source reports it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measure {
    pub metric: Metric,
    /// Turns a bare number into the model's unit.
    pub factor: f64,
    /// Smaller values are out of range; a zero among them is a blank.
    pub least: f64,
    /// Its values are the IDs of the jobs that hold the GPU.
    pub is_job_id: bool,
}

/// What a person may call a series that has no name.
pub const CHOICES: [&str; 15] = [
    "DCGM_FI_PROF_SM_ACTIVE",
    "DCGM_FI_PROF_GR_ENGINE_ACTIVE",
    "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE",
    "DCGM_FI_DEV_GPU_UTIL",
    "DCGM_FI_DEV_FB_USED",
    "DCGM_FI_DEV_FB_FREE",
    "DCGM_FI_DEV_POWER_USAGE",
    "nvidia_gpu_duty_cycle",
    "slurm_job_utilization_gpu",
    "nvidia_smi_utilization_gpu_ratio",
    "gpu_gfx_activity",
    "rocm_utilization_percentage",
    "kube_pod_container_resource_requests",
    "kube_pod_container_resource_limits",
    "kube_pod_container_status_restarts_total",
];

pub const BYTE: f64 = 1.0 / 1_048_576.0;

/// Normalized, and without `DCGM_FI_PROF_` or `DCGM_FI_DEV_`.
const NAMES: [(Metric, f64, &str); 19] = [
    (Metric::Sm, 1.0, "smactive smutilratio smact"),
    (Metric::Graphics, 1.0, "grengineactive grengineutilratio gract gractive"),
    (Metric::Tensor, 1.0, "pipetensoractive tensoractive tensorutilratio tenso"),
    (Metric::GpuUtil, 0.01, "gpuutil gputl utilizationgpu gpuutilization utilgpu utilgpupct gpuutilpct"),
    (Metric::JobActivity, 1.0, "jobgpuactivity"),
    (Metric::GpuUtil, 1.0, "gpuutilratio"),
    (Metric::MemoryUsed, 1.0, "fbused fbusedmib fbusd memoryused memoryusedmib memusedmib"),
    (Metric::MemoryUsed, BYTE, "fbusedbytes"),
    (Metric::MemoryFree, 1.0, "fbfree fbfreemib fbfre memoryfree memoryfreemib"),
    (Metric::MemoryFree, BYTE, "fbfreebytes"),
    (Metric::MemoryTotal, 1.0, "fbtotal fbtotalmib fbttl memorytotal memorytotalmib memtotalmib"),
    (Metric::MemoryTotal, BYTE, "fbcapacitybytes"),
    (Metric::Power, 1.0, "powerusage boardpowerwatts powerwatts powerdraw powerw powerdraww power"),
    (Metric::Power, 1.0, "powerdrawaverage powerdrawinstant"),
    (Metric::Requested, 1.0, "gpurequested kubepodcontainerresourcerequests"),
    (Metric::Limit, 1.0, "gpulimit kubepodcontainerresourcelimits"),
    (Metric::Restarts, 1.0, "restarts kubepodcontainerstatusrestartstotal"),
    (Metric::Finished, 1.0, "finished kubepodstatusphase"),
    (Metric::Percent, 1.0, "gpurequestpercent"),
];

impl Measure {
    pub const fn new(metric: Metric, factor: f64) -> Measure {
        Measure { metric, factor, least: 0.0, is_job_id: false }
    }

    /// AMD's tools write 0 W for a sensor that the card lacks.
    pub const fn watts_or_none() -> Measure {
        Measure { least: f64::MIN_POSITIVE, ..Measure::new(Metric::Power, 1.0) }
    }

    /// A unit in brackets after the name, as nvidia-smi writes it, applies to the bare numbers.
    pub fn named(name: &str) -> Option<Measure> {
        let (name, unit) = name.split_once(['[', '(']).unwrap_or((name, ""));
        let name = normalize(name);
        let short =
            ["dcgmfiprof", "dcgmfidev", "dcgm"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(&name);
        let known = NAMES.iter().find(|entry| entry.2.split(' ').any(|known| known == short));
        let measure = known.map(|entry| Measure::new(entry.0, entry.1)).or_else(|| Some(Exporter::of(&name)?.1))?;
        Some(Measure { factor: measure.unit_factor(unit.trim_end_matches([']', ')', ' ']))?, ..measure })
    }

    pub fn unit_factor(self, unit: &str) -> Option<f64> {
        let is_memory = matches!(self.metric, Metric::MemoryUsed | Metric::MemoryFree | Metric::MemoryTotal);
        // Spreadsheets and people change the case of a header. Only mW and MW would differ, and no GPU draws megawatts.
        let spelled = ["K", "Mil", "W", "kW", "mW", "B", "KiB", "kB", "MiB", "MB", "GB", "GiB"];
        Some(match spelled.into_iter().find(|known| known.eq_ignore_ascii_case(unit)).unwrap_or(unit) {
            "" => self.factor,
            "K" => self.factor * 1e3,
            "Mil" => self.factor * 1e6,
            "%" if self.metric.is_ratio() => 0.01,
            "W" | "kW" | "mW" if self.metric != Metric::Power => return None,
            "W" => 1.0,
            "kW" => 1e3,
            "mW" => 1e-3,
            _ if !is_memory => return None,
            "B" => BYTE,
            "KiB" => 1.0 / 1024.0,
            // NVIDIA's dashboard formats MiB as if they were decimal MB, so its "62 GB" is 62,000 MiB.
            "kB" => 1e-3,
            "MiB" | "MB" => 1.0,
            "GB" => 1e3,
            "GiB" => 1024.0,
            _ => return None,
        })
    }

    /// The largest believable value. A ratio of unknown scale is judged again once the whole file is read.
    #[inline]
    pub fn ceiling(self) -> f64 {
        match self.metric {
            _ if self.metric.is_ratio() => 100.0 * self.factor,
            Metric::Percent => 100.0,
            Metric::Power => 10_000.0,
            Metric::Requested | Metric::Limit => 100_000.0,
            _ => 10_000_000.0,
        }
    }
}
