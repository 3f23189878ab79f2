//! Job IDs: plain ones, array tasks and ranges, and components of heterogeneous jobs.

use bytemuck::{CheckedBitPattern, NoUninit};

use super::{Name, Names};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub enum IdKind {
    #[default]
    Absent,
    /// `12`
    Plain,
    /// `12_3`; the part is the task.
    Task,
    /// `12+0`; the part is the component.
    Component,
    /// `12_[3-9%2]`; the part names the bracketed text.
    Range,
    /// Anything else; the part names the whole text.
    Text,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId {
    pub number: u32,
    pub kind: IdKind,
    pub part: u32,
}

impl JobId {
    pub fn text(self, names: &Names) -> String {
        let JobId { number, kind, part } = self;
        match kind {
            IdKind::Absent => String::new(),
            IdKind::Plain => number.to_string(),
            IdKind::Task => format!("{number}_{part}"),
            IdKind::Component => format!("{number}+{part}"),
            IdKind::Range => format!("{number}_{}", names.text(Name(part))),
            IdKind::Text => names.text(Name(part)).to_owned(),
        }
    }

    /// How many tasks the record stands for, and how many of them may run at once. A cut list gives a lower bound.
    pub fn tasks(self, names: &Names) -> (u64, u64) {
        if self.kind != IdKind::Range {
            return (1, 1);
        }
        let text = names.text(Name(self.part)).trim_matches(['[', ']', '.', '+']);
        let (list, throttle) = text.split_once('%').unwrap_or((text, ""));
        let size = |item: &str| -> Option<u64> {
            let (span, stride) = item.split_once(':').unwrap_or((item, "1"));
            let (first, last) = span.split_once('-').unwrap_or((span, span));
            let length = last.parse::<u32>().ok()?.checked_sub(first.parse().ok()?)?;
            Some(u64::from(length.checked_div(stride.parse().ok()?)?) + 1)
        };
        let tasks = list.split(',').filter_map(size).sum::<u64>().max(1);
        (tasks, throttle.parse().map_or(tasks, |throttle: u64| throttle.clamp(1, tasks)))
    }

    #[inline]
    pub(crate) fn renamed(self, map: impl FnOnce(Name) -> Name) -> JobId {
        if matches!(self.kind, IdKind::Range | IdKind::Text) {
            JobId { part: map(Name(self.part)).0, ..self }
        } else {
            self
        }
    }
}
