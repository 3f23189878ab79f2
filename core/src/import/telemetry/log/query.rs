//! CSV that a command prints again and again: `nvidia-smi --query-gpu`, `amd-smi monitor` and `rocm-smi`.

use super::super::columns::{Role, SampleColumns, is_of_nvidia_smi};
use super::super::metrics::BYTE;
use super::{Dialect, Label, MOST_PREAMBLE, Measure, Parsed, Sample, bare};
use crate::diagnostic::{Code, Refusal};
use crate::import::cell::{self, normalize};
use crate::import::table::{USUAL_DELIMITERS, split_either};
use crate::import::{Format, ReadOptions};
use crate::model::Metric;

/// The columns of amd-smi and of rocm-smi, normalized. rocm-smi's `GFX Activity` is a counter.
const AMD_MEASURES: [(&str, Measure); 8] = [
    ("gfx gfxutil gpuuse", Measure::new(Metric::GpuUtil, 0.01)),
    ("vramused", Measure::new(Metric::MemoryUsed, 1.0)),
    ("vramtotal", Measure::new(Metric::MemoryTotal, 1.0)),
    ("vramtotalusedmemoryb", Measure::new(Metric::MemoryUsed, BYTE)),
    ("vramtotalmemoryb", Measure::new(Metric::MemoryTotal, BYTE)),
    ("powerusage", Measure::watts_or_none()),
    ("averagegraphicspackagepowerw", Measure::watts_or_none()),
    ("currentsocketgraphicspackagepowerw", Measure::watts_or_none()),
];
const AMD_LABELS: [(&str, Label); 6] = [
    ("gpu device", Label::Index),
    ("xcp partitionid", Label::Partition),
    ("computepartition", Label::PartitionMode),
    ("cardseries", Label::Model),
    ("cardmodel", Label::PartNumber),
    ("host hostname node", Label::Hostname),
];
/// No card has so few MB, so a size under this is in GB, as later versions of amd-smi write it.
const LARGEST_IN_GB: f64 = 500.0;

pub struct Query {
    format: Format,
    delimiter: &'static [u8],
    names: Vec<String>,
    /// The date, the time of day, or one for both.
    times: Vec<usize>,
    labels: Vec<(usize, Label)>,
    measures: Vec<(usize, Measure)>,
    /// The index of the latest first partition, which those below it share a card with.
    card: String,
}

fn listed<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    let name = normalize(name);
    Some(table.iter().find(|known| known.0.split(' ').any(|known| known == name))?.1)
}

impl Query {
    pub fn of(header: &str) -> Option<Query> {
        let split = |delimiter: &'static [u8]| (delimiter, split_either(header.as_bytes(), delimiter).strings());
        let (delimiter, names) = USUAL_DELIMITERS.map(split).into_iter().max_by_key(|own| own.1.len())?;
        let names: Vec<String> = names.iter().map(|name| name.trim().to_owned()).collect();
        let has = |wanted: &str| names.iter().any(|name| listed(&[(wanted, ())], name).is_some());
        let is_amd = has("gpu") && has("gfx gfxutil vramused xcp")
            || has("device") && names.iter().any(|name| name.contains('(') && listed(&AMD_MEASURES, name).is_some());
        let roles = match () {
            _ if is_amd => names.iter().map(|name| amd_role(name)).collect(),
            // A command that was echoed has the names too.
            _ if header.contains("--query") || !names.iter().any(|name| is_of_nvidia_smi(name)) => return None,
            _ => SampleColumns::from_names(&names, &ReadOptions::default()).ok()??.roles,
        };
        let format = if is_amd { Format::AmdSmi } else { Format::NvidiaSmi };
        let (times, labels, measures, card) = Default::default();
        let mut query = Query { format, delimiter, names, times, labels, measures, card };
        for (column, role) in roles.into_iter().enumerate() {
            match role {
                Role::Time | Role::TimeOfDay => query.times.push(column),
                Role::Label(label) => query.labels.push((column, label)),
                Role::Measure(own) if query.measures.iter().all(|known| known.1.metric != own.metric) => {
                    query.measures.push((column, own))
                }
                _ => {}
            }
        }
        let other = query.names.iter().position(|name| listed(&[("pcibusid gpubusid serial", ())], name).is_some());
        query.labels.extend(other.filter(|_| !query.names_gpus()).map(|column| (column, Label::Index)));
        (!query.measures.is_empty()).then_some(query)
    }

    fn names_gpus(&self) -> bool {
        self.labels.iter().any(|label| matches!(label.1, Label::Index | Label::Uuid))
    }

    fn is_header(&self, cells: &[String]) -> bool {
        cells.len() == self.names.len() && cells.iter().zip(&self.names).all(|(a, b)| a.trim().eq_ignore_ascii_case(b))
    }

    /// Puts an AMD row into the terms of the exporters.
    fn settle_amd(&mut self, sample: &mut Sample) {
        let label = |labels: &[(Label, String)], wanted: Label| labels.iter().position(|own| own.0 == wanted);
        let Some(index) = label(&sample.labels, Label::Index) else { return };
        sample.labels[index].1 = sample.labels[index].1.to_lowercase().trim_start_matches("card").to_owned();
        if let Some(partition) = label(&sample.labels, Label::Partition) {
            if sample.labels[partition].1 == "0" {
                self.card = format!("card {}", sample.labels[index].1);
            }
            sample.labels.push((Label::Serial, self.card.clone()));
        }
        let total = sample.cells.iter().find(|own| own.0 == Measure::new(Metric::MemoryTotal, 1.0));
        let total = total.and_then(|own| cell::number(own.1.as_bytes(), sample.has_decimal_comma));
        for (measure, _) in sample.cells.iter_mut().filter(|_| total.is_some_and(|total| total < LARGEST_IN_GB)) {
            measure.factor *=
                if matches!(measure.metric, Metric::MemoryUsed | Metric::MemoryTotal) { 1024.0 } else { 1.0 };
        }
    }
}

fn amd_role(name: &str) -> Role {
    let time = || listed(&[("timestamp time date datetime ts", ())], name).map(|()| Role::Time);
    let label = || listed(&AMD_LABELS, name).map(Role::Label);
    listed(&AMD_MEASURES, name).map(Role::Measure).or_else(label).or_else(time).unwrap_or(Role::Unused)
}

/// Whether the head is one table of nvidia-smi's that names its GPUs, and has times or no rounds to take them from.
pub fn is_plain_table(head: &str) -> bool {
    let mut lines = head.lines().map(bare).filter(|line| !line.is_empty());
    let Some(query) = lines.by_ref().take(MOST_PREAMBLE).find_map(Query::of) else { return false };
    let is_row = |line: &str| {
        let cells = split_either(line.as_bytes(), query.delimiter).strings();
        !query.is_header(&cells) && super::clock::Prefix::of(line, true).time.is_empty()
    };
    query.format == Format::NvidiaSmi && query.names_gpus() && (query.has_times() || lines.take(200).all(is_row))
}

impl Dialect for Query {
    fn format(&self) -> Format {
        self.format
    }

    fn has_times(&self) -> bool {
        !self.times.is_empty()
    }

    fn parse(&mut self, line: &str, number: u64, is_cut: bool) -> Result<Parsed, Refusal> {
        let mut cells = split_either(line.as_bytes(), self.delimiter).strings();
        while cells.len() > self.names.len() && cells.pop_if(|last| last.is_empty()).is_some() {}
        if self.is_header(&cells) {
            return Ok(Parsed::Header);
        }
        let has_number = |own: &(usize, Measure)| {
            let cell = cells.get(own.0).map_or("", |cell| cell.trim());
            cell.starts_with(|c: char| c.is_ascii_digit()) || !cell.is_empty() && cell::is_blank(cell.as_bytes())
        };
        let is_row = self.measures.iter().any(has_number);
        match () {
            _ if !is_row && !is_cut && Query::of(line).is_some() => {
                return Err(Code::HeaderChanges.refuse_at(number, ""));
            }
            // rocm-smi ends with a row for the driver.
            _ if cells[0].eq_ignore_ascii_case("system") => return Ok(Parsed::Furniture),
            _ if cells.len() == self.names.len() && is_row => {}
            _ if is_row || is_cut || cells.len() > 2 && !line.contains("--") => return Ok(Parsed::Broken),
            _ => return Ok(Parsed::Foreign),
        }
        // A unit shows that the last value is whole.
        let is_cut = is_cut && !line.ends_with(['%', 'W', 'B', '"', ']']);
        let whole = cells.len() - usize::from(is_cut);
        if is_cut && self.times.iter().chain(self.labels.iter().map(|own| &own.0)).any(|&column| column == whole) {
            return Ok(Parsed::Broken);
        }
        let cell = |column: usize| if column < whole { cells[column].trim().to_owned() } else { String::new() };
        let mut sample = Sample {
            labels: self.labels.iter().map(|&(column, label)| (label, cell(column))).collect(),
            cells: self.measures.iter().map(|&(column, measure)| (measure, cell(column))).collect(),
            time: self.has_times().then(|| self.times.iter().map(|&column| cell(column)).collect::<Vec<_>>().join(" ")),
            has_decimal_comma: self.delimiter != b"," && self.measures.iter().any(|own| cells[own.0].contains(',')),
            is_cut,
        };
        if self.format == Format::AmdSmi {
            self.settle_amd(&mut sample);
        }
        Ok(Parsed::Sample(sample))
    }
}
