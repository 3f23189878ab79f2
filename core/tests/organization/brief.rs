//! The brief's figures, its advice, and what it leaves unsaid.

use idletally::export::brief::{self, Request};
use idletally::time::civil;
use idletally::{Dimension, Filter, Workspace};
use serde_json::Value;

use crate::common::*;
use crate::site::{self, EDGES, GROUPS, JOBS, USERS, gpus, idle_gpus, total};
use crate::{THREE_JOBS, by, during, named};

fn made(workspace: &mut Workspace, filter: &Filter, request: &Request) -> (Value, String) {
    let scope = workspace.scope(filter);
    let options = request.options(&scope).unwrap();
    (brief::json(&scope, &options).unwrap(), brief::html(&scope, &options).unwrap())
}

fn usual(workspace: &mut Workspace, period: &str) -> (Value, String) {
    made(workspace, &during(period), &Request::default())
}

#[test]
fn its_figures_are_those_of_the_jobs() {
    let mut workspace = site::workspace();
    set(&mut workspace, "capacity.total", "20");
    let ((brief, html), [february, march]) =
        (usual(&mut workspace, "2026-03"), [1, 2].map(|n| [EDGES[n], EDGES[n + 1]]));
    let (hours, waste_cost) = (total("", march, gpus), total("", march, |job| idle_gpus(job) * job.price()));
    assert_close(&brief["total"]["allocated_gpu_hours"], hours);
    assert_close(&brief["total"]["waste_cost"], waste_cost);
    assert_close(&brief["capacity"]["gpu_hours"], 20.0 * 31.0 * 24.0);
    assert_close(&brief["change"]["allocated_growth"], hours / 31.0 / (total("", february, gpus) / 28.0) - 1.0);
    assert_close(&brief["change"]["earlier"]["waste_gpu_hours"], total("", february, idle_gpus));
    for group in GROUPS {
        assert_close(&named(&brief["groups"], group)["allocated_gpu_hours"], total(group, march, gpus));
    }
    let waited = |job: &site::Job| (job.start.min(march[1]) - (job.start - 60 * job.id as i64).max(march[0])).max(0);
    let waiting: f64 = JOBS.iter().map(|job| gpus(job) * waited(job) as f64 / 3600.0).sum();
    assert_close(&brief["waits"]["waiting_gpu_hours"], waiting);
    assert_close(
        &brief["waits"]["causes"].as_object().unwrap().values().filter_map(Value::as_f64).sum::<f64>().into(),
        waiting,
    );
    assert_eq!(brief["actions"][0]["kind"], "idle");
    assert_close(&brief["actions"][0]["cost"], waste_cost);
    let in_words = |figure: f64| format!("{},{:03}", figure.round() as i64 / 1000, figure.round() as i64 % 1000);
    assert!(
        html.contains(&format!("{} GPU-hours", in_words(hours)))
            && html.contains(&format!("€{}", in_words(waste_cost)))
    );
    assert!(html.contains("Comparing March 2026 with February 2026"));
}

#[test]
fn what_is_not_known_is_not_made_up() {
    let (brief, html) = usual(&mut load(&[THREE_JOBS]), "2026-03");
    for unknown in ["/total/waste_gpu_hours", "/total/gpu_cost", "/capacity", "/change", "/waits/waiting_gpu_hours"] {
        assert!(brief.pointer(unknown).unwrap().is_null(), "{unknown}");
    }
    assert!(html.contains("was not measured") && html.contains("nothing to compare with") && !html.contains('$'));
    assert_eq!(brief["actions"][0]["kind"], "unmeasured");
    assert_close(&brief["actions"][0]["gpu_hours"], 494.0);

    let mut workspace = load(&[THREE_JOBS]);
    let refusal = brief::html(&workspace.scope(&during("2025")), &Default::default()).unwrap_err();
    assert!(refusal.contains("none was allocated in this period"));
}

#[test]
fn a_full_pool_is_told_what_more_gpus_would_have_saved() {
    // Jobs of a minute take turns on one GPU: 0 + 1 + … + 119 minutes are 119 hours, and four GPUs, the
    // fewest that remove three quarters of that, make it four times 0 + … + 29.
    let at = |minute: i64| civil(EDGES[2] + 60 * minute);
    let row = |turn: i64| format!("{}|ann|gpu|{}|{}|{}|gres/gpu=1|n1\n", turn + 1, at(0), at(turn), at(turn + 1));
    let jobs = "JobID|User|Partition|Submit|Start|End|AllocTRES|NodeList\n".to_owned()
        + &(0..120).map(row).collect::<String>();
    let (brief, html) = usual(&mut load(&[jobs]), "");
    assert_close(&brief["waits"]["causes"]["pool_full"], 119.0);
    assert_within(&brief["waits"]["wait_median_seconds"], 59.5 * 60.0, 30.0);
    let purchase = brief["actions"].as_array().unwrap().last().unwrap();
    assert_eq!(purchase["action"], "Consider 3 more GPUs");
    assert_close(&purchase["waiting_gpu_hours_after"]["high"], 29.0);
    assert!(
        html.contains("For 100% of it, too few GPUs were free (taking the most") && html.contains("and 1 GPU today")
    );
}

#[test]
fn no_individual_is_named_unless_that_is_asked_for() {
    let is_named = |(json, html): (Value, String)| {
        let text = (json.to_string() + &html).to_lowercase();
        USERS.into_iter().chain(["adler", "brandt", "corr", "vera<", "vera ", "prof"]).any(|name| text.contains(name))
    };
    let of_one = Filter { terms: vec![(Dimension::User, "uada".to_owned())], ..during("2026-03") };
    let after_people = "user,group,pi,name\nuada,Ada Adler,Prof. Zed,Ada Adler\nubob,ubob,Prof. Zed,\n";
    let own_accounts = site::sacct().replace("JobName", "Account");
    for inputs in [
        [&site::sacct(), site::ORGANIZATION],
        [&site::sacct(), after_people],
        [&own_accounts, "user,pi\nuada,Prof. Zed\n"],
    ] {
        let (mut workspace, mut request) = (load(&inputs), Request::default());
        assert!(!is_named(made(&mut workspace, &during("2026-03"), &request)), "{}", inputs[1]);
        assert!(!is_named(made(&mut workspace, &of_one, &request)), "{}", inputs[1]);
        request.names_individuals = true;
        assert!(is_named(made(&mut workspace, &during("2026-03"), &request)));
    }
    let (mut workspace, mut request) = (site::workspace(), Request::default());
    request.per = Some(by(&workspace.scope(&Filter::default()), "user"));
    assert!(is_named(made(&mut workspace, &Filter::default(), &request)));
}

#[test]
fn that_of_the_sample_has_charts_three_actions_and_no_jargon() {
    let files: Vec<Vec<u8>> = idletally::sample::files(1).into_iter().map(|file| file.1).collect();
    let (mut workspace, mut request) = (load(&files), Request::default());
    (request.title, request.note) = ("<b>Ours</b>".to_owned(), "Dear Dean,\n<script>".to_owned());
    let (brief, html) = made(&mut workspace, &Filter::default(), &request);
    assert_eq!((html.matches("<svg").count(), brief["actions"].as_array().unwrap().len()), (3, 3));
    assert!(html.contains("<h1>&lt;b&gt;Ours") && html.contains("Dear Dean, &lt;script&gt;"));
    let jargon = r"(?i)\b(slurm|sacct|sinfo|dcgm|telemetry|jobstats|tres|qos|partition|namespace|pod|ghost|parked|kernel|ledger|percentile|u\d{5})s?\b";
    assert_eq!(regex::Regex::new(jargon).unwrap().find(&html).map(|word| word.as_str()), None);

    request.note = "x".repeat(401);
    assert!(request.options(&workspace.scope(&Filter::default())).unwrap_err().contains("room for 400"));
}

#[test]
fn a_part_says_so_at_once_and_is_not_set_against_everybodys_gpus() {
    let mut workspace = load(&[THREE_JOBS]);
    set(&mut workspace, "capacity.total", "8");
    assert!(usual(&mut workspace, "").1.contains("GPU-hours available"));
    let filter = Filter { period: None, terms: vec![(Dimension::Account, "torts".to_owned())] };
    let (brief, html) = made(&mut workspace, &filter, &Request::default());
    assert!(brief["capacity"].is_null() && !html.contains("available"));
    assert!(html.split("<h2>").next().unwrap().contains("a part of the whole (Account: torts)"));
}
