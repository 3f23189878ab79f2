//! What the cells of a column look like, to tell where a row's cells belong.

use crate::import::cell::{self, DateOrder};
use crate::model::{IdKind, State};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Anything, delimiters and line breaks included.
    Free,
    /// Anything within one cell.
    Any,
    /// A user, an account.
    Word,
    /// Words with commas between them.
    Words,
    Hosts,
    Tres,
    JobId,
    Count,
    Number,
    Duration,
    Time,
    Size,
    State,
    ExitCode,
}

impl Shape {
    /// Whether a value may hold the delimiter.
    pub fn may_hold(self, delimiter: &[u8]) -> bool {
        let inner: &[u8] = match self {
            Shape::Free => return true,
            Shape::Words | Shape::Tres | Shape::JobId => b",:",
            Shape::Hosts => b", ",
            Shape::State => b" ",
            Shape::Duration | Shape::Time | Shape::ExitCode => b":",
            _ => b"",
        };
        matches!(delimiter, [byte] if inner.contains(byte))
    }

    /// Whether only certain text fits, so that a fit says something.
    pub fn is_typed(self) -> bool {
        !matches!(self, Shape::Free | Shape::Any | Shape::Word | Shape::Words | Shape::Hosts)
    }

    pub fn fits(self, text: &[u8]) -> bool {
        if self == Shape::Free {
            return true;
        }
        let text = text.trim_ascii();
        let is_word = |word: &[u8]| !word.is_empty() && !word.iter().any(|byte| b"=,\n".contains(byte));
        match self {
            Shape::JobId => !text.contains(&b'\n') && is_job_id(text),
            _ if cell::is_blank(text) => true,
            Shape::Free | Shape::Any => !text.contains(&b'\n'),
            Shape::Word => is_word(text),
            Shape::Words => text.split(|&byte| byte == b',').all(is_word),
            Shape::Hosts => text.split(|&byte| byte == b',').all(is_word) && is_balanced(text),
            Shape::Tres => is_tres(text),
            Shape::Count => !text.contains(&b',') && cell::count(text, false).is_some(),
            Shape::Number => cell::quantity(text, false).is_some_and(|(_, unit)| unit.len() <= 3),
            Shape::Duration => cell::duration(text).is_some(),
            Shape::Time => {
                cell::timestamp(text, Some(DateOrder::DayFirst)).or(cell::timestamp(text, None)).is_some()
                    || cell::is_relative(text)
            }
            Shape::Size => {
                cell::size_mib(text.strip_suffix(b"c").or(text.strip_suffix(b"n")).unwrap_or(text), 1.0).is_some()
                    || text.ends_with(b"?")
            }
            Shape::State => State::parse(text).is_some() && text.iter().filter(|&&byte| byte == b' ').count() % 2 == 0,
            Shape::ExitCode => text.contains(&b':') && cell::exit_code(text).is_some(),
        }
    }
}

fn is_balanced(text: &[u8]) -> bool {
    let count = |bracket: u8| text.iter().filter(|&&byte| byte == bracket).count();
    count(b'[') == count(b']')
}

fn is_job_id(text: &[u8]) -> bool {
    let id = cell::job_id(text);
    match id.kind {
        IdKind::Absent | IdKind::Text => false,
        IdKind::Range => text.ends_with(b"]"),
        _ => id.step.is_none_or(|step| step.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'+')),
    }
}

/// `key=value` pairs with no key twice: where a key repeats, the next column has begun.
fn is_tres(text: &[u8]) -> bool {
    const MOST_ENTRIES: usize = 64;
    let mut keys = Vec::new();
    text.split(|&byte| byte == b',').all(|entry| {
        let key = memchr::memchr(b'=', entry).map(|equals| &entry[..equals]);
        let is_new = key.is_some() && !keys.contains(&key) && keys.len() < MOST_ENTRIES;
        keys.push(key);
        is_new && !entry.contains(&b'\n')
    })
}
