//! Every figure opens rows that add up to it, and every name opens a page.

#[path = "../common/mod.rs"]
mod common;

mod kept;
mod rules;

use std::collections::BTreeSet;

use idletally::query::Condition;
use idletally::report::{
    self, Action, Block, Cell, Input, Options, Page, Screen, SubjectKind, Table, Unit, View, ViewOption,
};
use idletally::time::Period;
use idletally::{Dimension, Filter, Scope, Workspace};

/// The columns of hours, money or counts whose cells open no rows, as `table: keys`.
const UNLINKED: &[&str] = &[
    // People count once, however many jobs they have.
    "report_clusters: users",
    "report_partitions: users",
    "report_accounts: users",
    // Charges are rounded to the cent, and budgets are given.
    "tile: Total, GPUs, CPUs",
    "budgets: budget_gpu_hours, remaining_gpu_hours",
    // Of the contact log.
    "alert: days_since_email, emails",
    // Levels and estimates, which are no sums.
    "tile: GPU-hours available",
    "cluster: mean_cards, peak_in_use",
    "reclaim: gpus_for_p50, gpus_for_p90, gpus_for_p99, peak_in_use, reclaimable_gpus, reclaimable_per_year",
    "wait_causes: gpus",
    "wait_options: cost_per_year, waiting_gpu_hours_high, waiting_gpu_hours_low",
    "whatif: gpus, recorded_gpu_hours, waiting_gpu_hours_high, waiting_gpu_hours_low",
];

fn sample() -> Workspace {
    common::load(&idletally::sample::files(1).into_iter().map(|(_, bytes)| bytes).collect::<Vec<_>>())
}

fn blocks(screen: &Screen) -> impl Iterator<Item = &Block> {
    screen.sections.iter().flat_map(|section| &section.blocks)
}

fn table<'a>(screen: &'a Screen, name: &str) -> &'a Table {
    report::tables(&screen.sections)
        .find(|table| table.name == name)
        .unwrap_or_else(|| panic!("no {name}: {screen:#?}"))
}

fn answer(screen: &Screen) -> &str {
    blocks(screen).find_map(|block| if let Block::Answer(text) = block { Some(&**text) } else { None }).unwrap()
}

fn texts(table: &Table, column: usize) -> Vec<String> {
    table.rows.iter().map(|row| row.cells[column].raw()).collect()
}

fn show(scope: &Scope, page: Page, options: &[(ViewOption, &str)]) -> Screen {
    report::screen(scope, &page, &options.iter().map(|(option, value)| option.set(*value)).collect())
}

fn open(scope: &Scope, action: Action, options: &[(ViewOption, &str)]) -> Screen {
    let Action::Open(page) = action else { panic!("{action:?} opens no page") };
    show(scope, page, options)
}

fn added(screen: &Screen) -> f64 {
    table(screen, "rows").rows.iter().map(|row| row.cells[1].number().unwrap()).sum()
}

fn is_sum(unit: Unit) -> bool {
    matches!(unit, Unit::Amount | Unit::Money | Unit::Count)
}

#[derive(Default)]
struct Walk {
    tables: Vec<Table>,
    followed: BTreeSet<String>,
    unlinked: BTreeSet<String>,
    faults: Vec<String>,
}

impl Walk {
    /// Each choice of each control, and of those that a choice brings up.
    fn page(&mut self, scope: &Scope, page: &Page, options: &Options, varied: &[String]) {
        let screen = report::screen(scope, page, options);
        self.screen(scope, &screen);
        let controls = blocks(&screen).flat_map(|block| if let Block::Controls(all) = block { &all[..] } else { &[] });
        let mut varied = varied.to_vec();
        // Explore's choices multiply into millions, and a user changes only charts.
        let is_varied = |key: &str| !key.starts_with("explore.") && key != ViewOption::EfficiencyUser.key();
        for control in controls.filter(|control| is_varied(&control.key)) {
            let (Input::Tabs(choices) | Input::Select(choices)) = &control.input else { continue };
            if !varied.contains(&control.key) {
                varied.push(control.key.clone());
                for (choice, _) in choices.iter().filter(|(choice, _)| *choice != control.value) {
                    let mut options = options.clone();
                    options.insert(control.key.clone(), choice.clone());
                    self.page(scope, page, &options, &varied);
                }
            }
        }
    }

    fn screen(&mut self, scope: &Scope, screen: &Screen) {
        for block in blocks(screen) {
            let figures = match block {
                Block::Figures(figures) => figures.iter().collect(),
                Block::Split(parts) => parts.iter().map(|(_, figure)| figure).collect(),
                Block::Table(table) if !self.tables.contains(table) => {
                    self.table(scope, table);
                    Vec::new()
                }
                _ => Vec::new(),
            };
            for (figure, value) in figures.into_iter().filter_map(|figure| Some((figure, figure.value?))) {
                let is_ratio = figure.text.ends_with('%') || figure.label.contains("wait");
                match screen.figure_links.iter().find(|(label, _)| *label == figure.label) {
                    // These open the total that they are taken of.
                    Some(_) if figure.label.ends_with(" a day") => {}
                    Some((_, action)) if is_ratio => self.follow(scope, action, &figure.label, Err(&figure.text)),
                    Some((_, action)) => self.follow(scope, action, &figure.label, Ok(value)),
                    None if is_ratio || value == 0.0 => {}
                    None => _ = self.unlinked.insert(format!("tile: {}", figure.label.split(" (").next().unwrap())),
                }
            }
        }
    }

    fn table(&mut self, scope: &Scope, table: &Table) {
        self.tables.push(table.clone());
        for (row, place) in table.rows.iter().zip(0..) {
            let is_one_job = matches!(row.own_action(), Some(Action::Open(Page::Job(_))));
            // A single job opens only itself, and there are thousands.
            if is_one_job && place >= 20 {
                continue;
            }
            for (index, (cell, column)) in row.cells.iter().zip(&table.columns).enumerate() {
                let at = format!("{} {} of {}", table.name, column.key, row.cells[0].raw());
                match (cell, row.link(index, column)) {
                    (_, Some(_)) if column.title.ends_with(", scaled") || column.key.ends_with("_per_day") => {}
                    (&Cell::Number(value), Some(action @ Action::Open(Page::Rows(_)))) => {
                        let (shown, adds) =
                            (cell.show(column.unit), is_sum(column.unit) && !column.key.starts_with("AllocCPUS"));
                        self.follow(scope, &action, &at, if adds { Ok(value) } else { Err(&shown) });
                    }
                    // Someone who was contacted may have run nothing since.
                    (Cell::Text(_), Some(action @ Action::Open(Page::Subject(_))))
                        if place < 2 && table.name != "follow_ups" =>
                    {
                        let page = open(scope, action, &[]);
                        if answer(&page).contains("none of its") {
                            self.faults.push(format!("{at} opens an empty page"));
                        }
                    }
                    (&Cell::Number(value), None) if value != 0.0 && is_sum(column.unit) && !is_one_job => {
                        let name = if table.name.starts_with("alert_") {
                            "alert"
                        } else {
                            table.name.split("_by_").next().unwrap()
                        };
                        self.unlinked.insert(format!("{name}: {}", column.key));
                    }
                    _ => {}
                }
            }
        }
    }

    /// A sum must be that of the rows. Anything else must be repeated as it was shown, and not be called a sum.
    fn follow(&mut self, scope: &Scope, action: &Action, at: &str, clicked: Result<f64, &str>) {
        if !self.followed.insert(format!("{action:?} {clicked:?}")) {
            return;
        }
        let screen = open(scope, action.clone(), &[]);
        let (said, rows) = (answer(&screen), report::tables(&screen.sections).next().map(|_| added(&screen)));
        let is_right = match (clicked, rows) {
            (Ok(value), Some(sum)) => (sum - value).abs() <= 1e-6 * value.abs() && said.ends_with("add up to it."),
            (Err(shown), Some(_)) => said.contains(&format!(": {shown}. It is not a sum")),
            _ => false,
        };
        if !is_right {
            self.faults.push(format!("{at} is {clicked:?}, and its rows {rows:?}: {said}"));
        }
    }
}

fn walk(scope: &Scope, pages: impl IntoIterator<Item = Page>) -> Walk {
    let mut walk = Walk::default();
    pages.into_iter().for_each(|page| walk.page(scope, &page, &Options::new(), &[]));
    assert!(walk.faults.is_empty(), "{} faults: {:#?}", walk.faults.len(), &walk.faults[..walk.faults.len().min(12)]);
    walk
}

fn tabs() -> impl Iterator<Item = Page> {
    View::TABS.iter().map(|&tab| Page::View(tab))
}

#[test]
fn the_rows_of_every_figure_add_up_to_it() {
    let walk = walk(&sample().scope(&Filter::default()), tabs());
    assert!(walk.followed.len() > 2000, "{}", walk.followed.len());
    let listed = UNLINKED.iter().flat_map(|line| {
        let (table, keys) = line.split_once(": ").unwrap();
        keys.split(", ").map(move |key| format!("{table}: {key}"))
    });
    assert_eq!(walk.unlinked, listed.collect());
}

#[test]
fn they_do_under_a_period_a_term_and_a_condition() {
    // From 10 March 2026, 06:00 UTC, for nine days.
    let period = Some(Period { from: 1_773_122_400, to: 1_773_122_400 + 9 * 86_400 });
    let mut workspace = sample();
    let scope = workspace.scope(&Filter { period, terms: vec![(Dimension::GpuModel, "A100".to_owned())] });
    assert!(walk(&scope.narrowed(&Condition::parse("weekday!=Sun").unwrap()), tabs()).followed.len() > 500);
}

#[test]
fn they_do_on_the_page_of_each_kind_of_thing() {
    let mut workspace = sample();
    let scope = workspace.scope(&Filter::default());
    let mut pages = Vec::new();
    for kind in ["User", "Account", "Namespace", "Workload", "Node", "GPU"] {
        let found = ["u2", "a", "e", "0"].map(|text| show(&scope, Page::Search, &[(ViewOption::Search, text)]));
        let mut hits = found.iter().flat_map(|screen| &table(screen, "search").rows);
        let hit = hits.find(|row| row.cells[1].raw() == kind).unwrap_or_else(|| panic!("no {kind}"));
        let Some(Action::Open(page)) = hit.own_action().cloned() else { panic!("{kind} has no page") };
        assert_eq!(show(&scope, page.clone(), &[]).sections[0].title, hit.cells[0].raw());
        pages.push(page);
    }
    let waste = show(&scope, Page::View(View::Top), &[(ViewOption::TopSubject, "jobs"), (ViewOption::TopBy, "waste")]);
    let Some(Action::Open(job)) = table(&waste, "top_jobs_by_waste").rows[0].own_action().cloned() else { panic!() };
    let of_job = walk(&scope, [job]);
    assert!(!of_job.followed.is_empty() && !of_job.unlinked.iter().any(|own| own.starts_with("tile")));
    assert!(walk(&scope, pages).followed.len() > 100);
}

const JOBS: &str = "JobID|JobName|User|Account|Partition|State|Submit|Start|End|Elapsed|AllocTRES|NodeList
101|a|ann|lab|gpu|FAILED|2026-03-02T00:00:00|2026-03-02T00:00:00|2026-03-02T02:00:00|02:00:00|cpu=1,gres/gpu=2|g[01-03]
102|b|ann|lab|gpu|OUT_OF_MEMORY|2026-03-02T00:00:00|2026-03-02T23:00:00|2026-03-03T04:00:00|05:00:00|cpu=1,gres/gpu=1|g04
1010|fail|ann|lab|gpu|COMPLETED|2026-03-02T00:00:00|2026-03-02T00:00:00|2026-03-02T01:00:00|01:00:00|cpu=1,gres/gpu=1|g04
104|d|anna|lab|gpu|FAILED|2026-03-02T00:00:00|2026-03-02T00:00:00|2026-03-02T03:00:00|03:00:00|cpu=1,gres/gpu=1|g05
105_1|e|joann|ops|gpu|COMPLETED|2026-03-02T00:00:00|2026-03-02T00:00:00|2026-03-02T01:00:00|01:00:00|cpu=1,gres/gpu=1|g05
105_2|e|joann|ops|gpu|COMPLETED|2026-03-02T00:00:00|2026-03-02T00:00:00|2026-03-02T01:00:00|01:00:00|cpu=1,gres/gpu=1|g05
";

#[test]
fn failed_hours_open_the_jobs_that_failed_in_any_way() {
    let mut workspace = common::load(&[JOBS]);
    let scope = workspace.scope(&Filter::default());
    let failed = show(&scope, Page::View(View::Waste), &[(ViewOption::WastePart, "failed")]);
    let users = table(&failed, "failed_by_user");
    assert_eq!(users.rows[0].link(0, &users.columns[0]), Some(SubjectKind::User.open("ann")));
    let link = users.rows[0].link(1, &users.columns[1]).unwrap();
    let rows = open(&scope, link.clone(), &[]);
    assert_eq!([0, 1].map(|column| texts(table(&rows, "rows"), column)), [["102", "101"], ["5", "4"]]);
    let days = open(&scope, link, &[(ViewOption::RowsBy, "day")]);
    assert_eq!([0, 1].map(|column| texts(table(&days, "rows"), column)), [["2026-03-02", "2026-03-03"], ["5", "4"]]);
}

#[test]
fn rows_that_count_a_job_twice_say_so() {
    let mut workspace = common::load(&[JOBS]);
    let scope = workspace.scope(&Filter::default());
    let overview = show(&scope, Page::View(View::Overview), &[]);
    let (_, link) = overview.figure_links.into_iter().find(|(label, _)| label == "Job records").unwrap();
    let days = open(&scope, link, &[(ViewOption::RowsBy, "day")]);
    assert!(answer(&days).starts_with("Job records: 6. These rows add up to 7,"), "{}", answer(&days));
}

#[test]
fn search_takes_names_steps_lists_and_hosts_whatever_the_filter() {
    let mut workspace = common::load(&[JOBS]);
    let scope = workspace.scope(&Filter { period: None, terms: vec![(Dimension::User, "anna".to_owned())] });
    let search = |text| show(&scope, Page::Search, &[(ViewOption::Search, text)]);
    let found = |text| texts(table(&search(text), "search"), 0);
    assert_eq!(found("ANNA")[0], "anna");
    assert_eq!(found("ann")[..3], ["ann", "anna", "joann"]);
    assert_eq!(found("101"), ["101", "1010"]);
    assert_eq!(found("101.batch"), ["101"]);
    assert_eq!(found("105"), ["105", "105_1", "105_2"]);
    assert_eq!(found("101, 105_2.0 999"), ["101", "105_2"]);
    assert!(
        blocks(&search("101, 105_2.0 999")).any(|block| *block == Block::Text("No job has these IDs: 999.".into()))
    );
    assert_eq!(found("g02"), ["g02", "101"]);
    assert_eq!(found("g[03-04]"), ["g03", "g04", "1010", "102", "101"]);
    assert!(answer(&search("nobody")).starts_with("Nothing"));
}

#[test]
fn the_job_table_takes_the_same_ids() {
    let mut workspace = common::load(&[JOBS]);
    let scope = workspace.scope(&Filter::default());
    for (search, count) in [("101.batch", 1), ("101 104,102", 3), ("g02", 1), ("10", 6)] {
        let query = report::JobQuery { search: search.to_owned(), ..Default::default() };
        assert_eq!(report::JobList::new(&scope, &query).count(), count, "{search}");
    }
}

#[test]
fn a_page_is_under_the_filter_and_says_when_that_leaves_nothing() {
    let mut workspace = common::load(&[JOBS]);
    let ann = open(&workspace.scope(&Filter::default()), SubjectKind::User.open("ann"), &[]);
    assert!(answer(&ann).starts_with("9 of 10 allocated GPU-hours (90%) went to jobs that failed"), "{}", answer(&ann));
    assert_eq!(texts(table(&ann, "worst"), 0), ["102", "101"]);
    let scope = workspace.scope(&Filter { period: None, terms: vec![(Dimension::Account, "ops".to_owned())] });
    assert!(answer(&open(&scope, SubjectKind::User.open("ann"), &[])).starts_with("The current filter leaves none"));
}

#[test]
fn a_condition_is_a_filter_and_leaves_no_capacity_to_divide_by() {
    let mut workspace = common::load(&[JOBS]);
    common::set(&mut workspace, "capacity.total", "8");
    let all = workspace.scope(&Filter::default());
    let cluster = |scope: &Scope| show(scope, Page::View(View::Capacity), &[(ViewOption::CapacityPart, "cluster")]);
    let narrowed = |text| all.narrowed(&Condition::parse(text).unwrap());
    assert!(answer(&cluster(&all)).contains("provided"));
    assert!(answer(&cluster(&narrowed("node!=g04"))).contains("on at least"));
    assert_eq!(answer(&cluster(&narrowed("job_name~nothing"))), "No job matches this filter.");
}

#[test]
fn a_count_that_is_no_number_is_refused_at_its_field() {
    let mut workspace = common::load(&[JOBS]);
    let scope = workspace.scope(&Filter::default());
    let top = |count| show(&scope, Page::View(View::Top), &[(ViewOption::TopCount, count)]);
    assert!(
        matches!(&top("abc").field_errors[..], [(key, text)] if key == "top.count" && text.starts_with("How many"))
    );
    assert!(top(" 2").field_errors.is_empty() && table(&top(" 2"), "top_users_by_use").rows.len() == 2);
}

#[test]
fn where_waste_is_unknown_the_remedy_follows_the_sentence() {
    let overview = show(&common::load(&[JOBS]).scope(&Filter::default()), Page::View(View::Overview), &[]);
    assert!(
        matches!(&overview.sections[0].blocks[..], [Block::Answer(_), Block::Notice(notice), ..] if notice.text.contains("needs"))
    );
}

/// Two jobs share a node whose samples name neither, so what was measured is nobody's in particular.
#[test]
fn rows_add_up_on_a_shared_node_and_with_few_columns() {
    let jobs = "JobID|User|Account|Partition|State|Submit|Start|End|Elapsed|AllocTRES|NodeList
1|ann|lab|gpu|FAILED|2026-03-02T00:00:00|2026-03-02T00:00:00|2026-03-02T04:00:00|04:00:00|cpu=1,gres/gpu=1|g01
2|bo|ops|gpu|COMPLETED|2026-03-02T00:00:00|2026-03-02T00:00:00|2026-03-02T04:00:00|04:00:00|cpu=1,gres/gpu=1|g01
3|cy|ops|gpu|COMPLETED|2026-03-02T01:00:00|2026-03-02T04:00:00|2026-03-02T05:00:00|01:00:00|cpu=1,gres/gpu=2|g01
";
    let mut samples = "timestamp,Hostname,gpu,DCGM_FI_DEV_GPU_UTIL\n".to_owned();
    for minute in 0..300 {
        for (gpu, percent) in [(0, 90), (1, 0)] {
            samples += &format!("2026-03-02T{:02}:{:02}:00Z,g01,{gpu},{percent}\n", minute / 60, minute % 60);
        }
    }
    let mut workspace = common::load(&[jobs, &samples]);
    let scope = workspace.scope(&Filter::default());
    let overview = show(&scope, Page::View(View::Overview), &[]);
    let (_, waste) = overview.figure_links.into_iter().find(|(label, _)| label == "Wasted GPU-hours").unwrap();
    let rows = open(&scope, waste, &[]);
    assert_eq!(texts(table(&rows, "rows"), 0), ["(ambiguous: shared node)", "3"]);
    assert!((added(&rows) - 5.0).abs() < 0.05, "{}", added(&rows));
    assert!(walk(&scope, tabs()).followed.len() > 50);
    for alone in [&samples, "JobID|User|Elapsed|AllocCPUS\n1|ann|02:00:00|4\n2|bo|00:30:00|1\n"] {
        assert!(walk(&common::load(&[alone]).scope(&Filter::default()), tabs()).followed.len() > 3);
    }
}

#[test]
fn example_jobs_are_the_worst() {
    let mut workspace = sample();
    let scope = workspace.scope(&Filter::default());
    let kinds = show(&scope, Page::View(View::Waste), &[(ViewOption::WastePart, "ledger")]);
    let cells = &table(&kinds, "zero_gpu_by_user").rows[0].cells;
    let (user, listed) = (cells[0].raw(), cells.last().unwrap().raw());
    let jobs = common::jobs(&mut workspace, "job_id,user,zero_gpu_hours");
    let own = jobs.iter().filter(|job| job["user"] == user);
    let own: Vec<_> = own.filter_map(|job| Some((job["job_id"].as_str()?, job["zero_gpu_hours"].as_f64()?))).collect();
    let (named, others): (Vec<_>, Vec<_>) =
        own.iter().partition(|(id, _)| listed.split([',', ' ']).any(|own| own == *id));
    let is_worst = |(_, hours): &(&str, f64)| others.iter().all(|(_, other): &(&str, f64)| other <= hours);
    assert!(named.len() == 4 && others.len() > 4 && named.iter().all(is_worst), "{listed}: {own:?}");
}
