//! Each run of waste.

use crate::contract::{Action, Cell, Column, Page, Purpose, Table, Unit, ViewOption};
use crate::engine::ledger::Class;
use crate::fleet;
use crate::format::{amount, plural};
use crate::query::Measure::*;
use crate::query::findings::{Finding, findings};
use crate::query::rank_by;
use crate::views::charts::{Shade, about};
use crate::views::{Builder, Choice};

const MOST_FINDINGS: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Cost,
    Hours,
}

pub fn part(page: &mut Builder) {
    let scope = page.scope;
    page.section("findings", "Findings");
    let mut all = findings(scope);
    let total = scope.total(&[AllocatedGpuHours, WasteGpuHours, WasteCost, MeasuredShare, UnmeasuredHours]);
    let unmeasured = match total.get(MeasuredShare) < Some(0.9) {
        true => format!(" Another {} allocated GPU-hours are unmeasured.", amount(total.or_zero(UnmeasuredHours))),
        false => String::new(),
    };
    page.answer(match total.get(WasteGpuHours) {
        None if !total.has(AllocatedGpuHours) => "No GPU was allocated in this selection.".to_owned(),
        None => format!(
            "GPU activity is unmeasured for all {} allocated GPU-hours, so waste is unknown.",
            amount(total.or_zero(AllocatedGpuHours))
        ),
        Some(hours) => format!(
            "{} of waste {} up to {}{}.{unmeasured}",
            plural(all.len() as f64, "run"),
            if all.len() == 1 { "adds" } else { "add" },
            plural(hours, "GPU-hour"),
            about(scope, total.get(WasteCost))
        ),
    });
    let orders = [Choice::new(Order::Cost, "cost", "Cost"), Choice::new(Order::Hours, "hours", "Hours")];
    let order =
        page.choose(ViewOption::FindingsRank, "Rank by", &orders[usize::from(total.get(WasteCost).is_none())..]);
    rank_by(&mut all, |finding| if order == Some(Order::Cost) { finding.cost } else { finding.hours });
    let is_cut = all.len() > MOST_FINDINGS;
    all.truncate(MOST_FINDINGS);
    let evidence = |finding: &Finding, _: &Column| finding.page().map(Action::Open);
    let mut table = Table::of("findings", "", &all);
    table
        .column("owner", "Owner", Unit::Text, |finding| scope.party_name(finding.party(scope)))
        .leading(|finding, _| scope.party_page(finding.party(scope)))
        .column("gpu_hours", "GPU-hours", Unit::Amount, |finding| finding.hours)
        .leading(evidence)
        .column("class", "Class", Unit::Text, |finding| finding.class.key())
        .column("mix", "Made up of", Unit::Text, Finding::mixture)
        .column("gpus", "GPUs", Unit::Count, |finding| finding.gpus(scope))
        .leading(evidence)
        .column("start", "Start", Unit::Time, |finding| Cell::time(finding.period().map(|period| period.from), scope.zone()))
        .column("seconds", "Length", Unit::Seconds, |finding| finding.period().map(|period| period.seconds() as f64))
        .column("cost", &scope.settings().pricing.title("Cost"), Unit::Money, |finding| finding.cost)
        .leading(evidence)
        .column("evidence", "Evidence", Unit::Text, |finding| finding.evidence.name(scope.scheduler()))
        .leading(evidence)
        .column("advice", "What to do", Unit::Prose, |finding| finding.advice(scope))
        .link(|finding| finding.page().map(Action::Open))
        .note(format!(
            "A run is {} minutes or more of ghost, parked or idle time under one owner, or a GPU that was quiet for a whole job. Its hours open its evidence.",
            amount(scope.settings().thresholds.min_run_minutes)
        ))
        .note(if is_cut { "Only the largest 2,000 are listed; narrow the filter to see the others." } else { "" });
    if page.purpose == Purpose::Data {
        let shown = scope.shown_classes();
        for (class, sampled) in Class::WASTEFUL.into_iter().zip(fleet::Class::WASTEFUL) {
            table.column(class.key(), Shade::of(class).label, Unit::Amount, |own| {
                shown[sampled as usize].then(|| own.mix.hours(class))
            });
        }
    }
    page.table(table.done());
}

impl Finding {
    /// Its curves, or else its job.
    pub fn page(&self) -> Option<Page> {
        match self.devices.first().zip(self.period()) {
            Some((&device, period)) => Some(Page::Finding { party: self.party_key(), device, period }),
            None => self.holder?.job().map(Page::Job),
        }
    }

    /// What [`Page::Finding`] knows its holder by.
    pub fn party_key(&self) -> u32 {
        self.holder.map_or(u32::MAX, |holder| holder.0)
    }
}
