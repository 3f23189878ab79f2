//! A page of job records as a chunk, with their steps and their Jobstats readings.

use std::sync::{Arc, OnceLock};

use super::columns::{Table, TableWriter, Tables, out_of_range};
use super::words::Word;
use super::{Chunk, Fault, Numbering};
use crate::model::{Column, Columns, GpuReading, IdKind, Job, JobPage, Name, PAGE_ROWS, PageSteps, Step};

/// The rows that a page counts for, however few of its jobs there are.
const PAGE_WEIGHT: usize = 4096;

/// Declares the columns of a table once, for writing and for reading. A field that is left out does not compile.
macro_rules! table {
    ($write:ident, $check:ident, $read:ident, $record:ident $table:literal { $($field:ident $column:literal,)* }) => {
        fn $write(records: &[$record], out: &mut Vec<u8>, numbering: &mut Numbering) {
            if !records.is_empty() {
                let mut table = TableWriter::new(out, $table, records.len(), numbering);
                $(table.column($column, &mut records.iter().map(|record| record.$field));)*
            }
        }

        /// Refuses what cannot be read, and a record that is not among `jobs` or is out of their order.
        fn $check(mut table: Table, jobs: usize) -> Result<(), Fault> {
            let rows = table.column::<u16>("job")?;
            $(table.check($column, |record: &$record| record.$field)?;)*
            table.finish()?;
            let is_in_order = rows.is_sorted() && rows.last().is_none_or(|&last| usize::from(last) < jobs);
            if is_in_order { Ok(()) } else { Err(out_of_range("job")) }
        }

        /// From the bytes of a table that has been checked.
        #[inline(never)]
        fn $read(bytes: &[u8], names: &[Name]) -> Result<Vec<$record>, Fault> {
            let mut table = Tables::of_bytes(bytes, u64::MAX, names)?.take($table, 1)?;
            $(let $field = table.column($column)?;)*
            Ok((0..table.rows).map(|index| $record { $($field: $field[index]),* }).collect())
        }
    };
}

table! { write_steps, check_steps, read_steps, Step "steps" {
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

table! { write_readings, check_readings, read_readings, GpuReading "readings" {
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
            let (mut table, mut columns) = (tables.take("jobs", 0)?, Columns::new());
            let rows = table.rows;
            if !(1..=PAGE_ROWS).contains(&rows) {
                return Err(Fault::damaged("a part has no jobs, or too many"));
            }
            $(fill(&mut table, $column, &mut columns.$field)?;)*
            fill(&mut table, "id_part", &mut columns.id_part)?;
            for (row, text) in table.column::<Name>("id_text")?.into_iter().enumerate() {
                if has_text(columns.id_kind.get(row)) {
                    columns.id_part.set(row, text.0);
                }
            }
            table.finish().map(|()| JobPage::new(columns, rows))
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

fn fill<T: Word>(table: &mut Table, name: &str, column: &mut impl Column<T>) -> Result<(), Fault> {
    let rows = table.rows;
    if table.has(name) { table.fill(name, &mut column.all_mut()[..rows]) } else { Ok(()) }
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

/// `all_names` will be `names` as they are at the end of the file.
pub fn read(chunk: &Chunk, names: &[Name], all_names: &Arc<OnceLock<Vec<Name>>>) -> Result<JobPage, Fault> {
    let mut tables = Tables::read(chunk, names)?;
    tables.spend(PAGE_WEIGHT as u64)?;
    let mut page = read_jobs(&mut tables)?;
    let (steps, readings) = (tables.take("steps", 1)?, tables.take("readings", 1)?);
    let (count, packed, all_names) = (steps.rows, steps.bytes.to_vec(), all_names.clone());
    let of_readings = readings.bytes;
    check_steps(steps, page.rows)?;
    check_readings(readings, page.rows)?;
    page.readings = read_readings(of_readings, names)?;
    // Steps are most of a file, and few views look at any.
    let unpack = move || read_steps(&packed, all_names.get()?).ok();
    page.steps = PageSteps::deferred(count, move || unpack().unwrap_or_default());
    tables.finish().map(|()| page)
}
