//! The Prometheus exporters other than dcgm-exporter: their series, units and labels.
//!
//! Each is from the exporter's source or manual, which docs/reference/gpu-sources.md names.

use super::labels::Label;
use super::metrics::{BYTE, Measure};
use crate::model::Metric;

/// What the values of a series are.
#[derive(Clone, Copy)]
enum Unit {
    /// The model's own: a ratio, MiB or watts. Also a flag.
    Same,
    Percent,
    Bytes,
    Milliwatts,
    /// Watts, and 0 where the card has no such sensor.
    WattsOrNone,
    JobId,
}

pub struct Exporter {
    series: &'static [(&'static str, Metric, Unit)],
    /// Those that are not among [`super::labels::LABELS`], or that mean something else there.
    labels: &'static [(&'static str, Label)],
    /// Whether a site can put a prefix before the names.
    takes_prefix: bool,
    /// What it leaves off the start of a UUID.
    pub uuid_prefix: &'static str,
}

const PLAIN: Exporter = Exporter { series: &[], labels: &[], takes_prefix: false, uuid_prefix: "" };

const EXPORTERS: [Exporter; 7] = {
    use Metric::*;
    use Unit::{Bytes, JobId, Milliwatts, Percent, Same, WattsOrNone};
    [
        // Jobstats' exporter divides its `_percent` series by 100.
        Exporter {
            series: &[
                ("nvidia_gpu_duty_cycle", GpuUtil, Percent),
                ("nvidia_gpu_sm_util_percent", Sm, Same),
                ("nvidia_gpu_graphics_util_percent", Graphics, Same),
                ("nvidia_gpu_any_tensor_util_percent", Tensor, Same),
                ("nvidia_gpu_memory_used_bytes", MemoryUsed, Bytes),
                ("nvidia_gpu_memory_total_bytes", MemoryTotal, Bytes),
                ("nvidia_gpu_power_usage_milliwatts", Power, Milliwatts),
                ("nvidia_gpu_jobId", Held, JobId),
            ],
            ..PLAIN
        },
        // slurm-job-exporter
        Exporter {
            series: &[
                ("slurm_job_utilization_gpu", JobActivity, Percent),
                ("slurm_job_tensor_gpu", Tensor, Percent),
                ("slurm_job_memory_usage_gpu", MemoryUsed, Bytes),
                ("slurm_job_memory_total_gpu", MemoryTotal, Bytes),
                ("slurm_job_power_gpu", Power, Milliwatts),
            ],
            labels: &[("gpu_type", Label::Model)],
            ..PLAIN
        },
        // nvidia_gpu_exporter
        Exporter {
            series: &[
                ("nvidia_smi_utilization_gpu_ratio", GpuUtil, Same),
                ("nvidia_smi_memory_used_bytes", MemoryUsed, Bytes),
                ("nvidia_smi_memory_total_bytes", MemoryTotal, Bytes),
                ("nvidia_smi_power_draw_watts", Power, Same),
                ("nvidia_smi_gpu_info", Held, Same),
            ],
            uuid_prefix: "GPU-",
            ..PLAIN
        },
        // CEEMS
        Exporter {
            series: &[("ceems_compute_unit_gpu_index_flag", Held, Same)],
            labels: &[("uuid", Label::ComputeUnit), ("manager", Label::Manager)],
            ..PLAIN
        },
        // AMD's Device Metrics Exporter
        Exporter {
            series: &[
                ("gpu_gfx_activity", GpuUtil, Percent),
                ("gpu_used_vram", MemoryUsed, Same),
                ("gpu_total_vram", MemoryTotal, Same),
                ("gpu_power_usage", Power, WattsOrNone),
                ("gpu_package_power", Power, WattsOrNone),
                ("gpu_average_package_power", Power, WattsOrNone),
            ],
            labels: &[
                ("card_series", Label::Model),
                ("card_model", Label::PartNumber),
                ("serial_number", Label::Serial),
                ("gpu_partition_id", Label::Partition),
                ("gpu_compute_partition_type", Label::PartitionMode),
            ],
            takes_prefix: true,
            ..PLAIN
        },
        // Omnistat
        Exporter {
            series: &[
                ("rocm_utilization_percentage", GpuUtil, Percent),
                ("rocm_vram_used_percentage", MemoryShare, Percent),
                ("rocm_vram_total_bytes", MemoryTotal, Bytes),
                ("rocm_average_socket_power_watts", Power, WattsOrNone),
                ("rocm_version_info", Held, Same),
            ],
            labels: &[("card", Label::Index), ("type", Label::Model)],
            ..PLAIN
        },
        // Omnistat's jobs, whose `type` is the scheduler.
        Exporter { series: &[("rmsjob_info", Held, Same)], labels: &[("card", Label::Index)], ..PLAIN },
    ]
};

/// Letters and digits in lower case, from the last.
fn backwards(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().rev().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase())
}

impl Exporter {
    /// Who writes a series of this name, and what it measures.
    pub fn of(name: &str) -> Option<(&'static Exporter, Measure)> {
        EXPORTERS.iter().find_map(|exporter| {
            let is_named = |known: &str| {
                let compared = if exporter.takes_prefix { backwards(known).count() } else { usize::MAX };
                backwards(name).take(compared).eq(backwards(known))
            };
            let &(_, metric, unit) = exporter.series.iter().find(|series| is_named(series.0))?;
            Some((exporter, unit.measure(metric)))
        })
    }

    /// What a label means in this exporter's series.
    pub fn label(&self, name: &str) -> Option<Label> {
        self.own_label(name).or_else(|| Label::named(name))
    }

    /// What a label means to the first exporter that has it.
    pub fn label_of_any(name: &str) -> Option<Label> {
        EXPORTERS.iter().find_map(|exporter| exporter.own_label(name))
    }

    fn own_label(&self, name: &str) -> Option<Label> {
        Some(self.labels.iter().find(|label| backwards(label.0).eq(backwards(name)))?.1)
    }
}

impl Unit {
    fn measure(self, metric: Metric) -> Measure {
        match self {
            Unit::Same => Measure::new(metric, 1.0),
            Unit::Percent => Measure::new(metric, 0.01),
            Unit::Bytes => Measure::new(metric, BYTE),
            Unit::Milliwatts => Measure::new(metric, 0.001),
            Unit::WattsOrNone => Measure::watts_or_none(),
            Unit::JobId => Measure { is_job_id: true, ..Measure::new(metric, 1.0) },
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_export_script_asks_for_every_series() {
        let script = include_str!("../../views/prometheus-export.sh");
        for (name, ..) in super::EXPORTERS.iter().flat_map(|exporter| exporter.series) {
            assert!(script.contains(name), "{name}");
        }
    }
}
