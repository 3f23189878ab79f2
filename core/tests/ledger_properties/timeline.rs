//! The Timeline of a seeded cluster has every allocated second once, and on the right GPU where samples say which.

use std::collections::BTreeMap;
use std::ops::Range;

use fastrand::Rng;
use idletally::report::timeline::{self, Interval, Sight, Viewport};
use idletally::report::{Options, Table};
use idletally::{Filter, Scope};

use crate::cluster::{Cluster, HORIZON, HOUR, ORIGIN, Role, Run};
use crate::generator::{self, Sharing};
use crate::{exports, oracle};

/// A row of the table of bars.
#[derive(Debug)]
struct Bar {
    holder: String,
    lane: String,
    is_arranged: bool,
    class: String,
    span: Range<i64>,
    hours: Option<f64>,
}

fn sight(time: &Range<i64>, height: u32) -> Sight {
    let time = Interval { from: (ORIGIN + time.start) as f64, to: (ORIGIN + time.end) as f64 };
    Sight::new(Viewport::new(time, Interval { from: 0.0, to: 1e6 }), 900, height)
}

fn bars(scope: &Scope, time: &Range<i64>) -> Vec<Bar> {
    let Table { rows, .. } = timeline::tables(scope, &Options::new(), &sight(time, 600), usize::MAX).swap_remove(0);
    let bar = |row: idletally::report::Row| {
        let [holder, lane, placed_by, class, from, to, hours] = &row.cells[..] else { panic!("{row:?}") };
        let [from, to] = [from, to].map(|time| time.number().unwrap() as i64 - ORIGIN);
        let (is_arranged, hours) = (placed_by.raw() != "telemetry", hours.number());
        Bar { holder: holder.raw(), lane: lane.raw(), is_arranged, class: class.raw(), span: from..to, hours }
    };
    rows.into_iter().map(bar).collect()
}

fn hours(span: &Range<i64>, time: &Range<i64>) -> f64 {
    (span.end.min(time.end) - span.start.max(time.start)).max(0) as f64 / HOUR as f64
}

fn holder(run: &Run) -> String {
    match run.record {
        Some(_) => format!("user{:02} job {}", run.user, run.id),
        None => format!("{}/{}", exports::namespace(run), exports::pod(run)),
    }
}

fn times(cluster: &Cluster) -> [Range<i64>; 2] {
    let mut random = Rng::with_seed(cluster.seed);
    let from = random.i64(0..HORIZON - HOUR);
    [0..HORIZON, from..random.i64(from + HOUR..=HORIZON)]
}

#[track_caller]
fn assert_same(mut drawn: BTreeMap<String, f64>, counted: BTreeMap<String, f64>, case: &str) {
    for (key, hours) in counted {
        let own = drawn.remove(&key).unwrap_or(0.0);
        assert!((own - hours).abs() < 1e-4, "{case}: {key} has {own} GPU-hours, not {hours}");
    }
    assert!(drawn.is_empty(), "{case}: {drawn:?}");
}

#[test]
fn the_bars_of_a_lane_are_apart_unless_they_share_a_node() {
    let shared = (0..6).map(|seed| generator::shared_nodes(seed, Sharing::Ragged));
    for cluster in generator::clusters(12).chain(shared) {
        let all = bars(&exports::load(&cluster).scope(&Filter::default()), &(0..HORIZON));
        assert!(all.len() > cluster.runs.len());
        for pair in all.windows(2).filter(|pair| pair[0].lane == pair[1].lane) {
            let is_stacked =
                pair[0].span == pair[1].span && pair.iter().all(|bar| bar.holder.starts_with("(ambiguous"));
            assert!(pair[0].span.end <= pair[1].span.start || is_stacked, "seed {}: {pair:#?}", cluster.seed);
        }
    }
}

#[test]
fn each_holder_has_its_counted_hours_in_each_class() {
    for cluster in generator::clusters(12) {
        let mut workspace = exports::load(&cluster);
        let scope = workspace.scope(&Filter::default());
        let is_shared = |bar: &Bar| cluster.nodes[bar.lane[4..6].parse::<usize>().unwrap()].role == Role::Shared;
        for time in times(&cluster) {
            let (mut drawn, mut counted) = (BTreeMap::new(), BTreeMap::new());
            for bar in bars(&scope, &time).iter().filter(|bar| bar.hours.is_some() && !is_shared(bar)) {
                let class = bar.class.trim_end_matches(" pauses");
                *drawn.entry(format!("{} {class}", bar.holder)).or_default() += bar.hours.unwrap();
            }
            for own in oracle::count(&cluster) {
                *counted.entry(format!("{} {:?}", holder(own.run), own.verdict.class)).or_default() +=
                    hours(&own.span, &time) * cluster.share(own.gpu);
            }
            assert_same(drawn, counted, &format!("seed {} in {time:?}", cluster.seed));
        }
    }
}

#[test]
fn the_legend_has_all_allocated_hours_however_the_lanes_are_merged() {
    for cluster in generator::clusters(8) {
        let mut workspace = exports::load(&cluster);
        let scope = workspace.scope(&Filter::default());
        for (time, (height, colour)) in times(&cluster).into_iter().zip([(100, "class"), (900, "holder")]) {
            let cards = |run: &Run| run.gpus.iter().map(|gpu| cluster.share(gpu)).sum::<f64>();
            let held: f64 = cluster.runs.iter().map(|run| hours(&run.span, &time) * cards(run)).sum();
            let options = Options::from([("gpus.colour".to_owned(), colour.to_owned())]);
            let frame = timeline::frame(&scope, &options, &sight(&time, height)).unwrap();
            assert_eq!(frame.caption.contains("several to a row"), height == 100);
            let drawn: f64 = frame.legend.iter().filter_map(|swatch| swatch.hours).sum();
            assert!((drawn - held).abs() < 1e-3, "seed {} in {time:?}: {drawn}, not {held}", cluster.seed);
        }
    }
}

#[test]
fn a_bar_that_is_not_marked_as_arranged_is_on_a_gpu_that_its_holder_had() {
    for cluster in generator::clusters(8) {
        let all = bars(&exports::load(&cluster).scope(&Filter::default()), &(0..HORIZON));
        let mut checked = 0;
        for run in cluster.runs_on(Role::Labelled).chain(cluster.runs_on(Role::Kubernetes)) {
            let own: Vec<String> =
                run.gpus.iter().map(|gpu| format!("node{:02} GPU {}", gpu.node, gpu.device)).collect();
            for bar in all.iter().filter(|bar| bar.holder == holder(run) && !bar.is_arranged) {
                assert!(own.contains(&bar.lane), "seed {}: {bar:?} is not on {own:?}", cluster.seed);
                checked += 1;
            }
        }
        assert!(checked > 0);
    }
}
