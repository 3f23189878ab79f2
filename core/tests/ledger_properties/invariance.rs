//! Neither the order of files nor the spelling of names changes a figure.

use fastrand::Rng;
use idletally::Filter;
use idletally::query::By;

use crate::cluster::Cluster;
use crate::common;
use crate::exports::{self, Exports, Spelling};
use crate::figures::{self, Rows, assert_same_rows};
use crate::generator::{self, Sharing};

const BY: [By; 8] = [By::Job, By::Pod, By::User, By::Class, By::Evidence, By::Node, By::GpuModel, By::HourOfDay];

/// Mostly shared nodes, where GPUs and jobs can stand in for each other.
fn clusters() -> impl Iterator<Item = Cluster> {
    let kinds = [Sharing::Steady, Sharing::Changing, Sharing::Ragged];
    let shared = (0..8).flat_map(move |seed| kinds.map(|sharing| generator::shared_nodes(seed, sharing)));
    generator::clusters(6).chain(shared)
}

fn ledger(files: &[String]) -> Rows {
    figures::rows(&common::load(files).scope(&Filter::default()), &BY, &[])
}

#[test]
fn the_order_of_files_and_where_they_are_cut_change_nothing() {
    for cluster in clusters() {
        let mut random = Rng::with_seed(cluster.seed);
        let mut exports = Exports::of(&cluster, &Spelling::plain(&cluster));
        let mut files = exports.files();
        let expected = ledger(&files);
        files.reverse();
        assert_same_rows(&ledger(&files), &expected, &format!("seed {} reversed", cluster.seed));

        random.shuffle(&mut exports.jobs.items);
        let mut files = vec![exports.requests.text(), exports::prices()];
        files.extend([exports.jobs, exports.samples].iter().flat_map(|export| export.cut(&mut random)));
        random.shuffle(&mut files);
        assert_same_rows(&ledger(&files), &expected, &format!("seed {} cut", cluster.seed));
    }
}

fn assert_renaming_changes_nothing(cluster: &Cluster, has_index: bool) {
    let plain = Spelling { has_index, ..Spelling::plain(cluster) };
    let renamed = plain.renamed(&mut Rng::with_seed(cluster.seed));
    let restore = |rows: Rows, by: By, new: &[String], old: &[String]| {
        let old_name = |name: &str| new.iter().position(|own| own == name).map_or(name, |index| &old[index]).to_owned();
        figures::translated(rows, &BY, by, old_name)
    };
    let rows = ledger(&Exports::of(cluster, &renamed).files());
    let rows = restore(rows, By::User, &renamed.users, &plain.users);
    let rows = restore(rows, By::Node, &renamed.nodes, &plain.nodes);
    assert_same_rows(&rows, &ledger(&Exports::of(cluster, &plain).files()), &format!("seed {}", cluster.seed));
}

#[test]
fn renaming_users_nodes_and_uuids_changes_nothing() {
    clusters().for_each(|cluster| assert_renaming_changes_nothing(&cluster, true));
}

#[test]
fn renaming_changes_nothing_where_samples_have_no_gpu_index() {
    clusters().for_each(|cluster| assert_renaming_changes_nothing(&cluster, false));
}
