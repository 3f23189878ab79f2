//! Series of GPU samples and requests as a chunk.

use super::columns::{TableWriter, Tables, out_of_range};
use super::{Chunk, Fault, Numbering};
use crate::model::{Clock, DeviceLabels, Maybe, Metric, Name, Owner, Series, Times, Values};
use crate::time::{LAST_INSTANT, WEEK};

/// The rows that a series counts for, besides its samples.
const SERIES_WEIGHT: usize = 16;
/// A chunk is closed once it has about so many values.
const VALUES_IN_A_CHUNK: usize = 1 << 17;
/// Three years of a sample a second.
const LAST_TICK: i64 = 100_000_000;

const LABELS: [&str; 11] = [
    "uuid",
    "node",
    "index",
    "model",
    "mig_instance",
    "mig_profile",
    "namespace",
    "pod",
    "container",
    "hpc_job",
    "target",
];

/// In the order of [`LABELS`].
fn labels(series: &Series) -> [Name; LABELS.len()] {
    // A field that is not named here does not compile. The step is worked out again.
    let Series { device, owner, target, clock: _, times: _, values: _, written: _, step: _ } = series;
    let DeviceLabels { uuid, node, index, model, mig_instance, mig_profile } = *device;
    let Owner { namespace, pod, container, hpc_job } = *owner;
    [uuid, node, index, model, mig_instance, mig_profile, namespace, pod, container, hpc_job, *target]
}

fn labelled(labels: [Name; LABELS.len()]) -> Series {
    let [uuid, node, index, model, mig_instance, mig_profile, namespace, pod, container, hpc_job, target] = labels;
    let device = DeviceLabels { uuid, node, index, model, mig_instance, mig_profile };
    Series { device, owner: Owner { namespace, pod, container, hpc_job }, target, ..Series::default() }
}

/// The name of its table, and of the column that counts each series' rows in that.
fn table_of(metric: Metric) -> &'static str {
    match metric {
        Metric::Sm => "sm_active",
        Metric::Graphics => "gr_engine_active",
        Metric::Tensor => "tensor_active",
        Metric::GpuUtil => "gpu_util",
        Metric::MemoryUsed => "fb_used",
        Metric::MemoryFree => "fb_free",
        Metric::MemoryTotal => "fb_total",
        Metric::Power => "power",
        Metric::Requested => "requested",
        Metric::Limit => "limit",
        Metric::Restarts => "restarts",
        Metric::Finished => "finished",
        Metric::Percent => "request_percent",
        Metric::JobActivity => "job_activity",
        Metric::MemoryShare => "fb_used_ratio",
        Metric::Held => "held",
    }
}

/// How many of these series go into the next chunk.
pub fn fitting(all: &[&Series]) -> usize {
    let mut values = 0;
    let has_room = |series: &&&Series| {
        let before = values;
        values += SERIES_WEIGHT + series.values.len();
        before < VALUES_IN_A_CHUNK
    };
    all.iter().take_while(has_room).count()
}

/// The content of their chunk, and the rows that it counts for.
pub fn write(all: &[&Series], numbering: &mut Numbering) -> (Vec<u8>, usize) {
    let mut out = Vec::new();
    let mut table = TableWriter::new(&mut out, "series", all.len(), numbering);
    for (index, label) in LABELS.into_iter().enumerate() {
        table.column(label, &mut all.iter().map(|series| labels(series)[index]));
    }
    table.column("clock", &mut all.iter().map(|series| series.clock));
    table.column("times", &mut all.iter().map(|series| series.times_as_read().strides().count() as u32));
    for metric in Metric::ALL {
        table.column(table_of(metric), &mut all.iter().map(|series| series.values.of(metric).len() as u32));
    }

    let strides: Vec<(i64, i32, u32)> = all.iter().flat_map(|series| series.times_as_read().strides()).collect();
    let mut table = TableWriter::new(&mut out, "times", strides.len(), numbering);
    table.column("first_high", &mut strides.iter().map(|stride| (stride.0 >> 32) as u32));
    table.column("first_low", &mut strides.iter().map(|stride| stride.0 as u32));
    table.column("gap", &mut strides.iter().map(|stride| stride.1 as u32));
    table.column("count", &mut strides.iter().map(|stride| stride.2));

    let mut rows = all.iter().map(|series| SERIES_WEIGHT + series.times.count()).sum::<usize>() + strides.len();
    for metric in Metric::ALL {
        let values = || all.iter().flat_map(|series| series.values.of(metric));
        if let count @ 1.. = values().count() {
            let mut table = TableWriter::new(&mut out, table_of(metric), count, numbering);
            table.column("value", &mut values().map(|&value| Maybe::known(value)));
            rows += count;
        }
    }
    (out, rows)
}

/// Gives each series its own rows of another table.
fn share<'a, T>(mut rows: &'a [T], counts: &[u32], table: &str) -> Result<Vec<&'a [T]>, Fault> {
    let shares: Option<Vec<&[T]>> = counts.iter().map(|&count| rows.split_off(..count as usize)).collect();
    shares.filter(|_| rows.is_empty()).ok_or_else(|| out_of_range(table))
}

fn read_times(strides: &[(i64, i32, u32)], clock: Clock) -> Option<Times> {
    let range = if clock == Clock::Ticks { 0..=LAST_TICK } else { -WEEK * 1000..=(LAST_INSTANT + WEEK) * 1000 };
    let is_in_range = |&(first, gap, count): &(i64, i32, u32)| {
        let last = first.checked_add(i64::from(gap) * (i64::from(count) - 1));
        count > 0 && range.contains(&first) && last.is_some_and(|last| range.contains(&last))
    };
    (!strides.is_empty() && strides.iter().all(is_in_range)).then(|| Times::of_strides(strides))
}

pub fn read(chunk: &Chunk, names: &[Name]) -> Result<Vec<Series>, Fault> {
    let mut tables = Tables::read(chunk, names)?;
    let (mut series, mut times) = (tables.take("series", SERIES_WEIGHT)?, tables.take("times", 1)?);
    let columns = LABELS.iter().map(|label| series.column(label)).collect::<Result<Vec<Vec<Name>>, _>>()?;
    let mut all =
        Vec::from_iter((0..series.rows).map(|row| labelled(std::array::from_fn(|label| columns[label][row]))));

    let [high, low, gap, count] = ["first_high", "first_low", "gap", "count"].map(|name| times.column::<u32>(name));
    let (high, low, gap, count) = (high?, low?, gap?, count?);
    tables.spend(count.iter().map(|&count| u64::from(count)).sum())?;
    let stride = |row: usize| (i64::from(high[row]) << 32 | i64::from(low[row]), gap[row] as i32, count[row]);
    let strides = Vec::from_iter((0..times.rows).map(stride));
    let shares = share(&strides, &series.column("times")?, "times")?;
    for ((own, clock), strides) in all.iter_mut().zip(series.column("clock")?).zip(shares) {
        (own.clock, own.times) = (clock, read_times(strides, clock).ok_or_else(|| out_of_range("times"))?);
    }

    let mut stored = Vec::new();
    for name in Metric::ALL.map(table_of) {
        let mut table = tables.take(name, 1)?;
        stored.push(table.column::<Maybe<f32>>("value")?);
        table.finish()?;
    }
    let mut shares = Vec::new();
    for (values, name) in stored.iter().zip(Metric::ALL.map(table_of)) {
        shares.push(share(values, &series.column(name)?, name)?);
    }
    for (row, own) in all.iter_mut().enumerate() {
        let parts = Metric::ALL.map(|metric| (metric, bytemuck::cast_slice(shares[metric as usize][row])));
        if let Some(wrong) = parts.iter().find(|part| part.1.len() > 1 && part.1.len() != own.times.count()) {
            return Err(out_of_range(table_of(wrong.0)));
        }
        own.values = Values::new(&parts);
    }
    [series.finish(), times.finish(), tables.finish()].into_iter().collect::<Result<(), _>>().map(|()| all)
}
