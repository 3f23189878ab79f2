//! The answer, the split of the GPU-hours, the trend and the largest savings.

use super::bars::{self, Account};
use super::tiles::Tiles;
use super::waste::WastePart;
use super::{Builder, headline};
use crate::Scope;
use crate::contract::{Action, Block, Button, Page, Purpose, Section, Table, Unit, View, ViewOption};
use crate::diagnostic::Severity;
use crate::format::{self, amount};
use crate::query::savings::{Cause, Saving, savings};
use crate::query::{Measure, Need};
use crate::time::DAY;

const MOST_WARNINGS: usize = 4;

pub fn view(page: &mut Builder) {
    let scope = page.scope;
    let has_hours = scope.has_jobs() || scope.has_samples();
    if page.purpose != Purpose::Data {
        // One pass over the ledger, whose sums the scope keeps for the sentences and tiles below.
        use Measure::*;
        scope.total(&[AllocatedGpuHours, MeasuredShare, WasteGpuHours, EndedBadlyHours, JobGpuHours]);
    }
    let tiles = (has_hours && page.purpose != Purpose::Data).then(|| Tiles::of(scope, page.purpose));
    if let Some(tiles) = &tiles {
        page.answer(headline::answer(scope));
        bars::split(page, Account::of(scope));
        page.add(Block::Figures(tiles.first.clone()));
        explain_hours(page);
    } else if !has_hours && !scope.fleet().devices.is_empty() {
        page.answer(format!(
            "One instant of {}: it has no duration, so there are no hours to split.",
            format::plural(scope.fleet().cards(|_| true) as f64, "GPU")
        ));
        page.table(super::data::readings(scope));
    }
    scope.workspace.aggregates().for_each(|table| page.table(table));
    warnings(page);
    page.half_section("trend", "");
    page.chart(|| bars::trend(scope, Account::of(scope)));
    explain_window(page);
    page.half_section("savings", "");
    page.table(savings_table(scope));
    if scope.has_jobs() {
        page.section("lacking", "");
        let _ = page.lacks(Need::GpuHours) || scope.facets().has_gpu_jobs && page.lacks(Need::GpuUse);
    }
    if let Some(Tiles { rest, .. }) = tiles.filter(|tiles| !tiles.rest.is_empty()) {
        page.section(Section::FOLDED, "All figures");
        page.add(Block::Figures(rest));
        if page.purpose == Purpose::Screen {
            page.text("Figures of whole jobs and of samples are what one source shows by itself. They can differ from those above, which take the best evidence for each GPU and moment.");
        }
    }
}

/// Where sreport's count or the samples tell of other hours than the bar's.
fn explain_hours(page: &mut Builder) {
    use Measure::*;
    let scope = page.scope;
    let total = scope.total(&[RecordedGpuHours, JobGpuHours, SampledHours]);
    let [recorded, weighed] = [RecordedGpuHours, JobGpuHours].map(|measure| amount(total.or_zero(measure)));
    if recorded != weighed
        && total.get(RecordedGpuHours) > total.get(JobGpuHours)
        && !scope.filter.uses(crate::Dimension::Node)
    {
        page.text(format!(
            "sreport would count {recorded} GPU-hours for these jobs, as it takes a MIG slice for a GPU. Here a slice weighs its share of the card, which makes {weighed}."
        ));
    }
    if total.has(SampledHours) && !scope.fleet().has_allocation && Account::of(scope) != Account::Samples {
        page.text(format!("In the samples, {}", headline::of_utilization(scope)));
    }
}

fn explain_window(page: &mut Builder) {
    let scope = page.scope;
    let Some((window, extent)) = scope.window().zip(scope.extent()).filter(|_| scope.filter.period.is_none()) else {
        return;
    };
    if extent.seconds() - window.seconds() >= DAY || scope.complete_spans().len() > 1 {
        page.text(format!(
            "Trends and rates use {}, where the data is complete. Totals are of all that is loaded.",
            super::window_label(scope)
        ));
        page.buttons([Button::new("Set the window", Action::Open(Page::Settings))]);
    }
}

fn warnings(page: &mut Builder) {
    let warnings: Vec<_> =
        page.scope.diagnostics().into_iter().filter(|diagnostic| diagnostic.severity == Severity::Warning).collect();
    warnings.iter().rev().take(MOST_WARNINGS).for_each(|warning| page.diagnostic(warning));
    if warnings.len() > MOST_WARNINGS {
        let more = format::plural((warnings.len() - MOST_WARNINGS) as f64, "more warning");
        let button = Button::new("See the Data view", Action::show(View::Data, None, &[]));
        page.notice(Severity::Warning, format!("{more} about this data."), "", vec![button]);
    }
}

fn savings_table(scope: &Scope) -> Table {
    let savings = savings(scope);
    let is_cores = |saving: &Saving| saving.cause == Cause::UnusedCores;
    Table::of("savings", "Largest savings", &savings)
        .column("who", "Who", Unit::Text, |saving| &*saving.name)
        .column("what", "Why", Unit::Text, |saving| saving.cause.label())
        .column("gpu_hours", "GPU-hours", Unit::Amount, |saving| (!is_cores(saving)).then_some(saving.hours))
        .column("cpu_hours", "Core-hours", Unit::Amount, |saving| is_cores(saving).then_some(saving.hours))
        .column("cost", &scope.settings().pricing.title("Cost"), Unit::Money, |saving| saving.cost)
        .column("action", "What to do", Unit::Prose, |saving| saving.action)
        .link(|saving| {
            let part = match saving.cause {
                Cause::Waste(_) => WastePart::Findings,
                Cause::Failed | Cause::TimedOut => WastePart::Failed,
                Cause::UnusedCores => WastePart::Unused,
            };
            Some(Action::show(View::Waste, saving.owner.as_term(), &[(ViewOption::WastePart, part.key())]))
        })
        .first_rows(8)
        .note("The idle, parked and ghost rows add up to the waste. Failed and timed-out jobs stand beside it, without the hours that are waste. A row leads to its evidence.")
        .done()
}
