//! The table of all jobs.

use super::Builder;
use crate::contract::{Block, Input, JobQuery};
use crate::query::Need;
use crate::query::job_columns::JOB_COLUMNS;

pub fn view(page: &mut Builder) {
    let scope = page.scope;
    let search = page.input("jobs.search", "Search by ID, name, user or state", "", Input::Text(Vec::new()));
    let collapses_arrays = page.switch("jobs.collapse", "Collapse arrays", true);
    let chooses_columns = page.switch("jobs.choose", "Choose columns", false);
    page.section("columns", "");
    let facets = scope.facets();
    let mut columns = Vec::new();
    for column in JOB_COLUMNS {
        let is_usual = match column.key {
            "job_id" => true,
            "name" => scope.workspace.fields().has(crate::import::sacct::Field::JobName),
            "user" => Need::Users.is_met(scope),
            "partition" => !facets.choices[crate::Dimension::Partition as usize].is_empty(),
            "state" => Need::States.is_met(scope),
            "start" => facets.extent.is_some(),
            "wait_seconds" => facets.has_waits && !facets.has_gpu_evidence,
            "elapsed_seconds" | "cpus" => facets.has_elapsed,
            "gpus" | "gpu_hours" => facets.has_gpu_jobs,
            "zero_gpu_hours" | "gpu_utilization" => facets.has_gpu_evidence,
            "cpu_hours" => facets.has_elapsed && !facets.has_gpu_evidence,
            "cpu_efficiency" => Need::CpuUse.is_met(scope),
            "memory_efficiency" => Need::MemoryUse.is_met(scope),
            _ => false,
        };
        let key = format!("jobs.column.{}", column.key);
        let is_shown = if chooses_columns {
            page.switch(&key, column.title, is_usual)
        } else {
            page.option(&key).map_or(is_usual, |value| value == "true")
        };
        columns.extend((is_shown || column.key == "job_id").then(|| column.key.to_owned()));
    }
    let sort =
        page.option("jobs.sort").unwrap_or(if facets.has_gpu_jobs { "gpu_hours" } else { "cpu_hours" }).to_owned();
    page.section("list", "");
    page.add(Block::Jobs(JobQuery {
        search,
        sort,
        is_descending: page.option("jobs.descending") != Some("false"),
        collapses_arrays,
        columns,
    }));
}
