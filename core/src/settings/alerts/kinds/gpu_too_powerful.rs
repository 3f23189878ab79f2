//! `gpu-model-too-powerful`: jobs that a smaller card or a MIG slice would have served.

use super::{Audience, JOBS_SHOWN, Kind, KindId, Parameter, ids_shown, letter};
use crate::settings::ValueKind::{Amount, Percent};

pub const KIND: Kind = Kind {
    id: KindId::GpuTooPowerful,
    name: "gpu-model-too-powerful",
    title: "GPU model too powerful",
    purpose: "Finds jobs that used their GPUs, but so lightly that smaller ones would have done.",
    subject: "A smaller GPU may suit your jobs on <CLUSTER>",
    template: letter![
        "In <PERIOD>, <JOBS> of yours on <CLUSTER> used a small part of each GPU:",
        "\n<TABLE>\n",
        "A smaller GPU or a MIG slice is often free sooner, and leaves the large ones to jobs",
        "that need them.",
        "\n<SBATCH>",
    ],
    placeholders: &["GPU-UTIL", "GPU-MEM", "NUM-GPUS", "CORES-PER-GPU", "CPU-MEM", "CPU-UTIL", "TARGET", "GPU-HOURS"],
    thresholds: &[
        Parameter::new("gpu_util_threshold", "GPU utilization at most (%)", Percent, "15"),
        Parameter::new("gpu_util_target", "Target (%)", Percent, "50"),
        Parameter::new("gpu_hours_threshold", "GPU-hours above", Amount, "0"),
        Parameter::new("gpu_mem_usage_max", "GPU memory at most (GB)", Amount, ""),
        Parameter::new("num_gpus", "GPUs at most", Amount, ""),
        Parameter::new("num_cores_per_gpu", "Cores per GPU at most", Amount, "").or("num_cores_threshold"),
        Parameter::new("cpu_mem_usage_per_gpu", "CPU memory per GPU at most (GB)", Amount, ""),
        Parameter::new("cpu_util_threshold", "CPU efficiency at most (%)", Percent, ""),
        ids_shown("3"),
        JOBS_SHOWN,
    ],
    starter: &[("gpu_hours_threshold", "24"), ("gpu_mem_usage_max", "10"), ("num_gpus", "1")],
    audience: Audience::Users,
};
