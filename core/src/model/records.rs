//! The records of one page. Columns have room for a full page, which thousands of small files would leave empty.

use super::{Column, Columns, Flags, Job, PAGE_ROWS};

/// Up to so many records are kept as they are.
const FEW: usize = PAGE_ROWS * 5 / 8;

pub enum Records {
    Many(Box<Columns>),
    Few(Box<[Job]>),
}

impl Records {
    pub fn of(columns: Box<Columns>, rows: usize) -> Records {
        if rows > FEW { Records::Many(columns) } else { Records::Few((0..rows).map(|row| columns.get(row)).collect()) }
    }

    /// Costs only the fields that the caller uses.
    #[inline(always)]
    pub fn get(&self, row: usize) -> Job {
        match self {
            Records::Many(columns) => columns.get(row),
            Records::Few(jobs) => jobs[row % PAGE_ROWS],
        }
    }

    #[inline]
    pub fn set(&mut self, row: usize, job: &Job) {
        match self {
            Records::Many(columns) => columns.set(row, job),
            Records::Few(jobs) => jobs[row % PAGE_ROWS] = *job,
        }
    }

    #[inline(always)]
    pub fn flags_mut(&mut self, row: usize) -> &mut Flags {
        match self {
            Records::Many(columns) => &mut columns.flags.all_mut()[row % PAGE_ROWS],
            Records::Few(jobs) => &mut jobs[row % PAGE_ROWS].flags,
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Records::Many(columns) => columns.bytes(),
            Records::Few(jobs) => size_of_val(&jobs[..]),
        }
    }
}

/// The records in turn. A closure in its place would not be inlined, and would read every field.
pub struct Walk<'a> {
    pub(super) records: &'a Records,
    pub(super) rows: std::ops::Range<usize>,
}

impl Iterator for Walk<'_> {
    type Item = Job;

    #[inline(always)]
    fn next(&mut self) -> Option<Job> {
        Some(self.records.get(self.rows.next()?))
    }
}
