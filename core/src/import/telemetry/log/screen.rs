//! The table that `nvidia-smi` prints without options. A GPU takes two of its lines.

use super::{Dialect, Label, Measure, Parsed, Sample};
use crate::diagnostic::Refusal;
use crate::import::Format;
use crate::model::Metric;

#[derive(Default)]
pub struct Screen {
    /// The index and the name in the line above.
    gpu: Option<(String, String)>,
}

impl Screen {
    pub fn of(line: &str) -> Option<Screen> {
        let title = line.strip_prefix('|')?.trim_start().get(..11)?;
        title.eq_ignore_ascii_case("NVIDIA-SMI ").then(Screen::default)
    }
}

/// From `0  NVIDIA L40S   On`, whose last word is the persistence mode or the driver model.
fn index_and_name(cell: &str) -> Option<(String, String)> {
    let words: Vec<&str> = cell.split_whitespace().collect();
    let [index, name @ .., _] = &words[..] else { return None };
    // A name that does not fit ends in dots, and its last word is then no word.
    let name = name.join(" ");
    let whole = name.strip_suffix("...").map_or(&*name, |cut| cut.trim_end_matches(char::is_alphanumeric));
    index.parse::<u16>().ok().map(|_| ((*index).to_owned(), whole.trim_end_matches([' ', '-']).to_owned()))
}

/// The two sides of `120W / 350W`. `N/A` has a slash too.
fn sides(cell: &str) -> Option<(&str, &str)> {
    let (left, right) = cell.split_once(" /")?;
    Some((left.split_whitespace().next_back()?, right.trim()))
}

impl Dialect for Screen {
    fn format(&self) -> Format {
        Format::NvidiaSmi
    }

    fn has_times(&self) -> bool {
        false
    }

    fn parse(&mut self, line: &str, _: u64, _: bool) -> Result<Parsed, Refusal> {
        let above = self.gpu.take();
        if Screen::of(line).is_some() {
            return Ok(Parsed::Header);
        }
        let cells: Vec<&str> = line.trim_end_matches([',', ';']).split('|').map(str::trim).collect();
        let is_address =
            |cell: &str| cell.split_whitespace().next().is_some_and(|id| id.contains(':') && id.contains('.'));
        Ok(match (&cells[..], above) {
            (["", gpu, address, _, ""], _) if is_address(address) => {
                self.gpu = index_and_name(gpu);
                if self.gpu.is_some() { Parsed::Furniture } else { Parsed::Broken }
            }
            (["", power, memory, activity, ""], Some((index, name))) => {
                let (used, total) = sides(memory).unwrap_or_default();
                let values = [
                    (Metric::GpuUtil, 0.01, activity.split_whitespace().next().unwrap_or_default()),
                    (Metric::MemoryUsed, 1.0, used),
                    (Metric::MemoryTotal, 1.0, total),
                    (Metric::Power, 1.0, sides(power).unwrap_or_default().0),
                ];
                let cells = values.map(|(metric, factor, cell)| (Measure::new(metric, factor), cell.to_owned())).into();
                let labels = vec![(Label::Index, index), (Label::Model, name)];
                Parsed::Sample(Sample { labels, cells, ..Sample::default() })
            }
            (_, Some(_)) => Parsed::Broken,
            // Readings whose line above is lost.
            (["", power, memory, _, ""], None) if power.contains("W /") && memory.contains("MiB") => Parsed::Broken,
            _ if line.starts_with(['|', '+']) => Parsed::Furniture,
            _ => Parsed::Foreign,
        })
    }
}
