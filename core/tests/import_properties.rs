//! What must hold for any input, however it is cut, ordered or damaged.

mod common;

use std::io::{Cursor, Read};

use common::*;
use idletally::import::{self, ReadOptions};
use idletally::{Upload, Workspace};
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::RngSeed;
use serde_json::json;

const TABLES: [&str; 5] = [
    "slurm-22.05/full_P_D.txt",
    "slurm-22.05/ohsu.txt",
    "slurm-22.05/all_P.txt",
    "prometheus-day/clean/utilization.csv",
    "prometheus-day/clean/allocation.csv",
];
const OTHERS: [&str; 11] = [
    "slurm-22.05/full_fixed.txt",
    "slurm-22.05/full_P_comma.txt",
    "slurm-22.05/window.txt",
    "slurm-22.05/sinfo.txt",
    "real-waits/seed2-base/partitions.txt",
    "real-waits/seed2-base/qos.txt",
    "slurm-22.05/sreport_cluster_utilization_all.txt",
    "prometheus-day/grafana/sm_excel_utf16_tab.csv",
    "prometheus-day/extra/fractional_timestamps.json",
    "prometheus-day/extra/promtool_range.txt",
    "prometheus-day/extra/promtool_tsdb_dump.txt",
];
/// Cells that sit at the edges of what the parsers take.
const AWKWARD: [&str; 20] = [
    "",
    "|",
    ",",
    "\n",
    "\"",
    "\r",
    "+",
    ".",
    "é",
    "0",
    "-1",
    "1e308",
    "NaN",
    "4294967295",
    "99999999999999999999",
    "49710-06:28:15",
    "1970-01-01T00:00:00",
    "2099-12-31T23:59:59",
    "1_[0-4294967295]",
    "gres/gpu=4000000000",
];

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Default::default()
    }
}

fn any_fixture() -> impl Strategy<Value = &'static str> {
    select([&TABLES[..], &OTHERS].concat())
}

/// Hands out its bytes in pieces of the given sizes, in turn.
struct Chunked<'a>(&'a [u8], std::iter::Cycle<std::vec::IntoIter<usize>>);

impl Read for Chunked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let size = self.1.next().unwrap().min(buffer.len());
        self.0.read(&mut buffer[..size])
    }
}

fn read_in_ranges(bytes: &[u8], parts: usize) -> (Workspace, usize) {
    let (input, options) = (&mut Cursor::new(bytes), &ReadOptions::default());
    let ranges = import::plan_ranges(input, bytes.len() as u64, parts, options);
    let (mut workspace, mut upload) = (Workspace::default(), Upload::new(0, ranges.len()));
    for (index, range) in ranges.iter().enumerate().rev() {
        import::read_range("file1", input, range.clone(), options, &mut |event| {
            workspace.accept(&mut upload, index, event)
        });
    }
    workspace.commit(upload);
    (workspace, ranges.len())
}

proptest! {
    #![proptest_config(config(8))]

    #[test]
    fn chunk_boundaries_change_nothing(path in any_fixture(), sizes in prop::collection::vec(1..700_usize, 1..6)) {
        let bytes = fixture(path);
        let (mut workspace, mut upload) = (load::<&str>(&[]), Upload::new(0, 1));
        let input = &mut Chunked(&bytes, sizes.into_iter().cycle());
        let sink = &mut |event| workspace.accept(&mut upload, 0, event);
        import::read_stream("file1", input, &ReadOptions::default(), sink);
        workspace.commit(upload);
        prop_assert!(report(&mut workspace) == analyze(&[bytes]));
    }

    #[test]
    fn byte_ranges_read_like_the_whole(path in select(&TABLES[..]), parts in 2..60_usize) {
        let bytes = fixture(path);
        let (mut workspace, ranges) = read_in_ranges(&bytes, parts);
        prop_assert!(ranges > 1);
        let (cut, whole) = (report(&mut workspace), analyze(&[bytes]));
        prop_assert_eq!(difference(&cut, &whole), None);
        prop_assert_eq!(&cut["diagnostics"], &whole["diagnostics"]);
        for count in ["rows_read", "rows_merged", "rows_skipped"] {
            prop_assert_eq!(&cut["files"][0][count], &whole["files"][0][count]);
        }
    }

    #[test]
    fn file_order_changes_nothing(paths in subsequence([&TABLES[..], &OTHERS].concat(), 2..5).prop_shuffle()) {
        let mut files: Vec<_> = paths.iter().map(|path| fixture(path)).collect();
        let forwards = analyze(&files);
        files.reverse();
        prop_assert_eq!(difference(&forwards, &analyze(&files)), None);
    }

    #[test]
    fn a_file_twice_changes_nothing(path in any_fixture()) {
        prop_assert_eq!(difference(&analyze(&[fixture(path)]), &analyze(&[fixture(path), fixture(path)])), None);
    }
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn no_bytes_panic(bytes in prop::collection::vec(any::<u8>(), 0..300), text in "[ -~\n]{0,200}") {
        analyze(&[&bytes[..], text.as_bytes()]);
    }

    #[test]
    fn no_damage_panics(
        path in any_fixture(),
        edits in prop::collection::vec((any::<Index>(), select(&AWKWARD[..])), 1..12),
    ) {
        let bytes = fixture(path);
        let mut cells: Vec<Vec<u8>> =
            bytes[..bytes.len().min(5000)].split_inclusive(|byte| b"|,\"= ".contains(byte)).map(Vec::from).collect();
        for (place, text) in edits {
            let cell = place.get_mut(&mut cells);
            cell.splice(..cell.len().saturating_sub(1), text.bytes());
        }
        analyze(&[cells.concat()]);
    }

    #[test]
    fn any_name_leaves_the_numbers_beside_it_alone(names in prop::collection::vec("[a-z]([|,\"\n ][a-z]){0,6}", 1..6)) {
        let rows = names.iter().zip(1..).map(|(name, id)| format!("{id}|{name}|{id}|01:00:00|COMPLETED\n"));
        let text = format!("JobID|JobName|AllocCPUS|Elapsed|State\n{}", rows.collect::<String>());
        let expected = names.iter().zip(1..).map(|(name, id)| json!({"name": name, "cpu_hours": f64::from(id)}));
        prop_assert_eq!(jobs(&mut load(&[text]), "name,cpu_hours"), expected.collect::<Vec<_>>());
    }
}

/// The reader's window is half a megabyte, so this crosses several, at other places in the rows each time.
#[test]
fn a_file_larger_than_the_window_reads_like_its_parts() {
    let text = fixture_text("slurm-22.05/full_P_D.txt");
    let (header, rows) = text.split_once('\n').unwrap();
    let years = (2030..2050).map(|year| rows.replace("2026-", &format!("{year}-")));
    let bytes = format!("{header}\n{}", years.collect::<String>()).into_bytes();
    for mut workspace in [load(&[&bytes]), read_in_ranges(&bytes, 3).0] {
        let figures = &report(&mut workspace)["jobs"];
        assert_eq!(figures["records"], 20 * 113);
        assert_close(&figures["cpu_hours"], 20.0 * 12_440_285.0 / 3600.0);
    }
}

/// Several pages of jobs, an hour each and one after the other, so that a period leaves whole pages out.
#[test]
fn a_period_selects_the_same_jobs_whatever_was_asked_before() {
    const FIRST: i64 = 1_772_409_600;
    let row = |job: i64| format!("{}|{}|{}|2\n", job + 1, FIRST + job * 3600, FIRST + (job + 1) * 3600);
    let mut workspace = load(&[format!("JobID|Start|End|AllocCPUS\n{}", (0..3000).map(row).collect::<String>())]);
    for (from, to) in [(0, 1), (1023, 1025), (1024, 2048), (2999, 3000), (5, 2500), (1023, 1025)] {
        let period = idletally::time::Period { from: FIRST + from * 3600, to: FIRST + to * 3600 };
        let figures = &filtered(&mut workspace, &idletally::Filter { period: Some(period), terms: Vec::new() })["jobs"];
        assert_eq!(figures["records"], to - from);
        assert_close(&figures["cpu_hours"], 2.0 * (to - from) as f64);
    }
}
