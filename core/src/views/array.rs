//! One array of jobs.

use super::Builder;
use super::charts::figure;
use crate::contract::{Action, Block, Button, Cell, Table, Unit, View, ViewOption};
use crate::format;
use crate::model::JobRef;
use crate::query::{Band, By, JobColumn, Measure, Statistic, job_table};

const TASKS_SHOWN: usize = 10;

pub fn panel(page: &mut Builder, place: JobRef) {
    use JobColumn::*;
    let scope = page.scope;
    let Some(first) = scope.jobs().try_get(place) else { return page.text(super::job::GONE) };
    let members = scope.members(Band::Array(place));
    let tasks = &members.places;
    page.section("array", format!("Array {} {}", first.id_number, scope.text(first.name)).trim());
    let states = scope.by(By::State).of(&members).ranked(&[Measure::Tasks]).rows(&[]);
    for row in &states {
        let rows = row.origin().map(|origin| origin.open("Tasks", Unit::Count, Measure::Tasks));
        page.link_figure(&row.value().name(scope), rows);
    }
    let counts = states.iter().map(|row| {
        let count = row.or_zero(Measure::Tasks);
        figure(&row.value().name(scope), format::count(count), if count == 1.0 { "task" } else { "tasks" })
    });
    page.add(Block::Figures(counts.collect()));

    let statistics = [
        (Statistic::Least, "Least"),
        (Statistic::Median, "Median"),
        (Statistic::Ninetieth, "90th percentile"),
        (Statistic::Most, "Most"),
    ];
    let mut columns = vec![Wait, Elapsed, PeakMemory, CpuEfficiency, MemoryEfficiency, GpuUtilization];
    let measures: Vec<Measure> =
        columns.iter().flat_map(|&column| statistics.map(|(own, _)| Measure::Of(column, own))).collect();
    let spread = scope.ask().of(&members).total(&measures);
    columns.retain(|&column| spread.get(Measure::Of(column, Statistic::Least)).is_some());
    let mut table = Table::of("array_spread", "Across the tasks", &columns);
    table.column("figure", "Figure", Unit::Text, |column| column.title());
    for (statistic, title) in statistics {
        table.column(title, title, Unit::Text, |&column| {
            Cell::from(spread.get(Measure::Of(column, statistic))).show(column.unit())
        });
    }
    page.table(table.done());
    let columns = [Id, State, Elapsed, CpuEfficiency, MemoryEfficiency, GpuUtilization, WasteGpuHours];
    page.table(job_table(scope, "array_tasks", "First tasks", &tasks[..tasks.len().min(TASKS_SHOWN)], &columns).done());
    let search = format!("{}_", first.id_number);
    let options = [(ViewOption::JobSearch, search.as_str()), (ViewOption::CollapseArrays, "false")];
    page.buttons([Button::new("List all tasks", Action::show(View::Jobs, None, &options))]);
}
