//! `wasted-gpu-hours`: the ledger's waste, which also has the long pauses of jobs that worked.

use super::{Audience, JOBS_SHOWN, Kind, KindId, Parameter, ids_shown, letter};
use crate::settings::ValueKind::Amount;

pub const KIND: Kind = Kind {
    id: KindId::Wasted,
    name: "wasted-gpu-hours",
    title: "Wasted GPU-hours",
    purpose: "Finds users whose GPUs did no work for long runs, even in jobs that worked at other times.",
    subject: "GPUs of your jobs on <CLUSTER> stood idle",
    template: letter![
        "In <PERIOD>, <JOBS> of yours on <CLUSTER> held GPUs that did no work for long runs,",
        "<GPU-HOURS> GPU-hours in all:",
        "\n<TABLE>\n",
        "This comes from <EVIDENCE>.",
        "\nCommon causes are a job that hangs or waits after its work is done, an open session,",
        "and a long stage that needs no GPU, which can be a job of its own.",
        "\n<SCANCEL>",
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
