//! `excess-cpu-memory`: memory that was allocated and never used.

use super::{Audience, JOBS_SHOWN, Kind, KindId, Parameter, SHOW_ALL, letter, top_users};
use crate::settings::ValueKind::{Amount, Ratio, Switch};

pub const KIND: Kind = Kind {
    id: KindId::ExcessMemory,
    name: "excess-cpu-memory",
    title: "Excess CPU memory",
    purpose: "Finds users whose jobs peaked far below the memory they held.",
    subject: "Memory requests of your jobs on <CLUSTER>",
    template: letter![
        "In <PERIOD>, your jobs on <CLUSTER> used <OVERALL> of the memory they held, at their",
        "peak. These left the most unused:",
        "\n<TABLE>\n",
        "Other jobs cannot use memory that is held, and smaller requests start sooner.",
        "\n<SBATCH>",
    ],
    placeholders: &["PERCENT", "OVERALL", "UNUSED", "NUM-WASTED-NODES"],
    thresholds: &[
        Parameter::new("tb_hours_threshold", "Unused TB-hours above", Amount, "10"),
        Parameter::new("ratio_threshold", "Share used at most", Ratio, "0.35"),
        Parameter::new("mean_ratio_threshold", "Mean share at most", Ratio, "1"),
        Parameter::new("median_ratio_threshold", "Median share at most", Ratio, "1"),
        Parameter::new("cores_per_node", "Cores per node", Amount, ""),
        Parameter::new("mem_per_node", "Memory per node (GB)", Amount, ""),
        Parameter::new("cores_fraction", "Only jobs with at most this share of a node's cores", Ratio, ""),
        Parameter::new("combine_partitions", "Judge the partitions together", Switch, "true"),
        top_users("15"),
        SHOW_ALL,
        JOBS_SHOWN,
    ],
    starter: &[],
    audience: Audience::Users,
};
