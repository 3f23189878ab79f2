//! `excessive-time-gpu` and `excessive-time-cpu`: time limits far above what completed jobs took.

use super::{Audience, CPU_JOBS_ONLY, JOBS_SHOWN, Kind, KindId, Parameter, SHOW_ALL, letter, top_users};
use crate::settings::ValueKind::{Amount, Ratio, Switch};

pub const OVERALL: Parameter =
    Parameter::new("overall_ratio_threshold", "Share of the limits used, below", Ratio, "0.2");
pub const MEAN: Parameter = Parameter::new("mean_ratio_threshold", "Mean share below", Ratio, "1");
pub const MEDIAN: Parameter = Parameter::new("median_ratio_threshold", "Median share below", Ratio, "1");
pub const SUMMARIZED: Parameter =
    Parameter::new("summarized_jobs_only", "Leave out jobs without a summary", Switch, "true");

pub const GPU: Kind = Kind {
    id: KindId::ExcessiveGpuTime,
    name: "excessive-time-gpu",
    title: "Excessive time limits of GPU jobs",
    purpose: "Finds users whose completed jobs took a small part of their time limits.",
    subject: "Time limits of your <MODE-UPPER> jobs on <CLUSTER>",
    template: letter![
        "In <PERIOD>, your completed <MODE-UPPER> jobs on <CLUSTER> took <OVERALL> of the time",
        "they asked for. These had the most left over:",
        "\n<TABLE>\n",
        "A closer limit lets the scheduler fit a job into gaps, so it tends to start sooner.",
        "\n<SBATCH>",
    ],
    placeholders: &["MODE-UPPER", "AVERAGE", "OVERALL", "UNUSED-HOURS"],
    thresholds: &[
        Parameter::new("absolute_thres_hours", "Unused GPU-hours above", Amount, "1000"),
        OVERALL,
        MEAN,
        MEDIAN,
        top_users("10"),
        SUMMARIZED,
        SHOW_ALL,
        JOBS_SHOWN,
    ],
    starter: &[(SUMMARIZED.key, "false")],
    audience: Audience::Users,
};

pub const CPU: Kind = Kind {
    id: KindId::ExcessiveCpuTime,
    name: "excessive-time-cpu",
    title: "Excessive time limits of CPU jobs",
    thresholds: &[
        Parameter::new("absolute_thres_hours", "Unused CPU-hours above", Amount, "10000"),
        OVERALL,
        MEAN,
        MEDIAN,
        top_users("10"),
        SUMMARIZED,
        CPU_JOBS_ONLY,
        SHOW_ALL,
        JOBS_SHOWN,
    ],
    starter: &[(SUMMARIZED.key, "false"), ("cpu_jobs_only", "true")],
    ..GPU
};
