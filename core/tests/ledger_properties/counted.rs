//! Where the exports say who had which GPU, the ledger equals the count.

use fastrand::Rng;
use idletally::query::{By, Condition};
use idletally::{Filter, Scope};

use crate::cluster::{Cluster, HORIZON, Model, Role};
use crate::exports::{self, Spelling};
use crate::figures::{self, Rows, assert_same_rows, during};
use crate::{generator, oracle};

pub const CLUSTERS: u64 = 20;
const DIMENSIONS: [By; 8] = [By::Job, By::Pod, By::User, By::Class, By::Evidence, By::Node, By::GpuModel, By::Day];

/// Without the shared nodes. A model may have any one name.
fn answer(cluster: &Cluster, scope: &Scope, by: &[By]) -> Rows {
    let names = Spelling::plain(cluster).nodes.into_iter().zip(&cluster.nodes);
    let shared: Vec<String> = names.filter(|(_, node)| node.role == Role::Shared).map(|(name, _)| name).collect();
    let conditions = if shared.is_empty() { Vec::new() } else { vec![Condition::NoneOf(By::Node, shared)] };
    figures::translated(figures::rows(scope, by, &conditions), by, By::GpuModel, |name| {
        let mut models = [Model::A100, Model::H100].map(Model::slurm_name).into_iter();
        models.find(|model| name.to_lowercase().contains(model)).unwrap_or(name).to_owned()
    })
}

#[test]
fn the_ledger_equals_a_count_of_every_second() {
    for cluster in generator::clusters(CLUSTERS) {
        let (mut workspace, stretches) = (exports::load(&cluster), oracle::count(&cluster));
        let mut random = Rng::with_seed(cluster.seed);
        let from = random.i64(0..HORIZON);
        for period in [None, Some(from..random.i64(from + 1..=HORIZON))] {
            let scope = workspace.scope(&period.as_ref().map_or_else(Filter::default, during));
            let period = period.unwrap_or(0..HORIZON);
            for by in [&DIMENSIONS[..], &[]].into_iter().chain(DIMENSIONS.chunks(1)) {
                let case = format!("seed {} by {by:?} in {period:?}", cluster.seed);
                assert_same_rows(
                    &answer(&cluster, &scope, by),
                    &oracle::grouped(&cluster, &stretches, by, &period),
                    &case,
                );
            }
        }
    }
}
