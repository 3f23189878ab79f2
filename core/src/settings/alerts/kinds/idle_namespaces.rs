//! `idle-gpu-namespaces`: Kubernetes namespaces whose pods held GPUs that did no work.

use super::{Audience, Kind, KindId, Parameter, letter};
use crate::settings::ValueKind::Amount;

pub const KIND: Kind = Kind {
    id: KindId::IdleNamespaces,
    name: "idle-gpu-namespaces",
    title: "Idle GPUs by namespace",
    purpose: "Finds Kubernetes namespaces whose pods held idle, parked or ghost GPUs for long runs.",
    subject: "Idle GPUs in namespace <NAME>",
    template: letter![
        "In <PERIOD>, pods in the namespace <NAME> held GPUs that did no work,",
        "<GPU-HOURS> GPU-hours in all. The largest runs:",
        "\n<TABLE>\n\n<SBATCH>",
    ],
    placeholders: &["GPU-HOURS"],
    thresholds: &[
        Parameter::new("gpu_hours_threshold_user", "Notice from (GPU-hours)", Amount, "8"),
        Parameter::new("gpu_hours_threshold_admin", "Report from (GPU-hours)", Amount, "0"),
        Parameter::new("num_jobs_display", "Runs listed in a notice (0: all)", Amount, "10"),
    ],
    starter: &[],
    audience: Audience::Namespaces,
};
