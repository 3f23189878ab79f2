//! The declarations of the kinds of alert. `alerts::kinds` finds their cases.

mod cancel;
mod excess_memory;
pub mod excessive_time;
mod gpu_too_powerful;
mod idle_namespaces;
mod low_efficiency;
mod shapes;
mod wasted;
mod zero_gpu;

use super::{Audience, Kind, KindId, Parameter};
use crate::settings::ValueKind::{Amount, Switch};

/// Every kind of alert.
pub const KINDS: &[&Kind] = &[
    &zero_gpu::KIND,
    &wasted::KIND,
    &idle_namespaces::KIND,
    &low_efficiency::GPU,
    &gpu_too_powerful::KIND,
    &excessive_time::GPU,
    &low_efficiency::CPU,
    &excess_memory::KIND,
    &excessive_time::CPU,
    &cancel::KIND,
    &shapes::GPU_FRAGMENTS,
    &shapes::CORES_PER_GPU,
    &shapes::MEMORY_PER_GPU,
    &shapes::ZERO_CPU,
    &shapes::SERIAL,
    &shapes::CPU_FRAGMENTS,
];

/// So many of them are on unless a site sets its own. The others rest on its nodes or its policy.
pub(super) const BUILT_IN: usize = 9;

const SHOW_ALL: Parameter = Parameter::new("show_all_users", "Report users who are not due too", Switch, "false");
const JOBS_SHOWN: Parameter = Parameter::new("num_jobs_display", "Jobs listed in a notice (0: all)", Amount, "10");
const CPU_JOBS_ONLY: Parameter = Parameter::new("cpu_jobs_only", "Leave out jobs with GPUs", Switch, "false");

const fn top_users(default: &'static str) -> Parameter {
    Parameter::new("num_top_users", "Only the largest users (0: all)", Amount, default)
}

const fn ids_shown(default: &'static str) -> Parameter {
    Parameter::new("max_num_jobid", "Job IDs in the report (0: all)", Amount, default).or("max_num_jobid_admin")
}

/// A template: the greeting, the kind's own paragraphs, and an offer of help.
macro_rules! letter {
    ($($line:literal),* $(,)?) => {
        concat!(
            "<GREETING>\n\n",
            $($line, "\n",)*
            "\nIf this is expected, or you would like a hand, please reply to this message.\n\nThank you."
        )
    };
}
use letter;
