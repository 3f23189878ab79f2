//! However the ledger is divided, the parts add up to the whole.

use fastrand::Rng;
use idletally::Filter;
use idletally::query::{By, Condition};

use crate::cluster::{HORIZON, HOUR};
use crate::figures::{self, Rows, assert_same, assert_same_rows, during, sum};
use crate::{exports, generator};

/// Causes divide only the waiting, which `tests/waits` adds up.
fn dimensions() -> Vec<By> {
    By::ALL.iter().copied().filter(|&by| by != By::WaitCause).collect()
}

fn pair(random: &mut Rng) -> Vec<By> {
    let mut all = dimensions();
    random.shuffle(&mut all);
    all[..2].to_vec()
}

fn groupings(random: &mut Rng, pairs: usize) -> Vec<Vec<By>> {
    dimensions().into_iter().map(|by| vec![by]).chain((0..pairs).map(|_| pair(random))).collect()
}

#[test]
fn every_grouping_adds_up_to_the_total() {
    for cluster in generator::clusters(8) {
        let (mut workspace, mut random) = (exports::load(&cluster), Rng::with_seed(cluster.seed));
        let from = random.i64(0..HORIZON / 2);
        for filter in [Filter::default(), during(&(from..from + random.i64(1..HORIZON / 2)))] {
            let scope = workspace.scope(&filter);
            let total = figures::total(&scope, &[]);
            for by in groupings(&mut random, 20) {
                let case = format!("seed {} by {by:?} in {:?}", cluster.seed, filter.period);
                assert_same(sum(figures::rows(&scope, &by, &[]).into_values()), total, &case);
            }
        }
    }
}

#[test]
fn every_split_of_a_period_adds_up_to_the_whole() {
    for cluster in generator::clusters(8) {
        let (mut workspace, mut random) = (exports::load(&cluster), Rng::with_seed(cluster.seed));
        let mut bounds: Vec<i64> = (0..4).map(|_| random.i64(0..HORIZON)).chain([-HOUR, HORIZON + HOUR]).collect();
        // A period that begins or ends just as a job does.
        let run = &cluster.runs[random.usize(0..cluster.runs.len())];
        bounds.extend([run.span.start, run.span.end]);
        bounds.sort_unstable();
        bounds.dedup();
        for by in [vec![], vec![By::Job, By::Class, By::Node], pair(&mut random)] {
            let mut parts = Rows::new();
            for period in bounds.windows(2) {
                for (values, figures) in figures::rows(&workspace.scope(&during(&(period[0]..period[1]))), &by, &[]) {
                    *parts.entry(values).or_default() += figures;
                }
            }
            let whole = figures::rows(&workspace.scope(&Filter::default()), &by, &[]);
            assert_same_rows(&parts, &whole, &format!("seed {} by {by:?} cut at {bounds:?}", cluster.seed));
        }
    }
}

#[test]
fn filtering_to_a_row_gives_its_figures() {
    for cluster in generator::clusters(4) {
        let (mut workspace, mut random) = (exports::load(&cluster), Rng::with_seed(cluster.seed));
        let scope = workspace.scope(&Filter::default());
        for by in groupings(&mut random, 10) {
            let mut filtered = figures::rows(&scope, &by, &[]);
            for (values, figures) in &mut filtered {
                let terms = by.iter().zip(values).map(|(&by, value)| Condition::AnyOf(by, vec![value.clone()]));
                *figures = figures::total(&scope, &terms.collect::<Vec<_>>());
            }
            assert_same_rows(&filtered, &figures::rows(&scope, &by, &[]), &format!("seed {} by {by:?}", cluster.seed));
        }
    }
}
