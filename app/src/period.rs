//! The period as the two fields of the filter bar.

use idletally::time::{Grain, Period, Zone};
use leptos::prelude::*;

use crate::store::Store;

pub const PREFIX: &str = "period.";
pub const KEYS: [&str; 2] = ["period.start", "period.end"];

/// What the two fields hold.
#[derive(Clone, Default, PartialEq)]
pub struct Ends {
    /// Then the second is the moment that the period ends at, and not its last day.
    pub has_hours: bool,
    pub texts: [String; 2],
}

impl Ends {
    pub fn of(store: Store) -> Ends {
        let (zone, period) = (store.zone.read(), store.history.route.read().filter.period);
        let Some(Period { from, to }) = period.filter(|own| own.from > Period::ALL.from && own.to < Period::ALL.to)
        else {
            return Ends { has_hours: false, texts: store.header.read().days.clone().unwrap_or_default() };
        };
        match [from, to].iter().any(|&end| Grain::Day.around(end, &zone).from != end) {
            true => Ends { has_hours: true, texts: [from, to].map(|end| zone.format(end, "%FT%H:%M")) },
            false => Ends { has_hours: false, texts: [from, to - 1].map(|end| zone.format(end, "%F")) },
        }
    }

    pub fn labels(has_hours: bool) -> [&'static str; 2] {
        if has_hours { ["Period starts", "Period ends"] } else { ["First day", "Last day"] }
    }
}

/// Whether the year of a date field has all its digits.
pub fn is_whole_date(text: &str) -> bool {
    !text.is_empty() && !text.starts_with('0')
}

/// Sets the period to what both fields show.
pub fn apply(store: Store, edited: &str) -> Result<(), String> {
    let (Ends { has_hours, texts }, zone) = (untrack(|| Ends::of(store)), store.zone.get_untracked());
    let labels = Ends::labels(has_hours);
    let read = |end: usize| {
        let text = untrack(|| store.drafts.get(KEYS[end])).map_or(texts[end].clone(), |draft| draft.text);
        zone.parse(&text).filter(|_| is_whole_date(&text)).ok_or(format!("{} is not a whole date.", labels[end]))
    };
    let (from, last) = (read(0)?, read(1)?);
    let period = Period { from, to: if has_hours { last } else { Grain::Day.around(last, &zone).to } };
    if period.to <= period.from {
        let order = if has_hours { "must be before" } else { "must not be after" };
        return Err(format!("{} {order} {}. The period is unchanged.", labels[0], labels[1]));
    }
    store.history.go_typing(edited, |route| route.filter.period = Some(period));
    Ok(())
}

/// The period that the clocks of another zone call by the same dates.
pub fn moved(period: Period, old: &Zone, new: &Zone) -> Period {
    let is_open = |end: i64| end <= Period::ALL.from || end >= Period::ALL.to;
    let [from, to] =
        [period.from, period.to].map(|end| if is_open(end) { end } else { new.instants(old.wall(end))[0] });
    Period { from, to }
}
