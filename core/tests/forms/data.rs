//! The Data view and its remedies.

use idletally::import::{self, ReadOptions};
use idletally::report::{Action, Page, View};
use idletally::{Source, Upload, Workspace};

use crate::common::{fixture, load};
use crate::show;

const DATA: Page = Page::View(View::Data);

#[test]
fn files_of_one_name_are_removed_by_their_dates() {
    let mut workspace = Workspace::default();
    for (id, month) in [(1, 1), (2, 2), (3, 3), (4, 3)] {
        let row = format!("{id}|2026-0{month}-02T10:00:00|2026-0{month}-04T10:00:00|2-00:00:00");
        workspace.load("sacct.txt", format!("JobID|Start|End|Elapsed\n{row}\n").as_bytes());
    }
    let shown = show(&mut workspace, DATA, &[]);
    let ends = ["Jan 2026)", "Feb 2026)", "Mar 2026), 1 of 2", "Mar 2026), 2 of 2"];
    for (source, end) in workspace.sources().iter().zip(ends) {
        assert_eq!(shown.button(&format!("Remove sacct.txt (2–4 {end}")), Some(Action::Remove(source.id)), "{end}");
    }
}

#[test]
fn only_a_file_that_can_be_read_again_is_offered_for_inspection() {
    let (name, bytes) = idletally::sample::files(1).swap_remove(0);
    for (id, is_offered) in [(Source::SAMPLE_UPLOAD, false), (7, true)] {
        let (mut workspace, mut upload) = (Workspace::default(), Upload::new(id, 1));
        let mut accept = |event| workspace.accept(&mut upload, 0, event);
        import::read_stream(&name, &mut &bytes[..], &ReadOptions::default(), &mut accept);
        workspace.commit(upload);
        let shown = show(&mut workspace, DATA, &[("data.part", "inspect")]);
        assert!(shown.prose().contains("first rows"));
        assert_eq!(shown.button("Inspect every row").is_some(), is_offered);
    }
}

/// All that the Data view and the first jobs' pages say.
fn remedies(export: &[u8], jobs: u32) -> String {
    let mut workspace = load(&[export]);
    let parts = ["files", "analyses"].map(|part| format!("{:?}", show(&mut workspace, DATA, &[("data.part", part)]).0));
    let pages =
        (0..jobs).map(|place| format!("{:?}", show(&mut workspace, Page::Job(place), &[]).table("job_figures")));
    pages.chain(parts).collect()
}

#[test]
fn only_an_export_without_steps_is_told_about_them() {
    let with_steps = remedies(&fixture("slurm-22.05/full_P_D.txt"), 200);
    assert!(with_steps.contains("Unmeasured: the job has no step.") && !with_steps.contains(" -X"));
    assert!(remedies(&fixture("slurm-22.05/full_P_D_X.txt"), 0).contains("Export without -X."));
    let no_usage = "JobID|State|Elapsed|AllocCPUS|ReqMem|NTasks\n1|COMPLETED|01:00:00|2|1G|\n";
    let batch = "1.batch|COMPLETED|01:00:00|2||1\n";
    assert!(remedies(no_usage.as_bytes(), 1).contains("needs MaxRSS, exported without -X."));
    let text = remedies(format!("{no_usage}{batch}").as_bytes(), 1);
    assert!(text.contains("needs MaxRSS.") && text.contains("needs TotalCPU.") && !text.contains(" -X"));
}

#[test]
fn one_of_many_files_is_chosen_and_then_removed() {
    let mut workspace = Workspace::default();
    for day in 1..=30 {
        workspace.load(
            &format!("day{day}"),
            format!("JobID|Start|Elapsed\n{day}|{}|01:00:00\n", 1_772_000_000 + day * 86_400).as_bytes(),
        );
    }
    assert_eq!(show(&mut workspace, DATA, &[]).button("Remove day17"), None);
    let shown = show(&mut workspace, DATA, &[("data.file", "day17")]);
    assert_eq!(shown.button("Remove day17"), Some(Action::Remove(workspace.sources()[16].id)));
}
