//! Groups travel under aliases. Names, addresses and budgets do not travel.

use idletally::query::{self, Measure, Query};

use super::*;

/// The allocated GPU-hours of each value of each of the organization's columns.
fn groups(workspace: &mut Workspace) -> Vec<(String, f64)> {
    let (scope, mut all) = (workspace.scope(&Filter::default()), Vec::new());
    for by in scope.org_dimensions() {
        let question = Query::new(&[Measure::AllocatedGpuHours], &[by]);
        let answer = idletally::export::query::json(&scope, &question, &query::run(&scope, &question).unwrap());
        for row in answer["rows"].as_array().unwrap() {
            let name = format!("{} {}", by.key(), row[by.key()].as_str().unwrap());
            all.push((name, row["allocated_gpu_hours"].as_f64().unwrap()));
        }
    }
    all.sort_by(|a, b| a.1.total_cmp(&b.1));
    all
}

#[test]
fn the_recipient_has_the_groups_hours_and_the_key_gives_their_names_back() {
    let expected = [("group zqxold", 1.0), ("group zqxnew", 3.0), ("group zqxteam", 4.0), ("zqxcolumn zqxfloor", 8.0)];
    for shifts_times in [false, true] {
        let policy = Policy { shifts_times, ..Policy::default() };
        let (zip, written) = share(&mut load(&marked::with_organization()), &Filter::default(), &policy);
        let mut recipient = open(&zip);
        assert_eq!(Vec::from_iter(groups(&mut recipient).iter().map(|own| own.1)), expected.map(|own| own.1));
        assert!(recipient.scope(&Filter::default()).diagnostics().iter().all(|own| own.code != Code::MixedBundle));
        recipient.load("key.json", written.key_file.as_bytes());
        assert_eq!(groups(&mut recipient), expected.map(|(name, hours)| (name.to_owned(), hours)));
    }
}

#[test]
fn no_policy_lets_a_name_an_address_or_somebody_unselected_leave() {
    let keeping = Policy { kept: Category::ALL.to_vec(), ..Policy::default() };
    let (zip, _) = share(&mut load(&marked::with_organization()), &only(Dimension::User, "zqxuser0"), &keeping);
    let text = all_text(&zip);
    for secret in ["zqxperson", "@", "zqxold", "zqxcolumn", "zqxfloor", "zqxuser1", "zqxabsent", "98765", "2019"] {
        assert!(!text.contains(secret), "{secret}: {text}");
    }
}

#[test]
fn the_scan_finds_a_real_name_in_the_organization() {
    let (zip, written) = write(&mut load(&marked::with_organization()), &Filter::default(), &Policy::default(), 1);
    let key: Value = serde_json::from_str(&written.key_file).unwrap();
    for name in ["zqxold", "zqxfloor", "zqxcolumn"] {
        let alias = key["aliases"].as_object().unwrap().iter().find(|pair| pair.1 == name).expect(name).0;
        let mut out = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (member, text) in members(&zip) {
            out.start_file(member, zip::write::SimpleFileOptions::DEFAULT).unwrap();
            out.write_all(text.replace(alias, name).as_bytes()).unwrap();
        }
        let receipt = bundle::verify(&mut out.finish().unwrap(), &written.claim);
        assert!(receipt.failures().any(|text| text.contains(name)), "{name}");
    }
}
