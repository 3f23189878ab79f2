//! A page of job records as a chunk, with their steps and their Jobstats readings.

use super::columns::{TableWriter, Tables, out_of_range};
use super::{Chunk, Fault, Numbering};
use crate::model::{GpuReading, IdKind, Job, JobPage, Name, PAGE_ROWS, Step};

/// The rows that a page counts for. It takes as much memory with one job as when it is full.
const PAGE_WEIGHT: usize = 4096;

/// Declares the columns of a table once, for writing and for reading. A field that is left out does not compile.
macro_rules! table {
    ($write:ident, $read:ident, $record:ident $table:literal { $($field:ident $column:literal,)* }) => {
        fn $write(records: &[$record], out: &mut Vec<u8>, numbering: &mut Numbering) {
            if !records.is_empty() {
                let mut table = TableWriter::new(out, $table, records.len(), numbering);
                $(table.column($column, &mut records.iter().map(|record| record.$field));)*
            }
        }

        #[inline(never)]
        fn $read(tables: &mut Tables, jobs: usize) -> Result<Vec<$record>, Fault> {
            let mut table = tables.take($table, 1)?;
            $(let $field = table.column($column)?;)*
            let records: Vec<_> = (0..table.rows).map(|index| $record { $($field: $field[index]),* }).collect();
            let is_in_order = records.is_sorted_by_key(|record| record.row)
                && records.last().is_none_or(|last| usize::from(last.row) < jobs);
            table.finish()?;
            if is_in_order { Ok(records) } else { Err(out_of_range("job")) }
        }
    };
}

table! { write_steps, read_steps, Step "steps" {
    row "job",
    id "id",
    name "name",
    delay "delay",
    elapsed "elapsed",
    tasks "tasks",
    cpu_seconds_used "cpu_seconds",
    peak_memory "peak_memory",
    gpu_peak "gpu_peak",
    state "state",
    marks "flags",
}}

table! { write_readings, read_readings, GpuReading "readings" {
    row "job",
    node "node",
    index "index",
    utilization "utilization",
    peak_memory "peak_memory",
    total_memory "total_memory",
}}

macro_rules! jobs {
    (stored { $($field:ident $column:literal,)* } derived { $($derived:ident,)* }) => {
        fn write_jobs(jobs: &[Job], table: &mut TableWriter) {
            // A field that is in neither list does not compile.
            let Job { id_part: _, $($field: _,)* $($derived: _,)* } = Job::default();
            $(table.column($column, &mut jobs.iter().map(|job| job.$field));)*
            let part = |job: &Job, is_text: bool| if has_text(job.id_kind) == is_text { job.id_part } else { 0 };
            table.column("id_part", &mut jobs.iter().map(|job| part(job, false)));
            table.column("id_text", &mut jobs.iter().map(|job| Name(part(job, true))));
        }

        #[inline(never)]
        fn read_jobs(tables: &mut Tables) -> Result<JobPage, Fault> {
            let (mut table, mut page) = (tables.take("jobs", 0)?, JobPage::new());
            let (rows, columns) = (table.rows, &mut page.columns);
            if !(1..=PAGE_ROWS).contains(&rows) {
                return Err(Fault::damaged("a part has no jobs, or too many"));
            }
            $(columns.$field[..rows].copy_from_slice(&table.column($column)?);)*
            let parts = table.column::<u32>("id_part")?.into_iter().zip(table.column::<Name>("id_text")?);
            for (row, (number, text)) in parts.enumerate() {
                columns.id_part[row] = if has_text(columns.id_kind[row]) { text.0 } else { number };
            }
            page.rows = rows;
            table.finish().map(|()| page)
        }
    };
}

jobs! {
    stored {
        id_number "id",
        id_kind "id_kind",
        raw_id "raw_id",
        line "line",
        name "name",
        user "user",
        account "account",
        partition "partition",
        cluster "cluster",
        qos "qos",
        node_list "node_list",
        submit_line "submit_line",
        gpu_model "gpu_model",
        submit "submit",
        eligible "eligible",
        start "start",
        end "end",
        elapsed "elapsed",
        time_limit "time_limit",
        cpus "cpus",
        gpus "gpus",
        requested_gpus "requested_gpus",
        nodes "nodes",
        unused_nodes "unused_nodes",
        memory "memory",
        peak_memory "peak_memory",
        cpu_seconds_used "cpu_seconds",
        gpu_peak "gpu_peak",
        shards "shards",
        shards_per_card "shards_per_card",
        exit "exit",
        step_count "steps",
        state "state",
        flags "flags",
    }
    derived {
        gpu_utilization_sum,
        gpu_peak_memory,
        measured_gpus,
        zero_gpus,
        low_gpus,
        evidence,
    }
}

fn has_text(kind: IdKind) -> bool {
    matches!(kind, IdKind::Range | IdKind::Text)
}

/// The content of its chunk, and the rows that it counts for.
pub fn write(page: &JobPage, numbering: &mut Numbering) -> (Vec<u8>, usize) {
    let (jobs, mut out) = (Vec::from_iter((0..page.rows).map(|row| page.as_read(row))), Vec::new());
    write_jobs(&jobs, &mut TableWriter::new(&mut out, "jobs", jobs.len(), numbering));
    write_steps(&page.steps, &mut out, numbering);
    write_readings(&page.readings, &mut out, numbering);
    (out, PAGE_WEIGHT + page.steps.len() + page.readings.len())
}

pub fn read(chunk: &Chunk, names: &[Name]) -> Result<JobPage, Fault> {
    let mut tables = Tables::read(chunk, names)?;
    tables.spend(PAGE_WEIGHT as u64)?;
    let mut page = read_jobs(&mut tables)?;
    (page.steps, page.readings) = (read_steps(&mut tables, page.rows)?, read_readings(&mut tables, page.rows)?);
    tables.finish().map(|()| page)
}
