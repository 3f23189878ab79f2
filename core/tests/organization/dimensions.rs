//! The organization's columns in queries, on the page and in a saved workspace.

use idletally::export;
use idletally::report::{Action, Handout, Options, Page, View};
use idletally::{Filter, Workspace};

use crate::common::screen::{Shown, options};
use crate::common::*;
use crate::{THREE_JOBS, hours_by, pairs};

const MOVED: &str = "user,group,from,to\nada,Vision,,2026-03-13\nada,Law,2026-03-13,\nbo,Vision,,\n";

fn shown(workspace: &mut Workspace, page: &Page, entries: &[(&str, &str)]) -> Shown {
    Shown::of(&workspace.scope(&Filter::default()), page, &options(entries))
}

#[test]
fn somebody_who_moves_counts_where_they_were_at_the_time() {
    let mut workspace = load(&[THREE_JOBS, MOVED]);
    let expected = pairs(&[("(not listed)", 4.0), ("Law", 7.0 * 48.0), ("Vision", 3.0 * 48.0 + 10.0)]);
    assert_eq!(hours_by(&mut workspace, "group", ""), expected);
    assert_eq!(hours_by(&mut workspace, "user", "group=Vision"), pairs(&[("ada", 144.0), ("bo", 10.0)]));
    let mut saved = Vec::new();
    workspace.save(&mut saved).unwrap();
    assert_eq!(hours_by(&mut load(&[saved]), "group", ""), expected);

    // The day of the move starts at the site's midnight, which the times below have as 15:00 of the day before.
    let mut workspace = load(&[&THREE_JOBS.replace(":00:00|", ":00:00Z|"), MOVED]);
    set(&mut workspace, "timezone", "Asia/Tokyo");
    assert_eq!(hours_by(&mut workspace, "user", "group=Law"), pairs(&[("ada", 336.0 + 2.0 * 9.0)]));
}

#[test]
fn a_users_row_comes_before_that_of_the_account_and_slurm_gives_parents() {
    let associations =
        "Cluster|Account|User|Par Name\nc|root||\nc|science||root\nc|optics||science\nc|optics|ada|\nc|torts||root\n";
    let mut workspace =
        load(&[THREE_JOBS, "account,group\noptics,Optics\ntorts,Law\n", "user,group\nbo,Guests\n", associations]);
    assert_eq!(hours_by(&mut workspace, "group", ""), pairs(&[("Guests", 10.0), ("Law", 4.0), ("Optics", 480.0)]));
    assert_eq!(hours_by(&mut workspace, "parent_account", ""), pairs(&[("root", 4.0), ("science", 490.0)]));
}

#[test]
fn the_page_says_who_is_not_listed_and_its_template_lists_them() {
    let mut workspace = load(&[THREE_JOBS, MOVED]);
    let page = shown(&mut workspace, &Page::Handout(Handout::Template), &[]);
    assert!(page.prose().starts_with("1 user or namespace has no group for some or all of the time, with 4 GPU-hours"));
    assert_eq!(page.table("not_listed_by_group").unwrap().rows[0].cells[0].raw(), "cy");

    let Some(Action::Download(what)) = page.button("Download a template of those not listed") else { panic!() };
    let file = export::download(&workspace.scope(&Filter::default()), &what, &Options::new(), 0).unwrap();
    workspace.load("filled.csv", String::from_utf8(file.bytes).unwrap().replace("cy,", "cy,Law").as_bytes());
    assert_eq!(hours_by(&mut workspace, "group", ""), pairs(&[("Law", 340.0), ("Vision", 154.0)]));
}

#[test]
fn top_ranks_groups_and_each_has_a_page() {
    let mut workspace = load(&[THREE_JOBS, MOVED]);
    let top = shown(&mut workspace, &Page::View(View::Top), &[("top.subject", "groups")]);
    let row = &top.table("top_groups_by_use").unwrap().rows[1];
    assert_eq!(row.cells[0].raw(), "Vision");
    let Some(Action::Open(page)) = row.own_action().cloned() else { panic!("{row:?}") };
    let prose = shown(&mut workspace, &page, &[]).prose();
    assert!(prose.contains("154 GPU-hours"), "{prose}");
}
