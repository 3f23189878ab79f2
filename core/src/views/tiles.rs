//! The Overview's figures: a few as tiles, and the rest folded away.

use super::charts::known;
use crate::Scope;
use crate::contract::{Figure, Purpose};
use crate::format::{self, amount, percent, plural};
use crate::query::change::{Comparison, NO_CHANGE, Pair, Preset};
use crate::query::figures::{Published, sampled_classes, step_seconds, unallocated_cost};
use crate::query::{By, Measure};
use crate::time::{HOUR, WEEK};

const MOST_TILES: usize = 6;

/// The figures of one selection.
pub struct Tiles {
    pub first: Vec<Figure>,
    pub rest: Vec<Figure>,
}

struct Maker<'a> {
    scope: &'a Scope<'a>,
    comparison: Option<(Preset, Comparison<'a>)>,
}

impl Maker<'_> {
    fn figure(
        &self,
        own: Published,
        label: &str,
        show: impl Fn(f64) -> String,
        detail: impl Into<String>,
    ) -> Option<Figure> {
        at(own.path(), known(label, own.of(self.scope), show, detail))
    }

    fn money(&self, cost: Option<f64>, label: &str) -> Option<Figure> {
        let pricing = &self.scope.settings().pricing;
        known(
            label,
            cost,
            |cost| format::money(cost, &pricing.currency),
            if pricing.is_example { "at example prices" } else { "" },
        )
    }

    fn cost(&self, own: Published, label: &str) -> Option<Figure> {
        at(own.path(), self.money(own.of(self.scope), label))
    }

    /// In the daily rate.
    fn with_change(&self, figure: Option<Figure>, measure: Measure) -> Option<Figure> {
        let figure = figure?;
        let change = self.comparison.as_ref().and_then(|(preset, comparison)| {
            let is_comparable = measure != Measure::WasteGpuHours || comparison.is_measured_alike();
            let growth = is_comparable.then(|| comparison.growth(measure)).flatten()?;
            let [earlier, later] = comparison.periods;
            let when = match preset {
                _ if earlier.to != later.from => format!("on {}", earlier.label(self.scope.zone())),
                Preset::Months => "month on month".to_owned(),
                Preset::Weeks => "week on week".to_owned(),
                Preset::Halves => format!("on {}", earlier.label(self.scope.zone())),
                Preset::PeriodBefore => "on the period before".to_owned(),
            };
            let daily = if comparison.is_scaled() { " a day" } else { "" };
            Some(match growth.abs() < NO_CHANGE {
                true => format!("No change{daily} {when}"),
                false => format!("{} {}{daily} {when}", if growth < 0.0 { "▼" } else { "▲" }, percent(growth.abs())),
            })
        });
        Some(Figure { change: change.unwrap_or_default(), ..figure })
    }

    fn of_ledger(&self) -> Vec<Option<Figure>> {
        use Measure::*;
        let scope = self.scope;
        let total = scope.total(&[AllocatedGpuHours, MeasuredShare, WasteGpuHours, WasteShare]);
        if !total.has(AllocatedGpuHours) {
            return Vec::new();
        }
        let Some(waste_share) = total.get(WasteShare) else {
            return vec![self.with_change(
                known("GPU-hours", total.get(AllocatedGpuHours), amount, "allocated"),
                AllocatedGpuHours,
            )];
        };
        let by_evidence = scope.by(By::Evidence).rows(&[MeasuredGpuHours]);
        let evidence: Vec<_> = by_evidence
            .iter()
            .filter(|row| row.has(MeasuredGpuHours))
            .map(|row| super::evidence_name(row.value()))
            .collect();
        let coverage = format!("{} of allocated, by {}", percent(total.or_zero(MeasuredShare)), evidence.join(", "));
        let waste =
            self.figure(Published::Waste, "Wasted GPU-hours", amount, format!("{} of measured", percent(waste_share)));
        vec![
            self.with_change(waste, WasteGpuHours),
            self.cost(Published::WasteCost, "Cost of waste"),
            self.with_change(self.figure(Published::Allocated, "GPU-hours", amount, "allocated"), AllocatedGpuHours),
            self.figure(Published::Measured, "Measured GPU-hours", amount, coverage),
            known("GPU use", scope.figure(GpuUtilization), percent, "mean of allocated GPUs"),
        ]
    }

    fn of_jobs(&self) -> Vec<Option<Figure>> {
        use Published::*;
        let all = [
            Records,
            Users,
            CpuHours,
            CpuCoverage,
            CpuEfficiency,
            MemoryEfficiency,
            TimeEfficiency,
            GpuHours,
            GpuCoverage,
            ZeroGpuHours,
        ];
        self.scope.total(&all.map(Published::measure));
        let users = Users.of(self.scope).map(|users| format!("of {}", plural(users, "user")));
        let coverage = CpuCoverage.of(self.scope).map(|share| format!("on {} of CPU-hours", percent(share)));
        vec![
            self.figure(Records, "Job records", format::count, users.unwrap_or_default()),
            self.with_change(self.figure(CpuHours, "CPU-hours", amount, "allocated"), Measure::CpuHours),
            self.figure(CpuEfficiency, "CPU efficiency", percent, coverage.unwrap_or_default()),
            self.figure(MemoryEfficiency, "Memory efficiency", percent, "peak of allocated"),
            self.figure(TimeEfficiency, "Time-limit use", percent, "elapsed of limit"),
        ]
    }

    fn of_samples(&self) -> Vec<Option<Figure>> {
        use Published::*;
        let scope = self.scope;
        let step = step_seconds(scope).map(|step| format!("sampled every {}", format::duration(step)));
        let all = Capacity.of(scope).map(|hours| format!("of {} GPU-hours", amount(hours)));
        let base = if Held.of(scope) > Some(0.0) { "while held" } else { "of all GPUs" };
        vec![
            self.figure(Gpus, "GPUs", format::count, step.unwrap_or_default()),
            self.figure(Energy, "Energy (kWh)", amount, ""),
            at(
                "telemetry.unallocated_cost",
                self.money(unallocated_cost(scope, &sampled_classes(scope)), "Cost of unallocated time"),
            ),
            self.figure(SampledUtilization, "Sampled activity", percent, base),
            self.figure(SampledCoverage, "Usable samples", percent, all.unwrap_or_default()),
        ]
    }

    /// What one source counts by itself. Scripts read these from the page; a report is clearer without them.
    fn of_one_source(&self) -> Vec<Option<Figure>> {
        use Published::*;
        let minutes = amount(self.scope.settings().thresholds.min_run_minutes);
        let mut figures = vec![
            self.figure(GpuHours, "Elapsed × GPUs", amount, "as sreport counts GPU-hours"),
            self.figure(GpuCoverage, "Judged as whole jobs", percent, "of those"),
            self.figure(ZeroGpuHours, "At 0% for a whole job", amount, "GPU-hours, as alerts count"),
        ];
        if self.scope.figure(Measure::SampledHours) > Some(0.0) {
            let class = |own: &crate::query::figures::Sampled| {
                let figure = known(
                    &format!("Samples: {}", own.class.label().to_lowercase()),
                    own.hours.filter(|&hours| hours > 0.0),
                    amount,
                    "GPU-hours",
                );
                at(&format!("telemetry.gpu_hours.{}", own.class.key()), figure)
            };
            figures.extend(sampled_classes(self.scope).iter().map(class));
            figures.extend([
                self.figure(
                    SampledWaste,
                    &format!("Samples: {minutes}+ min without work"),
                    amount,
                    "GPU-hours, by telemetry alone",
                ),
                self.cost(SampledWasteCost, "Cost of those"),
                self.figure(Brief, "Samples: shorter pauses", amount, "GPU-hours"),
            ]);
        }
        figures
    }
}

fn at(path: &str, figure: Option<Figure>) -> Option<Figure> {
    figure.map(|figure| Figure { path: path.to_owned(), ..figure })
}

impl Tiles {
    pub fn of(scope: &Scope, purpose: Purpose) -> Tiles {
        // Halves under a week have different weekdays, and would make a trend of any data.
        let is_fair = |(preset, [half, _]): &(Preset, Pair)| *preset != Preset::Halves || half.seconds() >= WEEK - HOUR;
        let preset = Preset::available(scope).into_iter().find(is_fair);
        let comparison = preset.map(|(preset, periods)| (preset, Comparison::of(scope, periods)));
        let maker = Maker { scope, comparison };
        let mut all = maker.of_ledger();
        all.extend(scope.has_jobs().then(|| maker.of_jobs()).into_iter().flatten());
        all.extend((scope.figure(Measure::SampledHours) > Some(0.0)).then(|| maker.of_samples()).into_iter().flatten());
        let is_of_no_jobs = |figure: &Figure| !scope.has_selected_jobs() && figure.path.starts_with("jobs.");
        let (empty, mut first): (Vec<Figure>, Vec<Figure>) = all.into_iter().flatten().partition(is_of_no_jobs);
        let mut rest = first.split_off(first.len().min(MOST_TILES));
        if purpose == Purpose::Screen {
            rest.extend(empty.into_iter().chain(maker.of_one_source().into_iter().flatten()));
        }
        Tiles { first, rest }
    }
}
