//! What the fuzz targets share: an input goes through the ledger, every view, the charts and the exports.

use std::collections::HashSet;
use std::sync::Mutex;

use idletally::export::{self, bundle};
use idletally::import::ReadOptions;
use idletally::query::{self, By, Measure, Query};
use idletally::report::{self, Block, Cell, Download, Handout, Page, View, timeline};
use idletally::settings::Change;
use idletally::{Filter, Scope, Workspace, chart};

/// Two users, a job that leaves one of its GPUs idle, and one that waits.
const SITE: [&str; 3] = [
    "JobID|JobIDRaw|User|Account|Partition|State|Submit|Start|End|NodeList|AllocTRES\n\
     1|1|ann|law|gpu|COMPLETED|1772409600|1772409600|1772496000|n1|cpu=4,gres/gpu:a100=2,gres/gpu=2\n\
     2|2|bob|art|gpu|FAILED|1772409600|1772496000|1773100800|n1|cpu=4,gres/gpu=1\n",
    "timestamp,node,gpu_index,hpc_job,sm_active\n1772409600,n1,0,1,0\n1772452800,n1,0,1,0\n\
     1772409600,n1,1,1,0.9\n1772452800,n1,1,1,0.9\n",
    "gpu_hour: { default: 2 }\n",
];
const SUMS: [Measure; 3] = [Measure::AllocatedGpuHours, Measure::MeasuredGpuHours, Measure::WasteGpuHours];

/// A workspace for the files that mean nothing alone.
pub fn site() -> Workspace {
    let mut workspace = Workspace::default();
    SITE.iter().for_each(|file| workspace.load("site", file.as_bytes()));
    workspace
}

/// Reads the input by itself.
pub fn analyze(bytes: &[u8]) {
    analyze_beside(Workspace::default(), bytes);
}

/// The same, with answers to what the input cannot say.
pub fn analyze_with(bytes: &[u8], options: &ReadOptions) {
    let mut workspace = Workspace::default();
    workspace.load_with("input", bytes, options);
    exercise(&mut workspace);
}

/// The first byte picks a header, which spares the fuzzer from finding one.
pub fn analyze_below(headers: &[&str], bytes: &[u8]) {
    analyze(&below(headers, bytes));
}

/// The input under the header that its first byte picks. A byte beyond them picks none, as for a whole file.
pub fn below(headers: &[&str], bytes: &[u8]) -> Vec<u8> {
    match bytes.split_first().and_then(|(&choice, rows)| Some((headers.get(usize::from(choice))?, rows))) {
        Some((header, rows)) => [header.as_bytes(), rows].concat(),
        None => bytes.to_vec(),
    }
}

/// Adds the input to what is loaded.
pub fn analyze_beside(mut workspace: Workspace, bytes: &[u8]) {
    if bytes.len().is_multiple_of(2) {
        workspace.change(Change::new("timezone", "America/New_York")).expect("a known zone");
    }
    workspace.load("input", bytes);
    exercise(&mut workspace);
}

/// Whether no earlier input has come to this. The views take a thousand times as long as reading, so they are not
/// built twice for one outcome.
fn is_new(workspace: &mut Workspace) -> bool {
    static SEEN: Mutex<Option<HashSet<String>>> = Mutex::new(None);
    let files: Vec<_> =
        workspace.sources().iter().map(|own| (own.report.format, own.report.rows_read.min(3))).collect();
    let settings =
        (workspace.settings() != site_settings()).then(|| idletally::settings::write_yaml(workspace.settings()).len());
    let scope = workspace.scope(&Filter::default());
    let size = |total: Option<f64>| total.map(|total| total.log2() as i32);
    let totals = totals(&scope).map(size);
    let codes: Vec<_> = scope.diagnostics().iter().map(|own| own.code).collect();
    let extent = scope.extent().map(|extent| extent.seconds().checked_ilog2());
    let outcome = format!("{files:?} {settings:?} {totals:?} {codes:?} {extent:?} {:?}", scope.org_dimensions().len());
    SEEN.lock().expect("one thread").get_or_insert_default().insert(outcome)
}

fn site_settings() -> &'static idletally::settings::Settings {
    static USUAL: std::sync::LazyLock<idletally::settings::Settings> = std::sync::LazyLock::new(Default::default);
    &USUAL
}

fn totals(scope: &Scope) -> [Option<f64>; 3] {
    let answer = query::run(scope, &Query::new(&SUMS, &[])).expect("a plain query");
    SUMS.map(|measure| answer.total(measure))
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-6 * a.abs().max(1.0)
}

/// Every grouping gives the same total, and waste is part of what was measured, as that is of what was allocated.
pub fn check_sums(scope: &Scope) {
    let [allocated, measured, waste] = totals(scope).map(|total| total.unwrap_or(0.0));
    let is_within = |part: f64, whole: f64| part >= 0.0 && (part <= whole || is_close(part, whole));
    assert!(is_within(waste, measured) && is_within(measured, allocated), "{waste} of {measured} of {allocated}");
    for by in [By::User, By::Class, By::Node, By::GpuModel, By::Year].into_iter().chain(scope.org_dimensions()) {
        let answer = query::run(scope, &Query::new(&SUMS, &[by])).expect("a plain query");
        for (column, whole) in [allocated, measured, waste].into_iter().enumerate() {
            let part = |row: &report::Row| if let Cell::Number(hours) = row.cells[1 + column] { hours } else { 0.0 };
            let sum: f64 = answer.table.rows.iter().map(part).sum();
            assert!(is_close(whole, sum), "{:?} by {by:?}: {sum}, not {whole}", SUMS[column]);
        }
    }
}

/// Every tab with its charts.
pub fn show(scope: &Scope) {
    let options = Default::default();
    for &view in View::ALL.iter().filter(|view| view.applies(scope)) {
        let screen = report::screen(scope, &Page::View(view), &options);
        for block in screen.sections.iter().flat_map(|section| &section.blocks) {
            if let Block::Chart(chart) = block {
                chart.svg(600, chart::Theme::Light);
            }
        }
        if let Some(outline) = screen.timeline {
            timeline::frame(scope, &options, &timeline::Sight::new(outline.opening, 400, 200));
        }
    }
}

/// Checks the sums of whatever is loaded. An outcome that is new also goes through all the rest.
pub fn exercise(workspace: &mut Workspace) {
    if !workspace.has_data() {
        return;
    }
    let is_new = is_new(workspace);
    let scope = workspace.scope(&Filter::default());
    check_sums(&scope);
    if !is_new {
        return;
    }
    show(&scope);
    let handouts = [Handout::Brief, Handout::Statements, Handout::Digests, Handout::ContactLog];
    let handouts = handouts.map(|own| Download::Table { page: Page::Handout(own), name: String::new() });
    for download in
        [Download::Json, Download::Html, Download::Workbook, Download::AllNotices].into_iter().chain(handouts)
    {
        // A refusal is an answer.
        _ = export::download(&scope, &download, &Default::default(), 0);
    }
    _ = bundle::write(&scope, &Default::default(), [7; 32], &mut Vec::new());

    let (before, mut saved, mut reopened) = (totals(&scope), Vec::new(), Workspace::default());
    drop(scope);
    workspace.save(&mut saved).expect("memory");
    reopened.load("saved", &saved);
    let after = totals(&reopened.scope(&Filter::default()));
    let is_same = |(a, b): (&Option<f64>, Option<f64>)| a.zip(b).map_or(*a == b, |(a, b)| is_close(a, b));
    assert!(before.iter().zip(after).all(is_same), "{before:?} was saved, and {after:?} opened");
}
