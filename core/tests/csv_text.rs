//! Names stay text in every CSV file, whichever separator a spreadsheet splits it on.

mod common;

use std::io::Cursor;

use idletally::export::bundle::{self, Category, Policy};
use idletally::export::{self, csv::neutral};
use idletally::report::{JobQuery, Options};
use idletally::{Filter, Workspace};
use proptest::prelude::*;
use serde_json::json;

const NAMES: [&str; 11] = [
    "=1+1",
    "a;=1+2",
    "b\t=1+3",
    "c\n=1+4",
    "\n=1+5",
    "＝1+6",
    "d;＋1+7",
    "e; @SUM(8)",
    "f;\"=1+9",
    "g,=1+10",
    "h\r-1+11",
];

/// Each name is a user, an account and a job's name.
fn workspace() -> Workspace {
    let job = |(name, id): (&str, u32)| {
        json!({ "job_id": id, "name": name, "user": name, "account": name, "state": { "current": ["FAILED"] },
            "time": { "submission": 1_772_409_600, "start": 1_772_409_600, "end": 1_772_416_800, "elapsed": 7200 },
            "tres": { "allocated": [{ "type": "gres", "name": "gpu", "count": 1 }] } })
    };
    let samples = NAMES.iter().zip(0..).flat_map(|(name, gpu)| {
        let name = name.replace('"', "\"\"");
        (0..3).map(move |step| format!("{},GPU-{gpu},\"{name}\",pod,0\n", 1_772_409_600 + step * 3600))
    });
    let mut workspace = common::load(&[
        json!({ "jobs": NAMES.into_iter().zip(1..).map(job).collect::<Vec<_>>() }).to_string(),
        "timestamp,gpu_uuid,namespace,pod,sm_active\n".to_owned() + &samples.collect::<String>(),
    ]);
    common::set(&mut workspace, "labels_as_allocation", "true");
    workspace
}

/// The cells that start with a sign and are no number, under each separator.
fn formulas(bytes: &[u8]) -> Vec<String> {
    let cells = |separator: u8| {
        let mut builder = csv::ReaderBuilder::new();
        let records = builder.delimiter(separator).has_headers(false).flexible(true).from_reader(bytes).into_records();
        records.flat_map(|record| Vec::from_iter(record.unwrap().iter().map(str::to_owned)))
    };
    let is_formula = |cell: &String| cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    b",;\t".iter().copied().flat_map(cells).filter(|cell| is_formula(cell) && cell.parse::<f64>().is_err()).collect()
}

#[test]
fn no_table_holds_a_formula() {
    let mut workspace = workspace();
    let scope = workspace.scope(&Filter::default());
    let jobs = JobQuery { columns: ["id", "user", "account"].map(str::to_owned).to_vec(), ..JobQuery::default() };
    for bytes in [export::csv::all(&scope, &Options::new()), export::csv::jobs(&scope, &jobs)] {
        assert!(String::from_utf8_lossy(&bytes).contains("a;'=1+2"));
        assert_eq!(formulas(&bytes), [""; 0]);
    }
}

#[test]
fn no_file_of_a_bundle_holds_a_formula_and_its_figures_survive() {
    let keeping = Policy { kept: Category::ALL.to_vec(), smallest_group: 1, ..Policy::default() };
    for policy in [Policy::default(), Policy { is_aggregates_only: true, ..keeping.clone() }, keeping] {
        let mut zip = Vec::new();
        let written = bundle::write(&workspace().scope(&Filter::default()), &policy, [1; 32], &mut zip).unwrap();
        let receipt = bundle::verify(&mut Cursor::new(&zip), &written.claim);
        assert!(receipt.is_passed, "{:?}", Vec::from_iter(receipt.failures()));
        let mut archive = zip::ZipArchive::new(Cursor::new(zip)).unwrap();
        let tables = (1..archive.len()).map(|index| std::io::read_to_string(archive.by_index(index).unwrap()).unwrap());
        let all: Vec<String> = tables.chain([written.alias_table]).collect();
        assert!(all.concat().contains("=1+2"));
        all.iter().for_each(|text| assert_eq!(formulas(text.as_bytes()), [""; 0]));
    }
}

#[test]
fn ordinary_text_is_left_alone() {
    for text in ["", "ann", "a-b", "cpu=8,gres/gpu=2", "one; two", "n[1-2]", "a@example.org", "two\r\nlines"] {
        assert_eq!(neutral(text), text);
    }
}

proptest! {
    #[test]
    fn any_text_stays_text(cells in prop::collection::vec("[a=+＝;,\" \t\r\n]{0,6}", 6)) {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in cells.chunks(3) {
            writer.write_record(row.iter().map(|cell| neutral(cell))).unwrap();
        }
        prop_assert_eq!(formulas(&writer.into_inner().unwrap()), [""; 0]);
        for cell in &cells {
            prop_assert_eq!(&neutral(cell).replace('\'', ""), cell);
        }
    }
}
