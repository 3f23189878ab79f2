//! A key opens its own bundles, and no other.

use idletally::report::{JobList, JobQuery, Options, Page, Prepared, Purpose, View, ViewOption};

use super::*;

fn bundle_of(files: &Files, policy: &Policy, key: u8) -> (Vec<u8>, Written) {
    write(&mut load(files), &Filter::default(), policy, key)
}

fn wrong_key(workspace: &mut Workspace) -> Option<String> {
    let diagnostics = workspace.scope(&Filter::default()).diagnostics();
    diagnostics.iter().find(|found| found.code == Code::WrongKey).map(ToString::to_string)
}

fn key_id(written: &Written) -> String {
    serde_json::from_str::<Value>(&written.key_file).unwrap()["key_id"].as_str().unwrap().to_owned()
}

/// From the alias table.
fn alias_of(written: &Written, original: &str) -> String {
    let row = written.alias_table.lines().find(|row| row.ends_with(&format!(",{original}"))).unwrap();
    row.split(',').nth(1).unwrap().to_owned()
}

/// The users of the jobs that a search finds.
fn found(workspace: &mut Workspace, search: &str) -> Vec<String> {
    let query = JobQuery { search: search.to_owned(), columns: vec!["user".to_owned()], ..JobQuery::default() };
    let scope = workspace.scope(&Filter::default());
    JobList::new(&scope, &query).rows(&scope, 0, 10).rows.iter().map(|row| row.cells[0].raw()).collect()
}

#[test]
fn another_bundles_key_is_refused_in_either_order_and_both_are_named() {
    let [(zip, own), (_, other)] = [1, 2].map(|key| bundle_of(&marked::sacct(), &Policy::default(), key));
    let files = [("march.zip", &zip[..]), ("april.key.json", other.key_file.as_bytes())];
    for order in [[0, 1], [1, 0]] {
        let mut workspace = Workspace::default();
        order.into_iter().for_each(|index| workspace.load(files[index].0, files[index].1));
        let refusal = wrong_key(&mut workspace).unwrap();
        for part in ["march.zip", "april.key.json", &key_id(&own), &key_id(&other)] {
            assert!(refusal.contains(part), "{refusal}");
        }
        assert_eq!(report::Header::of(&workspace.scope(&Filter::default())).refusals.len(), 1);
        // Without the bundle, it is a key like any other.
        let members = workspace.sources().iter().filter(|source| source.report.name.starts_with("march.zip"));
        Vec::from_iter(members.map(|source| source.id)).into_iter().for_each(|id| workspace.remove(id));
        assert_eq!(wrong_key(&mut workspace), None);
    }
    #[cfg(feature = "cli")]
    assert!(command(&files, "analyze march.zip april.key.json", 3).1.contains("march.zip was made with key"));
}

#[test]
fn a_reused_key_opens_all_its_bundles_under_names_that_match() {
    let (first, old) = bundle_of(&marked::sacct(), &Policy::default(), 1);
    let mut site = load(&marked::kubernetes());
    site.load("key.json", old.key_file.as_bytes());
    let (second, new) = write(&mut site, &Filter::default(), &Policy { reuses_key: true, ..Policy::default() }, 2);
    for (zip, name) in [(first, "zqxuser0"), (second, "zqxspace0")] {
        let mut workspace = open(&zip);
        workspace.load("key.json", new.key_file.as_bytes());
        assert_eq!(wrong_key(&mut workspace), None);
        assert!(analysis(&mut workspace, &Filter::default()).to_string().contains(name));
    }
    let names = |own: &Written| [Prepared::Bundle, Prepared::Key].map(|file| own.claim.file_name(file));
    let (id, [zip, key]) = (key_id(&old), names(&new));
    assert_eq!(names(&old), [format!("bundle-{id}.zip"), format!("bundle-{id}.key.json")]);
    assert!(zip.starts_with(&format!("bundle-{id}-")) && zip.replace(".zip", ".key.json") == key);
}

#[test]
fn a_bundle_that_names_no_key_is_matched_by_its_aliases() {
    let (released_zip, released_key) = (fixture("bundle-v1/bundle.zip"), fixture("bundle-v1/key.json"));
    let (zip, written) = bundle_of(&marked::joined(true), &Policy::default(), 1);
    for (zip, key, is_refused) in [
        (&released_zip, &released_key[..], false),
        (&released_zip, written.key_file.as_bytes(), true),
        (&zip, &released_key[..], true),
    ] {
        let mut workspace = open(zip);
        workspace.load("key.json", key);
        assert_eq!(wrong_key(&mut workspace).is_some_and(|text| text.contains("bundle.zip")), is_refused);
    }
}

#[test]
fn a_bundle_with_a_selection_and_its_key_still_open() {
    let mut workspace = open(&fixture("bundle-v1/selection.zip"));
    workspace.load("key.json", &fixture("bundle-v1/selection.key.json"));
    let period = Some(Period { from: START, to: START + 3600 });
    let filter = workspace.opening_filter();
    assert_eq!(filter, Filter { period, ..only(Dimension::User, "ann") });
    // One GPU at a peak of 0 for the hour, believed on the word of a job that is not in the bundle.
    assert_eq!(analysis(&mut workspace, &filter)["waste"]["gpu_hours"], 1.0);
}

#[test]
fn with_the_key_search_and_filters_take_either_name() {
    let text = "JobID|User|NodeList|Elapsed|AllocTRES\n4711|u1|n[1-2]|01:00:00|gres/gpu=1\n\
        4712_3|u10|n10|01:00:00|gres/gpu=2\n";
    let files = vec![("jobs.txt".to_owned(), text.to_owned())];
    let (zip, written) = bundle_of(&files, &Policy::default(), 1);
    let alias = |original: &str| alias_of(&written, original);
    for mut workspace in [open(&zip), load(&files)] {
        workspace.load("key.json", written.key_file.as_bytes());
        for search in [alias("u1"), alias("u1")[5..].to_uppercase(), alias("n1"), alias("4711"), "4711".to_owned()] {
            assert_eq!(found(&mut workspace, &search), ["u1"], "{search}");
        }
        for search in ["u10".to_owned(), alias("u10"), "4712_3".to_owned(), alias("4712") + "_3"] {
            assert_eq!(found(&mut workspace, &search), ["u10"], "{search}");
        }
        for (name, kind) in [("u1", "User"), ("n1", "Node"), ("4711", "Job")] {
            for search in [name.to_owned(), alias(name)] {
                let options = Options::from([ViewOption::Search.set(&search)]);
                let screen = report::screen(&workspace.scope(&Filter::default()), &Page::Search, &options);
                let first = &report::tables(&screen.sections).next().expect(&search).rows[0].cells;
                // A bundle's jobs keep their new numbers, even with the key.
                assert!(
                    first[0].raw() == name || kind == "Job" && first[0].raw() == alias(name),
                    "{search}: {first:?}"
                );
                assert_eq!(first[1].raw(), kind, "{search}");
            }
        }
        for name in ["u10".to_owned(), alias("u10")] {
            assert_eq!(analysis(&mut workspace, &only(Dimension::User, &name))["jobs"]["gpu_hours"], 2.0);
        }
    }
    #[cfg(feature = "cli")]
    {
        let files = [("b.zip", &zip[..]), ("k.json", written.key_file.as_bytes())];
        let query = format!("query b.zip k.json --by user --measure jobs --format csv --where user={}", alias("u10"));
        assert_eq!(command(&files, &query, 0).0, "user,jobs\nu10,1\n");
    }
}

#[test]
fn the_key_alone_looks_up_names_and_job_ids() {
    let (_, written) = bundle_of(&marked::sacct(), &Policy::default(), 1);
    let mut workspace = Workspace::default();
    workspace.load("key.json", written.key_file.as_bytes());
    let scope = workspace.scope(&Filter::default());
    assert!(View::Share.applies(&scope));
    for original in ["zqxuser1", "7654321"] {
        let pair = [alias_of(&written, original), original.to_owned()];
        for typed in &pair {
            let options = Options::from([ViewOption::AliasSearch.set(typed)]);
            let sections = report::build(&scope, &Page::View(View::Share), &options, Purpose::Screen);
            let rows = &report::tables(&sections).next().unwrap().rows;
            assert!(rows.iter().any(|row| [row.cells[1].raw(), row.cells[2].raw()] == pair), "{typed}: {rows:?}");
        }
    }
}

#[test]
fn aggregates_get_their_names_back() {
    let rows: String = (0..5).map(|user| format!("user{user}|physics|01:00:00|2\n")).collect();
    let files = vec![("jobs.txt".to_owned(), "User|Account|Elapsed|AllocCPUS\n".to_owned() + &rows)];
    let policy = Policy { is_aggregates_only: true, ..Policy::default() };
    let [(zip, own), (_, other)] = [1, 2].map(|key| bundle_of(&files, &policy, key));
    for (key, group) in [(&own, "physics".to_owned()), (&other, alias_of(&own, "physics"))] {
        let mut workspace = open(&zip);
        workspace.load("key.json", key.key_file.as_bytes());
        assert_eq!(analysis(&mut workspace, &Filter::default())["tables"]["aggregates"]["rows"][1]["group"], *group);
        assert_eq!(wrong_key(&mut workspace).is_none(), group == "physics");
    }
}
