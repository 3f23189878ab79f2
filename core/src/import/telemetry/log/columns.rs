//! `dcgmi dmon` and `nvidia-smi dmon`: columns apart by spaces, under a header that starts with `#`.

use super::{Dialect, Label, Measure, Parsed, Sample};
use crate::diagnostic::{Code, Refusal};
use crate::import::Format;
use crate::import::damage::decimals;
use crate::model::Metric;

/// nvidia-smi's `sm` is the time in which a kernel ran. The last three come with `--gpm-metrics`.
const OF_NVIDIA_SMI: [(&str, Measure); 6] = [
    ("sm", Measure::new(Metric::GpuUtil, 0.01)),
    ("fb", Measure::new(Metric::MemoryUsed, 1.0)),
    ("pwr", Measure::new(Metric::Power, 1.0)),
    ("gract", Measure::new(Metric::Graphics, 0.01)),
    ("smutil", Measure::new(Metric::Sm, 0.01)),
    ("mmaact", Measure::new(Metric::Tensor, 0.01)),
];

pub struct Columns {
    /// In lower case.
    names: Vec<String>,
    /// The column of the GPU, after those of the date and the time.
    gpu: usize,
    measures: Vec<(usize, Measure)>,
}

/// A spreadsheet, or `--format csv`, puts delimiters where the spaces were.
fn words(line: &str) -> Vec<&str> {
    let comma = if line.contains(';') { ';' } else { ',' };
    line.split(|c: char| c.is_whitespace() || [comma, '"'].contains(&c)).filter(|word| !word.is_empty()).collect()
}

impl Columns {
    pub fn of(header: &str) -> Option<Columns> {
        let names = words(header.trim_start_matches('"').strip_prefix('#')?);
        let names: Vec<String> = names.into_iter().map(str::to_lowercase).collect();
        let gpu = names.iter().position(|name| !["date", "time"].contains(&name.as_str()))?;
        let measure = |name: &String| match names[gpu].as_str() {
            "entity" => Measure::named(name),
            _ => Some(OF_NVIDIA_SMI.iter().find(|known| known.0 == name)?.1),
        };
        let mut measures: Vec<(usize, Measure)> = Vec::new();
        for (column, own) in names.iter().enumerate().filter_map(|(column, name)| Some((column, measure(name)?))) {
            measures.extend(measures.iter().all(|known| known.1.metric != own.metric).then_some((column, own)));
        }
        let is_nvidia_smi = |name: &String| ["gtemp", "temp", "mclk", "rxpci"].contains(&name.as_str());
        let is_dmon = names[gpu] == "gpu" && (!measures.is_empty() || names.iter().any(is_nvidia_smi));
        (is_dmon || names[0] == "entity").then_some(Columns { names, gpu, measures })
    }

    fn is_dcgm(&self) -> bool {
        self.names[0] == "entity"
    }
}

impl Dialect for Columns {
    fn format(&self) -> Format {
        if self.is_dcgm() { Format::Dmon } else { Format::NvidiaSmi }
    }

    fn has_times(&self) -> bool {
        self.names[..self.gpu].iter().any(|name| name == "time")
    }

    fn parse(&mut self, line: &str, number: u64, is_cut: bool) -> Result<Parsed, Refusal> {
        if let Some(other) = Columns::of(line).filter(|other| !is_cut || other.names == self.names) {
            return match () {
                _ if other.names != self.names => Err(Code::HeaderChanges.refuse_at(number, "")),
                _ if self.names.iter().any(|name| name == "pid") => {
                    Err(Code::NoGpuMetric.refuse_at(number, "the use by each process, as nvidia-smi pmon gives it"))
                }
                _ if self.measures.is_empty() => {
                    Err(Code::NoGpuMetric.refuse_at(number, &self.names[self.gpu + 1..].join(", ").to_uppercase()))
                }
                _ => Ok(Parsed::Header),
            };
        }
        let mut cells = words(line);
        let first = cells.first().map(|first| first.to_uppercase()).unwrap_or_default();
        let is_instance = first == "GPU-I";
        match first.as_str() {
            _ if first == "ID" || first.starts_with('#') && !is_cut => return Ok(Parsed::Furniture),
            "GPU" | "GPU-I" if self.is_dcgm() => drop(cells.remove(0)),
            _ if self.is_dcgm() && cells.len() != self.names.len() + 1 && !is_cut => return Ok(Parsed::Foreign),
            _ if self.is_dcgm() => return Ok(Parsed::Broken),
            _ if !first.starts_with(|c: char| c.is_ascii_digit()) => return Ok(Parsed::Foreign),
            _ => {}
        }
        if cells.len() != self.names.len() || cells[self.gpu].parse::<u16>().is_err() {
            return Ok(Parsed::Broken);
        }
        let id = cells[self.gpu];
        let labels = match is_instance {
            true => vec![(Label::Index, format!("GPU-I {id}")), (Label::MigInstance, id.to_owned())],
            false => vec![(Label::Index, id.to_owned())],
        };
        // dcgmi writes three decimals, which show that the last value is whole.
        let whole = cells.len() - usize::from(is_cut && decimals(line.as_bytes()) < 3);
        let cell = |column: usize| (column < whole).then(|| cells[column].to_owned());
        Ok(Parsed::Sample(Sample {
            labels,
            is_cut: whole < cells.len(),
            cells: self.measures.iter().map(|&(column, measure)| (measure, cell(column).unwrap_or_default())).collect(),
            time: self.has_times().then(|| cells[..self.gpu].join(" ")),
            has_decimal_comma: line.contains(';'),
        }))
    }
}
