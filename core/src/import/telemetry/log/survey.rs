//! What only many lines of a log show: whether its dates are those of the rounds, and how many GPUs take turns.

use super::clock::{When, evident_order};
use super::reader::Reader;
use crate::import::cell::DateOrder;
use crate::import::stream::Line;
use crate::import::{FileReport, ReadOptions};

/// More GPUs than one host has.
const MOST_GPUS: usize = 16;
const SURVEYED_LINES: usize = 2000;

#[derive(Clone, Copy)]
pub struct Plan {
    /// Whether a line with only a time is that of the samples below it.
    pub has_dated_rounds: bool,
    /// The GPUs that rows without a name go through.
    pub cycle: usize,
    pub date_order: Option<DateOrder>,
}

/// What the reader notes of each sample while it surveys.
pub struct Seen {
    /// Its GPU has had a sample under the same line of `date`, or there is no such line.
    pub is_undated: bool,
    pub is_first_of_round: bool,
    /// The time in its own row.
    pub millis: Option<i64>,
}

pub fn plan(head: &str, options: &ReadOptions) -> Plan {
    let lines = || head.lines().take(SURVEYED_LINES);
    let starts = lines().flat_map(|line| [line.trim(), line.split([',', ';']).next().unwrap_or_default().trim()]);
    let dates = starts.filter(|text| text.len() < 40 && When::of(text).is_some());
    let date_order = options.date_order.or_else(|| dates.into_iter().find_map(evident_order));
    let survey = |cycle: usize| {
        let plan = Plan { has_dated_rounds: true, cycle, date_order: date_order.or(Some(DateOrder::DayFirst)) };
        let (mut report, mut ignore) = (FileReport::default(), |_| {});
        let Some(mut reader) = Reader::new(head, plan, options, &mut ignore) else { return Vec::new() };
        reader.seen = Some(Vec::new());
        // The real reading says what is wrong.
        _ = lines().zip(1..).try_for_each(|(text, number)| {
            reader.line(Line { text: text.as_bytes(), number, is_unended: false, follows_damage: false }, &mut report)
        });
        reader.seen.unwrap_or_default()
    };
    let cycle = cycle(&survey(1));
    let seen = survey(cycle);
    Plan { has_dated_rounds: seen.iter().filter(|own| own.is_undated).count() * 2 < seen.len(), cycle, date_order }
}

/// The rows of a round: those under each header, or else those whose times lie close together.
fn cycle(seen: &[Seen]) -> usize {
    let sizes: Vec<usize> = seen.chunk_by(|_, next| !next.is_first_of_round).map(<[Seen]>::len).collect();
    let times: Vec<i64> = seen.iter().map_while(|own| own.millis).collect();
    let gaps = || times.windows(2).map(|pair| pair[1] - pair[0]).enumerate();
    let fits_times = |&count: &usize| {
        let within = gaps().filter(|gap| gap.0 % count < count - 1).map(|gap| gap.1.abs()).max();
        let between = gaps().filter(|gap| gap.0 % count == count - 1).map(|gap| gap.1).min();
        within.zip(between).is_some_and(|(within, between)| within <= 1000 && within * 4 < between)
    };
    match &sizes[..] {
        _ if !times.is_empty() => (2..=MOST_GPUS).find(fits_times).unwrap_or(1),
        // The last round may be cut short.
        [first, rest @ .., last]
            if *first <= MOST_GPUS
                && last <= first
                && rest.iter().filter(|&size| size != first).count() * 10 <= rest.len() =>
        {
            *first
        }
        _ => 1,
    }
}
