//! The questions that Explore offers ready.

use crate::Scope;
use crate::query::Measure::*;
use crate::query::{By, Measure, Need, Query, inventory};
use crate::settings::Question;

const MOST_OFFERED: usize = 7;

struct Ready {
    name: &'static str,
    measures: &'static [Measure],
    by: &'static [By],
    conditions: &'static str,
}

const fn ready(name: &'static str, measures: &'static [Measure], by: &'static [By], conditions: &'static str) -> Ready {
    Ready { name, measures, by, conditions }
}

const WASTE: &[Measure] = &[WasteGpuHours, AllocatedGpuHours, WasteShare];

const ALL: &[Ready] = &[
    ready("Which applications waste most?", WASTE, &[By::Application], ""),
    ready("Whose waste, day by day?", &[WasteGpuHours], &[By::Day, By::Owner], ""),
    ready("When in the week is waste highest?", &[WasteShare, WasteGpuHours], &[By::HourOfDay, By::Weekday], ""),
    ready("Who leaves sessions idle?", WASTE, &[By::Owner], "interactive=yes"),
    ready("How busy is each GPU model?", &[GpuUtilization, AllocatedGpuHours], &[By::GpuModel], ""),
    ready("Do larger jobs wait longer?", &[WaitMedianSeconds, WaitP90Seconds, Jobs], &[By::Gpus], ""),
    ready("Why do jobs wait?", &[WaitingGpuHours], &[By::Partition, By::WaitCause], ""),
    ready("Whose jobs end badly?", &[AllocatedGpuHours, Jobs], &[By::User, By::State], FAILURES),
    ready("Who holds the GPUs?", &[AllocatedGpuHours, Jobs], &[By::User], ""),
    ready("How long do GPU jobs run?", &[AllocatedGpuHours, Jobs], &[By::Duration], ""),
    ready("Who uses the CPUs?", &[CpuHours, Jobs], &[By::User], ""),
    ready("How do jobs end?", &[Jobs], &[By::State], ""),
    ready("Who runs the most jobs?", &[Jobs], &[By::User], ""),
    ready("In which partition do jobs wait longest?", &[WaitMedianSeconds, WaitP90Seconds, Jobs], &[By::Partition], ""),
];

const FAILURES: &str = "state=FAILED,TIMEOUT,OUT_OF_MEMORY,NODE_FAIL";

/// What the data must have for a measure, beyond prices.
pub fn need(measure: Measure) -> Option<Need> {
    Some(match measure {
        AllocatedGpuHours | MeasuredGpuHours | MeasuredShare | GpuCost | RecordedGpuHours => Need::GpuHours,
        WasteGpuHours | GhostGpuHours | ParkedGpuHours | IdleGpuHours | LowGpuHours | WasteShare | WasteCost => {
            Need::GpuUse
        }
        GpuUtilization => Need::GpuUse,
        Users => Need::Users,
        CpuHours | CpuCost => Need::CpuHours,
        UnusedCpuHours | CpuEfficiency => Need::CpuUse,
        MemoryEfficiency => Need::MemoryUse,
        TimeEfficiency => Need::Limits,
        WaitingGpuHours | WaitMedianSeconds | WaitP90Seconds => Need::Waits,
        _ => return None,
    })
}

/// Those that the loaded data can answer.
pub fn questions(scope: &Scope) -> Vec<Question> {
    let filled = inventory::dimensions(scope);
    // Where there are only users or only namespaces, the plainer name does.
    let own = |&by: &By| {
        let ways = if by == By::Owner { &[By::Owner, By::User, By::Namespace][..] } else { &[by] };
        ways.iter().copied().find(|by| filled.contains(by))
    };
    let asked = |ready: &Ready| {
        let by: Vec<By> = ready.by.iter().map(own).collect::<Option<_>>()?;
        let can_answer = need(ready.measures[0]).map_or(scope.has_jobs(), |need| need.is_met(scope))
            && (!ready.conditions.starts_with("interactive") || filled.contains(&By::Interactive));
        can_answer.then(|| super::as_question(ready.name, &Query::new(ready.measures, &by), ready.conditions))
    };
    ALL.iter().filter_map(asked).take(MOST_OFFERED).collect()
}

/// What is asked first of data that answers none of them.
pub fn plain() -> Question {
    super::as_question("", &Query::new(&[GpuUtilization, Jobs], &[]), "")
}
