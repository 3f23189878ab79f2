//! `cancel-zero-gpu-jobs`: running jobs whose GPUs are idle. Nothing is cancelled from here.

use super::{Audience, JOBS_SHOWN, Kind, KindId, Parameter, ids_shown, letter};
use crate::settings::ValueKind::{Amount, Percent, Ratio, Switch};

pub const KIND: Kind = Kind {
    id: KindId::CancelZeroGpu,
    name: "cancel-zero-gpu-jobs",
    title: "Running jobs with idle GPUs",
    purpose: "Finds running jobs whose GPUs telemetry shows at 0%, and gives warnings and commands to cancel them.",
    subject: "Your running jobs on <CLUSTER> have idle GPUs",
    template: letter![
        "When we last looked, <JOBS> of yours on <CLUSTER> held GPUs that showed no use:",
        "\n<TABLE>\n",
        "Please check whether the work is still going on. If it is not, this frees the GPUs:",
        "\n<SCANCEL>",
    ],
    placeholders: &[],
    thresholds: &[
        Parameter::new("first_warning_minutes", "Idle from the start: warn after (minutes)", Amount, ""),
        Parameter::new("cancel_minutes", "Idle from the start: cancel after (minutes)", Amount, ""),
        Parameter::new("sliding_warning_minutes", "Idle lately: warn after (minutes)", Amount, ""),
        Parameter::new("sliding_cancel_minutes", "Idle lately: cancel after (minutes)", Amount, ""),
        Parameter::new("gpu_frac_threshold", "Spare jobs that use this share of their GPUs", Ratio, "1"),
        Parameter::new("util_thres", "Idle: mean activity at most (%)", Percent, "0"),
        Parameter::new("max_interactive_hours", "Spare sessions with a limit up to (hours)", Amount, ""),
        Parameter::new("max_interactive_gpus", "…and GPUs up to", Amount, ""),
        Parameter::new("unlimited", "Include jobs whose limit comes before the cancelling", Switch, "true"),
        Parameter::new("do_not_cancel", "Give no commands to cancel", Switch, "false"),
        Parameter::new("warnings_to_admin", "Bcc on warnings too", Switch, "false"),
        ids_shown("4"),
        JOBS_SHOWN,
    ],
    starter: &[("first_warning_minutes", "60"), ("cancel_minutes", "120")],
    audience: Audience::Users,
};
