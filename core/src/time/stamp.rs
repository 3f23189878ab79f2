//! Timestamps in the spellings of Slurm, Prometheus, Grafana, nvidia-smi and spreadsheets.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{DAY, LAST_INSTANT, wall_seconds};
use crate::number::{digits, number, two_digits};

/// How to read a date such as 03/02/2026.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DateOrder {
    /// As 3 February.
    DayFirst,
    /// As 2 March.
    MonthFirst,
}

/// A time as a file spells it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    pub millis: i64,
    /// Written without a zone.
    pub is_wall_clock: bool,
    pub has_seconds: bool,
}

/// `None` also for a date like 03/02/2026 when no order is given.
#[inline]
pub fn timestamp(cell: &[u8], order: Option<DateOrder>) -> Option<Stamp> {
    let stamp = match *cell {
        [
            y1,
            y2,
            y3,
            y4,
            b'-',
            o1,
            o2,
            b'-',
            d1,
            d2,
            b'T' | b' ',
            h1,
            h2,
            b':',
            m1,
            m2,
            b':',
            s1,
            s2,
            ref zone @ ..,
        ] if matches!(zone, [] | [b'Z']) => {
            let date = [two_digits(y1, y2)? * 100 + two_digits(y3, y4)?, two_digits(o1, o2)?, two_digits(d1, d2)?];
            let clock = [two_digits(h1, h2)?, two_digits(m1, m2)?, two_digits(s1, s2)?];
            Stamp { millis: seconds(date, clock)? * 1000, is_wall_clock: zone.is_empty(), has_seconds: true }
        }
        [] => return None,
        _ => epoch(cell).or_else(|| spelled(&crate::bytes::decode(cell), order))?,
    };
    (0..LAST_INSTANT * 1000).contains(&stamp.millis).then_some(stamp)
}

#[inline]
fn seconds([year, month, day]: [u32; 3], [hour, minute, second]: [u32; 3]) -> Option<i64> {
    let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
    let is_valid = hour < 24 && minute < 60 && second <= 60;
    is_valid.then(|| wall_seconds(date) + i64::from(hour * 3600 + minute * 60 + second))
}

/// Seconds, milliseconds, microseconds or nanoseconds, told apart by size.
#[inline]
fn epoch(cell: &[u8]) -> Option<Stamp> {
    // Eight or fourteen digits that start like a year are a date without separators.
    if matches!(cell.len(), 8 | 14) && cell.starts_with(b"20") {
        return None;
    }
    // Excel shows 1772409600 as 1.77241E+09, which has lost the time of day.
    let is_exact = |exponent: usize| cell[..exponent].iter().filter(|byte| byte.is_ascii_digit()).count() >= 8;
    let value = digits(cell).map(|value| value as f64).or_else(|| {
        number(cell, false).filter(|_| cell.iter().position(|byte| matches!(byte, b'e' | b'E')).is_none_or(is_exact))
    })?;
    let millis = match value {
        ..1e11 => value * 1e3,
        ..1e14 => value,
        ..1e17 => value / 1e3,
        _ => value / 1e6,
    };
    Some(Stamp { millis: millis.round() as i64, is_wall_clock: false, has_seconds: true })
}

/// Whether a number is likely an Excel day number of this century.
pub fn is_serial_date(cell: &[u8]) -> bool {
    number(cell, false).is_some_and(|days| (36_526.0..73_050.0).contains(&days))
}

/// A spreadsheet's count of days.
pub fn serial_date(cell: &[u8], decimal_comma: bool) -> Option<Stamp> {
    const EPOCH_SERIAL: f64 = 25_569.0;
    let seconds = ((number(cell, decimal_comma)? - EPOCH_SERIAL) * DAY as f64).round() as i64;
    (0..LAST_INSTANT).contains(&seconds).then(|| Stamp {
        millis: seconds * 1000,
        is_wall_clock: true,
        has_seconds: true,
    })
}

/// Seconds in `+02:00`, `-0500` or `+01`.
pub fn utc_offset(text: &[u8]) -> Option<i32> {
    let (hours, minutes) = match *text.get(1..)? {
        [h1, h2, b':', m1, m2] | [h1, h2, m1, m2] => (two_digits(h1, h2)?, two_digits(m1, m2)?),
        [h1, h2] => (two_digits(h1, h2)?, 0),
        _ => return None,
    };
    let sign = [(b'+', 1), (b'-', -1)].into_iter().find(|sign| sign.0 == text[0])?.1;
    (hours <= 14 && minutes < 60).then(|| sign * (hours * 3600 + minutes * 60) as i32)
}

/// Abbreviations with one common meaning, in hours.
const ZONES: [(&str, i32); 15] = [
    ("Z", 0),
    ("UTC", 0),
    ("GMT", 0),
    ("CET", 1),
    ("CEST", 2),
    ("EET", 2),
    ("EEST", 3),
    ("JST", 9),
    ("EST", -5),
    ("EDT", -4),
    ("CDT", -5),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
];
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

fn position_in(names: &[&str], word: &str) -> Option<usize> {
    names.iter().position(|name| word.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(name)))
}

fn small(text: &str) -> Option<u32> {
    digits(text.as_bytes())?.try_into().ok()
}

/// Any other spelling: the clock is found by its colons, and the words around it give the date and the zone.
#[cold]
fn spelled(text: &str, order: Option<DateOrder>) -> Option<Stamp> {
    let Some(colon) = text.find(':') else { return compact(text, order) };
    let clock_start = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len();
    let rest = text[clock_start..].trim_start_matches(|c: char| c.is_ascii_digit() || ":.,".contains(c));
    let clock_text = &text[clock_start..text.len() - rest.len()];
    let (clock_text, fraction) = clock_text.split_once(['.', ',']).unwrap_or((clock_text, ""));
    let parts: Vec<u32> = clock_text.split(':').map(small).collect::<Option<_>>()?;
    let mut clock = match parts[..] {
        [hour, minute] => [hour, minute, 0],
        [hour, minute, second] => [hour, minute, second],
        _ => return None,
    };
    let mut date_text = text[..clock_start].trim_end_matches(['T', 't']).to_owned();
    let mut offset = None;
    for word in rest.split_whitespace() {
        let named = ZONES.iter().find(|zone| zone.0.eq_ignore_ascii_case(word)).map(|zone| zone.1 * 3600);
        match word.to_ascii_uppercase().as_str() {
            "AM" => clock[0] %= 12,
            "PM" => clock[0] = clock[0] % 12 + 12,
            year if year.len() == 4 && small(year).is_some() => date_text += &format!(" {year}"),
            zone => {
                offset = Some(utc_offset(zone.trim_start_matches(char::is_alphabetic).as_bytes()).or(offset).or(named)?)
            }
        }
    }
    let millis = small(format!("{fraction:0<3}").get(..3)?)?;
    let seconds = seconds(date(&date_text, order)?, clock)? - i64::from(offset.unwrap_or(0));
    Some(Stamp {
        millis: seconds * 1000 + i64::from(millis),
        is_wall_clock: offset.is_none(),
        has_seconds: parts.len() == 3,
    })
}

/// A date alone, or `20260302T140500`.
fn compact(text: &str, order: Option<DateOrder>) -> Option<Stamp> {
    let packed = text.trim_end_matches('Z').replace(['T', '_'], "");
    let (date_text, clock) = match digits(packed.as_bytes()) {
        Some(_) if packed.len() == 14 => {
            (&packed[..8], [small(&packed[8..10])?, small(&packed[10..12])?, small(&packed[12..])?])
        }
        _ => (text, [0; 3]),
    };
    let millis = seconds(date(date_text, order)?, clock)? * 1000;
    Some(Stamp { millis, is_wall_clock: !text.ends_with('Z'), has_seconds: packed.len() == 14 })
}

/// Year, month and day.
fn date(text: &str, order: Option<DateOrder>) -> Option<[u32; 3]> {
    let is_filler = |word: &&str| word.is_empty() || *word == "at" || position_in(&WEEKDAYS, word).is_some();
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !is_filler(word)).collect();
    let month = |word: &str| position_in(&MONTHS, word).map(|index| index as u32 + 1);
    let year = |word: &str| small(word).map(|year| if word.len() <= 2 { year + 2000 } else { year });
    match words[..] {
        [all] if all.len() == 8 => small(all).map(|all| [all / 10_000, all / 100 % 100, all % 100]),
        [first, second, third] if first.len() == 4 && small(first).is_some() => {
            Some([small(first)?, small(second).or(month(second))?, small(third)?])
        }
        [first, second, third] => match (month(first), month(second)) {
            (Some(month), _) => Some([year(third)?, month, small(second)?]),
            (_, Some(month)) => Some([year(third)?, month, small(first)?]),
            _ => {
                let (first, second) = (small(first)?, small(second)?);
                let evident =
                    day_and_month(text.trim().as_bytes()).or((first == second).then_some(DateOrder::DayFirst));
                let (day, month) =
                    if order.or(evident)? == DateOrder::DayFirst { (first, second) } else { (second, first) };
                Some([year(third)?, month, day])
            }
        },
        _ => None,
    }
}

/// The order that a date such as 13/02/2026 or 02.03.2026 proves by itself.
pub fn day_and_month(cell: &[u8]) -> Option<DateOrder> {
    let mut parts = cell.splitn(3, |byte| b"/.-".contains(byte));
    let (first, second, _year) = (parts.next()?, digits(parts.next()?)?, parts.next()?);
    match digits(first).filter(|_| first.len() <= 2)? {
        13.. => Some(DateOrder::DayFirst),
        _ if second > 12 => Some(DateOrder::MonthFirst),
        _ => (cell[first.len()] == b'.').then_some(DateOrder::DayFirst),
    }
}

/// The forms of SLURM_TIME_FORMAT=relative: `10:34:46`, `Ystday 10:34`, `28 Sep 09:00`, `28 Sep 2025`.
pub fn is_relative(cell: &[u8]) -> bool {
    let is_day = |word: &str| matches!(word, "Ystday" | "Tomorr") || position_in(&WEEKDAYS, word).is_some();
    let is_clock = |cell: &[u8]| cell.split(|&byte| byte == b':').map(digits).filter(Option::is_some).count() == 3;
    match crate::bytes::decode(cell).split_whitespace().collect::<Vec<_>>()[..] {
        [_] => cell.len() == 8 && is_clock(cell),
        [day, clock] => is_day(day) && clock.contains(':'),
        [day, month, _] => small(day).is_some() && month.len() == 3 && position_in(&MONTHS, month).is_some(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 2026-03-13T14:05:00Z
    const INSTANT: i64 = 1_773_410_700_000;

    #[test]
    fn spellings_of_one_instant_agree() {
        let zoned = [
            "2026-03-13T14:05:00Z",
            "2026-03-13T16:05:00+0200",
            "2026-03-13 09:05:00.000-05:00",
            "1773410700",
            "1773410700000",
            "1773410700.0",
            "Fri Mar 13 14:05:00 UTC 2026",
            "Fri, 13 Mar 2026 15:05:00 +0100",
            "20260313T140500Z",
        ];
        let wall = [
            "2026-03-13T14:05:00",
            "2026/03/13 14:05:00.000",
            "13.03.2026 14:05",
            "3/13/2026 2:05 PM",
            "13/03/26 14:05",
            "13-Mar-2026 14:05:00",
            "March 13, 2026 2:05:00 PM",
            "20260313140500",
        ];
        for (spellings, is_wall_clock) in [(&zoned[..], false), (&wall[..], true)] {
            for text in spellings {
                let stamp = timestamp(text.as_bytes(), None).expect(text);
                assert_eq!((stamp.millis, stamp.is_wall_clock), (INSTANT, is_wall_clock), "{text}");
            }
        }
    }

    #[test]
    fn what_is_ambiguous_or_damaged_is_not_guessed() {
        for text in ["03/02/2026 10:00", "1.77241E+09", "2026-02-30T00:00:00", "28 Sep 09:00", "2026-03-13 14:05 IST"] {
            assert_eq!(timestamp(text.as_bytes(), None), None, "{text}");
        }
    }
}
