//! Streams JSON documents one job or one series at a time.

use std::cell::Cell;
use std::io::{self, BufReader, Read};

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::bundle;
use super::sacct::json::JsonJobs;
use super::stream::{Stream, too_large, unreadable};
use super::telemetry::prometheus::{Reply, ReplySeries};
use super::{FileReport, Format, ReadOptions, Sink, damage};
use crate::diagnostic::{Code, Refusal};
use crate::limits;

pub fn is_json(head: &[u8]) -> bool {
    match head.split_first() {
        Some((b'{', rest)) => matches!(rest.trim_ascii_start().first(), Some(b'"' | b'}') | None),
        Some((b'[', rest)) => matches!(rest.trim_ascii_start().first(), Some(b'{' | b'[' | b']') | None),
        _ => false,
    }
}

enum Target<'a> {
    Jobs(Box<JsonJobs<'a>>),
    Series(Box<Reply<'a>>),
}

pub fn read(stream: Stream, options: &ReadOptions, report: &mut FileReport, sink: Sink) -> Result<(), Refusal> {
    let first = |key: &str| memchr::memmem::find(stream.window(), key.as_bytes());
    if super::contacts::is_log(stream.window()) {
        report.format = Format::ContactLog;
        return super::contacts::read_log(&stream.into_text(limits::RECORD_BYTES, "a contact log")?, report);
    } else if first("\"idletally").is_some_and(|position| position < 64) {
        return bundle::read_document(&stream.into_text(limits::BUFFERED_BYTES as usize, "a key file")?, report);
    }
    let earliest = |keys: &[&str]| keys.iter().filter_map(|key| first(key)).min().unwrap_or(usize::MAX);
    let (jobs, series) =
        (earliest(&["\"jobs\"", "\"job_id\""]), earliest(&["\"metric\"", "\"resultType\"", "\"errorType\""]));
    let target = match () {
        _ if jobs < series => JsonJobs::new(options, report, sink).map(|jobs| Target::Jobs(Box::new(jobs))),
        _ if series < jobs || stream.window().trim_ascii() == b"[]" => {
            Some(Target::Series(Box::new(Reply::new(options, report, sink))))
        }
        _ => None,
    };
    let target = target.ok_or_else(|| Code::UnknownFormat.refuse_at(1, "it is JSON with neither jobs nor series"))?;

    let (since_item, has_nul) = (Cell::new(0), Cell::new(false));
    let mut walk = Walk { target, report, since_item: &since_item, refusal: None };
    let metered = Metered { inner: stream, since_item: &since_item, has_nul: &has_nul };
    let mut input = serde_json::Deserializer::from_reader(BufReader::new(metered));
    // A script may append several replies to one file.
    loop {
        if let Err(error) = Level(&mut walk).deserialize(&mut input) {
            return Err(walk.refusal.unwrap_or_else(|| broken(error, has_nul.get())));
        }
        if input.end().is_ok() {
            break;
        }
    }
    match walk.target {
        Target::Jobs(jobs) => jobs.finish(report),
        Target::Series(reply) => reply.finish(report)?,
    }
    Ok(())
}

fn broken(error: serde_json::Error, has_nul: bool) -> Refusal {
    if error.is_io() {
        return unreadable(error.into());
    }
    let (line, cause) = (error.line() as u64, crate::format::shorten(&error.to_string(), 160));
    if cause.starts_with("recursion limit") {
        return Code::LimitExceeded.refuse_at(line, "JSON nested over 128 deep");
    }
    if has_nul { damage::refusal(line, "Its JSON") } else { Code::InvalidJson.refuse_at(line, &cause) }
}

struct Metered<'a, R> {
    inner: R,
    since_item: &'a Cell<u64>,
    has_nul: &'a Cell<bool>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.since_item.get() > limits::JSON_ITEM_BYTES {
            return Err(too_large(format!("one JSON job or series is over {} MiB", limits::JSON_ITEM_BYTES >> 20)));
        }
        let count = self.inner.read(buffer)?;
        self.since_item.set(self.since_item.get() + count as u64);
        self.has_nul.set(self.has_nul.get() || memchr::memchr(0, &buffer[..count]).is_some());
        Ok(count)
    }
}

struct Walk<'a, 'b> {
    target: Target<'a>,
    report: &'b mut FileReport,
    since_item: &'b Cell<u64>,
    /// Why the walk was stopped, if not for the JSON itself.
    refusal: Option<Refusal>,
}

impl Walk<'_, '_> {
    fn check<E: de::Error>(&mut self, outcome: Result<(), Refusal>) -> Result<(), E> {
        self.since_item.set(0);
        self.refusal = outcome.err();
        if self.refusal.is_some() { Err(E::custom("refused")) } else { Ok(()) }
    }
}

/// An object on the way to the list of items, or that list.
struct Level<'w, 'a, 'b>(&'w mut Walk<'a, 'b>);

impl<'de> DeserializeSeed<'de> for Level<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Level<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a list of jobs or series")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let (walk, mut others, mut has_list) = (self.0, serde_json::Map::new(), false);
        while let Some(key) = map.next_key::<String>()? {
            match (key.as_str(), walk.report.format) {
                ("jobs", Format::SacctJson) | ("data" | "result", Format::Prometheus) => {
                    has_list = true;
                    map.next_value_seed(Level(walk))?
                }
                ("error", Format::Prometheus) => {
                    let message = crate::format::shorten(map.next_value::<String>()?.trim_end_matches('.'), 300);
                    walk.check(Err(Code::PrometheusError.refuse(&message)))?;
                }
                ("warnings", Format::Prometheus) => {
                    for warning in map.next_value::<Option<Vec<String>>>()?.iter().flatten().take(10) {
                        walk.report.diagnostics.state(Code::PrometheusWarning, &crate::format::shorten(warning, 300));
                    }
                }
                (_, Format::SacctJson) => drop(others.insert(key, map.next_value()?)),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        // `jq '.jobs[]'` writes one job after the other, with no list around them.
        if let (Target::Jobs(jobs), true) = (&mut walk.target, !has_list && !others.is_empty()) {
            let outcome = jobs.job(&Value::Object(others), walk.report);
            walk.check(outcome)?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let walk = self.0;
        loop {
            let outcome = match &mut walk.target {
                Target::Jobs(jobs) => items.next_element::<Value>()?.map(|job| jobs.job(&job, walk.report)),
                Target::Series(reply) => {
                    items.next_element::<ReplySeries>()?.map(|series| reply.series(series, walk.report))
                }
            };
            let Some(outcome) = outcome else { return Ok(()) };
            walk.check(outcome)?;
        }
    }
}
