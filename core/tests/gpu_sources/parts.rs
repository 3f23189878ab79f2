//! MIG instances as NVML names them, and the partitions of AMD's cards.

use crate::common::exporters::*;
use crate::common::*;
use crate::reopened;

/// Ten hours of one value.
fn steady(name: &str, labels: &[(&str, &str)], value: f64) -> Series {
    let labels = [("__name__", name), ("instance", "gpu01:5000")].into_iter().chain(labels.iter().copied());
    let samples = (0..36_000 / STEP).map(|index| (START + index * STEP, value));
    (labels.map(|label| (label.0.to_owned(), label.1.to_owned())).collect(), samples.collect())
}

/// Jobs 1 and up, each with one GPU for those hours.
fn one_each(jobs: usize) -> String {
    let row = |id: usize| format!("{id}|{id}|u{id}|gpu01|COMPLETED|{START}|{}|gres/gpu=1\n", START + 36_000);
    "JobID|JobIDRaw|User|NodeList|State|Start|End|AllocTRES\n".to_owned() + &(1..=jobs).map(row).collect::<String>()
}

/// A card in four partitions, each with a job. Only the first reports anything.
fn partitioned(mode: &str, activity: f64) -> Vec<String> {
    let of_partition = |id: usize| {
        let (partition, job, uuid) = (id.to_string(), (id + 1).to_string(), format!("u{id}"));
        let labels = [
            ("gpu_id", &*partition),
            ("gpu_partition_id", &partition),
            ("gpu_compute_partition_type", mode),
            ("gpu_uuid", &uuid),
            ("serial_number", "6924"),
            ("job_id", &job),
        ];
        let values = [("gpu_gfx_activity", activity), ("gpu_package_power", 400.0)];
        let values = values.map(|(name, value)| (name, if id == 0 { value } else { 0.0 }));
        let memory = [("gpu_used_vram", 0.0), ("gpu_total_vram", 49_152.0)];
        values.into_iter().chain(memory).map(|(name, value)| steady(name, &labels, value)).collect::<Vec<_>>()
    };
    vec![dump(&(0..4).flat_map(of_partition).collect::<Vec<_>>()), one_each(4)]
}

#[test]
fn the_silent_partitions_of_an_amd_card_are_not_idle() {
    for (mode, activity, waste) in [("qpx", 60.0, 0.0), ("", 60.0, 0.0), ("QPX", 0.0, 10.0 / 4.0)] {
        let mut workspace = load(&partitioned(mode, activity));
        for report in [report(&mut reopened(&workspace)), report(&mut workspace)] {
            assert_close(&report["waste"]["gpu_hours"], waste);
            assert_close(&report["waste"]["measured_gpu_hours"], 10.0 / 4.0);
            assert_close(&report["telemetry"]["energy_kwh"], 4.0);
            assert_eq!(report["telemetry"]["gpus"], 1);
            assert_eq!(noted(&report, "silent_partition")["count"], 3);
        }
    }
}

#[test]
fn an_instance_with_a_uuid_of_its_own_is_part_of_its_card() {
    let of = |uuid: &str, name: &str, job: &str, mib: f64| {
        let labels = [("uuid", uuid), ("minor_number", "0"), ("name", name), ("jobid", job)];
        [("nvidia_gpu_memory_used_bytes", mib), ("nvidia_gpu_memory_total_bytes", 40_960.0)]
            .map(|(metric, mib)| steady(metric, &labels, mib * 1_048_576.0))
    };
    let slice = "NVIDIA A100-SXM4-80GB MIG 3g.40gb";
    let all = [
        of("GPU-1111", "NVIDIA A100-SXM4-80GB", "", 9000.0),
        of("MIG-aaaaaaaa-1", slice, "1", 9000.0),
        of("MIG-bbbbbbbb-2", slice, "2", 0.0),
    ];
    let report = analyze(&[dump(&all.concat()), one_each(2)]);
    assert_eq!(report["telemetry"]["gpus"], 1);
    assert_close(&report["waste"]["allocated_gpu_hours"], 2.0 * 10.0 * 3.0 / 7.0);
    assert_close(&report["waste"]["gpu_hours"], 10.0 * 3.0 / 7.0);
}
