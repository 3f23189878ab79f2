//! Statements add up, and show nobody from another group.

use std::collections::BTreeSet;
use std::io::Cursor;

use calamine::{Data, Reader};
use idletally::export::File;
use idletally::export::statements::{self, Form};
use idletally::{Dimension, Filter, Workspace};
use serde_json::Value;

use crate::common::*;
use crate::site::{self, CPU_PRICE, EDGES, GROUPS, JOBS, USERS, gpus, idle_gpus, total};
use crate::{THREE_JOBS, by, during, named};

const MONTHS: [&str; 3] = ["2026-01", "2026-02", "2026-03"];

fn of(workspace: &mut Workspace, per: &str, period: &str) -> Value {
    let scope = workspace.scope(&during(period));
    statements::json(&scope, by(&scope, per)).unwrap()
}

fn files(workspace: &mut Workspace, filter: &Filter, form: Form) -> Vec<File> {
    let scope = workspace.scope(filter);
    statements::files(&scope, by(&scope, "group"), form, 0).unwrap()
}

#[track_caller]
fn cents(charge: &Value) -> i64 {
    let cents = charge.as_f64().unwrap() * 100.0;
    assert!((cents - cents.round()).abs() < 1e-6, "{charge}");
    cents.round() as i64
}

fn sum(list: &Value, pointer: &str) -> i64 {
    list.as_array().unwrap().iter().map(|own| cents(own.pointer(pointer).unwrap())).sum()
}

fn cells(file: &File) -> Vec<Data> {
    let mut book = calamine::Xlsx::new(Cursor::new(&file.bytes)).unwrap();
    book.worksheets().iter().flat_map(|(_, sheet)| sheet.used_cells().map(|cell| cell.2.clone())).collect()
}

fn text(file: &File) -> String {
    match file.name.ends_with(".xlsx") {
        true => cells(file).iter().map(|cell| format!("{cell}\n")).collect(),
        false => String::from_utf8(file.bytes.clone()).unwrap(),
    }
}

#[test]
fn each_group_is_charged_what_its_members_used_while_they_were_in_it() {
    let mut workspace = site::workspace();
    for (month, name) in MONTHS.into_iter().enumerate() {
        let (all, period) = (of(&mut workspace, "group", name), [EDGES[month], EDGES[month + 1]]);
        assert_eq!(all["statements"].as_array().unwrap().len(), GROUPS.len());
        for group in GROUPS {
            let own = named(&all["statements"], group);
            let costs = [
                total(group, period, |job| gpus(job) * job.price()),
                total(group, period, |job| job.cpus as f64 * CPU_PRICE),
            ];
            assert_close(&own["allocated_gpu_hours"], total(group, period, gpus));
            assert_close(&own["waste_gpu_hours"], total(group, period, idle_gpus));
            for (kind, cost) in ["gpu", "cpu"].into_iter().zip(costs) {
                assert_close(&own[format!("{kind}_cost")], cost);
                assert_within(&own["billed"][kind], cost, 0.01);
                assert_eq!(sum(&own[format!("{kind}_time")], "/charge"), cents(&own["billed"][kind]));
            }
            assert_eq!(sum(&own["rates"], "/charge"), cents(&own["billed"]["total"]));
            for line in own["gpu_time"].as_array().unwrap() {
                let [member, model] = ["member", "gpu_model"].map(|key| line[key].as_str().unwrap().to_lowercase());
                let is_its = |job: &site::Job| member.contains(job.user) && model.contains(job.model);
                assert_close(&line["gpu_hours"], total(group, period, |job| if is_its(job) { gpus(job) } else { 0.0 }));
            }
            let worst = JOBS.iter().map(|job| (job.hours(group, period) * idle_gpus(job), job.id));
            let (hours, id) = worst.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
            assert_eq!(own["worst"][0]["holder"], id.to_string());
            assert_close(&own["worst"][0]["waste_gpu_hours"], hours);
            assert!(own["worst"][0]["action"].as_str().unwrap().contains("GPU"));
        }
    }
}

#[test]
fn groups_add_up_to_the_total_and_months_to_their_quarter_to_the_cent() {
    let mut workspace = site::workspace();
    for per in ["group", "department", "user"] {
        let (months, quarter) = (MONTHS.map(|name| of(&mut workspace, per, name)), of(&mut workspace, per, "2026-Q1"));
        for (all, period) in months.iter().zip(EDGES.windows(2)) {
            let cost = total("", [period[0], period[1]], |job| gpus(job) * job.price());
            assert_eq!(sum(&all["statements"], "/billed/gpu"), (cost * 100.0).round() as i64);
            assert_eq!(sum(&all["statements"], "/billed/total"), cents(&all["total"]["billed"]["total"]));
        }
        for own in quarter["statements"].as_array().unwrap() {
            let of_month =
                |all: &Value| cents(&named(&all["statements"], own["name"].as_str().unwrap())["billed"]["total"]);
            assert_eq!(months.iter().map(of_month).sum::<i64>(), cents(&own["billed"]["total"]), "{per}");
        }
    }
}

#[test]
fn a_statement_shows_its_own_members_and_nobody_else() {
    let mut workspace = site::workspace();
    // The filter itself names everybody.
    let filter = Filter { terms: USERS.map(|user| (Dimension::User, user.to_owned())).into(), ..during("2026-03") };
    let members = [&["uada"][..], &["ubob"], &["ucyd", "umover"], &["unew"]];
    for form in [Form::Html, Form::Xlsx, Form::Json] {
        let all = files(&mut workspace, &filter, form);
        assert_eq!(all.len(), 1 + GROUPS.len());
        for (group, members) in ["Vision", "Speech", "Law", "not_listed"].into_iter().zip(members) {
            let file = all.iter().find(|file| file.name.contains(group)).unwrap();
            let (own, index) = (text(file), text(&all[0]));
            assert_eq!(Vec::from_iter(USERS.into_iter().filter(|user| own.contains(user))), members, "{}", file.name);
            assert!(GROUPS[..3].iter().all(|other| *other == group || !own.contains(other)), "{}", file.name);
            assert!(group == "Vision" || !own.contains("vision@"), "{}", file.name);
            assert!(index.contains(&file.name), "{}", file.name);
        }
    }
}

#[test]
fn hours_without_a_price_are_listed_and_never_billed_as_zero() {
    let mut workspace = load(&[&site::sacct(), site::ORGANIZATION, "gpu_hour: { A100: 1.337 }"]);
    let (all, march) = (of(&mut workspace, "group", "2026-03"), [EDGES[2], EDGES[3]]);
    let own = named(&all["statements"], "Speech");
    let of_model = |model: &str| total("Speech", march, |job| if job.model == model { gpus(job) } else { 0.0 });
    assert_close(&own["unpriced_gpu_hours"], of_model("h100"));
    assert_within(&own["billed"]["total"], of_model("a100") * 1.337, 0.01);
    assert!(own["gpu_cost"].is_null() && own["cpu_cost"].is_null() && own["billed"]["cpu"].is_null());
    for line in own["gpu_time"].as_array().unwrap() {
        assert_eq!(line["charge"].is_null(), line["gpu_model"].as_str().unwrap().eq_ignore_ascii_case("h100"));
    }
    assert!(files(&mut workspace, &during("2026-03"), Form::Html).iter().all(|own| text(own).contains("no price for")));

    let all = of(&mut load(&[THREE_JOBS]), "account", "");
    assert!(all["total"]["billed"]["total"].is_null() && all["total"]["waste_gpu_hours"].is_null());
    assert_close(&all["total"]["unpriced_gpu_hours"], 494.0);
}

#[test]
fn the_name_of_a_group_is_only_ever_text() {
    let long = "x".repeat(80);
    let [one, two] = [1, 2].map(|end| format!("{long}{end}"));
    let names =
        ["../x", "a/b", "a_b", "Lab", "lab", "index", "=1+1", "<script>", "..", "not listed", "日本", &one, &two];
    let row = |n: usize| format!("{}|u{n}|2026-03-02T00:00:00|01:00:00|gres/gpu={}\n", n + 1, n + 1);
    let jobs = "JobID|User|Start|Elapsed|AllocTRES\n".to_owned() + &(0..=names.len()).map(row).collect::<String>();
    let rows: String = names.iter().enumerate().map(|(n, name)| format!("u{n},{name}\n")).collect();
    let mut workspace = load(&[jobs, format!("user,group\n{rows}")]);
    let all = files(&mut workspace, &Filter::default(), Form::Html);
    assert_eq!(BTreeSet::from_iter(all.iter().map(|file| file.name.to_lowercase())).len(), names.len() + 2);
    for file in &all {
        assert!(!file.name.contains(['/', '\\', '<', '=']) && !file.name.starts_with('.') && file.name.len() < 200);
        assert!(!text(file).contains("<script"));
    }
    let books = files(&mut workspace, &Filter::default(), Form::Xlsx);
    assert!(cells(&books[0]).contains(&Data::String("=1+1".to_owned())));
}

#[test]
fn a_price_that_cannot_be_counted_in_cents_is_refused() {
    let mut workspace = load(&[THREE_JOBS, "gpu_hour: { default: 1e11 }"]);
    let scope = workspace.scope(&Filter::default());
    assert!(statements::json(&scope, by(&scope, "user")).unwrap_err().contains("Check the prices"));
}

fn index_of(organization: &str, filter: &Filter) -> String {
    let all = files(&mut load(&[THREE_JOBS, organization]), filter, Form::Xlsx);
    text(all.iter().find(|file| file.name.contains("index")).unwrap())
}

#[test]
fn a_statement_goes_to_the_managers_of_its_groups_accounts() {
    let index =
        index_of("account,group,manager_email\noptics,A,a@example.org\ntorts,B,b@example.org\n", &Filter::default());
    let named = Vec::from_iter(index.lines().filter(|cell| ["A", "B"].contains(cell) || cell.contains('@')));
    assert_eq!(named, ["A", "a@example.org", "B", "b@example.org"]);
}

#[test]
fn a_statement_of_some_members_says_that_it_is_no_whole_bill() {
    let organization = "user,group\nada,A\nbo,A\ncy,B\n";
    let of_bo = Filter { period: None, terms: vec![(Dimension::User, "bo".to_owned())] };
    for (filter, is_partial) in [(of_bo, true), (during("2026-03"), false)] {
        for file in files(&mut load(&[THREE_JOBS, organization]), &filter, Form::Html) {
            assert_eq!(text(&file).contains("only a part of the bill (only some users)"), is_partial, "{}", file.name);
        }
    }
}

#[test]
fn prices_that_drop_the_currency_of_those_before_are_warned_of() {
    let euros = "currency: EUR\ngpu_hour: { default: 2 }\n";
    let cause = |later: &str| {
        diagnostic(&analyze(&[THREE_JOBS, euros, later]), "currency_changed").map(|own| own["message"].to_string())
    };
    assert!(cause("gpu_hour: { default: 3 }\n").is_some_and(|text| text.contains("EUR")));
    assert_eq!(cause("currency: USD\ngpu_hour: { default: 3 }\n"), None);
}
