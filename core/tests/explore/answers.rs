//! The sentence, the chart and the table.

use idletally::Filter;
use idletally::chart::{Body, Chart, Mark, Theme};
use idletally::query::Measure;
use idletally::report::{self, Action, Options};

use crate::common::screen::Shown;
use crate::common::{fixture, load};
use crate::{EXPLORE, JOBS, ask, download, question, rows, sample};

fn series(chart: &Chart) -> Vec<(&str, Mark, Vec<Option<f64>>)> {
    chart.series.iter().map(|own| (own.name.as_str(), own.mark, own.values.clone())).collect()
}

#[test]
fn one_dimension_gives_a_sentence_a_ranking_and_a_table() {
    let mut workspace = load(&[JOBS]);
    let shown = ask(&workspace.scope(&Filter::default()), "allocated_gpu_hours,jobs", "user", "");
    assert!(shown.prose().starts_with("Allocated GPU-hours: 19 in all. The highest is 12 (63%), for user ann.\n"));
    assert_eq!(rows(&shown), ["ann 12 2", "bo 6 1", "cy 1 1"]);
    let chart = shown.chart().unwrap();
    assert_eq!((&chart.body, &series(chart)[0].2[..]), (&Body::Ranking, &[Some(12.0), Some(6.0), Some(1.0)][..]));
}

#[test]
fn time_runs_along_the_axis_without_holes() {
    let mut workspace = load(&[JOBS]);
    let shown = ask(&workspace.scope(&Filter::default()), "allocated_gpu_hours", "user,day", "");
    let chart = shown.chart().unwrap();
    assert_eq!(chart.body, Body::Columns);
    assert_eq!(Vec::from_iter(chart.slots.iter().map(|slot| &slot.0[5..10])), ["03-01", "03-02", "03-03", "03-04"]);
    assert_eq!(
        series(chart),
        [
            ("ann", Mark::Bar, vec![Some(8.0), Some(4.0), None, None]),
            ("bo", Mark::Bar, vec![Some(2.0), Some(4.0), None, None]),
            ("cy", Mark::Bar, vec![None, None, None, Some(1.0)]),
        ]
    );
}

/// A stack claims that its parts add up, so each must equal the figure without the second dimension.
#[test]
fn only_what_adds_up_is_stacked() {
    let mut workspace = sample();
    let scope = workspace.scope(&Filter::default());
    let mut stacks = 0;
    for measure in Measure::ALL.iter().map(|measure| measure.key()) {
        let plain = ask(&scope, measure, "week", "");
        for by in ["user", "node", "class"] {
            let shown = ask(&scope, measure, &format!("week,{by}"), "");
            let is_stack = |chart: &&Chart| chart.series.iter().filter(|own| own.mark == Mark::Bar).count() > 1;
            let Some(stack) = shown.chart().filter(is_stack) else { continue };
            stacks += 1;
            let whole = plain.chart().unwrap();
            for (slot, expected) in whole.slots.iter().zip(&whole.series[0].values) {
                let place = stack.slots.iter().position(|own| own == slot);
                let sum: f64 = stack.series.iter().filter_map(|own| own.values[place?]).sum();
                let expected = expected.unwrap_or(0.0);
                assert!((sum - expected).abs() <= 1e-6 * expected.max(1.0), "{measure} by {by}: {sum}, not {expected}");
            }
        }
    }
    assert!(stacks > 25, "{stacks}");
}

#[test]
fn figures_that_do_not_add_up_get_a_heat_map() {
    let mut workspace = load(&[JOBS]);
    let shown = ask(&workspace.scope(&Filter::default()), "wait_median_seconds", "user,state", "");
    assert!(shown.prose().contains("The highest is 3 h, for user bo and state FAILED."), "{}", shown.prose());
    let table = shown.chart().filter(|chart| matches!(chart.body, Body::Heat(_))).unwrap().table();
    let at = |state: &str, user: &str| {
        let row = table.rows.iter().find(|row| row.cells[0].raw() == state).unwrap();
        let column = table.columns.iter().position(|column| column.title == user).unwrap();
        row.cells[column].show(table.columns[column].unit)
    };
    assert_eq!([at("FAILED", "bo"), at("COMPLETED", "ann"), at("COMPLETED", "bo")], ["3 h", "1 h", "–"]);
}

#[test]
fn a_wrong_question_is_refused_at_its_field_and_gets_no_answer() {
    let mut workspace = load(&[JOBS]);
    let scope = workspace.scope(&Filter::default());
    for (measures, by, conditions, label, cause) in [
        ("jobs", "user", "stat=FAILED", "Conditions", "the nearest is state"),
        ("jobs", "user", "elapsed<soon", "Conditions", "not a duration"),
        ("cpu_hours", "user", "class=idle", "Conditions", "only GPU time has a class"),
        ("cpu_hours", "class", "", "By", "only GPU time has a class"),
        ("jobs,jobs", "", "", "Second measure", "twice"),
        ("jbos", "", "", "Measure", "the nearest is jobs"),
        ("", "user", "", "Measure", "at least one"),
    ] {
        let shown = ask(&scope, measures, by, conditions);
        let error = shown.error(label).unwrap_or_default();
        assert!(error.starts_with(label) && error.contains(cause), "{error}");
        assert!(shown.table("query").is_none() && shown.code().is_empty());
    }
}

#[test]
fn what_is_unknown_is_not_zero_and_says_what_to_export() {
    let mut workspace = load(&[JOBS]);
    let scope = workspace.scope(&Filter::default());
    let shown = ask(&scope, "waste_gpu_hours,gpu_cost", "user", "");
    assert!(shown.prose().starts_with("Wasted GPU-hours: not known") && shown.prose().contains("DCGM"));
    assert!(shown.chart().is_none() && shown.button("Set prices").is_some());
    assert!(ask(&scope, "jobs", "user", "user=nobody").prose().starts_with("Nothing matches"));
}

#[test]
fn a_ranking_has_no_bar_for_a_row_of_zero() {
    let jobs: String = (1..=20).map(|id| format!("{id}|u{id}|01:00:00|cpu=1,gres/gpu={}\n", id / 19 * id)).collect();
    let mut workspace = load(&[format!("JobID|User|Elapsed|AllocTRES\n{jobs}")]);
    let scope = workspace.scope(&Filter::default());
    for by in ["user", "user,job"] {
        let shown = ask(&scope, "allocated_gpu_hours,jobs", by, "");
        let chart = shown.chart().unwrap();
        assert_eq!(Vec::from_iter(chart.slots.iter().map(|(name, _)| name)), ["u20", "u19"], "{by}");
        assert!(rows(&shown).len() == 20 && !chart.title.contains("highest"), "{by}: {}", chart.title);
    }
}

#[test]
fn the_screen_says_that_rows_are_cut_and_the_download_has_them_all() {
    let jobs: String = (1..=700).map(|id| format!("{id}|01:00:00|gres/gpu={id}\n")).collect();
    let mut workspace = load(&[format!("JobID|Elapsed|AllocTRES\n{jobs}")]);
    let (scope, options) = (workspace.scope(&Filter::default()), question("allocated_gpu_hours", "job", ""));
    let shown = Shown::of(&scope, &EXPLORE, &options);
    assert_eq!((rows(&shown).len(), rows(&shown)[0].as_str()), (500, "700 700"));
    assert!(shown.table("query").unwrap().notes[0].contains("first 500 of 700 rows"));
    assert!(shown.chart().unwrap().title.ends_with(" by job (the highest 15)"));
    let csv = download(&scope, &options);
    assert_eq!((csv.lines().count(), csv.lines().last()), (701, Some("1,1")));
}

#[test]
fn every_ready_question_has_an_answer() {
    let files = ["slurm-22.05/minimal.txt", "jobstats-week/sacct.txt"].map(|path| load(&[fixture(path)]));
    let pods = load(&["utilization", "allocation"].map(|name| fixture(&format!("prometheus-day/clean/{name}.csv"))));
    for mut workspace in files.into_iter().chain([pods, sample()]) {
        let scope = workspace.scope(&Filter::default());
        let first = Shown::of(&scope, &EXPLORE, &Options::new());
        assert!(!rows(&first).is_empty());
        for (name, action) in first.buttons() {
            let Action::Choose(options) = action else { continue };
            let shown = Shown::of(&scope, &EXPLORE, &options.iter().cloned().collect());
            let prose = shown.prose();
            assert!(shown.0.field_errors.is_empty() && !prose.contains("not known"), "{name}: {prose}");
            assert!(prose.starts_with("Nothing matches") || !rows(&shown).is_empty(), "{name}");
            shown.chart().into_iter().for_each(|chart| assert!(chart.svg(360, Theme::Light).contains("<rect")));
        }
        for by in report::dimensions(&scope) {
            let shown = ask(&scope, "allocated_gpu_hours,jobs", by.key(), "");
            assert!(!rows(&shown).is_empty(), "{by:?}");
        }
    }
}

#[test]
fn a_figure_opens_its_rows_and_a_name_its_page() {
    let mut workspace = load(&[JOBS]);
    let scope = workspace.scope(&Filter::default());
    let shown = ask(&scope, "allocated_gpu_hours", "day,user", "state=FAILED");
    let table = shown.table("query").unwrap();
    let link = |column: usize| table.rows[0].link(column, &table.columns[column]);
    assert_eq!((rows(&shown)[0].as_str(), link(1)), ("2026-03-01 bo 2", Some(report::SubjectKind::User.open("bo"))));
    let Some(Action::Open(page)) = link(2) else { panic!() };
    let opened = Shown::of(&scope, &page, &Options::new());
    let [job] = &report::tables(&opened.0.sections).next().unwrap().rows[..] else { panic!() };
    assert!(job.cells[0].raw().contains('3') && job.cells.contains(&2.0.into()), "{job:?}");
}
