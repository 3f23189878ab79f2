//! Tables in text: delimited, quoted or fixed-width. `sacct -P` has no quoting, so rows may need realigning.

mod assigned;
mod careful;
mod fixed;
mod guess;
mod header;
mod last_line;
mod layout;
mod realign;
mod records;
mod rejoin;
mod scan;
mod shape;
mod split;

pub use header::USUAL_DELIMITERS;
pub use last_line::is_familiar;
pub use layout::{Content, Layout};
pub use records::RowSink;
pub use shape::Shape;
pub use split::{Cells, Quoted, Row, split_either, split_quoted};

use std::io::Read;

use super::mapping::{TableReader, Trial};
use super::sacct::JobReader;
use super::steps::without_pauses;
use super::stream::Stream;
use super::telemetry::SampleReader;
use super::{FileReport, ReadOptions, Sink};
use crate::diagnostic::Refusal;
use crate::limits::TRIAL_BYTES;

pub fn read(stream: &mut Stream, options: &ReadOptions, report: &mut FileReport, sink: Sink) -> Result<(), Refusal> {
    // A Grafana header with thousands of legends is longer than the first window.
    let mut next = 0;
    for _ in 0..4 {
        next = stream.line_end(next)?.map_or(next, |end| end + 1);
    }
    let layout = Layout::of(stream.window(), options, report).inspect_err(|_| keep_trial(stream, report));
    let layout = layout?;
    stream.consume(layout.data_offset, layout.lines_before_data);
    without_pauses(read_rows(stream, &layout, options, report, sink))
}

/// Keeps the start of a table that a person is asked about, in whole lines.
fn keep_trial(stream: &mut Stream, report: &mut FileReport) {
    if report.preview.is_none() {
        return;
    }
    let mut text = Vec::new();
    let is_whole = stream.take(TRIAL_BYTES as u64).read_to_end(&mut text).is_ok_and(|length| length < TRIAL_BYTES);
    if !is_whole {
        text.truncate(memchr::memrchr(b'\n', &text).map_or(0, |end| end + 1));
    }
    text.shrink_to_fit();
    report.trial = Trial { text, is_whole };
}

pub async fn read_rows(
    stream: &mut Stream<'_>,
    layout: &Layout,
    options: &ReadOptions,
    report: &mut FileReport,
    sink: Sink<'_>,
) -> Result<(), Refusal> {
    match &layout.content {
        Content::Jobs(_) if let Some(mapping) = &layout.mapping => {
            let mut reader = TableReader::new(mapping, layout.notation, sink);
            records::read(stream, layout, options, report, &mut reader).await?;
            reader.finish();
        }
        Content::Jobs(columns) => {
            let mut reader = JobReader::new(columns.clone(), layout.notation, sink);
            records::read(stream, layout, options, report, &mut reader).await?;
            reader.finish(report);
        }
        Content::Samples(columns) => {
            let mut reader = SampleReader::new(columns, layout.notation, options, sink);
            records::read(stream, layout, options, report, &mut reader).await?;
            reader.finish(report)?;
        }
    }
    report.lines = stream.line - 1;
    Ok(())
}
