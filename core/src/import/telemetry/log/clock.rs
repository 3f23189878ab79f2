//! When a line of a log was written: by a stamp before it, a line of `date` above it, or a time of its own.

use crate::diagnostic::{Code, Refusal};
use crate::import::cell::{DateOrder, Notation, Stamp, timestamp};
use crate::model::Clock;
use crate::time::{DAY, Zone};

/// `Mon Mar  2 09:00:00 AM CET 2026`
const MOST_WORDS: usize = 7;
const DAY_MILLIS: i64 = DAY * 1000;

/// What stands before a command's own output on a line.
pub struct Prefix<'a> {
    /// As pdsh and clush write it.
    pub host: &'a str,
    pub time: &'a str,
    pub rest: &'a str,
}

impl<'a> Prefix<'a> {
    /// With `may_have_time` off, a time at the start is the row's own.
    pub fn of(line: &'a str, may_have_time: bool) -> Prefix<'a> {
        let time = |text: &'a str| if may_have_time { split_time(text) } else { ("", text) };
        let (early, rest) = time(line);
        let (host, rest) = split_host(rest);
        let (time, rest) = if early.is_empty() && !host.is_empty() { time(rest) } else { (early, rest) };
        Prefix { host, time, rest }
    }
}

fn split_host(line: &str) -> (&str, &str) {
    let end = line.find(|c: char| !c.is_ascii_alphanumeric() && !"-._".contains(c)).unwrap_or(line.len());
    let (host, rest) = line.split_at(end);
    let is_word = ["warning", "error", "note", "info"].iter().any(|word| host.eq_ignore_ascii_case(word));
    let rest = rest.strip_prefix(':').filter(|rest| rest.is_empty() || rest.starts_with(' '));
    match rest.filter(|_| host.starts_with(char::is_alphabetic) && !is_word) {
        Some(rest) => (host, rest.trim_start()),
        None => ("", line),
    }
}

fn split_time(line: &str) -> (&str, &str) {
    let after = |rest: &str| rest.trim_start().strip_prefix("- ").unwrap_or(rest).trim_start().len();
    if let Some((time, rest)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        return if When::of(time).is_some() { (time, &line[line.len() - after(rest)..]) } else { ("", line) };
    }
    let early = line.bytes().take(32);
    if !early.clone().any(|byte| byte == b':') && early.take_while(u8::is_ascii_digit).count() < 10 {
        return ("", line);
    }
    let ends = line.match_indices(char::is_whitespace).map(|found| found.0).chain([line.len()]);
    let ends = ends.filter(|&end| !line[..end].ends_with(char::is_whitespace)).take(MOST_WORDS);
    let time = |end: usize| line[..end].trim_end_matches(':');
    let (mut end, mut read) = (None, None);
    // A zone that is not known ends the time, or a row's first word would pass for one.
    for next in ends.filter(|&end| When::exact(time(end)).is_some_and(|when| when != When::Day)) {
        let is_half_of_day = time(next).ends_with(" AM") || time(next).ends_with(" PM");
        if end.is_none() || is_half_of_day || any_order(time(next)) != read {
            (end, read) = (Some(next), any_order(time(next)));
        }
    }
    end.map_or(("", line), |end| (time(end), &line[line.len() - after(&line[end..])..]))
}

/// How much of a moment a text gives.
#[derive(Clone, Copy, PartialEq)]
pub enum When {
    Instant,
    Day,
    TimeOfDay,
}

fn any_order(text: &str) -> Option<Stamp> {
    timestamp(text.as_bytes(), None).or_else(|| timestamp(text.as_bytes(), Some(DateOrder::DayFirst)))
}

/// Milliseconds since midnight. `ts` writes a month and a day without a year, which are no date.
fn time_of_day(text: &str) -> Option<i64> {
    let is_day = |start: &str| any_order(&format!("{start} 2000 00:00")).is_some();
    let clock = text.split_at_checked(7).filter(|(start, _)| start.starts_with(char::is_alphabetic) && is_day(start));
    let clock = clock.map_or(text, |parts| parts.1).trim_start();
    let stamp = timestamp(format!("1970-01-01 {clock}").as_bytes(), None).filter(|_| clock.contains(':'))?;
    stamp.is_wall_clock.then_some(stamp.millis)
}

/// `date` names zones such as CST and IST, which mean several. The time is then local.
fn without_zone(text: &str) -> String {
    let is_zone = |word: &&str| (3..=5).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_uppercase());
    let clock = text.find(':').unwrap_or(text.len());
    let after: Vec<&str> = text[clock..].split_whitespace().filter(|word| !is_zone(word)).collect();
    text[..clock].to_owned() + &after.join(" ")
}

impl When {
    pub fn of(text: &str) -> Option<When> {
        When::exact(text).or_else(|| When::exact(&without_zone(text)))
    }

    fn exact(text: &str) -> Option<When> {
        let whole = text.split('.').next().unwrap_or_default();
        let is_number = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') && text.matches('.').count() < 2;
        match any_order(text) {
            _ if text.len() > 64 => None,
            // Seconds or milliseconds since 1970, and no other number.
            Some(_) if is_number => (matches!(whole.len(), 10 | 13) && whole.starts_with('1')).then_some(When::Instant),
            Some(_) if text.contains(':') => Some(When::Instant),
            Some(_) => Some(When::Day),
            None => time_of_day(text).map(|_| When::TimeOfDay),
        }
    }
}

/// Turns the times of one log into instants.
#[derive(Default)]
pub struct LogClock {
    order: Option<DateOrder>,
    /// Its midnight, if a line gave the date alone.
    day: Option<i64>,
    /// The midnights that times of day have passed since.
    days_passed: i64,
    last_of_day: i64,
    pub lacks_date: bool,
}

impl LogClock {
    pub fn new(order: Option<DateOrder>) -> LogClock {
        LogClock { order, ..LogClock::default() }
    }

    /// `None` if the text is only a day, which is kept for the times that follow, or is no time.
    pub fn read(&mut self, text: &str, line: u64) -> Result<Option<(Clock, i64)>, Refusal> {
        let text = if When::exact(text).is_some() { text.to_owned() } else { without_zone(text) };
        self.order = self.order.or_else(|| evident_order(&text));
        let notation = Notation { date_order: self.order, ..Notation::default() };
        if let Some(stamp) = notation.timestamp(text.as_bytes(), line)? {
            if When::exact(&text) == Some(When::Day) {
                (self.day, self.days_passed, self.last_of_day) = (Some(stamp.millis), 0, 0);
                return Ok(None);
            }
            return Ok(Some((if stamp.is_wall_clock { Clock::Wall } else { Clock::Absolute }, stamp.millis)));
        }
        let Some(millis) = time_of_day(&text) else { return Ok(None) };
        self.days_passed += i64::from(millis + DAY_MILLIS / 2 < std::mem::replace(&mut self.last_of_day, millis));
        if self.days_passed > 50_000 {
            return Err(Code::LimitExceeded.refuse_at(line, "its times of day pass midnight over 50,000 times"));
        }
        self.lacks_date |= self.day.is_none();
        let clock = if self.day.is_some() { Clock::Wall } else { Clock::Absolute };
        Ok(Some((clock, self.day.unwrap_or(0) + self.days_passed * DAY_MILLIS + millis)))
    }
}

/// The one order in which a date such as `Mon 03/02/2026` is a date, and falls on its weekday.
pub fn evident_order(text: &str) -> Option<DateOrder> {
    let weekday = text.get(..3).filter(|start| start.bytes().all(|byte| byte.is_ascii_alphabetic()));
    let read = |order: DateOrder| {
        let millis = timestamp(text.as_bytes(), Some(order))?.millis;
        weekday.is_none_or(|own| Zone::default().format(millis / 1000, "%a").eq_ignore_ascii_case(own)).then_some(order)
    };
    read(DateOrder::DayFirst).xor(read(DateOrder::MonthFirst))
}
