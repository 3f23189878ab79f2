//! Reads a bundle's `aggregates.csv` back as a table.

use crate::contract::{Cell, Table, Unit};
use crate::diagnostic::{Code, Refusal};

/// The columns that name a group.
pub const LABELS: [&str; 2] = ["grouped_by", "group"];
/// As (key, title). The first six are of jobs, the rest of samples, and all of them add up.
pub const SUMS: [(&str, &str); 9] = [
    ("records", "Jobs"),
    ("cpu_hours", "CPU-hours"),
    ("unused_cpu_hours", "Unused CPU-hours"),
    ("gpu_hours", "GPU-hours"),
    ("measured_gpu_hours", "Measured GPU-hours"),
    ("zero_gpu_hours", "GPU-hours at 0%"),
    ("capacity_gpu_hours", "Sampled GPU-hours"),
    ("held_gpu_hours", "Held GPU-hours"),
    ("waste_gpu_hours", "Wasted GPU-hours"),
];

/// The figures of one group.
pub type Sums = [Option<f64>; SUMS.len()];

/// Whether a file begins as a bundle's aggregates do.
pub fn is_aggregates(head: &str) -> bool {
    head.strip_prefix(LABELS[0]).is_some_and(|rest| rest.starts_with(",group,"))
}

/// The aggregates as a table.
pub fn read_aggregates(text: &str) -> Result<Table, Refusal> {
    let broken = |line: usize| {
        Code::UnknownFormat.refuse_at(line as u64, "it is a bundle's aggregates, but this line is damaged")
    };
    let mut reader = csv::Reader::from_reader(text.trim_start().as_bytes());
    let header = reader.headers().map_err(|_| broken(1))?.clone();
    let positions = SUMS.map(|sum| header.iter().position(|name| name == sum.0));
    let mut rows: Vec<(csv::StringRecord, Sums)> = Vec::new();
    for (record, line) in reader.records().zip(2..) {
        let (record, mut sums) = (record.map_err(|_| broken(line))?, Sums::default());
        for (sum, position) in sums.iter_mut().zip(positions) {
            let cell = position.and_then(|position| record.get(position)).filter(|cell| !cell.is_empty());
            *sum = cell.map(str::parse).transpose().map_err(|_| broken(line))?;
        }
        rows.push((record, sums));
    }
    if rows.is_empty() {
        return Err(Code::HeaderOnly.refuse(""));
    }
    Ok(table(&rows))
}

/// From the two labels and the sums of each group.
pub fn table(rows: &[(csv::StringRecord, Sums)]) -> Table {
    let mut table = Table::of("aggregates", "Aggregates", rows);
    table.column(LABELS[0], "Grouped by", Unit::Text, |row| row.0.get(0)).column(
        LABELS[1],
        "Group",
        Unit::Text,
        |row| row.0.get(1),
    );
    for (index, (key, title)) in SUMS.into_iter().enumerate() {
        table.column(key, title, if index == 0 { Unit::Count } else { Unit::Amount }, |row| Cell::from(row.1[index]));
    }
    table.note("Each grouping adds up to the total. Small groups are merged into “other”.").first_rows(50).done()
}
