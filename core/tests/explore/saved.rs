//! Questions that are kept with the settings.

use idletally::report::Action;
use idletally::settings::{Change, Settings, write_yaml};
use idletally::{Filter, Workspace};

use crate::common::screen::Shown;
use crate::common::{fixture, load};
use crate::{EXPLORE, JOBS, question, rows};

fn press(workspace: &mut Workspace, options: &mut idletally::report::Options, label: &str) {
    match Shown::of(&workspace.scope(&Filter::default()), &EXPLORE, options).button(label) {
        Some(Action::Set(change)) => workspace.change(change).unwrap(),
        Some(Action::Choose(chosen)) => options.extend(chosen),
        other => panic!("{label}: {other:?}"),
    }
}

#[test]
fn a_question_is_saved_reopened_from_the_file_and_removed() {
    let name = "Ann's: \"v1.2\" # <b>";
    let mut options = question("allocated_gpu_hours,jobs", "user,state", "job_name~\"my run\" gpus<2");
    options.insert("explore.name".to_owned(), name.to_owned());
    let mut first = load(&[JOBS]);
    press(&mut first, &mut options, "Save question");

    let (mut second, mut options) = (load(&[JOBS, &write_yaml(first.settings())]), question("cpu_hours", "", ""));
    assert_eq!(second.settings(), first.settings());
    press(&mut second, &mut options, name);
    assert_eq!(rows(&Shown::of(&second.scope(&Filter::default()), &EXPLORE, &options)), ["ann FAILED 4 1"]);
    press(&mut second, &mut options, &format!("Remove “{name}”"));
    assert_eq!(second.settings(), &Settings::default());
    assert!(!write_yaml(second.settings()).contains("questions"));
}

#[test]
fn a_stored_file_with_questions_opens() {
    let mut workspace = load(&[JOBS.as_bytes(), &fixture("settings/version-1-questions.yaml")]);
    let mut options = Default::default();
    for (name, expected) in [("Failed hours, by user", "ann 4 1"), ("v1.2: all jobs", "4")] {
        press(&mut workspace, &mut options, name);
        assert_eq!(rows(&Shown::of(&workspace.scope(&Filter::default()), &EXPLORE, &options)), [expected]);
    }
    Settings::default().as_changes().into_iter().for_each(|change| workspace.change(change).unwrap());
    assert_eq!(workspace.settings().questions, []);
}

#[test]
fn a_question_that_the_form_cannot_hold_is_refused() {
    for (name, arguments) in [
        ("a", "--by user"),
        ("a", "--measure jobs --by user,day,node"),
        ("a", "--measure jobs --top 3"),
        ("<<", "--measure jobs"),
    ] {
        assert!(
            Settings::default().apply(&Change::new(format!("questions.{name}"), arguments)).is_err(),
            "{arguments}"
        );
    }
}
