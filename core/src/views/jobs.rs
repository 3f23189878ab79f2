//! The table of all jobs.

use super::{Builder, has_values};
use crate::contract::{Block, Dimension, Input, JobQuery, ViewOption};
use crate::format::amount;
use crate::import::sacct::Field;
use crate::query::{By, JobColumn, Measure, Need, sum};

pub fn view(page: &mut Builder) {
    let scope = page.scope;
    let search = page.input(ViewOption::JobSearch, "Search by ID, name, user or state", "", Input::Text(Vec::new()));
    let collapses_arrays = page.switch(ViewOption::CollapseArrays, "Collapse arrays", true);
    let chooses_columns = page.switch(ViewOption::ChooseColumns, "Choose columns", false);
    page.section("columns", "");
    let (facets, is_measured) = (scope.facets(), scope.ledger().has_evidence && scope.facets().has_gpu_jobs);
    let mut columns = Vec::new();
    for &column in JobColumn::ALL {
        use JobColumn::*;
        let is_usual = match column {
            Id => true,
            Name => scope.workspace.fields().has(Field::JobName),
            User => Need::Users.is_met(scope),
            Partition => has_values(scope, Dimension::Partition),
            State => Need::States.is_met(scope),
            Start => facets.extent.is_some(),
            Wait => facets.has_waits && !is_measured,
            Elapsed | Cpus => facets.has_elapsed,
            Gpus | AllocatedGpuHours => facets.has_gpu_jobs,
            WasteGpuHours | GpuUtilization => is_measured,
            WasteCost => is_measured && !scope.settings().pricing.gpu_hour.is_empty(),
            CpuHours => facets.has_elapsed && !is_measured,
            CpuEfficiency => Need::CpuUse.is_met(scope),
            MemoryEfficiency => Need::MemoryUse.is_met(scope),
            _ => false,
        };
        let option = ViewOption::JobColumn(column.key());
        let is_shown = if chooses_columns {
            page.switch(option, column.title(), is_usual)
        } else {
            page.option(option).map_or(is_usual, |value| value == "true")
        };
        columns.extend((is_shown || column == Id).then(|| column.key().to_owned()));
    }
    let sort = page.option(ViewOption::JobSort).unwrap_or(JobColumn::usual_order(scope).key()).to_owned();
    let is_descending = page.option(ViewOption::JobDescending) != Some("false");
    page.section("list", "");
    page.add(Block::Jobs(JobQuery { search, sort, is_descending, collapses_arrays, columns }));
    if facets.has_gpu_jobs && scope.divides_jobs() {
        page.text(
            "GPU-hours, waste and its cost are of the selected part of each job. The other columns show whole jobs.",
        );
    }
    // Only samples know of other holders.
    if is_measured && scope.has_samples() {
        let rows = scope.by(By::Job).rows(&[Measure::WasteGpuHours]);
        let others = sum(rows.iter().filter(|row| row.value().link().is_none()), Measure::WasteGpuHours);
        if let Some(hours) = others.filter(|&hours| hours > 0.0) {
            page.text(format!(
                "Another {} wasted GPU-hours are in no row: they are those of pods, or cannot be pinned on one job.",
                amount(hours)
            ));
        }
    }
}
