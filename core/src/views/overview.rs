//! The answer, the split of the GPU-hours, the trend and the largest savings.

use super::bars::{self, Account};
use super::tiles::Tiles;
use super::{Builder, headline, savings};
use crate::contract::{Action, Block, Button, Page, Purpose, Section, View};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::format::{self, amount};
use crate::query::{Measure, Need};
use crate::time::DAY;

const MOST_WARNINGS: usize = 4;
/// What can leave waste unknown although the columns for it are there.
const REASONS: [Code; 4] =
    [Code::NoAllocation, Code::AllocationMismatch, Code::UnconfirmedZeroPeak, Code::MultiGpuZeroPeak];

pub fn view(page: &mut Builder) {
    let scope = page.scope;
    let has_hours = scope.has_jobs() || scope.has_samples();
    if page.purpose != Purpose::Data {
        // One pass over the ledger, whose sums the scope keeps for the sentences and tiles below.
        use Measure::*;
        scope.total(&[AllocatedGpuHours, MeasuredShare, WasteGpuHours, EndedBadlyHours, JobGpuHours]);
    }
    let (purpose, mut diagnostics) = (page.purpose, scope.diagnostics());
    let tiles = (has_hours && purpose != Purpose::Data).then(|| Tiles::of(page, scope, purpose));
    let is_log = tiles.is_some() && super::log::is_alone(scope);
    if is_log {
        super::log::summary(page);
    } else if let Some(tiles) = &tiles {
        page.answer(headline::answer(scope));
        explain_unknown(page, &mut diagnostics);
        bars::split(page, scope, Account::of(scope));
        page.add(Block::Figures(tiles.first.clone()));
    } else if !has_hours && !scope.fleet().devices.is_empty() {
        page.answer(format!(
            "One instant of {}: it has no duration, so there are no hours to split.",
            format::plural(scope.fleet().cards(|_| true) as f64, "GPU")
        ));
        page.table(super::data::readings(scope));
    } else if !has_hours && crate::query::inventory::has_series(scope) {
        page.answer("These files say who held or asked for GPUs, and measure none.");
    }
    scope.workspace.aggregates().for_each(|table| page.table(table));
    if !is_log {
        page.half_section("trend", "");
        page.chart(|| bars::trend(scope, Account::of(scope)));
        page.half_section("savings", "");
        page.table(savings::table(scope, purpose, "What to do next"));
    }
    page.section("notes", "");
    warnings(page, diagnostics);
    if tiles.is_some() {
        explain_hours(page);
    }
    explain_window(page);
    let rest = tiles.map(|Tiles { first, rest, .. }| if is_log { [first, rest].concat() } else { rest });
    if let Some(rest) = rest.filter(|rest| !rest.is_empty()) {
        page.section(Section::FOLDED, "All figures");
        page.add(Block::Figures(rest));
        if page.purpose == Purpose::Screen {
            page.text("Figures of whole jobs and of samples are what one source shows by itself. They can differ from those above, which take the best evidence for each GPU and moment.");
        }
    }
}

/// Where waste is unknown: why, and what to do. Takes the diagnostics that it shows.
fn explain_unknown(page: &mut Builder, diagnostics: &mut Vec<Diagnostic>) {
    let scope = page.scope;
    if scope.figure(Measure::WasteGpuHours).is_none() {
        diagnostics.extract_if(.., |own| REASONS.contains(&own.code)).for_each(|reason| page.diagnostic(&reason));
    }
    if scope.has_jobs() {
        let _ = page.lacks(Need::GpuHours) || scope.facets().has_gpu_jobs && page.lacks(Need::GpuUse);
    }
}

/// Where sreport's count or the samples tell of other hours than the bar's.
fn explain_hours(page: &mut Builder) {
    use Measure::*;
    let scope = page.scope;
    let total = scope.total(&[RecordedGpuHours, JobGpuHours, SampledHours]);
    let [recorded, weighed] = [RecordedGpuHours, JobGpuHours].map(|measure| amount(total.or_zero(measure)));
    if recorded != weighed && total.get(RecordedGpuHours) > total.get(JobGpuHours) && !scope.divides_hardware() {
        page.text(format!(
            "{} would count {recorded} GPU-hours for these jobs, as it takes a MIG slice for a GPU. Here a slice weighs its share of the card, which makes {weighed}.",
            scope.scheduler().slurm_or("sreport", "The scheduler")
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

fn warnings(page: &mut Builder, mut warnings: Vec<Diagnostic>) {
    warnings.retain(|diagnostic| diagnostic.severity == Severity::Warning);
    warnings.iter().rev().take(MOST_WARNINGS).for_each(|warning| page.diagnostic(warning));
    if warnings.len() > MOST_WARNINGS {
        let more = format::plural((warnings.len() - MOST_WARNINGS) as f64, "more warning");
        let button = Button::new("See the Data view", Action::show(View::Data, None, &[]));
        page.notice(Severity::Warning, format!("{more} about this data."), "", vec![button]);
    }
}
