//! The alerts on how single jobs are laid out over nodes, cores and GPUs.

use super::{Audience, JOBS_SHOWN, Kind, KindId, Parameter, excessive_time, ids_shown, letter, top_users};
use crate::settings::ValueKind::{Amount, Percent, Ratio, Switch, Text};

const IDS: Parameter = ids_shown("3");
const CORES: Parameter = Parameter::new("cores_per_node", "Cores per node", Amount, "");
const GPUS: Parameter = Parameter::new("gpus_per_node", "GPUs per node", Amount, "");
const GPU_HOURS: Parameter = Parameter::new("gpu_hours_threshold", "GPU-hours above", Amount, "0");
const NAME: Parameter = Parameter::new("cluster_name", "What <NAME> stands for (blank: the cluster)", Text, "");

pub const ZERO_CPU: Kind = Kind {
    id: KindId::ZeroCpu,
    name: "zero-cpu-utilization",
    title: "Jobs with unused nodes",
    purpose: "Finds jobs with a node on which no CPU time at all was recorded.",
    subject: "Your jobs on <CLUSTER> left nodes unused",
    template: letter![
        "In <PERIOD>, <JOBS> of yours on <CLUSTER> held nodes on which nothing ran:",
        "\n<TABLE>\n",
        "A program runs on several nodes only if it is built for that and started on each, as",
        "mpirun does. Otherwise, ask for one node.",
    ],
    placeholders: &[],
    thresholds: &[Parameter::new("cpu_hours_threshold", "CPU-hours at 0% at least", Amount, "0"), IDS, JOBS_SHOWN],
    starter: &[],
    audience: Audience::Users,
};

pub const SERIAL: Kind = Kind {
    id: KindId::Serial,
    name: "serial-allocating-multiple",
    title: "Serial jobs on several cores",
    purpose: "Finds jobs on one node that held several cores and did about one core's work.",
    subject: "Your jobs on <CLUSTER> seem to use one core",
    template: letter![
        "In <PERIOD>, <JOBS> of yours on <CLUSTER> held several cores and did about the work",
        "of one, which left <CPU-HOURS> CPU-hours unused:",
        "\n<TABLE>\n",
        "More cores only help a program that is set up to use them, and smaller jobs start sooner.",
        "\n<SBATCH>",
    ],
    placeholders: &["CPU-HOURS", "NUM-NODES"],
    thresholds: &[
        Parameter::new("cpu_hours_threshold", "Unused CPU-hours above", Amount, "100"),
        Parameter::new("lower_ratio", "Work above (in cores)", Ratio, "0.85"),
        Parameter::new("ignore_job_arrays", "Leave out arrays", Switch, "false"),
        CORES,
        top_users("5"),
        IDS,
        JOBS_SHOWN,
    ],
    ..ZERO_CPU
};

pub const CPU_FRAGMENTS: Kind = Kind {
    id: KindId::CpuFragments,
    name: "multinode-cpu-fragmentation",
    title: "CPU jobs on too many nodes",
    purpose: "Finds jobs without GPUs that took a few cores on each of several nodes.",
    subject: "Your jobs on <CLUSTER> could use fewer nodes",
    template: letter![
        "In <PERIOD>, <JOBS> of yours on <CLUSTER> took a few cores on each of several nodes:",
        "\n<TABLE>\n",
        "On fewer nodes, tasks talk to each other faster and whole nodes stay free for others.",
        "\n<SBATCH>",
    ],
    placeholders: &["CPN", "MPN", "NUM-CORES"],
    thresholds: &[
        CORES,
        Parameter::new("mem_per_node", "Memory per node (GB)", Amount, ""),
        Parameter::new("cores_fraction", "Share of a node's cores below", Ratio, "0.5"),
        Parameter::new("safety_fraction", "Share of a node's memory to keep free", Ratio, "0.2").or("safety_frac"),
        Parameter::new("cores_per_node_thres", "Or only: cores per node below", Amount, ""),
        Parameter::new("min_nodes_thres", "Nodes at least", Amount, "2"),
        IDS,
        JOBS_SHOWN,
    ],
    ..ZERO_CPU
};

pub const GPU_FRAGMENTS: Kind = Kind {
    id: KindId::GpuFragments,
    name: "multinode-gpu-fragmentation",
    title: "GPU jobs on too many nodes",
    purpose: "Finds jobs on several nodes that did not take all the GPUs of each.",
    subject: "Your GPU jobs on <CLUSTER> could use fewer nodes",
    template: letter![
        "In <PERIOD>, <JOBS> of yours on <CLUSTER> took only some GPUs on each of several nodes:",
        "\n<TABLE>\n",
        "A node has <GPUS-PER-NODE> GPUs. Those within one node talk to each other faster, and filling",
        "a node first leaves whole ones free for others.",
    ],
    placeholders: &["GPUS-PER-NODE"],
    thresholds: &[GPUS, excessive_time::SUMMARIZED, IDS, JOBS_SHOWN],
    ..ZERO_CPU
};

pub const CORES_PER_GPU: Kind = Kind {
    id: KindId::CoresPerGpu,
    name: "too-many-cores-per-gpu",
    title: "Too many cores per GPU",
    purpose: "Finds GPU jobs that took so many cores that the node's other GPUs may have had none.",
    subject: "Cores of your GPU jobs on <CLUSTER>",
    template: letter![
        "In <PERIOD>, <JOBS> of yours on <CLUSTER> took many cores for each GPU:",
        "\n<TABLE>\n",
        "A GPU cannot be used once its node has no free cores. Please aim for <TARGET> or fewer",
        "for each GPU, where your work allows it.",
        "\n<SBATCH>",
    ],
    placeholders: &["TARGET", "CORES", "GPUS"],
    thresholds: &[
        Parameter::new("cores_per_gpu_limit", "Cores per GPU above", Amount, ""),
        Parameter::new("cores_per_gpu_target", "Target (blank: that limit)", Amount, ""),
        Parameter::new("cpu_eff_threshold", "CPU efficiency at most (%)", Percent, "100"),
        GPU_HOURS,
        CORES,
        GPUS,
        NAME,
        IDS,
        JOBS_SHOWN,
    ],
    ..ZERO_CPU
};

pub const MEMORY_PER_GPU: Kind = Kind {
    id: KindId::MemoryPerGpu,
    name: "too-much-cpu-mem-per-gpu",
    title: "Too much CPU memory per GPU",
    purpose: "Finds GPU jobs that took so much memory that the node's other GPUs may have had none.",
    subject: "Memory of your GPU jobs on <CLUSTER>",
    template: letter![
        "In <PERIOD>, <JOBS> of yours on <CLUSTER> took much CPU memory for each GPU:",
        "\n<TABLE>\n",
        "A GPU cannot be used once its node has no free memory. Please aim for <TARGET> GB or less",
        "for each GPU, where your work allows it.",
        "\n<SBATCH>",
    ],
    placeholders: &["TARGET", "CORES", "GPUS", "MEMORY", "MEM-PER-GPU", "JOBID"],
    thresholds: &[
        Parameter::new("cpu_mem_per_gpu_limit", "Memory per GPU above (GB)", Amount, ""),
        Parameter::new("cpu_mem_per_gpu_target", "Target (blank: that limit)", Amount, ""),
        Parameter::new("mem_eff_thres", "Share used below", Ratio, "1"),
        GPU_HOURS,
        CORES,
        GPUS,
        Parameter::new("cpu_mem_per_node", "Memory per node (GB)", Amount, ""),
        NAME,
        IDS,
        JOBS_SHOWN,
    ],
    ..ZERO_CPU
};
