//! A scene for each cause, worked out on paper.

use idletally::query::{self, By, Condition, Measure, Query};
use idletally::time::Period;
use idletally::{Filter, Workspace};

use crate::common::{load, set};
use crate::{HOUR, Job, MONDAY, assert_same, job, qos, sacct, sinfo, waiting};

#[track_caller]
fn assert_rows(workspace: &mut Workspace, by: &[By], expected: &[(&str, f64)]) {
    let expected = expected.iter().map(|&(key, hours)| (key.to_owned(), hours)).collect();
    assert_same(&waiting(workspace, &Filter::default(), by), &expected, "");
}

/// By job and cause.
#[track_caller]
fn assert_causes(inputs: &[String], expected: &[(&str, f64)]) {
    assert_rows(&mut load(inputs), &[By::Job, By::WaitCause], expected);
}

fn notes(inputs: &[String]) -> String {
    let answer = query::run(&load(inputs).scope(&Filter::default()), &Query::new(&[], &[By::WaitCause]));
    answer.unwrap().table.notes.join("\n")
}

/// Both nodes are full until 4, and job 3 can start from 1.
fn full() -> Vec<Job> {
    let held = Job { eligible: HOUR, ..job("cy", 2, "n1", [0, 4, 5]) };
    vec![job("ann", 4, "n1", [0, 0, 4]), job("bo", 4, "n2", [0, 0, 4]), held]
}

#[test]
fn a_held_job_is_not_eligible_and_then_finds_the_pool_full() {
    let expected = [("3 not_eligible", 2.0), ("3 pool_full", 6.0)];
    assert_causes(&[sacct(&full()), sinfo(&[4, 4])], &expected);
    assert_eq!(notes(&[sacct(&full()), sinfo(&[4, 4])]), "");
    assert_causes(&[sacct(&full())], &expected);
    assert!(notes(&[sacct(&full())]).contains("The GPUs of gpu are inferred"));
    let nameless: Vec<Job> = full().into_iter().map(|job| Job { nodes: Vec::new(), ..job }).collect();
    assert_causes(&[sacct(&nameless)], &expected);
    assert_causes(&[sacct(&nameless), sinfo(&[4, 4])], &expected);
}

#[test]
fn gpus_that_no_job_used_count_wherever_they_are_stated() {
    let roomy = [("3 not_eligible", 2.0), ("3 unexplained", 6.0)];
    assert_causes(&[sacct(&full()), sinfo(&[4, 4, 4])], &roomy);
    let partition = "PartitionName=gpu Default=YES QoS=N/A Nodes=n[1-3] State=UP TotalCPUs=48 TotalNodes=3 TRES=cpu=48,node=3,gres/gpu=12\n";
    assert_causes(&[sacct(&full()), partition.to_owned()], &roomy);
    for key in ["capacity.gpu", "capacity.total"] {
        let mut workspace = load(&[sacct(&full())]);
        assert_rows(&mut workspace, &[By::WaitCause], &[("not_eligible", 2.0), ("pool_full", 6.0)]);
        set(&mut workspace, key, "12");
        assert_rows(&mut workspace, &[By::Job, By::WaitCause], &roomy);
    }
    let mut samples = "timestamp,gpu_uuid,node,sm_active\n".to_owned();
    for (node, gpu, step) in
        [1, 2].into_iter().flat_map(|node| (0..6).flat_map(move |gpu| (0..10).map(move |step| (node, gpu, step))))
    {
        samples += &format!("{},GPU-{node}{gpu},n{node},0.9\n", MONDAY + step * 1800);
    }
    assert_causes(&[sacct(&full()), samples], &roomy);
}

#[test]
fn free_gpus_are_stranded_by_their_nodes_or_by_cores_or_memory() {
    let scattered = [job("ann", 2, "n1", [0, 0, 3]), job("bo", 2, "n2", [0, 0, 9]), job("cy", 4, "n1", [1, 3, 4])];
    assert_causes(&[sacct(&scattered), sinfo(&[4, 4])], &[("3 stranded", 8.0)]);
    let small = Job { cpus: 4, gib: 8, ..job("bo", 1, "n1", [1, 3, 4]) };
    let hog = job("ann", 1, "n1", [0, 0, 3]);
    let without_gpus = Job { gpus: 0, cpus: 13, partition: "cpu", ..hog.clone() };
    for hog in [Job { cpus: 13, ..hog.clone() }, Job { gib: 60, ..hog.clone() }, without_gpus] {
        assert_causes(&[sacct(&[hog, small.clone()]), sinfo(&[4])], &[("2 stranded", 2.0)]);
    }
    assert_causes(&[sacct(&[Job { cpus: 12, gib: 56, ..hog }, small]), sinfo(&[4])], &[("2 unexplained", 2.0)]);
}

#[test]
fn a_job_that_fits_is_behind_an_earlier_one_that_does_not() {
    let jobs = [
        job("ann", 2, "n1", [0, 0, 5]),
        job("dee", 1, "n1", [1, 7, 8]),
        job("bo", 4, "n1", [2, 5, 7]),
        job("cy", 1, "n1", [3, 7, 8]),
    ];
    let expected = [
        ("2 pool_full", 2.0),
        ("2 unexplained", 4.0),
        ("3 pool_full", 12.0),
        ("4 behind_others", 2.0),
        ("4 pool_full", 2.0),
    ];
    assert_causes(&[sacct(&jobs), sinfo(&[4])], &expected);
}

/// Ann's jobs of two GPUs take turns.
pub fn turns(count: i64) -> Vec<Job> {
    (0..count).map(|turn| job("ann", 2, "n1", [0, turn, turn + 1])).collect()
}

#[test]
fn a_stated_limit_comes_first_even_in_a_full_pool() {
    let limits = [
        ("MaxTRESPU", "gres/gpu=2"),
        ("MaxJobsPU", "1"),
        ("MaxTRESPA", "gres/gpu=3"),
        ("MaxJobsPA", "1"),
        ("GrpTRES", "gres/gpu=2"),
    ];
    for (column, limit) in limits {
        for gpus in [2, 8] {
            assert_causes(&[sacct(&turns(2)), sinfo(&[gpus]), qos(column, limit)], &[("2 owner_limit", 2.0)]);
        }
    }
    let exceeded = [sacct(&turns(2)), sinfo(&[8]), qos("MaxTRESPU", "gres/gpu=1")];
    assert_causes(&exceeded, &[("2 unexplained", 2.0)]);
    assert!(notes(&exceeded).contains("ran more than the QOS now allows"));
}

#[test]
fn reason_applies_only_while_the_pool_has_room() {
    let named = Job { reason: "QOSMaxGRESPerUser", ..job("bo", 1, "n1", [0, 5, 6]) };
    let jobs = [job("ann", 4, "n1", [0, 0, 2]), named];
    assert_causes(&[sacct(&jobs), sinfo(&[4])], &[("2 owner_limit", 3.0), ("2 pool_full", 2.0)]);
}

#[test]
fn a_limit_is_inferred_from_jobs_that_take_turns_and_marked_so() {
    let inputs = [sacct(&turns(4)), sinfo(&[8])];
    assert_causes(&inputs, &[("2 owner_limit", 2.0), ("3 owner_limit", 4.0), ("4 owner_limit", 6.0)]);
    assert!(
        notes(&inputs).contains("Limits are inferred from jobs that took turns while the pool had room: ann at 2 GPUs")
    );
}

#[test]
fn an_outage_is_no_limit() {
    // Nothing starts from 1 to 6. Ann has nothing running, and Bo's first job ends long before his second starts.
    let jobs = [job("bo", 1, "n1", [0, 0, 3]), job("ann", 1, "n1", [1, 6, 7]), job("bo", 1, "n1", [1, 6, 7])];
    let inputs = [sacct(&jobs), sinfo(&[8])];
    assert_causes(&inputs, &[("2 unexplained", 5.0), ("3 unexplained", 5.0)]);
    assert_eq!(notes(&inputs), "");
}

#[test]
fn a_pool_is_narrowed_by_the_type_asked_for_and_shared_by_partitions() {
    let nodes = "NODELIST|PARTITION|GRES\nn1|gpu|gpu:a100:2\nn2|gpu|gpu:v100:2\nn1|short|gpu:a100:2\n".to_owned();
    let holder = Job { types: ["a100"; 2], partition: "short", ..job("ann", 2, "n1", [0, 0, 3]) };
    let waiter = |types| Job { types, ..job("bo", 1, "n1", [1, 3, 4]) };
    assert_causes(&[sacct(&[holder.clone(), waiter(["a100"; 2])]), nodes.clone()], &[("2 pool_full", 2.0)]);
    assert_causes(&[sacct(&[holder, waiter(["", "a100"])]), nodes], &[("2 unexplained", 2.0)]);
}

#[test]
fn a_partition_in_which_nothing_ran_is_not_taken_to_be_full() {
    let jobs = [job("ann", 1, "n1", [0, 0, 3]), Job { partition: "new", start: None, ..job("bo", 2, "", [0, 0, 2]) }];
    assert_causes(&[sacct(&jobs)], &[("2 unexplained", 4.0)]);
}

#[test]
fn each_hour_and_each_period_has_its_own_causes() {
    let jobs = [job("ann", 4, "n1", [0, 0, 2]), job("bo", 1, "n1", [1, 4, 5])];
    let mut workspace = load(&[sacct(&jobs), sinfo(&[4])]);
    assert_rows(
        &mut workspace,
        &[By::WaitCause, By::HourOfDay],
        &[("pool_full 1", 1.0), ("unexplained 2", 1.0), ("unexplained 3", 1.0)],
    );
    let filter = Filter { period: Some(Period { from: MONDAY + 5400, to: MONDAY + 8100 }), terms: Vec::new() };
    let expected = [("pool_full".to_owned(), 0.5), ("unexplained".to_owned(), 0.25)].into();
    assert_same(&waiting(&mut workspace, &filter, &[By::WaitCause]), &expected, "");
    for (terms, hours) in
        [("wait_cause=unexplained", 2.0), ("wait_cause!=unexplained user=bo", 1.0), ("wait_cause=stranded", 0.0)]
    {
        let mut query = Query::new(&[], &[]);
        query.conditions = Condition::parse(terms).unwrap();
        let answer = query::run(&workspace.scope(&Filter::default()), &query).unwrap();
        assert_eq!(answer.total(Measure::WaitingGpuHours), Some(hours), "{terms}");
    }
}

#[test]
fn a_pending_pod_waits_for_the_model_that_its_nodes_have() {
    let mut samples = "timestamp,gpu_uuid,node,gpu_model,namespace,pod,sm_active\n".to_owned();
    let mut requests = "timestamp,namespace,pod,node,gpu_requested\n".to_owned();
    for step in 0..24 {
        let (time, holder) = (MONDAY + step * 600, if step < 12 { "first" } else { "second" });
        samples += &format!("{time},GPU-1,k1,NVIDIA L40S,lab,{holder},0.9\n");
        requests += &format!("{time},lab,{holder},k1,1\n");
        if (6..12).contains(&step) {
            requests += &format!("{time},lab,second,,1\n");
        }
    }
    let mut workspace = load(&[samples, requests]);
    assert_rows(&mut workspace, &[By::GpuModel, By::WaitCause], &[("NVIDIA L40S pool_full", 1.0)]);
    assert_eq!(crate::range(&crate::what_if(&mut workspace, &crate::scenario(&[])), "Kubernetes"), [1.0, 1.0]);
    assert_eq!(
        crate::range(&crate::what_if(&mut workspace, &crate::scenario(&[("L40S", 1)])), "Kubernetes"),
        [0.0, 0.0]
    );
}

#[test]
fn kubernetes_is_no_gpu_model() {
    let report = crate::common::report(&mut crate::sample());
    let mut names: Vec<_> =
        crate::common::rows(&report, "reclaim_by_gpu_model").iter().map(|row| row["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(names, ["NVIDIA L40S", "a100", "h100"]);
}
