//! The Overview's figures: a few as tiles, and the rest folded away.

use std::cell::RefCell;

use super::Builder;
use super::charts::known;
use crate::Scope;
use crate::contract::{Action, Figure, Purpose, Unit};
use crate::format::{self, amount, percent, plural};
use crate::query::change::{Comparison, NO_CHANGE, Preset};
use crate::query::figures::{Published, sampled_classes, step_seconds, unallocated_cost};
use crate::query::{By, Key, Measure, Pin, Value};

const MOST_TILES: usize = 6;

/// The figures of one selection.
pub struct Tiles {
    pub first: Vec<Figure>,
    pub rest: Vec<Figure>,
}

struct Maker<'a> {
    scope: &'a Scope<'a>,
    comparison: Option<(Preset, Comparison<'a>)>,
    /// By the label of a tile.
    links: RefCell<Vec<(String, Action)>>,
}

impl Maker<'_> {
    /// Has a tile open the rows of a measure, provided that it shows that measure.
    fn linked(&self, figure: Option<Figure>, unit: Unit, pins: &[Pin], measure: Measure) -> Option<Figure> {
        let figure = figure?;
        let is_it = !pins.is_empty() || figure.value == self.scope.figure(measure);
        if is_it && figure.value != Some(0.0) {
            let title = if unit == Unit::Money {
                self.scope.settings().pricing.title(&figure.label)
            } else {
                figure.label.clone()
            };
            self.links.borrow_mut().push((figure.label.clone(), self.scope.origin(pins).open(&title, unit, measure)));
        }
        Some(figure)
    }

    fn figure(&self, own: Published, label: &str, unit: Unit, detail: impl Into<String>) -> Option<Figure> {
        let show = |value| if unit == Unit::Amount { amount(value) } else { unit.show(value) };
        at(own.path(), self.linked(known(label, own.of(self.scope), show, detail), unit, &[], own.measure()))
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
        at(own.path(), self.linked(self.money(own.of(self.scope), label), Unit::Money, &[], own.measure()))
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
            let daily = if comparison.is_scaled() { ", per day" } else { "" };
            Some(match growth.abs() < NO_CHANGE {
                true => format!("No change {when}{daily}"),
                false => format!("{} {} {when}{daily}", if growth < 0.0 { "▼" } else { "▲" }, percent(growth.abs())),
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
                self.linked(
                    known("GPU-hours", total.get(AllocatedGpuHours), amount, "allocated"),
                    Unit::Amount,
                    &[],
                    AllocatedGpuHours,
                ),
                AllocatedGpuHours,
            )];
        };
        let by_evidence = scope.by(By::Evidence).rows(&[MeasuredGpuHours]);
        let evidence: Vec<_> = by_evidence
            .iter()
            .filter(|row| row.has(MeasuredGpuHours))
            .map(|row| super::evidence_name(self.scope, row.value()))
            .collect();
        let coverage = format!("{} of allocated, by {}", percent(total.or_zero(MeasuredShare)), evidence.join(", "));
        let waste = self.figure(
            Published::Waste,
            "Wasted GPU-hours",
            Unit::Amount,
            format!("{} of measured", percent(waste_share)),
        );
        vec![
            self.with_change(waste, WasteGpuHours),
            self.cost(Published::WasteCost, "Cost of waste"),
            self.with_change(
                self.figure(Published::Allocated, "GPU-hours", Unit::Amount, "allocated"),
                AllocatedGpuHours,
            ),
            self.figure(Published::Measured, "Measured GPU-hours", Unit::Amount, coverage),
            self.linked(
                known("GPU use", scope.figure(GpuUtilization), percent, "mean of allocated GPUs"),
                Unit::Ratio,
                &[],
                GpuUtilization,
            ),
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
            self.figure(Records, "Job records", Unit::Count, users.unwrap_or_default()),
            self.with_change(self.figure(CpuHours, "CPU-hours", Unit::Amount, "allocated"), Measure::CpuHours),
            self.figure(CpuEfficiency, "CPU efficiency", Unit::Ratio, coverage.unwrap_or_default()),
            self.figure(MemoryEfficiency, "Memory efficiency", Unit::Ratio, "peak of allocated"),
            self.figure(TimeEfficiency, "Time-limit use", Unit::Ratio, "elapsed of limit"),
        ]
    }

    fn of_samples(&self) -> Vec<Option<Figure>> {
        use Published::*;
        let scope = self.scope;
        let step = step_seconds(scope).map(|step| format!("sampled every {}", format::duration(step)));
        let all = Capacity.of(scope).map(|hours| format!("of {} GPU-hours", amount(hours)));
        let unallocated = self.money(unallocated_cost(scope, &sampled_classes(scope)), "Cost of unallocated time");
        let base = if Held.of(scope) > Some(0.0) { "while held" } else { "of all GPUs" };
        vec![
            self.figure(Gpus, "GPUs", Unit::Count, step.unwrap_or_default()),
            self.figure(Energy, "Energy (kWh)", Unit::Amount, ""),
            at(
                "telemetry.unallocated_cost",
                self.linked(
                    unallocated,
                    Unit::Money,
                    &of_class(crate::fleet::Class::Unallocated),
                    Measure::SampledCost,
                ),
            ),
            self.figure(SampledUtilization, "Sampled activity", Unit::Ratio, base),
            self.figure(SampledCoverage, "Usable samples", Unit::Ratio, all.unwrap_or_default()),
        ]
    }

    /// What one source counts by itself. Scripts read these from the page; a report is clearer without them.
    fn of_one_source(&self) -> Vec<Option<Figure>> {
        use Published::*;
        let minutes = amount(self.scope.settings().thresholds.min_run_minutes);
        let mut figures = vec![
            self.figure(
                GpuHours,
                "Elapsed × GPUs",
                Unit::Amount,
                self.scope.scheduler().slurm_or("as sreport counts GPU-hours", "as the records count GPU-hours"),
            ),
            self.figure(GpuCoverage, "Judged as whole jobs", Unit::Ratio, "of those"),
            self.figure(ZeroGpuHours, "At 0% for a whole job", Unit::Amount, "GPU-hours, as alerts count"),
        ];
        if self.scope.figure(Measure::SampledHours) > Some(0.0) {
            let class = |own: &crate::query::figures::Sampled| {
                let figure = known(
                    &format!("Samples: {}", own.class.label().to_lowercase()),
                    own.hours.filter(|&hours| hours > 0.0),
                    amount,
                    "GPU-hours",
                );
                at(
                    &format!("telemetry.gpu_hours.{}", own.class.key()),
                    self.linked(figure, Unit::Amount, &of_class(own.class), Measure::SampledHours),
                )
            };
            figures.extend(sampled_classes(self.scope).iter().map(class));
            figures.extend([
                self.figure(
                    SampledWaste,
                    &format!("Samples: {minutes}+ min without work"),
                    Unit::Amount,
                    "GPU-hours, by telemetry alone",
                ),
                self.cost(SampledWasteCost, "Cost of those"),
                self.figure(Brief, "Samples: shorter pauses", Unit::Amount, "GPU-hours"),
            ]);
        }
        figures
    }
}

fn of_class(class: crate::fleet::Class) -> [Pin; 1] {
    [(Key::SampleClass, Value::SampleClass(class))]
}

fn at(path: &str, figure: Option<Figure>) -> Option<Figure> {
    figure.map(|figure| Figure { path: path.to_owned(), ..figure })
}

impl Tiles {
    /// Tells the page where each leads.
    pub fn of(page: &mut Builder, scope: &Scope, purpose: Purpose) -> Tiles {
        let preset = Preset::available(scope).into_iter().find(|&(preset, periods)| preset.is_fair(periods));
        let comparison = preset.map(|(preset, periods)| (preset, Comparison::of(scope, periods)));
        let maker = Maker { scope, comparison, links: RefCell::default() };
        let mut all = maker.of_ledger();
        all.extend(scope.has_jobs().then(|| maker.of_jobs()).into_iter().flatten());
        all.extend((scope.figure(Measure::SampledHours) > Some(0.0)).then(|| maker.of_samples()).into_iter().flatten());
        let is_of_no_jobs = |figure: &Figure| !scope.has_selected_jobs() && figure.path.starts_with("jobs.");
        let (empty, mut first): (Vec<Figure>, Vec<Figure>) = all.into_iter().flatten().partition(is_of_no_jobs);
        let mut rest = first.split_off(first.len().min(MOST_TILES));
        if purpose == Purpose::Screen {
            rest.extend(empty.into_iter().chain(maker.of_one_source().into_iter().flatten()));
        }
        maker.links.take().into_iter().for_each(|(label, action)| page.link_figure(&label, action));
        Tiles { first, rest }
    }
}
