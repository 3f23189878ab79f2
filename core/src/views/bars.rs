//! The Overview's split of the hours: as one bar, and over time.

use super::Builder;
use super::charts::{self, FAILED, Shade, TIMED_OUT, known, share};
use crate::Scope;
use crate::contract::{Block, Chart, Figure, Ink, Unit};
use crate::format::{amount, plural};
use crate::query::Measure::{self, *};
use crate::query::{Band, By, Value, capacity};
use crate::sorting::Order;

const OTHER_JOBS: Shade = Shade { label: "Other jobs", ink: Ink::Unknown };

/// The fullest account of the selection's hours that the data gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Account {
    /// The ledger, by class.
    Classes,
    /// Hours by how their jobs ended, where nothing is measured.
    Outcomes(Measure),
    /// Samples without allocation evidence, by class.
    Samples,
    Jobs,
}

impl Account {
    pub fn of(scope: &Scope) -> Account {
        let total = scope.total(&[AllocatedGpuHours, MeasuredGpuHours, SampledHours]);
        match () {
            _ if total.has(MeasuredGpuHours) => Account::Classes,
            _ if total.has(AllocatedGpuHours) && scope.figure(EndedBadlyHours).is_none() => Account::Classes,
            _ if total.has(AllocatedGpuHours) => Account::Outcomes(AllocatedGpuHours),
            _ if total.has(SampledHours) && !scope.has_selected_jobs() => Account::Samples,
            _ if scope.figure(CpuHours) > Some(0.0) => Account::Outcomes(CpuHours),
            _ => Account::Jobs,
        }
    }

    fn measure(self) -> Measure {
        match self {
            Account::Classes => AllocatedGpuHours,
            Account::Outcomes(measure) => measure,
            Account::Samples => SampledHours,
            Account::Jobs => Submitted,
        }
    }
}

/// With its place in the bar.
fn shade(value: &Value) -> (usize, Shade) {
    match *value {
        Value::Class(class) => (class as usize, Shade::of(class)),
        Value::Number(ending) => (ending as usize + 1, [FAILED, TIMED_OUT][ending as usize]),
        _ => (0, OTHER_JOBS),
    }
}

/// Adds the bar that splits the whole.
pub fn split(page: &mut Builder, scope: &Scope, account: Account) {
    let measure = account.measure();
    let question = match account {
        Account::Classes | Account::Samples => scope.by(By::Class),
        Account::Outcomes(AllocatedGpuHours) => scope.by(Band::Ending),
        _ => return,
    };
    let mut rows = question.rows(&[measure]);
    rows.retain(|row| row.has(measure));
    rows.order_by_key(|row| shade(row.value()).0);
    for row in &rows {
        let label = shade(row.value()).1.label;
        page.link_figure(label, row.origin().map(|origin| origin.open("GPU-hours", Unit::Amount, measure)));
    }
    let mut parts: Vec<(Shade, f64)> = rows.iter().map(|row| (shade(row.value()).1, row.or_zero(measure))).collect();
    let mut whole = scope.figure(measure).unwrap_or(0.0);
    // What a filter or the job records leave out was not therefore free.
    let is_everything = scope.is_only_by(&[]) && !scope.has_samples();
    if let Some(capacity) = is_everything.then(|| capacity::entered(scope)).flatten() {
        let basis = format!(
            "{} by {}, {}",
            plural(capacity.mean_cards, "GPU"),
            capacity.source,
            capacity.period.label(scope.zone())
        );
        page.text(match capacity.unallocated_hours() {
            None => format!("Shares of the allocated GPU-hours, which exceed the capacity given ({basis}):"),
            Some(free) if amount(capacity.used_hours) != amount(whole) => {
                format!("Shares of the allocated GPU-hours. Another {} were unallocated ({basis}).", amount(free))
            }
            Some(free) => {
                parts.extend((free > 0.0).then_some((Shade::of(crate::engine::ledger::Class::Unallocated), free)));
                whole = capacity.hours;
                format!("Shares of all {} GPU-hours of capacity ({basis}):", amount(whole))
            }
        });
    }
    let part = |(shade, hours): (Shade, f64)| -> Option<(Ink, Figure)> {
        Some((shade.ink, known(shade.label, hours, amount, share(hours, whole))?))
    };
    page.add(Block::Split(parts.into_iter().filter_map(part).collect()));
}

/// The same split over time.
pub fn trend(scope: &Scope, account: Account) -> Option<Chart> {
    let calendar = scope.calendar(&scope.trend_spans(), None)?;
    let (noun, split) = match account {
        Account::Classes | Account::Samples => ("GPU-hours", Some(By::Class.into())),
        Account::Outcomes(CpuHours) => ("CPU-hours", Some(Band::Ending.into())),
        Account::Outcomes(_) => ("GPU-hours", Some(Band::Ending.into())),
        Account::Jobs => ("Jobs", None),
    };
    let mut lines = calendar.lines(split, account.measure());
    lines.order_by_key(|line| shade(&line.value).0);
    let shade = |value: &Value| if split.is_some() { shade(value).1 } else { Shade { label: noun, ..OTHER_JOBS } };
    let series = lines.into_iter().map(|line| shade(&line.value).bars(line.figures)).collect();
    Chart {
        series,
        ..charts::calendar(scope, "trend", &format!("{noun} per {}", calendar.grain.noun()), noun, &calendar)
    }
    .unless_blank()
}
