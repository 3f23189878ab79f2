//! On nodes without labels the truth cannot always be known, but the ledger never claims more than it.

use idletally::Filter;
use idletally::query::By;

use crate::cluster::{Activity, Cluster, Gpu, HOUR, Role, Run, STEP};
use crate::exports::{self, Spelling};
use crate::figures::{self, Figures, Rows, TOLERANCE, is_close};
use crate::generator::{self, Sharing};

const AMBIGUOUS: &str = "(ambiguous: shared node)";
const CLUSTERS: u64 = 16;

/// A cluster of shared nodes, and what the ledger says of it.
struct Case {
    cluster: Cluster,
    sharing: Sharing,
    spelling: Spelling,
    by_job: Rows,
    by_user: Rows,
    by_node: Rows,
}

/// Shared by the tests, since loading is what takes time.
fn cases() -> &'static [Case] {
    static CASES: std::sync::LazyLock<Vec<Case>> = std::sync::LazyLock::new(|| {
        let kinds = [Sharing::Steady, Sharing::Changing, Sharing::Ragged];
        (0..CLUSTERS).flat_map(|seed| kinds.map(|sharing| Case::new(seed, sharing))).collect()
    });
    &CASES
}

impl Case {
    fn new(seed: u64, sharing: Sharing) -> Case {
        let cluster = generator::shared_nodes(seed, sharing);
        let mut workspace = exports::load(&cluster);
        let scope = workspace.scope(&Filter::default());
        let [by_job, by_user, by_node] = [By::Job, By::User, By::Node].map(|by| figures::rows(&scope, &[by], &[]));
        Case { spelling: Spelling::plain(&cluster), cluster, sharing, by_job, by_user, by_node }
    }

    fn name(&self) -> String {
        format!("seed {}, {:?}", self.cluster.seed, self.sharing)
    }

    /// Counted second by second.
    fn hours(&self, is_chosen: impl Fn(&Run, &Gpu) -> bool, counts: impl Fn(&Run, &Gpu, i64) -> bool) -> f64 {
        let mut seconds = 0;
        for run in self.cluster.runs_on(Role::Shared) {
            for gpu in run.gpus.iter().filter(|gpu| is_chosen(run, gpu)) {
                seconds += run.span.clone().filter(|&second| counts(run, gpu, second)).count();
            }
        }
        seconds as f64 / HOUR as f64
    }

    fn allocated(&self, is_chosen: impl Fn(&Run, &Gpu) -> bool) -> f64 {
        self.hours(is_chosen, |_, _, _| true)
    }

    /// A job that starts between two samples looks, until the next, as its GPU did before. Those seconds count too.
    fn without_work(&self, is_chosen: impl Fn(&Run, &Gpu) -> bool) -> f64 {
        self.hours(is_chosen, |run, gpu, second| !gpu.at(second).is_work() || second / STEP * STEP < run.span.start)
    }
}

fn row(rows: &Rows, value: &str) -> Figures {
    rows.get(&vec![value.to_owned()]).copied().unwrap_or_default()
}

#[test]
fn allocated_hours_and_their_cost_stay_with_the_job() {
    for case in cases() {
        for job in &case.cluster.runs {
            let (actual, hours) = (row(&case.by_job, &job.id.to_string()), case.allocated(|run, _| run.id == job.id));
            let cost = hours * case.cluster.first_node(job).model.price();
            let is_exact = is_close(actual.allocated, hours) && is_close(actual.cost, cost);
            assert!(is_exact, "{}: job {} held {hours} hours, and has {actual:?}", case.name(), job.id);
            assert!(actual.measured <= hours + TOLERANCE, "{}: job {} has {actual:?}", case.name(), job.id);
        }
        let ambiguous = row(&case.by_job, AMBIGUOUS);
        assert!(ambiguous.allocated == 0.0 && ambiguous.cost == 0.0, "{}: {ambiguous:?}", case.name());
    }
    assert!(cases().iter().filter(|case| row(&case.by_job, AMBIGUOUS).waste > 0.0).count() > cases().len() / 4);
}

#[test]
fn nobody_is_charged_more_waste_than_they_caused() {
    for case in cases() {
        for job in &case.cluster.runs {
            let (waste, truth) =
                (row(&case.by_job, &job.id.to_string()).waste, case.without_work(|run, _| run.id == job.id));
            assert!(waste <= truth + TOLERANCE, "{}: job {} has {waste}, above {truth}", case.name(), job.id);
        }
        for (user, name) in case.spelling.users.iter().enumerate() {
            let (waste, truth) = (row(&case.by_user, name).waste, case.without_work(|run, _| run.user == user));
            assert!(waste <= truth + TOLERANCE, "{}: {name} has {waste}, above {truth}", case.name());
        }
    }
}

#[test]
fn a_node_has_no_more_waste_than_there_was() {
    for case in cases() {
        for (node, name) in case.spelling.nodes.iter().enumerate() {
            let (actual, held) = (row(&case.by_node, name), case.allocated(|_, gpu| gpu.node == node));
            let is_sound = is_close(actual.allocated, held) && actual.measured <= held + TOLERANCE;
            assert!(is_sound, "{}: {name} was held for {held} hours, and has {actual:?}", case.name());
            let truth = case.without_work(|_, gpu| gpu.node == node);
            assert!(actual.waste <= truth + TOLERANCE, "{}: {name} has {actual:?}, above {truth}", case.name());
        }
    }
}

#[test]
fn a_steady_node_has_all_the_waste_that_there_was() {
    for case in cases().iter().filter(|case| case.sharing == Sharing::Steady) {
        for (node, name) in case.spelling.nodes.iter().enumerate() {
            let (actual, truth) = (row(&case.by_node, name), case.without_work(|_, gpu| gpu.node == node));
            let is_low = |_: &Run, gpu: &Gpu, second| gpu.at(second) == Activity::Low;
            let (low, price) = (case.hours(|_, gpu| gpu.node == node, is_low), case.cluster.nodes[node].model.price());
            let held = case.allocated(|_, gpu| gpu.node == node);
            let expected = Figures {
                allocated: held,
                measured: held,
                waste: truth,
                low,
                cost: held * price,
                waste_cost: truth * price,
            };
            figures::assert_same(actual, expected, &format!("{}, {name}", case.name()));
        }
    }
}

#[test]
fn a_jobs_own_jobstats_outranks_ambiguous_samples() {
    for case in cases() {
        for job in case.cluster.runs.iter().filter(|run| run.has_jobstats()) {
            let actual = row(&case.by_job, &job.id.to_string());
            let unused = case.allocated(|run, gpu| run.id == job.id && run.jobstats_percent(gpu) == Some(0.0));
            let is_known = is_close(actual.measured, actual.allocated) && actual.waste >= unused - TOLERANCE;
            assert!(is_known, "{}: job {} left {unused} hours unused, and has {actual:?}", case.name(), job.id);
        }
    }
}
