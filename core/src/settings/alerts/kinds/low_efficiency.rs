//! `low-gpu-efficiency` and `low-cpu-efficiency`: large users who use little of what they hold.

use super::{Audience, CPU_JOBS_ONLY, JOBS_SHOWN, Kind, KindId, Parameter, SHOW_ALL, letter, top_users};
use crate::settings::ValueKind::{Amount, Percent};

const SHARE: Parameter = Parameter::new("proportion_thres_pct", "Share of all hours at least (%)", Percent, "0");

pub const GPU: Kind = Kind {
    id: KindId::LowGpuEfficiency,
    name: "low-gpu-efficiency",
    title: "Low GPU efficiency",
    purpose: "Finds users whose GPUs ran at a low mean utilization.",
    subject: "GPU use of your jobs on <CLUSTER>",
    template: letter![
        "In <PERIOD>, your jobs on <CLUSTER> used their GPUs at <EFFICIENCY> on average.",
        "<TARGET> or more is a good aim. These jobs left the most unused:",
        "\n<TABLE>\n",
        "This comes from <EVIDENCE>.",
        "\n<HINT>",
        "\n<SBATCH>",
    ],
    placeholders: &["EFFICIENCY", "TARGET", "RANK", "EVIDENCE", "GPU-MEM-PCT", "HINT"],
    thresholds: &[
        Parameter::new("eff_thres_pct", "Efficiency at most (%)", Percent, "15"),
        Parameter::new("eff_target_pct", "Target (%)", Percent, "50"),
        Parameter::new("absolute_thres_hours", "GPU-hours at least", Amount, "50"),
        Parameter::new("gpu_mem_eff_pct", "Only jobs with GPU memory at most (%)", Percent, ""),
        SHARE,
        top_users("15"),
        SHOW_ALL,
        JOBS_SHOWN,
    ],
    starter: &[("num_top_users", "0")],
    audience: Audience::Users,
};

pub const CPU: Kind = Kind {
    id: KindId::LowCpuEfficiency,
    name: "low-cpu-efficiency",
    title: "Low CPU efficiency",
    purpose: "Finds users whose cores were idle for much of the time.",
    subject: "CPU use of your jobs on <CLUSTER>",
    template: letter![
        "In <PERIOD>, your jobs on <CLUSTER> used their cores at <EFFICIENCY> on average.",
        "<TARGET> or more is a good aim. These jobs left the most unused:",
        "\n<TABLE>\n",
        "More cores only help a program that is set up to use them, and smaller jobs start sooner.",
        "\n<SBATCH>",
    ],
    placeholders: &["EFFICIENCY", "TARGET", "RANK"],
    thresholds: &[
        Parameter::new("eff_thres_pct", "Efficiency at most (%)", Percent, "40"),
        Parameter::new("eff_target_pct", "Target (%)", Percent, "90"),
        Parameter::new("absolute_thres_hours", "CPU-hours at least", Amount, "1000"),
        SHARE,
        top_users("15"),
        CPU_JOBS_ONLY,
        SHOW_ALL,
        JOBS_SHOWN,
    ],
    starter: &[("num_top_users", "0"), ("cpu_jobs_only", "true")],
    audience: Audience::Users,
};
