//! Cuts a large table into byte ranges that threads or workers read side by side.

use std::io::{Read, SeekFrom};
use std::ops::Range;

use super::container::{Wrapping, wrapping};
use super::detect::{Syntax, syntax};
use super::stream::{Stream, unreadable};
use super::table::{self, Layout};
use super::{FileReport, ReadOptions, Seekable, Sink};
use crate::diagnostic::Refusal;

/// Up to `parts` ranges that cover the file, each starting at a job or sample. One if it cannot be cut safely.
pub fn plan_ranges(input: &mut dyn Seekable, size: u64, parts: usize, options: &ReadOptions) -> Vec<Range<u64>> {
    let mut edges = vec![0];
    if parts > 1
        && !options.inspect
        && let Some(layout) = divisible_layout(input, options)
    {
        for part in 1..parts as u64 {
            let near = (size / parts as u64 * part).max(layout.data_offset as u64);
            let edge = look_at(input, near).ok().and_then(|window| layout.first_safe_start(&window));
            edges.extend(edge.map(|edge| near + edge as u64).filter(|edge| Some(edge) > edges.last()));
        }
    }
    edges.push(size);
    edges.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// Reads one of several ranges from [`plan_ranges`].
pub fn read_range(name: &str, input: &mut dyn Seekable, range: Range<u64>, options: &ReadOptions, sink: Sink) {
    let mut report = FileReport { name: name.to_owned(), ..FileReport::default() };
    let mut read = || {
        let mut head_report = FileReport::default();
        let is_first = range.start == 0;
        let layout = Layout::of(&look_at(input, 0)?, options, if is_first { &mut report } else { &mut head_report })?;
        input.seek(SeekFrom::Start(range.start)).map_err(unreadable)?;
        let mut part = input.take(range.end - range.start);
        let mut stream = Stream::new(&mut part)?;
        if is_first {
            stream.consume(layout.data_offset, layout.lines_before_data);
        }
        table::read_rows(&mut stream, &layout, options, &mut report, sink)
    };
    let outcome = read();
    sink(report.end(outcome));
}

fn divisible_layout(input: &mut dyn Seekable, options: &ReadOptions) -> Option<Layout> {
    let head = look_at(input, 0).ok()?;
    let is_plain_table =
        wrapping(&head) == Wrapping::Plain && head.first()?.is_ascii() && syntax(&head) == Syntax::Table;
    let layout = is_plain_table.then(|| Layout::of(&head, options, &mut FileReport::default()).ok())??;
    layout.is_divisible(&head).then_some(layout)
}

fn look_at(input: &mut dyn Seekable, offset: u64) -> Result<Vec<u8>, Refusal> {
    input.seek(SeekFrom::Start(offset)).map_err(unreadable)?;
    let mut window = Vec::new();
    input.take(super::stream::WINDOW_BYTES as u64).read_to_end(&mut window).map_err(unreadable)?;
    Ok(window)
}
