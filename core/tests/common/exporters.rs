//! One planted day on a node of four GPUs, in the series of each exporter.
//!
//! | Job | GPUs | Hours | What they do |
//! |---|---|---|---|
//! | 0 | 0, 1 | 0–10 | The first is 83% active and the second does nothing |
//! | 1 | 2 | 12–18 | Half active for four hours, then it only holds memory |
//! | 2 | 3 | 19–23 | A kernel is resident and keeps 2% of the SMs busy |

use std::collections::BTreeMap;

use serde_json::json;

/// 2026-03-02T00:00:00Z.
pub const START: i64 = 1_772_409_600;
pub const STEP: i64 = 600;
/// Too large for single precision to tell from its neighbour.
pub const FIRST_JOB: u32 = 76_543_211;
const JOBS: [(&[usize], i64, i64); 3] = [(&[0, 1], 0, 10), (&[2], 12, 18), (&[3], 19, 23)];
const MIB: f64 = 1_048_576.0;
const SIZE_MIB: f64 = 81_920.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Dcgm,
    /// The job is a label.
    Jobstats,
    /// The job is the value of a series.
    OldJobstats,
    /// With the series of Hopper cards.
    FineJobstats,
    SlurmJobOnNvml,
    SlurmJobOnDcgm,
    NvidiaSmi,
    /// Beside dcgm-exporter's duty cycle, without job labels.
    Ceems,
    Amd,
    Omnistat,
}

pub const FORMS: [Form; 10] = {
    use Form::*;
    [Dcgm, Jobstats, OldJobstats, FineJobstats, SlurmJobOnNvml, SlurmJobOnDcgm, NvidiaSmi, Ceems, Amd, Omnistat]
};

/// A series' name and labels, and its samples.
pub type Series = (Vec<(String, String)>, Vec<(i64, f64)>);

/// `mark` goes into every name that is the site's.
pub fn sacct(mark: &str, has_nodes: bool) -> String {
    let row = |(&(gpus, from, to), n): (&(&[usize], i64, i64), u32)| {
        let (id, node) = (FIRST_JOB + n, if has_nodes { format!("{mark}gpu01") } else { String::new() });
        let (from, to, gpus) = (START + from * 3600, START + to * 3600, gpus.len());
        format!("{id}|{id}|{mark}user{n}|{node}|COMPLETED|{from}|{from}|{to}|cpu=4,gres/gpu={gpus}\n")
    };
    "JobID|JobIDRaw|User|NodeList|State|Submit|Start|End|AllocTRES\n".to_owned()
        + &JOBS.iter().zip(0..).map(row).collect::<String>()
}

pub fn series(form: Form, mark: &str) -> Vec<Series> {
    let mut all = BTreeMap::<Vec<(String, String)>, Vec<(i64, f64)>>::new();
    for (time, gpu) in (0..86_400).step_by(STEP as usize).flat_map(|time| (0..4).map(move |gpu| (time, gpu))) {
        let held = JOBS.iter().position(|job| job.0.contains(&gpu) && (job.1..job.2).contains(&(time / 3600)));
        let (duty, sm, mib, watts) = match (held, gpu) {
            (Some(0), 0) => (83.0, 0.83, 40_960.0, 300.0),
            (Some(1), _) if time < 16 * 3600 => (50.0, 0.5, 40_960.0, 200.0),
            (Some(1), _) => (0.0, 0.0, 40_960.0, 100.0),
            (Some(2), _) => (100.0, 0.02, 40_960.0, 100.0),
            _ => (0.0, 0.0, 0.0, 50.0),
        };
        let id = held.map(|job| FIRST_JOB + job as u32);
        let (job, index) = (id.map(|id| id.to_string()).unwrap_or_default(), gpu.to_string());
        let (node, bare_uuid, user) = (format!("{mark}gpu01"), format!("{mark}0a-{gpu}"), format!("{mark}user"));
        let (uuid, instance, card) =
            (format!("GPU-{bare_uuid}"), format!("{node}.{mark}lab:9445"), "NVIDIA H100 80GB HBM3");
        let mut add = |labels: &[(&str, &str)], values: &[(&str, f64)]| {
            for &(name, value) in values {
                let own = [("__name__", name), ("instance", &instance), ("job", "gpus")];
                let own = own.iter().chain(labels).filter(|label| !label.1.is_empty());
                let samples =
                    all.entry(own.map(|label| (label.0.to_owned(), label.1.to_owned())).collect()).or_default();
                samples
                    .extend((samples.last().map(|last| last.0) != Some(START + time)).then_some((START + time, value)));
            }
        };
        match form {
            Form::Dcgm | Form::Ceems => {
                let label = if form == Form::Dcgm { &*job } else { "" };
                let labels =
                    [("UUID", &*uuid), ("gpu", &index), ("Hostname", &node), ("modelName", card), ("hpc_job", label)];
                add(&labels, &[("DCGM_FI_DEV_GPU_UTIL", duty), ("DCGM_FI_DEV_POWER_USAGE", watts)]);
                add(&labels, &[("DCGM_FI_DEV_FB_USED", mib), ("DCGM_FI_DEV_FB_FREE", SIZE_MIB - mib)]);
                if form == Form::Dcgm {
                    add(&labels, &[("DCGM_FI_PROF_SM_ACTIVE", sm), ("DCGM_FI_PROF_GR_ENGINE_ACTIVE", duty / 100.0)]);
                } else if held.is_some() {
                    let labels = [
                        ("gpuuuid", &*uuid),
                        ("uuid", &job),
                        ("index", "9"),
                        ("manager", "slurm"),
                        ("hostname", &node),
                    ];
                    add(&labels, &[("ceems_compute_unit_gpu_index_flag", 1.0)]);
                }
            }
            Form::Jobstats | Form::OldJobstats | Form::FineJobstats => {
                let label = if form == Form::OldJobstats { "" } else { &*job };
                let labels = [("uuid", &*uuid), ("minor_number", &index), ("name", card), ("jobid", label)];
                add(&labels, &[("nvidia_gpu_duty_cycle", duty), ("nvidia_gpu_power_usage_milliwatts", watts * 1e3)]);
                add(
                    &labels,
                    &[("nvidia_gpu_memory_used_bytes", mib * MIB), ("nvidia_gpu_memory_total_bytes", SIZE_MIB * MIB)],
                );
                if form == Form::OldJobstats || held.is_some() {
                    add(&labels, &[("nvidia_gpu_jobId", id.map_or(0.0, f64::from))]);
                }
                if form == Form::FineJobstats {
                    add(
                        &labels,
                        &[("nvidia_gpu_sm_util_percent", sm), ("nvidia_gpu_graphics_util_percent", duty / 100.0)],
                    );
                }
            }
            Form::SlurmJobOnNvml | Form::SlurmJobOnDcgm if held.is_some() => {
                let labels =
                    [("gpu", &*index), ("gpu_type", card), ("slurmjobid", &job), ("user", &user), ("account", &user)];
                add(&labels, &[("slurm_job_power_gpu", watts * 1e3), ("slurm_job_memory_usage_gpu", mib * MIB)]);
                add(&labels, &[("slurm_job_memory_total_gpu", SIZE_MIB * MIB)]);
                match form {
                    Form::SlurmJobOnNvml => add(&labels, &[("slurm_job_utilization_gpu", duty)]),
                    _ => {
                        add(&labels, &[("slurm_job_utilization_gpu", sm * 100.0), ("slurm_job_tensor_gpu", sm * 50.0)])
                    }
                }
            }
            Form::SlurmJobOnNvml | Form::SlurmJobOnDcgm => {}
            Form::NvidiaSmi => {
                let labels = [("uuid", &*bare_uuid)];
                add(
                    &labels,
                    &[("nvidia_smi_utilization_gpu_ratio", duty / 100.0), ("nvidia_smi_power_draw_watts", watts)],
                );
                add(
                    &labels,
                    &[("nvidia_smi_memory_used_bytes", mib * MIB), ("nvidia_smi_memory_total_bytes", SIZE_MIB * MIB)],
                );
                add(&[labels[0], ("index", &index), ("name", card)], &[("nvidia_smi_gpu_info", 1.0)]);
            }
            Form::Amd => {
                let labels = [
                    ("hostname", &*node),
                    ("gpu_id", &index),
                    ("serial_number", &bare_uuid),
                    ("gpu_partition_id", "0"),
                    ("card_model", "102-G30211-0C"),
                    ("card_series", "AMD Instinct MI300X OAM"),
                    ("job_id", &job),
                    ("job_user", &user),
                ];
                add(
                    &labels,
                    &[("amd_gpu_gfx_activity", duty), ("amd_gpu_used_vram", mib), ("amd_gpu_total_vram", SIZE_MIB)],
                );
                add(&labels, &[("amd_gpu_package_power", watts), ("amd_gpu_average_package_power", 0.0)]);
            }
            Form::Omnistat => {
                let labels = [("card", &*index)];
                add(&labels, &[("rocm_utilization_percentage", duty), ("rocm_average_socket_power_watts", watts)]);
                add(
                    &labels,
                    &[("rocm_vram_used_percentage", mib / SIZE_MIB * 100.0), ("rocm_vram_total_bytes", SIZE_MIB * MIB)],
                );
                add(&[labels[0], ("type", "AMD Instinct MI300X")], &[("rocm_version_info", 1.0)]);
                if held.is_some() {
                    add(&[("jobid", &job), ("user", &user), ("type", "slurm")], &[("rmsjob_info", 1.0)]);
                }
            }
        }
    }
    all.into_iter().collect()
}

/// A range reply for each metric, as the export script saves them.
pub fn replies(all: &[Series]) -> Vec<String> {
    let reply = |own: &[Series]| {
        let result = own.iter().map(|(labels, samples)| {
            let values: Vec<_> = samples.iter().map(|(time, value)| json!([time, value.to_string()])).collect();
            json!({ "metric": labels.iter().cloned().collect::<BTreeMap<_, _>>(), "values": values })
        });
        json!({ "status": "success", "data": { "resultType": "matrix", "result": result.collect::<Vec<_>>() } })
            .to_string()
    };
    all.chunk_by(|a, b| a.0[0] == b.0[0]).map(reply).collect()
}

/// `name{label="value",…}`
pub fn selector((labels, _): &Series) -> String {
    let pairs: Vec<String> = labels[1..].iter().map(|(name, value)| format!("{name}=\"{value}\"")).collect();
    format!("{}{{{}}}", labels[0].1, pairs.join(","))
}

/// As `promtool tsdb dump` writes them.
pub fn dump(all: &[Series]) -> String {
    let lines = |own: &Series| {
        own.1.iter().map(|(time, value)| format!("{} {value} {time}000\n", selector(own))).collect::<String>()
    };
    all.iter().map(lines).collect()
}

/// A table with a row for each sample.
pub fn long_table(all: &[Series]) -> String {
    let names: std::collections::BTreeSet<&str> = all.iter().flat_map(|own| &own.0).map(|label| &*label.0).collect();
    let mut text = format!("timestamp,{},value\n", Vec::from_iter(names.iter().copied()).join(","));
    for (labels, samples) in all {
        let cell = |name: &&str| labels.iter().find(|label| label.0 == *name).map_or("", |label| &label.1);
        let cells = names.iter().map(cell).collect::<Vec<_>>().join(",");
        samples.iter().for_each(|(time, value)| text += &format!("{time},{cells},{value}\n"));
    }
    text
}
