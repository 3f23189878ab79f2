//! What is in sight in the Timeline, as tables.

use super::Look;
use super::frame::period_of;
use crate::Scope;
use crate::contract::{Cell, Options, Sight, Table, Unit};
use crate::format::{amount, count};
use crate::query::AMBIGUOUS;
use crate::query::timeline::{Bar, Basis};
use crate::time::{Buckets, Period};
use crate::views::charts::Shade;

const QUEUE_ROWS: usize = 24;

/// The bars in sight, or the longest `most` of them, and the queue. Both are cut to the time in sight.
pub fn tables(scope: &Scope, options: &Options, sight: &Sight, most: usize) -> Vec<Table> {
    let Some(look) = &Look::of(scope, options, sight) else { return Vec::new() };
    let (time, zone) = (&look.layout.time, scope.zone());
    let (bars, others, other_hours) = look.timeline.longest(look.layout.lanes.clone(), time, most);
    let party = |bar: &Bar| scope.ledger().party(bar.holder);
    let cell = |millis: i64| Cell::time((millis + 500).div_euclid(1000), zone);
    let of_bars = Table::of("timeline", "The bars in sight", &bars)
        .column("holder", "Holder", Unit::Text, |(_, bar)| match bar.basis {
            Basis::InDoubt => AMBIGUOUS.to_owned(),
            _ => scope.party_name(party(bar)),
        })
        .link(|(_, bar)| scope.party_page(party(bar)))
        .column("lane", "Lane", Unit::Text, |(lane, _)| look.lane_name(*lane))
        .leading(|(lane, _), _| look.lane_link(*lane))
        .column("placed_by", "Placed by", Unit::Text, |(_, bar)| match bar.basis {
            Basis::Arranged => "our arrangement",
            _ => "telemetry",
        })
        .column("class", "Class", Unit::Text, |(_, bar)| Shade::of(bar.class).label)
        .column("start", "From", Unit::Time, |(_, bar)| cell(bar.from.max(time.start)))
        .column("end", "To", Unit::Time, |(_, bar)| cell(bar.to.min(time.end)))
        .column("allocated_gpu_hours", "Allocated GPU-hours", Unit::Amount, |(_, bar)| {
            (bar.basis != Basis::Unheld).then(|| bar.hours_in(time))
        })
        .note(match others {
            0 => String::new(),
            _ => format!(
                "These are the longest. Another {} bars have {} allocated GPU-hours; zoom in to list them.",
                count(others as f64),
                amount(other_hours)
            ),
        })
        .done();
    let of_queue = look.timeline.queue.as_ref().map(|queue| {
        let periods: Vec<Period> = Buckets::even(period_of(time), QUEUE_ROWS).periods().collect();
        let is_complete = |own: &Period| queue.complete.iter().any(|span| span.union(*own) == *span);
        Table::of("timeline_queue", "The queue in sight", &periods)
            .column("start", "From", Unit::Time, |own| Cell::time(own.from, zone))
            .column("end", "To", Unit::Time, |own| Cell::time(own.to, zone))
            .column("gpus", "Mean GPUs waited for", Unit::Amount, |own| queue.mean(own.from as f64, own.to as f64))
            .column("note", "Note", Unit::Prose, |own| (!is_complete(own)).then_some("The export may lack some."))
            .first_rows(6)
            .done()
    });
    [of_bars].into_iter().chain(of_queue).collect()
}
