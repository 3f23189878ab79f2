//! What must hold on any day.

use idletally::time::Period;
use idletally::{Dimension, Filter};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::common::{assert_close, diagnostic, filtered, jobs, load, report, rows, set};
use crate::slurm::{self, GPUS_PER_NODE, NODES, Planned};
use crate::{CLASSES, MIDNIGHT};

const STEP: i64 = 300;
/// The samples run over a midnight.
const START: i64 = MIDNIGHT - 3600;
const MODELS: [&str; 2] = ["A100", "H100"];
const THRESHOLDS: [&str; 6] = ["quiet_sm", "quiet_gr", "ghost_sm", "ghost_gr", "loaded_memory", "low"];

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

/// Equal samples of one GPU, after a gap. Owners are a bit set of three pods, which can share the GPU.
#[derive(Clone, Debug)]
struct Stretch {
    gap: i64,
    steps: i64,
    owners: u8,
    values: [&'static str; 3],
}

fn stretch() -> impl Strategy<Value = Stretch> {
    let ratio = || prop::sample::select(&["", "0", "0", "0.004", "0.03", "0.15", "0.6", "1"][..]);
    let memory = prop::sample::select(&["0", "500", "40000"][..]);
    (prop_oneof![3 => Just(0), 1 => 1..4_i64], 2..10_i64, 0..8_u8, [ratio(), ratio(), memory])
        .prop_map(|(gap, steps, owners, values)| Stretch { gap, steps, owners, values })
}

/// The table, and the time from each GPU's first sample to the end of its last.
fn samples(gpus: &[Vec<Stretch>]) -> (String, Vec<Period>) {
    let mut text =
        "timestamp,gpu_uuid,node,gpu_model,namespace,pod,sm_active,gr_engine_active,fb_used_mib,fb_total_mib\n"
            .to_owned();
    let mut periods = Vec::new();
    for (gpu, stretches) in gpus.iter().enumerate() {
        let mut time = START;
        for stretch in stretches {
            time += stretch.gap * STEP;
            let pods = ["a,web-0", "a,web-1", "b,train-0"].into_iter().zip([1, 2, 4]);
            let mut owners: Vec<_> = pods.filter(|pod| stretch.owners & pod.1 != 0).map(|pod| pod.0).collect();
            owners.extend(owners.is_empty().then_some(","));
            for _ in 0..stretch.steps {
                for owner in &owners {
                    let (node, model, values) = (gpu / 2, MODELS[gpu % 2], stretch.values.join(","));
                    text += &format!("{time},GPU-{gpu},n{node},{model},{owner},{values},80000\n");
                }
                time += STEP;
            }
        }
        periods.push(Period { from: START + stretches[0].gap * STEP, to: time });
    }
    (text, periods)
}

fn sum(rows: &[Value], keys: &[&str]) -> Value {
    rows.iter().flat_map(|row| keys.iter().filter_map(|&key| row[key].as_f64())).sum::<f64>().into()
}

fn assert_adds_up(report: &Value, capacity: f64) {
    let telemetry = &report["telemetry"];
    assert_close(&telemetry["capacity_gpu_hours"], capacity);
    assert_close(&sum(std::slice::from_ref(&telemetry["gpu_hours"]), &CLASSES), capacity);
    let waste = report["waste"]["gpu_hours"].as_f64().unwrap_or(0.0);
    for grouping in ["namespace", "workload", "pod", "container", "user", "job", "node", "model"] {
        if let Some(rows) = report["tables"][format!("telemetry_by_{grouping}")]["rows"].as_array() {
            assert_close(&sum(rows, &CLASSES), capacity);
            assert_close(&sum(rows, &["waste_gpu_hours"]), waste);
        } else {
            assert!(capacity == 0.0 || !["node", "model"].contains(&grouping), "no table by {grouping}");
        }
    }
    if waste > 0.0 {
        assert_close(&sum(rows(report, "findings"), &["gpu_hours"]), waste);
    }
}

/// Jobs that follow each other on each half of each node, so that nodes are shared and GPUs never are.
fn slurm_day() -> impl Strategy<Value = Vec<Planned>> {
    let gpus = prop::collection::vec(prop::sample::select(&[0.0, 0.1, 0.8][..]), 1..=2);
    let lane = prop::collection::vec((0..24_i64, 6..48_i64, gpus), 1..=4);
    prop::collection::vec(lane, NODES.len() * GPUS_PER_NODE / 2).prop_map(|lanes| {
        let mut plan = Vec::new();
        for (lane, runs) in lanes.into_iter().enumerate() {
            let mut end = 0;
            for (pause, steps, gpus) in runs {
                let start = end + pause * 5;
                end = start + steps * 5;
                let gpus = gpus.into_iter().zip(lane % 2 * 2..).map(|(sm, gpu)| (NODES[lane / 2], gpu, sm)).collect();
                plan.push(Planned { id: plan.len() as u32 + 1, user: ["ada", "bob"][lane % 2], run: start..end, gpus });
            }
        }
        plan
    })
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn classes_add_up_to_the_capacity(
        gpus in prop::collection::vec(prop::collection::vec(stretch(), 1..6), 1..5),
        thresholds in prop::array::uniform6(prop::option::of(0.0..1.0_f64)),
        shortest_run in 0..60_u32,
        has_allocation in prop::bool::weighted(0.8),
        period in prop::option::of((0..4000_i64, 1..9000_i64)),
        node in prop::option::weighted(0.3, 0..2_usize),
        model in prop::option::weighted(0.3, 0..2_usize),
    ) {
        let (text, sampled) = samples(&gpus);
        let mut workspace = load(&[text]);
        set(&mut workspace, "labels_as_allocation", &has_allocation.to_string());
        set(&mut workspace, "thresholds.min_run_minutes", &shortest_run.to_string());
        for (key, value) in THRESHOLDS.into_iter().zip(thresholds).filter_map(|(key, value)| Some((key, value?))) {
            set(&mut workspace, &format!("thresholds.{key}"), &format!("{value:.3}"));
        }
        let period = period.map(|(from, length)| Period { from: START + from, to: START + from + length });
        let mut filter = Filter { period, terms: Vec::new() };
        filter.terms.extend(node.map(|node| (Dimension::Node, format!("n{node}"))));
        filter.terms.extend(model.map(|model| (Dimension::GpuModel, MODELS[model].to_owned())));
        let is_selected = |gpu: usize| node.is_none_or(|node| node == gpu / 2) && model.is_none_or(|model| model == gpu % 2);
        let seconds = |own: &Period| period.map_or(own.to - own.from, |to| (own.to.min(to.to) - own.from.max(to.from)).max(0));
        let capacity: i64 = sampled.iter().enumerate().filter(|gpu| is_selected(gpu.0)).map(|gpu| seconds(gpu.1)).sum();
        let whole = filtered(&mut workspace, &filter);
        assert_adds_up(&whole, capacity as f64 / 3600.0);

        let mut namespaces = whole["tables"]["telemetry_by_namespace"]["rows"].as_array().into_iter().flatten();
        if let Some(own) = namespaces.find(|row| row["name"] == "a") {
            filter.terms.push((Dimension::Namespace, "a".into()));
            let hours = sum(std::slice::from_ref(own), &CLASSES).as_f64().unwrap();
            assert_adds_up(&filtered(&mut workspace, &filter), hours);
        }
    }
}

proptest! {
    #![proptest_config(config(32))]

    #[test]
    fn shared_nodes_add_up_and_no_job_is_wrongly_accused(plan in slurm_day()) {
        let mut workspace = load(&[slurm::sacct(&plan, 0), slurm::samples(&plan, false)]);
        let report = report(&mut workspace);
        assert_eq!(diagnostic(&report, "zone_offset"), None);
        assert_adds_up(&report, 192.0);
        assert_close(&report["telemetry"]["held_gpu_hours"], plan.iter().map(|job| job.gpus.len() as f64 * job.hours()).sum());
        for (job, planned) in jobs(&mut workspace, "zero_gpu_hours").iter().zip(&plan) {
            let most = planned.zero_gpu_hours() + 1e-6;
            assert!(job["zero_gpu_hours"].as_f64().is_none_or(|hours| hours <= most), "{job} for {planned:?}");
            let id = planned.id.to_string();
            let own = rows(&report, "telemetry_by_job").iter().find(|row| row["name"] == id);
            assert!(own.is_none_or(|own| own["idle"].as_f64() <= Some(most)), "{own:?} for {planned:?}");
        }
    }
}
