//! Slurm's durations, sizes, counts, exit codes and job IDs.

use super::{digits, number};
use crate::model::IdKind;
use crate::number::{leading_digits, two_digits};

/// Seconds in `[D-]HH:MM:SS` or `MM:SS.mmm`, also as pandas and Excel rewrite them.
#[inline]
pub fn duration(cell: &[u8]) -> Option<f64> {
    match *cell {
        [h1, h2, b':', m1, m2, b':', s1, s2] => {
            Some(f64::from(two_digits(h1, h2)? * 3600 + two_digits(m1, m2)? * 60 + two_digits(s1, s2)?))
        }
        [m1, m2, b':', s1, s2, b'.', a, b, c] => {
            let millis =
                (two_digits(m1, m2)? * 60 + two_digits(s1, s2)?) * 1000 + two_digits(a, b)? * 10 + two_digits(b'0', c)?;
            Some(f64::from(millis) / 1000.0)
        }
        [ref days @ .., b'-', h1, h2, b':', m1, m2, b':', s1, s2] => {
            let clock = two_digits(h1, h2)? * 3600 + two_digits(m1, m2)? * 60 + two_digits(s1, s2)?;
            Some(digits(days)? as f64 * 86_400.0 + f64::from(clock))
        }
        [] => None,
        _ => any_duration(std::str::from_utf8(cell).ok()?),
    }
}

#[cold]
fn any_duration(text: &str) -> Option<f64> {
    let whole = |part: &str| digits(part.trim().as_bytes()).map(|value| value as f64);
    let (days, clock) = match [" days", " day", "-"].iter().find_map(|mark| text.split_once(mark)) {
        Some((days, clock)) => (Some(whole(days)?), clock.trim_start_matches([',', ' '])),
        None => (None, text),
    };
    let (clock, half_day) = clock.split_once(' ').unwrap_or((clock, ""));
    let seconds =
        |part: &str| part.replace(',', ".").parse::<f64>().ok().filter(|seconds| (0.0..60.0).contains(seconds));
    let (hours, rest): (f64, f64) = match clock.split(':').collect::<Vec<_>>()[..] {
        [hours, minutes, last] => (whole(hours)?, whole(minutes)? * 60.0 + seconds(last)?),
        [hours, minutes] if days.is_some() || !half_day.is_empty() => (whole(hours)?, whole(minutes)? * 60.0),
        [minutes, last] => (0.0, whole(minutes)? * 60.0 + seconds(last)?),
        _ => return None,
    };
    let hours = match half_day {
        "" => hours,
        "AM" => hours % 12.0,
        "PM" => hours % 12.0 + 12.0,
        _ => return None,
    };
    Some(days.unwrap_or(0.0) * 86_400.0 + hours * 3600.0 + rest)
}

const KIB: f64 = 1024.0;

/// MiB in a size with a binary suffix. A bare number is in units of `bare_mib`.
#[inline]
pub fn size_mib(cell: &[u8], bare_mib: f64) -> Option<f64> {
    let (last, rest) = cell.split_last()?;
    let unit = match last {
        b'0'..=b'9' => bare_mib,
        b'K' | b'k' => 1.0 / KIB,
        b'M' | b'm' => 1.0,
        b'G' | b'g' => KIB,
        b'T' | b't' => KIB * KIB,
        b'P' | b'p' => KIB * KIB * KIB,
        _ => return None,
    };
    number(if last.is_ascii_digit() { cell } else { rest }, false).map(|size| size * unit).filter(|size| *size >= 0.0)
}

/// A whole number, also as `4.0` (pandas) or `1.50K` (old sacct, in units of 1024).
#[inline(always)]
pub fn count(cell: &[u8], decimal_comma: bool) -> Option<u64> {
    digits(cell).or_else(|| unusual_count(cell, decimal_comma))
}

#[cold]
fn unusual_count(cell: &[u8], decimal_comma: bool) -> Option<u64> {
    match cell {
        [] => None,
        [.., b'K' | b'M'] => Some((size_mib(cell, 0.0)? * KIB * KIB).round() as u64),
        _ => {
            number(cell, decimal_comma).filter(|value| *value >= 0.0 && value.fract() == 0.0).map(|value| value as u64)
        }
    }
}

/// `code:signal` as code times 256 plus signal.
#[inline]
pub fn exit_code(cell: &[u8]) -> Option<u16> {
    let mut parts = cell.split(|&byte| byte == b':');
    let (code, signal) = (digits(parts.next()?)?, parts.next().map_or(Some(0), digits)?);
    (code < 256 && signal < 255).then(|| (code * 256 + signal) as u16)
}

/// A job ID as written.
#[derive(Debug, Default, PartialEq)]
pub struct WrittenId<'a> {
    pub number: u32,
    pub kind: IdKind,
    /// The task or component.
    pub part: u32,
    /// The bracketed tasks of a range, or all of an ID that is not Slurm's.
    pub text: &'a [u8],
    /// What follows the dot.
    pub step: Option<&'a [u8]>,
}

#[inline(always)]
fn leading_number(cell: &[u8]) -> Option<(u32, &[u8])> {
    let (number, length) = leading_digits(cell, 0);
    Some((u32::try_from(number).ok().filter(|_| (1..20).contains(&length))?, &cell[length..]))
}

#[inline(always)]
pub fn job_id(cell: &[u8]) -> WrittenId<'_> {
    slurm_id(cell).unwrap_or_else(|| {
        let mut halves = cell.splitn(2, |&byte| byte == b'.');
        let kind = if cell.is_empty() { IdKind::Absent } else { IdKind::Text };
        WrittenId { kind, text: halves.next().unwrap_or(cell), step: halves.next(), ..Default::default() }
    })
}

#[inline(always)]
fn slurm_id(cell: &[u8]) -> Option<WrittenId<'_>> {
    let (number, rest) = leading_number(cell)?;
    let (kind, (part, rest)) = match rest {
        [b'_', b'[', ..] => {
            return Some(WrittenId { number, kind: IdKind::Range, text: &rest[1..], ..Default::default() });
        }
        [b'_', task @ ..] => (IdKind::Task, leading_number(task)?),
        [b'+', component @ ..] => (IdKind::Component, leading_number(component)?),
        _ => (IdKind::Plain, (0, rest)),
    };
    let step = match rest {
        [] => None,
        [b'.', step @ ..] => Some(step),
        _ => return None,
    };
    Some(WrittenId { number, kind, part, text: &[], step })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_duration_spelling() {
        let cases = [
            ("01:02:03", 3723.0),
            ("2-00:00:01", 172_801.0),
            ("01:02.500", 62.5),
            ("1:02:03", 3723.0),
            ("05:30", 330.0),
            ("1 days 01:00:00", 90_000.0),
            ("12:00:14 AM", 14.0),
            ("00:12,5", 12.5),
            ("100:00:00", 360_000.0),
        ];
        for (text, seconds) in cases {
            assert_eq!(duration(text.as_bytes()), Some(seconds), "{text}");
        }
        for text in ["INVALID", "12", "1-00:00:+", "-01:00:00"] {
            assert_eq!(duration(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn sizes_are_binary() {
        assert_eq!(size_mib(b"1.50G", 1.0), Some(1536.0));
        assert_eq!(size_mib(b"2048K", 1.0), Some(2.0));
        assert_eq!(size_mib(b"16?", 1.0), None);
        assert_eq!(count(b"1.50K", false), Some(1536));
    }
}
