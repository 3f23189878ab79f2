//! Tells text formats apart by their first half megabyte, and hands each to its importer.

use std::io::Read;

use super::bundle;
use super::damage::Ending;
use super::inventory::{partitions, qos, sinfo};
use super::steps::without_pauses;
use super::stream::{Line, Stream};
use super::{Document, FileReport, Format, ReadOptions, Sink, capacity, json, organization, table, telemetry};
use super::{pbs, swf, unread};
use crate::diagnostic::{Code, Refusal};
use crate::{limits, settings};

pub fn read_text(name: &str, input: &mut dyn Read, options: &ReadOptions, sink: Sink) {
    let mut report = FileReport { name: name.to_owned(), ..FileReport::default() };
    let outcome = Stream::new(input).and_then(|stream| {
        let head = stream.window()[..stream.window().len().min(16 << 10)].to_vec();
        dispatch(stream, options, &mut report, sink).map_err(|refusal| unread::explain(refusal, &head, &mut report))
    });
    sink(report.end(outcome));
}

#[derive(PartialEq)]
pub enum Syntax {
    Blank,
    Pbs,
    Swf,
    Yaml,
    Template,
    Json,
    Log,
    Levels,
    PrometheusText,
    Sreport,
    Sinfo,
    Partitions,
    Qos,
    Aggregates,
    Violations,
    Associations,
    Roster,
    Table,
}

pub fn syntax(head: &[u8]) -> Syntax {
    let head = head.trim_ascii_start();
    let start = String::from_utf8_lossy(&head[..head.len().min(64 << 10)]);
    match () {
        _ if head.is_empty() => Syntax::Blank,
        _ if pbs::is_log(&start) => Syntax::Pbs,
        _ if swf::is_swf(&start) => Syntax::Swf,
        _ if settings::is_yaml(&unpasted(&start)) => Syntax::Yaml,
        _ if settings::templates::is_template(&start) => Syntax::Template,
        _ if json::is_json(head) => Syntax::Json,
        _ if telemetry::text::is_prometheus_text(&start) => Syntax::PrometheusText,
        _ if telemetry::levels::has_levels(&start) => Syntax::Levels,
        _ if telemetry::log::is_log(&start) => Syntax::Log,
        _ if capacity::is_sreport(&start) => Syntax::Sreport,
        _ if sinfo::is_sinfo(&start) => Syntax::Sinfo,
        _ if partitions::is_partition_list(&start) => Syntax::Partitions,
        _ if qos::is_qos_list(&start) => Syntax::Qos,
        _ if bundle::is_aggregates(&start) => Syntax::Aggregates,
        _ if super::contacts::is_violation_log(&start) => Syntax::Violations,
        _ if organization::is_associations(&start) => Syntax::Associations,
        _ if organization::is_roster(&start) => Syntax::Roster,
        _ => Syntax::Table,
    }
}

/// YAML copied from a web page comes with code fences and no-break spaces. Line numbers stay as they are.
fn unpasted(text: &str) -> String {
    let lines = text.split_inclusive('\n').map(|line| if line.starts_with("```") { "\n" } else { line });
    lines.collect::<String>().replace('\u{a0}', " ")
}

/// A small table with its damaged lines left blank. `ending` judges a last line without a break, by those above it.
fn whole_lines(
    stream: &mut Stream,
    what: &str,
    ending: fn(&str, &str) -> Ending,
    report: &mut FileReport,
) -> Result<String, Refusal> {
    let (mut all, mut lines) = (String::new(), 0);
    stream.each_line(report, |Line { text, number, is_unended, .. }, report| {
        let line = super::cell::decode(text);
        if all.len() > limits::RECORD_BYTES {
            return Err(
                Code::LimitExceeded.refuse(&format!("{what} is larger than {} MiB", limits::RECORD_BYTES >> 20))
            );
        }
        match if is_unended && !line.trim().is_empty() { ending(&line, &all) } else { Ending::Whole } {
            Ending::Whole => {}
            Ending::Likely => report.keep_unended_line(number, text),
            Ending::Doubtful => {
                report.skip_cut_line(number, text);
                return Ok(());
            }
        }
        let lost = number - 1 - std::mem::replace(&mut lines, number);
        all.extend([&"\n".repeat(lost as usize), &*line, "\n"]);
        Ok(())
    })?;
    Ok(all)
}

fn dispatch(mut stream: Stream, options: &ReadOptions, report: &mut FileReport, sink: Sink) -> Result<(), Refusal> {
    let (format, document) = match syntax(stream.window()) {
        Syntax::Blank if pbs::is_name_of_a_day(&report.name) => {
            return without_pauses(pbs::read(&mut stream, options, report, sink));
        }
        Syntax::Pbs => return without_pauses(pbs::read(&mut stream, options, report, sink)),
        Syntax::Swf => return swf::read(&mut stream, options, report, sink),
        Syntax::Blank => return Err(Code::EmptyFile.refuse("")),
        Syntax::Json => return json::read(stream, options, report, sink),
        Syntax::Log if options.override_header => return table::read(&mut stream, options, report, sink),
        Syntax::Log => return telemetry::log::read(&mut stream, options, report, sink),
        Syntax::Levels => return telemetry::levels::read(&mut stream, options, report, sink),
        Syntax::PrometheusText => return telemetry::text::read(&mut stream, options, report, sink),
        Syntax::Table => return table::read(&mut stream, options, report, sink),
        Syntax::Roster if options.override_header => return table::read(&mut stream, options, report, sink),
        Syntax::Roster => {
            report.format = Format::Organization;
            let text = whole_lines(&mut stream, "an organization file", organization::ending, report)?;
            return organization::read(&text, options, report).map(|roster| report.roster = Some(roster));
        }
        Syntax::Violations => {
            report.format = Format::ViolationLog;
            let text = whole_lines(&mut stream, "a violation log", |_, _| Ending::Likely, report)?;
            return super::contacts::read_violation_log(&text, report);
        }
        Syntax::Associations => {
            report.format = Format::Associations;
            let text = whole_lines(&mut stream, "a list of associations", |_, _| Ending::Likely, report)?;
            return organization::read_associations(&text, report).map(|roster| report.roster = Some(roster));
        }
        Syntax::Yaml => {
            report.format = Format::Settings;
            let text = stream.into_text(limits::YAML_BYTES, "a YAML file")?;
            let (format, changes) = settings::read_yaml(&unpasted(&text), &mut report.diagnostics)?;
            (format, Document::Settings(changes))
        }
        Syntax::Template => {
            let text = stream.into_text(limits::YAML_BYTES, "a template")?;
            (Format::MailTemplate, Document::Settings(vec![settings::templates::keeping(&report.name, &text)]))
        }
        Syntax::Sreport => {
            let text = whole_lines(&mut stream, "a report", capacity::sreport_ending, report)?;
            (Format::Sreport, capacity::read_sreport(&text, report)?)
        }
        Syntax::Sinfo => {
            let text = whole_lines(&mut stream, "a node list", sinfo::ending, report)?;
            (Format::Sinfo, sinfo::read(&text, report)?)
        }
        Syntax::Partitions => (Format::Partitions, partitions::read(&mut stream, report)?),
        Syntax::Qos => {
            let text = whole_lines(&mut stream, "a list of QOS", qos::ending, report)?;
            (Format::Qos, qos::read(&text, report)?)
        }
        Syntax::Aggregates => {
            let text = whole_lines(&mut stream, "a table of aggregates", |_, _| Ending::Doubtful, report)?;
            let table = bundle::read_aggregates(&text)?;
            report.rows_read = table.rows.len() as u64;
            (Format::Aggregates, Document::Aggregates(table))
        }
    };
    (report.format, report.document) = (format, Some(document));
    Ok(())
}
