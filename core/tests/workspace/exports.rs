//! What the files of the page say of themselves.

use std::io::{Cursor, Read};

use calamine::{Reader, Xlsx};
use idletally::export::{self, File};
use idletally::query::{self, By, Condition, Measure, Query};
use idletally::report::{Download, JobQuery, Options, Page, View, ViewOption};
use idletally::time::Period;
use idletally::{Dimension, Filter, Workspace};

use crate::common::*;
use crate::same::as_sample;

/// On 3 to 5 March, dept2 holds 2 idle GPUs for 60 hours, and one for 40 of which nothing is known.
const JOBS: &str = "JobID|User|Account|State|Submit|Start|End|Elapsed|AllocTRES|TRESUsageInTot
1|ada|dept2|COMPLETED|2026-03-03T00:00:00|2026-03-03T00:00:00|2026-03-05T12:00:00|2-12:00:00|cpu=1,gres/gpu=2|
1.batch||dept2|COMPLETED|2026-03-03T00:00:00|2026-03-03T00:00:00|2026-03-05T12:00:00|2-12:00:00|cpu=1,gres/gpu=2|gres/gpumem=0,gres/gpuutil=0
2|bo|dept2|COMPLETED|2026-03-04T00:00:00|2026-03-04T08:00:00|2026-03-07T00:00:00|2-16:00:00|cpu=1,gres/gpu=1|
3|cy|dept1|COMPLETED|2026-03-01T00:00:00|2026-03-01T00:00:00|2026-03-09T00:00:00|8-00:00:00|cpu=1,gres/gpu=2|
3.batch||dept1|COMPLETED|2026-03-01T00:00:00|2026-03-01T00:00:00|2026-03-09T00:00:00|8-00:00:00|cpu=1,gres/gpu=2|gres/gpumem=9G,gres/gpuutil=180
";
const BASIS: [&str; 5] = ["3–5 Mar 2026", "Europe/Berlin", "Account: dept2", "75% of the 160 GPU-hours", "EUR"];

fn download(what: Download, options: &[(String, String)]) -> File {
    let mut workspace = load(&[JOBS, "currency: EUR\ngpu_hour: { default: 3 }\n"]);
    set(&mut workspace, "timezone", "Europe/Berlin");
    let period = Period::named("2026-03-03..2026-03-05", &workspace.settings().zone);
    let filter = Filter { period, terms: vec![(Dimension::Account, "dept2".to_owned())] };
    export::download(&workspace.scope(&filter), &what, &options.iter().cloned().collect(), 0).unwrap()
}

/// The name and the text of each, with `|` between cells.
pub fn sheets(bytes: Vec<u8>) -> Vec<(String, String)> {
    let line = |row: &[calamine::Data]| Vec::from_iter(row.iter().map(ToString::to_string)).join("|") + "\n";
    let all = Xlsx::new(Cursor::new(bytes)).unwrap().worksheets();
    all.into_iter().map(|(name, cells)| (name, cells.rows().map(line).collect())).collect()
}

#[track_caller]
fn assert_states(text: &str, facts: &[&str]) {
    facts.iter().for_each(|fact| assert!(text.contains(fact), "{fact} is not in {text:.3000}"));
}

#[test]
fn the_workbook_opens_on_the_headline_figures_and_every_sheet_has_the_basis() {
    let all = sheets(download(Download::Workbook, &[]).bytes);
    assert!(all.len() > 10 && all[0].0 == "Summary");
    all.iter().for_each(|(_, text)| assert_states(text, &BASIS));
    let figures =
        ["Allocated GPU-hours|160|", "Wasted GPU-hours|120|", "Cost of waste (EUR)|360|", "GPU cost (EUR)|480|"];
    assert_states(&all[0].1, &figures);
    all[1..].iter().for_each(|(name, _)| assert_states(&all[0].1, &[name]));
}

#[test]
fn the_workbook_holds_only_what_is_ticked() {
    let has = |tick: &[(&str, bool)], table: &str| {
        let options = tick.iter().map(|(part, is)| ViewOption::InReport((*part).to_owned()).set(is.to_string()));
        sheets(download(Download::Workbook, &Vec::from_iter(options)).bytes).iter().any(|own| own.0.contains(table))
    };
    assert!(!has(&[], "alert_zero_util") && has(&[("alerts", true)], "alert_zero_util"));
    assert!(has(&[], " top_") && !has(&[("top", false)], " top_"));
}

#[test]
fn the_zip_has_every_table_and_a_file_about_them() {
    let file = download(Download::all_csv(), &[]);
    assert_eq!(file.name, "tables-2026-03-03_2026-03-05-filtered-account-dept2-Europe_Berlin-75pct-measured-EUR.zip");
    let (mut zip, mut about) = (zip::ZipArchive::new(Cursor::new(file.bytes)).unwrap(), String::new());
    zip.by_name("about.txt").unwrap().read_to_string(&mut about).unwrap();
    assert_states(&about, &BASIS);
    let json: serde_json::Value = serde_json::from_slice(&download(Download::Json, &[]).bytes).unwrap();
    let tables = json["tables"].as_object().unwrap();
    assert_eq!(zip.len(), tables.len() + 1);
    for (name, table) in tables {
        let rows = csv::Reader::from_reader(zip.by_name(&format!("{name}.csv")).unwrap()).into_records().count();
        assert_eq!(rows, table["rows"].as_array().unwrap().len(), "{name}");
        assert_states(&about, &[&format!("\n{name}.csv\n")]);
    }
}

#[test]
fn the_name_of_a_table_has_the_selection_of_its_own_page() {
    let start = "2026-03-03_2026-03-05-filtered-account-dept2";
    let jobs = download(Download::Jobs(JobQuery { search: "../bo".to_owned(), ..JobQuery::default() }), &[]);
    assert_eq!(jobs.name, format!("jobs-{start}_search-__bo-Europe_Berlin-75pct-measured-EUR.csv"));
    let explore = Download::Table { page: Page::View(View::Explore), name: "query".to_owned() };
    let name = download(explore.clone(), &[ViewOption::ExploreWhere.set("user!=ada")]).name;
    assert_eq!(name, format!("query-{start}_user-not-ada-Europe_Berlin-unmeasured-EUR.csv"));
    let name = download(explore, &[ViewOption::ExploreWhere.set(format!("user!={}", "語".repeat(300)))]).name;
    assert!(name.len() < 200 && name.ends_with("-and-more-Europe_Berlin-75pct-measured-EUR.csv"), "{name}");
    // The filter has no say on this page, where 120 + 384 of 568 hours are measured.
    let name = download(Download::Table { page: Page::View(View::Data), name: "files".to_owned() }, &[]).name;
    assert_eq!(name, "files-2026-03-01_2026-03-08-Europe_Berlin-89pct-measured-EUR.csv");
}

#[test]
fn the_coverage_of_a_query_is_of_its_conditions() {
    let mut workspace = load(&[JOBS]);
    let scope = workspace.scope(&Filter::default());
    let mut query = Query::new(&[Measure::WaitingGpuHours], &[By::User]);
    for (conditions, hours) in [("user=bo", Some(64.0)), ("wait_cause=unexplained", Some(568.0))] {
        query.conditions = Condition::parse(conditions).unwrap();
        let basis = &export::query::json(&scope, &query, &query::run(&scope, &query).unwrap())["basis"];
        assert_eq!(basis["allocated_gpu_hours"].as_f64(), hours, "{conditions}");
        assert_states(basis["filter"].as_str().unwrap(), &[conditions]);
    }
}

#[test]
fn the_sample_is_marked_in_every_file_and_real_data_in_none() {
    let marks = |mut workspace: Workspace| {
        let scope = workspace.scope(&Filter::default());
        let file = |what| export::download(&scope, &what, &Options::new(), 0).unwrap();
        let says = |bytes: &[u8], words: &str| String::from_utf8_lossy(bytes).contains(words);
        let mail = export::mail::messages(&scope, 0).unwrap();
        [
            says(&file(Download::Html).bytes, "Sample data"),
            says(&file(Download::Json).bytes, "\"sample\": true"),
            sheets(file(Download::Workbook).bytes).iter().all(|(_, text)| text.contains("Sample data")),
            file(Download::Jobs(JobQuery::default())).name.starts_with("sample-"),
            says(&export::csv::files(&scope, &Options::new()).pop().unwrap().bytes, "Sample data"),
            export::text::report(&scope, &Options::new()).contains("Sample data"),
            says(&mail[0].bytes, "Subject: [Sample data]"),
        ]
    };
    assert_eq!([marks(as_sample(JOBS)), marks(load(&[JOBS]))], [[true; 7], [false; 7]]);
}
