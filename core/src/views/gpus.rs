//! The figures of each GPU that has samples.

use super::Builder;
use crate::contract::{Action, Button, Page, Purpose, Table, Unit, View};
use crate::format::{amount, percent, plural};
use crate::query::Measure::*;
use crate::query::{By, Row};

pub fn view(page: &mut Builder) {
    let (scope, fleet) = (page.scope, page.scope.fleet());
    if fleet.sampled().is_none() {
        return;
    }
    let measures = [
        SampledHours,
        AllocatedGpuHours,
        WasteGpuHours,
        HeldHours,
        SampledActivity,
        TensorActivity,
        PeakMemory,
        EnergyKwh,
        SampledCoverage,
    ];
    let (mut rows, unseen): (Vec<Row>, Vec<Row>) =
        scope.by(By::Gpu).rows(&measures).into_iter().partition(|row| row.value().index().is_some());
    if rows.is_empty() {
        return page.answer("No sampled GPU time matches this filter.");
    }
    let total = scope.total(&[Cards, SampledActivity]);
    let (gpus, quietest) = (
        plural(total.or_zero(Cards), "GPU"),
        rows.iter().filter_map(|row| row.get(SampledActivity)).fold(f64::NAN, f64::min),
    );
    page.answer(match total.get(SampledActivity) {
        Some(mean) => {
            format!("{gpus} averaged {} activity; the quietest averaged {}.", percent(mean), percent(quietest))
        }
        None => format!("{gpus}, with no activity metric."),
    });
    page.buttons([Button::new("See them over time", Action::Open(Page::View(View::Timeline)))]);
    crate::query::rank_by(&mut rows, |row| row.get(WasteGpuHours).unwrap_or(f64::NAN));
    let mut table = Table::of("gpus", "GPUs", &rows);
    table
        .named(scope, "gpu", "GPU")
        .column("model", "Model", Unit::Text, |row| Some(scope.text(fleet.devices[row.value().index()?].labels.model)));
    if page.purpose == Purpose::Data {
        table.figure("held_gpu_hours", "Held in the samples", Unit::Amount, HeldHours);
    }
    table
        .measure(scope, AllocatedGpuHours)
        .measure(scope, WasteGpuHours)
        .figure("activity", "Mean activity", Unit::Ratio, SampledActivity)
        .figure("tensor_activity", "Tensor use", Unit::Ratio, TensorActivity)
        .figure("peak_memory_mib", "Peak memory", Unit::Mib, PeakMemory)
        .measure(scope, EnergyKwh)
        .figure("coverage", "Measured", Unit::Ratio, SampledCoverage)
        .note(if rows.iter().any(|row| row.has(AllocatedGpuHours) && row.get(WasteGpuHours).is_none()) {
            "A dash under waste is a GPU that was held and not measured."
        } else {
            ""
        });
    for row in unseen.iter().filter(|row| row.has(AllocatedGpuHours)) {
        let waste = row
            .get(WasteGpuHours)
            .filter(|&hours| hours > 0.0)
            .map(|hours| format!(", {} of them wasted,", amount(hours)));
        table.note(format!(
            "Another {} allocated GPU-hours{} have no samples that name their GPU.",
            amount(row.or_zero(AllocatedGpuHours)),
            waste.unwrap_or_default()
        ));
    }
    page.table(table.done());
}

/// The same for GPUs that nobody is known to have held.
pub fn of_log(scope: &crate::Scope) -> Table {
    let mut rows = scope.by(By::Gpu).rows(&[SampledActivity, PeakMemory, EnergyKwh, SampledCoverage]);
    rows.retain(|row| row.value().index().is_some());
    let model = |row: &Row| Some(scope.text(scope.fleet().devices[row.value().index()?].labels.model));
    Table::of("logged_gpus", "Each GPU", &rows)
        .column("gpu", "GPU", Unit::Text, |row| super::log::name(scope, row))
        .link(Row::link)
        .column("model", "Model", Unit::Text, model)
        .figure("activity", "Mean activity", Unit::Ratio, SampledActivity)
        .figure("peak_memory_mib", "Peak memory", Unit::Mib, PeakMemory)
        .figure("coverage", "Measured", Unit::Ratio, SampledCoverage)
        .done()
}
