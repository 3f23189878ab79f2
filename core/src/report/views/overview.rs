//! The answer, the split of the GPU-hours, the trend and the largest savings.

use super::super::figures::Figures;
use super::super::needs::Need;
use super::super::{Block, Builder, Button, Figure, Table, Unit, View};
use super::charts::{self, about, known};
use super::show;
use crate::Scope;
use crate::analysis::change::{Comparison, default_periods};
use crate::analysis::gpus::Class;
use crate::analysis::ratio;
use crate::analysis::savings::{Cause, savings};
use crate::analysis::tally::{Sum, Tally};
use crate::chart::{Chart, Ink};
use crate::diagnostic::Severity;
use crate::format::{self, amount, percent};
use crate::import::Document;
use crate::model::{Evidence, State};
use crate::time::{Buckets, Grain};

const MOST_WARNINGS: usize = 4;
const JOB_SHADES: [(&str, Ink); 5] = [
    ("Productive", Ink::Productive),
    ("Low", Ink::Low),
    ("Some activity (peak only)", Ink::Unknown),
    ("At 0%", Ink::Idle),
    ("Unmeasured", Ink::Unmeasured),
];

pub fn view(page: &mut Builder) {
    let scope = page.scope;
    let (total, figures) = (scope.total(), Figures::of(scope));
    // Telemetry says more, so it leads unless it covers much less than the jobs do.
    let is_telemetry_first = scope.has_samples()
        && (!scope.has_jobs()
            || scope.fleet().has_allocation
                && scope.usage().held_hours >= 0.5 * total[Sum::GpuHours]
                && scope.usage().held_hours > 0.0);
    let comparison = default_periods(scope).map(|periods| Comparison::of(scope, periods));
    let headline = Headline { scope, figures, comparison };
    if is_telemetry_first {
        telemetry_summary(page, &headline);
    } else if scope.has_jobs() {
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
    page.chart(|| if is_telemetry_first { telemetry_trend(scope) } else { job_trend(scope, &total) });
    page.half_section("savings", "");
    page.table(savings_table(scope));
    if is_telemetry_first && !scope.selected.is_empty() {
        page.section("jobs", "By the job records");
        job_summary(page, &headline, &total);
    } else if !is_telemetry_first && scope.usage().total_hours() > 0.0 {
        page.section("telemetry", "By telemetry");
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
                (None, true) => " in the last full month",
                (None, false) => " in the last full week",
            };
            Some(format!("{} {}{when}", if growth < 0.0 { "▼" } else { "▲" }, percent(growth.abs())))
        });
        figure.map(|figure| Figure { change: change.unwrap_or_default(), ..figure })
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

fn split(parts: Vec<(&str, Ink, f64, String)>) -> Block {
    let total: f64 = parts.iter().map(|part| part.2).sum();
    let part = |(label, ink, hours, path): (&str, Ink, f64, String)| {
        Some((ink, Figure { path, ..known(label, hours, amount, percent(hours / total))? }))
    };
    Block::Split(parts.into_iter().filter(|part| part.2 > 0.0).filter_map(part).collect())
}

fn telemetry_summary(page: &mut Builder, headline: &Headline) {
    let (scope, usage) = (page.scope, page.scope.usage());
    let (waste, held, all) = (usage.waste_hours(), usage.held_hours, usage.total_hours());
    let hours = |class: Class| usage.hours[class as usize];
    page.answer(match () {
        _ if !scope.fleet().has_allocation => {
            let quiet = hours(Class::Idle) + hours(Class::Parked);
            format!("The GPUs were quiet for {} of {} GPU-hours ({}). Without allocation evidence, this is utilization and not waste.", amount(quiet), amount(all), percent(quiet / all))
        }
        _ if held == 0.0 => format!("None of these {} GPU-hours was allocated.", amount(all)),
        _ => format!("{} of {} allocated GPU-hours ({}) did no work{}.", amount(waste), amount(held), percent(waste / held), about(scope, scope.if_priced(usage.waste_cost))),
    });
    let is_waste = |class: Class| class.is_wasteful() && scope.fleet().has_allocation;
    let part = |class: Class| {
        let shown = if is_waste(class) { hours(class) - usage.brief[class as usize] } else { hours(class) };
        (
            class.label(),
            charts::class_ink(class),
            shown,
            if shown == hours(class) { format!("telemetry.gpu_hours.{}", class.key()) } else { String::new() },
        )
    };
    let mut parts: Vec<_> = Class::ALL.into_iter().map(part).collect();
    parts.insert(
        Class::Ghost as usize,
        ("Brief pauses", Ink::Brief, usage.brief_hours, "telemetry.brief_gpu_hours".to_owned()),
    );
    page.add(split(parts));
    let minutes = amount(scope.settings().thresholds.min_run_minutes);
    let step =
        headline.figures.get("telemetry.step_seconds").map(|step| format!("sampled every {}", format::duration(step)));
    let energy = scope.if_allocated(usage.waste_kwh()).map(|kwh| format!("{} kWh of it on waste", amount(kwh)));
    let figures = [
        headline.with_change(
            headline.figure(
                "telemetry.waste_gpu_hours",
                "Wasted GPU-hours",
                amount,
                format!("in runs of {minutes} min or more"),
            ),
            |scope| Some(scope.usage().waste_hours()),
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

fn job_answer(scope: &Scope, total: &Tally) -> String {
    let jobs = format::plural(total[Sum::Records], "job");
    let gpu_hours = total.gpu_hours().filter(|&hours| hours > 0.0);
    let ended_badly =
        total.ended(Sum::FailedGpuHours).zip(total.ended(Sum::TimeoutGpuHours)).map(|hours| hours.0 + hours.1);
    match (gpu_hours, total.zero_gpu_hours(), ended_badly, total.unused_cpu_hours(), total.cpu_hours()) {
        (Some(all), Some(zero), ..) => format!(
            "{} of {} allocated GPU-hours ({}) were on GPUs at 0%{}.",
            amount(zero),
            amount(all),
            percent(zero / all),
            about(scope, total.zero_gpu_cost(scope))
        ),
        (Some(all), None, Some(bad), ..) => format!(
            "{} of {} allocated GPU-hours ({}) went to jobs that failed or timed out. GPU activity is unmeasured.",
            amount(bad),
            amount(all),
            percent(bad / all)
        ),
        (Some(all), ..) => format!("{jobs} held {} GPU-hours. GPU activity is unmeasured.", amount(all)),
        (.., Some(unused), _) => format!(
            "{} of {} measured core-hours ({}) went unused.",
            amount(unused),
            amount(total[Sum::CpuHoursMeasured]),
            percent(unused / total[Sum::CpuHoursMeasured])
        ),
        (.., Some(all)) => format!("{jobs} held {} core-hours. How much of that they used is unmeasured.", amount(all)),
        _ => match super::waits::median_wait(scope) {
            Some(median) => format!(
                "Of {jobs}, half of those that started waited {} or less. The columns give no hours.",
                format::duration(median)
            ),
            None => format!("{jobs}. The columns give no hours."),
        },
    }
}

fn job_summary(page: &mut Builder, headline: &Headline, total: &Tally) {
    page.answer(job_answer(page.scope, total));
    if total[Sum::GpuHours] > 0.0 {
        let hours = [
            total.productive_gpu_hours(),
            total[Sum::LowGpuHours],
            total[Sum::PeakOnlyGpuHours],
            total[Sum::ZeroGpuHours],
            total[Sum::UnmeasuredGpuHours],
        ];
        page.add(split(
            JOB_SHADES.iter().zip(hours).map(|(shade, hours)| (shade.0, shade.1, hours, String::new())).collect(),
        ));
    }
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
        headline.with_change(
            headline.figure(
                "jobs.zero_gpu_hours",
                "GPU-hours at 0%",
                amount,
                format!("in {}", format::plural(total[Sum::ZeroGpuJobs], "job")),
            ),
            |scope| scope.total().zero_gpu_hours(),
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

fn telemetry_trend(scope: &Scope) -> Option<Chart> {
    let period = scope.fleet().sampled()?.intersect(scope.period());
    let (grain, shades) = (Grain::fitting(period), charts::shades());
    let buckets = Buckets::calendar(period, grain, scope.zone());
    let mut hours = vec![vec![0.0; buckets.count()]; shades.len()];
    scope.each_share(&mut |share| {
        buckets
            .spread(share.from, share.to, |bucket, part| hours[charts::shade(share.span)][bucket] += part * share.hours)
    });
    let chart =
        charts::calendar(scope, "trend", &format!("GPU-hours per {}", grain.noun()), "GPU-hours", &buckets, grain);
    Chart { series: charts::stacked(&shades, hours), ..chart }.unless_blank()
}

fn job_trend(scope: &Scope, total: &Tally) -> Option<Chart> {
    let period = scope.covered()?;
    let grain = Grain::fitting(period);
    let buckets = Buckets::calendar(period, grain, scope.zone());
    let (has_gpus, is_measured, has_cpus) =
        (total[Sum::GpuHours] > 0.0, total.measured_gpu_hours() > 0.0, total[Sum::CpuHours] > 0.0);
    let (noun, shades): (&str, &[(&str, Ink)]) = match () {
        _ if is_measured => ("GPU-hours", &JOB_SHADES),
        _ if has_gpus || has_cpus => (
            if has_gpus { "GPU-hours" } else { "CPU-hours" },
            &[("Other jobs", Ink::Unknown), ("Failed", Ink::Nth(6)), ("Timed out", Ink::Nth(7))],
        ),
        _ => ("Jobs", &[("Jobs", Ink::Unknown)]),
    };
    let mut sums = vec![[0.0; 5]; buckets.count()];
    scope.each_job(|_, job, share| {
        let Some(run) = job.place_in_time().map(|run| run.intersect(period)) else { return };
        let count = if has_gpus { job.gpus } else { job.cpus }.real().unwrap_or(0.0);
        let (mut parts, mut hours) = ([0.0; 5], job.elapsed.real().unwrap_or(0.0) / 3600.0 * share);
        if noun == "Jobs" {
            (parts[0], hours) = (1.0, 1.0);
        } else if count == 0.0 {
            return;
        } else if is_measured {
            let [measured, low, zero] = [job.measured_gpus, job.low_gpus, job.zero_gpus].map(f64::from);
            parts = [measured - low - zero, low, 0.0, zero, 0.0];
            parts[if job.evidence == Evidence::Peak { 2 } else { 4 }] = count - measured;
        } else {
            parts[usize::from(job.state.is_failure()) + 2 * usize::from(job.state == State::Timeout)] = count;
        }
        let to = if noun == "Jobs" { run.from } else { run.to };
        buckets.spread(run.from as f64, to as f64, |bucket, part| {
            (0..5).for_each(|shade| sums[bucket][shade] += parts[shade] * hours * part)
        });
    });
    let chart = charts::calendar(scope, "trend", &format!("{noun} per {}", grain.noun()), noun, &buckets, grain);
    Chart {
        series: charts::stacked(shades, (0..5).map(|shade| sums.iter().map(|sums| sums[shade]).collect()).collect()),
        ..chart
    }
    .unless_blank()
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
        .column("action", "What to do", Unit::Prose, |saving| saving.cause.action())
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
        .note("No hour is counted twice. A row leads to its evidence.")
        .done()
}
