//! What a loaded bundle changes in the reports, and what its receipt tells.

use idletally::alerts::summary;
use idletally::export::{mail, text};

use super::*;

fn running() -> Files {
    let summary = marked::summary(&json!({ "gpus": 1, "nodes": { "n1": { "gpu_utilization": { "0": 0 } } } }));
    let header = "JobID|User|State|Start|ElapsedRaw|AllocTRES|AdminComment";
    vec![("jobs.txt".to_owned(), format!("{header}\n1001|ann|RUNNING|{START}|108000|cpu=1,gres/gpu=1|{summary}\n"))]
}

fn is_mixed(workspace: &mut Workspace) -> bool {
    workspace.scope(&Filter::default()).diagnostics().iter().any(|found| found.code == Code::MixedBundle)
}

#[test]
fn renumbered_jobs_get_no_commands() {
    for is_kept in [false, true] {
        let policy = Policy { kept: Vec::from_iter(is_kept.then_some(Category::JobId)), ..Policy::default() };
        let (zip, written) = share(&mut load(&running()), &Filter::default(), &policy);
        let mut workspace = open(&zip);
        workspace.change(Change::new("mail.domain", "example.org")).unwrap();
        assert!(summary::unaddressed(&workspace.scope(&Filter::default()))[0].contains("key file"));
        workspace.load("key.json", written.key_file.as_bytes());
        workspace
            .change(Change::new("alerts.zero-util-gpu-hours.email_template", "<TABLE>\n<JOBSTATS>\n<SCANCEL>"))
            .unwrap();
        let scope = workspace.scope(&Filter::default());
        let file = mail::notice(&scope, "zero-util-gpu-hours", "ann", START).unwrap();
        let notice = mailparse::parse_mail(&file.bytes).unwrap().get_body().unwrap();
        let page = report::Page::View(report::View::Alerts);
        let view = text::sections(&report::build(&scope, &page, &Default::default(), report::Purpose::Screen));
        assert_eq!(notice.contains("$ jobstats"), is_kept, "{notice}");
        for text in [notice, view, summary::text(&scope)] {
            assert_eq!(
                (text.contains("scancel"), text.contains("IDs are the bundle's")),
                (is_kept, !is_kept),
                "{text}"
            );
        }
        assert_eq!(summary::json(&scope)["job_ids_renumbered"], !is_kept);
    }
}

#[test]
fn a_bundle_beside_other_records_raises_a_warning() {
    let files = marked::joined(true);
    let policy = Policy { includes_prices: true, ..Policy::default() };
    let (zip, written) = share(&mut load(&files), &Filter::default(), &policy);
    let mut alone = open(&zip);
    alone.load("key.json", written.key_file.as_bytes());
    assert!(!is_mixed(&mut alone) && !is_mixed(&mut load(&members(&zip))));
    for (name, bytes) in files.iter().map(|file| (&*file.0, file.1.as_bytes())).chain([("bundle.zip", &zip[..])]) {
        let mut workspace = open(&zip);
        workspace.load(name, bytes);
        let report = text::report(&workspace.scope(&Filter::default()), &Default::default());
        assert!(is_mixed(&mut workspace) && report.contains("counts twice"), "{name}");
    }
}

#[test]
fn the_receipt_speaks_in_words_and_names_the_risk_of_a_local_period() {
    let filter = Filter { period: Some(Period { from: START, to: START + 7200 }), terms: Vec::new() };
    for (zone, is_at_risk) in [("UTC", false), ("Europe/Helsinki", true)] {
        let mut workspace = load(&running());
        workspace.change(Change::new("timezone", zone)).unwrap();
        let (zip, written) = share(&mut workspace, &filter, &Policy::default());
        let receipt = bundle::verify(&mut Cursor::new(zip), &written.claim);
        assert_eq!(text::sections(&receipt.sections).contains("zone's offset"), is_at_risk);
        let totals = report::tables(&receipt.sections).find(|table| table.name == "bundle_totals").unwrap();
        let rows: Vec<_> = totals.rows.iter().map(|row| [row.cells[0].raw(), row.cells[1].raw()]).collect();
        for row in [["Jobs: records", "1"], ["Jobs: GPU-hours at 0%", "2"], ["User no. 1 by GPU-hours", "2"]] {
            assert!(rows.iter().any(|own| *own == row), "{rows:?}");
        }
        assert!(rows.iter().all(|row| !row[0].contains('_')), "{rows:?}");
    }
}
