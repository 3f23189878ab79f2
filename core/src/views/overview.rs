//! The answer, the split of the GPU-hours, the trend and the largest savings.

use super::Builder;
use super::charts::known;
use super::{answers, bars, show};
use crate::Scope;
use crate::contract::{Block, Button, Figure, Table, Unit, View};
use crate::diagnostic::Severity;
use crate::format::{self, amount, percent};
use crate::import::Document;
use crate::model::Evidence;
use crate::query::Need;
use crate::query::change::{Comparison, default_periods};
use crate::query::figures::Figures;
use crate::query::ratio;
use crate::query::savings::{Cause, savings};
use crate::query::tally::{Sum, Tally};

const MOST_WARNINGS: usize = 4;

pub fn view(page: &mut Builder) {
    let scope = page.scope;
    let (total, figures) = (scope.total(), Figures::of(scope));
    // Telemetry says more, so it leads unless it covers much less than the jobs do.
    let is_telemetry_first = scope.has_samples()
        && (!scope.has_jobs()
            || scope.fleet().has_allocation
                && scope.usage().held_measured_hours() >= 0.5 * total[Sum::GpuHours]
                && scope.usage().held_measured_hours() > 0.0);
    let comparison = default_periods(scope).map(|periods| Comparison::of(scope, periods));
    let headline = Headline { scope, figures, comparison };
    if is_telemetry_first {
        page.answer(answers::of_telemetry(scope));
        telemetry_summary(page, &headline);
    } else if scope.has_jobs() {
        page.answer(answers::of_jobs(scope, &total));
        job_summary(page, &headline, &total);
    } else if !scope.fleet().devices.is_empty() {
        page.answer(format!(
            "One instant of {}: it has no duration, so there are no hours to split.",
            format::plural(scope.fleet().cards(|_| true) as f64, "GPU")
        ));
        page.table(super::data::readings(scope));
    }
    for document in scope.workspace.documents() {
        if let Document::Aggregates(table) = document {
            page.table(table.clone());
        }
    }
    let warnings: Vec<_> =
        scope.diagnostics().into_iter().filter(|diagnostic| diagnostic.severity == Severity::Warning).collect();
    warnings.iter().rev().take(MOST_WARNINGS).for_each(|warning| page.diagnostic(warning));
    if warnings.len() > MOST_WARNINGS {
        let more = format::plural((warnings.len() - MOST_WARNINGS) as f64, "more warning");
        page.notice(
            Severity::Warning,
            format!("{more} about this data."),
            "",
            vec![Button::new("See the Data view", show(View::Data, None, &[]))],
        );
    }
    page.half_section("trend", "");
    page.chart(|| if is_telemetry_first { bars::telemetry_trend(scope) } else { bars::job_trend(scope, &total) });
    page.half_section("savings", "");
    page.table(savings_table(scope));
    if is_telemetry_first && !scope.selected.is_empty() {
        page.section("jobs", "By the job records");
        page.text(answers::of_jobs(scope, &total) + &answers::overlap(scope, &total));
        job_summary(page, &headline, &total);
    } else if !is_telemetry_first && scope.usage().total_hours() > 0.0 {
        page.section("telemetry", "By telemetry");
        page.text(answers::of_telemetry(scope) + &answers::overlap(scope, &total));
        telemetry_summary(page, &headline);
    }
    if scope.has_jobs() && !is_telemetry_first {
        page.section("lacking", "");
        let _ = page.lacks(Need::GpuHours) || scope.facets().has_gpu_jobs && page.lacks(Need::GpuUse);
    }
}

struct Headline<'a> {
    scope: &'a Scope<'a>,
    figures: Figures,
    comparison: Option<Comparison<'a>>,
}

type Measure = fn(&Scope) -> Option<f64>;

/// Beyond this change in coverage, a change in waste says more about the measuring.
const COMPARABLE_COVERAGE: f64 = 0.1;

impl Headline<'_> {
    fn figure(
        &self,
        path: &str,
        label: &str,
        show: impl Fn(f64) -> String,
        detail: impl Into<String>,
    ) -> Option<Figure> {
        known(label, self.figures.get(path), show, detail).map(|figure| Figure { path: path.to_owned(), ..figure })
    }

    fn with_change(&self, figure: Option<Figure>, measure: Measure) -> Option<Figure> {
        let change = self.comparison.as_ref().and_then(|Comparison { scopes, scales, periods, .. }| {
            let growth = ratio(measure(&scopes[1])?, measure(&scopes[0])? * scales[0])? - 1.0;
            let when = match (self.scope.filter.period, periods[1].seconds() > 2 * crate::time::WEEK) {
                (Some(_), _) => " on the period before",
                (None, true) => " month on month",
                (None, false) => " week on week",
            };
            Some(format!("{} {}{when}", if growth < 0.0 { "▼" } else { "▲" }, percent(growth.abs())))
        });
        figure.map(|figure| Figure { change: change.unwrap_or_default(), ..figure })
    }

    fn with_change_in_waste(&self, figure: Option<Figure>, measure: Measure, coverage: Measure) -> Option<Figure> {
        let shift =
            self.comparison.as_ref().and_then(|own| Some(coverage(&own.scopes[1])? - coverage(&own.scopes[0])?));
        if shift.is_some_and(|shift| shift.abs() <= COMPARABLE_COVERAGE) {
            self.with_change(figure, measure)
        } else {
            figure
        }
    }

    fn money(&self, path: &str, label: &str) -> Option<Figure> {
        let pricing = &self.scope.settings().pricing;
        self.figure(
            path,
            label,
            |cost| format::money(cost, &pricing.currency),
            if pricing.is_example { "at example prices" } else { "" },
        )
    }
}

fn telemetry_summary(page: &mut Builder, headline: &Headline) {
    let (scope, usage) = (page.scope, page.scope.usage());
    let (held, all) = (usage.held_hours, usage.total_hours());
    bars::telemetry_split(page);
    let minutes = amount(scope.settings().thresholds.min_run_minutes);
    let step =
        headline.figures.get("telemetry.step_seconds").map(|step| format!("sampled every {}", format::duration(step)));
    let energy = scope.if_allocated(usage.waste_kwh()).map(|kwh| format!("{} kWh of it on waste", amount(kwh)));
    let figures = [
        headline.with_change_in_waste(
            headline.figure(
                "telemetry.waste_gpu_hours",
                "Wasted GPU-hours",
                amount,
                format!("in runs of {minutes}+ min"),
            ),
            |scope| scope.usage().known_waste_hours(),
            |scope| ratio(scope.usage().held_measured_hours(), scope.usage().held_hours),
        ),
        headline.money("telemetry.waste_cost", "Cost of waste"),
        headline.money("telemetry.unallocated_cost", "Cost of unallocated time"),
        headline.figure(
            "telemetry.utilization",
            "Mean utilization",
            percent,
            if held > 0.0 { "of allocated GPUs" } else { "of all GPUs" },
        ),
        headline.figure("telemetry.coverage", "Measured", percent, format!("of {} GPU-hours", amount(all))),
        headline.figure("telemetry.gpus", "GPUs", format::count, step.unwrap_or_default()),
        headline.figure("telemetry.energy_kwh", "Energy (kWh)", amount, energy.unwrap_or_default()),
    ];
    page.add(Block::Figures(figures.into_iter().flatten().collect()));
}

fn job_summary(page: &mut Builder, headline: &Headline, total: &Tally) {
    bars::job_split(page, total);
    let evidence: Vec<_> = Evidence::ALL[..3]
        .iter()
        .filter(|&&evidence| total.gpu_hours_by(evidence) > 0.0)
        .map(|evidence| evidence.label())
        .collect();
    let coverage = ratio(total[Sum::CpuHoursMeasured], total[Sum::CpuHours])
        .map(|share| format!("on {} of CPU-hours", percent(share)));
    let users = headline.figures.get("jobs.users").map(|users| format!("of {}", format::plural(users, "user")));
    let figures = [
        headline.figure("jobs.records", "Job records", format::count, users.unwrap_or_default()),
        headline.with_change(headline.figure("jobs.gpu_hours", "GPU-hours", amount, "allocated"), |scope| {
            scope.total().gpu_hours()
        }),
        headline.with_change_in_waste(
            headline.figure(
                "jobs.zero_gpu_hours",
                "GPU-hours at 0%",
                amount,
                format!("in {}", format::plural(total[Sum::ZeroGpuJobs], "job")),
            ),
            |scope| scope.total().zero_gpu_hours(),
            |scope| ratio(scope.total().measured_gpu_hours(), scope.total()[Sum::GpuHours]),
        ),
        headline.figure(
            "jobs.gpu_coverage",
            "Measured",
            percent,
            if evidence.is_empty() { "of GPU-hours".to_owned() } else { format!("by {}", evidence.join(", ")) },
        ),
        headline.with_change(headline.figure("jobs.cpu_hours", "CPU-hours", amount, "allocated"), |scope| {
            scope.total().cpu_hours()
        }),
        headline.figure("jobs.cpu_efficiency", "CPU efficiency", percent, coverage.unwrap_or_default()),
        headline.figure("jobs.memory_efficiency", "Memory efficiency", percent, "peak of allocated"),
        headline.figure("jobs.time_efficiency", "Time-limit use", percent, "elapsed of limit"),
    ];
    page.add(Block::Figures(figures.into_iter().flatten().collect()));
}

fn savings_table(scope: &Scope) -> Table {
    let savings = savings(scope);
    let is_cores = |cause: Cause| cause == Cause::UnusedCores;
    Table::of("savings", "Largest savings", &savings)
        .column("who", "Who", Unit::Text, |saving| {
            [&*saving.who.name(scope), saving.workload].join("/").trim_end_matches('/').to_owned()
        })
        .column("what", "Why", Unit::Text, |saving| saving.cause.label())
        .column("gpu_hours", "GPU-hours", Unit::Amount, |saving| (!is_cores(saving.cause)).then_some(saving.hours))
        .column("cpu_hours", "Core-hours", Unit::Amount, |saving| is_cores(saving.cause).then_some(saving.hours))
        .column("cost", &scope.settings().pricing.title("Cost"), Unit::Money, |saving| saving.cost)
        .column("action", "What to do", Unit::Prose, |saving| saving.action)
        .link(|saving| {
            let part = match saving.cause {
                Cause::Classed(_) => "findings",
                Cause::ZeroGpus => "zero",
                Cause::Failed | Cause::TimedOut => "failed",
                Cause::UnusedCores => "unused",
            };
            Some(show(View::Waste, saving.who.term(scope), &[("waste.part", part)]))
        })
        .first_rows(8)
        .note("No hour is counted twice: failed and timed-out jobs leave out the hours that are listed under another cause. A row leads to its evidence, which includes them.")
        .done()
}
