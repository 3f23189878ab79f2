//! The clusters hold every case that the properties are meant to meet.

use std::collections::BTreeMap;

use crate::cluster::{Cluster, MIDNIGHT, Model, Role, Run, SHORTEST_WASTE};
use crate::oracle::{self, Class, Evidence, Stretch};
use crate::{counted, generator};

/// Each case, and whether this run is one.
fn cases(cluster: &Cluster, run: &Run, all: &[Stretch]) -> BTreeMap<&'static str, bool> {
    let own: Vec<&Stretch> = all.iter().filter(|stretch| stretch.run.id == run.id).collect();
    let rests_on = |evidence| own.iter().any(|stretch| stretch.verdict.evidence == evidence);
    let has = |class, evidence| own.iter().any(|own| own.verdict.class == class && own.verdict.evidence == evidence);
    let is_seen = |stretch: &Stretch| stretch.verdict.evidence == Evidence::Telemetry;
    let is_on_one_gpu = |stretches: &[&Stretch]| stretches.windows(2).all(|two| std::ptr::eq(two[0].gpu, two[1].gpu));
    let has_gap = own
        .windows(3)
        .any(|three| is_on_one_gpu(three) && is_seen(three[0]) && !is_seen(three[1]) && is_seen(three[2]));
    let has_unseen_gpu = run.gpus.iter().any(|gpu| !own.iter().any(|own| std::ptr::eq(own.gpu, gpu) && is_seen(own)));
    let has_neighbour = cluster.runs.iter().any(|other| {
        other.id != run.id && other.gpus[0].node == run.gpus[0].node && other.span.contains(&run.span.start)
    });
    let node = cluster.first_node(run);
    let (is_job, is_short, is_sampled) =
        (run.record.is_some(), run.seconds() < SHORTEST_WASTE, rests_on(Evidence::Telemetry));
    let has_zero_peak = run.peak_percent() == Some(0);
    BTreeMap::from([
        ("samples of only some GPUs", is_sampled && has_unseen_gpu),
        ("a gap in a job's samples", is_job && has_gap),
        ("a gap in a pod's samples", !is_job && has_gap),
        ("samples and Jobstats", is_sampled && rests_on(Evidence::Jobstats)),
        ("samples and a peak", is_sampled && rests_on(Evidence::Peak)),
        ("samples and nothing else", is_sampled && rests_on(Evidence::None)),
        ("no evidence", !own.is_empty() && own.iter().all(|own| own.verdict.evidence == Evidence::None)),
        ("productive", has(Class::Productive, Evidence::Telemetry)),
        ("low", has(Class::Low, Evidence::Telemetry)),
        ("ghost", has(Class::Ghost, Evidence::Telemetry)),
        ("parked", has(Class::Parked, Evidence::Telemetry)),
        ("brief", has(Class::Brief, Evidence::Telemetry)),
        ("idle by Jobstats", has(Class::Idle, Evidence::Jobstats)),
        ("low by Jobstats", has(Class::Low, Evidence::Jobstats)),
        ("active by Jobstats", has(Class::Active, Evidence::Jobstats)),
        ("active by a peak", has(Class::Active, Evidence::Peak)),
        ("a proven zero peak", has(Class::Idle, Evidence::Peak)),
        ("an unproven zero peak", has_zero_peak && node.role == Role::Labelled && rests_on(Evidence::None)),
        ("a zero peak on MIG", has_zero_peak && node.role == Role::Sliced && rests_on(Evidence::None)),
        ("sampled MIG slices", node.role == Role::Sliced && is_sampled),
        ("a shared node", node.role == Role::Shared && has_neighbour),
        ("several nodes", node.role == Role::Labelled && run.nodes().len() > 1),
        ("several shared nodes", node.role == Role::Shared && run.nodes().len() > 1),
        ("a short job that is waste", is_job && is_short && has(Class::Idle, Evidence::Telemetry)),
        ("a short job that is brief", is_job && is_short && has(Class::Brief, Evidence::Telemetry)),
        ("a pod with waste", !is_job && has(Class::Idle, Evidence::Telemetry)),
        ("a job on A100", is_job && is_sampled && node.model == Model::A100),
        ("a job on H100", is_job && is_sampled && node.model == Model::H100),
        ("a job that still runs", run.record.as_ref().is_some_and(|record| record.state == "RUNNING")),
        ("a run across midnight", run.span.start < MIDNIGHT && MIDNIGHT < run.span.end),
    ])
}

#[test]
fn the_clusters_hold_every_case() {
    let mut counts = BTreeMap::<&str, usize>::new();
    for cluster in generator::clusters(counted::CLUSTERS) {
        let stretches = oracle::count(&cluster);
        for (case, is_met) in cluster.runs.iter().flat_map(|run| cases(&cluster, run, &stretches)) {
            *counts.entry(case).or_default() += usize::from(is_met);
        }
    }
    assert!(counts.values().all(|&count| count >= 5), "{counts:#?}");
}
