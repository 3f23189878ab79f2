//! Tells text formats apart by their first half megabyte, and hands each to its importer.

use std::io::Read;

use super::bundle;
use super::stream::Stream;
use super::{Document, FileReport, Format, ReadOptions, Sink, capacity, json, table, telemetry};
use crate::diagnostic::{Code, Refusal};
use crate::{limits, settings};

pub fn read_text(name: &str, input: &mut dyn Read, options: &ReadOptions, sink: Sink) {
    let mut report = FileReport { name: name.to_owned(), ..FileReport::default() };
    let outcome = Stream::new(input).and_then(|stream| dispatch(stream, options, &mut report, sink));
    sink(report.end(outcome));
}

#[derive(PartialEq)]
pub enum Syntax {
    Blank,
    Yaml,
    Json,
    Dmon,
    PrometheusText,
    Sreport,
    Sinfo,
    Aggregates,
    Table,
}

pub fn syntax(head: &[u8]) -> Syntax {
    let head = head.trim_ascii_start();
    let start = String::from_utf8_lossy(&head[..head.len().min(64 << 10)]);
    match () {
        _ if head.is_empty() => Syntax::Blank,
        _ if settings::is_yaml(&unpasted(&start)) => Syntax::Yaml,
        _ if json::is_json(head) => Syntax::Json,
        _ if telemetry::dmon::is_dmon(&start) => Syntax::Dmon,
        _ if telemetry::text::is_prometheus_text(&start) => Syntax::PrometheusText,
        _ if capacity::is_sreport(&start) => Syntax::Sreport,
        _ if capacity::is_sinfo(&start) => Syntax::Sinfo,
        _ if bundle::is_aggregates(&start) => Syntax::Aggregates,
        _ => Syntax::Table,
    }
}

/// YAML copied from a web page comes with code fences and no-break spaces. Line numbers stay as they are.
fn unpasted(text: &str) -> String {
    let lines = text.split_inclusive('\n').map(|line| if line.starts_with("```") { "\n" } else { line });
    lines.collect::<String>().replace('\u{a0}', " ")
}

fn dispatch(mut stream: Stream, options: &ReadOptions, report: &mut FileReport, sink: Sink) -> Result<(), Refusal> {
    let (format, document) = match syntax(stream.window()) {
        Syntax::Blank => return Err(Code::EmptyFile.refuse("")),
        Syntax::Json => return json::read(stream, options, report, sink),
        Syntax::Dmon => return telemetry::dmon::read(&mut stream, options, report, sink),
        Syntax::PrometheusText => return telemetry::text::read(&mut stream, options, report, sink),
        Syntax::Table => return table::read(&mut stream, options, report, sink),
        Syntax::Yaml => {
            report.format = Format::Settings;
            let text = stream.into_text(limits::YAML_BYTES, "a YAML file")?;
            let (format, changes) = settings::read_yaml(&unpasted(&text), &mut report.diagnostics)?;
            (format, Document::Settings(changes))
        }
        Syntax::Sreport => {
            (Format::Sreport, capacity::read_sreport(&stream.into_text(limits::RECORD_BYTES, "a report")?, report)?)
        }
        Syntax::Sinfo => {
            (Format::Sinfo, capacity::read_sinfo(&stream.into_text(limits::RECORD_BYTES, "a node list")?, report)?)
        }
        Syntax::Aggregates => {
            let table = bundle::read_aggregates(&stream.into_text(limits::RECORD_BYTES, "a table of aggregates")?)?;
            report.rows_read = table.rows.len() as u64;
            (Format::Aggregates, Document::Aggregates(table))
        }
    };
    (report.format, report.document) = (format, Some(document));
    Ok(())
}
