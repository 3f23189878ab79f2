//! The checks on a file of samples: its scales, its step and its clock.

use super::{Source, source_mut};
use crate::diagnostic::{Code, Diagnostics};
use crate::format;
use crate::model::{Clock, DeviceLabels, Map, Metric, Owner, Series, SourceId, apart};
use crate::settings::Settings;
use crate::sorting::Order;
use crate::time::{WEEK, Zone};

/// DCGM may scale an instance's activity by the slices of its card, so it can reach their number.
const MOST_OF_AN_INSTANCE: f32 = 7.0;

/// Converts ratios that run to 100, and drops stray values above 1. One outlier does not make a scale.
fn check_scale(metric: Metric, mut all: Vec<&mut Series>, diagnostics: &mut Diagnostics) {
    let most = |series: &Series| if series.device.mig_instance.is_some() { MOST_OF_AN_INSTANCE } else { 1.0 };
    let (mut within, mut above, mut scaled, mut largest) = (0, 0, 0, 0.0_f32);
    for series in &all {
        for (value, weight) in series.weighted(metric) {
            within += weight * u64::from(value > 0.0 && value <= 1.0);
            scaled += weight * u64::from(value > 1.0 && value <= most(series));
            above += weight * u64::from(value > most(series));
            largest = if value > largest { value } else { largest };
        }
    }
    let samples: usize = all.iter().filter(|series| series.has(metric)).map(|series| series.times.count()).sum();
    let is_one_outlier = above == 1 && samples > 2;
    let is_percent = !is_one_outlier && (above > within || (above >= 3 && above * 9 >= within)) && largest > 1.5;
    for series in &mut all {
        let most = most(series);
        for value in series.values.of_mut(metric) {
            *value = match *value {
                value if is_percent => (f64::from(value) / 100.0) as f32,
                value if value > most => f32::NAN,
                value if value > 1.0 => 1.0,
                value => value,
            };
        }
    }
    if is_percent {
        return diagnostics.state(Code::PercentScale, metric.column());
    }
    diagnostics.note_many(above, Code::OutOfRange, metric.column(), 0, largest.to_string());
    diagnostics.note_many(scaled, Code::MigAboveOne, metric.column(), 0, "");
}

/// Puts every ratio of a file between 0 and 1, and notes what is in doubt.
pub fn check_scales(all: &mut [Series], diagnostics: &mut Diagnostics) {
    for metric in Metric::ALL.into_iter().filter(|metric| metric.is_ratio()) {
        let exceeds = |series: &Series| apart(|| series.values.of(metric).iter().any(|&value| value > 1.0));
        if !all.iter().any(exceeds) {
            continue;
        }
        // GPU_UTIL has been converted by its name already, and may stand beside a GPU_UTIL_RATIO that is in percent.
        let is_converted = |series: &Series| {
            metric == Metric::GpuUtil && !exceeds(series) && series.weighted(metric).any(|own| own.0.fract() > 0.0)
        };
        check_scale(metric, all.iter_mut().filter(|series| !is_converted(series)).collect(), diagnostics);
    }
    let utilization = || all.iter().flat_map(|series| series.weighted(Metric::GpuUtil)).map(|value| value.0);
    if !utilization().any(|ratio| ratio > 0.01) && utilization().any(|ratio| ratio > 0.0 && ratio < 0.01) {
        diagnostics.state(Code::AmbiguousScale, "");
    }
    let zero_totals = all.iter().flat_map(|series| series.weighted(Metric::MemoryTotal)).filter(|value| value.0 == 0.0);
    diagnostics.note_many(zero_totals.map(|value| value.1).sum(), Code::ZeroMemoryTotal, "", 0, "");
}

/// How often each gap between the samples of one GPU (or one pod) occurs.
pub fn gaps(all: &[Series]) -> Vec<(i64, u64)> {
    let mut groups: Map<(DeviceLabels, Owner), Vec<&Series>> = Map::default();
    for series in all {
        let key = if series.is_of_device() {
            (series.device, Owner::default())
        } else {
            (DeviceLabels::default(), series.owner)
        };
        groups.entry(key).or_default().push(series);
    }
    let mut counts: Map<i64, u64> = Map::default();
    let mut times = Vec::new();
    for group in groups.values_mut() {
        // Pieces that follow each other then need no sorting.
        group.order_by_key(|series| series.times.iter().next());
        times.clear();
        group.iter().for_each(|series| series.times.iter().for_each(|time| times.push(time)));
        times.sort_unstable();
        times.dedup();
        (1..times.len()).for_each(|index| times[index - 1] = times[index] - times[index - 1]);
        times.pop();
        times.chunk_by(|a, b| a == b).for_each(|run| *counts.entry(run[0]).or_default() += run.len() as u64);
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.order();
    counts
}

/// The lower median, so that a tie never stretches a sample.
fn median(gaps: &[(i64, u64)]) -> Option<i64> {
    let half = gaps.iter().map(|gap| gap.1).sum::<u64>().div_ceil(2);
    let mut seen = 0;
    let middle = gaps.iter().find(|gap| {
        seen += gap.1;
        seen >= half
    });
    middle.map(|gap| gap.0.min(WEEK * 1000))
}

/// Gives every series its step and its times as instants.
pub fn settle(all: &mut [(SourceId, Series)], settings: &Settings, sources: &mut [Source]) {
    let given = settings.step_seconds.map(|seconds| (seconds * 1000.0).round() as i64);
    let dated = all.iter().filter(|series| series.1.clock != Clock::Ticks);
    let mut ids: Vec<SourceId> = dated.map(|series| series.0).collect();
    ids.dedup();
    let usual = ids.into_iter().filter_map(|id| median(&source_mut(sources, id)?.gaps)).min();
    for file in all.chunk_by_mut(|a, b| a.0 == b.0) {
        let Some(source) = source_mut(sources, file[0].0) else { continue };
        let (clock, is_of_device) = (file[0].1.clock, file.iter().any(|series| series.1.is_sampled()));
        let step = match (clock, median(&source.gaps)) {
            (Clock::Ticks, Some(_)) => {
                let step = given.unwrap_or(1000);
                source.notes.state(Code::StepAssumed, &format::duration(step as f64 / 1000.0));
                step
            }
            (_, Some(median)) => {
                let step = given.unwrap_or(median);
                if is_of_device {
                    note_uneven_gaps(source, step);
                }
                step
            }
            // One row of requests goes with the samples; one instant of samples stands for no time.
            (_, None) => given.or(usual.filter(|_| !is_of_device)).unwrap_or(0),
        };
        if step == 0 {
            source.notes.state(Code::NoDuration, "");
        }
        for (_, series) in file {
            series.step = if source.is_copy { 0 } else { step };
            if series.clock == Clock::Wall {
                source.notes.state(Code::ZoneAssumed, settings.zone.name());
            }
            place(series, &settings.zone);
        }
    }
}

fn note_uneven_gaps(source: &mut Source, step: i64) {
    let count = |test: &dyn Fn(i64) -> bool| source.gaps.iter().filter(|gap| test(gap.0)).map(|gap| gap.1).sum::<u64>();
    let is_near = |gap: i64, steps: i64| (gap - steps * step).abs() <= step / 10;
    let is_multiple = |gap: i64| gap > step && is_near(gap, (gap + step / 2) / step);
    let (all, other, multiples) =
        (count(&|_| true), count(&|gap| !is_near(gap, 1)), count(&|gap| !is_near(gap, 1) && is_multiple(gap)));
    let (shortest, longest) = (source.gaps[0].0, source.gaps[source.gaps.len() - 1].0);
    let [step_text, shortest, longest] =
        [step, shortest, longest].map(|millis| format::duration(millis as f64 / 1000.0));
    if other > multiples || other * 20 > all {
        let how = format!(
            "{} of {} gaps differ from the step of {step_text}, and they run from {shortest} to {longest}",
            format::count(other as f64),
            format::count(all as f64)
        );
        source.notes.state(Code::UnevenStep, &how);
    } else {
        source.notes.note_many(multiples, Code::SampleGaps, "", 0, format!("a gap of {longest}"));
    }
}

fn place(series: &mut Series, zone: &Zone) {
    if series.clock == Clock::Absolute || (series.clock == Clock::Wall && zone.is_utc() && series.written.count() == 0)
    {
        return;
    }
    if series.written.count() == 0 {
        series.written = series.times.clone();
    }
    let is_newest_first = series.written.iter().next() > series.written.iter().last();
    let mut previous = if is_newest_first { i64::MAX } else { i64::MIN };
    let instant = |written: i64| {
        if series.clock == Clock::Ticks {
            return written * series.step;
        }
        // When autumn repeats an hour, the clock is seen to go back.
        let [earlier, later] =
            zone.instants(written.div_euclid(1000)).map(|seconds| seconds * 1000 + written.rem_euclid(1000));
        previous = if (is_newest_first && later < previous) || (!is_newest_first && earlier <= previous) {
            later
        } else {
            earlier
        };
        previous
    };
    series.times = series.written.iter().map(instant).collect();
}
