//! utilization.csv and allocation.csv of a Kubernetes cluster with one pod to a GPU.

use std::io::{self, Write};

use fastrand::Rng;
use idletally::time::{DAY, civil};
use serde_json::{Value, json};

const STEP: i64 = 300;
const SAMPLES_PER_HOUR: i64 = 3600 / STEP;
const MODELS: [&str; 2] = ["NVIDIA A100-SXM4-80GB", "NVIDIA H100 80GB HBM3"];

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Unallocated,
    Ghost,
    Parked,
    Idle,
    Low,
    Productive,
}

/// One pod's time on a GPU. It lasts half an hour or more in one class, so no waste is too brief to count.
struct Stay {
    class: Class,
    /// `namespace,pod,container`.
    owner: String,
    until: i64,
}

impl Stay {
    fn random(from: i64, gpu: usize, is_short: bool, rng: &mut Rng) -> Stay {
        let class = match rng.u32(..20) {
            0..3 => Class::Unallocated,
            3 => Class::Ghost,
            4 => Class::Parked,
            5 | 6 => Class::Idle,
            7..10 => Class::Low,
            _ => Class::Productive,
        };
        let owner = match class {
            Class::Unallocated => ",,".to_owned(),
            _ => format!("team-{:02},train-{gpu}-{from},main", rng.u32(..40)),
        };
        Stay {
            class,
            owner,
            until: from + if is_short { SAMPLES_PER_HOUR / 2 } else { rng.i64(1..72) * SAMPLES_PER_HOUR },
        }
    }

    /// SM and GR in thousandths, and MiB used.
    fn reading(&self, rng: &mut Rng) -> [u32; 3] {
        match self.class {
            Class::Unallocated | Class::Idle => [0, 0, 0],
            Class::Ghost => [rng.u32(12..30), rng.u32(950..1000), 61_440],
            Class::Parked => [0, 0, 38_912],
            Class::Low => [rng.u32(70..180), rng.u32(200..400), rng.u32(9000..9400)],
            Class::Productive => [rng.u32(400..900), rng.u32(900..1000), rng.u32(70_000..72_000)],
        }
    }
}

/// With `is_short`, every pod lives for half an hour.
pub fn write<W: Write>(
    samples: &mut W,
    requests: &mut W,
    [gpus, days]: [u32; 2],
    is_short: bool,
    rng: &mut Rng,
) -> io::Result<Value> {
    writeln!(
        samples,
        "timestamp,gpu_uuid,node,gpu_model,namespace,pod,container,sm_active,gr_engine_active,tensor_active,\
         fb_used_mib,fb_total_mib,power_watts"
    )?;
    writeln!(requests, "timestamp,namespace,pod,container,node,gpu_requested,gpu_limit,restarts")?;
    let uuid =
        |rng: &mut Rng| [8, 4, 4, 4, 12].map(|digits| format!("{:0digits$x}", rng.u64(..1 << (4 * digits)))).join("-");
    let mut fleet: Vec<_> = (0..gpus as usize)
        .map(|gpu| (uuid(rng), format!("gpu-node-{:03}", gpu / 8), Stay::random(0, gpu, is_short, rng)))
        .collect();
    let mut wasted = 0;
    for index in 0..i64::from(days) * DAY / STEP {
        let time = format!("{}Z", civil(super::FIRST_INSTANT + index * STEP));
        for (gpu, (uuid, node, stay)) in fleet.iter_mut().enumerate() {
            if stay.until == index {
                *stay = Stay::random(index, gpu, is_short, rng);
            }
            let ([sm, graphics, memory], owner, model) = (stay.reading(rng), &stay.owner, MODELS[gpu / 8 % 2]);
            let (tensor, watts, tenths) = (sm / 2, 55 + sm / 3 + rng.u32(..5), rng.u32(..10));
            writeln!(
                samples,
                "{time},GPU-{uuid},{node},{model},{owner},0.{sm:03},0.{graphics:03},0.{tensor:03},{memory},81152,{watts}.{tenths}"
            )?;
            if stay.class != Class::Unallocated {
                writeln!(requests, "{time},{owner},{node},1,1,0")?;
            }
            wasted += i64::from(matches!(stay.class, Class::Ghost | Class::Parked | Class::Idle));
        }
    }
    samples.flush()?;
    requests.flush()?;
    Ok(json!({ "waste_gpu_hours": wasted as f64 / SAMPLES_PER_HOUR as f64 }))
}
