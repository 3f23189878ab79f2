//! Every figure of waste, hours and cost that the sample's views and exports show is the query's.

use std::collections::{BTreeMap, BTreeSet};

use idletally::chart::Mark;
use idletally::export::download;
use idletally::format::amount;
use idletally::query::{By, Measure, Measure::*};
use idletally::report::{self, Block, Download, JobQuery, Options, Page, Purpose, View};
use idletally::{Dimension, Filter, Scope};
use regex::Regex;
use serde_json::Value;

use crate::common::{is_close, rows};
use crate::{ask, assert_says, blocks, days, only, sample, total, words};

/// Columns that are named for their measure, or for what the measure was called when the table was released.
const COLUMNS: &[(&str, Measure)] = &[
    ("waste_gpu_hours", WasteGpuHours),
    ("wasted_gpu_hours", WasteGpuHours),
    ("waste_cost", WasteCost),
    ("ghost_gpu_hours", GhostGpuHours),
    ("parked_gpu_hours", ParkedGpuHours),
    ("idle_gpu_hours", IdleGpuHours),
    ("low_gpu_hours", LowGpuHours),
    ("allocated_gpu_hours", AllocatedGpuHours),
    ("in_use_gpu_hours", AllocatedGpuHours),
    ("gpu_hours", AllocatedGpuHours),
    ("measured_gpu_hours", MeasuredGpuHours),
    ("recorded_gpu_hours", RecordedGpuHours),
    ("gpu_cost", GpuCost),
    ("cpu_hours", CpuHours),
    ("unused_cpu_hours", UnusedCpuHours),
    ("cpu_cost", CpuCost),
];

/// Tables with a row for each value of a dimension.
const GROUPINGS: &[(&str, By)] = &[
    ("allocated_by_class", By::Class),
    ("allocated_by_evidence", By::Evidence),
    ("top_users_by_", By::User),
    ("top_accounts_by_", By::Account),
    ("top_jobs_by_", By::Job),
    ("top_namespaces_by_", By::Namespace),
    ("top_pods_by_", By::Pod),
    ("top_nodes_by_", By::Node),
    ("telemetry_by_user", By::User),
    ("telemetry_by_job", By::Job),
    ("telemetry_by_namespace", By::Namespace),
    ("telemetry_by_workload", By::Workload),
    ("telemetry_by_pod", By::Pod),
    ("telemetry_by_container", By::Container),
    ("telemetry_by_node", By::Node),
    ("telemetry_by_model", By::GpuModel),
    ("gpus", By::Gpu),
    ("unused_by_user", By::User),
    ("usage_by_day", By::Day),
    ("efficiency_by_state$", By::State),
    ("reclaim_by_partition", By::Partition),
    ("reclaim_by_gpu_model", By::GpuModel),
];

/// Tables whose rows divide a total in a way of their own: the table, its column, and the total.
const DIVISIONS: &[(&str, &str, Measure, &str)] = &[
    ("findings", "gpu_hours", WasteGpuHours, ""),
    ("findings", "cost", WasteCost, ""),
    ("telemetry_by_class", "waste_gpu_hours", WasteGpuHours, ""),
    ("usage_by_week", "gpu_hours", AllocatedGpuHours, ""),
    ("usage_by_week", "cpu_hours", CpuHours, ""),
    ("usage_by_month", "gpu_hours", AllocatedGpuHours, ""),
    ("usage_by_month", "cpu_hours", CpuHours, ""),
    ("failed_by_user", "failed_gpu_hours", AllocatedGpuHours, "state=FAILED,OUT_OF_MEMORY,NODE_FAIL"),
    ("failed_by_user", "timeout_gpu_hours", AllocatedGpuHours, "state=TIMEOUT"),
    ("failed_by_user", "failed_cpu_hours", CpuHours, "state=FAILED,OUT_OF_MEMORY,NODE_FAIL"),
    ("failed_by_user", "timeout_cpu_hours", CpuHours, "state=TIMEOUT"),
];

/// What is checked apart, here or with the waits and the organization, as `table.column`.
const APART: &str = r"^(idle_policies|budgets_by_\w+|not_listed_by_\w+|savings|change|change_by_owner|zero_gpu_by_user|efficiency_by_\w+|alert_idle_gpu_namespaces)\.";
/// Answers to other questions, which no listed measure gives: sampled time and requests, GPUs at 0% throughout, the
/// formulas of Job Defense Shield, and hours that coincide with waits.
const OTHER_QUESTIONS: &str = r"\.(held|used|requested|pending|finished|limit|unmatched|zero|waiting|wasted_while_waiting)_gpu_hours$|^(alert_|held_while_waiting|right_sizing|telemetry_by_class)|_kwh$|_(gib|limit)_hours$";

fn filters() -> Vec<Filter> {
    let both = Filter {
        terms: vec![(Dimension::Account, "nlp".into()), (Dimension::State, "COMPLETED".into())],
        ..days(4, 20)
    };
    let single = [
        (Dimension::User, "u20115"),
        (Dimension::Partition, "h100"),
        (Dimension::GpuModel, "a100"),
        (Dimension::Node, "h100-02"),
        (Dimension::Namespace, "notebooks"),
    ];
    [Filter::default(), days(9, 15), both]
        .into_iter()
        .chain(single.map(|(dimension, value)| only(dimension, value)))
        .collect()
}

/// By their first cell. Tables put in brackets what a query leaves blank.
fn by_name(rows: &[Value]) -> BTreeMap<&str, Vec<&Value>> {
    let mut named = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        let name = row.as_object().unwrap().values().next().unwrap().as_str();
        named.entry(name.filter(|name| !name.starts_with('(')).unwrap_or("")).or_default().push(row);
    }
    named
}

fn sum<'a>(rows: impl IntoIterator<Item = &'a Value>, key: &str) -> f64 {
    rows.into_iter().filter_map(|row| row[key].as_f64()).sum()
}

/// Gathers the differences, so that one run shows them all.
#[derive(Default)]
struct Audit {
    filter: Filter,
    /// The dimensions of the organization.
    groups: Vec<By>,
    compared: BTreeSet<String>,
    count: usize,
    wrong: Vec<String>,
}

impl Audit {
    fn compare(&mut self, what: &str, shown: Option<f64>, expected: Option<f64>) {
        self.compared.insert(what.split(' ').next().unwrap().to_owned());
        self.count += 1;
        // A table may leave a cell blank, but never one that has hours.
        if !is_close(&shown.unwrap_or(0.0).into(), expected.unwrap_or(0.0)) {
            self.wrong.push(format!("{:?}: {what} is {shown:?}, not {expected:?}", self.filter));
        }
    }

    fn groupings(&mut self, scope: &Scope, report: &Value) {
        for (name, table) in report["tables"].as_object().unwrap() {
            let found = GROUPINGS.iter().find(|own| format!("{name}$").starts_with(own.0)).map(|own| own.1);
            let is_ranked = |by: &By| name.starts_with(&format!("top_{}s_by_", by.key()));
            let found = found.or(self.groups.iter().copied().find(is_ranked));
            let Some((by, rows @ [head, ..])) = found.zip(table["rows"].as_array().map(Vec::as_slice)) else {
                continue;
            };
            // The job table's own `gpu_hours` is Elapsed times GPUs.
            let meant = |&(key, own): &(&'static str, Measure)| {
                (key, if by == By::Job && key == "gpu_hours" { RecordedGpuHours } else { own })
            };
            let mut columns: Vec<_> = COLUMNS.iter().filter(|own| head.get(own.0).is_some()).map(meant).collect();
            // A job's record is shown whole, as the table says, even where the filter takes a part of the job.
            if name.starts_with("top_jobs") && (self.filter.period.is_some() || self.filter.uses(Dimension::Node)) {
                columns.retain(|own| ![RecordedGpuHours, CpuHours].contains(&own.1));
            }
            let measures: Vec<Measure> = columns.iter().map(|own| own.1).collect();
            // Pods have no partition, and are a pool of their own there.
            let has_pod_pool = name == "reclaim_by_partition";
            let answer = ask(scope, &measures, &[by], if has_pod_pool { "holder=job" } else { "" });
            let pods = has_pod_pool.then(|| ask(scope, &measures, &[], "holder=pod"));
            let mut expected = by_name(answer["rows"].as_array().unwrap());
            expected.extend(pods.iter().map(|pods| ("Kubernetes", vec![&pods["total"]])));
            for (who, mut shown) in by_name(rows) {
                let mut expected = expected.get(who).cloned().unwrap_or_default();
                // A top list may hold only the first of the runs of a requeued job.
                if name.starts_with("top_jobs") && expected.len() > shown.len() {
                    shown.truncate(1);
                    expected.retain(|run| run["allocated_gpu_hours"] == shown[0]["allocated_gpu_hours"]);
                }
                for &(key, measure) in &columns {
                    let [shown, expected] =
                        [(&shown, key), (&expected, measure.key())].map(|(rows, key)| sum(rows.iter().copied(), key));
                    self.compare(&format!("{name}.{key} of {who}"), Some(shown), Some(expected));
                }
            }
        }
    }

    fn divisions(&mut self, scope: &Scope, report: &Value) {
        let rows = |table: &str| report["tables"][table]["rows"].as_array().cloned().unwrap_or_default();
        for &(table, key, measure, conditions) in DIVISIONS {
            self.compare(&format!("{table}.{key}"), Some(sum(&rows(table), key)), total(scope, measure, conditions));
        }
        let savings = rows("savings");
        for (key, measure) in [("gpu_hours", WasteGpuHours), ("cost", WasteCost)] {
            let wasted = savings
                .iter()
                .filter(|row| ["Idle GPUs", "Parked memory", "Ghost work"].iter().any(|what| row["what"] == *what));
            self.compare(&format!("savings.{key}"), Some(sum(wasted, key)), total(scope, measure, ""));
        }
        for table in ["efficiency_by_state_and_user", "efficiency_by_job_name", "efficiency_by_submit_line"] {
            for (key, measure) in [
                ("gpu_hours", AllocatedGpuHours),
                ("gpu_cost", GpuCost),
                ("cpu_hours", CpuHours),
                ("cpu_cost", CpuCost),
            ] {
                let expected = total(scope, measure, "holder=job");
                self.compare(&format!("{table}.{key}"), Some(sum(&rows(table), key)), expected);
            }
        }
        for row in rows("zero_gpu_by_user") {
            let expected = total(scope, WasteGpuHours, &format!("user={}", row["user"]));
            self.compare("zero_gpu_by_user.waste_gpu_hours", row["waste_gpu_hours"].as_f64(), expected);
        }
        for (path, measure, conditions) in [
            ("/waste/gpu_hours", WasteGpuHours, ""),
            ("/waste/cost", WasteCost, ""),
            ("/waste/allocated_gpu_hours", AllocatedGpuHours, ""),
            ("/waste/measured_gpu_hours", MeasuredGpuHours, ""),
            ("/jobs/gpu_hours", RecordedGpuHours, ""),
            ("/jobs/gpu_cost", GpuCost, "holder=job"),
            ("/jobs/cpu_hours", CpuHours, ""),
            ("/jobs/cpu_cost", CpuCost, ""),
            ("/telemetry/energy_kwh", EnergyKwh, ""),
        ] {
            self.compare(path, report.pointer(path).and_then(Value::as_f64), total(scope, measure, conditions));
        }
    }

    /// The tiles, the bar and the trend. Nothing but the ledger's figure is called waste.
    fn overview(&mut self, scope: &Scope, report: &Value) {
        for block in blocks(scope, View::Overview, &Options::default()) {
            match block {
                Block::Figures(figures) => {
                    for figure in figures.iter().filter(|figure| !figure.path.is_empty()) {
                        let published = report.pointer(&format!("/{}", figure.path.replace('.', "/")));
                        self.compare(&figure.path, figure.value, published.and_then(Value::as_f64));
                        assert!(
                            !figure.label.to_lowercase().contains("waste") || figure.path.starts_with("waste."),
                            "{figure:?}"
                        );
                    }
                }
                Block::Split(parts) => {
                    let hours = parts.iter().filter_map(|(_, part)| part.value).sum();
                    self.compare("bar", Some(hours), total(scope, AllocatedGpuHours, ""));
                }
                Block::Chart(chart) => {
                    let bars = chart.series.iter().filter(|series| series.mark == Mark::Bar);
                    let hours = bars.flat_map(|series| series.values.iter().flatten()).sum();
                    self.compare("trend", Some(hours), total(scope, AllocatedGpuHours, ""));
                }
                _ => {}
            }
        }
    }

    fn job_file(&mut self, scope: &Scope) {
        let figures =
            [("waste_gpu_hours", WasteGpuHours), ("waste_cost", WasteCost), ("allocated_gpu_hours", AllocatedGpuHours)];
        let query = JobQuery { columns: figures.iter().map(|own| own.0.to_owned()).collect(), ..JobQuery::default() };
        let file = download(scope, &Download::Jobs(query), &Options::default(), 0).unwrap();
        let mut reader = csv::Reader::from_reader(&file.bytes[..]);
        let header = reader.headers().unwrap().clone();
        let records: Vec<_> = reader.records().map(Result::unwrap).collect();
        for (key, measure) in figures {
            let column = header.iter().position(|own| own == key).unwrap();
            let shown = records.iter().filter_map(|record| record[column].parse::<f64>().ok()).sum();
            self.compare(&format!("jobs.csv.{key}"), Some(shown), total(scope, measure, "holder=job"));
        }
    }
}

#[test]
fn every_table_tile_and_chart_has_the_figures_of_the_query() {
    let (mut workspace, mut audit, mut shown) = (sample(), Audit::default(), BTreeSet::new());
    audit.groups = workspace.org_dimensions();
    let is_figure = Regex::new("waste|hours|cost").unwrap();
    for filter in filters() {
        let scope = workspace.scope(&filter);
        audit.filter = filter.clone();
        let report = idletally::export::json::analysis(&scope, &Options::default());
        audit.groupings(&scope, &report);
        audit.divisions(&scope, &report);
        audit.overview(&scope, &report);
        audit.job_file(&scope);
        for (name, table) in report["tables"].as_object().unwrap() {
            let keys = table["columns"].as_array().unwrap().iter().map(|column| column["key"].as_str().unwrap());
            shown.extend(keys.filter(|key| is_figure.is_match(key)).map(|key| format!("{name}.{key}")));
        }
    }
    assert!(
        audit.wrong.is_empty(),
        "{} of {}: {:#?}",
        audit.wrong.len(),
        audit.count,
        &audit.wrong[..audit.wrong.len().min(60)]
    );
    let is_known = Regex::new(&format!("{APART}|{OTHER_QUESTIONS}|waste_share")).unwrap();
    shown.retain(|column| !audit.compared.contains(column) && !is_known.is_match(column));
    assert!(shown.is_empty(), "never compared: {shown:#?}");
}

#[test]
fn change_and_the_alerts_have_the_figures_of_their_own_days() {
    let (mut workspace, mut audit) = (sample(), Audit::default());
    for terms in filters().into_iter().filter(|filter| filter.period.is_none()).map(|filter| filter.terms) {
        let report = crate::common::filtered(&mut workspace, &Filter { period: None, terms: terms.clone() });
        audit.filter.terms = terms.clone();
        // The last two whole weeks of March 2026.
        for (side, week) in [("earlier", days(16, 22)), ("later", days(23, 29))] {
            let scope = workspace.scope(&Filter { terms: terms.clone(), ..week });
            for (row, measure) in rows(&report, "change").iter().zip([WasteGpuHours, AllocatedGpuHours]) {
                audit.compare("change", row[side].as_f64(), total(&scope, measure, ""));
            }
            for row in rows(&report, "change_by_owner") {
                for (key, measure) in [("waste", WasteGpuHours), ("use", AllocatedGpuHours)] {
                    let expected = total(&scope, measure, &format!("owner={}", row["who"]));
                    audit.compare("change_by_owner", row[format!("{key}_{side}")].as_f64(), expected);
                }
            }
        }
    }
    let report = crate::common::report(&mut workspace);
    let scope = workspace.scope(&days(25, 31));
    let row = &rows(&report, "alert_idle_gpu_namespaces")[0];
    audit.compare(
        "alert",
        row["gpu_hours"].as_f64(),
        total(&scope, WasteGpuHours, &format!("namespace={}", row["namespace"])),
    );
    assert!(audit.wrong.is_empty(), "{:#?}", audit.wrong);
}

#[test]
fn the_sentences_and_the_files_say_the_same() {
    let mut workspace = sample();
    for filter in filters() {
        let (scope, options) = (workspace.scope(&filter), Options::default());
        let [waste, all] = [WasteGpuHours, AllocatedGpuHours].map(|measure| total(&scope, measure, "").unwrap());
        let sentence = format!("{} of {} allocated GPU-hours", amount(waste), amount(all));
        let file = |what: Download| download(&scope, &what, &options, 0).unwrap().bytes;
        assert_says(&words(&scope, View::Overview, &options), &sentence);
        assert_says(&words(&scope, View::Waste, &options), &format!("{} GPU-hours", amount(waste)));
        assert_says(&String::from_utf8(file(Download::Html)).unwrap(), &sentence);
        // A table that is shown is the table of the same name in the JSON and the workbook.
        let all_tables = report::all_tables(&scope, &options);
        for page in View::ALL.iter().map(|&view| Page::View(view)) {
            let sections = report::build(&scope, &page, &options, Purpose::Report);
            for table in report::tables(&sections) {
                let whole = all_tables.iter().find(|own| own.name == table.name).unwrap_or(table);
                let [shown, whole] = [table, whole].map(idletally::export::json::table);
                for (shown, whole) in shown["rows"].as_array().unwrap().iter().zip(whole["rows"].as_array().unwrap()) {
                    for (key, cell) in shown.as_object().unwrap().iter().filter(|(_, cell)| cell.is_number()) {
                        assert_eq!(cell, &whole[key], "{}.{key}", table.name);
                    }
                }
            }
        }
    }
}
