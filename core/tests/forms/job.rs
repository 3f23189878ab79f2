//! The page of one job.

use idletally::report::{Action, Block, JobList, JobQuery, Page, SubjectKind};
use idletally::time::Period;
use idletally::{Filter, Workspace};

use crate::common::screen::{Shown, options};
use crate::common::{fixture, load, set};
use crate::show;

fn tiles(shown: &Shown) -> Vec<(String, String)> {
    let all = shown.blocks().flat_map(|block| match block {
        Block::Figures(figures) => figures.clone(),
        Block::Split(parts) => parts.iter().map(|(_, figure)| figure.clone()).collect(),
        _ => Vec::new(),
    });
    all.map(|figure| (figure.label, figure.text)).collect()
}

fn tile(shown: &Shown, label: &str) -> Option<String> {
    tiles(shown).into_iter().find(|(own, _)| own == label).map(|(_, text)| text)
}

/// Four hours over midnight on two GPUs, of which the second is never used.
fn half_idle() -> Workspace {
    let jobs = "JobID|JobIDRaw|User|Account|JobName|State|Submit|Start|End|Elapsed|Timelimit|NNodes|NodeList|AllocTRES\n\
        7|7|ann|lab|fit|COMPLETED|2026-03-01T22:30:00|2026-03-01T23:00:00|2026-03-02T03:00:00|04:00:00|2-00:00:00|1|n1|gres/gpu=2\n\
        8|8|bo|lab|x|FAILED|2026-03-03T00:00:00|2026-03-03T00:00:00|2026-03-03T01:00:00|01:00:00|01:00:00|2|n[2-3]|gres/gpu=2\n";
    let sample = |step: i64| {
        let time = 1_772_406_000 + 300 * step;
        format!("{time},n1,0,0.8,0.9,30000,10000\n{time},n1,1,0,0,0,40000\n")
    };
    let header = "timestamp,Hostname,gpu,DCGM_FI_PROF_SM_ACTIVE,DCGM_FI_PROF_GR_ENGINE_ACTIVE,DCGM_FI_DEV_FB_USED,DCGM_FI_DEV_FB_FREE";
    let mut workspace = load(&[jobs.to_owned(), format!("{header}\n{}", String::from_iter((-1..=48).map(sample)))]);
    set(&mut workspace, "pricing.gpu_hour.default", "3");
    workspace
}

#[test]
fn it_starts_with_the_answer_and_says_what_to_change() {
    let shown = show(&mut half_idle(), Page::Job(0), &[]);
    let answer = "This job of ann held 8 GPU-hours, and 4 (50%) did no work, about $12. It waited 30 min to start.";
    assert_eq!(shown.blocks().next(), Some(&Block::Answer(answer.to_owned())));
    assert_eq!([tile(&shown, "Productive"), tile(&shown, "Idle")], ["4", "4"].map(|hours| Some(hours.to_owned())));
    assert!(shown.prose().contains("Request fewer GPUs"), "{}", shown.prose());
    assert_eq!(shown.code()[0], "#SBATCH --gres=gpu:1");
    assert!(shown.code()[1].starts_with("#SBATCH --time=0"));
}

#[test]
fn an_unmeasured_job_claims_no_waste_and_no_lack_of_it() {
    let shown = show(&mut half_idle(), Page::Job(1), &[]);
    let answer = "held 2 GPU-hours, and what its GPUs did is not known. It started at once. It ended as FAILED.";
    assert!(shown.prose().contains(answer), "{}", shown.prose());
    assert!(shown.0.sections.iter().all(|section| section.title != "What to change"));
}

#[test]
fn its_user_account_and_nodes_are_links() {
    let link = |label: &str, kind: SubjectKind, name: &str| (label.to_owned(), kind.open(name));
    let [one, two] = [0, 1].map(|place| show(&mut half_idle(), Page::Job(place), &[]));
    let expected = [
        link("User", SubjectKind::User, "ann"),
        link("Account", SubjectKind::Account, "lab"),
        link("Node list", SubjectKind::Node, "n1"),
    ];
    assert!(expected.iter().all(|link| one.0.figure_links.contains(link) && tile(&one, &link.0).is_some()));
    assert!(two.prose().contains("n2, n3") && two.0.mentions.contains(&link("n3", SubjectKind::Node, "n3")));
}

#[test]
fn under_a_period_it_shows_the_selected_part_beside_the_whole() {
    let mut workspace = half_idle();
    let mut under = |day: &str| {
        let filter = Filter { period: Period::named(day, &Default::default()), terms: Vec::new() };
        Shown::of(&workspace.scope(&filter), &Page::Job(0), &options(&[]))
    };
    let shown = under("2026-03-02");
    let labels =
        ["Allocated", "Wasted"].map(|what| ["selected part", "whole job"].map(|of| format!("{what} GPU-hours, {of}")));
    assert_eq!(labels.map(|pair| pair.map(|label| tile(&shown, &label).unwrap())), [["6.0", "8.0"], ["3.0", "4.0"]]);
    assert!(shown.prose().contains("Period: 2 Mar 2026"));
    assert!(under("2026-03-03").prose().contains("selects none of it"));
    assert!(!under("2026-03").prose().contains("filter"));
}

#[test]
fn its_arithmetic_adds_up() {
    let mut workspace = load(&[fixture("jobstats-week/sacct.txt")]);
    let scope = workspace.scope(&Filter::default());
    let query = JobQuery { search: "605182".to_owned(), columns: vec!["job_id".to_owned()], ..JobQuery::default() };
    let list = JobList::new(&scope, &query).rows(&scope, 0, 1);
    let Some(Action::Open(page)) = list.rows[0].own_action() else { panic!() };
    let shown = Shown::of(&scope, page, &options(&[]));
    let row = |name: &str| {
        let row = shown.table("job_figures").unwrap().rows.iter().find(|row| row.cells[0].raw() == name).unwrap();
        [row.cells[1].raw(), row.cells[2].raw()]
    };
    // Its ElapsedRaw is 100,000 seconds, and its TimelimitRaw 4,500 minutes.
    assert_eq!(row("GPU-hours"), ["55.6", "1 d 3 h 46 min 40 s (27.7778 h) × 2 GPUs."]);
    assert_eq!(row("Time-limit use"), ["37%", "1 d 3 h 46 min 40 s ÷ a limit of 3 d 3 h."]);
}

#[test]
fn it_is_not_told_both_to_keep_its_memory_and_to_ask_for_less() {
    let page = |peak: &str| {
        let export = format!(
            "JobID|User|State|Elapsed|NNodes|NTasks|AllocCPUS|ReqMem|TotalCPU|MaxRSS\n\
             1|ann|COMPLETED|10:00:00|1||8|16G|10:00:00|\n1.batch||COMPLETED|10:00:00|1|1|8||10:00:00|{peak}\n"
        );
        show(&mut load(&[export]), Page::Job(0), &[])
    };
    let (full, light) = (page("15G"), page("1G"));
    assert!(full.code() == ["#SBATCH --cpus-per-task=2"] && full.prose().contains("--mem=16G"));
    assert!(light.code() == ["#SBATCH --cpus-per-task=2", "#SBATCH --mem=2G"] && !light.prose().contains("--mem=16G"));
}
