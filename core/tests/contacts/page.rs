//! The Contact tab.

use idletally::alerts::log;
use idletally::report::{Action, Download, Options, Page, View};
use idletally::{Filter, Source, Upload, Workspace, export, import};

use crate::common::screen::{Shown, options};
use crate::common::set;
use crate::{MONDAY, site, week};

fn show(workspace: &mut Workspace, page: &Page, options: &Options) -> Shown {
    Shown::of(&workspace.scope(&week(0)), page, options)
}

fn apply(workspace: &mut Workspace, action: Option<Action>) {
    let Some(Action::Set(change)) = action else { panic!("{action:?}") };
    workspace.change(change).unwrap();
}

fn people(workspace: &mut Workspace) -> Shown {
    show(workspace, &Page::View(View::Contact), &Options::new())
}

fn statuses(workspace: &mut Workspace) -> Vec<String> {
    people(workspace).table("people").unwrap().rows.iter().map(|row| row.cells[2].raw()).collect()
}

#[test]
fn people_are_marked_excused_and_taken_out_of_the_log_again() {
    let (mut workspace, none) = (site(&[]), Options::new());
    let table = people(&mut workspace).table("people").unwrap().clone();
    let [ann, bob] = [0, 1].map(|row| match table.rows[row].link(2, &table.columns[2]) {
        Some(Action::Open(page)) => page,
        other => panic!("{other:?}"),
    });
    let marking = show(&mut workspace, &ann, &none).button("Mark as contacted");
    apply(&mut workspace, marking);
    let past = show(&mut workspace, &bob, &options(&[("excuse.until.bob", "2026-03-01")]));
    assert!(past.button("Excuse").is_none() && past.error("No message before").unwrap().contains("after 2026-03-09"));
    let excusing = show(&mut workspace, &bob, &options(&[("excuse.until.bob", "2026-05-01")])).button("Excuse");
    apply(&mut workspace, excusing);
    assert_eq!(statuses(&mut workspace), ["Paused until 16 Mar 2026", "Excused until 1 May 2026", "Due"]);
    assert!(people(&mut workspace).button("Download 1 message").is_some());

    let history = show(&mut workspace, &bob, &none).table("contact_history").unwrap().clone();
    apply(&mut workspace, history.rows[0].link(2, &history.columns[2]));
    let marking = people(&mut workspace).button("Mark all as contacted");
    apply(&mut workspace, marking);
    assert_eq!(statuses(&mut workspace), ["Paused until 16 Mar 2026"; 3]);
    workspace.take_back(workspace.edits() - 1);
    assert_eq!(statuses(&mut workspace), ["Paused until 16 Mar 2026", "Due", "Due"]);
}

#[test]
fn all_drafts_are_handed_over_only_once_they_have_addresses() {
    let mut workspace = site(&[]);
    let Some(Action::Download(digests)) = people(&mut workspace).button("Download 3 messages") else { panic!() };
    for (domain, is_given) in [("", false), ("example.org", true)] {
        set(&mut workspace, "mail.domain", domain);
        assert_eq!(people(&mut workspace).prose().contains("no addresses yet"), !is_given);
        for what in [&digests, &Download::AllNotices] {
            let file = export::download(&workspace.scope(&Filter::default()), what, &Options::new(), MONDAY);
            assert_eq!(file.err().is_some_and(|why| why.contains("Mail domain")), !is_given);
        }
    }
}

#[test]
fn what_was_noted_of_the_sample_goes_with_it() {
    let (mut workspace, mut upload) = (Workspace::default(), Upload::new(Source::SAMPLE_UPLOAD, 1));
    let mut export = std::io::Cursor::new(crate::sacct(&crate::planted(1)));
    import::read("sacct.txt", &mut export, &Default::default(), &mut |event| workspace.accept(&mut upload, 0, event));
    workspace.commit(upload);
    let marking = people(&mut workspace).button("Mark all as contacted");
    apply(&mut workspace, marking);
    assert!(log::write(workspace.settings()).contains("ann"));
    workspace.remove(workspace.sources()[0].id);
    assert!(!log::write(workspace.settings()).contains("ann"));
}
