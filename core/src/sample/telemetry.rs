//! The GPUs as dcgm-exporter sees them, and the pods as kube-state-metrics does.

use std::fmt::Write;

use fastrand::Rng;

use super::activity::{Load, Pattern};
use super::cluster::{Card, GPUS_PER_NODE, L40S, Partition};
use super::pods::{NODES, PODS};
use super::scheduler::Job;
use super::{MARCH, between, march};
use crate::sorting::Order;
use crate::time::{HOUR, Period, civil};

const STEP: usize = 600;
/// Prometheus is down.
const OUTAGE: Period = Period { from: march(6) + 2 * HOUR, to: march(6) + 5 * HOUR };

struct Gpu {
    card: &'static Card,
    /// The cells from gpu_uuid to gpu_model.
    labels: String,
    /// Latest first, so that the current one is popped when it ends.
    tenants: Vec<Tenant>,
}

struct Tenant {
    /// The cells from hpc_job to container.
    labels: String,
    stay: Period,
    pattern: Pattern,
    rank: usize,
    vigour: f64,
}

fn scrapes() -> impl Iterator<Item = (i64, String)> {
    let times = (MARCH.from..MARCH.to).step_by(STEP).filter(|&time| !OUTAGE.contains(time));
    times.map(|time| (time, format!("{}Z", civil(time))))
}

fn node(host: &str, card: &'static Card, rng: &mut Rng) -> Vec<Gpu> {
    let gpu = |index| {
        let parts = [8, 4, 4, 4, 12].map(|digits| format!("{:0digits$x}", rng.u64(..1 << (4 * digits))));
        Gpu { card, labels: format!("GPU-{},{host},{index},{}", parts.join("-"), card.model), tenants: Vec::new() }
    };
    (0..GPUS_PER_NODE).map(gpu).collect()
}

fn fleet(jobs: &[Job], rng: &mut Rng) -> Vec<Gpu> {
    let mut gpus: Vec<Gpu> = NODES.iter().flat_map(|host| node(host, &L40S, rng)).collect();
    for pod in PODS.iter().filter(|pod| pod.node().is_some()) {
        let (labels, vigour) = (format!(",{}", pod.labels), rng.f64());
        for (rank, gpu) in pod.gpus.clone().enumerate() {
            let tenant = Tenant { labels: labels.clone(), stay: pod.life, pattern: pod.pattern, rank, vigour };
            gpus[gpu as usize].tenants.push(tenant);
        }
    }
    for partition in Partition::ALL {
        let Some(card) = partition.card() else { continue };
        let first = gpus.len();
        gpus.extend((0..partition.nodes()).flat_map(|index| node(&partition.host(index), card, rng)));
        for job in jobs.iter().filter(|job| job.habit.partition == partition) {
            let Some(placement) = &job.placement else { continue };
            for (rank, (node, index)) in placement.units().enumerate() {
                let (labels, pattern) = (format!("{},,,", job.id), job.habit.pattern);
                let tenant = Tenant { labels, stay: placement.run, pattern, rank, vigour: job.vigour };
                gpus[first + node * GPUS_PER_NODE as usize + index as usize].tenants.push(tenant);
            }
        }
    }
    gpus.iter_mut().for_each(|gpu| gpu.tenants.order_by_key(|tenant| -tenant.stay.from));
    gpus
}

pub fn utilization(jobs: &[Job], rng: &mut Rng) -> String {
    let mut gpus = fleet(jobs, rng);
    let mut text = String::with_capacity(gpus.len() * MARCH.seconds() as usize / STEP * 150);
    text += "timestamp,gpu_uuid,node,gpu_index,gpu_model,hpc_job,namespace,pod,container,\
        sm_active,gr_engine_active,tensor_active,fb_used_mib,fb_total_mib,power_watts\n";
    for (time, stamp) in scrapes() {
        for gpu in &mut gpus {
            while gpu.tenants.pop_if(|tenant| tenant.stay.to <= time).is_some() {}
            let tenant = gpu.tenants.last().filter(|tenant| tenant.stay.contains(time));
            let load = tenant.map(|tenant| tenant.pattern.load(tenant.rank, time - tenant.stay.from, tenant.vigour));
            text.extend([stamp.as_str(), ",", &gpu.labels, ",", tenant.map_or(",,,", |tenant| &tenant.labels)]);
            push_readings(&mut text, load.unwrap_or_default(), gpu.card, rng);
        }
    }
    text
}

fn push_readings(text: &mut String, load: Load, card: &Card, rng: &mut Rng) {
    let graphics = (load.graphics * between(rng, 0.96, 1.04)).min(1.0);
    let sm = (load.sm * between(rng, 0.88, 1.12)).min(graphics);
    let tensor = if sm > 0.2 { sm * between(rng, 0.4, 0.55) } else { 0.0 };
    let watts = card.idle_watts + (card.peak_watts - card.idle_watts) * (0.85 * sm + 0.1 * graphics);
    let memory = f64::from(card.memory_mib);
    let watts = watts * between(rng, 0.97, 1.03);
    for (value, decimals) in [(sm, 3), (graphics, 3), (tensor, 3), (load.memory * memory, 0), (memory, 0), (watts, 1)] {
        text.push(',');
        push_number(text, value, decimals);
    }
    text.push('\n');
}

/// Float formatting would take most of the generator's time.
fn push_number(text: &mut String, value: f64, decimals: u32) {
    let scaled = (value * f64::from(10_u32.pow(decimals)) + 0.5) as u32;
    let Some(highest) = scaled.checked_ilog10() else { return text.push('0') };
    for place in (0..=highest.max(decimals)).rev() {
        if place + 1 == decimals {
            text.push('.');
        }
        text.push(char::from(b'0' + (scaled / 10_u32.pow(place) % 10) as u8));
    }
}

pub fn allocation() -> String {
    let mut text = "timestamp,namespace,pod,container,node,gpu_requested,gpu_limit,restarts\n".to_owned();
    for (time, stamp) in scrapes() {
        for pod in PODS.iter().filter(|pod| pod.life.contains(time)) {
            let (node, gpus) = (pod.node().unwrap_or_default(), pod.gpus.len());
            // Writing to a String cannot fail.
            let _ = writeln!(text, "{stamp},{},{node},{gpus},{gpus},{}", pod.labels, pod.restarts(time));
        }
    }
    text
}
