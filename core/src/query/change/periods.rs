//! Which two periods to compare.

use crate::engine::window::{clipped, hull};
use crate::query::Scope;
use crate::time::{DAY, Grain, HOUR, Period, WEEK};

/// The earlier period and the later one.
pub type Pair = [Period; 2];

/// The ways of choosing them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Preset {
    /// The filter's period against the one before it.
    PeriodBefore,
    /// The last two that are whole.
    Months,
    Weeks,
    Halves,
}

impl Scope<'_> {
    /// Of some spans, what could show waste: where only telemetry can, the time that it covers.
    fn measurable(&self, spans: &[Period]) -> Vec<Period> {
        let sampled = &self.workspace.window.sampled;
        let own: Vec<Period> = spans.iter().flat_map(|&span| clipped(sampled, span)).collect();
        if self.ledger().has_record_evidence || !self.ledger().has_evidence || own.is_empty() {
            spans.to_vec()
        } else {
            own
        }
    }

    /// The selected time that a rate of waste uses.
    pub(crate) fn measured(&self) -> Vec<Period> {
        self.measurable(&self.complete())
    }
}

/// The longest stretch of a period in which the data is complete.
pub fn complete_part(scope: &Scope, period: Period) -> Option<Period> {
    clipped(scope.complete_spans(), period).into_iter().max_by_key(|part| part.seconds())
}

impl Preset {
    /// Those that the selection allows, the best first.
    pub fn available(scope: &Scope) -> Vec<(Preset, Pair)> {
        let all = [Preset::PeriodBefore, Preset::Months, Preset::Weeks, Preset::Halves];
        all.into_iter().filter_map(|preset| Some((preset, preset.periods(scope)?))).collect()
    }

    /// Halves under a week have different weekdays, and would make a trend of any data.
    pub fn is_fair(self, [half, _]: Pair) -> bool {
        self != Preset::Halves || half.seconds() >= WEEK - HOUR
    }

    fn periods(self, scope: &Scope) -> Option<Pair> {
        let is_of_gpus = super::is_of_gpus(scope);
        let spans =
            || if is_of_gpus { scope.measurable(scope.complete_spans()) } else { scope.complete_spans().to_vec() };
        match (self, scope.filter.period) {
            (Preset::PeriodBefore, Some(period)) => with_period_before(scope, period),
            (Preset::Months, None) => last_whole(scope, &spans(), Grain::Month),
            (Preset::Weeks, None) => last_whole(scope, &spans(), Grain::Week),
            (Preset::Halves, _) => {
                let longest = clipped(&spans(), scope.period()).into_iter().max_by_key(|span| span.seconds());
                halves(scope, longest.or(scope.covered())?)
            }
            _ => None,
        }
    }
}

fn with_period_before(scope: &Scope, period: Period) -> Option<Pair> {
    let (zone, window) = (scope.zone(), hull(scope.complete_spans())?);
    let later = Period {
        from: if period.from == Period::ALL.from { window.from } else { period.from },
        to: if period.to == Period::ALL.to { window.to } else { period.to },
    };
    let starts = |grain: Grain| [later.from, later.to].iter().all(|&end| grain.around(end, zone).from == end);
    // So many whole months or days before, which clocks and calendars make a little longer or shorter.
    let from = match [Grain::Month, Grain::Day].into_iter().find(|&grain| starts(grain)) {
        Some(grain) => (0..crate::time::Buckets::calendar(later, grain, zone).count())
            .fold(later.from, |from, _| grain.around(from - 1, zone).from),
        None => later.from - later.seconds(),
    };
    let before = Period { from, to: later.from };
    let (earlier, later) = (complete_part(scope, before)?, complete_part(scope, later)?);
    (2 * earlier.seconds() >= before.seconds().min(later.seconds())).then_some([earlier, later])
}

fn last_whole(scope: &Scope, spans: &[Period], grain: Grain) -> Option<Pair> {
    let mut whole = spans.iter().rev().flat_map(|&span| {
        let before = move |own: &Period| Some(grain.around(own.from - 1, scope.zone()));
        let all = std::iter::successors(Some(grain.around(span.to - 1, scope.zone())), before);
        all.take_while(move |own| own.from >= span.from).filter(move |own| own.to <= span.to)
    });
    let later = whole.next()?;
    Some([whole.next()?, later])
}

/// Of equal length, and of whole days where there are two.
fn halves(scope: &Scope, span: Period) -> Option<Pair> {
    let days = crate::time::Buckets::calendar(span, Grain::Day, scope.zone());
    let whole: Vec<Period> = days.periods().filter(|&day| span.intersect(day) == day).collect();
    let (middle, half) = (span.from + span.seconds() / 2, whole.len() / 2);
    let pair = match whole[whole.len() - 2 * half..].split_at(half) {
        (earlier @ [_, ..], later) => [hull(earlier)?, hull(later)?],
        _ => [Period { to: middle, ..span }, Period { from: middle, ..span }],
    };
    pair.iter().all(|own| own.seconds() > 0).then_some(pair)
}

/// A period's length in days, by the wall clock, so that a week is seven whenever the clocks change.
pub fn days(scope: &Scope, period: Period) -> f64 {
    let by_wall = scope.zone().wall(period.to) - scope.zone().wall(period.from);
    (if period.seconds() >= 2 * DAY { by_wall } else { period.seconds() }) as f64 / DAY as f64
}
