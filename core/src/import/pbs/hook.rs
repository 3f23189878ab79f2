//! What Altair's DCGM hook measured of each GPU: `a:(gpu0:83%+gpu1:0%)+b:(gpu0:*)`.

use super::attributes::{Attributes, Key};
use super::resources::{halves, parts, size_mib};
use crate::diagnostic::Code;
use crate::import::job_writer::{JobWriter, single};
use crate::import::{FileReport, cell};
use crate::model::{GpuReading, Job, Maybe};

/// Stands for a mean that the hook rounded down to 0% though it saw work, which is no proof of none.
const UNDER_ONE_PERCENT: f64 = 0.5;

/// One GPU's value.
struct Listed<'a> {
    node: &'a [u8],
    gpu: &'a [u8],
    value: &'a [u8],
}

/// Nodes and GPUs are both joined by `+`.
fn listed(text: &[u8]) -> Vec<Listed<'_>> {
    let mut node = &text[..0];
    let of_part = |mut part| {
        if let (name, rest @ [_, ..]) = halves(part, b'(') {
            (node, part) = (name.strip_suffix(b":").unwrap_or(name), rest);
        }
        let (gpu, value) = halves(part, b':');
        Listed { node, gpu, value: value.strip_suffix(b")").unwrap_or(value) }
    };
    parts(text, b'+').map(of_part).collect()
}

fn percent(value: &[u8]) -> Option<f64> {
    cell::number(value.strip_suffix(b"%")?, false).filter(|percent| (0.0..=100.0).contains(percent))
}

/// Adds a reading for each GPU of the job that is added next.
#[inline(never)]
pub fn read(attributes: &Attributes, job: &Job, writer: &mut JobWriter, report: &mut FileReport) {
    let [means, peaks, memory] = [Key::GpuMeans, Key::GpuPeaks, Key::GpuMemory].map(|key| listed(attributes.get(key)));
    let (line, held) = (u64::from(job.line), job.gpus.get().unwrap_or(0) as usize);
    // Without the cgroups hook it lists every GPU of the node, whoever had it.
    if means.len() > held {
        let is_noted = held > 0 && means.iter().any(|own| percent(own.value).is_some());
        let example = attributes.get(Key::GpuMeans);
        return report.diagnostics.note_many(is_noted.into(), Code::HookBeyondAllocation, "", line, example);
    }
    for (place, mean) in means.iter().enumerate() {
        let is_same = |own: &&Listed| (own.node, own.gpu) == (mean.node, mean.gpu);
        let [peak, memory] = [&peaks, &memory].map(|list| list.get(place).filter(is_same).map(|own| own.value));
        let utilization = match percent(mean.value) {
            Some(0.0) if peak.and_then(percent) > Some(0.0) => Some(UNDER_ONE_PERCENT),
            // The mark for a missing value is one character of the site's choice.
            None if mean.value.len() > 1 => {
                report.diagnostics.note(Code::InvalidValue, Key::GpuMeans.name(), line, mean.value);
                None
            }
            own => own,
        };
        let index = mean.gpu.strip_prefix(b"gpu").and_then(cell::digits).and_then(|index| index.try_into().ok());
        let reading = GpuReading {
            node: writer.name(mean.node, line, report),
            utilization: single(utilization),
            peak_memory: single(memory.filter(|text| text.len() > 1).and_then(size_mib)),
            total_memory: Maybe::UNKNOWN,
            row: 0,
            index: index.unwrap_or(place as u16),
        };
        writer.add_reading(reading);
    }
}
