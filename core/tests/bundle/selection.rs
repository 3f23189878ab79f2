//! A bundle opens on what its sender selected, with the sender's figures.

use super::*;

const DAY: i64 = 86_400;

fn during(from: i64, seconds: i64) -> Filter {
    Filter { period: Some(Period { from, to: from + seconds }), terms: Vec::new() }
}

/// What a recipient sees who has nothing but the zip.
fn as_received(zip: &[u8]) -> Value {
    let mut workspace = open(zip);
    let filter = workspace.opening_filter();
    analysis(&mut workspace, &filter)
}

#[track_caller]
fn assert_same(sent: &Value, received: &Value, paths: &[&str]) {
    for path in paths {
        let [sent, received] = [sent, received].map(|report| report.pointer(path).and_then(Value::as_f64).expect(path));
        assert!((sent - received).abs() <= 1e-4 * sent, "{path}: sent {sent}, received {received}");
    }
}

fn from_fixtures(paths: &[&str]) -> Workspace {
    let mut workspace = Workspace::default();
    paths.iter().for_each(|path| workspace.load(path, &fixture(path)));
    workspace
}

fn shared_nodes() -> Workspace {
    from_fixtures(&["faults/shared-nodes/sacct.txt.gz", "faults/shared-nodes/util.csv.gz"])
}

fn is_beyond(workspace: &mut Workspace, filter: &Filter) -> bool {
    workspace.scope(filter).diagnostics().iter().any(|found| found.code == Code::BeyondBundle)
}

/// The GPU-hours of the week's export within a period, from its Start, End and AllocTRES.
fn hours_of_week(period: Period) -> f64 {
    let text = String::from_utf8(fixture("jobstats-week/sacct.txt")).unwrap();
    let rows: Vec<Vec<&str>> = text.lines().map(|line| line.split('|').collect()).collect();
    let [start, end, tres] =
        ["Start", "End", "AllocTRES"].map(|name| rows[0].iter().position(|own| *own == name).unwrap());
    let seconds = |row: &Vec<&str>| {
        let gpus: i64 = row[tres].split(',').find_map(|own| own.strip_prefix("gres/gpu="))?.parse().ok()?;
        let [from, to] = [start, end].map(|column| idletally::time::Zone::default().parse(row[column]));
        Some(gpus * Period { from: from?, to: to? }.intersect(period).seconds())
    };
    rows[1..].iter().filter(|row| !row[0].contains('.')).filter_map(seconds).sum::<i64>() as f64 / 3600.0
}

#[test]
fn a_bundle_opens_on_the_senders_period_and_totals() {
    let filter = during(START + DAY, 2 * DAY);
    let hours = hours_of_week(filter.period.unwrap());
    for shifts_times in [false, true] {
        let mut site = from_fixtures(&["jobstats-week/sacct.txt"]);
        let (zip, _) = share(&mut site, &filter, &Policy { shifts_times, ..Policy::default() });
        let received = as_received(&zip);
        assert!((received["jobs"]["gpu_hours"].as_f64().unwrap() - hours).abs() < 1e-6);
        assert_same(&analysis(&mut site, &filter), &received, &["/waste/gpu_hours", "/waste/measured_gpu_hours"]);
        assert_eq!(open(&zip).opening_filter() == filter, !shifts_times);
    }
}

#[test]
fn looking_beyond_the_selection_raises_a_warning() {
    let filter = Filter { terms: vec![(Dimension::User, "zqxuser0".to_owned())], ..during(START + 600, 1200) };
    let (zip, written) = share(&mut load(&marked::joined(true)), &filter, &Policy::default());
    let mut workspace = open(&zip);
    let opening = workspace.opening_filter();
    assert!(!is_beyond(&mut workspace, &opening));
    assert!(!is_beyond(&mut workspace, &Filter { terms: opening.terms.clone(), ..during(START + 600, 600) }));
    assert!(is_beyond(&mut workspace, &Filter { period: None, ..opening.clone() }));
    assert!(is_beyond(&mut workspace, &opening.without(&[Dimension::User])));

    workspace.load("key.json", written.key_file.as_bytes());
    assert_eq!(workspace.opening_filter(), filter);
    assert!(!is_beyond(&mut workspace, &filter) && !is_beyond(&mut workspace, &opening));
    // The selection is not meant for other records.
    workspace.load("own.txt", b"JobID|User|Elapsed\n1|ann|01:00:00\n");
    assert_eq!(workspace.opening_filter(), Filter::default());
}

/// Rewrites a bundle's manifest.
fn with_manifest(zip: &[u8], edit: impl Fn(&mut Value)) -> Vec<u8> {
    let mut out = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, mut text) in members(zip) {
        if name == "manifest.json" {
            let mut manifest = serde_json::from_str(&text).unwrap();
            edit(&mut manifest);
            text = format!("{manifest:#}");
        }
        out.start_file(name, zip::write::SimpleFileOptions::DEFAULT).unwrap();
        out.write_all(text.as_bytes()).unwrap();
    }
    out.finish().unwrap().into_inner()
}

#[test]
fn the_check_knows_no_more_of_the_selection_than_the_bundle_says() {
    let filter = Filter { terms: vec![(Dimension::User, "zqxuser0".to_owned())], ..during(START + 600, 1200) };
    let (zip, written) = share(&mut load(&marked::joined(true)), &filter, &Policy::default());
    let failures = |key: &str, value: Value| {
        let edited = with_manifest(&zip, |manifest| manifest[key] = value.clone());
        Vec::from_iter(bundle::verify(&mut Cursor::new(edited), &written.claim).failures()).join(" ")
    };
    assert_eq!(failures("unknown", json!([])), "");
    assert!(failures("period", Value::Null).contains("in the original and"));
    assert!(failures("period", json!(["2026-03-02", "0"])).contains("does not open"));
    assert!(failures("selection", json!([{ "user": "zqxuser0" }])).contains("original “zqxuser0”"));
}

#[test]
fn a_filter_as_it_was_typed_does_not_leave() {
    let terms = [
        (Dimension::State, "CANCELLED by 7654321"),
        (Dimension::State, "zqxtypo"),
        (Dimension::Node, "zqxnode[0-1].zqxdomain"),
        (Dimension::GpuModel, "a100_zqxlab"),
        (Dimension::Account, "zqxaccount0"),
    ];
    let filter = Filter { period: None, terms: terms.map(|term| (term.0, term.1.to_owned())).to_vec() };
    let (zip, _) = share(&mut load(&marked::sacct()), &filter, &Policy::default());
    assert!(!all_text(&zip).contains(MARKER) && !all_text(&zip).contains("7654321"));
    assert_eq!(as_received(&zip)["waste"]["allocated_gpu_hours"], 2.0 * 2.0);
}

#[test]
fn a_user_and_a_period_of_the_sample_have_the_same_coverage_for_the_recipient() {
    let mut site = Workspace::default();
    idletally::sample::files(1).iter().for_each(|(name, bytes)| site.load(name, bytes));
    // The first period has a run of a requeued job, and the second ends while the exporters are down.
    for filter in [only(Dimension::User, "u20115"), during(1_772_579_713, 20_000), during(1_772_749_826, 20_000)] {
        let (zip, _) = share(&mut site, &filter, &Policy::default());
        let paths = ["/telemetry/coverage", "/jobs/gpu_coverage", "/waste/measured_gpu_hours", "/waste/gpu_hours"];
        assert_same(&analysis(&mut site, &filter), &as_received(&zip), &paths);
    }
}

#[test]
fn a_zero_peak_stays_believed_or_doubted_when_its_witness_stays_behind() {
    let job = |id: u32, user: &str, place: &str, peak: u32| {
        let run = format!("COMPLETED|{START}|{}|7200|cpu=1,gres/gpu:{place}=1,gres/gpu=1", START + 7200);
        let usage = format!("gres/gpumem={}M,gres/gpuutil={peak}", peak * 100);
        format!("{id}|{user}|{place}|{place}-[1-2]|{run}|\n{id}.batch|||{place}-1|{run}|{usage}\n")
    };
    let header = "JobID|User|Partition|NodeList|State|Start|End|ElapsedRaw|AllocTRES|TRESUsageInTot\n";
    // Nothing shows that Slurm can see the H100s work.
    let jobs = [job(1, "ann", "a100", 0), job(2, "bo", "a100", 90), job(3, "ann", "h100", 0)];
    let mut site = load(&vec![("jobs.txt".to_owned(), header.to_owned() + &jobs.concat())]);
    for kept in [Vec::new(), Category::ALL.to_vec()] {
        let (zip, _) = share(&mut site, &only(Dimension::User, "ann"), &Policy { kept, ..Policy::default() });
        let expected = json!({ "gpu_hours": 2.0, "cost": null, "allocated_gpu_hours": 4.0, "measured_gpu_hours": 2.0 });
        assert_eq!(as_received(&zip)["waste"], expected);
        assert!(!all_text(&zip).contains("gpuutil=90"));
    }
}

#[test]
fn shared_nodes_pass_with_any_key() {
    let mut site = shared_nodes();
    let sent = analysis(&mut site, &Filter::default());
    for key in 0..12 {
        let (zip, written) = write(&mut site, &Filter::default(), &Policy::default(), key);
        let receipt = bundle::verify(&mut Cursor::new(&zip), &written.claim);
        assert!(receipt.is_passed, "key {key}: {:?}", Vec::from_iter(receipt.failures()));
        if key == 0 {
            assert_same(&sent, &as_received(&zip), &["/waste/gpu_hours", "/waste/measured_gpu_hours"]);
        }
    }
}

#[test]
fn shared_nodes_keep_their_holders_under_a_filter() {
    let mut site = shared_nodes();
    let periods = [3, 6, 10].map(|step| during(START + step * 7013, 20_000));
    for filter in
        periods.into_iter().chain([only(Dimension::Partition, "zqparth100"), only(Dimension::User, "zquser1")])
    {
        share(&mut site, &filter, &Policy::default());
    }
}

#[cfg(feature = "cli")]
#[test]
fn the_command_opens_a_bundle_on_its_selection_unless_told_otherwise() {
    let filter = during(START + DAY, 2 * DAY);
    let (zip, _) = share(&mut from_fixtures(&["jobstats-week/sacct.txt"]), &filter, &Policy::default());
    let hours = |flags: &str| {
        let (report, said) = command(&[("b.zip", &zip)], &format!("analyze b.zip --format json{flags}"), 0);
        let report: Value = serde_json::from_str(&report).unwrap();
        (report["jobs"]["gpu_hours"].as_f64().unwrap(), said.contains("not the sender's figures"))
    };
    for (flags, period) in [("", filter), (" --days 1", during(START + 2 * DAY, DAY))] {
        let (found, is_warned) = hours(flags);
        assert!((found - hours_of_week(period.period.unwrap())).abs() < 1e-6 && !is_warned, "{flags}");
    }
    assert!(hours(" --period 2026").1);
}
