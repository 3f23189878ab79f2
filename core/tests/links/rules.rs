//! The rows of figures that no plain query gives: of alerts, of the rest of a table, and scaled ones.

use super::*;

fn link(table: &Table, row: usize, key: &str) -> Action {
    let column = table.columns.iter().position(|column| column.key == key).expect(key);
    table.rows[row].link(column, &table.columns[column]).expect(key)
}

/// Job `id` holds `id` cores and GPUs for an hour of a limit of five days.
fn rising(count: u32) -> Workspace {
    let job = |id| format!("{id}|ann|COMPLETED|01:00:00|5-00:00:00|cpu={id},gres/gpu={id}\n");
    common::load(&[
        "JobID|User|State|Elapsed|Timelimit|AllocTRES\n".to_owned() + &String::from_iter((1..=count).map(job))
    ])
}

/// Follows "(all others)" to the end, and gives the figure of every job on the way.
fn all_figures(scope: &Scope, action: Action) -> Vec<f64> {
    let screen = open(scope, action, &[]);
    assert!(answer(&screen).ends_with("add up to it."), "{}", answer(&screen));
    let rows = table(&screen, "rows");
    let of_row = |(row, index): (&report::Row, usize)| match row.cells[0].raw().as_str() {
        "(all others)" => all_figures(scope, link(rows, index, "figure")),
        _ => vec![row.cells[1].number().unwrap()],
    };
    rows.rows.iter().zip(0..).flat_map(of_row).collect()
}

#[test]
fn the_rest_of_a_table_opens_every_other_job_once() {
    let mut workspace = rising(1200);
    let scope = workspace.scope(&Filter::default());
    let ann = open(&scope, SubjectKind::User.open("ann"), &[]);
    let rest = link(table(&ann, "worst"), 10, "allocated_gpu_hours");
    assert_eq!(all_figures(&scope, rest), Vec::from_iter((1..=1190).rev().map(f64::from)));
}

#[test]
fn the_figures_of_an_alert_open_its_jobs() {
    let mut workspace = rising(600);
    common::set(&mut workspace, "alerts.excessive-time-gpu", "default");
    let scope = workspace.scope(&Filter::default());
    let alerts = show(&scope, Page::View(View::Alerts), &[]);
    let users = table(&alerts, "alert_excessive_time_gpu");
    for (key, factor) in [("gpu_hours", 1.0), ("unused_gpu_hours", 119.0)] {
        let expected = Vec::from_iter((1..=600).rev().map(|gpus| f64::from(gpus) * factor));
        assert_eq!(all_figures(&scope, link(users, 0, key)), expected, "{key}");
    }
    assert_eq!(all_figures(&scope, link(users, 0, "jobs")), [1.0; 600]);
    assert_eq!(link(users, 0, "user"), SubjectKind::User.open("ann"));
    assert!(matches!(link(users, 0, "notice"), Action::Open(Page::Notice { who, .. }) if who == "ann"));
}

#[test]
fn a_scaled_figure_and_a_daily_rate_open_the_hours_as_they_were() {
    let job =
        |day| format!("{day}|ann|2026-03-0{day}T00:00:00|2026-03-0{day}T01:00:00|01:00:00|{day}|00:30:00|COMPLETED\n");
    let header = "JobID|User|Start|End|Elapsed|AllocCPUS|TotalCPU|State\n".to_owned();
    let mut workspace = common::load(&[header + &String::from_iter((1..=9).map(job))]);
    let scope = workspace.scope(&Filter::default());
    let options = [
        (ViewOption::ChangePeriods, "custom"),
        (ViewOption::ChangeFrom("earlier"), "2026-03-02"),
        (ViewOption::ChangeThrough("earlier"), "2026-03-03"),
        (ViewOption::ChangeFrom("later"), "2026-03-04"),
        (ViewOption::ChangeThrough("later"), "2026-03-07"),
    ];
    let change = show(&scope, Page::View(View::Change), &options);
    let scaled = link(table(&change, "change_by_owner"), 0, "use_earlier");
    assert!(answer(&open(&scope, scaled.clone(), &[])).starts_with("Allocated before for ann: 5"));
    assert_eq!(all_figures(&scope, scaled), [3.0, 2.0]);
    let (_, daily) = change.figure_links.into_iter().find(|(label, _)| label == "Allocated core-hours a day").unwrap();
    assert_eq!(all_figures(&scope, daily), [7.0, 6.0, 5.0, 4.0]);
}

#[test]
fn the_page_of_a_workload_narrows_everything_to_it() {
    let mut samples = "timestamp,Hostname,gpu,namespace,pod,DCGM_FI_DEV_GPU_UTIL\n".to_owned();
    for minute in 0..120 {
        for (gpu, pod) in ["train-0", "train-1", "serve-0"].into_iter().enumerate() {
            samples += &format!("2026-03-02T{:02}:{:02}:00Z,g01,{gpu},ml,{pod},0\n", minute / 60, minute % 60);
        }
    }
    let mut workspace = common::load(&[samples]);
    common::set(&mut workspace, "labels_as_allocation", "true");
    let scope = workspace.scope(&Filter::default());
    let page = common::screen::Shown(open(&scope, SubjectKind::Workload.open("ml/train"), &[]));
    let overview = open(&scope, page.button("Filter everything by this workload").unwrap(), &[]);
    assert!(answer(&overview).starts_with("4 of 4 allocated GPU-hours"), "{}", answer(&overview));
}
