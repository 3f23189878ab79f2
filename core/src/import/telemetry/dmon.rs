//! `dcgmi dmon` logs. They have no timestamps, UUIDs or owners.

use super::collector::{Collector, Slot, value};
use super::labels::{Label, Labels};
use super::metrics::Measure;
use crate::diagnostic::{Code, Refusal};
use crate::import::damage::decimals;
use crate::import::profile::Profiler;
use crate::import::stream::{Line, Stream};
use crate::import::{FileReport, Format, ReadOptions, Sink, cell};
use crate::model::{Clock, Map};
use crate::sorting::Order;

fn header(line: &str) -> Option<Vec<String>> {
    let fields = line.strip_prefix('#')?.trim_start().strip_prefix("Entity")?;
    Some(fields.split_whitespace().map(str::to_owned).collect())
}

pub fn is_dmon(head: &str) -> bool {
    head.lines().take(5).any(|line| header(line).is_some())
}

pub fn read(stream: &mut Stream, options: &ReadOptions, report: &mut FileReport, sink: Sink) -> Result<(), Refusal> {
    report.format = Format::Dmon;
    let mut collector = Collector::new(options, sink);
    let mut profiler = Profiler::new(&[], options);
    let mut fields: Vec<String> = Vec::new();
    let mut measures: Vec<(usize, Measure)> = Vec::new();
    let mut entities: Map<String, (Slot, i64)> = Map::default();
    stream.each_line(report, |Line { text, number, is_unended, .. }, report| {
        let line = text.trim_ascii();
        // dcgmi pads each value and writes three decimals, so either shows that the last one is whole.
        let is_value_cut = is_unended && !text.ends_with(b" ") && decimals(line) < 3;
        let text = cell::decode(line);
        if let Some(names) = header(&text).filter(|names| !is_unended || *names == fields) {
            if !fields.is_empty() && names != fields {
                return Err(Code::HeaderChanges.refuse_at(number, ""));
            }
            measures =
                names.iter().enumerate().filter_map(|(index, name)| Some((index, Measure::named(name)?))).collect();
            measures.order_by_key(|measure| measure.1.metric);
            measures.dedup_by_key(|measure| measure.1.metric);
            fields = names;
            return if measures.is_empty() {
                Err(Code::NoGpuMetric.refuse_at(number, &fields.join(", ")))
            } else {
                Ok(())
            };
        }
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            [] | ["ID" | "Id", ..] => {}
            [kind @ ("GPU" | "GPU-I"), id, ref cells @ ..] if cells.len() == fields.len() && !cells.is_empty() => {
                let entity = format!("{kind} {id}");
                if profiler.takes_row() {
                    profiler.see_label("Entity", &entity);
                    fields.iter().zip(cells).for_each(|(field, cell)| profiler.see_label(field, cell));
                }
                let (slot, tick) = entities.entry(entity).or_insert_with_key(|entity| {
                    let mut labels = Labels::default();
                    labels.set(Label::Hostname, &report.name);
                    labels.set(Label::Index, if kind == "GPU" { id } else { entity });
                    labels.set(Label::MigInstance, if kind == "GPU" { "" } else { id });
                    (collector.open(&labels, measures[0].1), 0)
                });
                let whole_cells = &cells[..cells.len() - usize::from(is_value_cut)];
                if is_value_cut {
                    report.doubt_last_line("its last value counts as unknown", number, line);
                }
                let values = measures.iter().map(|&(index, measure)| {
                    let cell = whole_cells.get(index).unwrap_or(&"");
                    (measure, value(cell.as_bytes(), measure, false, number, &mut report.diagnostics))
                });
                collector.push(*slot, Clock::Ticks, *tick, values);
                collector.count_rows(1, report);
                *tick += 1;
            }
            _ if is_unended => report.skip_cut_line(number, line),
            _ => report.skip_row("it is not a sample of a GPU or a GPU instance", number, line),
        }
        Ok(())
    })?;
    profiler.finish(report);
    collector.finish(report)
}
