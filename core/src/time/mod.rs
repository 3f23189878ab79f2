//! Time zones, periods and calendar buckets. Instants are seconds since the Unix epoch.

mod fitting;
pub(crate) mod stamp;

use std::sync::Arc;

use jiff::civil::{Date, DateTime, ISOWeekDate, Weekday};
use jiff::tz::{Offset, TimeZone};
use jiff::{Timestamp, ToSpan};
use serde::{Deserialize, Serialize};

/// In seconds.
pub const HOUR: i64 = 3600;
/// In seconds.
pub const DAY: i64 = 24 * HOUR;
/// In seconds.
pub const WEEK: i64 = 7 * DAY;
/// 2100-01-01. Anything later in an export is a mistake.
pub const LAST_INSTANT: i64 = 4_102_444_800;

/// A time zone as a table of its offsets, quick enough to apply to millions of rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Zone {
    name: Arc<str>,
    /// (from this instant, this offset), ascending.
    offsets: Arc<[(i64, i32)]>,
}

impl Default for Zone {
    fn default() -> Self {
        Zone { name: "UTC".into(), offsets: Arc::new([(i64::MIN, 0)]) }
    }
}

impl Zone {
    /// An IANA name such as `Europe/Helsinki`, or an offset such as `+02:00`.
    pub fn named(name: &str) -> Option<Zone> {
        if let Some(offset) = stamp::utc_offset(name.as_bytes()) {
            return Some(Zone { name: name.into(), offsets: Arc::new([(i64::MIN, offset)]) });
        }
        let zone = TimeZone::get(name).ok().filter(|zone| !zone.is_unknown())?;
        let first = (i64::MIN, zone.to_offset(Timestamp::UNIX_EPOCH).seconds());
        let changes = zone
            .following(Timestamp::UNIX_EPOCH)
            .map(|change| (change.timestamp().as_second(), change.offset().seconds()));
        let offsets = [first].into_iter().chain(changes.take_while(|change| change.0 < LAST_INSTANT)).collect();
        Some(Zone { name: zone.iana_name().unwrap_or(name).into(), offsets })
    }

    /// Those of the IANA database, such as `Europe/Helsinki`.
    pub fn names() -> Vec<String> {
        jiff::tz::db().available().map(|name| name.to_string()).filter(|name| name.contains('/')).collect()
    }

    /// Its IANA name, or its offset.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether its clocks always show UTC.
    pub fn is_utc(&self) -> bool {
        self.offsets[..] == [(i64::MIN, 0)]
    }

    /// In seconds east of UTC.
    pub fn offset_at(&self, instant: i64) -> i64 {
        i64::from(self.offsets[self.offsets.partition_point(|change| change.0 <= instant) - 1].1)
    }

    /// The wall-clock reading at an instant, as seconds.
    pub fn wall(&self, instant: i64) -> i64 {
        instant + self.offset_at(instant)
    }

    /// The earlier and later instant of a wall-clock time. They differ in the hour that autumn repeats.
    pub fn instants(&self, wall: i64) -> [i64; 2] {
        let [before, after] = [wall - DAY, wall + DAY].map(|near| wall - self.offset_at(near));
        match [before, after].map(|instant| self.wall(instant) == wall) {
            [true, true] => [before.min(after), before.max(after)],
            [false, true] => [after, after],
            _ => [before, before],
        }
    }

    /// From 0, on Monday at midnight.
    pub(crate) fn hour_of_week(&self, instant: i64) -> u32 {
        // The epoch was a Thursday.
        ((self.wall(instant) + 3 * DAY).rem_euclid(WEEK) / HOUR) as u32
    }

    /// The day that its calendars show at an instant.
    pub fn date(&self, instant: i64) -> Date {
        civil(self.wall(instant)).date()
    }

    /// The instant at which a day starts.
    pub fn midnight(&self, date: Date) -> i64 {
        self.instants(wall_seconds(date))[0]
    }

    /// An instant as its clocks show it, in a `strftime` layout.
    pub fn format(&self, instant: i64, layout: &str) -> String {
        civil(self.wall(instant)).strftime(layout).to_string()
    }

    /// A date, or a date and time, with or without an offset.
    pub fn parse(&self, text: &str) -> Option<i64> {
        let stamp = stamp::timestamp(text.trim().as_bytes(), None)?;
        let seconds = stamp.millis.div_euclid(1000);
        Some(if stamp.is_wall_clock { self.instants(seconds)[0] } else { seconds })
    }
}

/// The calendar reading of seconds counted from 1970-01-01T00:00.
pub fn civil(seconds: i64) -> DateTime {
    Offset::UTC.to_datetime(Timestamp::from_second(seconds).unwrap_or(Timestamp::UNIX_EPOCH))
}

pub(crate) fn wall_seconds(date: Date) -> i64 {
    date.duration_since(Date::constant(1970, 1, 1)).as_secs()
}

/// A stretch of time; `to` is exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Period {
    /// In seconds since 1970.
    pub from: i64,
    /// The first second after it.
    pub to: i64,
}

impl Period {
    /// Every instant that a record can have.
    pub const ALL: Period = Period { from: 0, to: LAST_INSTANT };

    /// A year, quarter, month, ISO week or day: `2026`, `2026-Q1`, `2026-03`, `2026-W10`, `2026-03-02`. Two of them
    /// around `..` give the time from the start of the first to the end of the second.
    pub fn named(text: &str, zone: &Zone) -> Option<Period> {
        if let Some((first, last)) = text.split_once("..").filter(|(_, last)| !last.contains("..")) {
            let period = Period { from: Period::named(first, zone)?.from, to: Period::named(last, zone)?.to };
            return (period.seconds() > 0).then_some(period);
        }
        let text = text.trim().to_ascii_uppercase();
        let (year, rest) = text.split_at_checked(4)?;
        let (year, rest) =
            (year.parse().ok().filter(|year| (1970..2100).contains(year))?, rest.trim_start_matches(['-', '/', ' ']));
        let number = |text: &str| crate::number::digits(text.as_bytes()).and_then(|number| i8::try_from(number).ok());
        let (first, length) = match (rest.split_at_checked(1), rest.split_once(['-', '/'])) {
            (None, _) if text.len() == 4 => (Date::new(year, 1, 1), 1.year()),
            (Some(("Q", quarter)), _) => (Date::new(year, number(quarter)?.checked_mul(3)? - 2, 1), 3.months()),
            (Some(("W", week)), _) => {
                (ISOWeekDate::new(year, number(week)?, Weekday::Monday).map(ISOWeekDate::date), 1.week())
            }
            (_, Some((month, day))) => (Date::new(year, number(month)?, number(day)?), 1.day()),
            _ => (Date::new(year, number(rest)?, 1), 1.month()),
        };
        let first = first.ok()?;
        Some(Period { from: zone.midnight(first), to: zone.midnight(first.saturating_add(length)) })
    }

    /// Its length; never negative.
    pub fn seconds(self) -> i64 {
        (self.to - self.from).max(0)
    }

    /// Whether an instant lies in it.
    pub fn contains(self, instant: i64) -> bool {
        (self.from..self.to).contains(&instant)
    }

    /// The time in both, which may be empty.
    pub fn intersect(self, other: Period) -> Period {
        let from = self.from.max(other.from);
        Period { from, to: self.to.min(other.to).max(from) }
    }

    /// From the earlier start to the later end, with any gap between.
    pub fn union(self, other: Period) -> Period {
        Period { from: self.from.min(other.from), to: self.to.max(other.to) }
    }

    /// `1–31 Mar 2026`, naming the last day that the period touches.
    pub fn label(self, zone: &Zone) -> String {
        let last = (self.to - 1).max(self.from);
        let (first_day, last_day) = (zone.date(self.from), zone.date(last));
        let end = zone.format(last, "%-d %b %Y");
        let start_layout = match () {
            _ if first_day == last_day => return end,
            _ if first_day.first_of_month() == last_day.first_of_month() => "%-d–",
            _ if first_day.year() == last_day.year() => "%-d %b – ",
            _ => "%-d %b %Y – ",
        };
        zone.format(self.from, start_layout) + &end
    }
}

/// A unit of the calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grain {
    /// Of the zone's clocks.
    Minute,
    /// Of the zone's clocks, which may be half an hour off UTC's.
    Hour,
    /// From midnight to midnight, so not always 24 hours.
    Day,
    /// From Monday.
    Week,
    /// From its first day.
    Month,
}

impl Grain {
    /// The finest grain that still makes a readable bar chart.
    pub fn fitting(period: Period) -> Grain {
        match period.seconds() {
            length if length <= 2 * HOUR => Grain::Minute,
            length if length <= 3 * DAY => Grain::Hour,
            length if length <= 100 * DAY => Grain::Day,
            length if length <= 100 * WEEK => Grain::Week,
            _ => Grain::Month,
        }
    }

    /// As in "per day".
    pub fn noun(self) -> &'static str {
        ["minute", "hour", "day", "week", "month"][self as usize]
    }

    /// The whole bucket that holds an instant. Weeks start on Monday.
    pub fn around(self, instant: i64, zone: &Zone) -> Period {
        let date = zone.date(instant);
        let (first, length) = match self {
            Grain::Minute | Grain::Hour => {
                let length = if self == Grain::Hour { HOUR } else { 60 };
                let from = instant - zone.wall(instant).rem_euclid(length);
                return Period { from, to: from + length };
            }
            Grain::Day => (date, 1.day()),
            Grain::Week => (date.saturating_sub(i64::from(date.weekday().to_monday_zero_offset()).days()), 1.week()),
            Grain::Month => (date.first_of_month(), 1.month()),
        };
        Period { from: zone.midnight(first), to: zone.midnight(first.saturating_add(length)).max(instant + 1) }
    }

    /// Of the bucket with this start, for an axis.
    pub fn label(self, start: i64, zone: &Zone) -> String {
        zone.format(start, ["%H:%M", "%-d %b %H:%M", "%-d %b", "%-d %b %y", "%b %Y"][self as usize])
    }
}

/// Consecutive stretches of time that cover a period.
#[derive(Clone, Debug)]
pub struct Buckets {
    edges: Vec<i64>,
}

impl Buckets {
    /// Whole days, weeks or the like, so the first and the last may reach beyond the period.
    pub fn calendar(period: Period, grain: Grain, zone: &Zone) -> Buckets {
        let first = grain.around(period.from, zone);
        let mut edges = vec![first.from, first.to];
        while let Some(&edge) = edges.last().filter(|&&edge| edge < period.to) {
            edges.push(grain.around(edge, zone).to);
        }
        Buckets { edges }
    }

    /// So many of equal length, but none shorter than a second.
    pub fn even(period: Period, count: usize) -> Buckets {
        let length = period.seconds().max(1);
        let count = (count as i64).clamp(1, length);
        Buckets { edges: (0..=count).map(|index| period.from + length * index / count).collect() }
    }

    /// At least one.
    pub fn count(&self) -> usize {
        self.edges.len() - 1
    }

    /// The bucket at an index below [`Buckets::count`].
    pub fn period(&self, index: usize) -> Period {
        Period { from: self.edges[index], to: self.edges[index + 1] }
    }

    /// From the earliest.
    pub fn periods(&self) -> impl Iterator<Item = Period> + '_ {
        (0..self.count()).map(|index| self.period(index))
    }

    /// The bucket that holds an instant, or the nearest one.
    #[inline]
    pub fn index(&self, instant: i64) -> usize {
        let last = self.count() - 1;
        // Buckets are nearly even, so a proportional guess is at most a step off.
        let guess = (instant - self.edges[0]) as f64 / (self.edges[last + 1] - self.edges[0]) as f64;
        let mut index = ((guess * self.count() as f64) as usize).min(last);
        while index > 0 && instant < self.edges[index] {
            index -= 1;
        }
        while index < last && instant >= self.edges[index + 1] {
            index += 1;
        }
        index
    }

    /// Calls `add` with each bucket that `from..to` touches and the share of it that lies there.
    #[inline]
    pub fn spread(&self, from: f64, to: f64, mut add: impl FnMut(usize, f64)) {
        let mut index = self.index(from as i64);
        if to <= self.edges[index + 1] as f64 {
            return add(index, 1.0);
        }
        let mut reached = from;
        while reached < to {
            let edge = if index + 1 == self.count() { to } else { to.min(self.edges[index + 1] as f64) };
            add(index, (edge - reached) / (to - from));
            reached = edge;
            index += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_repeated_hour_has_two_instants() {
        let zone = Zone::named("America/New_York").unwrap();
        let wall = Zone::default().parse("2026-11-01T01:30:00").unwrap();
        assert_eq!(zone.instants(wall), [wall + 4 * HOUR, wall + 5 * HOUR]);
    }

    #[test]
    fn a_spring_day_has_23_hours() {
        let zone = Zone::named("Europe/Helsinki").unwrap();
        let noon = zone.parse("2026-03-29 12:00").unwrap();
        assert_eq!(Grain::Day.around(noon, &zone).seconds(), 23 * HOUR);
    }
}
