//! The organization, the brief and the statements, against arithmetic on the jobs themselves.

mod brief;
mod budgets;
#[cfg(feature = "cli")]
mod command;
#[path = "../common/mod.rs"]
mod common;
mod dimensions;
mod files;
mod site;
mod statements;

use idletally::query::{By, Condition, Measure, Query};
use idletally::time::{Period, Zone};
use idletally::{Filter, Scope, Workspace};
use serde_json::Value;

fn during(period: &str) -> Filter {
    Filter { period: Period::named(period, &Zone::default()), terms: Vec::new() }
}

fn by(scope: &Scope, key: &str) -> By {
    By::parse_among(key, &scope.org_dimensions()).unwrap()
}

/// The allocated GPU-hours of each value of a dimension that has any, in the order of the names.
fn hours_by(workspace: &mut Workspace, key: &str, conditions: &str) -> Vec<(String, f64)> {
    let scope = workspace.scope(&Filter::default());
    let mut query = Query::new(&[Measure::AllocatedGpuHours], &[by(&scope, key)]);
    query.conditions = Condition::parse_among(conditions, &scope.org_dimensions()).unwrap();
    let answer = idletally::export::query::json(&scope, &query, &idletally::query::run(&scope, &query).unwrap());
    let pair = |row: &Value| {
        let hours = (row["allocated_gpu_hours"].as_f64().unwrap() * 1e4).round() / 1e4;
        (hours > 0.0).then(|| (row[key].as_str().unwrap().to_owned(), hours))
    };
    let mut all: Vec<_> = answer["rows"].as_array().unwrap().iter().filter_map(pair).collect();
    all.sort_by(|a, b| a.0.cmp(&b.0));
    all
}

fn pairs(all: &[(&str, f64)]) -> Vec<(String, f64)> {
    all.iter().map(|&(name, hours)| (name.to_owned(), hours)).collect()
}

#[track_caller]
fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|own| own["name"] == name).unwrap_or_else(|| panic!("no {name} in {list:#}"))
}

/// `ada` holds 2 GPUs from 10 to 20 March, `bo` 1 for 10 hours, and `cy` 4 for an hour.
const THREE_JOBS: &str = "JobID|User|Account|Start|End|AllocTRES
1|ada|optics|2026-03-10T00:00:00|2026-03-20T00:00:00|cpu=1,gres/gpu=2
2|bo|optics|2026-03-02T00:00:00|2026-03-02T10:00:00|cpu=1,gres/gpu=1
3|cy|torts|2026-03-03T00:00:00|2026-03-03T01:00:00|cpu=1,gres/gpu=4
";
