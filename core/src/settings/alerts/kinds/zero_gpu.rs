//! `zero-util-gpu-hours`: GPUs that a job held and never used.

use super::{Audience, JOBS_SHOWN, Kind, KindId, Parameter, ids_shown, letter};
use crate::settings::ValueKind::Amount;

pub const KIND: Kind = Kind {
    id: KindId::ZeroGpu,
    name: "zero-util-gpu-hours",
    title: "GPU-hours at 0% utilization",
    purpose: "Finds GPUs that a job held and never used. Only the unused GPUs of a job count.",
    subject: "Your jobs on <CLUSTER> left GPUs unused",
    template: letter![
        "In <PERIOD>, <JOBS> of yours on <CLUSTER> held GPUs that showed no use,",
        "<GPU-HOURS> GPU-hours in all, counting each job from its start to its end:",
        "\n<TABLE>\n",
        "This comes from <EVIDENCE>.",
        "\nCommon causes are a library built without GPU support, or code that uses one GPU",
        "of several. Work that needs no GPU usually starts sooner without one.",
        "\n<SBATCH>\n\n<SCANCEL>",
    ],
    placeholders: &["GPU-HOURS", "EVIDENCE"],
    thresholds: &[
        Parameter::new("gpu_hours_threshold_user", "Notice from (GPU-hours)", Amount, "24"),
        Parameter::new("gpu_hours_threshold_admin", "Report from (GPU-hours)", Amount, "0"),
        ids_shown("4"),
        JOBS_SHOWN,
    ],
    starter: &[],
    audience: Audience::Users,
};
