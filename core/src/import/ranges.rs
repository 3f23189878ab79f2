//! Cuts a large table or log into byte ranges that threads or workers read side by side.

use std::io::{Read, SeekFrom};
use std::ops::Range;

use super::container::{Wrapping, wrapping};
use super::detect::{Syntax, syntax};
use super::steps::steps;
use super::stream::{Stream, unreadable};
use super::table::{self, Layout};
use super::{FileReport, ReadOptions, Seekable, Sink, pbs};
use crate::diagnostic::Refusal;

/// Up to `parts` ranges that cover the file, each starting at a job or sample. One if it cannot be cut safely.
pub fn plan_ranges(input: &mut dyn Seekable, size: u64, parts: usize, options: &ReadOptions) -> Vec<Range<u64>> {
    let mut edges = vec![0];
    if parts > 1
        && !options.inspect
        && let Some(division) = division(input, options)
    {
        for part in 1..parts as u64 {
            let first = if let Division::Rows(layout) = &division { layout.data_offset as u64 } else { 0 };
            let near = (size / parts as u64 * part).max(first);
            let edge = look_at(input, near).ok().and_then(|window| match &division {
                Division::Rows(layout) => layout.first_safe_start(&window),
                Division::Lines => memchr::memchr(b'\n', &window).map(|end| end + 1).filter(|&at| at < window.len()),
            });
            edges.extend(edge.map(|edge| near + edge as u64).filter(|edge| Some(edge) > edges.last()));
        }
    }
    edges.push(size);
    edges.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// Reads one of several ranges from [`plan_ranges`].
pub fn read_range(name: &str, input: &mut dyn Seekable, range: Range<u64>, options: &ReadOptions, sink: Sink) {
    read_range_in_steps(name, input, range, options, sink).for_each(drop);
}

/// Like [`read_range`], a step for each item. After the first, a step usually draws [`super::STEP_BYTES`] at most,
/// which the caller can fetch beforehand.
pub fn read_range_in_steps<'a>(
    name: &'a str,
    input: &'a mut dyn Seekable,
    range: Range<u64>,
    options: &'a ReadOptions,
    sink: Sink<'a>,
) -> impl Iterator<Item = ()> + 'a {
    steps(async move {
        let mut report = FileReport { name: name.to_owned(), ..FileReport::default() };
        let outcome = read_rows(input, range, options, &mut report, sink).await;
        sink(report.end(outcome));
    })
}

async fn read_rows(
    input: &mut dyn Seekable,
    range: Range<u64>,
    options: &ReadOptions,
    report: &mut FileReport,
    sink: Sink<'_>,
) -> Result<(), Refusal> {
    let (is_first, mut head_report) = (range.start == 0, FileReport::default());
    let head = look_at(input, 0)?;
    let layout = (syntax(&head) != Syntax::Pbs)
        .then(|| Layout::of(&head, options, if is_first { &mut *report } else { &mut head_report }))
        .transpose()?;
    drop(head);
    input.seek(SeekFrom::Start(range.start)).map_err(unreadable)?;
    let mut part = input.take(range.end - range.start);
    let mut stream = Stream::new(&mut part)?;
    let Some(layout) = layout else { return pbs::read(&mut stream, options, report, sink).await };
    if is_first {
        stream.consume(layout.data_offset, layout.lines_before_data);
    }
    table::read_rows(&mut stream, &layout, options, report, sink).await
}

/// Where a file may be cut.
enum Division {
    Rows(Box<Layout>),
    /// After any line.
    Lines,
}

fn division(input: &mut dyn Seekable, options: &ReadOptions) -> Option<Division> {
    let head = look_at(input, 0).ok()?;
    match (wrapping(&head) == Wrapping::Plain && head.first()?.is_ascii()).then(|| syntax(&head))? {
        Syntax::Pbs => Some(Division::Lines),
        Syntax::Table => {
            let layout = Layout::of(&head, options, &mut FileReport::default()).ok()?;
            layout.is_divisible(&head).then(|| Division::Rows(Box::new(layout)))
        }
        _ => None,
    }
}

fn look_at(input: &mut dyn Seekable, offset: u64) -> Result<Vec<u8>, Refusal> {
    input.seek(SeekFrom::Start(offset)).map_err(unreadable)?;
    let mut window = Vec::with_capacity(super::WINDOW_BYTES);
    input.take(super::WINDOW_BYTES as u64).read_to_end(&mut window).map_err(unreadable)?;
    Ok(window)
}
