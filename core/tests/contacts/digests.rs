//! The messages, as another mail parser reads them.

use std::collections::BTreeSet;

use fastrand::Rng;
use idletally::export::bundle::{self, Policy};
use idletally::export::mail;
use idletally::{Filter, Workspace};
use mailparse::MailHeaderMap;

use crate::common::{fixture, load, set};
use crate::{MONDAY, alerts, fields, job, sacct, site, week};

struct Message {
    name: String,
    /// To, Cc and Subject.
    headers: [String; 3],
    body: String,
}

fn digests(workspace: &mut Workspace, filter: &Filter) -> Vec<Message> {
    let files = mail::digests(&workspace.scope(filter), MONDAY).unwrap();
    let read = |file: idletally::export::File| {
        let parsed = mailparse::parse_mail(&file.bytes).unwrap();
        let headers = ["To", "Cc", "Subject"].map(|name| parsed.headers.get_first_value(name).unwrap_or_default());
        Message { headers, body: parsed.get_body().unwrap().replace("\r\n", "\n"), name: file.name.clone() }
    };
    files.into_iter().filter(|file| file.name.starts_with("notice")).map(read).collect()
}

#[test]
fn each_person_gets_one_message_with_at_most_one_request() {
    let mut workspace = load(&[fixture("jobstats-week/sacct.txt")]);
    let report = alerts(&mut workspace, &Filter::default());
    let due = report["alerts"].as_array().unwrap().iter().flat_map(|alert| alert["due"].as_array().unwrap());
    let due: Vec<String> = due.map(|user| format!("notice-{}.eml", user.as_str().unwrap())).collect();
    let messages = digests(&mut workspace, &Filter::default());
    assert!(messages.len() < due.len() && messages.len() == report["people"].as_array().unwrap().len());
    assert_eq!(BTreeSet::from_iter(messages.iter().map(|own| &own.name)), BTreeSet::from_iter(&due));
    let requests: BTreeSet<usize> = messages.iter().map(|own| own.body.matches("#SBATCH").count()).collect();
    assert_eq!(requests.last(), Some(&1));
}

#[test]
fn the_largest_matter_comes_first_and_the_ledger_ranks_the_people() {
    // ann: 60 hours at 0%, and 60 × 62 unused hours of limit. bob has no waste, and 95% of 100 hours unused.
    let mut jobs = Vec::from_iter((0..6).map(|day| job("ann", day, 10, &[90.0, 90.0, 90.0, 0.0])));
    jobs.extend((0..5).map(|day| job("bob", day, 20, &[5.0])));
    let mut workspace = load(&[sacct(&jobs)]);
    let people = alerts(&mut workspace, &Filter::default())["people"].clone();
    assert_eq!(fields(&people, "user waste_gpu_hours"), ["ann 60", "bob 0"]);
    let body = digests(&mut workspace, &Filter::default()).remove(0).body;
    let places = [
        "Of the 240 GPU-hours",
        "60 did no work",
        "1. ",
        "showed no use",
        "700001",
        "Jobstats",
        "of the time",
        "--gres=gpu:3",
    ];
    assert!(places.map(|text| body.find(text).unwrap_or_else(|| panic!("{text} in {body}"))).is_sorted(), "{body}");
    assert!(!body.contains("--time"), "{body}");
}

#[test]
fn no_message_holds_another_persons_job_or_name() {
    let mut messages = 0;
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let users = ["zqa", "zqb", "zqc", "zqd", "zqe"];
        let mut random = |_| {
            let percents = Vec::from_iter((0..rng.usize(1..5)).map(|_| [0.0, 0.0, 5.0, 90.0][rng.usize(..4)]));
            job(users[rng.usize(..5)], rng.i64(0..7), rng.i64(1..20), &percents)
        };
        let mut jobs: Vec<_> = (0..60).map(&mut random).collect();
        // Advice goes by the names of jobs, which people share.
        jobs.iter_mut().step_by(2).for_each(|job| job.name = "train".to_owned());
        let terms =
            users.iter().take(seed as usize % 4).map(|&user| (idletally::Dimension::User, user.to_owned())).collect();
        for Message { name, headers, body } in digests(&mut load(&[sacct(&jobs)]), &Filter { period: None, terms }) {
            let text = headers.join("\n") + &body;
            let (own, others): (Vec<_>, Vec<_>) =
                jobs.iter().zip(700_001..).partition(|(job, _)| name.contains(&job.user));
            assert!(own.iter().any(|(_, id)| text.contains(&id.to_string())), "{text}");
            assert!(
                !others.iter().any(|(job, id)| text.contains(&job.user) || text.contains(&id.to_string())),
                "{text}"
            );
            messages += 1;
        }
    }
    assert!(messages > 40, "{messages}");
}

#[test]
fn the_organization_gives_names_addresses_and_the_manager_of_a_repeat() {
    let organization = "user,name,email,manager_email,group\ncy,Cy Ñandú,c.n@lab.example,head@lab.example,Optics\n\
        ann,Ann,a@lab.example,head@lab.example,Optics\n";
    let log =
        r#"{"format": "idletally-contacts", "version": 1, "entries": [{"user": "cy", "contacted": "2026-03-02"}]}"#;
    let mut workspace = site(&[organization, log]);
    let addressed = |workspace: &mut Workspace| {
        Vec::from_iter(digests(workspace, &week(0)).iter().map(|own| own.headers[..2].join(" ")))
    };
    assert_eq!(addressed(&mut workspace), ["<a@lab.example> ", "<bob@example.org> ", "<c.n@lab.example> "]);
    set(&mut workspace, "mail.copy_manager", "true");
    assert_eq!(
        addressed(&mut workspace),
        ["<a@lab.example> ", "<bob@example.org> ", "<c.n@lab.example> <head@lab.example>"]
    );
    let body = digests(&mut workspace, &week(0)).remove(2).body;
    assert!(body.starts_with("Hello Cy Ñandú,\n") && body.contains("We last wrote on 2 Mar 2026."), "{body}");
}

#[test]
fn a_shifted_bundle_with_its_key_gives_no_draft_and_records_nobody() {
    for (shifts_times, expected) in [(false, 1), (true, 0)] {
        let (mut zip, policy) = (Vec::new(), Policy { shifts_times, ..Policy::default() });
        let written = bundle::write(&site(&[]).scope(&Filter::default()), &policy, [7; 32], &mut zip).unwrap();
        let mut workspace = load(&[zip, written.key_file.into_bytes()]);
        assert_eq!(
            digests(&mut workspace, &Filter::default()).iter().filter(|own| own.name == "notice-cy.eml").count(),
            expected
        );
        let scope = workspace.scope(&Filter::default());
        assert_eq!(idletally::export::about::text(&scope).contains("dates are shifted"), shifts_times);
        assert_eq!(idletally::report::Header::of(&scope).summary.ends_with("(shifted)"), shifts_times);
        assert_eq!(mail::notice(&scope, crate::ZERO, "cy", MONDAY).is_err(), shifts_times);
        assert_eq!(idletally::alerts::log::recording(&scope).unwrap().value == "[]", shifts_times);
        let warnings = idletally::alerts::summary::unaddressed(&scope).join(" ");
        assert_eq!(warnings.contains("false dates"), shifts_times);
    }
}

#[test]
fn every_job_in_a_notice_of_waste_has_its_hours_whatever_its_place_in_the_export() {
    let hours = [5, 9, 7, 11, 6];
    let jobs = Vec::from_iter(hours.into_iter().zip(0..).map(|(hours, day)| job("ann", day, hours, &[90.0, 0.0])));
    let file =
        mail::notice(&load(&[sacct(&jobs)]).scope(&Filter::default()), "wasted-gpu-hours", "ann", MONDAY).unwrap();
    let body = mailparse::parse_mail(&file.bytes).unwrap().get_body().unwrap();
    let rows = body.lines().filter(|line| line.trim().starts_with("70000"));
    let wasted = Vec::from_iter(rows.map(|line| line.split_whitespace().last().unwrap()));
    assert_eq!(wasted, ["11.0", "9.0", "7.0", "6.0", "5.0"]);
}

fn message_about(jobs: &[crate::Job], filter: &Filter) -> String {
    digests(&mut load(&[sacct(jobs)]), filter).remove(0).body
}

/// Sixty hours at 0%, from 2 to 7 March.
fn unused_gpus() -> Vec<crate::Job> {
    Vec::from_iter((0..6).map(|day| job("ann", day, 10, &[90.0, 0.0])))
}

#[test]
fn the_same_waste_is_told_once_and_only_beside_its_jobs() {
    let body = message_about(&unused_gpus(), &Filter::default());
    assert!(body.contains("showed no use") && !body.contains("for long runs"), "{body}");
    // Two hours of waste are too few for an alert, so only the time limits are shown.
    let mut jobs = Vec::from_iter((0..6).map(|day| job("ann", day, 5, &[90.0; 4])));
    jobs.push(job("ann", 6, 2, &[0.0]));
    let body = message_about(&jobs, &Filter::default());
    assert!(body.contains("of the time") && !body.contains("did no work"), "{body}");
}

#[test]
fn a_message_says_where_it_covers_less_than_it_seems_to() {
    let march = Filter { period: idletally::time::Period::named("2026-03", &Default::default()), terms: Vec::new() };
    let of_partition = Filter { period: None, terms: vec![(idletally::Dimension::Partition, "gpu".to_owned())] };
    for (filter, is_cut, is_filtered) in
        [(march, true, false), (of_partition, false, true), (Filter::default(), false, false)]
    {
        let body = message_about(&unused_gpus(), &filter);
        assert_eq!(body.contains("Our records end on 7 Mar 2026."), is_cut, "{body}");
        assert_eq!(body.contains("that the jobs that we looked at held"), is_filtered, "{body}");
        let warning = idletally::alerts::log::postdating(&load(&[sacct(&unused_gpus())]).scope(&filter));
        assert_eq!(warning.is_some_and(|text| text.contains("dated 1 Apr 2026")), is_cut);
    }
}

#[test]
fn waste_without_a_corrected_request_gets_its_common_causes() {
    // The light work is the larger matter, and comes first.
    let jobs = Vec::from_iter((0..6).map(|day| job("ann", day, 20, &[5.0, 5.0, 5.0, 0.0])));
    let alerts = "version: 1\nalerts:\n  wasted-gpu-hours:\n  low-gpu-efficiency:\n    absolute_thres_hours: 1\n";
    let mut workspace = load(&[sacct(&jobs), alerts.to_owned()]);
    let body = digests(&mut workspace, &Filter::default()).remove(0).body;
    assert!(body.contains("2. Wasted GPU-hours"), "{body}");
    assert!(body.contains("What could help\n\nCommon causes are a job that hangs"), "{body}");
}
