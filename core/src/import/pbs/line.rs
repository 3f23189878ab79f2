//! The four parts of a line: `03/02/2026 10:00:00;E;12.server;user=ann …`.

use crate::import::cell::{self, DateOrder};
use crate::import::table::{Cells, USUAL_DELIMITERS, split_either};
use crate::number::leading_digits;

/// Title lines that may stand above the first record.
const MOST_PREAMBLE: usize = 10;

/// One line of a log.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    /// In the server's local time.
    pub stamp: &'a [u8],
    pub kind: u8,
    pub id: &'a [u8],
    pub attributes: &'a [u8],
}

impl<'a> Entry<'a> {
    /// The line as PBS writes it. Attributes may hold semicolons, so only the first three count.
    #[inline]
    pub fn of(line: &'a [u8]) -> Option<Entry<'a>> {
        let (stamp, [b';', kind, b';', rest @ ..]) = line.split_at_checked(19)? else { return None };
        let end = memchr::memchr(b';', rest)?;
        let entry = Entry { stamp, kind: *kind, id: &rest[..end], attributes: &rest[end + 1..] };
        (stamp[2] == b'/' && kind.is_ascii_alphabetic() && !entry.attributes.starts_with(b"\"")).then_some(entry)
    }

    /// The line as a spreadsheet saves it again: quoted, with another delimiter or another spelling of the time.
    #[cold]
    pub fn resaved(line: &[u8], cells: &'a mut Cells) -> Option<Entry<'a>> {
        let is_entry = |cells: &Cells| {
            let row = cells.row(0);
            row.width() >= 4
                && matches!(row.cell(1), [kind] if kind.is_ascii_alphabetic())
                && wall_time(row.cell(0)).is_some()
        };
        *cells = USUAL_DELIMITERS.into_iter().map(|delimiter| split_either(line, delimiter)).find(is_entry)?;
        let row = cells.row(0);
        Some(Entry { stamp: row.cell(0), kind: row.cell(1)[0], id: row.cell(2), attributes: row.cell(3) })
    }
}

/// The seconds of a stamp, as if it were in UTC.
pub fn wall_time(stamp: &[u8]) -> Option<i64> {
    let read = |order| cell::timestamp(stamp, Some(order));
    let stamp = read(DateOrder::MonthFirst).or_else(|| read(DateOrder::DayFirst))?;
    stamp.is_wall_clock.then_some(stamp.millis / 1000)
}

/// Whether the start of a file is that of an accounting log.
pub fn is_log(head: &str) -> bool {
    head.lines().filter(|line| !line.trim().is_empty()).take(MOST_PREAMBLE).any(|line| {
        let is_of_job = |own: Entry| Id::of(own.id).is_some() && own.attributes.contains(&b'=');
        // A quiet day may have only licences, reservations or a bare requeue.
        let is_record = |own: Entry| {
            own.attributes.contains(&b'=')
                || own.id.starts_with(b"license")
                || own.kind == b'R' && own.attributes.is_empty()
        };
        Entry::of(line.as_bytes()).is_some_and(is_record)
            || Entry::resaved(line.as_bytes(), &mut Cells::default()).is_some_and(is_of_job)
    })
}

/// Which part of an array an ID names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    NoArray,
    /// `12[]`, whose records span those of its tasks.
    Parent,
    /// `12[3]`, or `12-3` in old Torque.
    Task(u32),
}

/// `12[3].server`
#[derive(Clone, Copy)]
pub struct Id<'a> {
    pub number: u64,
    pub part: Part,
    pub server: &'a [u8],
}

impl<'a> Id<'a> {
    /// `None` for the ID of a reservation, or of anything else that is no job.
    #[inline]
    pub fn of(text: &'a [u8]) -> Option<Id<'a>> {
        let leading = |text: &'a [u8]| {
            let (number, length) = leading_digits(text, 0);
            (1..20).contains(&length).then(|| (number, &text[length..]))
        };
        let (number, rest) = leading(text)?;
        let (part, rest) = match rest {
            [b'[', b']', rest @ ..] => (Part::Parent, rest),
            [b'[' | b'-', rest @ ..] => {
                let (task, rest) = leading(rest)?;
                (Part::Task(task.try_into().ok()?), rest.strip_prefix(b"]").unwrap_or(rest))
            }
            _ => (Part::NoArray, rest),
        };
        let server = if rest.is_empty() { rest } else { rest.strip_prefix(b".")? };
        Some(Id { number, part, server })
    }
}
