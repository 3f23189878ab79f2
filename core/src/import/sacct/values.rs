//! Typed access to the cells of one sacct row. What cannot be read is reported and becomes unknown.

use super::tres::{self, Resources, Usage};
use super::vocabulary::{Amounts, Vocabulary};
use super::{Field, JobColumns};
use crate::diagnostic::{Code, Diagnostics, Refusal};
use crate::import::cell::{self, Notation};
use crate::import::table::Row;
use crate::model::{Name, State};

pub struct Values<'a> {
    pub row: Row<'a>,
    pub columns: &'a JobColumns,
    pub notation: Notation,
    pub diagnostics: &'a mut Diagnostics,
    /// Set once a time without a zone was read.
    pub has_wall_clock: bool,
}

impl<'a> Values<'a> {
    #[inline(always)]
    pub fn cell(&self, field: Field) -> &'a [u8] {
        self.row.cell(self.columns.position(field))
    }

    #[inline(always)]
    pub fn has(&self, field: Field) -> bool {
        self.columns.fields.has(field)
    }

    #[inline(always)]
    pub fn is_cut(&self, cell: &[u8]) -> bool {
        self.columns.is_fixed_width && cell.ends_with(b"+")
    }

    #[inline(always)]
    pub fn read<T>(&mut self, field: Field, parse: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        let cell = self.cell(field);
        if cell.is_empty() {
            return None;
        }
        let value = parse(cell);
        if value.is_none() {
            self.complain(field);
        }
        value
    }

    #[cold]
    pub fn complain(&mut self, field: Field) {
        let cell = self.cell(field);
        // Slurm marks a size that it does not know with a question mark.
        if !cell::is_blank(cell) && !cell.ends_with(b"?") {
            let code = if cell.ends_with(b"+") { Code::TruncatedValue } else { Code::InvalidValue };
            self.diagnostics.note(code, field.name(), self.row.line, cell);
        }
    }

    #[inline(always)]
    pub fn count(&mut self, field: Field) -> Option<u64> {
        let decimal_comma = self.notation.decimal_comma;
        self.read(field, |cell| cell::count(cell, decimal_comma))
    }

    #[inline(always)]
    pub fn duration(&mut self, field: Field) -> Option<f64> {
        self.read(field, cell::duration)
    }

    #[inline(always)]
    pub fn seconds(&mut self, raw: Field, spelled: Field) -> Option<u64> {
        self.count(raw).or_else(|| self.duration(spelled).map(|seconds| seconds as u64))
    }

    #[inline(always)]
    pub fn state(&mut self) -> State {
        if crate::bytes::same(self.cell(Field::State), b"COMPLETED") {
            return State::Completed;
        }
        self.read(Field::State, State::parse).unwrap_or_default()
    }

    #[inline(always)]
    pub fn cpu_seconds_used(&mut self) -> Option<f64> {
        self.duration(Field::TotalCpu)
            .or_else(|| Some(self.duration(Field::UserCpu)? + self.duration(Field::SystemCpu)?))
    }

    #[inline(always)]
    pub fn max_rss(&mut self) -> Option<f64> {
        self.read(Field::MaxRss, tres::usage_mib)
    }

    #[inline(always)]
    pub fn usage(&self, field: Field) -> Usage {
        let list = self.cell(field);
        if list.is_empty() { Usage::default() } else { Usage::parse(list) }
    }

    #[inline(always)]
    pub fn amounts(&mut self, tres: Field, gres: Field, vocabulary: &mut Vocabulary) -> Amounts {
        if self.has(tres) {
            let amounts = vocabulary.amounts(self.cell(tres), self.diagnostics, self.row.line);
            if amounts.is_damaged {
                self.complain(tres);
            }
            amounts
        } else if self.has(gres) {
            Amounts::of(&Resources::parse_gres(self.cell(gres)), &mut vocabulary.names, self.diagnostics, self.row.line)
        } else {
            Amounts::default()
        }
    }

    #[inline(always)]
    pub fn name(&mut self, field: Field, vocabulary: &mut Vocabulary) -> Name {
        let cell = self.cell(field);
        if cell.is_empty() || (field != Field::JobName && is_unset(cell)) {
            return Name::NONE;
        }
        if self.is_cut(cell) && field != Field::JobName {
            self.complain(field);
        }
        vocabulary.name(cell, self.diagnostics, self.row.line)
    }

    #[inline(always)]
    pub fn time(&mut self, field: Field) -> Result<Option<u32>, Refusal> {
        let cell = self.cell(field);
        if cell.is_empty() {
            return Ok(None);
        }
        let Some((seconds, is_wall_clock)) = cell::usual_time(cell) else { return self.unusual_time(field, cell) };
        self.has_wall_clock |= is_wall_clock;
        Ok(Some(seconds))
    }

    #[inline(never)]
    fn unusual_time(&mut self, field: Field, cell: &[u8]) -> Result<Option<u32>, Refusal> {
        match self.notation.timestamp(cell, self.row.line)? {
            Some(stamp) if stamp.has_seconds || !cell::is_relative(cell) => {
                if !stamp.has_seconds {
                    self.diagnostics.state(Code::MinutePrecision, "");
                }
                // Zero means unset, in whatever zone it was printed.
                let is_set = stamp.millis > crate::time::DAY * 1000;
                self.has_wall_clock |= stamp.is_wall_clock && is_set;
                return Ok(is_set.then_some((stamp.millis / 1000) as u32));
            }
            _ if cell::is_blank(cell) => {}
            _ if cell::is_relative(cell) => {
                self.diagnostics.note(Code::RelativeTime, field.name(), self.row.line, cell)
            }
            _ => self.complain(field),
        }
        Ok(None)
    }
}

/// R and pandas write these for an empty cell.
#[inline(always)]
pub fn is_unset(cell: &[u8]) -> bool {
    matches!(cell, b"" | b"NA" | b"NaN" | b"N/A" | b"None assigned" | b"(null)")
}
